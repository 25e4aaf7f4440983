"""The order in which a hidden answer is revealed: at each split its impurity, each attribute's score, the winner."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.model.tree.tree import Tree

MAX_SINGLE_ATTRIBUTES = 12  # any further attributes share one step
LAST_STEP_INDEX = -1  # for a node whose steps are not yet known


class RevealStage(Enum):
    """What a step adds at a node that is not yet split."""

    QUESTION = auto()  # only the node's rows
    IMPURITY = auto()
    ATTRIBUTE = auto()
    REMAINING_ATTRIBUTES = auto()


class RevealStep(NamedTuple):
    """One step before a node's split, with the indices of all the attributes revealed so far, in column order."""

    stage: RevealStage
    attributes: tuple[int, ...] = ()

    @property
    def current_attribute(self) -> int | None:
        """The attribute that this step calculates, or None if it is not about a single attribute."""
        return self.attributes[-1] if self.stage is RevealStage.ATTRIBUTE else None


QUESTION_STEP = RevealStep(RevealStage.QUESTION)


class RevealPosition(NamedTuple):
    """How much of a tree's growth is revealed.

    Attributes:
        split_count: The number of splits that have been made.
        step_index: An index into the reveal steps of the next split, which may be `LAST_STEP_INDEX`. None means that
            the last split made is on display.
    """

    split_count: int
    step_index: int | None = None


def list_competing_attributes(scores: NodeScores) -> list[int]:
    """Return the indices of the attributes that the learner scores or tests at the node, in column order."""
    resolved_config = scores.resolved_config
    attributes = []
    for attribute, candidate in enumerate(scores.candidates[: len(scores.dataset.attributes)]):
        if resolved_config.learner.uses_significance_test:
            has_score = candidate.test is not None
        else:
            has_score = resolved_config.criterion in candidate.splits
        if has_score and candidate.is_allowed:
            attributes.append(attribute)
    return attributes


def list_reveal_steps(scores: NodeScores) -> list[RevealStep]:
    """Return the steps that precede the node's split. They depend on no score, so their order reveals nothing."""
    attributes = tuple(list_competing_attributes(scores))
    steps = [QUESTION_STEP]
    if attributes and not scores.resolved_config.learner.uses_significance_test:
        steps.append(RevealStep(RevealStage.IMPURITY))
    has_shared_step = len(attributes) > MAX_SINGLE_ATTRIBUTES + 1
    single_count = MAX_SINGLE_ATTRIBUTES if has_shared_step else len(attributes)
    for count in range(1, single_count + 1):
        steps.append(RevealStep(RevealStage.ATTRIBUTE, attributes[:count]))
    if has_shared_step:
        steps.append(RevealStep(RevealStage.REMAINING_ATTRIBUTES, attributes))
    return steps


def move_position(
    position: RevealPosition, *, is_forward: bool, step_count: int | None, total_split_count: int
) -> RevealPosition | None:
    """Return the position one step after or before `position`, or `position` itself at either end.

    `step_count` is the number of reveal steps of the next split, or None if its node has not been scored yet. The
    result is None if the move depends on that number.
    """
    split_count, step_index = position
    if step_index is None:
        if is_forward:
            return RevealPosition(split_count, 0) if split_count < total_split_count else position
        return RevealPosition(split_count - 1, LAST_STEP_INDEX) if split_count else position
    if step_count is None:
        return None
    step_index %= step_count
    if is_forward:
        is_last_step = step_index == step_count - 1
        return RevealPosition(split_count + 1) if is_last_step else RevealPosition(split_count, step_index + 1)
    if step_index:
        return RevealPosition(split_count, step_index - 1)
    return RevealPosition(split_count) if split_count else position


def transfer_position(
    position: RevealPosition, old_tree: Tree, old_nodes: Sequence[int], new_tree: Tree, new_nodes: Sequence[int]
) -> RevealPosition:
    """Return the position in `new_tree` that reveals no split which `position` did not reveal in `old_tree`.

    `old_nodes` and `new_nodes` are each tree's splits, in the order of the steps. The exception is a new manual split
    at the first difference, which the lecturer chose. A node's calculation starts again, as its scores may differ.
    """

    def is_same_split(index: int) -> bool:
        if index >= min(len(old_nodes), len(new_nodes)):
            return False
        return _get_split_key(old_tree, old_nodes[index]) == _get_split_key(new_tree, new_nodes[index])

    shared_count = 0
    while shared_count < position.split_count and is_same_split(shared_count):
        shared_count += 1
    if shared_count == len(new_nodes):
        return RevealPosition(shared_count)
    if new_tree.is_manual(new_nodes[shared_count]) and not is_same_split(shared_count):
        return RevealPosition(shared_count + 1)
    if shared_count and position == RevealPosition(shared_count):
        return position
    return RevealPosition(shared_count, 0)


def _get_split_key(tree: Tree, node: int) -> object:
    """Return a value that is equal for the same split at the same path of two trees."""
    return tree.get_path(node), tree.get_split(node).conditions, tree.is_manual(node)
