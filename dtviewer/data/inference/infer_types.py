"""Inferring the type of each column of a table, and reporting the assumptions as import notes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.cells import Cells, RawTable
from dtviewer.data.column_names import fold_name
from dtviewer.data.inference.booleans import replace_truth_words
from dtviewer.data.inference.categories import clear_missing_markers, merge_spellings
from dtviewer.data.inference.category_order import infer_category_order
from dtviewer.data.inference.century import DEFAULT_FIRST_YEAR, build_century_notes, choose_first_year
from dtviewer.data.inference.codes import is_code_column
from dtviewer.data.inference.convert import (
    Conversion,
    choose_date_order,
    choose_decimal_mark,
    convert_series,
    parse_duration_cells,
)
from dtviewer.data.inference.dates import DATE_ORDER_LABELS, DateCandidates, has_two_digit_year, has_utc_offset, is_date
from dtviewer.data.inference.durations import are_number_pairs, is_duration
from dtviewer.data.inference.identifiers import tokenize_name
from dtviewer.data.inference.missing import BLANK_ONLY, DEFAULT_MISSING_MARKERS, PLACEHOLDERS, SPREADSHEET_ERRORS
from dtviewer.data.inference.numbers import (
    UNIT_SYMBOLS,
    NumberCandidates,
    cast_if_integral,
    is_digit_code,
    parse_number,
)
from dtviewer.data.inference.roles import MAX_CLASS_CODES, has_class_codes, infer_target
from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import ColumnType, ImportNote, ImportNoteAction, SourceTable
from dtviewer.errors import AmbiguousFormatError
from dtviewer.formatting import format_display_number, format_list, format_names, join_truncated, quote_text
from dtviewer.progress import Progress

ParseCandidates = NumberCandidates | DateCandidates | Conversion  # durations have only one reading

_SAMPLE_VALUE_COUNT = 200
_MAX_BINARY_SPELLINGS = 200  # of 0 and 1; bounds the cost of the test for a binary column
_MAX_INVALID_VALUES = 5
_MAX_LEVELS = 30  # with at most this many distinct numbers, a word that fills many rows is a category too
_MIN_VALUES_WITH_UNIT = 5  # 4K and 8K, or 2WD and 4WD, are names
_MAX_ORDER_CANDIDATES = 100
_MAX_EXAMPLES = 3
# Thresholds on the number of valid rows per invalid row.
_LEVEL_ROW_RATIO = 4  # below this, a repeated word is a category level
_CONTINUOUS_ROW_RATIO = 9  # from this, a column of many values tolerates any number of distinct words
_RARE_WORD_ROW_RATIO = 50  # from this, a repeated word in a column of few values is still a typing error
_DATE_ROW_RATIO = 2
_NUMBER_ROW_RATIO = 3
_MIN_MATCH_FRACTION = 0.25
# By topic: the note's template, the label of its action, and the column type that the action sets.
_RETYPE_NOTES = {
    "invalid values": (
        "Values that do not fit their column are read as missing: {}.",
        "Read as categories",
        ColumnType.CATEGORY,
    ),
    "merged": ("Spellings were merged: {}.", "Keep them distinct", ColumnType.VERBATIM_CATEGORY),
    "letter case": (
        "Codes that differ only in letter case are kept distinct: {}.",
        "Merge them",
        ColumnType.MERGED_CATEGORY,
    ),
    "ordered": ("Categories are read as ordinal: {}.", "Read as unordered", ColumnType.CATEGORY),
    "unit": ("Numbers are read without their unit: {}.", "Read as categories", ColumnType.CATEGORY),
    "numeric codes": ("Numbers that look like codes are read as categories: {}.", "Read as numbers", ColumnType.NUMBER),
}


def infer_column_types(
    name: str,
    raw_table: RawTable,
    options: ReadOptions,
    column_types: Mapping[str, ColumnType] | None,
    progress: Progress,
    *,
    ignored_names: Collection[str] = (),
) -> SourceTable:
    """Return `raw_table` as a source table with a type for each column.

    `column_types` fixes the types of a second file, whose target is not inferred. It is None for a first file.
    A column in `ignored_names`, or that the file itself leaves out, stays text if its format is ambiguous.
    """
    inferrer = _TypeInferrer(raw_table, options, column_types, progress)
    ignored_keys = set(map(fold_name, [*ignored_names, *raw_table.roles.ignored_columns]))
    columns = {}
    for index, column in enumerate(raw_table.columns):
        progress.report("Finding the column types", index / len(raw_table.columns))
        is_ignored = bool(ignored_keys) and fold_name(column) in ignored_keys
        columns[column] = inferrer.convert_column(column, is_ignored=is_ignored)
    frame = pd.DataFrame(columns, copy=False)
    if column_types is None:
        for column in raw_table.columns:
            if column not in raw_table.column_types and is_code_column(frame[column]):
                frame[column] = inferrer.convert_codes_to_categories(column, frame[column])
        target = infer_target(frame, raw_table.roles, name)
        if target not in raw_table.column_types:
            classes = inferrer.convert_target_to_classes(target, frame[target])
            if classes is not None:
                frame[target] = classes
    return SourceTable(
        name=name,
        frame=frame,
        verbatim_columns=inferrer.verbatim_columns,
        import_notes=(*raw_table.notes, *inferrer.build_notes()),
        options=options,
        column_formats=inferrer.formats,
        declared_roles=raw_table.roles,
        display_names=raw_table.display_names,
        units=inferrer.units,
        codebooks=raw_table.codebooks,
    )


class _TypeInferrer:
    """Parses every column before converting any, as one may determine another's decimal mark or date order."""

    def __init__(
        self,
        raw_table: RawTable,
        options: ReadOptions,
        column_types: Mapping[str, ColumnType] | None,
        progress: Progress,
    ) -> None:
        self._raw_table = raw_table
        self._progress = progress
        self._user_options = options
        self._options = replace(options, missing=raw_table.missing_markers) if raw_table.missing_markers else options
        self._fixed_types = {**raw_table.column_types, **(column_types or {})}
        self._is_second_file = column_types is not None
        self.verbatim_columns: dict[str, pd.Series] = {}
        self.formats = dict.fromkeys(raw_table.columns, self._options) if raw_table.missing_markers else {}
        self.units: dict[str, str] = {}
        self._target_notes: list[ImportNote] = []
        self._majority_types: dict[str, ColumnType] = {}  # of mixed columns in which most rows would convert
        self._assumed_first_years: dict[str, int] = {}
        # By the topic of a note: the example text for each column that it concerns.
        self._examples: dict[str, dict[str, str]] = defaultdict(dict)
        self._cells = {
            name: column.strip_whitespace() for name, column in raw_table.columns.items() if isinstance(column, Cells)
        }
        self._candidates = {name: self._parse_column(name, cells) for name, cells in self._cells.items()}
        decimal_marks = [raw_table.decimal_mark]
        date_orders = []
        for candidates in self._candidates.values():
            if isinstance(candidates, NumberCandidates):
                decimal_marks.append(candidates.detected_decimal_mark)
            elif isinstance(candidates, DateCandidates):
                date_orders.append(candidates.detected_date_order)
        self._decimal_marks = set(filter(None, decimal_marks))
        self._date_orders = set(filter(None, date_orders))

    def convert_column(self, name: str, *, is_ignored: bool) -> pd.Series | NDArray[Any]:
        """Return the column `name` converted to its inferred type. If it `is_ignored`, ambiguity is no error."""
        raw_column = self._raw_table.columns[name]
        candidates = self._candidates.get(name)
        if not isinstance(raw_column, Cells):
            self._record_format(name, decimal=self._raw_table.decimal_mark)
            return cast_if_integral(raw_column)
        try:
            if isinstance(candidates, NumberCandidates):
                return self._convert_to_numbers(name, candidates)
            if isinstance(candidates, DateCandidates):
                return self._convert_to_dates(name, candidates)
            if isinstance(candidates, Conversion):
                return self._apply_conversion(name, candidates, ColumnType.DURATION)
        except AmbiguousFormatError:
            is_unused = is_ignored or (self._is_second_file and name not in self._fixed_types)
            if not is_unused:
                raise
        return self._convert_to_categories(name)

    def convert_codes_to_categories(self, name: str, series: pd.Series) -> pd.Series:
        """Return the numeric `series`, which is the column `name`, as categories. One with a unit is unchanged."""
        if name in self.units:
            return series
        categories = convert_series(series, ColumnType.CATEGORY)
        self._examples["numeric codes"][name] = f"such as {quote_text(categories.cat.categories[0])}"
        return categories

    def convert_target_to_classes(self, target: str, series: pd.Series) -> pd.Series | None:
        """Return the numeric target `series` as categories if it holds class codes, or None to leave it unchanged."""
        is_binary = target in self._examples["binary"]
        if not is_binary and (target in self._examples["unit"] or not has_class_codes(series)):
            return None
        action = ImportNoteAction("Use regression", column_types={target: ColumnType.NUMBER})
        text = f"{quote_text(target)} has only a few distinct integers, so they are read as classes."
        self._target_notes.append(ImportNote(text=text, action=action, column=target, is_about_target=True))
        if is_binary:
            return None
        if target in self._cells and target not in self._examples["invalid values"]:
            return self._convert_to_categories(target)
        return convert_series(series, ColumnType.CATEGORY)

    def _parse_column(self, name: str, cells: Cells) -> ParseCandidates | None:
        """Return the values of `cells` parsed as numbers, dates or durations, or None for a categorical column."""
        self._progress.check_cancelled()
        column_type = self._fixed_types.get(name)
        stride = len(cells.values) // _SAMPLE_VALUE_COUNT + 1
        sample = [value for value in cells.values[::stride] if value not in DEFAULT_MISSING_MARKERS]
        if column_type and column_type.is_duration:
            return self._parse_durations(name, cells, column_type)
        # This comes first, because 9 am is also a number with a unit.
        if column_type is None and _has_enough_matches(list(map(is_duration, sample))):
            if are_number_pairs(tokenize_name(name), sample):
                return None
            durations = self._parse_durations(name, cells, ColumnType.DURATION)
            if self._is_mostly_valid(name, durations, ColumnType.DURATION):
                return durations
        if column_type == ColumnType.NUMBER or (
            column_type is None and _has_enough_matches(list(map(_may_be_number, sample)))
        ):
            numbers = NumberCandidates.from_texts(replace_truth_words(cells.values))
            if column_type or self._is_numeric_column(name, cells, numbers):
                return numbers
        if column_type == ColumnType.DATE or (column_type is None and _has_enough_matches(list(map(is_date, sample)))):
            first_year = choose_first_year(name, self._options)
            dates = DateCandidates.from_texts(cells.values, self._options.date_order, first_year)
            # Recorded even if the column stays text, so that renaming it cannot change a later conversion.
            if first_year != DEFAULT_FIRST_YEAR or any(map(has_two_digit_year, cells.values)):
                options = self._options
                self._record_format(name, first_year=first_year, date_order=options.date_order, decimal=options.decimal)
            first_candidate = next(iter(dates.values_by_date_order.values()))
            conversion = Conversion.from_cells(cells, first_candidate, self._options)
            if column_type or self._is_mostly_valid(name, conversion, ColumnType.DATE):
                return dates
            if all(map(is_date, sample)):
                self._examples["mixed"][name] = cells.format_examples(conversion.invalid_mask)
        return None

    def _parse_durations(self, name: str, cells: Cells, column_type: ColumnType) -> Conversion:
        """Return `cells`, of the column `name`, as the durations of `column_type`."""
        durations = parse_duration_cells(name, cells, column_type, self._options)
        return Conversion.from_cells(cells, durations, self._options)

    def _is_numeric_column(self, name: str, cells: Cells, candidates: NumberCandidates) -> bool:
        """Return whether the column `name` is numeric, and record it if it is mixed or binary."""
        if any(map(is_digit_code, cells.values)):
            return False
        mark = self._options.decimal or candidates.detected_decimal_mark or "."
        conversion = Conversion.from_cells(cells, candidates.values_by_decimal_mark[mark], self._options)
        numbers = conversion.converted_values[conversion.valid_mask]
        detected_values = candidates.values_by_decimal_mark[candidates.detected_decimal_mark or mark]
        if not len(numbers) and np.isfinite(detected_values).any():
            self._examples["mixed"][name] = cells.format_examples(conversion.invalid_mask)
        if candidates.unit and candidates.unit not in UNIT_SYMBOLS and len(numbers) < _MIN_VALUES_WITH_UNIT:
            return False
        if not np.isfinite(numbers).any():  # Inf may be short for infantry
            return False
        if not candidates.unit and len(numbers) <= _MAX_BINARY_SPELLINGS and set(numbers) == {0, 1}:
            if not conversion.invalid_mask.any():
                self._examples["binary"][name] = ""
            return False
        return self._is_mostly_valid(name, conversion, ColumnType.NUMBER)

    def _is_mostly_valid(self, name: str, conversion: Conversion, column_type: ColumnType) -> bool:
        """Return whether the invalid values are typing errors, not categories as in 2, 3, 4 and “5 or more”."""
        word_mask = conversion.invalid_mask & ~conversion.cells.match_values(PLACEHOLDERS)
        valid_row_count = conversion.count_rows(conversion.valid_mask)
        word_row_count = conversion.count_rows(word_mask)
        if not word_row_count:
            return valid_row_count > 0
        valid_value_count = conversion.valid_mask.sum()
        word_count = word_mask.sum()
        has_repeated_words = word_row_count > word_count
        has_frequent_words = _LEVEL_ROW_RATIO * word_row_count > valid_row_count
        are_levels = valid_value_count <= _MAX_LEVELS and has_frequent_words and has_repeated_words
        min_row_ratio = _DATE_ROW_RATIO if column_type == ColumnType.DATE else _NUMBER_ROW_RATIO
        if valid_value_count > MAX_CLASS_CODES and not are_levels:
            if word_count <= _MAX_INVALID_VALUES or valid_row_count >= _CONTINUOUS_ROW_RATIO * word_row_count:
                return True
        elif has_repeated_words and _RARE_WORD_ROW_RATIO * word_row_count > valid_row_count:
            return False
        elif valid_row_count >= min_row_ratio * word_row_count:
            return True
        if valid_row_count > word_row_count:
            self._examples["mixed"][name] = conversion.cells.format_examples(word_mask)
            self._majority_types[name] = column_type
        return False

    def _convert_to_numbers(self, name: str, candidates: NumberCandidates) -> pd.Series:
        """Return the column `name` as numbers, and record its decimal mark and unit."""
        cells = self._cells[name]
        detected_marks = {"."} if name in self._raw_table.native_float_columns else self._decimal_marks
        mark = self._options.decimal or choose_decimal_mark(
            name, cells, candidates, detected_marks, self._raw_table.delimiter
        )
        numbers = candidates.values_by_decimal_mark[mark]
        if not self._options.decimal and not candidates.detected_decimal_mark and candidates.ambiguous_mask.any():
            code = candidates.ambiguous_mask.argmax()
            if mark == "," or "," in cells.values[code]:
                self._examples[f"mark {mark}"][name] = (
                    f"{quote_text(cells.values[code])} is {format_display_number(numbers[code])}"
                )
        if candidates.detected_decimal_mark or candidates.ambiguous_mask.any():
            self._record_format(name, decimal=mark)
        elif detected_marks == {","}:  # the column shows no mark, so it takes that of the other columns
            self._record_format(name, decimal=",")
        if candidates.unit:
            self._examples["unit"][name] = quote_text(candidates.unit)
            self.units[name] = candidates.unit
        conversion = Conversion.from_cells(cells, numbers, self._options)
        return self._apply_conversion(name, conversion, ColumnType.NUMBER)

    def _convert_to_dates(self, name: str, candidates: DateCandidates) -> pd.Series:
        """Return the column `name` as dates, and record its date order, century and time zone."""
        cells = self._cells[name]
        # Another column that proves an order outweighs this guess, and so does a second file's training table.
        may_guess = not self._date_orders and not self._is_second_file and candidates.ambiguous_mask.any()
        periodic_order = candidates.periodic_date_order if may_guess else None
        order = periodic_order or choose_date_order(name, cells, candidates, self._date_orders)
        if candidates.needs_date_order:
            self._record_format(name, date_order=order)
            topic = f"periodic {order}" if periodic_order else order
            self._examples[topic][name] = ""
        if self._options.first_year is None and any(map(has_two_digit_year, cells.values)):
            self._assumed_first_years[name] = choose_first_year(name, self._options)
        if any(map(has_utc_offset, cells.values[:_SAMPLE_VALUE_COUNT])):
            self._examples["zone"][name] = ""
        return self._apply_conversion(
            name, Conversion.from_cells(cells, candidates.values_by_date_order[order], self._options), ColumnType.DATE
        )

    def _record_format(self, name: str, **detected: Any) -> None:
        """Add the `detected` reading options that are not None to the format of column `name`."""
        changes = {option: value for option, value in detected.items() if value is not None}
        if changes:
            initial_format = ReadOptions(missing=self._options.missing, first_year=self._options.first_year)
            self.formats[name] = replace(self.formats.get(name, initial_format), **changes)

    def _apply_conversion(self, name: str, conversion: Conversion, column_type: ColumnType) -> pd.Series:
        """Return the converted column, and record its invalid values. Raise Error if no value is valid."""
        if conversion.invalid_mask.any():
            if not conversion.valid_mask.any():
                raise conversion.create_error(name, column_type)
            self._examples["invalid values"][name] = conversion.cells.format_examples(conversion.invalid_mask)
        self.verbatim_columns[name] = conversion.cells.to_categorical_series()
        return conversion.to_series()

    def _convert_to_categories(self, name: str) -> pd.Series:
        """Return the column `name` as categories, and record its missing markers, merged spellings and order."""
        verbatim_cells = self._cells[name]
        if declared := self._raw_table.categories.get(name):
            series = verbatim_cells.to_categorical_series()
            return self._order_categories(name, series, declared.values, is_ordered=declared.is_ordered)
        extra_markers = SPREADSHEET_ERRORS if self._options.missing is None else frozenset()
        cells, markers = clear_missing_markers(verbatim_cells, self._options, extra_markers)
        if markers and self._user_options.missing is None:
            self._examples["markers"][name] = format_names(markers)
        if self._options.missing is None and "NA" in cells.values:
            self._examples["codes"][name] = ""
        if self._fixed_types.get(name) != ColumnType.VERBATIM_CATEGORY:
            cells = self._merge_spellings(name, cells)
        if cells is not verbatim_cells:
            self.verbatim_columns[name] = verbatim_cells.to_categorical_series()
        series = cells.to_categorical_series()
        if self._is_second_file:
            return series
        order = infer_category_order([value for value in cells.values[:_MAX_ORDER_CANDIDATES] if value])
        if order is None:
            return series
        return self._order_categories(name, series, order.values, is_ordered=order.is_ordered)

    def _order_categories(self, name: str, series: pd.Series, values: Sequence[str], *, is_ordered: bool) -> pd.Series:
        """Return `series`, the column `name`, with its categories in the order of `values`, and record if ordinal."""
        if is_ordered and not self._is_second_file:
            self._examples["ordered"][name] = join_truncated(values, max_count=4, separator=" < ")
        return series.cat.reorder_categories(pd.Index(list(values), dtype="str"), is_ordered)

    def _merge_spellings(self, name: str, cells: Cells) -> Cells:
        """Return `cells` with their spellings merged, and record examples for the notes on column `name`."""
        result = merge_spellings(cells, ignore_case=self._fixed_types.get(name) == ColumnType.MERGED_CATEGORY)
        if result.merged_groups:
            examples = [_describe_merged_group(group) for group in result.merged_groups[:_MAX_EXAMPLES]]
            self._examples["merged"][name] = format_list(examples, len(result.merged_groups))
        if result.separate_groups:
            self._examples["letter case"][name] = format_names(
                [code for group in result.separate_groups for code in group]
            )
        return result.cells

    def build_notes(self) -> list[ImportNote]:
        """Return one import note per topic, however many columns it concerns."""
        return [
            *self._build_type_notes(),
            *self._build_missing_value_notes(),
            *self._build_format_notes(),
            *self._target_notes,
        ]

    def _build_type_notes(self) -> list[ImportNote]:
        """Return the notes on column types, merged spellings, category orders and units."""
        notes = []
        for topic, (template, label, column_type) in _RETYPE_NOTES.items():
            if examples := self._examples[topic]:
                action = ImportNoteAction(label, column_types=dict.fromkeys(examples, column_type))
                text = template.format(format_examples(examples))
                notes.append(ImportNote(text, action, get_only_column(examples)))
        if examples := self._examples["mixed"]:
            text = f"Read as categories, because some values are not numbers or dates: {format_examples(examples)}."
            label = "Read those values as missing" if self._majority_types else "Change how it is read"
            action = ImportNoteAction(label, column_types=self._majority_types)
            notes.append(ImportNote(text, action, get_only_column(examples)))
        return notes

    def _build_missing_value_notes(self) -> list[ImportNote]:
        """Return the notes on which markers in categorical columns were read as missing values."""
        notes = []
        if examples := self._examples["markers"]:
            distinct_markers = set(examples.values())
            markers = " or ".join(sorted(distinct_markers))
            action = ImportNoteAction("Keep as values", replace(self._user_options, missing=BLANK_ONLY))
            text = f"In {format_names(list(examples))}, {markers} is read as missing."
            notes.append(ImportNote(text, action))
        if examples := self._examples["codes"]:
            markers = ",".join(sorted(DEFAULT_MISSING_MARKERS - {""}))
            action = ImportNoteAction("Read as missing", replace(self._user_options, missing=markers))
            text = f"In {format_names(list(examples))}, “NA” is read as a code like the others."
            notes.append(ImportNote(text, action))
        return notes

    def _build_format_notes(self) -> list[ImportNote]:
        """Return the notes on decimal marks, date orders, centuries and time zones."""
        notes = []
        for mark, other_mark, label in ((".", ",", "Use a decimal comma"), (",", ".", "Use a decimal point")):
            if examples := self._examples[f"mark {mark}"]:
                action = ImportNoteAction(label, replace(self._user_options, decimal=other_mark))
                notes.append(ImportNote(f"The decimal mark was inferred: {format_examples(examples)}.", action))
        for date_order, label in DATE_ORDER_LABELS.items():
            if examples := self._examples[date_order]:
                text = f"Dates in {format_names(list(examples))} are read {label}."
                notes.append(ImportNote(text, ImportNoteAction("Change the order")))
        for date_order, other_order in (("dmy", "mdy"), ("mdy", "dmy")):
            if examples := self._examples[f"periodic {date_order}"]:
                label = DATE_ORDER_LABELS[date_order]
                text = f"Dates in {format_names(list(examples))} are read {label}, which puts them whole months apart."
                other_options = replace(self._user_options, date_order=other_order)
                action = ImportNoteAction(f"Read them {DATE_ORDER_LABELS[other_order]}", other_options)
                notes.append(ImportNote(text, action, is_warning=True))
        notes.extend(build_century_notes(self._assumed_first_years))
        if examples := self._examples["zone"]:
            text = f"Times in {format_names(list(examples))} are shown in UTC."
            action = ImportNoteAction("Read as categories", column_types=dict.fromkeys(examples, ColumnType.CATEGORY))
            notes.append(ImportNote(text, action, get_only_column(examples)))
        return notes


def _describe_merged_group(spellings: list[str]) -> str:
    """Return how `spellings` were merged into the first. Differences of spacing would not show in quotation marks."""
    kept_spelling, *other_spellings = spellings
    visible_spellings = [spelling for spelling in other_spellings if spelling.split() != kept_spelling.split()]
    if not visible_spellings:
        return f"{quote_text(kept_spelling)} with different spacing"
    return f"{format_names(visible_spellings)} as {quote_text(kept_spelling)}"


def _may_be_number(text: str) -> bool:
    """Return whether `text` is a number under either decimal mark, with any unit."""
    return not np.isnan(parse_number(text)[:2]).all()


def _has_enough_matches(matches: list[bool]) -> bool:
    """Return whether enough sampled values match a type to justify parsing the whole column."""
    return any(matches) and sum(matches) >= _MIN_MATCH_FRACTION * len(matches)


def format_examples(examples: Mapping[str, str]) -> str:
    """Return the first few `examples` with their column names, followed by the names of the other columns."""
    names = list(examples)
    parts = [f"in {quote_text(name)}, {examples[name]}" for name in names[:_MAX_EXAMPLES]]
    if len(names) > _MAX_EXAMPLES:
        parts.append(f"also in {format_names(names[_MAX_EXAMPLES:])}")
    return "; ".join(parts)


def get_only_column(examples: Mapping[str, str]) -> str | None:
    """Return the column name in `examples`, or None unless there is exactly one."""
    return next(iter(examples)) if len(examples) == 1 else None
