"""Making a `FittedModel` of an imported model and a table, which may have no rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.preprocessing.preprocessor import Preprocessor
from dtviewer.model.config import ModelConfig, resolve_config
from dtviewer.model.criteria import CRITERIA
from dtviewer.model.ensembles.boosters import RESIDUAL_COLUMN
from dtviewer.model.ensembles.boosting import BoostedEnsemble, BoostedMember, Link
from dtviewer.model.ensembles.ensemble import Ensemble
from dtviewer.model.ensembles.registry import ADABOOST, BAGGING, GRADIENT_BOOSTING, RANDOM_FOREST
from dtviewer.model.ensembles.voting import VotingEnsemble, VotingMember
from dtviewer.model.fitted_model import FittedModel, ModelImport, TrainingContext
from dtviewer.model.importers.imported_model import Combination, ImportedModel
from dtviewer.model.importers.table_encoding import encode_table
from dtviewer.model.importers.tree_assembly import TreeAssembler, mark_missing_values
from dtviewer.model.positive_class import select_positive_class
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress


class ModelAssembler:
    """Builds the trees of `config.imported_model` for one table, and keeps them while other members are displayed."""

    def __init__(
        self, frame: pd.DataFrame, config: ModelConfig, preprocessor: Preprocessor, progress: Progress
    ) -> None:
        model = config.imported_model
        assert model is not None, "config.imported_model is None"
        table = encode_table(frame, model, config, preprocessor.training_mask, progress)
        self._preprocessor = preprocessor
        self._model = model
        self._table = table
        self._tree_assembler = TreeAssembler(
            model=model,
            attributes=table.attributes,
            attribute_indices=table.attribute_indices,
            target=RESIDUAL_COLUMN if model.sums_scores else table.target,
            criterion=CRITERIA[_select_criterion(model)],
        )

    def build_model(self, config: ModelConfig, member_index: int, progress: Progress) -> FittedModel:
        """Return the model. It displays the member at `member_index`, or the last if there are fewer."""
        table = self._table
        member_index = min(member_index, len(self._model.trees) - 1)
        tree = self._build_displayed_tree(member_index, progress)
        positive_class = select_positive_class(table.target.labels, self._class_fractions, config["positive"])
        training = None
        if table.dataset:
            training = self._build_table_context(config, table.dataset, tree, positive_class)
            if self._model.is_boosted:
                member_training = self._build_member_context(training, member_index, progress)
                training = replace(training, member_training=member_training)
        return FittedModel(
            attributes=table.attributes,
            target=table.target,
            preprocessor=self._preprocessor,
            tree=tree,
            criterion=self._tree_assembler.criterion,
            positive_class=positive_class,
            ensemble=self._ensemble,
            member_index=member_index,
            training_context=training,
            model_import=ModelImport(self._model, table.values),
        )

    def _build_displayed_tree(self, member_index: int, progress: Progress) -> Tree:
        tree = self._tree_assembler.build_tree(self._model.trees[member_index], narrows_categories=True)
        values = self._table.values
        incomplete_rows = np.flatnonzero(np.isnan(values).any(axis=0))
        terminal_nodes = tree.predictor.find_terminal_nodes(values, incomplete_rows, progress)
        return mark_missing_values(tree, values[:, incomplete_rows], terminal_nodes)

    @cached_property
    def _ensemble(self) -> Ensemble | None:
        model = self._model
        if model.combination is Combination.SINGLE_TREE:
            return None
        trees = map(self._tree_assembler.build_tree, model.trees)
        if not model.is_boosted:
            return VotingEnsemble(
                ensemble_type=BAGGING if model.settings.get("ensemble") == BAGGING.id else RANDOM_FOREST,
                members=tuple(map(VotingMember.from_tree, trees)),
                uses_soft_voting=model.combination is Combination.MEAN,
            )
        has_log_link = model.combination is Combination.EXPONENTIAL_OF_SUM
        return BoostedEnsemble(
            ensemble_type=GRADIENT_BOOSTING if model.sums_scores else ADABOOST,
            members=tuple(self._build_boosted_member(index, tree) for index, tree in enumerate(trees)),
            trees_per_round=len(model.initial_scores) if model.sums_scores else 1,
            initial_scores=np.array(model.initial_scores),
            link=Link.LOG if has_log_link else Link.from_class_count(len(model.classes)),
            costs=np.empty(0),
        )

    def _build_boosted_member(self, member_index: int, tree: Tree) -> BoostedMember:
        model = self._model
        vote_weight = model.trees[member_index].vote_weight
        if model.sums_scores:
            node_scores = tree.predictions
            node_outputs = np.full(len(tree), member_index % len(model.initial_scores))
        elif len(model.classes) == 2:
            node_scores = np.where(tree.predictions == 1, vote_weight, -vote_weight)
            node_outputs = np.zeros(len(tree), np.int64)
        else:
            node_scores = np.full(len(tree), vote_weight)
            node_outputs = tree.predictions.astype(np.int64)
        return BoostedMember.from_tree(
            tree, tree=tree, node_scores=node_scores, node_outputs=node_outputs, node_weights=tree.nodes["weight"]
        )

    @cached_property
    def _class_fractions(self) -> Floats:
        """The fraction of each class in the model's training rows, or what its first tree implies of them."""
        first_tree = self._tree_assembler.build_tree(self._model.trees[0])
        if not (isinstance(self._ensemble, BoostedEnsemble) and self._model.sums_scores):
            return first_tree.get_class_weights(0) / first_tree.get_weight(0)
        scores = self._ensemble.initial_scores + first_tree.predictions[0]
        return np.asarray(self._ensemble.link.compute_estimates(scores[:, np.newaxis])[0])

    def _build_table_context(
        self, config: ModelConfig, dataset: Dataset, tree: Tree, positive_class: int | None
    ) -> TrainingContext:
        """Return the context in which the gain panel scores the rows of `dataset`, as a plain search would."""
        is_binary = tree.nodes["child_count"].max() <= 2
        search_settings = {
            "algorithm": "cart" if is_binary or dataset.is_regression else "id3",
            "criterion": None if dataset.is_regression else _select_class_criterion(self._model),
            "selection": "raw",
            "pruning": "none",
            "min_leaf": 1,
            "weight": config["weight"],
        }
        resolved_config = resolve_config(ModelConfig(config.target).with_changes(**search_settings), dataset)
        return TrainingContext(
            dataset=dataset,
            config=config,
            resolved_config=replace(resolved_config, positive_class=positive_class),
            unpruned_tree=tree,
            weights=dataset.weights,
            holdout_samples=np.empty(0, np.int64),
        )

    def _build_member_context(
        self, training: TrainingContext, member_index: int, progress: Progress
    ) -> TrainingContext:
        """Return the context of one boosted tree. A gradient-boosted one has the table's residuals as its target."""
        ensemble = self._ensemble
        if not (isinstance(ensemble, BoostedEnsemble) and self._model.sums_scores):
            return training
        dataset = training.dataset
        round_index, output = divmod(member_index, ensemble.trees_per_round)
        scores = ensemble.truncate(round_index).compute_scores(dataset.values, np.arange(len(dataset.y)), progress)
        y_true = dataset.y
        if ensemble.link is Link.SOFTMAX:
            y_true = np.where(np.isnan(dataset.y), np.nan, dataset.y == output)
        residuals = y_true - ensemble.link.compute_outputs(scores)[output]
        residual_dataset = dataset.with_target(RESIDUAL_COLUMN, residuals)
        return self._build_table_context(training.config, residual_dataset, training.unpruned_tree, None)


def _select_criterion(model: ImportedModel) -> str:
    """Return the name of the criterion in which the gains of the trees of `model` are measured."""
    return _select_class_criterion(model) if model.has_class_values else "variance"


def _select_class_criterion(model: ImportedModel) -> str:
    return "gain" if model.settings.get("criterion") in ("gain", "gain_ratio") else "gini"
