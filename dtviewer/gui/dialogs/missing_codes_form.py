"""The form for the numbers that a column uses as codes for a missing value."""

import re
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from dtviewer.document.document import Document
from dtviewer.document.edits.missing_codes import apply_missing_codes
from dtviewer.formatting import format_exact_number, quote_text
from dtviewer.gui.common.widgets import with_accessible_name
from dtviewer.gui.dialogs.dialog_parts import create_form_layout
from dtviewer.gui.dialogs.form import DocumentChange, FormDialog

# Whitespace or a semicolon. A comma separates only before whitespace, a sign or the end, as it may be a decimal mark.
_CODE_SEPARATOR_PATTERN = r",?(?:\s+|$)|;|,(?=-)"


class MissingCodesForm(FormDialog):
    """Asks for the numbers that mean a missing value in `column_name`, starting from the current ones."""

    def __init__(self, parent: QWidget, document: Document, column_name: str) -> None:
        self._column_name = column_name
        numbers = document.pipeline.get_state(document.pipeline.get_id(column_name)).missing_numbers or ()
        decimal_mark = document.get_format(column_name).decimal or "."
        text = " ".join(map(format_exact_number, numbers)).replace(".", decimal_mark)
        self.codes_edit = with_accessible_name(QLineEdit(text, placeholderText="such as -99 999"), "Codes")
        form_layout = create_form_layout()
        form_layout.addRow("&Codes", self.codes_edit)
        description = f"These numbers are read as missing in {quote_text(column_name)}. Put a space between them."
        super().__init__(parent, "Missing-value codes", form_layout, description=description)

    def build_change(self) -> DocumentChange:
        """Return the change that sets the typed codes. It parses them when applied."""
        texts = [text for text in re.split(_CODE_SEPARATOR_PATTERN, self.codes_edit.text()) if text]
        return partial(apply_missing_codes, name=self._column_name, texts=texts)
