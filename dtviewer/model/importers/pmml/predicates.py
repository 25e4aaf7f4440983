"""Predicates on the user's columns, and their three-valued logic on the cells of one column."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from dtviewer.model.importers.pmml.domains import ALL_NUMBERS, MISSING_CELL, Domain


class Truth(Enum):
    """The result of a predicate. A comparison with a missing value is UNKNOWN."""

    TRUE = auto()
    FALSE = auto()
    UNKNOWN = auto()


class TruthMasks(NamedTuple):
    """The cells at which a predicate has each result. At all other cells, it is false."""

    true: int = 0
    unknown: int = 0
    undecided: int = 0  # the result depends on another column


class NumberTest(NamedTuple):
    """A test of a numeric column."""

    column_index: int
    true_intervals: tuple[tuple[float, float], ...]  # each excludes its lower bound and includes its upper bound
    is_negated: bool  # it is true outside `true_intervals` instead
    missing_result: Truth

    @property
    def thresholds(self) -> list[float]:
        """The numbers after which the result may change."""
        return [bound for interval in self.true_intervals for bound in interval]

    @property
    def full_domain(self) -> Domain:
        """The domain of every value of the column."""
        return ALL_NUMBERS

    def evaluate(self, domain: Domain) -> TruthMasks:
        """Return the results in `domain`, whose intervals must be divided at `thresholds`."""
        true_mask = 0
        for lower_bound, upper_bound in self.true_intervals:
            true_mask |= domain.select_intervals_up_to(upper_bound) & ~domain.select_intervals_up_to(lower_bound)
        if self.is_negated:
            true_mask = ~true_mask & ~MISSING_CELL
        if self.missing_result is Truth.TRUE:
            true_mask |= MISSING_CELL
        unknown_mask = MISSING_CELL if self.missing_result is Truth.UNKNOWN else 0
        return TruthMasks(true_mask & domain.mask, unknown_mask & domain.mask)


class CategoryTest(NamedTuple):
    """A test of a categorical column."""

    column_index: int
    results: TruthMasks
    full_domain: Domain

    @property
    def thresholds(self) -> list[float]:
        """No numbers, as each category is a cell already."""
        return []

    def evaluate(self, domain: Domain) -> TruthMasks:
        """Return the results in `domain`."""
        return TruthMasks(self.results.true & domain.mask, self.results.unknown & domain.mask)


ColumnTest = NumberTest | CategoryTest


class CompoundPredicate(NamedTuple):
    """A combination of predicates. True is "and" without operands, and False is "or" without operands."""

    operator: str  # "and", "or", "xor" or "surrogate"
    operands: "tuple[Predicate, ...]" = ()


Predicate = ColumnTest | CompoundPredicate
ALWAYS_TRUE = CompoundPredicate("and")
ALWAYS_FALSE = CompoundPredicate("or")


def list_tests(predicate: Predicate) -> list[ColumnTest]:
    """Return the tests in `predicate`, in the document's order."""
    if isinstance(predicate, CompoundPredicate):
        return [test for operand in predicate.operands for test in list_tests(operand)]
    return [predicate]


def decide_test(test: ColumnTest, domains: Mapping[int, Domain]) -> Truth | None:
    """Return the result of `test` for every row in `domains`, which is by column, or None if it varies."""
    if test.column_index not in domains:
        return None
    domain = domains[test.column_index].divide_intervals(test.thresholds)
    results = test.evaluate(domain)
    if results.true == domain.mask:
        return Truth.TRUE
    if results.unknown == domain.mask:
        return Truth.UNKNOWN
    return None if results.true or results.unknown else Truth.FALSE


def evaluate_predicate(
    predicate: Predicate, column_index: int, domain: Domain, domains: Mapping[int, Domain]
) -> TruthMasks:
    """Return the results of `predicate` in the `domain` of one column, when the other columns are in `domains`."""
    if isinstance(predicate, CompoundPredicate):
        operands = [evaluate_predicate(operand, column_index, domain, domains) for operand in predicate.operands]
        return COMBINERS[predicate.operator](operands, domain.mask)
    if predicate.column_index == column_index:
        return predicate.evaluate(domain)
    result = decide_test(predicate, domains)
    return TruthMasks(
        true=domain.mask if result is Truth.TRUE else 0,
        unknown=domain.mask if result is Truth.UNKNOWN else 0,
        undecided=domain.mask if result is None else 0,
    )


def _combine_or(operands: list[TruthMasks], mask: int) -> TruthMasks:
    true_mask = 0
    unknown_mask = 0
    undecided_mask = 0
    for operand in operands:
        true_mask |= operand.true
        unknown_mask |= operand.unknown
        undecided_mask |= operand.undecided
    return TruthMasks(true_mask, unknown_mask & ~true_mask & ~undecided_mask, undecided_mask & ~true_mask)


def _negate(results: TruthMasks, mask: int) -> TruthMasks:
    return results._replace(true=mask & ~(results.true | results.unknown | results.undecided))


def _combine_and(operands: list[TruthMasks], mask: int) -> TruthMasks:
    return _negate(_combine_or([_negate(operand, mask) for operand in operands], mask), mask)


def _combine_xor(operands: list[TruthMasks], mask: int) -> TruthMasks:
    odd_mask = 0
    unknown_mask = 0
    undecided_mask = 0
    for operand in operands:
        odd_mask ^= operand.true
        unknown_mask |= operand.unknown
        undecided_mask |= operand.undecided
    return TruthMasks(odd_mask & ~unknown_mask & ~undecided_mask, unknown_mask, undecided_mask & ~unknown_mask)


def _combine_surrogate(operands: list[TruthMasks], mask: int) -> TruthMasks:
    """Return the result of the first operand that is not UNKNOWN."""
    true_mask = 0
    unknown_mask = mask
    undecided_mask = 0
    for operand in operands:
        true_mask |= unknown_mask & operand.true
        undecided_mask |= unknown_mask & operand.undecided
        unknown_mask &= operand.unknown
    return TruthMasks(true_mask, unknown_mask, undecided_mask)


# By operator. Each takes the operands' results, and the mask of all cells.
COMBINERS = {"and": _combine_and, "or": _combine_or, "xor": _combine_xor, "surrogate": _combine_surrogate}
