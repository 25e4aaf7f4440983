"""The table of every attribute's split scores at the selected node."""

from PySide6.QtCore import QEvent, QItemSelectionModel, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView, QWidget

from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.frame_model import ModelIndex
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    create_column_layout,
    create_row_layout,
    create_scroll_area,
    format_tooltip,
)
from dtviewer.gui.state.selection import Selection
from dtviewer.gui.style.spacing import SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant, set_frameless
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, derive_font
from dtviewer.gui.views.manual_splits import ManualSplitController
from dtviewer.gui.views.score_delegate import NAME_INDENT, SCORE_PADDING, ScoreDelegate
from dtviewer.gui.views.scores_model import ScoresModel
from dtviewer.model.criteria import ADJUSTED_SCORE, CONDITIONAL_IMPURITY, SPLIT_INFO, TEST_SCORES
from dtviewer.model.inspection.split_scores import NodeSplitScores
from dtviewer.teaching.live.reveal_steps import QUESTION_STEP
from dtviewer.text.glossary import DEFINITIONS
from dtviewer.text.node_summary import format_node_impurity, summarize_node
from dtviewer.text.split_reason import explain_split

# The criterion whose calculation a score belongs to; "" is the tree's own.
_CRITERIA_BY_SCORE = {CONDITIONAL_IMPURITY: "", ADJUSTED_SCORE: "", SPLIT_INFO: "gain_ratio"} | dict.fromkeys(
    TEST_SCORES, ""
)
_MEASURED_NAME_CHARS = 16
_MEASURED_NAME_COUNT = 50
_ROW_HEIGHT_LINES = 1.5
_MIN_VISIBLE_ROWS = 4
_TYPICAL_DESCRIPTION = " ≤ 1,234.5 "


class GainPanel(QWidget):
    """Shows the selected node's split scores and the reason for its split, with a button to split manually."""

    def __init__(self, selection: Selection, manual_split_controller: ManualSplitController) -> None:
        super().__init__()
        self._selection = selection
        self._manual_split_controller = manual_split_controller
        self.model = ScoresModel(self)
        self.view = QTableView()
        self.explanation_label = PlainTextLabel(muted=True)
        self.split_button = create_button(
            "Split",
            self._split_on_current_attribute,
            "Split this node on the attribute that is selected below",
            icon_name="split",
            variant=ButtonVariant.OUTLINE,
        )
        self.edit_button = create_icon_button("pencil", "Edit the split…", manual_split_controller.open_split_editor)
        self.title = ElidedLabel(bold=True)
        self.stats_label = ElidedLabel(muted=True)
        labels_layout = create_column_layout(self.title, self.stats_label, spacing=0)
        self._heading_layout = create_row_layout(
            labels_layout, self.edit_button, self.split_button, stretch_item=labels_layout
        )
        self._heading_layout.setContentsMargins(NAME_INDENT, SPACE_XS, SPACE_XS + 2, 0)
        view = self.view
        header = view.horizontalHeader()
        view.setModel(self.model)
        self._delegate = ScoreDelegate(self.model, view)
        view.setItemDelegate(self._delegate)
        view.setAccessibleName("Scores")
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setShowGrid(False)
        view.setTabKeyNavigation(False)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.verticalHeader().hide()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(0)
        set_frameless(view)
        self.explanation_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.explanation_label.setContentsMargins(NAME_INDENT, SPACE_XS, NAME_INDENT, SPACE_XS)
        self.explanation_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        explanation_area = create_scroll_area(self.explanation_label)
        explanation_area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        explanation_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.explanation_label.setAutoFillBackground(False)  # the scroll area turns it on
        self.setLayout(
            create_column_layout(self._heading_layout, view, explanation_area, stretch_item=explanation_area, spacing=0)
        )
        selection.add_scores_observer(self)
        header.sectionClicked.connect(self._sort_by_section)
        view.selectionModel().currentChanged.connect(self._on_current_changed)
        for signal in (
            selection.scores_changed,
            selection.scores_hidden_changed,
            selection.decimals_changed,
            selection.notation_changed,
        ):
            signal.connect(self._refresh)
        self.setFocusProxy(view)

    def changeEvent(self, event: QEvent) -> None:
        """Resize the rows and columns when the font changes."""
        if event.type() == QEvent.Type.FontChange:
            self._refresh()

    def _refresh(self) -> None:
        """Show the scores of the selected node."""
        split_scores = self._selection.split_scores
        self.model.decimals = self._selection.decimals
        self.model.notation = self._selection.notation
        self.model.reveal_step = self._selection.reveal_step
        self.view.verticalHeader().setDefaultSectionSize(round(_ROW_HEIGHT_LINES * self.fontMetrics().height()))
        self.model.set_scores(split_scores)
        self._update_split_button()
        if not split_scores:
            error_message = self._selection.scoring_error_message
            self.title.setText(self._selection.node_path_text if error_message else "")
            self.stats_label.setText("")
            self.explanation_label.setText(error_message)
            if error_message:
                self.view.setFixedHeight(0)
            return
        # A real table has longer names and one more score.
        self._delegate.score_font_scale = 1.0 if split_scores.model.uses_lesson_presentation else SMALL_FONT_SCALE
        self._resize_table()
        self._update_labels(split_scores)
        self._limit_table_height()
        if self._selection.is_attribute_revealed:
            self._select_current_cell()

    def _resize_table(self) -> None:
        """Fit each score column to its widest text."""
        model = self.model
        header = self.view.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        score_metrics = QFontMetrics(
            derive_font(self.font(), scale=self._delegate.score_font_scale, is_bold=True, is_tabular=True)
        )
        heading_metrics = QFontMetrics(derive_font(self.font(), scale=SMALL_FONT_SCALE, is_bold=True))
        for section, name in enumerate(model.score_names, 1):
            text_widths = [
                *map(score_metrics.horizontalAdvance, model.list_widest_texts(name)),
                *map(heading_metrics.horizontalAdvance, model.get_heading(name).splitlines()),
            ]
            header.resizeSection(section, max(text_widths) + 2 * SCORE_PADDING + 1)
        header.setFixedHeight(2 * heading_metrics.height() + SPACE_XS + 2)
        self._hide_columns_to_fit()

    def _limit_table_height(self) -> None:
        """Give the table as many whole rows as fit above the explanation."""
        header_height = self.view.horizontalHeader().height()
        row_height = self.view.verticalHeader().defaultSectionSize()
        explanation_height = max(0, self.explanation_label.heightForWidth(self.width()))
        available_height = self.height() - self._heading_layout.sizeHint().height() - header_height - explanation_height
        row_count = min(self.model.rowCount(), max(_MIN_VISIBLE_ROWS, available_height // row_height))
        self.view.setFixedHeight(header_height + row_count * row_height)

    def _update_labels(self, split_scores: NodeSplitScores) -> None:
        """Show the node's path and summary, and the explanation of its split."""
        fitted_model = split_scores.model
        node = split_scores.node
        decimals = self.model.decimals
        hides_impurity = self.model.reveal_step == QUESTION_STEP and self._is_impurity_asked_for(split_scores)
        self.title.setText(self._selection.node_path_text if node else "Root")
        self.stats_label.setText(summarize_node(fitted_model, node, decimals, hides_impurity=hides_impurity))
        impurity_text = "" if hides_impurity else format_node_impurity(fitted_model, node, decimals)
        definition = DEFINITIONS[fitted_model.criterion.impurity.glossary_term]
        self.stats_label.setToolTip(format_tooltip(self.stats_label.text(), impurity_text, definition))
        if self.model.is_answer_hidden:
            self.explanation_label.setText("Which attribute should split this node?")
        else:
            self.explanation_label.setText(explain_split(split_scores, decimals))

    def _is_impurity_asked_for(self, split_scores: NodeSplitScores) -> bool:
        """Return whether the node's impurity is part of the exercise. A significance test does not use it."""
        return self._selection.is_practising or not split_scores.scores.resolved_config.learner.uses_significance_test

    def _select_current_cell(self) -> None:
        """Move the view's current index to the selected attribute and criterion."""
        model = self.model
        criterion = self._selection.criterion
        row = model.row_order.index(self._selection.attribute)
        column = model.score_names.index(criterion) + 1 if criterion in model.score_names else 0
        flags = QItemSelectionModel.SelectionFlag
        self.view.selectionModel().setCurrentIndex(model.index(row, column), flags.ClearAndSelect | flags.Rows)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Show as many score columns and rows as the new size allows."""
        self._hide_columns_to_fit()
        self._limit_table_height()

    def _hide_columns_to_fit(self) -> None:
        """Hide the split information and then the conditional impurity, if the attribute names need the width.

        The order is reversed for a ratio criterion, which uses the split information.
        """
        split_scores = self.model.split_scores
        if not split_scores:
            return
        header = self.view.horizontalHeader()
        score_names = self.model.score_names
        candidates = split_scores.scores.candidates[:_MEASURED_NAME_COUNT]
        attribute_names = [candidate.column.display_name[:_MEASURED_NAME_CHARS] for candidate in candidates]
        name_width = max(map(self.fontMetrics().horizontalAdvance, attribute_names), default=0)
        available_width = self.width() - NAME_INDENT - name_width
        optional_scores = [SPLIT_INFO, CONDITIONAL_IMPURITY]
        if split_scores.model.criterion.is_ratio:
            optional_scores.reverse()
        else:
            available_width -= self.fontMetrics().horizontalAdvance(_TYPICAL_DESCRIPTION)
        optional_sections = [score_names.index(name) + 1 for name in optional_scores if name in score_names]
        for section in range(1, len(score_names) + 1):
            header.showSection(section)
        for section in optional_sections:
            header.setSectionHidden(section, header.length() - header.sectionSize(0) > available_width)

    def _sort_by_section(self, section: int) -> None:
        self.model.sort_key = self.model.get_score_name(section)
        self._refresh()

    def _on_current_changed(self, index: ModelIndex) -> None:
        """Select the attribute and the criterion of the cell at `index`."""
        model = self.model
        selection = self._selection
        if index.isValid() and model.is_revealed(index.row()):
            score_name = model.get_score_name(index.column())
            criterion = _CRITERIA_BY_SCORE.get(score_name, score_name)
            if (model.row_order[index.row()], criterion) != (selection.attribute, selection.criterion):
                selection.select_attribute(model.row_order[index.row()], criterion)
        self.view.viewport().update()
        self._update_split_button()

    def _update_split_button(self) -> None:
        row = self.view.currentIndex().row()
        can_split = row >= 0 and bool(self.model.get_candidate(row).splits) and not self.model.is_chosen_split(row)
        for button in (self.edit_button, self.split_button):
            button.setVisible(self._manual_split_controller.is_available)
        self.edit_button.setEnabled(self._manual_split_controller.can_edit() and not self.model.is_answer_hidden)
        self.split_button.setEnabled(can_split and self._manual_split_controller.can_edit())

    def _split_on_current_attribute(self) -> None:
        candidate = self.model.get_candidate(self.view.currentIndex().row())
        self._manual_split_controller.apply_edit("split", candidate.column.name)
