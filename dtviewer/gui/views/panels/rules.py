"""The view of the leaves as a table of rules."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QMenu

from dtviewer.errors import Error
from dtviewer.formatting import format_count
from dtviewer.gui.common.buttons import attach_menu, create_button
from dtviewer.gui.common.card import EmptyState, IconLabel, create_frame
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    add_checkable_action,
    create_column_layout,
    create_row_layout,
    format_menu_text,
    wrap_layout,
)
from dtviewer.gui.dialogs.dialogs import prompt_save_path
from dtviewer.gui.dialogs.summary_form import SummaryForm
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant, Surface
from dtviewer.gui.views.panel import CopyAction, Panel, PanelContext
from dtviewer.gui.views.rules_model import RulesColumn
from dtviewer.gui.views.rules_table import RulesTable
from dtviewer.gui.views.table_actions import list_save_actions
from dtviewer.gui.views.view import Page, View
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.ensembles.registry import SINGLE_TREE
from dtviewer.model.evaluation.segments import SegmentComparison
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.numeric_columns import list_numeric_columns
from dtviewer.model.inspection.partial_tree import PartialModel
from dtviewer.model.inspection.rule_set import RuleSet, RuleSource
from dtviewer.model.measures import ColumnSummary
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import ExportableFactory
from dtviewer.scene.tables.segment_table import SegmentTable
from dtviewer.storage.table_export import save_document_table
from dtviewer.text.diagnostics.score_text import format_member_name, format_member_position
from dtviewer.text.diagnostics.segment_text import (
    describe_overall_rate,
    format_summary_heading,
    format_tree_rows_name,
)
from dtviewer.text.member_text import adapt_rule_to_round
from dtviewer.text.rules import iterate_leaf_rules

_ENSEMBLE_TITLE = "An ensemble has no single set of rules"


class RulesPanel(Panel):
    """Lists each leaf's rule with its figures. An ensemble's member is listed only on request, and under a notice.

    While the growth is stepped through, the rules are those of the splits made so far.
    """

    can_show_while_answer_hidden = True

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(
            context,
            title,
            context.session.model_settled,
            context.session.member_settled,
            context.evaluation_state.evaluation_finished,
        )
        self._partial_model: PartialModel | None = context.tree_controller.partial_model
        self._shows_member_rules = False
        self._listed_summaries: tuple[ColumnSummary, ...] = ()  # that the listed rules were computed for
        self.copy_actions = [
            CopyAction("Copy as a &table", self._copy_table),
            CopyAction("Copy as &sentences", self._copy_sentences),
            *list_save_actions(self),
        ]
        self.table = RulesTable(self.session)
        self.rules_model = self.table.rules_model
        self.caption = ElidedLabel(muted=True)
        self.sort_menu = QMenu(self)
        self.sort_menu.aboutToShow.connect(self._populate_sort_menu)
        self.sort_button = attach_menu(
            create_button("Sort", tooltip="Choose the order of the rules", variant=ButtonVariant.OUTLINE),
            self.sort_menu,
        )
        self.summary_menu = QMenu(self)
        self.summary_menu.aboutToShow.connect(self._populate_summary_menu)
        self.summary_button = attach_menu(
            create_button("Columns", tooltip="Add the mean or the total of a column", variant=ButtonVariant.OUTLINE),
            self.summary_menu,
        )
        self.save_button = create_button(
            "Save rows…",
            partial(self.exporter.document_guard.guard_export, self._save_rows),
            "Save the rows of the selected rule, or else of the first, as CSV",
            variant=ButtonVariant.OUTLINE,
        )
        self.member_label = PlainTextLabel()
        self.hide_member_button = create_button("Hide", partial(self._set_member_rules_shown, is_shown=False))
        member_row = create_row_layout(
            IconLabel("info", "accent"),
            self.member_label,
            self.hide_member_button,
            stretch_item=self.member_label,
            spacing=SPACE_S,
        )
        member_row.setContentsMargins(SPACE_S, SPACE_XS, SPACE_XS, SPACE_XS)
        self._member_notice = create_frame(Surface.INFO, member_row)
        footer = create_row_layout(
            self.caption,
            self.sort_button,
            self.summary_button,
            self.save_button,
            stretch_item=self.caption,
            spacing=SPACE_S,
        )
        self._rules_widget = wrap_layout(
            create_column_layout(self._member_notice, self.table, footer, stretch_item=self.table, spacing=SPACE_S)
        )

        self.single_tree_button = create_button(
            "Use a single tree",
            lambda: self.session.update_settings("Model", ensemble=SINGLE_TREE),
            variant=ButtonVariant.PRIMARY,
        )
        self.show_member_button = create_button(
            "Show the rules of one tree",
            partial(self._set_member_rules_shown, is_shown=True),
            variant=ButtonVariant.OUTLINE,
        )
        buttons_layout = create_column_layout(spacing=SPACE_S)
        for button in (self.single_tree_button, self.show_member_button):
            buttons_layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignHCenter)
        self.ensemble_state = EmptyState("layers", _ENSEMBLE_TITLE, "", wrap_layout(buttons_layout))
        self.ensemble_state.hide()
        self.setLayout(create_column_layout(self._rules_widget, self.ensemble_state))

        self.table.selectionModel().selectionChanged.connect(lambda: self._select_leaf())
        self.rules_model.modelReset.connect(self._sync_selection)
        self.selection.node_changed.connect(self._sync_selection)
        self.session.model_changed.connect(self._clear_table)
        self.session.member_changed.connect(self._clear_table)
        self.session.changed.connect(self._on_document_changed)
        self.session.opened.connect(self._reset_member_request)
        self._tree_controller.scene_updated.connect(self._follow_step)

    @property
    def has_table_in_focus(self) -> bool:
        """Whether the table of rules has the focus."""
        return self.table.hasFocus()

    def refresh(self) -> None:
        """Start a job that lists the rules unless they are current, or explain that an ensemble has none."""
        fitted_model = self.session.final_model
        if fitted_model is None or self.session.fit_pipeline is None:
            return
        is_withheld = self._is_withheld(fitted_model)
        self._rules_widget.setVisible(not is_withheld)
        self.ensemble_state.setVisible(is_withheld)
        self.single_tree_button.setVisible(self.session.satisfies(Requirement.GROWN_MODEL))
        self.summary_button.setVisible(self.session.satisfies(Requirement.TARGET))
        self.save_button.setVisible(self.session.satisfies(Requirement.ROWS))
        self._member_notice.setVisible(fitted_model.ensemble is not None)
        if fitted_model.ensemble:
            self._update_ensemble_texts(fitted_model)
        rule_set = self.rules_model.rule_set
        tree_model = self._get_listed_model(fitted_model).tree_model
        is_current = rule_set and rule_set.fitted_model is tree_model and rule_set.comparison is self._comparison
        summaries = self.session.document.measures.summaries
        if is_withheld or (is_current and summaries == self._listed_summaries):
            self.session.jobs.cancel_jobs(JobKind.LIST_SEGMENTS)
        else:
            task = self._create_rule_source(fitted_model).compute_rule_set
            on_success = partial(self._show_rule_set, summaries=summaries)
            self.session.jobs.start_job(JobKind.LIST_SEGMENTS, "", task, on_success)

    def create_figure_factory(self) -> ExportableFactory:
        """Return a factory for the exportable table of rules."""
        _, fitted_model = self.session.require_final_model()
        if self._is_withheld(fitted_model):
            raise Error(f"{_ENSEMBLE_TITLE}.")
        self._follow_step()
        order = self.rules_model.order if self.rules_model.rowCount() else None
        table = SegmentTable(self._create_rule_source(fitted_model), order)
        return lambda _: table

    def _create_rule_source(self, fitted_model: FittedModel) -> RuleSource:
        summaries = self.session.document.measures.summaries if fitted_model.training_context else ()
        return RuleSource(self._get_listed_model(fitted_model), self._comparison, self.session.frame, summaries)

    def _follow_step(self) -> None:
        tree_controller = self._tree_controller
        if tree_controller.is_tree_unfinished and tree_controller.tree_scene is None:
            return  # the steps of a new tree are not known yet
        partial_model = tree_controller.partial_model
        if partial_model is not self._partial_model:
            self._partial_model = partial_model
            self._clear_table()
            self.invalidate()

    def _get_listed_model(self, fitted_model: FittedModel) -> FittedModel:
        """Return `fitted_model`, or its tree as it stands at the current step."""
        return self._partial_model.model if self._partial_model else fitted_model

    def _get_tree_node(self, row: int) -> int:
        """Return the node of the whole tree that the rule in `row` describes."""
        node = self.rules_model.get_node(row)
        return int(self._partial_model.source_nodes[node]) if self._partial_model else node

    def _find_selected_row(self) -> int | None:
        """Return the row of the selected node's rule, or None if it has none."""
        if self._partial_model is None:
            return self.rules_model.find_row(self.selection.node)
        nodes = np.flatnonzero(self._partial_model.source_nodes == self.selection.node)
        return self.rules_model.find_row(int(nodes[0])) if len(nodes) else None

    def _on_document_changed(self) -> None:
        is_listing = self.session.jobs.has_running_job(JobKind.LIST_SEGMENTS)
        if is_listing or self.session.document.measures.summaries != self._listed_summaries:
            self.invalidate()

    @property
    def _comparison(self) -> SegmentComparison | None:
        """The leaves on the training rows and on the test file, or None without one or before the last step."""
        evaluation = self.evaluation_state.evaluation
        return evaluation.segment_comparison if evaluation and not self._partial_model else None

    def _is_withheld(self, fitted_model: FittedModel) -> bool:
        return fitted_model.ensemble is not None and not self._shows_member_rules

    def _update_ensemble_texts(self, fitted_model: FittedModel) -> None:
        tree_count_text = format_count(len(fitted_model.require_ensemble().members), "tree")
        button_text = f"Show the rules of {format_member_name(fitted_model)}"
        self.show_member_button.setText(button_text)
        self.show_member_button.setAccessibleName(button_text)
        self.ensemble_state.message_label.setText(
            f"This {fitted_model.noun} combines the predictions of {tree_count_text}, each with rules of its own."
        )
        self.member_label.setText(_describe_member_rules(fitted_model))

    def _set_member_rules_shown(self, *, is_shown: bool) -> None:
        self._shows_member_rules = is_shown
        self.invalidate()
        next_button = self.hide_member_button if is_shown else self.show_member_button
        next_button.setFocus()

    def _reset_member_request(self) -> None:
        self._shows_member_rules = False

    def _clear_table(self) -> None:
        self.session.jobs.cancel_jobs(JobKind.LIST_SEGMENTS)
        fitted_model = self.session.fitted_model
        if fitted_model and not fitted_model.ensemble:
            self._reset_member_request()
        self._show_rule_set(None)

    def _show_rule_set(self, rule_set: RuleSet | None, summaries: tuple[ColumnSummary, ...] = ()) -> None:
        self._listed_summaries = summaries
        self.rules_model.set_rule_set(rule_set)
        fitted_model = self.session.fitted_model
        caption = _format_caption(self._get_listed_model(fitted_model)) if rule_set and fitted_model else ""
        self.caption.setText(f"The tree so far · {caption}" if caption and self._partial_model else caption)
        self.sort_button.setEnabled(rule_set is not None)
        self.summary_button.setEnabled(rule_set is not None)
        self.save_button.setEnabled(rule_set is not None)

    def _populate_sort_menu(self) -> None:
        model = self.rules_model
        self.sort_menu.clear()
        for column in model.list_sortable_columns():
            sort = partial(model.set_sort_order, column, is_descending=model.is_descending)
            text = format_menu_text(model.headings[column])
            add_checkable_action(self.sort_menu, text, sort, is_checked=column == model.sort_column)
        self.sort_menu.addSeparator()
        for text, is_descending in (("Ascending", False), ("Descending", True)):
            sort = partial(model.set_sort_order, model.sort_column, is_descending=is_descending)
            add_checkable_action(self.sort_menu, text, sort, is_checked=is_descending == model.is_descending)

    def _populate_summary_menu(self) -> None:
        self.summary_menu.clear()
        add_action = self.summary_menu.addAction("&Add a mean or a total…", self._open_summary_form)
        add_action.setEnabled(bool(list_numeric_columns(self.session.frame)))
        self.summary_menu.addSeparator()
        for summary in self.session.document.measures.summaries:
            text = format_menu_text(format_summary_heading(summary))
            add_checkable_action(self.summary_menu, text, partial(self._remove_summary, summary), is_checked=True)

    def _open_summary_form(self) -> None:
        form = SummaryForm(self.window(), list_numeric_columns(self.session.frame))

        def submit_form() -> None:
            measures = self.session.document.measures
            summaries = tuple(dict.fromkeys([*measures.summaries, form.read_summary()]))
            form.accept()
            self.session.update_measures("Add a mean or a total", replace(measures, summaries=summaries))

        form.submitted.connect(submit_form)
        form.open()

    def _remove_summary(self, summary: ColumnSummary) -> None:
        measures = self.session.document.measures
        summaries = tuple(other for other in measures.summaries if other != summary)
        self.session.update_measures("Remove a mean or a total", replace(measures, summaries=summaries))

    def _select_leaf(self) -> None:
        for index in self.table.selectionModel().selectedRows():
            self._tree_controller.reveal_node(self._get_tree_node(index.row()))

    def _sync_selection(self) -> None:
        row = self._find_selected_row()
        with QSignalBlocker(self.table.selectionModel()):
            if row is None:
                self.table.selectionModel().clear()
            else:
                self.table.setCurrentIndex(self.rules_model.index(row, RulesColumn.RULE))
        if row is not None:
            self.table.scrollTo(self.table.currentIndex())
        self.table.viewport().update()

    def _get_copyable_model(self) -> FittedModel | None:
        """Return the model whose rules can be copied, or None after saying why an ensemble's cannot."""
        fitted_model = self.session.final_model
        if fitted_model and self._is_withheld(fitted_model):
            self.services.status_bar.show_message(f"{_ENSEMBLE_TITLE}.")
            return None
        return self._get_listed_model(fitted_model) if fitted_model else None

    def _copy_table(self) -> None:
        if self._get_copyable_model():
            self.exporter.copy_figure_table(self.create_figure_factory, self.selection.decimals, "the rules")

    def _copy_sentences(self) -> None:
        if fitted_model := self._get_copyable_model():
            on_success = partial(self.exporter.copy_text, description="the rules")
            self.session.jobs.start_job(
                JobKind.COPY_TO_CLIPBOARD, "Copying", partial(_format_rule_sentences, fitted_model), on_success
            )

    def _save_rows(self) -> None:
        """Prompt for a path, and save the selected rule's rows without the excluded or filtered ones."""
        fitted_model = self.session.final_model
        document = self.session.document
        if not fitted_model or not self.rules_model.rowCount():
            return
        node = self._get_tree_node(self._find_selected_row() or 0)
        file_name = f"{self.exporter.document_guard.file_stem}-node-{node}.csv"
        path = prompt_save_path(self, self.services.preferences, "Save the rule's rows", file_name, "CSV")
        if path is None:
            return

        def save_rows(progress: Progress) -> str:
            rows = fitted_model.find_node_rows(node, progress)
            rows = rows[~np.isin(rows, list(document.config.excluded_rows))]
            training_mask = fitted_model.preprocessor.training_mask
            if training_mask is not None:
                rows = rows[training_mask[rows]]
            save_document_table(document, path, progress, rows=rows)
            return f"Saved {format_count(len(rows), 'row')} in {path}"

        self.session.jobs.start_job(
            JobKind.WRITE_EXPORT, "Saving the rows", save_rows, self.services.status_bar.show_message, key=path
        )


def _describe_member_rules(fitted_model: FittedModel) -> str:
    return f"These are the rules of {format_member_position(fitted_model)} only, not of the {fitted_model.noun}."


def _format_caption(fitted_model: FittedModel) -> str:
    determiner = "the tree's" if get_bagged_ensemble(fitted_model) else "the"
    rule_count_text = format_count(fitted_model.tree.leaf_count, "rule")
    parts = [f"{rule_count_text}, measured on {determiner} {format_tree_rows_name(fitted_model)}"]
    if fitted_model.tree.is_regression or fitted_model.positive_class is not None:
        parts.insert(0, describe_overall_rate(fitted_model))
    return " · ".join(parts)


def _format_rule_sentences(fitted_model: FittedModel, progress: Progress) -> str:
    sentences = [_describe_member_rules(fitted_model)] if fitted_model.ensemble else []
    for leaf, rule in iterate_leaf_rules(fitted_model.tree):
        progress.check_cancelled()
        sentences.append(adapt_rule_to_round(fitted_model, leaf, rule).to_text())
    return "\n".join(sentences)


RULES_VIEW = View(
    id="segments",
    title="Rules",
    description="A rule for each leaf, whose conditions must all hold",
    page=Page.RULES,
    create_panel=RulesPanel,
    requirement=Requirement.NONE,
)
