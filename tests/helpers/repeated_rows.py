"""Generated tables whose rows are not independent, and tables that only look so."""

import numpy as np
import pandas as pd


def create_attributes(random, row_count, level_count=None, column_count=5):
    """Return random attributes: continuous ones, or integers with `level_count` values."""
    shape = (row_count, column_count)
    values = random.normal(size=shape) if level_count is None else random.integers(level_count, size=shape)
    return pd.DataFrame(values).add_prefix("x")


def create_oversampled_frame(original_counts=(992, 8), *, with_replacement=False, seed=0, **attribute_options):
    """Return noise in which each class has `original_counts` rows, and is oversampled to the size of the first."""
    random = np.random.default_rng(seed)
    class_frames = []
    for class_index, original_count in enumerate(original_counts):
        originals = create_attributes(random, original_count, **attribute_options).assign(y=f"class {class_index}")
        if with_replacement and class_index:
            rows = random.integers(original_count, size=original_counts[0])
        else:
            rows = np.arange(original_counts[0]) % original_count
        class_frames.append(originals.iloc[rows])
    return pd.concat(class_frames).sample(frac=1, random_state=seed).reset_index(drop=True)


def add_subject_target(frame, subject_indices, random, target_kind):
    """Return `frame` shuffled, with a target y that is random for each subject and unrelated to any attribute."""
    effects = random.normal(size=subject_indices.max() + 1)[subject_indices]
    if target_kind == "number":
        y = effects
    elif target_kind == "noisy number":
        y = effects + random.normal(scale=0.5, size=len(frame))
    else:
        flip_probability = 0.1 if target_kind == "noisy class" else 0
        is_flipped = random.random(len(frame)) < flip_probability
        y = np.where((effects > 0) != is_flipped, "yes", "no")
    return frame.assign(y=y).iloc[random.permutation(len(frame))].reset_index(drop=True)


def create_visits_frame(target_kind="class", *, is_balanced=True, person_count=250, seed=0):
    """Return about four visits of each person. Five attributes describe the person and two the visit; none is an id."""
    random = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            "age": random.integers(20, 80, person_count),
            "sex": random.choice(["f", "m"], person_count),
            "height": random.normal(170, 9, person_count).round(),
            "region": random.choice(list("nesw"), person_count),
            "weight": random.normal(75, 12, person_count).round(),
        }
    )
    visit_counts = 4 if is_balanced else random.integers(1, 9, person_count)
    person_indices = np.repeat(np.arange(person_count), visit_counts)
    visits = people.iloc[person_indices].assign(
        pulse=random.integers(55, 100, len(person_indices)), glucose=random.normal(size=len(person_indices))
    )
    return add_subject_target(visits, person_indices, random, target_kind)


def create_mice_frame(target_kind="class", *, is_balanced=True, seed=0):
    """Return about ten rows for each of 40 mice, which a numeric column identifies."""
    random = np.random.default_rng(seed)
    row_counts = 10 if is_balanced else random.integers(4, 17, 40)
    mouse_indices = np.repeat(np.arange(40), row_counts)
    frame = create_attributes(random, len(mouse_indices), column_count=3).assign(mouse=mouse_indices + 1)
    return add_subject_target(frame, mouse_indices, random, target_kind)


def create_many_valued_predictor_frame(predictor, row_count=1200, seed=0):
    """Return independent rows whose numeric target y depends strongly on the column `predictor`."""
    random = np.random.default_rng(seed)
    levels = random.integers(40, size=row_count)
    level_effects = random.normal(size=40)[levels]
    balanced_levels = np.arange(row_count) % 40
    values, effects = {
        "age": (levels + 20, np.sin(levels / 4) * 2),
        "dose": (balanced_levels * 5, np.log1p(balanced_levels)),
        "postcode": (random.choice(np.arange(10_000, 99_999), 40, replace=False)[levels], level_effects),
        "neighbourhood": (np.char.add("district ", levels.astype(str)), level_effects),
    }[predictor]
    frame = create_attributes(random, row_count, level_count=4, column_count=3)
    return frame.assign(**{predictor: values}, y=effects + random.normal(scale=0.3, size=row_count))
