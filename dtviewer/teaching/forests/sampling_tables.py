"""The tables of a forest's two kinds of sampling: of the rows for each tree, and of the attributes for each split."""

import math
from typing import NamedTuple

import numpy as np

from dtviewer.formatting import format_count, format_percent, format_rounded_number
from dtviewer.model.ensembles.forest import Forest, create_member_trainer
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.tables.grid import ROW_HEIGHT, TableStyle, build_table_chart
from dtviewer.scene.theme import Theme, blend_colours

_MAX_LISTED_TREES = 5
_MAX_LISTED_ROWS = 14
_MAX_LISTED_SPLITS = 3
_MAX_LISTED_ATTRIBUTES = 13
_OOB_ESTIMATE_TREE_COUNT = 100
_TABLE_HEIGHT = 280.0  # before a slide enlarges it
_MAX_ROW_HEIGHT = 3.5 * ROW_HEIGHT
_MIN_COLUMN_WIDTH = 52.0
_MIN_SCORE_COLUMN_WIDTH = 84.0
_SCORE_DECIMALS = 10  # beyond these, scores tie
_SCORE_DIGITS = 3
_MAX_FIXED_DECIMALS = 6
_MAX_FIXED_SCORE = 1e7
_TINT_PER_DRAW = 0.13
_MAX_TINT = 0.45


class SampledSplit(NamedTuple):
    """The attributes that one split could choose from. Each is an index into the model's attributes."""

    node: int
    scores: list[float]  # by attribute; -inf if it cannot split the node
    sampled_attributes: list[int]
    selected_attribute: int
    best_attribute: int  # of all attributes; the selected one if it ties


def _compute_oob_fraction(forest: Forest) -> float:
    """Return the mean fraction of the samples that are out-of-bag for one of the first trees of `forest`."""
    oob_counts = [len(member.oob_samples) for member in forest.members[:_OOB_ESTIMATE_TREE_COUNT]]
    return float(np.mean(oob_counts)) / forest.dataset.sample_count


def build_bootstrap_table(forest: Forest) -> Chart:
    """Return a table of how often some evenly spaced rows occur in the first trees' bootstrap samples."""
    dataset = forest.dataset
    tree_count = min(_MAX_LISTED_TREES, len(forest.members))
    row_count = len(dataset.labelled_rows)
    indices = np.linspace(0, row_count - 1, min(row_count, _MAX_LISTED_ROWS)).round().astype(np.int64)
    rows = dataset.labelled_rows[indices].tolist()
    counts_by_tree = []
    for index in range(tree_count):
        sample_counts = create_member_trainer(dataset, forest.resolved_config, index).draw_counts
        assert sample_counts is not None, f"draw_counts is None for member {index}"
        counts_by_tree.append(np.bincount(dataset.samples.rows, sample_counts, len(dataset.y)))
    cells = [["Row", dataset.target.display_name, *(f"Tree {index + 1}" for index in range(tree_count))]]
    for row in rows:
        count_texts = [f"{counts[row]:,.0f}×" if counts[row] else "out" for counts in counts_by_tree]
        cells.append([f"{row + 1:,}", dataset.target.format_display_value(dataset.y[row]), *count_texts])

    def build_style(theme: Theme) -> TableStyle:
        fills = {}
        for table_column, counts in enumerate(counts_by_tree, 2):
            for table_row, row in enumerate(rows, 1):
                if counts[row]:
                    tint = min(_MAX_TINT, _TINT_PER_DRAW * counts[row])
                    fills[table_row, table_column] = blend_colours(theme.card_fill, theme.accent, tint)
        return TableStyle(fills, row_height=_compute_row_height(len(cells)), min_column_width=_MIN_COLUMN_WIDTH)

    subject = "each row" if len(rows) == row_count else f"each of {len(rows)} of the {row_count:,} rows"
    caption = (
        f"How often {subject} was drawn, with replacement. "
        f"The forest's trees omit {format_percent(_compute_oob_fraction(forest))} of the rows on average."
    )
    return build_table_chart("Each tree has its own bootstrap sample", caption, cells, build_style)


def list_sampled_splits(model: FittedModel, progress: Progress) -> list[SampledSplit]:
    """Return the first splits of the displayed tree of `model`, level by level."""
    tree = model.tree
    score_name = model.training.resolved_config.selection_score
    splits = []
    for node in np.flatnonzero(~tree.is_leaf)[:_MAX_LISTED_SPLITS].tolist():
        candidates = compute_node_split_scores(model, node, progress).scores.candidates[: len(tree.attributes)]
        scores = [round(candidate.get_score(score_name), _SCORE_DECIMALS) for candidate in candidates]
        selected_attribute = tree.get_split(node).attribute
        is_best = scores[selected_attribute] == max(scores)
        split = SampledSplit(
            node=node,
            scores=scores,
            sampled_attributes=[index for index, candidate in enumerate(candidates) if candidate.is_allowed],
            selected_attribute=selected_attribute,
            best_attribute=selected_attribute if is_best else int(np.argmax(scores)),
        )
        splits.append(split)
    return splits


def build_attribute_sampling_table(model: FittedModel, progress: Progress) -> Chart:
    """Return a table of each attribute's score at the first splits of the displayed tree, shaded if it was sampled."""
    splits = list_sampled_splits(model, progress)
    attribute_count = len(model.attributes)
    priorities = [attribute for split in splits for attribute in (split.selected_attribute, split.best_attribute)]
    priorities += [attribute for split in splits for attribute in split.sampled_attributes]
    attributes = sorted(list(dict.fromkeys([*priorities, *range(attribute_count)]))[:_MAX_LISTED_ATTRIBUTES])
    cells = [["Attribute", *(f"Split {index + 1}" if index else "Root" for index in range(len(splits)))]]
    for attribute in attributes:
        score_texts = [_format_score(split, attribute) for split in splits]
        cells.append([model.attributes[attribute].display_name, *score_texts])

    def build_style(theme: Theme) -> TableStyle:
        fills = {}
        for table_column, split in enumerate(splits, 1):
            for table_row, attribute in enumerate(attributes, 1):
                if attribute in split.sampled_attributes:
                    fills[table_row, table_column] = blend_colours(theme.card_fill, theme.accent, 2 * _TINT_PER_DRAW)
        return TableStyle(fills, row_height=_compute_row_height(len(cells)), min_column_width=_MIN_SCORE_COLUMN_WIDTH)

    score_name = "penalised gain" if model.training.resolved_config.is_selection_adjusted else "score"
    caption = (
        f"Each attribute's {score_name} at the first splits of tree {model.member_index + 1:,}. "
        "The shaded ones were sampled, and ► marks the one selected."
    )
    if len(attributes) < attribute_count:
        caption += f" {len(attributes)} of the {format_count(attribute_count, 'attribute')} are listed."
    return build_table_chart("Each split samples its own attributes", caption, cells, build_style)


def _format_score(split: SampledSplit, attribute: int) -> str:
    score = split.scores[attribute]
    if not np.isfinite(score):
        return "–"
    # One column has one number of decimals, which gives its best score three significant digits.
    best_score = max(split.scores)
    decimals = max(0, _SCORE_DIGITS - 1 - math.floor(math.log10(best_score))) if best_score > 0 else _SCORE_DIGITS
    text = f"{round(score, decimals) + 0.0:,.{decimals}f}".replace("-", "−")
    if decimals > _MAX_FIXED_DECIMALS or best_score > _MAX_FIXED_SCORE:
        text = format_rounded_number(score, _SCORE_DIGITS, max_integer_digits=_SCORE_DIGITS)
    return f"► {text}" if attribute == split.selected_attribute else text


def _compute_row_height(row_count: int) -> float:
    return min(_MAX_ROW_HEIGHT, max(ROW_HEIGHT, _TABLE_HEIGHT / row_count))
