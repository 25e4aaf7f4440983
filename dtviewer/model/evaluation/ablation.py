"""Scoring a model's configuration again without some of its columns."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ModelConfig
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress

MAX_ABLATION_ROWS = 20_000  # a larger table is sampled, so that a note does not cost a second full fit
_latest_evaluations: WeakKeyDictionary[Dataset, tuple[ModelConfig, Evaluation | None]] = WeakKeyDictionary()


def evaluate_without_columns(
    model: FittedModel, frame: pd.DataFrame, names: Sequence[str], progress: Progress
) -> Evaluation | None:
    """Return the validation scores of `model` refitted to its `frame` with the attributes `names` ignored.

    Return None if no attribute would remain, or no row can be held out.
    """
    model.require_grown_here()
    evaluation = _refit_and_evaluate(model.without_decision_threshold(), frame, names, progress)
    return evaluation.with_decision_threshold(model.decision_threshold) if evaluation else None


def _refit_and_evaluate(
    model: FittedModel, frame: pd.DataFrame, names: Sequence[str], progress: Progress
) -> Evaluation | None:
    """Return the result of `evaluate_without_columns` for a `model` that has no decision threshold."""
    dataset = model.training.dataset
    if len(names) == len(dataset.attributes):
        return None
    config = model.training.config
    config = config.with_changes(ignored_columns=(*config.ignored_columns, *names))
    cached = _latest_evaluations.get(dataset)
    if cached and cached[0] == config:
        return cached[1]

    fitted_config = config
    if len(dataset.labelled_rows) > MAX_ABLATION_ROWS:
        rows = np.random.default_rng(0).choice(dataset.labelled_rows, MAX_ABLATION_ROWS, replace=False)
        frame = frame.iloc[np.sort(rows)].reset_index(drop=True)
        fitted_config = config.with_changes(excluded_rows=frozenset())
    fit_pipeline = FitPipeline(frame)
    evaluation = evaluate_model(fit_pipeline, fit_pipeline.fit(fitted_config, progress), progress)
    _latest_evaluations[dataset] = (config, evaluation)
    return evaluation
