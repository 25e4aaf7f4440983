"""The column of buttons that switches between the pages."""

from typing import NamedTuple

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFont, QFontMetrics
from PySide6.QtWidgets import QFrame

from dtviewer.gui.common.buttons import Button
from dtviewer.gui.common.commands import CommandRegistry
from dtviewer.gui.common.widgets import create_column_layout
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant, Surface, set_surface
from dtviewer.gui.style.typography import SMALL_FONT_SCALE
from dtviewer.gui.views.view import Page

_SIDE_MARGIN = 3


class PageLabel(NamedTuple):
    """How a page is named on its button and in the menu."""

    title: str
    icon_name: str
    description: str


PAGE_LABELS = {
    Page.TREE: PageLabel("Tree", "network", "The tree, with the table and each attribute's gain"),
    Page.DATA: PageLabel("Data", "table-2", "The whole table, its columns and its preprocessing steps"),
    Page.RULES: PageLabel("Rules", "list-checks", "A rule for each leaf"),
    Page.EVALUATE: PageLabel("Evaluate", "chart-line", "How well the model predicts rows that it was not trained on"),
    Page.EXPLAIN: PageLabel("Explain", "lightbulb", "Which attributes matter, and why a row gets its prediction"),
    Page.COMPARE: PageLabel("Compare", "columns-2", "A tree against ensembles, and this model beside a pinned one"),
    Page.PLAYGROUND: PageLabel("Playground", "flask-conical", "Overfitting, bias and variance, on points in a plane"),
}


def get_page_command_id(page: Page) -> str:
    """Return the id of the command that shows `page`."""
    return f"go to {page.value}"


class PageRail(QFrame):
    """A button for each page, of which the current one is checked."""

    def __init__(self) -> None:
        super().__init__()
        set_surface(self, Surface.RAIL)
        self.buttons = {
            page: Button(label.title, label.icon_name, ButtonVariant.PAGE) for page, label in PAGE_LABELS.items()
        }
        layout = create_column_layout(*self.buttons.values(), None)
        layout.setContentsMargins(_SIDE_MARGIN, SPACE_S, _SIDE_MARGIN, SPACE_S)
        self.setLayout(layout)
        self.setAccessibleName("Pages")
        self.setFocusProxy(self.buttons[Page.TREE])
        self._update_fonts()

    def bind_commands(self, commands: CommandRegistry) -> None:
        """Connect the buttons to their commands, which must be registered."""
        for page, button in self.buttons.items():
            button.bind_action(commands.actions[get_page_command_id(page)], PAGE_LABELS[page].description)

    def set_page_listed(self, page: Page, *, is_listed: bool) -> None:
        """Show or hide the button of `page`. The rail is as wide as its longest listed title."""
        if self.buttons[page].isVisibleTo(self) != is_listed:
            self.buttons[page].setVisible(is_listed)
            self._update_fonts()

    def changeEvent(self, event: QEvent) -> None:
        """Resize the buttons when the font changes."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._update_fonts()

    def _update_fonts(self) -> None:
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * SMALL_FONT_SCALE)
        titles = [button.text() for button in self.buttons.values() if button.isVisibleTo(self)]
        text_width = max(map(QFontMetrics(font).horizontalAdvance, titles))
        for button in self.buttons.values():
            button.setFont(font)
            button.setFixedWidth(text_width + SPACE_XS + 2)
