"""The fields that hold a model's attributes, with its preprocessing as derived fields."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, factorize_series, format_label
from dtviewer.data.expressions.functions import SECONDS_PER_DAY
from dtviewer.data.expressions.interpreter import interpret_expression
from dtviewer.data.expressions.nodes import ColumnReference, ValueType
from dtviewer.data.matching import NameMatcher
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.data.transforms import Transform
from dtviewer.errors import Error
from dtviewer.export.pmml.expressions import PmmlBackend, PmmlValue
from dtviewer.export.pmml.fields import FieldRegistry
from dtviewer.export.pmml.functions import apply_function, create_lookup, create_reference, join_operands
from dtviewer.export.pmml.markup import Element, create_element, format_double
from dtviewer.export.scoring.remarks import describe_ambiguous_codes
from dtviewer.export.scoring.source_columns import (
    CodebookUse,
    find_codebook,
    has_ambiguous_labels,
    list_computed_inputs,
    list_file_spellings,
    map_codes_to_labels,
)
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.fitted_model import FittedModel

_MAX_INTEGER = 2**31 - 1  # evaluators may give an integer only 32 bits
_MAX_EXACT_INTEGER = 2**53
_EPOCH_YEAR = Element("Constant", {"dataType": "integer"}, text="1970")


class AttributeField(NamedTuple):
    """The field that a split on an attribute tests."""

    name: str
    data_type: str
    values_by_code: Sequence[Sequence[str]] = ()  # the field's values that are each category


def convert_categories(column: Column) -> tuple[str, list[str]]:
    """Return the data type that holds the categories of `column`, and each of them as a value of that type."""
    values = [value.item() if isinstance(value, np.generic) else value for value in column.original_values or ()]
    types = set(map(type, values))
    if types == {bool}:
        return "boolean", [str(value).lower() for value in values]
    if types == {int} and max(map(abs, values)) <= _MAX_INTEGER:
        return "integer", list(map(str, values))
    if values and types <= {int, float} and max(map(abs, values)) <= _MAX_EXACT_INTEGER:
        return "double", list(map(format_double, values))
    return "string", list(column.output_labels)


class InputFields:
    """Adds to `fields` what the attributes of `model` need. `table` is its source table, if it has one."""

    def __init__(self, model: FittedModel, table: SourceTable | None, fields: FieldRegistry) -> None:
        self._model = model
        self._table = table
        self._fields = fields
        self._pipeline = model.preprocessor.pipeline
        self._backend = PmmlBackend(self._read_reference, fields)
        self._values: dict[ColumnId, PmmlValue] = {}
        self._headers_by_type: defaultdict[ColumnType, list[str]] = defaultdict(list)
        self._ambiguous_headers: list[str] = []
        self._attributes = {self._pipeline.get_id(column.name): column for column in model.attributes}
        used_ids = [self._pipeline.get_id(model.attributes[index].name) for index in model.used_attributes]
        self._expression_input_ids = set(self._pipeline.list_inputs(used_ids))
        self.attribute_fields = {index: self._add_attribute(model.attributes[index]) for index in model.used_attributes}

    def list_cautions(self) -> list[str]:
        """Return a sentence for each way in which the document reads its inputs differently from `predict`."""
        templates = {
            ColumnType.CATEGORY: (
                "PMML compares text exactly, so the categories of {columns} match only as the model or its table "
                "spells them. Another letter case or spacing is an unseen value."
            ),
            ColumnType.DATE: "The dates of {columns} must be in UTC, and any fraction of a second is ignored.",
            ColumnType.DURATION: "{columns} must be given as a number of seconds (since midnight, for a time of day).",
        }
        cautions = [
            template.format(columns=format_names(self._headers_by_type[column_type]))
            for column_type, template in templates.items()
            if self._headers_by_type[column_type]
        ]
        return [*cautions, *describe_ambiguous_codes(self._ambiguous_headers)]

    def _add_attribute(self, column: Column) -> AttributeField:
        column_id = self._pipeline.get_id(column.name)
        for input_id in list_computed_inputs(self._pipeline, column_id):
            self._get_value(input_id, ColumnType.NUMBER)
        if column.is_categorical and not column.transform and self._is_unprocessed(column_id):
            data_type, values = convert_categories(column)
            if data_type != "string":
                # A new row may have any number, and pandas turns integers into floats around a missing value.
                data_type = "double" if data_type == "integer" else data_type
                header = self._pipeline.get_header(column_id)
                self._fields.add_data_field(header, data_type, create_values(values), is_categorical=True)
                return AttributeField(header, data_type, [[value] for value in values])
        value = self._get_value(column_id, column.input_type)
        if column.is_categorical and not column.transform:
            return self._describe_categories(column, value)
        if value.data_type != "double":
            value = self._backend.store_value(self._backend.convert_to_number(value), f"number({column.name})")
        if not (column.transform and column.transform.is_binning):
            return AttributeField(_get_field_name(value), "double")
        bins = _create_bins(_get_field_name(value), column.transform)
        field_name = self._fields.add_derived_field(f"bin({column.name})", "string", bins)
        return AttributeField(field_name, "string", [[label] for label in column.labels])

    def _describe_categories(self, column: Column, value: PmmlValue) -> AttributeField:
        """Return the field of the categorical `column`, whose value is `value`."""
        field_name = _get_field_name(value)
        if value.data_type == "boolean":
            return AttributeField(field_name, "boolean", [[label.lower()] for label in column.labels])
        if value.data_type == "double":
            return AttributeField(field_name, "double", [[format_double(float(label))] for label in column.labels])
        values_by_code: list[list[str]] = [[] for _ in column.labels]
        for text in dict.fromkeys([*column.labels, *value.known_texts]):
            code = column.find_code(text)
            if code != UNSEEN_CODE:
                values_by_code[int(code)].append(text)
        if self._is_unprocessed(self._pipeline.get_id(column.name)):
            valid_values = create_values([text for texts in values_by_code for text in texts])
            self._fields.data_fields[field_name].children[:0] = valid_values
        return AttributeField(field_name, "string", values_by_code)

    def _is_unprocessed(self, column_id: ColumnId) -> bool:
        """Return whether only splits read the column, and read it as the source file has it."""
        state = self._pipeline.get_state(column_id)
        _, codebook_use = find_codebook(self._table, self._pipeline, column_id)
        has_steps = state.expression or state.recoding or state.active_missing_numbers
        return not has_steps and codebook_use is CodebookUse.NONE and column_id not in self._expression_input_ids

    def _read_reference(self, reference: ColumnReference) -> PmmlValue:
        is_text = reference.value_type is ValueType.TEXT
        value = self._get_value(reference.column_id, ColumnType.CATEGORY if is_text else reference.column_type)
        if is_text:
            return self._convert_to_text(value, reference.column_id)
        return value if value.data_type == "double" else self._backend.convert_to_number(value)

    def _convert_to_text(self, value: PmmlValue, column_id: ColumnId) -> PmmlValue:
        """Return the labels of `value`, which is that of the column `column_id`."""
        if value.data_type == "string":
            return value
        if value.data_type == "boolean":
            text = self._backend.call_function("if", value, "True", "False", data_type="string")
            return replace(text, known_texts=("True", "False"))
        raise Error(
            f"PMML cannot read the numbers of {quote_text(self._pipeline.get_name(column_id))} as text, as recoding "
            "or a computed column needs. Export a Python module or an SQL query."
        )

    def _get_value(self, column_id: ColumnId, column_type: ColumnType) -> PmmlValue:
        """Return the field of a column after its steps. The first `column_type` decides that of a source column."""
        if column_id in self._values:
            return self._values[column_id]
        state = self._pipeline.get_state(column_id)
        if state.expression:
            value = self._backend.store_value(interpret_expression(state.expression, self._backend), state.name)
            if value.data_type == "double":
                value = self._mask_ranges(value, [(number, number) for number in state.active_missing_numbers])
        elif column_type is ColumnType.CATEGORY:
            value = self._add_text_column(column_id)
        elif column_type is ColumnType.DATE:
            value = self._add_date_column(column_id)
        else:
            value = self._add_number_column(column_id, column_type)
        if state.recoding:
            text = self._convert_to_text(value, column_id)
            if text is not value:
                text = self._backend.store_value(text, f"text({state.name})")
            old_labels = [old_label for old_label, _ in state.recoding.pairs]
            value = self._map_texts(text, old_labels, state.recoding.map_label, f"recode({state.name})")
        self._values[column_id] = value
        return value

    def _add_number_column(self, column_id: ColumnId, column_type: ColumnType) -> PmmlValue:
        header = self._pipeline.get_header(column_id)
        if column_type.is_duration:
            self._headers_by_type[ColumnType.DURATION].append(header)
        codebook, _ = find_codebook(self._table, self._pipeline, column_id)
        numbers = [*self._pipeline.get_state(column_id).active_missing_numbers, *codebook.missing_numbers]
        missing_values = create_values(list(map(format_double, dict.fromkeys(numbers))), property="missing")
        self._fields.add_data_field(header, "double", missing_values, is_categorical=False)
        return self._mask_ranges(self._backend.create_value(create_reference(header)), codebook.missing_ranges)

    def _mask_ranges(self, number: PmmlValue, missing_ranges: Sequence[tuple[float, float]]) -> PmmlValue:
        """Return the field `number`, with a missing value within each of the inclusive `missing_ranges`."""
        if not missing_ranges:
            return number
        field = number.element
        tests = [
            apply_function("or", apply_function("lessThan", field, low), apply_function("greaterThan", field, high))
            for low, high in missing_ranges
        ]
        valid_number = apply_function("if", join_operands("and", tests), field)
        expression = apply_function("if", apply_function("isNotMissing", field), valid_number)
        return self._backend.store_value(replace(number, element=expression), f"valid({_get_field_name(number)})")

    def _add_date_column(self, column_id: ColumnId) -> PmmlValue:
        """Return the seconds since 1970. PMML's own function for them gives an integer, which may end in 2038."""
        header = self._pipeline.get_header(column_id)
        self._headers_by_type[ColumnType.DATE].append(header)
        attribute = self._attributes.get(column_id)
        has_times = attribute.has_times if attribute else True
        if self._table and column_id in self._table.frame and self._table.frame[column_id].dtype.kind == "M":
            dates = self._table.frame[column_id].dropna()
            has_times = has_times and bool((dates != dates.dt.normalize()).any() or dates.dt.tz)
        self._fields.add_data_field(header, "dateTime" if has_times else "date", [], is_categorical=False)
        date = create_reference(header)
        seconds = apply_function("*", apply_function("dateDaysSinceYear", date, _EPOCH_YEAR), SECONDS_PER_DAY)
        if has_times:
            seconds = apply_function("+", seconds, apply_function("dateSecondsSinceMidnight", date))
        return self._backend.store_value(PmmlValue(seconds, "double", self._backend), f"seconds({header})")

    def _add_text_column(self, column_id: ColumnId) -> PmmlValue:
        header = self._pipeline.get_header(column_id)
        self._headers_by_type[ColumnType.CATEGORY].append(header)
        self._fields.add_data_field(header, "string", [], is_categorical=True)
        labels = list(list_file_spellings(self._table, column_id))
        if self._table and column_id in self._table.frame:
            labels.extend(map(format_label, factorize_series(self._table.frame[column_id])[1]))
        if attribute := self._attributes.get(column_id):
            labels.extend(attribute.labels)
        value = PmmlValue(create_reference(header), "string", self._backend, _list_converted_spellings(labels))
        codebook, codebook_use = find_codebook(self._table, self._pipeline, column_id)
        if codebook_use is CodebookUse.NONE:
            return value
        if has_ambiguous_labels(codebook):
            self._ambiguous_headers.append(header)
        labels_by_code = map_codes_to_labels(codebook)
        matcher = NameMatcher(list(labels_by_code))

        def decode_label(text: str) -> str | None:
            code = matcher.find_name(text)
            if code is not None:
                return labels_by_code[code]
            return None if codebook.compute_missing_mask(np.array([text], object))[0] else text

        return self._map_texts(value, list(labels_by_code), decode_label, f"label({header})")

    def _map_texts(
        self, text: PmmlValue, old_labels: Sequence[str], map_label: Callable[[str], str | None], name: str
    ) -> PmmlValue:
        """Return a field with `map_label` applied to `old_labels` and the known spellings of the field `text`."""
        spellings = dict.fromkeys([*text.known_texts, *_list_converted_spellings(old_labels)])
        new_labels = {spelling: map_label(spelling) for spelling in spellings}
        changes = {spelling: label for spelling, label in new_labels.items() if label not in (None, spelling) and label}
        missing_texts = [spelling for spelling, label in new_labels.items() if label is None]
        expression = text.element
        if changes:
            lookup = create_lookup(_get_field_name(text), changes)
            new_text = create_reference(self._fields.add_derived_field(f"lookup({name})", "string", lookup))
            expression = apply_function("if", apply_function("isMissing", new_text), expression, new_text)
        if missing_texts:
            expression = apply_function("if", apply_function("isNotIn", text.element, *missing_texts), expression)
        known_texts = tuple(label for label in dict.fromkeys(new_labels.values()) if label is not None)
        return self._backend.store_value(PmmlValue(expression, "string", self._backend, known_texts), name)


def create_values(values: Sequence[str], **attributes: str) -> list[Element]:
    """Return a field's Value elements for `values`, each with `attributes`."""
    return [create_element("Value", value=value, **attributes) for value in values]


def _get_field_name(value: PmmlValue) -> str:
    """Return the name of the field that `value` is a reference to."""
    return value.element.attributes["field"]


def _list_converted_spellings(labels: Sequence[str]) -> tuple[str, ...]:
    """Return `labels`, and what an evaluator makes of those that it receives as floats or booleans."""
    spellings = list(labels)
    for label in labels:
        if label.removeprefix("-").isdecimal():
            spellings.append(f"{label}.0")
        elif label in ("True", "False"):
            spellings.append(label.lower())
    return tuple(dict.fromkeys(filter(None, spellings)))


def _create_bins(field_name: str, transform: Transform) -> Element:
    """Return the label of the bin of the field `field_name`."""
    bins = []
    bounds = pairwise([None, *transform.thresholds, None])
    for label, (low, high) in zip(transform.labels, bounds, strict=True):
        margins = {"leftMargin": low, "rightMargin": high}
        attributes = {name: format_double(bound) for name, bound in margins.items() if bound is not None}
        interval = create_element("Interval", closure="openClosed", **attributes)
        bins.append(create_element("DiscretizeBin", [interval], binValue=label))
    return create_element("Discretize", bins, field=field_name, dataType="string")
