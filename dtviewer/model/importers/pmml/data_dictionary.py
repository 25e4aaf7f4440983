"""The columns that a document's DataDictionary declares, and whether each is read as numbers or as categories."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Flag, auto
from xml.etree.ElementTree import Element

from dtviewer.data.encoding.column import format_label
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.imported_model import ImportedColumn
from dtviewer.model.importers.limits import MAX_CATEGORIES, check_limit
from dtviewer.model.importers.pmml.elements import MAX_NESTING, require_attribute
from dtviewer.model.importers.pmml.values import DataType, Value, parse_value, read_data_type

ORDER_OPERATORS = frozenset({"lessThan", "lessOrEqual", "greaterThan", "greaterOrEqual"})


class FieldUsage(Flag):
    """How a document uses a field's values."""

    NONE = 0
    EQUALITY = auto()
    ORDER = auto()  # in a comparison or in arithmetic


@dataclass(eq=False, kw_only=True)
class DataColumn:
    """A DataField. Its categories grow as the document is read, since it need not declare them."""

    name: str
    display_name: str
    data_type: DataType | None  # None for dates and times
    is_ordinal: bool
    has_intervals: bool  # numbers outside them are invalid
    valid_values: dict[Value, str]  # the display name of each, in the declared order; empty if any value is valid
    invalid_values: list[Value]
    missing_values: list[Value]
    is_categorical: bool = True
    category_codes: dict[Value, int] = field(default_factory=dict)

    def add_category(self, value: Value) -> int:
        """Return the code of `value`, which becomes a category if it is not one."""
        if value not in self.category_codes:
            check_limit(len(self.category_codes) + 1, MAX_CATEGORIES, f"or more values of {quote_text(self.name)}")
        return self.category_codes.setdefault(value, len(self.category_codes))

    def add_category_text(self, text: str) -> int:
        """Return the code of the value that `text` spells, which becomes a category if it is not one."""
        return self.add_category(parse_value(text, self.data_type or DataType.STRING))

    def list_display_names(self) -> tuple[str, ...]:
        """Return the display name of each category, or nothing if none has one."""
        display_names = tuple(self.valid_values.get(value, "") for value in self.category_codes)
        return display_names if any(display_names) else ()

    def build_imported_column(self) -> ImportedColumn:
        """Return the column, with the categories that it has so far."""
        if not self.is_categorical:
            missing_numbers = tuple(map(float, self.missing_values))
            return ImportedColumn(name=self.name, missing_numbers=missing_numbers, display_name=self.display_name)
        return ImportedColumn(
            name=self.name,
            categories=tuple(self.category_codes),
            display_name=self.display_name,
            category_display_names=self.list_display_names(),
        )


def read_data_column(data_field: Element) -> DataColumn:
    """Return the column of `data_field`, with its valid values as categories."""
    name = require_attribute(data_field, "name")
    is_continuous = data_field.get("optype") == "continuous"
    data_type = read_data_type(data_field, DataType.DOUBLE if is_continuous else DataType.STRING)
    display_name = data_field.get("displayName", "")
    column = DataColumn(
        name=name,
        display_name="" if display_name == name else display_name,
        data_type=data_type,
        is_ordinal=data_field.get("optype") == "ordinal",
        has_intervals=data_field.find("Interval") is not None,
        valid_values={},
        invalid_values=[],
        missing_values=[],
    )
    for element in data_field.findall("Value"):
        _add_declared_value(column, element)
    return column


def _add_declared_value(column: DataColumn, element: Element) -> None:
    text = require_attribute(element, "value")
    data_type = column.data_type or DataType.STRING
    value_property = element.get("property", "valid")
    if value_property == "valid":
        value = parse_value(text, data_type)
        column.valid_values[value] = _read_display_value(element, value, data_type)
        column.add_category(value)
    elif text.strip():  # a blank is a missing value in every table
        values = column.missing_values if value_property == "missing" else column.invalid_values
        with suppress(Error):  # a marker such as NA or NaN, which a column of numbers cannot hold
            values.append(parse_value(text, data_type))


def _read_display_value(element: Element, value: Value, data_type: DataType) -> str:
    """Return the displayValue of `element`, or "" if it only spells `value` again."""
    display_value = element.get("displayValue", "")
    with suppress(Error):
        if format_label(parse_value(display_value, data_type)) == format_label(value):
            return ""
    return display_value


def read_input_column(data_field: Element, usage: FieldUsage) -> DataColumn:
    """Return the column of `data_field`, as numbers or as categories, whichever suits its `usage`."""
    column = read_data_column(data_field)
    if column.data_type and column.data_type.is_numeric:
        if FieldUsage.ORDER in usage:
            has_own_order = list(column.valid_values) != sorted(column.valid_values)
            column.is_categorical = column.is_ordinal and (has_own_order or any(column.valid_values.values()))
        elif data_field.get("optype") == "continuous" and column.data_type is not DataType.INTEGER:
            column.is_categorical = False
        else:
            column.is_categorical = FieldUsage.EQUALITY in usage or bool(column.valid_values)
    if column.is_categorical:
        for value in (*column.missing_values, *column.invalid_values):
            column.add_category(value)
    return column


def find_field_usages(document: Element) -> defaultdict[str, FieldUsage]:
    """Return how `document` uses each field, by name. A use of a field's plain cast counts as a use of the field."""
    usages: defaultdict[str, FieldUsage] = defaultdict(lambda: FieldUsage.NONE)
    tests = {(element.get("field", ""), element.get("operator")) for element in document.iter("SimplePredicate")}
    for name, operator in tests:
        if operator in ORDER_OPERATORS:
            usages[name] |= FieldUsage.ORDER
        elif operator in ("equal", "notEqual"):
            usages[name] |= FieldUsage.EQUALITY
    for tag in ("SimpleSetPredicate", "NormDiscrete", "FieldColumnPair"):
        for name in {element.get("field", "") for element in document.iter(tag)}:
            usages[name] |= FieldUsage.EQUALITY
    operands = [operand for function in document.iter("Apply") for operand in function.findall("FieldRef")]
    for element in (*operands, *document.iter("NormContinuous")):
        usages[element.get("field", "")] |= FieldUsage.ORDER

    casts = {
        (derived_field.get("name", ""), reference.get("field", ""))
        for derived_field in document.iter("DerivedField")
        for reference in derived_field.findall("FieldRef")
    }
    for _ in range(MAX_NESTING):
        pending_casts = [(name, source) for name, source in casts if usages[name] not in usages[source]]
        if not pending_casts:
            break
        for name, source in pending_casts:
            usages[source] |= usages[name]
    return usages
