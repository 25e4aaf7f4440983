"""The tables that a calculation starts from: the counts or means of each branch, and CHAID's merges."""

import numpy as np

from dtviewer.formatting import format_rounded_number, format_weight
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.inspection.contingency import ContingencyTable
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.model.kernels.category_merging import MERGE_SIGNIFICANCE, MISSING, UNDERSIZED
from dtviewer.model.training.chaid import Merging
from dtviewer.teaching.derivations.class_counts import list_class_headings, list_classes
from dtviewer.teaching.derivations.notation import DerivationTable
from dtviewer.text.labels.condition_text import format_branch_label
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation
from dtviewer.text.significance_text import format_p_value, format_statistic, get_statistic_symbol

MAX_CLASS_COLUMNS = 5
_MAX_ROWS = 12
_MAX_LABEL_VALUES = 3
_MEAN_DIGITS = 4
_RELATIVE_ZERO_TOLERANCE = 1e-12
_MERGE_MARKS = {UNDERSIZED: "*", MISSING: "†"}
_MERGE_FOOTNOTES = {UNDERSIZED: "* One had too few rows.", MISSING: "† Missing values are no better apart."}


def list_table_classes(table: ContingencyTable, scores: NodeScores, notation: Notation) -> list[int]:
    """Return the codes of the classes that `table` has, in the order of its columns."""
    return [code for code in list_classes(scores, notation) if table.class_weights[:, code].any()]


def format_contingency_table(
    caption: str, table: ContingencyTable, scores: NodeScores, *, notation: Notation = DEFAULT_NOTATION
) -> DerivationTable:
    """Return `table` as text: a row for each branch, with its class counts or its mean, and then the totals."""
    if scores.dataset.is_regression:
        headings = ["Mean"]
        means = np.append(table.means, table.overall_mean)
        means[abs(means) < _RELATIVE_ZERO_TOLERANCE * abs(means).max()] = 0.0  # as the mean of residuals is
        rows = [[format_rounded_number(mean, _MEAN_DIGITS)] for mean in means.tolist()]
    else:
        class_weights = np.vstack([table.class_weights, table.class_weights.sum(axis=0)])
        classes = list_table_classes(table, scores, notation)
        class_headings = list_class_headings(scores, notation)
        headings = [class_headings[code] for code in classes[:MAX_CLASS_COLUMNS]]
        counts = class_weights[:, classes[:MAX_CLASS_COLUMNS]]
        if len(classes) > MAX_CLASS_COLUMNS:
            headings.append("Other")
            counts = np.column_stack([counts, class_weights[:, classes[MAX_CLASS_COLUMNS:]].sum(axis=1)])
        rows = [list(map(format_weight, row_counts)) for row_counts in counts]

    branch_count = len(table.weights)
    cells = [[table.split.column.display_name, *headings, "Rows"]]
    for branch in range(min(branch_count, _MAX_ROWS)):
        label = format_branch_label(table.split, branch, _MAX_LABEL_VALUES)
        cells.append([label, *rows[branch], format_weight(table.weights[branch])])
    if branch_count > _MAX_ROWS:
        cells.append(build_overflow_row(branch_count - _MAX_ROWS, len(cells[0])))
    cells.append(["All", *rows[-1], format_weight(table.weights.sum())])
    return DerivationTable(caption, cells)


def build_merges_table(merging: Merging, resolved_config: ResolvedConfig) -> DerivationTable:
    """Return the last merges of `merging`, in order, each with the test between its two groups."""
    cells = [["Group", "Merged with", get_statistic_symbol(resolved_config), "p"]]
    first_step = max(0, len(merging.merges) - _MAX_ROWS)
    if first_step:
        cells.append([f"{first_step:,} earlier merges", "", "", ""])
    for step in range(first_step, len(merging.merges)):
        merge = merging.merges[step]
        split = merging.build_split(step)
        positions = list(merging.list_groups(step))
        labels = [format_branch_label(split, positions.index(merge[side]), 1) for side in ("first", "second")]
        p_text = format_p_value(merge["log_p"], 2) + _MERGE_MARKS.get(int(merge["reason"]), "")
        cells.append([*labels, format_statistic(round(merge["statistic"], 2)), p_text])
    footnotes = [text for reason, text in _MERGE_FOOTNOTES.items() if reason in merging.merges["reason"][first_step:]]
    caption = f"The most similar pair is merged while its p-value is above {MERGE_SIGNIFICANCE}."
    return DerivationTable(" ".join([caption, *footnotes]), cells)


def build_overflow_row(omitted_count: int, column_count: int) -> list[str]:
    """Return the row that stands for `omitted_count` others."""
    return [f"+{omitted_count:,} more"] + [""] * (column_count - 1)
