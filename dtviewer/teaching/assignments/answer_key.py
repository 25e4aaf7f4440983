"""A compact key for a marker: the tree beside every answer, and then the working."""

from dataclasses import dataclass, replace

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.legend import build_tree_legend
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.shapes import Scene, stack_scenes
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.tree_scene import TreeView
from dtviewer.teaching.assignments.page_flow import COLUMN_SPACING, LINE_SPACING, PageFlow, arrange_side_by_side
from dtviewer.teaching.assignments.records import ITEM_SEPARATOR, Assignment, TextTable, WorkingStep
from dtviewer.teaching.assignments.text_tables import draw_text_table
from dtviewer.teaching.assignments.worksheet import AssignmentFactory, format_assignment_title
from dtviewer.text.diagnostics.slide_text import build_slide_text

_MAX_PAGE_COUNT = 3
_MAX_BREVITY = 2  # a key that is too long omits the equations, and then the branches too
_MIN_ANSWERS_WIDTH = 230.0
_MAX_ANSWERS_WIDTH = 360.0


@dataclass(frozen=True)
class AnswerKey:
    """The key of the worksheet that has the same `create_assignment`."""

    create_assignment: AssignmentFactory
    display_options: DisplayOptions
    target_name: str
    caption: str = "A bold row is the split that is chosen or pruned"
    needs_multiple_pages: bool = True

    @property
    def title(self) -> str:
        """The default title of the pages."""
        return f"{format_assignment_title(self.target_name)}: answer key"

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the pages. A tree that does not fit on one comes first, on pages of its own."""
        assignment = self.create_assignment(setup.notation, progress)
        display_options = DisplayOptions(colours=self.display_options.colours, style="counts", merges_ranges=False)
        flow = PageFlow(setup, self.title, self.caption)
        tree_scene = _draw_tree(flow, assignment.model, display_options)
        tree_pages = []
        if tree_scene is None:
            tree_setup = replace(flow.setup, title=setup.title or self.title, caption="The tree")
            tree_pages = _build_tree_pages(assignment.model, display_options, tree_setup, progress)
        page_lists = []
        for brevity in range(_MAX_BREVITY + 1):
            pages = _build_working_pages(PageFlow(setup, self.title, self.caption), assignment, tree_scene, brevity)
            page_lists.append([*tree_pages, *pages])
            if len(page_lists[-1]) <= _MAX_PAGE_COUNT:
                break
        return min(page_lists, key=len)


def _draw_tree(flow: PageFlow, model: FittedModel, display_options: DisplayOptions) -> Scene | None:
    """Return the whole tree above its legend, or None if it fits on a page in neither direction."""
    tree = model.tree
    provider = NodeContentProvider(model, display_options, flow.theme, available_width=flow.width / 2)
    split_refs = [NodeRef(node) for node in np.flatnonzero(~tree.is_leaf).tolist()]
    expanded_branches = {node_ref: range(len(provider.get_children(node_ref))) for node_ref in split_refs}
    for is_horizontal in (False, True):
        view = TreeView(provider, NodeRef(0), is_horizontal=is_horizontal)
        tree_scene = view.build_tree_scene(expanded_branches).scene
        legend = build_tree_legend(provider, min(flow.width, max(tree_scene.width, _MIN_ANSWERS_WIDTH)))
        scene = stack_scenes([tree_scene, legend], LINE_SPACING)
        if scene.width <= flow.width and scene.height <= flow.height:
            return scene
    return None


def _build_tree_pages(
    model: FittedModel, display_options: DisplayOptions, setup: PageSetup, progress: Progress
) -> list[Scene]:
    """Return the tree on as many pages as it needs."""
    # The notes would quote the filter, and so reveal a column or a row that the worksheet omits.
    unfiltered_model = replace(model, preprocessor=replace(model.preprocessor, filters=()))
    slide_text = build_slide_text(unfiltered_model, None)._replace(speaker_notes=())
    return TreeSlides(model, display_options, slide_text).build_pages(setup, multi_page=True, progress=progress)


def _build_working_pages(flow: PageFlow, assignment: Assignment, tree_scene: Scene | None, brevity: int) -> list[Scene]:
    """Return the pages with `tree_scene`, the answers and the working. `brevity` selects a shorter form of it."""
    _add_tree_and_answers(flow, assignment, tree_scene)
    for exercise in assignment.exercises:
        for step in exercise.working:
            forms = [step, *step.shorter_forms]
            shown_step = forms[min(brevity, len(forms) - 1)]
            _add_step(flow, shown_step, step.heading or assignment.format_heading(exercise))
    return flow.build_pages()


def _add_step(flow: PageFlow, step: WorkingStep, heading: str) -> None:
    """Add `step`, beside the previous one if both are narrow. Short paragraphs share a line."""
    heading_scene = flow.draw_heading(heading, is_major=False)
    table_size = (flow.width, flow.height - heading_scene.height - LINE_SPACING)
    lines = fonts.join_into_lines(step.paragraphs, ITEM_SEPARATOR, flow.width)
    parts = [heading_scene, *draw_text_table(step.table, table_size, flow.theme), *flow.draw_paragraphs(lines)]
    tile = stack_scenes(parts, LINE_SPACING)
    if tile.height <= flow.height:
        flow.add_tile(tile)
    else:
        flow.add_block(parts)


def _add_tree_and_answers(flow: PageFlow, assignment: Assignment, tree_scene: Scene | None) -> None:
    """Add `tree_scene`, with the list of answers beside it if there is space, and otherwise below it."""
    summary = [cell for exercise in assignment.exercises for cell in exercise.summary if not cell.is_optional]
    if tree_scene:
        answers_left = max(tree_scene.width + COLUMN_SPACING, flow.width - _MAX_ANSWERS_WIDTH)
        answers_size = (flow.width - answers_left, flow.height)
        if answers_size[0] >= _MIN_ANSWERS_WIDTH:
            answer_list = TextTable([["Answers", ""], *([cell.heading, cell.text] for cell in summary)])
            answer_parts = draw_text_table(answer_list, answers_size, flow.theme, fills_width=True)
            if len(answer_parts) == 1:
                flow.add_block([arrange_side_by_side(tree_scene, answer_parts, answers_left)])
                return
        flow.add_block([tree_scene])
    answer_row = TextTable([[cell.heading for cell in summary], [cell.text for cell in summary]])
    flow.add_block(draw_text_table(answer_row, (flow.width, flow.height), flow.theme))
