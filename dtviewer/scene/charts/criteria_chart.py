"""Every attribute's score at one node: the gain alone, and beside it the gain and the gain ratio on one axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from dtviewer.formatting import format_list
from dtviewer.model.criteria import CRITERIA
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.scene.chart_data import BarChartData, BarSeries
from dtviewer.scene.charts.category_bars import compute_bar_chart_height, draw_bar_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import PlacedScene, Scene, combine_scenes, stack_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.labels.condition_text import format_split_summary
from dtviewer.text.split_reason import format_split_score

_COMPARED_CRITERIA = ("gain", "gain_ratio")
_MAX_UNSORTED_CANDIDATES = 5  # as in the table of scores
_MIN_CHART_WIDTH = 250.0
_CHART_SPACING = 20.0
_AXIS_HEADROOM_FACTOR = 1.02
_TIE_TOLERANCE = 1e-9


def build_criteria_chart(scores: NodeScores, caption: str, decimals: int, criterion_names: Sequence[str] = ()) -> Chart:
    """Return a bar chart of the first of `criterion_names` and, if there are several, a grouped chart of them all.

    By default the first chart is of the tree's own gain, and for classes the second is of gain and gain ratio.
    """
    if criterion_names:
        single_criterion = criterion_names[0]
        grouped_criteria = criterion_names if len(criterion_names) > 1 else ()
    else:
        single_criterion = scores.resolved_config.split_criterion.impurity.gain_criterion
        grouped_criteria = () if scores.dataset.is_regression else _COMPARED_CRITERIA
    charts = _CriteriaCharts(scores, decimals, single_criterion, grouped_criteria)
    labels = [CRITERIA[name].inline_label for name in charts.criteria]
    return Chart(f"Each attribute's {format_list(labels)}", charts.draw, caption, draw_complete=charts.draw_complete)


@dataclass(frozen=True)
class _CriteriaCharts:
    """Draws the chart of `single_criterion`, and that of any `grouped_criteria`, with one range of values."""

    scores: NodeScores
    decimals: int
    single_criterion: str
    grouped_criteria: Sequence[str]

    @property
    def criteria(self) -> list[str]:
        """The criteria of both charts."""
        return list(dict.fromkeys([self.single_criterion, *self.grouped_criteria]))

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Draw both charts if they fit, and otherwise the one that shows the most."""
        if scene := self.draw_complete(available_size, theme):
            return scene
        if self.grouped_criteria and available_size[0] >= 2 * _MIN_CHART_WIDTH + _CHART_SPACING:
            return self._draw_side_by_side(available_size, theme)
        is_grouped = self.single_criterion in self.grouped_criteria
        criteria = self.grouped_criteria if is_grouped else [self.single_criterion]
        return self._draw_chart(criteria, available_size, theme)

    def draw_complete(self, available_size: Size, theme: Theme) -> Scene | None:
        """Draw both charts with every attribute, side by side or stacked. Return None if they do not fit."""
        width, height = available_size
        single_criteria = [self.single_criterion]
        single_height = self._measure_height(single_criteria, width, theme)
        if not self.grouped_criteria:
            return self._draw_chart(single_criteria, available_size, theme) if single_height <= height else None
        side_width = (width - _CHART_SPACING) / 2
        if side_width >= _MIN_CHART_WIDTH and self._measure_height(self.grouped_criteria, side_width, theme) <= height:
            return self._draw_side_by_side(available_size, theme)
        grouped_height = self._measure_height(self.grouped_criteria, width, theme)
        height_factor = (height - _CHART_SPACING) / (single_height + grouped_height)
        if height_factor < 1:
            return None
        scenes = [
            self._draw_chart(single_criteria, (width, height_factor * single_height), theme),
            self._draw_chart(self.grouped_criteria, (width, height_factor * grouped_height), theme),
        ]
        return stack_scenes(scenes, _CHART_SPACING)

    def _draw_side_by_side(self, available_size: Size, theme: Theme) -> Scene:
        width, height = available_size
        side_width = (width - _CHART_SPACING) / 2
        grouped_scene = self._draw_chart(self.grouped_criteria, (side_width, height), theme)
        single_data = self._build_data([self.single_criterion], theme)._replace(forces_legend=True)
        single_heading = self._format_heading([self.single_criterion])
        single_scene = draw_bar_chart(single_data, single_heading, (side_width, grouped_scene.height), theme)
        parts = [PlacedScene(single_scene), PlacedScene(grouped_scene, x=side_width + _CHART_SPACING)]
        return combine_scenes(parts, width, max(single_scene.height, grouped_scene.height))

    def _draw_chart(self, criteria: Sequence[str], available_size: Size, theme: Theme) -> Scene:
        return draw_bar_chart(self._build_data(criteria, theme), self._format_heading(criteria), available_size, theme)

    def _measure_height(self, criteria: Sequence[str], width: float, theme: Theme) -> float:
        return compute_bar_chart_height(self._build_data(criteria, theme), self._format_heading(criteria), width, theme)

    def _build_data(self, criteria: Sequence[str], theme: Theme) -> BarChartData:
        """Return a series for each of `criteria`. A criterion has the same colour in both charts."""
        order = self._compute_candidate_order()
        colours = [theme.accent, theme.edge, theme.muted_foreground]
        series = []
        for criterion in criteria:
            scores = self._list_scores(criterion)
            values = [scores[index] for index in order]
            labels = [
                "" if math.isnan(value) else format_split_score(value, criterion, self.decimals) for value in values
            ]
            colour = colours[self.criteria.index(criterion) % len(colours)]
            series.append(BarSeries(CRITERIA[criterion].heading, values, labels, [colour] * len(order)))
        max_value = _AXIS_HEADROOM_FACTOR * max(map(self._compute_max_score, self.criteria))
        return BarChartData([self._format_name(index) for index in order], series, max_value=max_value or None)

    def _list_scores(self, criterion: str) -> list[float]:
        """Return each candidate's score, or NaN if it cannot split the rows."""
        return [
            candidate.get_score(criterion) if criterion in candidate.splits else math.nan
            for candidate in self.scores.candidates
        ]

    def _compute_max_score(self, criterion: str) -> float:
        return max((score for score in self._list_scores(criterion) if score > 0), default=0.0)

    def _list_highest_candidates(self, criterion: str) -> list[int]:
        """Return the indices of the candidates that tie for the highest positive score."""
        min_score = (1 - _TIE_TOLERANCE) * self._compute_max_score(criterion)
        return [index for index, score in enumerate(self._list_scores(criterion)) if score > min_score > 0]

    def _compute_candidate_order(self) -> list[int]:
        """Return the candidates' indices. Many are sorted, each criterion's highest first, as the last may not fit."""
        indices = list(range(len(self.scores.candidates)))
        if len(indices) <= _MAX_UNSORTED_CANDIDATES:
            return indices
        leaders = {index for name in self.criteria for index in self._list_highest_candidates(name)[:1]}
        sort_keys = [math.inf if math.isnan(score) else -score for score in self._list_scores(self.single_criterion)]
        return sorted(indices, key=lambda index: (index not in leaders, sort_keys[index]))

    def _format_name(self, index: int) -> str:
        """Return the name of candidate `index`, with its split if that is a manual one."""
        candidate = self.scores.candidates[index]
        name = candidate.column.display_name
        if index >= len(self.scores.dataset.attributes):
            return f"{name} {format_split_summary(candidate.splits[self.single_criterion])}"
        if not candidate.is_allowed:
            return f"{name} (not sampled)"
        return name if candidate.splits else f"{name} (no split)"

    def _format_heading(self, criteria: Sequence[str]) -> str:
        """Return a heading that names the highest candidates by the last of `criteria`."""
        criterion = CRITERIA[criteria[-1]]
        names = list(map(self._format_name, self._list_highest_candidates(criteria[-1])))
        if not names:
            return f"No attribute has any {criterion.inline_label}"
        return f"Highest {criterion.inline_label}: {format_list(names)}"
