"""The base classes of the views' panels, which refresh only while visible and provide a figure to copy or export."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from dtviewer.errors import Error, NoTrainingDataError
from dtviewer.gui.actions.exporter import Exporter
from dtviewer.gui.canvas.tree_controller import TreeController
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.common.widgets import PlainTextLabel, create_column_layout
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.pruning_state import PruningState
from dtviewer.gui.state.selection import Selection
from dtviewer.gui.state.session import Session
from dtviewer.gui.views.manual_splits import ManualSplitController
from dtviewer.model.inspection.split_scores import NodeSplitScores
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Chart, Exportable, ExportableFactory
from dtviewer.scene.tables.segment_table import SegmentTable
from dtviewer.text.export_caveats import list_export_caveats

_STALE_CHART_TIMEOUT_MS = 400  # how long the previous chart stays visible while the next is built
ANSWER_HIDDEN_MESSAGE = "Hidden until the answer is revealed."
TREE_UNFINISHED_MESSAGE = "This describes the finished tree, so it appears after the last step."
ChartFactory = Callable[[Progress], Chart]


class PanelContext(NamedTuple):
    """The objects that a panel may depend on."""

    services: WindowServices
    session: Session
    selection: Selection
    evaluation_state: EvaluationState
    pruning_state: PruningState
    exporter: Exporter
    tree_controller: TreeController
    manual_split_controller: ManualSplitController
    copy_scores: Callable[[], None]  # copies the gain panel's table


class CopyAction(NamedTuple):
    """An item of a panel's Copy menu."""

    text: str
    run: Callable[[], object]


class Panel(QWidget):
    """The widget of a view. It is invalidated by any of `signals`, and defers its refresh until it is visible."""

    has_figure = True
    can_show_while_answer_hidden = False  # True if the panel follows the steps, or reveals no split

    def __init__(self, context: PanelContext, title: str, *signals: SignalInstance) -> None:
        super().__init__()
        self.title = title  # for display only
        self.services = context.services
        self.session = context.session
        self.selection = context.selection
        self.evaluation_state = context.evaluation_state
        self.exporter = context.exporter
        self._tree_controller = context.tree_controller
        self.copy_actions: list[CopyAction] = []  # copying as an image is built in
        self._is_stale = True
        for signal in signals:
            signal.connect(self.invalidate)

    @property
    def has_table_in_focus(self) -> bool:
        """Whether a table in the panel has the focus, in which case Copy runs the first of `copy_actions`."""
        return False

    def get_withheld_message(self, *, is_beside_tree: bool) -> str:
        """Return the message that replaces the panel while it would reveal a later step, or "" if it can be shown.

        By default a panel describes the finished tree. Unless answers are hidden, it still shows on its own page.
        """
        tree_controller = self._tree_controller
        if self.can_show_while_answer_hidden:
            return ""
        if tree_controller.is_tree_unfinished and (is_beside_tree or tree_controller.is_hiding_answers):
            return TREE_UNFINISHED_MESSAGE
        return ANSWER_HIDDEN_MESSAGE if self.selection.are_scores_hidden else ""

    def create_figure_factory(self) -> ExportableFactory:
        """Return a factory for the figure of the current tree, even if the panel is hidden.

        Raises `Error` with the reason if there is no figure.
        """
        raise NotImplementedError

    def create_export_factory(self) -> ExportableFactory:
        """Return a factory for the figure, with the caveats that the window shows beside it added to its caption."""
        build_figure = self.create_figure_factory()
        fitted_model = self.session.fitted_model
        evaluation = self.evaluation_state.evaluation

        def build_figure_with_caveats(progress: Progress) -> Exportable:
            figure = build_figure(progress)
            if fitted_model is None or not isinstance(figure, Chart | SegmentTable):
                return figure
            return figure.with_caveats(list_export_caveats(fitted_model, evaluation, progress))

        return build_figure_with_caveats

    def refresh(self) -> None:
        """Update the widgets from the current state."""
        raise NotImplementedError

    def require_split_scores(self) -> NodeSplitScores:
        """Return the selected node's split scores, or raise `Error` if they are not available."""
        if not self.session.satisfies(Requirement.TARGET):
            raise NoTrainingDataError
        if self.selection.split_scores is None:
            raise Error(self.session.error_message or self.selection.scoring_error_message or "Scoring the attributes…")
        return self.selection.split_scores

    def invalidate(self) -> None:
        """Refresh now if the panel is visible, or else when it is next shown."""
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        """Run a deferred refresh, if a document is open."""
        if self._is_stale and self.session.history:
            self.invalidate()


class ChartPanel(Panel):
    """A panel that builds its chart in a background job.

    Subclasses add their controls to `body_layout`, and optionally the chart's `heading` and `caption` labels.
    """

    job_kind = JobKind.BUILD_CHART

    def __init__(self, context: PanelContext, title: str, *signals: SignalInstance, can_shrink: bool = False) -> None:
        super().__init__(context, title, *signals)
        self.chart = ChartView(title, can_shrink=can_shrink)
        self._job_id = JobId(self.job_kind, key=id(self))
        self.heading = PlainTextLabel(bold=True)
        self.caption = PlainTextLabel(muted=True)
        self.body_layout = create_column_layout(self.chart, stretch_item=self.chart, spacing=2)
        self.setLayout(self.body_layout)
        self._stale_chart_timer = QTimer(self, singleShot=True, interval=_STALE_CHART_TIMEOUT_MS)
        self._stale_chart_timer.timeout.connect(lambda: self.show_chart(None, "Calculating…"))
        self.session.opened.connect(lambda: self.show_chart(None))

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the chart, or raise `Error` with the reason that there is none."""
        raise NotImplementedError

    def create_display_factory(self) -> ChartFactory:
        """Return the factory for the chart that the panel itself shows, which by default is the exported one."""
        return self.create_figure_factory()

    @property
    def is_chart_pending(self) -> bool:
        """Whether a job is building a replacement for the displayed chart."""
        return self._job_id in self.session.jobs.running_jobs

    def refresh(self) -> None:
        """Start the job that builds the chart, or show why there is none."""
        on_stop = partial(self.show_chart, None, "Stopped.")
        try:
            self.session.jobs.start_job(
                self._job_id.kind,
                "Calculating",
                self.create_display_factory(),
                self.show_chart,
                key=self._job_id.key,
                on_error=self._show_error,
                on_stop=on_stop,
            )
            self._stale_chart_timer.start()
        except Error as error:
            self.session.jobs.cancel_job(self._job_id)
            self._show_error(error)

    def show_chart(self, chart: Chart | None, message: str = "") -> None:
        """Display `chart` with its heading and caption, or `message` if `chart` is None."""
        self._stale_chart_timer.stop()
        if chart:
            self.heading.setText(chart.title)
            self.caption.setText(chart.caption)
        else:
            self.heading.setText("")
            self.caption.setText("")
        self.chart.show_chart(chart, message)

    def hideEvent(self, event: QHideEvent) -> None:
        """Cancel a pending chart job, and mark the panel as stale."""
        if self.is_chart_pending:
            self.session.jobs.cancel_job(self._job_id)
            self._is_stale = True

    def _show_error(self, error: Error) -> None:
        self.show_chart(None, str(error))
