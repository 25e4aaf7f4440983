"""The training and test error of a tree, bagging, a forest and boosting, at each maximum depth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ModelConfig, ResolvedConfig, resolve_config
from dtviewer.model.ensembles.boosters import create_booster
from dtviewer.model.ensembles.forest import create_member_trainer
from dtviewer.model.ensembles.registry import BAGGING, GRADIENT_BOOSTING, RANDOM_FOREST, SINGLE_TREE
from dtviewer.model.evaluation.evaluation import compute_mean_loss
from dtviewer.model.evaluation.folds import Folds, ValidationScheme, create_folds
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.playground.plane_sample import PlaneSample
from dtviewer.model.playground.resampling import TEST_POINT_COUNT, TEST_STREAM, load_growth_kernel
from dtviewer.model.training.trainer import TreeTrainer
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

MAX_DEPTH = 12
DEPTHS = tuple(range(1, MAX_DEPTH + 1))
ENSEMBLE_TREE_COUNT = 25  # odd, so that two classes never tie
_LEARNING_RATE = 0.15
_BOOSTING_SAMPLE_FRACTION = 0.5


class ErrorCurves(NamedTuple):
    """A model's error rates or mean squared errors, each with shape (len(DEPTHS),)."""

    training: Floats
    test: Floats | None  # None if no row can be held out


@dataclass(frozen=True, eq=False)
class DepthErrors:
    """The errors of the models that have been scored so far."""

    sample: PlaneSample
    folds: Folds | None  # None if the test points are the generator's, or if no row can be held out
    curves: dict[str, ErrorCurves]  # by value of the `ensemble` setting


def build_comparison_config(model: FittedModel) -> ModelConfig:
    """Return the settings that the compared models share: unpruned CART, with the seed and the folds of `model`.

    If `model` is a CART tree, its criterion is kept too.
    """
    model.require_grown_here()
    resolved_config = model.training.resolved_config
    is_cart_tree = resolved_config.algorithm == "cart" and model.ensemble is None
    return ModelConfig(model.target.name).with_changes(
        algorithm="cart",
        criterion=resolved_config.criterion if is_cart_tree else None,
        selection="raw",
        pruning="none",
        min_leaf=1,
        min_split=2,
        seed=resolved_config.seed,
        cv_folds=resolved_config.cv_folds,
        test_size=resolved_config.test_size,
    )


def resolve_model_config(config: ModelConfig, ensemble: str, dataset: Dataset) -> ResolvedConfig:
    """Return the comparison's `config` at `MAX_DEPTH`, for the value `ensemble` of that setting."""
    model_config = config.with_changes(
        ensemble=ensemble,
        max_depth=MAX_DEPTH,
        trees=ENSEMBLE_TREE_COUNT,
        features=1,
        vote="majority",
        learning_rate=_LEARNING_RATE,
        sample=_BOOSTING_SAMPLE_FRACTION if ensemble == GRADIENT_BOOSTING.id else 1.0,
    )
    return resolve_config(model_config, dataset)


def iterate_depth_errors(sample: PlaneSample, config: ModelConfig, progress: Progress) -> Iterator[DepthErrors]:
    """Yield the errors again as each model is added, the fastest first. `config` is from `build_comparison_config`.

    With one attribute there is no forest, as it would be the same as bagging.
    """
    load_growth_kernel(progress)
    dataset = sample.dataset.with_costs({})
    folds = None
    if sample.generator is None and dataset.can_validate:
        folds = create_folds(dataset, ValidationScheme.from_config(resolve_config(config, dataset)))
    ensembles = [SINGLE_TREE, BAGGING.id, RANDOM_FOREST.id, GRADIENT_BOOSTING.id]
    if len(dataset.attributes) == 1:
        ensembles.remove(RANDOM_FOREST.id)
    curves: dict[str, ErrorCurves] = {}
    for index, ensemble in enumerate(ensembles):
        progress.report("Comparing the models", index / len(ensembles))
        scorer = _ModelScorer(dataset, resolve_model_config(config, ensemble, dataset), progress.create_silent_child())
        curves = {**curves, ensemble: scorer.compute_curves(sample, folds)}
        yield DepthErrors(sample, folds, curves)


def compute_depth_errors(sample: PlaneSample, config: ModelConfig, progress: Progress) -> DepthErrors:
    """Return the errors of all the models. See `iterate_depth_errors`."""
    return list(iterate_depth_errors(sample, config, progress))[-1]


@dataclass(frozen=True)
class _ModelScorer:
    """Fits one kind of model at every depth."""

    dataset: Dataset
    resolved_config: ResolvedConfig
    progress: Progress

    def compute_curves(self, sample: PlaneSample, folds: Folds | None) -> ErrorCurves:
        """Return the errors on the training rows, and on the generator's fresh points or else on `folds`."""
        dataset = self.dataset
        rows = sample.rows
        values = dataset.values[:, rows]
        test_errors: Floats | None
        if sample.generator:
            test_points = sample.generator.generate_points(TEST_POINT_COUNT, TEST_STREAM)
            predictions = self._predict_by_depth(None, np.hstack([values, test_points.values]))
            test_errors = self._compute_errors(test_points.y, predictions[:, len(rows) :], np.ones(TEST_POINT_COUNT))
        else:
            predictions = self._predict_by_depth(None, values)
            test_errors = self._compute_validation_errors(folds) if folds and folds.splits else None
        training_errors = self._compute_errors(dataset.y[rows], predictions[:, : len(rows)], dataset.weights[rows])
        return ErrorCurves(training_errors, test_errors)

    def _compute_validation_errors(self, folds: Folds) -> Floats:
        sample_rows, sample_weights = self.dataset.samples
        fold_predictions = [
            self._predict_by_depth(training_samples, self.dataset.values[:, sample_rows[validation_samples]])
            for training_samples, validation_samples in folds.splits
        ]
        y_true = self.dataset.y[sample_rows[folds.validation_samples]]
        return self._compute_errors(y_true, np.hstack(fold_predictions), sample_weights[folds.validation_samples])

    def _compute_errors(self, y_true: Floats, predictions: Floats, weights: Floats) -> Floats:
        return np.array([compute_mean_loss(self.dataset, y_true, y_pred, weights) for y_pred in predictions])

    def _predict_by_depth(self, training_samples: Ints | None, values: Floats) -> Floats:
        """Fit to `training_samples`, or to all if None, and predict at `values`, shape (len(DEPTHS), point_count)."""
        config = self.resolved_config
        if config.ensemble == GRADIENT_BOOSTING.id:
            return self._predict_boosted_by_depth(training_samples, values)
        if config.ensemble == SINGLE_TREE:
            trainer = TreeTrainer(self.dataset, training_samples, thread_count=1)
            return self._predict_tree_by_depth(trainer.get_pruned_tree(config, self.progress), values)
        dataset = self.dataset if training_samples is None else self.dataset.select_samples(training_samples)
        trainers = (create_member_trainer(dataset, config, index) for index in range(config.trees))
        trees = (trainer.get_pruned_tree(config, self.progress) for trainer in trainers)
        member_predictions = np.array([self._predict_tree_by_depth(tree, values) for tree in trees])
        if dataset.is_regression:
            return np.asarray(member_predictions.mean(axis=0))
        votes = [np.count_nonzero(member_predictions == code, axis=0) for code in range(len(dataset.target.labels))]
        return np.asarray(np.argmax(votes, axis=0), np.float64)

    def _predict_tree_by_depth(self, tree: Tree, values: Floats) -> Floats:
        """Return the predictions of `tree` limited to each depth, which are those of each terminal node's ancestors."""
        terminal_nodes = tree.predictor.find_terminal_nodes(values, np.arange(values.shape[1]), self.progress)
        node_depths = tree.nodes["depth"]
        parents = tree.nodes["parent"]
        ancestors = np.arange(len(tree))
        node_predictions = np.empty((len(DEPTHS), len(tree)))
        for index, depth in reversed(list(enumerate(DEPTHS))):
            ancestors = np.where(node_depths[ancestors] > depth, parents[ancestors], ancestors)
            node_predictions[index] = tree.predictions[ancestors]
        return node_predictions[:, terminal_nodes]

    def _predict_boosted_by_depth(self, training_samples: Ints | None, values: Floats) -> Floats:
        rows = np.arange(values.shape[1])
        round_count = self.resolved_config.trees
        predictions: list[Floats] = []
        for depth in DEPTHS:
            booster = create_booster(self.dataset, replace(self.resolved_config, max_depth=depth), training_samples)
            booster.grow_rounds(round_count, self.progress)
            ensemble = booster.get_ensemble(round_count)
            predictions.append(ensemble.predict(values, rows, self.progress))
            if all(member.tree.nodes["depth"].max() < depth for member in ensemble.members):
                break  # no tree reaches the limit, so a higher one gives the same model
        return np.array(predictions + predictions[-1:] * (len(DEPTHS) - len(predictions)))
