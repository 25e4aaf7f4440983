"""Conditions and quantities in plain language: whole numbers, ranges, separators, units and "any other"."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple

from dtviewer.data.condition import Condition, Operator
from dtviewer.data.encoding.column import Column
from dtviewer.formatting import format_duration, format_rounded_number, join_truncated
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.text.labels.condition_text import (
    MIRRORED_SYMBOLS,
    OPERATOR_SYMBOLS,
    find_tightest_conditions,
    format_split_summary,
)
from dtviewer.text.labels.threshold_rounding import round_bound

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_PREFIX_UNIT_PATTERN = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿₱₴]")
_MAGNITUDE_NAMES = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
# A set of values within both limits is always listed in full.
_SHORT_SET_MAX_VALUES = 3
_SHORT_SET_MAX_CHARACTERS = 24
_MAX_PATH_STEPS = 5
_MAX_VALUES_PER_STEP = 3
_MAX_VALUES_PER_RULE = 200


class _Phrase(NamedTuple):
    """The part of a condition that follows the column name."""

    text: str
    needs_verb: bool = True  # between the column name and `text`


def format_with_unit(column: Column, number: str) -> str:
    """Return the formatted `number` with the unit of `column`, unless the column is transformed."""
    unit = "" if column.transform else column.display_names.unit
    if _PREFIX_UNIT_PATTERN.fullmatch(unit):
        if number[-2:-1] == ".":
            number += "0"  # as in $60.20
        return f"−{unit}{number[1:]}" if number.startswith("−") else unit + number
    return f"{number}\xa0{unit}" if unit[:1].isalpha() else number + unit


def format_exact_quantity(column: Column, value: float) -> str:
    """Return `value` with its unit and every digit, so that a printed threshold is exact."""
    if column.is_duration and not column.transform:
        return column.format_value(value)
    return format_with_unit(column, column.format_threshold(value))


def format_rounded_value(column: Column, value: float, digits: int = 3) -> str:
    """Return `value` to about `digits` significant digits: as a duration if `column` holds them, else with no unit."""
    if not column.is_duration or column.transform:
        return format_rounded_number(value, digits)
    if not column.has_times:
        day_count = format_rounded_number(value / timedelta(days=1).total_seconds(), digits)
        return "1 day" if day_count == "1" else f"{day_count} days"
    is_long = abs(value) >= 10**digits
    return format_duration(round(value, 0) if is_long else float(f"{value:.{digits}g}"))


def format_prediction_error(target: Column, error: float) -> str:
    """Return `error`, such as an RMSE, rounded and in the unit of `target`."""
    return format_with_unit(target, format_rounded_value(target, error))


def format_rounded_quantity(column: Column, value: float, digits: int = 3) -> str:
    """Return `value` to `digits` significant digits with its unit, as in "$1.25 million"."""
    if column.is_duration and not column.transform:
        return format_rounded_value(column, value, digits)
    if not value or not math.isfinite(value):
        return format_with_unit(column, format_rounded_number(value))
    exponent = math.floor(math.log10(abs(value)))
    value = round(value, digits - 1 - exponent)
    for magnitude, name in _MAGNITUDE_NAMES:
        if magnitude <= abs(value) < 1000 * magnitude:
            text = f"{format_rounded_number(value / magnitude, digits)}\xa0{name}"
            break
    else:
        text = format_rounded_number(value, digits)
    if column.holds_years:
        text = text.replace(",", "")
    return format_with_unit(column, text)


def format_plain_branch_label(split: Split, child: int, max_values: int | None = None) -> str:
    """Return the label of branch `child`. The longer of two value sets may become "any other"."""
    condition = split.conditions[child]
    column = split.column
    label = "any other" if is_complement_branch(split, child) else _build_phrase([condition], column, max_values).text
    missing_label = "(missing)" if "missing" in column.labels else "missing"
    if not label:
        return missing_label
    if not condition.includes_missing:
        return label
    return f"{label}, or {missing_label}" if " or " in label else f"{label} or {missing_label}"


def format_plain_split_summary(split: Split) -> str:
    """Return a short description of `split`, in which a single threshold reads as on the first branch in the tree."""
    if len(split.thresholds) != 1:
        return format_split_summary(split)
    label = format_plain_branch_label(split, 0)
    return f"= {label}" if label[:1].isdigit() or label.startswith("−") else label


def is_complement_branch(split: Split, child: int) -> bool:
    """Return whether branch `child` has the longer of two value sets, and is too long to list."""
    if len(split.conditions) != 2 or not split.conditions[child].values or split.column.is_ordered:
        return False
    sibling = 1 - child
    labels = _get_display_labels(split.column, split.conditions[child])
    sibling_labels = _get_display_labels(split.column, split.conditions[sibling])
    if not sibling_labels or len(labels) <= 2:
        return False
    is_longer = (len(", ".join(labels)), child) > (len(", ".join(sibling_labels)), sibling)
    is_short = len(labels) <= _SHORT_SET_MAX_VALUES and len("".join(labels)) <= _SHORT_SET_MAX_CHARACTERS
    return is_longer and not is_short


def get_label_separator(split: Split, child: int) -> str:
    """Return the punctuation between the column name and the label of branch `child`."""
    phrase = _build_phrase([split.conditions[child]], split.column, 1)
    return ":" if phrase.needs_verb else ""


def format_plain_node_path(tree: Tree, node: int) -> str:
    """Return the last `_MAX_PATH_STEPS` steps of the path from the root to `node`."""
    edges = [tree.get_incoming_edge(path_node) for path_node in tree.get_path_nodes(node)[1:]]
    steps = ["…"] if len(edges) > _MAX_PATH_STEPS else []
    for split, branch in edges[-_MAX_PATH_STEPS:]:
        label = format_plain_branch_label(split, branch, _MAX_VALUES_PER_STEP)
        steps.append(f"{split.column.display_name}{get_label_separator(split, branch)} {label}")
    return " → ".join(steps) or "the root"


def format_plain_conditions(conditions: Sequence[Condition], column: Column, routed_labels: frozenset[str]) -> str:
    """Return a path's `conditions` on `column` as one clause, which excludes none of `routed_labels`."""
    tightest = find_tightest_conditions(conditions)
    name = column.display_name
    if Operator.MISSING in tightest:
        return f"{name} is missing"
    lower = tightest[Operator.GREATER].value if Operator.GREATER in tightest else None
    upper = tightest[Operator.LESS_EQUAL].value if Operator.LESS_EQUAL in tightest else None
    membership = tightest.get(Operator.IN)
    excluded_labels = _list_excluded_labels(column, membership, routed_labels) if membership else []
    includes_missing = all(condition.includes_missing for condition in conditions)
    if isinstance(lower, float) and isinstance(upper, float) and not _is_integer_column(column):
        lower_operator, lower = round_bound(Operator.GREATER, lower, column)
        upper_operator, upper = round_bound(Operator.LESS_EQUAL, upper, column)
        lower_text = f"{format_exact_quantity(column, lower)} {MIRRORED_SYMBOLS[lower_operator]}"
        text = f"{lower_text} {name} {OPERATOR_SYMBOLS[upper_operator]} {format_exact_quantity(column, upper)}"
    elif excluded_labels:
        negation = "not" if len(excluded_labels) == 1 else "none of"
        text = f"{negation} {join_truncated(excluded_labels, _MAX_VALUES_PER_RULE)}"
        return f"({name} is missing, or is {text})" if includes_missing else f"{name} is {text}"
    else:
        phrase = _build_phrase(conditions, column, _MAX_VALUES_PER_RULE)
        text = f"{name} is {phrase.text}" if phrase.needs_verb else f"{name} {phrase.text}"
    return f"({text}, or missing)" if includes_missing else text


def _list_excluded_labels(column: Column, membership: Condition, routed_labels: frozenset[str]) -> list[str]:
    """Return the labels outside `routed_labels` if `membership` is a long set of most labels, and otherwise none."""
    if column.is_ordered or len(membership.values) <= max(_SHORT_SET_MAX_VALUES, len(column.labels) / 2):
        return []
    return [
        display_label
        for label, display_label in zip(column.labels, column.display_labels, strict=True)
        if label not in routed_labels
    ]


def format_value_phrase(conditions: Sequence[Condition], column: Column) -> str:
    """Return the non-missing values of `column` that satisfy `conditions`, as a branch's label gives them."""
    return _build_phrase(conditions, column, None).text


def _build_phrase(conditions: Sequence[Condition], column: Column, max_values: int | None) -> _Phrase:
    """Return the phrase for the non-missing values that satisfy `conditions`."""
    tightest = find_tightest_conditions(conditions)
    if Operator.MISSING in tightest:
        return _Phrase("")
    if membership := tightest.get(Operator.IN):
        labels = _get_display_labels(column, membership)
        if column.is_ordered and len(labels) > 1 and not membership.is_interleaved:
            return _Phrase(f"{labels[0]} to {labels[-1]}")
        return _Phrase(_join_alternatives(labels, max_values))
    lower = tightest[Operator.GREATER].value if Operator.GREATER in tightest else None
    upper = tightest[Operator.LESS_EQUAL].value if Operator.LESS_EQUAL in tightest else None
    if lower is None and upper is None:
        return _Phrase("has a value", needs_verb=False)
    if isinstance(lower, datetime) or isinstance(upper, datetime):
        after = lower if isinstance(lower, datetime) else None
        until = upper if isinstance(upper, datetime) else None
        return _Phrase(_format_date_range(column, after, until))
    return _build_range_phrase(column, lower, upper)


def _build_range_phrase(column: Column, lower: float | None, upper: float | None) -> _Phrase:
    """Return the phrase for the interval (`lower`, `upper`], where None means unbounded."""

    def build_comparison(operator: Operator, value: float) -> _Phrase:
        operator, value = round_bound(operator, value, column)
        return _Phrase(f"{OPERATOR_SYMBOLS[operator]}\xa0{format_exact_quantity(column, value)}", needs_verb=False)

    if not column.integer_range or not _is_integer_column(column):
        if lower is not None and upper is not None:
            lower_text = build_comparison(Operator.GREATER, lower).text
            upper_text = build_comparison(Operator.LESS_EQUAL, upper).text
            return _Phrase(f"{lower_text} and {upper_text}", needs_verb=False)
        return (
            build_comparison(Operator.LESS_EQUAL, upper or 0)
            if lower is None
            else build_comparison(Operator.GREATER, lower)
        )
    minimum, maximum = column.integer_range
    if column.is_binary_numeric:
        only_value = minimum if lower is None else maximum
        return _Phrase(format_exact_quantity(column, only_value))
    first = minimum if lower is None else math.floor(lower) + 1
    last = maximum if upper is None else math.floor(upper)
    # An imported model may have been trained on values beyond the table's range.
    is_range_known = column.threshold_precision is None or (lower is not None and upper is not None)
    if first == last and is_range_known:
        return _Phrase(format_exact_quantity(column, first))
    if lower is None:
        return build_comparison(Operator.LESS_EQUAL, upper or 0)
    if upper is not None:
        return _Phrase(f"{format_exact_quantity(column, first)} to {format_exact_quantity(column, last)}")
    # A textbook method's threshold between two integers is shown on both branches, as the model has it.
    is_round = lower >= 1000 and lower % 100 == 0 and not column.holds_years
    return (
        build_comparison(Operator.GREATER, lower)
        if is_round or lower % 1
        else build_comparison(Operator.GREATER_EQUAL, first)
    )


def _is_integer_column(column: Column) -> bool:
    return column.integer_range is not None and not column.is_duration


def _format_date_range(column: Column, after: datetime | None, until: datetime | None) -> str:
    """Return the interval (`after`, `until`], where None means unbounded."""
    parts = []
    if after and not column.has_times:
        parts.append(f"from {_format_day(after + timedelta(days=1))}")
    elif after and _is_between_days(column, after):
        parts.append(f"from {_format_day(after)}")
    elif after:
        parts.append(f"after {_format_datetime(column, after)}")
    if until and _is_between_days(column, until):
        parts.append(f"to {_format_day(until - timedelta(days=1))}" if after else f"before {_format_day(until)}")
    elif until:
        preposition = "to" if after else "up to"
        parts.append(f"{preposition} {_format_datetime(column, until)}")
    return " ".join(parts)


def _is_between_days(column: Column, threshold: datetime) -> bool:
    """Return whether `threshold` is a midnight that no row has, so that it divides whole days."""
    return column.has_times and not column.has_midnights and threshold.time() == time()


def _format_datetime(column: Column, value: datetime) -> str:
    if not column.has_times:
        return _format_day(value)
    if value.time() == time():
        return f"the start of {_format_day(value)}"
    timespec = "auto" if value.second or value.microsecond else "minutes"
    return f"{_format_day(value)} {value.time().isoformat(timespec)}"


def _format_day(value: datetime) -> str:
    return f"{value.day}\xa0{_MONTHS[value.month - 1]}\xa0{value.year}"


def _get_display_labels(column: Column, condition: Condition) -> list[str]:
    return [column.display_labels[code] for code in column.get_codes(condition.values)]


def _quote_if_blank(label: str) -> str:
    return label if label.strip() else f"“{label}”"


def _join_alternatives(labels: Sequence[str], max_values: int | None) -> str:
    """Return `labels` as "a, b or c", or separated by semicolons if a label contains a comma or "or"."""
    labels = [_quote_if_blank(label) for label in labels]
    if any(", " in label or " or " in label for label in labels):
        return join_truncated(labels, max_values, "; ")
    if len(labels) == 1 or (max_values is not None and len(labels) > max_values + 1):
        return join_truncated(labels, max_values)
    return f"{', '.join(labels[:-1])} or {labels[-1]}"
