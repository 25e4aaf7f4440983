"""The training and test error of a single tree and of the ensembles, by maximum depth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import capitalize_first_letter, format_rounded_number
from dtviewer.model.ensembles.registry import BAGGING, GRADIENT_BOOSTING, RANDOM_FOREST, SINGLE_TREE
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.model.playground.depth_errors import DEPTHS, ENSEMBLE_TREE_COUNT, DepthErrors
from dtviewer.model.playground.resampling import TEST_POINT_COUNT
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, compute_round_ticks
from dtviewer.scene.charts.playground.error_text import format_error, get_error_name
from dtviewer.scene.charts.playground.keyed_plot import KeyEntry, create_keyed_plot
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import HitRegion, Rect, Scene
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_probability

_TEST_LINE_WIDTH = 2.4
_TRAINING_LINE_WIDTH = 1.2
_FLOOR_LINE_WIDTH = 1.2
_MARKER_RADIUS = 3.6
_FLOOR_NAME = "Noise floor"
_LABEL_CONTRAST_FRACTION = 0.2  # of the foreground colour, which makes a line's hue legible as text


class _ModelStyle(NamedTuple):
    """How one model's lines are named and coloured. The hues are not those of the first three classes."""

    name: str
    hue: str  # empty for the theme's accent
    grey: str

    def get_colour(self, theme: Theme) -> str:
        """Return the colour of the model's lines in `theme`."""
        return self.grey if theme.is_greyscale else self.hue or theme.accent


_MODEL_STYLES = {
    SINGLE_TREE: _ModelStyle("Single tree", "", "#000000"),
    BAGGING.id: _ModelStyle("Bagging", "#a39a1c", "#a6a6a6"),
    RANDOM_FOREST.id: _ModelStyle("Forest", "#12a5b0", "#737373"),
    GRADIENT_BOOSTING.id: _ModelStyle("Boosting", "#e0508c", "#454545"),
}


def build_depth_error_chart(depth_errors: DepthErrors, current_depth: int | None = None) -> Chart:
    """Return the chart of `depth_errors`, with a line at `current_depth` if that is one of `DEPTHS`.

    A hit region's key is its depth.
    """
    dataset = depth_errors.sample.dataset
    plotter = _ErrorPlotter(depth_errors, current_depth if current_depth in DEPTHS else None)
    title = f"{plotter.error_name} by maximum depth"
    if len(dataset.attributes) == 1:
        forest_text = "with one attribute a forest is the same as bagging"
    else:
        forest_text = "the forest tries one attribute at each split"
    caption = (
        f"{_describe_test_points(depth_errors)} Each ensemble has {ENSEMBLE_TREE_COUNT} CART trees, and {forest_text}."
    )
    return Chart(title, plotter.draw, caption=caption, build_frame=lambda _: _build_frame(depth_errors))


def _describe_test_points(depth_errors: DepthErrors) -> str:
    folds = depth_errors.folds
    if depth_errors.sample.generator:
        return f"The test error is on {TEST_POINT_COUNT:,} fresh points from the generator."
    if folds is None or not folds.splits:
        return "The table has too few rows to validate."
    if folds.method is ValidationMethod.CROSS_VALIDATION:
        return f"The validation error is from {folds.fold_count}-fold cross-validation."
    return f"The validation error is on {len(folds.validation_samples):,} held-out rows."


def _get_test_name(depth_errors: DepthErrors) -> str:
    return "test" if depth_errors.sample.generator else "validation"


def _build_frame(depth_errors: DepthErrors) -> pd.DataFrame:
    """Return a row for each depth, with a training and a test column for each model."""
    columns: dict[str, Floats] = {}
    for ensemble, curves in depth_errors.curves.items():
        prefix = "tree" if ensemble == SINGLE_TREE else ensemble
        columns[f"{prefix}_training"] = curves.training
        if curves.test is not None:
            columns[f"{prefix}_{_get_test_name(depth_errors)}"] = curves.test
    return pd.DataFrame(columns, pd.Index(DEPTHS, name="max_depth")).reset_index()


@dataclass(frozen=True)
class _ErrorPlotter:
    """Draws `depth_errors` at any size."""

    depth_errors: DepthErrors
    current_depth: int | None

    @property
    def is_regression(self) -> bool:
        """Whether the errors are squared errors, and not rates."""
        return self.depth_errors.sample.dataset.is_regression

    @property
    def error_name(self) -> str:
        """The title of the y axis."""
        return capitalize_first_letter(get_error_name(is_regression=self.is_regression))

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Draw the curves, with each model's name at the end of its test curve."""
        entries = [KeyEntry("training", theme.muted_foreground, _TRAINING_LINE_WIDTH, dashed=True)]
        if self.depth_errors.curves[SINGLE_TREE].test is not None:
            entries.insert(0, KeyEntry(_get_test_name(self.depth_errors), theme.muted_foreground, _TEST_LINE_WIDTH))
        label_width = max(map(fonts.measure_width, [_FLOOR_NAME, *(style.name for style in _MODEL_STYLES.values())]))
        plot = create_keyed_plot(available_size, self._create_axes(), entries, theme, right_margin=label_width)
        if self.current_depth is not None:
            plot.add_vertical_line(self.current_depth, theme.edge)
        if generator := self.depth_errors.sample.generator:
            floor_errors = np.full(len(DEPTHS), generator.noise_floor)
            plot.add_line(DEPTHS, floor_errors, theme.foreground, _FLOOR_LINE_WIDTH)
            plot.label_last_line(_FLOOR_NAME, theme.foreground)
        for ensemble in reversed(self.depth_errors.curves):  # the single tree is on top
            self._add_model_curves(plot, ensemble)
        plot.add_end_labels()
        return Scene.from_shapes(plot.shapes, *available_size, self._build_regions(plot))

    def _create_axes(self) -> tuple[Axis, Axis]:
        errors = [curve for curves in self.depth_errors.curves.values() for curve in curves if curve is not None]
        generator = self.depth_errors.sample.generator
        max_error = max(float(np.max(errors)), generator.noise_floor if generator else 0.0)
        high = compute_round_ticks(0.0, max_error or 1.0)[-1]
        format_tick = format_rounded_number if self.is_regression else format_probability
        x_axis = Axis("Maximum depth", DEPTHS[0], DEPTHS[-1], fixed_ticks=tuple(map(float, DEPTHS)))
        return x_axis, Axis(self.error_name, 0.0, high, format_tick=format_tick)

    def _add_model_curves(self, plot: Plot, ensemble: str) -> None:
        curves = self.depth_errors.curves[ensemble]
        style = _MODEL_STYLES[ensemble]
        colour = style.get_colour(plot.theme)
        plot.add_line(DEPTHS, curves.training, colour, _TRAINING_LINE_WIDTH, dashed=True)
        if curves.test is not None:
            plot.add_line(DEPTHS, curves.test, colour, _TEST_LINE_WIDTH)
        plot.label_last_line(style.name, blend_colours(colour, plot.theme.foreground, _LABEL_CONTRAST_FRACTION))
        if curves.test is not None and self.current_depth is not None:
            error = curves.test[DEPTHS.index(self.current_depth)]
            plot.add_markers([self.current_depth], [error], colour, _MARKER_RADIUS)

    def _build_regions(self, plot: Plot) -> list[HitRegion]:
        """Return a vertical strip for each depth, whose tooltip has every model's errors."""
        area = plot.area
        strip_width = area.width / (len(DEPTHS) - 1)
        regions = []
        for index, (depth, x) in enumerate(zip(DEPTHS, plot.to_scene_x(DEPTHS).tolist(), strict=True)):
            sentences = [f"Maximum depth {depth}."]
            for ensemble, curves in self.depth_errors.curves.items():
                figures = f"training {format_error(curves.training[index], is_regression=self.is_regression)}"
                if curves.test is not None:
                    test_error = format_error(curves.test[index], is_regression=self.is_regression)
                    figures += f", {_get_test_name(self.depth_errors)} {test_error}"
                sentences.append(f"{_MODEL_STYLES[ensemble].name}: {figures}.")
            rect = Rect(x - strip_width / 2, area.y, strip_width, area.height)
            regions.append(HitRegion(rect, tooltip=" ".join(sentences), key=depth))
        return regions
