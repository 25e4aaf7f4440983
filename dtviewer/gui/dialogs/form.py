"""The base class of dialogs that ask for one change to the document, and the form for a column's name."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.gui.common.widgets import LayoutItem, with_accessible_name
from dtviewer.gui.dialogs.dialog_parts import MessageRow, create_dialog_layout, create_form_layout, create_heading

DocumentChange = Callable[[Document], Document]
_StandardButton = QDialogButtonBox.StandardButton
_MIN_WIDTH_LINES = 28
_MAX_SCREEN_FRACTION = 0.9


class FormDialog(QDialog):
    """`title`, `description` and a column of `items`, above Cancel and a button labelled `accept_text`.

    That button only emits `submitted`, so the form can stay open with an error.
    """

    submitted = Signal()

    def __init__(
        self,
        parent: QWidget,
        title: str,
        *items: LayoutItem,
        stretch_item: LayoutItem = None,
        description: str = "",
        accept_text: str = "Apply",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._error_row = MessageRow(is_error=True)
        self.error_label = self._error_row.label
        self.button_box = QDialogButtonBox(_StandardButton.Ok | _StandardButton.Cancel)
        self.button_box.button(_StandardButton.Ok).setText(accept_text)
        heading = create_heading(title, description)
        self.setLayout(
            create_dialog_layout(heading, *items, self._error_row, footer=self.button_box, stretch_item=stretch_item)
        )
        self.setMinimumWidth(_MIN_WIDTH_LINES * self.fontMetrics().height())
        self.button_box.accepted.connect(self.submitted)
        self.button_box.rejected.connect(self.reject)

    def show_error(self, error: Error) -> None:
        """Show the message of `error` above the buttons."""
        self._error_row.set_text(str(error))
        self.fit_height()

    def clear_error(self) -> None:
        """Hide the error message."""
        self._error_row.set_text("")

    def fit_height(self) -> None:
        """Grow to the height that the content prefers at the current width, as far as the screen allows."""
        layout = self.layout()
        if layout and self.isVisible():
            layout.activate()
            max_height = round(_MAX_SCREEN_FRACTION * self.screen().availableGeometry().height())
            preferred_height = min(layout.totalHeightForWidth(self.width()), max_height)
            self.resize(self.width(), max(self.height(), preferred_height))


class NameForm(FormDialog):
    """Asks for a column's name, starting from `name`."""

    def __init__(self, parent: QWidget, title: str, name: str = "") -> None:
        self.name_edit = with_accessible_name(QLineEdit(name), "Name")
        form_layout = create_form_layout()
        form_layout.addRow("&Name", self.name_edit)
        super().__init__(parent, title, form_layout, accept_text="Rename" if name else "Add")
        self.name_edit.selectAll()
