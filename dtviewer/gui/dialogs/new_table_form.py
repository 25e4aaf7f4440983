"""The dialog that creates an empty table, for the user to type rows into."""

import re
from collections.abc import Callable

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import create_document
from dtviewer.errors import Error
from dtviewer.gui.common.widgets import with_accessible_name
from dtviewer.gui.dialogs.form import FormDialog


class NewTableForm(FormDialog):
    """Asks for column names, and passes the new document to `on_create`."""

    def __init__(self, parent: QWidget, on_create: Callable[[Document], None]) -> None:
        self.names_edit = with_accessible_name(QPlainTextEdit(tabChangesFocus=True), "Column names")
        self.names_edit.setPlaceholderText("Outlook\nHumidity\nPlay")
        super().__init__(
            parent,
            "New table",
            self.names_edit,
            stretch_item=self.names_edit,
            description="Enter one column name on each line, or paste a header row. The last column is the target.",
            accept_text="Create",
        )
        self._on_create = on_create
        self.submitted.connect(self._create_table)

    def _create_table(self) -> None:
        """Create the document and close, or show why the names are invalid."""
        text = self.names_edit.toPlainText().strip()
        separator_pattern = r"[\n\t]" if re.search(r"[\n\t]", text) else "[,;]"
        column_names = [name for name in re.split(separator_pattern, text) if name.strip()]
        try:
            document = create_document(column_names)
        except Error as error:
            self.show_error(error)
        else:
            self.accept()
            self._on_create(document)
