"""The conditional inference tree, as partykit grows it. `docs/algorithms.md` lists its rules."""

import math
from dataclasses import dataclass

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import TRUNCATION_TOLERANCE, ResolvedConfig
from dtviewer.model.kernels.arrays import Record, Records
from dtviewer.model.kernels.independence_tests import EncodedAttributes, NodeSample, run_conditional_tests
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.significance import SignificanceTest
from dtviewer.model.training.ctree_splits import find_binary_split
from dtviewer.model.training.node_splitter import SearchResult, SplitRequest
from dtviewer.model.training.significance_splitter import (
    SignificanceSplitter,
    allocate_tests,
    create_insignificant_result,
    iterate_batches,
)

MIN_BRANCH_FRACTION = 0.01  # of the node's weight
# partykit takes smaller adjusted p-values as equal, and compares their statistics.
MIN_COMPARED_LOG_P = math.log(np.finfo(np.float64).tiny) / 2
_MAX_TRIED_ATTRIBUTES = 2
_COMPARED_DECIMALS = 9  # logarithms of statistics and of p-values that agree to this many decimals are tied
_MAX_FIRST_ORDER_LOG_P = -40.0  # below this, 1 − (1 − p)^m is m × p to the last digit


@dataclass(frozen=True, kw_only=True)
class CtreeTest(SignificanceTest):
    """The test of an attribute, whichever split it then makes."""

    attribute_count: int  # the number that were tested at the node, for which the p-value is adjusted

    @property
    def association(self) -> float:
        """The R² of the attribute and the target. For categories and classes, it is Pearson's χ² over the weight."""
        return self.statistic / (self.weight - 1) if self.statistic else 0.0


def adjust_log_ps(log_ps: Floats, test_count: int) -> Floats:
    """Return ln of Šidák's adjusted p-values, 1 − (1 − p) ** `test_count`."""
    with np.errstate(divide="ignore"):  # where p is 1, or underflows to 0
        exact_log_ps = np.log(-np.expm1(test_count * np.log1p(-np.exp(log_ps))))
    return np.where(log_ps < _MAX_FIRST_ORDER_LOG_P, log_ps + math.log(test_count), exact_log_ps)


class CtreeSplitter(SignificanceSplitter):
    """Selects the attribute that is most significantly associated with the target, and only then its split."""

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, training_weights: Floats) -> None:
        super().__init__(dataset, resolved_config, training_weights)
        max_category_count = max(len(column.labels) for column in dataset.attributes)
        self._table = np.empty((max_category_count + 1, self.table_width))
        self._totals = np.empty(self.table_width)
        is_unordered = np.array([column.is_categorical and not column.is_ordered for column in dataset.attributes])
        self._attributes = EncodedAttributes(dataset.values, dataset.ranks, dataset.distinct_counts, is_unordered)

    @property
    def has_numeric_target(self) -> bool:
        """Whether the target is a number, or ordered classes, which are scored 1, 2, 3 and so on."""
        return self.dataset.is_regression or self.dataset.target.is_ordered

    def find_split(self, request: SplitRequest) -> SearchResult:
        """Return the split on the most significant attribute or, if that has none, on the second."""
        sample = self.create_sample(request)
        records = self._run_tests(request, sample, request.attributes)
        test_count = _count_tests(records)
        log_ps = adjust_log_ps(records["log_p"], test_count)
        ranked_positions = _rank_tests(records, log_ps)
        if ranked_positions and not self.is_significant(request, log_ps[ranked_positions[0]]):
            return create_insignificant_result(log_ps[ranked_positions[0]])
        for position in ranked_positions if request.is_forced else ranked_positions[:_MAX_TRIED_ATTRIBUTES]:
            if not self.is_significant(request, log_ps[position]):
                break
            test = _create_test(records[position], log_ps[position], test_count)
            result = self._split_attribute(request, sample, request.attributes[position], test)
            if result.split:
                return result
        return SearchResult()

    def find_attribute_splits(self, request: SplitRequest, attributes: list[int]) -> list[SearchResult]:
        """Return the test and the best split of each of `attributes`, however insignificant."""
        sample = self.create_sample(request)
        records = self._run_tests(request, sample, list(range(len(self.dataset.attributes))))
        test_count = _count_tests(records[request.attributes])
        log_ps = adjust_log_ps(records["log_p"], test_count)
        results = []
        for attribute in attributes:
            test = _create_test(records[attribute], log_ps[attribute], test_count)
            results.append(self._split_attribute(request, sample, attribute, test))
        return results

    def _split_attribute(
        self, request: SplitRequest, sample: NodeSample, attribute: int, test: CtreeTest | None
    ) -> SearchResult:
        """Return the best split on `attribute`, if it has one, with its `test`."""
        min_leaf = request.min_leaf / self.observation_weight
        if min_leaf:
            min_leaf = max(min_leaf, math.ceil(MIN_BRANCH_FRACTION * sample.weights.sum() - TRUNCATION_TOLERANCE))
        return SearchResult(find_binary_split(self.dataset, attribute, sample, min_leaf), test)

    def _run_tests(self, request: SplitRequest, sample: NodeSample, attributes: list[int]) -> Records:
        """Return the TEST record of each of `attributes`."""
        tests = allocate_tests(attributes)
        for batch_attributes, batch_tests in iterate_batches(request, attributes, tests):
            step_count = len(request.rows) * len(batch_attributes)
            kernel = select_implementation(run_conditional_tests, step_count, request.progress)
            kernel(self._attributes, sample, batch_attributes, self._table, self._totals, batch_tests)
        return tests


def _count_tests(records: Records) -> int:
    """Return how many of the TEST `records` have a test, but at least 1."""
    return max(1, int(np.count_nonzero(records["degrees"])))


def _rank_tests(records: Records, log_adjusted_ps: Floats) -> list[int]:
    """Return the positions of the TEST `records` that have a test, the most significant first. The last wins a tie."""
    log_ps = np.maximum(log_adjusted_ps, MIN_COMPARED_LOG_P).round(_COMPARED_DECIMALS)
    log_statistics = np.log1p(records["statistic"]).round(_COMPARED_DECIMALS)
    order = np.lexsort((log_statistics, -log_ps))[::-1]
    positions: list[int] = order[records["degrees"][order] > 0].tolist()
    return positions


def _create_test(record: Record, log_adjusted_p: float, attribute_count: int) -> CtreeTest | None:
    """Return the test in the TEST `record`, or None if it has none."""
    if not record["degrees"]:
        return None
    return CtreeTest.from_record(record, log_adjusted_p=float(log_adjusted_p), attribute_count=attribute_count)
