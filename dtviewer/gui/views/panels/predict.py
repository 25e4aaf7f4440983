"""The panel that predicts for one row as the user edits it, and saves predictions for a whole file."""

from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QCheckBox, QSizePolicy, QSpinBox

from dtviewer.data.options import TEXT_SUFFIXES, ReadOptions
from dtviewer.errors import AmbiguousFormatError, Error
from dtviewer.formatting import format_count, format_percent
from dtviewer.gui.actions.file_actions import TABLE_NAME_FILTER
from dtviewer.gui.common.banner import Notice
from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    create_column_layout,
    create_row_layout,
    create_scroll_area,
    format_tooltip,
    wrap_layout,
)
from dtviewer.gui.dialogs.dialogs import prompt_open_path, prompt_save_path
from dtviewer.gui.dialogs.import_dialog import prompt_read_options
from dtviewer.gui.style.spacing import SPACE_M, SPACE_S
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.gui.views.attribute_ranking import AttributeRanking
from dtviewer.gui.views.panel import Panel, PanelContext
from dtviewer.gui.views.panels.what_if_form import WhatIfForm
from dtviewer.gui.views.view import Page, View
from dtviewer.model.ensembles.voting import VotingEnsemble
from dtviewer.model.explanation.row_prediction import RowPrediction, predict_row
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.importance import rank_attributes_by_impurity
from dtviewer.progress import Progress
from dtviewer.scene.charts.bar_charts import build_bar_table
from dtviewer.scene.pages.page_layout import Chart, ExportableFactory
from dtviewer.scene.shapes import Scene
from dtviewer.scene.theme import Theme, get_class_colours
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.storage.prediction_export import predict_file
from dtviewer.text.decision_path import DecisionPath
from dtviewer.text.prediction_text import (
    describe_edits,
    describe_prediction_change,
    explain_prediction,
    format_prediction_heading,
)

_MAX_CHART_CLASSES = 4
_BAR_ROW_HEIGHT_POINTS = 24.0
_MIN_TWO_COLUMN_WIDTH_PIXELS = 430  # at a text size of 100%
_STRETCHES = (3, 5)  # of the result and the form
_NO_ROW = 0  # the value of the row box; rows are numbered from 1
_HINT = "Choose a row of the table, or enter a value for each attribute."
_NO_TABLE_HINT = "Enter a value for each attribute."


class _OriginalPrediction(NamedTuple):
    """What `model` predicts for the table's `row` without the form's edits."""

    model: FittedModel
    row: int
    prediction: RowPrediction


class PredictPanel(Panel):
    """Shows the prediction for the selected row or for typed values, and follows each edit of them."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title, context.session.model_settled, context.session.member_settled)
        self.prediction_label = PlainTextLabel(bold=True)
        self.change_label = PlainTextLabel(bold=True)
        self.explanation_label = PlainTextLabel(muted=True)
        self.probability_chart = ChartView("Class probabilities", fit_height_to_scene=True)
        self.form = WhatIfForm()
        self._ranking = AttributeRanking(self, self._set_ranking)
        self._ranked_names: list[str] = []  # the attributes by permutation importance, for the last model measured
        self._original: _OriginalPrediction | None = None
        self._has_untraced_edit = False  # it was made while an earlier one was being traced
        self.row_box = QSpinBox(prefix="Row ")
        self.row_box.setSpecialValueText("No row")
        self.row_box.setKeyboardTracking(False)
        self.row_box.setAccessibleName("Row to predict")
        self.row_box.valueChanged.connect(self._trace_row_number)
        self.reset_button = create_icon_button("rotate-ccw", "Reset the values", self._reset_edits)
        self.explanation_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        on_predict_file = partial(self.exporter.document_guard.guard_export, self._prompt_predict_file)
        self.file_button = create_button(
            "Predict a file…",
            on_predict_file,
            "Save a second table with predictions added",
            variant=ButtonVariant.OUTLINE,
        )
        self.details_checkbox = QCheckBox("With details")
        self.details_checkbox.setToolTip(format_tooltip("Also save each class's probability, and the row's node."))
        result_layout = create_column_layout(
            self.probability_chart, self.change_label, self.explanation_label, None, spacing=SPACE_S
        )
        # Each part scrolls by itself, so that the result stays in sight and no slider moves when its length changes.
        self._columns_layout = create_column_layout()
        for content, stretch in zip((wrap_layout(result_layout), self.form), _STRETCHES, strict=True):
            scroll_area = create_scroll_area(content)
            scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroll_area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._columns_layout.addWidget(scroll_area, stretch)
        header = create_row_layout(
            self.prediction_label, self.row_box, self.reset_button, stretch_item=self.prediction_label
        )
        footer = create_row_layout(None, self.details_checkbox, self.file_button, spacing=SPACE_S)
        body = self._columns_layout
        self.setLayout(create_column_layout(header, body, footer, stretch_item=body, spacing=SPACE_S))
        self.form.edited.connect(self._trace_form)
        self.selection.decision_path_changed.connect(self._on_decision_path_changed)
        self.session.opened.connect(self._clear_form)

    def create_figure_factory(self) -> ExportableFactory:
        """Return a factory for the chart of the traced sample's class probabilities."""
        decision_path = self.selection.decision_path
        _, fitted_model = self.session.require_final_model()
        if fitted_model.is_regression:
            raise Error("A numeric target has no class probabilities to chart.")
        if decision_path is None:
            raise Error("Choose a row, or enter values, to chart their class probabilities.")
        sentences = [f"{decision_path.rule}."] if decision_path.rule else []
        if self.form.has_edits and self.form.row is not None:
            sentences = [describe_edits(self.form.list_edits()), self.change_label.text(), *sentences]
        draw_chart = partial(self._draw_probabilities, fitted_model, decision_path)
        chart = Chart(self.prediction_label.text(), draw_chart, " ".join(sentences))
        return lambda _: chart

    def refresh(self) -> None:
        """Show a field for each attribute that the model uses, keeping any edits, and update the prediction."""
        fitted_model = self.session.final_model
        self.file_button.setEnabled(fitted_model is not None)
        self.form.setEnabled(fitted_model is not None)
        if fitted_model:
            with QSignalBlocker(self.row_box):
                self.row_box.setMaximum(fitted_model.table_values.shape[1])
            self.row_box.setVisible(self.session.satisfies(Requirement.ROWS))
            self._arrange_form(fitted_model)
            self._ranking.start_job(fitted_model)
        self._has_untraced_edit = False
        if fitted_model and self.form.has_edits and self.selection.traced_row is None:
            self._trace_form()
        else:
            self._on_decision_path_changed()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Put the result to the right of the fields if the panel is wide enough, and otherwise above them."""
        is_wide = self.width() >= _MIN_TWO_COLUMN_WIDTH_PIXELS * compute_text_scale(self)
        layout = self._columns_layout
        layout.setDirection(QBoxLayout.Direction.RightToLeft if is_wide else QBoxLayout.Direction.TopToBottom)
        layout.setSpacing(SPACE_M if is_wide else SPACE_S)

    def _set_ranking(self, fitted_model: FittedModel, attribute_indices: list[int]) -> None:
        """Order the fields by `attribute_indices`, unless that would move one that the user is editing."""
        self._ranked_names = [fitted_model.attributes[index].name for index in attribute_indices]
        focus_widget = QApplication.focusWidget()
        is_in_use = focus_widget is not None and self.form.isAncestorOf(focus_widget)
        current_model = self.session.final_model
        if current_model and not is_in_use:
            self._arrange_form(current_model)

    def _arrange_form(self, fitted_model: FittedModel) -> None:
        """Show the attributes in the order of the last ranking, and then any others by impurity importance."""
        ranks = {name: rank for rank, name in enumerate(self._ranked_names)}
        attribute_indices = rank_attributes_by_impurity(fitted_model)
        attribute_indices.sort(key=lambda index: ranks.get(fitted_model.attributes[index].name, len(ranks)))
        self.form.show_model(fitted_model, self.session.frame, attribute_indices)
        controls = [
            self.row_box,
            self.reset_button,
            *self.form.list_controls(),
            self.details_checkbox,
            self.file_button,
        ]
        for control, next_control in pairwise(controls):
            self.setTabOrder(control, next_control)

    def _trace_row_number(self, row_number: int) -> None:
        self.form.show_row(None if row_number == _NO_ROW else row_number - 1)
        self._trace_form()

    def _reset_edits(self) -> None:
        self.form.show_row(self.form.row)
        self._trace_form()

    def _clear_form(self) -> None:
        self._ranked_names = []
        self._original = None
        self._trace_row_number(_NO_ROW)

    def _trace_form(self) -> None:
        """Trace the form's values through the model. A trace that is running finishes first, so a drag cannot stall."""
        form = self.form
        fitted_model = self.session.final_model
        self._has_untraced_edit = False
        if not form.has_edits:
            self.selection.trace_row(form.row)
        elif JobId(JobKind.TRACE_DECISION_PATH) in self.session.jobs.running_jobs:
            self._has_untraced_edit = True
        elif fitted_model:
            try:
                values = form.encode_values(fitted_model)
            except Error as error:
                self.selection.trace_sample(None)
                self.explanation_label.setText(str(error))
            else:
                self._predict_original_row(fitted_model)
                input_texts = {column.name: text for column, _, text in form.list_edits()}
                self.selection.trace_sample(values, input_texts=input_texts)

    def _predict_original_row(self, fitted_model: FittedModel) -> None:
        """Start the job that predicts for the form's row without its edits, unless that is known."""
        row = self.form.row
        original = self._original
        if row is None or (original and original.model is fitted_model and original.row == row):
            return

        def set_original(prediction: RowPrediction) -> None:
            self._original = _OriginalPrediction(fitted_model, row, prediction)

        self._original = None
        # It shares the queue of the edited row's trace, and so ends before it.
        task = partial(predict_row, fitted_model, fitted_model.table_values[:, row])
        self.session.jobs.start_job(JobKind.TRACE_DECISION_PATH, "", task, set_original, key=id(self))

    def _on_decision_path_changed(self) -> None:
        """Show the prediction, with the values of a newly selected row, and trace any edit that was waiting."""
        row = self.selection.traced_row
        if not self._has_untraced_edit and (row is not None or not self.form.has_edits):
            self.form.show_row(row)
        self._show_prediction()
        if self._has_untraced_edit:
            self._trace_form()

    def _show_prediction(self) -> None:
        decision_path = self.selection.decision_path
        fitted_model = self.session.fitted_model
        form = self.form
        with QSignalBlocker(self.row_box):
            self.row_box.setValue(_NO_ROW if form.row is None else form.row + 1)
        if fitted_model and not fitted_model.is_regression and (decision_path or fitted_model.training_context):
            self.probability_chart.show()
            self.probability_chart.show_drawing(partial(self._draw_probabilities, fitted_model, decision_path))
        else:
            self.probability_chart.hide()
        self.change_label.setText("")
        if not decision_path or not fitted_model:
            self.prediction_label.setText("No prediction yet")
            self.explanation_label.setText(_HINT if self.session.satisfies(Requirement.ROWS) else _NO_TABLE_HINT)
        else:
            heading = format_prediction_heading(fitted_model, decision_path, form.row, is_edited=form.has_edits)
            self.prediction_label.setText(heading)
            sentences = explain_prediction(fitted_model, decision_path, None if form.has_edits else form.row)
            if form.has_edits and self._original and self._original.row == form.row:
                self.change_label.setText(
                    describe_prediction_change(fitted_model, self._original.prediction, decision_path)
                )
                sentences.insert(0, describe_edits(form.list_edits()))
            self.explanation_label.setText("\n".join(sentences))
        self.change_label.setVisible(bool(self.change_label.text()))

    def _draw_probabilities(
        self, fitted_model: FittedModel, decision_path: DecisionPath | None, available_size: Size, theme: Theme
    ) -> Scene:
        """Return a bar table of the most probable classes, labelled with vote counts under majority voting.

        If `decision_path` is None, the bars are the classes' shares of the table's rows, which need a target.
        """
        vote_count = 0
        if decision_path:
            assert decision_path.class_probabilities is not None, "decision_path.class_probabilities is None"
            probabilities = decision_path.class_probabilities
            vote_count = 0 if decision_path.votes is None else len(decision_path.votes)
            heading = f"Votes of {format_count(vote_count, 'tree')}" if vote_count else "Probability"
        else:
            probabilities = fitted_model.training.dataset.baseline_prediction
            heading = "Proportion of all rows" if fitted_model.model_import else "Proportion of all training rows"
        labels = fitted_model.target.display_labels
        # In the order of the classes, so that no bar moves while a slider is dragged.
        codes = sorted(np.argsort(-probabilities, kind="stable")[:_MAX_CHART_CLASSES].tolist())
        colours = get_class_colours(
            fitted_model.target, fitted_model.positive_class, self.session.display_options.colours, theme
        )
        series = {heading: probabilities[codes].tolist()}
        size = (available_size[0], _BAR_ROW_HEIGHT_POINTS * (len(codes) + 1))

        ensemble = fitted_model.ensemble

        def format_probability(probability: float) -> str:
            if vote_count and isinstance(ensemble, VotingEnsemble) and not ensemble.uses_soft_voting:
                return f"{round(probability * vote_count):,}"
            return format_percent(probability)

        names = [labels[code] for code in codes]
        return build_bar_table(
            names, series, size, theme, format_probability, colours=[colours[code] for code in codes]
        )

    def _prompt_predict_file(self) -> None:
        preferences = self.services.preferences
        source = prompt_open_path(self, preferences, "Predict a file", TABLE_NAME_FILTER)
        if source is None:
            return
        suffix = source.suffix.lower() if source.suffix.lower() in TEXT_SUFFIXES else ".csv"
        default_name = f"{source.stem}-predicted{suffix}"
        if destination := prompt_save_path(self, preferences, "Save the predictions", default_name, "Table"):
            self._start_file_prediction(source, destination, ReadOptions())

    def _start_file_prediction(self, source: Path, destination: Path, options: ReadOptions) -> None:
        """Start a job that reads `source` with `options`, and saves it with predictions to `destination`."""
        fitted_model = self.session.final_model
        training_table = self.session.document.table
        include_details = self.details_checkbox.isChecked()
        if fitted_model is None:
            self.services.banner.show_error(f"There is no tree to predict with. {self.session.error_message}")
            return

        def run_prediction(progress: Progress) -> tuple[int, list[str]]:
            return predict_file(
                fitted_model,
                training_table,
                source,
                options,
                destination,
                progress=progress,
                include_details=include_details,
            )

        def on_error(error: Error) -> None:
            if isinstance(error, AmbiguousFormatError):
                prompt_read_options(
                    self, self.session.jobs, source, options, partial(self._start_file_prediction, source, destination)
                )
            else:
                self.services.banner.show_error(f"Could not predict {source.name}. {error}")

        def on_success(outcome: tuple[int, list[str]]) -> None:
            row_count, notes = outcome
            self.services.banner.set_notices("predictions", list(map(Notice, notes)))
            self.services.status_bar.show_message(f"Saved {format_count(row_count, 'prediction')} in {destination}")

        self.session.jobs.start_job(
            JobKind.WRITE_EXPORT, "Predicting", run_prediction, on_success, key=destination, on_error=on_error
        )


PREDICT_VIEW = View(
    id="predict",
    title="Prediction",
    description="The prediction for a row as you change its values, or for a whole file",
    page=Page.EXPLAIN,
    create_panel=PredictPanel,
    requirement=Requirement.NONE,
)
