"""The Data page's list of columns, in which several can be given a role or a type at once."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QShowEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from dtviewer.data.source_table import Role
from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.buttons import Button, attach_menu, create_button, create_icon_button
from dtviewer.gui.common.card import CardHeader
from dtviewer.gui.common.frame_model import ItemDataRole, ModelIndex
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    create_column_layout,
    create_row_layout,
    show_popup_menu,
    with_accessible_name,
)
from dtviewer.gui.pages.column_list_model import ColumnListModel, ListField
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.icons import compute_icon_size, draw_icon
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import set_frameless
from dtviewer.gui.table.column_labels import ROLE_LABELS
from dtviewer.gui.table.column_menus import ColumnMenus

_ARROW_PIXELS = 12  # at a text size of 100%
_TEXT_INSET = SPACE_M - CARD_INSET  # aligns the names with the card's title
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_SelectionFlag = QItemSelectionModel.SelectionFlag
_AddActions = Callable[[QMenu, list[str]], None]


class _FieldDelegate(QStyledItemDelegate):
    """Paints a field of the list. The type and the role have a menu arrow under the pointer."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """Paint the background, any focus mark, any arrow and the text."""
        colours = get_window_colours()
        rect = option.rect
        is_name = index.column() == ListField.NAME
        is_hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, QColor(colours.accent_fill))
        elif is_hovered:
            painter.fillRect(rect, QColor(colours.hover))
        if is_name and self._view.hasFocus() and self._view.currentIndex().row() == index.row():
            painter.fillRect(rect.left(), rect.top(), SPACE_XS // 2, rect.height(), QColor(colours.accent))
        if is_hovered and not is_name:
            size = compute_icon_size(self._view, _ARROW_PIXELS)
            arrow_rect = QRect(rect.right() - size, rect.center().y() + 1 - size // 2, size, size)
            draw_icon(painter, "chevron-down", colours.muted_text, arrow_rect)
        text_rect = rect.adjusted(_TEXT_INSET if is_name else SPACE_XS, 0, -SPACE_XS, 0)
        text = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideMiddle, text_rect.width())
        painter.setPen(index.data(ItemDataRole.ForegroundRole))
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, text)


class ColumnList(QWidget):
    """A searchable list of the document's columns. Its menus act on the selected ones."""

    column_activated = Signal(str)  # the name of the column that became the current one

    def __init__(self, session: Session, column_actions: ColumnActions, column_menus: ColumnMenus) -> None:
        super().__init__()
        self._session = session
        self._column_actions = column_actions
        self._column_menus = column_menus
        self.model = ColumnListModel(session)
        self.type_button = self._create_menu_button("Type", column_menus.add_type_actions)
        self.role_button = self._create_menu_button("Role", column_menus.add_role_actions)
        self.edit_button = create_icon_button("ellipsis", "Edit the selected columns")
        attach_menu(self.edit_button, self._create_menu(column_menus.add_edit_actions))
        self.card_header = CardHeader("Columns", self.edit_button)
        self.search_edit = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search_edit.setAccessibleName("Search columns")
        self.search_edit.setAcceptDrops(False)  # the window handles a dropped file
        self.view = with_accessible_name(QTableView(), "Column list")
        self._configure_view()
        self._no_match_label = PlainTextLabel("No column matches the search.", muted=True)
        self._no_match_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        search_layout = create_row_layout(
            self.search_edit, self.type_button, self.role_button, stretch_item=self.search_edit
        )
        search_layout.setContentsMargins(SPACE_S, SPACE_XS, SPACE_S, SPACE_XS)
        layout = create_column_layout(self.card_header, search_layout, spacing=0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self._no_match_label, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.search_edit)

        self.search_edit.textChanged.connect(self._refresh)
        self.search_edit.installEventFilter(self)
        session.opened.connect(self._reset_state)
        for signal in (session.changed, session.frame_changed, session.model_changed):
            signal.connect(self._refresh)

    @property
    def selected_columns(self) -> list[str]:
        """The names of the selected columns, in table order."""
        item_selection = self.view.selectionModel().selection()
        rows: set[int] = set()
        for index in range(item_selection.count()):
            selection_range = item_selection.at(index)
            rows.update(range(selection_range.top(), selection_range.bottom() + 1))
        return [self.model.column_names[row] for row in sorted(rows)]

    def showEvent(self, event: QShowEvent) -> None:
        """Apply whatever changed while the list was hidden."""
        self._fit_sections()
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        """Resize the rows and the fields when the font changes."""
        if event.type() == QEvent.Type.FontChange:
            self._fit_sections()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle the keys of the search field and of the list."""
        if not isinstance(event, QKeyEvent):
            return False
        if watched is self.view and event.type() == QEvent.Type.ShortcutOverride and event.key() == Qt.Key.Key_Delete:
            event.accept()  # or the window's shortcut would exclude the table's selected rows
            return True
        if event.type() != QEvent.Type.KeyPress or not self.model.column_names:
            return False
        return self._handle_list_key(event.key()) if watched is self.view else self._handle_search_key(event.key())

    def _configure_view(self) -> None:
        view = self.view
        set_frameless(view)
        view.setModel(self.model)
        view.setItemDelegate(_FieldDelegate(view))
        view.setShowGrid(False)
        view.setTabKeyNavigation(False)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        view.verticalHeader().hide()
        view.horizontalHeader().hide()
        view.horizontalHeader().setSectionResizeMode(ListField.NAME, QHeaderView.ResizeMode.Stretch)
        view.installEventFilter(self)
        view.clicked.connect(self._show_field_menu)
        view.customContextMenuRequested.connect(partial(self._show_menu, self._column_menus.add_all_actions))
        view.selectionModel().selectionChanged.connect(self._update_header)
        view.selectionModel().currentRowChanged.connect(self._activate_column)

    def _fit_sections(self) -> None:
        metrics = self.fontMetrics()
        self.view.verticalHeader().setDefaultSectionSize(metrics.height() + SPACE_S)
        text_width = max(map(metrics.horizontalAdvance, (*ROLE_LABELS.values(), "category")))
        for field in (ListField.TYPE, ListField.ROLE):
            self.view.setColumnWidth(field, text_width + SPACE_S + compute_icon_size(self, _ARROW_PIXELS))

    def _create_menu_button(self, text: str, add_actions: _AddActions) -> Button:
        button = create_button(text, tooltip=f"{text} of the selected columns", icon_name="chevron-down")
        button.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # puts the arrow after the text
        return attach_menu(button, self._create_menu(add_actions))

    def _create_menu(self, add_actions: _AddActions) -> QMenu:
        """Return a menu that `add_actions` fills for the selected columns each time that it opens."""
        menu = QMenu(self)

        def fill_menu() -> None:
            menu.clear()
            add_actions(menu, self.selected_columns)

        menu.aboutToShow.connect(fill_menu)
        return menu

    def _show_menu(self, add_actions: _AddActions, viewport_point: QPoint) -> None:
        """Show the actions of `add_actions` for the selected columns, if there are any."""
        if column_names := self.selected_columns:
            menu = QMenu(self)
            add_actions(menu, column_names)
            show_popup_menu(menu, self.view.viewport().mapToGlobal(viewport_point))

    def _show_field_menu(self, index: ModelIndex) -> None:
        """Show the menu of a clicked type or role, unless the click extended the selection."""
        if index.column() != ListField.NAME and len(self.selected_columns) == 1:
            menus = self._column_menus
            add_actions = menus.add_type_actions if index.column() == ListField.TYPE else menus.add_role_actions
            self._show_menu(add_actions, self.view.visualRect(index).bottomLeft())

    def _handle_search_key(self, key: int) -> bool:
        """Move to the first match on Down, or select every match on Enter. Return whether `key` was either."""
        if key != Qt.Key.Key_Down and key not in _ENTER_KEYS:
            return False
        self.view.setFocus()
        self.view.selectRow(0)
        if key in _ENTER_KEYS:
            self.view.selectAll()
        return True

    def _handle_list_key(self, key: int) -> bool:
        """Show the selection's menu on Enter, or exclude the selection on Delete. Return whether `key` was either."""
        if key in _ENTER_KEYS:
            point = self.view.visualRect(self.view.currentIndex()).bottomLeft()
            self._show_menu(self._column_menus.add_all_actions, point)
            return True
        if key == Qt.Key.Key_Delete:
            self._column_actions.assign_role(self.selected_columns, Role.IGNORED)
            return True
        return False

    def _activate_column(self, index: ModelIndex) -> None:
        self.view.viewport().update()  # the focus mark is in another cell than the current one
        if index.isValid():
            self.column_activated.emit(self.model.column_names[index.row()])

    def _reset_state(self) -> None:
        self.model.set_column_names([])
        self.search_edit.clear()

    def _refresh(self) -> None:
        """List the columns that match the search text, keeping the selection and the scroll position."""
        if not self.isVisible():
            return
        column_names = self.model.find_matching_names(self.search_edit.text())
        if column_names != self.model.column_names:
            selected_names = set(self.selected_columns)
            scroll_position = self.view.verticalScrollBar().value()
            self.model.set_column_names(column_names)
            self._select_columns(selected_names)
            self.view.updateGeometries()
            self.view.verticalScrollBar().setValue(scroll_position)
        self.view.setVisible(bool(column_names))
        self._no_match_label.setVisible(not column_names)
        self.view.viewport().update()
        self._update_header()

    def _select_columns(self, column_names: set[str]) -> None:
        """Select those of `column_names` that are listed, with one range for each run of adjacent rows."""
        item_selection = QItemSelection()
        start_row: int | None = None
        for row, name in enumerate([*self.model.column_names, None]):
            if name in column_names and start_row is None:
                start_row = row
            elif name not in column_names and start_row is not None:
                item_selection.select(self.model.index(start_row, 0), self.model.index(row - 1, max(ListField)))
                start_row = None
        self.view.selectionModel().select(item_selection, _SelectionFlag.ClearAndSelect)

    def _update_header(self) -> None:
        """Enable the buttons if there is a selection, and show the most relevant count."""
        document = self._session.document
        selected_count = len(self.selected_columns)
        for button in (self.type_button, self.role_button, self.edit_button):
            button.setEnabled(selected_count > 0)
        caption = f"{len(self.model.column_names):,}"
        if selected_count:
            caption = f"{selected_count:,} of {len(document.columns):,} selected"
        elif self.search_edit.text().strip():
            caption += f" of {len(document.columns):,}"
        elif ignored_count := len({*document.config.ignored_columns, *document.leaking_columns}):
            caption += f" · {ignored_count:,} excluded"
        self.card_header.subtitle_label.setText(caption)
