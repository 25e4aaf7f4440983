"""The toolbar: the file and history buttons, the main settings, and the buttons that output the picture."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QFrame, QSizePolicy, QWidget

from dtviewer.document.edits.model_rebinding import list_target_choices
from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.buttons import Button
from dtviewer.gui.common.card import create_divider
from dtviewer.gui.common.commands import CommandRegistry
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    create_narrow_combo_box,
    create_row_layout,
    format_tooltip,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.layout.model_source import describe_model_source, format_model_source
from dtviewer.gui.layout.settings_form import count_explicit_settings
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.spacing import SPACE_L, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant, Surface, set_surface
from dtviewer.gui.views.setting_fields import SettingEditors
from dtviewer.model.settings import SETTINGS

_TOOLBAR_SETTINGS = ("algorithm", "ensemble", "pruning")  # the main section, in the order of the decisions
_WIDEST_TARGET_TEXT = "monthly_cost"
_FIELD_PADDING_LINES = 2.2  # the frame and the arrow of a combo box
_WIDEST_COUNT = 10  # of explicit settings


class _ButtonSpec(NamedTuple):
    text: str
    icon_name: str
    description: str
    variant: ButtonVariant = ButtonVariant.FLAT


_BUTTON_SPECS = {  # by command id
    "open": _ButtonSpec("Open", "folder-open", "Open a table, a model or a project"),
    "save": _ButtonSpec("Save", "save", "Save the project"),
    "undo": _ButtonSpec("Undo", "undo-2", "Undo"),
    "redo": _ButtonSpec("Redo", "redo-2", "Redo"),
    "regrow": _ButtonSpec(
        "Regrow here",
        "sprout",
        "Grow a model like this one on a table with its target, and compare the two",
        ButtonVariant.OUTLINE,
    ),
    "settings": _ButtonSpec("Settings", "sliders-horizontal", "The other settings, and how many of them are set"),
    "copy": _ButtonSpec("Copy", "copy", "Copy the picture, or drag this button into another program"),
    "present": _ButtonSpec("Present", "presentation", "Show the tree on the full screen"),
    "export": _ButtonSpec("Export", "download", "Save a picture, a deck or code", ButtonVariant.PRIMARY),
}
_FILE_COMMAND_IDS = ("open", "save", "undo", "redo")
_OUTPUT_COMMAND_IDS = ("copy", "present", "export")


class Toolbar(QFrame):
    """One row, whose layout depends only on its width and the font, so that nothing moves under the pointer."""

    def __init__(self, session: Session, column_actions: ColumnActions) -> None:
        super().__init__()
        self._session = session
        self._column_actions = column_actions
        self._source_text = ""  # of an imported model
        self._listed_targets: list[str | None] = []
        self._explicit_count = 0
        self._compact_command_ids: set[str] = set()  # of the buttons that have no room for their text
        set_surface(self, Surface.TOOLBAR)
        self.buttons = {
            command_id: Button(spec.text, spec.icon_name, spec.variant) for command_id, spec in _BUTTON_SPECS.items()
        }
        for command_id in _FILE_COMMAND_IDS:
            self.buttons[command_id].set_text_visible(is_visible=False)
        self.target_box = with_accessible_name(create_narrow_combo_box(), "Target")
        self.target_box.setToolTip(format_tooltip("The column to predict."))
        self.target_box.activated.connect(self._apply_target)
        self._editors = SettingEditors(session, _TOOLBAR_SETTINGS, column_actions.prompt_costs, self)
        self._editors.refreshed.connect(self._enable_applicable_fields)
        self.fields: dict[str, QComboBox] = self._editors.fields
        self._field_labels: list[ElidedLabel] = []
        self.source_label = ElidedLabel(fits_text=True)
        self.source_label.setAccessibleName("Imported model")
        self._layout = create_row_layout(*(self.buttons[command_id] for command_id in _FILE_COMMAND_IDS), spacing=0)
        self._layout.addSpacing(SPACE_XS)
        self._layout.addLayout(create_row_layout(create_divider(Qt.Orientation.Vertical), margin=SPACE_XS))
        self._add_field(self._layout, "Target", self.target_box)
        growth_layout = create_row_layout(spacing=0)
        for name, field in self.fields.items():
            self._add_field(growth_layout, SETTINGS[name].title, field)
        self._growth_controls = wrap_layout(growth_layout)
        source_layout = create_row_layout(spacing=0)
        self._add_field(source_layout, "Imported", self.source_label)
        source_layout.addSpacing(SPACE_M)
        source_layout.addWidget(self.buttons["regrow"])
        self._source_controls = wrap_layout(source_layout)
        self._layout.addWidget(self._growth_controls)
        self._layout.addWidget(self._source_controls)
        self._source_controls.hide()
        self._layout.addSpacing(SPACE_S)
        self._layout.addWidget(self.buttons["settings"])
        self._layout.addStretch(1)
        for command_id in _OUTPUT_COMMAND_IDS:
            self._layout.addSpacing(SPACE_XS)
            self._layout.addWidget(self.buttons[command_id])
        self._layout.setContentsMargins(SPACE_S, SPACE_XS, SPACE_S, SPACE_XS + 2)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Toolbar")
        self.setFocusProxy(self.target_box)
        session.changed.connect(self._refresh)
        session.availability_changed.connect(self._refresh)

    def bind_commands(self, commands: CommandRegistry) -> None:
        """Connect the buttons to their commands, which must be registered."""
        for command_id, button in self.buttons.items():
            button.bind_action(commands.actions[command_id], _BUTTON_SPECS[command_id].description)

    def open_target_list(self) -> None:
        """Open the list of the columns that could be the target."""
        self.target_box.setFocus()
        self.target_box.showPopup()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the row to the new width."""
        self._fit_to_width()

    def changeEvent(self, event: QEvent) -> None:
        """Fit the row to a new font."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_to_width()

    def _add_field(self, layout: QBoxLayout, title: str, field: QWidget) -> None:
        label = ElidedLabel(title, muted=True, fits_text=True)
        label.setContentsMargins(SPACE_XS, 0, SPACE_XS + 2, 0)
        label.setBuddy(field)
        self._field_labels.append(label)
        layout.addSpacing(SPACE_S)
        layout.addWidget(label)
        layout.addWidget(field)

    def _fit_to_width(self) -> None:
        """Size each field to its longest text, and then drop texts, the least useful first, until the row fits."""
        metrics = self.fontMetrics()
        padding = round(_FIELD_PADDING_LINES * metrics.height())
        field_texts = {field: SETTINGS[name].choices.values() for name, field in self.fields.items()}
        for field, texts in {self.target_box: [_WIDEST_TARGET_TEXT], **field_texts}.items():
            field.setMaximumWidth(max(map(metrics.horizontalAdvance, texts)) + padding)
            field.setMinimumWidth(field.maximumWidth())
        text_command_ids = ("copy", "present", "settings", "export")
        self._compact_command_ids.clear()
        for label in self._field_labels:
            label.show()
        for command_id in text_command_ids:
            if not self._fits_with_widest_count():
                self._compact_command_ids.add(command_id)
        for label in self._field_labels:
            label.setVisible(self._fits_with_widest_count())
        if not self._fits_with_widest_count():
            for field in (self.target_box, *self.fields.values()):
                field.setMinimumWidth(padding + SPACE_L)
        self._update_button_texts(self._explicit_count)

    def _fits_with_widest_count(self) -> bool:
        """Give the Settings button its widest text, and return whether the row then fits. The caller restores it."""
        self._update_button_texts(_WIDEST_COUNT)
        for controls in (self._growth_controls, self._source_controls):
            controls.updateGeometry()
        self._layout.invalidate()
        return self._layout.sizeHint().width() <= self.width()

    def _update_button_texts(self, explicit_count: int) -> None:
        """Show the text of each button that is not compact. Settings always shows a nonzero `explicit_count`."""
        for command_id in _OUTPUT_COMMAND_IDS:
            self.buttons[command_id].set_text_visible(is_visible=command_id not in self._compact_command_ids)
        settings_texts = [] if "settings" in self._compact_command_ids else [_BUTTON_SPECS["settings"].text]
        if explicit_count:
            settings_texts.append(str(explicit_count))
        self.buttons["settings"].setText(" · ".join(settings_texts))
        self.buttons["settings"].set_text_visible(is_visible=bool(settings_texts))

    def _enable_applicable_fields(self) -> None:
        """Disable a field that has no effect, such as the pruning in boosting. Hiding it would move the others."""
        for name, field in self.fields.items():
            field.setEnabled(name in self._editors.applicable_names)

    def _apply_target(self) -> None:
        self._column_actions.set_target(self.target_box.currentData())
        self._refresh()  # an imported model's target changes later, or is refused

    def _refresh(self) -> None:
        document = self._session.document
        imported_model = document.config.imported_model
        self._refresh_target_box()
        self._explicit_count = count_explicit_settings(document.config)
        self._update_button_texts(self._explicit_count)
        source_text = format_model_source(imported_model) if imported_model else ""
        if source_text != self._source_text:
            self._source_text = source_text
            self.source_label.setText(source_text)
            self._growth_controls.setVisible(imported_model is None)
            self._source_controls.setVisible(imported_model is not None)
            self._fit_to_width()
        if imported_model:
            self.source_label.setToolTip(format_tooltip(describe_model_source(imported_model)))

    def _refresh_target_box(self) -> None:
        """List the columns that could be the target. An imported model may also have none."""
        document = self._session.document
        targets: list[str | None] = [*document.columns]
        if document.config.imported_model:
            targets = [None, *list_target_choices(document)]
        if targets != self._listed_targets:
            self._listed_targets = targets
            self.target_box.clear()
            for target in targets:
                self.target_box.addItem("None" if target is None else target, target)
        target = document.config.target
        self.target_box.setCurrentIndex(targets.index(target) if target in targets else 0)
        self.target_box.setEnabled(self._session.satisfies(Requirement.ROWS))
