"""Duplicate rows and integer weights must not inflate the validation score."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.evaluation.evaluation import Metric
from tests.helpers.datasets import create_coin_flips_frame
from tests.helpers.models import create_random_frame, fit_and_evaluate, fit_frame, load_reference


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"pruning": "none"}, {"algorithm": "c45"}, {"ensemble": "forest"}])
@pytest.mark.parametrize("column_count", [1, 5])
def test_duplicated_noise_scores_at_chance(column_count, settings):
    frame = create_coin_flips_frame(500, column_count)
    model = dtviewer.fit(pd.concat([frame, frame]), "y", **settings)
    assert model.score == pytest.approx(0.5, abs=0.07)
    assert any(note.startswith("500 rows repeat others exactly") for note in model.notes)


def test_duplicated_integer_rows_share_fold():
    frame = create_coin_flips_frame(400, 6)
    integer_frame = (frame.drop(columns="y") * 20).astype(int).assign(y=frame.y)
    assert dtviewer.fit(pd.concat([integer_frame] * 3), "y", pruning="none").score < 0.58


def test_row_with_integer_weight_stays_in_one_fold():
    assert dtviewer.fit(create_coin_flips_frame(400, 6).assign(w=3), "y", weight="w", pruning="none").score < 0.58


def test_upsampled_class_does_not_inflate_oob_auc():
    frame = create_coin_flips_frame(400, 6)
    upsampled_frame = pd.concat([frame[frame.y == "a"], *[frame[frame.y == "b"][:40]] * 5])
    assert dtviewer.fit(upsampled_frame, "y", ensemble="forest").auc < 0.62


def test_separating_duplicates_inflates_score_and_warns():
    frame = create_coin_flips_frame(400, 6)
    model = dtviewer.fit(pd.concat([frame, frame]), "y", pruning="none", copies="separate")
    assert model.score > 0.9
    assert "may be optimistic" in model.notes[0]


def test_duplicates_are_detected_in_low_cardinality_table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(5, size=(800, 4))).assign(y=random.choice(["a", "b"], 800))
    assert not any("repeat" in note for note in dtviewer.fit(frame, "y").notes)
    assert dtviewer.fit(pd.concat([frame, frame]), "y", pruning="none").score == pytest.approx(0.5, abs=0.05)


def test_repeats_from_correlated_columns_are_not_duplicates():
    assert fit_frame(load_reference("vote")[0]).training.dataset.duplicates is None


def test_chance_repeats_are_not_duplicates():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"class": random.choice(list("1234"), 2201), "sex": random.choice(list("mf"), 2201)})
    frame["lived"] = random.random(2201) < np.where(frame.sex == "f", 0.75, 0.2)
    model = dtviewer.fit(frame.assign(again=frame.sex), "lived")
    assert model.notes == []
    assert model.score == pytest.approx(0.775, abs=0.03)


def test_one_frequent_row_is_not_reported_as_duplicates():
    frame = pd.concat([create_coin_flips_frame(500), create_coin_flips_frame(1).iloc[[0] * 300]])
    assert not any("repeat" in note for note in dtviewer.fit(frame, "y").notes)


def test_integer_survey_weights_are_not_treated_as_counts():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.choice(list("abcd"), 600) for name in "ABCD"})
    frame = frame.assign(w=random.integers(500, 3000, 600), y=random.choice(["yes", "no"], 600))
    for settings in ({"pruning": "best"}, {"ensemble": "forest"}):
        model = dtviewer.fit(frame, "y", weight="w", **settings)
        assert model.score < 0.56
        assert any("looks like survey weights" in note for note in model.notes)
    assert (model.segments().high - model.segments().low).min() > 0.05


def test_duplicates_do_not_narrow_confidence_interval():
    frame = create_random_frame(0, 300, 2, missing_fraction=0)
    widths = {}
    for repeat_count in (1, 9):
        _, evaluation = fit_and_evaluate(pd.concat([frame] * repeat_count, ignore_index=True))
        estimate = evaluation.estimate_metric(Metric.ACCURACY)
        widths[repeat_count] = estimate.high - estimate.low
    assert widths[9] == pytest.approx(widths[1], rel=0.2)
