"""The known wrong answers to each field of an exercise, for Practice's check and for quizzes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.criteria import ENTROPY, GINI, MISCLASSIFICATION
from dtviewer.model.tree.tree import compute_class_impurity
from dtviewer.teaching.practice.exercises import Exercise, FieldType, InputField

_RELATIVE_TOLERANCE = 1e-9  # values that differ by a smaller fraction of `Exercise.value_scale` are equal


class MistakeType(Enum):
    """A kind of mistake. The value is the feedback that the student sees."""

    UNKNOWN = "That is not correct yet."
    NOT_A_NUMBER = "That is not a number. Type a decimal such as 0.971, or a calculation such as 5/14 × 0.971."
    NATURAL_LOG = "You used natural logarithms. These are base 2: divide by ln 2."
    BASE_TEN_LOG = "You used base-10 logarithms. These are base 2: divide by log₁₀ 2."
    SIGN_ERROR = "There is a sign error. This value is never negative, and neither is any term of its sum."
    USED_PARENT_ROWS = "That comes from the parent's rows. A branch has only the rows that reach it."
    SWAPPED_CLASSES = "That is another class's count."
    COUNTED_ALL_CLASSES = "That counts the rows of every class. Count only this class."
    PURE_NODE_AS_ONE = "You gave a pure node 1. Its rows all have one class, so its impurity is 0."
    EVEN_NODE_AS_ZERO = "Only a pure node has 0. An even mix of classes has the highest impurity."
    USED_GINI = "You used the Gini index, which is not this tree's impurity measure."
    USED_ENTROPY = "You used entropy, which is not this tree's impurity measure."
    USED_ERROR = "You used the misclassification error, which is not this tree's impurity measure."
    OMITTED_CLASS = "A term is omitted. The sum has one term for each class."
    OMITTED_BRANCH = "A term is omitted. The sum has one term for each branch."
    UNWEIGHTED_LOGARITHMS = "You added the logarithms alone. Multiply each by its proportion: −p log₂ p."
    NOT_SUBTRACTED_FROM_ONE = "One step is omitted. Subtract from 1 to get the impurity."
    UNSQUARED_PROPORTIONS = "You did not square the proportions. The Gini index is 1 − Σp²."
    ERROR_COUNT = "That is the number of errors. Divide it by the number of rows."
    SAMPLE_VARIANCE = "You divided by n − 1. A node's variance divides by n, its number of rows."
    STANDARD_DEVIATION = "You used the standard deviation. The variance is its square."
    SUM_OF_SQUARES = "You used the sum of squared deviations. Divide it by the number of rows."
    MEAN_AS_VARIANCE = "That is the mean. The variance is the mean of the squared deviations from it."
    UNCENTRED_SQUARES = "That is the mean of the squared values. Subtract the mean from each value before squaring."
    USED_PARENT_MEAN = "You measured deviations from the parent's mean. Each branch has its own mean."
    UNWEIGHTED_AVERAGE = "You did not weight the branches. Weight each by its proportion of the rows."
    WEIGHTED_BY_COUNTS = "You weighted each branch by its number of rows. Divide by the node's number of rows too."
    AVERAGE_AS_GAIN = "That is the remainder, the branches' weighted average. Subtract it from the node's impurity."
    GAIN_AS_AVERAGE = "That is the gain. The weighted average is what remains after the split."
    IMPURITY_AS_GAIN = "That is the node's own impurity. Subtract the branches' weighted average from it."
    SUBTRACTED_AVERAGE_FROM_ONE = "You subtracted the weighted average from 1. Subtract it from the node's impurity."
    RATIO_AS_GAIN = "That is the gain ratio. The gain is not divided by the split information."
    CLASS_ENTROPY_AS_SPLIT_INFO = "That is an entropy of the classes. Split information uses only the branches' sizes."
    EQUAL_BRANCHES = "That takes the branches to be of equal size. Use each one's proportion of the rows."
    GAIN_AS_RATIO = "That is the gain. Divide it by the split information."
    INVERTED_RATIO = "The ratio is inverted. Divide the gain by the split information."
    WRONG_DENOMINATOR = "You divided the gain by something else. Divide it by the split information."
    AVERAGE_AS_NUMERATOR = "You divided the weighted average. Divide the gain by the split information."
    INVALID_THRESHOLD = "That does not divide this node's rows. Type a value between two of theirs."
    NO_SPLIT_ENTERED = "Find the best one and enter it before you split."
    NOT_BEST_SPLIT = "Another one scores higher for this attribute."
    LOWEST_SCORE = "That attribute has the lowest score. Choose the highest."
    NOT_HIGHEST_SCORE = "Another attribute scores higher."


class WrongAnswer(NamedTuple):
    """The value that a known mistake leads to."""

    mistake_type: MistakeType
    value: float

    @property
    def feedback(self) -> str:
        """The sentences that name the mistake. They contain no text from the table, and no answer."""
        return self.mistake_type.value


Solution = Mapping[InputField, float]
_NODE_IMPURITY = InputField(FieldType.IMPURITY)
_AVERAGE = InputField(FieldType.AVERAGE)
_GAIN = InputField(FieldType.GAIN)
_SPLIT_INFO = InputField(FieldType.SPLIT_INFO)
_LOGARITHM_BASES = {MistakeType.NATURAL_LOG: math.e, MistakeType.BASE_TEN_LOG: 10.0}
_IMPURITY_MISTAKES = {
    GINI: MistakeType.USED_GINI,
    ENTROPY: MistakeType.USED_ENTROPY,
    MISCLASSIFICATION: MistakeType.USED_ERROR,
}


def list_wrong_answers(
    exercise: Exercise, input_field: InputField, solution: Solution | None = None, *, min_distance: float = 0.0
) -> list[WrongAnswer]:
    """Return the known wrong answers to `input_field`, the likeliest first.

    Each is finite, and more than `min_distance` from the right answer and from every earlier one. `solution` has the
    right value of every field, as the student rounded them; None means the exact values.
    """
    solution = solution or exercise.compute_expected_values()
    min_distance = max(min_distance, _RELATIVE_TOLERANCE * exercise.value_scale)
    listed_values = [solution[input_field]]
    wrong_answers = []
    for wrong_answer in _iterate_wrong_answers(exercise, input_field, solution):
        is_distinct = all(abs(wrong_answer.value - value) > min_distance for value in listed_values)
        if is_distinct and math.isfinite(wrong_answer.value):
            listed_values.append(wrong_answer.value)
            wrong_answers.append(wrong_answer)
    return wrong_answers


def _iterate_wrong_answers(exercise: Exercise, input_field: InputField, solution: Solution) -> Iterator[WrongAnswer]:
    """Yield what each mistake gives for `input_field`, which may be the right value, a repeat or NaN."""
    if input_field.field_type is not FieldType.COUNT:
        yield WrongAnswer(MistakeType.SIGN_ERROR, -solution[input_field])
    match input_field.field_type:
        case FieldType.COUNT:
            yield from _iterate_wrong_counts(exercise, input_field, solution)
        case FieldType.IMPURITY:
            yield from _iterate_wrong_impurities(exercise, input_field.node, solution)
        case FieldType.AVERAGE:
            yield from _iterate_wrong_averages(exercise, solution)
        case FieldType.GAIN:
            yield from _iterate_wrong_gains(exercise, solution)
        case FieldType.SPLIT_INFO:
            yield from _iterate_wrong_split_infos(exercise, solution)
        case FieldType.RATIO:
            yield from _iterate_wrong_ratios(exercise, solution)
    yield WrongAnswer(MistakeType.USED_PARENT_ROWS, exercise.parent_values.get(input_field, math.nan))


def _iterate_wrong_counts(exercise: Exercise, input_field: InputField, solution: Solution) -> Iterator[WrongAnswer]:
    yield WrongAnswer(MistakeType.USED_PARENT_ROWS, solution[input_field._replace(node=0)])
    yield WrongAnswer(MistakeType.USED_PARENT_ROWS, exercise.parent_values.get(input_field, math.nan))
    for class_code in exercise.classes:
        yield WrongAnswer(MistakeType.SWAPPED_CLASSES, solution[input_field._replace(class_code=class_code)])
    yield WrongAnswer(MistakeType.COUNTED_ALL_CLASSES, exercise.stump.get_weight(input_field.node))


def _iterate_wrong_impurities(exercise: Exercise, node: int, solution: Solution) -> Iterator[WrongAnswer]:
    stump = exercise.stump
    for mistake_type, impurities in _iterate_wrong_formulas(exercise, solution):
        yield WrongAnswer(mistake_type, impurities[node])
    yield WrongAnswer(MistakeType.USED_PARENT_ROWS, solution[_NODE_IMPURITY])
    if stump.is_regression:
        variance = solution[InputField(FieldType.IMPURITY, node)]
        mean = float(stump.predictions[node])
        yield WrongAnswer(MistakeType.MEAN_AS_VARIANCE, mean)
        yield WrongAnswer(MistakeType.UNCENTRED_SQUARES, variance + mean**2)
        yield WrongAnswer(MistakeType.USED_PARENT_MEAN, variance + (mean - float(stump.predictions[0])) ** 2)
    else:
        yield from _iterate_wrong_class_impurities(exercise, node, solution[InputField(FieldType.IMPURITY, node)])


def _iterate_wrong_class_impurities(exercise: Exercise, node: int, value: float) -> Iterator[WrongAnswer]:
    """Yield the mistakes in single terms of the impurity of `node`, whose right value is `value`."""
    impurity = exercise.criterion.impurity
    counts = exercise.stump.get_class_weights(node)
    counts = counts[counts > 0]
    fractions = counts / counts.sum()
    parent_tree = exercise.stump if node else exercise.parent_stump
    parent_fractions = counts / parent_tree.get_weight(0) if parent_tree else fractions
    if np.allclose(fractions, fractions[0]):
        yield WrongAnswer(MistakeType.EVEN_NODE_AS_ZERO, 0.0)
    if impurity is ENTROPY:
        terms = _compute_entropy_terms(fractions)
        yield from _iterate_omitted_terms(MistakeType.OMITTED_CLASS, value, terms)
        for term in terms:
            yield WrongAnswer(MistakeType.SIGN_ERROR, value - 2 * term)
        yield WrongAnswer(MistakeType.USED_PARENT_ROWS, sum(_compute_entropy_terms(parent_fractions)))
        yield WrongAnswer(MistakeType.UNWEIGHTED_LOGARITHMS, float(-np.log2(fractions).sum()))
    elif impurity is GINI:
        yield from _iterate_omitted_terms(MistakeType.OMITTED_CLASS, value, (-(fractions**2)).tolist())
        yield from _iterate_omitted_terms(MistakeType.OMITTED_CLASS, value, (fractions * (1 - fractions)).tolist())
        yield WrongAnswer(MistakeType.USED_PARENT_ROWS, float(1 - parent_fractions @ parent_fractions))
        yield WrongAnswer(MistakeType.UNSQUARED_PROPORTIONS, 0.0)
    else:
        yield WrongAnswer(MistakeType.ERROR_COUNT, float(counts.sum() - counts.max()))
        yield WrongAnswer(MistakeType.USED_PARENT_ROWS, float(1 - parent_fractions.max()))


def _iterate_wrong_formulas(exercise: Exercise, solution: Solution) -> Iterator[tuple[MistakeType, list[float]]]:
    """Yield each mistake that a student makes at every node, with the impurity that it gives each node of the stump."""
    stump = exercise.stump
    impurity = exercise.criterion.impurity
    nodes = range(len(stump))
    values = [solution[InputField(FieldType.IMPURITY, node)] for node in nodes]
    if stump.is_regression:
        row_counts = [stump.get_weight(node) for node in nodes]
        square_sums = [values[node] * row_counts[node] for node in nodes]
        sample_variances = [square_sums[node] / max(row_counts[node] - 1, 1) for node in nodes]
        yield MistakeType.SAMPLE_VARIANCE, sample_variances
        yield MistakeType.SUM_OF_SQUARES, square_sums
        for variances in (values, sample_variances):
            yield MistakeType.STANDARD_DEVIATION, [math.sqrt(abs(variance)) for variance in variances]
        return
    class_weights = [stump.get_class_weights(node) for node in nodes]
    pure_nodes = {node for node in nodes if np.count_nonzero(class_weights[node]) == 1}
    yield MistakeType.PURE_NODE_AS_ONE, [1.0 if node in pure_nodes else values[node] for node in nodes]
    if impurity is ENTROPY:
        for mistake_type, base in _LOGARITHM_BASES.items():
            yield mistake_type, [value / math.log2(base) for value in values]
            yield mistake_type, [-value / math.log2(base) for value in values]
    else:
        yield MistakeType.NOT_SUBTRACTED_FROM_ONE, [1 - value for value in values]
    for other_impurity, mistake_type in _IMPURITY_MISTAKES.items():
        if other_impurity is not impurity:
            yield mistake_type, [compute_class_impurity(weights, other_impurity.code) for weights in class_weights]


def _iterate_wrong_averages(exercise: Exercise, solution: Solution) -> Iterator[WrongAnswer]:
    yield from _iterate_wrong_weightings(exercise, solution)
    for mistake_type, impurities in _iterate_wrong_formulas(exercise, solution):
        yield WrongAnswer(mistake_type, float(exercise.branch_fractions @ impurities[1:]))
    yield WrongAnswer(MistakeType.GAIN_AS_AVERAGE, solution[_GAIN])
    yield from _iterate_omitted_branches(exercise, solution)
    yield WrongAnswer(MistakeType.WEIGHTED_BY_COUNTS, solution[_AVERAGE] * exercise.stump.get_weight(0))


def _iterate_wrong_weightings(exercise: Exercise, solution: Solution) -> Iterator[WrongAnswer]:
    """Yield the averages that result from weighting the branches incorrectly."""
    branch_impurities = _list_branch_impurities(exercise, solution)
    yield WrongAnswer(MistakeType.UNWEIGHTED_AVERAGE, sum(branch_impurities) / len(branch_impurities))
    yield WrongAnswer(MistakeType.UNWEIGHTED_AVERAGE, sum(branch_impurities))
    if exercise.parent_stump:
        node_fraction = exercise.stump.get_weight(0) / exercise.parent_stump.get_weight(0)
        yield WrongAnswer(MistakeType.USED_PARENT_ROWS, solution[_AVERAGE] * node_fraction)


def _iterate_omitted_branches(exercise: Exercise, solution: Solution) -> Iterator[WrongAnswer]:
    """Yield the averages that lack the term of one branch."""
    terms = exercise.branch_fractions * _list_branch_impurities(exercise, solution)
    return _iterate_omitted_terms(MistakeType.OMITTED_BRANCH, solution[_AVERAGE], terms.tolist())


def _iterate_wrong_gains(exercise: Exercise, solution: Solution) -> Iterator[WrongAnswer]:
    node_impurity = solution[_NODE_IMPURITY]
    average = solution[_AVERAGE]
    yield WrongAnswer(MistakeType.AVERAGE_AS_GAIN, average)
    yield WrongAnswer(MistakeType.IMPURITY_AS_GAIN, node_impurity)
    for mistake_type, impurities in _iterate_wrong_formulas(exercise, solution):
        yield WrongAnswer(mistake_type, impurities[0] - float(exercise.branch_fractions @ impurities[1:]))
    for mistake_type, wrong_average in _iterate_wrong_weightings(exercise, solution):
        yield WrongAnswer(mistake_type, node_impurity - wrong_average)
    yield WrongAnswer(MistakeType.SIGN_ERROR, node_impurity + average)
    yield WrongAnswer(MistakeType.USED_PARENT_ROWS, exercise.parent_values.get(_NODE_IMPURITY, math.nan) - average)
    for mistake_type, wrong_average in _iterate_omitted_branches(exercise, solution):
        yield WrongAnswer(mistake_type, node_impurity - wrong_average)
    if exercise.classes:
        yield WrongAnswer(MistakeType.SUBTRACTED_AVERAGE_FROM_ONE, 1 - average)
    if exercise.criterion.is_ratio:
        yield WrongAnswer(MistakeType.RATIO_AS_GAIN, solution[InputField(FieldType.RATIO)])


def _iterate_wrong_split_infos(exercise: Exercise, solution: Solution) -> Iterator[WrongAnswer]:
    split_info = solution[_SPLIT_INFO]
    fractions = exercise.branch_fractions
    for mistake_type, base in _LOGARITHM_BASES.items():
        yield WrongAnswer(mistake_type, split_info / math.log2(base))
        yield WrongAnswer(mistake_type, -split_info / math.log2(base))
    yield WrongAnswer(MistakeType.CLASS_ENTROPY_AS_SPLIT_INFO, solution[_NODE_IMPURITY])
    yield WrongAnswer(MistakeType.CLASS_ENTROPY_AS_SPLIT_INFO, solution[_AVERAGE])
    yield WrongAnswer(MistakeType.EQUAL_BRANCHES, math.log2(len(fractions)))
    yield from _iterate_omitted_terms(MistakeType.OMITTED_BRANCH, split_info, _compute_entropy_terms(fractions))
    yield WrongAnswer(MistakeType.UNWEIGHTED_LOGARITHMS, float(-np.log2(fractions).sum()))


def _iterate_wrong_ratios(exercise: Exercise, solution: Solution) -> Iterator[WrongAnswer]:
    gain = solution[_GAIN]
    split_info = solution[_SPLIT_INFO]
    yield WrongAnswer(MistakeType.GAIN_AS_RATIO, gain)
    if gain > _RELATIVE_TOLERANCE:
        yield WrongAnswer(MistakeType.INVERTED_RATIO, split_info / gain)
    if not split_info:
        return
    yield WrongAnswer(MistakeType.AVERAGE_AS_NUMERATOR, solution[_AVERAGE] / split_info)
    for denominator in (solution[_NODE_IMPURITY], solution[_AVERAGE], len(exercise.branch_fractions)):
        if denominator > _RELATIVE_TOLERANCE:
            yield WrongAnswer(MistakeType.WRONG_DENOMINATOR, gain / denominator)
    for mistake_type, wrong_average in _iterate_wrong_weightings(exercise, solution):
        yield WrongAnswer(mistake_type, (solution[_NODE_IMPURITY] - wrong_average) / split_info)
    for mistake_type, base in _LOGARITHM_BASES.items():  # in the split information alone; in both, the base cancels
        yield WrongAnswer(mistake_type, gain / split_info * math.log2(base))


def _iterate_omitted_terms(mistake_type: MistakeType, total: float, terms: Sequence[float]) -> Iterator[WrongAnswer]:
    """Yield `total` without each of its `terms` in turn."""
    for term in terms:
        yield WrongAnswer(mistake_type, total - term)


def _list_branch_impurities(exercise: Exercise, solution: Solution) -> list[float]:
    return [solution[InputField(FieldType.IMPURITY, node)] for node in exercise.stump.get_children(0)]


def _compute_entropy_terms(fractions: Floats) -> list[float]:
    """Return −p log₂ p for each of the positive `fractions`."""
    return [-fraction * math.log2(fraction) for fraction in fractions.tolist()]
