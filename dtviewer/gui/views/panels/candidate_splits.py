"""The view of an attribute's candidate splits."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from dtviewer.errors import Error
from dtviewer.gui.common.widgets import create_row_layout
from dtviewer.gui.views.node_panel import NodePanel
from dtviewer.gui.views.panel import ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.kernels.codes import GROUPS, THRESHOLD
from dtviewer.model.lesson_policies import uses_lesson_presentation
from dtviewer.model.tree.split import Split
from dtviewer.scene.charts.split_score_charts import build_threshold_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.teaching.derivations.node_tables import build_split_candidates_table


class CandidateSplitsPanel(NodePanel):
    """The score of every threshold or grouping of the selected attribute. A click applies that split."""

    shows_one_attribute = True

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self._manual_split_controller = context.manual_split_controller
        self.table_checkbox = QCheckBox("As a table")
        self._prefers_table: bool | None = None  # None means a table only for a lesson-sized dataset
        self.body_layout.addLayout(create_row_layout(self.caption, self.table_checkbox, stretch_item=self.caption))
        self.table_checkbox.clicked.connect(self._on_table_toggled)
        self.chart.region_clicked.connect(self._apply_split)

    @property
    def _has_candidates(self) -> bool:
        """Whether the selected attribute splits by threshold or by grouping."""
        try:
            return self.get_selected_split()[1].split_type in (THRESHOLD, GROUPS)
        except Error:
            return False

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the table of candidate splits, or for the chart of score against threshold."""
        split_scores = self.require_visible_scores()
        scores, split = self.get_selected_split()
        location_text = self.location_text
        if split.split_type not in (THRESHOLD, GROUPS):
            raise Error(f"{split.column.display_name} has one branch per value, so it has only one candidate split.")
        if not self._shows_table:
            return partial(
                build_threshold_chart,
                scores,
                split.attribute,
                split.thresholds[0],
                display_options=self.session.display_options,
                caption=location_text,
            )
        current_split = None
        if split_scores.chosen_index is not None:
            current_split = split_scores.model.tree.get_split(split_scores.node)
        decimals = self.selection.decimals
        notation = self.selection.notation
        return lambda progress: build_split_candidates_table(
            enumerate_splits(scores, split.attribute, progress),
            scores,
            current_split,
            location_text,
            decimals,
            notation=notation,
        )

    def show_chart(self, chart: Chart | None, message: str = "") -> None:
        """Also update the table checkbox, which is enabled only for a split at one threshold."""
        super().show_chart(chart, message)
        if chart and self._has_candidates:
            self.table_checkbox.setChecked(self._shows_table)
            self.table_checkbox.setEnabled(len(self.get_selected_split()[1].thresholds) == 1)

    @property
    def _shows_table(self) -> bool:
        scores, split = self.get_selected_split()
        if len(split.thresholds) != 1:
            return True
        if self._prefers_table is None:
            return uses_lesson_presentation(scores.dataset.sample_count)
        return self._prefers_table

    def _on_table_toggled(self, is_checked: bool) -> None:  # noqa: FBT001 (a slot)
        self._prefers_table = is_checked
        self.invalidate()

    def _apply_split(self, split: Split) -> None:
        if not self._manual_split_controller.can_edit():
            self.services.status_bar.show_message("This tree cannot be split manually.")
        elif self.selection.current_split_scores and not self.is_chart_pending:
            labels = split.column.labels
            groups = []
            for codes in split.groups[:-1]:
                groups.append(tuple(labels[code] for code in codes))
            self._manual_split_controller.apply_edit("split", split.column.name, split.thresholds, tuple(groups))


def _has_binary_candidates(fitted_model: FittedModel) -> bool:
    """Return whether the learner chooses among two-way splits of some attribute. CHAID merges groups instead."""
    learner = fitted_model.training.resolved_config.learner
    has_numbers = not all(column.is_categorical for column in fitted_model.attributes)
    return learner.is_binary or (has_numbers and not learner.tests_branches)


CANDIDATE_SPLITS_VIEW = View(
    id="candidate splits",
    title="Candidates",
    description="The score of every threshold or grouping of the selected attribute. Click one to apply it",
    page=Page.TREE,
    create_panel=CandidateSplitsPanel,
    is_applicable=_has_binary_candidates,
)
