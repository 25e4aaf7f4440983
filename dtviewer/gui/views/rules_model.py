"""The table model of a tree's rules. A row is formatted only when it is first shown."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.formatting import elide_middle, format_percent
from dtviewer.gui.common.frame_model import ROOT_INDEX, ItemDataRole, ModelIndex
from dtviewer.gui.common.widgets import collapse_whitespace, ensure_left_to_right, format_tooltip
from dtviewer.model.evaluation.segments import Segments
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import get_added_scores
from dtviewer.model.inspection.cumulative_shares import CumulativeShares, compute_cumulative_shares
from dtviewer.model.inspection.rule_set import RuleSet
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.segment_text import (
    SegmentRow,
    format_captured_heading,
    format_segment_rows,
    format_summary_heading,
    format_summary_value,
    get_segment_weight_plural,
)
from dtviewer.text.glossary import format_definitions
from dtviewer.text.labels.rate_name import format_rate_name
from dtviewer.text.node_text import format_prediction
from dtviewer.text.round_text import format_signed_score
from dtviewer.text.rules import build_rule

_MAX_NAME_LENGTH = 24
_SHIFT_MARKER = "≠"


class RulesColumn(IntEnum):
    """The columns of the table, in display order. A column for each mean or total follows them."""

    NODE = 0
    RULE = 1
    PREDICTION = 2
    ROWS = 3
    RATE = 4
    INTERVAL = 5
    LIFT = 6
    TEST_ROWS = 7
    TEST_RATE = 8
    CUMULATIVE_ROWS = 9
    CUMULATIVE_TARGET = 10


LEFT_ALIGNED_COLUMNS = (RulesColumn.RULE, RulesColumn.PREDICTION, RulesColumn.RATE)
_HEADING_TOOLTIPS: dict[int, str] = {
    RulesColumn.INTERVAL: format_definitions(["Interval"])[0],
    RulesColumn.LIFT: format_definitions(["Lift"])[0],
    RulesColumn.TEST_RATE: f"The same figure on the test file. {_SHIFT_MARKER} marks a significant difference.",
    RulesColumn.CUMULATIVE_ROWS: "The proportion of the rows that this rule and those above it cover.",
    RulesColumn.CUMULATIVE_TARGET: "The proportion of positives, or of the target's total, that this rule and those "
    "above it cover.",
}


class _RuleTexts(NamedTuple):
    """The texts of one leaf that do not depend on the sort order."""

    conditions: tuple[str, ...]
    cells: dict[int, str]


class RulesModel(QAbstractTableModel):
    """A row for each leaf. The cumulative columns follow the sort order."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rule_set: RuleSet | None = None
        self.order: Ints = np.empty(0, np.int64)  # the index among the segments of each row
        self.cumulative_shares = CumulativeShares(np.empty(0), None)
        self.headings: dict[int, str] = {}  # of the columns that apply to the model
        self.sort_column: int = RulesColumn.RATE
        self.is_descending = True
        self._texts: dict[int, _RuleTexts] = {}  # by index among the segments

    def set_rule_set(self, rule_set: RuleSet | None) -> None:
        """List the leaves of `rule_set`, or none if it is None."""
        self.beginResetModel()
        self.rule_set = rule_set
        self._texts = {}
        self.order = np.empty(0, np.int64)
        if rule_set:
            self.headings = _format_headings(rule_set)
            if self.sort_column not in self.list_sortable_columns():
                self.sort_column = RulesColumn.RATE
            self._update_order(rule_set)
        self.endResetModel()

    @property
    def summary_columns(self) -> list[int]:
        """The columns of the means and totals."""
        return list(_get_summary_values(self.rule_set)) if self.rule_set else []

    def list_sortable_columns(self) -> list[int]:
        """Return the columns by which the rows can be sorted."""
        return [column for column in self.headings if self._get_sort_keys(column) is not None]

    def set_sort_order(self, column: int, *, is_descending: bool) -> None:
        """Sort by `column`, which must be sortable."""
        self.sort_column = column
        self.is_descending = is_descending
        self.set_rule_set(self.rule_set)

    def get_node(self, row: int) -> int:
        """Return the leaf at `row`."""
        return int(self._require_rule_set().segments.nodes[self.order[row]])

    def find_row(self, node: int) -> int | None:
        """Return the row of `node`, or None if it is not a listed leaf."""
        if self.rule_set is None:
            return None
        rows = np.flatnonzero(self.rule_set.segments.nodes[self.order] == node)
        return int(rows[0]) if len(rows) else None

    def get_rate(self, row: int) -> float:
        """Return the rate or the mean of the leaf at `row`; NaN if no row reaches it."""
        return float(self._require_rule_set().segments.rates[self.order[row]])

    def get_conditions(self, row: int) -> tuple[str, ...]:
        """Return the conditions of the rule at `row`."""
        return self._get_texts(row).conditions

    def get_cell_text(self, row: int, column: int) -> str:
        """Return the text of a cell, which is empty if `column` does not apply."""
        row_fractions, target_fractions = self.cumulative_shares
        if column == RulesColumn.CUMULATIVE_ROWS:
            return format_percent(row_fractions[row])
        if column == RulesColumn.CUMULATIVE_TARGET and target_fractions is not None:
            return format_percent(target_fractions[row])
        return self._get_texts(row).cells.get(column, "")

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of leaves."""
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of columns, including those that do not apply."""
        return 0 if parent.isValid() else len(RulesColumn) + len(self.summary_columns)

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        """Return a cell's text, or a tooltip with every figure of its row, as a narrow table hides some."""
        row = index.row()
        if role == ItemDataRole.DisplayRole:
            return ensure_left_to_right(self.get_cell_text(row, index.column()))
        if role == ItemDataRole.ToolTipRole:
            texts = {heading: self.get_cell_text(row, column) for column, heading in self.headings.items()}
            return format_tooltip(*(f"{heading}: {text}" for heading, text in texts.items() if text))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole) -> Any:
        """Return a column's heading, tooltip or alignment."""
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == ItemDataRole.DisplayRole:
            return ensure_left_to_right(self.headings.get(section, ""))
        if role == ItemDataRole.ToolTipRole:
            return format_tooltip(_HEADING_TOOLTIPS.get(section, ""))
        return None

    def _require_rule_set(self) -> RuleSet:
        assert self.rule_set, "rule_set is None"
        return self.rule_set

    def _update_order(self, rule_set: RuleSet) -> None:
        keys = self._get_sort_keys(self.sort_column)
        assert keys is not None, f"sort_column={self.sort_column!r} is not sortable"
        self.order = np.argsort(-keys if self.is_descending else keys, kind="stable")
        self.cumulative_shares = compute_cumulative_shares(rule_set.fitted_model, rule_set.segments, self.order)

    def _get_sort_keys(self, column: int) -> Floats | Ints | None:
        """Return the value by which `column` sorts each segment, or None if it cannot be sorted."""
        if self.rule_set is None:
            return None
        fitted_model, segments, comparison, _ = self.rule_set
        keys: dict[int, Floats | Ints] = {
            RulesColumn.NODE: segments.nodes,
            RulesColumn.PREDICTION: fitted_model.tree.predictions[segments.nodes],
            RulesColumn.ROWS: segments.row_counts,
            RulesColumn.RATE: segments.rates,
            RulesColumn.LIFT: segments.lifts,
        }
        if comparison:
            keys[RulesColumn.TEST_ROWS] = comparison.test.row_counts
            keys[RulesColumn.TEST_RATE] = comparison.test.rates
        keys.update(_get_summary_values(self.rule_set))
        return keys.get(column)

    def _get_texts(self, row: int) -> _RuleTexts:
        index = int(self.order[row])
        if index not in self._texts:
            self._texts[index] = _format_rule_texts(self._require_rule_set(), index)
        return self._texts[index]


def _get_summary_values(rule_set: RuleSet) -> dict[int, Floats]:
    """Return the values of each mean or total, by its column."""
    return dict(enumerate(rule_set.summary_values.values(), len(RulesColumn)))


def _format_headings(rule_set: RuleSet) -> dict[int, str]:
    """Return the heading of each column that applies to `rule_set`, in display order."""
    fitted_model = rule_set.fitted_model
    count_noun = get_segment_weight_plural(fitted_model)
    headings: dict[int, str] = {
        RulesColumn.NODE: "Node",
        RulesColumn.RULE: "Rule",
        RulesColumn.ROWS: count_noun.title(),
        RulesColumn.CUMULATIVE_ROWS: f"Cum. {count_noun}",
    }
    if not count_noun:  # the model has no node sizes
        del headings[RulesColumn.ROWS], headings[RulesColumn.CUMULATIVE_ROWS]
    if fitted_model.training_context and not fitted_model.is_member_model:
        headings[RulesColumn.INTERVAL] = "95% CI"
    if get_added_scores(fitted_model) is not None:
        headings[RulesColumn.PREDICTION] = "Adds"
    has_lift = not np.isnan(rule_set.segments.lifts).all()
    if has_lift:
        headings[RulesColumn.LIFT] = "Lift"
    if fitted_model.is_regression:
        headings[RulesColumn.RATE] = f"Mean {fitted_model.target.display_name}"
    else:
        headings[RulesColumn.PREDICTION] = "Prediction"
        headings[RulesColumn.RATE] = "Purity"
    if fitted_model.positive_class is not None:
        headings[RulesColumn.RATE] = format_rate_name(fitted_model)
    if has_lift and (fitted_model.is_regression or fitted_model.positive_class is not None):
        headings[RulesColumn.CUMULATIVE_TARGET] = format_captured_heading(fitted_model)
    headings.update(enumerate(map(format_summary_heading, rule_set.summary_values), len(RulesColumn)))
    if rule_set.comparison:
        headings[RulesColumn.TEST_ROWS] = f"Test {count_noun}"
        headings[RulesColumn.TEST_RATE] = "Test mean" if fitted_model.is_regression else "Test rate"
    return {column: _shorten_name(headings[column]) for column in sorted(headings)}


def _shorten_name(text: str) -> str:
    return elide_middle(collapse_whitespace(text), _MAX_NAME_LENGTH)


def _format_rule_texts(rule_set: RuleSet, index: int) -> _RuleTexts:
    """Return the texts of the segment at `index`."""
    fitted_model, segments, comparison, _ = rule_set
    segment_row = _format_segment(fitted_model, segments, index)
    use_plain_language = not fitted_model.uses_lesson_presentation
    rule = build_rule(fitted_model.tree, segment_row.node, use_plain_language=use_plain_language)
    cells: dict[int, str] = {
        RulesColumn.NODE: f"{segment_row.node:,}",
        RulesColumn.RULE: rule.premise,
        RulesColumn.PREDICTION: _shorten_name(format_prediction(fitted_model.tree, segment_row.node)),
        RulesColumn.ROWS: segment_row.row_count,
        RulesColumn.RATE: segment_row.rate or "–",
        RulesColumn.INTERVAL: segment_row.interval,
        RulesColumn.LIFT: segment_row.lift,
    }
    added_scores = get_added_scores(fitted_model)
    if added_scores is not None:
        cells[RulesColumn.PREDICTION] = format_signed_score(added_scores[segment_row.node])
    if comparison:
        test_row = _format_segment(fitted_model, comparison.test, index)
        marker = f"{_SHIFT_MARKER} " if comparison.has_shifted[index] else ""
        cells[RulesColumn.TEST_ROWS] = test_row.row_count
        cells[RulesColumn.TEST_RATE] = marker + (test_row.rate or "–")
    for column, values in _get_summary_values(rule_set).items():
        cells[column] = format_summary_value(values[index])
    conditions = tuple(map(_format_chip_text, rule.conditions)) or (rule.premise,)
    return _RuleTexts(conditions, cells)


def _format_chip_text(condition: str) -> str:
    """Return `condition` on one line, without the parentheses that group it with its alternative for missing values."""
    text = collapse_whitespace(condition)
    is_grouped = text.startswith("(") and text.endswith(")") and " missing" in text
    return text[1:-1] if is_grouped else text


def _format_segment(fitted_model: FittedModel, segments: Segments, index: int) -> SegmentRow:
    """Return the cells of the segment at `index`. Its rate has no class name, which has a column of its own."""
    single_segment = Segments._make(column[index : index + 1] for column in segments)
    segment_row = format_segment_rows(fitted_model, single_segment, 1, Progress())[0]
    if segment_row.rate and not fitted_model.is_regression:
        return segment_row._replace(rate=format_percent(segments.rates[index]))
    return segment_row
