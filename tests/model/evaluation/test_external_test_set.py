"""Evaluation on a separate test table."""

import pandas as pd
import pytest

from dtviewer.errors import Error
from dtviewer.model.evaluation.external_test_set import evaluate_test_frame
from dtviewer.text.diagnostics.score_text import describe_validation_method, format_model_summary
from tests.helpers.datasets import create_smokers_frame
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, read_inline_frame


@pytest.fixture
def model():
    return fit_frame(read_inline_frame("x,y / 1,a / 2,a / 8,b"))


@pytest.fixture
def new_frame():
    return pd.DataFrame({"y": ["a", "b", "new", None], "x": [0, 0, 9, 9]})


def test_unseen_class_is_counted_and_missing_target_is_skipped(model, new_frame):
    evaluation = evaluate_test_frame(model, new_frame, "test.csv", NULL_PROGRESS)
    assert evaluation.confusion_matrix.tolist() == [[1, 0], [1, 0], [0, 1]]
    assert "3 rows of test.csv" in describe_validation_method(evaluation)


def test_table_without_target_column_is_rejected(model, new_frame):
    with pytest.raises(Error, match="no column named “y”"):
        evaluate_test_frame(model, new_frame[["x"]], "test.csv", NULL_PROGRESS)


def test_overlap_with_training_rows_is_reported():
    frame = create_random_frame(0, 300)
    model = fit_frame(frame[:200], pruning="none")
    evaluation = evaluate_test_frame(model, frame[170:], "new.csv", NULL_PROGRESS)
    expected = "30 of the 130 rows in new.csv are also in the table, so the score is optimistic."
    assert expected in describe_validation_method(evaluation)
    assert "30 of the test rows are also in the table" in format_model_summary(model, evaluation)


def test_absence_of_overlap_is_reported():
    frame = create_random_frame(0, 300)
    evaluation = evaluate_test_frame(fit_frame(frame[:200], pruning="none"), frame[200:], "new.csv", NULL_PROGRESS)
    assert describe_validation_method(evaluation).endswith("None of them is a training row.")


def test_overlap_in_low_cardinality_table_is_attributed_to_chance():
    frame = create_smokers_frame(0)
    evaluation = evaluate_test_frame(fit_frame(frame[::2]), frame[1::2], "new.csv", NULL_PROGRESS)
    assert "chance may explain" in describe_validation_method(evaluation)
