"""The text view of the manual, which fits Markdown pages to its width and to the theme."""

from typing import Any

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextLength,
    QTextTable,
    QTextTableCellFormat,
)
from PySide6.QtWidgets import QTextBrowser

from dtviewer.directories import DOCS_DIRECTORY
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_L, SPACE_S, SPACE_XL, SPACE_XS
from dtviewer.gui.style.style_sheet import set_frameless

_IMAGE_CHARACTER = "\ufffc"
_LINE_HEIGHT_PERCENT = 125


class ManualBrowser(QTextBrowser):
    """Shows a page of the manual, with its images scaled down to the width at the screen's pixel ratio."""

    def __init__(self) -> None:
        super().__init__()
        self._image_urls: set[QUrl] = set()
        self.setOpenLinks(False)
        self.setAccessibleName("Manual")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # keeps the width constant
        set_frameless(self)
        self.document().setDocumentMargin(SPACE_XL)
        self.sourceChanged.connect(self._format_page)

    def loadResource(self, resource_type: int, name: QUrl | str) -> Any:
        """Return the resource `name`, scaled to fit if it is an image."""
        if resource_type != QTextDocument.ResourceType.ImageResource:
            return super().loadResource(resource_type, name)
        self._image_urls.add(QUrl(name))
        return self._load_image(QUrl(name))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Scale the images to the new width."""
        if event.size().width() != event.oldSize().width():
            for url in self._image_urls:
                self.document().addResource(QTextDocument.ResourceType.ImageResource, url, self._load_image(url))
        super().resizeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        """Recolour the page for a new theme."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._format_page()

    def _load_image(self, url: QUrl) -> QImage:
        image = QImage(DOCS_DIRECTORY / url.path())
        if image.isNull():
            return image
        pixel_ratio = self.devicePixelRatioF()
        width = max(1, min(image.width(), self.viewport().width() - 2 * SPACE_XL))
        image = image.scaledToWidth(round(width * pixel_ratio), Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(pixel_ratio)
        return image

    def _format_page(self) -> None:
        """Apply the theme's spacing, weights and colours, which Qt's Markdown reader does not take from a style."""
        edit_cursor = QTextCursor(self.document())
        edit_cursor.beginEditBlock()  # so that the page is laid out once
        block = self.document().begin()
        while block.isValid():
            _format_block(block)
            self._format_fragments(block)
            block = block.next()
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _format_table(frame)
        edit_cursor.endEditBlock()

    def _format_fragments(self, block: QTextBlock) -> None:
        """Make bold text semibold, as the font has no bold, and colour the links."""
        for text_range in block.textFormats():
            char_format = QTextCharFormat()
            if text_range.format.fontWeight() > QFont.Weight.DemiBold:
                char_format.setFontWeight(QFont.Weight.DemiBold)
            if text_range.format.isAnchor():
                char_format.setForeground(QColor(get_window_colours().accent))
            cursor = QTextCursor(block)
            cursor.setPosition(block.position() + text_range.start)
            cursor.setPosition(cursor.position() + text_range.length, QTextCursor.MoveMode.KeepAnchor)
            cursor.mergeCharFormat(char_format)


def _format_block(block: QTextBlock) -> None:
    """Space out headings, images and lines, and let code wrap."""
    block_format = block.blockFormat()
    has_image = _IMAGE_CHARACTER in block.text()
    if block_format.headingLevel() or has_image:
        block_format.setTopMargin(SPACE_L if block.position() else 0)
        block_format.setBottomMargin(SPACE_S)
    if not has_image:
        block_format.setLineHeight(_LINE_HEIGHT_PERCENT, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
    block_format.setNonBreakableLines(False)
    QTextCursor(block).setBlockFormat(block_format)


def _format_table(table: QTextTable) -> None:
    """Give `table` the page's width, and a line under each row."""
    table_format = table.format()
    table_format.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
    table_format.setBorder(0)
    table_format.setBorderCollapse(True)
    table_format.setCellSpacing(0)
    table_format.setCellPadding(SPACE_XS)
    table_format.setTopMargin(SPACE_S)
    table_format.setBottomMargin(SPACE_S)
    table.setFormat(table_format)
    for row in range(table.rows()):
        for column in range(table.columns()):
            cell_format = QTextTableCellFormat()
            cell_format.setRightPadding(SPACE_L)
            cell_format.setBottomBorder(1)
            cell_format.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
            cell_format.setBottomBorderBrush(QColor(get_window_colours().divider))
            table.cellAt(row, column).setFormat(cell_format)
