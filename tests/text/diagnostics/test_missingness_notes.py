"""A split whose branch holds almost only missing values is reported as a split on missingness."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.text.diagnostics.slide_text import describe_main_finding
from tests.helpers.models import fit_and_evaluate

MISSINGNESS_NOTE = "splits on whether “x” is missing"


def create_near_presence_frame(common_values, rare_value):
    """Return rows whose target depends on whether `x` is missing, with a few of `rare_value` like the missing ones."""
    rng = np.random.default_rng(0)
    x = [*rng.choice(common_values, 1200).tolist(), *[rare_value] * 12, *[None] * 600]
    probabilities = np.repeat([0.1, 1.0, 0.9], [1200, 12, 600])
    return pd.DataFrame({"x": x, "y": np.where(rng.random(len(x)) < probabilities, "yes", "no")})


@pytest.mark.parametrize(
    ("common_values", "rare_value"), [(np.arange(18, 80), 95), (np.arange(18, 80), 1), (["a", "b", "c"], "z")]
)
def test_branch_of_mostly_missing_values_is_credited_to_missingness(common_values, rare_value):
    frame = create_near_presence_frame(common_values, rare_value)
    model, evaluation = fit_and_evaluate(frame)
    assert any(condition.includes_missing for condition in model.tree.get_split(0).conditions)
    assert "whether x is missing" in describe_main_finding(model, evaluation)
    assert any(MISSINGNESS_NOTE in note for note in dtviewer.fit(frame, "y").notes)


@pytest.mark.parametrize("missing_fraction", [0.2, 0.93])
def test_informative_threshold_is_not_credited_to_missingness(missing_fraction):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 100, 4000).astype(float)
    x[rng.random(len(x)) < missing_fraction] = np.nan
    frame = pd.DataFrame({"x": x, "y": np.where(rng.random(len(x)) < np.where(x > 50, 0.9, 0.1), "yes", "no")})
    model, evaluation = fit_and_evaluate(frame)
    assert "where x is at least 51, against" in describe_main_finding(model, evaluation)
    assert not any(MISSINGNESS_NOTE in note for note in dtviewer.fit(frame, "y").notes)
