"""Which words in a column stand for a missing value."""

from dtviewer.data.options import ReadOptions

BLANK_ONLY = "blank"
# Letter case matters: Na is sodium, and Nan is a name.
DEFAULT_MISSING_MARKERS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "#N/A", "<NA>", "null", "Null", "NULL", "NaN", "nan", "NAN", "NaT"}
)
SPREADSHEET_ERRORS = frozenset({"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!"})
# Valid values in a categorical column, but no evidence against a numeric or date type.
PLACEHOLDERS = frozenset({"-", "--", "–", "—", ".", "None", "none", "missing"}) | SPREADSHEET_ERRORS

_REGION_CODES = frozenset({"EU", "EMEA", "APAC", "LATAM"})
_TWO_LETTER_WORDS = frozenset({"NO", "SI", "SÍ", "JA", "DA", "OK", "KO"})
_MIN_CODE_FRACTION = 0.8


def get_missing_markers(options: ReadOptions) -> frozenset[str]:
    """Return the texts that stand for a missing value under `options`, including the empty text."""
    if options.missing is None:
        return DEFAULT_MISSING_MARKERS
    markers = [] if options.missing == BLANK_ONLY else options.missing.split(",")
    return frozenset(["", *map(str.strip, markers)])


def get_category_missing_markers(values: list[str], options: ReadOptions) -> frozenset[str]:
    """Return the missing markers for categorical `values`. Among codes, NA is Namibia or North America."""
    if options.missing is None:
        for code in ("NA", "na"):
            if code in values and _are_codes({value for value in values if value not in DEFAULT_MISSING_MARKERS}, code):
                return DEFAULT_MISSING_MARKERS - {code}
    return get_missing_markers(options)


def _are_codes(values: set[str], marker: str) -> bool:
    """Return whether `values` include region codes, or are mostly two-letter codes in the case of `marker`."""
    if values & _REGION_CODES:
        return True
    codes = {
        value.upper() for value in values if len(value) == 2 and value.isalpha() and value.isupper() == marker.isupper()
    }
    return len(codes) >= _MIN_CODE_FRACTION * len(values) and not codes <= _TWO_LETTER_WORDS
