"""The commands that export the tree."""

from dtviewer.export.contents import SUBTREE
from dtviewer.gui.commands.context import WorkspaceCommand, has_full_tree
from dtviewer.gui.common.menu_layout import MenuGroup

EXPORT_COMMANDS = (
    WorkspaceCommand(
        id="export",
        menu=MenuGroup.EXPORT,
        text="&Export…",
        shortcut="Ctrl+E",
        run=lambda context: context.tree_exports.open_export_dialog(),
        is_enabled=has_full_tree,
    ),
    WorkspaceCommand(
        id="export again",
        menu=MenuGroup.EXPORT,
        text="Export a&gain",
        shortcut="F12; Ctrl+Shift+E",
        run=lambda context: context.tree_exports.repeat_last_export(),
        is_enabled=has_full_tree,
    ),
    WorkspaceCommand(
        id="export subtree",
        menu=MenuGroup.EXPORT,
        text="Export the su&btree…",
        run=lambda context: context.tree_exports.open_export_dialog(SUBTREE),
        is_enabled=has_full_tree,
    ),
    WorkspaceCommand(
        id="report",
        menu=MenuGroup.EXPORT,
        text="Repor&t deck…",
        run=lambda context: context.tree_exports.save_report(),
        is_enabled=has_full_tree,
    ),
)
