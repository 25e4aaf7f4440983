"""The editors of the model settings, for the toolbar and the settings form. Each change refits the tree."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton, QSpinBox, QWidget

from dtviewer.document.edits.model_import import IMPORTED_MODEL_SETTINGS
from dtviewer.document.edits.setting_changes import list_setting_changes
from dtviewer.errors import Error
from dtviewer.formatting import format_rounded_number
from dtviewer.gui.common.widgets import (
    create_narrow_combo_box,
    format_tooltip,
    set_combo_box_items,
)
from dtviewer.gui.state.session import Session
from dtviewer.model.config import ModelConfig
from dtviewer.model.evaluation.folds import FOLD_COUNT
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.settings import SETTINGS, DatasetStats, SettingSpec, is_setting_applicable, resolve_settings
from dtviewer.text.glossary import format_definitions

_FIELD_DIGITS = 4
_MAX_INT32 = 2**31 - 1
_GLOSSARY_TERMS = {
    "algorithm": tuple(SETTINGS["algorithm"].choices.values()),
    "criterion": ("Entropy", "Information gain", "Gain ratio", "Gini index"),
}


class SettingSpinBox(QSpinBox):
    """A spin box for an integer setting. If the setting is optional, the minimum means "not set".

    The first step from "not set" starts at `effective_value`, the value that the current tree has.
    """

    def __init__(self, setting: SettingSpec) -> None:
        super().__init__()
        self._is_optional = setting.fixed_default is None
        self.effective_value = int(setting.min_value)
        minimum = int(setting.min_value)
        if self._is_optional:
            minimum -= 1
        self.setRange(minimum, int(min(setting.max_value, _MAX_INT32)))

    @property
    def explicit_value(self) -> int | None:
        """The value that the user set, or None if it is not set."""
        return None if self._is_optional and self.value() == self.minimum() else self.value()

    def stepEnabled(self) -> QSpinBox.StepEnabledFlag:
        """Allow a step in either direction while the value is not set."""
        flags = QSpinBox.StepEnabledFlag
        return flags.StepUpEnabled | flags.StepDownEnabled if self.explicit_value is None else super().stepEnabled()

    def stepBy(self, steps: int) -> None:
        """Step from `effective_value` if the value is not set."""
        if self.explicit_value is None:
            self.setValue(max(self.minimum() + 1, self.effective_value + steps))
        else:
            super().stepBy(steps)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let a digit replace the "no limit" text, and unset the value when the box is emptied."""
        if self.explicit_value is None and self.text() == self.specialValueText() and event.text().isdigit():
            self.selectAll()
        super().keyPressEvent(event)
        if not self.text() and self._is_optional:
            self.setValue(self.minimum())


class SettingEditors(QObject):
    """Creates a field for each setting in `names`, and keeps the fields and the session in sync.

    `open_costs_dialog` is called by the field of the costs, which is a button.
    """

    refreshed = Signal()

    def __init__(
        self, session: Session, names: Iterable[str], open_costs_dialog: Callable[[], None], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session = session
        self._open_costs_dialog = open_costs_dialog
        self.fields: dict[str, Any] = {name: self._create_field(name) for name in names}
        self.applicable_names: set[str] = set()
        session.changed.connect(self.refresh)
        session.model_settled.connect(self.refresh)

    def _create_field(self, name: str) -> QWidget:
        """Return an editor for the setting `name`, connected to the session."""
        field: QWidget
        setting = SETTINGS[name]
        if setting.type is dict:
            field = button = QPushButton(autoDefault=False)
            button.clicked.connect(lambda: self._open_costs_dialog())
        elif setting.type is str:
            field = combo_box = create_narrow_combo_box()
            combo_box.activated.connect(lambda: self._apply_setting(name, combo_box.currentData()))
        elif setting.type is int:
            field = spin_box = SettingSpinBox(setting)
            spin_box.valueChanged.connect(lambda: self._apply_setting(name, spin_box.explicit_value, mergeable=True))
        else:
            field = line_edit = QLineEdit()
            commit = partial(self._commit_text, name, line_edit)
            line_edit.editingFinished.connect(commit)
            self._session.commit_callbacks.append(commit)
        definitions = format_definitions(_GLOSSARY_TERMS.get(name, ()))
        field.setToolTip(format_tooltip(setting.help, *definitions))
        field.setAccessibleName(setting.title)
        field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # not by the wheel
        field.installEventFilter(self)
        for widget in (field, *field.findChildren(QLineEdit)):
            widget.setAcceptDrops(False)  # so that the window receives a file dropped on it
        return field

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Pass Undo and Redo on to the window, since edits in a field are applied at once.

        Ctrl+E and Ctrl+K are passed on too: they are window shortcuts that X11 binds to text editing. The wheel
        is passed to the parent unless the field has the focus, so that scrolling the form changes no setting.
        """
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        keys = QKeySequence.StandardKey
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        is_window_shortcut = (
            event.key() in (Qt.Key.Key_E, Qt.Key.Key_K) and event.modifiers() == Qt.KeyboardModifier.ControlModifier
        )
        return is_window_shortcut or event.matches(keys.Undo) or event.matches(keys.Redo)

    def _apply_setting(self, name: str, value: object, *, mergeable: bool = False) -> None:
        """Set the setting `name` to `value`, and reset the settings that depend on it."""
        changes = list_setting_changes(self._session.document, self._session.final_model, name, value)
        self._session.update_settings(SETTINGS[name].title, mergeable=mergeable, **changes)

    def _commit_text(self, name: str, line_edit: QLineEdit) -> bool:
        """Apply the text of `line_edit` to the setting `name` if it was edited. Return False if it is invalid."""
        if not line_edit.isModified():
            return True
        line_edit.setModified(False)
        setting = SETTINGS[name]
        text = line_edit.text().strip().replace(",", ".")
        error_message = ""
        try:
            value = float(text.removesuffix("%")) if text else None
            if value and (text.endswith("%") or (setting.is_fraction and value > 1)):
                value /= 100
            self._apply_setting(name, value)
        except ValueError:
            error_message = f"{setting.title} must be a number."
        except Error as error:
            error_message = str(error).replace(name, setting.title, 1)
        if error_message:
            self._session.jobs.failed.emit(error_message)
        self.refresh()
        return not error_message

    def refresh(self) -> None:
        """Update `applicable_names` and the value of every field from the document and the current model."""
        if not self._session.history:
            return
        document = self._session.document
        fitted_model = self._session.fitted_model
        config = document.config
        is_regression = document.is_regression
        trained_model = fitted_model if fitted_model and fitted_model.training_context else None
        if trained_model:
            dataset = trained_model.training.dataset
            dataset_stats = DatasetStats(
                is_regression,
                dataset.sample_count,
                len(trained_model.attributes),
                is_truth_table=dataset.is_truth_table,
            )
        else:
            dataset_stats = DatasetStats(is_regression, document.row_count, len(document.columns))
        values = resolve_settings(config.settings, dataset_stats)
        self.applicable_names = {name for name in self.fields if is_setting_applicable(name, values, dataset_stats)}
        if config.imported_model:
            self.applicable_names.intersection_update(IMPORTED_MODEL_SETTINGS)
        for name, field in self.fields.items():
            setting = SETTINGS[name]
            with QSignalBlocker(field):
                if setting.references_classes:
                    self._update_class_field(field, config, fitted_model)
                else:
                    effective_value = _get_effective_value(name, values, trained_model)
                    self._update_field(name, config, effective_value, is_regression=is_regression)
        for name, start_value in _list_step_start_values(trained_model).items():
            if name in self.fields:
                self.fields[name].effective_value = start_value
        self.refreshed.emit()

    def _update_class_field(
        self, field: QComboBox | QPushButton, config: ModelConfig, fitted_model: FittedModel | None
    ) -> None:
        """Update the costs button or the positive class combo box, both of which need a `fitted_model`."""
        field.setEnabled(fitted_model is not None)
        if isinstance(field, QPushButton):
            button_text = "Unequal…" if config["costs"] else "Equal…"
            field.setText(button_text)
        elif fitted_model:
            target = fitted_model.target
            positive_class = fitted_model.positive_class
            leading_items: list[tuple[str, str | None]] = [] if len(target.labels) == 2 else [("None", None)]
            set_combo_box_items(field, leading_items + list(zip(target.display_labels, target.labels, strict=True)))
            item_index = 0 if positive_class is None else len(leading_items) + positive_class
            field.setCurrentIndex(item_index)

    def _update_field(self, name: str, config: ModelConfig, effective_value: Any, *, is_regression: bool) -> None:
        """Show the value of the setting `name` in `config`, or `effective_value` if it is not set."""
        field = self.fields[name]
        setting = SETTINGS[name]
        config_value = config[name]
        if isinstance(field, QComboBox):
            items = [
                (text, value)
                for value, text in setting.choices.items()
                if not setting.get_incompatibility_reason(value, is_regression=is_regression)
            ]
            set_combo_box_items(field, items)
            field.setCurrentIndex(
                field.findData(config_value if config_value and name in self.applicable_names else effective_value)
            )
        elif isinstance(field, SettingSpinBox):
            _update_spin_box(field, setting, config_value, effective_value)
        elif not field.isModified():
            _update_line_edit(field, setting, config_value, effective_value)


def _get_effective_value(name: str, values: Mapping[str, Any], fitted_model: FittedModel | None) -> Any:
    """Return the value of the setting `name`, from `fitted_model` if only fitting determines it."""
    if fitted_model and (name == "alpha" or SETTINGS[name].is_resolved_at_fit):
        return getattr(fitted_model.training.resolved_config, name)
    return values[name]


def _update_spin_box(
    spin_box: SettingSpinBox, setting: SettingSpec, config_value: int | None, effective_value: int | None
) -> None:
    """Show `config_value`, and set the text that stands for an unset value."""
    if setting.fixed_default is None:
        if setting.is_limit and (effective_value is None or config_value is not None):
            spin_box.setSpecialValueText("no limit")
        else:
            shows_effective_value = effective_value and config_value is None
            unset_text = f"auto ({effective_value})" if shows_effective_value else "auto"
            spin_box.setSpecialValueText(unset_text)
            if effective_value:
                spin_box.effective_value = effective_value
    if spin_box.explicit_value != config_value:
        if config_value is None:
            spin_box.setValue(spin_box.minimum())
        else:
            spin_box.setValue(min(config_value, spin_box.maximum()))


def _format_field_number(number: float) -> str:
    """Return `number` without an exponent or grouped digits, so that it can be edited and parsed again."""
    return np.format_float_positional(number, precision=_FIELD_DIGITS, fractional=False, trim="-")


def _update_line_edit(
    line_edit: QLineEdit, setting: SettingSpec, config_value: float | None, effective_value: float | None
) -> None:
    """Show `config_value` as the text, and `effective_value` in the placeholder."""
    if config_value is None:
        line_edit.setText("")
    elif setting.is_fraction:
        line_edit.setText(f"{_format_field_number(100 * config_value)}%")
    else:
        line_edit.setText(_format_field_number(config_value))
    if effective_value:
        line_edit.setPlaceholderText(f"auto ({format_rounded_number(effective_value, 2)})")
    elif setting.is_limit:
        line_edit.setPlaceholderText("0")
    else:
        line_edit.setPlaceholderText("auto")


def _list_step_start_values(fitted_model: FittedModel | None) -> dict[str, int]:
    """Return the value that the first step of an unset field starts from, for the settings that resolve to none."""
    if fitted_model is None:
        return {}
    start_values = {"max_depth": fitted_model.tree.depth, "max_leaves": fitted_model.tree.leaf_count}
    start_values["cv_folds"] = fitted_model.training.resolved_config.cv_folds or FOLD_COUNT
    return start_values
