"""The expressions of derived fields that are a simple function of one column."""

from collections.abc import Callable
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from dtviewer.data.encoding.column import Floats, format_label
from dtviewer.formatting import quote_text
from dtviewer.model.importers.limits import DamagedModelError
from dtviewer.model.importers.pmml.elements import (
    MAX_NESTING,
    UnsupportedPmmlError,
    parse_number,
    read_number,
    require_attribute,
)
from dtviewer.model.importers.pmml.fields import Field, NumberField, replace_missing_values, round_value
from dtviewer.model.importers.pmml.values import DataType, SpecialValue, Value, parse_value, read_data_type

_ARITHMETIC_FUNCTIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


class DerivedFieldReader:
    """Reads one DerivedField element."""

    def __init__(self, element: Element, resolve_field: Callable[[str, int], Field]) -> None:
        """`resolve_field` takes a field's name and the nesting depth of the reference to it."""
        self._element = element
        self._resolve_field = resolve_field
        self._quoted_name = quote_text(require_attribute(element, "name"))

    def read_field(self, depth: int) -> Field:
        """Return the field, which is needed at the nesting `depth`. Raise `Error` unless its expression is simple."""
        if not len(self._element):
            raise DamagedModelError(f"the derived field {self._quoted_name} has no expression")
        if self._element.get("optype") == "ordinal" and self._element.find("Value") is not None:
            raise self._create_error("an order of its own")
        expression = self._element[0]
        source = self._read_expression(expression, depth)
        result = self._cast_field(source, self._read_data_type(self._element, source.data_type))
        return replace_missing_values(result, _get_missing_replacement(expression))

    def _create_error(self, construct: str) -> UnsupportedPmmlError:
        return UnsupportedPmmlError(f"a split on the derived field {self._quoted_name}, with {construct}")

    def _read_data_type(self, element: Element, default: DataType) -> DataType:
        data_type = read_data_type(element, default)
        if data_type is None:
            raise self._create_error("dates or times")
        return data_type

    def _read_expression(self, expression: Element, depth: int) -> Field:
        """Return the value of `expression`, before any constant replaces a missing result."""
        if depth > MAX_NESTING:
            raise DamagedModelError(f"the derived field {self._quoted_name} is circular or too deeply nested")
        if expression.tag == "Apply":
            source = self._read_arithmetic(expression, depth)
        elif expression.tag == "MapValues":
            source = self._read_value_map(expression, depth)
        elif expression.tag in ("FieldRef", "NormDiscrete", "NormContinuous"):
            source = self._resolve_field(require_attribute(expression, "field"), depth + 1)
            if expression.tag == "NormDiscrete":
                source = self._read_indicator(expression, source)
            elif expression.tag == "NormContinuous":
                source = self._read_interpolation(expression, source)
        else:
            raise self._create_error(f"a {expression.tag} expression")
        return source

    def _cast_field(self, source: Field, data_type: DataType) -> Field:
        if data_type is source.data_type:
            return source
        if isinstance(source, NumberField):
            if not data_type.is_numeric:
                raise self._create_error(f"a cast of numbers to {data_type}")
            if data_type is DataType.FLOAT:
                return source.apply(np.positive, data_type)
            return replace(source, data_type=data_type)
        if data_type.is_numeric and source.data_type is not DataType.STRING:
            if source.keeps_values and source.data_type.is_numeric:
                return replace(source, data_type=data_type)
            return source.apply(np.positive, data_type)
        if data_type is DataType.STRING and source.data_type is DataType.INTEGER:
            return source.map_values(
                lambda value: value if isinstance(value, SpecialValue) else format_label(value),
                data_type,
                keeps_values=True,
            )
        raise self._create_error(f"a cast of {source.data_type} to {data_type}")

    def _read_indicator(self, expression: Element, source: Field) -> Field:
        if isinstance(source, NumberField):
            raise self._create_error("a NormDiscrete expression of a continuous field")
        text = require_attribute(expression, "value")
        source.register_constants([text])
        category = source.parse_constant(text)
        return source.map_values(
            lambda value: value if value is SpecialValue.MISSING else float(value == category),
            DataType.DOUBLE,
            keeps_values=False,
        )

    def _read_value_map(self, expression: Element, depth: int) -> Field:
        pairs = expression.findall("FieldColumnPair")
        table = expression.find("InlineTable")
        if len(pairs) != 1 or table is None:
            raise self._create_error("a MapValues expression of several fields or of an external table")
        source = self._resolve_field(require_attribute(pairs[0], "field"), depth + 1)
        if isinstance(source, NumberField):
            raise self._create_error("a MapValues expression of a continuous field")
        data_type = self._read_data_type(expression, self._read_data_type(self._element, DataType.STRING))
        input_tag = require_attribute(pairs[0], "column").rpartition(":")[2]
        output_tag = require_attribute(expression, "outputColumn").rpartition(":")[2]

        def parse_output(text: str | None) -> Value | SpecialValue:
            return SpecialValue.MISSING if text is None else round_value(parse_value(text, data_type), data_type)

        outputs: dict[Value | SpecialValue, Value | SpecialValue] = {}
        outputs[SpecialValue.MISSING] = parse_output(expression.get("mapMissingTo"))
        for row in table.findall("row"):
            cells = {cell.tag: cell.text or "" for cell in row}
            if input_tag not in cells or output_tag not in cells:
                raise DamagedModelError(f"a row of the derived field {self._quoted_name} lacks a value")
            source.register_constants([cells[input_tag]])
            outputs[source.parse_constant(cells[input_tag])] = parse_output(cells[output_tag])
        default = parse_output(expression.get("defaultValue"))
        return source.map_values(lambda value: outputs.get(value, default), data_type, keeps_values=False)

    def _read_interpolation(self, expression: Element, source: Field) -> Field:
        points = expression.findall("LinearNorm")
        inputs = np.array([read_number(point, "orig") for point in points])
        outputs = np.array([read_number(point, "norm") for point in points])
        if len(points) < 2 or (np.diff(inputs) <= 0).any() or source.data_type is DataType.STRING:
            raise DamagedModelError(f"the derived field {self._quoted_name} has an invalid NormContinuous expression")
        outlier_treatment = expression.get("outliers", "asIs")
        slope_signs = set(np.sign(np.diff(outputs)).tolist())
        if slope_signs not in ({1.0}, {-1.0}) or outlier_treatment not in ("asIs", "asExtremeValues"):
            raise self._create_error("a NormContinuous expression that is not monotonic")

        def interpolate(numbers: Floats) -> Floats:
            if outlier_treatment == "asExtremeValues":
                numbers = numbers.clip(inputs[0], inputs[-1])
            starts = np.searchsorted(inputs[1:-1], numbers)
            fractions = (numbers - inputs[starts]) / (inputs[starts + 1] - inputs[starts])
            return np.asarray(outputs[starts] + fractions * (outputs[starts + 1] - outputs[starts]))

        return source.apply(interpolate, DataType.DOUBLE, is_decreasing=slope_signs == {-1.0})

    def _read_arithmetic(self, expression: Element, depth: int) -> Field:
        symbol = require_attribute(expression, "function")
        constant_flags = [operand.tag == "Constant" for operand in expression]
        is_constant_first = constant_flags == [True, False]
        is_linear = constant_flags == [False, True] or (is_constant_first and symbol != "/")
        if symbol not in _ARITHMETIC_FUNCTIONS or not is_linear:
            raise self._create_error(f"the function {quote_text(symbol)}")
        constant_element = expression[constant_flags.index(True)]
        operand = expression[constant_flags.index(False)]
        source = replace_missing_values(self._read_expression(operand, depth + 1), _get_missing_replacement(operand))
        constant_text = (constant_element.text or "").strip()
        inferred_type = DataType.INTEGER if constant_text.lstrip("+-").isdecimal() else DataType.DOUBLE
        constant_type = self._read_data_type(constant_element, inferred_type)
        constant = float(round_value(parse_number(constant_text), constant_type))
        data_type = _select_result_type(source.data_type, constant_type)
        is_scaling = symbol in ("*", "/")
        is_degenerate = not np.isfinite(constant) or (is_scaling and constant == 0)
        if source.data_type is DataType.STRING or is_degenerate or (symbol == "/" and data_type is DataType.INTEGER):
            raise self._create_error(f"the function {quote_text(symbol)} of these operands")

        def compute_values(numbers: Floats) -> Floats:
            operands = (constant, numbers) if is_constant_first else (numbers, constant)
            return np.asarray(_ARITHMETIC_FUNCTIONS[symbol](*operands))

        is_decreasing = constant < 0 if is_scaling else symbol == "-" and is_constant_first
        return source.apply(compute_values, data_type, is_decreasing=is_decreasing)


def _get_missing_replacement(expression: Element) -> str | None:
    """Return the constant that replaces the result of `expression` for a missing input, or None."""
    if expression.tag == "MapValues":  # its table has the constant, as an unmapped value must stay missing
        return None
    return expression.get("mapMissingTo", expression.get("defaultValue"))


def _select_result_type(*operand_types: DataType) -> DataType:
    """Return the type of an arithmetic result, which is the widest of `operand_types`."""
    for data_type in (DataType.DOUBLE, DataType.FLOAT):
        if data_type in operand_types:
            return data_type
    return DataType.INTEGER
