"""The configurations of the tree and the ensembles that are compared on one table."""

from collections.abc import Mapping
from dataclasses import replace

from dtviewer.model.config import ModelConfig
from dtviewer.model.ensembles.registry import BAGGING, GRADIENT_BOOSTING, RANDOM_FOREST, SINGLE_TREE
from dtviewer.model.settings import SETTINGS, SettingSection

ComparedConfigs = Mapping[str, ModelConfig]  # by the value of the `ensemble` setting; the single tree is first
_COMPARED_MODEL_TYPES = (SINGLE_TREE, BAGGING.id, RANDOM_FOREST.id, GRADIENT_BOOSTING.id)
# These settings define the task and its validation, so every model shares them. The others suit one type of model.
_SHARED_SECTIONS = (SettingSection.CLASSES, SettingSection.VALIDATION, SettingSection.ROLES)


def list_compared_configs(current_config: ModelConfig) -> ComparedConfigs:
    """Return `current_config` for its own type of model, and a default config of the same task for each other type."""
    configs = {model_type: _create_default_config(current_config, model_type) for model_type in _COMPARED_MODEL_TYPES}
    configs[current_config["ensemble"]] = current_config
    return configs


def is_comparison_current(compared_configs: ComparedConfigs, config: ModelConfig) -> bool:
    """Return whether `config` is one of `compared_configs`, or results from choosing another ensemble in one.

    A single tree must be the compared one, because every difference is measured from it.
    """
    if config in compared_configs.values():
        return True
    if config.ensemble_type is None:
        return False
    changes = {**dict.fromkeys(SETTINGS["ensemble"].dependent_settings), "ensemble": config["ensemble"]}
    return any(
        compared_config.with_changes(**changes) == config
        for model_type, compared_config in compared_configs.items()
        if model_type != config["ensemble"]
    )


def _create_default_config(config: ModelConfig, model_type: str) -> ModelConfig:
    """Return the config of a default model of `model_type` for the task of `config`."""
    cleared_settings = {name: None for name, setting in SETTINGS.items() if setting.section not in _SHARED_SECTIONS}
    default_config = config.with_changes(**{**cleared_settings, "ensemble": model_type})
    if model_type == SINGLE_TREE:
        return replace(default_config, manual_edits=(), is_manual_mode=False)
    return default_config  # an ensemble ignores the manual edits, so adopting it need not discard them
