"""Trees as lines of JSON for `runtime.find_outputs`. They have no user's text, and load far faster than code."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from dtviewer.export.scoring.split_rules import CategoryTest, NumberTest, build_split_rule
from dtviewer.export.scoring.thresholds import convert_to_source_units
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH
from dtviewer.model.tree.predictor import TreePredictor
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_ENCODER = json.JSONEncoder(separators=(",", ":"))


class TableRenderer:
    """Renders trees whose tests read a list of the values of `attribute_indices`."""

    def __init__(self, attribute_indices: Iterable[int], progress: Progress) -> None:
        self._value_indices: Mapping[int, int] = {attribute: index for index, attribute in enumerate(attribute_indices)}
        self._progress = progress

    def render_number_tree(self, tree: Tree) -> str:
        """Return the table of the regression tree `tree`."""
        return self._render_tree(tree, tree.predictions.tolist().__getitem__)

    def render_class_tree(self, tree: Tree, predictor: TreePredictor) -> str:
        """Return the table with the splits of `tree`, and the classes and probabilities of `predictor`."""
        class_codes = predictor.predictions.tolist()
        offsets, codes, fractions = (array.tolist() for array in predictor.class_fractions)

        def get_output(node: int) -> list[Any]:
            entries = slice(offsets[node], offsets[node + 1])
            return [class_codes[node], list(zip(codes[entries], fractions[entries], strict=True))]

        return self._render_tree(tree, get_output)

    def _render_tree(self, tree: Tree, get_output: Callable[[int], Any]) -> str:
        """Return the nodes of `tree`, one on each line."""
        lines = []
        for node, is_leaf in enumerate(tree.is_leaf.tolist()):
            self._progress.check_cancelled()
            record = [get_output(node)] if is_leaf else self._build_split_record(tree, node, get_output)
            lines.append(_ENCODER.encode(record))
        return "\n".join(lines)

    def _build_split_record(self, tree: Tree, node: int, get_output: Callable[[int], Any]) -> list[Any]:
        rule = build_split_rule(tree, node)
        tests = [self._build_test_record(tree, test) for test in rule.tests]
        can_stop = rule.missing_branch == NO_BRANCH or any(NO_BRANCH in branches for *_, branches in tests)
        children = tree.get_children(node)
        record = [get_output(node) if can_stop else None, children.start, tests, rule.missing_branch]
        if rule.missing_branch == ALL_BRANCHES:
            record.extend(tree.get_adjusted_weight(child) / tree.get_adjusted_weight(node) for child in children)
        return record

    def _build_test_record(self, tree: Tree, test: NumberTest | CategoryTest) -> list[Any]:
        index = self._value_indices[test.attribute]
        if isinstance(test, CategoryTest):
            return [index, "in", list(test.codes_by_branch.values()), [*test.codes_by_branch, test.other_branch]]
        column = tree.attributes[test.attribute]
        thresholds = [convert_to_source_units(column, threshold) for threshold in test.thresholds]
        return [index, "<=", thresholds, test.branches]


def join_groups(groups: Iterable[Iterable[str]]) -> str:
    """Return the text that `runtime.load_trees` reads, for `groups` of tables."""
    return "\n---\n".join("\n\n".join(tables) for tables in groups)
