"""The context menu of a node on the canvas."""

from PySide6.QtWidgets import QMenu

from dtviewer.gui.commands.context import CommandContext

_COMMAND_ID_GROUPS = (
    ("edit split", "split", "leaf", "grow", "release"),
    ("fold", "focus", "keep node", "values", "parts"),
    ("copy", "export subtree"),
)


def create_node_menu(context: CommandContext) -> QMenu:
    """Return the context menu for the selected node."""
    commands = context.services.commands
    commands.refresh_actions()
    menu = QMenu(context.tree_pane)
    for command_ids in _COMMAND_ID_GROUPS:
        menu.addActions([commands.actions[command_id] for command_id in command_ids])
        menu.addSeparator()
    return menu
