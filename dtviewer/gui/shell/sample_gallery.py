"""The welcome screen's sample datasets, as cards with a thumbnail of each one's tree."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from dtviewer.gui.common.widgets import ElidedLabel, PlainTextLabel, create_column_layout, format_tooltip
from dtviewer.gui.shell.tile_button import TileButton
from dtviewer.gui.style.colours import DARK_COLOURS, get_window_colours
from dtviewer.gui.style.spacing import SPACE_M, SPACE_XS
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, compute_text_scale
from dtviewer.sample_datasets import SampleDataset, list_sample_datasets

_MAX_COLUMN_COUNT = 3
_MIN_CARD_WIDTH_PIXELS = 170  # at a text size of 100%
_MIN_THUMBNAIL_HEIGHT_LINES = 3


class SampleGallery(QWidget):
    """A grid with a card for each sample dataset. A click on one calls `open_file`."""

    def __init__(self, open_file: Callable[[Path], None]) -> None:
        super().__init__()
        self.cards: list[TileButton] = []
        self._description_labels: list[_DescriptionLabel] = []
        for sample in list_sample_datasets():
            description_label = _DescriptionLabel(sample.description)
            self._description_labels.append(description_label)
            card = _create_card(sample, description_label)
            card.clicked.connect(partial(open_file, sample.path))
            self.cards.append(card)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(SPACE_M)
        self._column_count = 0
        self._arrange_cards(_MAX_COLUMN_COUNT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Use as many columns as fit."""
        fitting_count = int(self.width() / (_MIN_CARD_WIDTH_PIXELS * compute_text_scale(self)))
        self._arrange_cards(max(1, min(_MAX_COLUMN_COUNT, fitting_count)))

    def _arrange_cards(self, column_count: int) -> None:
        if column_count == self._column_count:
            return
        self._column_count = column_count
        for index, card in enumerate(self.cards):
            row, column = divmod(index, column_count)
            row_start = row * column_count
            self._description_labels[index].row_labels = self._description_labels[row_start : row_start + column_count]
            self._grid.removeWidget(card)
            self._grid.addWidget(card, row, column)
        for column in range(_MAX_COLUMN_COUNT):
            self._grid.setColumnStretch(column, 1 if column < column_count else 0)


class _Thumbnail(QWidget):
    """Draws the thumbnail of `sample` for the current theme, as large as fits."""

    def __init__(self, sample: SampleDataset) -> None:
        super().__init__()
        self._sample = sample
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.MinimumExpanding)

    def sizeHint(self) -> QSize:
        return QSize(0, _MIN_THUMBNAIL_HEIGHT_LINES * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        path = self._sample.get_thumbnail_path(is_dark=get_window_colours() is DARK_COLOURS)
        renderer = QSvgRenderer(str(path))
        renderer.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        with QPainter(self) as painter:
            renderer.render(painter, QRectF(self.rect()))


class _DescriptionLabel(PlainTextLabel):
    """A small, muted label as high as the highest of `row_labels`, so that the titles of a row align."""

    def __init__(self, text: str) -> None:
        super().__init__(text, muted=True, font_scale=SMALL_FONT_SCALE)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.row_labels = [self]

    def heightForWidth(self, width: int) -> int:
        return max(PlainTextLabel.heightForWidth(label, width) for label in self.row_labels)


def _create_card(sample: SampleDataset, description_label: QWidget) -> TileButton:
    card = TileButton(sample.title)
    card.setAccessibleDescription(sample.description)
    card.setToolTip(format_tooltip(sample.credit))
    card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
    thumbnail = _Thumbnail(sample)
    text_layout = create_column_layout(ElidedLabel(sample.title, bold=True), description_label, spacing=0)
    card.setLayout(
        create_column_layout(thumbnail, text_layout, stretch_item=thumbnail, margin=SPACE_M, spacing=SPACE_XS)
    )
    return card
