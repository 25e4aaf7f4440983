"""The layouts and the message row that give every dialog the same margins, spacing and alignment."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QFrame, QLayout, QSizePolicy, QWidget

from dtviewer.gui.common.card import IconLabel
from dtviewer.gui.common.widgets import LayoutItem, PlainTextLabel, create_column_layout, create_row_layout
from dtviewer.gui.style.spacing import SPACE_L, SPACE_M, SPACE_S, SPACE_XL
from dtviewer.gui.style.style_sheet import Surface, set_surface
from dtviewer.gui.style.typography import LARGE_FONT_SCALE

DIALOG_MARGIN = SPACE_XL


def create_dialog_layout(*items: LayoutItem, footer: QWidget | QLayout, stretch_item: LayoutItem = None) -> QBoxLayout:
    """Return a column of `items` above `footer`, which holds the buttons."""
    body_layout = create_column_layout(*items, stretch_item=stretch_item, spacing=SPACE_M)
    return create_column_layout(body_layout, footer, stretch_item=body_layout, margin=DIALOG_MARGIN, spacing=SPACE_L)


def create_heading(title: str, description: str = "") -> QBoxLayout:
    """Return a dialog's `title`, above its muted `description` if it has one."""
    layout = create_column_layout(PlainTextLabel(title, bold=True, font_scale=LARGE_FONT_SCALE))
    if description:
        layout.addWidget(PlainTextLabel(description, muted=True))
    return layout


def create_form_layout() -> QFormLayout:
    """Return an empty form, whose labels are left-aligned and whose fields fill the width on every platform."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(SPACE_M)
    layout.setVerticalSpacing(SPACE_S)
    layout.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


class MessageRow(QFrame):
    """An error or, without `is_error`, a warning, as the banner shows it. It is hidden while it has no text."""

    def __init__(self, *, is_error: bool) -> None:
        super().__init__()
        set_surface(self, Surface.ERROR if is_error else Surface.WARNING)
        icon = IconLabel("circle-alert", "error") if is_error else IconLabel("triangle-alert", "warning")
        self.label = PlainTextLabel()
        self.setLayout(create_row_layout(icon, self.label, stretch_item=self.label, margin=SPACE_S, spacing=SPACE_S))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # must not widen the dialog
        self.hide()

    def set_text(self, text: str) -> None:
        """Show `text`, or hide the row if it is empty."""
        self.label.setText(text)
        self.setVisible(bool(text))
