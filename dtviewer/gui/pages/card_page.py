"""A page that shows each of its views in a card."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from dtviewer.gui.common.card import Card, EmptyState
from dtviewer.gui.common.widgets import create_column_layout, create_scroll_area, wrap_layout
from dtviewer.gui.pages.page_widget import PageWidget
from dtviewer.gui.style.spacing import CARD_GAP
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.gui.views.panel import Panel
from dtviewer.gui.views.requirement_state import RequirementState
from dtviewer.gui.views.view import Page, View
from dtviewer.gui.views.view_card import CardPlacement, ViewCard
from dtviewer.gui.views.view_group_card import ViewGroupCard
from dtviewer.gui.views.view_manager import ViewManager

_GRID_COLUMN_COUNT = 6  # divisible by each number of cards in a row
_MAX_CARDS_PER_ROW = 3
_MIN_ROW_COUNT = 2  # for more than two cards, so that none is tall and narrow
_CARD_COUNT_WITH_LARGE_CARD = 3
# At a text size of 100%. The page scrolls if its cards would be smaller.
_MIN_CARD_WIDTH_PIXELS = 290
_MIN_CARD_HEIGHT_PIXELS = 236


class GridCell(NamedTuple):
    """The position of a card, in the order of the parameters of `QGridLayout.addWidget`."""

    row: int
    column: int
    row_span: int
    column_span: int


def compute_grid_cells(card_count: int, max_cards_per_row: int, large_card_index: int | None) -> list[GridCell]:
    """Return a cell for each card, which together fill the grid. Earlier rows have any extra cards.

    Of three cards, the one at `large_card_index` takes a whole side, unless that is None.
    """
    if card_count == _CARD_COUNT_WITH_LARGE_CARD and large_card_index is not None and max_cards_per_row > 1:
        half_span = _GRID_COLUMN_COUNT // 2
        large_column = half_span if large_card_index else 0
        cells = [GridCell(row, half_span - large_column, 1, half_span) for row in range(_MIN_ROW_COUNT)]
        cells.insert(large_card_index, GridCell(0, large_column, _MIN_ROW_COUNT, half_span))
        return cells
    row_count = math.ceil(card_count / max_cards_per_row)
    if card_count > _MIN_ROW_COUNT:
        row_count = max(row_count, _MIN_ROW_COUNT)
    cells = []
    for row in range(row_count):
        row_card_count = math.ceil((card_count - len(cells)) / (row_count - row))
        span = _GRID_COLUMN_COUNT // row_card_count
        cells += [GridCell(row, index * span, 1, span) for index in range(row_card_count)]
    return cells


class CardPage(PageWidget):
    """Fills its area with a card for each applicable view of `page`, and scrolls if they do not fit.

    `large_views` are those that gain most from a large card. The views of each of `view_groups` share one card, which
    is known by the first of them. `requirement_state` replaces the cards if an imported model has none of the views.
    """

    def __init__(
        self,
        view_manager: ViewManager,
        page: Page,
        large_views: Collection[View[Panel]] = (),
        view_groups: Collection[Sequence[View[Panel]]] = (),
        requirement_state: RequirementState | None = None,
    ) -> None:
        super().__init__()
        self._view_manager = view_manager
        self._page = page
        self._large_views = large_views
        self._groups = {view.id: group for group in view_groups for view in group}  # by the id of each member
        self.cards: dict[str, ViewCard] = {}  # by view id
        self._cells: dict[str, GridCell] = {}  # of the visible cards, by view id
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(CARD_GAP)
        for column in range(_GRID_COLUMN_COUNT):
            self._grid.setColumnStretch(column, 1)
        self._content = wrap_layout(self._grid)
        self._scroll_area = create_scroll_area(self._content)
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._session = view_manager.context.session
        self.empty_state = EmptyState("network", "There is no model yet", "")
        self._empty_card = Card(self.empty_state)
        self._requirement_card = Card(requirement_state) if requirement_state else None
        self._panes: list[QWidget] = [self._scroll_area, self._empty_card]
        if self._requirement_card:
            self._panes.append(self._requirement_card)
        self.setLayout(create_column_layout(*self._panes))
        view_manager.applicable_views_changed.connect(self._update_empty_state)
        self._session.model_changed.connect(self._update_empty_state)
        view_manager.applicable_views_changed.connect(self._arrange_cards)
        view_manager.view_requested.connect(self._reveal_view)
        self._arrange_cards()
        self._update_empty_state()

    def list_panes(self) -> list[QWidget]:
        """Return the visible cards."""
        if self._scroll_area.isHidden():
            return [pane for pane in self._panes if not pane.isHidden()]
        return [self.cards[view_id] for view_id in self._cells]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Rearrange the cards for the new width."""
        self._arrange_cards()

    def showEvent(self, event: QShowEvent) -> None:
        """Order the tab stops, as the cards have just taken their panels."""
        self._order_tab_stops()

    def changeEvent(self, event: QEvent) -> None:
        """Rearrange the cards when the font changes."""
        if event.type() == QEvent.Type.FontChange:
            self._arrange_cards()

    def _update_empty_state(self) -> None:
        """Replace the cards by the reason if the first model is pending, a fit has failed, or no view applies."""
        error_message = "" if self._session.fitted_model else self._session.error_message
        self.empty_state.message_label.setText(self._session.missing_model_message)
        visible_pane: QWidget = self._empty_card
        if not error_message and self._view_manager.list_views(self._page):
            visible_pane = self._scroll_area
        elif self._requirement_card and self._session.fitted_model:
            visible_pane = self._requirement_card
        for pane in self._panes:
            pane.setVisible(pane is visible_pane)

    def _get_card_view(self, view: View[Panel]) -> View[Panel]:
        """Return the view that the card of `view` is known by."""
        return self._groups[view.id][0] if view.id in self._groups else view

    def _create_card(self, view: View[Panel]) -> ViewCard:
        if view.id in self._groups:
            return ViewGroupCard(self._view_manager, self._groups[view.id])
        return ViewCard(self._view_manager, CardPlacement.PAGE, view)

    def _arrange_cards(self) -> None:
        views = list(dict.fromkeys(map(self._get_card_view, self._view_manager.list_views(self._page))))
        text_scale = compute_text_scale(self)
        fitting_card_count = int(self.width() // (_MIN_CARD_WIDTH_PIXELS * text_scale))
        max_cards_per_row = max(1, min(_MAX_CARDS_PER_ROW, fitting_card_count))
        large_card_index = next((index for index, view in enumerate(views) if view in self._large_views), None)
        cells = compute_grid_cells(len(views), max_cards_per_row, large_card_index)
        row_count = max((cell.row + cell.row_span for cell in cells), default=0)
        self._content.setMinimumHeight(round(row_count * _MIN_CARD_HEIGHT_PIXELS * text_scale))
        cells_by_id = {view.id: cell for view, cell in zip(views, cells, strict=True)}
        if cells_by_id == self._cells:
            return
        self._cells = cells_by_id
        for view_id, card in self.cards.items():
            self._grid.removeWidget(card)
            if view_id not in cells_by_id:
                card.hide()
        for row in range(max(row_count, self._grid.rowCount())):
            self._grid.setRowStretch(row, 1 if row < row_count else 0)
        for view, cell in zip(views, cells, strict=True):
            if view.id not in self.cards:
                self.cards[view.id] = self._create_card(view)
            self._grid.addWidget(self.cards[view.id], *cell)
            self.cards[view.id].show()
        self._order_tab_stops()

    def _order_tab_stops(self) -> None:
        """Make Tab visit the controls card by card. Qt puts a panel last in the window when a card takes it."""
        tab_stops = []
        widget = self.nextInFocusChain()
        while widget and widget is not self:
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
                tab_stops.append(widget)
            widget = widget.nextInFocusChain()
        ordered_stops = []
        for view_id in self._cells:
            card = self.cards[view_id]
            ordered_stops += card.header_controls
            ordered_stops += [stop for stop in tab_stops if card.body.isAncestorOf(stop)]
        for stop, next_stop in pairwise(ordered_stops):
            self.setTabOrder(stop, next_stop)

    def _reveal_view(self, view: View[Panel]) -> None:
        card = self.cards.get(self._get_card_view(view).id)
        if card and self.isVisible():
            if isinstance(card, ViewGroupCard):
                card.choose_view(view)
                self._order_tab_stops()
            card.setFocus(Qt.FocusReason.ShortcutFocusReason)
            self._scroll_area.ensureWidgetVisible(card, 0, 0)
