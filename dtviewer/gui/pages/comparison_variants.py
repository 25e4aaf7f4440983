"""The trees that the Compare page offers to pin while nothing is pinned."""

from collections.abc import Mapping
from typing import NamedTuple

from dtviewer.model.ensembles.registry import SINGLE_TREE
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.settings import SETTINGS

_ALTERNATIVE_ALGORITHMS = {"id3": "c45", "c45": "cart", "cart": "c45"}


class Variant(NamedTuple):
    """A model that differs from the current one by `settings`, in which None restores a default."""

    title: str  # as in "Pin an unpruned tree"
    settings: Mapping[str, object]


def list_variants(model: FittedModel) -> list[Variant]:
    """Return a few trees that are worth seeing beside `model`. Ensembles have their own comparison."""
    if model.ensemble:
        return [Variant("a single tree", _create_choice_settings("ensemble", SINGLE_TREE))]
    resolved_config = model.training.resolved_config
    variants = []
    algorithm = _ALTERNATIVE_ALGORITHMS.get(resolved_config.algorithm, "cart")
    if algorithm == "cart" or not model.is_regression:  # ID3 and C4.5 were designed for classes
        title = f"a {SETTINGS['algorithm'].choices[algorithm]} tree"
        variants.append(Variant(title, _create_choice_settings("algorithm", algorithm)))
    size_settings = dict.fromkeys(("size", "alpha"))
    if resolved_config.pruning != "none":
        variants.append(Variant("an unpruned tree", {**size_settings, "pruning": "none"}))
    elif model.training.dataset.can_validate:
        variants.append(Variant("a pruned tree", {**size_settings, "pruning": "cost_complexity"}))
    return variants


def _create_choice_settings(name: str, value: str) -> Mapping[str, object]:
    """Return the changes that choosing `value` for the setting `name` in the toolbar makes."""
    return {**dict.fromkeys(SETTINGS[name].dependent_settings), name: value}
