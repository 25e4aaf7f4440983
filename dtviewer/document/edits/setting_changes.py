"""What else changes when the user chooses a setting's value in the window."""

from dtviewer.document.document import Document
from dtviewer.model.config import ModelConfig
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.settings import SETTINGS


def list_setting_changes(document: Document, model: FittedModel | None, name: str, value: object) -> dict[str, object]:
    """Return the settings to apply when `name` is set to `value`. None restores a setting's default.

    Bagging and a random forest share all their other settings. While one is pinned, the `min_split` that was tuned for
    `model`, the fitted model of `document` if it is ready, is also kept, so that the two differ in nothing else.
    """
    config = document.config
    changes: dict[str, object] = {**dict.fromkeys(SETTINGS[name].dependent_settings), name: value}
    if name != "ensemble" or not _is_bagged(config):
        return changes
    pinned_config = document.pinned.config if document.pinned else None
    has_tuned_pin = pinned_config is not None and _is_bagged(pinned_config) and pinned_config["min_split"] is None
    if not _is_bagged(config.with_changes(ensemble=value)):
        return {**changes, "min_split": None} if has_tuned_pin else changes
    if has_tuned_pin and model and model.training.resolved_config.tunes_min_split:
        return {name: value, "min_split": model.training.resolved_config.min_split}
    return {name: value}


def _is_bagged(config: ModelConfig) -> bool:
    return config.ensemble_type is not None and not config.ensemble_type.is_boosted
