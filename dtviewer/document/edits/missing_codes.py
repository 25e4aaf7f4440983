"""Choosing the numbers that a column uses as codes for a missing value."""

from collections.abc import Iterable

from dtviewer.data.preprocessing.steps import SetMissingNumbers
from dtviewer.document.document import Document
from dtviewer.document.edits.filters import parse_column_value


def apply_missing_codes(document: Document, name: str, texts: Iterable[str]) -> Document:
    """Return `document` with exactly the numbers `texts` read as missing in the column `name`.

    Raise Error if one of `texts` is not a number.
    """
    numbers = {parse_column_value(document, name, text) for text in texts}
    step = SetMissingNumbers(document.pipeline.get_id(name), tuple(sorted(numbers)))
    return document.set_pipeline(document.pipeline.set_step(step))
