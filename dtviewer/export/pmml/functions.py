"""PMML's expressions: constants, references to fields, and calls of its built-in functions."""

from collections.abc import Mapping, Sequence

from dtviewer.export.pmml.markup import Element, create_element, format_double

Operand = Element | float | str  # a number or a string stands for a constant


def create_constant(value: float | str) -> Element:
    """Return the constant for a boolean, a number or a string."""
    if isinstance(value, bool):
        return Element("Constant", {"dataType": "boolean"}, text=str(value).lower())
    if isinstance(value, str):
        return Element("Constant", {"dataType": "string"}, text=value)
    return Element("Constant", {"dataType": "double"}, text=format_double(value))


def create_reference(field_name: str) -> Element:
    """Return the value of the field `field_name`."""
    return create_element("FieldRef", field=field_name)


def apply_function(function_name: str, *operands: Operand) -> Element:
    """Return the call of a built-in function. Without its last operand, "if" gives a missing value."""
    arguments = [operand if isinstance(operand, Element) else create_constant(operand) for operand in operands]
    return create_element("Apply", arguments, function=function_name)


def join_operands(function_name: str, operands: Sequence[Element]) -> Element:
    """Return the call of "and", "or", "sum" or "max" on `operands`, or the operand itself if there is only one."""
    return operands[0] if len(operands) == 1 else apply_function(function_name, *operands)


def create_lookup(field_name: str, new_texts: Mapping[str, str]) -> Element:
    """Return the new text for the value of `field_name`, which is missing if `new_texts` has none."""
    rows = [
        create_element("row", [Element("input", text=text), Element("output", text=new_text)])
        for text, new_text in new_texts.items()
    ]
    children = [
        create_element("FieldColumnPair", field=field_name, column="input"),
        create_element("InlineTable", rows),
    ]
    return create_element("MapValues", children, outputColumn="output", dataType="string")
