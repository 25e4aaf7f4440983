"""A MiningField's treatment of missing values, invalid values and outliers."""

from xml.etree.ElementTree import Element

from dtviewer.formatting import quote_text
from dtviewer.model.importers.features import NumericFeature
from dtviewer.model.importers.pmml.data_dictionary import DataColumn
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError, require_attribute
from dtviewer.model.importers.pmml.fields import (
    CategoryField,
    Field,
    NumberField,
    replace_missing_values,
    round_to_float32,
)
from dtviewer.model.importers.pmml.values import DataType, SpecialValue, Value

# With returnInvalid, PMML gives no prediction, so the value may as well be tested as it is.
_UNCHANGED_TREATMENTS = ("asIs", "returnInvalid")


def build_input_field(column: DataColumn, column_index: int) -> Field:
    """Return the field that a model receives for `column`. Raise `Error` if it holds dates or times."""
    if column.data_type is None:
        raise UnsupportedPmmlError(f"a test of the date or time {quote_text(column.name)}")
    if not column.is_categorical:
        functions = (round_to_float32,) if column.data_type is DataType.FLOAT else ()
        return NumberField(feature=NumericFeature(column_index, functions), data_type=column.data_type)
    missing_values = set(column.missing_values)
    return CategoryField(
        column=column,
        column_index=column_index,
        data_type=column.data_type,
        functions=(lambda value: SpecialValue.MISSING if value in missing_values else value,),
    )


def apply_treatments(source: Field, mining_field: Element, column: DataColumn | None) -> Field:
    """Return `source` as `mining_field` prepares it. `column` is None unless `source` is a DataField."""
    if column and mining_field.get("invalidValueTreatment", "asIs") not in _UNCHANGED_TREATMENTS:
        source = _replace_invalid_values(source, mining_field, column)
    source = _treat_outliers(source, mining_field)
    return replace_missing_values(source, mining_field.get("missingValueReplacement"))


def _replace_invalid_values(source: Field, mining_field: Element, column: DataColumn) -> Field:
    if not (column.has_intervals or column.valid_values or column.invalid_values):
        return source
    treatment = require_attribute(mining_field, "invalidValueTreatment")
    if isinstance(source, NumberField) or column.has_intervals or treatment not in ("asMissing", "asValue"):
        raise UnsupportedPmmlError(f"the invalidValueTreatment {quote_text(treatment)} for {quote_text(column.name)}")
    replacement: Value | SpecialValue = SpecialValue.MISSING
    if treatment == "asValue":
        replacement = source.parse_constant(require_attribute(mining_field, "invalidValueReplacement"))
    invalid_values = set(column.invalid_values)

    def replace_invalid_value(value: Value | SpecialValue) -> Value | SpecialValue:
        is_undeclared = bool(column.valid_values) and value not in column.valid_values
        is_invalid = value is not SpecialValue.MISSING and (is_undeclared or value in invalid_values)
        return replacement if is_invalid else value

    return source.map_values(replace_invalid_value, source.data_type, keeps_values=True)


def _treat_outliers(source: Field, mining_field: Element) -> Field:
    treatment = mining_field.get("outliers", "asIs")
    if treatment == "asIs":
        return source
    if treatment != "asExtremeValues" or isinstance(source, CategoryField):
        name = require_attribute(mining_field, "name")
        raise UnsupportedPmmlError(f"the outlier treatment {quote_text(treatment)} for {quote_text(name)}")
    lowest = source.parse_constant(mining_field.get("lowValue", "-inf"))
    highest = source.parse_constant(mining_field.get("highValue", "inf"))
    return source.apply(lambda numbers: numbers.clip(lowest, highest), source.data_type)
