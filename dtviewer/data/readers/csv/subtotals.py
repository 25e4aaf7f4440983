"""Finding rows of totals among a table's rows, by their labels and by their sums."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.cells import Cells, Mask, RawColumn, select_column_rows
from dtviewer.data.inference.numbers import NumberCandidates, is_number
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv.block_sums import BlockSums, match_block_sums, match_overall_sum
from dtviewer.data.readers.csv.total_labels import TotalLabels, find_total_labels
from dtviewer.data.source_table import ImportNote, ImportNoteAction
from dtviewer.formatting import format_count, format_list, quote_text

_SumMatcher = Callable[[NDArray[np.float64], Mask], BlockSums]

_MAX_INSPECTED_COLUMNS = 50  # from the left, where labels and their numbers are
_MAX_BLANK_LABEL_COLUMNS = 5
_MAX_EXAMPLES = 3
_MAX_MAGNITUDE = 1e100  # so that no sum overflows
_SAMPLE_VALUE_COUNT = 20
_SAMPLE_ROW_COUNT = 200
_MIN_MAGNITUDE_RATIO = 1.5  # of candidates to other rows, below which a long column is not summed
_MIN_RATIO_PER_ROOT_TERM = 0.2
_MIN_MATCH_FRACTION = 0.6  # of the candidates, for a column to count as summed
# The terms that the sums need, so as not to be chance.
_MIN_TERMS_WITH_LABEL = 2
_MIN_TERMS_WITHOUT_LABEL = 4
_MIN_TERMS_FOR_WEAK_EVIDENCE = 7  # if the sums are small, or are in under half of the numeric columns
_MIN_UNLIKELY_SUM = 10


def skip_total_rows(
    columns: dict[str, RawColumn], options: ReadOptions, delimiter: str
) -> tuple[dict[str, RawColumn], list[ImportNote]]:
    """Return `columns` without their rows of totals, and notes on those rows and on any that are in doubt.

    Rows in doubt are skipped only if `options.footer` is "skip".
    """
    if options.footer == "keep" or not columns:
        return columns, []
    finder = _TotalFinder(list(islice(columns.values(), _MAX_INSPECTED_COLUMNS)), options.decimal, delimiter)
    total_mask = finder.find_totals()
    doubtful_mask = finder.find_doubtful_totals(total_mask)
    notes = []
    if options.footer == "skip":
        total_mask |= doubtful_mask
    elif doubtful_mask.any():
        row_count = format_count(int(doubtful_mask.sum()), "row")
        labels = finder.list_labels(doubtful_mask)
        text = f"Kept {row_count} that may hold totals, although the other rows do not add up to them: {labels}."
        notes.append(ImportNote(text, ImportNoteAction("Skip them", replace(options, footer="skip")), is_warning=True))
    if not total_mask.any() or total_mask.all():
        return columns, notes
    text = f"Skipped {format_count(int(total_mask.sum()), 'row')} of totals: {finder.list_labels(total_mask)}."
    notes.append(ImportNote(text, ImportNoteAction("Keep them", replace(options, footer="keep")), is_warning=True))
    return {name: select_column_rows(column, ~total_mask) for name, column in columns.items()}, notes


class _TotalFinder:
    """Tests sets of candidate rows. Numbers are parsed and summed only for candidates that are large enough."""

    def __init__(self, columns: Sequence[RawColumn], decimal_mark: str | None, delimiter: str) -> None:
        self._decimal_mark = decimal_mark
        self._default_decimal_mark = "," if delimiter == ";" else "."
        first_column = columns[0]
        self._row_count = len(first_column.codes if isinstance(first_column, Cells) else first_column)
        self._text_columns: list[Cells] = []
        self._numeric_columns: list[RawColumn] = []
        self._labelled_columns: list[tuple[Cells, TotalLabels]] = []
        for column in columns:
            is_numeric = not isinstance(column, Cells) or _holds_numbers(column)
            if is_numeric:
                self._numeric_columns.append(column)
            # A first column of years or of serial numbers holds labels too.
            if isinstance(column, Cells) and (column is first_column or not is_numeric):
                self._text_columns.append(column)
                if labels := find_total_labels(column):
                    self._labelled_columns.append((column, labels))
        self._parsed_columns: dict[int, NDArray[np.float64]] = {}

    def find_totals(self) -> Mask:
        """Return which rows hold totals, shape (row_count,)."""
        possible_mask = self._combine_masks([labels.possible for _, labels in self._labelled_columns])
        certain_mask = self._combine_masks([labels.certain for _, labels in self._labelled_columns])
        proven_masks = [certain_mask]
        if possible_mask.any():
            bare_mask = self._combine_masks([labels.bare for _, labels in self._labelled_columns])
            incomplete_mask = possible_mask & self._combine_masks(self._blank_masks)
            # A category such as “Total loss” would break the blocks, so the candidates are also tried without it.
            for candidate_mask in (possible_mask, bare_mask | certain_mask, incomplete_mask | certain_mask):
                proven_masks.append(self._prove_sums(candidate_mask, _MIN_TERMS_WITH_LABEL) | certain_mask)
            proven_masks.append(self._prove_sums(bare_mask, _MIN_TERMS_WITHOUT_LABEL, match_overall_sum) | certain_mask)
        labelled_mask = max(proven_masks, key=np.count_nonzero)
        proven_masks = [labelled_mask]
        for blank_mask in self._blank_masks:
            if (blank_mask & ~labelled_mask).any():
                proven_mask = self._prove_sums(blank_mask | labelled_mask, _MIN_TERMS_WITHOUT_LABEL)
                proven_masks.append(proven_mask | labelled_mask)
        return max(proven_masks, key=np.count_nonzero)

    def find_doubtful_totals(self, total_mask: Mask) -> Mask:
        """Return the rows outside `total_mask` that are labelled like totals, and are unlike the other rows."""
        doubtful_mask = np.zeros(self._row_count, bool)
        for _, labels in self._labelled_columns:
            candidate_mask = labels.possible & ~total_mask
            bare_rows = np.flatnonzero(labels.bare & candidate_mask)
            if not candidate_mask.any():
                continue
            if bare_rows.tolist() == [self._row_count - 1]:
                doubtful_mask[-1] = True
            elif self._are_outstanding(candidate_mask, ~candidate_mask & ~total_mask):
                doubtful_mask |= candidate_mask
        return doubtful_mask

    def list_labels(self, row_mask: Mask) -> str:
        """Return the labels of the first few rows in `row_mask`. A row without one is given by its number."""
        rows = np.flatnonzero(row_mask)
        descriptions = []
        for row in rows[:_MAX_EXAMPLES].tolist():
            texts = [cells.values[cells.codes[row]] for cells, labels in self._labelled_columns if labels.possible[row]]
            descriptions.append(quote_text(texts[0]) if texts else f"unlabelled row {row + 1:,}")
        return format_list(descriptions, len(rows))

    @cached_property
    def _blank_masks(self) -> list[Mask]:
        """The blank rows of each of the first text columns in which they are a minority."""
        masks = []
        for cells in self._text_columns[:_MAX_BLANK_LABEL_COLUMNS]:
            if "" in cells.values:
                blank_mask = cells.codes == cells.values.index("")
                if 2 * np.count_nonzero(blank_mask) <= self._row_count:
                    masks.append(blank_mask)
        return masks

    def _combine_masks(self, masks: Sequence[Mask]) -> Mask:
        """Return the disjunction of `masks`, which selects no row if there are none."""
        return np.logical_or.reduce(masks) if masks else np.zeros(self._row_count, bool)

    def _prove_sums(
        self, candidate_mask: Mask, min_term_count: int, match_sums: _SumMatcher = match_block_sums
    ) -> Mask:
        """Return the candidates that hold sums, or none unless most do and the sums have `min_term_count` terms."""
        proven_mask = np.zeros(self._row_count, bool)
        rows = np.flatnonzero(candidate_mask)
        if not 0 < len(rows) < self._row_count:
            return proven_mask
        sample_rows = _sample_rows(rows)
        other_rows = _sample_rows(np.flatnonzero(~candidate_mask))
        # Even terms of both signs give sums that grow with the square root of their count.
        min_ratio = max(_MIN_MAGNITUDE_RATIO, _MIN_RATIO_PER_ROOT_TERM * math.sqrt(self._row_count / len(rows)))
        filled_column_count = 0
        summed_column_count = 0
        term_count = 0
        max_magnitude = 0.0
        for column_index, column in enumerate(self._numeric_columns):
            magnitude = self._compute_magnitude(column, sample_rows)
            if not magnitude:
                continue
            filled_column_count += 1
            is_long = self._row_count > _SAMPLE_ROW_COUNT
            if is_long and magnitude < min_ratio * self._compute_magnitude(column, other_rows):
                continue
            sums = match_sums(self._get_numbers(column_index), candidate_mask)
            if sums.term_count and sums.is_sum.mean() >= _MIN_MATCH_FRACTION:
                proven_mask[rows[sums.is_sum]] = True
                summed_column_count += 1
                term_count += sums.term_count
                max_magnitude = max(max_magnitude, magnitude)
        if 2 * summed_column_count < filled_column_count or max_magnitude < _MIN_UNLIKELY_SUM:
            min_term_count = _MIN_TERMS_FOR_WEAK_EVIDENCE
        return proven_mask if term_count >= min_term_count else np.zeros_like(proven_mask)

    def _are_outstanding(self, candidate_mask: Mask, other_mask: Mask) -> bool:
        """Return whether, in at least half of their numeric columns, most candidates exceed every other row."""
        rows = _sample_rows(np.flatnonzero(candidate_mask))
        other_rows = _sample_rows(np.flatnonzero(other_mask))
        results = []
        for column in self._numeric_columns:
            numbers = self._parse_rows(column, rows)
            other_numbers = self._parse_rows(column, other_rows)
            if np.isfinite(numbers).any() and np.isfinite(other_numbers).any():
                results.append(np.nanmedian(numbers) > _MIN_MAGNITUDE_RATIO * np.nanmax(np.abs(other_numbers)))
        return bool(results) and 2 * sum(results) >= len(results)

    def _compute_magnitude(self, column: RawColumn, rows: NDArray[np.intp]) -> float:
        """Return the mean absolute number of `column` in `rows`, counting a missing one as 0."""
        return float(np.abs(np.nan_to_num(self._parse_rows(column, rows))).mean())

    def _get_numbers(self, column_index: int) -> NDArray[np.float64]:
        """Return every row of the numeric column at `column_index`, which is parsed on first use."""
        if column_index not in self._parsed_columns:
            column = self._numeric_columns[column_index]
            self._parsed_columns[column_index] = self._parse_rows(column, np.arange(self._row_count))
        return self._parsed_columns[column_index]

    def _parse_rows(self, column: RawColumn, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return `rows` of `column` as numbers, with NaN for text and for a number too large to sum."""
        if isinstance(column, Cells):
            used_codes, codes = np.unique(column.codes[rows], return_inverse=True)
            candidates = NumberCandidates.from_texts([column.values[code].strip() for code in used_codes.tolist()])
            decimal_mark = self._decimal_mark or candidates.detected_decimal_mark or self._default_decimal_mark
            numbers = candidates.values_by_decimal_mark[decimal_mark][codes]
        else:
            numbers = column[rows].astype(np.float64)
        return np.where(np.abs(numbers) < _MAX_MAGNITUDE, numbers, np.nan)


def _holds_numbers(cells: Cells) -> bool:
    """Return whether most of a sample of the distinct, non-empty values of `cells` are numbers."""
    stride = len(cells.values) // _SAMPLE_VALUE_COUNT + 1
    texts = list(filter(None, map(str.strip, cells.values[::stride])))
    return 2 * sum(map(is_number, texts)) > len(texts)


def _sample_rows(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return at most `_SAMPLE_ROW_COUNT` evenly spaced elements of `rows`."""
    return rows[:: len(rows) // _SAMPLE_ROW_COUNT + 1]
