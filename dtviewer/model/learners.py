"""The registry of learners. It is read at start-up, so each splitter is named here and imported on first use."""

from typing import NamedTuple

from dtviewer.model.kernels.codes import MISSING_BEST_BRANCH, MISSING_FRACTIONAL, MISSING_SEPARATE_BRANCH

_IMPURITY_SPLITTER = "dtviewer.model.training.impurity_splitter:ImpuritySplitter"


class Learner(NamedTuple):
    """The splitter, growth policies and default settings of one algorithm."""

    title: str
    splitter: str  # "module:class" of its `Splitter`
    is_binary: bool  # categories form two groups, in place of a branch each
    missing_policy: int
    # Default settings. No learner prunes a lesson-sized table by default.
    default_criterion: str
    default_pruning: str
    default_regression_pruning: str
    default_min_leaf: int = 1
    can_adjust_selection: bool = False  # its splitter reads the `selection` setting
    uses_c45_corrections: bool = False  # it makes C4.5's corrections, which docs/algorithms.md lists
    min_split_requiring_gain: float = float("inf")  # with this many rows to split or more, a zero gain ends a branch
    splitter_settings: tuple[str, ...] = ()  # those that its splitter reads, besides the criterion and the limits
    default_min_split: int | None = None  # None means twice `min_leaf`
    default_max_depth: int | None = None
    tests_branches: bool = False  # its significance test compares a split's branches; otherwise it tests the attribute

    @property
    def uses_significance_test(self) -> bool:
        """Whether p-values select its splits and stop its growth, in place of a criterion."""
        return "significance" in self.splitter_settings


LEARNERS = {
    "id3": Learner(
        title="ID3",
        splitter=_IMPURITY_SPLITTER,
        can_adjust_selection=True,
        is_binary=False,
        missing_policy=MISSING_SEPARATE_BRANCH,
        default_criterion="gain",
        default_pruning="none",
        default_regression_pruning="none",
    ),
    "c45": Learner(
        title="C4.5",
        splitter=_IMPURITY_SPLITTER,
        can_adjust_selection=True,
        is_binary=False,
        missing_policy=MISSING_FRACTIONAL,
        uses_c45_corrections=True,
        min_split_requiring_gain=0,
        default_criterion="gain_ratio",
        default_pruning="pessimistic",
        default_regression_pruning="cost_complexity",
        default_min_leaf=2,
    ),
    # With no row limits CART continues to pure leaves; with them it stops at a zero gain, as rpart does.
    "cart": Learner(
        title="CART",
        splitter=_IMPURITY_SPLITTER,
        can_adjust_selection=True,
        is_binary=True,
        missing_policy=MISSING_BEST_BRANCH,
        min_split_requiring_gain=3,
        default_criterion="gini",
        default_pruning="slide",
        default_regression_pruning="slide",
    ),
    # The limits of these two are SPSS's and partykit's.
    "chaid": Learner(
        title="CHAID",
        splitter="dtviewer.model.training.chaid:ChaidSplitter",
        splitter_settings=("significance", "max_bins"),
        is_binary=False,
        missing_policy=MISSING_BEST_BRANCH,
        default_criterion="gini",
        default_pruning="none",
        default_regression_pruning="none",
        default_min_leaf=50,
        default_min_split=100,
        default_max_depth=3,
        tests_branches=True,
    ),
    "ctree": Learner(
        title="ctree",
        splitter="dtviewer.model.training.ctree:CtreeSplitter",
        splitter_settings=("significance",),
        is_binary=True,
        missing_policy=MISSING_BEST_BRANCH,
        default_criterion="gini",
        default_pruning="none",
        default_regression_pruning="none",
        default_min_leaf=7,
        default_min_split=20,
    ),
}
