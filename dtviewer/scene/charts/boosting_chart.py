"""The chart of a boosted model's training and validation error by round."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import capitalize_first_letter, format_count, format_rounded_number
from dtviewer.model.ensembles.boosting_validation import MAX_SELECTED_ROUNDS, BoostingLoss, RoundErrors
from dtviewer.model.evaluation.boosting_curve import BoostingCurve
from dtviewer.model.fitted_model import FittedModel
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, attach_legend, build_ring, compute_round_ticks, get_plot_rect
from dtviewer.scene.legend import build_legend
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import HitRegion, PlacedScene, Rect, Scene, SliderTrack, combine_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_probability

_END_LABELS_WIDTH = 66.0  # fits the longest name of a line
_CURVE_WIDTH = 2.4
_MARKER_RADIUS = 2.6
_MAX_MARKERS = 30
_LOSS_NAMES = {
    BoostingLoss.SQUARED_ERROR: "RMSE",  # the square root of the loss is plotted
    BoostingLoss.LOG_LOSS: "log loss",
    BoostingLoss.BRIER_SCORE: "Brier score",
}
ERROR_RATE_NAME = "error rate"


def get_loss_name(loss: BoostingLoss) -> str:
    """Return the name of the quantity that is plotted for `loss`."""
    return _LOSS_NAMES[loss]


def prefers_error_rate(model: FittedModel) -> bool:
    """Return whether the chart of `model` shows the error rate by default. A loss that chose the rounds comes first."""
    return not model.is_regression and not model.training.resolved_config.tunes_trees


def build_boosting_chart(
    model: FittedModel, curve: BoostingCurve, *, shows_error_rate: bool, current_round: int | None = None
) -> Chart:
    """Return the chart of `curve`, with a line at `current_round` unless that is None.

    It plots the loss unless `shows_error_rate`, which is for classes. A hit region's key is the number of its round.
    """
    plotter = _CurvePlotter(curve, shows_error_rate, current_round)
    title = f"{capitalize_first_letter(plotter.quantity_name)} by round"
    sentences = [_describe_round_count(model, curve)]
    dataset = model.training.dataset
    if curve.validation is None:
        sentences.append("The table has too few rows to validate.")
    elif curve.validation_sample_count < dataset.sample_count:
        sentences.append(f"The validation curve is from {curve.validation_sample_count:,} of the rows.")
    if shows_error_rate and model.decision_threshold:
        sentences.append("These errors ignore the decision threshold.")
    return Chart(title, plotter.draw, caption=" ".join(sentences), build_frame=lambda _: _build_curve_frame(curve))


def _describe_round_count(model: FittedModel, curve: BoostingCurve) -> str:
    """Return a sentence that says why the model has its number of rounds."""
    round_count_text = format_count(curve.round_count, "round")
    if curve.round_count < model.training.resolved_config.trees:
        return f"AdaBoost stopped after {round_count_text}, as a tree was perfect or no better than chance."
    if not curve.is_round_count_validated:
        return f"The model has {round_count_text}, from its settings."
    loss_name = get_loss_name(curve.loss)
    if curve.round_count >= MAX_SELECTED_ROUNDS:
        return f"Validation chose its limit of {round_count_text}, where the {loss_name} was still falling."
    return f"Validation chose {round_count_text}, after which its {loss_name} stops falling."


def _build_curve_frame(curve: BoostingCurve) -> pd.DataFrame:
    """Return a row for each round, from 0. The training columns end at the model's last round."""
    columns = {}
    for prefix, round_errors in (("training", curve.training), ("validation", curve.validation)):
        if round_errors is None:
            continue
        if curve.loss is BoostingLoss.SQUARED_ERROR:
            columns[f"{prefix}_rmse"] = pd.Series(round_errors.errors)
        else:
            columns[f"{prefix}_{curve.loss.name.lower()}"] = pd.Series(round_errors.losses)
            columns[f"{prefix}_error_rate"] = pd.Series(round_errors.errors)
    return pd.DataFrame(columns).rename_axis("round").reset_index()


@dataclass(frozen=True)
class _CurvePlotter:
    """Draws `curve` at any size."""

    curve: BoostingCurve
    shows_error_rate: bool
    current_round: int | None

    @property
    def quantity_name(self) -> str:
        """The name of what the y axis measures."""
        return ERROR_RATE_NAME if self.shows_error_rate else get_loss_name(self.curve.loss)

    @property
    def _do_lines_end_together(self) -> bool:
        """Whether the validation stops at the model's last round. It goes further if it chose that round."""
        return self.curve.validation is None or len(self.curve.validation.errors) == len(self.curve.training.errors)

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Draw the curves, with the key beside the title of the y axis if it fits there."""
        width, height = available_size
        x_axis, y_axis = self._create_axes()
        legend = build_legend([(text, "") for text in self._list_key_texts()], width, theme)
        plot_width = width - _END_LABELS_WIDTH if self._do_lines_end_together else width
        fits_beside_title = fonts.measure_width(y_axis.title) + LINE_HEIGHT + legend.width <= width
        plot_rect = Rect(0, 0, plot_width, height) if fits_beside_title else get_plot_rect((plot_width, height), legend)
        plot = Plot(plot_rect, x_axis, y_axis, theme)
        self._add_curves(plot)
        scene = plot.build_chart_scene(available_size, self._build_regions(plot, width))
        if fits_beside_title:
            scene = combine_scenes([PlacedScene(scene), PlacedScene(legend, x=width - legend.width)], width, height)
        else:
            scene = attach_legend(scene, legend)
        if self.current_round is None:
            return scene
        left, right, marker_x = plot.to_scene_x([1, self.curve.round_count, self.current_round]).tolist()
        return replace(scene, slider_track=SliderTrack(left=left, right=right, marker_x=marker_x))

    def _select_values(self, round_errors: RoundErrors) -> Floats:
        uses_errors = self.shows_error_rate or self.curve.loss is BoostingLoss.SQUARED_ERROR
        return round_errors.errors if uses_errors else round_errors.losses

    def _list_series(self) -> dict[str, Floats]:
        """Return the plotted values from round 0, by the name of their line."""
        series = {"training": self._select_values(self.curve.training)}
        if self.curve.validation is not None:
            series["validation"] = self._select_values(self.curve.validation)
        return series

    def _format_value(self, value: float) -> str:
        return format_probability(value) if self.shows_error_rate else format_rounded_number(value)

    def _create_axes(self) -> tuple[Axis, Axis]:
        series = self._list_series().values()
        all_values = np.concatenate(list(series))
        x_axis = Axis("Round", low=0.0, high=max(map(len, series)) - 1.0, is_integer=True)
        has_spread = np.ptp(all_values) > 0
        ticks = compute_round_ticks(all_values.min(), all_values.max()) if has_spread else (0.0, all_values[0] or 1.0)
        title = capitalize_first_letter(self.quantity_name)
        return x_axis, Axis(title, low=max(0.0, ticks[0]), high=ticks[-1], format_tick=self._format_value)

    def _list_key_texts(self) -> list[str]:
        texts = []
        if self.current_round is not None:
            texts.append(f"| round {self.current_round:,}")
        if self.curve.is_round_count_validated:
            texts.append(f"○ chosen: {format_count(self.curve.round_count, 'round')}")
        return texts

    def _add_curves(self, plot: Plot) -> None:
        """Add the lines with their names, the line at the current round, and a ring at the chosen one."""
        theme = plot.theme
        series = self._list_series()
        if self.current_round is not None:
            plot.add_vertical_line(self.current_round, theme.foreground)
        styles = {"training": (theme.border, theme.muted_foreground), "validation": (theme.accent, theme.accent)}
        for name, values in series.items():
            line_colour, label_colour = styles[name]
            rounds = np.arange(len(values))
            plot.add_line(rounds, values, line_colour, _CURVE_WIDTH, name=capitalize_first_letter(name))
            plot.label_last_line(name, label_colour)
            if plot.x_axis.high <= _MAX_MARKERS:
                plot.add_markers(rounds, values, line_colour, _MARKER_RADIUS)
        if self.curve.is_round_count_validated:
            x = float(plot.to_scene_x(self.curve.round_count))
            y = float(plot.to_scene_y(series["validation"][self.curve.round_count]))
            plot.shapes += build_ring(x, y, theme.foreground, theme)
        if self._do_lines_end_together:
            plot.add_end_labels()
        else:
            plot.add_line_labels()

    def _build_regions(self, plot: Plot, chart_width: float) -> list[HitRegion]:
        """Return a vertical strip for each of the model's rounds, with at most one per unit of width."""
        xs = plot.to_scene_x(np.arange(1, self.curve.round_count + 1))
        first_indices = np.unique(xs.astype(int), return_index=True)[1]
        indices = np.union1d(first_indices, [len(xs) - 1])
        borders = [0.0, *((xs[indices[1:]] + xs[indices[:-1]]) / 2).tolist(), chart_width]
        series = self._list_series()
        regions = []
        for number, (left, right) in zip((indices + 1).tolist(), pairwise(borders), strict=True):
            figures = ", ".join(f"{name} {self._format_value(values[number])}" for name, values in series.items())
            rect = Rect(left, 0, right - left, plot.area.bottom + LINE_HEIGHT)
            regions.append(HitRegion(rect, tooltip=f"Round {number:,}: {figures}", key=number))
        return regions
