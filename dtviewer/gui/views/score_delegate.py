"""Draws the cells of the gain panel."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from dtviewer.gui.common.frame_model import ModelIndex
from dtviewer.gui.common.widgets import collapse_whitespace, ensure_left_to_right
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, derive_font
from dtviewer.gui.views.scores_model import ScoresModel

NAME_INDENT = SPACE_M - CARD_INSET
SCORE_PADDING = SPACE_XS  # at each side of a score
_BAR_HEIGHT = 2
_MIN_DESCRIPTION_CHARS = 16  # a description that would be elided to fewer is left to the tooltip
_LEFT_ALIGNMENT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT_ALIGNMENT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ScoreDelegate(QStyledItemDelegate):
    """Draws a name with its split where that fits, and the scores, with a bar under the one that selects the split."""

    def __init__(self, model: ScoresModel, view: QTableView) -> None:
        super().__init__(model)
        self._model = model
        self._view = view
        self.score_font_scale = 1.0

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """Draw one cell, in bold if it holds the best score or the chosen attribute."""
        colours = get_window_colours()
        candidate = self._model.get_candidate(index.row())
        painter.save()
        if index.row() == self._view.currentIndex().row():
            painter.fillRect(option.rect, QColor(colours.accent_fill))
        text_colour = colours.text if candidate.is_allowed and candidate.splits else colours.disabled_text
        painter.setPen(QColor(text_colour))
        if index.column():
            self._paint_score(painter, option.rect, index)
        else:
            self._paint_name(painter, option.rect, index)
        painter.restore()

    def _paint_name(self, painter: QPainter, cell_rect: QRect, index: ModelIndex) -> None:
        rect = cell_rect.adjusted(NAME_INDENT, 0, 0, 0)
        painter.setFont(derive_font(self._view.font(), is_bold=self._model.is_chosen_split(index.row())))
        name = ensure_left_to_right(collapse_whitespace(index.data()))
        # Only its description tells an extra candidate from its attribute's best one.
        max_width = rect.width() // 2 if self._model.is_extra_candidate(index.row()) else rect.width()
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, max_width)
        painter.drawText(rect, _LEFT_ALIGNMENT, name)

        rect.setLeft(rect.left() + painter.fontMetrics().horizontalAdvance(name) + SPACE_S)
        painter.setFont(derive_font(self._view.font(), scale=SMALL_FONT_SCALE))
        metrics = painter.fontMetrics()
        description = ensure_left_to_right(
            collapse_whitespace(self._model.describe_candidate(index.row(), is_brief=True))
        )
        shown_text = metrics.elidedText(description, Qt.TextElideMode.ElideRight, rect.width())
        has_cut_number = shown_text != description and any(character.isdigit() for character in shown_text)
        if shown_text == description or (len(shown_text) > _MIN_DESCRIPTION_CHARS and not has_cut_number):
            painter.setPen(QColor(get_window_colours().muted_text))
            painter.drawText(rect, _LEFT_ALIGNMENT, shown_text)

    def _paint_score(self, painter: QPainter, cell_rect: QRect, index: ModelIndex) -> None:
        model = self._model
        colours = get_window_colours()
        score_name = model.get_score_name(index.column())
        is_best = model.has_best_score(index.row(), score_name)
        rect = cell_rect.adjusted(0, 0, -SCORE_PADDING, 0)
        painter.setFont(derive_font(self._view.font(), scale=self.score_font_scale, is_bold=is_best, is_tabular=True))
        painter.drawText(rect, _RIGHT_ALIGNMENT, index.data())
        if index == self._view.currentIndex():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.accent))
            painter.drawRoundedRect(QRectF(cell_rect).adjusted(0.5, 0.5, -0.5, -0.5), SPACE_XS, SPACE_XS)
        max_score = model.max_scores[score_name]
        if score_name == model.selection_score_name and max_score > 0 and model.is_revealed(index.row()):
            score = max(0.0, model.get_candidate(index.row()).get_score(score_name))
            fraction = 1.0 if score == max_score else score / max_score  # the logworth of a p-value of 0 is infinite
            bar_width = fraction * (rect.width() - SCORE_PADDING)
            bar_rect = QRectF(rect.right() + 1 - bar_width, rect.bottom() - _BAR_HEIGHT, bar_width, _BAR_HEIGHT)
            bar_colour = colours.accent if is_best else colours.control_border
            painter.fillRect(bar_rect, QColor(bar_colour))
