"""Oversampled rows and repeated subjects must not inflate the validation score."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from tests.helpers.models import fit_frame
from tests.helpers.repeated_rows import (
    add_subject_target,
    create_attributes,
    create_many_valued_predictor_frame,
    create_mice_frame,
    create_oversampled_frame,
    create_visits_frame,
)

TARGET_KINDS = ["class", "noisy class", "number", "noisy number"]


def encode_frame(frame):
    return fit_frame(frame, max_depth=0, pruning="none").training.dataset


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"pruning": "none"}, {"ensemble": "forest"}])
@pytest.mark.parametrize("create_frame", [create_oversampled_frame, create_visits_frame, create_mice_frame])
def test_repeated_noise_scores_at_chance(create_frame, settings):
    assert dtviewer.fit(create_frame(), "y", ignore=[], **settings).score < 0.65
    assert dtviewer.fit(create_frame(), "y", ignore=[], copies="exact", **settings).score > 0.8


@pytest.mark.parametrize("with_replacement", [False, True])
@pytest.mark.parametrize("level_count", [None, 4])
@pytest.mark.parametrize("original_counts", [(992, 8), (900, 2), (900, 100), (600, 6, 10)])
def test_oversampled_rows_are_grouped(original_counts, level_count, with_replacement):
    frame = create_oversampled_frame(original_counts, with_replacement=with_replacement, level_count=level_count)
    assert len(encode_frame(frame).canonical_samples) <= sum(original_counts)


@pytest.mark.parametrize("plan_count", [1, 3, 12])
def test_idle_accounts_are_separate_cases(plan_count):
    random = np.random.default_rng(0)
    frame = create_attributes(random, 1500)
    is_idle = random.random(1500) < 0.3
    frame[is_idle] = 0
    assert encode_frame(frame.assign(plan=random.integers(plan_count, size=1500), y=is_idle)).group_ids is None


@pytest.mark.parametrize("is_balanced", [False, True])
@pytest.mark.parametrize("target_kind", TARGET_KINDS)
@pytest.mark.parametrize(("create_frame", "subject_count"), [(create_visits_frame, 250), (create_mice_frame, 40)])
def test_subjects_are_grouped(create_frame, subject_count, target_kind, is_balanced):
    dataset = encode_frame(create_frame(target_kind, is_balanced=is_balanced))
    assert len(dataset.canonical_samples) == subject_count


def test_subjects_are_found_in_sample_of_large_table():
    dataset = encode_frame(create_visits_frame(person_count=2000))
    assert len(dataset.canonical_samples) == pytest.approx(2000, rel=0.02)


def test_note_names_columns_and_subject_count():
    notes = dtviewer.fit(create_visits_frame(), "y").notes
    assert "250 repeated subjects, identified by “age”, “sex”, “height”, “region”, “weight”." in notes[0]


def test_subject_id_is_not_reported_as_leak():
    frame = create_mice_frame()
    notes = dtviewer.fit(frame.assign(mouse=frame.mouse.map("m{}".format)), "y", ignore=[]).notes
    assert "40 repeated subjects" in notes[0]


@pytest.mark.parametrize("predictor", ["age", "dose"])
def test_many_valued_predictor_is_not_subject(predictor):
    assert encode_frame(create_many_valued_predictor_frame(predictor)).subjects is None


def test_interacting_factors_are_not_subjects():
    frame = create_attributes(np.random.default_rng(0), 1000, level_count=4, column_count=6)
    assert encode_frame(frame.assign(y=(frame.x0 + frame.x1 + frame.x2) % 2 == 0)).subjects is None


@pytest.mark.parametrize("row_count", [400, 1200])
@pytest.mark.parametrize("predictor", ["postcode", "neighbourhood"])
def test_ambiguous_column_is_named_but_not_grouped(predictor, row_count):
    model = dtviewer.fit(create_many_valued_predictor_frame(predictor, row_count), "y", ignore=[], pruning="best")
    assert model.score > 0.7
    assert "If its 40 values are subjects" in model.notes[0]


def repeat_subjects(subjects, target_kind="class", size_range=(15, 40)):
    """Return each row of `subjects` repeated a number of times in `size_range`, with noise and a target."""
    random = np.random.default_rng(1)
    indices = np.repeat(np.arange(len(subjects)), random.integers(*size_range, len(subjects)))
    frame = subjects.iloc[indices].assign(x=random.normal(size=len(indices)))
    return add_subject_target(frame, indices, random, target_kind)


def create_tags(subject_count):
    return pd.DataFrame({"tag": np.random.default_rng(0).choice(9000, subject_count, replace=False) + 1000})


@pytest.mark.parametrize(("person_count", "target_kind"), [(10, "class"), (40, "class"), (40, "noisy number")])
def test_large_unequal_profiles_are_grouped_and_keep_measurements(person_count, target_kind):
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "height": random.normal(170, 9, person_count).round(),
            "weight": random.normal(70, 9, person_count).round(1),
            "age": random.integers(20, 80, person_count),
        }
    )
    dataset = encode_frame(repeat_subjects(people, target_kind))
    assert len(dataset.canonical_samples) == person_count
    assert len(dataset.attributes) == 4


def test_large_unequal_groups_of_arbitrary_numbers_are_grouped():
    assert len(encode_frame(repeat_subjects(create_tags(30))).canonical_samples) == 30


def test_few_groups_of_one_column_are_named():
    notes = dtviewer.fit(repeat_subjects(create_tags(10)), "y", ignore=[]).notes
    assert any("If its 10 values are subjects" in note for note in notes)


def test_detected_id_is_equivalent_to_declared_group():
    frame = repeat_subjects(create_tags(18), "noisy number", size_range=(10, 11))
    frame["y"] += frame.x / 2
    model = dtviewer.fit(frame, "y", ignore=[])
    declared_model = dtviewer.fit(frame, "y", group="tag")
    assert model.score == declared_model.score
    np.testing.assert_array_equal(model.predict(frame[["x"]]), declared_model.predict(frame))
    assert "no split uses “tag”" in model.notes[0]
    for copies in ("exact", "separate"):
        assert "tag" in dtviewer.fit(frame, "y", ignore=[], copies=copies).to_text()


def test_textbook_method_keeps_detected_id():
    frame = repeat_subjects(create_tags(18), "noisy number", size_range=(10, 11))
    assert "tag" in dtviewer.fit(frame, "y", ignore=[], pruning="none").to_text()
    assert "tag" in dtviewer.scores(frame, "y", ignore=[]).index


def test_unique_measurement_remains_attribute():
    incomes = create_tags(100).rename(columns={"tag": "income"})
    frame = repeat_subjects(incomes, "noisy number", size_range=(5, 6))
    dataset = encode_frame(frame.assign(y=frame.y + frame.income / 4000))
    assert len(dataset.canonical_samples) == 100
    assert dataset.find_attribute_index("income") is not None


@pytest.mark.parametrize("id_type", [int, "category"])
def test_id_as_only_attribute_gives_single_leaf(id_type):
    frame = create_mice_frame("noisy number")[["mouse", "y"]].astype({"mouse": id_type})
    model = dtviewer.fit(frame, "y", ignore=[])
    assert len(model.segments()) == 1
    assert "40 repeated subjects" in model.notes[0]
