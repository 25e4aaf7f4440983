"""The exercise on cost-complexity pruning. Its tree is given, so a mistake in growing does not carry over."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtviewer.formatting import format_exact_number, format_leaf_count
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.assignments.growth_rules import describe_class_signs
from dtviewer.teaching.assignments.questions import create_number_question
from dtviewer.teaching.assignments.records import (
    ChoiceQuestion,
    DiagramNode,
    ExerciseContext,
    HomeworkExercise,
    Question,
    QuestionGroup,
    SummaryCell,
    TextTable,
    WorkingStep,
    WrongNumber,
)
from dtviewer.teaching.derivations.class_counts import format_class_counts
from dtviewer.teaching.homework_options import OPTIONAL_EXERCISES

_ALPHAS = (1.5, 2.0, 2.5, 3.0, 3.5)
_MAJORITY_COUNT_RANGE = (3, 15)
_MINORITY_COUNT_RANGE = (0, 3)
_LEAF_SQUARED_ERROR_RANGE = (2, 20)
_SPLIT_DECREASE_RANGE = (1, 9)  # of the squared error
_COST_TOLERANCE = 0.05
_DECISIONS = ("Keep", "Prune")


@dataclass(frozen=True, eq=False)
class _Node:
    """A node of the given tree."""

    loss: int  # as a leaf: its misclassified rows, or its squared error
    class_counts: tuple[int, ...] = ()  # of two classes; empty for regression
    name: str = ""  # empty for a leaf
    children: tuple["_Node", ...] = ()


class _Subtree(NamedTuple):
    """The total loss and the number of leaves below a node."""

    loss: int
    leaf_count: int

    def compute_cost(self, alpha: float) -> float:
        """Return the loss plus `alpha` for each leaf."""
        return self.loss + alpha * self.leaf_count


class _Comparison(NamedTuple):
    """A split as a leaf, against its subtree after any pruning further down."""

    name: str
    leaf: _Subtree
    subtree: _Subtree
    alpha: float

    @property
    def cost_increase(self) -> float:
        """The change in cost if the split is pruned."""
        return self.leaf.compute_cost(self.alpha) - self.subtree.compute_cost(self.alpha)

    @property
    def is_pruned(self) -> bool:
        """Whether the leaf costs less."""
        return self.cost_increase < 0


def create_pruning_exercise(context: ExerciseContext, rng: np.random.Generator) -> HomeworkExercise:
    """Return an exercise on a tree with four splits, where no costs tie, and some but not all splits are pruned."""
    is_regression = context.model.tree.is_regression
    while True:
        root = _draw_tree(rng, is_regression=is_regression)
        alpha = float(rng.choice(_ALPHAS))
        comparisons = _list_comparisons(root, alpha)
        if _is_instructive(comparisons):
            break
    pruned_tree = comparisons[-1].subtree
    final_cost = format_exact_number(pruned_tree.compute_cost(alpha))
    headings = ["Node", "Cost as a leaf", "Cost of its subtree", "Keep or prune"]
    working_cells = [headings]
    for comparison in comparisons:
        costs = [_format_cost(subtree, alpha) for subtree in (comparison.leaf, comparison.subtree)]
        working_cells.append([comparison.name, *costs, _DECISIONS[comparison.is_pruned]])
    pruned_rows = [row for row, comparison in enumerate(comparisons, 1) if comparison.is_pruned]
    pruned_names = ", ".join(sorted(comparison.name for comparison in comparisons if comparison.is_pruned))
    leaf_count = str(pruned_tree.leaf_count)
    conclusion = f"The pruned tree has {format_leaf_count(pruned_tree.leaf_count)}, and costs {final_cost}."
    return HomeworkExercise(
        title=OPTIONAL_EXERCISES["prune"],
        statement=_list_rules(context, alpha),
        given=_build_diagram(context, root, rng),
        form=TextTable([headings, *([comparison.name, "", "", ""] for comparison in comparisons)]),
        answer_labels=["Leaves of the pruned tree", "Its cost"],
        question_groups=[QuestionGroup("", _list_questions(root, comparisons))],
        working=[WorkingStep("", TextTable(working_cells, pruned_rows), [conclusion])],
        summary=[
            SummaryCell("pruned_nodes", pruned_names, "Pruned at", pruned_names),
            SummaryCell("pruned_leaves", leaf_count, "Leaves left", leaf_count),
            SummaryCell("pruned_cost", final_cost, "Cost", final_cost),
        ],
    )


def _draw_tree(rng: np.random.Generator, *, is_regression: bool) -> _Node:
    """Return a root A over the splits B and C, one of whose four children is the split D."""

    def draw_leaf() -> _Node:
        if is_regression:
            return _Node(int(rng.integers(*_LEAF_SQUARED_ERROR_RANGE)))
        counts = rng.permutation([rng.integers(*_MAJORITY_COUNT_RANGE), rng.integers(*_MINORITY_COUNT_RANGE)])
        return _Node(int(counts.min()), tuple(counts.tolist()))

    def join_nodes(name: str, left: _Node, right: _Node) -> _Node:
        if is_regression:
            loss = left.loss + right.loss + int(rng.integers(*_SPLIT_DECREASE_RANGE))
            return _Node(loss, name=name, children=(left, right))
        counts = tuple(np.add(left.class_counts, right.class_counts).tolist())
        return _Node(min(counts), counts, name, (left, right))

    grandchildren = [draw_leaf() for _ in range(3)]
    grandchildren.insert(int(rng.integers(4)), join_nodes("D", draw_leaf(), draw_leaf()))
    left_child = join_nodes("B", grandchildren[0], grandchildren[1])
    right_child = join_nodes("C", grandchildren[2], grandchildren[3])
    return join_nodes("A", left_child, right_child)


def _list_comparisons(root: _Node, alpha: float) -> list[_Comparison]:
    """Prune the tree at `root` from the bottom up, and return the comparison at each split, the root last."""
    comparisons = []

    def prune_subtree(node: _Node) -> _Subtree:
        leaf = _Subtree(node.loss, 1)
        if not node.children:
            return leaf
        branches = [prune_subtree(child) for child in node.children]
        subtree = _Subtree(sum(branch.loss for branch in branches), sum(branch.leaf_count for branch in branches))
        comparison = _Comparison(node.name, leaf, subtree, alpha)
        comparisons.append(comparison)
        return leaf if comparison.is_pruned else subtree

    prune_subtree(root)
    return sorted(comparisons, key=lambda comparison: comparison.name, reverse=True)


def _is_instructive(comparisons: list[_Comparison]) -> bool:
    """Return whether every split lowers the loss, no costs tie, and the root and another split stay while one goes."""
    if any(comparison.leaf.loss <= comparison.subtree.loss for comparison in comparisons):
        return False
    if any(comparison.cost_increase == 0 for comparison in comparisons):
        return False
    root_comparison = comparisons[-1]
    has_pruned_split = any(comparison.is_pruned for comparison in comparisons)
    return has_pruned_split and not root_comparison.is_pruned and root_comparison.subtree.leaf_count > 2


def _format_cost(subtree: _Subtree, alpha: float) -> str:
    cost = format_exact_number(subtree.compute_cost(alpha))
    return f"{subtree.loss} + {format_exact_number(alpha)} × {subtree.leaf_count} = {cost}"


def _list_rules(context: ExerciseContext, alpha: float) -> list[str]:
    """Return the statement of the exercise."""
    if context.model.tree.is_regression:
        description = "Each node shows its squared error as a leaf."
        loss_name = "its leaves' total squared error"
    else:
        description = "Each node shows its rows by class, and a leaf predicts its majority."
        loss_name = "its number of misclassified rows"
    sign_note = describe_class_signs(context.model, context.notation)
    return [
        f"This tree was grown from other rows. {description} {sign_note}".strip(),
        (
            f"Use cost-complexity pruning with α = {format_exact_number(alpha)}: a tree's cost is {loss_name}, plus α "
            "for each leaf. Take the nodes in the order D, C, B, A. Prune a node if it costs less as a leaf than its "
            "subtree does, after any pruning below it."
        ),
    ]


def _build_diagram(context: ExerciseContext, root: _Node, rng: np.random.Generator) -> DiagramNode:
    """Return the tree at `root` as text, with its counts assigned to two of the lesson's classes."""
    class_count = len(context.model.tree.target.labels)
    class_codes = rng.permutation(class_count)[:2]
    scores = compute_node_scores(context.model, 0, context.progress)

    def convert_node(node: _Node) -> DiagramNode:
        text = f"Squared error {node.loss}"
        if node.class_counts:
            class_weights = np.zeros(class_count)
            class_weights[class_codes] = node.class_counts
            text = format_class_counts(class_weights, scores, context.notation)
        return DiagramNode(node.name, text, [convert_node(child) for child in node.children])

    return convert_node(root)


def _list_questions(root: _Node, comparisons: list[_Comparison]) -> list[Question]:
    """Return the decision at each split, and then the size and the cost of the pruned tree."""
    questions: list[Question] = []
    for comparison in comparisons:
        if comparison.is_pruned:
            feedback = ["As a leaf this node costs less. Add α for each leaf, on both sides.", ""]
        else:
            feedback = ["", "Its subtree costs less than the leaf, even with α for each of its leaves."]
        questions.append(ChoiceQuestion(f"Node {comparison.name}", _DECISIONS, int(comparison.is_pruned), feedback))
    alpha = comparisons[-1].alpha
    pruned_tree = comparisons[-1].subtree
    full_tree = _list_comparisons(root, 0.0)[-1].subtree
    wrong_leaf_counts = [WrongNumber(full_tree.leaf_count, "That is the size of the tree before pruning.")]
    wrong_costs = [
        WrongNumber(pruned_tree.loss, "That leaves out α for each leaf."),
        WrongNumber(pruned_tree.loss + alpha, "You added α once. Add it for each leaf."),
        WrongNumber(full_tree.compute_cost(alpha), "That is the cost of the tree before pruning."),
    ]
    return [
        *questions,
        create_number_question(
            "Leaves of the pruned tree", pruned_tree.leaf_count, _COST_TOLERANCE, wrong_leaf_counts, is_exact=True
        ),
        create_number_question(
            "Its cost", pruned_tree.compute_cost(alpha), _COST_TOLERANCE, wrong_costs, is_exact=True
        ),
    ]
