"""The round of a boosted model that is displayed, and what it does to each row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Mask
from dtviewer.model.ensembles.boosting import BoostedEnsemble, BoostedMember, Link, get_boosted_ensemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress


class BoostingRound(NamedTuple):
    """The member at `member_index` of `ensemble`, with its position among the rounds."""

    ensemble: BoostedEnsemble
    member_index: int

    @property
    def member(self) -> BoostedMember:
        """The member at `member_index`."""
        return self.ensemble.members[self.member_index]

    @property
    def number(self) -> int:
        """The number of the round, from 1."""
        return self.member_index // self.ensemble.trees_per_round + 1

    @property
    def tree_index(self) -> int:
        """The index of the member among the trees of its round."""
        return self.member_index % self.ensemble.trees_per_round

    @property
    def fits_residuals(self) -> bool:
        """Whether the member is a regression tree of residuals. Otherwise it classifies reweighted rows."""
        return self.ensemble.ensemble_type.fits_residuals

    @property
    def scored_class(self) -> int | None:
        """The code of the class whose score a tree of residuals adds to, or None for a numeric target."""
        return {Link.LOGISTIC: 1, Link.SOFTMAX: self.tree_index}.get(self.ensemble.link)


def get_displayed_round(model: FittedModel) -> BoostingRound | None:
    """Return the round of the displayed tree of `model`, or None if it is not boosted."""
    ensemble = get_boosted_ensemble(model)
    return BoostingRound(ensemble, model.member_index) if ensemble else None


def get_added_scores(model: FittedModel) -> Floats | None:
    """Return what each node of the displayed tree adds to the score, or None unless that is a tree of residuals."""
    boosting_round = get_displayed_round(model)
    return boosting_round.member.node_scores if boosting_round and boosting_round.fits_residuals else None


def get_round_sample_fraction(model: FittedModel) -> float | None:
    """Return the fraction of the rows that each round of gradient boosting draws, or None unless it draws only some."""
    if model.model_import or model.training_context is None or get_added_scores(model) is None:
        return None
    sample_fraction = model.training_context.resolved_config.sample
    return sample_fraction if sample_fraction < 1 else None


def is_reweighted_tree(model: FittedModel) -> bool:
    """Return whether `model` is the `tree_model` of AdaBoost grown here, whose row weights are not counts."""
    if model.model_import:
        return False
    boosting_round = get_displayed_round(model)
    return model.is_member_model and boosting_round is not None and not boosting_round.fits_residuals


@dataclass(frozen=True, eq=False, kw_only=True)
class ResidualRows:
    """A round of gradient boosting, by row. A prediction is a number, or the probability of the scored class."""

    predictions_before: Floats
    residuals: Floats  # which the round's tree is fitted to
    predictions_after: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class ReweightedRows:
    """A round of AdaBoost, by row."""

    weights: Floats  # which grow the round's tree; their total is the same in every round
    is_misclassified: Mask  # by the round's tree alone


def compute_round_rows(
    model: FittedModel, boosting_round: BoostingRound, progress: Progress
) -> ResidualRows | ReweightedRows:
    """Return the figures of each row of the table in `boosting_round`, the displayed one of the whole `model`."""
    dataset = model.training.dataset
    tree_training = model.tree_model.training
    rows = np.arange(len(dataset.y))
    if not boosting_round.fits_residuals:
        model.require_grown_here()  # an imported model does not have the weights of its rounds
        is_misclassified = model.tree.predictor.predict(dataset.values, rows, progress) != dataset.y
        return ReweightedRows(weights=tree_training.weights, is_misclassified=is_misclassified)
    ensemble = boosting_round.ensemble.truncate(boosting_round.number)
    outputs = ensemble.link.compute_outputs(ensemble.compute_scores(dataset.values, rows, progress))
    y_true = dataset.y if boosting_round.scored_class is None else dataset.y == boosting_round.scored_class
    return ResidualRows(
        predictions_before=y_true - tree_training.dataset.y,
        residuals=tree_training.dataset.y,
        predictions_after=outputs[boosting_round.tree_index],
    )


def compute_squared_error_after_round(model: FittedModel, boosting_round: BoostingRound, progress: Progress) -> float:
    """Return the weighted sum of squared errors of the numeric `model` after `boosting_round`, its displayed one."""
    dataset = model.training.dataset
    rows = dataset.labelled_rows
    member = boosting_round.member
    added_scores = np.zeros((1, len(rows)))
    member.add_scores(member.predictor.route_rows(dataset.values, rows, progress), added_scores)
    errors = model.tree_model.training.dataset.y[rows] - added_scores[0]
    return float(dataset.weights[rows] @ errors**2)
