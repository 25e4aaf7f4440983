"""What the window shows for an open table: the toolbar, the page buttons, the score, the notes and one page."""

from collections.abc import Callable, Mapping
from functools import cached_property

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QSizePolicy, QStackedWidget, QWidget

from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.commands import CommandRegistry
from dtviewer.gui.common.notes_button import NotesButton
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import create_column_layout, create_row_layout
from dtviewer.gui.layout.page_rail import PageRail
from dtviewer.gui.layout.score_strip import ScoreStrip
from dtviewer.gui.layout.settings_form import SettingsForm
from dtviewer.gui.layout.toolbar import Toolbar
from dtviewer.gui.pages.page_widget import PageWidget
from dtviewer.gui.style.spacing import CARD_GAP
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_card import CardPlacement, ViewCard
from dtviewer.gui.views.view_manager import ViewManager

_MIN_FORM_WIDTH_PIXELS = 364  # at a text size of 100%


class MainView(QWidget):
    """Shows the page that `view_manager` selects, creating it with its entry in `page_factories` on first use."""

    settings_form_toggled = Signal()

    def __init__(
        self,
        view_manager: ViewManager,
        page_factories: Mapping[Page, Callable[[], PageWidget]],
        target_question: QWidget,
        column_actions: ColumnActions,
    ) -> None:
        super().__init__()
        context = view_manager.context
        banner = context.services.banner
        self._view_manager = view_manager
        self._page_factories = page_factories
        self._open_costs_dialog = column_actions.prompt_costs
        self._pages: dict[Page, PageWidget] = {}
        self.is_settings_form_open = False
        self.toolbar = Toolbar(context.session, column_actions)
        self.page_rail = PageRail()
        self.score_strip = ScoreStrip(context.session, context.evaluation_state)
        self.notes_button = NotesButton(banner)
        self._page_stack = QStackedWidget()
        self._page_stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._page_stack.installEventFilter(self)
        content_layout = create_column_layout(
            create_row_layout(self.score_strip, self.notes_button, stretch_item=self.score_strip),
            WidgetHost(lambda: banner),
            target_question,
            self._page_stack,
            stretch_item=self._page_stack,
            spacing=0,
        )
        content_layout.setContentsMargins(CARD_GAP, 0, CARD_GAP, CARD_GAP)
        body_layout = create_row_layout(self.page_rail, content_layout, stretch_item=content_layout, spacing=0)
        self.setLayout(create_column_layout(self.toolbar, body_layout, stretch_item=body_layout, spacing=0))
        view_manager.page_changed.connect(self._show_current_page)
        self._show_current_page()

    @cached_property
    def settings_form(self) -> SettingsForm:
        """The settings form, created on first use."""
        form = SettingsForm(self._view_manager.context.session, self._open_costs_dialog, self)
        form.close_requested.connect(self.toggle_settings_form)
        form.hide()
        return form

    @cached_property
    def enlarged_card(self) -> ViewCard:
        """The card that replaces the page while a view is enlarged, created on first use."""
        card = ViewCard(self._view_manager, CardPlacement.ENLARGED)
        self._page_stack.addWidget(card)
        return card

    def get_page(self, page: Page) -> PageWidget:
        """Return the widget of `page`, creating it on first use."""
        if page not in self._pages:
            self._pages[page] = self._page_factories[page]()
            self._page_stack.addWidget(self._pages[page])
        return self._pages[page]

    def bind_commands(self, commands: CommandRegistry) -> None:
        """Connect the buttons to their commands, which must be registered."""
        self.toolbar.bind_commands(commands)
        self.page_rail.bind_commands(commands)

    def toggle_settings_form(self) -> None:
        """Open the settings form over the right edge of the page, or close it."""
        self.is_settings_form_open = not self.is_settings_form_open
        if self.is_settings_form_open:
            self._position_settings_form()
            self.settings_form.show()
            self.settings_form.setFocus()
        else:
            self._focus_page()
            self.settings_form.hide()
        self.settings_form_toggled.emit()

    def focus_next_pane(self, step: int) -> None:
        """Move the focus by `step` through the toolbar, the page buttons, the page's panes and the settings form."""
        panes: list[QWidget] = [self.toolbar, self.page_rail, *self._list_page_panes()]
        if self.is_settings_form_open:
            panes.append(self.settings_form)
        focused = QApplication.focusWidget()
        current_index = next((index for index, pane in enumerate(panes) if focused and pane.isAncestorOf(focused)), -1)
        panes[(current_index + step) % len(panes)].setFocus(Qt.FocusReason.TabFocusReason)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep the settings form over the page as the page moves or is resized."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move) and self.is_settings_form_open:
            self._position_settings_form()
        return False

    def _position_settings_form(self) -> None:
        page_rect = self._page_stack.geometry()
        min_width = round(_MIN_FORM_WIDTH_PIXELS * compute_text_scale(self))
        side_width = self.get_page(self._view_manager.current_page).side_width
        width = min(page_rect.width(), max(min_width, side_width))
        page_rect.setLeft(page_rect.right() + 1 - width)
        self.settings_form.setGeometry(page_rect)
        self.settings_form.raise_()

    def _list_page_panes(self) -> list[QWidget]:
        if self._view_manager.enlarged_view:
            return [self.enlarged_card]
        return self.get_page(self._view_manager.current_page).list_panes()

    def _focus_page(self) -> None:
        current_widget = self._page_stack.currentWidget()
        if current_widget:
            current_widget.setFocus()

    def _show_current_page(self) -> None:
        enlarged_view = self._view_manager.enlarged_view
        widget: QWidget = self.get_page(self._view_manager.current_page)
        if enlarged_view:
            self.enlarged_card.set_view(enlarged_view)
            widget = self.enlarged_card
        if widget is not self._page_stack.currentWidget():
            keeps_focus = self.page_rail.isAncestorOf(QApplication.focusWidget() or self)
            if not keeps_focus:
                self._page_stack.setFocus()  # or the stack would give it to the new page's first button
            self._page_stack.setCurrentWidget(widget)
            if not keeps_focus:
                self._focus_page()
