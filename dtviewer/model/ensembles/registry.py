"""The registry of ensembles. It is read at start-up, so each trainer is named here and imported on first use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from dtviewer.registry import Registry

SINGLE_TREE = "none"  # the value of the `ensemble` setting that selects no ensemble
_FOREST_TRAINER = "dtviewer.model.ensembles.forest:ForestTrainer"
_BOOSTING_TRAINER = "dtviewer.model.ensembles.boosting_trainer:BoostingTrainer"
_FULL_TREE_DEFAULTS: Mapping[str, str | float] = {"algorithm": "cart", "pruning": "none", "alpha": 0.0}


@dataclass(frozen=True, kw_only=True)
class EnsembleType:
    """The names, trainer and settings of one kind of ensemble."""

    id: str  # its value of the `ensemble` setting
    title: str
    description: str  # one sentence, for the help of the `ensemble` setting
    noun: str = "ensemble"  # as in "This forest does no better than guessing"
    verb: str = "predict"  # as in "the 100 trees that vote on Play"
    trainer: str  # "module:class" of its `EnsembleTrainer`
    settings: tuple[str, ...] = ()  # those that it reads, of the settings that no single tree has
    # Defaults that replace a single tree's. A setting that has a `fixed_default` other than None cannot be listed.
    defaults: Mapping[str, str | float] = field(default_factory=lambda: _FULL_TREE_DEFAULTS)
    tunes_min_split: bool = False  # its trainer chooses an unset `min_split`
    is_boosted: bool = False  # its trees are grown in rounds and never pruned, and validation chooses an unset `trees`
    fits_residuals: bool = False  # its trees are regression trees, whatever the target


BAGGING = EnsembleType(
    id="bagging",
    title="Bagging",
    description="Bagging grows many trees on bootstrap samples, and combines their predictions.",
    noun="forest",
    verb="vote on",
    trainer=_FOREST_TRAINER,
    settings=("trees", "sample", "vote"),
    tunes_min_split=True,
)
RANDOM_FOREST = EnsembleType(
    id="forest",
    title="Random forest",
    description="A random forest also tries only a random subset of the attributes at each split.",
    noun="forest",
    verb="vote on",
    trainer=_FOREST_TRAINER,
    settings=("trees", "sample", "vote", "features"),
    tunes_min_split=True,
)
GRADIENT_BOOSTING = EnsembleType(
    id="boosting",
    title="Gradient boosting",
    description="Gradient boosting adds small trees in rounds, each fitted to the residuals of those before it.",
    noun="boosted model",
    trainer=_BOOSTING_TRAINER,
    settings=("trees", "learning_rate", "sample", "leaf_penalty"),
    defaults={**_FULL_TREE_DEFAULTS, "max_depth": 4},
    is_boosted=True,
    fits_residuals=True,
)
ADABOOST = EnsembleType(
    id="adaboost",
    title="AdaBoost",
    description="AdaBoost gives more weight in each round to the rows that the last tree misclassified.",
    noun="boosted model",
    verb="vote on",
    trainer=_BOOSTING_TRAINER,
    settings=("trees", "learning_rate"),
    defaults={**_FULL_TREE_DEFAULTS, "max_depth": 1},
    is_boosted=True,
)
ENSEMBLE_TYPES = Registry([BAGGING, RANDOM_FOREST, GRADIENT_BOOSTING, ADABOOST])


def get_ensemble_type(name: str) -> EnsembleType | None:
    """Return the type that the value `name` of the `ensemble` setting selects, or None for a single tree."""
    return None if name == SINGLE_TREE else ENSEMBLE_TYPES[name]


class EnsembleChoices(Mapping[str, str]):
    """The title of each value of the `ensemble` setting, as a view of `ENSEMBLE_TYPES`."""

    def __getitem__(self, name: str) -> str:
        return "Single tree" if name == SINGLE_TREE else ENSEMBLE_TYPES[name].title

    def __iter__(self) -> Iterator[str]:
        yield SINGLE_TREE
        yield from (ensemble_type.id for ensemble_type in ENSEMBLE_TYPES)

    def __len__(self) -> int:
        return sum(1 for _ in self)
