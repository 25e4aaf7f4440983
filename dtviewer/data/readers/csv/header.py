"""Finding the column names among the first records of a file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dtviewer.data.inference.categories import fold_text, normalize_unicode
from dtviewer.data.inference.dates import is_date
from dtviewer.data.inference.durations import is_duration
from dtviewer.data.inference.missing import DEFAULT_MISSING_MARKERS, PLACEHOLDERS
from dtviewer.data.inference.numbers import is_number
from dtviewer.data.readers.csv.records import Record

COMMENT_PREFIXES = ("#", "```", "//", "sep=")
_SAMPLE_ROWS = 30
_MAX_PROBED_COLUMNS = 20
_PLAUSIBLE_YEARS = range(1900, 2101)
_YEAR_DIGITS = 4
_MIN_MULTI_CELL_FRACTION = 0.25
_MAX_METADATA_CELLS = 2  # a key and its value
_BLANK_LINE_SEARCH_RECORDS = 10
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")


def is_number_or_date(text: str) -> bool:
    """Return whether `text` parses as a number or a date."""
    return is_number(text) or is_date(text)


@dataclass(frozen=True)
class _HeaderStats:
    """How a record compares with those below it, in numbers of columns."""

    label_count: int  # a word above numbers or dates
    values: list[str]  # a number or date above others
    recurring_count: int  # a word that comes again below
    unique_count: int  # a word above other words

    @staticmethod
    def from_records(
        record: Record, records_below: Sequence[Record], column_count: int | None = None
    ) -> "_HeaderStats":
        """Compare the first `column_count` cells of `record` with their columns in `records_below`. None means all."""
        other_records = [other for other in records_below if other.stripped_cells != record.stripped_cells]
        label_count = 0
        values = []
        recurring_count = 0
        unique_count = 0
        for column_index, text in enumerate(record.stripped_cells[:column_count]):
            if text in DEFAULT_MISSING_MARKERS or text in PLACEHOLDERS:
                continue
            cells_below = (other.get_cell(column_index) for other in other_records)
            cells = [cell for cell in cells_below if cell not in DEFAULT_MISSING_MARKERS]
            sample = cells[:_SAMPLE_ROWS]
            other_cells = [cell for cell in sample if not is_number_or_date(cell)]
            value_count = len(sample) - len(other_cells)
            duration_count = sum(map(is_duration, other_cells))
            # Times of day above numbers are names, as in a table with a column for each hour.
            is_among_durations = is_duration(text) and 2 * duration_count > len(sample)
            if is_among_durations or (is_number_or_date(text) and 2 * value_count >= len(sample)):
                values.append(text)
            elif text in cells:
                recurring_count += 1
            elif 2 * (value_count + duration_count) > len(sample):
                label_count += 1
            else:
                unique_count += 1
        return _HeaderStats(
            label_count=label_count, values=values, recurring_count=recurring_count, unique_count=unique_count
        )

    @property
    def is_header(self) -> bool:
        """Whether the record is more likely a header than data."""
        if self.label_count:
            return self.label_count >= len(self.values) or not self.recurring_count
        if self.values:
            return not self.recurring_count and self._are_values_names
        return self.recurring_count <= self.unique_count

    @property
    def _are_values_names(self) -> bool:
        """Whether the values are consecutive years, or the 0, 1, 2… that programs write for unnamed columns."""
        if len(self.values) < 2 or not all(value.isdecimal() and len(value) <= _YEAR_DIGITS for value in self.values):
            return False
        numbers = list(map(int, self.values))
        is_consecutive = all(after == before + 1 for before, after in pairwise(numbers))
        are_column_indices = numbers[0] == 0 and len(numbers) > 2
        return is_consecutive and (numbers[0] in _PLAUSIBLE_YEARS or are_column_indices)


def find_table_start(records: list[Record], known_names: Collection[str]) -> tuple[int, bool]:
    """Return the index of the table's first record among the non-blank `records`, and whether it is a header."""
    if known_names:
        known_keys = set(map(fold_text, known_names))
        match_counts = []
        for record in records:
            matched_keys = known_keys.intersection(map(fold_text, record.non_empty_cells))
            match_counts.append(len(matched_keys))
        if max(match_counts):
            return match_counts.index(max(match_counts)), True
    cell_count, non_empty_count = _measure_typical_row(records)
    last_index = len(records) - 1
    non_title_indices = (
        index for index in range(last_index) if not _is_title(records[index], cell_count, non_empty_count)
    )
    first_index = next(non_title_indices, last_index)
    non_metadata_indices = (
        index for index in range(first_index, last_index) if not _may_precede_header(records, index, non_empty_count)
    )
    candidate_index = next(non_metadata_indices, first_index)
    if candidate_index > first_index:
        # Export details and group names are skipped only for a line that is clearly the header.
        stats = _compute_stats(records, candidate_index)
        is_as_full = len(records[candidate_index].non_empty_cells) >= len(records[first_index].non_empty_cells)
        if stats.is_header and not stats.recurring_count and is_as_full:
            return candidate_index, True
    if _is_group_name_row(records, first_index):
        return first_index + 1, True
    return first_index, _compute_stats(records, first_index).is_header


def _compute_stats(records: list[Record], index: int) -> _HeaderStats:
    """Compare `records[index]` with the records below it."""
    return _HeaderStats.from_records(records[index], records[index + 1 :])


def _measure_typical_row(records: list[Record]) -> tuple[int, int]:
    """Return the most common cell count of `records`, and the maximum number of non-empty cells in such a record."""
    candidates = [record for record in records if not record.non_empty_cells[0].startswith(COMMENT_PREFIXES)]
    if not candidates:
        candidates = records
    # Titles have one cell, so records with more decide the cell count unless they are rare.
    multi_cell_records = [record for record in candidates if len(record.cells) > 1]
    if len(multi_cell_records) > _MIN_MULTI_CELL_FRACTION * len(candidates):
        candidates = multi_cell_records
    frequencies = Counter(len(record.cells) for record in reversed(candidates))  # a tie goes to the later record
    [(cell_count, _)] = frequencies.most_common(1)
    non_empty_count = max(len(record.non_empty_cells) for record in candidates if len(record.cells) == cell_count)
    return cell_count, non_empty_count


def _is_group_name_row(records: list[Record], index: int) -> bool:
    """Return whether `records[index]` names groups of columns, above the header.

    If the next record resembles those below it, `records[index]` is instead a header with empty cells.
    """
    if index + 2 >= len(records) or len(records[index].non_empty_cells) >= len(records[index + 1].non_empty_cells):
        return False
    header_stats = _compute_stats(records, index + 1)
    first_row_stats = _compute_stats(records, index + 2)
    if header_stats.values or header_stats.recurring_count:
        return False
    does_first_row_recur = first_row_stats.recurring_count > 0 and not first_row_stats.unique_count
    return header_stats.label_count > 0 or does_first_row_recur


def _is_title(record: Record, cell_count: int, non_empty_count: int) -> bool:
    """Return whether `record` is a comment or a title, given the cell counts of a typical row."""
    if record.non_empty_cells[0].startswith(COMMENT_PREFIXES) and len(record.cells) != cell_count:
        return True
    has_unnamed_index = non_empty_count == 2 and len(record.cells) == cell_count and not record.stripped_cells[0]
    return len(record.non_empty_cells) == 1 and non_empty_count > 1 and not has_unnamed_index


def _may_precede_header(records: list[Record], index: int, non_empty_count: int) -> bool:
    """Return whether `records[index]` could be metadata above the header."""
    cells = records[index].non_empty_cells
    has_few_distinct_cells = 2 * len(set(cells)) <= non_empty_count
    if cells[0].startswith("# ") or cells[0].endswith(":") or has_few_distinct_cells:
        return True
    nearby_records = records[index : index + _BLANK_LINE_SEARCH_RECORDS]
    blank_line_follows = any(after.line_number > before.line_number + 1 for before, after in pairwise(nearby_records))
    return len(cells) < non_empty_count and len(cells) <= _MAX_METADATA_CELLS and blank_line_follows


def is_units_row(record: Record, records_below: Sequence[Record]) -> bool:
    """Return whether `record`, which follows the header, gives units such as “mm” or “(kg)”."""
    if not records_below:
        return False
    if _HeaderStats.from_records(record, records_below, _MAX_PROBED_COLUMNS).values:  # as nearly every table has
        return False
    stats = _HeaderStats.from_records(record, records_below)
    if stats.values or stats.recurring_count or not stats.label_count + stats.unique_count:
        return False
    if all(_BRACKETED.fullmatch(text) or text in PLACEHOLDERS for text in record.non_empty_cells):
        return True
    min_label_count = 2 if stats.unique_count or len(record.non_empty_cells) == len(record.cells) else 1
    return stats.label_count >= min_label_count


def make_unique_column_names(headers: Sequence[str], known_names: Collection[str]) -> list[str]:
    """Return a unique name for each of `headers`. One that matches any of `known_names` takes that spelling."""
    single_spaced = [" ".join(name.split()) for name in headers]
    normalized = [normalize_unicode(name) for name in single_spaced]
    unmatched_names = {fold_text(name): name for name in set(known_names).difference(normalized)}
    for index, name in enumerate(normalized):
        if name not in known_names:
            normalized[index] = unmatched_names.get(fold_text(name), name)
    reserved = set(normalized)
    names: dict[str, None] = {}
    duplicate_counts = Counter[str]()
    for position, name in enumerate(normalized, 1):
        stem = name or f"Column {position}"
        candidate = stem
        while candidate in names or (candidate != name and candidate in reserved):
            duplicate_counts[stem] += 1
            candidate = f"{stem} ({duplicate_counts[stem] + 1})"
        names[candidate] = None
    return list(names)
