"""Recognizing the tree that ends dtviewer's own model chains. It computes probabilities, and selects the largest."""

from enum import Enum, auto
from typing import NamedTuple
from xml.etree.ElementTree import Element

from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError, parse_number, read_number, require_attribute
from dtviewer.model.importers.pmml.predicate_reading import find_predicate
from dtviewer.model.kernels.codes import WEIGHT_TOLERANCE

# A field's name, a constant, or a function's name followed by its operands. None stands for anything else.
_Expression = str | float | tuple["_Expression", ...] | None
_MAX_EXPRESSION_DEPTH = 6


class ProbabilityLink(Enum):
    """How a decision rule computes probabilities from its inputs."""

    IDENTITY = auto()  # each class has an input
    LOGISTIC = auto()  # the one input is the log odds of the second class
    SOFTMAX = auto()  # each class has an input


class DecisionRule(NamedTuple):
    """A rule that selects the most probable class, and the first of several that tie."""

    class_texts: list[str]
    input_names: list[str]
    link: ProbabilityLink


def read_decision_rule(tree_model: Element) -> DecisionRule:
    """Return the rule that `tree_model` is. Raise `Error` if it does anything else."""
    expressions = {
        require_attribute(field, "name"): _parse_expression(field[0], 0)
        for field in tree_model.findall("LocalTransformations/DerivedField")
        if len(field)
    }
    mining_fields = tree_model.findall("MiningSchema/MiningField")
    input_fields = [field for field in mining_fields if field.get("usageType", "active") == "active"]
    input_names = [require_attribute(field, "name") for field in input_fields]
    estimate_names = [reference.get("field", "") for reference in tree_model.findall("Output/OutputField/FieldRef")]
    leaves = tree_model.findall("Node/Node")
    link = _find_link([expressions.get(name) for name in estimate_names], input_names, expressions)
    if link is None or len(leaves) != len(estimate_names) or tree_model.find("Node/Node/Node") is not None:
        raise UnsupportedPmmlError("a modelChain that ends in a TreeModel")
    best_name = _find_field(expressions, ("max", *estimate_names))
    for leaf, estimate_name in zip(leaves, estimate_names, strict=True):
        predicate = find_predicate(leaf)
        tests_margin = expressions.get(predicate.get("field", "")) == ("-", estimate_name, best_name)
        is_minimum = tests_margin and predicate.get("operator") == "greaterOrEqual"
        if best_name is None or not is_minimum or read_number(predicate, "value") != -WEIGHT_TOLERANCE:
            raise UnsupportedPmmlError("a decision rule with class costs or a decision threshold")
    return DecisionRule([require_attribute(leaf, "score") for leaf in leaves], input_names, link)


def _parse_expression(element: Element, depth: int) -> _Expression:
    if element.tag == "FieldRef":
        return element.get("field")
    if element.tag == "Constant" and element.get("dataType") in ("double", "integer"):
        return parse_number(element.text or "")
    if element.tag == "Apply" and depth < _MAX_EXPRESSION_DEPTH:
        return (element.get("function"), *(_parse_expression(operand, depth + 1) for operand in element))
    return None


def _find_field(expressions: dict[str, _Expression], expression: _Expression) -> str | None:
    """Return the name of the derived field that is `expression`, or None."""
    return next((name for name, candidate in expressions.items() if candidate == expression), None)


def _find_link(
    estimates: list[_Expression], input_names: list[str], expressions: dict[str, _Expression]
) -> ProbabilityLink | None:
    """Return the link by which `estimates` follow from `input_names`, or None if there is none."""
    if len(estimates) < 2:
        return None
    if estimates == input_names:
        return ProbabilityLink.IDENTITY
    if len(input_names) == 1:
        logistic_estimates = [("/", 1, ("+", 1, ("exp", ("*", input_names[0], sign)))) for sign in (1, -1)]
        return ProbabilityLink.LOGISTIC if estimates == logistic_estimates else None
    max_name = _find_field(expressions, ("max", *input_names))
    weights = [("exp", ("-", name, max_name)) for name in input_names]
    total_name = _find_field(expressions, ("sum", *weights))
    is_softmax = max_name and total_name and estimates == [("/", weight, total_name) for weight in weights]
    return ProbabilityLink.SOFTMAX if is_softmax else None
