"""Finding what a node's children do with each value of one column."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self
from xml.etree.ElementTree import Element

from dtviewer.formatting import quote_text
from dtviewer.model.importers.imported_model import NO_COLUMN
from dtviewer.model.importers.limits import DamagedModelError
from dtviewer.model.importers.pmml.domains import MISSING_CELL, Domain
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError
from dtviewer.model.importers.pmml.nodes import SourceNode
from dtviewer.model.importers.pmml.predicates import ColumnTest, decide_test, evaluate_predicate

_MISSING_VALUE_STRATEGIES = ("none", "lastPrediction", "nullPrediction", "defaultChild", "weightedConfidence")
_NO_TRUE_CHILD_STRATEGIES = ("returnNullPrediction", "returnLastPrediction")
_MAX_EVALUATIONS_PER_TEST = 30
_MIN_EVALUATION_LIMIT = 200_000


class Action(Enum):
    """What happens to a row at a node."""

    ENTER_CHILD = auto()
    TEST_CHILD = auto()  # a child's predicate needs another column; the children before it did not match
    RETURN_SCORE = auto()  # of the node itself
    RETURN_NULL = auto()
    DIVIDE = auto()  # among all the children


class Region(NamedTuple):
    """Cells of a column that are treated alike."""

    mask: int
    action: Action
    child_index: int = 0  # for ENTER_CHILD and TEST_CHILD

    @property
    def stops(self) -> bool:
        """Whether the row goes no further than the node."""
        return self.action in (Action.RETURN_SCORE, Action.RETURN_NULL)


class Partition(NamedTuple):
    """The reachable cells of one column, divided into regions."""

    column_index: int  # NO_COLUMN if the predicate is a constant; then there is one region
    domain: Domain
    regions: list[Region]
    cell_count: int  # including those that cannot be reached


@dataclass(frozen=True)
class Strategies:
    """What a TreeModel does when a predicate is UNKNOWN, and when no child matches."""

    missing_value: str
    no_true_child: str

    @classmethod
    def from_model(cls, tree_model: Element) -> Self:
        """Return the strategies of `tree_model`. Raise `Error` for one that no tree reproduces."""
        missing_value = tree_model.get("missingValueStrategy") or "none"
        no_true_child = tree_model.get("noTrueChildStrategy") or "returnNullPrediction"
        if missing_value not in _MISSING_VALUE_STRATEGIES:
            raise UnsupportedPmmlError(f"the missingValueStrategy {quote_text(missing_value)}")
        if no_true_child not in _NO_TRUE_CHILD_STRATEGIES:
            raise UnsupportedPmmlError(f"the noTrueChildStrategy {quote_text(no_true_child)}")
        return cls(missing_value, no_true_child)

    @property
    def returns_last_prediction(self) -> bool:
        """Whether a row that matches no child gets the score of the node."""
        return self.no_true_child == "returnLastPrediction"

    @property
    def divides_rows(self) -> bool:
        """Whether a row with a missing value is divided among the children."""
        return self.missing_value == "weightedConfidence"

    def build_unknown_region(self, node: SourceNode, mask: int) -> Region | None:
        """Return the region of the cells in `mask`, where a predicate is UNKNOWN; None if that counts as false."""
        if self.missing_value == "none":
            return None
        if self.missing_value == "defaultChild":
            if node.default_child_index is None:
                raise DamagedModelError("a node has no defaultChild")
            return Region(mask, Action.ENTER_CHILD, node.default_child_index)
        if self.divides_rows:
            return Region(mask, Action.DIVIDE)
        return _build_stop_region(node, mask, returns_score=self.missing_value == "lastPrediction")


def _build_stop_region(node: SourceNode, mask: int, *, returns_score: bool) -> Region:
    return Region(mask, Action.RETURN_SCORE if returns_score and node.values else Action.RETURN_NULL)


class Partitioner:
    """Partitions columns at the nodes of one tree, with a limit on the work that their predicates can cause."""

    def __init__(self, nodes: list[SourceNode], strategies: Strategies) -> None:
        self._strategies = strategies
        self._remaining_evaluations = _MAX_EVALUATIONS_PER_TEST * _count_tests(nodes) + _MIN_EVALUATION_LIMIT

    def partition_column(self, node: SourceNode, start_index: int, domains: Mapping[int, Domain]) -> Partition:
        """Return the partition of the next column that the children of `node` test, from `start_index` on.

        `domains` has, by column, the values that can reach that child. A column that it lacks can have any.
        """
        first_tests = node.children[start_index].tests
        first_test = next((test for test in first_tests if decide_test(test, domains) is None), None)
        if first_test is None and first_tests:
            first_test = first_tests[0]
        column_index = first_test.column_index if first_test else NO_COLUMN
        child_tests = _list_column_tests(node, start_index, column_index)
        end_index = start_index + len(child_tests)
        self._count_evaluations(node.children[start_index:end_index])
        full_domain = first_test.full_domain if first_test else Domain(MISSING_CELL)
        domain = domains.get(column_index, full_domain)
        domain = domain.divide_intervals(bound for tests in child_tests for test in tests for bound in test.thresholds)

        regions = []
        unmatched_mask = domain.mask
        for child_index, tests in enumerate(child_tests, start_index):
            results = evaluate_predicate(node.children[child_index].predicate, column_index, domain, domains)
            regions.append(Region(unmatched_mask & results.true, Action.ENTER_CHILD, child_index))
            for mask in _separate_results(unmatched_mask & results.undecided, tests, domain):
                regions.append(Region(mask, Action.TEST_CHILD, child_index))
            unmatched_mask &= ~(results.true | results.undecided)
            unknown_mask = unmatched_mask & results.unknown
            unknown_region = self._strategies.build_unknown_region(node, unknown_mask) if unknown_mask else None
            if unknown_region:
                regions.append(unknown_region)
                unmatched_mask &= ~unknown_mask
        if end_index < len(node.children):
            regions.append(Region(unmatched_mask, Action.TEST_CHILD, end_index))
        else:
            regions.append(
                _build_stop_region(node, unmatched_mask, returns_score=self._strategies.returns_last_prediction)
            )
        cell_count = len(domain.upper_bounds) + 1 if domain.upper_bounds else full_domain.mask.bit_length()
        return Partition(column_index, domain, _merge_regions(regions), cell_count)

    def _count_evaluations(self, nodes: list[SourceNode]) -> None:
        self._remaining_evaluations -= _count_tests(nodes)
        if self._remaining_evaluations < 0:
            raise UnsupportedPmmlError("too many conditions on several columns")


def _count_tests(nodes: list[SourceNode]) -> int:
    """Return the number of tests in the predicates of `nodes`. A constant counts as one."""
    return sum(len(node.tests) or 1 for node in nodes)


def _list_column_tests(node: SourceNode, start_index: int, column_index: int) -> list[list[ColumnTest]]:
    """Return each child's tests of a column, from `start_index` up to the first child that tests only others."""
    child_tests = []
    for child_index in range(start_index, len(node.children)):
        tests = node.children[child_index].tests
        column_tests = [test for test in tests if test.column_index == column_index]
        if tests and not column_tests:
            break
        child_tests.append(column_tests)
    return child_tests


def _separate_results(mask: int, tests: list[ColumnTest], domain: Domain) -> list[int]:
    """Return `mask` in parts, in each of which every one of `tests` has a single result."""
    if not mask:
        return []
    parts = [mask]
    for test in tests:
        results = test.evaluate(domain)
        false_mask = ~(results.true | results.unknown)
        intersections = (part & cells for part in parts for cells in (results.true, false_mask, results.unknown))
        parts = list(filter(None, intersections))
    return parts


def _merge_regions(regions: list[Region]) -> list[Region]:
    """Return the regions that have cells, with one for each final outcome, in the order of the children."""
    merged_regions: dict[tuple[Action, int, int], Region] = {}
    for region in regions:
        if region.mask:
            key = (region.action, region.child_index, region.mask if region.action is Action.TEST_CHILD else 0)
            earlier_mask = merged_regions[key].mask if key in merged_regions else 0
            merged_regions[key] = region._replace(mask=region.mask | earlier_mask)
    return sorted(merged_regions.values(), key=lambda region: (region.stops, region.child_index))
