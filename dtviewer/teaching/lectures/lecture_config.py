"""The configuration from which a lecture fits its own tree or forest."""

from dtviewer.model.config import ModelConfig
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.fitted_model import FittedModel

_BOOSTING_SIZE_SETTINGS = ("trees", "sample", "max_depth", "max_leaves")


def get_config_for_lecture(model: FittedModel) -> ModelConfig:
    """Return the config of `model`, without any sizes that were chosen for boosting's many small trees."""
    config = model.training.config
    return config.with_changes(**dict.fromkeys(_BOOSTING_SIZE_SETTINGS)) if get_boosted_ensemble(model) else config
