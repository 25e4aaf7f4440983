"""The bar chart of the target's rate, mean or class proportions by the values of one attribute."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dtviewer.document.document import DisplayOptions
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.distribution import BinType, Distribution, DistributionBin, compute_distribution
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.scene.chart_data import BarChartData, BarSeries
from dtviewer.scene.charts.bar_charts import get_rate_colour
from dtviewer.scene.charts.category_bars import MIN_ROW_HEIGHT, draw_bar_chart
from dtviewer.scene.charts.distribution_chart import TargetSummary
from dtviewer.scene.charts.distribution_labels import format_bin_label, format_distribution_title
from dtviewer.scene.shapes import Scene
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.labels.rate_name import format_rate_name
from dtviewer.text.weight_text import format_table_weight

_MAX_BIN_COUNT = 8
_MIN_BIN_WEIGHT = 5
_HEADER_ROW_COUNT = 4
_MIN_OTHER_FRACTION = 1e-9  # a smaller remainder is rounding error


@dataclass(frozen=True, eq=False)
class RateChart:
    """The target of `model` by `attribute`, on its displayed tree's training rows unless `is_whole_table`."""

    model: FittedModel
    display_options: DisplayOptions
    attribute: int
    is_whole_table: bool = False

    @property
    def _charted_model(self) -> FittedModel:
        """The model whose target and rows are charted."""
        return self.model if self.is_whole_table else self.model.tree_model

    @cached_property
    def bin_count(self) -> int:
        """The number of bars, where there is space for them all."""
        return len(_drop_small_bins(self._distribution.list_bins(_MAX_BIN_COUNT)))

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Draw the chart, with as many bins as fit in `available_size`."""
        column = self.model.attributes[self.attribute]
        max_bin_count = min(_MAX_BIN_COUNT, int(available_size[1] // MIN_ROW_HEIGHT) - _HEADER_ROW_COUNT)
        all_bins = self._distribution.list_bins(max(2, max_bin_count))
        bins = _drop_small_bins(all_bins)
        bins.sort(key=lambda value_bin: value_bin.bin_type is BinType.MISSING)
        if column.is_categorical and not column.is_ordered and not self._summary.is_stacked:
            bins.sort(key=lambda value_bin: (value_bin.bin_type is not BinType.VALUE, -value_bin.means[0]))
        categories = []
        for value_bin in bins:
            label = format_bin_label(column, value_bin, use_plain_language=self._summary.uses_plain_language)
            categories.append(f"{label.text} ({format_table_weight(self._charted_model, value_bin.weight)})")
        if self._summary.is_stacked:
            data = BarChartData(categories, self._list_class_series(bins, theme), is_stacked=True, max_value=1.0)
        else:
            data = BarChartData(categories, [self._create_rate_series(bins, theme)])
        title = format_distribution_title(self._charted_model, column)
        is_training_table = has_training_rows(self.model)
        scope = "in training" if is_training_table else "in the table"
        if len(bins) < len(all_bins):
            scope = "in training" if is_training_table else "in the table's"
            scope += f" groups of {_MIN_BIN_WEIGHT} or more"
        return draw_bar_chart(data, f"{title}, {scope}", available_size, theme)

    @cached_property
    def _summary(self) -> TargetSummary:
        return TargetSummary(self._charted_model, 0, self.display_options)

    @cached_property
    def _distribution(self) -> Distribution:
        training = self._charted_model.training
        tree = self.model.tree
        weights = training.dataset.weights if self.is_whole_table else training.weights
        # A distribution reads only the rows, so no attribute is scored.
        root_rows = NodeScores(
            training.dataset, training.resolved_config, weights, candidates=(), best_attributes={}, average_gain=None
        )
        splits_root = not self.is_whole_table and tree.split_attributes[0] == self.attribute
        split = tree.get_split(0) if splits_root else None
        return compute_distribution(root_rows, self.attribute, split, self._summary.class_codes)

    def _create_rate_series(self, bins: Sequence[DistributionBin], theme: Theme) -> BarSeries:
        """Return the rate or the mean of each of `bins`, in the colour of a leaf that has it."""
        prediction_style = PredictionStyle(
            self._charted_model, self._summary.get_class_colours(theme), theme, is_for_table=True
        )
        values = [float(value_bin.means[0]) for value_bin in bins]
        labels = [prediction_style.format_value(value) for value in values]
        colours = [get_rate_colour(prediction_style, value, theme) for value in values]
        return BarSeries(format_rate_name(self._charted_model), values, labels, colours)

    def _list_class_series(self, bins: Sequence[DistributionBin], theme: Theme) -> list[BarSeries]:
        """Return the proportions of each frequent class in `bins`, and those of all other classes together."""
        class_colours = self._summary.get_class_colours(theme)

        def create_series(name: str, values: list[float], colour: str) -> BarSeries:
            labels = [self._summary.format_mean(value) for value in values]
            return BarSeries(name, values, labels, [colour] * len(bins))

        series = []
        for index, code in enumerate(self._summary.class_codes):
            fractions = [float(value_bin.means[index]) for value_bin in bins]
            series.append(
                create_series(self._charted_model.target.display_labels[code], fractions, class_colours[code])
            )
        other_fractions = [max(0.0, 1 - float(value_bin.means.sum())) for value_bin in bins]
        if max(other_fractions) > _MIN_OTHER_FRACTION:
            series.append(create_series("other", other_fractions, theme.edge))
        return series


def _drop_small_bins(bins: list[DistributionBin]) -> list[DistributionBin]:
    """Return the bins whose rate rests on more than a few rows, or all `bins` if that leaves fewer than two."""
    large_bins = [value_bin for value_bin in bins if value_bin.weight >= _MIN_BIN_WEIGHT]
    return large_bins if len(large_bins) > 1 else list(bins)


def choose_supporting_chart(model: FittedModel, display_options: DisplayOptions) -> RateChart:
    """Return the chart of the root's attribute. If that only repeats the root's branches, it is the next attribute's.

    The displayed tree of `model` must have a split.
    """
    tree = model.tree
    root_split = tree.get_split(0)
    root_chart = RateChart(model, display_options, root_split.attribute)
    other_attributes = [attribute for attribute in tree.used_attributes if attribute != root_split.attribute]
    if root_chart.bin_count > root_split.branch_count or not other_attributes:
        return root_chart
    next_attribute = max(other_attributes, key=lambda attribute: tree.impurity_decreases[attribute])
    next_chart = RateChart(model, display_options, next_attribute)
    return next_chart if next_chart.bin_count > root_chart.bin_count else root_chart
