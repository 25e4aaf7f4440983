"""The values of the added columns: the prediction and the probabilities at each node."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from dtviewer.data.encoding.column import Column
from dtviewer.export.sql.categories import is_number_value
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.routing import Routing
from dtviewer.export.sql.syntax import INDENT
from dtviewer.model.tree.tree import Tree

_NO_NODE = -1
_MAX_EXACT_INTEGER = 2**53


def create_prediction_renderer(tree: Tree, dialect: SqlDialect) -> Callable[[int], str]:
    """Return a function that renders the prediction at a node."""
    if tree.target.original_values is None:
        return lambda node: dialect.render_double(float(tree.predictions[node]))
    literals = list_class_literals(tree.target, dialect)
    return lambda node: literals[int(tree.predictions[node])]


def list_class_literals(target: Column, dialect: SqlDialect) -> list[str]:
    """Return the literal that each class of `target` is predicted as."""
    assert target.original_values is not None
    is_boolean = [isinstance(value, bool | np.bool_) for value in target.original_values]
    keeps_types = dialect.allows_mixed_types or all(is_boolean) or all(map(is_number_value, target.original_values))
    literals = []
    for value, label in zip(target.original_values, target.output_labels, strict=True):
        literal = _render_class(value, label, dialect) if keeps_types else dialect.render_string(label)
        literals.append(literal)
    return literals


def _list_probability_literals(tree: Tree, routing: Routing, dialect: SqlDialect) -> list[dict[int, str]]:
    """Return the non-zero probabilities by node: of the predicted class, and then of each class."""
    predicted_literals: dict[int, str] = {}
    class_literals: list[dict[int, str]] = [{} for _ in tree.target.labels]
    for node in sorted(routing.final_nodes):
        probabilities = tree.get_class_weights(node) / tree.get_weight(node)
        for code in np.flatnonzero(probabilities).tolist():
            literal = dialect.render_double(float(probabilities[code]))
            class_literals[code][node] = literal
            if code == tree.predictions[node]:
                predicted_literals[node] = literal
    return [predicted_literals, *class_literals]


def render_routed_probabilities(tree: Tree, routing: Routing, dialect: SqlDialect) -> list[str]:
    """Return expressions for the probability of the predicted class, then of each class, that repeat the routing."""
    zero = dialect.render_double(0.0)
    expressions = []
    for literals in _list_probability_literals(tree, routing, dialect):
        literals_by_node = dict.fromkeys(routing.final_nodes, zero) | literals
        expressions.append(routing.render_case(literals_by_node.__getitem__))
    return expressions


def render_probabilities(tree: Tree, routing: Routing, node_reference: str, dialect: SqlDialect) -> list[str]:
    """Return expressions for the probability of the predicted class, and then for that of each class.

    Each looks up the column `node_reference` and lists only non-zero values, so many classes add little text.
    """
    operand = node_reference
    null_literals = {}
    if routing.has_shared_rows:
        operand = f"COALESCE({node_reference}, {_NO_NODE})"
        null_literals[_NO_NODE] = "NULL"
    zero = dialect.render_double(0.0)
    lookups = _list_probability_literals(tree, routing, dialect)
    return [render_lookup(operand, null_literals | literals, zero) for literals in lookups]


def render_lookup(operand: str, literals: Mapping[int, str], default: str) -> str:
    """Return a CASE that maps `operand` through `literals`. It names `operand` once, as planners may inline it."""
    if not literals:
        return default
    lines = [f"CASE {operand}"]
    lines.extend(f"{2 * INDENT}WHEN {node} THEN {literal}" for node, literal in literals.items())
    lines.append(f"{2 * INDENT}ELSE {default}")
    lines.append(f"{INDENT}END")
    return "\n".join(lines)


def name_columns(expressions: Sequence[str], aliases: Sequence[str]) -> list[str]:
    """Return each of `expressions` with its alias."""
    return [f"{expression} AS {alias}" for expression, alias in zip(expressions, aliases, strict=True)]


def join_select(columns: Sequence[str], from_text: str) -> str:
    """Return a SELECT of `columns`, each starting on its own line."""
    select_list = f",\n{INDENT}".join(columns)
    return f"SELECT\n{INDENT}{select_list}\nFROM {from_text}"


def _render_class(value: object, label: str, dialect: SqlDialect) -> str:
    """Return the class `value` as a boolean or a number if it is one, and otherwise as the text `label`."""
    if isinstance(value, bool | np.bool_):
        return dialect.render_boolean(value=bool(value))
    if isinstance(value, float | np.floating):
        number = float(value)
        is_integer = number.is_integer() and abs(number) < _MAX_EXACT_INTEGER
        return str(int(number)) if is_integer else dialect.render_double(number)
    if is_number_value(value):
        return str(value)
    return dialect.render_string(label)
