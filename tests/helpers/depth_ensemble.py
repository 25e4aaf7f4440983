"""An ensemble that is not bagged: the mean of the trees of depths 1 to 3, all grown on every row."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from dtviewer.model.decision_rule import select_classes
from dtviewer.model.ensembles.ensemble import EnsembleMember, FullMember
from dtviewer.model.ensembles.registry import ENSEMBLE_TYPES, EnsembleType
from dtviewer.model.training.trainer import TreeTrainer

DEPTHS = (1, 2, 3)
DEPTH_ENSEMBLE = EnsembleType(
    id="depths",
    title="Depth average",
    description="The mean of trees of three depths.",
    noun="average",
    trainer=f"{__name__}:DepthEnsembleTrainer",
)


@contextmanager
def register_depth_ensemble():
    """Add `DEPTH_ENSEMBLE` to the registry for the duration of the block."""
    ENSEMBLE_TYPES.register(DEPTH_ENSEMBLE)
    try:
        yield
    finally:
        ENSEMBLE_TYPES.unregister(DEPTH_ENSEMBLE.id)


@dataclass(frozen=True, eq=False)
class DepthEnsemble:
    """Averages the estimates of `trees`."""

    trees: list
    members: list
    ensemble_type = DEPTH_ENSEMBLE

    @property
    def costs(self):
        """The costs of the trees."""
        return self.trees[0].costs

    def predict_estimates(self, values, rows, progress):
        """Return the mean of the trees' probabilities or means."""
        return np.mean([tree.predict_estimates(values, rows, progress) for tree in self.trees], axis=0)

    def predict(self, values, rows, progress, thread_count=1):
        """Return the mean, or the class with the lowest expected cost."""
        estimates = self.predict_estimates(values, rows, progress)
        tree = self.trees[0]
        return estimates[:, 0] if tree.is_regression else select_classes(estimates, tree.costs)


class DepthEnsembleTrainer:
    """Grows a `DepthEnsemble`."""

    def __init__(self, dataset):
        self._trainer = TreeTrainer(dataset)

    def tune_config(self, resolved_config, progress):
        """Return `resolved_config`, as nothing is tuned."""
        return resolved_config

    def grow_ensemble(self, resolved_config, progress, *, displayed_index=0):
        """Grow a tree for each of `DEPTHS`."""
        trees = [self.get_full_member(resolved_config, index, progress).tree for index in range(len(DEPTHS))]
        return DepthEnsemble(trees, [EnsembleMember.from_tree(tree) for tree in trees])

    def get_full_member(self, resolved_config, member_index, progress):
        """Return the tree of depth `DEPTHS[member_index]`."""
        member_config = replace(resolved_config, max_depth=DEPTHS[member_index])
        weights, holdout_samples = self._trainer.get_weights_and_holdout(member_config)
        return FullMember(self._trainer.get_pruned_tree(member_config, progress), weights, holdout_samples)
