"""The menus of roles, types and edits for one or more columns."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from dtviewer.data.source_table import ColumnType, Role
from dtviewer.data.transforms import Transform
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import can_retype_column
from dtviewer.document.edits.model_constraints import is_model_column
from dtviewer.document.edits.model_rebinding import list_target_choices
from dtviewer.formatting import format_count
from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import add_checkable_action
from dtviewer.gui.state.session import Session
from dtviewer.gui.table.column_labels import get_effective_role

_ROLE_MENU_TEXTS = {
    Role.TARGET: "&Target",
    Role.USED: "Attrib&ute",
    Role.IGNORED: "E&xcluded",
    Role.WEIGHT: "&Weight",
    Role.GROUP: "&Group",
    Role.TIME: "T&ime",
}
_TYPE_MENU_TEXTS = {
    ColumnType.NUMBER: "&Number",
    ColumnType.DATE: "&Date",
    ColumnType.DURATION: "Duration",
    ColumnType.CATEGORY: "&Category",
}
_MAX_COMPARED_COLUMNS = 200  # in a larger selection, no role or type is checked


def can_assign_role(document: Document, column_names: list[str], role: Role) -> bool:
    """Return whether `role` can be assigned to `column_names`. Only USED and IGNORED apply to several columns."""
    if document.config.imported_model:
        if role is Role.TARGET:
            return len(column_names) == 1 and column_names[0] in list_target_choices(document)
        if role is Role.USED or any(is_model_column(document, name) for name in column_names):
            return False
    if role in (Role.USED, Role.IGNORED):
        fixed_names = {document.config.target, *document.leaking_columns}
        return any(name not in fixed_names for name in column_names)
    if len(column_names) != 1:
        return False
    column_name = column_names[0]
    if column_name == document.config.target and role is not Role.TARGET:
        return False
    return role is not Role.WEIGHT or document.get_column_type(column_name) is ColumnType.NUMBER


def is_category(document: Document, column_name: str) -> bool:
    """Return whether `column_name` holds categories, which can be recoded and ordered."""
    return document.get_column_type(column_name).base_type is ColumnType.CATEGORY


def can_bin_column(document: Document, column_name: str) -> bool:
    """Return whether `column_name` is numeric, or is the target, whose classes may be numeric codes."""
    if is_model_column(document, column_name):
        return False
    return column_name == document.config.target or document.get_column_type(column_name) is ColumnType.NUMBER


def can_set_missing_codes(document: Document, column_name: str) -> bool:
    """Return whether `column_name` holds numbers that are not durations, and no imported model depends on it."""
    return not is_model_column(document, column_name) and _get_menu_type(document, column_name) is ColumnType.NUMBER


def can_remove_column(document: Document, column_name: str) -> bool:
    """Return whether `column_name` is neither the target nor an input of an imported model."""
    return column_name != document.config.target and not is_model_column(document, column_name)


class ColumnMenus:
    """Fills menus with the actions of `column_actions`, each for a non-empty list of column names."""

    def __init__(self, session: Session, column_actions: ColumnActions) -> None:
        self._session = session
        self._actions = column_actions

    def add_all_actions(self, menu: QMenu, column_names: list[str]) -> None:
        """Add the roles, the types and the edits of `column_names` to `menu`."""
        self.add_role_actions(menu, column_names)
        menu.addSeparator()
        self.add_type_actions(menu, column_names)
        menu.addSeparator()
        self.add_edit_actions(menu, column_names)

    def add_role_actions(self, menu: QMenu, column_names: list[str]) -> None:
        """Add an action for each role to `menu`. A role that all of `column_names` have is checked."""
        document = self._session.document
        current_role = _find_common_value(partial(get_effective_role, self._session), column_names)
        # The document has the role USED for a detected subject id, so only a setting can make it an attribute.
        is_subject_id = current_role is Role.GROUP and document.get_role(column_names[0]) is Role.USED
        for role, text in _ROLE_MENU_TEXTS.items():
            assign_role = partial(self._actions.assign_role, column_names, role)
            if is_subject_id and role is Role.USED:
                assign_role = partial(self._session.update_settings, "Validate rows separately", copies="exact")
            action = add_checkable_action(menu, text, assign_role, is_checked=role is current_role)
            action.setEnabled(can_assign_role(document, column_names, role))

    def add_type_actions(self, menu: QMenu, column_names: list[str]) -> None:
        """Add an action for each type to `menu`. A type that all of `column_names` have is checked."""
        document = self._session.document
        computed_names = list(filter(document.is_computed, column_names))
        is_type_fixed = any(is_model_column(document, name) for name in column_names)
        current_type = _find_common_value(partial(_get_menu_type, document), column_names)
        for column_type, text in _TYPE_MENU_TEXTS.items():
            set_type = partial(self._actions.set_column_type, column_names, column_type)
            action = add_checkable_action(menu, text, set_type, is_checked=column_type is current_type)
            can_retype = all(can_retype_column(document, name, column_type) for name in computed_names)
            action.setEnabled(can_retype and not is_type_fixed)

    def add_edit_actions(self, menu: QMenu, column_names: list[str]) -> None:
        """Add the action that removes `column_names` to `menu`, after the other edits if there is only one column."""
        remove_text = f"Remo&ve {format_count(len(column_names), 'column')}"
        if len(column_names) == 1:
            remove_text = "Remo&ve the column"
            self._add_value_actions(menu, column_names[0])
            menu.addSeparator()
            menu.addAction("&Rename…", partial(self._actions.prompt_rename_column, column_names[0]))
        remove_action = menu.addAction(remove_text, partial(self._actions.remove_columns, column_names))
        remove_action.setEnabled(all(can_remove_column(self._session.document, name) for name in column_names))

    def _add_value_actions(self, menu: QMenu, column_name: str) -> None:
        """Add the edits of the values of `column_name` that suit its type."""
        actions = self._actions
        document = self._session.document
        column_type = document.get_column_type(column_name).base_type
        transform = document.config.transforms.get(column_name)
        is_fixed = is_model_column(document, column_name)
        if document.is_computed(column_name) and not is_fixed:
            menu.addAction("&Edit the expression…", partial(actions.prompt_computed_column, column_name))
        can_recode = column_type is ColumnType.CATEGORY and not is_fixed
        values_text = "Recode, &order and name…" if can_recode else "Display n&ame…"
        menu.addAction(values_text, partial(actions.prompt_values, column_name))
        if self._session.satisfies(Requirement.ROWS):
            menu.addAction("&Filter…", partial(actions.prompt_filter, column_name))
        if can_set_missing_codes(document, column_name):
            menu.addAction("Missing-va&lue codes…", partial(actions.prompt_missing_codes, column_name))
        if can_bin_column(document, column_name):
            menu.addAction("&Bin…", partial(actions.prompt_bins, column_name))
        if transform and transform.is_binning:
            menu.addAction("Re&move the bins", partial(actions.set_transform, column_name, None))
        elif column_type is ColumnType.NUMBER and not is_fixed:
            toggled_transform = None if transform else Transform("log")
            toggle_logarithm = partial(actions.set_transform, column_name, toggled_transform)
            add_checkable_action(menu, "Logarit&hm", toggle_logarithm, is_checked=transform is not None)


def _get_menu_type(document: Document, column_name: str) -> ColumnType:
    """Return the key of `_TYPE_MENU_TEXTS` that stands for the type of `column_name`."""
    input_type = document.table_state.get_input_type(document.pipeline.get_id(column_name))
    return ColumnType.DURATION if input_type.is_duration else input_type.base_type


def _find_common_value(get_value: Callable[[str], object], column_names: list[str]) -> object:
    """Return the value that `get_value` gives for all of `column_names`, or None if they differ or are too many."""
    if len(column_names) > _MAX_COMPARED_COLUMNS:
        return None
    values = set(map(get_value, column_names))
    return values.pop() if len(values) == 1 else None
