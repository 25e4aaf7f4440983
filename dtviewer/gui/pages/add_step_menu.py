"""The menu that adds a preprocessing step."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from PySide6.QtWidgets import QMenu, QWidget

from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.document.document import Document
from dtviewer.document.edits.model_constraints import is_model_column
from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import format_menu_text
from dtviewer.gui.pages.column_list import ColumnList
from dtviewer.gui.state.session import Session
from dtviewer.gui.table.column_menus import can_bin_column, can_remove_column, can_set_missing_codes, is_category
from dtviewer.gui.table.table_pane import TablePane

_MAX_LISTED_COLUMNS = 25
_ColumnPredicate = Callable[[Document, str], bool]
_AddItem = Callable[[QMenu, str], object]  # adds the item for a column name to a submenu


class AddStepMenu(QMenu):
    """Lists the kinds of step. Each step on one column has a submenu of the columns that it suits."""

    def __init__(
        self, session: Session, actions: ColumnActions, table_pane: TablePane, column_list: ColumnList, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session = session
        self._column_list = column_list
        self._column_menus = table_pane.column_menus
        self._row_actions = [  # those that need rows
            self.addAction("Com&pute a column…", partial(actions.prompt_computed_column, "")),
            self.addAction("&Filter rows…", partial(actions.prompt_filter, "")),
        ]
        self.addSeparator()
        self._add_submenu("Change the &type of", _can_change_values, self._add_type_menu)
        take_logarithm = partial(actions.set_transform, transform=Transform("log"))
        column_steps: list[tuple[str, _ColumnPredicate, Callable[[str], object]]] = [
            ("Set the &missing-value codes of", can_set_missing_codes, actions.prompt_missing_codes),
            ("Recode and &order", _can_recode, actions.prompt_values),
            ("&Bin", can_bin_column, actions.prompt_bins),
            ("Take the &logarithm of", _is_untransformed_number, take_logarithm),
            ("&Rename", _accept_column, actions.prompt_rename_column),
            ("Remo&ve", can_remove_column, lambda name: actions.remove_columns([name])),
        ]
        for title, is_suitable, run_step in column_steps:
            self._add_submenu(title, is_suitable, partial(_add_column_action, run_step))
        self.addSeparator()
        self._row_actions.append(self.addAction("Add a &column…", actions.prompt_add_column))
        self._row_actions.append(self.addAction("&Add a row", table_pane.add_row))
        self.aboutToShow.connect(self._enable_row_actions)

    def _enable_row_actions(self) -> None:
        for action in self._row_actions:
            action.setEnabled(self._session.satisfies(Requirement.ROWS))

    def _add_submenu(self, title: str, is_suitable: _ColumnPredicate, add_item: _AddItem) -> None:
        submenu = self.addMenu(title)
        submenu.aboutToShow.connect(partial(self._fill_submenu, submenu, is_suitable, add_item))

    def _fill_submenu(self, submenu: QMenu, is_suitable: _ColumnPredicate, add_item: _AddItem) -> None:
        """List the first suitable columns of the column list, starting with the selected ones."""
        for child_menu in submenu.findChildren(QMenu):
            child_menu.deleteLater()
        submenu.clear()
        document = self._session.document
        candidate_names = dict.fromkeys([*self._column_list.selected_columns, *self._column_list.model.column_names])
        suitable_names = (name for name in candidate_names if is_suitable(document, name))
        names = list(islice(suitable_names, _MAX_LISTED_COLUMNS + 1))
        for name in names[:_MAX_LISTED_COLUMNS]:
            add_item(submenu, name)
        if not names:
            submenu.addAction("No column in the list suits this step").setEnabled(False)
        elif len(names) > _MAX_LISTED_COLUMNS:
            submenu.addSeparator()
            submenu.addAction("Search for another column", self._column_list.setFocus)

    def _add_type_menu(self, submenu: QMenu, column_name: str) -> None:
        self._column_menus.add_type_actions(submenu.addMenu(format_menu_text(column_name)), [column_name])


def _add_column_action(run_step: Callable[[str], object], submenu: QMenu, column_name: str) -> None:
    submenu.addAction(format_menu_text(column_name), partial(run_step, column_name))


def _accept_column(_document: Document, _column_name: str) -> bool:
    return True


def _is_untransformed_number(document: Document, column_name: str) -> bool:
    is_number = document.get_column_type(column_name) is ColumnType.NUMBER
    return is_number and column_name not in document.config.transforms and _can_change_values(document, column_name)


def _can_change_values(document: Document, column_name: str) -> bool:
    return not is_model_column(document, column_name)


def _can_recode(document: Document, column_name: str) -> bool:
    return is_category(document, column_name) and _can_change_values(document, column_name)
