"""Tables for one node: class counts by branch, each attribute's score, and each candidate split of an attribute."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dtviewer.data.encoding.column import Floats
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import elide_middle, format_rounded_number, format_weight
from dtviewer.model.criteria import (
    ADJUSTED_SCORE,
    CONDITIONAL_IMPURITY,
    CRITERIA,
    LOGWORTH,
    SPLIT_INFO,
    TEST_SCORES,
    Criterion,
)
from dtviewer.model.inspection.contingency import ContingencyTable
from dtviewer.model.inspection.split_enumeration import ScoredSplit, SplitEnumeration
from dtviewer.model.inspection.split_scores import NodeScores, NodeSplitScores
from dtviewer.model.training.splitter import SplitCandidate
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.reveal import defer_lines
from dtviewer.scene.shapes import Box, Drawing, PlacedDrawing, Rect, Scene, Text
from dtviewer.scene.tables.grid import ROW_HEIGHT, TableStyle, build_table_chart
from dtviewer.scene.theme import Theme, blend_colours, get_class_colours
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.derivations.class_counts import format_class_counts, get_signed_classes, list_classes
from dtviewer.teaching.derivations.contingency_tables import (
    MAX_CLASS_COLUMNS,
    build_overflow_row,
    format_contingency_table,
    list_table_classes,
)
from dtviewer.teaching.derivations.split_derivation import get_gain_heading
from dtviewer.text.labels.condition_text import format_split_summary
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation
from dtviewer.text.node_text import format_class_suffix
from dtviewer.text.significance_text import get_test_heading
from dtviewer.text.split_reason import format_candidate_score, format_split_score

_MAX_SCORE_ROWS = 10
_MAX_TALL_ROWS = 7
_MAX_SPLIT_CELL_WIDTH = 260.0
_HIGHLIGHT_TINT_FRACTION = 0.16
_TALL_ROW_HEIGHT = 1.25 * ROW_HEIGHT


class _ScoreCells(NamedTuple):
    """The text of a table of scores, and the rows that are styled."""

    cells: list[list[str]]
    score_count: int  # of rows after the headings, without any row for omitted attributes
    first_score_column: int
    chosen_rows: list[int]
    muted_rows: list[int]

    @property
    def style(self) -> TableStyle:
        """The style, with no row highlighted. A short table has taller rows."""
        row_height = _TALL_ROW_HEIGHT if len(self.cells) <= _MAX_TALL_ROWS else ROW_HEIGHT
        return TableStyle(muted_rows=self.muted_rows, row_height=row_height, max_cell_width=_MAX_SPLIT_CELL_WIDTH)


def get_score_headings(criterion: Criterion, *, notation: Notation = DEFAULT_NOTATION) -> list[str]:
    """Return the column headings for the steps that lead to the score of `criterion`."""
    gain_heading = get_gain_heading(criterion.impurity, notation)
    if criterion.is_ratio:
        return [gain_heading, "Split info", criterion.heading]
    return [criterion.impurity.conditional_heading, gain_heading]


def build_counts_table(
    stump: Tree, scores: NodeScores, display_options: DisplayOptions, *, notation: Notation = DEFAULT_NOTATION
) -> Chart:
    """Return a table with a row for each branch of `stump`, giving its class counts or its mean."""
    table = ContingencyTable.from_stump(stump)
    cells = format_contingency_table("", table, scores, notation=notation).cells
    listed_classes = list_table_classes(table, scores, notation)[:MAX_CLASS_COLUMNS]

    def build_style(theme: Theme) -> TableStyle:
        colours = get_class_colours(stump.target, scores.resolved_config.positive_class, display_options.colours, theme)
        fills = {
            (0, column): blend_colours(theme.card_fill, colours[code], 0.3)
            for column, code in enumerate(listed_classes, 1)
        }
        return TableStyle(fills, bold_rows=[len(cells) - 1], row_height=_TALL_ROW_HEIGHT, min_column_width=40.0)

    return build_table_chart("The counts", "", cells, build_style)


def build_scores_table(split_scores: NodeSplitScores, decimals: int, *, notation: Notation = DEFAULT_NOTATION) -> Chart:
    """Return a table of each attribute's score by the tree's criterion, with the chosen attribute highlighted."""
    table = _format_score_cells(split_scores, decimals, notation, is_in_column_order=False)

    def build_style(theme: Theme) -> TableStyle:
        fills = _build_highlight_fills(table.chosen_rows, table.cells, theme)
        return table.style._replace(cell_fills=fills, bold_rows=table.chosen_rows)

    return build_table_chart("The scores", "", table.cells, build_style)


def build_revealed_scores_table(
    split_scores: NodeSplitScores, decimals: int, first_step: int, notation: Notation
) -> tuple[Chart, int]:
    """Return the table of scores with blanks that are filled row by row from `first_step`, and its last step.

    The last step highlights the chosen attribute.
    """
    table = _format_score_cells(split_scores, decimals, notation, is_in_column_order=True)
    style = table.style
    chart = build_table_chart("The scores", "", table.cells, lambda _: style)
    last_step = first_step + table.score_count

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        scene = chart.draw_complete(available_size, theme) if chart.draw_complete else None
        if scene is None:
            return None
        lines_item, table_item = scene.items
        cell_boxes = [shape for shape in table_item.drawing.shapes if isinstance(shape, Box)]
        positions = {box.rect: divmod(index, len(table.cells[0])) for index, box in enumerate(cell_boxes)}

        def get_step(box: Box, _line: Text) -> int:
            row, column = positions[box.rect]
            is_score = 1 <= row <= table.score_count and column >= table.first_score_column
            return first_step + row - 1 if is_score else 0

        fill = blend_colours(theme.card_fill, theme.accent, _HIGHLIGHT_TINT_FRACTION)
        boxes = [Box(Rect(0, row * style.row_height, scene.width, style.row_height), fill) for row in table.chosen_rows]
        highlight = Drawing(boxes, scene.width, scene.height, description="The selected row", reveal_step=last_step)
        return replace(scene, items=[PlacedDrawing(highlight), lines_item, *defer_lines(table_item, get_step)])

    return replace(chart, draw_complete=draw_complete), last_step


def _format_score_cells(
    split_scores: NodeSplitScores, decimals: int, notation: Notation, *, is_in_column_order: bool
) -> _ScoreCells:
    """Return the cells of the scores. Of many attributes only the best are listed, by rank or in column order."""
    candidates = split_scores.scores.candidates
    criterion = split_scores.scores.resolved_config.criterion
    split_criterion = split_scores.scores.resolved_config.split_criterion
    if split_criterion.is_ratio:
        score_keys = [split_criterion.impurity.gain_criterion, SPLIT_INFO, criterion]
    else:
        score_keys = [CONDITIONAL_IMPURITY, criterion]
    score_headings = get_score_headings(split_criterion, notation=notation)
    selection_score = split_scores.scores.resolved_config.selection_score
    if selection_score == ADJUSTED_SCORE:  # it takes the position of the first step, so that the table is no wider
        score_keys = [*score_keys[1:], ADJUSTED_SCORE]
        score_headings = [*score_headings[1:], split_criterion.adjusted_heading]
    elif selection_score == LOGWORTH:
        score_keys = list(TEST_SCORES)
        score_headings = [get_test_heading(key, split_scores.scores.resolved_config) for key in score_keys]

    def get_sort_key(index: int) -> tuple[bool, bool, float]:
        candidate = candidates[index]
        return index != split_scores.chosen_index, not candidate.is_allowed, -candidate.get_score(selection_score)

    def format_name(candidate: SplitCandidate) -> str:
        split = candidate.splits[criterion]
        name = elide_middle(candidate.column.display_name)
        return name if split.groups or len(split.thresholds) > 1 else f"{name} {format_split_summary(split)}"

    indices = [index for index, candidate in enumerate(candidates) if criterion in candidate.splits]
    listed_indices = indices
    if len(indices) > _MAX_SCORE_ROWS:
        listed_indices = sorted(indices, key=get_sort_key)[: _MAX_SCORE_ROWS - 1]
        if is_in_column_order:
            listed_indices.sort()
    is_sampled = not all(candidate.is_allowed for candidate in candidates)
    leading_headings = ["Attribute", "Sampled"] if is_sampled else ["Attribute"]
    cells = [leading_headings + score_headings]
    for index in listed_indices:
        candidate = candidates[index]
        row_cells = [format_name(candidate)]
        if is_sampled:
            sampled_text = "yes" if candidate.is_allowed else "no"
            row_cells.append(sampled_text)
        row_cells += [format_candidate_score(candidate, key, criterion, decimals) for key in score_keys]
        cells.append(row_cells)
    if len(listed_indices) < len(indices):
        cells.append(build_overflow_row(len(indices) - len(listed_indices), len(cells[0])))
    chosen_rows = [row for row, index in enumerate(listed_indices, 1) if index == split_scores.chosen_index]
    muted_rows = [row for row, index in enumerate(listed_indices, 1) if not candidates[index].is_allowed]
    return _ScoreCells(cells, len(listed_indices), len(leading_headings), chosen_rows, muted_rows)


def build_split_candidates_table(
    candidates: SplitEnumeration,
    scores: NodeScores,
    current_split: Split | None,
    caption_prefix: str,
    decimals: int,
    *,
    notation: Notation = DEFAULT_NOTATION,
) -> Chart:
    """Return a table of `candidates`, with the best in bold and `current_split` highlighted.

    The key of each row's region is its split.
    """
    dataset = scores.dataset
    scored_splits = candidates.scored_splits
    column = scored_splits[0].split.column
    classes = list_classes(scores, notation)
    is_signed = bool(get_signed_classes(scores, notation))
    best_split = scores.candidates[scored_splits[0].split.attribute].splits[scores.resolved_config.criterion]
    gain_criterion = scores.resolved_config.split_criterion.impurity.gain_criterion
    shows_totals_only = len(classes) > 3

    def format_branch(weight: float, values: Floats) -> str:
        if dataset.is_regression:
            return f"{format_weight(weight)} · {format_rounded_number(float(values[0]))}"
        if is_signed:
            return format_class_counts(values, scores, notation)
        return format_weight(weight) if shows_totals_only else " · ".join(map(format_weight, values[classes]))

    def format_row(scored_split: ScoredSplit) -> list[str]:
        return [
            format_split_summary(scored_split.split),
            *map(format_branch, scored_split.branch_weights, scored_split.branch_values),
            format_split_score(scored_split.conditional_impurity, gain_criterion, decimals),
            format_split_score(scored_split.gain, gain_criterion, decimals),
        ]

    def find_rows(split: Split | None) -> list[int]:
        return [row for row, scored in enumerate(scored_splits, 1) if scored.split.has_same_partition(split)]

    headings = get_score_headings(CRITERIA[gain_criterion], notation=notation)
    if dataset.is_regression:  # its values are wide, so its headings are short
        headings = ["Variance", "Reduction"]
    cells = [[column.display_name, "Left", "Right", *headings], *map(format_row, scored_splits)]
    bold_rows = find_rows(best_split)
    highlighted_rows = find_rows(current_split)
    muted_rows = [row for row, scored in enumerate(scored_splits, 1) if not scored.is_allowed]

    sentences = [caption_prefix]
    if dataset.is_regression:
        sentences.append("Each branch shows its row count and its mean. The variance is their weighted average")
    elif shows_totals_only:
        sentences.append("Each branch shows its row count")
    else:
        labels = " · ".join(format_class_suffix(dataset.target.display_labels[code]) for code in classes)
        sentences.append(f"Each branch shows its counts of {labels}")
    if len(scored_splits) < candidates.total_count < 1e12:
        sentences.append(f"{len(scored_splits):,} of {candidates.total_count:,} are listed")
    if muted_rows:
        sentences.append("Grey candidates leave too few rows in a branch")

    def build_style(theme: Theme) -> TableStyle:
        fills = _build_highlight_fills(highlighted_rows, cells, theme)
        return TableStyle(fills, bold_rows=bold_rows, muted_rows=muted_rows, max_cell_width=_MAX_SPLIT_CELL_WIDTH)

    split_noun = "grouping" if column.is_categorical else "threshold"
    title = f"Every {split_noun} of {column.display_name}"
    row_keys = [scored.split for scored in scored_splits]
    return build_table_chart(title, ". ".join(sentences) + ".", cells, build_style, row_keys)


def _build_highlight_fills(
    rows: Sequence[int], cells: Sequence[Sequence[str]], theme: Theme
) -> dict[tuple[int, int], str]:
    """Return the accent fill for every cell of `rows`, by (row, column)."""
    return {
        (row, column): blend_colours(theme.card_fill, theme.accent, _HIGHLIGHT_TINT_FRACTION)
        for row in rows
        for column in range(len(cells[0]))
    }
