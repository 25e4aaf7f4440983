"""The commands for presentation mode, the pages, the pane layout and the keyboard focus."""

from dtviewer.gui.commands.context import WorkspaceCommand, are_pages_visible, has_document
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.preferences import TablePosition
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.layout.page_rail import PAGE_LABELS, get_page_command_id
from dtviewer.gui.views.view import Page


def _create_page_command(page: Page, page_number: int) -> WorkspaceCommand:
    return WorkspaceCommand(
        id=get_page_command_id(page),
        menu=MenuGroup.PAGES,
        text=PAGE_LABELS[page].title,
        shortcut=f"Alt+{page_number}",
        run=lambda context: context.view_manager.show_page(page),
        is_enabled=are_pages_visible,
        is_checked=lambda context: context.view_manager.current_page is page,
        requirement=Requirement.GROWN_MODEL if page is Page.PLAYGROUND else Requirement.NONE,
    )


def _create_next_view_command(text: str, shortcut: str, *pages: Page) -> WorkspaceCommand:
    """Return the command that goes to the first of `pages`, and when repeated through the views of them all."""
    return WorkspaceCommand(
        id=f"next {pages[0].value} view",
        menu=MenuGroup.VIEWS,
        text=text,
        shortcut=shortcut,
        run=lambda context: context.view_manager.show_next_view(pages),
        is_enabled=has_document,
    )


def _create_table_position_command(position: TablePosition, text: str) -> WorkspaceCommand:
    return WorkspaceCommand(
        id=f"table {position.value}",
        menu=MenuGroup.TABLE_POSITION,
        text=text,
        run=lambda context: context.tree_page.set_table_position(position),
        is_enabled=are_pages_visible,
        is_checked=lambda context: context.services.preferences.table_position is position,
    )


PANE_COMMANDS = (
    WorkspaceCommand(
        id="present",
        menu=MenuGroup.PRESENTATION,
        text="Pre&sent",
        shortcut="F11; Ctrl+Shift+F",
        run=lambda context: context.presentation.toggle_presentation(),
        is_enabled=has_document,
        is_checked=lambda context: context.presentation.is_presenting,
    ),
    WorkspaceCommand(
        id="reset layout",
        menu=MenuGroup.LAYOUT,
        text="Reset the la&yout",
        run=lambda context: context.tree_page.reset_layout(),
        is_enabled=are_pages_visible,
    ),
    _create_table_position_command(TablePosition.AUTOMATIC, "&Automatic table position"),
    _create_table_position_command(TablePosition.BESIDE, "Table &beside the tree"),
    _create_table_position_command(TablePosition.BELOW, "Table be&low the tree"),
    *(_create_page_command(page, page_number) for page_number, page in enumerate(Page, 1)),
    _create_next_view_command("Next view of the &split", "Ctrl+1", Page.TREE),
    _create_next_view_command("Next &evaluation chart", "Ctrl+2", Page.EVALUATE),
    _create_next_view_command("Rules, or the next e&xplanation", "Ctrl+3", Page.RULES, Page.EXPLAIN),
    WorkspaceCommand(
        id="next pane",
        menu=MenuGroup.PANE_FOCUS,
        text="&Next pane",
        shortcut="F6",
        run=lambda context: context.main_view.focus_next_pane(1),
        is_enabled=are_pages_visible,
    ),
    WorkspaceCommand(
        id="previous pane",
        menu=MenuGroup.PANE_FOCUS,
        text="&Previous pane",
        shortcut="Shift+F6",
        run=lambda context: context.main_view.focus_next_pane(-1),
        is_enabled=are_pages_visible,
    ),
)
