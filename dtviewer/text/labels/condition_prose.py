"""A path's conditions on one column in words, for a sentence: "tenure is at most 5"."""

import re
from collections.abc import Sequence

from dtviewer.data.condition import Condition, Operator
from dtviewer.data.encoding.column import Column
from dtviewer.formatting import quote_text
from dtviewer.text.labels.condition_text import find_tightest_conditions
from dtviewer.text.labels.plain_language import format_value_phrase

_MAX_LISTED_VALUES = 4
_COMPARISON_WORDS = {"≤\xa0": "at most ", "≥\xa0": "at least ", ">\xa0": "above ", "<\xa0": "below "}
_INTERVAL_PATTERN = re.compile("[>≥]\xa0(.+) and [≤<]\xa0(.+)")
_OPEN_DATE_RANGE_PATTERN = re.compile("(from|up to) ([^ ]+)")  # a day's parts are joined by no-break spaces
_PLURAL_PATTERN = re.compile(r"(?!.* (of|in|per|at|to|for|with|since|by) ).*[a-z]{2}[^\Wsuia_\d]s|.*\bchildren")
_SINGULAR_PATTERN = re.compile(r".*(species|series|diabetes|news|ics)")
_BARE_LABEL_PATTERN = re.compile(r"\w[\w.+/-]*")


def format_subject(name: str) -> str:
    """Return the column name `name` followed by "is", or by "are" if it looks like a plural."""
    folded_name = name.casefold()
    is_plural = _PLURAL_PATTERN.fullmatch(folded_name) and not _SINGULAR_PATTERN.fullmatch(folded_name)
    return f"{name} are" if is_plural and not name.isupper() else f"{name} is"


def format_prose_label(label: str) -> str:
    """Return the category `label`, quoted unless it is one word, so that it does not run into the sentence."""
    return label if _BARE_LABEL_PATTERN.fullmatch(label) else quote_text(label)


def format_predicate(conditions: Sequence[Condition], column: Column) -> str:
    """Return the words that follow "is" for `conditions` on `column`, or "" if they have too many categories."""
    tightest = find_tightest_conditions(conditions)
    if Operator.MISSING in tightest:
        return "missing"
    if set(tightest) == {Operator.PRESENT}:
        return "not missing"
    if membership := tightest.get(Operator.IN):
        text = _format_categories(membership, column)
    else:
        text = format_value_phrase(conditions, column)
        if interval := _INTERVAL_PATTERN.fullmatch(text):
            text = f"between {interval[1]} and {interval[2]}"
        elif date_range := _OPEN_DATE_RANGE_PATTERN.fullmatch(text):
            text = f"{date_range[2]} or {'later' if date_range[1] == 'from' else 'earlier'}"
        for symbol, words in _COMPARISON_WORDS.items():
            text = text.replace(symbol, words)
    includes_missing = all(condition.includes_missing for condition in conditions)
    return f"{text} or missing" if text and includes_missing else text


def _format_categories(membership: Condition, column: Column) -> str:
    """Return the categories of `membership` as a range or as alternatives, or "" if they are too many."""
    labels = [format_prose_label(column.display_labels[code]) for code in column.get_codes(membership.values)]
    if len(labels) == 1:
        return labels[0]
    if column.is_ordered and len(labels) > 2 and not membership.is_interleaved:
        return f"{labels[0]} to {labels[-1]}"
    return f"{', '.join(labels[:-1])} or {labels[-1]}" if len(labels) <= _MAX_LISTED_VALUES else ""
