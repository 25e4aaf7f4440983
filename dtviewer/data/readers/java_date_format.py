"""Parsing dates by a pattern of Java's SimpleDateFormat, which ARFF files declare.

As in Weka, a field that is out of range is an error, and text after the last field is ignored. Names are English.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

from dtviewer.data.inference.century import expand_year
from dtviewer.data.readers.java_calendar import build_datetime
from dtviewer.data.readers.time_zones import ZONE_EXPRESSION, parse_offset_minutes
from dtviewer.errors import Error
from dtviewer.formatting import quote_text

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_ABBREVIATION_LENGTH = 3
_NUMERIC_LETTERS = frozenset("yYMLwWDdFuHkKhmsS")
_YEAR_LETTERS = frozenset("yY")
_MONTH_LETTERS = frozenset("ML")
_ZONE_LETTERS = frozenset("zZX")
_PATTERN_LETTERS = _NUMERIC_LETTERS | _ZONE_LETTERS | frozenset("GEa")
# Letters that fill the same calendar field as another letter.
_FIELD_ALIASES = {"L": "M", "E": "u", "Z": "z", "X": "z"}
_PATTERN_TOKEN = re.compile(r"(?P<field>([A-Za-z])\2*)|''|'(?P<quoted>(?:[^']|'')*+)'|[^']")


def _number_names(names: str) -> dict[str, int]:
    """Return the 1-based number of each of the space-separated `names`, by full name and by abbreviation."""
    numbers = {name: number for number, name in enumerate(names.split(), 1)}
    return numbers | {name[:_ABBREVIATION_LENGTH]: number for name, number in numbers.items()}


_VALUES_BY_NAME: Mapping[str, Mapping[str, int]] = {
    "M": _number_names(_MONTHS),
    "u": _number_names(_WEEKDAYS),
    "a": {"am": 0, "pm": 1},
    "G": {"ad": 1},  # years BC are outside the supported range
}


@dataclass(frozen=True)
class _Field:
    """A run of `width` equal pattern letters."""

    letter: str
    width: int

    @property
    def key(self) -> str:
        """The letter under which `build_datetime` expects this field's value."""
        return _FIELD_ALIASES.get(self.letter, self.letter)

    @property
    def is_numeric(self) -> bool:
        """Whether the field is written in digits."""
        is_month_name = self.letter in _MONTH_LETTERS and self.width >= _ABBREVIATION_LENGTH
        return self.letter in _NUMERIC_LETTERS and not is_month_name

    def is_two_digit_year(self, text: str) -> bool:
        """Return whether `text` is a year without its century. Under `yyy` or `yyyy`, every year is literal."""
        return self.letter in _YEAR_LETTERS and self.width <= 2 and len(text) == 2


class JavaDateFormat:
    """A compiled `pattern`. Two-digit years lie in the 100 years from `first_year`."""

    def __init__(self, pattern: str, first_year: int) -> None:
        """Raise `Error` if `pattern` has an unknown letter or an unclosed quote."""
        tokens = _tokenize_pattern(pattern)
        expressions = [_build_expression(token, following) for token, following in zip_longest(tokens, tokens[1:])]
        self._regex = re.compile("".join(expressions), re.ASCII)
        self._fields = [token for token in tokens if isinstance(token, _Field)]
        self._first_year = first_year
        self.has_assumed_century = False  # set once a two-digit year has been parsed

    def parse_date(self, text: str) -> datetime | None:
        """Return `text` as a naive datetime, in UTC if it states a zone, or None if it does not fit the pattern."""
        match = self._regex.match(text)
        if match is None:
            return None
        try:
            pairs = zip(self._fields, match.groups(), strict=True)
            return build_datetime({field.key: self._parse_field(field, part) for field, part in pairs})
        except (ValueError, OverflowError):
            return None

    def _parse_field(self, field: _Field, text: str) -> int:
        """Return the value of `field` that `text` spells."""
        if field.is_two_digit_year(text):
            self.has_assumed_century = True
            return expand_year(int(text), self._first_year)
        if field.is_numeric:
            return int(text)
        if field.letter in _ZONE_LETTERS:
            return parse_offset_minutes(text)
        return _VALUES_BY_NAME[field.key][text.lower()]


def _tokenize_pattern(pattern: str) -> list[_Field | str]:
    """Return the fields and the literal texts of `pattern`."""
    tokens: list[_Field | str] = []
    position = 0
    while position < len(pattern):
        match = _PATTERN_TOKEN.match(pattern, position)
        if match is None:
            raise Error(f"The ARFF file's date format {quote_text(pattern)} has a quote that is not closed.")
        position = match.end()
        if match["field"]:
            field = _Field(match["field"][0], len(match["field"]))
            if field.letter not in _PATTERN_LETTERS:
                raise Error(
                    f"The ARFF file's date format {quote_text(pattern)} has the unknown letter “{field.letter}”."
                )
            tokens.append(field)
        else:
            literal = match["quoted"] or match[0]
            tokens.append(literal.replace("''", "'"))
    return tokens


def _build_expression(token: _Field | str, following: _Field | str | None) -> str:
    """Return the regular expression for `token`, with one capturing group if it is a field."""
    if isinstance(token, str):
        return re.escape(token)
    if token.is_numeric:
        # The width counts only where it must separate adjacent numbers, as in yyyyMMdd.
        is_adjacent = isinstance(following, _Field) and following.is_numeric
        value = rf"\d{{1,{token.width}}}+" if is_adjacent else r"\d++"
    elif token.letter in _ZONE_LETTERS:
        value = f"(?>(?i:{ZONE_EXPRESSION}))"
    else:
        alternatives = sorted(_VALUES_BY_NAME[token.key], key=len, reverse=True)
        value = f"(?>(?i:{'|'.join(alternatives)}))"
    return rf"[ \t]*+({value})"
