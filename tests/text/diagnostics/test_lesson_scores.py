"""A lesson, and a complete truth table of any size, lead with the training score."""

from itertools import product

import pandas as pd
import pytest

from dtviewer.data.edits import TableEdits
from dtviewer.model.config import resolve_defaults
from dtviewer.text.diagnostics.score_summary import summarize_scores
from dtviewer.text.diagnostics.slide_text import build_slide_text
from dtviewer.text.model_comparison import ComparisonInput, compare_models
from tests.helpers.models import NULL_PROGRESS, fit_and_evaluate, fit_frame


def create_parity_frame(bit_count):
    frame = pd.DataFrame(product("FT", repeat=bit_count), columns=list("abcdefg"[:bit_count]))
    return frame.assign(y=((frame == "T").sum(axis=1) % 2).map({0: "even", 1: "odd"}))


@pytest.mark.parametrize("bit_count", [3, 6, 7])
def test_parity_tree_is_perfect_and_training_accuracy_leads(bit_count):
    frame = create_parity_frame(bit_count)
    model, evaluation = fit_and_evaluate(frame)
    assert model.tree.leaf_count == 2**bit_count
    assert resolve_defaults(model.training.config, frame)["pruning"] == "none"
    assert summarize_scores(model, evaluation, NULL_PROGRESS).figures[0][:2] == ("Training accuracy", "100%")
    assert "leaves · Training accuracy 100% · Validation accuracy" in build_slide_text(model, evaluation).caption
    comparison = compare_models([ComparisonInput(model, evaluation, TableEdits())] * 2, NULL_PROGRESS)
    assert comparison.format_main_scores(0).startswith("Training accuracy 100% · Validation accuracy")


def test_sample_of_binary_rows_is_not_truth_table():
    frame = create_parity_frame(6).sample(64, replace=True, random_state=0, ignore_index=True)
    assert not fit_frame(frame).uses_lesson_presentation
