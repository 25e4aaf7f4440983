"""The spellings of a category label, and the keys that an engine makes of them with TRIM and LOWER."""

import re
import string
import unicodedata
from collections.abc import Iterable
from itertools import product

from dtviewer.data.inference.categories import fold_text

# A label with more non-ASCII letters has too many combinations of upper and lower case to list.
MAX_ENUMERATED_LETTERS = 3
# Engines lower it to a plain i, but `predict` keeps the dot.
DOTTED_CAPITAL_I = "İ"

_ASCII_LOWERCASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_ANY_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_MAX_DOUBLE_DIGITS = 15


def lower_ascii(text: str) -> str:
    """Return `text` with only its ASCII letters in lower case."""
    return text.translate(_ASCII_LOWERCASE)


def list_non_ascii_letters(text: str) -> list[str]:
    """Return the non-ASCII characters of `text` that have an upper and a lower case."""
    return [character for character in text if not character.isascii() and character.lower() != character.upper()]


def list_variants(label: str) -> list[str]:
    """Return `label` in its usual letter cases and Unicode forms."""
    composed = unicodedata.normalize("NFC", label)
    cases = [label, composed.lower(), composed.upper(), composed.title(), composed.capitalize(), fold_text(label)]
    if len(list_non_ascii_letters(composed)) <= MAX_ENUMERATED_LETTERS:
        choices = []
        for letter in composed:
            letter_cases = {letter} if letter.isascii() else {letter.lower(), letter.upper()}
            choices.append(sorted(letter_cases))
        cases.extend("".join(letters) for letters in product(*choices))
    return list(dict.fromkeys([*cases, composed, unicodedata.normalize("NFD", label)]))


def list_keys(spellings: Iterable[str], *, may_lower_only_ascii: bool) -> list[str]:
    """Return every text that an engine may make of `spellings` by normalizing whitespace and letter case."""
    keys = []
    for spelling in spellings:
        dotted = spelling.replace(DOTTED_CAPITAL_I, DOTTED_CAPITAL_I.lower())
        for trimmed in (" ".join(dotted.split()), dotted.strip()):
            keys.append(trimmed.lower())
            # Most engines lower each letter on its own, so a final Σ becomes σ and not ς.
            lowercase_letters = [letter.lower() for letter in trimmed]
            keys.append("".join(lowercase_letters))
            if may_lower_only_ascii:
                keys.append(lower_ascii(trimmed))
    return list(dict.fromkeys(keys))


def has_predictable_key(spelling: str) -> bool:
    """Return whether all engines normalize `spelling` alike. They differ on rare whitespace and non-ASCII capitals."""
    has_plain_whitespace = " ".join(spelling.split()) == spelling.strip(" ")
    return has_plain_whitespace and lower_ascii(spelling) == spelling.lower()


def remove_case_and_accents(label: str) -> str:
    """Return what a case- and accent-insensitive collation compares of `label`."""
    decomposed = unicodedata.normalize("NFKD", label.casefold())
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def is_number(label: str) -> bool:
    """Return whether a numeric column would accept `label`."""
    return bool(_ANY_NUMBER.fullmatch(label))


def survives_numeric_column(label: str) -> bool:
    """Return whether a numeric column that stores `label` prints it again, apart from trailing decimal zeros."""
    if not _PLAIN_NUMBER.fullmatch(label):
        return False
    digits = strip_decimal_zeros(label)
    if digits.endswith("."):
        return len(digits) <= _MAX_DOUBLE_DIGITS
    # Engines print a single-precision number with six digits, and a small one with an exponent.
    return digits == f"{float(label):.6g}"


def strip_decimal_zeros(number: str) -> str:
    """Return `number` with a decimal point and no zeros at its end, so that 10 and 10.00 both give "10."."""
    if "." not in number:
        return number + "."
    return number.rstrip("0")
