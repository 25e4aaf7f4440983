"""The 100-year window in which a two-digit year lies.

The window depends on neither the clock nor the column's values, so a cell is the same date in every file.
"""

import re
from collections.abc import Mapping

from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import ImportNote, ImportNoteAction
from dtviewer.errors import Error
from dtviewer.formatting import format_list, quote_text

DEFAULT_FIRST_YEAR = 1940
BIRTH_FIRST_YEAR = 1930
FUTURE_FIRST_YEAR = 1969

_WINDOW_YEARS = 100
_MIN_FIRST_YEAR = 1000
_MAX_FIRST_YEAR = 9900  # its window ends in 9999, the last supported year
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2})")
_NON_LETTERS = re.compile(r"[\W\d_]+")
_BIRTH_NAME = re.compile(
    r"\b(?:born|dob|d o b|bday|bdate)\b|birth|geburt|geboren|geboorte|naissance|nacimiento|nascimento|nascita"
    r"|рожден|出生|生年月日|생년월일"
)
_FUTURE_NAME = re.compile(r"\b(?:due(?:date)?|until|deadline|exp ?date|renewal|fällig\w*|échéance)\b|\bmatur|expir")


def choose_first_year(column_name: object, options: ReadOptions) -> int:
    """Return `options.first_year`, or the default for `column_name` if that is None."""
    if options.first_year is not None:
        return options.first_year
    spaced_name = _CAMEL_CASE_BOUNDARY.sub(" ", str(column_name))
    words = _NON_LETTERS.sub(" ", spaced_name).casefold()
    if _FUTURE_NAME.search(words):
        return FUTURE_FIRST_YEAR
    if _BIRTH_NAME.search(words):
        return BIRTH_FIRST_YEAR
    return DEFAULT_FIRST_YEAR


def expand_year(two_digit_year: int, first_year: int) -> int:
    """Return the year that ends in `two_digit_year` among the 100 years from `first_year`."""
    return first_year + (two_digit_year - first_year) % _WINDOW_YEARS


def check_first_year(first_year: object) -> None:
    """Raise `Error` unless `first_year` is None or an integer whose window has only four-digit years."""
    if first_year is None:
        return
    if not isinstance(first_year, int) or not _MIN_FIRST_YEAR <= first_year <= _MAX_FIRST_YEAR:
        year_range = f"from {_MIN_FIRST_YEAR} to {_MAX_FIRST_YEAR}"
        raise Error(f"The first year option takes a year {year_range}, not {quote_text(first_year)}.")


def parse_first_year(text: str) -> int:
    """Return the year that `text` spells. Raise `Error` if it is not a valid first year."""
    is_year = re.fullmatch(r"\s*\d{4}\s*", text) is not None
    first_year = int(text) if is_year else text
    check_first_year(first_year)
    return int(text)


def build_century_notes(first_years: Mapping[str, int]) -> list[ImportNote]:
    """Return one note on the windows assumed for the columns in `first_years`, or no note if it is empty."""
    if not first_years:
        return []
    windows = [f"{year} to {year + _WINDOW_YEARS - 1} in {quote_text(name)}" for name, year in first_years.items()]
    text = f"The century of two-digit years was assumed: they are read as {format_list(windows)}."
    column = next(iter(first_years)) if len(first_years) == 1 else None
    return [ImportNote(text, ImportNoteAction("Change the century"), column)]
