"""Which page and which views are shown, and the one panel of each view."""

from collections.abc import Sequence
from typing import TypeVar, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from dtviewer.gui.views.panel import Panel, PanelContext
from dtviewer.gui.views.panels.practice import PRACTICE_VIEW
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page, View

PanelT = TypeVar("PanelT", bound=Panel)


class ViewManager(QObject):
    """Holds the current page and the docked, enlarged and active views. Pages observe its signals."""

    page_changed = Signal()  # `current_page` or `enlarged_view`
    docked_view_changed = Signal()
    applicable_views_changed = Signal()
    active_view_changed = Signal()
    view_requested = Signal(object)  # the View that its page should bring forward and focus

    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent)
        self.context = context
        self.current_page = Page.TREE
        self.enlarged_view: View[Panel] | None = None
        self.active_view: View[Panel] = next(iter(VIEWS))  # the last one chosen, which Present can show
        self.applicable_views: list[View[Panel]] = []
        self._docked_view: View[Panel] | None = None
        self._panels: dict[str, Panel] = {}
        self._unplaced_panels = QWidget(parent)  # owns each panel until a card shows it
        self._unplaced_panels.hide()
        context.session.opened.connect(lambda: self.show_page(Page.TREE))
        context.session.model_changed.connect(self._update_applicable_views)
        context.session.availability_changed.connect(self._update_applicable_views)
        context.selection.practice_changed.connect(self._on_practice_changed)

    @property
    def docked_view(self) -> View[Panel] | None:
        """The view beside the tree, or None if there is none or it does not apply to the current model."""
        return self._docked_view if self._docked_view in self.applicable_views else None

    def get_panel(self, view: View[PanelT]) -> PanelT:
        """Return the panel of `view`, creating it on first use."""
        if view.id not in self._panels:
            panel = view.create_panel(self.context, view.title)
            panel.setParent(self._unplaced_panels)
            self._panels[view.id] = panel
        return cast(PanelT, self._panels[view.id])

    def find_focused_panel(self) -> Panel | None:
        """Return the panel that contains the keyboard focus, or None."""
        focus_widget = QApplication.focusWidget()
        return next(
            (panel for panel in self._panels.values() if focus_widget and panel.isAncestorOf(focus_widget)), None
        )

    def list_views(self, page: Page) -> list[View[Panel]]:
        """Return the views of `page` that apply to the current model."""
        return [view for view in self.applicable_views if view.page is page]

    def show_page(self, page: Page) -> None:
        """Switch to `page`, restoring any enlarged view. An open editor with invalid input prevents the switch."""
        if (page is not self.current_page or self.enlarged_view) and self.context.session.commit_editors():
            self.current_page = page
            self.enlarged_view = None
            page_views = self.list_views(page)
            if page is not Page.TREE and page_views and self.active_view not in page_views:
                self.set_active_view(page_views[0])
        self.page_changed.emit()

    def show_view(self, view: View[Panel]) -> None:
        """Switch to the page of `view`, and bring `view` forward."""
        self.show_page(view.page)
        self.set_active_view(view)
        self.view_requested.emit(view)

    def show_next_view(self, pages: Sequence[Page]) -> None:
        """Show the view after the active one among the views of `pages`, or the first if another page is current."""
        views = [view for page in pages for view in self.list_views(page)]
        if self.current_page not in pages or not views:
            self.show_page(pages[0])
            if views and self.active_view not in views:
                self.set_active_view(views[0])
            return
        next_index = views.index(self.active_view) + 1 if self.active_view in views else 0
        self.show_view(views[next_index % len(views)])

    def set_active_view(self, view: View[Panel]) -> None:
        """Make `view` the one that Present shows beside the tree."""
        if view is not self.active_view:
            self.active_view = view
            self.active_view_changed.emit()

    def dock_view(self, view: View[Panel] | None) -> None:
        """Show `view` beside the tree, in place of any other. None closes the dock."""
        self._docked_view = view
        self.docked_view_changed.emit()
        if view:
            self.show_page(Page.TREE)
            self.set_active_view(view)

    def enlarge_view(self, view: View[Panel] | None) -> None:
        """Fill the current page with `view`. None restores the page."""
        self.enlarged_view = view
        if view:
            self.set_active_view(view)
        self.page_changed.emit()

    def _on_practice_changed(self) -> None:
        self._update_applicable_views()
        if self.context.selection.is_practising:
            self.show_view(PRACTICE_VIEW)

    def _update_applicable_views(self) -> None:
        """List the views that apply to the current model. While there is none, no view joins the list."""
        session = self.context.session
        fitted_model = session.fitted_model
        views = [view for view in VIEWS if session.satisfies(view.requirement)]
        if fitted_model:
            views = [view for view in views if view.is_applicable(fitted_model)]
        else:
            views = [view for view in views if view in self.applicable_views]
        if PRACTICE_VIEW in views and not self.context.selection.is_practising:
            views.remove(PRACTICE_VIEW)
        if views == self.applicable_views:
            return
        self.applicable_views = views
        if self.enlarged_view and self.enlarged_view not in views:
            self.enlarge_view(None)
        if views and self.active_view not in views:
            self.set_active_view(views[0])
        self.applicable_views_changed.emit()
