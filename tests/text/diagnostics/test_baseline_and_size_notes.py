"""The text that compares a model with the baseline and with a larger tree."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.cli import main
from dtviewer.text.diagnostics.score_text import format_model_summary
from tests.helpers.datasets import create_coin_flips_frame, create_rare_buyers_frame
from tests.helpers.models import create_random_frame, fit_and_evaluate


def summarize_model(frame, **settings):
    return format_model_summary(*fit_and_evaluate(frame, **settings))


def test_summary_reports_auc_for_rare_positive_class():
    frame = create_rare_buyers_frame()
    model = dtviewer.fit(frame, "buys")
    assert set(model.predict(frame)) == {"No"}
    assert model.notes == []
    assert model.segments().rule[0] == "x0 ≥ 7 and x1 ≥ 8"
    assert model.auc > 0.7
    assert model.segments().lift[0] > 4
    summary = summarize_model(frame)
    assert "AUC 0.7" in summary
    assert "no better" not in summary


def test_summary_flags_only_models_that_do_not_beat_baseline():
    assert "no better than the baseline" in summarize_model(create_coin_flips_frame(600))
    assert "no better" not in summarize_model(create_random_frame(0, 600, 2), pruning="none")


@pytest.fixture
def sums_frame():
    frame = pd.DataFrame(np.random.default_rng(0).random((3000, 4)), columns=list("abcd")).round(4)
    return frame.assign(y=frame.sum(axis=1))


def test_note_gives_size_and_score_of_better_tree(sums_frame):
    slide_model = dtviewer.fit(sums_frame, "y", pruning="slide")
    best_model = dtviewer.fit(sums_frame, "y", pruning="best")
    leaf_count = len(best_model.segments())
    scores = f"R² {best_model.score:.2f} against R² {slide_model.score:.2f}"
    assert slide_model.notes == [f"A tree of {leaf_count} leaves is clearly better than this one-slide tree: {scores}."]
    assert best_model.notes == []


def test_tree_command_prints_note_about_better_tree(sums_frame, capsys, tmp_path):
    sums_frame.to_csv(tmp_path / "sums.csv", index=False)
    assert main(["tree", str(tmp_path / "sums.csv")]) == 0
    assert "clearly better" in capsys.readouterr().err
