"""The view of the validation curve, with a slider that prunes."""

from PySide6.QtWidgets import QCheckBox

from dtviewer.errors import Error
from dtviewer.formatting import format_leaf_count
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.common.widgets import create_column_layout, create_row_layout, format_tooltip
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.caption_label import CaptionLabel
from dtviewer.gui.views.chart_slider import ChartSlider
from dtviewer.gui.views.panel import Panel, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve
from dtviewer.model.evaluation.validation_curve import ValidationCurve, get_curve_pruning
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.charts.error_charts import build_pruning_chart
from dtviewer.scene.pages.page_layout import Chart, ExportableFactory
from dtviewer.text.glossary import DEFINITIONS

_UNPRUNED_CAPTION_SUFFIXES = {
    "cost_complexity": " The curve is that of cost-complexity pruning.",
    "best": " The curve is that of pruning to a size.",
}
_CAPTION_SUFFIXES = {
    "pessimistic": " Each point is the tree for one confidence level.",
    "reduced_error": " Each point prunes one more split, from the bottom up. The hold-out rows chose the size.",
}


class PruningPanel(Panel):
    """Plots the error against the leaf count, and prunes the tree as the slider moves."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title, context.pruning_state.changed, context.evaluation_state.evaluation_finished)
        self._pruning_state = context.pruning_state
        self.chart = ChartView(title)
        self.caption = CaptionLabel()
        self.slider = ChartSlider(self.chart, "Tree size")
        self.pruned_branches_checkbox = QCheckBox("Pruned branches")
        self.slider.setToolTip(
            format_tooltip(f"Post-pruning: {DEFINITIONS['Post-pruning']}", "Drag to prune the weakest branches first.")
        )
        self.pruned_branches_checkbox.setToolTip(format_tooltip("Show the branches that were pruned."))
        tooltip = "Go back to the size that validation selects, which is ringed on the curve"
        self.auto_size_button = create_button(
            "Reset size", self._pruning_state.reset_size, tooltip, variant=ButtonVariant.OUTLINE
        )
        footer = create_row_layout(
            self.caption,
            self.pruned_branches_checkbox,
            self.auto_size_button,
            stretch_item=self.caption,
            spacing=SPACE_S,
        )
        self.setLayout(create_column_layout(self.chart, self.slider, footer, stretch_item=self.chart))

        self.slider.valueChanged.connect(self._pruning_state.request_slider_position)
        self.chart.region_clicked.connect(self._pruning_state.request_size)
        self.chart.region_dragged.connect(self._pruning_state.request_size)
        self.pruned_branches_checkbox.clicked.connect(
            lambda is_checked: self.session.update_display_options("Pruned branches", shows_pruned_nodes=is_checked)
        )
        self.session.display_options_changed.connect(self.invalidate)
        self._pruning_state.add_observer(self)

    def create_figure_factory(self) -> ExportableFactory:
        """Return a factory for the validation curve chart."""
        fit_pipeline, fitted_model = self.session.require_final_model()
        off_curve_error = self._get_off_curve_error(fitted_model)

        def build_chart(progress: Progress) -> Chart:
            curve = compute_validation_curve(fit_pipeline, fitted_model, progress)
            if curve is None:
                raise Error("A pruning curve needs a single tree, and enough rows to validate it.")
            return _build_curve_chart(curve, fitted_model, off_curve_error)

        return build_chart

    def _get_off_curve_error(self, fitted_model: FittedModel) -> float | None:
        """Return the evaluated error of `fitted_model`, or None if the curve has it or it is from a test file."""
        evaluation = self.evaluation_state.evaluation
        resolved_config = fitted_model.training.resolved_config
        is_on_curve = resolved_config.has_complexity_parameter
        if not is_on_curve and resolved_config.pruning == "pessimistic" and self._pruning_state.curve:
            is_on_curve = resolved_config.confidence in self._pruning_state.curve.pruning_levels
        if is_on_curve or not evaluation or evaluation.method is ValidationMethod.TEST_FILE:
            return None
        return None if evaluation.decision_threshold else evaluation.cost_weighted_error

    def refresh(self) -> None:
        """Update the chart, the caption and the controls."""
        fitted_model = self.session.fitted_model
        curve = self._pruning_state.curve
        self._pruning_state.update_slider(self.slider)
        self.auto_size_button.setEnabled(self._pruning_state.can_reset_size)
        self.pruned_branches_checkbox.setChecked(self.session.display_options.shows_pruned_nodes)
        if not curve or not fitted_model:
            self.chart.show_chart(None, self._describe_missing_curve())
            self.caption.setText("")
            return
        leaf_count = fitted_model.tree.leaf_count
        suffix = _format_caption_suffix(fitted_model)
        caption = f"{leaf_count:,} of {format_leaf_count(fitted_model.unpruned_tree.leaf_count)}.{suffix}"
        self.caption.setText(caption.removesuffix("."))
        self.chart.show_chart(_build_curve_chart(curve, fitted_model, self._get_off_curve_error(fitted_model)))

    def _describe_missing_curve(self) -> str:
        fitted_model = self.session.fitted_model
        if fitted_model and not fitted_model.training.dataset.can_validate:
            return "The table has too few rows to validate each size."
        return self.session.error_message or "The sizes have not been validated yet."


def _format_caption_suffix(fitted_model: FittedModel) -> str:
    resolved_config = fitted_model.training.resolved_config
    suffix = _CAPTION_SUFFIXES.get(resolved_config.pruning, "")
    if resolved_config.pruning == "none":
        suffix = _UNPRUNED_CAPTION_SUFFIXES[get_curve_pruning(resolved_config)]
    return f"{suffix} Pruning ignores the decision threshold." if fitted_model.decision_threshold else suffix


def _build_curve_chart(curve: ValidationCurve, fitted_model: FittedModel, off_curve_error: float | None) -> Chart:
    leaf_count = fitted_model.tree.leaf_count
    suffix = _format_caption_suffix(fitted_model)
    return build_pruning_chart(
        curve,
        leaf_count,
        off_curve_error,
        is_regression=fitted_model.is_regression,
        caption=f"This tree has {format_leaf_count(leaf_count)}.{suffix}",
    )


PRUNING_VIEW = View(
    id="pruning",
    title="Error by tree size",
    description="Training and validation error by leaf count, with a slider that prunes the tree",
    page=Page.EVALUATE,
    create_panel=PruningPanel,
    is_applicable=lambda fitted_model: fitted_model.ensemble is None,
    requirement=Requirement.GROWN_MODEL,
)
