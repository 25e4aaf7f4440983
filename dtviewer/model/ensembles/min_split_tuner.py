"""Tunes an ensemble's `min_split`. Each tree is grown once: under a larger value, a row stops at an ancestor."""

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import TRUNCATION_TOLERANCE, ResolvedConfig
from dtviewer.model.kernels.loss import compute_brier_loss, compute_loss
from dtviewer.model.tree.predictor import NodeAssignments
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

TUNING_TREE_COUNT = 20  # independent of `trees`, so that adding trees never changes the first ones
_REFERENCE_TREE_COUNT = 100  # the forest size whose error is estimated
_MAX_CELL_COUNT = 40_000  # samples times classes, which bounds the tuner's time and memory
_MIN_SAMPLE_COUNT = 1_000
_MAX_CANDIDATE_FRACTION = 0.25


class MinSplitTuner:
    """Scores each value by the out-of-bag squared error of the probabilities, or of the means."""

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig) -> None:
        self._dataset = dataset
        sample_counts = 5 * 2 ** np.arange(30)
        sample_counts = sample_counts[sample_counts <= _MAX_CANDIDATE_FRACTION * dataset.deduplicated_sample_count]
        candidates = (sample_counts * dataset.mean_sample_weight + TRUNCATION_TOLERANCE).astype(int)
        self._candidates = [resolved_config.min_split, *candidates[candidates > resolved_config.min_split].tolist()]
        max_sample_count = max(_MIN_SAMPLE_COUNT, _MAX_CELL_COUNT // len(dataset.baseline_prediction))
        self._samples = dataset.canonical_samples[:max_sample_count]  # these are in random order
        # By member: its out-of-bag indices into `_samples`, their terminal node per candidate, and those nodes.
        self._trees: dict[int, tuple[Ints, Ints, Tree]] = {}

    def add_tree(self, member_index: int, tree: Tree, oob_mask: Mask, progress: Progress) -> None:
        """Record the terminal node of each out-of-bag sample under each candidate, keeping only those nodes."""
        oob_indices = np.flatnonzero(oob_mask[self._samples])
        if not len(oob_indices):
            return
        rows = self._dataset.samples.rows[self._samples[oob_indices]]
        nodes = tree.predictor.find_terminal_nodes(self._dataset.values, rows, progress)
        parents = tree.nodes["parent"]
        parent_weights = np.append(np.inf, tree.nodes["weight"][parents[1:]])
        terminal_nodes = []
        for min_split in self._candidates:
            moving_indices = np.flatnonzero(parent_weights[nodes] < min_split)
            while len(moving_indices):
                nodes[moving_indices] = parents[nodes[moving_indices]]
                moving_indices = moving_indices[parent_weights[nodes[moving_indices]] < min_split]
            terminal_nodes.append(nodes.copy())
        kept_nodes, leaf_indices = np.unique(terminal_nodes, return_inverse=True)
        leaf_indices = leaf_indices.reshape(len(terminal_nodes), -1)
        self._trees[member_index] = oob_indices, leaf_indices, tree.extract_as_leaves(kept_nodes)

    def select_min_split(self, progress: Progress) -> int:
        """Return the candidate with the lowest out-of-bag error."""
        errors = [
            self._compute_oob_error(candidate_index, progress) for candidate_index in range(len(self._candidates))
        ]
        return self._candidates[int(np.argmin(errors))]

    def _compute_oob_error(self, candidate_index: int, progress: Progress) -> float:
        """Return the total out-of-bag squared error of a candidate, extrapolated to `_REFERENCE_TREE_COUNT` trees."""
        dataset = self._dataset
        sample_count = len(self._samples)
        sums = np.zeros((sample_count, len(dataset.baseline_prediction)))
        squared_sums = np.zeros(sample_count)
        voter_counts = np.zeros(sample_count)
        centre = dataset.baseline_prediction[0] if dataset.is_regression else 0.0  # keeps the squares small
        for _, (oob_indices, leaf_indices, leaves) in sorted(self._trees.items()):
            assignments = NodeAssignments.from_nodes(leaf_indices[candidate_index])
            estimates = leaves.predictor.compute_estimates(assignments, len(oob_indices), progress) - centre
            sums[oob_indices] += estimates
            squared_sums[oob_indices] += np.einsum("ij,ij->i", estimates, estimates)
            voter_counts[oob_indices] += 1

        is_scored = voter_counts > 1
        samples = self._samples[is_scored]
        voter_counts = voter_counts[is_scored]
        means = sums[is_scored] / voter_counts[:, np.newaxis]
        y_true = dataset.y[dataset.samples.rows[samples]] - centre
        squared_norms = np.einsum("ij,ij->i", means, means)
        errors: Floats
        if dataset.is_regression:
            errors = compute_loss(y_true, means[:, 0], True)
        else:
            errors = compute_brier_loss(means[np.arange(len(samples)), y_true.astype(np.int64)], squared_norms)
        # A mean of few trees has more variance than the forest's will, and that would favour large leaves.
        variances = (squared_sums[is_scored] / voter_counts - squared_norms) * voter_counts / (voter_counts - 1)
        excess_variances = variances * (1 / voter_counts - 1 / _REFERENCE_TREE_COUNT)
        return float(dataset.adjusted_sample_weights[samples] @ (errors - excess_variances))
