"""The table of rules, which draws each condition as a chip and each rate with a bar."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from dtviewer.formatting import elide_middle
from dtviewer.gui.common.frame_model import ModelIndex
from dtviewer.gui.common.widgets import ensure_left_to_right
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_current_theme, get_window_colours
from dtviewer.gui.style.icons import compute_icon_size, draw_icon
from dtviewer.gui.style.spacing import CONTROL_RADIUS, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import set_frameless
from dtviewer.gui.style.typography import compute_text_scale, derive_font
from dtviewer.gui.views.rules_model import LEFT_ALIGNED_COLUMNS, RulesColumn, RulesModel
from dtviewer.scene.charts.bar_charts import get_rate_colour
from dtviewer.scene.theme import get_class_colours
from dtviewer.scene.tree.prediction_style import PredictionStyle

# In the order in which they are shown as the table widens.
_OPTIONAL_COLUMNS = (
    RulesColumn.TEST_RATE,
    RulesColumn.CUMULATIVE_ROWS,
    RulesColumn.CUMULATIVE_TARGET,
    RulesColumn.PREDICTION,
    RulesColumn.LIFT,
    RulesColumn.TEST_ROWS,
    RulesColumn.INTERVAL,
    RulesColumn.NODE,
)
_MUTED_COLUMNS = (RulesColumn.NODE, RulesColumn.INTERVAL)
_MEASURED_ROW_COUNT = 30  # at each end of the table
_MIN_RULE_WIDTH_PIXELS = 250  # that optional columns must leave, at a text size of 100%
_MIN_TABLE_WIDTH_FOR_BARS_PIXELS = 520
_MIN_SPACIOUS_COLUMN_WIDTH_PIXELS = 125  # with this much per column, the columns have more space between them
_BAR_WIDTH_FRACTION = 0.13  # of the table
_BAR_HEIGHT_FRACTION = 0.8  # of a line of text
_BAR_RADIUS_PIXELS = 3
_SORT_ICON_PIXELS = 12
_MAX_CONDITION_COUNT = 40
_MAX_CONDITION_LENGTH = 300
_CHIP_TEXT_FLAGS = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
_CHIP_PADDING_X = CONTROL_RADIUS
_CHIP_PADDING_Y = SPACE_XS // 2


def _get_alignment(column: int) -> Qt.AlignmentFlag:
    horizontal = Qt.AlignmentFlag.AlignLeft if column in LEFT_ALIGNED_COLUMNS else Qt.AlignmentFlag.AlignRight
    return horizontal | Qt.AlignmentFlag.AlignVCenter


def _lay_out_chips(conditions: Sequence[str], max_width: int, metrics: QFontMetrics) -> list[tuple[str, QRect]]:
    """Return the text and the rectangle of a chip for each of `conditions`, wrapped to `max_width`."""
    texts = [
        ensure_left_to_right(elide_middle(condition, _MAX_CONDITION_LENGTH))
        for condition in conditions[:_MAX_CONDITION_COUNT]
    ]
    if len(conditions) > len(texts):
        texts.append(f"+{len(conditions) - len(texts):,} more")
    max_text_width = max(1, max_width - 2 * _CHIP_PADDING_X)
    chips = []
    x = 0
    y = 0
    next_line_y = 0
    for text in texts:
        # A zero-width space lets a name that is too long for a line wrap at its underscores.
        has_long_word = any(metrics.horizontalAdvance(word) > max_text_width for word in text.split(" "))
        wrappable_text = text.replace("_", "_\u200b") if has_long_word else text
        text_size = metrics.boundingRect(QRect(0, 0, max_text_width, 0), _CHIP_TEXT_FLAGS, wrappable_text).size()
        width = min(max_text_width, text_size.width() + 1) + 2 * _CHIP_PADDING_X
        if x and x + width > max_width:
            x = 0
            y = next_line_y
        rect = QRect(x, y, width, text_size.height() + 2 * _CHIP_PADDING_Y)
        chips.append((wrappable_text, rect))
        x += width + SPACE_XS
        next_line_y = max(next_line_y, y + rect.height() + SPACE_XS)
    return chips


def _measure_chips_height(chips: Sequence[tuple[str, QRect]]) -> int:
    return max(rect.y() + rect.height() for _, rect in chips)


class _RulesHeader(QHeaderView):
    """Draws each heading aligned with its cells, and the sorted one in bold with an arrow."""

    def __init__(self, rules_model: RulesModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._model = rules_model
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(1)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + SPACE_M)

    def measure_heading(self, column: int) -> int:
        """Return the width of the heading of `column`, with its arrow if it is the sorted one."""
        is_sorted = column == self._model.sort_column
        metrics = QFontMetrics(derive_font(self.font(), is_bold=is_sorted))
        arrow_width = compute_icon_size(self, _SORT_ICON_PIXELS) + SPACE_XS if is_sorted else 0
        return metrics.horizontalAdvance(self._model.headings[column]) + 1 + arrow_width

    def paintSection(self, painter: QPainter, rect: QRect, column: int) -> None:
        colours = get_window_colours()
        is_sorted = column == self._model.sort_column
        painter.fillRect(rect, QColor(colours.surface))
        painter.fillRect(rect.x(), rect.bottom(), rect.width(), 1, QColor(colours.divider))
        if column not in self._model.headings:
            return
        text_rect = rect.adjusted(SPACE_S, 0, -SPACE_S, 0)
        font = derive_font(self.font(), is_bold=is_sorted)
        text = self._model.headerData(column, Qt.Orientation.Horizontal)
        if is_sorted:
            size = compute_icon_size(self, _SORT_ICON_PIXELS)
            icon_left = text_rect.right() - size
            if column in LEFT_ALIGNED_COLUMNS:
                icon_left = min(icon_left, text_rect.x() + self.measure_heading(column) - size)
            self._draw_arrow(painter, QRect(icon_left, rect.center().y() - size // 2 + 1, size, size))
            text_rect.setRight(icon_left - SPACE_XS + 1)
        painter.setFont(font)
        painter.setPen(QColor(colours.text if is_sorted else colours.muted_text))
        elided_text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, text_rect.width() + 1)
        painter.drawText(text_rect, _get_alignment(column), elided_text)

    def _draw_arrow(self, painter: QPainter, rect: QRect) -> None:
        painter.save()
        if not self._model.is_descending:
            painter.translate(0, 2 * rect.y() + rect.height())
            painter.scale(1, -1)
        draw_icon(painter, "chevron-down", get_window_colours().text, rect)
        painter.restore()


class _RulesDelegate(QStyledItemDelegate):
    """Paints the cells of `table`."""

    def __init__(self, table: "RulesTable") -> None:
        super().__init__(table)
        self._table = table
        self._model = table.rules_model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        colours = get_window_colours()
        column = index.column()
        row = index.row()
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setClipRect(option.rect)
        if is_selected:
            painter.fillRect(option.rect, QColor(colours.accent_fill))
        painter.fillRect(option.rect.x(), option.rect.bottom(), option.rect.width(), 1, QColor(colours.divider))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        rect = option.rect.adjusted(SPACE_S, 0, -SPACE_S, -1)
        if column == RulesColumn.RULE:
            self._paint_chips(painter, rect, row, colours.surface if is_selected else colours.hover)
        else:
            alignment = _get_alignment(column)
            if column == RulesColumn.RATE:
                self._paint_bar(painter, rect.adjusted(self._table.rate_text_width + SPACE_S, 0, 0, 0), row)
                rect.setWidth(self._table.rate_text_width)
                alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.setFont(derive_font(self._table.font(), is_bold=column == RulesColumn.RATE, is_tabular=True))
            painter.setPen(QColor(colours.muted_text if column in _MUTED_COLUMNS else colours.text))
            text = painter.fontMetrics().elidedText(index.data(), Qt.TextElideMode.ElideRight, rect.width() + SPACE_S)
            painter.drawText(rect, alignment | Qt.TextFlag.TextDontClip, text)
        painter.restore()

    def _paint_chips(self, painter: QPainter, rect: QRect, row: int, fill: str) -> None:
        chips = _lay_out_chips(self._model.get_conditions(row), rect.width(), self._table.fontMetrics())
        top = rect.y() + (rect.height() - _measure_chips_height(chips)) // 2
        painter.setFont(self._table.font())
        painter.setBrush(QColor(fill))
        for text, relative_rect in chips:
            chip_rect = relative_rect.translated(rect.x(), top)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.drawRoundedRect(chip_rect, CONTROL_RADIUS, CONTROL_RADIUS)
            painter.setPen(QColor(get_window_colours().text))
            painter.drawText(chip_rect.adjusted(_CHIP_PADDING_X, 0, -_CHIP_PADDING_X, 0), _CHIP_TEXT_FLAGS, text)

    def _paint_bar(self, painter: QPainter, rect: QRect, row: int) -> None:
        """Paint the bar of the rate at `row` in `rect`, and a dashed line at any overall rate."""
        table = self._table
        rate = self._model.get_rate(row)
        if not table.has_bars or math.isnan(rate):
            return
        prediction_style = table.get_prediction_style()
        values = [0.0, rate, prediction_style.overall_value]
        zero_x, rate_x, overall_x = np.interp(values, table.rate_range, (rect.left(), rect.right())).tolist()
        height = _BAR_HEIGHT_FRACTION * table.fontMetrics().height()
        bar_rect = QRectF(min(zero_x, rate_x), QRectF(rect).center().y() - height / 2, abs(rate_x - zero_x), height)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(table.get_bar_colour(row)))
        painter.drawRoundedRect(bar_rect, _BAR_RADIUS_PIXELS, _BAR_RADIUS_PIXELS)
        if prediction_style.has_colour_scale:
            x = math.floor(overall_x) + 0.5
            painter.setPen(QPen(QColor(get_window_colours().muted_text), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(x, rect.top()), QPointF(x, rect.bottom()))


class RulesTable(QTableView):
    """Shows as many columns as fit beside the rules. Only the rows in view are measured."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.rules_model = RulesModel(self)
        self.has_bars = False
        self.rate_text_width = 0
        self.rate_range = (0.0, 1.0)  # the values at the two ends of the bars' track
        self._header = _RulesHeader(self.rules_model)
        self.setHorizontalHeader(self._header)
        self.setModel(self.rules_model)
        self.setItemDelegate(_RulesDelegate(self))
        self.setAccessibleName("Rules")
        set_frameless(self)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.rules_model.modelReset.connect(self._fit_contents)
        self.verticalScrollBar().valueChanged.connect(self._fit_visible_rows)
        self._header.sectionClicked.connect(self._sort_by_column)
        session.display_options_changed.connect(self.viewport().update)

    def get_prediction_style(self) -> PredictionStyle:
        """Return the style of the listed tree's predictions."""
        assert self.rules_model.rule_set, "rules_model.rule_set is None"
        fitted_model = self.rules_model.rule_set.fitted_model
        return PredictionStyle(fitted_model, self._list_class_colours(), get_current_theme(), is_for_table=True)

    def get_bar_colour(self, row: int) -> str:
        """Return the colour of the bar at `row`: that of its side of the overall rate, or else of its class."""
        assert self.rules_model.rule_set, "rules_model.rule_set is None"
        prediction_style = self.get_prediction_style()
        if prediction_style.has_colour_scale:
            return get_rate_colour(prediction_style, self.rules_model.get_rate(row), get_current_theme())
        tree = self.rules_model.rule_set.fitted_model.tree
        return self._list_class_colours()[int(tree.predictions[self.rules_model.get_node(row)])]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the columns and the rows to the new size."""
        super().resizeEvent(event)
        self._fit_contents()

    def scrollTo(self, index: ModelIndex, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        """Measure the rows that will be in view first, or they would push `index` out of it as they grow."""
        row = index.row()
        measured_height = 0
        while row >= 0 and measured_height < self.viewport().height():
            self._fit_row(row)
            measured_height += self.rowHeight(row)
            row -= 1
        self.updateGeometries()
        super().scrollTo(index, hint)

    def changeEvent(self, event: QEvent) -> None:
        """Fit the columns and the rows to a new font."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.model():
            self._fit_contents()

    def _list_class_colours(self) -> list[str]:
        assert self.rules_model.rule_set, "rules_model.rule_set is None"
        model = self.rules_model.rule_set.fitted_model
        custom_colours = self._session.display_options.colours
        return get_class_colours(model.target, model.positive_class, custom_colours, get_current_theme())

    def _sort_by_column(self, column: int) -> None:
        """Sort by `column`, or reverse the order if it is already the sorted one."""
        model = self.rules_model
        if column == model.sort_column:
            model.set_sort_order(column, is_descending=not model.is_descending)
        elif column in model.list_sortable_columns():
            model.set_sort_order(column, is_descending=column not in (RulesColumn.NODE, RulesColumn.PREDICTION))

    def _fit_contents(self) -> None:
        rule_set = self.rules_model.rule_set
        if rule_set is None:
            return
        rates = np.append(rule_set.segments.rates, 0.0)
        low = float(np.nanmin(rates))
        high = float(np.nanmax(rates))
        self.rate_range = (low, high if high > low else 1.0)
        widths = self._compute_column_widths()
        for column in range(self.rules_model.columnCount()):
            self.setColumnHidden(column, column not in widths)
            if column in widths:
                self.setColumnWidth(column, widths[column])
        row_height = self.fontMetrics().height() + 2 * (_CHIP_PADDING_Y + SPACE_S) + 1
        self.verticalHeader().setDefaultSectionSize(row_height)
        self._fit_visible_rows()

    def _measure_cells(self, column: int) -> int:
        """Return the width of the widest text of `column`, among the rows at the two ends of the table."""
        rows = range(self.rules_model.rowCount())
        measured_rows = {*rows[:_MEASURED_ROW_COUNT], *rows[-_MEASURED_ROW_COUNT:]}
        metrics = QFontMetrics(derive_font(self.font(), is_bold=column == RulesColumn.RATE, is_tabular=True))
        return max(metrics.horizontalAdvance(self.rules_model.get_cell_text(row, column)) for row in measured_rows)

    def _compute_column_widths(self) -> dict[int, int]:
        """Return the width of each column that is shown. The rule takes what the others leave."""
        # The scroll bar's width is always reserved, or showing it would change the rows that made it necessary.
        table_width = self.contentsRect().width() - self.verticalScrollBar().sizeHint().width()
        text_scale = compute_text_scale(self)

        self.has_bars = table_width >= _MIN_TABLE_WIDTH_FOR_BARS_PIXELS * text_scale
        is_wide = table_width / len(self.rules_model.headings) >= _MIN_SPACIOUS_COLUMN_WIDTH_PIXELS * text_scale
        padding = 2 * SPACE_S + (SPACE_M if is_wide else 0)

        def measure_column(column: int) -> int:
            return max(self._measure_cells(column), self._header.measure_heading(column)) + padding

        self.rate_text_width = self._measure_cells(RulesColumn.RATE)
        rate_width = measure_column(RulesColumn.RATE)
        if self.has_bars:
            bar_width = round(_BAR_WIDTH_FRACTION * table_width)
            rate_width = max(rate_width, self.rate_text_width + bar_width + 3 * SPACE_S)
        else:
            rate_width = min(rate_width, max(self.rate_text_width + 2 * SPACE_S, table_width // 3))
            self.rate_text_width = rate_width - 2 * SPACE_S
        widths: dict[int, int] = {RulesColumn.ROWS: measure_column(RulesColumn.ROWS), RulesColumn.RATE: rate_width}
        if not self.get_prediction_style().has_colour_scale:  # a purity means nothing without its class
            widths[RulesColumn.PREDICTION] = min(measure_column(RulesColumn.PREDICTION), table_width // 4)
        optional_columns = [*self.rules_model.summary_columns, *_OPTIONAL_COLUMNS]
        if self.get_prediction_style().shows_predicted_class:  # the rate does not imply it
            optional_columns.insert(0, RulesColumn.PREDICTION)
        for column in optional_columns:
            if column in self.rules_model.headings and column not in widths:
                width = measure_column(column)
                if table_width - sum(widths.values()) - width < _MIN_RULE_WIDTH_PIXELS * text_scale:
                    break
                widths[column] = width
        if RulesColumn.NODE in widths and is_wide:  # it is the first column, so it needs no space before it
            widths[RulesColumn.NODE] -= SPACE_M
        widths[RulesColumn.RULE] = max(2 * SPACE_M, table_width - sum(widths.values()))
        return widths

    def _fit_visible_rows(self) -> None:
        """Give each row in view the height of its chips."""
        row = max(0, self.rowAt(0))
        while row < self.rules_model.rowCount() and self.rowViewportPosition(row) < self.viewport().height():
            self._fit_row(row)
            row += 1

    def _fit_row(self, row: int) -> None:
        chips_width = self.columnWidth(RulesColumn.RULE) - 2 * SPACE_S
        chips = _lay_out_chips(self.rules_model.get_conditions(row), chips_width, self.fontMetrics())
        self.setRowHeight(row, _measure_chips_height(chips) + 2 * SPACE_S + 1)
