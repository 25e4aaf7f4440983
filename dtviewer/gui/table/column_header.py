"""The table's column header: a line of names, to which the Data page adds each column's type, role and profile."""

import math

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QFont, QFontMetrics, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QToolTip

from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.gui.common.widgets import collapse_whitespace, format_tooltip
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.icons import compute_icon_size, draw_icon
from dtviewer.gui.style.spacing import SPACE_L, SPACE_S, SPACE_XS
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, derive_font
from dtviewer.gui.table.column_labels import ROLE_LABELS, describe_derivation, get_effective_role, get_type_label
from dtviewer.gui.table.column_profile import ColumnProfile, ColumnProfiler
from dtviewer.gui.table.row_order import SortState
from dtviewer.gui.table.table_model import TableModel
from dtviewer.gui.table.table_view import TableView
from dtviewer.scene.theme import blend_colours

_Alignment = Qt.AlignmentFlag
_ICON_PIXELS = 12  # at a text size of 100%
_HISTOGRAM_HEIGHT_LINES = 1.4
_MAX_BAR_PITCH_LINES = 0.9
_BAR_WIDTH_FRACTION = 0.82  # of the pitch
_BAR_TINT_FRACTION = 0.55
_TARGET_LINE_PIXELS = 2
_RESIZE_HANDLE_PIXELS = 4
_MAX_MEASURED_CHARACTERS = 80


class ColumnHeaderView(QHeaderView):
    """A horizontal header that marks the target, and shows the arrow of a column's menu under the pointer."""

    menu_requested = Signal(int, QPoint)  # the section and the global position

    def __init__(self, session: Session, view: TableView, model: TableModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._session = session
        self._view = view
        self._model = model
        self._hovered_section = -1
        self.is_detailed = False
        self.sort_state: SortState | None = None  # None: file order
        self.profiler = ColumnProfiler(session.jobs, self)
        self.setSectionsClickable(True)
        self.setMouseTracking(True)
        self.setMinimumSectionSize(SPACE_L)
        self.setAccessibleName("Columns")

    def format_caption(self, section: int, available_width: float = math.inf) -> str:
        """Return the column's type and any role other than USED, or only the role if both exceed `available_width`."""
        name = self._model.column_names[section]
        type_label = get_type_label(self._session, name)
        role = get_effective_role(self._session, name)
        if role is Role.USED:
            return type_label
        caption = f"{type_label} · {ROLE_LABELS[role]}"
        is_too_wide = QFontMetrics(self._small_font).horizontalAdvance(caption) > available_width
        return ROLE_LABELS[role] if is_too_wide else caption

    def compute_content_width(self, section: int) -> int:
        """Return the width in pixels, without padding, that fits the column's name and any details."""
        name = self._model.column_names[section]
        title = collapse_whitespace(name[:_MAX_MEASURED_CHARACTERS])
        width = QFontMetrics(self._get_name_font(name)).horizontalAdvance(title) + 1
        if not self.is_detailed:
            return width
        small_metrics = QFontMetrics(self._small_font)
        caption_width = small_metrics.horizontalAdvance(self.format_caption(section)) + 1
        missing_width = small_metrics.horizontalAdvance(_format_missing_count(len(self._model.frame))) + 1
        return max(width, caption_width, missing_width)

    def sizeHint(self) -> QSize:
        """Return the height of the name, and of any details."""
        small_line_height = QFontMetrics(self._small_font).height()
        height = self._name_line_height
        if self.is_detailed:
            height += 2 * small_line_height + self._histogram_height + SPACE_S + SPACE_XS
        return QSize(self.defaultSectionSize(), height)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint the part of the column's header that the pinned target column does not cover."""
        self.paint_column(painter, self._view.get_uncovered_rect(rect), section)

    def paint_column(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint the header of the column at `section` in `rect`. The target is underlined."""
        colours = get_window_colours()
        role = get_effective_role(self._session, self._model.column_names[section])
        is_target = role is Role.TARGET
        painter.save()
        painter.fillRect(rect, QColor(colours.hover if section == self._hovered_section else colours.surface))
        line_rect = QRect(rect)
        line_rect.setTop(rect.bottom() + 1 - (_TARGET_LINE_PIXELS if is_target else 1))
        painter.fillRect(line_rect, QColor(colours.accent if is_target else colours.control_border))
        content_rect = rect.adjusted(self._view.cell_padding, 0, -self._view.cell_padding, 0)
        if content_rect.width() > 0:
            name_rect = QRect(content_rect)
            name_rect.setHeight(self._name_line_height)
            self._paint_name(painter, name_rect, section, role)
            if self.is_detailed:
                self._paint_details(painter, content_rect.adjusted(0, name_rect.height(), 0, 0), section, role)
        painter.restore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Request the column's menu for a left click on its arrow or its details."""
        point = event.position().toPoint()
        section = self.logicalIndexAt(point)
        if section >= 0 and event.button() == Qt.MouseButton.LeftButton and self._is_on_menu_area(section, point):
            self.menu_requested.emit(section, event.globalPosition().toPoint())
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Track the column under the pointer."""
        super().mouseMoveEvent(event)
        self._set_hovered_section(self.logicalIndexAt(event.position().toPoint()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Request the menu of the column under the pointer."""
        section = self.logicalIndexAt(event.pos())
        if section >= 0:
            self.menu_requested.emit(section, event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        """Show a tooltip with the column's full name, display name and caption, and end the hover on leaving."""
        if event.type() in (QEvent.Type.Leave, QEvent.Type.Hide):
            self._set_hovered_section(-1)
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            section = self.logicalIndexAt(event.pos())
            if section >= 0:
                hint = "Click the name to sort, or the arrow to change the type or role."
                name = self._model.column_names[section]
                display_name = self._session.document.config.display_names.get(name, DisplayNames()).column
                derivation = describe_derivation(self._session.document, name)
                tooltip = format_tooltip(name, display_name, self.format_caption(section), *derivation, hint)
                QToolTip.showText(event.globalPos(), tooltip, self)
            return True
        return super().viewportEvent(event)

    @property
    def _small_font(self) -> QFont:
        return derive_font(self.font(), scale=SMALL_FONT_SCALE)

    @property
    def _name_line_height(self) -> int:
        return self.fontMetrics().height() + SPACE_XS

    @property
    def _histogram_height(self) -> int:
        return round(_HISTOGRAM_HEIGHT_LINES * self.fontMetrics().height())

    def _get_name_font(self, name: str) -> QFont:
        if self.is_detailed:
            return derive_font(self.font(), is_bold=True)
        is_target = name == self._session.document.config.target
        return derive_font(self.font(), scale=SMALL_FONT_SCALE, is_bold=is_target)

    def _get_name_colour(self, role: Role) -> str:
        colours = get_window_colours()
        if role is Role.TARGET:
            return colours.accent
        if role is Role.IGNORED:
            return colours.disabled_text
        return colours.text if self.is_detailed else colours.muted_text

    def _is_right_aligned(self, section: int) -> bool:
        return self._model.get_column_type(section) is ColumnType.NUMBER

    def _set_hovered_section(self, section: int) -> None:
        if section != self._hovered_section:
            self._hovered_section = section
            self.viewport().update()

    def _is_on_menu_area(self, section: int, point: QPoint) -> bool:
        """Return whether `point` is on the arrow or the details of `section`, and not on a resize handle."""
        section_rect = QRect(self.sectionViewportPosition(section), 0, self.sectionSize(section), self.height())
        rect = self._view.get_uncovered_rect(section_rect)
        if not rect.left() + _RESIZE_HANDLE_PIXELS < point.x() < rect.right() - _RESIZE_HANDLE_PIXELS:
            return False
        arrow_width = compute_icon_size(self, _ICON_PIXELS) + self._view.cell_padding
        return point.x() > rect.right() - arrow_width or point.y() > self._name_line_height

    def _paint_name(self, painter: QPainter, rect: QRect, section: int, role: Role) -> None:
        """Paint the name, followed by any sort direction and, under the pointer, by the menu's arrow."""
        name = self._model.column_names[section]
        colour = self._get_name_colour(role)
        icon_names = ["chevron-down"] if section == self._hovered_section else []  # from right to left
        if self.sort_state and self.sort_state.column_name == name:
            icon_names.append("arrow-down" if self.sort_state.is_descending else "arrow-up")
        text_rect = QRect(rect)
        icon_size = compute_icon_size(self, _ICON_PIXELS)
        icon_rect = QRect(0, 0, icon_size, icon_size)
        icon_rect.moveCenter(rect.center())
        icon_rect.moveRight(rect.right() + SPACE_XS)
        for icon_name in icon_names:
            draw_icon(painter, icon_name, colour, icon_rect)
            text_rect.setRight(icon_rect.left() - 2)
            icon_rect.translate(-icon_size, 0)
        painter.setFont(self._get_name_font(name))
        self._paint_text(painter, text_rect, collapse_whitespace(name), colour, section)

    def _paint_details(self, painter: QPainter, rect: QRect, section: int, role: Role) -> None:
        """Paint the caption, the histogram and the missing value count, from the top of `rect` down."""
        colours = get_window_colours()
        painter.setFont(self._small_font)
        line_rect = QRect(rect)
        line_rect.setHeight(painter.fontMetrics().height())
        caption_colour = colours.muted_text if role in (Role.USED, Role.IGNORED) else colours.accent
        self._paint_text(painter, line_rect, self.format_caption(section, rect.width()), caption_colour, section)
        profile = self.profiler.profiles.get(self._model.column_names[section])
        if profile is None:
            return
        histogram_rect = QRect(rect.left(), line_rect.bottom() + 1 + SPACE_XS, rect.width(), self._histogram_height)
        self._paint_histogram(painter, histogram_rect, profile, section, role)
        if profile.missing_count:
            line_rect.moveTop(histogram_rect.bottom() + SPACE_XS)
            self._paint_text(painter, line_rect, _format_missing_count(profile.missing_count), colours.warning, section)

    def _paint_text(self, painter: QPainter, rect: QRect, text: str, colour: str, section: int) -> None:
        """Paint `text`, elided to fit `rect` and aligned like the cells of `section`."""
        alignment = _Alignment.AlignRight if self._is_right_aligned(section) else _Alignment.AlignLeft
        elided_text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
        painter.setPen(QColor(colour))
        painter.drawText(rect, alignment | _Alignment.AlignVCenter, elided_text)

    def _paint_histogram(
        self, painter: QPainter, rect: QRect, profile: ColumnProfile, section: int, role: Role
    ) -> None:
        """Paint the bars of `profile` in `rect`, aligned like the cells of `section`."""
        colours = get_window_colours()
        base_colours = {Role.TARGET: colours.accent, Role.IGNORED: colours.control_border}
        colour = blend_colours(colours.surface, base_colours.get(role, colours.muted_text), _BAR_TINT_FRACTION)
        bar_count = max(1, len(profile.bar_heights))
        pitch = min(_MAX_BAR_PITCH_LINES * self.fontMetrics().height(), rect.width() / bar_count)
        bar_width = pitch * _BAR_WIDTH_FRACTION
        left = float(rect.left())
        if self._is_right_aligned(section):
            left = rect.right() + 1 - (bar_count - 1) * pitch - bar_width
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, fraction in enumerate(profile.bar_heights.tolist()):
            if fraction > 0:
                height = max(1, round(fraction * rect.height()))
                bar_rect = QRectF(left + index * pitch, rect.bottom() + 1 - height, bar_width, height)
                painter.fillRect(bar_rect, QColor(colour))


def _format_missing_count(count: int) -> str:
    return f"{count:,} missing"
