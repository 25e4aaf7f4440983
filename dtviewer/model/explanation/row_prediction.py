"""Predicting one row quickly enough to follow a slider. One call routes it through all of a forest's trees."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtviewer import memory
from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.decision_rule import select_classes
from dtviewer.model.ensembles.forest import Forest, get_bagged_ensemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.arrays import ClassFractions, concatenate_records
from dtviewer.model.tree.predictor import FractionalRouting, TreePredictor
from dtviewer.progress import Progress

_MAX_MERGED_BYTES = 200_000_000  # a larger forest is not copied for the sake of one row


class RowPrediction(NamedTuple):
    """A model's output for one row."""

    prediction: float  # a class code, or a number
    estimates: Floats  # the class probabilities, or the number alone
    votes: Floats | None  # each tree's prediction; None unless the model is bagged


class _MergedForest(NamedTuple):
    """The nodes of every member end to end, and the index of each root."""

    predictor: TreePredictor
    roots: Ints


_merged_forests: WeakKeyDictionary[Forest, _MergedForest | None] = WeakKeyDictionary()


def predict_row(model: FittedModel, values: Floats, progress: Progress) -> RowPrediction:
    """Return the output of `model` for the encoded row `values`, shape (attribute_count,)."""
    matrix = np.array(values, np.float64).reshape(-1, 1)
    rows = np.zeros(1, np.int64)
    forest = get_bagged_ensemble(model)
    if forest is None:
        prediction = model.predictor.predict(matrix, rows, progress)[0]
        return RowPrediction(float(prediction), model.predictor.predict_estimates(matrix, rows, progress)[0], None)
    if forest not in _merged_forests:
        _merged_forests[forest] = _merge_members(forest)
    if merged_forest := _merged_forests[forest]:
        predictor, roots = merged_forest
        member_count = len(roots)
        assignments = predictor.route_rows(matrix, rows.repeat(member_count), progress, roots.copy())
        votes = predictor.compute_predictions(assignments, member_count, progress)
        accumulator = forest.create_vote_accumulator(member_count)
        accumulator.add_votes(predictor, assignments, np.arange(member_count), progress)
        estimates = accumulator.compute_estimates(np.arange(member_count)).mean(axis=0)
    else:
        votes = np.concatenate(forest.predict_per_member(matrix, rows, progress))
        estimates = forest.predict_estimates(matrix, rows, progress)[0]
    if model.is_regression:
        return RowPrediction(float(estimates[0]), estimates, votes)
    class_code = select_classes(estimates[np.newaxis], forest.costs, model.decision_threshold)[0]
    return RowPrediction(float(class_code), estimates, votes)


def _merge_members(forest: Forest) -> _MergedForest | None:
    """Return one predictor for all the members of `forest`, or None if it would take too much memory."""
    predictors = [member.predictor for member in forest.members]
    byte_count = sum(predictor.byte_count for predictor in predictors)
    if byte_count > _MAX_MERGED_BYTES or not memory.can_allocate(2 * byte_count):
        return None
    node_counts = np.array([len(predictor.routing_nodes) for predictor in predictors])
    route_counts = np.array([len(predictor.routes) for predictor in predictors])
    roots = node_counts.cumsum() - node_counts
    nodes = concatenate_records(*(predictor.routing_nodes for predictor in predictors))
    nodes["first_child"] += roots.repeat(node_counts)
    nodes["routes_start"] += (route_counts.cumsum() - route_counts).repeat(node_counts)
    merged_predictor = replace(
        predictors[0],
        routing_nodes=nodes,
        routes=np.concatenate([predictor.routes for predictor in predictors]),
        predictions=np.concatenate([predictor.predictions for predictor in predictors]),
        class_fractions=_concatenate_class_fractions([predictor.class_fractions for predictor in predictors]),
        prefetch_attributes=np.empty(0, np.int64),
        fractional_routing=_concatenate_fractional_routings(predictors),
    )
    return _MergedForest(merged_predictor, roots)


def _concatenate_class_fractions(parts: list[ClassFractions]) -> ClassFractions:
    entry_counts = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return ClassFractions(
        offsets=entry_counts.cumsum().astype(np.int32),
        codes=np.concatenate([part.codes for part in parts]),
        fractions=np.concatenate([part.fractions for part in parts]),
    )


def _concatenate_fractional_routings(predictors: list[TreePredictor]) -> FractionalRouting | None:
    """Return the arrays of all `predictors`, with zeros for those that divide no row, or None if none does."""
    if not any(predictor.fractional_routing for predictor in predictors):
        return None
    routings = []
    for predictor in predictors:
        node_count = len(predictor.routing_nodes)
        empty_routing = FractionalRouting(np.zeros(node_count, np.int32), np.zeros(node_count))
        routings.append(predictor.fractional_routing or empty_routing)
    return FractionalRouting(
        child_counts=np.concatenate([routing.child_counts for routing in routings]),
        adjusted_weights=np.concatenate([routing.adjusted_weights for routing in routings]),
    )
