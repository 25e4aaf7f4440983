"""The Tree page: the canvas, the table and the gain panel together, and a docked view."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from dtviewer.gui.common.card import Card
from dtviewer.gui.common.preferences import PaneId, TablePosition
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import create_column_layout, create_row_layout, wrap_layout
from dtviewer.gui.pages.node_details import NodeDetails
from dtviewer.gui.pages.page_widget import PageWidget
from dtviewer.gui.pages.split_details import SplitDetails
from dtviewer.gui.style.spacing import CARD_GAP, CARD_INSET
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.gui.table.table_pane import TablePane
from dtviewer.gui.views.gain_panel import GainPanel
from dtviewer.gui.views.view_card import CardPlacement, ViewCard
from dtviewer.gui.views.view_manager import ViewManager
from dtviewer.model.lesson_policies import uses_lesson_presentation

# The inspector is the card with the gain panel. It has at least this many pixels of width at a text size of 100%.
_INSPECTOR_WIDTH_BESIDE = 296
_INSPECTOR_WIDTH_BELOW = 350
# The default sizes, as fractions of the page or of the pane's splitter.
_INSPECTOR_FRACTION_BESIDE = 0.25
_INSPECTOR_FRACTION_BELOW = 0.28
_MAX_INSPECTOR_FRACTION = 0.45
_SCORES_FRACTION_BESIDE = 0.39
_SCORES_FRACTION_BELOW = 0.48
_TABLE_HEIGHT_FRACTION = 0.27
_DOCK_FRACTION = 0.44
_MIN_TABLE_WIDTH_FRACTION = 0.22
_MAX_TABLE_WIDTH_FRACTION = 0.4
_MIN_TREE_WIDTH_FRACTION = 0.35  # that a table beside the tree must leave
_MIN_CANVAS_AREA_FRACTION = 0.405  # of the window, or of the screen if the window is maximized
_MIN_TABLE_HEIGHT_LINES = 8
_MIN_PANE_SIZE = (120, 60)  # so that the window fits a small screen, whatever the contents
_CARD_FRAME_PIXELS = 2 * (CARD_INSET + 1)
_PER_MILLE = 1000  # the unit of a saved pane size


class TreePage(PageWidget):
    """The tree with the inspector at its right. A small table stands whole at its left, and any other lies below it."""

    def __init__(
        self, view_manager: ViewManager, *, tree_pane: QWidget, table_pane: TablePane, gain_panel: GainPanel
    ) -> None:
        super().__init__()
        self._view_manager = view_manager
        self._session = view_manager.context.session
        self._preferences = view_manager.context.services.preferences
        self._table_pane = table_pane
        self._gain_panel = gain_panel
        self.is_table_beside_tree = False
        self.split_details = SplitDetails(view_manager)
        self.dock = ViewCard(view_manager, CardPlacement.DOCK)
        self._tree_card = Card(tree_pane)
        self._table_beside_card = Card(WidgetHost(lambda: table_pane))
        self._table_below_card = Card(WidgetHost(lambda: table_pane))
        self._inspector_splitter = _create_splitter(Qt.Orientation.Vertical, gain_panel, self.split_details)
        self.node_details = NodeDetails(view_manager.context)
        self.node_details.setMinimumSize(*_MIN_PANE_SIZE)
        self.node_details.hide()
        self._inspector_card = Card(wrap_layout(create_column_layout(self._inspector_splitter, self.node_details)))
        self._inspector_card.setFocusProxy(self._inspector_splitter)
        self._dock_splitter = _create_splitter(Qt.Orientation.Horizontal, self._tree_card, self.dock)
        self._main_splitter = _create_splitter(Qt.Orientation.Vertical, self._dock_splitter, self._table_below_card)
        self._columns_splitter = _create_splitter(
            Qt.Orientation.Horizontal, self._table_beside_card, self._main_splitter, self._inspector_card
        )
        self._table_beside_card.hide()
        self.dock.hide()
        self.setLayout(create_row_layout(self._columns_splitter))
        self.setFocusProxy(tree_pane)

        for splitter in (self._inspector_splitter, self._dock_splitter, self._main_splitter, self._columns_splitter):
            splitter.splitterMoved.connect(partial(self._save_sizes, splitter))
        # Deferred, because a pane that is reparented while a font change propagates would get the old font.
        self._arrange_timer = QTimer(self, singleShot=True, interval=0)
        self._arrange_timer.timeout.connect(self.arrange_panes)
        table_pane.shape_changed.connect(self._arrange_timer.start)
        self._session.availability_changed.connect(self._show_available_panes)
        view_manager.docked_view_changed.connect(self._update_dock)
        view_manager.applicable_views_changed.connect(self._update_dock)

    @property
    def side_width(self) -> int:
        """The width of the inspector."""
        return self._inspector_card.width()

    def list_panes(self) -> list[QWidget]:
        """Return the tree, any docked view, the table, the gain panel and the tabs under it."""
        panes = [self._tree_card, self.dock, self._table_pane, self._gain_panel, self.split_details]
        panes.append(self.node_details)
        return [pane for pane in panes if pane.isVisible()]

    def set_table_position(self, position: TablePosition) -> None:
        """Store and apply `position`."""
        self._preferences.table_position = position
        self.arrange_panes()

    def reset_layout(self) -> None:
        """Clear the saved pane sizes and table position, and close the dock."""
        for pane_id in PaneId:
            for is_beside in (False, True):
                self._preferences.set_pane_size(pane_id, None, is_table_beside_tree=is_beside)
        self._view_manager.dock_view(None)
        self.set_table_position(TablePosition.AUTOMATIC)

    def arrange_panes(self) -> None:
        """Position the table, and give each pane its saved size or else its default one."""
        if not self._session.history or not self.isVisible():
            return
        if not self._table_pane.view.active_editor:
            self.is_table_beside_tree = self._should_place_table_beside()
        is_beside = self.is_table_beside_tree
        self._table_beside_card.setVisible(is_beside)
        self._table_below_card.setVisible(not is_beside and self._session.satisfies(Requirement.ROWS))

        width = self.width()
        inspector_width = self._get_size(PaneId.INSPECTOR, width, self._compute_inspector_width(is_beside=is_beside))
        table_width = 0
        if is_beside:
            default_width = max(self._compute_table_width(), _MIN_TABLE_WIDTH_FRACTION * width)
            default_width = min(default_width, _MAX_TABLE_WIDTH_FRACTION * width)
            table_width = self._get_size(PaneId.TABLE, width, default_width)
        gap_count = 2 if is_beside else 1
        main_width = width - table_width - inspector_width - gap_count * CARD_GAP
        table_height = 0
        if not is_beside:
            table_height = self._get_size(PaneId.TABLE, self.height(), self._compute_table_height(main_width))
        self._columns_splitter.setSizes([table_width, main_width, inspector_width])
        self._main_splitter.setSizes([self.height() - table_height - CARD_GAP, table_height])
        dock_width = self._get_size(PaneId.DOCK, main_width, _DOCK_FRACTION * main_width)
        self._dock_splitter.setSizes([main_width - dock_width, dock_width])
        scores_fraction = _SCORES_FRACTION_BESIDE if is_beside else _SCORES_FRACTION_BELOW
        scores_height = self._get_size(PaneId.SCORES, self.height(), scores_fraction * self.height())
        self._inspector_splitter.setSizes([scores_height, self.height() - scores_height])

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Rearrange the panes for the new size."""
        self.arrange_panes()

    def showEvent(self, event: QShowEvent) -> None:
        """Rearrange the panes, which is deferred while the page is hidden."""
        self.arrange_panes()

    def changeEvent(self, event: QEvent) -> None:
        """Schedule a rearrangement when the font changes."""
        if event.type() == QEvent.Type.FontChange:
            self._arrange_timer.start()

    def _show_available_panes(self) -> None:
        """Replace the gain panel by the node's details while there is no target, and hide a table with no rows."""
        has_target = self._session.satisfies(Requirement.TARGET)
        self._inspector_splitter.setVisible(has_target)
        self.node_details.setVisible(not has_target)
        self._arrange_timer.start()

    def _update_dock(self) -> None:
        docked_view = self._view_manager.docked_view
        if docked_view is not self.dock.body.view:
            self.dock.set_view(docked_view)
            self.dock.setVisible(docked_view is not None)
            self.arrange_panes()

    def _should_place_table_beside(self) -> bool:
        """Return the preferred position, or by default whether the table is a lesson that leaves room for the tree."""
        if not self._session.satisfies(Requirement.ROWS):
            return False
        position = self._preferences.table_position
        if position is not TablePosition.AUTOMATIC:
            return position is TablePosition.BESIDE
        if not uses_lesson_presentation(self._session.document.row_count):
            return False
        tree_width = self.width() - self._compute_table_width() - self._compute_inspector_width(is_beside=True)
        if self._view_manager.docked_view:
            tree_width *= 1 - _DOCK_FRACTION
        return tree_width >= _MIN_TREE_WIDTH_FRACTION * self.width()

    def _compute_table_width(self) -> int:
        return self._table_pane.preferred_size.width() + _CARD_FRAME_PIXELS

    def _compute_table_height(self, tree_width: int) -> float:
        """Return the default height of the table below the tree. It gives way to the tree when notes take space."""
        window = self.window()
        screen_height = self.screen().size().height() if window.isMaximized() else window.height()
        canvas_area = _MIN_CANVAS_AREA_FRACTION * window.width() * screen_height
        tree_height = canvas_area / max(1, tree_width - _CARD_FRAME_PIXELS) + _CARD_FRAME_PIXELS
        spare_height = self.height() - tree_height - CARD_GAP
        min_height = _MIN_TABLE_HEIGHT_LINES * self.fontMetrics().height()
        return min(_TABLE_HEIGHT_FRACTION * self.height(), max(min_height, spare_height))

    def _compute_inspector_width(self, *, is_beside: bool) -> float:
        fraction = _INSPECTOR_FRACTION_BESIDE if is_beside else _INSPECTOR_FRACTION_BELOW
        min_width = _INSPECTOR_WIDTH_BESIDE if is_beside else _INSPECTOR_WIDTH_BELOW
        width = max(min_width * compute_text_scale(self), fraction * self.width())
        return min(width, _MAX_INSPECTOR_FRACTION * self.width())

    def _get_size(self, pane_id: PaneId, total_size: int, default_size: float) -> int:
        """Return the pane's saved fraction of `total_size`, or else `default_size`, in pixels."""
        saved_size = self._preferences.get_pane_size(pane_id, is_table_beside_tree=self.is_table_beside_tree)
        return round(default_size if saved_size is None else total_size * min(saved_size, _PER_MILLE) / _PER_MILLE)

    def _save_sizes(self, splitter: QSplitter, *_: int) -> None:
        """Save the size of each pane that `splitter` holds."""
        table_card = self._table_beside_card if self.is_table_beside_tree else self._table_below_card
        panes: dict[PaneId, QWidget] = {
            PaneId.TABLE: table_card,
            PaneId.INSPECTOR: self._inspector_card,
            PaneId.SCORES: self._gain_panel,
            PaneId.DOCK: self.dock,
        }
        total_size = splitter.width() if splitter.orientation() == Qt.Orientation.Horizontal else self.height()
        for pane_id, pane in panes.items():
            if pane.parentWidget() is splitter:
                size = round(_PER_MILLE * splitter.sizes()[splitter.indexOf(pane)] / max(1, total_size))
                self._preferences.set_pane_size(pane_id, size, is_table_beside_tree=self.is_table_beside_tree)


def _create_splitter(orientation: Qt.Orientation, *panes: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=CARD_GAP, childrenCollapsible=False)
    for pane in panes:
        pane.setMinimumSize(*_MIN_PANE_SIZE)
        splitter.addWidget(pane)
    return splitter
