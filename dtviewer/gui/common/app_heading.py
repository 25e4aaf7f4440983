"""The application's icon and name, for the welcome screen and the About dialog."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.gui.common.widgets import ElidedLabel, PlainTextLabel, create_column_layout, create_row_layout
from dtviewer.gui.style.icons import compute_icon_size
from dtviewer.gui.style.spacing import SPACE_M
from dtviewer.gui.style.typography import LARGE_FONT_SCALE

_ICON_PIXELS = 42


class AppHeading(QWidget):
    """The icon, beside `title` and the application's purpose."""

    def __init__(self, title: str = "dtviewer") -> None:
        super().__init__()
        text_layout = create_column_layout(
            PlainTextLabel(title, bold=True, font_scale=LARGE_FONT_SCALE),
            ElidedLabel("Explore decision trees", muted=True),
            spacing=0,
        )
        self.setLayout(create_row_layout(_AppIcon(), text_layout, stretch_item=text_layout, spacing=SPACE_M))


class _AppIcon(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        size = compute_icon_size(self, _ICON_PIXELS)
        return QSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            QSvgRenderer(str(RESOURCES_DIRECTORY / "icon.svg")).render(painter, self.rect())
