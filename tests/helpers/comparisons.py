"""Building comparisons of models, and reading the Compare page."""

import numpy as np
import pandas as pd

from dtviewer.data.edits import TableEdits
from dtviewer.model.evaluation.ensemble_comparison import compare_with_ensembles
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.text.model_comparison import CURRENT_ROLE, PINNED_ROLE, ComparisonInput, compare_models
from tests.helpers.models import NULL_PROGRESS, create_config


def create_comparison_input(frame, role="", **changes):
    """Fit and validate the last column of `frame`, with `changes` to its config."""
    pipeline = FitPipeline(frame)
    model = pipeline.fit(create_config(frame, **changes), NULL_PROGRESS)
    return ComparisonInput(model, evaluate_model(pipeline, model, NULL_PROGRESS), TableEdits(), role)


def compare_configs(frame, pinned_changes, current_changes):
    """Return the comparison of two models of `frame`."""
    pinned_input = create_comparison_input(frame, PINNED_ROLE, **pinned_changes)
    current_input = create_comparison_input(frame, CURRENT_ROLE, **current_changes)
    return compare_models([pinned_input, current_input], NULL_PROGRESS)


def read_table_rows(table):
    """Return the texts of a `ComparisonTable` by the first cell of each row."""
    return {row[0].text: [cell.text for cell in row[1:]] for row in table.rows}


def compare_frame(frame, progress=NULL_PROGRESS, **settings):
    """Return the comparison of a tree with the ensembles, for the model of `frame` with `settings`."""
    pipeline = FitPipeline(frame)
    return compare_with_ensembles(pipeline, pipeline.fit(create_config(frame, **settings), NULL_PROGRESS), progress)


def create_additive_frame(row_count):
    """Return a frame whose numeric target y is the sum of six attributes, which a small tree fits poorly."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(row_count, 6)), columns=list("abcdef"))
    return frame.assign(y=frame.sum(axis=1))
