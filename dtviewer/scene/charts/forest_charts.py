"""Charts of an ensemble: thumbnails of its trees, and their votes on one row."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import (
    elide_middle,
    format_count,
    format_leaf_count,
    format_percent,
    quote_text,
)
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.forest import get_bagged_ensemble, require_bagged_ensemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import BoostingRound
from dtviewer.model.inspection.row_vote import RowVote, find_contested_vote
from dtviewer.model.tree.outline import TreeOutline
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, attach_legend, compute_duration_ticks
from dtviewer.scene.legend import build_legend
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import CENTRE, Box, Line, Point, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, get_class_colours, get_contrasting_colour
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_default_score
from dtviewer.text.labels.plain_language import format_rounded_value

_THUMBNAIL_LEVELS = 4
_MAX_BRANCHES = 12
_THUMBNAIL_SIZE = (150.0, 100.0)
_MAX_THUMBNAILS = 24
_MAX_TILES = 200
_MAX_THUMBNAIL_HEIGHT = 1.3 * _THUMBNAIL_SIZE[1]
_THUMBNAIL_MARGIN = 3
_THUMBNAIL_RADIUS = 5
_THUMBNAIL_STROKE_WIDTH = 0.8
_TEXT_PADDING_X = 4
_TEXT_PADDING_Y = 1
_TREE_PADDING = 8
_TREE_SPACING = 4  # from the summary below it
_MIN_TREE_HEIGHT = 4.0
_MIN_EXPANDED_WIDTH = 4  # the children of a narrower node are not drawn
_MIN_EDGE_WIDTH = 0.7
_EDGE_WIDTH_RANGE = 2.5
_MAX_CLASS_NAME_LENGTH = 24
_MAX_TILE_SIDE = 60.0
_MIN_NUMBERED_TILE_WIDTH = 26
_LEGEND_SPACING = 8
_AXIS_MARGIN_FRACTION = 0.05


class ThumbnailEdge(NamedTuple):
    """One edge of a tree's thumbnail."""

    start: Point
    end: Point
    predicted_class: int  # the class of the node that it leads to
    width: float


def iter_thumbnail_edges(outline: TreeOutline, rect: Rect) -> Iterator[ThumbnailEdge]:
    """Yield the edges of a tree's top levels in `rect`, with each node's width proportional to its weight."""
    pending = [(0, rect.x, rect.width, 0)]
    level_height = rect.height / _THUMBNAIL_LEVELS
    for node, left, width, depth in pending:
        start = (left + width / 2, rect.y + depth * level_height)
        if not (depth < _THUMBNAIL_LEVELS and width > _MIN_EXPANDED_WIDTH):
            continue
        for child in outline.get_children(node)[:_MAX_BRANCHES]:
            child_width = width * outline.get_weight(child) / outline.get_weight(node)
            yield ThumbnailEdge(
                start=start,
                end=(left + child_width / 2, start[1] + level_height),
                predicted_class=int(outline.get_prediction(child)),
                width=_MIN_EDGE_WIDTH + _EDGE_WIDTH_RANGE * child_width / rect.width,
            )
            pending.append((child, left, child_width, depth + 1))
            left += child_width


class MemberSummary(NamedTuple):
    """The text below a member's thumbnail."""

    number_text: str  # in the corner: the number of the tree, or of its round
    root_name: str
    size_text: str
    oob_score_text: str  # "" unless the ensemble is bagged
    round_text: str  # AdaBoost's α, or the class of one of a round's several trees; otherwise ""

    @property
    def details(self) -> str:
        """The size, and any score, as one line."""
        return " · ".join(filter(None, [self.size_text, self.oob_score_text, self.round_text]))


def format_member_summary(model: FittedModel, index: int) -> MemberSummary:
    """Return the summary of the member at `index` of the ensemble of `model`."""
    member = model.require_ensemble().members[index]
    root_name = "no split" if member.root_attribute is None else model.attributes[member.root_attribute].display_name
    oob_score_text = ""
    if forest := get_bagged_ensemble(model):
        oob_score = forest.compute_member_oob_score(index)
        if oob_score is None:
            oob_score_text = "–"
        else:
            oob_score_text = format_default_score(oob_score, is_regression=model.is_regression)
    number_text = str(index + 1)
    round_text = ""
    if boosted_ensemble := get_boosted_ensemble(model):
        boosting_round = BoostingRound(boosted_ensemble, index)
        number_text = str(boosting_round.number)
        if boosting_round.member.alpha is not None:
            round_text = f"α {boosting_round.member.alpha:.2f}"
        elif boosted_ensemble.trees_per_round > 1:
            round_text = " ".join(model.target.display_labels[boosting_round.tree_index].split())
    return MemberSummary(
        number_text=number_text,
        root_name=" ".join(root_name.split()),
        size_text=format_leaf_count(member.leaf_count),
        oob_score_text=oob_score_text,
        round_text=round_text,
    )


def build_gallery_chart(model: FittedModel, display_options: DisplayOptions, *, shows_scores: bool = True) -> Chart:
    """Return a grid of thumbnails of the first members of the ensemble of `model`.

    `shows_scores` adds a bagged member's out-of-bag score.
    """
    members = model.require_ensemble().members
    thumbnail_count = min(_MAX_THUMBNAILS, len(members))
    summaries = [format_member_summary(model, index) for index in range(thumbnail_count)]
    if not shows_scores:
        summaries = [summary._replace(oob_score_text="") for summary in summaries]

    def draw(available_size: Size, theme: Theme) -> Scene:
        colours = get_class_colours(model.tree.target, model.tree_model.positive_class, display_options.colours, theme)
        column_count, row_count = (
            max(1, int(side // min_size)) for side, min_size in zip(available_size, _THUMBNAIL_SIZE, strict=True)
        )
        width = available_size[0] / column_count
        height = min(available_size[1] / row_count, _MAX_THUMBNAIL_HEIGHT)
        thumbnail_count = min(len(summaries), column_count * row_count)
        shapes: list[Shape] = []
        for index in range(thumbnail_count):
            row, column = divmod(index, column_count)
            rect = Rect(column * width, row * height, width, height).with_margin(-_THUMBNAIL_MARGIN)
            shapes += _build_thumbnail_frame(summaries[index], rect, theme)
            for edge in iter_thumbnail_edges(members[index].outline, _get_thumbnail_tree_rect(rect)):
                colour = colours[edge.predicted_class] if colours else theme.muted_foreground
                shapes.append(Line([edge.start, edge.end], colour=colour, width=edge.width))
        return Scene.from_shapes(shapes, available_size[0], height * math.ceil(thumbnail_count / column_count))

    tree_count_text = format_count(len(members), "tree")
    if boosted_ensemble := get_boosted_ensemble(model):
        round_count_text = format_count(boosted_ensemble.round_count, "round")
        caption = f"The first of {round_count_text}. Each tree has its round, its root and its size."
        return Chart("The trees, by round", draw, caption=caption)
    if not (shows_scores and get_bagged_ensemble(model)):
        return Chart("The trees", draw, caption=f"The first of {tree_count_text}, each with its root and its size.")
    score_name = "R²" if model.is_regression else "accuracy"
    caption = f"The first of {tree_count_text}, each with its root, its size and its out-of-bag {score_name}."
    return Chart("One tree per bootstrap sample", draw, caption=caption)


def _build_thumbnail_frame(summary: MemberSummary, rect: Rect, theme: Theme) -> list[Shape]:
    """Return the border and the `summary` of a member's thumbnail."""
    shapes: list[Shape] = [
        Box(rect, stroke=theme.border, stroke_width=_THUMBNAIL_STROKE_WIDTH, radius=_THUMBNAIL_RADIUS),
        Text(
            summary.number_text, x=rect.x + _TEXT_PADDING_X, y=rect.y + _TEXT_PADDING_Y, colour=theme.muted_foreground
        ),
    ]
    lines = [summary.root_name, summary.details]
    for row, line in enumerate(lines):
        is_bold = row == 0
        text = fonts.elide_text(line, rect.width - _TEXT_PADDING_X, bold=is_bold)
        y = rect.bottom - (len(lines) - row) * LINE_HEIGHT - _TEXT_PADDING_Y
        shapes.append(Text(text, x=rect.centre[0], y=y, colour=theme.foreground, bold=is_bold, align=CENTRE))
    return shapes


def _get_thumbnail_tree_rect(rect: Rect) -> Rect:
    """Return the part of the thumbnail `rect` above its two lines of summary."""
    height = max(_MIN_TREE_HEIGHT, rect.height - 2 * LINE_HEIGHT - (_TREE_PADDING + _TREE_SPACING))
    return Rect(rect.x + _TREE_PADDING, rect.y + _TREE_PADDING, rect.width - 2 * _TREE_PADDING, height)


def build_vote_chart(model: FittedModel, display_options: DisplayOptions, progress: Progress) -> Chart:
    """Return the chart of each tree's prediction for a row on which the trees of a bagged `model` disagree."""
    return build_row_vote_chart(model, find_contested_vote(require_bagged_ensemble(model), progress), display_options)


def build_row_vote_chart(model: FittedModel, vote: RowVote, display_options: DisplayOptions) -> Chart:
    """Return the chart of the members' predictions in `vote`."""
    votes = vote.member_predictions
    prediction = vote.prediction
    row = vote.row
    target = model.target
    if model.is_regression:
        tree_count_text = format_count(len(votes), "tree")
        mean_text = format_rounded_value(target, prediction, 4)
        caption = f"For row {row + 1:,}, the predictions of {tree_count_text} average {mean_text}."
        draw = partial(_draw_member_predictions, votes, prediction, target)
    else:
        name = quote_text(target.format_display_value(prediction))
        agreeing_count = int((votes == prediction).sum())
        caption = (
            f"For row {row + 1:,} the forest predicts {name}, as {agreeing_count:,} of its {len(votes):,} trees do."
        )
        if vote.probability is not None:
            caption += (
                f" Soft voting averages their class probabilities, which gives {format_percent(vote.probability)}."
            )
        draw = partial(_draw_vote_tiles, votes.astype(int), model, display_options)
    return Chart("The trees vote", draw, caption=caption)


def _draw_vote_tiles(
    votes: Ints, model: FittedModel, display_options: DisplayOptions, available_size: Size, theme: Theme
) -> Scene:
    """Draw a tile for each of `votes`, grouped by class in the order of the legend."""
    target = model.tree.target
    counts = np.bincount(votes)
    colours = get_class_colours(target, model.positive_class, display_options.colours, theme)
    codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    entries = []
    for code in codes:
        name = elide_middle(target.display_labels[code], _MAX_CLASS_NAME_LENGTH)
        entries.append((f"{name}: {format_count(counts[code], 'tree')}", colours[code]))
    width = available_size[0]
    legend = build_legend(entries, width, theme)
    legend_indices = [codes.index(vote) for vote in votes[:_MAX_TILES].tolist()]
    members = np.argsort(legend_indices, kind="stable").tolist()
    column_count, side = _fit_tiles(len(members), width, available_size[1] - legend.height - _LEGEND_SPACING)
    left = (width - column_count * side) / 2
    shapes: list[Shape] = []
    for index, member in enumerate(members):
        row, column = divmod(index, column_count)
        cell_rect = Rect(left + column * side, row * side, side, side)
        shapes.append(_build_tile(member + 1, cell_rect, colours[votes[member]]))
    height = side * math.ceil(len(members) / column_count) + legend.height + _LEGEND_SPACING
    return attach_legend(Scene.from_shapes(shapes, width, height), legend)


def _fit_tiles(tile_count: int, width: float, height: float) -> tuple[int, float]:
    """Return the column count that gives the largest square tiles in `width` and `height`, and the tiles' side."""

    def compute_side(column_count: int) -> float:
        return min(width / column_count, height / math.ceil(tile_count / column_count))

    best_column_count = max(range(1, tile_count + 1), key=compute_side)
    return best_column_count, min(_MAX_TILE_SIDE, compute_side(best_column_count))


def _build_tile(number: int, cell_rect: Rect, fill: str) -> Box:
    """Return a tile within `cell_rect`, labelled with `number` if it is wide enough."""
    rect = cell_rect.with_margin(-cell_rect.width / 20)
    x, y = rect.centre
    label = Text(str(number), x=x, y=y - LINE_HEIGHT / 2, colour=get_contrasting_colour(fill), align=CENTRE)
    lines = (label,) if rect.width > _MIN_NUMBERED_TILE_WIDTH else ()
    return Box(rect, fill=fill, radius=cell_rect.width / 8, lines=lines)


def _draw_member_predictions(
    votes: Floats, prediction: float, target: Column, available_size: Size, theme: Theme
) -> Scene:
    """Draw each regression tree's prediction, with a line at the forest's `prediction`."""
    margin = _AXIS_MARGIN_FRACTION * float(np.ptp(votes)) or 1.0
    x_axis = Axis("Tree", low=0.0, high=len(votes) + 1.0, is_integer=True)
    low = votes.min() - margin
    high = votes.max() + margin
    format_tick = partial(format_rounded_value, target, digits=9)
    ticks = compute_duration_ticks(target, low, high)
    y_axis = Axis(f"Predicted {target.display_name}", low=low, high=high, format_tick=format_tick, fixed_ticks=ticks)
    plot = Plot(Rect(0, 0, *available_size), x_axis, y_axis, theme)
    plot.add_markers(np.arange(1, len(votes) + 1), votes, theme.border)
    plot.add_line([x_axis.low, x_axis.high], [prediction, prediction], theme.accent)
    plot.label_last_line("mean", theme.accent)
    plot.add_line_labels()
    return Scene.from_shapes(plot.shapes, *available_size)
