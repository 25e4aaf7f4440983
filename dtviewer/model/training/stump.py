"""Scoring a given split, by growing the tree that has only that split."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.criteria import CRITERIA
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import GrowthParams, Records
from dtviewer.model.kernels.impurity import compute_split_info_term
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_MIN_MISSING_WEIGHT = 1e-9  # anything less is rounding error


class FittedSplit(NamedTuple):
    """A split with its branch for missing values decided, and its effect on one node's rows."""

    split: Split
    stump: Tree  # under MISSING_FRACTIONAL it holds only the rows that have a value
    gain: float


class ScoreBreakdown(NamedTuple):
    """The intermediate quantities of one split's score."""

    stump: Tree  # C4.5's holds only the rows that have a value
    weight: float  # of all the node's rows
    gain: float
    penalty: float
    branch_weights: list[float]  # of the branches, and of any rows that the stump lacks

    @property
    def split_info(self) -> float:
        """The entropy of `branch_weights`."""
        return sum(compute_split_info_term(size, self.weight) for size in self.branch_weights)

    def compute_conditional_impurity(self, impurity_code: int) -> float:
        """Return the weighted mean impurity of the branches, by the measure `impurity_code`."""
        stump = self.stump
        weighted_impurities = (
            stump.get_weight(child) * stump.compute_impurity(child, impurity_code) for child in stump.get_children(0)
        )
        return sum(weighted_impurities) / stump.get_weight(0)

    def compute_score(self, criterion: str) -> float:
        """Return the penalised gain, divided by the split information if `criterion` is a ratio."""
        penalised_gain = self.gain - self.penalty
        if CRITERIA[criterion].is_ratio:
            return penalised_gain / self.split_info
        return penalised_gain


def build_stump(dataset: Dataset, params: GrowthParams, weights: Floats, split: Split, progress: Progress) -> Tree:
    """Return the tree that divides the rows once by `split`; a single leaf if that leaves a branch empty."""
    grower = TreeGrower(dataset, params, weights, progress)
    task = grower.pop_task()
    grower.set_split(task, split)
    for child in grower.partition_node(task):
        grower.compute_node_stats(child)
    return grower.to_tree()


def compute_impurity_decrease(tree: Tree, impurity_code: int) -> float:
    """Return the decrease in cost-adjusted weight times impurity from the root of the stump `tree` to its leaves."""
    root_impurity, *child_impurities = (
        tree.get_adjusted_weight(node) * tree.compute_impurity(node, impurity_code) for node in range(len(tree))
    )
    return root_impurity - sum(child_impurities)


def exclude_missing_rows(dataset: Dataset, weights: Floats, attribute: int) -> Floats:
    """Return `weights`, shape (row_count,), with 0 for each row that has a missing value of `attribute`."""
    return np.where(np.isnan(dataset.values[attribute]), 0.0, weights)


def fit_split(grower: TreeGrower, task: Records, split: Split, params: GrowthParams) -> FittedSplit | None:
    """Try `split` on the rows of the task's node, which stays unchanged. Return None if it leaves a branch empty.

    Missing values follow `params.missing_policy`, unless the policy is not fractional and `split` names their branch.
    """
    dataset = grower.dataset
    weights = grower.get_node_row_weights(task)
    known_weights = exclude_missing_rows(dataset, weights, split.attribute)
    if not known_weights.any():
        return None
    missing_branches: Iterable[int] = [split.missing_branch]
    is_undecided = split.missing_branch == codes.NO_BRANCH and (known_weights != weights).any()
    if params.missing_policy == codes.MISSING_FRACTIONAL:
        missing_branches = [codes.ALL_BRANCHES]
        weights = known_weights
    elif params.missing_policy == codes.MISSING_BEST_BRANCH and is_undecided:
        missing_branches = reversed(range(split.branch_count))  # in the order that the kernels try them

    node_weight = float(grower.get_node(task)["adjusted_weight"])
    tolerance = grower.state["tolerance"] * node_weight
    fitted_split = None
    best_decrease = -np.inf
    for missing_branch in missing_branches:
        candidate = replace(split, missing_branch=missing_branch)
        stump = build_stump(dataset, params, weights, candidate, grower.progress)
        decrease = compute_impurity_decrease(stump, params.impurity_code)
        if len(stump) > 1 and decrease > best_decrease + tolerance:
            best_decrease = decrease
            fitted_split = FittedSplit(candidate, stump, gain=max(decrease, 0.0) / node_weight)
    return fitted_split


def compute_breakdowns(
    dataset: Dataset,
    params: GrowthParams,
    weights: Floats,
    split: Split,
    progress: Progress,
    *,
    criteria: Iterable[str],
) -> dict[str, ScoreBreakdown]:
    """Return the quantities behind the score of `split` on the rows with `weights`, for each of `criteria`.

    Costs appear as weights, as in the sums, and there is no penalty.
    """
    weights = weights * dataset.row_costs
    dataset = dataset.with_costs({})
    total_weight = float(weights.sum())
    if split.missing_branch == codes.ALL_BRANCHES:
        weights = exclude_missing_rows(dataset, weights, split.attribute)
    stump = build_stump(dataset, params, weights, split, progress)
    branch_weights = [stump.get_weight(child) for child in stump.get_children(0)]
    missing_weight = total_weight - stump.get_weight(0)
    if missing_weight > _MIN_MISSING_WEIGHT:
        branch_weights.append(missing_weight)
    breakdowns = {}
    for criterion in criteria:
        impurity_decrease = compute_impurity_decrease(stump, CRITERIA[criterion].impurity.code)
        breakdowns[criterion] = ScoreBreakdown(
            stump=stump,
            weight=total_weight,
            gain=max(0.0, impurity_decrease) / total_weight,
            penalty=0.0,
            branch_weights=branch_weights,
        )
    return breakdowns
