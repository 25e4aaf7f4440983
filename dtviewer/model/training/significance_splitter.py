"""What CHAID and ctree share: a node splits on its most significant attribute, if that is significant enough."""

import math
from collections.abc import Iterator

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import Records
from dtviewer.model.kernels.independence_tests import REGRESSION_TABLE_WIDTH, TEST, NodeSample
from dtviewer.model.significance import compute_observation_weight
from dtviewer.model.training.node_splitter import NodeSplitter, SearchResult, SplitRequest

_CELLS_PER_CALL = 5_000_000  # about 10 ms between opportunities to cancel


class SignificanceSplitter(NodeSplitter):
    """The base of a splitter that tests attributes. Class costs do not affect its tests, and so not its splits."""

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, training_weights: Floats) -> None:
        super().__init__(dataset, resolved_config, training_weights)
        self.observation_weight = compute_observation_weight(dataset)

    @property
    def has_numeric_target(self) -> bool:
        """Whether the tests take the target as a number."""
        return self.dataset.is_regression

    @property
    def table_width(self) -> int:
        """The number of columns in a table of `independence_tests`."""
        return REGRESSION_TABLE_WIDTH if self.has_numeric_target else 1 + len(self.dataset.target.labels)

    def create_sample(self, request: SplitRequest) -> NodeSample:
        """Return the rows of `request` as the kernels take them."""
        targets = self.dataset.y[request.rows]
        weights = request.weights / self.observation_weight
        if self.has_numeric_target:
            targets -= targets[0]  # keeps equal values exactly equal, whatever their mean rounds to
            targets -= (targets * weights).sum() / weights.sum()
        return NodeSample(request.rows, weights, targets, self.has_numeric_target)

    def is_significant(self, request: SplitRequest, log_adjusted_p: float) -> bool:
        """Return whether an attribute with `log_adjusted_p` may split the node of `request`."""
        return request.is_forced or min(log_adjusted_p, 0.0) <= math.log(self.resolved_config.significance)


def create_insignificant_result(log_adjusted_p: float) -> SearchResult:
    """Return the result for a node whose most significant attribute has only `log_adjusted_p`."""
    return SearchResult(stop_reason=codes.NOT_SIGNIFICANT, stop_score=min(log_adjusted_p, 0.0))


def allocate_tests(attributes: list[int]) -> Records:
    """Return a TEST record for each of `attributes`."""
    return np.zeros(len(attributes), TEST)


def iterate_batches(request: SplitRequest, attributes: list[int], tests: Records) -> Iterator[tuple[Ints, Records]]:
    """Yield parallel slices of `attributes` and `tests`, each small enough for one call of a kernel."""
    batch_size = _CELLS_PER_CALL // len(request.rows) + 1
    for start in range(0, len(attributes), batch_size):
        request.progress.check_cancelled()
        yield np.array(attributes[start : start + batch_size], np.int64), tests[start : start + batch_size]
