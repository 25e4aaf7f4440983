"""The apostrophe that stops a spreadsheet from evaluating a cell as a formula, and its inverse.

For formula-like text, escaping changes only the number of leading apostrophes:

    value     +ve    '+ve    -a'     '-a'    ''-a'
    escaped   '+ve   ''+ve   ''-a'   '-a'    '''-a'

Other programs write single-quoted values such as `'-a'`, so both directions leave that form unchanged.
"""

import re

from dtviewer.data.cells import Cells

_APOSTROPHE = "'"
_SIGNED_NUMBER = r"\s*[+-]\s*(?:(?:[$€£¥]?\s*[.,' ]*\d[\d.,' ]*(?:[eE][+-]?\d+)?\s*[%$€£¥]?\s*)?|inf)"
# The match covers the leading apostrophes, and the spaces before them that follow a padded delimiter.
_FORMULA = re.compile(rf"(?: *')*+(?=\s*[=+\-@]|[\t\r])(?!{_SIGNED_NUMBER}\Z)")


def escape_formula(text: str) -> str:
    """Return `text` in a form that a spreadsheet does not evaluate and that `unescape_formula` restores."""
    match = _FORMULA.match(text)
    if match is None:
        return text
    apostrophe_count = match[0].count(_APOSTROPHE)
    if _has_closing_apostrophe(text[match.end() :]):
        if apostrophe_count == 0:
            return 2 * _APOSTROPHE + text
        if apostrophe_count == 1:
            return text
    return _APOSTROPHE + text


def unescape_formula(text: str) -> str:
    """Return the value that `escape_formula` writes as `text`, or `text` itself if it is not escaped."""
    match = _FORMULA.match(text) if _APOSTROPHE in text else None
    if match is None or not match[0]:
        return text
    apostrophe_count = match[0].count(_APOSTROPHE)
    if _has_closing_apostrophe(text[match.end() :]):
        if apostrophe_count == 1:
            return text
        if apostrophe_count == 2:
            return text.replace(_APOSTROPHE, "", apostrophe_count)
    return text.replace(_APOSTROPHE, "", 1)


def unescape_cells(cells: Cells) -> Cells:
    """Return `cells` with `unescape_formula` applied to each distinct value."""
    # One substring search saves a call per value in a column of identifiers.
    if _APOSTROPHE not in "".join(cells.values):
        return cells
    return cells.with_values(list(map(unescape_formula, cells.values)))


def _has_closing_apostrophe(formula: str) -> bool:
    """Return whether `formula` ends with an apostrophe, ignoring trailing white space."""
    return formula.rstrip().endswith(_APOSTROPHE)
