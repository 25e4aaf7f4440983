"""The commands that zoom, fold, focus and search the tree on the canvas."""

from collections.abc import Callable

from PySide6.QtWidgets import QPlainTextEdit

from dtviewer.gui.canvas.canvas import Canvas
from dtviewer.gui.commands.context import CommandContext, WorkspaceCommand, has_tree, run_on_tree_page
from dtviewer.gui.common.commands import DynamicSubmenu
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.dialogs.text_dialog import show_text_dialog
from dtviewer.scene.tree.node_content import NodeRef

_ZOOM_IN_FACTOR = 1.25
_ZOOM_OUT_FACTOR = 0.8


def _run_on_canvas(run: Callable[[Canvas], object]) -> Callable[[CommandContext], None]:
    """Return a command callback that calls `run` with the visible comparison's canvas, or else with the tree's."""

    def run_on_active_canvas(context: CommandContext) -> None:
        if context.active_canvas.isVisible():
            run(context.active_canvas)
        else:
            run_on_tree_page(lambda _: run(context.tree_controller.canvas))(context)

    return run_on_active_canvas


def _is_split_selected(context: CommandContext) -> bool:
    fitted_model = context.session.fitted_model
    return fitted_model is not None and not fitted_model.tree.is_leaf[context.selection.node]


def _focus_on_node(context: CommandContext, node: int) -> None:
    fitted_model = context.session.fitted_model
    focus = fitted_model.tree.get_path(node) if fitted_model else ()
    context.session.update_display_options("Focus", focus=focus)


def _list_branch_values(context: CommandContext) -> list[str]:
    """Return the values that lead to the selected node from its parent."""
    fitted_model = context.session.fitted_model
    if not fitted_model or not context.selection.node:
        return []
    return sorted(fitted_model.tree.get_condition(context.selection.node).values)


def _show_branch_values(context: CommandContext) -> None:
    text_edit = QPlainTextEdit("\n".join(_list_branch_values(context)), readOnly=True)
    show_text_dialog(context.services.window, "The branch's values", text_edit)


NAVIGATION_COMMANDS = (
    WorkspaceCommand(
        id="fit",
        menu=MenuGroup.ZOOM,
        text="Fi&t",
        shortcut="Ctrl+0",
        run=_run_on_canvas(Canvas.fit_to_view),
        is_enabled=has_tree,
    ),
    WorkspaceCommand(
        id="zoom in",
        menu=MenuGroup.ZOOM,
        text="Zoom &in",
        shortcut="Ctrl+=; Ctrl++",
        run=_run_on_canvas(lambda canvas: canvas.zoom_by(_ZOOM_IN_FACTOR)),
        is_enabled=has_tree,
    ),
    WorkspaceCommand(
        id="zoom out",
        menu=MenuGroup.ZOOM,
        text="Zoom &out",
        shortcut="Ctrl+-",
        run=_run_on_canvas(lambda canvas: canvas.zoom_by(_ZOOM_OUT_FACTOR)),
        is_enabled=has_tree,
    ),
    WorkspaceCommand(
        id="fold",
        menu=MenuGroup.NAVIGATION,
        text="Fold or &unfold",
        run=run_on_tree_page(lambda context: context.tree_controller.toggle_fold(NodeRef(context.selection.node))),
        is_enabled=_is_split_selected,
    ),
    WorkspaceCommand(
        id="focus",
        menu=MenuGroup.NAVIGATION,
        text="Fo&cus on the subtree",
        run=run_on_tree_page(lambda context: _focus_on_node(context, context.selection.node)),
        is_enabled=lambda context: _is_split_selected(context) and context.selection.node,
    ),
    WorkspaceCommand(
        id="unfocus",
        menu=MenuGroup.NAVIGATION,
        text="Back to the &whole tree",
        run=run_on_tree_page(lambda context: _focus_on_node(context, 0)),
        is_enabled=lambda context: has_tree(context) and context.session.display_options.focus,
    ),
    WorkspaceCommand(
        id="values",
        menu=MenuGroup.NAVIGATION,
        text="List the branch's &values",
        run=_show_branch_values,
        is_enabled=lambda context: len(_list_branch_values(context)) > 1,
    ),
    DynamicSubmenu[CommandContext](
        id="levels",
        menu=MenuGroup.NAVIGATION,
        get_menu=lambda context: context.tree_pane.levels_menu,
    ),
    DynamicSubmenu[CommandContext](
        id="find",
        menu=MenuGroup.NAVIGATION,
        get_menu=lambda context: context.tree_pane.find_menu,
    ),
    WorkspaceCommand(
        id="find next",
        menu=MenuGroup.NAVIGATION,
        text="Find the ne&xt node",
        shortcut="F3",
        run=run_on_tree_page(lambda context: context.tree_controller.go_to_next_match()),
        is_enabled=lambda context: context.tree_controller.search_attribute,
    ),
)
