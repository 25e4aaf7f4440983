"""A report's first slide: the main findings, the score against the baseline, and the caveats."""

from collections.abc import Sequence
from typing import NamedTuple

from dtviewer.scene import fonts
from dtviewer.scene.chart_data import BarChartData, BarSeries
from dtviewer.scene.charts.category_bars import draw_bar_chart
from dtviewer.scene.pages.page_layout import PageLayout
from dtviewer.scene.pages.page_sharing import draw_heading
from dtviewer.scene.pages.text_pages import build_text_pages
from dtviewer.scene.shapes import (
    RIGHT,
    Line,
    PlacedScene,
    Scene,
    Text,
    build_paragraph,
    combine_scenes,
    flatten_scene,
    stack_scenes,
)
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.report_text import BaselineScores, Finding, describe_omitted_caveats

_FONT_SIZES = (20.0, 18.0, 16.0, fonts.DEFAULT_SIZE)
_MAX_SIDE_FONT_SIZE = 18.0
_FIGURE_SIZE_RATIO = 1.6  # to the size of the statement beside it
_MAX_FIGURE_WIDTH_FRACTION = 0.3
_MIN_COLUMNS_WIDTH = 560.0  # a narrower page has the summary as paragraphs
_FINDINGS_WIDTH_FRACTION = 0.57
_TOP_SPACING = 8.0
_COLUMN_SPACING = 36.0
_SECTION_SPACING = 18.0
_ITEM_SPACING = 6.0
_MAIN_SPACING_RATIO = 1.6  # between caveats that have a column to themselves, in font sizes
_FIGURE_SPACING = 14.0
_MAX_TEXT_LINES = 8
_SCORE_CHART_HEIGHTS = {20.0: 130.0, 18.0: 110.0, 16.0: 90.0, fonts.DEFAULT_SIZE: 70.0}  # by font size


class Summary(NamedTuple):
    """The content of the summary. `scores` is None if the model is not validated."""

    findings_heading: str
    findings: Sequence[Finding]
    model_name: str
    scores: BaselineScores | None
    caveats: Sequence[str]


def build_summary_pages(page_layout: PageLayout, summary: Summary) -> tuple[list[Scene], Sequence[str]]:
    """Return the summary's slide, or several in very large type, and the caveats for which it has no space."""
    lines = [f"{finding.figure} {finding.statement} ({finding.evidence})." for finding in summary.findings]
    if summary.scores:
        lines.append(f"{summary.scores.verdict}. {summary.scores.explanation}")
    lines += summary.caveats
    if page_layout.available_size[0] >= _MIN_COLUMNS_WIDTH:
        for caveat_count in range(len(summary.caveats), 0, -1):
            omitted_caveats = summary.caveats[caveat_count:]
            caveats = list(summary.caveats[:caveat_count])
            if omitted_caveats:
                caveats.append(describe_omitted_caveats(len(omitted_caveats)))
            if scene := _draw_columns(summary._replace(caveats=caveats), page_layout.available_size, page_layout.theme):
                return [page_layout.compose_page(scene, lines)], omitted_caveats
    return build_text_pages(page_layout, lines), ()


def _draw_columns(summary: Summary, available_size: Size, theme: Theme) -> Scene | None:
    """Return the findings beside the score and the caveats, or None if they do not fit in `available_size`.

    Without findings, the caveats take their column.
    """
    width, page_height = available_size
    height = page_height - _TOP_SPACING
    left_width = _FINDINGS_WIDTH_FRACTION * width
    right_x = left_width + _COLUMN_SPACING
    right_width = width - right_x
    left_columns = []
    right_columns = []
    for font_size in _FONT_SIZES:
        side_font_size = min(font_size, _MAX_SIDE_FONT_SIZE) if summary.findings else font_size
        chart_height = _SCORE_CHART_HEIGHTS[side_font_size]
        if not summary.findings:
            chart_height *= 2
        sections = []
        if summary.scores:
            sections.append(
                _draw_scores(summary.scores, summary.model_name, (right_width, chart_height), side_font_size, theme)
            )
        if summary.findings:
            left_columns.append(_draw_findings(summary, (left_width, height), font_size, theme))
            sections.append(_draw_caveats(summary.caveats, right_width, side_font_size, _ITEM_SPACING, theme))
        else:
            left_columns.append(
                _draw_caveats(summary.caveats, left_width, font_size, _MAIN_SPACING_RATIO * font_size, theme)
            )
        right_columns.append(stack_scenes(sections, _SECTION_SPACING))
    left_column = next((column for column in left_columns if column.height <= height), None)
    right_column = next((column for column in right_columns if column.height <= height), None)
    if left_column is None or right_column is None:
        return None
    parts = [PlacedScene(left_column, y=_TOP_SPACING), PlacedScene(right_column, x=right_x, y=_TOP_SPACING)]
    return combine_scenes(parts, width, page_height)


def _draw_findings(summary: Summary, available_size: Size, font_size: float, theme: Theme) -> Scene:
    """Return the findings, spread over the height of `available_size`. They exceed it if they need more."""
    width, height = available_size
    figure_size = _FIGURE_SIZE_RATIO * font_size
    figure_width = max(fonts.measure_width(finding.figure, figure_size, bold=True) for finding in summary.findings)
    if figure_width > _MAX_FIGURE_WIDTH_FRACTION * width:
        figure_size = font_size
        figure_width /= _FIGURE_SIZE_RATIO
    text_left = figure_width + _FIGURE_SPACING
    text_width = width - text_left
    texts = []
    for finding in summary.findings:
        statement = build_paragraph(
            finding.statement, text_width, theme.foreground, font_size, max_lines=_MAX_TEXT_LINES
        )
        evidence_size = max(fonts.DEFAULT_SIZE, font_size - 4)
        evidence = build_paragraph(finding.evidence, text_width, theme.muted_foreground, evidence_size)
        texts.append(stack_scenes([statement, evidence], 0.0))
    heading = draw_heading(summary.findings_heading, width, theme)
    unused_height = height - heading.height - sum(text.height for text in texts)
    padding = max(_ITEM_SPACING, int(unused_height / len(texts) / 2))
    rows = [heading]
    for finding, text in zip(summary.findings, texts, strict=True):
        row_height = text.height + 2 * padding
        figure_top = (row_height - figure_size * fonts.LINE_HEIGHT_RATIO) / 2
        figure = Text(finding.figure, figure_width, figure_top, theme.accent, figure_size, bold=True, align=RIGHT)
        rules = [Line([(0, 0), (width, 0)], colour=theme.grid)] if len(rows) > 1 else []
        parts = [
            PlacedScene(Scene.from_shapes([*rules, figure], width, row_height)),
            PlacedScene(text, text_left, padding),
        ]
        rows.append(flatten_scene(combine_scenes(parts, width, row_height)))
    return stack_scenes(rows, 0.0)


def _draw_scores(scores: BaselineScores, model_name: str, chart_size: Size, font_size: float, theme: Theme) -> Scene:
    """Return the verdict, a bar each for the model and the baseline, and the explanation."""
    width = chart_size[0]
    series = BarSeries(scores.metric_name, scores.values, scores.labels, [theme.accent, theme.edge])
    data = BarChartData([model_name, "Baseline"], [series])
    parts = [
        draw_heading(scores.verdict, width, theme),
        draw_bar_chart(data, scores.metric_name, chart_size, theme),
        build_paragraph(scores.explanation, width, theme.foreground, font_size, max_lines=_MAX_TEXT_LINES),
    ]
    return stack_scenes(parts, _ITEM_SPACING)


def _draw_caveats(caveats: Sequence[str], width: float, font_size: float, spacing: float, theme: Theme) -> Scene:
    paragraphs = [
        build_paragraph(caveat, width, theme.foreground, font_size, max_lines=_MAX_TEXT_LINES) for caveat in caveats
    ]
    return stack_scenes([draw_heading("Caveats", width, theme), *paragraphs], spacing)
