"""The tabs under the gain panel, which show the selected attribute at the selected node."""

from functools import partial

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from dtviewer.gui.common.buttons import Button, attach_menu, create_button, create_icon_button
from dtviewer.gui.common.card import create_divider
from dtviewer.gui.common.widgets import add_checkable_action, create_column_layout, create_row_layout, wrap_layout
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.panel import Panel
from dtviewer.gui.views.panels.derivation import DERIVATION_VIEW
from dtviewer.gui.views.panels.practice import PRACTICE_VIEW
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page, View
from dtviewer.gui.views.view_card import ViewBody
from dtviewer.gui.views.view_manager import ViewManager
from dtviewer.model.lesson_policies import uses_lesson_presentation

_MAX_TAB_COUNT = 3


class SplitDetails(QWidget):
    """Shows one of the Tree page's views. The first few have tabs, and a menu lists them all."""

    def __init__(self, view_manager: ViewManager) -> None:
        super().__init__()
        self._view_manager = view_manager
        self._session = view_manager.context.session
        self._selection = view_manager.context.selection
        self._chosen_view: View[Panel] | None = None  # None until the user chooses one for this table
        self._is_revealing = False  # stepping, with the answers hidden
        self.body = ViewBody(view_manager, is_beside_tree=True)
        self.tabs = {view.id: self._create_tab(view) for view in VIEWS if view.page is Page.TREE}
        self.views_menu = QMenu(self)
        self.views_menu.aboutToShow.connect(self._populate_views_menu)
        views_button = attach_menu(create_icon_button("chevron-down", "More views"), self.views_menu)
        self.menu_button = attach_menu(
            create_icon_button("ellipsis", "Enlarge, dock, copy or export"),
            self.body.create_menu(has_layout_actions=True),
        )
        self._tab_row = wrap_layout(create_row_layout(*self.tabs.values(), None, spacing=SPACE_M))
        self._tab_row.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        header_layout = create_row_layout(
            self._tab_row, views_button, self.menu_button, stretch_item=self._tab_row, spacing=0
        )
        header_layout.setContentsMargins(SPACE_M - CARD_INSET, 0, SPACE_XS, 0)
        self.setLayout(
            create_column_layout(
                create_divider(), header_layout, create_divider(), self.body, stretch_item=self.body, spacing=0
            )
        )
        self._session.opened.connect(self._reset_choice)
        self._selection.attribute_changed.connect(self._on_attribute_changed)
        view_manager.context.tree_controller.scene_updated.connect(self._follow_answer_hiding)
        view_manager.applicable_views_changed.connect(self._refresh)
        view_manager.docked_view_changed.connect(self._refresh)
        view_manager.view_requested.connect(self._on_view_requested)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show as many tabs as fit."""
        if self._session.history:
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        """Make a view of this page the active one, as the user has left the page that had it."""
        if view := self._view_manager.docked_view or self.body.view:
            self._view_manager.set_active_view(view)

    def _measure_tabs(self, views: list[View[Panel]]) -> int:
        """Return the width of the tabs of `views`."""
        return sum(self.tabs[view.id].sizeHint().width() + SPACE_M for view in views) - SPACE_M

    def _create_tab(self, view: View[Panel]) -> Button:
        show_view = partial(self._view_manager.show_view, view)
        tab = create_button(view.title, show_view, view.description, variant=ButtonVariant.TAB)
        tab.setCheckable(True)
        return tab

    def _list_views(self) -> list[View[Panel]]:
        """Return the applicable views that are not docked."""
        docked_view = self._view_manager.docked_view
        return [view for view in self._view_manager.list_views(Page.TREE) if view is not docked_view]

    def _get_current_view(self, views: list[View[Panel]]) -> View[Panel] | None:
        """Return the chosen one of `views`. A lesson or a reveal defaults to the calculation, others to the first."""
        if self._chosen_view in views:
            return self._chosen_view
        is_lesson = uses_lesson_presentation(self._session.document.row_count)
        if DERIVATION_VIEW in views and (is_lesson or self._is_revealing):
            return DERIVATION_VIEW
        return views[0] if views else None

    def _reset_choice(self) -> None:
        self._chosen_view = None
        self._refresh()

    def _follow_answer_hiding(self) -> None:
        is_revealing = self._view_manager.context.tree_controller.is_revealing
        if is_revealing != self._is_revealing:
            self._is_revealing = is_revealing
            self._refresh()

    def _on_attribute_changed(self) -> None:
        """Show the calculation of a score that was clicked, unless it is docked."""
        if self._selection.criterion and self.body.view is not PRACTICE_VIEW and DERIVATION_VIEW in self._list_views():
            self._chosen_view = DERIVATION_VIEW
            self._refresh()

    def _on_view_requested(self, view: View[Panel]) -> None:
        if view in self._list_views():
            self._chosen_view = view
            self._refresh()

    def _refresh(self) -> None:
        views = self._list_views()
        current_view = self._get_current_view(views)
        required_views = [view for view in views if view in (current_view, PRACTICE_VIEW)]
        other_views = [view for view in views if view not in required_views]
        tab_views = required_views + other_views[: _MAX_TAB_COUNT - len(required_views)]
        while len(tab_views) > 1 and self._measure_tabs(tab_views) > self._tab_row.width():
            tab_views.pop()
        for view_id, tab in self.tabs.items():
            tab.setVisible(VIEWS[view_id] in tab_views)
            tab.setChecked(VIEWS[view_id] is current_view)
        self.body.set_view(current_view)
        if current_view:
            self.setFocusProxy(self.tabs[current_view.id])
            if self._view_manager.active_view in views:
                self._view_manager.set_active_view(current_view)

    def _populate_views_menu(self) -> None:
        self.views_menu.clear()
        for view in self._list_views():
            show_view = partial(self._view_manager.show_view, view)
            add_checkable_action(self.views_menu, view.title, show_view, is_checked=view is self.body.view)
