"""The welcome screen: a drop area, the recent files and the sample datasets."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QLayout, QWidget

from dtviewer.gui.common.app_heading import AppHeading
from dtviewer.gui.common.buttons import Button
from dtviewer.gui.common.card import IconLabel
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    create_column_layout,
    create_row_layout,
    create_scroll_area,
    wrap_layout,
)
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.shell.recent_files import RecentFileList
from dtviewer.gui.shell.sample_gallery import SampleGallery
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import CARD_RADIUS, SPACE_L, SPACE_M, SPACE_S, SPACE_XL
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.style.typography import LARGE_FONT_SCALE, SMALL_FONT_SCALE, compute_text_scale

# At a text size of 100%. A larger window centres the content.
_MAX_CONTENT_WIDTH_PIXELS = 1440
_MAX_CONTENT_HEIGHT_PIXELS = 900
_FILES_STRETCH = 1
_SAMPLES_STRETCH = 2
_DROP_AREA_STRETCH = 2
_RECENT_FILES_STRETCH = 3
_DROP_ICON_PIXELS = 28
_DROP_BORDER_PIXELS = 1.5
_BUTTON_DESCRIPTIONS = {  # by command id
    "open": "Open a table, a model or a project",
    "paste": "Open the cells or the file on the clipboard",
    "new": "Type a new table",
    "playground": "See overfitting, bias and variance on points that you generate or click",
    "search commands": "Find any command, view or setting",
    "manual": "Open the manual",
}


class WelcomePage(QWidget):
    """Shown, under the banner, until a table is open. A click on a sample or a recent file calls `open_file`.

    The startup commands must be registered in `services`.
    """

    def __init__(self, services: WindowServices, open_file: Callable[[Path], None]) -> None:
        super().__init__()
        self.buttons = {
            "open": Button("Open…", "folder-open", ButtonVariant.PRIMARY),
            "paste": Button("Paste", "clipboard-paste", ButtonVariant.OUTLINE),
            "new": Button("New…", "plus", ButtonVariant.OUTLINE),
            "playground": Button("Playground", "flask-conical"),
            "search commands": Button("Search commands", "search"),
            "manual": Button("Manual", "book-open"),
        }
        for command_id, button in self.buttons.items():
            button.bind_action(services.commands.actions[command_id], _BUTTON_DESCRIPTIONS[command_id])
        self.drop_area = DropArea(self.buttons["open"], self.buttons["paste"], self.buttons["new"])
        self.recent_file_list = RecentFileList(services.jobs, open_file, self.buttons["new"])
        self.sample_gallery = SampleGallery(open_file)
        self._content_layout = self._create_content_layout()
        self._banner_host = WidgetHost(lambda: services.banner)
        scroll_area = create_scroll_area(wrap_layout(self._content_layout))
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(create_column_layout(self._banner_host, scroll_area, stretch_item=scroll_area, spacing=0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Centre the content in the new size."""
        self._update_margins()

    def changeEvent(self, event: QEvent) -> None:
        """Centre the content for a new text size."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.isVisible():
            self._update_margins()

    def _create_content_layout(self) -> QLayout:
        heading = AppHeading()
        header_buttons = [self.buttons[command_id] for command_id in ("playground", "search commands", "manual")]
        header_layout = create_row_layout(heading, *header_buttons, stretch_item=heading)
        files_layout = create_column_layout(ElidedLabel("Your data", bold=True), spacing=SPACE_S)
        files_layout.addWidget(self.drop_area, _DROP_AREA_STRETCH)
        files_layout.addWidget(self.recent_file_list, _RECENT_FILES_STRETCH)
        samples_layout = create_column_layout(
            ElidedLabel("Samples", bold=True), self.sample_gallery, stretch_item=self.sample_gallery, spacing=SPACE_S
        )
        body_layout = create_row_layout(spacing=SPACE_XL)
        body_layout.addLayout(files_layout, _FILES_STRETCH)
        body_layout.addLayout(samples_layout, _SAMPLES_STRETCH)
        return create_column_layout(header_layout, body_layout, stretch_item=body_layout, spacing=SPACE_L)

    def _update_margins(self) -> None:
        """Limit the content to its maximum size, and align the banner with it."""
        text_scale = compute_text_scale(self)
        side_margin = max(SPACE_XL, round(self.width() - text_scale * _MAX_CONTENT_WIDTH_PIXELS) // 2)
        vertical_margin = max(SPACE_L, round(self.height() - text_scale * _MAX_CONTENT_HEIGHT_PIXELS) // 2)
        self._banner_host.setContentsMargins(side_margin, vertical_margin, side_margin, 0)
        self._content_layout.setContentsMargins(side_margin, 0, side_margin, vertical_margin)


class DropArea(QWidget):
    """A dashed frame around `buttons` that marks where to drop a file. The window handles the drop."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.is_highlighted = False
        title = PlainTextLabel("Drop a table or a model here", bold=True, font_scale=LARGE_FONT_SCALE)
        subtitle = PlainTextLabel(
            "CSV, Excel, SPSS, Stata, SAS, Parquet or a project\nskops, LightGBM, XGBoost or PMML",
            muted=True,
            font_scale=SMALL_FONT_SCALE,
        )
        for label in (title, subtitle):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        icon_layout = create_row_layout(None, IconLabel("file-up", "accent", _DROP_ICON_PIXELS), None)
        button_layout = create_row_layout(None, *buttons, None, spacing=SPACE_S)
        text_layout = create_column_layout(title, subtitle)
        self.setLayout(
            create_column_layout(None, icon_layout, text_layout, button_layout, None, margin=SPACE_M, spacing=SPACE_M)
        )

    def set_highlighted(self, *, is_highlighted: bool) -> None:
        """Set whether the area shows that the current drag can be dropped."""
        self.is_highlighted = is_highlighted
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the frame."""
        colours = get_window_colours()
        if self.is_highlighted:
            pen = QPen(QColor(colours.accent), _DROP_BORDER_PIXELS)
            fill = colours.accent_fill
        else:
            pen = QPen(QColor(colours.control_border), _DROP_BORDER_PIXELS, Qt.PenStyle.DashLine)
            fill = colours.surface
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen)
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), CARD_RADIUS, CARD_RADIUS)
