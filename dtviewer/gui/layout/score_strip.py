"""The model's score, as a few labelled figures above every page."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtviewer.gui.common.widgets import ensure_left_to_right, format_tooltip
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_XL, SPACE_XS
from dtviewer.gui.style.typography import LARGE_FONT_SCALE, SMALL_FONT_SCALE, derive_font
from dtviewer.text.diagnostics.score_summary import ScoreSummary
from dtviewer.text.glossary import format_definitions

_HEIGHT_LINES = 2.0
_WORD_SPACING = SPACE_XS + 2
_EMPTY_SUMMARY = ScoreSummary([], [])


class ScoreStrip(QWidget):
    """Paints the current `ScoreSummary`. The previous one stays, greyed, while the next is computed."""

    def __init__(self, session: Session, evaluation_state: EvaluationState) -> None:
        super().__init__()
        self._session = session
        self._evaluation_state = evaluation_state
        self.summary = _EMPTY_SUMMARY
        self._is_stale = False
        self.setAccessibleName("Score")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        evaluation_state.changed.connect(self._refresh)
        evaluation_state.evaluation_finished.connect(self._on_evaluation_finished)

    def sizeHint(self) -> QSize:
        """Return a height that does not depend on the score, so that the page below never moves."""
        return QSize(0, round(_HEIGHT_LINES * self.fontMetrics().height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the figures from the left, and then as much of the remarks as fits."""
        colours = get_window_colours()
        value_colour = colours.disabled_text if self._is_stale else colours.text
        label_colour = colours.disabled_text if self._is_stale else colours.muted_text
        value_font = derive_font(self.font(), scale=LARGE_FONT_SCALE, is_bold=True)
        detail_font = derive_font(self.font(), scale=SMALL_FONT_SCALE)
        baseline = (self.height() + QFontMetrics(value_font).capHeight()) // 2
        x = SPACE_XS + 2
        with QPainter(self) as painter:

            def draw_text(text: str, font: QFont, colour: str, left: int) -> int:
                """Draw `text` from `left`, elided at the widget's edge, and return where the next text starts."""
                metrics = QFontMetrics(font)
                text = metrics.elidedText(ensure_left_to_right(text), Qt.TextElideMode.ElideRight, self.width() - left)
                painter.setFont(font)
                painter.setPen(QColor(colour))
                painter.drawText(QPointF(left, baseline), text)
                return left + metrics.horizontalAdvance(text) + _WORD_SPACING

            for figure in self.summary.figures:
                x = draw_text(figure.label, self.font(), label_colour, x)
                x = draw_text(figure.value, value_font, value_colour, x)
                if figure.detail:
                    x = draw_text(figure.detail, detail_font, label_colour, x)
                x += SPACE_XL - _WORD_SPACING
            draw_text(" · ".join(self.summary.remarks), self.font(), label_colour, x)

    def _refresh(self) -> None:
        fitted_model = self._session.fitted_model
        summary = self._evaluation_state.score_summary
        if summary:
            self._show_summary(summary)
        elif fitted_model is None:
            self._show_summary(_EMPTY_SUMMARY)
        elif fitted_model.is_preview:
            self._show_summary(ScoreSummary([], ["The top levels are shown while the rest is grown."]))
        else:
            self._is_stale = True
            self.setAccessibleDescription("")
            self.update()

    def _on_evaluation_finished(self) -> None:
        if self._evaluation_state.score_summary is None:  # it failed or was stopped
            self._show_summary(ScoreSummary([], ["There is no score."]))

    def _show_summary(self, summary: ScoreSummary) -> None:
        self.summary = summary
        self._is_stale = False
        figure_texts = [" ".join(filter(None, figure)) for figure in summary.figures]
        text = " · ".join([*figure_texts, *summary.remarks])
        self.setAccessibleDescription(text)
        evaluation = self._evaluation_state.evaluation
        terms = ["Interval"] if evaluation else []
        if evaluation and evaluation.positive_class is not None:
            terms.append("AUC")
        self.setToolTip(format_tooltip(text, summary.description, *format_definitions(terms)))
        self.update()
