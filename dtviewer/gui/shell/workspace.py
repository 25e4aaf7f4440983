"""The workspace: creates and connects the state, the controllers and the panes of an open table."""

import gc
import string
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from itertools import product

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from dtviewer.export.contents import GROWTH_LECTURE
from dtviewer.gui.actions.clipboard import format_table_for_clipboard
from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.actions.document_guard import DocumentGuard
from dtviewer.gui.actions.exporter import Exporter
from dtviewer.gui.actions.file_actions import FileActions
from dtviewer.gui.actions.playground_actions import PlaygroundActions
from dtviewer.gui.actions.recovery import CrashRecovery
from dtviewer.gui.actions.teaching_exports import TeachingExports
from dtviewer.gui.actions.tree_exports import TreeExports
from dtviewer.gui.canvas.canvas import Canvas
from dtviewer.gui.canvas.tree_controller import TreeController
from dtviewer.gui.canvas.tree_pane import TreePane
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.layout.main_view import MainView
from dtviewer.gui.layout.presentation_controller import PresentationController
from dtviewer.gui.pages.compare_page import ComparePage
from dtviewer.gui.pages.compared_trees import ComparedTrees
from dtviewer.gui.pages.data_page import DataPage
from dtviewer.gui.pages.evaluate_page import EvaluatePage
from dtviewer.gui.pages.explain_page import ExplainPage
from dtviewer.gui.pages.page_widget import PageWidget
from dtviewer.gui.pages.playground_page import PlaygroundPage, is_playground_available
from dtviewer.gui.pages.rules_page import RulesPage
from dtviewer.gui.pages.tree_page import TreePage
from dtviewer.gui.shell.banner_controller import BannerController
from dtviewer.gui.shell.jit_warmup import start_jit_warmup
from dtviewer.gui.state.comparison_state import ComparisonState
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.pruning_state import PruningState
from dtviewer.gui.state.selection import DECIMALS_RANGE, Selection
from dtviewer.gui.state.session import Session
from dtviewer.gui.table.table_pane import TablePane
from dtviewer.gui.table.target_question import TargetQuestion
from dtviewer.gui.views.gain_panel import GainPanel
from dtviewer.gui.views.manual_splits import ManualSplitController
from dtviewer.gui.views.panel import PanelContext
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_manager import ViewManager
from dtviewer.progress import Progress
from dtviewer.scene import fonts


class Workspace(QStackedWidget):
    """Owns the session, its controllers and its panes, and switches between the panes and presentation mode."""

    def __init__(self, services: WindowServices) -> None:
        super().__init__()
        self.services = services
        session = Session(services.jobs, services.window)
        self.session = session
        self.selection = Selection(session)
        self.evaluation_state = EvaluationState(session)
        self.comparison_state = ComparisonState(session, self.evaluation_state)
        self.pruning_state = PruningState(session, self.evaluation_state)
        self.document_guard = DocumentGuard(services, session)
        self.file_actions = FileActions(services, session, self.document_guard)
        self.playground_actions = PlaygroundActions(session, self.document_guard)
        self.tree_controller = TreeController(session, self.selection, self.evaluation_state)
        self.manual_split_controller = ManualSplitController(session, self.selection, services)
        self.exporter = Exporter(services, self.document_guard, self.file_actions)
        self.tree_exports = TreeExports(
            services,
            session=session,
            selection=self.selection,
            evaluation_state=self.evaluation_state,
            comparison_state=self.comparison_state,
            tree_controller=self.tree_controller,
            exporter=self.exporter,
        )
        self.recovery = CrashRecovery(services, session, self.document_guard, self.file_actions)
        self.column_actions = ColumnActions(session, services.window)
        self.teaching_exports = TeachingExports(services, session, self.selection, self.exporter)
        self._banner_controller = BannerController(
            session, self.evaluation_state, services.banner, self.file_actions.reimport_table
        )
        self._create_widgets()
        self.tree_controller.canvas.animation.is_enabled = services.preferences.is_animation_enabled
        decimals = services.preferences.decimals
        if decimals is not None and decimals in DECIMALS_RANGE:
            self.selection.decimals = decimals
        self.selection.notation = services.preferences.notation
        self.exporter.slide_text_changed.connect(
            lambda slide_text: session.update_display_options("Slide text", **slide_text)
        )
        for signal in (
            self.session.changed,
            self.selection.node_changed,
            self.selection.practice_changed,
            self.tree_controller.scene_updated,
            self.session.model_changed,
            self.session.member_changed,
            self.view_manager.page_changed,
            self.main_view.settings_form_toggled,
        ):
            signal.connect(self._refresh_commands)
        session.opened.connect(self._show_generated_table)
        session.availability_changed.connect(self._leave_unavailable_page)
        for signal in (session.changed, self.view_manager.applicable_views_changed, self.view_manager.page_changed):
            signal.connect(self._update_playground_state)
        self._update_playground_state()

    @cached_property
    def compared_trees(self) -> ComparedTrees:
        """The pinned and the current tree side by side, created on first use."""
        return ComparedTrees(self.view_manager.context, self.comparison_state)

    @property
    def active_canvas(self) -> Canvas:
        """The canvas that the zoom commands act on: the current side of a visible comparison, or else the tree's."""
        is_comparing = self.comparison_state.is_observed and self.comparison_state.comparison is not None
        return self.compared_trees.current_canvas if is_comparing else self.tree_controller.canvas

    def copy_scores(self) -> None:
        """Copy the gain panel's table, unless the scores are hidden."""
        if self.selection.split_scores and not self.selection.are_scores_hidden:
            task = partial(format_table_for_clipboard, self.gain_panel.model.to_frame(), self.selection.decimals)
            self.exporter.copy_table(task, "the scores")

    def show_playground(self) -> None:
        """Go to the playground, generating a table unless the open one was generated."""
        if self.presentation.is_presenting:
            self.presentation.toggle_presentation()
        if self.playground_actions.sample_spec and self.session.satisfies(Requirement.GROWN_MODEL):
            self.view_manager.show_page(Page.PLAYGROUND)
        else:
            self.playground_actions.open_playground()

    def finish_startup(self) -> None:
        """Run the one-time startup tasks that tests can skip: recovery notices, JIT warm-up and preloading."""
        self.recovery.show_recovery_notices()
        start_jit_warmup()
        if not self.services.jobs.running_jobs:
            self.services.jobs.start_job(JobKind.PRELOAD_RESOURCES, "", _preload_resources, self._prerender_panes)
        gc.freeze()  # the libraries' objects would otherwise be a large part of every later collection
        gc.enable()

    def shut_down(self) -> None:
        """Close the crash recovery."""
        self.recovery.close()

    def showEvent(self, event: QShowEvent) -> None:
        """Give the canvas the focus, unless the window system caused the event."""
        if not event.spontaneous():
            self.tree_controller.canvas.setFocus()

    def _create_widgets(self) -> None:
        """Create the Tree page and what surrounds it. Each other page is created when it is first shown."""
        session = self.session
        panel_context = PanelContext(
            services=self.services,
            session=session,
            selection=self.selection,
            evaluation_state=self.evaluation_state,
            pruning_state=self.pruning_state,
            exporter=self.exporter,
            tree_controller=self.tree_controller,
            manual_split_controller=self.manual_split_controller,
            copy_scores=self.copy_scores,
        )
        view_manager = ViewManager(panel_context, self)
        self.view_manager = view_manager
        self.table_pane = TablePane(session, self.selection, self.column_actions)
        self.table_pane.column_list_requested.connect(lambda: self.services.commands.actions["columns"].trigger())
        self.tree_pane = TreePane(
            session,
            self.tree_controller,
            self.pruning_state,
            lambda: self.tree_exports.open_export_dialog(GROWTH_LECTURE),
        )
        self.gain_panel = GainPanel(self.selection, self.manual_split_controller)
        self.tree_page = TreePage(
            view_manager, tree_pane=self.tree_pane, table_pane=self.table_pane, gain_panel=self.gain_panel
        )
        self.target_question = TargetQuestion(session)
        self.target_question.answered.connect(lambda: self.tree_controller.canvas.setFocus())
        page_factories: dict[Page, Callable[[], PageWidget]] = {
            Page.TREE: lambda: self.tree_page,
            Page.DATA: partial(DataPage, view_manager, self.table_pane, self.column_actions),
            Page.RULES: partial(RulesPage, view_manager),
            Page.EVALUATE: partial(EvaluatePage, view_manager),
            Page.EXPLAIN: partial(ExplainPage, view_manager),
            Page.COMPARE: lambda: ComparePage(view_manager, self.comparison_state, self.compared_trees),
            Page.PLAYGROUND: partial(PlaygroundPage, view_manager, self.playground_actions),
        }
        self.main_view = MainView(view_manager, page_factories, self.target_question, self.column_actions)
        self.exporter.make_draggable(self.main_view.toolbar.buttons["copy"], self.tree_exports.get_drag_content)
        self.addWidget(self.main_view)
        self.presentation = PresentationController(
            view_manager, self, self.main_view, tree_pane=self.tree_pane, get_compared_trees=lambda: self.compared_trees
        )

    def _prerender_panes(self, _: None) -> None:
        """Render the panes off screen, since Qt's first render is slow and would delay the first table."""
        if not self.session.history:
            self.grab()

    def _show_generated_table(self) -> None:
        if self.playground_actions.sample_spec and self.session.satisfies(Requirement.GROWN_MODEL):
            self.view_manager.show_page(Page.PLAYGROUND)

    def _leave_unavailable_page(self) -> None:
        if self.view_manager.current_page is Page.PLAYGROUND and not self.session.satisfies(Requirement.GROWN_MODEL):
            self.view_manager.show_page(Page.TREE)

    def _update_playground_state(self) -> None:
        """List the playground for a table that it can show, and fold the notes while it edits a generated one."""
        is_current_page = self.view_manager.current_page is Page.PLAYGROUND
        is_generated = self.playground_actions.sample_spec is not None
        self._banner_controller.set_notes_folded(is_folded=is_current_page and is_generated)
        is_listed = is_current_page or is_playground_available(self.view_manager)
        self.main_view.page_rail.set_page_listed(Page.PLAYGROUND, is_listed=is_listed)

    def _refresh_commands(self) -> None:
        self.services.commands.refresh_actions()


def _preload_resources(progress: Progress) -> None:
    """Import the CSV dialect detector and cache the ASCII glyph paths, so that the first table opens sooner."""
    import_module("clevercsv")
    for character, bold in product(string.ascii_letters + string.digits + string.punctuation, (False, True)):
        progress.check_cancelled()
        fonts.get_text_path(character, bold=bold)
