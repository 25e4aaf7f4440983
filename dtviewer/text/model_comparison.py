"""Models compared: their names, scores and differences as text, and the nodes at which two trees diverge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtviewer.data.edits import TableEdits
from dtviewer.formatting import format_list
from dtviewer.model.evaluation.evaluation import Caveat, Evaluation, Metric
from dtviewer.model.evaluation.paired_comparison import Mismatch, PairedComparison, compare_evaluations
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import IMPORTED_LEAF
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.score_text import CAVEAT_TEXTS, format_member_position
from dtviewer.text.model_differences import Difference, choose_model_names, list_differences
from dtviewer.text.model_scores import ScoreRow, format_inline_metric, list_score_rows, list_validation_methods

PINNED_ROLE = "pinned"
CURRENT_ROLE = "current"
_MISMATCH_TEXTS = {
    Mismatch.NOT_VALIDATED: "Not comparable: there are too few rows to validate.",
    Mismatch.NOT_HELD_OUT: "The scores are not comparable: the imported model has none on held-out rows.",
    Mismatch.TARGET: "Not comparable: the models predict different targets.",
    Mismatch.ROWS: "Not comparable: the models were scored on different rows.",
    Mismatch.WEIGHTS: "Not comparable: the models weight the rows differently.",
    Mismatch.GROUPS: "Not comparable: the models group the validation rows differently.",
    Mismatch.COSTS: "Not comparable: the models have different costs.",
    Mismatch.POSITIVE_CLASS: "Not comparable: the models have different positive classes.",
}
_THRESHOLD_TOLERANCE = 1e-6  # relative; another program may keep its thresholds in float32
_USER_CAVEATS = (Caveat.MANUAL_EDITS, Caveat.SIZE_EXPLICIT)  # the user may have tuned these on the score


class ComparisonInput(NamedTuple):
    """A model to compare. `evaluation` is None if it cannot be validated."""

    model: FittedModel
    evaluation: Evaluation | None
    edits: TableEdits
    role: str = ""  # such as `PINNED_ROLE`


class ComparedModel(NamedTuple):
    """A model with the `name` that distinguishes it from the others."""

    model: FittedModel
    name: str
    role: str

    @property
    def label(self) -> str:
        """The name with the role, as in "ID3 (pinned)"."""
        return f"{self.name} ({self.role})" if self.role else self.name

    @property
    def member_text(self) -> str:
        """Which member of an ensemble is drawn, or "" for a single tree."""
        return format_member_position(self.model) if self.model.ensemble else ""


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelComparison:
    """Two or more models, each compared with the first."""

    models: Sequence[ComparedModel]
    score_rows: Sequence[ScoreRow]
    differences: Sequence[Difference]
    validation_method: str  # "" unless all the models share one; a score row then has each model's
    conclusion: str  # which model is significantly better, or why that cannot be said

    @property
    def title(self) -> str:
        """A heading that names the models."""
        names = [compared_model.name for compared_model in self.models]
        if len(set(names)) < len(names):
            names = [compared_model.label for compared_model in self.models]
        return " vs. ".join(names)

    @property
    def caption(self) -> str:
        """The conclusion, and the validation method if the models share one."""
        return f"{self.conclusion} Method: {self.validation_method}." if self.validation_method else self.conclusion

    def format_main_scores(self, model_index: int) -> str:
        """Return the validated scores and the size of the model at `model_index`, on one line."""
        return " · ".join(filter(None, (row.cells[model_index].summary for row in self.score_rows)))


def compare_models(inputs: Sequence[ComparisonInput], progress: Progress) -> ModelComparison:
    """Return the comparison of `inputs`, of which the first is the reference."""
    models = [item.model for item in inputs]
    evaluations = [item.evaluation for item in inputs]
    differences = list_differences(models, [item.edits for item in inputs])
    names = choose_model_names(models, differences)
    compared_models = [ComparedModel(item.model, name, item.role) for item, name in zip(inputs, names, strict=True)]
    pairs = [_compare_pair(item, inputs[0]) for item in inputs[1:]]
    methods = list_validation_methods(evaluations)
    return ModelComparison(
        models=compared_models,
        score_rows=list_score_rows(models, evaluations, pairs, progress),
        differences=differences,
        validation_method=methods[0] if len(set(methods)) == 1 else "",
        conclusion=_format_conclusion(compared_models, evaluations, pairs),
    )


def _compare_pair(candidate: ComparisonInput, reference: ComparisonInput) -> PairedComparison:
    paired_comparison = compare_evaluations(candidate.evaluation, reference.evaluation)
    if any(item.model.model_import and item.evaluation is None for item in (candidate, reference)):
        return PairedComparison(Mismatch.NOT_HELD_OUT)
    # The evaluation of a test file does not list its rows, which only the filters select.
    is_on_test_file = candidate.evaluation is not None and candidate.evaluation.rows is None
    if is_on_test_file and set(candidate.model.filters) != set(reference.model.filters):
        return PairedComparison(Mismatch.ROWS)
    return paired_comparison


def _format_conclusion(
    models: Sequence[ComparedModel], evaluations: Sequence[Evaluation | None], pairs: Sequence[PairedComparison]
) -> str:
    """Return a sentence for each finding of `pairs`, which compare each later model with the first."""

    def describe_winner(winner_index: int, loser_index: int, metric: Metric) -> str:
        opponent = f" than {models[loser_index].label}" if len(models) > 2 else ""
        evaluation = evaluations[winner_index]
        caveats = [CAVEAT_TEXTS[caveat] for caveat in _USER_CAVEATS if evaluation and caveat in evaluation.caveats]
        caveat_text = f" ({format_list(caveats)})" if caveats else ""
        label = models[winner_index].label
        return f"{label} has a significantly better {format_inline_metric(metric)}{opponent}{caveat_text}."

    sentences = []
    for model_index, pair in enumerate(pairs, 1):
        if pair.mismatch:
            sentences.append(_MISMATCH_TEXTS[pair.mismatch])
        if pair.better_metric:
            sentences.append(describe_winner(model_index, 0, pair.better_metric))
        if pair.worse_metric:
            sentences.append(describe_winner(0, model_index, pair.worse_metric))
    if sentences:
        return " ".join(dict.fromkeys(sentences))
    if len(models) == 2:
        return "Neither model is significantly better."
    return f"No model differs significantly from {models[0].label}."


def find_diverging_nodes(first_tree: Tree, second_tree: Tree) -> tuple[set[int], set[int]]:
    """Return, for each tree, the topmost nodes whose split or prediction differs from the other tree's."""
    first_nodes: set[int] = set()
    second_nodes: set[int] = set()
    stack = [(0, 0)]
    has_imported_tree = any(map(_is_imported, (first_tree, second_tree)))
    while stack:
        first_node, second_node = stack.pop()
        if any(
            get_key(first_tree, first_node) == get_key(second_tree, second_node)
            for get_key in (_get_comparison_key, _get_partition_key)
        ):
            stack.extend(zip(first_tree.get_children(first_node), second_tree.get_children(second_node), strict=True))
        elif has_imported_tree and (child_pairs := _pair_children(first_tree, first_node, second_tree, second_node)):
            stack.extend(child_pairs)
        else:
            first_nodes.add(first_node)
            second_nodes.add(second_node)
    return first_nodes, second_nodes


def _is_imported(tree: Tree) -> bool:
    return tree.get_stop_reason(int(tree.is_leaf.argmax())) == IMPORTED_LEAF


def _pair_children(first_tree: Tree, first_node: int, second_tree: Tree, second_node: int) -> list[tuple[int, int]]:
    """Return the pairs of children that take the same values of one column, in any order, or [] unless all do.

    An imported split may list its branches in another order, and name categories that none of its rows have.
    """
    if first_tree.is_leaf[first_node] or second_tree.is_leaf[second_node]:
        return []
    if first_tree.get_split(first_node).column.name != second_tree.get_split(second_node).column.name:
        return []
    unpaired_children = list(second_tree.get_children(second_node))
    pairs = []
    for child in first_tree.get_children(first_node):
        matches = [other for other in unpaired_children if _are_same_branch(first_tree, child, second_tree, other)]
        if len(matches) != 1:
            return []
        unpaired_children.remove(matches[0])
        pairs.append((child, matches[0]))
    return [] if unpaired_children else pairs


def _are_same_branch(first_tree: Tree, first_node: int, second_tree: Tree, second_node: int) -> bool:
    """Return whether the edges to two nodes have the same values, up to rounding and to categories without rows."""
    first = first_tree.get_condition(first_node)
    second = second_tree.get_condition(second_node)
    has_same_weight = math.isclose(first_tree.get_weight(first_node), second_tree.get_weight(second_node))
    if first.values and second.values:
        is_nested = first.values <= second.values or second.values <= first.values
        return first.values == second.values or (is_nested and has_same_weight)
    if first.operator != second.operator:
        return False
    if isinstance(first.value, float) and isinstance(second.value, float):
        return has_same_weight or math.isclose(first.value, second.value, rel_tol=_THRESHOLD_TOLERANCE)
    return has_same_weight


def _get_comparison_key(tree: Tree, node: int) -> object:
    """Return the prediction of a leaf, or the branch conditions of an internal `node`."""
    if tree.is_leaf[node]:
        prediction = tree.predictions[node]
        return float(np.float32(prediction)) if tree.is_regression else tree.target.labels[int(prediction)]
    return [(condition, condition.includes_missing) for condition in tree.get_split(node).conditions]


def _get_partition_key(tree: Tree, node: int) -> object:
    """Return a key that two splits share if they divide the same rows alike, even at slightly different thresholds.

    Adjusted selection shortens a threshold, where raw selection keeps the midpoint.
    """
    if tree.is_leaf[node]:
        return _get_comparison_key(tree, node)
    return [
        (condition.column, condition.operator, condition.values, condition.includes_missing, tree.get_weight(child))
        for condition, child in zip(tree.get_split(node).conditions, tree.get_children(node), strict=True)
    ]
