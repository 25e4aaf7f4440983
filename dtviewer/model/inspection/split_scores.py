"""Every attribute's split scores at one node, from the learner's own splitter, and those of the node's actual split."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.errors import Error
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import CONDITIONAL_IMPURITY, CRITERIA, SPLIT_INFO
from dtviewer.model.evaluation.node_counts import count_table_rows
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.contingency import compute_contingency_table, run_branch_test
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import Records
from dtviewer.model.significance import SignificanceTest
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.training.splitter import SplitCandidate, create_splitter
from dtviewer.model.training.stump import ScoreBreakdown, compute_breakdowns
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import compute_class_impurity
from dtviewer.progress import Progress

_RELATIVE_IMPURITY_TOLERANCE = 1e-12  # a smaller fraction of the node's impurity is rounding error
_MAX_ROUNDING_STEPS = 4  # in units of an imported threshold's precision


@dataclass(frozen=True, eq=False)
class NodeScores:
    """The split candidate of every attribute at one node."""

    dataset: Dataset
    resolved_config: ResolvedConfig
    weights: Floats  # of every row of the table, at this node
    candidates: tuple[SplitCandidate, ...]
    best_attributes: dict[str, tuple[int, ...]]  # by criterion or selection score: those that tie, leftmost first
    average_gain: float | None  # the gain that C4.5 requires of a candidate

    @property
    def criteria(self) -> tuple[str, ...]:
        """The names of the scored criteria."""
        return tuple(name for name in self.best_attributes if name in CRITERIA)

    @property
    def selected_attributes(self) -> tuple[int, ...]:
        """The attributes that tie for the best selection score. The learner takes the first."""
        return self.best_attributes[self.resolved_config.selection_score]

    def find_candidate(self, split: Split) -> SplitCandidate:
        """Return the extra candidate if `split` is its split, and otherwise the candidate of that attribute."""
        last_candidate = self.candidates[-1]
        last_split = last_candidate.splits.get(self.resolved_config.criterion)
        is_last = last_split and split.has_same_partition(last_split) and split.has_same_missing_branch(last_split)
        return last_candidate if is_last else self.candidates[split.attribute]


@dataclass(frozen=True, eq=False)
class NodeSplitScores:
    """A node's scores together with the split that it took, which need not be any attribute's best."""

    model: FittedModel  # a `tree_model`
    node: int
    scores: NodeScores
    chosen_index: int | None  # an index into `scores.candidates`; None at a leaf

    @property
    def has_extra_candidate(self) -> bool:
        """Whether the split taken is an extra candidate, after the attributes' best ones."""
        return self.chosen_index == len(self.model.attributes)


def compute_score_breakdown(scores: NodeScores, split: Split, criterion: str, progress: Progress) -> ScoreBreakdown:
    """Return the quantities behind the `criterion` score of `split`. Costs appear as weights, as in the sums."""
    params = scores.resolved_config.growth_params
    breakdowns = compute_breakdowns(scores.dataset, params, scores.weights, split, progress, criteria=[criterion])
    breakdown = breakdowns[criterion]
    candidate = scores.candidates[split.attribute]
    has_penalty = candidate.penalty and CRITERIA[criterion].impurity.code == codes.ENTROPY
    is_penalised = has_penalty and split.thresholds == candidate.splits[criterion].thresholds
    return breakdown._replace(penalty=candidate.penalty) if is_penalised else breakdown


def _differs_only_by_rounding(split: Split, best_split: Split | None) -> bool:
    """Return whether the imported `split` has the threshold of `best_split`, at its own program's precision."""
    precision = split.column.threshold_precision
    if precision is None or best_split is None or not len(split.thresholds) == len(best_split.thresholds) == 1:
        return False
    threshold = split.thresholds[0]
    best_threshold = best_split.thresholds[0]
    return math.isclose(threshold, best_threshold, rel_tol=_MAX_ROUNDING_STEPS * precision)


def compute_node_split_scores(model: FittedModel, node: int, progress: Progress) -> NodeSplitScores:
    """Return the scores at `node`, with its actual split as an extra candidate unless it is its attribute's best."""
    model = model.tree_model
    scores = compute_node_scores(model, node, progress)
    if model.tree.is_leaf[node]:
        return NodeSplitScores(model, node, scores, chosen_index=None)
    split = model.tree.get_split(node)
    best_split = scores.candidates[split.attribute].splits.get(model.training.resolved_config.criterion)
    is_best_split = split.has_same_partition(best_split) or _differs_only_by_rounding(split, best_split)
    is_given = model.tree.is_manual(node) or model.model_import is not None
    if is_best_split and best_split and is_given and split.has_missing:
        is_best_split = split.has_same_missing_branch(best_split)
    if is_best_split:
        return NodeSplitScores(model, node, scores, chosen_index=split.attribute)

    breakdowns = {name: compute_score_breakdown(scores, split, name, progress) for name in scores.criteria}
    if model.model_import and not count_table_rows(model).weights[list(model.tree.get_children(node))].all():
        raise Error("A branch of this split has no row of the table, so the split cannot be scored on them.")
    split_scores = {name: breakdown.compute_score(name) for name, breakdown in breakdowns.items()}
    tree_breakdown = breakdowns[scores.resolved_config.criterion]
    impurity_code = scores.resolved_config.split_criterion.impurity.code
    split_scores[SPLIT_INFO] = tree_breakdown.split_info
    split_scores[CONDITIONAL_IMPURITY] = tree_breakdown.compute_conditional_impurity(impurity_code)
    extra_candidate = SplitCandidate(split.column, dict.fromkeys(scores.criteria, split), split_scores)
    if penalty := scores.candidates[split.attribute].selection_penalty:
        extra_candidate = extra_candidate.with_selection_penalty(penalty, scores.resolved_config.criterion)
    if test := _test_manual_split(scores, split, progress):
        extra_candidate = extra_candidate.with_test(test)
    extended_scores = replace(scores, candidates=(*scores.candidates, extra_candidate))
    return NodeSplitScores(model, node, extended_scores, chosen_index=len(scores.candidates))


def _test_manual_split(scores: NodeScores, split: Split, progress: Progress) -> SignificanceTest | None:
    """Return the learner's test of `split`, which is not its attribute's best, or None if the learner has no test."""
    resolved_config = scores.resolved_config
    if not resolved_config.learner.tests_branches:
        return scores.candidates[split.attribute].test
    table = compute_contingency_table(scores.dataset, resolved_config.growth_params, scores.weights, split, progress)
    return run_branch_test(table, is_regression=scores.dataset.is_regression)


def compute_node_scores(model: FittedModel, node: int, progress: Progress) -> NodeScores:
    """Return every attribute's best splits and scores on the training rows that reach `node`."""
    model = model.tree_model
    dataset = model.training.dataset
    tree = model.tree
    weights = model.training.weights
    if node:
        weights = weights * tree.compute_row_fractions(node, dataset.values, np.flatnonzero(weights), progress)
    if model.model_import and not weights.any():
        raise Error("No row of the table reaches this node.")
    scores = compute_scores_for_rows(
        dataset,
        model.training.resolved_config,
        weights,
        model.training.weights,
        progress,
        seed=int(tree.nodes["seed"][node]),
    )
    node_impurity = compute_node_impurity(model, node)
    candidates = tuple(
        _add_conditional_impurity(candidate, node_impurity, scores, progress) for candidate in scores.candidates
    )
    return replace(scores, candidates=candidates)


def compute_node_impurity(model: FittedModel, node: int) -> float:
    """Return the impurity of the rows that are scored at `node`, which for an imported tree are those of its table."""
    impurity_code = model.criterion.impurity.code
    if model.model_import is None:
        return model.tree.compute_impurity(node, impurity_code)
    dataset = model.training.dataset
    rows = dataset.labelled_rows
    weights = dataset.weights * model.tree.compute_row_fractions(node, dataset.values, rows, Progress())
    if not weights.any():
        return 0.0
    y_true = dataset.y[rows]
    if dataset.is_regression:
        return float(np.average((y_true - np.average(y_true, weights=weights[rows])) ** 2, weights=weights[rows]))
    class_weights = np.bincount(y_true.astype(np.int64), weights[rows]).astype(np.float64)
    return compute_class_impurity(class_weights, impurity_code)


def _add_conditional_impurity(
    candidate: SplitCandidate, node_impurity: float, scores: NodeScores, progress: Progress
) -> SplitCandidate:
    """Return `candidate` with a `CONDITIONAL_IMPURITY` score, if it has a split."""
    criterion = scores.resolved_config.criterion
    impurity = scores.resolved_config.split_criterion.impurity
    split = candidate.splits.get(criterion)
    if split is None:
        return candidate
    if split.missing_branch == codes.ALL_BRANCHES and scores.dataset.has_missing_values:
        # The gain is not the plain difference of impurities.
        breakdown = compute_score_breakdown(scores, split, criterion, progress)
        conditional_impurity = breakdown.compute_conditional_impurity(impurity.code)
    else:
        penalty = candidate.penalty if impurity.code == codes.ENTROPY else 0.0
        conditional_impurity = node_impurity - candidate.get_score(impurity.gain_criterion) - penalty
    is_positive = conditional_impurity > _RELATIVE_IMPURITY_TOLERANCE * node_impurity
    if not is_positive:
        conditional_impurity = 0.0
    return replace(candidate, scores=candidate.scores | {CONDITIONAL_IMPURITY: conditional_impurity})


def compute_scores_for_rows(
    dataset: Dataset,
    resolved_config: ResolvedConfig,
    weights: Floats,
    training_weights: Floats,
    progress: Progress,
    *,
    seed: int = 0,
) -> NodeScores:
    """Search every attribute, under each scored criterion, on the rows with nonzero `weights`.

    `training_weights` are those of the whole tree. `seed` selects the attributes that a forest's node may try.
    """
    grower, task = _create_grower(dataset, resolved_config, weights, training_weights, progress, seed=seed)
    attribute_scores = create_splitter(dataset, resolved_config, training_weights).score_attributes(grower, task)
    return NodeScores(
        dataset=dataset,
        resolved_config=resolved_config,
        weights=weights,
        candidates=attribute_scores.candidates,
        best_attributes=attribute_scores.best_attributes,
        average_gain=attribute_scores.average_gain,
    )


def compute_threshold_curve(scores: NodeScores, attribute: int, progress: Progress) -> tuple[Floats, Floats]:
    """Return the sorted values that a threshold can follow, and each threshold's gain before any penalty."""
    if scores.dataset.attributes[attribute].is_categorical:
        return np.empty(0), np.empty(0)
    grower, task = _create_grower(scores.dataset, scores.resolved_config, scores.weights, scores.weights, progress)
    threshold_scores = np.full(len(scores.weights), -np.inf)
    grower.buffers = grower.buffers._replace(attribute_order=np.array([attribute]), threshold_scores=threshold_scores)
    grower.score_attributes(task, scores.resolved_config.growth_params)
    order = scores.dataset.sorted_rows[attribute]
    rows = order[threshold_scores[order] > -np.inf]
    node_weight = grower.get_node(task)["adjusted_weight"]
    gains = threshold_scores[rows].clip(0) / node_weight
    return scores.dataset.values[attribute, rows], gains


def _create_grower(
    dataset: Dataset,
    resolved_config: ResolvedConfig,
    weights: Floats,
    training_weights: Floats,
    progress: Progress,
    *,
    seed: int = 0,
) -> tuple[TreeGrower, Records]:
    """Return a grower whose root holds the rows with nonzero `weights`, and the task of splitting that root."""
    params = resolved_config.growth_params
    if not dataset.is_regression:
        params = params._replace(impurity_code=codes.ENTROPY)
    grower = TreeGrower(dataset, params, weights, progress, seed)
    # C4.5 counts the rows of the whole training set, and takes its thresholds from among them.
    if params.uses_unweighted_counts:
        grower.training_row_count = int(np.count_nonzero(training_weights))
    else:
        grower.training_row_count = round(training_weights.sum())
    np.copyto(grower.row_weights, training_weights, where=weights == 0)
    return grower, grower.pop_task()
