"""A small tree as nested if statements."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from dtviewer.data.encoding.column import Column, convert_to_datetime
from dtviewer.data.source_table import ColumnType
from dtviewer.export.python.literals import INDENT, render_collection, render_string, render_threshold
from dtviewer.export.scoring.split_rules import CategoryTest, NumberTest, build_split_rule
from dtviewer.export.scoring.thresholds import convert_to_source_units
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH
from dtviewer.model.tree.tree import Tree

# Python allows 100 levels of indentation, and its parser nests once more for each elif.
_MAX_DEPTH = 20
_MAX_CHAINED_CLAUSES = 200
_MAX_LEAVES = 1_000


class _Clause(NamedTuple):
    """A branch, and the condition under which it is taken if the earlier ones are not."""

    branch: int
    condition: str
    comment: str = ""


def can_nest_tree(tree: Tree) -> bool:
    """Return whether `tree` is small and plain enough for if statements."""
    if tree.surrogates or tree.depth > _MAX_DEPTH or tree.leaf_count > _MAX_LEAVES:
        return False
    clause_counts = [0] * len(tree)
    for node in range(1, len(tree)):
        parent = tree.get_parent(node)
        clause_counts[node] = clause_counts[parent] + len(tree.get_children(parent))
    return max(clause_counts) <= _MAX_CHAINED_CLAUSES


class NestedTree(NamedTuple):
    """Renders `tree`. `operands` has the variable of each attribute index that it uses."""

    tree: Tree
    operands: Mapping[int, str]
    render_output: Callable[[int, str], str]  # the value to return at a node, given the indentation
    divided_output: str  # the value to return for a row that C4.5 divides among branches

    def iterate_lines(self, node: int = 0, indent: str = INDENT) -> Iterator[str]:
        """Yield the statements that return the output of a row at `node`."""
        if self.tree.is_leaf[node]:
            yield f"{indent}return {self.render_output(node, indent)}"
            return
        *clauses, last_clause = self._list_clauses(node, indent)
        for index, clause in enumerate(clauses):
            yield f"{indent}{'elif' if index else 'if'} {clause.condition}:{clause.comment}"
            yield from self._iterate_branch_lines(node, clause.branch, indent + INDENT)
        if clauses:
            yield f"{indent}else:"
            indent += INDENT
        yield from self._iterate_branch_lines(node, last_clause.branch, indent)

    def _iterate_branch_lines(self, node: int, branch: int, indent: str) -> Iterator[str]:
        if branch == ALL_BRANCHES:
            yield f"{indent}return {self.divided_output}"
        elif branch == NO_BRANCH:
            yield f"{indent}return {self.render_output(node, indent)}"
        else:
            yield from self.iterate_lines(self.tree.get_children(node)[branch], indent)

    def _list_clauses(self, node: int, indent: str) -> list[_Clause]:
        """Return the clauses of the split at `node`. The last needs no condition, and a missing value meets none."""
        (test,), missing_branch = build_split_rule(self.tree, node)
        operand = self.operands[test.attribute]
        column = self.tree.attributes[test.attribute]
        if isinstance(test, NumberTest):
            is_missing = f"math.isnan({operand})"
            clauses = _list_number_clauses(test, column, operand)
        else:
            is_missing = f"{operand} is None"
            clauses = _list_category_clauses(test, column, operand, indent)
        branches = [clause.branch for clause in clauses]
        if missing_branch not in branches:
            return [_Clause(missing_branch, is_missing), *clauses]
        index = branches.index(missing_branch)
        clauses[index] = clauses[index]._replace(condition=f"{clauses[index].condition} or {is_missing}")
        return clauses


def _list_number_clauses(test: NumberTest, column: Column, operand: str) -> list[_Clause]:
    clauses = []
    for branch, threshold in enumerate(test.thresholds):
        limit = render_threshold(convert_to_source_units(column, threshold))
        is_date = column.column_type is ColumnType.DATE and math.isfinite(threshold)
        comment = f"  # {convert_to_datetime(threshold)} UTC" if is_date else ""
        clauses.append(_Clause(branch, f"{operand} <= {limit}", comment))
    return [*clauses, _Clause(test.branches[-1], "")]


def _list_category_clauses(test: CategoryTest, column: Column, operand: str, indent: str) -> list[_Clause]:
    clauses = []
    for branch, codes in test.codes_by_branch.items():
        labels = [render_string(column.labels[code]) for code in codes]
        comparison = f"== {labels[0]}" if len(labels) == 1 else f"in {render_collection('{}', labels, indent)}"
        clauses.append(_Clause(branch, f"{operand} {comparison}"))
    return [*clauses, _Clause(test.other_branch, "")]
