"""A card that shows one of several related views, with a tab for each."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy

from dtviewer.gui.common.buttons import Button, attach_menu, create_button, create_icon_button
from dtviewer.gui.common.widgets import add_checkable_action, create_row_layout, wrap_layout
from dtviewer.gui.style.spacing import SPACE_M, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.panel import Panel
from dtviewer.gui.views.view import View
from dtviewer.gui.views.view_card import CardPlacement, ViewCard
from dtviewer.gui.views.view_manager import ViewManager


class ViewGroupCard(ViewCard):
    """Shows the last chosen one of `views` that applies to the model. A menu replaces tabs that do not fit."""

    def __init__(self, view_manager: ViewManager, views: Sequence[View[Panel]]) -> None:
        super().__init__(view_manager, CardPlacement.PAGE)
        self._view_manager = view_manager
        self._views = views
        self._chosen_view = view_manager.active_view  # it may have been requested before this card existed
        self.tabs = {view.id: self._create_tab(view) for view in views}
        self.views_menu = QMenu(self)
        self.views_menu.aboutToShow.connect(self._populate_views_menu)
        self.views_button = attach_menu(create_icon_button("chevron-down", "More views"), self.views_menu)
        self._tab_row = wrap_layout(create_row_layout(*self.tabs.values(), self.views_button, None, spacing=SPACE_M))
        self._tab_row.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        header_layout = self.header.layout()
        assert header_layout, "header has no layout"
        self._header_layout = header_layout
        header_layout.replaceWidget(self.header.subtitle_label, self._tab_row)
        self.header.subtitle_label.hide()
        view_manager.applicable_views_changed.connect(self._refresh)
        self.header_controls = [*self.tabs.values(), self.views_button, *self.header_controls]
        self._refresh()

    def choose_view(self, view: View[Panel]) -> None:
        """Show `view`, which is one of the card's."""
        self._chosen_view = view
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show the tabs if they now fit."""
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        """Show the tabs if they fit, now that the header has its width."""
        self._refresh()

    def _create_tab(self, view: View[Panel]) -> Button:
        show_view = partial(self._view_manager.show_view, view)
        tab = create_button(view.title, show_view, view.description, variant=ButtonVariant.TAB)
        tab.setCheckable(True)
        return tab

    def _list_views(self) -> list[View[Panel]]:
        return [view for view in self._views if view in self._view_manager.applicable_views]

    def _refresh(self) -> None:
        views = self._list_views()
        if not views:
            return
        current_view = self._chosen_view if self._chosen_view in views else views[0]
        has_choice = len(views) > 1
        tabs_width = sum(self.tabs[view.id].sizeHint().width() + SPACE_M for view in views) - SPACE_M
        shows_all_tabs = tabs_width <= self._tab_row.width()
        for view in self._views:
            is_listed = view is current_view or (shows_all_tabs and view in views)
            self.tabs[view.id].setVisible(has_choice and is_listed)
            self.tabs[view.id].setChecked(view is current_view)
        self.views_button.setVisible(has_choice and not shows_all_tabs)
        self.header.title_label.setVisible(not has_choice)
        # A tab is taller than a title, so less margin keeps its text level with the titles of other cards.
        margins = self._header_layout.contentsMargins()
        margins.setTop(SPACE_XS // 2 if has_choice else SPACE_XS)
        self._header_layout.setContentsMargins(margins)
        self._entry_control = self.tabs[current_view.id] if has_choice else self.dock_button
        if current_view is not self.body.view:
            self.set_view(current_view)

    def _populate_views_menu(self) -> None:
        self.views_menu.clear()
        for view in self._list_views():
            show_view = partial(self._view_manager.show_view, view)
            add_checkable_action(self.views_menu, view.title, show_view, is_checked=view is self.body.view)
