"""The tree as if-then rules and as indented text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from dtviewer.data.condition import Condition
from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats
from dtviewer.formatting import format_count, format_percent
from dtviewer.model.tree.tree import Tree
from dtviewer.text.labels.condition_text import format_merged_conditions, format_terminal_condition
from dtviewer.text.labels.plain_language import format_plain_conditions, format_rounded_value
from dtviewer.text.node_text import (
    compute_class_fraction,
    compute_standard_deviation,
    format_class_counts,
    format_prediction,
)
from dtviewer.text.round_text import format_added_score

MAX_TEXT_CLASSES = 6


@dataclass(frozen=True)
class Rule:
    """The conditions on the path to a node, and the node's prediction."""

    conditions: tuple[str, ...]
    conclusion: str
    row_count_text: str
    training_score_text: str

    @property
    def premise(self) -> str:
        """The conjunction of the conditions."""
        return " and ".join(self.conditions) or "All rows"

    def format_sentence(self) -> str:
        """Return the rule as an if-then sentence."""
        if not self.conditions:
            return f"Always {self.conclusion}"
        return f"If {self.premise} then {self.conclusion}"

    def to_text(self) -> str:
        """Return the sentence, followed by the row count and the training score unless they are empty."""
        details = ", ".join(filter(None, [self.row_count_text, self.training_score_text]))
        return f"{self.format_sentence()} ({details})" if details else self.format_sentence()


class _Clause(NamedTuple):
    """The conditions of a path on one column, and their merged text."""

    conditions: tuple[Condition, ...]
    text: str
    routed_labels: frozenset[str] | None = None  # the categories that take the path; None before any split on them


_Clauses = dict[Column, _Clause]


def iterate_preorder(tree: Tree) -> Iterator[int]:
    """Yield the nodes of `tree` in preorder."""
    stack = [0]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(tree.get_children(node)))


def build_rule(tree: Tree, node: int, *, use_plain_language: bool = False, use_exact_names: bool = False) -> Rule:
    """Return the rule for `node`. `use_plain_language` words it as in a diagram that leads with predictions.

    With `use_exact_names`, its conditions spell each column as the table does.
    """
    clauses: _Clauses = {}
    for path_node in tree.get_path_nodes(node)[1:]:
        clauses = _extend_clauses(
            clauses, tree, path_node, use_plain_language=use_plain_language, use_exact_names=use_exact_names
        )
    return _build_rule_from_clauses(tree, node, clauses)


def iterate_leaf_rules(
    tree: Tree, *, use_plain_language: bool = False, use_exact_names: bool = False
) -> Iterator[tuple[int, Rule]]:
    """Yield each leaf and its rule in preorder. Each edge is formatted once, for all the leaves below it."""
    stack: list[tuple[int, _Clauses]] = [(0, {})]
    while stack:
        node, clauses = stack.pop()
        if tree.is_leaf[node]:
            yield node, _build_rule_from_clauses(tree, node, clauses)
        for child in reversed(tree.get_children(node)):
            child_clauses = _extend_clauses(
                clauses, tree, child, use_plain_language=use_plain_language, use_exact_names=use_exact_names
            )
            stack.append((child, child_clauses))


def _extend_clauses(
    clauses: _Clauses, tree: Tree, node: int, *, use_plain_language: bool, use_exact_names: bool
) -> _Clauses:
    """Return a copy of `clauses` that also has the condition of the edge into `node`."""
    split, branch = tree.get_incoming_edge(node)
    column = split.column.with_exact_name if use_exact_names else split.column
    condition = split.conditions[branch]
    earlier_clause = clauses.get(column, _Clause((), ""))
    # A later condition with the same operator implies an earlier one, unless only the earlier excludes missing values.
    retained_conditions = (
        earlier
        for earlier in earlier_clause.conditions
        if earlier.operator != condition.operator or (condition.includes_missing and not earlier.includes_missing)
    )
    conditions = (*retained_conditions, condition)
    if not use_plain_language:
        return clauses | {column: _Clause(conditions, format_merged_conditions(conditions, column))}
    routed_labels = _find_routed_labels(tree, node, earlier_clause.routed_labels)
    text = format_plain_conditions(conditions, column, routed_labels or frozenset())
    return clauses | {column: _Clause(conditions, text, routed_labels)}


def _find_routed_labels(tree: Tree, node: int, parent_labels: frozenset[str] | None) -> frozenset[str] | None:
    """Return which of `parent_labels` (None: all) go on to `node`, including those that its parent never saw."""
    split, branch = tree.get_incoming_edge(node)
    if not split.groups:
        return parent_labels
    own_labels = split.conditions[branch].values
    if tree.select_branch(tree.get_parent(node), UNSEEN_CODE) != branch:
        return own_labels
    if parent_labels is None:
        parent_labels = frozenset(split.column.labels)
    unseen_labels = parent_labels.difference(*(condition.values for condition in split.conditions))
    return own_labels | unseen_labels


def _build_rule_from_clauses(tree: Tree, node: int, clauses: _Clauses) -> Rule:
    if tree.is_regression:
        score_text = f"± {format_rounded_value(tree.target, compute_standard_deviation(tree, node))}"
    else:
        score_text = f"training accuracy {format_percent(compute_class_fraction(tree, node))}"
    conditions = tuple(clause.text for clause in clauses.values())
    return Rule(
        conditions=conditions,
        conclusion=f"{tree.target.display_name} = {format_prediction(tree, node)}",
        row_count_text=format_count(tree.get_weight(node), "row"),
        training_score_text=score_text,
    )


def format_leaf_text(tree: Tree, node: int, added_scores: Floats | None = None) -> str:
    """Return the prediction of `node` with its counts.

    `added_scores` has what each node of a tree of residuals adds to the score, and is None for any other tree.
    """
    if tree.is_regression:
        counts = format_count(tree.get_weight(node), "row")
    else:
        counts = ", ".join(format_class_counts(tree, node, MAX_TEXT_CLASSES))
    text = f"{format_prediction(tree, node)} ({counts})"
    return text if added_scores is None else f"{text}, {format_added_score(added_scores[node])}"


def iterate_text_lines(tree: Tree, format_leaf: Callable[[int], str] | None = None) -> Iterator[str]:
    """Yield one indented line for each edge, or only the prediction if the root is a leaf.

    `format_leaf` takes a node. None means `format_leaf_text`.
    """
    format_leaf = format_leaf or partial(format_leaf_text, tree)
    for node in iterate_preorder(tree):
        if node:
            indent = "|   " * (tree.get_depth(node) - 1)
            line = indent + format_terminal_condition(*tree.get_incoming_edge(node))
            if tree.is_leaf[node]:
                line += f": {format_leaf(node)}"
            yield line
        elif tree.is_leaf[node]:
            yield format_leaf(node)
