"""Detection of target leakage."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.evaluation.leakage import find_leaks
from tests.helpers.misleading_columns import create_cards_frame
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_reference


def list_leaking_names(frame):
    return [leak.name for leak in find_leaks(fit_frame(frame, max_depth=0).training.dataset, NULL_PROGRESS)]


@pytest.mark.parametrize("class_count", [0, 3])
def test_function_of_target_leaks_but_identifier_does_not(class_count):
    frame = create_random_frame(1, 300, class_count)
    frame.insert(0, "leak", frame["y"].cat.rename_categories(str.upper) if class_count else frame["y"] * 3 + 1)
    frame.insert(0, "name", [f"row {row}" for row in range(300)])
    assert list_leaking_names(frame) == ["leak"]


def test_leaking_column_is_named_on_slide():
    pay = np.random.default_rng(0).lognormal(size=2000)
    model = dtviewer.fit(pd.DataFrame({"log pay": np.log(pay), "pay": pay}), "pay")
    assert "likely target leakage in “log pay”" in model._repr_svg_()
    assert not [note for note in model.notes if "clearly better" in note]


def test_note_names_all_leaking_columns_with_score_without_them():
    frame = create_cards_frame()
    model = dtviewer.fit(frame, "y")
    note = model.notes[0]
    assert note.startswith("Likely target leakage in “expenditure” and “share”")
    ablated_model = dtviewer.fit(frame, "y", ignore=["expenditure", "share"])
    assert f"AUC {ablated_model.auc:.2f}" in note or f"{ablated_model.score:.0%}" in note


@pytest.mark.parametrize("present_value", [pd.Timestamp("2024-01-01"), "moved", 25.0])
def test_column_present_for_one_class_leaks(present_value):
    random = np.random.default_rng(0)
    has_churned = random.random(800) < 0.3
    is_present = has_churned & (random.random(800) < 0.4)
    frame = pd.DataFrame({"x": random.random(800), "leak": pd.Series([present_value] * 800).where(is_present)})
    assert list_leaking_names(frame.assign(y=has_churned)) == ["leak"]


@pytest.mark.parametrize(
    ("name", "derive_column"),
    [
        ("low", lambda frame: (frame.y < 40).astype(int)),
        ("band", lambda frame: pd.qcut(frame.y, 3, labels=["c", "a", "b"]).astype(str)),
        ("logarithm", lambda frame: np.log(frame.y).round(1)),
        ("bill", lambda frame: frame.y + frame.a + frame.b),
        ("revenue", lambda frame: frame.y * frame.a),
        ("total cost", lambda frame: frame.y + np.random.default_rng(1).uniform(0, 40, len(frame))),
    ],
)
def test_column_derived_from_numeric_target_leaks(name, derive_column):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(10, 100, (300, 3)), columns=["a", "b", "y"])
    frame.insert(0, name, derive_column(frame))
    assert list_leaking_names(frame) == [name]


@pytest.mark.parametrize("name", ["iris", "penguins", "vote"])
def test_strong_predictors_do_not_leak(name):
    frame, *_ = load_reference(name)
    target = {"penguins": "species"}.get(name, frame.columns[-1])
    assert not any("leakage" in note for note in dtviewer.fit(frame, target).notes)


def test_split_on_missingness_is_named():
    random = np.random.default_rng(0)
    is_large = random.random(400) < 0.5
    is_recorded = random.random(400) < np.where(is_large, 0.1, 0.9)
    sex = pd.Series(random.choice(["f", "m"], 400)).where(is_recorded)
    model = dtviewer.fit(pd.DataFrame({"sex": sex, "x": random.random(400), "large": is_large}), "large")
    assert "splits on whether “sex” is missing" in model.notes[0]
    svg = model._repr_svg_()
    assert "88% where sex is missing" in svg
    assert "missing “sex” may reflect data collection" in svg
