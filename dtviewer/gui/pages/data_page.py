"""The Data page: the whole table, the column list and the preprocessing steps."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.card import Card
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import create_row_layout
from dtviewer.gui.pages.add_step_menu import AddStepMenu
from dtviewer.gui.pages.column_list import ColumnList
from dtviewer.gui.pages.page_widget import PageWidget
from dtviewer.gui.pages.step_panel import StepPanel
from dtviewer.gui.style.spacing import CARD_GAP
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.gui.table.table_pane import TablePane
from dtviewer.gui.views.requirement_state import RequirementState
from dtviewer.gui.views.view_manager import ViewManager

# The default width of the cards at the right: at least so many pixels at a text size of 100%, within the fractions.
_SIDE_WIDTH_PIXELS = 320
_MIN_SIDE_FRACTION = 0.245
_MAX_SIDE_FRACTION = 0.45
_COLUMN_LIST_FRACTION = 0.56  # of the height
_MIN_CARD_SIZE = (160, 80)


class DataPage(PageWidget):
    """The table with its detailed header. The column list and the steps are at its right."""

    def __init__(self, view_manager: ViewManager, table_pane: TablePane, column_actions: ColumnActions) -> None:
        super().__init__()
        session = view_manager.context.session
        self._table_pane = table_pane
        self._has_custom_sizes = False
        self.column_list = ColumnList(session, column_actions, table_pane.column_menus)
        self.add_menu = AddStepMenu(session, column_actions, table_pane, self.column_list, self)
        self.step_panel = StepPanel(session, column_actions, table_pane.column_menus, self.add_menu)
        self._session = session
        self.requirement_state = RequirementState(view_manager.context.services, session, "table-2", "see rows here")
        self.requirement_state.setParent(self)
        self.requirement_state.hide()
        table_host = WidgetHost(self._get_table_widget)
        session.availability_changed.connect(table_host.adopt_widget)
        table_card = Card(table_host)
        table_pane.detailed_container = table_card
        self._side_splitter = self._create_splitter(
            Qt.Orientation.Vertical, Card(self.column_list), Card(self.step_panel)
        )
        self._main_splitter = self._create_splitter(Qt.Orientation.Horizontal, table_card, self._side_splitter)
        self._main_splitter.setStretchFactor(0, 1)
        self.setLayout(create_row_layout(self._main_splitter))
        self.setFocusProxy(table_card)
        self.column_list.column_activated.connect(table_pane.scroll_to_column)

    @property
    def side_width(self) -> int:
        """The width of the column list."""
        return self._side_splitter.width()

    def list_panes(self) -> list[QWidget]:
        """Return the table, the column list and the steps."""
        return [self._get_table_widget(), self.column_list, self.step_panel]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Size the cards for the new size of the page."""
        self._apply_default_sizes()

    def changeEvent(self, event: QEvent) -> None:
        """Size the cards for a new font."""
        if event.type() == QEvent.Type.FontChange:
            self._apply_default_sizes()

    def _get_table_widget(self) -> QWidget:
        return self._table_pane if self._session.satisfies(Requirement.ROWS) else self.requirement_state

    def _create_splitter(self, orientation: Qt.Orientation, *cards: QWidget) -> QSplitter:
        splitter = QSplitter(orientation, handleWidth=CARD_GAP, childrenCollapsible=False)
        for card in cards:
            card.setMinimumSize(*_MIN_CARD_SIZE)
            splitter.addWidget(card)
        splitter.splitterMoved.connect(self._keep_custom_sizes)
        return splitter

    def _keep_custom_sizes(self) -> None:
        self._has_custom_sizes = True

    def _apply_default_sizes(self) -> None:
        """Give each card its default size, unless the user has moved a splitter."""
        if self._has_custom_sizes:
            return
        preferred_width = max(_SIDE_WIDTH_PIXELS * compute_text_scale(self), _MIN_SIDE_FRACTION * self.width())
        side_width = round(min(preferred_width, _MAX_SIDE_FRACTION * self.width()))
        self._main_splitter.setSizes([self.width() - side_width - CARD_GAP, side_width])
        list_height = round(_COLUMN_LIST_FRACTION * self.height())
        self._side_splitter.setSizes([list_height, self.height() - list_height - CARD_GAP])
