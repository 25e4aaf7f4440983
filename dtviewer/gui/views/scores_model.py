"""The Qt table model of every attribute's split scores at a node."""

import math
from typing import Any

import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtWidgets import QApplication

from dtviewer.formatting import format_rounded_number
from dtviewer.gui.common.frame_model import ROOT_INDEX, ItemDataRole, ModelIndex
from dtviewer.gui.common.widgets import collapse_whitespace, format_tooltip
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, derive_font
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import (
    ADJUSTED_SCORE,
    CONDITIONAL_IMPURITY,
    CRITERIA,
    ENTROPY,
    LOGWORTH,
    SPLIT_INFO,
    TEST_SCORES,
    list_score_names,
)
from dtviewer.model.inspection.split_scores import NodeSplitScores
from dtviewer.model.kernels.codes import MULTIWAY
from dtviewer.model.training.splitter import SplitCandidate
from dtviewer.model.tree.split import Split
from dtviewer.teaching.derivations.split_derivation import get_gain_heading
from dtviewer.teaching.live.reveal_content import HIDDEN_SCORE_TEXT
from dtviewer.teaching.live.reveal_steps import RevealStep
from dtviewer.text.glossary import DEFINITIONS, SCORE_TERMS
from dtviewer.text.labels.condition_text import format_split_summary
from dtviewer.text.labels.plain_language import format_plain_split_summary
from dtviewer.text.lecture_notation import DEFAULT_NOTATION
from dtviewer.text.significance_text import format_test_score, get_test_heading
from dtviewer.text.split_reason import format_candidate_score

_HEADINGS = {name: criterion.heading for name, criterion in CRITERIA.items()} | {SPLIT_INFO: "Split info"}
_MAX_UNSORTED_ATTRIBUTES = 5  # by default, up to this many stay in the table's column order
_NOT_SAMPLED_TEXT = "not sampled here"
_TOOLTIP_DIGITS = 8
_SORT_DECIMALS = 10  # scores that are equal to this precision keep their order


class ScoresModel(QAbstractTableModel):
    """A row for each split candidate at a node. Column 0 is the attribute, and the others are `score_names`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.split_scores: NodeSplitScores | None = None
        self.sort_key: str | None = None  # a score name, "" for the table's column order, or None for automatic
        self.row_order: list[int] = []
        self.score_names: list[str] = []
        self.max_scores: dict[str, float] = {}
        self.decimals = 4
        self.notation = DEFAULT_NOTATION
        self.reveal_step: RevealStep | None = None  # None: nothing is hidden

    @property
    def is_answer_hidden(self) -> bool:
        """Whether the node's split, and which score is the best, must not be shown."""
        return self.reveal_step is not None

    def is_revealed(self, row: int) -> bool:
        """Return whether the scores in `row` may be shown."""
        return self.reveal_step is None or self.row_order[row] in self.reveal_step.attributes

    @property
    def selection_score_name(self) -> str | None:
        """The name of the score that selects the split, or None if there are no scores."""
        return self.split_scores.scores.resolved_config.selection_score if self.split_scores else None

    def set_scores(self, split_scores: NodeSplitScores | None) -> None:
        """Reset the model to show `split_scores`, or no rows if it is None."""
        self.beginResetModel()
        self.split_scores = split_scores
        if split_scores:
            candidates = split_scores.scores.candidates
            if self.reveal_step:  # a bar's scale must not depend on a hidden score
                candidates = tuple(candidates[attribute] for attribute in self.reveal_step.attributes)
            resolved_config = split_scores.model.training.resolved_config
            self.score_names = _list_shown_scores(resolved_config)
            for name in self.score_names:
                self.max_scores[name] = max((candidate.get_score(name) for candidate in candidates), default=0.0)
            self.row_order = self._compute_row_order(split_scores)
        else:
            self.score_names = []
            self.row_order = []
        self.endResetModel()

    def _compute_row_order(self, split_scores: NodeSplitScores) -> list[int]:
        """Return the candidate index of each row. The rows are not sorted while the answer is hidden."""
        if self.is_answer_hidden:
            return list(range(len(split_scores.model.attributes)))
        candidates = split_scores.scores.candidates
        resolved_config = split_scores.model.training.resolved_config
        sort_key = self.sort_key
        if sort_key not in ("", *self.score_names):
            sort_key = resolved_config.selection_score if len(candidates) > _MAX_UNSORTED_ATTRIBUTES else ""
        if sort_key == CONDITIONAL_IMPURITY:
            sort_key = resolved_config.split_criterion.impurity.gain_criterion
        row_order = list(range(len(candidates)))
        if sort_key:
            row_order.sort(key=lambda index: _compute_rank(candidates[index], sort_key))
        return row_order

    def get_candidate(self, row: int) -> SplitCandidate:
        """Return the split candidate shown in `row`."""
        assert self.split_scores
        return self.split_scores.scores.candidates[self.row_order[row]]

    def to_frame(self) -> pd.DataFrame:
        """Return the table in display order, with NaN scores for attributes that cannot split the node."""
        candidates = [self.get_candidate(row) for row in range(len(self.row_order))]
        columns: dict[str, list[Any]] = {"Attribute": [candidate.column.display_name for candidate in candidates]}
        for name in self.score_names:
            heading = collapse_whitespace(self.get_heading(name))
            columns[heading] = []
            for candidate in candidates:
                score = candidate.scores.get(name, math.nan)
                columns[heading].append(10**-score if name == LOGWORTH else score)
        return pd.DataFrame(columns)

    def get_heading(self, score_name: str) -> str:
        """Return the column heading for `score_name`, on two lines if it has several words."""
        if self.split_scores and score_name == CONDITIONAL_IMPURITY:
            impurity = self.split_scores.model.criterion.impurity
            text = impurity.conditional_heading
        elif self.split_scores and score_name == ADJUSTED_SCORE:
            text = self.split_scores.model.criterion.adjusted_heading
        elif self.split_scores and score_name in TEST_SCORES:
            return get_test_heading(score_name, self.split_scores.scores.resolved_config)
        elif score_name == ENTROPY.gain_criterion:
            text = get_gain_heading(ENTROPY, self.notation)
        else:
            text = _HEADINGS.get(score_name, "Attribute")
        return "\n".join(text.rsplit(" ", 1))

    def get_score_name(self, column: int) -> str:
        """Return the name of the score in `column`, or "" for the attribute column."""
        return self.score_names[column - 1] if column else ""

    def format_score(self, candidate: SplitCandidate, score_name: str) -> str:
        """Return the text of the score `score_name` of `candidate`."""
        assert self.split_scores
        criterion = self.split_scores.scores.resolved_config.criterion
        return format_candidate_score(candidate, score_name, criterion, self.decimals)

    def list_widest_texts(self, score_name: str) -> list[str]:
        """Return texts in the column of `score_name` that include its widest, without formatting a long column."""
        assert self.split_scores
        candidates = [candidate for candidate in self.split_scores.scores.candidates if score_name in candidate.scores]
        if score_name not in TEST_SCORES:  # their width grows with their magnitude
            candidates.sort(key=lambda candidate: candidate.scores[score_name])
            candidates = candidates[:1] + candidates[-1:]
        return [self.format_score(candidate, score_name) for candidate in candidates]

    def is_chosen_split(self, row: int) -> bool:
        """Return whether the node splits on the candidate in `row`; False while the answer is hidden."""
        assert self.split_scores
        return not self.is_answer_hidden and self.row_order[row] == self.split_scores.chosen_index

    def is_extra_candidate(self, row: int) -> bool:
        """Return whether `row` is a manual split that is listed beside its attribute's best one."""
        assert self.split_scores
        return self.row_order[row] >= len(self.split_scores.model.attributes)

    def has_best_score(self, row: int, score_name: str) -> bool:
        """Return whether `row` has the best `score_name`, or ties for it; False while the answer is hidden."""
        assert self.split_scores
        if self.is_answer_hidden:
            return False
        return self.row_order[row] in self.split_scores.scores.best_attributes.get(score_name, ())

    def describe_candidate(self, row: int, *, is_brief: bool = False) -> str:
        """Return the status of the candidate in `row` and a summary of its split.

        With `is_brief`, the summary is given only for thresholds and groupings.
        """
        assert self.split_scores
        candidate = self.get_candidate(row)
        if not self.is_revealed(row) and candidate.splits:
            return "" if candidate.is_allowed else _NOT_SAMPLED_TEXT
        fitted_model = self.split_scores.model
        criterion = fitted_model.training.resolved_config.criterion
        is_chosen = self.is_chosen_split(row)
        split = fitted_model.tree.get_split(self.split_scores.node) if is_chosen else candidate.splits.get(criterion)
        parts = []
        selected_attributes = self.split_scores.scores.selected_attributes
        if not self.is_answer_hidden and self.row_order[row] in selected_attributes and len(selected_attributes) > 1:
            parts.append("tie")
        if not candidate.is_allowed:
            parts.append(_NOT_SAMPLED_TEXT)
        if candidate.is_below_average and fitted_model.criterion.is_ratio and not self.is_answer_hidden:
            parts.append("gain below average")
        if not is_brief or (split and split.split_type != MULTIWAY):
            parts.append(self._format_split(split) if split else "cannot split these rows")
        return " · ".join(parts)

    def _format_split(self, split: Split) -> str:
        """Return the summary of `split`, with its threshold worded as in the tree."""
        assert self.split_scores
        is_lesson = self.split_scores.model.uses_lesson_presentation
        return format_split_summary(split) if is_lesson else format_plain_split_summary(split)

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of candidates shown."""
        return 0 if parent.isValid() else len(self.row_order)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of scores, plus one for the attribute name."""
        return 0 if parent.isValid() else len(self.score_names) + 1

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        """Return a cell's text or tooltip. A score reads "?" until it is revealed."""
        if not self.split_scores or role not in (ItemDataRole.DisplayRole, ItemDataRole.ToolTipRole):
            return None
        is_display = role == ItemDataRole.DisplayRole
        candidate = self.get_candidate(index.row())
        if not index.column():
            name = candidate.column.display_name
            if is_display:
                return name
            description = self.describe_candidate(index.row())
            return format_tooltip(name, description)
        score_name = self.get_score_name(index.column())
        if not self.is_revealed(index.row()) and candidate.scores:
            return HIDDEN_SCORE_TEXT if is_display else None
        if is_display:
            return self.format_score(candidate, score_name)
        return self._format_score_tooltip(index.row(), score_name)

    def _format_score_tooltip(self, row: int, score_name: str) -> str:
        """Return a tooltip with the score in full, and the split that it belongs to."""
        assert self.split_scores
        candidate = self.get_candidate(row)
        tree_criterion = self.split_scores.model.training.resolved_config.criterion
        criterion_by_score = {
            SPLIT_INFO: ENTROPY.gain_criterion,
            CONDITIONAL_IMPURITY: tree_criterion,
            ADJUSTED_SCORE: tree_criterion,
        } | dict.fromkeys(TEST_SCORES, tree_criterion)
        split = candidate.splits.get(criterion_by_score.get(score_name, score_name))
        value_text = format_rounded_number(candidate.get_score(score_name), _TOOLTIP_DIGITS)
        if score_name in TEST_SCORES:
            value_text = format_test_score(candidate.test, score_name, _TOOLTIP_DIGITS) if candidate.test else "none"
        score_text = f"{SCORE_TERMS[score_name]}: {value_text}"
        if not split:
            return format_tooltip(score_text)
        if self.has_best_score(row, score_name):
            hint = "The best here. Click for its calculation."
        else:
            hint = "Click for its calculation."
        return format_tooltip(score_text, self._format_split(split), hint)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole) -> Any:
        """Return a column's heading, tooltip or font. The score that selects the split is bold."""
        score_name = self.score_names[section - 1] if 0 < section <= len(self.score_names) else ""
        if role == ItemDataRole.FontRole:
            return derive_font(
                QApplication.font(), scale=SMALL_FONT_SCALE, is_bold=score_name == self.selection_score_name
            )
        if role == ItemDataRole.TextAlignmentRole:
            horizontal_alignment = Qt.AlignmentFlag.AlignRight if score_name else Qt.AlignmentFlag.AlignLeft
            return horizontal_alignment | Qt.AlignmentFlag.AlignBottom
        if role == ItemDataRole.ToolTipRole and score_name:
            term = SCORE_TERMS[score_name]
            return format_tooltip(f"{term}: {DEFINITIONS[term]}", "Click to sort.")
        return self.get_heading(score_name) if role == ItemDataRole.DisplayRole else None


def _list_shown_scores(resolved_config: ResolvedConfig) -> list[str]:
    """Return the names of the score columns for a tree grown under `resolved_config`."""
    if resolved_config.learner.uses_significance_test:
        return [resolved_config.split_criterion.impurity.gain_criterion, *TEST_SCORES]
    score_names = [CONDITIONAL_IMPURITY, *list_score_names(resolved_config.criterion)]
    return [*score_names, ADJUSTED_SCORE] if resolved_config.is_selection_adjusted else score_names


def _compute_rank(candidate: SplitCandidate, score_name: str) -> tuple[bool, float]:
    """Return a sort key that puts allowed candidates first, in descending order of `score_name`."""
    score = round(candidate.get_score(score_name), _SORT_DECIMALS)
    return not candidate.is_allowed, -score
