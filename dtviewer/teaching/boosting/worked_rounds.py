"""Each row's figures in the first rounds of boosting with stumps. Arrays are indexed like `WorkedExample.rows`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.document.document import DisplayOptions
from dtviewer.export.context import ExportContext
from dtviewer.model.ensembles.boosting import BoostedMember, get_boosted_ensemble
from dtviewer.model.ensembles.registry import ADABOOST, GRADIENT_BOOSTING
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.settings import ROLE_SETTINGS
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.teaching.sample_models import fit_sample

_MAX_WORKED_ROWS = 16  # as many as one slide can list
_ADABOOST_ROUND_COUNT = 3
_RESIDUAL_ROUND_COUNT = 6
_STUMP_SETTINGS: Mapping[str, Any] = {"selection": "raw", "max_depth": 1, "min_leaf": 1, "min_split": 2, "sample": 1}
_KEPT_SETTINGS = ("positive", *ROLE_SETTINGS)


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaBoostRound:
    """A round of AdaBoost on two classes. The weights sum to 1."""

    stump: Tree
    weights: Floats
    predictions: Ints  # class codes
    is_misclassified: Mask
    weighted_error: float
    alpha: float

    @property
    def normalizer(self) -> float:
        """Z: the sum of the updated weights, before they are scaled to sum to 1."""
        return 2 * math.sqrt(self.weighted_error * (1 - self.weighted_error))

    @property
    def next_weights(self) -> Floats:
        """The weights of the next round."""
        exponents = np.where(self.is_misclassified, self.alpha, -self.alpha)
        return np.asarray(self.weights * np.exp(exponents) / self.normalizer)


@dataclass(frozen=True, eq=False, kw_only=True)
class ResidualRound:
    """A round of gradient boosting on a number."""

    stump: Tree
    leaves: Ints  # each row's node in `stump`
    predictions: Floats  # before the round
    residuals: Floats
    next_predictions: Floats

    @property
    def next_residuals(self) -> Floats:
        """The residuals after the round."""
        return np.asarray(self.residuals - (self.next_predictions - self.predictions))


Round = TypeVar("Round", AdaBoostRound, ResidualRound)


@dataclass(frozen=True, eq=False)
class WorkedExample(Generic[Round]):
    """A boosted model that is small enough to work by hand."""

    model: FittedModel
    display_options: DisplayOptions
    rounds: list[Round]

    @property
    def rows(self) -> Ints:
        """The dataset's rows that train the model."""
        return self.model.training.dataset.labelled_rows

    @property
    def y(self) -> Floats:
        """The class code or the number of each row."""
        return self.model.training.dataset.y[self.rows]


def compute_adaboost_example(context: ExportContext, progress: Progress) -> WorkedExample[AdaBoostRound] | None:
    """Return AdaBoost's first rounds on the table of `context`, or None if they cannot be worked by hand."""
    if len(context.model.target.labels) != 2 or not _can_list_rows(context.model):
        return None
    resolved_config = context.model.training.resolved_config
    # The textbooks select the stump with the lowest error, but the slides must agree with the window.
    criterion = resolved_config.criterion if resolved_config.ensemble_type is ADABOOST else "error"
    settings = {"ensemble": ADABOOST.id, "trees": _ADABOOST_ROUND_COUNT, "criterion": criterion}
    model, members = _fit_stumps(context, settings, progress)
    if len(members) < _ADABOOST_ROUND_COUNT or not all(member.weighted_error for member in members):
        return None
    example = WorkedExample[AdaBoostRound](model, context.display_options, [])
    weights = np.full(len(example.rows), 1 / len(example.rows))
    for member in members:
        predictions = member.tree.predictions[_find_leaves(model, member, progress)].astype(np.int64)
        boosting_round = AdaBoostRound(
            stump=member.tree,
            weights=weights,
            predictions=predictions,
            is_misclassified=predictions != example.y,
            weighted_error=member.weighted_error or 0.0,
            alpha=member.alpha or 0.0,
        )
        example.rounds.append(boosting_round)
        weights = boosting_round.next_weights
    return example


def compute_residual_example(context: ExportContext, progress: Progress) -> WorkedExample[ResidualRound] | None:
    """Return the first rounds of gradient boosting on the table of `context`, or None if it is unsuitable.

    The learning rate is that of the model if it is boosted, and otherwise 1.
    """
    if not context.model.is_regression or not _can_list_rows(context.model):
        return None
    learning_rate = context.model.training.resolved_config.learning_rate if get_boosted_ensemble(context.model) else 1.0
    settings = {"ensemble": GRADIENT_BOOSTING.id, "trees": _RESIDUAL_ROUND_COUNT, "learning_rate": learning_rate}
    model, members = _fit_stumps(context, settings, progress)
    if len(members) < _RESIDUAL_ROUND_COUNT:
        return None
    example = WorkedExample[ResidualRound](model, context.display_options, [])
    predictions = np.full(len(example.rows), example.y.mean())
    for member in members:
        leaves = _find_leaves(model, member, progress)
        boosting_round = ResidualRound(
            stump=member.tree,
            leaves=leaves,
            predictions=predictions,
            residuals=example.y - predictions,
            next_predictions=predictions + member.node_scores[leaves],
        )
        example.rounds.append(boosting_round)
        predictions = boosting_round.next_predictions
    return example


def compute_textbook_adaboost_example(progress: Progress) -> WorkedExample[AdaBoostRound]:
    """Return AdaBoost's rounds on its sample dataset."""
    example = compute_adaboost_example(fit_sample("ten-signs", progress), progress)
    assert example is not None, "the sample 'ten-signs' does not suit a worked example"
    return example


def compute_textbook_residual_example(progress: Progress) -> WorkedExample[ResidualRound]:
    """Return gradient boosting's rounds on its sample dataset."""
    example = compute_residual_example(fit_sample("ten-values", progress), progress)
    assert example is not None, "the sample 'ten-values' does not suit a worked example"
    return example


def _can_list_rows(model: FittedModel) -> bool:
    """Return whether a slide's table can show all that the calculation uses."""
    dataset = model.training.dataset
    rows = dataset.labelled_rows
    return len(rows) <= _MAX_WORKED_ROWS and bool((dataset.weights[rows] == 1).all()) and not dataset.has_missing_values


def _fit_stumps(
    context: ExportContext, settings: Mapping[str, Any], progress: Progress
) -> tuple[FittedModel, list[BoostedMember]]:
    """Boost binary stumps on every row. Return the model, and its members without any that failed to split."""
    config = context.model.training.config
    kept_settings = {name: value for name, value in config.settings.items() if name in _KEPT_SETTINGS}
    config = replace(config, settings=kept_settings, manual_edits=(), is_manual_mode=False)
    config = config.with_changes(**_STUMP_SETTINGS, **settings)
    model = context.require_fit_pipeline().copy_with_dataset_cache().fit(config, progress)
    ensemble = get_boosted_ensemble(model)
    assert ensemble is not None, f"settings={settings} selects no boosting"
    return model, [member for member in ensemble.members if member.tree.leaf_count == 2]


def _find_leaves(model: FittedModel, member: BoostedMember, progress: Progress) -> Ints:
    dataset = model.training.dataset
    return member.predictor.route_rows(dataset.values, dataset.labelled_rows, progress).nodes
