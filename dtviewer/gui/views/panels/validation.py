"""The view of the scores on training and validation rows, in which a test file is chosen."""

from dtviewer.data.options import ReadOptions
from dtviewer.errors import AmbiguousFormatError, Error
from dtviewer.gui.actions.file_actions import TABLE_NAME_FILTER
from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.card import IconLabel, create_divider
from dtviewer.gui.common.widgets import ElidedLabel, create_row_layout, format_tooltip
from dtviewer.gui.dialogs.dialogs import prompt_open_path
from dtviewer.gui.dialogs.import_dialog import prompt_read_options
from dtviewer.gui.state.evaluation_state import TestFile
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.panel import ChartFactory, ChartPanel, PanelContext
from dtviewer.gui.views.table_actions import list_table_actions
from dtviewer.gui.views.view import Page, View
from dtviewer.model.inspection.reference_scores import collect_evaluations
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.tables.score_table import build_score_table
from dtviewer.text.diagnostics.score_text import CAVEAT_TEXTS


class ValidationPanel(ChartPanel):
    """Compares the training, validation and baseline scores, and lets the user score the model on a test file."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title, context.evaluation_state.changed)
        self.copy_actions = list_table_actions(self)
        self.test_file_label = ElidedLabel()
        self.test_file_button = create_button(
            "Choose a test file…",
            self._prompt_test_file,
            "Score the model on a second table, on every page",
            variant=ButtonVariant.OUTLINE,
        )
        self.remove_test_file_button = create_icon_button("x", "Remove the test file", self._remove_test_file)
        test_file_row = create_row_layout(
            IconLabel("table-2"),
            self.test_file_label,
            self.test_file_button,
            self.remove_test_file_button,
            stretch_item=self.test_file_label,
            spacing=SPACE_S,
        )
        self.body_layout.setSpacing(SPACE_S)
        self.body_layout.addWidget(self.caption)
        self.body_layout.addWidget(create_divider())
        self.body_layout.addLayout(test_file_row)
        self.evaluation_state.test_file_rejected.connect(self._on_test_file_rejected)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the table of scores."""
        fit_pipeline, fitted_model = self.session.require_final_model()
        if self.evaluation_state.score_summary is None:
            raise Error("The model has not been scored yet.")
        evaluation = self.evaluation_state.evaluation
        return lambda progress: build_score_table(collect_evaluations(fit_pipeline, fitted_model, evaluation, progress))

    def refresh(self) -> None:
        """Also show which test file is in use."""
        super().refresh()
        test_file = self.evaluation_state.test_file
        self.remove_test_file_button.setVisible(test_file is not None)
        button_text = "Change the file…" if test_file else "Choose a test file…"
        self.test_file_button.setText(button_text)
        self.test_file_button.setAccessibleName(button_text)
        self.test_file_label.setText(test_file.path.name if test_file else "No test file")
        if test_file:
            self.test_file_label.setToolTip(format_tooltip(str(test_file.path)))

    def show_chart(self, chart: Chart | None, message: str = "") -> None:
        """Also add the evaluation's caveats to the caption."""
        super().show_chart(chart, message)
        evaluation = self.evaluation_state.evaluation
        if chart and evaluation:
            notes = [f"Note: {CAVEAT_TEXTS[caveat]}." for caveat in evaluation.caveats]
            self.caption.setText(" ".join([chart.caption, *notes]))

    def _prompt_test_file(self) -> None:
        if path := prompt_open_path(self, self.services.preferences, "Choose a test file", TABLE_NAME_FILTER):
            self.evaluation_state.set_test_file(TestFile(path))

    def _remove_test_file(self) -> None:
        self.test_file_button.setFocus()  # the button that has the focus is about to be hidden
        self.evaluation_state.set_test_file(None)

    def _on_test_file_rejected(self, test_file: TestFile, error: Error) -> None:
        """Prompt for read options if the format of `test_file` is ambiguous, or else show `error`."""

        def retry_with_options(options: ReadOptions) -> None:
            self.evaluation_state.set_test_file(TestFile(test_file.path, options))

        if isinstance(error, AmbiguousFormatError):
            prompt_read_options(self, self.session.jobs, test_file.path, test_file.options, retry_with_options)
        else:
            self.services.banner.show_error(f"Could not test on {test_file.path.name}. {error}")


VALIDATION_VIEW = View(
    id="validation",
    title="Validation and test file",
    description="The scores on training rows beside those on validation rows and any test file, and the baseline's",
    page=Page.EVALUATE,
    create_panel=ValidationPanel,
)
