"""Creates the workspace and gives it its commands. Importing this module loads the numerical libraries."""

from PySide6.QtCore import QPoint

from dtviewer.gui.commands.context import CommandContext
from dtviewer.gui.commands.data import DATA_COMMANDS
from dtviewer.gui.commands.display import DISPLAY_COMMANDS
from dtviewer.gui.commands.documents import DOCUMENT_COMMANDS
from dtviewer.gui.commands.editing import EDITING_COMMANDS
from dtviewer.gui.commands.exports import EXPORT_COMMANDS
from dtviewer.gui.commands.glossary import GLOSSARY_COMMANDS
from dtviewer.gui.commands.navigation import NAVIGATION_COMMANDS
from dtviewer.gui.commands.node_menu import create_node_menu
from dtviewer.gui.commands.panes import PANE_COMMANDS
from dtviewer.gui.commands.teaching import TEACHING_COMMANDS
from dtviewer.gui.commands.tree import TREE_COMMANDS
from dtviewer.gui.common.commands import MenuEntry
from dtviewer.gui.common.widgets import show_popup_menu
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.shell.workspace import Workspace

WORKSPACE_COMMANDS: tuple[MenuEntry[CommandContext], ...] = (
    *DOCUMENT_COMMANDS,
    *EXPORT_COMMANDS,
    *EDITING_COMMANDS,
    *DATA_COMMANDS,
    *NAVIGATION_COMMANDS,
    *DISPLAY_COMMANDS,
    *PANE_COMMANDS,
    *TREE_COMMANDS,
    *TEACHING_COMMANDS,
    *GLOSSARY_COMMANDS,
)


def create_workspace(services: WindowServices) -> Workspace:
    """Return a new workspace, with its commands in the menus, the toolbar and the canvas's context menu."""
    workspace = Workspace(services)
    services.commands.is_satisfied = workspace.session.satisfies
    services.commands.register_entries(WORKSPACE_COMMANDS, workspace)
    workspace.main_view.bind_commands(services.commands)
    workspace.tree_pane.footer.bind_commands(services.commands)

    def show_node_menu(point: QPoint) -> None:
        show_popup_menu(create_node_menu(workspace), point)

    workspace.tree_controller.canvas.context_menu_requested.connect(show_node_menu)
    return workspace
