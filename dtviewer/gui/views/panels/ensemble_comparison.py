"""The view that scores a tree, bagging, a forest and boosting on the same folds."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QStackedLayout

from dtviewer.errors import Error
from dtviewer.gui.actions.clipboard import format_table_for_clipboard
from dtviewer.gui.common.buttons import Button, create_button
from dtviewer.gui.common.card import EmptyState
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    create_column_layout,
    create_combo_box,
    create_row_layout,
    set_combo_box_items,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.state.ensemble_comparison_state import EnsembleComparisonState
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.style.typography import LARGE_FONT_SCALE
from dtviewer.gui.views.panel import ChartFactory, CopyAction, Panel, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.ensembles.registry import EnsembleChoices
from dtviewer.model.evaluation.ensemble_comparison import EnsembleComparison
from dtviewer.model.evaluation.score_difference import ComparedMetric
from dtviewer.scene.charts.ensemble_comparison_chart import build_ensemble_comparison_chart
from dtviewer.storage.result_export import flatten_index
from dtviewer.text.ensemble_comparison_text import build_comparison_frame, format_conclusion, get_metric_label

START_TEXT = "Compare models"
_QUESTION = "How much accuracy does the tree give up?"
_INTRODUCTION = (
    "Score a tree, bagging, a random forest and boosting on the same folds. Your model and settings stay as they are."
)
_STALE_MESSAGE = "The data or the settings have changed since the models were compared."
_RUNNING_MESSAGE = "Comparing the models…"
_COPIED_DECIMALS = 4


class EnsembleComparisonPanel(Panel):
    """Offers to run the comparison, and then shows its conclusion, its chart, and a button that adopts each model."""

    def __init__(self, context: PanelContext, title: str) -> None:
        state = EnsembleComparisonState(context.session)
        super().__init__(context, title, state.changed)
        self.state = state
        self.copy_actions.append(CopyAction("Copy the &scores as a table", self._copy_scores))
        self.start_button = create_button(
            START_TEXT, state.start_comparison, icon_name="play", variant=ButtonVariant.PRIMARY
        )
        self.empty_state = EmptyState("layers", _QUESTION, _INTRODUCTION, self.start_button)
        self.heading = PlainTextLabel(bold=True, font_scale=LARGE_FONT_SCALE)
        self.caption = PlainTextLabel(muted=True)
        self.chart = ChartView(title)
        self.adopt_buttons = {model_type: self._create_adopt_button(model_type) for model_type in EnsembleChoices()}
        self._adopt_row = wrap_layout(
            create_row_layout(
                ElidedLabel("Use", muted=True, fits_text=True), *self.adopt_buttons.values(), spacing=SPACE_S
            )
        )
        self.resume_button = create_button("Continue", state.start_comparison, variant=ButtonVariant.PRIMARY)
        self.metric_box = with_accessible_name(create_combo_box({}, ""), "Metric")
        self.metric_box.setSizeAdjustPolicy(self.metric_box.SizeAdjustPolicy.AdjustToContents)
        self.metric_box.activated.connect(self.invalidate)
        self._controls = wrap_layout(create_row_layout(self.resume_button, self.metric_box, spacing=SPACE_S))
        footer = wrap_layout(create_row_layout(self._adopt_row, None, self._controls, spacing=SPACE_S))
        footer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        text_layout = create_column_layout(self.heading, self.caption)
        self._results = wrap_layout(
            create_column_layout(text_layout, self.chart, footer, stretch_item=self.chart, spacing=SPACE_S)
        )
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty_state)
        self._stack.addWidget(self._results)

    def format_status(self) -> str:
        """Return one sentence: the conclusion, or else why there is none."""
        state = self.state
        comparison = state.comparison
        if comparison and comparison.is_complete:
            return format_conclusion(comparison, self._get_metric(comparison)) + "."
        if state.is_running:
            return _RUNNING_MESSAGE
        return _STALE_MESSAGE if state.is_stale else state.error_message or _QUESTION

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the chart. Raise `Error` unless every model has been scored."""
        comparison = self.state.comparison
        if comparison is None or not comparison.is_complete:
            raise Error(f"There is no finished comparison. Choose {START_TEXT}, and wait for the last model.")
        chart = build_ensemble_comparison_chart(comparison, self._get_metric(comparison))
        return lambda _: chart

    def refresh(self) -> None:
        """Show the models that have been scored, or else the button that starts the comparison."""
        state = self.state
        comparison = state.comparison
        if self.start_button.hasFocus() and not state.can_start:
            self.setFocus()  # otherwise the focus would leave the panel with the button
        self.start_button.setEnabled(state.can_start)
        if comparison is None:
            status = self.format_status()
            self.empty_state.message_label.setText(_INTRODUCTION if status == _QUESTION else status)
            self.chart.show_chart(None)
            self._stack.setCurrentWidget(self.empty_state)
        else:
            self._show_comparison(comparison)
            self._stack.setCurrentWidget(self._results)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show the buttons that adopt a model only if they fit."""
        self._fit_footer()

    def _create_adopt_button(self, model_type: str) -> Button:
        title = EnsembleChoices()[model_type]
        button = create_button(
            title,
            partial(self._adopt_model, model_type),
            "Make this the current model, with the settings that were scored",
            variant=ButtonVariant.OUTLINE,
        )
        button.setAccessibleName(f"Use {title}")
        button.setCheckable(True)
        return button

    def _adopt_model(self, model_type: str) -> None:
        self.state.adopt_model(model_type)
        self.invalidate()  # a click toggles the button, even if the model stays the same

    def _get_metric(self, comparison: EnsembleComparison) -> ComparedMetric:
        """Return the chosen metric, or the primary one if the box lists those of another comparison."""
        metrics_by_name = {metric.name: metric for metric in comparison.metrics}
        if self.metric_box.itemData(0) != comparison.metrics[0].name:
            return comparison.metrics[0]
        return metrics_by_name.get(self.metric_box.currentData(), comparison.metrics[0])

    def _show_comparison(self, comparison: EnsembleComparison) -> None:
        state = self.state
        set_combo_box_items(self.metric_box, [(get_metric_label(metric), metric.name) for metric in comparison.metrics])
        self.metric_box.setVisible(len(comparison.metrics) > 1)
        chart = build_ensemble_comparison_chart(comparison, self._get_metric(comparison))
        self.heading.setText(self.format_status())
        self.caption.setText(chart.caption)
        self.chart.show_chart(chart)
        scored_types = {model.model_type for model in comparison.models}
        for model_type, button in self.adopt_buttons.items():
            button.setVisible(model_type in comparison.configs)
            button.setEnabled(model_type in scored_types)
            button.setChecked(state.is_model_adopted(model_type))
        self.resume_button.setVisible(not state.is_running and not comparison.is_complete)
        self.resume_button.setEnabled(state.can_start)
        self._fit_footer()

    def _fit_footer(self) -> None:
        rows = [self._adopt_row, self._controls]
        self._adopt_row.setVisible(sum(row.sizeHint().width() + SPACE_S for row in rows) <= self.width())

    def _copy_scores(self) -> None:
        comparison = self.state.comparison
        if comparison and comparison.is_complete:
            frame = flatten_index(build_comparison_frame(comparison))
            self.exporter.copy_table(partial(format_table_for_clipboard, frame, _COPIED_DECIMALS), "the scores")


ENSEMBLE_COMPARISON_VIEW = View(
    id="models",
    title="Tree against ensembles",
    description="The scores of a tree, bagging, a random forest and boosting on the same folds",
    page=Page.COMPARE,
    create_panel=EnsembleComparisonPanel,
    requirement=Requirement.GROWN_MODEL,
)
