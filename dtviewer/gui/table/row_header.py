"""The table's row header: each row's number, and how the fit used the row."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from dtviewer.gui.common.widgets import format_tooltip
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, derive_font
from dtviewer.gui.table.round_figures import FigureColumn
from dtviewer.gui.table.table_model import TableModel
from dtviewer.gui.table.table_view import TableView

_Alignment = Qt.AlignmentFlag


class RowHeaderView(QHeaderView):
    """A vertical header of muted, right-aligned row numbers, each followed by any status."""

    def __init__(self, model: TableModel) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._model = model
        self._number_width = 0
        self.figure_columns: list[tuple[FigureColumn, QRect]] = []  # each with its horizontal extent
        self.setSectionsClickable(True)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(1)
        self.setAccessibleName("Rows")

    def fit_width(self, row_count: int) -> None:
        """Set the width to fit the number `row_count`, the model's longest status and any figures of a round."""
        metrics = QFontMetrics(self._small_font)
        self._number_width = metrics.horizontalAdvance(f"{row_count:,}")
        width = SPACE_S + self._number_width + SPACE_XS
        if status := self._model.longest_row_status:
            width += SPACE_S + metrics.horizontalAdvance(status)
        figure_metrics = QFontMetrics(self._figure_font)
        self.figure_columns = []
        for column in self._model.round_figures.columns:
            text_widths = map(figure_metrics.horizontalAdvance, column.widest_texts)
            text_width = max(metrics.horizontalAdvance(column.heading), *text_widths)
            self.figure_columns.append((column, QRect(width, 0, text_width + SPACE_M, 0)))
            width += text_width + SPACE_M
        if self.figure_columns:
            width += SPACE_S
        self.setFixedWidth(width)

    def paint_figures(self, painter: QPainter, rect: QRect, texts: Sequence[str]) -> None:
        """Paint one of `texts` in each figure column of the row `rect`, and the line that parts them from the cells."""
        for (_, extent), text in zip(self.figure_columns, texts, strict=False):
            text_rect = QRect(extent.left(), rect.top(), extent.width(), rect.height())
            painter.drawText(text_rect, _Alignment.AlignRight | _Alignment.AlignVCenter, text)
        if self.figure_columns:
            painter.fillRect(rect.right(), rect.top(), 1, rect.height(), QColor(get_window_colours().control_border))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint the row's number and status, above the line that separates it from the next row."""
        colours = get_window_colours()
        row = int(self._model.row_indices[section])
        painter.fillRect(rect, QColor(colours.surface))
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, QColor(colours.divider))
        painter.setFont(self._small_font)
        painter.setPen(QColor(colours.muted_text))
        number_rect = QRect(rect.left(), rect.top(), SPACE_S + self._number_width, rect.height())
        painter.drawText(number_rect, _Alignment.AlignRight | _Alignment.AlignVCenter, f"{row + 1:,}")
        status_rect = rect.adjusted(number_rect.width() + SPACE_S, 0, 0, 0)
        painter.drawText(status_rect, _Alignment.AlignVCenter, self._model.get_row_status(row))
        round_figures = self._model.round_figures
        painter.setPen(QColor(colours.accent if round_figures.is_current else colours.disabled_text))
        painter.setFont(self._figure_font)
        self.paint_figures(painter, rect, round_figures.format_row(row))

    @property
    def _figure_font(self) -> QFont:
        return derive_font(self.font(), is_tabular=True)

    @property
    def _small_font(self) -> QFont:
        return derive_font(self.font(), scale=SMALL_FONT_SCALE, is_tabular=True)


class FigureHeadings(QWidget):
    """The headings of the figure columns of `row_header`, in the corner of `view`."""

    def __init__(self, view: TableView, row_header: RowHeaderView) -> None:
        super().__init__(view)
        self._view = view
        self._row_header = row_header
        self.setAccessibleName("Figures of the round")
        self.hide()
        view.geometries_updated.connect(self.sync_geometry)

    def sync_geometry(self) -> None:
        """Fill the corner above the row header, or hide if that has no figures."""
        column_header = self._view.horizontalHeader()
        columns = [column for column, _ in self._row_header.figure_columns]
        self.setGeometry(self._row_header.x(), column_header.y(), self._row_header.width(), column_header.height())
        descriptions = [f"{column.heading}: {column.description}" for column in columns]
        self.setToolTip(format_tooltip(*descriptions))
        self.setAccessibleDescription(" ".join(descriptions))
        self.setVisible(bool(columns))
        self.raise_()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the headings just above the rows."""
        colours = get_window_colours()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(colours.control_border))
            painter.setPen(QColor(colours.accent))
            painter.setFont(derive_font(self.font(), scale=SMALL_FONT_SCALE))
            line_height = min(self.height(), painter.fontMetrics().height() + SPACE_S)
            heading_rect = QRect(0, self.height() - line_height, self.width(), line_height)
            headings = [column.heading for column, _ in self._row_header.figure_columns]
            self._row_header.paint_figures(painter, heading_rect, headings)
