"""The target's counts or means in each branch of a split, as the tests of CHAID and ctree see them."""

from typing import NamedTuple, Self

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.kernels.arrays import GrowthParams
from dtviewer.model.kernels.independence_tests import TEST, run_table_test
from dtviewer.model.significance import SignificanceTest, compute_observation_weight
from dtviewer.model.training.stump import build_stump
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress


class ContingencyTable(NamedTuple):
    """The rows in each branch of `split`."""

    split: Split
    weights: Floats  # shape (branch_count,)
    class_weights: Floats  # shape (branch_count, class_count); zeros for a numeric target
    means: Floats  # this and the next have shape (branch_count,), and apply only to a numeric target
    squared_errors: Floats

    @classmethod
    def from_stump(cls, stump: Tree) -> Self:
        """Return the table of the only split of `stump`."""
        children = stump.get_children(0)
        return cls(
            split=stump.get_split(0),
            weights=np.array([stump.get_weight(child) for child in children]),
            class_weights=np.array([stump.get_class_weights(child) for child in children]),
            means=stump.predictions[children],
            squared_errors=np.array([stump.get_risk(child) for child in children]),
        )

    @property
    def overall_mean(self) -> float:
        """The mean of a numeric target over every branch."""
        return float(np.average(self.means, weights=self.weights))

    @property
    def expected_weights(self) -> Floats:
        """The `class_weights` that independence of class and branch would give."""
        return np.asarray(np.outer(self.weights, self.class_weights.sum(axis=0)) / self.weights.sum())


def compute_contingency_table(
    dataset: Dataset, params: GrowthParams, weights: Floats, split: Split, progress: Progress
) -> ContingencyTable:
    """Return the table of `split` on the rows that have `weights`, in observations and without class costs."""
    observations = weights / compute_observation_weight(dataset)
    stump = build_stump(dataset.with_costs({}), params, observations, split, progress)
    return ContingencyTable.from_stump(stump)


def run_branch_test(table: ContingencyTable, *, is_regression: bool) -> SignificanceTest:
    """Return Pearson's χ² test or ANOVA's F test of `table`. No search chose its branches, so p is not adjusted."""
    sums = table.class_weights
    if is_regression:
        residuals = table.means - table.overall_mean
        sums = np.column_stack([table.weights * residuals, table.squared_errors + table.weights * residuals**2])
    kernel_table = np.column_stack([table.weights, sums])
    record = np.zeros(1, TEST)[0]
    run_table_test(kernel_table, is_regression, np.empty(kernel_table.shape[1]), record)
    return SignificanceTest.from_record(record, log_adjusted_p=float(record["log_p"]))
