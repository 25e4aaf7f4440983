"""Enters and leaves presentation mode."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from dtviewer.gui.canvas.tree_pane import TreePane
from dtviewer.gui.layout.presentation_view import PresentationView
from dtviewer.gui.pages.compared_trees import ComparedTrees
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_manager import ViewManager

_CHART_PAGES = (Page.RULES, Page.EVALUATE, Page.EXPLAIN)


class PresentationController:
    """Switches `stack` between `main_view` and a full-screen `PresentationView`."""

    def __init__(
        self,
        view_manager: ViewManager,
        stack: QStackedWidget,
        main_view: QWidget,
        *,
        tree_pane: TreePane,
        get_compared_trees: Callable[[], ComparedTrees],
    ) -> None:
        self._view_manager = view_manager
        self._context = view_manager.context
        self._stack = stack
        self._main_view = main_view
        self._tree_pane = tree_pane
        self._get_compared_trees = get_compared_trees
        # What the window showed before, which Ctrl+1, 2 and 3 change during a presentation.
        self._origin_page = view_manager.current_page
        self._origin_enlarged_view = view_manager.enlarged_view
        self._context.session.opened.connect(self._reset_origin)

    @cached_property
    def view(self) -> PresentationView:
        """The presentation page, created on first use."""
        view = PresentationView(self._view_manager, self._tree_pane.footer.size_slider, self._get_compared_trees)
        view.exit_requested.connect(self._context.services.commands.actions["present"].trigger)
        self._stack.addWidget(view)
        return view

    @property
    def is_presenting(self) -> bool:
        """Whether presentation mode is on."""
        return self._stack.currentWidget() is not self._main_view

    def toggle_presentation(self) -> None:
        """Enter or leave full-screen presentation mode. An open editor with invalid input prevents entering."""
        if self.is_presenting:
            self._leave_presentation()
        elif self._context.session.commit_editors():
            self._enter_presentation()

    def _enter_presentation(self) -> None:
        view_manager = self._view_manager
        self._origin_page = view_manager.current_page
        self._origin_enlarged_view = view_manager.enlarged_view
        shows_chart = view_manager.enlarged_view is not None or view_manager.current_page in _CHART_PAGES
        if view_manager.current_page is Page.COMPARE and not self.view.is_comparing:
            shows_chart = True
        if view_manager.enlarged_view:
            view_manager.set_active_view(view_manager.enlarged_view)
        elif view_manager.docked_view and not shows_chart and not self.view.is_comparing:
            view_manager.set_active_view(view_manager.docked_view)
            shows_chart = True
        self.view.prepare_content(shows_chart=shows_chart)
        self._stack.setCurrentWidget(self.view)
        self._set_full_screen(is_full_screen=True)

    def _leave_presentation(self) -> None:
        view_manager = self._view_manager
        self.view.hide()  # first, so that it does not follow the change of page
        view_manager.show_page(self._origin_page)
        if self._origin_enlarged_view in view_manager.applicable_views:
            view_manager.enlarge_view(self._origin_enlarged_view)
        self._stack.setCurrentWidget(self._main_view)
        self._set_full_screen(is_full_screen=False)
        canvas = self.view.canvas
        focus_widget = canvas if canvas.isVisible() else self._main_view
        focus_widget.setFocus()

    def _set_full_screen(self, *, is_full_screen: bool) -> None:
        window = self._context.services.window
        for widget in (window.menuBar(), self._tree_pane.footer.view_controls):
            widget.setVisible(not is_full_screen)
        self._context.services.banner.set_errors_only(errors_only=is_full_screen)
        state = window.windowState()
        full_screen = Qt.WindowState.WindowFullScreen
        window.setWindowState(state | full_screen if is_full_screen else state & ~full_screen)
        self._context.tree_controller.canvas.fit_to_view()

    def _reset_origin(self) -> None:
        self._origin_page = Page.TREE
        self._origin_enlarged_view = None
