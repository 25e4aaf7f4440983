"""An ensemble's trees as thumbnails. Only those in view are ever drawn or scored."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from dtviewer.gui.common.frame_model import ROOT_INDEX, ItemDataRole, ModelIndex
from dtviewer.gui.common.widgets import format_tooltip
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import CONTROL_RADIUS, SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import set_frameless
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, derive_font
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.ensemble import EnsembleMember
from dtviewer.model.fitted_model import FittedModel
from dtviewer.scene.charts.forest_charts import format_member_summary, iter_thumbnail_edges
from dtviewer.scene.shapes import Rect

_THUMBNAIL_HEIGHT_LINES = 7
_CARD_MARGIN = SPACE_XS // 2
_NUMBER_ROLE = ItemDataRole.UserRole


class _MemberListModel(QAbstractListModel):
    """A row for each member of the ensemble of `fitted_model`, summarised on demand."""

    fitted_model: FittedModel | None = None  # None unless it is an ensemble

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(_get_members(self.fitted_model))

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        if not self.fitted_model or role not in (ItemDataRole.DisplayRole, ItemDataRole.ToolTipRole, _NUMBER_ROLE):
            return None
        summary = format_member_summary(self.fitted_model, index.row())
        if role == ItemDataRole.DisplayRole:
            return f"{summary.root_name}\n{summary.details}"
        if role == _NUMBER_ROLE:
            return summary.number_text
        noun = "Round" if get_boosted_ensemble(self.fitted_model) else "Tree"
        lines = [f"{noun} {summary.number_text}", f"Root: {summary.root_name}", summary.size_text]
        if summary.round_text:
            lines.append(summary.round_text)
        if summary.oob_score_text:
            lines.append(f"{summary.oob_score_text} out-of-bag")
        return format_tooltip(*lines)


def _get_members(fitted_model: FittedModel | None) -> Sequence[EnsembleMember]:
    """Return the members of the ensemble of `fitted_model`; none if it is None or a single tree."""
    return fitted_model.ensemble.members if fitted_model and fitted_model.ensemble else ()


class _ThumbnailDelegate(QStyledItemDelegate):
    """Draws a member's top levels, its number and its summary."""

    def __init__(self, gallery: "TreeGallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return self._gallery.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        colours = get_window_colours()
        member = _get_members(self._gallery.member_model.fitted_model)[index.row()]
        class_colours = self._gallery.colours
        rect = QRectF(option.rect).adjusted(_CARD_MARGIN, _CARD_MARGIN, -_CARD_MARGIN, -_CARD_MARGIN)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        border_colour = colours.accent if is_selected else colours.divider
        border_width = 2 if is_selected and self._gallery.hasFocus() else 1
        painter.setPen(QPen(QColor(border_colour), border_width))
        painter.setBrush(QColor(colours.accent_fill if is_selected else colours.surface))
        painter.drawRoundedRect(rect, CONTROL_RADIUS, CONTROL_RADIUS)
        rect.adjust(SPACE_S, SPACE_S, -SPACE_S, -SPACE_XS)
        tree_rect = Rect(rect.x(), rect.y(), rect.width(), rect.height() - 2 * option.fontMetrics.height() - SPACE_XS)
        for start, end, class_code, width in iter_thumbnail_edges(member.outline, tree_rect):
            colour = class_colours[class_code] if class_colours else colours.disabled_text
            painter.setPen(QPen(QColor(colour), width))
            painter.drawLine(QLineF(*start, *end))
        font = derive_font(option.font, scale=SMALL_FONT_SCALE)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted_text))
        painter.drawText(rect, Qt.AlignmentFlag.AlignTop, index.data(_NUMBER_ROLE))
        root_name, details = index.data().split("\n")
        for text, colour, is_bold in ((details, colours.muted_text, False), (root_name, colours.text, True)):
            painter.setFont(derive_font(font, is_bold=is_bold))
            painter.setPen(QColor(colour))
            metrics = painter.fontMetrics()
            elided_text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(rect.width()))
            painter.drawText(rect, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter, elided_text)
            rect.adjust(0, 0, 0, -metrics.height())
        painter.restore()


class TreeGallery(QListView):
    """A wrapping grid with a thumbnail for each member of an ensemble."""

    def __init__(self) -> None:
        super().__init__()
        self.member_model = _MemberListModel(self)
        self.colours: list[str] = []
        self.setModel(self.member_model)
        self.setItemDelegate(_ThumbnailDelegate(self))
        self.setAccessibleName("The trees")
        set_frameless(self)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Divide the width equally among as many thumbnails as fit."""
        metrics = self.fontMetrics()
        available_width = self.contentsRect().width() - self.verticalScrollBar().sizeHint().width() - SPACE_XS
        column_count = max(1, available_width // metrics.horizontalAdvance("000 leaves · R² 0.00"))
        thumbnail_height = _THUMBNAIL_HEIGHT_LINES * metrics.height()
        self.setGridSize(QSize(available_width // column_count, thumbnail_height))
        super().resizeEvent(event)

    def set_fitted_model(self, fitted_model: FittedModel | None, colours: list[str]) -> None:
        """Show the members of `fitted_model` in the class `colours`. The list is reset only if they have changed."""
        self.colours = colours
        members = _get_members(fitted_model)
        previous_members = _get_members(self.member_model.fitted_model)
        if members and len(members) == len(previous_members) and members[0] is previous_members[0]:
            return
        self.member_model.beginResetModel()
        self.member_model.fitted_model = fitted_model if members else None
        self.member_model.endResetModel()
