"""Detects flags that contradict each other.

Each flag assigns a value to a key, such as a setting or a column's type. Two different values for one key conflict.
"""

import argparse
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from dtviewer.errors import Error
from dtviewer.formatting import quote_text

# Maps a column or class name as typed to the table's own spelling. Before the table is read, it is `str`.
NameResolver = Callable[[str], str]

_ROLE_FLAGS = ("target", "weight", "group", "time")
_ALTERNATIVE_FLAGS = ("cv_folds", "test_size")  # each replaces the other
# For each flag that names a column, the properties of the column that it sets.
_COLUMN_PROPERTIES: dict[str, dict[str, Hashable]] = {
    "target": {"role": "target", "is_ignored": False},
    "weight": {"role": "weight", "is_attribute": False},
    "group": {"role": "group", "is_attribute": False},
    "time": {"role": "time", "is_attribute": False},
    "ignore": {"is_ignored": True, "is_attribute": False},
    "use": {"is_attribute": True},
    "number": {"type": "number"},
    "bins": {"type": "number"},
    "date": {"type": "date"},
    "category": {"type": "category"},
    "keep_spellings": {"type": "category"},
    "order": {"type": "category"},
}


class UsageError(Error):
    """A wrong use of flags. The command exits with code 2."""


class Assignment(NamedTuple):
    """The `value` that a flag gives to `key`. `flag_text` is the flag with its arguments, for the error message."""

    key: Hashable
    value: Hashable
    flag_text: str


def format_flag(name: str, *values: object) -> str:
    """Return the flag for the option `name`, followed by `values`."""
    return " ".join(["--" + name.replace("_", "-"), *map(quote_text, values)])


def check_assignments(assignments: Iterable[Assignment]) -> None:
    """Raise `UsageError` if two of `assignments` give one key different values, or are alternatives."""
    first_by_key: dict[Hashable, Assignment] = {}
    for assignment in assignments:
        key = _ALTERNATIVE_FLAGS if assignment.key in _ALTERNATIVE_FLAGS else assignment.key
        first = first_by_key.setdefault(key, assignment)
        # The identity test matters for NaN, which differs from itself.
        if first is not assignment and (first.key != assignment.key or first.value != assignment.value):
            raise UsageError(f"{first.flag_text} conflicts with {assignment.flag_text}. Pass only one of them.")


def list_column_assignments(arguments: argparse.Namespace, resolve_column: NameResolver) -> Iterator[Assignment]:
    """Yield the roles, types, expressions, groups, orders, bins and manual splits that `arguments` assign."""
    for flag_name, properties in _COLUMN_PROPERTIES.items():
        for name in _get_column_names(arguments, flag_name):
            for property_name, value in properties.items():
                yield Assignment((property_name, resolve_column(name)), value, format_flag(flag_name, name))
    for name, text in arguments.compute:
        yield Assignment(("compute", resolve_column(name)), text, format_flag("compute", name, text))
    for name, new_label, *old_labels in arguments.recode:
        flag_text = format_flag("recode", name, new_label, *old_labels)
        yield Assignment(("type", resolve_column(name)), "category", flag_text)
        for old_label in old_labels:
            yield Assignment(("recode", resolve_column(name), old_label), new_label, flag_text)
    for name, *values in arguments.order:
        yield Assignment(("order", resolve_column(name)), tuple(values), format_flag("order", name, *values))
    for name, *texts in arguments.bins:
        thresholds = frozenset(map(_normalize_number, texts))
        yield Assignment(("bins", resolve_column(name)), thresholds, format_flag("bins", name, *texts))
    for split in arguments.force:
        yield Assignment(("force", *split.labels), split, format_flag("force", *split.labels, split.attribute))


def list_cost_assignments(arguments: argparse.Namespace, resolve_class: NameResolver) -> Iterator[Assignment]:
    """Yield the cost that each `--cost` assigns to a class."""
    for label, text in arguments.costs or ():
        yield Assignment(("cost", resolve_class(label)), _normalize_number(text), format_flag("cost", label, text))


def _get_column_names(arguments: argparse.Namespace, flag_name: str) -> list[str]:
    """Return the column names that were passed to the flag `flag_name`."""
    value = getattr(arguments, flag_name)
    if not value:
        return []
    if flag_name in _ROLE_FLAGS:
        return [value]
    if flag_name in ("order", "bins"):
        return [words[0] for words in value]
    return list(value)


def _normalize_number(text: str) -> str:
    """Return one spelling for equal numbers, such as 5 and 5.0. Other text is left for its flag to report."""
    try:
        return repr(float(text))
    except ValueError:
        return text
