"""The commands that change how the tree and its scores are displayed."""

from dataclasses import replace

from dtviewer.document.document import NODE_DETAIL_LABELS
from dtviewer.gui.commands.context import CommandContext, WorkspaceCommand, has_document, has_tree, run_on_tree_page
from dtviewer.gui.common.commands import DynamicSubmenu
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.state.selection import DECIMALS_RANGE


def _shows_pruned_nodes(context: CommandContext) -> bool:
    return has_document(context) and context.session.display_options.shows_pruned_nodes


def _toggle_pruned_nodes(context: CommandContext) -> None:
    context.session.update_display_options("Pruned branches", shows_pruned_nodes=not _shows_pruned_nodes(context))


def _can_merge_ranges(context: CommandContext) -> bool:
    fitted_model = context.session.fitted_model
    if fitted_model is None:
        return False
    is_lesson = fitted_model.uses_lesson_presentation
    return context.session.display_options.can_merge_ranges(uses_lesson_presentation=is_lesson)


def _toggle_range_merging(context: CommandContext) -> None:
    session = context.session
    session.update_display_options("Ranges", merges_ranges=not session.display_options.merges_ranges)


def _toggle_animation(context: CommandContext) -> None:
    animation = context.tree_controller.canvas.animation
    animation.is_enabled = not animation.is_enabled
    context.services.preferences.is_animation_enabled = animation.is_enabled


def _create_direction_command(direction: str | None, text: str) -> WorkspaceCommand:
    """Return the command that sets the tree's `direction`. None means automatic."""
    return WorkspaceCommand(
        id=f"direction {direction}",
        menu=MenuGroup.DIRECTION,
        text=text,
        run=lambda context: context.session.update_display_options("Direction", direction=direction),
        is_enabled=has_tree,
        is_checked=lambda context: has_document(context) and context.session.display_options.direction == direction,
    )


def _create_card_style_command(style: str | None, text: str) -> WorkspaceCommand:
    """Return the command that sets the cards' `style`. None means automatic."""
    return WorkspaceCommand(
        id=f"style {style}",
        menu=MenuGroup.CARD_STYLE,
        text=text,
        run=lambda context: context.session.update_display_options("Node style", style=style),
        is_enabled=has_tree,
        is_checked=lambda context: has_document(context) and context.session.display_options.style == style,
    )


def _create_node_detail_command(detail: str, text: str) -> WorkspaceCommand:
    """Return the command that shows or hides `detail` on each node."""

    def toggle_detail(context: CommandContext) -> None:
        shown_details = set(context.session.display_options.details) ^ {detail}
        details = tuple(name for name in NODE_DETAIL_LABELS if name in shown_details)
        context.session.update_display_options("Node contents", details=details)

    return WorkspaceCommand(
        id=f"show {detail}",
        menu=MenuGroup.NODE_DETAILS,
        text=text,
        run=toggle_detail,
        is_enabled=has_tree,
        is_checked=lambda context: has_document(context) and detail in context.session.display_options.details,
    )


def _create_decimals_command(decimals: int) -> WorkspaceCommand:
    """Return the command that shows scores to `decimals` decimal places."""

    def set_decimals(context: CommandContext) -> None:
        context.services.preferences.decimals = decimals
        context.selection.set_decimals(decimals)

    return WorkspaceCommand(
        id=f"decimals {decimals}",
        menu=MenuGroup.DECIMALS,
        text=str(decimals),
        run=set_decimals,
        is_checked=lambda context: context.selection.decimals == decimals,
    )


def _create_notation_command(menu: MenuGroup, text: str, **changes: str) -> WorkspaceCommand:
    """Return the command that applies `changes` to the fields of the notation."""

    def set_notation(context: CommandContext) -> None:
        notation = replace(context.selection.notation, **changes)
        context.services.preferences.notation = notation
        context.selection.set_notation(notation)

    return WorkspaceCommand(
        id=f"notation {' '.join(changes.values())}",
        menu=menu,
        text=text,
        run=set_notation,
        is_checked=lambda context: context.selection.notation == replace(context.selection.notation, **changes),
    )


DISPLAY_COMMANDS = (
    WorkspaceCommand(
        id="parts",
        menu=MenuGroup.ANNOTATIONS,
        text="Name the &parts",
        run=run_on_tree_page(lambda context: context.tree_controller.toggle_part_labels()),
        is_enabled=has_tree,
        is_checked=lambda context: context.tree_controller.is_labelling_parts,
    ),
    WorkspaceCommand(
        id="pruned branches",
        menu=MenuGroup.ANNOTATIONS,
        text="Pruned &branches",
        run=run_on_tree_page(_toggle_pruned_nodes),
        is_enabled=has_tree,
        is_checked=_shows_pruned_nodes,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="ranges",
        menu=MenuGroup.ANNOTATIONS,
        text="Mer&ge splits into ranges",
        run=run_on_tree_page(_toggle_range_merging),
        is_enabled=_can_merge_ranges,
        is_checked=lambda context: _can_merge_ranges(context) and context.session.display_options.merges_ranges,
    ),
    WorkspaceCommand(
        id="fold counts",
        menu=MenuGroup.ANNOTATIONS,
        text="Split stabilit&y counts",
        run=run_on_tree_page(lambda context: context.tree_controller.toggle_fold_counts()),
        is_enabled=has_tree,
        is_checked=lambda context: context.tree_controller.shows_fold_counts,
        requirement=Requirement.GROWN_MODEL,
    ),
    _create_direction_command(None, "&Automatic"),
    _create_direction_command("down", "&Top-down"),
    _create_direction_command("right", "&Left to right"),
    _create_card_style_command(None, "&Automatic"),
    _create_card_style_command("answers", "&Predictions"),
    _create_card_style_command("distributions", "&Distributions"),
    _create_card_style_command("counts", "&Counts, as in a textbook"),
    *(_create_node_detail_command(detail, text) for detail, text in NODE_DETAIL_LABELS.items()),
    DynamicSubmenu[CommandContext](
        id="colours",
        menu=MenuGroup.COLOURS,
        get_menu=lambda context: context.tree_pane.colour_menu,
    ),
    *map(_create_decimals_command, DECIMALS_RANGE),
    _create_notation_command(MenuGroup.GAIN_NOTATION, "&Gain(S, A)", gain="gain"),
    _create_notation_command(MenuGroup.GAIN_NOTATION, "&IG(S, A)", gain="ig"),
    _create_notation_command(MenuGroup.COUNT_NOTATION, "&Named counts: [6 Yes, 4 No]", counts="named"),
    _create_notation_command(MenuGroup.COUNT_NOTATION, "&Signed counts: [6+, 4−]", counts="signed"),
    WorkspaceCommand(
        id="motion",
        menu=MenuGroup.ANIMATION,
        text="Animate c&hanges",
        run=_toggle_animation,
        is_checked=lambda context: context.tree_controller.canvas.animation.is_enabled,
    ),
)
