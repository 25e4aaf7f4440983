"""A worksheet: each exercise with its data and with space for the working. Nothing on it reveals the solution."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_display_number
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Box, Rect, Scene, stack_scenes
from dtviewer.scene.tables.row_table import RowTable
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.teaching.assignments.page_flow import COLUMN_SPACING, LINE_SPACING, PageFlow, arrange_side_by_side
from dtviewer.teaching.assignments.records import Assignment, DiagramNode, HomeworkExercise, TextTable
from dtviewer.teaching.assignments.text_tables import draw_text_table, measure_column_widths
from dtviewer.teaching.assignments.tree_diagram import draw_diagram
from dtviewer.text.lecture_notation import Notation

# The number of empty score tables is rounded up past the number of splits, so that it reveals nothing.
_SCORE_TABLE_MULTIPLE = 4
_MAX_SCORE_TABLES = 12
_BLANK = "_" * 16
_SHORT_BLANK = "_" * 10
_ANSWER_SPACING = " " * 6
_FORM_ROW_PADDING = 7.0  # leaves space for handwriting
_MIN_TEXT_WIDTH = 240.0
_MIN_FRAME_HEIGHT_FRACTION = 0.45
_HEADING_HEIGHT = 3 * LINE_HEIGHT  # that is reserved above a table which fills a page

AssignmentFactory = Callable[[Notation, Progress], Assignment]


@dataclass(frozen=True)
class Worksheet:
    """The pages on which a student works an assignment. The page's notation decides its text."""

    create_assignment: AssignmentFactory
    display_options: DisplayOptions
    target_name: str
    caption: str = f"Name: {_BLANK * 2}"
    needs_multiple_pages: bool = True

    @property
    def title(self) -> str:
        """The default title of the pages."""
        return format_assignment_title(self.target_name)

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the pages with the table and its rules, the score tables, the drawing area, and further exercises."""
        assignment = self.create_assignment(setup.notation, progress)
        flow = PageFlow(setup, self.title, self.caption)
        _add_rows_and_rules(flow, assignment, self.display_options)
        _add_score_forms(flow, assignment)
        _add_drawing_area(flow)
        for exercise in assignment.further_exercises:
            _add_exercise(flow, exercise, assignment.format_heading(exercise))
        return flow.build_pages()


def format_assignment_title(target_name: str) -> str:
    """Return the default title of a homework."""
    return f"Grow a tree that predicts {target_name}"


def _add_rows_and_rules(flow: PageFlow, assignment: Assignment, display_options: DisplayOptions) -> None:
    """Add the table beside the rules if both fit, and otherwise below them."""
    model = assignment.model
    exercise = assignment.growth_exercise
    row_table = RowTable(
        model.training.dataset,
        model.training.weights,
        display_options,
        numbered_rows=np.flatnonzero(model.training.weights),  # a row's source position could identify it
        weight_title=model.training.resolved_config.weight or "",
        format_weight=format_display_number,  # a rounded weight would not give the key's scores
        positive_class=model.positive_class,
    )
    headings = [flow.draw_heading(assignment.format_heading(exercise))] if assignment.further_exercises else []
    max_height = flow.height - _HEADING_HEIGHT
    table_scene = row_table.draw_complete((flow.width - COLUMN_SPACING - _MIN_TEXT_WIDTH, max_height), flow.theme)
    if table_scene:
        text_left = table_scene.width + COLUMN_SPACING
        paragraphs = flow.draw_paragraphs(exercise.statement, flow.width - text_left)
        columns = arrange_side_by_side(table_scene, paragraphs, text_left)
        if columns.height <= max_height:
            flow.add_block([*headings, columns])
            return
    flow.add_block([*headings, *flow.draw_paragraphs(exercise.statement)])
    for table_part in row_table.draw_pages((flow.width, flow.height), flow.theme):
        flow.add_block([table_part])


def _add_score_forms(flow: PageFlow, assignment: Assignment) -> None:
    """Add an empty score table for each node that the student may need, in two columns if they fit."""
    tree = assignment.model.tree
    form = assignment.growth_exercise.form
    assert form is not None
    split_count = len(tree) - tree.leaf_count
    form_count = min(_MAX_SCORE_TABLES, _SCORE_TABLE_MULTIPLE * (split_count // _SCORE_TABLE_MULTIPLE + 1))
    impurity_name = assignment.model.criterion.impurity.name.capitalize()
    node_labels = ["The root"] + [f"Node: {_BLANK}"] * (form_count - 1)
    labels = [f"{label}{_ANSWER_SPACING}{impurity_name}: {_SHORT_BLANK}" for label in node_labels]
    column_width = (flow.width - COLUMN_SPACING) / 2
    column_parts = _draw_form(flow, form, column_width)
    if len(column_parts) > 1 or sum(measure_column_widths(form)) > column_width:
        form_parts = _draw_form(flow, form, flow.width)
        for label in labels:
            flow.add_block([*flow.draw_paragraphs([label]), *form_parts])
        return
    for left_label, right_label in zip(labels[::2], labels[1::2], strict=True):
        left_scene, right_scene = flow.draw_paragraphs([left_label, right_label], column_width)
        left_column = stack_scenes([left_scene, *column_parts], LINE_SPACING)
        flow.add_block([arrange_side_by_side(left_column, [right_scene, *column_parts], column_width + COLUMN_SPACING)])


def _add_drawing_area(flow: PageFlow) -> None:
    """Add a frame for the tree, which takes the rest of its page."""
    text = "Your tree. Label each node with its attribute, each edge with its value, and each leaf with its prediction."
    (caption,) = flow.draw_paragraphs([text])
    if flow.remaining_height < _MIN_FRAME_HEIGHT_FRACTION * flow.height + caption.height:
        flow.start_page()
    frame_height = flow.remaining_height - caption.height - 2 * LINE_SPACING
    frame = Box(Rect(0, 0, flow.width, frame_height), stroke=flow.theme.border, stroke_width=0.6, radius=6, dashed=True)
    flow.add_block([caption, Scene.from_shapes([frame], flow.width, frame_height)])


def _add_exercise(flow: PageFlow, exercise: HomeworkExercise, heading: str) -> None:
    """Add the statement, the data with the form beside or below it, and the blanks for the answers."""
    given_parts = _draw_given(flow, exercise.given)
    form_left = given_parts[0].width + COLUMN_SPACING
    spacer = Scene(0, LINE_SPACING)
    parts = given_parts
    if exercise.form:
        side_parts = []
        if len(given_parts) == 1 and form_left + sum(measure_column_widths(exercise.form)) <= flow.width:
            side_parts = _draw_form(flow, exercise.form, flow.width - form_left)
        if len(side_parts) == 1:
            parts = [arrange_side_by_side(given_parts[0], side_parts, form_left)]
        else:
            parts = [*given_parts, spacer, *_draw_form(flow, exercise.form, flow.width)]
    blanks = _ANSWER_SPACING.join(f"{label}: {_SHORT_BLANK}" for label in exercise.answer_labels)
    statement = flow.draw_paragraphs(exercise.statement)
    flow.add_block([flow.draw_heading(heading), *statement, *parts, spacer, *flow.draw_paragraphs([blanks])])


def _draw_given(flow: PageFlow, given: TextTable | DiagramNode) -> list[Scene]:
    available_size = (flow.width, flow.height)
    if isinstance(given, DiagramNode):
        return [draw_diagram(given, available_size, flow.theme)]
    return draw_text_table(given, available_size, flow.theme)


def _draw_form(flow: PageFlow, form: TextTable, width: float) -> list[Scene]:
    available_size = (width, flow.height - _HEADING_HEIGHT)
    return draw_text_table(form, available_size, flow.theme, row_padding=_FORM_ROW_PADDING, fills_width=True)
