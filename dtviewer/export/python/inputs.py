"""The function of an exported module that turns a row of the source table into the values that the trees test."""

from collections.abc import Collection

from dtviewer.data.encoding.column import Column
from dtviewer.data.expressions.interpreter import interpret_expression
from dtviewer.data.expressions.nodes import ColumnReference, ValueType
from dtviewer.data.inference.century import DEFAULT_FIRST_YEAR, choose_first_year
from dtviewer.data.inference.missing import DEFAULT_MISSING_MARKERS, get_missing_markers
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.pipeline import make_unique_name
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.export.python.expressions import PythonBackend
from dtviewer.export.python.literals import (
    INDENT,
    render_collection,
    render_mapping,
    render_string,
    render_threshold,
    render_tuple,
)
from dtviewer.export.scoring.source_columns import (
    CodebookUse,
    find_codebook,
    has_ambiguous_labels,
    list_computed_inputs,
    map_codes_to_labels,
)
from dtviewer.model.fitted_model import FittedModel

_MAX_INVALID_TEXTS = 100  # of one column; more are likely to be free text, which new rows do not repeat


class InputFunction:
    """Renders `read_inputs` for the attributes that `model` uses. `table` is its source table, if it has one."""

    def __init__(self, model: FittedModel, table: SourceTable | None) -> None:
        self.ambiguous_headers: list[str] = []  # of the columns with labels that are also codes
        self.label_constants: dict[int, str] = {}  # the name of the tuple of labels, by categorical attribute
        self._model = model
        self._table = table
        self._pipeline = model.preprocessor.pipeline
        self._statements: list[str] = []
        self._backend = PythonBackend(self._render_reference, self._statements)
        self._keys: set[str] = set()
        self._variables: dict[tuple[ColumnId, ColumnType], str] = {}
        self._computed_values: dict[ColumnId, str] = {}
        # The expression for the value of each used attribute, by its index.
        self.operands = {index: self._add_attribute(index) for index in model.used_attributes}

    def render(self) -> str:
        """Return the function, and the constants that it reads."""
        lines = [
            "def read_inputs(row):",
            '"""Return the values that the model tests. A missing number is NaN, and a missing category is None."""',
            "cells = select_cells(row, COLUMNS)",
            "inputs = {}",
            *self._statements,
            "return inputs",
        ]
        constants = [
            f"{name} = {render_tuple(map(render_string, self._model.attributes[index].labels))}"
            for index, name in self.label_constants.items()
        ]
        return "\n\n\n".join(filter(None, [f"\n{INDENT}".join(lines), "\n".join(constants)]))

    def _add_attribute(self, index: int) -> str:
        """Add the statements for the attribute at `index`, and return its variable."""
        column = self._model.attributes[index]
        column_id = self._pipeline.get_id(column.name)
        for input_id in list_computed_inputs(self._pipeline, column_id):
            self._compute_column(input_id)
        if not column.is_categorical:
            return self._get_variable(column_id, column.input_type)
        constant_name = f"LABELS_{len(self.label_constants) + 1}"
        self.label_constants[index] = constant_name
        if column.transform:
            thresholds = render_tuple(map(render_threshold, column.transform.thresholds), INDENT)
            labels = render_tuple(map(render_string, column.transform.labels), INDENT)
            number = self._render_column(column_id, column.input_type)
            return self._assign_variable(column.name, f"select_bin({number}, {thresholds}, {labels})")
        text = self._render_column(column_id, ColumnType.CATEGORY)
        return self._assign_variable(column.name, f"match_label({text}, {constant_name})")

    def _render_reference(self, reference: ColumnReference) -> str:
        is_text = reference.value_type is ValueType.TEXT
        return self._get_variable(reference.column_id, ColumnType.CATEGORY if is_text else reference.column_type)

    def _get_variable(self, column_id: ColumnId, column_type: ColumnType) -> str:
        """Return the variable that holds the column as `column_type`, which is assigned on first use."""
        key = (column_id, column_type)
        if key not in self._variables:
            expression = self._render_column(column_id, column_type)
            self._variables[key] = self._assign_variable(self._pipeline.get_name(column_id), expression)
        return self._variables[key]

    def _assign_variable(self, name: str, expression: str) -> str:
        """Add the assignment of `expression` to a new item of `inputs` that is called after `name`, and return it."""
        key = make_unique_name(name, self._keys)
        self._keys.add(key)
        variable = f"inputs[{render_string(key)}]"
        self._statements.append(f"{variable} = {expression}")
        return variable

    def _compute_column(self, column_id: ColumnId) -> str:
        """Return the value of the computed column's expression, whose statements are added on first use."""
        if column_id not in self._computed_values:
            value = interpret_expression(self._pipeline.expressions[column_id], self._backend)
            self._computed_values[column_id] = value.text
        return self._computed_values[column_id]

    def _render_column(self, column_id: ColumnId, column_type: ColumnType) -> str:
        """Return the expression for the column as `column_type`, with its codebook, recoding and sentinels."""
        state = self._pipeline.get_state(column_id)
        codebook, codebook_use = find_codebook(self._table, self._pipeline, column_id)
        missing_ranges = [(number, number) for number in state.active_missing_numbers]
        if codebook_use is CodebookUse.MISSING_NUMBERS:
            missing_ranges.extend((number, number) for number in codebook.missing_numbers)
            missing_ranges.extend(codebook.missing_ranges)
        is_category = column_type is ColumnType.CATEGORY
        if is_category and not missing_ranges:
            value = self._render_cell(column_id, column_type)
        else:
            value = self._render_cell(column_id, ColumnType.NUMBER if is_category else column_type)
            if missing_ranges:
                bounds = [render_tuple(map(render_threshold, bounds)) for bounds in dict.fromkeys(missing_ranges)]
                value = f"mask_number({value}, {render_collection('[]', bounds, INDENT)})"
            if not is_category:
                return value
            value = f"read_label({value})"
        if codebook_use is CodebookUse.LABELS:
            value = f"decode_label({value}, {render_mapping(map_codes_to_labels(codebook), INDENT)})"
            if has_ambiguous_labels(codebook):
                self.ambiguous_headers.append(self._pipeline.get_header(column_id))
        if state.recoding:
            value = f"recode_label({value}, {render_mapping(dict(state.recoding.pairs), INDENT)})"
        return value

    def _render_cell(self, column_id: ColumnId, column_type: ColumnType) -> str:
        """Return the call that reads the column's cell, or its computed value, as `column_type`."""
        if column_id in self._pipeline.expressions:
            value = self._compute_column(column_id)
            if column_type is ColumnType.CATEGORY:
                return f"read_label({value}, frozenset())"
            is_number = self._pipeline.expressions[column_id].value_type is ValueType.NUMBER
            return value if is_number else f"read_number({value})"
        table = self._table
        options = table.get_column_format(column_id) if table else ReadOptions()
        arguments = [f"cells[{render_string(self._pipeline.get_header(column_id))}]"]
        missing_texts = self._find_missing_texts(column_id, column_type)
        if missing_texts != DEFAULT_MISSING_MARKERS:
            arguments.append(_render_missing_texts(missing_texts))
        keywords: dict[str, str | None] = {}
        if column_type is ColumnType.CATEGORY:
            function_name = "read_label"
        elif column_type is ColumnType.DATE:
            function_name = "read_date"
            keywords["date_order"] = options.date_order
            first_year = choose_first_year(column_id, options)
            if first_year != DEFAULT_FIRST_YEAR:
                arguments.append(f"first_year={first_year}")
        elif column_type.is_duration:
            function_name = "read_duration"
            if ColumnType.MINUTE_DURATION in (column_type, self._pipeline.get_state(column_id).column_type):
                arguments.append("starts_with_minutes=True")
        else:
            function_name = "read_number"
            if table and column_id in table.verbatim_columns:
                keywords["decimal_mark"] = options.decimal or table.decimal_mark or "."
            elif table:
                keywords["decimal_mark"] = "," if table.decimal_mark == "," else None
            keywords["unit"] = table.units.get(column_id) if table else None
        arguments.extend(f"{name}={render_string(text)}" for name, text in keywords.items() if text)
        return f"{function_name}({', '.join(arguments)})"

    def _find_missing_texts(self, column_id: ColumnId, column_type: ColumnType) -> frozenset[str]:
        """Return the texts that are missing values in the source column, as they were or would be in its file."""
        table = self._table
        markers = get_missing_markers(table.options if table else ReadOptions())
        if table and column_id in table.verbatim_columns:
            missing_cells = table.verbatim_columns[column_id][table.frame[column_id].isna()]
            markers |= set(missing_cells.dropna().unique().tolist()[:_MAX_INVALID_TEXTS])
        if column_type is not ColumnType.CATEGORY:
            return markers
        labels = {label for column in self._list_attributes(column_id) for label in column.labels}
        if table and column_id in table.frame:
            series = table.frame[column_id]
            labels.update(series[series.isin(markers)].unique())
        return markers - {str(label).strip() for label in labels}

    def _list_attributes(self, column_id: ColumnId) -> list[Column]:
        """Return the attribute of the column `column_id`, or nothing if it is only the input of another."""
        name = self._pipeline.get_name(column_id)
        return [column for column in self._model.attributes if column.name == name]


def _render_missing_texts(missing_texts: Collection[str]) -> str:
    """Return an expression for `missing_texts`, in terms of the default ones."""
    expression = "DEFAULT_MISSING_MARKERS"
    removed_texts = DEFAULT_MISSING_MARKERS.difference(missing_texts)
    added_texts = set(missing_texts) - DEFAULT_MISSING_MARKERS
    for operator, texts in (("-", removed_texts), ("|", added_texts)):
        if texts:
            expression += f" {operator} {render_collection('{}', list(map(render_string, sorted(texts))), INDENT)}"
    return expression
