"""Another program's model in the user's own columns and units. Every reader gives this form, and projects save it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.kernels.codes import NO_BRANCH

NO_COLUMN = -1
MOST_PROBABLE_CLASS = -1
SINGLE_THRESHOLD = -1  # as a split index: the node has one threshold, in `ImportedTree.thresholds`


class Combination(StrEnum):
    """How the trees' values become one prediction."""

    SINGLE_TREE = "single_tree"
    MEAN = "mean"  # of the class probabilities, or of the numbers
    MAJORITY_VOTE = "majority_vote"
    # Gradient boosting. Tree i adds its value to score i % len(initial_scores). Two classes have one score, which is
    # the log odds of the second class. More classes have a score each, which the softmax takes.
    SUM = "sum"
    EXPONENTIAL_OF_SUM = "exponential_of_sum"  # a number with a log link, as in Poisson regression
    # AdaBoost. Each tree adds its `vote_weight` to the score of its class; the scores are as for SUM, so with two
    # classes a vote for the first is subtracted.
    WEIGHTED_VOTE = "weighted_vote"


class WeightUnit(StrEnum):
    """What the weights of the nodes measure."""

    ROWS = "rows"
    WEIGHTED_ROWS = "weighted_rows"  # sample weights or class weights were applied
    COVER = "cover"  # the sum of the loss's second derivatives
    UNKNOWN = "unknown"  # the source has none, so each leaf has a weight of 1


@dataclass(frozen=True, kw_only=True)
class ImportedColumn:
    """An input of the model, as the user's table has it."""

    name: str  # in a document, the id of its column
    # Strings, numbers or booleans; None for a numeric column. Empty for one of any type, whose values no split reads.
    categories: tuple[Any, ...] | None = None
    has_category_names: bool = True  # if not, `categories` are the codes of a pandas categorical
    has_category_count: bool = True  # if not, that categorical may have had more codes, which act as unseen values
    missing_numbers: tuple[float, ...] = ()  # numbers that the model treats as missing
    display_name: str = ""
    category_display_names: tuple[str, ...] = ()  # by category, with "" for one that has none; or empty


class ImportedSplit(NamedTuple):
    """A split that is not a single threshold. With the default fields, it separates present from missing values."""

    thresholds: tuple[float, ...] = ()  # ascending; a value equal to one takes the lower branch
    category_branches: tuple[int, ...] = ()  # by category of the column; NO_BRANCH stops the row at the node
    unseen_branch: int = NO_BRANCH  # of a value that is not among the column's categories


class ImportedSurrogate(NamedTuple):
    """A test of another column, which routes a row that lacks the column of a node's own split."""

    column_index: int
    thresholds: tuple[float, ...]  # ascending; a value equal to one is in the lower interval
    # By interval, or by category and then for an unseen value: a child's index, NO_BRANCH or NEXT_SURROGATE.
    branches: tuple[int, ...]


class ImportedNodeSurrogates(NamedTuple):
    """The surrogates of one split, whose entry in `ImportedTree.missing_branches` is NO_BRANCH."""

    node: int
    splits: tuple[ImportedSurrogate, ...]  # in the order in which they are tried
    default_branch: int  # of a row that none of them decides: a child's index, or NO_BRANCH
    # The categories of the split's own column that count as missing, by index. Their count stands for an unseen value.
    missing_codes: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class ImportedTree:
    """One tree, as arrays by node. The nodes are in breadth-first order, so `child_counts` gives the whole shape."""

    child_counts: Ints
    column_indices: Ints  # into `ImportedModel.columns`; NO_COLUMN at a leaf
    split_indices: Ints  # into `ImportedModel.splits`, or SINGLE_THRESHOLD, which leaves have too
    thresholds: Floats  # the largest float64 that takes the first branch; NaN unless the node has a single threshold
    # A child's index, NO_BRANCH or ALL_BRANCHES. The last child may be one that only missing values take.
    missing_branches: Ints
    weights: Floats  # in the model's `weight_unit`; NaN at a split means the sum of its children's
    # Class probabilities, shape (node_count, class_count). For numbers and for gradient boosting, shape
    # (node_count, 1): the prediction, or the score that is added, with the learning rate applied.
    # NaN at a split means the weighted mean of its children's.
    values: Floats
    variances: Floats | None = None  # of a regression tree's target; None if the source does not have them
    vote_weight: float = 1.0  # for WEIGHTED_VOTE
    # The class code that each node predicts, or MOST_PROBABLE_CLASS. None means that for every node.
    predicted_classes: Ints | None = None
    surrogates: tuple[ImportedNodeSurrogates, ...] = ()  # only for SINGLE_TREE


@dataclass(frozen=True, eq=False, kw_only=True)
class ImportedModel:
    """A tree or an ensemble that another program fitted."""

    program: str  # such as "scikit-learn", "LightGBM", or the application that a PMML file names
    estimator: str = ""  # its name for the model, such as "RandomForestClassifier"
    file_name: str = ""  # empty for a live object
    columns: tuple[ImportedColumn, ...]  # every input in the source's order, whether or not a tree tests it
    has_column_names: bool = True  # if not, the columns are called x0, x1, … and a table's are matched by position
    target_name: str = ""  # empty if the source does not have it
    classes: tuple[Any, ...] = ()  # in the source's order; empty for a numeric target
    # If not, `classes` are the codes 0, 1, …, or the values of a table's target that were taken to be those.
    has_class_names: bool = True
    target_display_name: str = ""
    class_display_names: tuple[str, ...] = ()  # by class, with "" for one that has none; or empty
    combination: Combination = Combination.SINGLE_TREE
    trees: tuple[ImportedTree, ...]
    splits: tuple[ImportedSplit, ...] = ()
    initial_scores: tuple[float, ...] = ()  # of a boosted model, by score
    weight_unit: WeightUnit = WeightUnit.ROWS
    rounds_to_float32: bool = False  # the source compares inputs at that precision, so its thresholds are no finer
    # The nearest of our settings to those that grew the model, such as {"criterion": "gini", "max_depth": 3}.
    settings: Mapping[str, Any] = field(default_factory=dict)
    undone_steps: tuple[str, ...] = ()  # the names of the preprocessing steps that the splits were restated through

    @property
    def sums_scores(self) -> bool:
        """Whether the trees hold scores to be added, as in gradient boosting."""
        return self.combination in (Combination.SUM, Combination.EXPONENTIAL_OF_SUM)

    @property
    def is_boosted(self) -> bool:
        """Whether the trees were grown in rounds."""
        return self.sums_scores or self.combination is Combination.WEIGHTED_VOTE

    @property
    def has_class_values(self) -> bool:
        """Whether the trees' values are class probabilities."""
        return bool(self.classes) and not self.sums_scores

    @cached_property
    def used_column_indices(self) -> list[int]:
        """The indices of the columns that some split or surrogate tests, ascending."""
        indices = np.concatenate([tree.column_indices[tree.child_counts > 0] for tree in self.trees])
        surrogates = (split for tree in self.trees for entry in tree.surrogates for split in entry.splits)
        surrogate_indices = (surrogate.column_index for surrogate in surrogates)
        return sorted({*np.flatnonzero(np.bincount(indices)).tolist(), *surrogate_indices})
