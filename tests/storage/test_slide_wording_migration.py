"""A custom title or caption with numbers survives a rewording of the default text, but not a change of tree."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.document.document import CustomText
from dtviewer.storage.slide_wording import update_default_wording
from dtviewer.text.diagnostics.slide_text import build_slide_text
from tests.helpers.models import fit_frame

CUSTOM_TEXT = "Results for 2025"
EARLIER_CAPTION = "Explains 65% of the variation in rows it had not seen, with a typical error of 92"


def resolve_saved_text(saved_default, current_default):
    return CustomText(CUSTOM_TEXT, update_default_wording(saved_default)).resolve_text(current_default)


@pytest.mark.parametrize(
    ("saved_default", "current_default"),
    [
        (EARLIER_CAPTION, "R² 0.65 (baseline 0.00), 10-fold cross-validation; RMSE 92, MAE 31"),
        ("The share of “ill” runs from 2% to 30%", "The proportion of “ill” ranges from 2% to 30%"),
        ("The best guide to species is island", "The strongest predictor of species is island"),
        (
            "No better than guessing on rows it had not seen, so its splits may be chance",
            "Accuracy 53% (baseline 53%), out-of-bag; no better than the baseline, so its splits may be due to chance",
        ),
    ],
)
def test_custom_text_survives_reworded_default(saved_default, current_default):
    assert resolve_saved_text(saved_default, current_default) == CUSTOM_TEXT


@pytest.mark.parametrize(
    ("saved_default", "current_default"),
    [
        (EARLIER_CAPTION, "R² 0.66 (baseline 0.00), 10-fold cross-validation; RMSE 92, MAE 65"),
        ("The best guide to species is island", "The strongest predictor of species is sex"),
    ],
)
def test_custom_text_is_dropped_for_another_tree(saved_default, current_default):
    assert resolve_saved_text(saved_default, current_default) == current_default


@pytest.mark.parametrize(
    ("values", "saved_default", "is_kept"),
    [
        ([10.0, 20.0, 70.0, 80.0], "Mean end_state ranges from 10 to 80, depending most on a and b", True),
        ([10.0, 20.0, 70.0, 80.0], "Mean end_state ranges from 10 to 90, depending most on a and b", False),
        (["p", "q", "r", "r"], "The best guide to end_state is a, then b", True),
        (["p", "q", "r", "r"], "The best guide to end_state is b", False),
    ],
)
def test_custom_title_of_earlier_release_is_kept_for_the_same_tree(values, saved_default, is_kept):
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "end_state": values})
    slide_text = build_slide_text(fit_frame(frame.iloc[np.arange(200) % 4].reset_index(drop=True)), None)
    custom_title = CustomText(CUSTOM_TEXT, update_default_wording(saved_default))
    title = custom_title.resolve_text(slide_text.title, slide_text.earlier_titles)
    assert title == (CUSTOM_TEXT if is_kept else slide_text.title)
