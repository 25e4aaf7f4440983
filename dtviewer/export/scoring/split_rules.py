"""A node's split and its surrogates, as a list of tests."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from dtviewer.data.encoding.column import UNSEEN_CODE
from dtviewer.model.kernels.codes import MULTIWAY, NO_BRANCH, PRESENCE
from dtviewer.model.tree.surrogates import NEXT_SURROGATE, SurrogateSplit
from dtviewer.model.tree.tree import Tree


class NumberTest(NamedTuple):
    """A test of a number or a date. With no `thresholds`, it only requires the value to be present."""

    attribute: int
    thresholds: tuple[float, ...]  # ascending, in model units; a value equal to one is in the lower interval
    branches: tuple[int, ...]  # by interval


class CategoryTest(NamedTuple):
    """A test of a category. Every value that `codes_by_branch` does not list takes `other_branch`."""

    attribute: int
    codes_by_branch: dict[int, tuple[int, ...]]  # in ascending order of branch, without `other_branch`
    other_branch: int


class SplitRule(NamedTuple):
    """How a node selects a branch: a child's index, or NO_BRANCH, which stops the row at the node.

    The first of `tests` decides whose value is present and does not give NEXT_SURROGATE. If none does, the row takes
    `missing_branch`, which may also be ALL_BRANCHES. Only a node with surrogates has more than one test.
    """

    tests: tuple[NumberTest | CategoryTest, ...]
    missing_branch: int


def build_split_rule(tree: Tree, node: int) -> SplitRule:
    """Return the rule of `node`, which must not be a leaf."""
    split = tree.get_split(node)
    test: NumberTest | CategoryTest
    if split.column.is_categorical:
        test = _build_category_test(tree, node)
    else:
        test = NumberTest(split.attribute, split.thresholds, tuple(range(len(split.thresholds) + 1)))
    surrogates = tree.surrogates.get(node)
    if surrogates is None:
        return SplitRule((test,), split.missing_branch)
    return SplitRule((test, *map(_convert_surrogate, surrogates.splits)), surrogates.default_branch)


def _build_category_test(tree: Tree, node: int) -> CategoryTest:
    """Return the test of the node's own categorical split."""
    split = tree.get_split(node)
    if split.split_type == PRESENCE and node not in tree.surrogates:
        return CategoryTest(split.attribute, {}, 0)
    missing_codes = tree.surrogates[node].missing_codes if node in tree.surrogates else ()

    def select_branch(code: int) -> int:
        if code in missing_codes:
            return NEXT_SURROGATE
        # Only a missing value is divided among branches, so any other stays at the node.
        return max(NO_BRANCH, tree.select_branch(node, code))

    # Otherwise, a category that is in no group either cannot reach the node, or is treated as an unseen value.
    has_stopped_categories = split.split_type == MULTIWAY and split.unseen_branch is not None
    if split.ordinal_thresholds or has_stopped_categories or tree.surrogates:
        codes = list(range(len(split.column.labels)))
    else:
        codes = [code for group in split.groups for code in group]
    code_branches = [(code, select_branch(code)) for code in codes]
    return _group_codes(split.attribute, code_branches, select_branch(int(UNSEEN_CODE)))


def _convert_surrogate(split: SurrogateSplit) -> NumberTest | CategoryTest:
    if not split.is_categorical:
        return NumberTest(split.attribute, split.thresholds, split.branches)
    *category_branches, unseen_branch = split.branches
    return _group_codes(split.attribute, enumerate(category_branches), unseen_branch)


def _group_codes(attribute: int, code_branches: Iterable[tuple[int, int]], other_branch: int) -> CategoryTest:
    """Return the test that gives each code in `code_branches` the branch that it is paired with."""
    codes_by_branch = defaultdict(list)
    for code, branch in code_branches:
        if branch != other_branch:
            codes_by_branch[branch].append(code)
    sorted_groups = {branch: tuple(codes_by_branch[branch]) for branch in sorted(codes_by_branch)}
    return CategoryTest(attribute, sorted_groups, other_branch)
