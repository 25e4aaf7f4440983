"""One tree on each of many resamples of a plane, and the bias and the variance of their predictions."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import encode_dataset
from dtviewer.data.encoding.dataset_spec import DatasetSpec
from dtviewer.data.synthetic import SampleSpec
from dtviewer.model.config import ResolvedConfig, resolve_config
from dtviewer.model.ensembles.forest import create_member_trainer
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels import growth_loop
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.playground.plane_sample import PlaneSample
from dtviewer.model.training.trainer import TreeTrainer
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

RESAMPLE_COUNT = 25  # odd, so that two classes never tie
TEST_POINT_COUNT = 5_000
TEST_STREAM = 1
_RESAMPLE_STREAM = 2
_GROWTH_STEP_COUNT = 1_000_000  # about the work of all the trees that one table's charts need


class ErrorDecomposition(NamedTuple):
    """The parts of the expected squared error at a fresh point."""

    squared_bias: float
    variance: float
    noise: float


@dataclass(frozen=True, eq=False)
class ResampledTrees:
    """Trees grown with `resolved_config`, on fresh samples if `sample` has a generator, or else on bootstraps."""

    sample: PlaneSample
    resolved_config: ResolvedConfig
    trees: tuple[Tree, ...]

    def predict_per_tree(self, values: Floats, progress: Progress) -> Floats:
        """Return each tree's number or class code at `values`, shape (tree_count, point_count)."""
        rows = np.arange(values.shape[1])
        return np.array([tree.predict(values, rows, progress) for tree in self.trees])

    def count_votes(self, predictions: Floats) -> Ints:
        """Return the votes for each class in the result of `predict_per_tree`, shape (class_count, point_count)."""
        class_count = len(self.sample.dataset.target.labels)
        return np.array([np.count_nonzero(predictions == code, axis=0) for code in range(class_count)])

    def compute_variance(self, progress: Progress) -> float:
        """Return the mean variance of the predicted numbers, or how often a tree's class is not the majority's."""
        predictions = self.predict_per_tree(self._get_evaluation_values(), progress)
        if self.sample.dataset.is_regression:
            return float(predictions.var(axis=0, ddof=1).mean())
        return 1 - float(self.count_votes(predictions).max(axis=0).mean()) / len(self.trees)

    def compute_majority_error(self, progress: Progress) -> float | None:
        """Return how often the majority's class is not the true one; None for numbers, or without a generator."""
        generator = self.sample.generator
        if generator is None or generator.problem.is_regression:
            return None
        values = self._get_evaluation_values()
        majority_codes = self.count_votes(self.predict_per_tree(values, progress)).argmax(axis=0)
        return float(np.mean(majority_codes != generator.problem.compute_true_targets(values)))

    def decompose_error(self, progress: Progress) -> ErrorDecomposition | None:
        """Return the parts of the expected squared error; None for classes, or without a generator."""
        generator = self.sample.generator
        if generator is None or not generator.problem.is_regression:
            return None
        values = self._get_evaluation_values()
        mean_predictions = self.predict_per_tree(values, progress).mean(axis=0)
        mean_error = float(np.mean((mean_predictions - generator.problem.compute_true_targets(values)) ** 2))
        variance = self.compute_variance(progress)
        # The mean of a finite number of trees keeps some of their variance, which is not bias.
        squared_bias = max(0.0, mean_error - variance / len(self.trees))
        return ErrorDecomposition(squared_bias, variance, generator.noise_floor)

    def _get_evaluation_values(self) -> Floats:
        """Return the points that the statistics average over: fresh ones if possible, or else the table's."""
        if self.sample.generator:
            return self.sample.generator.generate_points(TEST_POINT_COUNT, TEST_STREAM).values
        return self.sample.dataset.values[:, self.sample.rows]


def load_growth_kernel(progress: Progress) -> None:
    """Load the compiled growth kernel. Each small tree alone would be interpreted, which is slow for hundreds."""
    select_implementation(growth_loop.run_operation, _GROWTH_STEP_COUNT, progress)


def grow_resampled_trees(
    model: FittedModel, sample_spec: SampleSpec | None, progress: Progress, resample_count: int = RESAMPLE_COUNT
) -> ResampledTrees:
    """Grow a single tree with the settings of `model`, but without its manual edits, on each resample.

    `sample_spec` is that of the model's source table, or None if it was not generated.
    """
    model.require_grown_here()
    training = model.training
    sample = PlaneSample.from_dataset(training.dataset, sample_spec)
    load_growth_kernel(progress)
    resolved_config = training.resolved_config
    if model.ensemble:
        tree_config = training.config.with_changes(ensemble=None, pruning="none", max_depth=resolved_config.max_depth)
        resolved_config = resolve_config(tree_config, training.dataset)
    resolved_config = replace(resolved_config, manual_edits=(), is_manual_mode=False, sample=1.0)
    if sample.generator:
        trainers = _create_fresh_trainers(sample.generator, training.dataset.costs, resample_count, progress)
    else:
        trainers = [create_member_trainer(sample.dataset, resolved_config, index) for index in range(resample_count)]
    silent_progress = progress.create_silent_child()
    trees = tuple(trainer.get_pruned_tree(resolved_config, silent_progress) for trainer in trainers)
    return ResampledTrees(sample, resolved_config, trees)


def _create_fresh_trainers(
    generator: SampleSpec, costs: Floats, resample_count: int, progress: Progress
) -> list[TreeTrainer]:
    """Return a trainer for each fresh sample. They are parts of one dataset, so they share its class codes."""
    frame = generator.generate_frame(resample_count * generator.row_count, _RESAMPLE_STREAM)
    dataset_spec = DatasetSpec(generator.problem.target_name, groups_duplicates=False, groups_subjects=False)
    dataset = replace(encode_dataset(frame, dataset_spec, None, progress.create_silent_child()), costs=costs)
    # Interleaved, so that each sample keeps its points when the size grows.
    samples_by_resample = np.arange(len(frame)).reshape(-1, resample_count).T
    return [TreeTrainer(dataset, samples, thread_count=1) for samples in samples_by_resample]
