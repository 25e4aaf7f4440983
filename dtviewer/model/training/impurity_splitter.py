"""The splitter of ID3, C4.5 and CART: the kernels' search for the largest impurity decrease."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import ADJUSTED_SCORE, CRITERIA, SPLIT_INFO, list_scored_criteria
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import Record, Records
from dtviewer.model.kernels.split_search import compute_average_gain
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.training.parallel import grow_pending_nodes
from dtviewer.model.training.splitter import AttributeScores, SelectionPenalty, SplitCandidate, Splitter
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree


class ImpuritySplitter(Splitter):
    """Searches with the kernels, under the learner's policies. A whole tree grows in one compiled loop."""

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, training_weights: Floats) -> None:
        self._dataset = dataset
        self._resolved_config = resolved_config

    def prepare_grower(self, grower: TreeGrower, thread_count: int | None) -> None:
        """Enable binned ranks and presorting where they are faster."""
        grower.prepare_search(thread_count)

    def grow_pending_nodes(self, grower: TreeGrower, thread_count: int | None) -> Tree:
        """Grow the pending nodes on up to `thread_count` threads. None uses every core."""
        return grow_pending_nodes(grower, thread_count)

    def assign_best_split(self, grower: TreeGrower, task: Records, attribute: int | None, min_leaf: float) -> bool:
        """Give the task's node its best split on `attribute`, or on any if None, and return whether it has one."""
        params = grower.params._replace(min_leaf=min_leaf)
        candidates = grower.score_attributes(task, params)
        is_tied = False
        if attribute is None:
            attribute, is_tied = grower.select_best_attribute(task, params)
        if attribute < 0:
            return False
        candidate = candidates[attribute]
        has_split = bool(candidate["status"] >= codes.USABLE or candidate["penalty"] > 0)
        if has_split:
            grower.apply_candidate(task, attribute, params)
            grower.get_node(task)["is_tied"] = is_tied
        return has_split

    def score_attributes(self, grower: TreeGrower, task: Records) -> AttributeScores:
        """Search every attribute at the task's node, once for each impurity measure."""
        dataset = self._dataset
        resolved_config = self._resolved_config
        attribute_count = len(dataset.attributes)
        allowed_attributes = np.arange(attribute_count)
        if resolved_config.features < attribute_count:
            grower.score_attributes(task, resolved_config.growth_params)
            allowed_attributes = np.sort(grower.buffers.attribute_order[: grower.state["tried_attribute_count"]])

        candidates = [SplitCandidate(column, {}, {}, is_allowed=False) for column in dataset.attributes]
        for attribute in allowed_attributes.tolist():
            candidates[attribute] = replace(candidates[attribute], is_allowed=True)
        best_attributes: dict[str, tuple[int, ...]] = {}
        average_gain = None
        scored_criteria = list_scored_criteria(resolved_config.criterion)
        for impurity, names in groupby(scored_criteria, lambda name: CRITERIA[name].impurity):
            criteria = tuple(names)  # criteria with the same impurity share one search
            has_ratio = any(CRITERIA[name].is_ratio for name in criteria)
            params = resolved_config.growth_params._replace(
                impurity_code=impurity.code, uses_gain_ratio=has_ratio, max_features=attribute_count
            )
            # Every attribute is scored, but only the allowed ones compete.
            grower.buffers.attribute_order[:] = np.arange(attribute_count)
            records = grower.score_attributes(task, params)
            grower.buffers.attribute_order[: len(allowed_attributes)] = allowed_attributes
            grower.state["tried_attribute_count"] = len(allowed_attributes)
            for criterion in criteria:
                grower.select_best_attribute(task, params._replace(uses_gain_ratio=CRITERIA[criterion].is_ratio))
                best_attributes[criterion] = _find_best_attributes(grower, allowed_attributes, "score")
                if criterion == resolved_config.criterion and params.is_selection_adjusted:
                    best_attributes[ADJUSTED_SCORE] = _find_best_attributes(
                        grower, allowed_attributes, "adjusted_score"
                    )
            if params.uses_c45_corrections and has_ratio:
                average_gain = compute_average_gain(grower.data, grower.buffers, grower.training_row_count)
            for attribute in np.flatnonzero((records["status"] >= codes.USABLE) | (records["penalty"] > 0)).tolist():
                grower.apply_candidate(task, attribute, params)
                node_record = grower.get_node(task)
                node_record["has_missing"] = node_record["missing_branch"] >= 0
                grower.state["route_count"] = 0
                split = grower.get_split(task)
                candidate = _add_search_result(candidates[attribute], criteria, split, records[attribute])
                if resolved_config.criterion in criteria and params.is_selection_adjusted:
                    penalty = _read_selection_penalty(records[attribute], grower.state)
                    candidate = candidate.with_selection_penalty(penalty, resolved_config.criterion)
                candidates[attribute] = candidate
        if not average_gain or not math.isfinite(average_gain):
            average_gain = None
        return AttributeScores(candidates=tuple(candidates), best_attributes=best_attributes, average_gain=average_gain)


def _find_best_attributes(grower: TreeGrower, allowed_attributes: Ints, score_field: str) -> tuple[int, ...]:
    """Return those of `allowed_attributes` whose candidate records tie for the highest `score_field`."""
    records = grower.buffers.candidates
    usable_attributes = allowed_attributes[records["status"][allowed_attributes] == codes.USABLE]
    usable_scores = records[score_field][usable_attributes]
    is_tied = usable_scores >= usable_scores.max(initial=-math.inf) - grower.state["tolerance"]
    return tuple(usable_attributes[is_tied].tolist())


def _read_selection_penalty(record: Record, state: Record) -> SelectionPenalty:
    """Return the selection penalty in a candidate's search `record`, with the node's terms from `state`."""
    return SelectionPenalty(
        value=float(record["selection_penalty"]),
        value_count=int(record["value_count"]),
        has_thresholds=bool(record["has_thresholds"]),
        complexity=float(record["complexity"]),
        chance_gain=float(state["chance_gain"]),
        degrees_of_freedom=float(state["degrees_of_freedom"]),
    )


def _add_search_result(
    candidate: SplitCandidate, criteria: tuple[str, ...], split: Split, record: Record
) -> SplitCandidate:
    """Return `candidate` with `split`, and the scores in its search `record`, added for each of `criteria`."""
    gain = float(record["gain"])
    splits = candidate.splits | dict.fromkeys(criteria, split)
    if not any(CRITERIA[name].is_ratio for name in criteria):
        return replace(candidate, splits=splits, scores=candidate.scores | {criteria[0]: gain})
    split_info = float(record["split_info"])
    scores = {}
    for name in criteria:
        scores[name] = gain / split_info if CRITERIA[name].is_ratio else gain
    scores[SPLIT_INFO] = split_info
    penalty = float(record["penalty"])
    threshold_count = int(record["threshold_count"]) if penalty else 0
    return SplitCandidate(
        column=candidate.column,
        splits=splits,
        scores=scores,
        penalty=penalty,
        threshold_count=threshold_count,
        is_allowed=candidate.is_allowed,
        is_below_average=bool(record["status"] == codes.BELOW_AVERAGE),
    )
