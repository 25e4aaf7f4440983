"""The rows and the chart beside the tree in presentation mode."""

from dataclasses import replace
from enum import Enum
from functools import partial

from PySide6.QtCore import Qt

from dtviewer.errors import Error
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.views.panel import ChartFactory, ChartPanel, Panel, PanelContext
from dtviewer.gui.views.panels.criteria import CRITERIA_VIEW
from dtviewer.gui.views.panels.derivation import DERIVATION_VIEW
from dtviewer.gui.views.view import View
from dtviewer.gui.views.view_manager import ViewManager
from dtviewer.model.inspection.split_scores import NodeSplitScores, compute_score_breakdown
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Chart, Exportable
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import PlacedScene, Scene, combine_scenes
from dtviewer.scene.tables.grid import ROW_HEIGHT
from dtviewer.scene.tables.row_table import RowTable
from dtviewer.scene.theme import THEMES, Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.derivations.node_tables import build_counts_table, build_scores_table
from dtviewer.teaching.live.reveal_content import build_partial_scores_table
from dtviewer.teaching.live.reveal_steps import RevealStage

_Key = Qt.Key
_MIN_PARTIAL_TABLE_HEIGHT = 16 * ROW_HEIGHT
_PAGE_FONT_SIZE = 18  # on a 4:3 page, which is then about as wide as the panel at the usual text size


class SidePanelContent(Enum):
    """What the side panel shows. Each value other than NONE is the key that toggles it."""

    NONE = 0
    SCORES = _Key.Key_S
    DERIVATION = _Key.Key_A
    CHART = _Key.Key_T  # the view manager's active view


class RowsPanel(ChartPanel):
    """The rows of the selected node. Beside a calculation, they are grouped by the branches of its attribute."""

    def __init__(self, context: PanelContext) -> None:
        selection = context.selection
        super().__init__(
            context,
            "The rows",
            selection.scores_changed,
            selection.attribute_changed,
            selection.notation_changed,
            context.session.appearance_changed,
            context.session.display_options_changed,
            can_shrink=True,
        )
        self.is_narrow = False  # only the selected attribute and the target fit
        self.heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.body_layout.insertWidget(0, self.heading)
        selection.add_scores_observer(self)
        self.hide()

    def set_narrow(self, *, is_narrow: bool) -> None:
        """Show only the selected attribute and the target, or every column again."""
        if is_narrow != self.is_narrow:
            self.is_narrow = is_narrow
            self.show_chart(None)
            self.invalidate()

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the table of rows. A narrow panel has each branch's counts in place of many rows."""
        split_scores = self.require_split_scores()
        scores = split_scores.scores
        criterion = scores.resolved_config.criterion
        display_options = self.session.display_options
        notation = self.selection.notation
        is_narrow = self.is_narrow
        candidate = scores.candidates[self.selection.attribute]
        is_marked = self.selection.is_attribute_revealed and (self.is_narrow or split_scores.chosen_index is not None)
        marked_attribute = scores.dataset.find_attribute_index(candidate.column.name) if is_marked else None
        split = candidate.splits.get(criterion) if is_marked and self.is_narrow else None
        row_table = RowTable(
            scores.dataset,
            scores.weights,
            display_options,
            marked_attribute,
            positive_class=scores.resolved_config.positive_class,
        )
        if self.is_narrow:
            row_table = replace(row_table, shown_attributes=[] if marked_attribute is None else [marked_attribute])

        def build_chart(progress: Progress) -> Chart:
            is_long = not row_table.is_short
            if split is None:
                chart = row_table.build_chart("")
                return (
                    replace(chart, draw_complete=partial(_draw_first_rows, row_table))
                    if is_long and is_narrow
                    else chart
                )
            stump = compute_score_breakdown(scores, split, criterion, progress).stump
            if is_long:
                return build_counts_table(stump, scores, display_options, notation=notation)
            return replace(row_table, stump=stump).build_chart("")

        return build_chart


def _draw_first_rows(row_table: RowTable, available_size: Size, theme: Theme) -> Scene | None:
    """Draw as many rows as fit, or return None if that is too few, so that the text is as large as a short table's."""
    return row_table.draw(available_size, theme) if available_size[1] >= _MIN_PARTIAL_TABLE_HEIGHT else None


class SidePanel(ChartPanel):
    """The chart beside the tree, selected by `content`."""

    def __init__(self, context: PanelContext, view_manager: ViewManager) -> None:
        selection = context.selection
        super().__init__(
            context,
            "Beside the tree",
            selection.scores_changed,
            selection.attribute_changed,
            selection.decimals_changed,
            selection.notation_changed,
            context.evaluation_state.evaluation_finished,
            view_manager.active_view_changed,
            context.tree_controller.scene_updated,
            context.tree_controller.round_state.changed,
            context.session.appearance_changed,
            can_shrink=True,
        )
        self._view_manager = view_manager
        self.content = SidePanelContent.NONE
        self.has_attribute_request = False  # a key has chosen an attribute since the last step
        self.heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.body_layout.insertWidget(0, self.heading)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.body_layout.addWidget(self.caption)
        selection.add_scores_observer(self)
        self.hide()

    def show_content(self, content: SidePanelContent) -> None:
        """Show `content`, or hide the panel if it is NONE."""
        self.content = content
        self.caption.setVisible(content is SidePanelContent.CHART)  # the others' captions repeat the page's
        self.show_chart(None)
        self.setVisible(content is not SidePanelContent.NONE)
        self.invalidate()

    @property
    def shows_scores_table(self) -> bool:
        """Whether the table of scores is shown. It replaces the calculation at a reveal step that has none."""
        reveal_step = self.selection.reveal_step
        if self.content is SidePanelContent.SCORES:
            return reveal_step is not None or self._is_revealed_split_selected
        if self.content is not SidePanelContent.DERIVATION or self.has_attribute_request:
            return False
        if reveal_step:
            return reveal_step.stage in (RevealStage.QUESTION, RevealStage.REMAINING_ATTRIBUTES)
        return self._is_revealed_split_selected

    @property
    def _is_revealed_split_selected(self) -> bool:
        split_scores = self.selection.split_scores
        return self._tree_controller.is_revealing and split_scores is not None and split_scores.chosen_index is not None

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the chart of `content`, which must not reveal a later step."""
        if self.shows_scores_table:
            return self._create_scores_factory(self.require_split_scores())
        views: dict[SidePanelContent, View[Panel]] = {
            SidePanelContent.SCORES: CRITERIA_VIEW,
            SidePanelContent.DERIVATION: DERIVATION_VIEW,
        }
        panel = self._view_manager.get_panel(views.get(self.content, self._view_manager.active_view))
        if message := panel.get_withheld_message(is_beside_tree=True):
            raise Error(message)
        return _create_panel_chart_factory(panel)

    def _create_scores_factory(self, split_scores: NodeSplitScores) -> ChartFactory:
        """Return a factory for the table of the scores revealed so far, which marks the winner once that is."""
        reveal_step = self.selection.reveal_step
        decimals = self.selection.decimals
        notation = self.selection.notation
        if reveal_step:
            return lambda _: build_partial_scores_table(split_scores.scores, reveal_step, decimals, notation)
        return lambda _: build_scores_table(split_scores, decimals, notation=notation)


def _create_panel_chart_factory(panel: Panel) -> ChartFactory:
    """Return a factory for the figure of `panel` as a chart. Raises `Error` if it has no figure."""
    if not panel.has_figure:
        raise Error(f"{panel.title} is not a chart. Ctrl+1, 2 and 3 choose another.")
    figure_factory = panel.create_export_factory()
    theme_name = "dark" if get_current_theme() is THEMES["dark"] else "light"

    def build_chart(progress: Progress) -> Chart:
        figure = figure_factory(progress)
        return figure if isinstance(figure, Chart) else _convert_to_chart(figure, theme_name, progress)

    return build_chart


def _convert_to_chart(exportable: Exportable, theme_name: str, progress: Progress) -> Chart:
    """Return the first page of `exportable`, without its heading, as a chart that is scaled to fit."""
    setup = PageSetup(shape="4:3", theme=theme_name, min_font=_PAGE_FONT_SIZE, title="")
    page = exportable.build_pages(setup, multi_page=False, progress=progress)[0]

    def draw_page(available_size: Size, _: Theme) -> Scene:
        scale = min(available_size[0] / page.width, available_size[1] / page.height)
        return combine_scenes([PlacedScene(page, scale=scale)], scale * page.width, scale * page.height)

    return Chart(exportable.title, draw_page, exportable.caption)
