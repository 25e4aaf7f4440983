"""The split criteria and their impurity measures, each declared once."""

from typing import NamedTuple

from dtviewer.model.kernels import codes


class Impurity(NamedTuple):
    """An impurity measure: its kernel code, and its labels."""

    code: int
    name: str
    symbol: str
    glossary_term: str
    gain_criterion: str  # the name of the criterion that is the plain decrease in this impurity
    short_gain_label: str  # the label of that decrease on a node
    conditional_heading: str  # of the branches' weighted mean impurity


ENTROPY = Impurity(codes.ENTROPY, "entropy", "H", "Entropy", "gain", "gain", "Conditional entropy")
GINI = Impurity(codes.GINI, "Gini", "Gini", "Gini index", "gini", "Gini gain", "Weighted Gini")
VARIANCE = Impurity(codes.VARIANCE, "variance", "Var", "Variance", "variance", "reduction", "Weighted variance")
MISCLASSIFICATION = Impurity(
    codes.MISCLASSIFICATION, "error", "Error", "Misclassification error", "error", "error reduction", "Weighted error"
)


class Criterion(NamedTuple):
    """A score that selects splits, and its labels."""

    impurity: Impurity
    title: str  # as a setting
    inline_label: str  # for the middle of a sentence
    heading: str
    score_column: str  # in the table that `dtviewer.scores` returns
    is_ratio: bool = False  # the impurity decrease is divided by the split information

    @property
    def adjusted_heading(self) -> str:
        """The heading of this score after the selection penalty."""
        return "Adjusted ratio" if self.is_ratio else "Adjusted gain"

    @property
    def is_for_regression(self) -> bool:
        """Whether the criterion applies to a numeric target."""
        return self.impurity is VARIANCE


CRITERIA = {
    "gain": Criterion(ENTROPY, "Information gain", "information gain", "Gain", "gain"),
    "gain_ratio": Criterion(ENTROPY, "Gain ratio", "gain ratio", "Gain ratio", "gain_ratio", is_ratio=True),
    "gini": Criterion(GINI, "Gini", "Gini gain", "Gini gain", "gini_gain"),
    "error": Criterion(MISCLASSIFICATION, "Misclassification", "error reduction", "Error reduction", "error_reduction"),
    "variance": Criterion(VARIANCE, "Variance", "variance reduction", "Variance reduction", "variance_reduction"),
}
# These are listed among the scores, but do not select splits.
SPLIT_INFO = "split_info"
CONDITIONAL_IMPURITY = "after"  # the weighted mean impurity of the branches, by the tree's criterion

ADJUSTED_SCORE = "adjusted"  # the tree's criterion after the selection penalty; only under adjusted selection

# The scores of a learner that selects splits by a significance test.
TEST_STATISTIC = "statistic"
TEST_DEGREES = "degrees_of_freedom"
LOGWORTH = "logworth"  # −log₁₀ of the adjusted p-value, so that a higher score is better
TEST_SCORES = (TEST_STATISTIC, TEST_DEGREES, LOGWORTH)


def list_criteria(*, is_regression: bool) -> list[str]:
    """Return the names of the regression criteria, or of the classification criteria."""
    return [name for name, criterion in CRITERIA.items() if criterion.is_for_regression == is_regression]


def list_scored_criteria(tree_criterion: str) -> list[str]:
    """Return the criteria that are scored at each node of a tree grown with `tree_criterion`.

    Misclassification error is seldom useful, so it is included only if it is `tree_criterion`.
    """
    names = list_criteria(is_regression=CRITERIA[tree_criterion].is_for_regression)
    return [name for name in names if name != "error" or name == tree_criterion]


def list_score_names(tree_criterion: str) -> list[str]:
    """Return the columns of a score table: the scored criteria, with `SPLIT_INFO` before each ratio."""
    score_names = []
    for name in list_scored_criteria(tree_criterion):
        if CRITERIA[name].is_ratio:
            score_names.append(SPLIT_INFO)
        score_names.append(name)
    return score_names
