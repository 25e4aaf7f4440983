"""The CASE expression that routes a row to its node.

The first WHEN that holds wins, so a split's last branch needs no predicate and continues in the same CASE. Its other
branches open a nested CASE. The largest branch goes last, which keeps the nesting shallow even for a very deep tree.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from dtviewer.errors import Error
from dtviewer.export.scoring.split_rules import CategoryTest, NumberTest, SplitRule, build_split_rule
from dtviewer.export.sql.predicates import ColumnPredicates
from dtviewer.export.sql.syntax import INDENT, join_alternatives
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH
from dtviewer.model.tree.surrogates import NEXT_SURROGATE
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

MAX_PREDICATE_CHARACTERS = 20_000_000
# SQL Server allows 10 levels, and SQLite's parser stack little more. Other splits are joined with AND.
_MAX_NESTING = 7
# Each level of nesting is saved for subtrees this many times smaller than the last. AND then repeats the predicates
# of a few splits near the root, and not those of every split near the leaves.
_LEAF_RATIO_PER_LEVEL = 4
# A smaller branch keeps its position, so that a small tree's query reads in the order of its picture.
_MIN_REORDERED_LEAVES = 8


class Branch(NamedTuple):
    """A child's index among its siblings, STAY or SPREAD, and the predicate that selects it, if it is not the last."""

    child_index: int
    predicate: str | None = None


@dataclass(frozen=True)
class Rule:
    """One WHEN, or the ELSE if `predicates` is empty. `result` is a node, a nested CASE, or None for a shared row."""

    predicates: tuple[str, ...]
    result: "int | list[Rule] | None"


class _PendingNode(NamedTuple):
    """A node that is still to be written. `is_final` means that the row goes no further."""

    predicates: tuple[str, ...]
    node: int | None
    is_final: bool
    can_nest: bool = False


class Routing:
    """The rules of `tree`. `predicates` has an entry for each attribute index that the tree uses."""

    def __init__(
        self, tree: Tree, predicates: Mapping[int, ColumnPredicates], progress: Progress, *, character_count: int = 0
    ) -> None:
        """`character_count` is the length of the predicates that the query's other trees have."""
        self.character_count = character_count
        self.final_nodes: set[int] = set()
        self.has_shared_rows = False
        self._tree = tree
        self._predicates = predicates
        self._progress = progress
        self._rules = self._build_rules(0, nesting=1)

    def render_case(self, render_value: Callable[[int], str]) -> str:
        """Return an expression for `render_value(node)` of the row's node, indented as an item of a select list."""
        return _render_rules(self._rules, render_value, INDENT)

    def _build_rules(self, root: int, nesting: int) -> list[Rule]:
        """Return the rules of the subtree at `root`. The recursion is no deeper than `_MAX_NESTING`."""
        rules = []
        stack = [_PendingNode((), root, is_final=bool(self._tree.is_leaf[root]))]
        while stack:
            self._progress.check_cancelled()
            pending = stack.pop()
            if pending.node is None:
                self.has_shared_rows = True
                rules.append(self._create_rule(pending.predicates, None))
            elif pending.is_final:
                self.final_nodes.add(pending.node)
                rules.append(self._create_rule(pending.predicates, pending.node))
            elif pending.can_nest and self._fits_nested_case(pending.node, nesting):
                rules.append(self._create_rule(pending.predicates, self._build_rules(pending.node, nesting + 1)))
            else:
                stack.extend(reversed(self._expand_split(pending.node, pending.predicates)))
        return rules

    def _fits_nested_case(self, node: int, nesting: int) -> bool:
        """Return whether the subtree at `node` gets its own CASE inside one at the level `nesting`."""
        remaining_levels = _MAX_NESTING - nesting
        return remaining_levels > 0 and bool(
            self._tree.subtree_leaf_counts[node] <= _LEAF_RATIO_PER_LEVEL**remaining_levels
        )

    def _create_rule(self, predicates: tuple[str, ...], result: int | list[Rule] | None) -> Rule:
        """Return a rule, or raise `Error` once all the predicates exceed `MAX_PREDICATE_CHARACTERS`."""
        self.character_count += sum(map(len, predicates))
        if self.character_count > MAX_PREDICATE_CHARACTERS:
            raise Error("The query would be too long for a database. Prune the tree, or set a lower max_depth.")
        return Rule(predicates, result)

    def _expand_split(self, node: int, predicates: tuple[str, ...]) -> list[_PendingNode]:
        """Return the destinations of a row that reaches `node` under `predicates`, in the order that they are tried."""
        children = self._tree.get_children(node)
        destinations = []
        for branch in self._list_branches(node):
            path = predicates if branch.predicate is None else (*predicates, branch.predicate)
            if branch.child_index == ALL_BRANCHES:
                destinations.append(_PendingNode(path, None, is_final=True))
            elif branch.child_index == NO_BRANCH:
                destinations.append(_PendingNode(path, node, is_final=True))
            else:
                child = children[branch.child_index]
                is_leaf = bool(self._tree.is_leaf[child])
                destinations.append(_PendingNode(path, child, is_leaf, can_nest=branch.predicate is not None))
        return destinations

    def _list_branches(self, node: int) -> list[Branch]:
        """Return the branches of the split at `node`, in the order that they are tried."""
        rule = build_split_rule(self._tree, node)
        if node in self._tree.surrogates:
            return self._list_surrogate_branches(node, rule)
        (test,) = rule.tests
        column = self._predicates[test.attribute]
        if isinstance(test, NumberTest):
            *lower_indices, highest_index = test.branches
            last_index = self._choose_last_branch(node, highest_index, lower_indices)
            tests = {
                index: [column.render_interval(test.thresholds, index)]
                for index in test.branches
                if index != last_index
            }
        else:
            last_index, tests = self._render_category_tests(node, test)
        if rule.missing_branch != last_index:
            tests.setdefault(rule.missing_branch, []).append(column.is_missing)
        branches = [Branch(index, join_alternatives(alternatives)) for index, alternatives in tests.items()]
        return [*branches, Branch(last_index)]

    def _render_category_tests(self, node: int, test: CategoryTest) -> tuple[int, dict[int, list[str]]]:
        """Return the last branch of `test`, which is that of `node`, and the predicates of the others in order."""
        column = self._predicates[test.attribute]
        tests = {index: [column.render_membership(codes)] for index, codes in test.codes_by_branch.items()}
        last_index = self._choose_last_branch(node, test.other_branch, [index for index in tests if index >= 0])
        if last_index != test.other_branch:
            # This is tried after the other categories, so it is left with exactly the other branch's values.
            (last_test,) = tests.pop(last_index)
            tests[test.other_branch] = [f"NOT ({last_test})"]
        return last_index, tests

    def _list_surrogate_branches(self, node: int, rule: SplitRule) -> list[Branch]:
        """Return the branches of `node`, each of which compares its index with a CASE of the tests of `rule`."""
        clauses = [clause for test in rule.tests for clause in self._list_deciding_branches(test)]
        when_text = " ".join(f"WHEN {clause.predicate} THEN {clause.child_index}" for clause in clauses)
        selected_index = f"CASE {when_text} ELSE {rule.missing_branch} END"
        indices = sorted({rule.missing_branch, *(clause.child_index for clause in clauses)})
        last_index = self._choose_last_branch(node, indices[-1], [index for index in indices if index >= 0])
        branches = [Branch(index, f"{selected_index} = {index}") for index in indices if index != last_index]
        return [*branches, Branch(last_index)]

    def _list_deciding_branches(self, test: NumberTest | CategoryTest) -> list[Branch]:
        """Return the branches that `test` decides on, with predicates that no missing value satisfies."""
        column = self._predicates[test.attribute]
        is_present = f"NOT ({column.is_missing})"
        if isinstance(test, NumberTest):
            branches = [
                Branch(branch, column.render_interval(test.thresholds, index) or is_present)
                for index, branch in enumerate(test.branches)
            ]
        else:
            branches = [Branch(index, column.render_membership(codes)) for index, codes in test.codes_by_branch.items()]
            undecided_codes = test.codes_by_branch.get(NEXT_SURROGATE)
            other_predicate = f"NOT ({column.render_membership(undecided_codes)})" if undecided_codes else is_present
            branches.append(Branch(test.other_branch, other_predicate))
        return [branch for branch in branches if branch.child_index != NEXT_SURROGATE]

    def _choose_last_branch(self, node: int, default_index: int, other_indices: list[int]) -> int:
        """Return the index of the largest child of `node`, or `default_index` if the others are small."""
        children = self._tree.get_children(node)
        leaf_counts = self._tree.subtree_leaf_counts[children.start : children.stop]
        last_index = default_index
        default_leaf_count = leaf_counts[default_index] if default_index >= 0 else 0
        max_leaf_count = max(_MIN_REORDERED_LEAVES, default_leaf_count)
        for index in other_indices:
            if leaf_counts[index] > max_leaf_count:
                last_index = index
                max_leaf_count = leaf_counts[index]
        return last_index


def _render_rules(rules: list[Rule], render_value: Callable[[int], str], indent: str) -> str:
    """Return the CASE for `rules`, whose first line continues a line that starts with `indent`."""
    inner_indent = indent + INDENT
    lines = ["CASE"]
    for rule in rules:
        if rule.result is None:
            value = "NULL"
        elif isinstance(rule.result, list):
            value = _render_rules(rule.result, render_value, inner_indent)
        else:
            value = render_value(rule.result)
        if len(rules) == 1:
            return value
        keyword = f"WHEN {' AND '.join(rule.predicates)} THEN" if rule.predicates else "ELSE"
        lines.append(f"{inner_indent}{keyword} {value}")
    lines.append(f"{indent}END")
    return "\n".join(lines)
