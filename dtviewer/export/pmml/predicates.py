"""The predicates that lead to the children of a split. A comparison with a missing value is unknown."""

import re
from collections.abc import Mapping, Sequence

from dtviewer.data.encoding.column import Column
from dtviewer.export.pmml.inputs import AttributeField
from dtviewer.export.pmml.markup import Element, create_element, format_double
from dtviewer.export.scoring.split_rules import CategoryTest, NumberTest, SplitRule
from dtviewer.export.scoring.thresholds import convert_to_source_units
from dtviewer.model.tree.surrogates import NEXT_SURROGATE

TRUE = create_element("True")
FALSE = create_element("False")
# Evaluators disagree on the escapes and the whitespace of an Array, so other strings get a predicate each.
_ARRAY_STRING = re.compile(r'[^\s"\\]+(?: [^\s"\\]+)*')


def create_comparison(field_name: str, operator: str, value: str) -> Element:
    """Return the predicate that compares the field `field_name` with `value`."""
    return create_element("SimplePredicate", field=field_name, operator=operator, value=value)


def combine_predicates(operator: str, predicates: Sequence[Element]) -> Element:
    """Return `predicates` joined by "and" or "or", without the constants that make no difference."""
    neutral_predicate = TRUE if operator == "and" else FALSE
    deciding_predicate = FALSE if operator == "and" else TRUE
    operands = [predicate for predicate in predicates if predicate is not neutral_predicate]
    if any(operand is deciding_predicate for operand in operands):
        return deciding_predicate
    if len(operands) < 2:
        return operands[0] if operands else neutral_predicate
    return create_element("CompoundPredicate", operands, booleanOperator=operator)


class PredicateFactory:
    """Creates predicates on `attributes`. `fields` has an entry for each index that a split tests."""

    def __init__(self, attributes: Sequence[Column], fields: Mapping[int, AttributeField]) -> None:
        self.fields = fields
        self._attributes = attributes

    def create_rule_predicate(self, rule: SplitRule, branch: int) -> Element:
        """Return a predicate that is true exactly if `rule` selects `branch`, and otherwise false or unknown."""
        predicate = TRUE if rule.missing_branch == branch else FALSE
        for test in reversed(rule.tests):
            is_missing = self.create_presence_predicate(test.attribute, "isMissing")
            is_undecided = combine_predicates("or", [is_missing, self.create_test_predicate(test, NEXT_SURROGATE)])
            later_predicate = combine_predicates("and", [is_undecided, predicate])
            predicate = combine_predicates("or", [self.create_test_predicate(test, branch), later_predicate])
        return predicate

    def create_presence_predicate(self, attribute: int, operator: str) -> Element:
        """Return the predicate "isMissing" or "isNotMissing" on `attribute`."""
        return create_element("SimplePredicate", field=self.fields[attribute].name, operator=operator)

    def create_test_predicate(self, test: NumberTest | CategoryTest, branch: int) -> Element:
        """Return the predicate that the value is present, and that `test` gives it `branch`."""
        if isinstance(test, NumberTest):
            indices = [index for index, interval_branch in enumerate(test.branches) if interval_branch == branch]
            return combine_predicates("or", [self._create_interval(test, index) for index in indices])
        if branch != test.other_branch:
            return self._create_membership(test.attribute, test.codes_by_branch.get(branch, ()), is_negated=False)
        listed_codes = sorted(code for codes in test.codes_by_branch.values() for code in codes)
        if not listed_codes:
            return self.create_presence_predicate(test.attribute, "isNotMissing")
        return self._create_membership(test.attribute, listed_codes, is_negated=True)

    def _create_interval(self, test: NumberTest, index: int) -> Element:
        if not test.thresholds:
            return self.create_presence_predicate(test.attribute, "isNotMissing")
        bounds = []
        for operator, threshold_index in (("greaterThan", index - 1), ("lessOrEqual", index)):
            if 0 <= threshold_index < len(test.thresholds):
                limit = convert_to_source_units(self._attributes[test.attribute], test.thresholds[threshold_index])
                bounds.append(create_comparison(self.fields[test.attribute].name, operator, format_double(limit)))
        return combine_predicates("and", bounds)

    def _create_membership(self, attribute: int, codes: Sequence[int], *, is_negated: bool) -> Element:
        """Return the predicate that the value is one of the categories `codes`, or is none of them."""
        field = self.fields[attribute]
        values = [value for code in codes for value in field.values_by_code[code]]
        array_values = [value for value in values if _ARRAY_STRING.fullmatch(value)]
        if len(array_values) < 2 or field.data_type == "boolean":
            array_values = []
        predicates = []
        if array_values:
            is_text = field.data_type == "string"
            text = " ".join(f'"{value}"' if is_text else value for value in array_values)
            array = Element("Array", {"n": str(len(array_values)), "type": "string" if is_text else "real"}, text=text)
            operator = "isNotIn" if is_negated else "isIn"
            predicates.append(create_element("SimpleSetPredicate", [array], field=field.name, booleanOperator=operator))
        listed_values = set(array_values)
        for value in values:
            if value not in listed_values:
                predicates.append(create_comparison(field.name, "notEqual" if is_negated else "equal", value))
        return combine_predicates("and" if is_negated else "or", predicates)
