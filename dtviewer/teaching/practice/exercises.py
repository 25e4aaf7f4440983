"""Exercises in which a student computes the score of one attribute at one node, step by step."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig
from dtviewer.model.criteria import CRITERIA, ENTROPY, GINI, Criterion
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_scores import NodeScores, compute_node_scores, compute_score_breakdown
from dtviewer.model.lesson_policies import MAX_LESSON_ROWS
from dtviewer.model.training.stump import build_stump
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.teaching.derivations.split_derivation import (
    SPLIT_INFORMATION_LABEL,
    WEIGHTED_AVERAGE_LABEL,
    get_class_order,
)
from dtviewer.teaching.practice.split_search import SplitSearch, create_split_search
from dtviewer.text.labels.condition_text import format_branch_condition, format_branch_label
from dtviewer.text.rules import iterate_preorder

PRACTICE_OVERRIDDEN_SETTINGS = "algorithm", "criterion", "pruning", "alpha", "size", "costs", "min_leaf", "min_split"
_MAX_CLASSES = 8
_MAX_ATTRIBUTES = 20
_TIE_TOLERANCE = 1e-9


class FieldType(Enum):
    """The quantity that an input field holds."""

    SPLIT = auto()  # a threshold or a grouping
    COUNT = auto()
    IMPURITY = auto()
    AVERAGE = auto()
    GAIN = auto()
    SPLIT_INFO = auto()
    RATIO = auto()


class InputField(NamedTuple):
    """A value for the student to enter. Node 0 is the node being split, and the others are its branches."""

    field_type: FieldType
    node: int = 0
    class_code: int = 0  # the class that is counted


SPLIT_FIELD = InputField(FieldType.SPLIT)


def check_supports_practice(model: FittedModel) -> None:
    """Raise `Error` if `model` is an ensemble or uses tests, or its table is too large for manual calculation."""
    model.require_grown_here()
    dataset = model.training.dataset
    if model.ensemble:
        raise Error("An exercise is for a single tree. Set Model to Single tree.")
    if model.training.resolved_config.learner.uses_significance_test:
        raise Error("An exercise is on gain or Gini, not on p-values. Set Algorithm to ID3, C4.5 or CART.")
    limits = (
        (dataset.sample_count, MAX_LESSON_ROWS, "rows"),
        (len(dataset.attributes), _MAX_ATTRIBUTES, "attributes"),
        (len(dataset.target.labels), _MAX_CLASSES, "classes"),
    )
    for count, max_count, noun in limits:
        if count > max_count:
            raise Error(f"A table for an exercise has at most {max_count} {noun}, and this one has {count:,}.")


def create_practice_config(model: FittedModel) -> ModelConfig:
    """Return a config for an unsplit root, with the criterion of `model` but no C4.5 corrections or limits."""
    check_supports_practice(model)
    resolved_config = model.training.resolved_config
    algorithm = "id3" if resolved_config.learner.uses_c45_corrections else resolved_config.algorithm
    overrides = dict.fromkeys(PRACTICE_OVERRIDDEN_SETTINGS)
    overrides.update(algorithm=algorithm, criterion=resolved_config.criterion)
    return model.training.config.with_changes(**overrides, manual_edits=(), is_manual_mode=True)


def is_practice_config(config: ModelConfig) -> bool:
    """Return whether `config` is one manually grown tree, by ID3 or CART and without costs."""
    is_plain_learner = config["algorithm"] in (None, "id3", "cart")
    return config.is_manual_mode and config.ensemble_type is None and is_plain_learner and not config["costs"]


def find_next_splittable_leaf(model: FittedModel, progress: Progress) -> int | None:
    """Return the first impure leaf, in preorder, that some attribute can split, or None."""
    tree = model.tree
    for node in iterate_preorder(tree):
        if tree.is_leaf[node] and tree.get_risk(node):
            scores = compute_node_scores(model, node, progress)
            if scores.best_attributes[model.training.resolved_config.criterion]:
                return node
    return None


@dataclass(frozen=True, eq=False)
class Exercise:
    """A split of a node's rows on one attribute: its best, unless the student tries another."""

    scores: NodeScores
    split: Split
    stump: Tree
    criterion: Criterion
    classes: list[int]  # codes in display order; empty for regression
    parent_stump: Tree | None  # the same split of the parent's rows; None at the root
    parent_weights: Floats | None  # of every row of the table, at the parent
    split_search: SplitSearch | None  # None if the attribute splits the rows in only one way
    is_split_entered: bool = False  # by the student, so it is no secret

    @property
    def best_split(self) -> Split:
        """The attribute's best split."""
        return self.scores.candidates[self.attribute].splits[self.scores.resolved_config.criterion]

    @property
    def has_best_split(self) -> bool:
        """Whether `split` scores as highly as `best_split`."""
        best_score = self.scores.candidates[self.attribute].get_score(self.scores.resolved_config.criterion)
        score = self.compute_expected_values()[self.input_fields[-1]]
        return self.split == self.best_split or score >= best_score - _TIE_TOLERANCE * self.value_scale

    def with_entered_split(self, input_texts: Mapping[InputField, str]) -> "Exercise":
        """Return the exercise on the threshold or grouping in `input_texts`, or `self` if they have no valid one."""
        split = self.split_search.find_split(input_texts.get(SPLIT_FIELD, "")) if self.split_search else None
        if split is None:
            return self
        if split == self.split:
            return replace(self, is_split_entered=True)
        stump, parent_stump = _build_stumps(self.scores, self.parent_weights, split, Progress())
        return replace(self, split=split, stump=stump, parent_stump=parent_stump, is_split_entered=True)

    @cached_property
    def input_fields(self) -> list[InputField]:
        """The numeric fields, in the order that they are calculated."""
        fields = [input_field for node in range(len(self.stump)) for input_field in self.list_node_fields(node)]
        fields += [InputField(FieldType.AVERAGE), InputField(FieldType.GAIN)]
        if self.criterion.is_ratio:
            fields += [InputField(FieldType.SPLIT_INFO), InputField(FieldType.RATIO)]
        return fields

    @property
    def attribute(self) -> int:
        """The index of the attribute that is split on."""
        return self.stump.get_split(0).attribute

    @property
    def attribute_title(self) -> str:
        """The display name of the attribute that is split on."""
        return self.stump.get_split(0).column.display_name

    @cached_property
    def branch_fractions(self) -> Floats:
        """Each branch's fraction of the node's rows, shape (branch_count,)."""
        branch_weights = [self.stump.get_weight(child) for child in self.stump.get_children(0)]
        return np.asarray(np.divide(branch_weights, self.stump.get_weight(0)))

    @cached_property
    def value_scale(self) -> float:
        """The magnitude that tolerances are relative to: the node's variance for regression, and otherwise 1."""
        return self.stump.compute_impurity(0, self.criterion.impurity.code) if self.stump.is_regression else 1.0

    def list_node_fields(self, node: int) -> list[InputField]:
        """Return the count fields of `node`, followed by its impurity field."""
        return [
            *(InputField(FieldType.COUNT, node, code) for code in self.classes or [0]),
            InputField(FieldType.IMPURITY, node),
        ]

    def format_node_label(self, node: int) -> str:
        """Return the condition that leads to `node`, which reveals any threshold or grouping."""
        return format_branch_condition(*self.stump.get_incoming_edge(node), 3) if node else "This node"

    def format_form_label(self, node: int) -> str:
        """Return the label of the row of fields for `node`, which does not reveal a split that is to be found."""
        if not node or self.split_search is None:
            return self.format_node_label(node)
        if node > self.split.value_branch_count:
            return f"{self.attribute_title} is missing"
        if self.split_search.has_thresholds:
            label = f"{self.attribute_title} {'≤' if node == 1 else '>'} t"
        elif self.is_split_entered:
            return format_branch_label(self.split, node - 1, 3)
        else:
            is_first_group = self.split.groups[node - 1] == min(filter(None, self.split.groups))
            label = "First group" if is_first_group else "Second group"
        return f"{label} or missing" if self.split.conditions[node - 1].includes_missing else label

    def format_field_name(self, input_field: InputField) -> str:
        """Return the heading of `input_field`, after the label of its row if it belongs to a node."""
        if input_field.field_type in (FieldType.COUNT, FieldType.IMPURITY):
            return f"{self.format_form_label(input_field.node)}, {self.get_heading(input_field)}"
        return self.get_heading(input_field)

    def get_heading(self, input_field: InputField) -> str:
        """Return the heading of `input_field`."""
        impurity = self.criterion.impurity
        count_heading = self.stump.target.display_labels[input_field.class_code] if self.classes else "Rows"
        headings = {
            FieldType.SPLIT: "Threshold t" if self.split.thresholds else "Grouping",
            FieldType.COUNT: count_heading,
            FieldType.IMPURITY: impurity.name.capitalize(),
            FieldType.AVERAGE: WEIGHTED_AVERAGE_LABEL,
            FieldType.GAIN: CRITERIA[impurity.gain_criterion].heading,
            FieldType.SPLIT_INFO: SPLIT_INFORMATION_LABEL,
            FieldType.RATIO: self.criterion.heading,
        }
        return headings[input_field.field_type]

    def compute_expected_values(
        self, decimals: int | None = None, entered_values: Mapping[InputField, float] | None = None
    ) -> dict[InputField, float]:
        """Return each field's value, rounding every step to `decimals` and continuing from `entered_values`."""
        return dict(_iterate_field_values(self.stump, self, decimals, entered_values or {}))

    @cached_property
    def parent_values(self) -> dict[InputField, float]:
        """The values that the same fields have on the parent's rows."""
        if self.parent_stump is None:
            return {}
        parent_conditions = self.parent_stump.get_split(0).conditions
        parent_values = dict(_iterate_field_values(self.parent_stump, self, None, {}))
        matching_nodes = {0: 0}
        for node, condition in enumerate(self.stump.get_split(0).conditions, 1):
            if condition in parent_conditions:
                matching_nodes[node] = parent_conditions.index(condition) + 1
        return {
            input_field: parent_values[input_field._replace(node=matching_nodes[input_field.node])]
            for input_field in self.input_fields
            if input_field.node in matching_nodes
        }


def create_exercises(model: FittedModel, scores: NodeScores, node: int, progress: Progress) -> list[Exercise]:
    """Return an exercise for each attribute that can split `node`, whose scores are `scores`."""
    resolved_config = model.training.resolved_config
    parent_weights = compute_node_scores(model, model.tree.get_parent(node), progress).weights if node else None
    exercises = []
    for candidate in scores.candidates[: len(model.attributes)]:
        split = candidate.splits.get(resolved_config.criterion)
        if not split:
            continue
        stump, parent_stump = _build_stumps(scores, parent_weights, split, progress)
        exercises.append(
            Exercise(
                scores=scores,
                split=split,
                stump=stump,
                criterion=resolved_config.split_criterion,
                classes=get_class_order(scores),
                parent_stump=parent_stump,
                parent_weights=parent_weights,
                split_search=create_split_search(scores, split, progress),
            )
        )
    return exercises


def _build_stumps(
    scores: NodeScores, parent_weights: Floats | None, split: Split, progress: Progress
) -> tuple[Tree, Tree | None]:
    """Return `split` applied to the node's rows, and to its parent's unless `parent_weights` is None."""
    resolved_config = scores.resolved_config
    stump = compute_score_breakdown(scores, split, resolved_config.criterion, progress).stump
    if parent_weights is None:
        return stump, None
    return stump, build_stump(scores.dataset, resolved_config.growth_params, parent_weights, split, progress)


def _iterate_field_values(
    stump: Tree, exercise: Exercise, decimals: int | None, entered_values: Mapping[InputField, float]
) -> Iterator[tuple[InputField, float]]:
    """Yield each field and its value on `stump`. If `decimals` is None, no step is rounded."""

    def round_step(value: float) -> float:
        return value if decimals is None else round(value, decimals)

    def compute_entropy(fractions: list[float]) -> float:
        terms = []
        for fraction in map(round_step, fractions):
            if fraction > 0:
                logarithm = round_step(math.log2(fraction))
                terms.append(round_step(-fraction * logarithm))
        return sum(terms)

    impurity = exercise.criterion.impurity
    impurities = []
    for node in range(len(stump)):
        counts = stump.get_class_weights(node).tolist() if exercise.classes else [stump.get_weight(node)]
        for class_code, count in enumerate(counts):
            yield InputField(FieldType.COUNT, node, class_code), count
        fractions = [count / stump.get_weight(node) for count in counts]
        if decimals is not None and impurity is ENTROPY:
            value = compute_entropy(fractions)
        elif decimals is not None and impurity is GINI:
            squares = [round_step(fraction) ** 2 for fraction in fractions]
            value = 1 - sum(map(round_step, squares))
        else:
            value = stump.compute_impurity(node, impurity.code)
        impurity_field = InputField(FieldType.IMPURITY, node)
        yield impurity_field, value
        impurities.append(entered_values.get(impurity_field, round_step(value)))

    branch_fractions = [stump.get_weight(child) / stump.get_weight(0) for child in stump.get_children(0)]
    branches = zip(branch_fractions, impurities[1:], strict=True)
    weighted_impurities = [round_step(fraction) * value for fraction, value in branches]
    average = sum(map(round_step, weighted_impurities))
    gain = impurities[0] - entered_values.get(InputField(FieldType.AVERAGE), average)
    split_info = compute_entropy(branch_fractions)
    numerator = entered_values.get(InputField(FieldType.GAIN), gain)
    denominator = entered_values.get(InputField(FieldType.SPLIT_INFO), split_info) or math.inf
    yield InputField(FieldType.AVERAGE), average
    yield InputField(FieldType.GAIN), gain
    yield InputField(FieldType.SPLIT_INFO), split_info
    yield InputField(FieldType.RATIO), numerator / denominator
