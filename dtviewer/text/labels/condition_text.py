"""Text for conditions: on an edge, in a path, and in a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from enum import Enum, auto

from dtviewer.data.condition import Condition, Filter, NodePath, Operator
from dtviewer.data.encoding.column import Column, DisplayNames
from dtviewer.formatting import format_date, format_display_number, format_duration, join_truncated
from dtviewer.model.kernels.codes import GROUPS, MULTIWAY, PRESENCE
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.text.labels.threshold_rounding import round_bound

OPERATOR_SYMBOLS = {
    Operator.EQUAL: "=",
    Operator.NOT_EQUAL: "≠",
    Operator.LESS: "<",
    Operator.LESS_EQUAL: "≤",
    Operator.GREATER: ">",
    Operator.GREATER_EQUAL: "≥",
}
MIRRORED_SYMBOLS = {Operator.GREATER: "<", Operator.GREATER_EQUAL: "≤"}  # for a lower bound before the column's name
_COMPARISON_OPERATORS = frozenset([*OPERATOR_SYMBOLS, Operator.BETWEEN])
_MAX_PATH_STEPS = 5
_MAX_VALUES_PER_STEP = 3
_MAX_VALUES_PER_RULE = 200


class _Notation(Enum):
    """How a threshold is written."""

    PICTURE = auto()  # with grouped digits and a typographic minus sign
    TERMINAL = auto()  # as it can be typed, but for an extreme magnitude
    PUBLIC = auto()  # as a program can parse it


def format_branch_label(split: Split, child: int, max_values: int | None = None) -> str:
    """Return the label of branch `child`, listing at most `max_values` values. None means all."""
    return _format_label(split.conditions[child], split.column, max_values, has_commas=split.has_commas)


def format_edge_label(tree: Tree, node: int, max_values: int | None = None) -> str:
    """Return the label of the edge into `node`, listing at most `max_values` values."""
    return format_branch_label(*tree.get_incoming_edge(node), max_values)


def format_public_label(tree: Tree, node: int, *, sort_values: bool = False) -> str:
    """Return the `branch` of `to_dict`, which ignores display names. `sort_values` lists values alphabetically."""
    split, branch = tree.get_incoming_edge(node)
    column = split.column
    if column.display_names.values:
        column = replace(column, display_names=DisplayNames())
    if sort_values:
        column = replace(column, labels=tuple(sorted(column.labels)))
    return _format_label(split.conditions[branch], column, None, has_commas=split.has_commas, notation=_Notation.PUBLIC)


def format_filter(condition: Condition, display_names: Mapping[str, DisplayNames] | None = None) -> str:
    """Return a row filter as a clause, using `display_names` (by column) if given."""
    names = (display_names or {}).get(condition.column, DisplayNames())
    name = names.column or condition.column
    if condition.operator is Operator.MISSING:
        return f"{name} is missing"
    if condition.operator is Operator.PRESENT:
        return f"{name} has a value"
    if condition.values:
        verb = "is not" if condition.operator is Operator.NOT_IN else "is"
        if len(condition.values) > 1:
            verb += " one of"
        display_values = frozenset(names.values.get(value, value) for value in condition.values)
        values = _format_values(replace(condition, values=display_values), None, _MAX_VALUES_PER_STEP)
        text = f"{name} {verb} {values}"
    else:
        text = f"{name} {OPERATOR_SYMBOLS[condition.operator]} {_format_threshold(condition, None)}"
    return f"{text} or is missing" if condition.includes_missing else text


def format_split_summary(split: Split) -> str:
    """Return a short description of `split`, without its column name."""
    if split.split_type == MULTIWAY:
        return f"{len(split.groups)} values"
    if split.split_type == GROUPS:
        branches = [branch for branch, group in enumerate(split.groups) if group or branch < 2]
        return " | ".join(format_branch_label(split, branch, 3) for branch in branches)
    if len(split.thresholds) > 1:
        upper_bounds = [condition.expand_interval()[-1] for condition in split.conditions[: len(split.thresholds)]]
        texts = [_format_threshold(_round_condition(bound, split.column), split.column) for bound in upper_bounds]
        return "at " + ", ".join(texts)
    return "missing or not" if split.split_type == PRESENCE else format_branch_label(split, 0)


def format_path(path: NodePath, tree: Tree | None = None) -> str:
    """Return `path` as steps joined by arrows. With `tree`, use that tree's display names."""
    columns = {column.name: column for column in tree.attributes} if tree else {}
    steps = [_format_step(condition, columns.get(condition.column)) for condition in path]
    return " → ".join(steps) or "the root"


def format_node_path(tree: Tree, node: int, max_steps: int = _MAX_PATH_STEPS) -> str:
    """Return the last `max_steps` steps of the path from the root to `node`."""
    path = tree.get_path(node)
    text = format_path(path[-max_steps:], tree)
    return f"… → {text}" if len(path) > max_steps else text


def format_branch_condition(split: Split, child: int, max_values: int | None = None) -> str:
    """Return the condition of branch `child` as a clause that names the column."""
    label = format_branch_label(split, child, max_values)
    return _join_clause(split.column.display_name, split.conditions[child], label)


def format_terminal_condition(split: Split, child: int) -> str:
    """Return the condition of branch `child` for a terminal, with the column's exact name and ungrouped digits."""
    condition = split.conditions[child]
    label = _format_label(condition, split.column, None, has_commas=split.has_commas, notation=_Notation.TERMINAL)
    return _join_clause(split.column.exact_name, condition, label)


def _join_clause(name: str, condition: Condition, label: str) -> str:
    """Return the clause for `condition`, from the `name` of its column and the `label` of its branch."""
    if condition.operator is Operator.MISSING:
        return f"{name} is missing"
    return f"{name} = {label}" if condition.values else f"{name} {label}"


def find_tightest_conditions(conditions: Sequence[Condition]) -> dict[Operator, Condition]:
    """Return the tightest of a path's `conditions` on one column, by operator. An interval counts as its bounds."""
    # Each condition narrows the earlier ones, so the last with each operator is the tightest.
    return {bound.operator: bound for condition in conditions for bound in condition.expand_interval()}


def format_merged_conditions(conditions: Sequence[Condition], column: Column) -> str:
    """Return a path's `conditions` on `column` as one clause."""
    tightest = find_tightest_conditions(conditions)
    name = column.display_name
    lower = tightest.get(Operator.GREATER)
    upper = tightest.get(Operator.LESS_EQUAL)
    if Operator.MISSING in tightest:
        return f"{name} is missing"
    if membership := tightest.get(Operator.IN):
        values = _format_values(membership, column, _MAX_VALUES_PER_RULE)
        text = f"{name} = {values}" if len(membership.values) == 1 else f"{name} in {{{values}}}"
    elif lower and upper:
        lower = _round_condition(lower, column)
        lower_text = f"{_format_threshold(lower, column)} {MIRRORED_SYMBOLS[lower.operator]}"
        text = f"{lower_text} {name} {_format_bound(upper, column)}"
    elif bound := lower or upper:
        text = f"{name} {_format_bound(bound, column)}"
    else:
        text = f"{name} has a value"
    return f"({text} or is missing)" if all(condition.includes_missing for condition in conditions) else text


def _format_step(condition: Condition, column: Column | None) -> str:
    name = column.display_name if column else condition.column
    separator = " " if condition.operator in _COMPARISON_OPERATORS else ": "
    return name + separator + _format_label(condition, column, _MAX_VALUES_PER_STEP)


def _format_label(
    condition: Condition,
    column: Column | None,
    max_values: int | None,
    *,
    has_commas: bool = False,
    notation: _Notation = _Notation.PICTURE,
) -> str:
    """Return `condition` without its column name."""
    if condition.operator is Operator.PRESENT:
        return "has a value"
    if condition.operator in _COMPARISON_OPERATORS:
        label = " and ".join(_format_bound(bound, column, notation) for bound in condition.expand_interval())
    else:
        label = _format_values(condition, column, max_values, has_commas=has_commas)
    if not condition.includes_missing and condition.operator is not Operator.MISSING:
        return label
    missing_label = "(missing)" if column and "missing" in column.labels else "missing"
    return f"{label} or {missing_label}" if label else missing_label


def _format_values(
    condition: Condition, column: Column | None, max_values: int | None, *, has_commas: bool = False
) -> str:
    """Return the values of `condition`, separated by semicolons if `has_commas` or a value contains a comma."""
    if column:
        values = [column.display_labels[code] for code in column.get_codes(condition.values)]
    else:
        values = sorted(condition.values)
    separator = "; " if has_commas or any(", " in value for value in values) else ", "
    return join_truncated(values, max_values, separator)


def _format_bound(bound: Condition, column: Column | None, notation: _Notation = _Notation.PICTURE) -> str:
    """Return the operator and the threshold of `bound`, which is not an interval."""
    if notation is not _Notation.PUBLIC:
        bound = _round_condition(bound, column)
    return f"{OPERATOR_SYMBOLS[bound.operator]} {_format_threshold(bound, column, notation)}"


def _round_condition(bound: Condition, column: Column | None) -> Condition:
    if not isinstance(bound.value, float):
        return bound
    operator, value = round_bound(bound.operator, bound.value, column)
    return bound if value == bound.value else replace(bound, operator=operator, value=value)


def _format_threshold(condition: Condition, column: Column | None, notation: _Notation = _Notation.PICTURE) -> str:
    if isinstance(condition.value, datetime):
        has_times = column is not None and column.has_times
        return format_date(condition.value, include_time=has_times and notation is not _Notation.PICTURE)
    if isinstance(condition, Filter) and condition.is_duration:
        return format_duration(condition.value or 0.0)
    value = condition.value or 0.0
    if column is None:
        return format_display_number(value)
    if notation is _Notation.PICTURE:
        return column.format_threshold(value)
    return column.format_value(value) if notation is _Notation.PUBLIC else column.format_display_value(value)
