"""Resolving a typed name to a column or a category."""

from collections.abc import Collection
from difflib import get_close_matches

from dtviewer.data.inference.categories import fold_text
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text

_MIN_SIMILARITY = 0.5


def fold_name(name: str) -> str:
    """Return the key under which spellings of `name` match: without letter case, and with underscores as spaces."""
    return fold_text(name.replace("_", " "))


def resolve_column_name(name: str, names: Collection[str]) -> str:
    """Return the column in `names` that `name` matches. Raise Error if there is no unique match."""
    return resolve_name(name, names, "The table has no column named")


def resolve_name(name: str, names: Collection[str], error_prefix: str) -> str:
    """Return the one of `names` that `name` matches. Letter case and spacing may differ, if the match is unique.

    Otherwise raise Error, with a message that starts with `error_prefix` and suggests the nearest names.
    """
    if name in names:
        return name
    keys = {candidate: fold_name(candidate) for candidate in names}
    key = fold_name(name)
    matches = [candidate for candidate in names if keys[candidate] == key]
    if len(matches) == 1:
        return matches[0]
    distinct_keys = list(dict.fromkeys(keys.values()))
    close_keys = get_close_matches(key, distinct_keys, cutoff=_MIN_SIMILARITY)
    nearest = matches or [candidate for close_key in close_keys for candidate in names if keys[candidate] == close_key]
    message = f"{error_prefix} {quote_text(name)}."
    if nearest:
        raise Error(f"{message} The nearest: {format_names(nearest)}.")
    if len(names):
        raise Error(f"{message} It has {format_names(list(names))}.")
    raise Error(message)
