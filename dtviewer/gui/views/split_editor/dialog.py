"""The split editor's dialog, which holds the draft that its parts show and edit."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QBoxLayout, QDialogButtonBox, QLabel, QSpinBox, QStackedWidget, QWidget

from dtviewer.errors import Error
from dtviewer.formatting import capitalize_first_letter, elide_middle, format_count, quote_text
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    collapse_whitespace,
    create_column_layout,
    create_narrow_combo_box,
    create_row_layout,
    create_scroll_area,
    ensure_left_to_right,
    set_initial_size,
    with_accessible_name,
)
from dtviewer.gui.dialogs.form import FormDialog
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XL
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.figure_row import FigureRow
from dtviewer.gui.views.split_editor.category_list import CategoryList
from dtviewer.gui.views.split_editor.histogram_view import HistogramView
from dtviewer.gui.views.split_editor.threshold_list import ThresholdList
from dtviewer.model.config import SEPARATE_BRANCH, MissingBranch
from dtviewer.model.criteria import CRITERIA
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_editing import InitialSplit, compute_best_gain, create_initial_split
from dtviewer.model.inspection.split_histogram import Histogram
from dtviewer.model.inspection.split_scores import NodeSplitScores
from dtviewer.model.inspection.split_suggestion import suggest_split
from dtviewer.progress import Progress
from dtviewer.scene.charts.distribution_chart import TargetSummary, build_branch_chart
from dtviewer.scene.charts.distribution_labels import format_distribution_title
from dtviewer.text.labels.draft_text import describe_missing_outcome, list_branch_labels
from dtviewer.text.labels.plain_language import format_plain_node_path
from dtviewer.text.split_reason import format_split_score

_INITIAL_SIZE = (980, 650)
_SIDE_WIDTH_LINES = 20
_BRANCH_AREA_HEIGHT_LINES = 8.25
_ATTRIBUTE_BOX_CHARACTERS = 24
_DEFAULT_SUGGESTED_BRANCHES = 3
_MAX_SUGGESTED_BRANCHES = 20
_MAX_NAME_LENGTH = 28
_THRESHOLD_HINT = "Click to add a threshold, drag to move it, and right-click to remove it."
_GROUP_HINT = "Drag a bar to another branch, or move the categories that you select in the table."


class SplitEditor(FormDialog):
    """Edits the split at the node of `split_scores`, starting on the candidate at `candidate_index`.

    None means the node's own split, or at a leaf the best one. The dialog closes if the session's model changes.
    """

    draft_accepted = Signal(object)

    def __init__(
        self, parent: QWidget, session: Session, split_scores: NodeSplitScores, candidate_index: int | None
    ) -> None:
        model = split_scores.model
        self._jobs = session.jobs
        self._job_key = object()
        self._split_scores = split_scores
        self._summary = TargetSummary(model, split_scores.node, session.display_options)
        self.draft: SplitDraft | None = None  # None while an attribute is loaded, or if it has no values
        self._initial_split: InitialSplit | None = None
        self._histogram: Histogram | None = None
        self._best_gain: float | None = None
        self._edited_drafts: dict[int, SplitDraft] = {}  # by attribute
        self._missing_choices: list[MissingBranch] = []  # by item of `missing_box`

        self.attribute_box = with_accessible_name(create_narrow_combo_box(), "Attribute")
        self.attribute_box.setMinimumContentsLength(_ATTRIBUTE_BOX_CHARACTERS)
        self.attribute_box.addItems([collapse_whitespace(column.display_name) for column in model.attributes])
        self.branch_count_box = with_accessible_name(QSpinBox(), "Branches to suggest")
        self.branch_count_box.setRange(2, _MAX_SUGGESTED_BRANCHES)
        self.branch_count_box.setValue(_DEFAULT_SUGGESTED_BRANCHES)
        self.suggest_button = create_button(
            "Suggest",
            self._start_suggestion,
            "Find the split of this attribute into that many branches that has the highest gain",
            icon_name="lightbulb",
            variant=ButtonVariant.OUTLINE,
        )
        self.reset_button = create_button(
            "Reset", self._reset_draft, "Return to the split that this attribute started with", icon_name="rotate-ccw"
        )
        self._title_label = ElidedLabel(bold=True)
        self._hint_label = ElidedLabel(muted=True)
        self.histogram_view = HistogramView(self._summary)
        self.branch_chart = ChartView("Branches", fit_height_to_scene=True)
        self.threshold_list = ThresholdList()
        self.category_list = CategoryList(self._summary)
        self._list_stack = QStackedWidget()
        self.missing_box = with_accessible_name(create_narrow_combo_box(), "Missing values")
        self.missing_label = PlainTextLabel(muted=True)
        self.gain_row = FigureRow()
        self._side_panel = QWidget()

        location = format_plain_node_path(model.tree, split_scores.node)
        row_count_text = format_count(model.tree.get_weight(split_scores.node), "row")
        body_layout = self._create_body_layout()
        super().__init__(
            parent,
            "Edit the split",
            self._create_toolbar_layout(),
            body_layout,
            stretch_item=body_layout,
            description=f"At {location} · {row_count_text}",
            accept_text="Split",
        )
        self._place_gain_row()
        set_initial_size(self, *_INITIAL_SIZE)

        self.attribute_box.setCurrentIndex(_find_initial_attribute(split_scores, candidate_index))
        self.attribute_box.currentIndexChanged.connect(self._load_attribute)
        self.missing_box.activated.connect(self._set_missing_branch)
        for part in (self.histogram_view, self.threshold_list, self.category_list):
            part.draft_edited.connect(self._set_draft)
        self.threshold_list.failed.connect(self.show_error)
        self.threshold_list.quantile_checkbox.clicked.connect(self._rebuild_histogram)
        self.submitted.connect(self._accept_if_valid)
        self.finished.connect(self._cancel_job)
        session.model_changed.connect(self.reject)
        self._load_attribute()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Make Enter act on the branch count or the search text that has the focus, instead of closing the dialog."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and self.focusWidget() is self.branch_count_box:
            self.suggest_button.click()
        elif is_enter and self.focusWidget() is self.category_list.search_edit:
            self.category_list.select_matches()
        else:
            super().keyPressEvent(event)

    def _create_toolbar_layout(self) -> QBoxLayout:
        return create_row_layout(
            _create_buddy_label("&Attribute", self.attribute_box),
            self.attribute_box,
            self.reset_button,
            None,
            _create_buddy_label("&Branches", self.branch_count_box),
            self.branch_count_box,
            self.suggest_button,
            spacing=SPACE_S,
        )

    def _create_body_layout(self) -> QBoxLayout:
        """Return the charts beside the list of thresholds or categories."""
        line_height = self.branch_chart.fontMetrics().height()
        branch_area = create_scroll_area(self.branch_chart)
        branch_area.setFixedHeight(round(_BRANCH_AREA_HEIGHT_LINES * line_height))
        branch_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        chart_layout = create_column_layout(
            create_column_layout(self._title_label, self._hint_label),
            self.histogram_view,
            branch_area,
            stretch_item=self.histogram_view,
            spacing=SPACE_S,
        )
        self._list_stack.addWidget(self.threshold_list)
        self._list_stack.addWidget(self.category_list)
        missing_layout = create_row_layout(
            _create_buddy_label("&Missing values", self.missing_box),
            self.missing_box,
            stretch_item=self.missing_box,
            spacing=SPACE_S,
        )
        self._side_panel.setLayout(
            create_column_layout(
                self._list_stack, missing_layout, self.missing_label, stretch_item=self._list_stack, spacing=SPACE_S
            )
        )
        self._side_panel.setFixedWidth(_SIDE_WIDTH_LINES * line_height)
        return create_row_layout(chart_layout, self._side_panel, stretch_item=chart_layout, spacing=SPACE_XL)

    def _place_gain_row(self) -> None:
        """Put the gains on the line of the dialog's buttons."""
        layout = self.layout()
        assert isinstance(layout, QBoxLayout), "the layout of a FormDialog is a QBoxLayout"
        layout.removeWidget(self.button_box)
        layout.addLayout(create_row_layout(self.gain_row, self.button_box, stretch_item=self.gain_row))

    def _cancel_job(self) -> None:
        self._jobs.cancel_job(JobId(JobKind.BUILD_CHART, self._job_key))

    def _load_attribute(self) -> None:
        """Start the job that sums the node's rows by the values of the chosen attribute."""
        split_scores = self._split_scores
        attribute = self.attribute_box.currentIndex()
        best_gain = self._best_gain

        def load_split(progress: Progress) -> tuple[InitialSplit | None, float | None]:
            gain = compute_best_gain(split_scores.scores, progress) if best_gain is None else best_gain
            return create_initial_split(split_scores, attribute), gain

        column = split_scores.model.attributes[attribute]
        self._title_label.setText(format_distribution_title(split_scores.model, column))
        self._clear_draft("")
        self._jobs.start_job(
            JobKind.BUILD_CHART, "", load_split, self._show_initial_split, key=self._job_key, on_error=self.show_error
        )

    def _show_initial_split(self, result: tuple[InitialSplit | None, float | None]) -> None:
        self._initial_split, self._best_gain = result
        if self._initial_split is None:
            self._clear_draft("This attribute has no values at this node.")
            return
        self._histogram = self._initial_split.histogram
        draft = self._initial_split.draft
        edited_draft = self._edited_drafts.get(draft.profile.attribute)
        if edited_draft and bool(edited_draft.groups) == bool(draft.groups):
            draft = replace(edited_draft, profile=draft.profile)
        self._set_draft(draft)

    def _clear_draft(self, placeholder_text: str) -> None:
        self.draft = None
        self.clear_error()
        self.histogram_view.placeholder_text = placeholder_text
        self.histogram_view.show_draft(None, None)
        self.branch_chart.show_chart(None)
        self.gain_row.set_figures({})
        self._hint_label.setText("")
        self._show_missing_choices(0, None)
        self.missing_label.setText("")
        self._side_panel.setEnabled(False)
        self._list_stack.setVisible(not placeholder_text)
        for button in (self.suggest_button, self.reset_button, self._get_accept_button()):
            button.setEnabled(False)

    def _get_accept_button(self) -> QWidget:
        return self.button_box.button(QDialogButtonBox.StandardButton.Ok)

    def _set_draft(self, draft: SplitDraft) -> None:
        """Show `draft` in every part, and cancel any suggestion that is being computed."""
        initial_split = self._initial_split
        if initial_split is None or draft.profile.attribute != self.attribute_box.currentIndex():
            return  # a field of the previous attribute has lost the focus
        self._cancel_job()
        self.clear_error()
        self.draft = draft
        self._edited_drafts[draft.profile.attribute] = draft
        if draft.groups:
            self._histogram = None
        elif self._histogram is None:
            self._histogram = Histogram(draft.profile)

        labels = list_branch_labels(draft, use_plain_language=self._summary.uses_plain_language)
        self.histogram_view.show_draft(draft, self._histogram)
        self.branch_chart.show_chart(build_branch_chart(self._summary, draft, labels))
        if self._histogram:
            self.threshold_list.show_draft(draft, self._histogram)
        else:
            self.category_list.show_draft(draft, labels)
        self._list_stack.setCurrentWidget(self.threshold_list if self._histogram else self.category_list)
        self._hint_label.setText(_THRESHOLD_HINT if self._histogram else _GROUP_HINT)
        self._show_missing_choices(draft.branch_count, draft.missing_branch)
        self.missing_label.setText(describe_missing_outcome(draft))
        self._show_gains(draft, initial_split.best_draft)
        self._side_panel.setEnabled(True)
        self.suggest_button.setEnabled(len(draft.profile.values) > 1)
        self.reset_button.setEnabled(draft != initial_split.draft)
        self._get_accept_button().setEnabled(draft.is_split)

    def _show_missing_choices(self, branch_count: int, missing_branch: MissingBranch) -> None:
        choices: list[MissingBranch] = [None, SEPARATE_BRANCH, *range(branch_count)]
        if choices != self._missing_choices:
            self._missing_choices = choices
            self.missing_box.clear()
            branch_texts = (f"Branch {branch + 1}" for branch in range(branch_count))
            self.missing_box.addItems(["Automatic", "Their own branch", *branch_texts])
        self.missing_box.setCurrentIndex(choices.index(missing_branch))

    def _show_gains(self, draft: SplitDraft, best_draft: SplitDraft | None) -> None:
        """Show the gain of `draft`, of the learner's split on the attribute, and of the one it selects at the node."""
        scores = self._split_scores.scores
        impurity = scores.resolved_config.split_criterion.impurity
        gain_title = capitalize_first_letter(CRITERIA[impurity.gain_criterion].inline_label)
        gains = {gain_title: draft.outcome.gain}
        if self._best_gain is not None:
            best_column = scores.dataset.attributes[scores.selected_attributes[0]]
            if best_draft and best_column is not draft.profile.column:
                gains["Automatic on this attribute"] = best_draft.outcome.gain
            name = ensure_left_to_right(elide_middle(collapse_whitespace(best_column.display_name), _MAX_NAME_LENGTH))
            gains[f"Best automatic ({name})"] = self._best_gain
        self.gain_row.set_figures(
            {label: format_split_score(gain, impurity.gain_criterion) for label, gain in gains.items()},
            "An automatic split is one that the algorithm would make here. No penalty is subtracted from these gains.",
        )

    def _set_missing_branch(self, index: int) -> None:
        if self.draft:
            self._set_draft(replace(self.draft, missing_branch=self._missing_choices[index]))

    def _rebuild_histogram(self) -> None:
        if self.draft:
            uses_quantiles = self.threshold_list.quantile_checkbox.isChecked()
            self._histogram = Histogram(self.draft.profile, uses_quantiles=uses_quantiles)
            self._set_draft(self.draft)

    def _reset_draft(self) -> None:
        if self._initial_split:
            self._set_draft(self._initial_split.draft)

    def _start_suggestion(self) -> None:
        if self.draft is None or self._initial_split is None:
            return
        self.branch_count_box.interpretText()
        best_draft = self._initial_split.best_draft
        extra_thresholds = best_draft.thresholds if best_draft else ()
        task = partial(_require_suggestion, self.draft, self.branch_count_box.value(), extra_thresholds)
        self._jobs.start_job(
            JobKind.BUILD_CHART,
            "Finding the best split",
            task,
            self._set_draft,
            key=self._job_key,
            on_error=self.show_error,
        )

    def _accept_if_valid(self) -> None:
        """Emit the draft and close, unless a typed threshold is invalid or the draft has a single branch."""
        if self.draft is None or (self._histogram and not self.threshold_list.commit_text()):
            return
        if self.draft.is_split:
            self.draft_accepted.emit(self.draft)
            self.accept()


def _create_buddy_label(text: str, field: QWidget) -> QLabel:
    label = QLabel(text)
    label.setBuddy(field)
    return label


def _find_initial_attribute(split_scores: NodeSplitScores, candidate_index: int | None) -> int:
    """Return the attribute of the candidate at `candidate_index`; see `SplitEditor` for None."""
    if candidate_index is not None and candidate_index < len(split_scores.model.attributes):
        return candidate_index
    if split_scores.chosen_index is not None:
        return split_scores.model.tree.get_split(split_scores.node).attribute
    return next(iter(split_scores.scores.selected_attributes), 0)


def _require_suggestion(
    draft: SplitDraft, branch_count: int, extra_thresholds: tuple[float, ...], progress: Progress
) -> SplitDraft:
    """Return the result of `suggest_split`, or raise `Error` with the reason why there is none."""
    profile = draft.profile
    if branch_count > len(profile.values):
        name = quote_text(profile.column.display_name)
        raise Error(
            f"{name} has only {len(profile.values):,} values at this node, too few for {branch_count} branches."
        )
    suggestion = suggest_split(draft, branch_count, progress, extra_thresholds=extra_thresholds)
    if suggestion is None:
        minimum_text = format_count(profile.min_leaf, "row")
        raise Error(f"No split into {branch_count} branches was found with the minimum of {minimum_text} in each.")
    return suggestion
