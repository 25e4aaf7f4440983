"""What every ensemble provides, and what fits one. Nothing here assumes bootstrap samples or votes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.ensembles.registry import EnsembleType
from dtviewer.model.estimator import Predictor
from dtviewer.model.kernels.codes import LEAF
from dtviewer.model.tree.outline import TreeOutline
from dtviewer.model.tree.predictor import TreePredictor
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_THUMBNAIL_NODE_COUNT = 63


@dataclass(frozen=True, eq=False)
class EnsembleMember:
    """The compact form in which an ensemble keeps one tree. Its trainer supplies the full tree for display."""

    predictor: TreePredictor
    outline: TreeOutline  # its first nodes, for a thumbnail
    leaf_count: int
    mean_path_length: float
    impurity_decreases: Floats  # shape (attribute_count,)

    @classmethod
    def from_tree(cls, tree: Tree, /, **subclass_fields: Any) -> Self:
        """Return the compact form of `tree`."""
        return cls(
            predictor=tree.predictor,
            outline=TreeOutline.from_tree(tree, _THUMBNAIL_NODE_COUNT),
            leaf_count=tree.leaf_count,
            mean_path_length=tree.mean_path_length,
            impurity_decreases=tree.impurity_decreases,
            **subclass_fields,
        )

    @property
    def root_attribute(self) -> int | None:
        """The attribute of the root split, or None if the tree is a single leaf."""
        return self.outline.root_attribute

    @property
    def used_attributes(self) -> list[int]:
        """The sorted indices of the attributes that the tree splits on."""
        nodes = self.predictor.routing_nodes
        return np.flatnonzero(np.bincount(nodes["attribute"][nodes["split_type"] != LEAF])).tolist()


class Ensemble(Predictor, Protocol):
    """A fitted model that combines the predictions of several trees."""

    @property
    def ensemble_type(self) -> EnsembleType:
        """Its entry in the registry, which has its title and noun."""

    @property
    def members(self) -> Sequence[EnsembleMember]:
        """Its trees, of which there is at least one."""


class FullMember(NamedTuple):
    """One tree of an ensemble in full, with the rows that grew it."""

    tree: Tree
    weights: Floats  # the training weight of each row
    holdout_samples: Ints  # the samples held out for reduced-error pruning
    # The tree's own target and settings. None means that they are the ensemble's.
    dataset: Dataset | None = None
    resolved_config: ResolvedConfig | None = None


class EnsembleTrainer(Protocol):
    """Fits ensembles to one dataset. It is kept between fits, so it may cache trees, and threads may share it."""

    def __init__(self, dataset: Dataset) -> None: ...

    def tune_config(self, resolved_config: ResolvedConfig, progress: Progress) -> ResolvedConfig:
        """Return `resolved_config` with the settings filled in that the ensemble chooses from the data."""

    def grow_ensemble(
        self, resolved_config: ResolvedConfig, progress: Progress, *, displayed_index: int = 0
    ) -> Ensemble:
        """Grow the ensemble of a tuned config.

        `displayed_index` is the member that `get_full_member` will be asked for, or the last if there are fewer.
        """

    def get_full_member(self, resolved_config: ResolvedConfig, member_index: int, progress: Progress) -> FullMember:
        """Return the member at `member_index` of the ensemble of a tuned config."""


def get_growth_key(resolved_config: ResolvedConfig) -> ResolvedConfig:
    """Return a cache key: the config with the fields that no tree depends on cleared."""
    return replace(
        resolved_config,
        trees=0,
        vote="",
        decision_threshold=None,
        positive=None,
        positive_class=None,
        cv_folds=None,
        test_size=None,
        tunes_min_split=False,
        tunes_trees=False,
    )


def create_ensemble_trainer(ensemble_type: EnsembleType, dataset: Dataset) -> EnsembleTrainer:
    """Import the trainer of `ensemble_type`, and return an instance of it for `dataset`."""
    trainer_class: type[EnsembleTrainer] = resolve_name(ensemble_type.trainer)
    return trainer_class(dataset)


@dataclass(frozen=True, eq=False)
class EnsembleEstimator:
    """The `Estimator` that grows an ensemble on part of `dataset`, with the settings tuned on all of it."""

    ensemble_type: EnsembleType
    dataset: Dataset
    resolved_config: ResolvedConfig

    def fit(self, training_samples: Ints, progress: Progress) -> Ensemble:
        """Grow the ensemble on `training_samples` only."""
        trainer = create_ensemble_trainer(self.ensemble_type, self.dataset.select_samples(training_samples))
        return trainer.grow_ensemble(self.resolved_config, progress)
