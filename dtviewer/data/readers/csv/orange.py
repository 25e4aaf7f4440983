"""Orange's headers: a row of types and a row of flags under the names, or prefixes such as cD#species."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dtviewer.data.inference.numbers import is_number
from dtviewer.data.readers.csv.records import DelimitedText, Record
from dtviewer.data.source_table import ColumnType, Role

ORANGE_MISSING_MARKERS = ("?", "~", ".", "NA", "nan", "NaN")

_STRING_TYPES = ("s", "string", "text")
_COLUMN_TYPES = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), ColumnType.NUMBER),
    **dict.fromkeys(("t", "time"), ColumnType.DATE),
    **dict.fromkeys(("d", "discrete", "categorical", *_STRING_TYPES), ColumnType.VERBATIM_CATEGORY),
}
# In order of precedence, for a column with several flags.
_ROLES = {
    **dict.fromkeys(("ignore", "i", "meta", "m"), Role.IGNORED),
    **dict.fromkeys(("weight", "w"), Role.WEIGHT),
    **dict.fromkeys(("class", "c"), Role.TARGET),
}
_PREFIXED_NAME = re.compile(r"(?P<flag>[cmiw]?)(?P<type>[CDST]?)(?<=\w)#(?P<name>.+)")
_UNESCAPED_SPACE = re.compile(r"(?<!\\) ")
_TILDE_CELL = re.compile(rb"~(?<![^\t\r\n]~)(?![^\t\r\n])")
_DECLARATION_LINE_COUNT = 2


@dataclass(frozen=True)
class OrangeHeader:
    """The column names and what is declared about them, by column index."""

    names: list[str]
    column_types: dict[int, ColumnType]
    roles: dict[int, Role]
    row_count: int = 0  # of the non-blank rows of types and flags
    trailing_blank_count: int = 0  # of the blank header lines after the last non-blank one


def read_orange_header(names: Record, rows: Sequence[Record], *, is_tab_file: bool) -> OrangeHeader | None:
    """Return the header that starts at `names`, or None if it is not Orange's. `rows` are the non-blank records below.

    Either row under the names may be blank. With `is_tab_file`, less evidence is needed.
    """
    if not rows:
        return None
    header = _read_types_and_flags(names, rows, is_tab_file=is_tab_file)
    header = header or _read_flags_only(names, rows, is_tab_file=is_tab_file)
    header = header or _read_prefixes(names)
    if header is None and is_tab_file and _count_lines_between(names, rows[0]) == _DECLARATION_LINE_COUNT:
        return OrangeHeader(names.stripped_cells, {}, {}, trailing_blank_count=_DECLARATION_LINE_COUNT)
    return header


def has_tilde_cell(text: DelimitedText) -> bool:
    """Return whether `text` is a .tab file with a cell of only “~”, one of Orange's missing value markers."""
    return text.is_tab_file and _TILDE_CELL.search(text.data) is not None


def _read_types_and_flags(names: Record, rows: Sequence[Record], *, is_tab_file: bool) -> OrangeHeader | None:
    """Return the header if `rows` start with a row of types, then a row of flags or a blank line."""
    types = rows[0]
    if len(rows) < 2 or not _is_type_row(types):
        return None
    if len(rows) > 2 and _is_flag_row(rows[1]):
        is_certain = is_tab_file and _has_full_role_name(rows[1])
        if is_certain or _do_types_describe(types, rows[2:]):
            return _build_header(names.stripped_cells, types.stripped_cells, rows[1].stripped_cells, row_count=2)
    elif _count_lines_between(types, rows[1]) == 1 and _do_types_describe(types, rows[1:]):
        return _build_header(names.stripped_cells, types.stripped_cells, [], row_count=1, trailing_blank_count=1)
    return None


def _read_flags_only(names: Record, rows: Sequence[Record], *, is_tab_file: bool) -> OrangeHeader | None:
    """Return the header if a blank line and then a row of flags follow `names`."""
    flags = rows[0]
    data_rows = rows[1:]
    if not data_rows or _count_lines_between(names, flags) != 1 or not _is_flag_row(flags):
        return None
    if _do_cells_recur(flags, data_rows) or not (is_tab_file or _has_full_role_name(flags)):
        return None
    return _build_header(names.stripped_cells, [], flags.stripped_cells, row_count=1)


def _read_prefixes(names: Record) -> OrangeHeader | None:
    """Return the header if `names` have prefixes. A single one needs both a flag and a type, unlike C#skill."""
    matches = [_PREFIXED_NAME.fullmatch(name) for name in names.stripped_cells]
    prefixed = list(filter(None, matches))
    if len(prefixed) < 2 and not any(match["flag"] and match["type"] for match in prefixed):
        return None
    bare_names = []
    types = []
    flags = []
    for match, name in zip(matches, names.stripped_cells, strict=True):
        if match:
            bare_names.append(match["name"])
            types.append(match["type"].lower())
            flags.append(match["flag"])
        else:
            bare_names.append(name)
            types.append("")
            flags.append("")
    return _build_header(bare_names, types, flags)


def _build_header(
    names: list[str], types: list[str], flags: list[str], *, row_count: int = 0, trailing_blank_count: int = 0
) -> OrangeHeader:
    """Return the header that the cells `types` and `flags` declare. A list of values declares a category."""
    column_types = {
        index: _COLUMN_TYPES.get(text, ColumnType.VERBATIM_CATEGORY) for index, text in enumerate(types) if text
    }
    roles = {}
    for index, text in enumerate(flags):
        if role := _find_role(text):
            roles[index] = role
    roles |= {index: Role.IGNORED for index, text in enumerate(types) if text in _STRING_TYPES}
    return OrangeHeader(
        names=names,
        column_types=column_types,
        roles=roles,
        row_count=row_count,
        trailing_blank_count=trailing_blank_count,
    )


def _split_items(text: str) -> list[str]:
    """Return the space-separated items of `text`, in which a backslash escapes a space."""
    return [item.replace("\\ ", " ") for item in _UNESCAPED_SPACE.split(text) if item]


def _find_role(flag_cell: str) -> Role | None:
    """Return the role that `flag_cell` gives its column, or None if it gives none."""
    items = _split_items(flag_cell)
    return next((role for flag, role in _ROLES.items() if flag in items), None)


def _is_type_row(row: Record) -> bool:
    """Return whether each cell of `row` is blank, a type name or a space-separated list of values."""
    return all(text in _COLUMN_TYPES or _UNESCAPED_SPACE.search(text) for text in row.non_empty_cells)


def _is_flag_row(row: Record) -> bool:
    """Return whether each cell of `row` is blank, holds only roles, or has a key=value attribute."""
    for text in row.non_empty_cells:
        if "=" in text[1:]:
            continue
        if not all(item in _ROLES for item in _split_items(text)):
            return False
    return True


def _has_full_role_name(flags: Record) -> bool:
    """Return whether `flags` spells out a role. One letter could well be data."""
    return any(len(item) > 1 and item in _ROLES for text in flags.non_empty_cells for item in _split_items(text))


def _do_types_describe(types: Record, data_rows: Sequence[Record]) -> bool:
    """Return whether `types` agrees with `data_rows`, and is not itself data that happens to be c, d or n."""
    if _do_cells_recur(types, data_rows):
        return False
    for index, text in enumerate(types.stripped_cells):
        values = {row.get_cell(index) for row in data_rows}.difference(ORANGE_MISSING_MARKERS, [""])
        if text and text not in _COLUMN_TYPES and not values.issubset(_split_items(text)):
            return False
        if _COLUMN_TYPES.get(text) == ColumnType.NUMBER and values and not any(map(is_number, values)):
            return False
    return True


def _do_cells_recur(row: Record, data_rows: Sequence[Record]) -> bool:
    """Return whether every non-blank cell of `row` occurs again in its column of `data_rows`."""
    for index, text in enumerate(row.stripped_cells):
        if text and not any(data_row.get_cell(index) == text for data_row in data_rows):
            return False
    return True


def _count_lines_between(upper: Record, lower: Record) -> int:
    """Return the number of blank lines between two records, or 0 if `upper` spans several lines."""
    if any("\n" in cell or "\r" in cell for cell in upper.cells):
        return 0
    return lower.line_number - upper.line_number - 1
