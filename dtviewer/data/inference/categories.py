"""Normalising text into categories: one for each value, however it was spelled."""

import unicodedata
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

from dtviewer.data.cells import MAX_NORMALIZED_VALUES, Cells
from dtviewer.data.inference.letter_case import is_case_significant, is_letter_code
from dtviewer.data.inference.missing import get_category_missing_markers
from dtviewer.data.options import ReadOptions


@dataclass(frozen=True, eq=False)
class MergedSpellings:
    """A column after its spellings were merged. Each group lists its commonest spelling first."""

    cells: Cells
    merged_groups: list[list[str]]
    separate_groups: list[list[str]]  # codes that differ only in letter case, and were not merged


def normalize_unicode(text: str) -> str:
    """Return `text` in Unicode normalisation form C."""
    return unicodedata.normalize("NFC", text)


def fold_text(text: str) -> str:
    """Return `text` without differences of case, width or spacing, a final full stop or an integer's “.0”."""
    return _strip_formatting(unicodedata.normalize("NFKC", text).casefold())


def normalize_spelling(text: str) -> str:
    """Return `text` as `fold_text` does, but with its letter case."""
    return _strip_formatting(unicodedata.normalize("NFKC", text))


def _strip_formatting(text: str) -> str:
    """Return `text` with single spaces, and without a final full stop or a whole number's “.0”."""
    key = " ".join(text.split())
    if key.endswith(".0") and key[:-2].lstrip("-").isdigit():
        return key[:-2]
    return key.removesuffix(".") or key


def clear_missing_markers(
    cells: Cells, options: ReadOptions, extra_markers: Set[str] = frozenset()
) -> tuple[Cells, list[str]]:
    """Return `cells` with the missing markers emptied, and the sorted markers that occurred."""
    markers = get_category_missing_markers(cells.values, options) | extra_markers
    present_markers = markers.intersection(cells.values) - {""}
    if not present_markers:
        return cells, []
    values = ["" if value in present_markers else value for value in cells.values]
    return cells.with_values(values), sorted(present_markers)


def merge_spellings(cells: Cells, *, ignore_case: bool = False) -> MergedSpellings:
    """Give each value of `cells` its commonest spelling.

    Codes that letter case distinguishes stay separate, unless `ignore_case` is true.
    """
    if len(cells.values) > MAX_NORMALIZED_VALUES:  # identifiers or free text, where letter case may well matter
        return MergedSpellings(cells, [], [])
    groups = _find_variant_groups(cells)
    separate_groups: list[list[str]] = []
    if not ignore_case:
        groups, separate_groups = _split_case_sensitive_groups(groups, cells.values)
    commonest_spellings = {spelling: group[0] for group in groups for spelling in group}
    spellings = [normalize_unicode(commonest_spellings.get(value, value)) for value in cells.values]
    return MergedSpellings(cells.with_values(spellings), groups, separate_groups)


def _find_variant_groups(cells: Cells) -> list[list[str]]:
    """Return each group of two or more values with the same `fold_text` key, its commonest spelling first."""
    keys = list(map(fold_text, cells.values))
    if len(set(keys)) == len(keys):
        return []
    row_counts = dict(zip(cells.values, cells.value_counts.tolist(), strict=True))
    groups = defaultdict(list)
    for key, value in zip(keys, cells.values, strict=True):
        groups[key].append(value)
    return [sorted(group, key=lambda value: (-row_counts[value], value)) for group in groups.values() if len(group) > 1]


def _split_case_sensitive_groups(groups: list[list[str]], values: list[str]) -> tuple[list[list[str]], list[list[str]]]:
    """Return the groups that are still to be merged, and the groups of codes that letter case keeps separate."""
    merged_groups: list[list[str]] = []
    separate_groups = []
    for group in groups:
        by_case = defaultdict(list)
        for spelling in group:
            by_case[normalize_spelling(spelling)].append(spelling)
        if len(by_case) > 1 and all(map(is_letter_code, by_case)):
            separate_groups.append([spellings[0] for spellings in by_case.values()])
            merged_groups.extend(spellings for spellings in by_case.values() if len(spellings) > 1)
        else:
            merged_groups.append(group)
    if not separate_groups:
        return groups, []
    code_groups = [list(map(normalize_spelling, group)) for group in separate_groups]
    if is_case_significant(code_groups, list(map(normalize_spelling, values))):
        return merged_groups, separate_groups
    return groups, []
