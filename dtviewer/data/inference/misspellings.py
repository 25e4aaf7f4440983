"""Finding a category that is probably a typing error for a commoner one, such as “meduim” among “medium”."""

import re
from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

MAX_CHECKED_LABELS = 20  # among more, such as names or places, similar labels occur by chance
_MAX_MISSPELT_ROWS = 2
_MIN_COMMON_ROWS = 2
_MIN_REPEATED_ERROR_RATIO = 10  # the intended label must be this many times as common as an error that repeats
_MAX_SINGLETON_FRACTION = 0.5  # of the rows; above it, a label that occurs once is nothing unusual
_SMALL_TABLE_SINGLETONS = 4  # are allowed however few the rows
_MIN_WORD_LENGTH = 3
_MIN_SUBSTITUTED_WORD_LENGTH = 5  # shorter words often differ in one letter, as “cold” and “cord” do
_WORD_PATTERN = re.compile(r"[^\W\d_]+")
_ROMAN_NUMERAL_PATTERN = re.compile("[ivx]+")
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


class Misspelling(NamedTuple):
    """A rare label, and the commoner label that was probably meant."""

    label: str
    intended_label: str


def find_misspellings(row_counts: Mapping[str, int]) -> list[Misspelling]:
    """Return the probable typing errors among one column's labels, given the `row_counts` of each."""
    singleton_count = sum(count == 1 for count in row_counts.values())
    max_singleton_count = max(_SMALL_TABLE_SINGLETONS, _MAX_SINGLETON_FRACTION * sum(row_counts.values()))
    if len(row_counts) > MAX_CHECKED_LABELS or singleton_count > max_singleton_count:
        return []
    intended_labels: dict[str, list[str]] = {}
    for label, other_label in permutations(row_counts, 2):
        if _is_much_rarer(row_counts[label], row_counts[other_label]) and _is_typing_error(label, other_label):
            intended_labels.setdefault(label, []).append(other_label)
    # A label that resembles several belongs to a series of codes.
    return [Misspelling(label, others[0]) for label, others in intended_labels.items() if len(others) == 1]


def _is_much_rarer(row_count: int, common_row_count: int) -> bool:
    if row_count == 1:
        return common_row_count >= _MIN_COMMON_ROWS
    return row_count <= _MAX_MISSPELT_ROWS and common_row_count >= _MIN_REPEATED_ERROR_RATIO * row_count


def _is_typing_error(label: str, intended_label: str) -> bool:
    """Return whether the labels differ in only one word, and by one keystroke. Codes in capitals never do."""
    if _WORD_PATTERN.split(label) != _WORD_PATTERN.split(intended_label):
        return False
    word_pairs = zip(_WORD_PATTERN.findall(label), _WORD_PATTERN.findall(intended_label), strict=True)
    differing_pairs = [pair for pair in word_pairs if pair[0].lower() != pair[1].lower()]
    if len(differing_pairs) != 1:
        return False
    word, intended_word = differing_pairs[0]
    is_plain_word = intended_word.islower() or intended_word.istitle()
    is_long_capital_word = intended_word.isupper() and len(intended_word) >= _MIN_SUBSTITUTED_WORD_LENGTH
    is_word = is_plain_word or is_long_capital_word
    if not is_word or word[1:].islower() != intended_word[1:].islower():
        return False
    return _is_one_keystroke_apart(word.lower(), intended_word.lower())


def _is_one_keystroke_apart(word: str, intended_word: str) -> bool:
    """Return whether two letters swapped, or one added, dropped or replaced, explain the different `word`."""
    if _ROMAN_NUMERAL_PATTERN.fullmatch(intended_word) or max(len(word), len(intended_word)) < _MIN_WORD_LENGTH:
        return False
    prefix_length = 0
    while word[prefix_length : prefix_length + 1] == intended_word[prefix_length : prefix_length + 1]:
        prefix_length += 1
    rest = word[prefix_length:]
    intended_rest = intended_word[prefix_length:]
    if len(word) == len(intended_word) and rest == intended_rest[1::-1] + intended_rest[2:]:
        return True
    if not prefix_length:  # another first letter makes another word: “typical” and “atypical”, “light” and “night”
        return False
    if rest == intended_rest[1:]:
        return len(word) >= _MIN_WORD_LENGTH or intended_word == "yes"  # other pairs of letters are usually codes
    if rest[1:] == intended_rest:
        is_doubled_letter = rest[0] == word[prefix_length - 1]
        return is_doubled_letter or len(intended_word) > _MIN_WORD_LENGTH  # “not” and “now” are not “no”
    if rest[1:] != intended_rest[1:]:
        return False
    is_long = len(word) >= _MIN_SUBSTITUTED_WORD_LENGTH
    is_last_letter = len(rest) == 1  # which often numbers a series, as in “typea” and “typeb”
    return (is_long and not is_last_letter) or _are_adjacent_keys(rest[0], intended_rest[0])


def _are_adjacent_keys(first_letter: str, second_letter: str) -> bool:
    """Return whether the letters are side by side on the keyboard."""
    key_pairs = (first_letter + second_letter, second_letter + first_letter)
    return any(pair in row for pair in key_pairs for row in _KEYBOARD_ROWS)
