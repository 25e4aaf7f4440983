"""The base of a splitter that searches one node at a time, from Python."""

from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import SPLIT_INFO, list_scored_criteria
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import Records
from dtviewer.model.kernels.growth_loop import find_stop_reason
from dtviewer.model.significance import SignificanceTest
from dtviewer.model.training.grower import GROWTH_ACTIVITY, TreeGrower
from dtviewer.model.training.splitter import AttributeScores, SplitCandidate, Splitter
from dtviewer.model.training.stump import compute_breakdowns
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress


class SplitRequest(NamedTuple):
    """The rows of one node, and the constraints on its split."""

    rows: Ints  # indices into the dataset, in no particular order
    weights: Floats  # parallel to `rows`, without class costs
    attributes: list[int]  # those that the split may use, ascending
    min_leaf: float  # the least weight of a branch
    progress: Progress
    is_forced: bool = False  # the learner's own stopping rule does not apply


class SearchResult(NamedTuple):
    """A split, or why there is none."""

    split: Split | None = None
    test: SignificanceTest | None = None
    stop_reason: int = codes.NO_SPLIT
    stop_score: float = 0.0  # see `Tree.get_stop_score`


class NodeSplitter(Splitter):
    """A `Splitter` that needs only `find_split`. The depth and row limits, attribute sampling and scores are shared."""

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, training_weights: Floats) -> None:
        self.dataset = dataset
        self.resolved_config = resolved_config
        self.training_weights = training_weights

    @abstractmethod
    def find_split(self, request: SplitRequest) -> SearchResult:
        """Return the best split for `request`, or why there is none. The same request must give the same result.

        Each branch must hold `request.min_leaf`. If the split's `missing_branch` is NO_BRANCH, any missing values at
        the node get a branch of their own.
        """

    def find_attribute_splits(self, request: SplitRequest, attributes: list[int]) -> list[SearchResult]:
        """Return the best split on each of `attributes`, which need not be among those of `request`."""
        return [self.find_split(request._replace(attributes=[attribute])) for attribute in attributes]

    def prepare_grower(self, grower: TreeGrower, thread_count: int | None) -> None:
        """Do nothing, as `find_split` does not use the kernels' sorted entries."""

    def grow_pending_nodes(self, grower: TreeGrower, thread_count: int | None) -> Tree:
        """Grow the pending nodes one at a time, on this thread."""

        def grow_next_node() -> bool:
            self._grow_node(grower, grower.pop_task())
            return True

        grower.run_tasks(GROWTH_ACTIVITY, grow_next_node)
        tree, _ = grower.to_tree().extract_reachable_nodes(0)
        _write_gains(tree, grower.params.impurity_code)
        return tree

    def assign_best_split(self, grower: TreeGrower, task: Records, attribute: int | None, min_leaf: float) -> bool:
        """Give the task's node its best split on `attribute`, or on any if None, and return whether it has one."""
        request = self._create_request(grower, task)._replace(min_leaf=min_leaf, is_forced=True)
        result = self.find_split(request) if attribute is None else self.find_attribute_splits(request, [attribute])[0]
        return _assign_result(grower, task, result)

    def score_attributes(self, grower: TreeGrower, task: Records) -> AttributeScores:
        """Score the split that each attribute would make.

        The best attribute by the tree's selection score is the one that `find_split` selects, whatever its score.
        """
        request = self._create_request(grower, task)._replace(is_forced=True)
        criteria = list_scored_criteria(self.resolved_config.criterion)
        results = self.find_attribute_splits(request, list(range(len(self.dataset.attributes))))
        weights = grower.get_node_row_weights(task)
        candidates = []
        for attribute, result in enumerate(results):
            candidate = SplitCandidate(
                self.dataset.attributes[attribute], {}, {}, is_allowed=attribute in request.attributes
            )
            if result.split:
                candidate = self._score_split(candidate, result.split, weights, grower.progress)
            candidates.append(candidate.with_test(result.test) if result.test else candidate)

        best_attributes = {}
        usable_attributes = [attribute for attribute in request.attributes if candidates[attribute].splits]
        for criterion in criteria:
            attribute_scores = {attribute: candidates[attribute].scores[criterion] for attribute in usable_attributes}
            min_score = max(attribute_scores.values(), default=0.0) - grower.state["tolerance"]
            best_attributes[criterion] = tuple(index for index, score in attribute_scores.items() if score >= min_score)
        selected_split = self.find_split(request).split
        best_attributes[self.resolved_config.selection_score] = (selected_split.attribute,) if selected_split else ()
        return AttributeScores(tuple(candidates), best_attributes)

    def _grow_node(self, grower: TreeGrower, task: Records) -> None:
        """Split the task's node and push its children, or else record why it is a leaf."""
        result = SearchResult(stop_reason=find_stop_reason(grower.get_node(task), grower.params))
        if result.stop_reason == codes.NOT_STOPPED:
            result = self.find_split(self._create_request(grower, task))
        if _assign_result(grower, task, result):
            grower.push_tasks(grower.partition_node(task))
            return
        node = grower.get_node(task)
        node["stop_reason"] = result.stop_reason
        node["gain"] = result.stop_score
        grower.state["completed_weight"] += node["weight"]

    def _create_request(self, grower: TreeGrower, task: Records) -> SplitRequest:
        """Return the request for the task's node. In a forest, the node's seed draws its attributes."""
        params = self.resolved_config.growth_params
        attributes = np.arange(len(self.dataset.attributes))
        if params.max_features < len(attributes):
            generator = np.random.default_rng(int(grower.get_node(task)["seed"]))
            attributes = np.sort(generator.choice(attributes, params.max_features, replace=False))
        rows = grower.get_node_rows(task)
        weights = grower.row_weights[rows]
        if len(self.dataset.relative_costs):
            weights /= self.dataset.relative_costs[self.dataset.y[rows].astype(np.int64)]
        return SplitRequest(rows, weights, attributes.tolist(), params.min_leaf, grower.progress)

    def _score_split(
        self, candidate: SplitCandidate, split: Split, weights: Floats, progress: Progress
    ) -> SplitCandidate:
        """Return `candidate` with `split`, and its score by each criterion on the rows that have `weights`."""
        params = self.resolved_config.growth_params
        criteria = list_scored_criteria(self.resolved_config.criterion)
        breakdowns = compute_breakdowns(self.dataset, params, weights, split, progress, criteria=criteria)
        scores = {criterion: breakdown.compute_score(criterion) for criterion, breakdown in breakdowns.items()}
        first_breakdown = breakdowns[criteria[0]]
        scores[SPLIT_INFO] = first_breakdown.split_info
        stored_split = first_breakdown.stump.get_split(0)  # as a tree stores it, with only the categories at this node
        return replace(candidate, splits=dict.fromkeys(criteria, stored_split), scores=scores)


def _assign_result(grower: TreeGrower, task: Records, result: SearchResult) -> bool:
    """Give the task's node the split and the test of `result`, and return whether it has a split."""
    if result.split is None:
        return False
    grower.set_split(task, result.split)
    if result.test:
        node = grower.get_node(task)
        node["test_statistic"] = result.test.statistic
        node["log_p_value"] = result.test.log_adjusted_p
    return True


def _write_gains(tree: Tree, impurity_code: int) -> None:
    """Write the impurity decrease of each split of the newly grown `tree`."""
    nodes = tree.nodes
    impurities = np.array([tree.compute_impurity(node, impurity_code) for node in range(len(tree))])
    child_impurities = np.bincount(nodes["parent"][1:], (impurities * nodes["adjusted_weight"])[1:], len(tree))
    gains = (impurities - child_impurities / nodes["adjusted_weight"]).clip(0)
    nodes["gain"] = np.where(tree.is_leaf, nodes["gain"], gains)
