"""The commands that change the settings, edit the tree manually, and pin it for comparison."""

from dtviewer.document.edits.pinning import is_current_model_pinned
from dtviewer.gui.commands.context import (
    CommandContext,
    WorkspaceCommand,
    are_pages_visible,
    has_document,
    has_imported_model,
    has_tree,
    run_on_tree_page,
)
from dtviewer.gui.common.commands import DynamicSubmenu
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.views.view import Page
from dtviewer.model.ensembles.forest import get_bagged_ensemble

_SEED_MODULUS = 2**31


def _can_edit(context: CommandContext) -> bool:
    return context.manual_split_controller.can_edit()


def _can_edit_node(context: CommandContext) -> bool:
    """Return whether the selected node is in view and can be edited."""
    return _can_edit(context) and context.tree_controller.canvas.isVisible()


def _has_manual_edits(context: CommandContext) -> bool:
    if not has_document(context):
        return False
    config = context.session.document.config
    return bool(config.manual_edits) or config.is_manual_mode


def _is_pinned(context: CommandContext) -> bool:
    return has_document(context) and context.session.document.pinned is not None


def _differs_from_pinned(context: CommandContext) -> bool:
    return _is_pinned(context) and not is_current_model_pinned(context.session.document)


def _toggle_pin(context: CommandContext) -> None:
    """Unpin the pinned model, or else pin the current one and open the Compare page."""
    if _is_pinned(context):
        context.comparison_state.unpin_model()
    elif context.comparison_state.pin_current_model():
        context.view_manager.show_page(Page.COMPARE)


def _can_rebag(context: CommandContext) -> bool:
    fitted_model = context.session.fitted_model
    return fitted_model is not None and get_bagged_ensemble(fitted_model) is not None


def _increment_seed(context: CommandContext) -> None:
    seed = (context.session.document.config["seed"] + 1) % _SEED_MODULUS
    context.session.update_settings("Re-bag", seed=seed)


def _regrow_model(context: CommandContext) -> None:
    """Grow a model like the imported one, which is pinned, and open the Compare page."""
    if context.comparison_state.regrow_imported_model():
        context.view_manager.show_page(Page.COMPARE)


TREE_COMMANDS = (
    WorkspaceCommand(
        id="settings",
        menu=MenuGroup.SETTINGS,
        text="S&ettings",
        shortcut="Ctrl+,",
        run=lambda context: context.main_view.toggle_settings_form(),
        is_enabled=are_pages_visible,
        is_checked=lambda context: context.main_view.is_settings_form_open,
    ),
    WorkspaceCommand(
        id="choose target",
        menu=MenuGroup.SETTINGS,
        text="Ch&oose the target…",
        run=lambda context: context.main_view.toolbar.open_target_list(),
        is_enabled=lambda context: has_imported_model(context) and are_pages_visible(context),
        is_visible=has_imported_model,
        requirement=Requirement.ROWS,
    ),
    WorkspaceCommand(
        id="regrow",
        menu=MenuGroup.SETTINGS,
        text="Regrow &here",
        run=_regrow_model,
        is_enabled=has_imported_model,
        is_visible=has_imported_model,
        requirement=Requirement.TARGET,
    ),
    WorkspaceCommand(
        id="rebag",
        menu=MenuGroup.SETTINGS,
        text="Re-&bag",
        run=_increment_seed,
        is_enabled=_can_rebag,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="edit split",
        menu=MenuGroup.NODE_EDITS,
        text="E&dit the split…",
        run=lambda context: context.manual_split_controller.open_split_editor(),
        is_enabled=_can_edit_node,
        requirement=Requirement.GROWN_MODEL,
    ),
    DynamicSubmenu[CommandContext](
        id="split",
        menu=MenuGroup.NODE_EDITS,
        get_menu=lambda context: context.manual_split_controller.split_menu,
        is_enabled=_can_edit_node,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="leaf",
        menu=MenuGroup.NODE_EDITS,
        text="Make it a &leaf",
        run=lambda context: context.manual_split_controller.apply_edit("leaf"),
        is_enabled=_can_edit_node,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="grow",
        menu=MenuGroup.NODE_EDITS,
        text="&Grow from here",
        run=lambda context: context.manual_split_controller.apply_edit("grow"),
        is_enabled=_can_edit_node,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="release",
        menu=MenuGroup.NODE_EDITS,
        text="&Remove the manual edit here",
        run=lambda context: context.manual_split_controller.remove_edit(),
        is_enabled=lambda context: _can_edit_node(context) and context.manual_split_controller.has_edit_at_selection(),
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="manual tree",
        menu=MenuGroup.TREE_EDITS,
        text="Build &manually from the root",
        run=run_on_tree_page(lambda context: context.manual_split_controller.start_manual_tree()),
        is_enabled=_can_edit,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="release all",
        menu=MenuGroup.TREE_EDITS,
        text="Remove &all manual edits",
        run=lambda context: context.manual_split_controller.remove_all_edits(),
        is_enabled=_has_manual_edits,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="pin",
        menu=MenuGroup.COMPARISON,
        text="&Pin and compare",
        shortcut="Ctrl+K",
        run=_toggle_pin,
        is_enabled=lambda context: has_tree(context) or _is_pinned(context),
        is_checked=_is_pinned,
        requirement=Requirement.TARGET,
    ),
    WorkspaceCommand(
        id="pin current",
        menu=MenuGroup.COMPARISON,
        text="Pin the &current model instead",
        run=lambda context: context.comparison_state.pin_current_model(),
        is_enabled=lambda context: has_tree(context) and _differs_from_pinned(context),
        requirement=Requirement.TARGET,
    ),
    WorkspaceCommand(
        id="swap pinned",
        menu=MenuGroup.COMPARISON,
        text="S&wap with the pinned model",
        run=lambda context: context.comparison_state.swap_models(),
        is_enabled=_differs_from_pinned,
    ),
    WorkspaceCommand(
        id="restore pinned",
        menu=MenuGroup.COMPARISON,
        text="Rever&t to the pinned model",
        run=lambda context: context.comparison_state.restore_pinned_model(),
        is_enabled=_differs_from_pinned,
    ),
)
