"""What the commands of an open table may use, and the predicates that several of them share."""

from collections.abc import Callable
from typing import Protocol

from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.actions.document_guard import DocumentGuard
from dtviewer.gui.actions.exporter import Exporter
from dtviewer.gui.actions.file_actions import FileActions
from dtviewer.gui.actions.teaching_exports import TeachingExports
from dtviewer.gui.actions.tree_exports import TreeExports
from dtviewer.gui.canvas.canvas import Canvas
from dtviewer.gui.canvas.tree_controller import TreeController
from dtviewer.gui.canvas.tree_pane import TreePane
from dtviewer.gui.common.commands import Command
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.layout.main_view import MainView
from dtviewer.gui.layout.presentation_controller import PresentationController
from dtviewer.gui.pages.tree_page import TreePage
from dtviewer.gui.state.comparison_state import ComparisonState
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.selection import Selection
from dtviewer.gui.state.session import Session
from dtviewer.gui.table.table_pane import TablePane
from dtviewer.gui.views.gain_panel import GainPanel
from dtviewer.gui.views.manual_splits import ManualSplitController
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_manager import ViewManager


class CommandContext(Protocol):
    """The state, the controllers and the panes that commands act on."""

    services: WindowServices
    session: Session
    selection: Selection
    evaluation_state: EvaluationState
    comparison_state: ComparisonState

    document_guard: DocumentGuard
    file_actions: FileActions
    column_actions: ColumnActions
    exporter: Exporter
    tree_exports: TreeExports
    teaching_exports: TeachingExports
    tree_controller: TreeController
    manual_split_controller: ManualSplitController
    presentation: PresentationController

    view_manager: ViewManager
    main_view: MainView
    tree_page: TreePage
    tree_pane: TreePane
    table_pane: TablePane
    gain_panel: GainPanel

    @property
    def active_canvas(self) -> Canvas:
        """The canvas that the zoom commands act on."""

    def copy_scores(self) -> None:
        """Copy the gain panel's table."""

    def show_playground(self) -> None:
        """Go to the playground, generating a table unless the open one was generated."""


WorkspaceCommand = Command[CommandContext]


def has_document(context: CommandContext) -> bool:
    """Return whether a document is open."""
    return context.session.history is not None


def has_imported_model(context: CommandContext) -> bool:
    """Return whether the open document's model was fitted by another program."""
    return has_document(context) and context.session.document.config.imported_model is not None


def are_pages_visible(context: CommandContext) -> bool:
    """Return whether the window shows its pages, and not the welcome screen or a presentation."""
    return has_document(context) and not context.presentation.is_presenting


def run_on_tree_page(run: Callable[[CommandContext], object]) -> Callable[[CommandContext], None]:
    """Return a command callback that brings the canvas into view, and then calls `run`."""

    def show_canvas_and_run(context: CommandContext) -> None:
        if not context.presentation.is_presenting:
            context.view_manager.show_page(Page.TREE)
        run(context)

    return show_canvas_and_run


def has_tree(context: CommandContext) -> bool:
    """Return whether there is a tree, which may be a preview."""
    return context.session.fitted_model is not None


def has_full_tree(context: CommandContext) -> bool:
    """Return whether there is a tree that is not a preview."""
    fitted_model = context.session.fitted_model
    return fitted_model is not None and not fitted_model.is_preview
