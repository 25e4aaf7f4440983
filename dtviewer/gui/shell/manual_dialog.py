"""The dialog that shows the manual from the bundled Markdown files."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QDialog, QWidget

from dtviewer.directories import DOCS_DIRECTORY
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.card import create_divider
from dtviewer.gui.common.widgets import create_column_layout, create_row_layout, set_initial_size
from dtviewer.gui.shell.manual_browser import ManualBrowser
from dtviewer.gui.style.spacing import SPACE_S


class ManualDialog(QDialog):
    """A browser for the manual, which follows only links to local Markdown files."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("dtviewer manual")
        set_initial_size(self, 920, 700)
        self.browser = ManualBrowser()
        self.browser.anchorClicked.connect(self._open_link)
        back_button = create_button("Back", self.browser.backward, icon_name="arrow-left")
        back_button.setEnabled(False)
        self.browser.backwardAvailable.connect(back_button.setEnabled)
        contents_button = create_button("Contents", self.show_page, icon_name="book-open")
        button_layout = create_row_layout(back_button, contents_button, None, margin=SPACE_S)
        self.setLayout(create_column_layout(button_layout, create_divider(), self.browser, spacing=0))
        self.browser.setFocus()

    def show_page(self, name: str = "README.md") -> None:
        """Show and raise the dialog at the page `name`, a path relative to `DOCS_DIRECTORY`."""
        self.show()
        self._open_link(QUrl.fromLocalFile(DOCS_DIRECTORY / name))
        self.raise_()

    def _open_link(self, link: QUrl) -> None:
        page_url = self.browser.source().resolved(link)
        if page_url.isLocalFile() and page_url.path().endswith(".md"):
            self.browser.setSource(page_url, QTextDocument.ResourceType.MarkdownResource)
