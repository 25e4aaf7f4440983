"""The interface between a family of learners and the code that grows and explains its trees."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import NamedTuple, Protocol, Self

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import ADJUSTED_SCORE, CRITERIA, LOGWORTH, SPLIT_INFO, TEST_DEGREES, TEST_STATISTIC
from dtviewer.model.kernels.arrays import Records
from dtviewer.model.significance import SignificanceTest
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree


class SelectionPenalty(NamedTuple):
    """What adjusted selection subtracts from an attribute's gain, and the terms that it follows from."""

    value: float
    value_count: int  # at the node; of a number's values, only as many as affect the penalty are counted
    has_thresholds: bool
    complexity: float
    chance_gain: float
    degrees_of_freedom: float


@dataclass(frozen=True)
class SplitCandidate:
    """The best splits of one attribute at a node, and their scores."""

    column: Column
    # By criterion. Entropy and Gini can prefer different splits; an attribute that cannot split the node has neither.
    splits: dict[str, Split]
    scores: dict[str, float]  # by criterion, and SPLIT_INFO, CONDITIONAL_IMPURITY and ADJUSTED_SCORE
    penalty: float = 0.0  # C4.5's threshold penalty, already subtracted from the gain
    threshold_count: int = 0
    is_allowed: bool = True  # a forest's node may try only some attributes
    is_below_average: bool = False
    selection_penalty: SelectionPenalty | None = None  # for the tree's criterion; None under raw selection
    test: SignificanceTest | None = None  # None unless the learner tests attributes, and could test this one

    def get_score(self, name: str) -> float:
        """Return the score `name`, or 0 if the attribute has none."""
        return self.scores.get(name, 0.0)

    def with_test(self, test: SignificanceTest) -> Self:
        """Return a copy with `test`, and with its results among the scores."""
        test_scores = {TEST_STATISTIC: test.statistic, TEST_DEGREES: test.degrees, LOGWORTH: test.logworth}
        return replace(self, scores=self.scores | test_scores, test=test)

    def with_selection_penalty(self, penalty: SelectionPenalty, criterion: str) -> Self:
        """Return a copy with `penalty`, and with the ADJUSTED_SCORE that it gives the score `criterion`."""
        divisor = self.scores[SPLIT_INFO] if CRITERIA[criterion].is_ratio else 1.0
        adjusted_score = self.scores[criterion] - penalty.value / divisor
        return replace(self, scores=self.scores | {ADJUSTED_SCORE: adjusted_score}, selection_penalty=penalty)


class AttributeScores(NamedTuple):
    """The result of scoring every attribute at one node."""

    candidates: tuple[SplitCandidate, ...]  # by attribute
    best_attributes: dict[str, tuple[int, ...]]  # by criterion or selection score: those that tie, leftmost first
    average_gain: float | None = None  # the gain that C4.5 requires of a candidate


class Splitter(Protocol):
    """Chooses the splits of one tree, whose rows have `training_weights`, shape (row_count,).

    A family that searches one node at a time inherits all of this from `NodeSplitter`. A method's `task` must be the
    last one whose statistics `grower` computed.
    """

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, training_weights: Floats) -> None: ...

    def prepare_grower(self, grower: TreeGrower, thread_count: int | None) -> None:
        """Prepare `grower` for the search of many nodes, before its root is split."""

    def grow_pending_nodes(self, grower: TreeGrower, thread_count: int | None) -> Tree:
        """Grow the pending nodes of `grower` to its limits, and return the tree, numbered breadth first."""

    def assign_best_split(self, grower: TreeGrower, task: Records, attribute: int | None, min_leaf: float) -> bool:
        """Give the task's node its best split on `attribute`, or on any if None, and return whether it has one.

        This serves manual edits, so `min_leaf` is the only limit.
        """

    def score_attributes(self, grower: TreeGrower, task: Records) -> AttributeScores:
        """Return each attribute's best splits at the task's node, under each of `list_scored_criteria`."""


def create_splitter(dataset: Dataset, resolved_config: ResolvedConfig, training_weights: Floats) -> Splitter:
    """Import the splitter of the learner of `resolved_config`, and return an instance of it for one tree."""
    splitter_class: type[Splitter] = resolve_name(resolved_config.learner.splitter)
    return splitter_class(dataset, resolved_config, training_weights)
