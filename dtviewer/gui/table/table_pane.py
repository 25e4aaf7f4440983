"""The table pane: which rows are shown and in what order, their caption, and the menus for rows and columns."""

from dataclasses import replace
from functools import partial
from platform import system

import numpy as np
import pandas as pd
from PySide6.QtCore import QEvent, QItemSelectionModel, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QMenu, QTableView, QWidget

from dtviewer.data.encoding.column import Ints, Mask
from dtviewer.data.preprocessing.filtering import compute_filter_mask
from dtviewer.formatting import format_count
from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.buttons import attach_menu, create_button, create_icon_button
from dtviewer.gui.common.card import CardHeader
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.widgets import create_column_layout, show_popup_menu
from dtviewer.gui.state.selection import Selection
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import set_frameless
from dtviewer.gui.table.column_header import ColumnHeaderView
from dtviewer.gui.table.column_menus import ColumnMenus
from dtviewer.gui.table.column_sizer import ColumnSizer
from dtviewer.gui.table.row_header import FigureHeadings, RowHeaderView
from dtviewer.gui.table.row_order import SortState, get_file_order, sort_rows
from dtviewer.gui.table.table_model import TableModel
from dtviewer.gui.table.table_view import TableView
from dtviewer.gui.table.target_column import TargetColumnOverlay

_MAX_PREFERRED_ROWS = 1000
_MAX_GROUPED_ROWS = 10_000  # they are sorted without a job
_MAX_UNSCROLLED_ROWS = 20  # a longer table is expected to need a scroll bar
_PROFILE_LOOKAHEAD_COLUMNS = 10  # on each side of those in view
# In line heights. A smaller pane has tighter rows, or fewer items in its card header.
_MIN_TALL_PANE_LINES = 16
_MIN_WIDE_PANE_LINES = 30


class TablePane(QWidget):
    """The editable table, kept in step with the session's frame and the selection. It does no work while hidden."""

    shape_changed = Signal()  # `preferred_size`
    column_list_requested = Signal()

    def __init__(self, session: Session, selection: Selection, column_actions: ColumnActions) -> None:
        super().__init__()
        self._session = session
        self._selection = selection
        self._column_actions = column_actions
        self.column_menus = ColumnMenus(session, column_actions)
        self.detailed_container: QWidget | None = None  # inside it, the header has each column's details
        self._filter_mask: Mask | None = None  # None: no filter
        self._is_frame_stale = False  # the session's frame changed while the pane was hidden
        self._sorted_rows: Ints | None = None  # None: file order
        self._sorted_frame: pd.DataFrame | None = None  # the frame that `_sorted_rows` is up to date with
        self._measured_frame: pd.DataFrame | None = None
        self._measured_target = ""  # its name is wider, being bold
        self._row_count = 0
        self._painted_cell_state: object = None
        self._last_preferred_size = QSize()
        self.model = TableModel(session)
        self.view = TableView()
        self.header = ColumnHeaderView(session, self.view, self.model)
        self._row_header = RowHeaderView(self.model)
        self._figure_headings = FigureHeadings(self.view, self._row_header)
        self._configure_view()
        self._column_sizer = ColumnSizer(self.view, self.header, self.model)
        self.target_column = TargetColumnOverlay(self.view, self.header, self.model)
        self.card_header = self._create_card_header()
        if system() == "Darwin":  # the key labelled Delete sends Backspace
            delete_shortcut = QShortcut(Qt.Key.Key_Backspace, self.view, context=Qt.ShortcutContext.WidgetShortcut)
            delete_shortcut.activated.connect(lambda: self.set_selected_rows_excluded(is_excluded=True))
        self.setLayout(create_column_layout(self.card_header, self.view, spacing=0))
        self.setFocusProxy(self.view)
        self._connect_signals()

    @property
    def selected_rows(self) -> list[int]:
        """The frame indices of the rows that are selected in the view. There are none while it is hidden."""
        if not self.isVisible():
            return []
        return [row for row_range in self._get_selected_ranges() for row in row_range.tolist()]

    @property
    def preferred_size(self) -> QSize:
        """The least size that shows all columns, and all rows up to `_MAX_PREFERRED_ROWS`."""
        row_count = min(self._row_count, _MAX_PREFERRED_ROWS)
        width = self._row_header.width() + self._column_sizer.min_total_width
        if row_count > _MAX_UNSCROLLED_ROWS:
            width += self.view.verticalScrollBar().sizeHint().width()
        header_height = self.card_header.sizeHint().height() + self.header.sizeHint().height()
        return QSize(width, header_height + row_count * (self.fontMetrics().height() + SPACE_S))

    def showEvent(self, event: QShowEvent) -> None:
        """Choose the header for the current page, and apply whatever changed while the pane was hidden."""
        if not self._session.history:
            return
        is_detailed = self.detailed_container is not None and self.detailed_container.isAncestorOf(self)
        if self.header.is_detailed != is_detailed:
            self.header.is_detailed = is_detailed
            self._measured_frame = None
        self._show_frame()

    def hideEvent(self, event: QHideEvent) -> None:
        """Cancel the pane's jobs, which start again when it is shown."""
        self.header.profiler.cancel_request()
        self.model.round_figures.cancel_request()
        self._session.jobs.cancel_jobs(JobKind.SORT_ROWS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Adapt the row height and the card header to the new size."""
        self._adapt_to_size()

    def changeEvent(self, event: QEvent) -> None:
        """Resize the columns and rows when the font changes."""
        if event.type() == QEvent.Type.FontChange and self._session.history:
            self._measured_frame = None
            self._update_rows()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Share out the new width of the viewport among the columns."""
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._column_sizer.apply_widths()
        return False

    def scroll_to_column(self, column_name: str) -> None:
        """Scroll horizontally until the column `column_name` is in view, if the table has it."""
        if column_name in self.model.column_names:
            first_row = max(0, self.view.rowAt(0))
            self.view.scrollTo(self.model.index(first_row, self.model.column_names.index(column_name)))

    def sort_by_column(self, section: int) -> None:
        """Cycle the column at `section` through ascending, descending and file order."""
        column_name = self.model.column_names[section]
        sort_state = self.header.sort_state
        if sort_state is None or sort_state.column_name != column_name:
            self.header.sort_state = SortState(column_name, is_descending=False)
        elif sort_state.is_descending:
            self.header.sort_state = None
        else:
            self.header.sort_state = SortState(column_name, is_descending=True)
        self._sorted_frame = None
        self._start_sort()

    def add_row(self) -> None:
        """Append an empty row and start editing it. The sort and the selection are cleared, so that it is visible."""
        if not self.view.commit_editor():
            return
        document = self._session.document
        self.header.sort_state = None
        self._sorted_rows = None
        self._session.jobs.cancel_jobs(JobKind.SORT_ROWS)
        self._selection.select_node(0)
        self._selection.select_rows(None)
        self.view.setFocus()
        edits = replace(document.edits, added_row_count=document.edits.added_row_count + 1)
        self._session.apply_change(replace(document, edits=edits), "Add a row")
        self.view.setCurrentIndex(self.model.index(len(self.model.row_indices) - 1, 0))
        self.view.scrollToBottom()
        self.view.edit(self.view.currentIndex())

    def set_selected_rows_excluded(self, *, is_excluded: bool) -> None:
        """Exclude the selected rows from the fit, or include them again."""
        previous_rows = self._session.document.config.excluded_rows
        selected_rows = frozenset(self.selected_rows)
        excluded_rows = previous_rows | selected_rows if is_excluded else previous_rows - selected_rows
        if excluded_rows != previous_rows:
            document = self._session.pin_class_colours().with_settings(excluded_rows=excluded_rows)
            undo_label = "Exclude rows" if is_excluded else "Include rows"
            self._session.apply_change(document, undo_label)

    def create_row_menu(self) -> QMenu:
        """Return the context menu for the selected rows and the current cell."""
        menu = QMenu(self)
        current_index = self.view.currentIndex()
        selected_rows = self.selected_rows
        if selected_rows:
            menu.addAction("&Edit the cell", lambda: self.view.edit(self.view.currentIndex()))
            are_excluded = self._session.document.config.excluded_rows.issuperset(selected_rows)
            count_text = format_count(len(selected_rows), "row")
            text = f"&Include {count_text}" if are_excluded else f"E&xclude {count_text}"
            menu.addAction(text, partial(self.set_selected_rows_excluded, is_excluded=not are_excluded))
        menu.addAction("&Add a row", self.add_row)
        if current_index.isValid():
            submenu_action = menu.addMenu(self.create_column_menu(current_index.column(), menu))
            submenu_action.setText("This &column")
        return menu

    def create_column_menu(self, section: int, parent: QWidget | None = None) -> QMenu:
        """Return the menu for the column at `section`. `parent` defaults to this pane."""
        menu = QMenu(parent or self)
        self.column_menus.add_all_actions(menu, [self.model.column_names[section]])
        menu.addAction("&Sort", partial(self.sort_by_column, section))
        return menu

    def _create_card_header(self) -> CardHeader:
        """Return the row with the table's name, its caption and its buttons."""
        self.selected_only_button = create_button(
            "Selected only", self._update_rows, "Show only the selected rows", icon_name="rows-3"
        )
        self.selected_only_button.setCheckable(True)
        self.selected_only_button.setChecked(True)
        self._filter_button = create_icon_button("funnel", "Filter rows", self._column_actions.prompt_filter)
        self._columns_button = create_icon_button("columns-3", "Columns", self.column_list_requested.emit)
        self.menu = QMenu(self)
        self.menu.addAction("&Columns", self.column_list_requested.emit)
        self.menu.addAction("&Filter rows…", partial(self._column_actions.prompt_filter, ""))
        self.menu.addAction("&Add a row", self.add_row)
        self.menu.addAction("Com&pute a column…", partial(self._column_actions.prompt_computed_column, ""))
        self.menu.addAction("Add a colu&mn…", self._column_actions.prompt_add_column)
        menu_button = attach_menu(create_icon_button("ellipsis", "Columns and rows"), self.menu)
        return CardHeader("", self.selected_only_button, self._filter_button, self._columns_button, menu_button)

    def _configure_view(self) -> None:
        view = self.view
        view.setHorizontalHeader(self.header)
        view.setVerticalHeader(self._row_header)
        view.setModel(self.model)
        view.setAccessibleName("Table")
        set_frameless(view)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setTabKeyNavigation(False)
        view.setCornerButtonEnabled(False)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def _connect_signals(self) -> None:
        view = self.view
        session = self._session

        def sync_row_count() -> None:
            if self._row_count != session.document.row_count:
                self._update_rows()

        def show_row_menu(point: QPoint) -> None:
            menu = self.create_row_menu()
            show_popup_menu(menu, view.viewport().mapToGlobal(point))

        def show_column_menu(section: int, point: QPoint) -> None:
            show_popup_menu(self.create_column_menu(section), point)

        view.customContextMenuRequested.connect(show_row_menu)
        view.selectionModel().selectionChanged.connect(self._trace_selected_row)
        self._selection.traced_sample_changed.connect(self._select_traced_row)
        self.header.sectionClicked.connect(self.sort_by_column)
        self.header.menu_requested.connect(show_column_menu)
        self.header.profiler.profiles_changed.connect(self._repaint_view)
        view.viewport().installEventFilter(self)
        view.geometries_updated.connect(self._request_profiles)
        view.horizontalScrollBar().valueChanged.connect(self._request_profiles)
        view.new_row_requested.connect(self.add_row)
        view.editing_finished.connect(self._update_rows)
        session.commit_callbacks.append(view.commit_editor)
        session.changed.connect(sync_row_count)
        session.opened.connect(self._reset_state)
        session.frame_changed.connect(self._on_frame_changed)
        self._selection.rows_changed.connect(self._update_rows)
        self._selection.attribute_changed.connect(self._follow_worked_column)
        for signal in (
            session.model_settled,
            session.member_settled,
            session.appearance_changed,
            self.model.round_figures.changed,
        ):
            signal.connect(self._refresh_view)

    def _reset_state(self) -> None:
        self.header.sort_state = None
        self.header.profiler.clear_profiles()
        self._session.jobs.cancel_jobs(JobKind.SORT_ROWS)
        self._sorted_rows = None
        self._sorted_frame = None
        self._measured_frame = None
        self._column_sizer.clear_widths()
        self.model.set_frame(None)

    def _on_frame_changed(self) -> None:
        self._is_frame_stale = True
        if self.isVisible():
            self._show_frame()

    def _show_frame(self) -> None:
        """Show the session's frame, and start sorting it if it is new."""
        if self._is_frame_stale:
            self._is_frame_stale = False
            self._filter_mask = compute_filter_mask(self._session.frame, self._session.document.config.pipeline)
        self._update_rows()
        self._start_sort()

    def _start_sort(self) -> None:
        """Start the job that orders the rows by the header's `sort_state`, unless they are in that order."""
        frame = self._session.frame
        sort_state = self.header.sort_state
        if frame is self._sorted_frame or (sort_state is None and self._sorted_rows is None):
            return

        def apply_order(sorted_rows: Ints | None) -> None:
            self._sorted_rows = sorted_rows
            self._sorted_frame = frame
            self._update_rows()

        self._session.jobs.start_job(JobKind.SORT_ROWS, "Sorting", lambda _: sort_rows(frame, sort_state), apply_order)

    def _request_profiles(self) -> None:
        """Request the profiles of the target and of the columns in and near the viewport, if the header shows them."""
        names = self.model.column_names
        if not (self.header.is_detailed and self.isVisible() and names):
            return
        first_section = self.header.logicalIndexAt(0)
        last_section = self.header.logicalIndexAt(min(self.header.width(), self.header.length()) - 1)
        start = max(0, first_section - _PROFILE_LOOKAHEAD_COLUMNS)
        requested_names = names[start : max(first_section, last_section) + 1 + _PROFILE_LOOKAHEAD_COLUMNS]
        if self.model.target_section is not None:
            requested_names.append(names[self.model.target_section])
        self.header.profiler.request_profiles(self.model.frame, requested_names)

    def _adapt_to_size(self) -> None:
        """Set the row height, and choose the items of the card header that fit."""
        line_height = self.fontMetrics().height()
        is_tall = self.height() >= _MIN_TALL_PANE_LINES * line_height
        row_height = line_height + (SPACE_S if is_tall else SPACE_XS)
        if row_height != self._row_header.defaultSectionSize():
            self._row_header.setDefaultSectionSize(row_height)
        is_wide = self.width() >= _MIN_WIDE_PANE_LINES * line_height
        has_selection = self._selection.row_selection is not None
        for widget in (self.card_header.title_label, self._filter_button):
            widget.setVisible(is_wide or not has_selection)
        self.selected_only_button.setVisible(has_selection)
        self.selected_only_button.set_text_visible(is_visible=is_wide)
        self._columns_button.setVisible(is_wide and not self.header.is_detailed)

    def _update_rows(self) -> None:
        """Apply the sort order, the filter and the row selection to the model, and update the caption."""
        if not self.isVisible():
            return
        frame = self._session.frame
        row_selection = self._selection.row_selection
        model = self.model
        row_count = self._session.document.row_count
        self._row_count = row_count
        if self._sorted_rows is not None and len(self._sorted_rows) == row_count:
            row_indices = self._sorted_rows
        else:
            row_indices = get_file_order(row_count)
        model.highlight_mask = None
        model.edits = self._session.frame_edits

        passes_filter = np.ones(row_count, bool)
        if self._filter_mask is not None:
            mask_length = min(row_count, len(self._filter_mask))
            passes_filter[:mask_length] = self._filter_mask[:mask_length]
            is_added_row = row_indices >= len(self._session.document.table.frame)  # these stay visible
            row_indices = row_indices[passes_filter[row_indices] | is_added_row]

        rows_text = format_count(int(passes_filter.sum()), "row")
        columns_text = format_count(len(frame.columns), "column")
        if row_selection:
            selected_rows = row_selection.indices[row_selection.indices < row_count]
            selected_mask = np.zeros(row_count, bool)
            selected_mask[selected_rows] = True
            if self.selected_only_button.isChecked():
                row_indices = row_indices[selected_mask[row_indices]]
            else:
                model.highlight_mask = selected_mask
            caption = f"{passes_filter[selected_rows].sum():,} of {rows_text} {row_selection.description}"
        elif self._filter_mask is None:
            caption = f"{rows_text} · {columns_text}"
        else:
            caption = f"{rows_text} of {row_count:,} · {columns_text}"
        model.highlighted_column_name = self._selection.worked_column_name
        row_indices = self._group_rows(row_indices, model.highlighted_column_name)
        self.card_header.title_label.setText(self._session.document.table.name)
        self.card_header.subtitle_label.setText(caption)
        self._adapt_to_size()

        # Rows must not move while a cell is being edited.
        has_same_columns = frame.columns.equals(model.frame.columns)
        if has_same_columns and (self.view.active_editor or np.array_equal(row_indices, model.row_indices)):
            model.update_frame(frame)
            if not self._are_columns_measured and not self.view.active_editor:
                self._measure_columns()
        else:
            has_new_column = frame.columns[:-1].equals(model.frame.columns)
            self._reset_model(frame, row_indices)
            if has_new_column:
                self.scroll_to_column(frame.columns[-1])
        self._select_traced_row()
        self._refresh_view()

    def _follow_worked_column(self) -> None:
        """Highlight the attribute whose calculation is being revealed, and bring it into view."""
        column_name = self._selection.worked_column_name
        if column_name != self.model.highlighted_column_name:
            self._update_rows()
            if column_name:
                self.scroll_to_column(column_name)

    def _group_rows(self, row_indices: Ints, column_name: str | None) -> Ints:
        """Return `row_indices` in the order of `column_name`, unless it is None or the user has chosen an order."""
        frame = self._session.frame
        if column_name is None or self.header.sort_state or len(row_indices) > _MAX_GROUPED_ROWS:
            return row_indices
        if len(frame) != self._row_count:  # the frame is older than the document
            return row_indices
        listed_rows = frame.filter([column_name]).iloc[row_indices].reset_index(drop=True)
        order = sort_rows(listed_rows, SortState(column_name, is_descending=False))
        return row_indices if order is None else row_indices[order]

    def _reset_model(self, frame: pd.DataFrame, row_indices: Ints) -> None:
        """Show `row_indices` of `frame`, keeping the selected row if it is among them.

        The horizontal scroll position is kept, and so is the vertical one if the row count is unchanged.
        """
        current_index = self.view.currentIndex()
        selected_row = self._selection.traced_row
        if selected_row is None and current_index.isValid() and self.view.selectionModel().hasSelection():
            selected_row = int(self.model.row_indices[current_index.row()])
        matching_positions = row_indices[:0] if selected_row is None else np.flatnonzero(row_indices == selected_row)
        was_selected = self._selection.traced_row is None or self._is_only_selected_row(self._selection.traced_row)
        section = current_index.column()
        has_same_row_count = len(row_indices) == len(self.model.row_indices)
        vertical_position = self.view.verticalScrollBar().value() if has_same_row_count else 0
        horizontal_position = self.view.horizontalScrollBar().value()

        self.model.set_frame(frame, row_indices)
        if self._are_columns_measured:
            self._column_sizer.apply_widths()
        else:
            self._measure_columns()
        if len(matching_positions) and was_selected:
            flags = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows
            self.view.selectionModel().setCurrentIndex(self.model.index(int(matching_positions[0]), section), flags)
        elif self._selection.traced_row is not None and not len(matching_positions):
            self._selection.trace_row(None)
        self.view.updateGeometries()
        self.view.verticalScrollBar().setValue(vertical_position)
        self.view.horizontalScrollBar().setValue(horizontal_position)

    @property
    def _are_columns_measured(self) -> bool:
        has_same_target = self._measured_target == self._session.document.config.target
        return has_same_target and self.model.frame is self._measured_frame

    def _measure_columns(self) -> None:
        self._measured_target = self._session.document.config.target
        self._measured_frame = self.model.frame
        self._column_sizer.measure_columns()

    def _refresh_view(self) -> None:
        """Fit the row header to the current model's statuses, and repaint."""
        if not self.isVisible():
            return
        self.model.sync_fitted_model()
        self.model.round_figures.request_figures()
        self._row_header.fit_width(self._row_count)
        if self.preferred_size != self._last_preferred_size:
            self._last_preferred_size = self.preferred_size
            self.shape_changed.emit()
        # Painting the cells costs as much as painting the tree, and most changes of model do not affect them.
        cell_state = (self.model.cell_state, self._row_header.width())
        if cell_state != self._painted_cell_state:
            self._painted_cell_state = cell_state
            self.view.updateGeometries()
            self._repaint_view()
        self._figure_headings.sync_geometry()
        self._row_header.viewport().update()

    def _repaint_view(self) -> None:
        for view in (self.view, self.header, self._row_header):
            view.viewport().update()
        self.target_column.update()

    def _get_selected_ranges(self) -> list[Ints]:
        """Return the frame indices of each selected range. Qt's list of indexes would have an entry for every cell."""
        item_selection = self.view.selectionModel().selection()
        selection_ranges = [item_selection.at(index) for index in range(item_selection.count())]
        return [
            self.model.row_indices[selection_range.top() : selection_range.bottom() + 1]
            for selection_range in selection_ranges
        ]

    def _select_traced_row(self) -> None:
        """Select and reveal the row that another view has traced, if the pane is visible and lists it."""
        row = self._selection.traced_row
        if row is None or not self.isVisible() or self.view.active_editor or self._is_only_selected_row(row):
            return
        positions = np.flatnonzero(self.model.row_indices == row)
        if len(positions):
            index = self.model.index(int(positions[0]), max(0, self.view.columnAt(0)))
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
            self.view.selectionModel().setCurrentIndex(index, flags)
            self.view.scrollTo(index)

    def _is_only_selected_row(self, row: int) -> bool:
        return [row_range[:2].tolist() for row_range in self._get_selected_ranges()] == [[row]]

    def _trace_selected_row(self) -> None:
        """Show the decision path of the selected row, if exactly one is selected."""
        row_ranges = self._get_selected_ranges()
        selected_count = sum(map(len, row_ranges))
        traced_row = int(row_ranges[0][0]) if selected_count == 1 else None
        self._selection.trace_row(traced_row)
