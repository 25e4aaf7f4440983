"""A button that offers one column as the target, and shows its distribution."""

from typing import NamedTuple

import pandas as pd
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from dtviewer.data.cells import format_cell
from dtviewer.data.encoding.column import format_label
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.inference.roles import has_class_codes
from dtviewer.data.source_table import ColumnType
from dtviewer.formatting import format_count, format_list, format_percent, format_rounded_number, quote_text
from dtviewer.gui.common.widgets import collapse_whitespace, ensure_left_to_right, format_tooltip
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.typography import SMALL_FONT_SCALE
from dtviewer.gui.table.column_profile import compute_column_profile
from dtviewer.scene.theme import Theme, blend_colours

_MAX_CLASS_BARS = 3
_PADDING_PIXELS = 9
_SPACING_PIXELS = 3
_CORNER_RADIUS_PIXELS = 7
_BAR_RADIUS_PIXELS = 1.5
_PREFERRED_WIDTH_LINES = 12
_MIN_WIDTH_LINES = 3
_HISTOGRAM_BAR_FRACTION = 0.84  # of the pitch
_CLASS_BAR_FRACTION = 0.86  # of the line height
_HISTOGRAM_TINT_FRACTION = 0.6
_CLASS_BAR_TINT_FRACTION = 0.28  # light enough to read the label on it
_HOVER_TINT_FRACTION = 0.07
_BEST_GUESS_TEXT = "Best guess"


class Distribution(NamedTuple):
    """The bars of a column's chart, with its text."""

    bar_lengths: list[float]  # a histogram's, as fractions of the largest, or each class's fraction of the rows
    class_labels: list[str]  # one for each bar; none for a histogram
    caption: str


def compute_distribution(series: pd.Series) -> Distribution:
    """Return the histogram of `series`, or its most frequent classes if it would be predicted as classes."""
    present = series.dropna()
    if present.empty:
        return Distribution([], [], "No values")
    if get_column_type(series) is ColumnType.CATEGORY or has_class_codes(series):
        fractions = present.value_counts(normalize=True)
        caption = format_count(int((fractions > 0).sum()), "class", "classes")
        largest = fractions[fractions > 0].iloc[:_MAX_CLASS_BARS]
        return Distribution(largest.tolist(), list(map(format_label, largest.index)), caption)
    format_value = format_rounded_number if series.dtype.kind in "iuf" else format_cell
    caption = f"{format_value(present.min())} to {format_value(present.max())}"
    return Distribution(compute_column_profile(series).bar_heights.tolist(), [], caption)


class TargetCard(QAbstractButton):
    """A card with a column's name and distribution. That of the best guess is labelled and outlined."""

    def __init__(self, *, is_best_guess: bool) -> None:
        super().__init__()
        self.column_name = ""
        self._is_best_guess = is_best_guess
        self._distribution: Distribution | None = None  # None while it is being computed
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def show_column(self, name: str, distribution: Distribution | None) -> None:
        """Show the column `name`, and describe it for tooltips and screen readers."""
        self.column_name = name
        self._distribution = distribution
        sentences = [f"{_BEST_GUESS_TEXT}."] if self._is_best_guess else []
        if distribution:
            sentences.append(_describe_distribution(distribution))
        self.setAccessibleName(f"Predict {name}")
        self.setAccessibleDescription(" ".join(sentences))
        self.setToolTip(format_tooltip(f"Predict {quote_text(name)}.", self.accessibleDescription()))
        self.update()

    def sizeHint(self) -> QSize:
        """Return the size of a name, a chart and a caption."""
        line_height = self.fontMetrics().height()
        text_height = line_height + (_MAX_CLASS_BARS + 1) * self._small_line_height
        return QSize(_PREFERRED_WIDTH_LINES * line_height, text_height + 2 * (_PADDING_PIXELS + _SPACING_PIXELS))

    def minimumSizeHint(self) -> QSize:
        """Return a narrow size, so that the cards never widen the window."""
        return QSize(_MIN_WIDTH_LINES * self.fontMetrics().height(), self.sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Click on Enter, as well as on Space."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the frame, the name, the chart and the caption."""
        theme = get_current_theme()
        content_rect = QRectF(self.rect()).adjusted(
            _PADDING_PIXELS, _PADDING_PIXELS, -_PADDING_PIXELS, -_PADDING_PIXELS
        )
        name_rect = QRectF(content_rect)
        name_rect.setHeight(self.fontMetrics().height())
        caption_rect = QRectF(content_rect)
        caption_rect.setTop(content_rect.bottom() - self._small_line_height)
        chart_rect = QRectF(content_rect)
        chart_rect.setTop(name_rect.bottom() + _SPACING_PIXELS)
        chart_rect.setBottom(caption_rect.top() - _SPACING_PIXELS)
        bold_font = QFont(self.font())
        bold_font.setBold(True)
        small_font = QFont(self.font())
        small_font.setPointSizeF(small_font.pointSizeF() * SMALL_FONT_SCALE)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_frame(painter, theme)
            painter.setFont(bold_font)
            _paint_text(painter, name_rect, self.column_name, theme.foreground)
            painter.setFont(small_font)
            if self._is_best_guess:
                caption_rect = _paint_trailing_text(painter, caption_rect, _BEST_GUESS_TEXT, theme.accent)
            if self._distribution:
                _paint_text(painter, caption_rect, self._distribution.caption, theme.muted_foreground)
                paint_chart = _paint_class_bars if self._distribution.class_labels else _paint_histogram
                paint_chart(painter, chart_rect, self._distribution, theme)

    @property
    def _small_line_height(self) -> int:
        return round(self.fontMetrics().height() * SMALL_FONT_SCALE)

    def _paint_frame(self, painter: QPainter, theme: Theme) -> None:
        """Paint the card's background, with a thicker border if it has the focus."""
        is_active = self.underMouse() or self.hasFocus()
        border_width = 2.5 if self.hasFocus() else 1.0
        border_colour = theme.accent if is_active or self._is_best_guess else theme.edge
        fill_colour = blend_colours(theme.card_fill, theme.accent, _HOVER_TINT_FRACTION if is_active else 0.0)
        painter.setPen(QPen(QColor(border_colour), border_width))
        painter.setBrush(QColor(fill_colour))
        inset = border_width / 2
        frame_rect = QRectF(self.rect()).adjusted(inset, inset, -inset, -inset)
        painter.drawRoundedRect(frame_rect, _CORNER_RADIUS_PIXELS, _CORNER_RADIUS_PIXELS)


def _describe_distribution(distribution: Distribution) -> str:
    """Return `distribution` as a sentence."""
    classes = zip(distribution.class_labels, distribution.bar_lengths, strict=False)
    class_texts = [f"{quote_text(label)} {format_percent(fraction)}" for label, fraction in classes]
    return f"{distribution.caption}: {format_list(class_texts)}." if class_texts else f"{distribution.caption}."


def _paint_text(painter: QPainter, rect: QRectF, text: str, colour: str) -> None:
    """Paint `text` on one line at the left of `rect`, elided to fit."""
    line = ensure_left_to_right(collapse_whitespace(text))
    painter.setPen(QColor(colour))
    elided_line = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, int(rect.width()))
    painter.drawText(rect, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, elided_line)


def _paint_trailing_text(painter: QPainter, rect: QRectF, text: str, colour: str) -> QRectF:
    """Paint `text` at the right of `rect`, and return the part of `rect` that remains."""
    painter.setPen(QColor(colour))
    painter.drawText(rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
    return rect.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(text) - _SPACING_PIXELS, 0)


def _paint_bar(painter: QPainter, rect: QRectF, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(rect, _BAR_RADIUS_PIXELS, _BAR_RADIUS_PIXELS)


def _paint_histogram(painter: QPainter, rect: QRectF, distribution: Distribution, theme: Theme) -> None:
    """Paint a vertical bar for each bin that has rows."""
    colour = blend_colours(theme.card_fill, theme.accent, _HISTOGRAM_TINT_FRACTION)
    for index, length in enumerate(distribution.bar_lengths):
        if length:
            pitch = rect.width() / len(distribution.bar_lengths)
            height = max(1.0, length * rect.height())
            left = rect.left() + index * pitch
            _paint_bar(painter, QRectF(left, rect.bottom() - height, _HISTOGRAM_BAR_FRACTION * pitch, height), colour)


def _paint_class_bars(painter: QPainter, rect: QRectF, distribution: Distribution, theme: Theme) -> None:
    """Paint a horizontal bar for each class, under its label and percentage."""
    colour = blend_colours(theme.card_fill, theme.accent, _CLASS_BAR_TINT_FRACTION)
    pitch = rect.height() / _MAX_CLASS_BARS
    for index, (label, fraction) in enumerate(zip(distribution.class_labels, distribution.bar_lengths, strict=True)):
        line_rect = QRectF(rect.left(), rect.top() + index * pitch, rect.width(), pitch)
        inset = pitch * (1 - _CLASS_BAR_FRACTION) / 2
        bar_rect = line_rect.adjusted(0, inset, 0, -inset)
        bar_rect.setWidth(max(1.0, fraction * rect.width()))
        _paint_bar(painter, bar_rect, colour)
        label_rect = _paint_trailing_text(painter, line_rect, format_percent(fraction), theme.muted_foreground)
        _paint_text(painter, label_rect.adjusted(_SPACING_PIXELS, 0, 0, 0), label, theme.foreground)
