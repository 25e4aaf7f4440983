"""The command palette's entries for the views and the settings. Importing this loads the numerical libraries."""

from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QWidget

from dtviewer.gui.commands.context import CommandContext, are_pages_visible
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.layout.main_view import MainView
from dtviewer.gui.layout.page_rail import PAGE_LABELS
from dtviewer.gui.shell.command_search import PaletteEntry
from dtviewer.model.settings import SETTINGS, SettingSection


def list_workspace_entries(context: CommandContext) -> list[PaletteEntry]:
    """Return an entry for each applicable view, for the target, and for each setting."""
    is_enabled = are_pages_visible(context)
    view_entries = [
        PaletteEntry(
            title=view.title,
            location=f"{PAGE_LABELS[view.page].title} page",
            description=view.description,
            run=partial(context.view_manager.show_view, view),
            is_enabled=is_enabled,
        )
        for view in context.view_manager.applicable_views
    ]
    target_entry = PaletteEntry(
        title="Target",
        location="Settings",
        description="The column to predict: the class, label, outcome or response.",
        run=partial(_focus_field, context.main_view.toolbar.target_box),
        is_enabled=is_enabled and context.session.satisfies(Requirement.ROWS),
    )
    setting_entries = [_create_setting_entry(context, name) for name in SETTINGS]
    return [*view_entries, target_entry, *setting_entries]


def _create_setting_entry(context: CommandContext, name: str) -> PaletteEntry:
    """Return the entry of the setting `name`, which is disabled if the setting does not apply to the model."""
    setting = SETTINGS[name]
    main_view = context.main_view
    is_enabled = are_pages_visible(context)
    description = f"{setting.help} ({name})"
    if setting.section is SettingSection.ROLES:  # it has no field, and is set in the column list
        show_columns = context.services.commands.actions["columns"].trigger
        return PaletteEntry(
            title=setting.title,
            location="Column role",
            description=description,
            run=show_columns,
            is_enabled=is_enabled,
        )
    if name in main_view.toolbar.fields:
        is_enabled = is_enabled and context.session.satisfies(Requirement.GROWN_MODEL)
    elif is_enabled:
        is_enabled = not main_view.settings_form.fields[name].isHidden()
    choices_text = ", ".join(setting.choices.values())
    return PaletteEntry(
        title=setting.title,
        location=f"Settings · {choices_text}" if choices_text else "Settings",
        description=description,
        run=partial(_show_setting, main_view, name),
        is_enabled=is_enabled,
    )


def _show_setting(main_view: MainView, name: str) -> None:
    """Focus the field of the setting `name`, opening the settings form unless the field is in the toolbar."""
    if name in main_view.toolbar.fields:
        _focus_field(main_view.toolbar.fields[name])
        return
    if not main_view.is_settings_form_open:
        main_view.toggle_settings_form()
    _focus_field(main_view.settings_form.fields[name])


def _focus_field(field: QWidget) -> None:
    """Focus `field` as the Tab key would, and scroll to it."""
    field.setFocus(Qt.FocusReason.TabFocusReason)
    ancestor: QObject | None = field
    while ancestor is not None:
        if isinstance(ancestor, QScrollArea):
            QTimer.singleShot(0, field, partial(ancestor.ensureWidgetVisible, field))  # once it is laid out
        ancestor = ancestor.parent()
