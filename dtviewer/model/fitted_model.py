"""A fitted model, which predicts and can be drawn on its own, and the optional context of its training."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.condition import Filter
from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.encoding.dataset import Dataset, encode_new_rows
from dtviewer.data.preprocessing.preprocessor import Preprocessor
from dtviewer.errors import Error, ImportedModelError, NoTrainingDataError
from dtviewer.model.config import ManualEdit, ModelConfig, ResolvedConfig
from dtviewer.model.criteria import Criterion
from dtviewer.model.decision_rule import (
    DecisionThreshold,
)
from dtviewer.model.ensembles.ensemble import Ensemble
from dtviewer.model.estimator import Predictor, ThresholdedPredictor
from dtviewer.model.importers.category_codes import require_category_codes
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.training.tree_builder import StaleEdits
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

ENSEMBLE_REQUIRED_MESSAGE = "That needs Bagging or a Random forest as the model."


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingContext:
    """The data and the configuration that produced a model. The tree that it refers to is the displayed one.

    For an imported model it holds the table that was opened with it, which need not be the one that trained it.
    """

    dataset: Dataset
    config: ModelConfig
    resolved_config: ResolvedConfig  # includes any value that validation selected
    unpruned_tree: Tree
    weights: Floats  # the training weight of each row in the tree
    holdout_samples: Ints  # the samples held out for reduced-error pruning
    stale_edits: StaleEdits = field(default_factory=dict)
    is_size_cross_validated: bool = False
    is_fallback_tree: bool = False  # validation preferred no splits at all, and this is the best small tree
    member_training: "TrainingContext | None" = None  # the displayed tree's, if it has its own target or settings


class ModelImport(NamedTuple):
    """What an imported model was made from."""

    source: ImportedModel
    table_values: Floats  # [attribute, row]; the table may have no rows, or no target


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedModel:
    """A tree or an ensemble, with the columns and the preprocessing that apply it to new rows.

    Code that needs training data reads `training`. Code that can do without it checks `training_context`.
    """

    attributes: tuple[Column, ...]
    target: Column
    preprocessor: Preprocessor
    tree: Tree  # for an ensemble, the displayed member
    criterion: Criterion  # in which the impurities and gains of `tree` are measured
    positive_class: int | None = None  # a class code
    ensemble: Ensemble | None = None
    member_index: int = 0  # of `tree` in `ensemble`
    uses_lesson_presentation: bool = False
    is_preview: bool = False  # only the top levels, while the rest is grown
    training_context: TrainingContext | None = None
    model_import: ModelImport | None = None  # None if it was grown here
    # A single tree carries the threshold too. An ensemble's members do not, as it applies to their combined vote.
    decision_threshold: DecisionThreshold | None = None
    base_model: "FittedModel | None" = None  # the model that `decision_threshold` was applied to
    is_member_model: bool = False  # it is the `tree_model` of a boosted model

    @property
    def training(self) -> TrainingContext:
        """`training_context`. Raises `NoTrainingDataError` if that is None."""
        if self.training_context is None:
            raise NoTrainingDataError
        return self.training_context

    @property
    def table_values(self) -> Floats:
        """The encoded rows of the model's table, indexed by [attribute, row], whether or not they have a target."""
        return self.model_import.table_values if self.model_import else self.training.dataset.values

    def require_grown_here(self) -> None:
        """Raise `ImportedModelError` if another program fitted the model."""
        if self.model_import:
            raise ImportedModelError

    @property
    def is_regression(self) -> bool:
        """Whether the target is numeric."""
        return not self.target.is_categorical

    @property
    def predictor(self) -> Predictor:
        """What predicts for encoded rows: the ensemble if there is one, otherwise the tree."""
        if self.is_member_model:
            return self.tree
        if self.ensemble and self.decision_threshold:
            return ThresholdedPredictor(self.ensemble, self.decision_threshold)
        return self.ensemble or self.tree

    @cached_property
    def tree_model(self) -> "FittedModel":
        """The displayed tree with its own target, rows and settings. Only for boosting does it differ from this model.

        It keeps `ensemble` and `member_index`, which say where the tree belongs, but it predicts as the tree alone.
        """
        if self.is_member_model or self.ensemble is None or not self.ensemble.ensemble_type.is_boosted:
            return self
        if self.base_model:
            return self.base_model.tree_model
        training = self.training_context.member_training if self.training_context else None
        return replace(
            self,
            target=self.tree.target,
            criterion=training.resolved_config.split_criterion if training else self.criterion,
            positive_class=None if self.tree.is_regression else self.positive_class,
            training_context=training,
            is_member_model=True,
        )

    @property
    def noun(self) -> str:
        """The common noun for the whole model, such as "tree" or "forest"."""
        return self.ensemble.ensemble_type.noun if self.ensemble else "tree"

    @cached_property
    def used_attributes(self) -> list[int]:
        """The sorted indices of the attributes that any tree splits on."""
        if self.ensemble is None:
            return self.tree.used_attributes
        return sorted({attribute for member in self.ensemble.members for attribute in member.used_attributes})

    @property
    def mean_path_length(self) -> float:
        """The mean number of splits that a training row passes through; for an ensemble, in one of its trees."""
        if self.ensemble is None:
            return self.tree.mean_path_length
        return float(np.mean([member.mean_path_length for member in self.ensemble.members]))

    @property
    def unpruned_tree(self) -> Tree:
        """`tree` before pruning, or `tree` itself if there is no training context."""
        return self.training_context.unpruned_tree if self.training_context else self.tree

    @property
    def filters(self) -> tuple[Filter, ...]:
        """The filters that applied to the training table."""
        return tuple(fitted_filter.condition for fitted_filter in self.preprocessor.filters)

    def without_decision_threshold(self) -> "FittedModel":
        """Return the model as it was fitted. Work that is cached by it is shared by every decision threshold."""
        return self.base_model or self

    def require_ensemble(self) -> Ensemble:
        """Return `ensemble`. Raise `Error` if the model is a single tree."""
        if self.ensemble is None:
            raise Error(ENSEMBLE_REQUIRED_MESSAGE)
        return self.ensemble

    def encode_frame(self, frame: pd.DataFrame, progress: Progress) -> tuple[Floats, Ints]:
        """Return the encoded values of `frame`, shape (attribute_count, row_count), and its row indices."""
        self.preprocessor.require_inputs(frame, [self.attributes[index].name for index in self.used_attributes])
        if self.model_import:
            require_category_codes(frame, self.model_import.source, self.preprocessor.pipeline)
        values = encode_new_rows(frame, self.attributes, self.used_attributes, progress)
        return values, np.arange(len(frame))

    def predict(self, frame: pd.DataFrame, progress: Progress) -> Floats:
        """Return the predicted class code or value for each row of `frame`."""
        values, rows = self.encode_frame(frame, progress)
        return self.predictor.predict(values, rows, progress, thread_count=None)

    def predict_estimates(self, frame: pd.DataFrame, progress: Progress) -> Floats:
        """Return class probabilities, shape (row_count, class_count), or means, shape (row_count, 1)."""
        values, rows = self.encode_frame(frame, progress)
        return self.predictor.predict_estimates(values, rows, progress)

    def find_terminal_nodes(self, frame: pd.DataFrame, progress: Progress) -> Ints:
        """Return the node of `tree` where the largest fraction of each row of `frame` stops."""
        values, rows = self.encode_frame(frame, progress)
        return self.tree.predictor.find_terminal_nodes(values, rows, progress)

    def find_node_rows(self, node: int, progress: Progress) -> Ints:
        """Return the indices of the table's rows that reach `node`, whether or not they are training rows."""
        values = self.table_values
        return np.flatnonzero(self.tree.compute_row_fractions(node, values, np.arange(values.shape[1]), progress))

    def merge_manual_edit(
        self, manual_edits: tuple[ManualEdit, ...], node: int, edit: ManualEdit | None
    ) -> tuple[ManualEdit, ...]:
        """Return `manual_edits` with the edit at `node` replaced by `edit`, or removed if `edit` is None.

        A new split or leaf also removes the edits below `node`.
        """
        removed_edits = [old for old in manual_edits if self.tree.find_node(old.path) == node]
        if edit and edit.action != "grow":
            removed_edits += [
                old
                for old in manual_edits
                if old not in self.training.stale_edits and node in self.tree.follow_path(old.path)
            ]
        kept_edits = tuple(old for old in manual_edits if old not in removed_edits)
        return (*kept_edits, edit) if edit else kept_edits
