"""The spellings of true and false."""

from dtviewer.data.inference.missing import DEFAULT_MISSING_MARKERS

# Lowercase spellings, by the truth value that they stand for.
BOOLEAN_SPELLINGS = {
    True: ("true", "t", "yes", "y", "1"),
    False: ("false", "f", "no", "n", "0"),
}
_TRUTH_VALUES = {spelling: value for value, spellings in BOOLEAN_SPELLINGS.items() for spelling in spellings}
_TRUTH_DIGITS = {"true": "1", "false": "0"}


def parse_boolean(folded_text: str) -> bool | None:
    """Return the truth value that the case-folded `folded_text` spells, or None if it spells neither."""
    return _TRUTH_VALUES.get(folded_text)


def replace_truth_words(texts: list[str]) -> list[str]:
    """Return a column's distinct `texts` with 1 for true and 0 for false, if it has no other values.

    Other programs' models read a boolean column as numbers, and its file has the words.
    """
    if all(text.lower() in _TRUTH_DIGITS or text in DEFAULT_MISSING_MARKERS for text in texts):
        return [_TRUTH_DIGITS.get(text.lower(), text) for text in texts]
    return texts
