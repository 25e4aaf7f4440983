"""The segments as a table with bars, on as many pages as it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Ints
from dtviewer.formatting import format_count, format_percent
from dtviewer.model.evaluation.node_counts import has_other_table
from dtviewer.model.evaluation.segments import Segments
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import get_added_scores
from dtviewer.model.inspection.cumulative_shares import compute_cumulative_shares
from dtviewer.model.inspection.rule_set import RuleSet, RuleSource
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.chart_data import BarChartData, BarSeries
from dtviewer.scene.charts.category_bars import draw_bar_chart
from dtviewer.scene.pages.page_layout import PageLayout
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.page_sharing import MIN_CHART_HEIGHT, SHARED_SPACING, draw_one_above_other
from dtviewer.scene.shapes import (
    RIGHT,
    TEXT_BOX_WIDTH_FACTOR,
    Box,
    Drawing,
    Line,
    PlacedDrawing,
    PlacedScene,
    Rect,
    Scene,
    Shape,
    Text,
    combine_scenes,
)
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_member_position
from dtviewer.text.diagnostics.segment_text import (
    SegmentRow,
    build_segment_frame,
    describe_overall_rate,
    describe_segment_source,
    format_captured_heading,
    format_segment_rows,
    format_summary_heading,
    format_summary_value,
    get_rate_heading,
    get_segment_weight_plural,
    has_score_rates,
)
from dtviewer.text.export_caveats import prefix_caveats
from dtviewer.text.labels.rate_name import format_rate_name
from dtviewer.text.node_text import format_prediction
from dtviewer.text.report_text import format_rules_title
from dtviewer.text.round_text import format_signed_score
from dtviewer.text.weight_text import get_table_weight_plural

MAX_SEGMENTS = 120
_TABLE_ZOOMS = (1.25, 1.0)
_MAX_CHARTED_SEGMENTS = 4
_MIN_SHARED_TABLE_HEIGHT = 100.0
_MAX_EXTRA_ROW_HEIGHT = 52.0
_MAX_TABLE_WIDTH = 1100.0
_SHIFT_MARK = "≠"
_GUTTER = 14.0
_PADDING = 2.0
_BAR_WIDTH_FRACTION = 0.11
_MAX_CELL_WIDTH = 150.0
_HEADING_HEIGHT = LINE_HEIGHT + 2 * _PADDING
_MAX_VALUES_WIDTH_FRACTION = 0.52  # wider value columns leave no space for bars
_BAR_HEIGHT = 10
_INTERVAL_LINE_WIDTH = 1.2
_MAX_COLUMNS_WIDTH_FRACTION = 0.68  # optional columns are omitted beyond it


class _ValueColumn(NamedTuple):
    """A column that follows the rule."""

    cells: Sequence[str]  # the heading first
    omission_rank: int = 0  # a narrow page omits the column with the highest rank first, and none with rank 0
    is_bold: bool = False
    is_muted: bool = False


@dataclass(frozen=True, eq=False)
class SegmentTable:
    """An exportable table of the leaves of `source`, with their rules, rates and intervals."""

    source: RuleSource
    frame_order: Ints | None = None  # of the rows of `build_frame`; None means the highest rate first, as on the pages
    caveats: Sequence[str] = ()
    needs_multiple_pages: bool = False

    def with_caveats(self, caveats: Sequence[str]) -> "SegmentTable":
        """Return the table with `caveats` at the start of its caption."""
        return replace(self, caveats=caveats)

    @property
    def model(self) -> FittedModel:
        """The model whose displayed tree is listed."""
        return self.source.model

    @property
    def title(self) -> str:
        """The page title, which names the sort order."""
        if get_added_scores(self.model) is not None:
            quantity = "score" if has_score_rates(self.model) else "mean residual"
            return f"Rules of {format_member_position(self.model)}, from the highest {quantity} to the lowest"
        return format_rules_title(self.model)

    @property
    def caption(self) -> str:
        """The caveats, the overall rate, and the rows that are counted."""
        overall_rate = describe_overall_rate(self.model)
        caption = f"{overall_rate}. {describe_segment_source(self.model)}"
        if _has_intervals(self.model.tree_model):
            caption += ", with 95% confidence intervals"
        if comparison := self.source.comparison:
            caption += ", beside the test file"
            if comparison.has_shifted.any():
                caption += f"; {_SHIFT_MARK} marks a significant difference"
        return prefix_caveats(f"{caption}.", self.caveats)

    def build_frame(self, progress: Progress) -> pd.DataFrame:
        """Return the table's numbers."""
        return build_segment_frame(self.source.compute_rule_set(progress), progress, self.frame_order)

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the table's pages, or only the first unless `multi_page`."""
        rule_set = self.source.compute_rule_set(progress)
        segments = rule_set.segments
        segment_rows = format_segment_rows(rule_set.fitted_model, segments, MAX_SEGMENTS, progress)
        page_layout = PageLayout(setup, self.title, self.caption)
        columns = _format_columns(rule_set, segment_rows, progress)
        create_layout = partial(_SegmentTableLayout, rule_set, segment_rows, columns, theme=page_layout.theme)
        content = None
        if setup.shape != "tight":
            content = _draw_short_table(rule_set, segment_rows, create_layout, page_layout)
        if content:
            return [page_layout.compose_page(content, [self.caption])]
        layout = create_layout(page_layout.available_size)
        pages: list[Scene] = []
        for indices in (
            layout.paginate_evenly() if multi_page else [range(layout.find_page_end(0, page_layout.available_size[1]))]
        ):
            footer = ""
            if indices.stop < len(segments.nodes):
                remainder = format_count(len(segments.nodes) - indices.stop, "more rule")
                is_continued = multi_page and indices.stop < len(segment_rows)
                footer = f"{remainder} on the next slides" if is_continued else f"{remainder}, not shown"
            table = layout.build_scene(indices, footer)
            pages.append(page_layout.compose_page(table, [self.caption], allow_upscaling=not pages and not footer))
        return pages


def _has_intervals(tree_model: FittedModel) -> bool:
    """Return whether the rates have confidence intervals. They need rows that boosting has not altered."""
    return tree_model.training_context is not None and not tree_model.is_member_model


def _draw_short_table(
    rule_set: RuleSet,
    rows: Sequence[SegmentRow],
    create_layout: Callable[..., "_SegmentTableLayout"],
    page_layout: PageLayout,
) -> Scene | None:
    """Return a table that fits on one page, enlarged if it can be. A very short one is above a chart of its rates.

    None means that the table needs more than one page.
    """
    width, height = page_layout.available_size
    column_count = create_layout((width, height)).column_count

    def fit_table(table_height: float, *, has_bars: bool) -> PlacedScene | None:
        for zoom in _TABLE_ZOOMS:
            layout = create_layout((width / zoom, table_height / zoom), has_bars=has_bars)
            if layout.column_count == column_count and layout.find_page_end(0, table_height / zoom) == len(
                rule_set.segments.nodes
            ):
                return PlacedScene(layout.build_scene(range(len(rows)), ""), scale=zoom)
        return None

    shared_height = height - SHARED_SPACING - MIN_CHART_HEIGHT
    if len(rows) <= _MAX_CHARTED_SEGMENTS and shared_height >= _MIN_SHARED_TABLE_HEIGHT:
        shared_table = fit_table(shared_height, has_bars=False)
        if shared_table:
            draw_chart = partial(_draw_rate_chart, rule_set, rows)
            return draw_one_above_other(shared_table, draw_chart, (width, height), page_layout.theme)
    table = fit_table(height, has_bars=True)
    return combine_scenes([table], table.scene.width * table.scale, table.scene.height * table.scale) if table else None


def _draw_rate_chart(rule_set: RuleSet, rows: Sequence[SegmentRow], available_size: Size, theme: Theme) -> Scene:
    """Draw the rate of each rule in training, beside its rate on any test file."""
    model = rule_set.fitted_model

    def create_series(name: str, segments: Segments, colour: str) -> BarSeries:
        labels = [row.rate for row in format_segment_rows(model, segments, len(rows), Progress())]
        return BarSeries(name, segments.rates.tolist(), labels, [colour] * len(rows))

    series = [
        create_series(
            "Table" if model.training_context and has_other_table(model) else "Training",
            rule_set.segments,
            theme.accent,
        )
    ]
    if rule_set.comparison:
        series.append(create_series("Test", rule_set.comparison.test, theme.edge))
    heading = get_rate_heading(model) if has_score_rates(model) else format_rate_name(model)
    if rule_set.comparison:
        heading = ""
    return draw_bar_chart(BarChartData([row.rule for row in rows], series), heading, available_size, theme)


class _SegmentTableLayout:
    """The column widths and row heights that all pages of the table share."""

    def __init__(
        self,
        rule_set: RuleSet,
        rows: Sequence[SegmentRow],
        columns: Sequence[_ValueColumn],
        available_size: Size,
        *,
        theme: Theme,
        has_bars: bool = True,
    ) -> None:
        segments = rule_set.segments
        self._segments = segments
        self._theme = theme
        self._width = min(available_size[0], _MAX_TABLE_WIDTH)
        self._available_height = available_size[1]
        is_cropped = available_size[0] > _MAX_TABLE_WIDTH
        self._max_extra_height = LINE_HEIGHT if is_cropped else _MAX_EXTRA_ROW_HEIGHT
        self._columns, value_widths = _select_columns(columns, self._width)
        self.column_count = len(self._columns)
        has_bars = has_bars and sum(value_widths) < _MAX_VALUES_WIDTH_FRACTION * self._width
        self._bar_width = _BAR_WIDTH_FRACTION * self._width if has_bars else 0.0
        rule_width = self._width - sum(value_widths) - self._bar_width
        self._column_rights = np.cumsum([rule_width, *value_widths]).tolist()

        max_lines = max(1, int(self._available_height // LINE_HEIGHT) - 3)
        self._rules = [
            fonts.wrap_text(row.rule, rule_width / TEXT_BOX_WIDTH_FACTOR, max_lines=max_lines) for row in rows
        ]
        self._row_heights = [len(rule) * LINE_HEIGHT + 2 * _PADDING for rule in self._rules]  # at least
        plotted_values = np.concatenate([[0.0], segments.rates, segments.lower_bounds, segments.upper_bounds])
        self._value_range = (float(np.nanmin(plotted_values)), float(np.nanmax(plotted_values)))

    def paginate_evenly(self) -> list[range]:
        """Return the segments of each page. There are as few pages as possible, and they are filled about equally."""
        pages = self._paginate(self._available_height)
        for page_height in np.arange(LINE_HEIGHT, self._available_height, LINE_HEIGHT).tolist():
            shorter_pages = self._paginate(page_height)
            if len(shorter_pages) == len(pages):
                return shorter_pages
        return pages

    def _paginate(self, page_height: float) -> list[range]:
        """Return the segments of each page, with each filled up to `page_height`."""
        pages = []
        start = 0
        while start < len(self._rules):
            end = self.find_page_end(start, page_height)
            pages.append(range(start, end))
            start = end
        return pages

    def find_page_end(self, start: int, page_height: float) -> int:
        """Return the index after the last segment on a page of `page_height` that begins with the one at `start`."""
        bottoms = np.cumsum(self._row_heights[start:]) + LINE_HEIGHT + 2 * _PADDING
        has_footer = bottoms[-1] > page_height or len(self._rules) != len(self._segments.nodes)
        max_bottom = page_height - LINE_HEIGHT if has_footer else page_height
        return start + max(1, int(np.count_nonzero(bottoms <= max_bottom)))

    def build_scene(self, indices: range, footer: str) -> Scene:
        """Draw the headings and the segments at `indices`, above `footer`."""
        theme = self._theme
        y = _HEADING_HEIGHT
        cells = self._build_row(("Rule",), 0, 0.0, y)
        decorations: list[Shape] = []
        unused_height = (
            self._available_height - 2 * _HEADING_HEIGHT - sum(self._row_heights[index] for index in indices)
        )
        extra_height = min(self._max_extra_height, max(0.0, unused_height) / len(indices))
        for index in indices:
            row_height = self._row_heights[index] + extra_height
            cells += self._build_row(self._rules[index], index + 1, y, row_height)
            decorations.append(Line([(0, y), (self._width, y)], colour=theme.grid))
            if self._bar_width:
                decorations += self._build_bar(index, y + row_height / 2)
            y += row_height
        table = Drawing(
            cells,
            self._column_rights[-1],
            y,
            description="Each leaf's rule, rows, rate and lift",
            column_count=len(self._column_rights),
        )
        items = [
            PlacedDrawing(Drawing(decorations, self._width, y, description="Each leaf's rate as a bar")),
            PlacedDrawing(table),
        ]
        if footer:
            footer_text = Text(footer, x=0, y=0, colour=theme.muted_foreground)
            items.append(PlacedDrawing(Drawing([footer_text], self._width, LINE_HEIGHT), y=y))
        height = y + LINE_HEIGHT if footer else y
        return Scene(self._width, height, items)

    def _build_row(self, rule: Sequence[str], row: int, y: float, height: float) -> list[Shape]:
        """Return the cells of table row `row`, where row 0 holds the headings."""
        text_colour = self._theme.foreground if row else self._theme.muted_foreground
        rule_top = y + (height - len(rule) * LINE_HEIGHT) / 2
        lines = tuple(
            Text(text, x=0, y=rule_top + index * LINE_HEIGHT, colour=text_colour) for index, text in enumerate(rule)
        )
        cells: list[Shape] = [Box(Rect(0, y, self._column_rights[0], height), lines=lines)]
        value_top = y + (height - LINE_HEIGHT) / 2
        for column, (left, right) in enumerate(pairwise(self._column_rights)):
            value_column = self._columns[column]
            colour = self._theme.muted_foreground if value_column.is_muted else text_colour
            is_bold = value_column.is_bold and row > 0
            text = Text(value_column.cells[row], x=right, y=value_top, colour=colour, bold=is_bold, align=RIGHT)
            cells.append(Box(Rect(left, y, right - left, height), lines=(text,)))
        return cells

    def _build_bar(self, index: int, middle: float) -> list[Shape]:
        """Return the rate bar and the confidence interval of the segment at `index`."""
        segments = self._segments
        if np.isnan(segments.rates[index]):  # no row of the table reaches the leaf
            return []
        left = self._column_rights[-1] + _GUTTER
        values = [0.0, segments.rates[index], segments.lower_bounds[index], segments.upper_bounds[index]]
        zero, rate, low, high = np.interp(values, self._value_range, (left, self._width)).tolist()
        bar_rect = Rect(min(zero, rate), middle - _BAR_HEIGHT / 2, max(1.0, abs(rate - zero)), _BAR_HEIGHT)
        shapes: list[Shape] = [Box(bar_rect, fill=f"{self._theme.accent}70")]
        if not np.isnan(low):
            shapes.append(
                Line([(low, middle), (high, middle)], colour=self._theme.foreground, width=_INTERVAL_LINE_WIDTH)
            )
        return shapes


def _format_columns(rule_set: RuleSet, rows: Sequence[SegmentRow], progress: Progress) -> list[_ValueColumn]:
    """Return the columns that apply to `rule_set`, for its first leaves, whose texts are `rows`."""
    model, segments, comparison, summary_values = rule_set
    count_noun = get_segment_weight_plural(model)
    columns = [_ValueColumn([count_noun.title(), *(row.row_count for row in rows)])] if count_noun else []
    columns.append(_ValueColumn([get_rate_heading(model), *(row.rate for row in rows)], is_bold=True))
    added_scores = get_added_scores(model)
    if added_scores is not None and not has_score_rates(model):
        columns.append(_ValueColumn(["Adds", *(format_signed_score(added_scores[row.node]) for row in rows)]))
    if _has_intervals(model):
        intervals = [row.interval for row in rows]
        columns.append(_ValueColumn(["95% CI", *intervals], omission_rank=1 if comparison else 0, is_muted=True))
    if comparison:
        test_rows = format_segment_rows(model, comparison.test, len(rows), progress)
        test_rates = []
        for row, has_shifted in zip(test_rows, comparison.has_shifted.tolist(), strict=False):
            test_rates.append(f"{_SHIFT_MARK} {row.rate}" if has_shifted else row.rate or "–")
        columns.append(_ValueColumn(["Test", *test_rates], is_bold=True))
        columns.append(
            _ValueColumn(
                [f"Test {get_table_weight_plural(model)}", *(row.row_count for row in test_rows)], omission_rank=2
            )
        )
    if any(row.lift for row in rows):
        columns.append(_ValueColumn(["Lift", *(row.lift for row in rows)], omission_rank=4))
    if model.tree.decision_threshold:
        predictions = [format_prediction(model.tree, row.node) for row in rows]
        columns.append(_ValueColumn(["Prediction", *predictions], omission_rank=5))
    shares = compute_cumulative_shares(model, segments, np.arange(len(segments.nodes)))
    share_columns = {f"Cum. {count_noun}": shares.row_fractions}
    if shares.target_fractions is not None:
        share_columns[format_captured_heading(model)] = shares.target_fractions
    # The test file's columns take their space.
    for heading, fractions in () if comparison or not count_noun else share_columns.items():
        columns.append(_ValueColumn([heading, *map(format_percent, fractions[: len(rows)])], omission_rank=3))
    for summary, values in summary_values.items():
        cells = [format_summary_heading(summary), *map(format_summary_value, values[: len(rows)])]
        columns.append(_ValueColumn(cells, omission_rank=2))
    return columns


def _select_columns(columns: Sequence[_ValueColumn], table_width: float) -> tuple[list[_ValueColumn], list[float]]:
    """Return those of `columns` that leave space for the rules, with their cells elided, and their widths."""
    max_cell_width = min(_MAX_CELL_WIDTH, table_width / 5)
    selected_columns = []
    widths = []
    for column in columns:
        cells = [fonts.elide_text(cell, max_cell_width) for cell in column.cells]
        selected_columns.append(column._replace(cells=cells))
        # A cell cannot shrink its text, so each allows for a wider font.
        widths.append(TEXT_BOX_WIDTH_FACTOR * max(fonts.measure_width(cell, bold=True) for cell in cells) + _GUTTER)
    while sum(widths) > _MAX_COLUMNS_WIDTH_FRACTION * table_width:
        rank, index = max((column.omission_rank, index) for index, column in enumerate(selected_columns))
        if not rank:
            break
        del selected_columns[index]
        del widths[index]
    return selected_columns, widths
