"""Notes on columns whose numbers may mislead: sentinels, codes, long identifiers and ambiguous durations."""

from collections.abc import Iterator, Mapping
from functools import partial

from dtviewer.data.inference.codes import is_code_column
from dtviewer.data.inference.durations import has_two_fields
from dtviewer.data.inference.identifiers import may_be_long_identifier
from dtviewer.data.inference.sentinels import find_table_sentinels
from dtviewer.data.preprocessing.steps import ColumnId, SetMissingNumbers
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import retype_columns
from dtviewer.formatting import format_count, format_display_number, format_list, format_names, quote_text
from dtviewer.text.diagnostics.table_notes import Note, NoteAction, create_role_action

_NumbersById = Mapping[ColumnId, tuple[float, ...]]

_MAX_SENTINEL_QUESTIONS = 3  # with more columns in doubt, one note covers them all
# By a duration type: how it reads two fields, the other type, and the label of the action that sets the other.
_DURATION_READINGS = {
    ColumnType.DURATION: ("hours and minutes", ColumnType.MINUTE_DURATION, "Read as minutes and seconds"),
    ColumnType.MINUTE_DURATION: ("minutes and seconds", ColumnType.DURATION, "Read as hours and minutes"),
}


def iterate_number_notes(document: Document) -> Iterator[Note]:
    """Yield the notes on the numeric columns that the model uses. They follow the pipeline, and so outlast saving."""
    table_state = document.table_state
    ignored_names = set(document.config.ignored_columns)
    source_ids = set(document.table.frame.columns)
    numeric_columns = {
        column_id: name
        for column_id, name in table_state.columns.items()
        if column_id in source_ids
        and name not in ignored_names
        and table_state.get_column_type(column_id) is ColumnType.NUMBER
    }
    yield from _iterate_sentinel_notes(document, numeric_columns)
    yield from _iterate_code_notes(document, numeric_columns)
    yield from _iterate_duration_notes(document, numeric_columns)


def _iterate_sentinel_notes(document: Document, columns: Mapping[ColumnId, str]) -> Iterator[Note]:
    """Yield the notes on sentinels: those read as missing, those that the user kept, and those still undecided."""
    missing_numbers = {}
    kept_numbers = {}
    undecided_numbers = {}
    sentinels_by_id = find_table_sentinels(document.table)
    for column_id in columns:
        chosen_numbers = document.pipeline.get_state(column_id).missing_numbers
        detected_numbers = [sentinel.number for sentinel in sentinels_by_id.get(column_id, ())]
        other_numbers = tuple(number for number in detected_numbers if number not in (chosen_numbers or ()))
        if chosen_numbers:
            missing_numbers[column_id] = chosen_numbers
        if other_numbers and chosen_numbers == ():
            kept_numbers[column_id] = other_numbers
        elif other_numbers:
            undecided_numbers[column_id] = other_numbers
    if missing_numbers:
        text = f"Read as a code for a missing value: {_describe_numbers(document, missing_numbers)}."
        yield Note(text, (_create_keep_action(missing_numbers),), is_high_priority=True)
    if kept_numbers:
        text = f"Kept as a real value: {_describe_numbers(document, kept_numbers)}."
        yield Note(text, (_create_missing_action(kept_numbers),))
    questions = [{column_id: numbers} for column_id, numbers in undecided_numbers.items()]
    if len(questions) > _MAX_SENTINEL_QUESTIONS:
        questions = [undecided_numbers]
    for numbers_by_id in questions:
        text = f"Used as a number, but may be a code for a missing value: {_describe_numbers(document, numbers_by_id)}."
        yield Note(text, (_create_missing_action(numbers_by_id),), is_warning=True)


def _describe_numbers(document: Document, numbers_by_id: _NumbersById) -> str:
    """Return the first few numbers, each with its column and the count of rows that hold it."""
    sentinels_by_id = find_table_sentinels(document.table)
    descriptions = []
    for column_id, numbers in numbers_by_id.items():
        row_counts = {sentinel.number: sentinel.row_count for sentinel in sentinels_by_id.get(column_id, ())}
        for number in numbers:
            description = f"{format_display_number(number)} in {quote_text(document.pipeline.get_name(column_id))}"
            if number in row_counts:
                description += f" ({format_count(row_counts[number], 'row')})"
            descriptions.append(description)
    return format_list(descriptions)


def _create_missing_action(numbers_by_id: _NumbersById) -> NoteAction:
    """Return the action that adds `numbers_by_id` to each column's missing numbers."""

    def add_missing_numbers(document: Document) -> Document:
        pipeline = document.pipeline
        for column_id, numbers in numbers_by_id.items():
            all_numbers = {*numbers, *(pipeline.get_state(column_id).missing_numbers or ())}
            pipeline = pipeline.set_step(SetMissingNumbers(column_id, tuple(sorted(all_numbers))))
        return document.set_pipeline(pipeline)

    return NoteAction("Read as missing", add_missing_numbers)


def _create_keep_action(numbers_by_id: _NumbersById) -> NoteAction:
    """Return the action that makes every number of the columns in `numbers_by_id` a real value."""

    def clear_missing_numbers(document: Document) -> Document:
        pipeline = document.pipeline
        for column_id in numbers_by_id:
            pipeline = pipeline.set_step(SetMissingNumbers(column_id, ()))
        return document.set_pipeline(pipeline)

    return NoteAction("Keep as numbers", clear_missing_numbers)


def _iterate_code_notes(document: Document, columns: Mapping[ColumnId, str]) -> Iterator[Note]:
    """Yield the notes on codes and identifiers that are attributes, and whose type the user has not set."""
    code_names = []
    identifier_names = []
    for column_id, name in columns.items():
        series = document.table.frame[column_id]
        if document.pipeline.get_state(column_id).column_type:
            continue
        if is_code_column(series):
            code_names.append(name)
        elif may_be_long_identifier(series):
            identifier_names.append(name)
    if names := [name for name in code_names if document.get_role(name) is Role.USED]:
        retype_codes = partial(retype_columns, column_types=dict.fromkeys(names, ColumnType.CATEGORY))
        text = f"The numbers in {format_names(names)} look like codes, but are split at thresholds like quantities."
        yield Note(text, (NoteAction("Read as categories", retype_codes),), is_high_priority=True)
    if names := [name for name in identifier_names if document.get_role(name) is Role.USED]:
        text = f"The long numbers in {format_names(names)} are used as Unix timestamps, but may be identifiers."
        yield Note(text, (create_role_action("Exclude", names, Role.IGNORED),), is_high_priority=True)


def _iterate_duration_notes(document: Document, columns: Mapping[ColumnId, str]) -> Iterator[Note]:
    """Yield a note for each way in which durations such as 1:30 are read."""
    examples_by_type: dict[ColumnType, dict[str, str]] = {column_type: {} for column_type in _DURATION_READINGS}
    for column_id, name in columns.items():
        column_type = document.table_state.get_input_type(column_id)
        if not column_type.is_duration:
            continue
        texts = document.table.verbatim_columns.get(column_id, document.table.frame[column_id])
        if texts.dtype != "category":
            continue
        if example := next(filter(has_two_fields, map(str, texts.cat.categories)), None):
            examples_by_type[column_type][name] = example
    for column_type, examples in examples_by_type.items():
        if examples:
            reading, other_type, label = _DURATION_READINGS[column_type]
            example = quote_text(next(iter(examples.values())))
            text = f"In {format_names(list(examples))}, times such as {example} are read as {reading}."
            retype_durations = partial(retype_columns, column_types=dict.fromkeys(examples, other_type))
            yield Note(text, (NoteAction(label, retype_durations),))
