"""The surfaces that pages are made of: cards, dividers and empty states."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy, QWidget

from dtviewer.gui.common.widgets import ElidedLabel, PlainTextLabel, create_column_layout, create_row_layout
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.icons import ICON_PIXELS, compute_icon_size, draw_icon
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_S, SPACE_XL, SPACE_XS
from dtviewer.gui.style.style_sheet import Surface, set_surface
from dtviewer.gui.style.typography import LARGE_FONT_SCALE

_EMPTY_STATE_ICON_PIXELS = 32
_EMPTY_STATE_WIDTH_CHARS = 64


def create_frame(surface: Surface, layout: QLayout) -> QFrame:
    """Return a frame that has `layout` and the look of `surface`."""
    frame = QFrame()
    set_surface(frame, surface)
    frame.setLayout(layout)
    return frame


def create_divider(orientation: Qt.Orientation = Qt.Orientation.Horizontal) -> QFrame:
    """Return a line one pixel thick that runs along `orientation`."""
    divider = QFrame()
    set_surface(divider, Surface.DIVIDER)
    if orientation == Qt.Orientation.Horizontal:
        divider.setFixedHeight(1)
    else:
        divider.setFixedWidth(1)
    return divider


class CardHeader(QWidget):
    """A card's first row: `title`, a muted subtitle, and `controls` at the right."""

    def __init__(self, title: str, *controls: QWidget) -> None:
        super().__init__()
        self.title_label = ElidedLabel(title, bold=True, fits_text=True)
        self.subtitle_label = ElidedLabel(muted=True)
        self.controls_layout = create_row_layout(*controls, spacing=0)
        layout = create_row_layout(
            self.title_label,
            self.subtitle_label,
            self.controls_layout,
            stretch_item=self.subtitle_label,
            spacing=SPACE_S,
        )
        layout.setContentsMargins(SPACE_M - CARD_INSET, SPACE_XS, SPACE_XS, 0)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)


class Card(QFrame):
    """A rounded surface with an optional `header` above `body`."""

    def __init__(self, body: QWidget, header: QWidget | None = None) -> None:
        super().__init__()
        set_surface(self, Surface.CARD)
        widgets = [header, body] if header else [body]
        self.setLayout(create_column_layout(*widgets, stretch_item=body, margin=CARD_INSET, spacing=0))
        self.setFocusProxy(body)


class IconLabel(QWidget):
    """Shows the icon `icon_name`, in the `WindowColours` field `colour_role`."""

    def __init__(self, icon_name: str, colour_role: str = "muted_text", base_pixels: int = ICON_PIXELS) -> None:
        super().__init__()
        self._icon_name = icon_name
        self._colour_role = colour_role
        self._base_pixels = base_pixels
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        """Return the icon's size, which follows the text size."""
        size = compute_icon_size(self, self._base_pixels)
        return QSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the icon."""
        with QPainter(self) as painter:
            draw_icon(painter, self._icon_name, getattr(get_window_colours(), self._colour_role), self.rect())


class EmptyState(QWidget):
    """Says why there is nothing to show, with `buttons` for what to do next."""

    def __init__(self, icon_name: str, title: str, message: str, *buttons: QWidget) -> None:
        super().__init__()
        self.title_label = PlainTextLabel(title, bold=True, font_scale=LARGE_FONT_SCALE)
        self.message_label = PlainTextLabel(message, muted=True)
        for label in (self.title_label, self.message_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message_label.setMaximumWidth(_EMPTY_STATE_WIDTH_CHARS * self.fontMetrics().averageCharWidth())
        message_row = create_row_layout(None, self.message_label, None)
        message_row.setStretch(1, 100)
        self.setLayout(
            create_column_layout(
                None,
                create_row_layout(None, IconLabel(icon_name, "disabled_text", _EMPTY_STATE_ICON_PIXELS), None),
                self.title_label,
                message_row,
                create_row_layout(None, *buttons, None, margin=SPACE_S, spacing=SPACE_S),
                None,
                margin=SPACE_XL,
                spacing=SPACE_S,
            )
        )
