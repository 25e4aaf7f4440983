"""The commands that change the table's columns, rows and filters."""

from dtviewer.gui.commands.context import CommandContext, WorkspaceCommand, are_pages_visible, has_document, has_tree
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.pages.data_page import DataPage
from dtviewer.gui.table.column_menus import is_category
from dtviewer.gui.views.view import Page


def _show_column_list(context: CommandContext) -> None:
    """Go to the Data page, and give the focus to the search field of its column list."""
    context.view_manager.show_page(Page.DATA)
    page = context.main_view.get_page(Page.DATA)
    assert isinstance(page, DataPage), f"page={page!r} is not a DataPage"
    if page.isVisible():
        page.column_list.search_edit.setFocus()
        page.column_list.search_edit.selectAll()


def _add_row(context: CommandContext) -> None:
    """Add a row, on the Data page unless the table is already visible."""
    if not context.table_pane.isVisible():
        context.view_manager.show_page(Page.DATA)
    context.table_pane.add_row()


def _filter_to_selected_node(context: CommandContext) -> None:
    fitted_model = context.session.fitted_model
    assert fitted_model, "session.fitted_model is None"
    context.column_actions.filter_to_node(fitted_model.tree.get_path(context.selection.node))


def _has_categorical_target(context: CommandContext) -> bool:
    return has_document(context) and is_category(context.session.document, context.session.document.config.target)


DATA_COMMANDS = (
    WorkspaceCommand(
        id="columns",
        menu=MenuGroup.COLUMNS,
        text="&Columns",
        shortcut="Ctrl+L",
        run=_show_column_list,
        is_enabled=are_pages_visible,
    ),
    WorkspaceCommand(
        id="add column",
        menu=MenuGroup.COLUMNS,
        text="Add a colu&mn…",
        run=lambda context: context.column_actions.prompt_add_column(),
        is_enabled=has_document,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="compute column",
        menu=MenuGroup.COLUMNS,
        text="Com&pute a column…",
        run=lambda context: context.column_actions.prompt_computed_column(),
        is_enabled=has_document,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="recode target",
        menu=MenuGroup.COLUMNS,
        text="Recode the &target…",
        run=lambda context: context.column_actions.prompt_values(context.session.document.config.target),
        is_enabled=_has_categorical_target,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="add row",
        menu=MenuGroup.ROWS,
        text="&Add a row",
        run=_add_row,
        is_enabled=are_pages_visible,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="exclude rows",
        menu=MenuGroup.ROWS,
        text="E&xclude the selected rows",
        shortcut="Del",
        run=lambda context: context.table_pane.set_selected_rows_excluded(is_excluded=True),
        is_enabled=has_document,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="filter",
        menu=MenuGroup.FILTERS,
        text="&Filter rows…",
        shortcut="Ctrl+Shift+L",
        run=lambda context: context.column_actions.prompt_filter(),
        is_enabled=has_document,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="keep node",
        menu=MenuGroup.FILTERS,
        text="Use only this &node's rows",
        run=_filter_to_selected_node,
        is_enabled=lambda context: has_tree(context) and context.selection.node,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="unfilter",
        menu=MenuGroup.FILTERS,
        text="&Remove the filter",
        run=lambda context: context.column_actions.remove_filters(),
        is_enabled=lambda context: has_document(context) and context.session.document.config.filters,
    ),
)
