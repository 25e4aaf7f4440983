"""The Playground page."""

from PySide6.QtWidgets import QWidget

from dtviewer.gui.actions.playground_actions import PlaygroundActions
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.card import Card, EmptyState
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import create_column_layout, create_row_layout, wrap_layout
from dtviewer.gui.pages.page_widget import PageWidget
from dtviewer.gui.pages.playground_controls import PlaygroundControls
from dtviewer.gui.style.spacing import CARD_GAP
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.panel import Panel
from dtviewer.gui.views.panels.playground_plane import PLANE_VIEW
from dtviewer.gui.views.panels.playground_resampling import DEPTH_ERROR_VIEW, OVERLAY_VIEW
from dtviewer.gui.views.view import Page, View
from dtviewer.gui.views.view_card import CardPlacement, ViewCard
from dtviewer.gui.views.view_manager import ViewManager
from dtviewer.model.playground.plane_sample import UNSUPPORTED_TABLE_MESSAGE


def is_playground_available(view_manager: ViewManager) -> bool:
    """Return whether the open table was generated, or is another that the playground's charts can show."""
    session = view_manager.context.session
    if not session.satisfies(Requirement.GROWN_MODEL):
        return False
    is_generated = session.history is not None and session.document.table.sample_spec is not None
    return is_generated or bool(view_manager.list_views(Page.PLAYGROUND))


class PlaygroundPage(PageWidget):
    """The controls and the plane, beside the resampled trees and the errors. It stays while there are no points."""

    def __init__(self, view_manager: ViewManager, playground_actions: PlaygroundActions) -> None:
        super().__init__()
        self._view_manager = view_manager
        session = view_manager.context.session
        self.controls = PlaygroundControls(session, playground_actions)
        self._controls_card = Card(self.controls)
        self.cards = {
            view.id: ViewCard(view_manager, CardPlacement.PAGE, view)
            for view in (PLANE_VIEW, OVERLAY_VIEW, DEPTH_ERROR_VIEW)
        }
        plane_card, *chart_cards = self.cards.values()
        plane_column = create_column_layout(self._controls_card, plane_card, stretch_item=plane_card, spacing=CARD_GAP)
        chart_column = create_column_layout(spacing=CARD_GAP)
        for card in chart_cards:
            chart_column.addWidget(card, stretch=1)
        columns = create_row_layout(spacing=CARD_GAP)
        for column in (plane_column, chart_column):
            columns.addLayout(column, stretch=1)
        self._content = wrap_layout(columns)
        self.generate_button = create_button(
            "Generate a table", playground_actions.open_playground, variant=ButtonVariant.PRIMARY
        )
        empty_state = EmptyState(
            "flask-conical", "This table does not fit on a plane", UNSUPPORTED_TABLE_MESSAGE, self.generate_button
        )
        self._empty_card = Card(empty_state)
        self.setLayout(create_column_layout(self._content, self._empty_card))
        session.changed.connect(self._update_empty_state)
        view_manager.applicable_views_changed.connect(self._update_empty_state)
        view_manager.view_requested.connect(self._reveal_view)
        self._update_empty_state()

    def list_panes(self) -> list[QWidget]:
        """Return the controls and the cards, or the empty state."""
        return [self.generate_button] if self._content.isHidden() else [self._controls_card, *self.cards.values()]

    def _update_empty_state(self) -> None:
        is_available = is_playground_available(self._view_manager)
        self._content.setVisible(is_available)
        self._empty_card.setVisible(not is_available)

    def _reveal_view(self, view: View[Panel]) -> None:
        if view.id in self.cards and self.isVisible():
            self.cards[view.id].setFocus()
