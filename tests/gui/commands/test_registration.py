"""Adding a command with one declaration."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dtviewer.gui.commands.context import WorkspaceCommand, has_tree
from dtviewer.gui.common.menu_layout import MenuGroup

TOY_COMMAND = WorkspaceCommand(
    id="toy",
    menu=MenuGroup.NODE_EDITS,
    text="Make a stump",
    shortcut="Ctrl+J",
    run=lambda context: context.session.update_settings("Stump", max_depth=1),
    is_enabled=has_tree,
    is_checked=lambda context: has_tree(context) and context.session.document.config["max_depth"] == 1,
    is_visible=lambda context: not context.selection.node,
)


@pytest.fixture
def toy_action(app):
    """The action of `TOY_COMMAND`, registered in `app` before a table is open."""
    app.window.run_with_workspace(lambda workspace: app.window.commands.register_entries([TOY_COMMAND], workspace))
    app.wait_until_idle()
    return app.window.commands.actions["toy"]


def test_command_is_appended_to_its_menu_group(app, toy_action):
    tree_menu = app.window.menuBar().actions()[4].menu()
    texts = [action.text() for action in tree_menu.actions() if action.isVisible()]
    assert texts[7:11] == ["&Remove the manual edit here", "Make a stump", "", "Build &manually from the root"]


def test_shortcut_runs_command(app, toy_action):
    app.open_sample("weather")
    app.activate_window()
    QTest.keyClick(app.canvas, Qt.Key.Key_J, Qt.KeyboardModifier.ControlModifier)
    app.wait_until_idle()
    assert app.fitted_model.tree.depth == 1
    assert toy_action.isChecked()


def test_action_follows_its_predicates(app, toy_action):
    assert not toy_action.isEnabled()
    app.open_sample("weather")
    assert toy_action.isEnabled()
    assert not toy_action.isChecked()
    app.click_node("Sunny")
    assert not toy_action.isVisible()


def test_duplicate_id_is_refused(app, toy_action):
    with pytest.raises(ValueError, match="'toy' is already registered"):
        app.window.commands.register_entries([TOY_COMMAND], app.window.workspace)
