"""The commands for stepping through the growth, lectures, practice and homework."""

from dtviewer.export.contents import (
    ANSWER_KEY,
    BOOSTING_LECTURE,
    FOREST_LECTURE,
    GROWTH_LECTURE,
    PRUNING_LECTURE,
    WORKSHEET,
)
from dtviewer.gui.commands.context import CommandContext, WorkspaceCommand, has_full_tree, has_tree, run_on_tree_page
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.views.panels.practice import PRACTICE_VIEW


def _is_stepping(context: CommandContext) -> bool:
    return context.tree_controller.current_step is not None


def _has_rounds(context: CommandContext) -> bool:
    return context.tree_controller.round_state.displayed_round is not None


def _toggle_steps(context: CommandContext) -> None:
    step = None if _is_stepping(context) else 0
    context.tree_controller.go_to_step(step, select_next_split=context.tree_controller.is_hiding_answers)


TEACHING_COMMANDS = (
    WorkspaceCommand(
        id="steps",
        menu=MenuGroup.STEPS,
        text="Step &through the growth",
        shortcut="Ctrl+T",
        run=run_on_tree_page(_toggle_steps),
        is_enabled=has_tree,
        is_checked=_is_stepping,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="step back",
        menu=MenuGroup.STEPS,
        text="Step &back",
        shortcut="PgUp",
        run=lambda context: context.tree_controller.step_by(-1),
        is_enabled=_is_stepping,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="step forward",
        menu=MenuGroup.STEPS,
        text="Step &forward",
        shortcut="PgDown",
        run=lambda context: context.tree_controller.step_by(1),
        is_enabled=_is_stepping,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="hide answer",
        menu=MenuGroup.STEPS,
        text="Hide the a&nswer",
        shortcut="Ctrl+Shift+H",
        run=run_on_tree_page(lambda context: context.tree_controller.toggle_answer_hiding()),
        is_enabled=has_tree,
        is_checked=lambda context: context.tree_controller.is_hiding_answers,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="previous round",
        menu=MenuGroup.STEPS,
        text="Pre&vious round of boosting",
        shortcut="Ctrl+PgUp",
        run=lambda context: context.tree_controller.round_state.move_by(-1),
        is_enabled=_has_rounds,
    ),
    WorkspaceCommand(
        id="next round",
        menu=MenuGroup.STEPS,
        text="Ne&xt round of boosting",
        shortcut="Ctrl+PgDown",
        run=lambda context: context.tree_controller.round_state.move_by(1),
        is_enabled=_has_rounds,
    ),
    WorkspaceCommand(
        id="lecture",
        menu=MenuGroup.LECTURES,
        text="Lecture on &growing this tree…",
        run=lambda context: context.tree_exports.open_export_dialog(GROWTH_LECTURE),
        is_enabled=has_full_tree,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="pruning lecture",
        menu=MenuGroup.LECTURES,
        text="Lecture on p&runing it…",
        run=lambda context: context.teaching_exports.export_content(PRUNING_LECTURE),
        is_enabled=has_full_tree,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="forest lecture",
        menu=MenuGroup.LECTURES,
        text="Lecture on f&orests of this table…",
        run=lambda context: context.teaching_exports.export_content(FOREST_LECTURE),
        is_enabled=has_full_tree,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="boosting lecture",
        menu=MenuGroup.LECTURES,
        text="Lecture on boost&ing…",
        run=lambda context: context.teaching_exports.export_content(BOOSTING_LECTURE),
        is_enabled=has_full_tree,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="practise",
        menu=MenuGroup.PRACTICE,
        text="&Practise: build the tree yourself",
        run=lambda context: context.view_manager.get_panel(PRACTICE_VIEW).toggle_practice(),
        is_enabled=has_full_tree,
        is_checked=lambda context: context.selection.is_practising,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="worksheet",
        menu=MenuGroup.PRACTICE,
        text="&Worksheet…",
        run=lambda context: context.teaching_exports.export_content(WORKSHEET),
        is_enabled=has_full_tree,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="key",
        menu=MenuGroup.PRACTICE,
        text="Answer &key…",
        run=lambda context: context.teaching_exports.export_content(ANSWER_KEY),
        is_enabled=has_full_tree,
        requirement=Requirement.GROWN_MODEL,
    ),
    WorkspaceCommand(
        id="homework",
        menu=MenuGroup.PRACTICE,
        text="&Homework for a class…",
        run=lambda context: context.teaching_exports.open_homework_dialog(),
        is_enabled=has_full_tree,
        requirement=Requirement.GROWN_MODEL,
    ),
)
