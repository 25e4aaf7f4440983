"""Restating predicate elements, which test fields, as predicates on the user's columns."""

import operator
from math import inf, isnan
from xml.etree.ElementTree import Element

from dtviewer.formatting import quote_text
from dtviewer.model.importers.limits import DamagedModelError
from dtviewer.model.importers.pmml.data_dictionary import ORDER_OPERATORS
from dtviewer.model.importers.pmml.domains import Domain
from dtviewer.model.importers.pmml.elements import MAX_NESTING, UnsupportedPmmlError, require_attribute, require_child
from dtviewer.model.importers.pmml.fields import CategoryField, NumberField
from dtviewer.model.importers.pmml.predicates import (
    ALWAYS_FALSE,
    ALWAYS_TRUE,
    COMBINERS,
    CategoryTest,
    CompoundPredicate,
    NumberTest,
    Predicate,
    Truth,
    TruthMasks,
)
from dtviewer.model.importers.pmml.scope import Scope
from dtviewer.model.importers.pmml.values import SpecialValue, list_array_items

_TEST_TAGS = ("SimplePredicate", "SimpleSetPredicate")
_PREDICATE_TAGS = frozenset({*_TEST_TAGS, "CompoundPredicate", "True", "False"})
_COMPARISONS = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
_PRESENCE_OPERATORS = ("isMissing", "isNotMissing")
_NEGATED_OPERATORS = ("notEqual", "isNotIn")
_OPERATORS_BY_TAG = {
    "SimplePredicate": {*ORDER_OPERATORS, *_PRESENCE_OPERATORS, "equal", "notEqual"},
    "SimpleSetPredicate": {"isIn", "isNotIn"},
}


def register_constants(root: Element, scope: Scope) -> None:
    """Tell each field which constants the predicates under `root` compare it with. It precedes `read_predicate`."""
    for tag in _TEST_TAGS:
        for element in root.iter(tag):
            field = scope.resolve_field(require_attribute(element, "field"))
            operator_name, texts = _read_operation(element)
            if isinstance(field, NumberField) or operator_name not in ORDER_OPERATORS:
                field.register_constants(texts)


def find_predicate(parent: Element) -> Element:
    """Return the predicate element of a Node or a Segment. Raise `Error` if it has none."""
    for child in parent:
        if child.tag in _PREDICATE_TAGS:
            return child
    raise DamagedModelError(f"a {parent.tag} element has no predicate")


def read_predicate(element: Element, scope: Scope, depth: int = 0) -> Predicate:
    """Return the predicate of `element`, which is inside `depth` compound predicates."""
    if element.tag in _TEST_TAGS:
        field = scope.resolve_field(require_attribute(element, "field"))
        operator_name, texts = _read_operation(element)
        if isinstance(field, NumberField):
            return _build_number_test(field, operator_name, texts)
        return _build_category_test(field, operator_name, texts)
    if element.tag in ("True", "False"):
        return ALWAYS_TRUE if element.tag == "True" else ALWAYS_FALSE
    operator_name = element.get("booleanOperator", "")
    if element.tag != "CompoundPredicate" or operator_name not in COMBINERS or not len(element):
        raise DamagedModelError(f"a {element.tag} element is not a valid predicate")
    if depth >= MAX_NESTING:
        raise DamagedModelError(f"its predicates are nested more than {MAX_NESTING} deep")
    return CompoundPredicate(operator_name, tuple(read_predicate(operand, scope, depth + 1) for operand in element))


def _read_operation(element: Element) -> tuple[str, list[str]]:
    """Return the operator of a simple predicate, and its constants."""
    is_set = element.tag == "SimpleSetPredicate"
    operator_name = require_attribute(element, "booleanOperator" if is_set else "operator")
    if operator_name not in _OPERATORS_BY_TAG[element.tag]:
        raise DamagedModelError(f"{quote_text(operator_name)} is not an operator of a {element.tag}")
    if is_set:
        return operator_name, list_array_items(require_child(element, "Array"))
    return operator_name, [] if operator_name in _PRESENCE_OPERATORS else [require_attribute(element, "value")]


def _build_number_test(field: NumberField, operator_name: str, texts: list[str]) -> NumberTest:
    replacement = field.missing_replacement
    intervals = tuple(map(field.find_bounds, texts))
    if operator_name in _PRESENCE_OPERATORS:
        is_negated = operator_name == "isNotMissing"
        is_true_if_missing = isnan(replacement) != is_negated
    elif operator_name in ORDER_OPERATORS:
        comparison = _COMPARISONS[operator_name]
        is_negated = operator_name.startswith("greater") != field.is_decreasing
        is_equality_below = operator_name.endswith("OrEqual") != is_negated
        lower_bound, upper_bound = intervals[0]
        intervals = ((-inf, upper_bound if is_equality_below else lower_bound),)
        is_true_if_missing = not isnan(replacement) and comparison(replacement, field.parse_constant(texts[0]))
    else:
        is_negated = operator_name in _NEGATED_OPERATORS
        is_true_if_missing = (replacement in map(field.parse_constant, texts)) != is_negated
    missing_result = Truth.TRUE if is_true_if_missing else Truth.FALSE
    if isnan(replacement) and operator_name not in _PRESENCE_OPERATORS:
        missing_result = Truth.UNKNOWN
    return NumberTest(field.column_index, intervals, is_negated, missing_result)


def _build_category_test(field: CategoryField, operator_name: str, texts: list[str]) -> CategoryTest:
    all_mask = (1 << len(field.cell_values)) - 1
    missing_mask = field.select_cells([SpecialValue.MISSING])
    if operator_name in _PRESENCE_OPERATORS:
        results = TruthMasks(missing_mask if operator_name == "isMissing" else all_mask & ~missing_mask)
    elif operator_name in ORDER_OPERATORS:
        results = TruthMasks(_compare_categories(field, operator_name, texts[0]), missing_mask)
    else:
        true_mask = field.select_cells(map(field.parse_constant, texts))
        if operator_name in _NEGATED_OPERATORS:
            true_mask = all_mask & ~true_mask & ~missing_mask
        results = TruthMasks(true_mask, missing_mask)
    return CategoryTest(field.column_index, results, Domain(all_mask))


def _compare_categories(field: CategoryField, operator_name: str, text: str) -> int:
    """Return the cells at which the comparison with `text` holds. A value that has no rank passes no comparison."""
    constant = field.parse_constant(text)
    column = field.column
    if field.keeps_values and column.is_ordinal and constant in column.valid_values:
        ranks = {value: float(rank) for rank, value in enumerate(column.valid_values)}
    elif field.data_type.is_numeric:
        ranks = {value: float(value) for value in (constant, *field.cell_values) if not isinstance(value, SpecialValue)}
    else:
        raise UnsupportedPmmlError(f"a {operator_name} test of {quote_text(column.name)} with no declared order")
    comparison = _COMPARISONS[operator_name]
    return field.select_cells(value for value, rank in ranks.items() if comparison(rank, ranks[constant]))
