"""The commands that undo, redo, copy, and stop jobs."""

from functools import partial

from PySide6.QtGui import QKeySequence

from dtviewer.document.document import Document
from dtviewer.gui.actions.clipboard import format_rows_for_clipboard
from dtviewer.gui.commands.context import CommandContext, WorkspaceCommand, has_document, has_full_tree
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.progress import Progress


def _get_undo_label(context: CommandContext) -> str:
    history = context.session.history
    return history.undo_label if history else ""


def _get_redo_label(context: CommandContext) -> str:
    history = context.session.history
    return history.redo_label if history else ""


def _copy_focused_content(context: CommandContext) -> None:
    """Copy the selected rows, the scores or a panel's table, whichever has the focus, or else the tree."""
    rows = context.table_pane.selected_rows if context.table_pane.view.hasFocus() else []
    panel = context.view_manager.find_focused_panel()
    if rows:
        task = partial(_format_document_rows, context.session.document, rows)
        on_success = partial(context.exporter.copy_text, description="the rows")
        context.services.jobs.start_job(JobKind.COPY_TO_CLIPBOARD, "Copying", task, on_success)
    elif context.gain_panel.view.hasFocus() and not context.selection.are_scores_hidden:
        context.copy_scores()
    elif panel and panel.has_table_in_focus:
        panel.copy_actions[0].run()
    else:
        context.tree_exports.copy_tree_image()


def _cancel(context: CommandContext) -> None:
    """Stop the work in progress. If there is none, close the settings form or restore an enlarged view."""
    jobs = context.services.jobs
    if context.services.status_bar.is_progress_visible:
        jobs.stop_visible_jobs()
    elif context.main_view.is_settings_form_open:
        context.main_view.toggle_settings_form()
    elif context.view_manager.enlarged_view:
        context.view_manager.enlarge_view(None)
    else:
        jobs.stop_visible_jobs()


def _format_document_rows(document: Document, rows: list[int], progress: Progress) -> str:
    return format_rows_for_clipboard(document.prepare_frame().iloc[rows], progress)


EDITING_COMMANDS = (
    WorkspaceCommand(
        id="undo",
        menu=MenuGroup.HISTORY,
        text="&Undo",
        shortcut=QKeySequence.StandardKey.Undo,
        run=lambda context: context.session.move_in_history(-1),
        is_enabled=_get_undo_label,
        get_text_suffix=_get_undo_label,
    ),
    WorkspaceCommand(
        id="redo",
        menu=MenuGroup.HISTORY,
        text="&Redo",
        shortcut="Ctrl+Shift+Z; Ctrl+Y",
        run=lambda context: context.session.move_in_history(1),
        is_enabled=_get_redo_label,
        get_text_suffix=_get_redo_label,
    ),
    WorkspaceCommand(
        id="copy focused",
        menu=MenuGroup.COPY,
        text="&Copy",
        shortcut=QKeySequence.StandardKey.Copy,
        run=_copy_focused_content,
        is_enabled=has_document,
    ),
    WorkspaceCommand(
        id="copy",
        menu=MenuGroup.COPY,
        text="Copy the pic&ture",
        shortcut="Ctrl+Shift+C",
        run=lambda context: context.tree_exports.copy_tree_image(),
        is_enabled=has_full_tree,
    ),
    WorkspaceCommand(
        id="cancel",
        menu=MenuGroup.JOBS,
        text="&Stop the work in progress",
        shortcut="Esc",
        run=_cancel,
    ),
)
