"""The form with every setting that the toolbar does not have, in groups. The tree follows it live."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from dtviewer.document.edits.model_import import IMPORTED_MODEL_SETTINGS
from dtviewer.gui.common.buttons import Button, create_button, create_icon_button
from dtviewer.gui.common.card import CardHeader
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    create_column_layout,
    create_scroll_area,
    wrap_layout,
)
from dtviewer.gui.layout.model_source import describe_model_source
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import Surface, set_surface
from dtviewer.gui.views.setting_fields import SettingEditors
from dtviewer.model.config import ModelConfig
from dtviewer.model.settings import SETTINGS, SettingSection, list_settings

_SECTION_TITLES = {
    SettingSection.ENSEMBLE: "Ensemble",
    SettingSection.SPLITS: "Splits",
    SettingSection.PRE_PRUNING: "Pre-pruning",
    SettingSection.POST_PRUNING: "Post-pruning",
    SettingSection.CLASSES: "Classes",
    SettingSection.VALIDATION: "Validation",
}
_ROUNDS_TITLE = "Rounds"  # of the setting `trees`, in boosting
_REGROW_HINT = "Regrow it here to change how it is grown."
_FORM_SETTINGS = tuple(name for section in _SECTION_TITLES for name in list_settings(section))


def count_explicit_settings(config: ModelConfig) -> int:
    """Return how many of the form's settings `config` sets. The seed is not counted, as Re-bag changes it."""
    return sum(config.settings.get(name) is not None for name in _list_editable_settings(config) if name != "seed")


def _list_editable_settings(config: ModelConfig) -> list[str]:
    """Return the form's settings, less those that only grow a model if `config` has an imported one."""
    return [name for name in _FORM_SETTINGS if config.imported_model is None or name in IMPORTED_MODEL_SETTINGS]


class SettingsForm(QFrame):
    """A labelled field for each applicable setting, with a button to reset each one that is set."""

    close_requested = Signal()

    def __init__(self, session: Session, open_costs_dialog: Callable[[], None], parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        set_surface(self, Surface.POPUP)
        self._editors = SettingEditors(session, _FORM_SETTINGS, open_costs_dialog, self)
        self.fields = self._editors.fields
        self._group_labels: dict[SettingSection, QWidget] = {}
        self._field_labels: dict[str, ElidedLabel] = {}
        self.reset_buttons: dict[str, Button] = {}
        self.reset_all_button = create_button("Reset all", self._reset_all_settings, "Restore every default")
        close_button = create_icon_button("x", "Close the settings", self.close_requested.emit)
        header = CardHeader("Settings", self.reset_all_button, close_button)
        self.source_label = PlainTextLabel(muted=True)
        self.source_label.setContentsMargins(SPACE_M - CARD_INSET, SPACE_XS, SPACE_M - CARD_INSET, SPACE_S)
        self._close_button = close_button
        content_layout = create_column_layout(self.source_label, self._create_grid(), None, spacing=0)
        scroll_area = create_scroll_area(wrap_layout(content_layout))
        self.setLayout(
            create_column_layout(header, scroll_area, stretch_item=scroll_area, margin=CARD_INSET, spacing=0)
        )
        self.setAccessibleName("Settings")
        self._editors.refreshed.connect(self._update_rows)
        self._editors.refresh()

    def _create_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(SPACE_M - CARD_INSET, 0, 0, SPACE_S)
        grid.setHorizontalSpacing(SPACE_XS)
        grid.setVerticalSpacing(SPACE_XS)
        grid.setColumnStretch(1, 1)
        for section, title in _SECTION_TITLES.items():
            group_label = ElidedLabel(title, muted=True, bold=True)
            group_label.setContentsMargins(0, SPACE_XS, 0, 0)
            self._group_labels[section] = group_label
            grid.addWidget(group_label, grid.rowCount(), 0, 1, 3)
            for name in list_settings(section):
                self._add_row(grid, name)
        return grid

    def _add_row(self, grid: QGridLayout, name: str) -> None:
        title = SETTINGS[name].title
        field = self.fields[name]
        field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        label = ElidedLabel(title, fits_text=True)
        label.setContentsMargins(0, 0, SPACE_S, 0)
        label.setBuddy(field)
        label.setToolTip(field.toolTip())
        reset_setting = partial(self._session.update_settings, f"Reset {title}", mergeable=False, **{name: None})
        reset_button = create_icon_button("rotate-ccw", f"Reset {title}", reset_setting)
        self._field_labels[name] = label
        self.reset_buttons[name] = reset_button
        row = grid.rowCount()
        for column, widget in enumerate((label, field, reset_button)):
            grid.addWidget(widget, row, column)
        grid.setColumnMinimumWidth(2, reset_button.sizeHint().width())

    def _update_rows(self) -> None:
        """Show the applicable settings, and the groups that have any."""
        applicable_names = self._editors.applicable_names
        explicit_settings = self._session.document.config.settings
        for section, group_label in self._group_labels.items():
            group_label.setVisible(not applicable_names.isdisjoint(list_settings(section)))
        for name, field in self.fields.items():
            is_applicable = name in applicable_names
            field.setVisible(is_applicable)
            self._field_labels[name].setVisible(is_applicable)
            self.reset_buttons[name].setVisible(is_applicable and explicit_settings.get(name) is not None)
        ensemble_type = self._session.document.config.ensemble_type
        count_title = _ROUNDS_TITLE if ensemble_type and ensemble_type.is_boosted else SETTINGS["trees"].title
        self._field_labels["trees"].setText(count_title)
        self.fields["trees"].setAccessibleName(count_title)
        applicable_fields = (field for name, field in self.fields.items() if name in applicable_names)
        self.setFocusProxy(next(applicable_fields, self._close_button))
        imported_model = self._session.document.config.imported_model
        self.source_label.setVisible(imported_model is not None)
        if imported_model:
            self.source_label.setText(f"{describe_model_source(imported_model)} {_REGROW_HINT}")

    def _reset_all_settings(self) -> None:
        config = self._session.document.config
        toolbar_settings = () if config.imported_model else list_settings(SettingSection.MAIN)
        cleared_settings = dict.fromkeys((*toolbar_settings, *_list_editable_settings(config)))
        self._session.update_settings("Reset the settings", mergeable=False, **cleared_settings)
