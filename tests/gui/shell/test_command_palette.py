"""Searching the commands, the views and the settings."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dtviewer.gui.common.commands import Command
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.model.settings import SETTINGS
from tests.helpers.gui_actions import press_keys

SHORTCUT_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


def search_palette(app, query):
    """Open the palette with its shortcut, type `query`, and return the results."""
    app.activate_window()
    app.window.command_palette.hide()
    QTest.keyClick(QApplication.focusWidget() or app.window, Qt.Key.Key_P, SHORTCUT_MODIFIERS)
    assert app.window.command_palette.search_edit.hasFocus()
    QTest.keyClicks(QApplication.focusWidget(), query)
    return app.window.command_palette.results


def test_command_runs_from_welcome_screen(app):
    search_palette(app, "sample weath")
    press_keys(app, Qt.Key.Key_Return)
    assert app.get_card_titles()[0] == "Outlook?"
    assert not app.window.command_palette.isVisible()


def test_commands_are_found_by_title_menu_path_and_synonym(app):
    app.open_sample("weather")
    for query, expected_title in (("expo", "Export…"), ("appearance dark", "Dark"), ("exit", "Quit")):
        assert search_palette(app, query)[0].title == expected_title
    assert "Export…" in [entry.title for entry in search_palette(app, "powerpoint")]


def test_new_command_is_listed_with_shortcut_and_state(app):
    calls = []
    commands = [
        Command(id=name, menu=MenuGroup.ABOUT, text=f"&Toy && {name}", run=lambda _, name=name: calls.append(name))
        for name in ("first", "second")
    ]
    checked_command = Command(
        id="third", menu=MenuGroup.ABOUT, text="Toy third", run=print, shortcut="Ctrl+J", is_checked=lambda _: True
    )
    app.window.commands.register_entries([*commands, checked_command], None)
    first_entry, _, third_entry = search_palette(app, "toy")
    assert (first_entry.title, first_entry.location, first_entry.is_checked) == ("Toy & first", "Help", False)
    assert third_entry.is_checked
    assert third_entry.shortcut.endswith("J")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Return):
        QTest.keyClick(QApplication.focusWidget(), key)
    assert calls == ["second"]


@pytest.mark.parametrize("query", ["redo", "zzz"])
def test_enter_without_enabled_result_does_nothing_and_escape_restores_focus(app, query):
    app.open_sample("weather")
    assert not any(entry.is_enabled for entry in search_palette(app, query))
    press_keys(app, Qt.Key.Key_Return, Qt.Key.Key_Tab)
    assert app.window.command_palette.isVisible()
    press_keys(app, Qt.Key.Key_Escape)
    assert not app.window.command_palette.isVisible()
    assert app.canvas.hasFocus()


def test_every_view_and_setting_is_listed(app):
    app.open_sample("weather")
    titles = {entry.title for entry in search_palette(app, "")}
    assert titles >= {view.title for view in app.view_manager.applicable_views}
    assert titles >= {setting.title for setting in SETTINGS.values()}


def test_view_is_shown(app):
    app.open_sample("weather")
    view = next(view for view in app.view_manager.applicable_views if view.id == "importance")
    search_palette(app, view.title)
    press_keys(app, Qt.Key.Key_Return)
    assert app.view_manager.current_page is view.page
    assert app.view_manager.active_view is view


@pytest.mark.parametrize(
    ("query", "name"), [("max depth", "max_depth"), ("random forest model", "ensemble"), ("cost", "costs")]
)
def test_setting_field_is_focused(app, query, name):
    app.open_sample("weather")
    search_palette(app, query)
    press_keys(app, Qt.Key.Key_Return)
    assert app.get_setting_field(name).isVisible()
    assert app.get_setting_field(name).hasFocus()


def test_inapplicable_setting_is_disabled(app):
    app.open_sample("weather")
    assert not search_palette(app, SETTINGS["vote"].title)[0].is_enabled
    app.set_setting("ensemble", "Random forest")
    assert search_palette(app, SETTINGS["vote"].title)[0].is_enabled
