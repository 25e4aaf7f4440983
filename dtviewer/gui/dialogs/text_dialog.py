"""A dialog that shows read-only text."""

import html
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLayout, QTextBrowser, QWidget

from dtviewer.gui.common.card import Card
from dtviewer.gui.common.widgets import set_initial_size
from dtviewer.gui.dialogs.dialog_parts import create_dialog_layout, create_heading
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import set_frameless


class TextDialog(QDialog):
    """Shows `text_widget` under `heading`, or under `title` if that is None. It is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str, text_widget: QWidget, heading: QLayout | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        text_widget.setAccessibleName(title)
        set_frameless(text_widget)
        card = Card(text_widget)
        button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        button_box.rejected.connect(self.reject)
        self.setLayout(
            create_dialog_layout(heading or create_heading(title), card, footer=button_box, stretch_item=card)
        )
        button_box.button(QDialogButtonBox.StandardButton.Close).setDefault(True)
        set_initial_size(self, 640, 620)


def show_text_dialog(window: QWidget, title: str, text_widget: QWidget) -> None:
    """Show `text_widget` in a modeless dialog."""
    TextDialog(window, title, text_widget).show()


def create_definition_list(definitions: Mapping[str, str]) -> QTextBrowser:
    """Return a view with a row for each term of `definitions`, beside its definition."""
    rows = [
        f"<tr><td style='font-weight:600'>{html.escape(term)}</td><td>{html.escape(definition)}</td></tr>"
        for term, definition in definitions.items()
    ]
    browser = QTextBrowser()
    browser.document().setDocumentMargin(SPACE_S)
    browser.setHtml(f"<table cellspacing='0' cellpadding='{SPACE_XS}'>{''.join(rows)}</table>")
    return browser
