"""The WITH clause of an ensemble's query, in which each stage computes columns from those of the one before.

The stages have one row for each distinct combination of inputs, and are joined back to the table on those inputs. That
is the only way that every engine has to compute a value once, use it many times, and leave it out of the result.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dtviewer.export.sql.syntax import INDENT

RESULT_ALIAS = "scored"
_STAGE_PREFIX = "dtviewer_"  # a stage must not hide a table of the same name
# A chain of operators is as deep as it is long, and SQLite, DuckDB and MariaDB each allow a depth of about 1,000.
# DuckDB's planning time also grows with the depth, whereas SQLite's parser limits the levels of parentheses.
_MAX_CHAIN_LENGTH = 4
_MAX_COMPARED_OPERANDS = 16  # the CASE that finds their maximum grows with the square of this


class QueryInput(NamedTuple):
    """A normalised attribute. `null_key` replaces NULL in the join, so it must not be a value of `expression`."""

    name: str
    expression: str
    null_key: str

    def render_key(self, operand: str) -> str:
        """Return `operand`, which has the input's values, in the form that is joined on."""
        return f"COALESCE({operand}, {self.null_key})"


class Stages:
    """A chain of stages that starts with the `inputs` of the table in `from_text`."""

    def __init__(self, inputs: Sequence[QueryInput], from_text: str) -> None:
        self.max_column_count = 0  # of any stage
        self._inputs = inputs
        self._from_text = from_text
        self._definitions: list[str] = []
        self._last_name = from_text
        self._carried_columns: list[str] = []
        self.add_stage("inputs", {query_input.name: query_input.expression for query_input in inputs})
        self._carried_columns = [
            f"{query_input.render_key(query_input.name)} AS {_get_key_name(query_input)}" for query_input in inputs
        ]

    def add_stage(self, name: str, expressions: Mapping[str, str], kept_names: Sequence[str] = ()) -> None:
        """Add a stage with `expressions`, by column name, and with the columns `kept_names` of the last stage."""
        columns = [f"{expression} AS {column_name}" for column_name, expression in expressions.items()]
        if kept_columns := [*self._carried_columns, *kept_names]:
            columns.insert(0, ", ".join(kept_columns))
        # DISTINCT also stops a planner from copying the expressions into each place that uses them.
        select_list = f",\n{INDENT}".join(columns)
        statement = f"SELECT DISTINCT\n{INDENT}{select_list}\nFROM {self._last_name}"
        self._last_name = _STAGE_PREFIX + name
        self._definitions.append(f"{self._last_name} AS (\n{statement}\n)")
        self._carried_columns = [_get_key_name(query_input) for query_input in self._inputs]
        self.max_column_count = max(self.max_column_count, len(kept_columns) + len(expressions))

    def add_maximum(self, name: str, operands: Sequence[str], kept_names: Sequence[str]) -> None:
        """Add stages, of which the last has the greatest of `operands` as the column `name`.

        GREATEST is not used, because SQLite lacks it, and so does SQL Server before 2022.
        """
        while len(operands) > _MAX_COMPARED_OPERANDS:
            prefix = f"{name}_{len(self._definitions)}"
            groups = _split_into_groups(operands, _MAX_COMPARED_OPERANDS)
            maxima = {f"{prefix}_{number}": _render_maximum(group) for number, group in enumerate(groups, 1)}
            self.add_stage(prefix, maxima, kept_names)
            operands = list(maxima)
        self.add_stage(name, {name: _render_maximum(operands)}, kept_names)

    def render_with_clause(self) -> str:
        """Return the definitions of the stages."""
        definitions = ",\n".join(self._definitions)
        return f"WITH {definitions}"

    def render_join(self) -> str:
        """Return the text after FROM that gives each row of the table its row of the last stage, as `RESULT_ALIAS`."""
        conditions = [
            f"{RESULT_ALIAS}.{_get_key_name(query_input)} = {query_input.render_key(query_input.expression)}"
            for query_input in self._inputs
        ]
        # An outer join makes the planner index the stage. It could not index the table's expressions.
        return f"{self._from_text}\nLEFT JOIN {self._last_name} {RESULT_ALIAS} ON {join_operands(conditions, 'AND')}"


def join_operands(operands: Sequence[str], operator: str) -> str:
    """Return `operands` joined by the associative `operator`, one on each line, in a shallow expression."""
    separator = f"\n{INDENT}{operator} "
    while len(operands) > _MAX_CHAIN_LENGTH:
        operands = [f"({separator.join(group)})" for group in _split_into_groups(operands, _MAX_CHAIN_LENGTH)]
    return separator.join(operands)


def _get_key_name(query_input: QueryInput) -> str:
    return f"{query_input.name}_key"


def _split_into_groups(operands: Sequence[str], group_size: int) -> list[Sequence[str]]:
    return [operands[start : start + group_size] for start in range(0, len(operands), group_size)]


def _render_maximum(operands: Sequence[str]) -> str:
    """Return a CASE for the greatest of `operands`."""
    if len(operands) == 1:
        return operands[0]
    lines = ["CASE"]
    for index, operand in enumerate(operands[:-1]):
        comparisons = " AND ".join(f"{operand} >= {other}" for other in operands[index + 1 :])
        lines.append(f"{2 * INDENT}WHEN {comparisons} THEN {operand}")
    lines.append(f"{2 * INDENT}ELSE {operands[-1]}")
    lines.append(f"{INDENT}END")
    return "\n".join(lines)
