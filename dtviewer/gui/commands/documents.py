"""The commands that reload, replace and save the open document."""

from PySide6.QtGui import QKeySequence

from dtviewer.gui.commands.context import WorkspaceCommand, has_document, has_imported_model
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.requirement import Requirement

DOCUMENT_COMMANDS = (
    WorkspaceCommand(
        id="reload",
        menu=MenuGroup.SOURCE,
        text="Re&load",
        shortcut="F5; Ctrl+R",
        run=lambda context: context.file_actions.reload_source(),
        is_enabled=lambda context: context.file_actions.source or context.document_guard.project_path,
    ),
    WorkspaceCommand(
        id="import",
        menu=MenuGroup.SOURCE,
        text="&Import options…",
        run=lambda context: context.file_actions.reimport_table(),
        is_enabled=lambda context: context.file_actions.source,
    ),
    WorkspaceCommand(
        id="replace",
        menu=MenuGroup.SOURCE,
        text="Re&place the data…",
        run=lambda context: context.file_actions.prompt_replace_data(),
        is_enabled=has_document,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="open table",
        menu=MenuGroup.SOURCE,
        text="Open a ta&ble for the model…",
        run=lambda context: context.file_actions.prompt_replace_data(),
        is_enabled=has_imported_model,
        is_visible=lambda context: not context.session.satisfies(Requirement.TARGET),
    ),
    WorkspaceCommand(
        id="save",
        menu=MenuGroup.SAVE,
        text="&Save project",
        shortcut=QKeySequence.StandardKey.Save,
        run=lambda context: context.document_guard.save_document(),
        is_enabled=has_document,
    ),
    WorkspaceCommand(
        id="save as",
        menu=MenuGroup.SAVE,
        text="Save project &as…",
        shortcut="Ctrl+Shift+S",
        run=lambda context: context.document_guard.save_document(save_as=True),
        is_enabled=has_document,
    ),
    WorkspaceCommand(
        id="save table",
        menu=MenuGroup.SAVE,
        text="Save the &table as CSV…",
        run=lambda context: context.file_actions.save_table(),
        is_enabled=has_document,
        requirement=Requirement.ROWS,
    ),
)
