"""The SHAP summary: a beeswarm of the rows' SHAP values for each attribute, in order of their mean magnitude."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.formatting import elide_middle, format_count
from dtviewer.model.evaluation.node_counts import has_node_weights
from dtviewer.model.explanation.shap_explanation import ShapSummary, compute_shap_summary, explain_row, get_table_row
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis
from dtviewer.scene.charts.shap_axis import AXIS_HEIGHT, HorizontalScale
from dtviewer.scene.charts.shap_swarm import (
    CATEGORY_SHADE,
    MISSING_SHADE,
    SHADE_COUNT,
    compute_shades,
    lay_out_swarm,
    list_category_means,
    position_category_labels,
)
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import RIGHT, HitRegion, Line, Markers, Point, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.import_text import NO_WEIGHTS_CAVEAT, get_table_row_noun
from dtviewer.text.shap_text import OutputFormatter, format_attribute_name, format_attribute_value

_MAX_BAND_COUNT = 15
_MIN_SWARM_HEIGHT = LINE_HEIGHT + 5
_MAX_SWARM_HEIGHT = 96.0
_CATEGORY_LABEL_HEIGHT = LINE_HEIGHT + 2  # so that a label is nearer to its own swarm than to the one above
_HEADER_HEIGHT = LINE_HEIGHT + 4
_COLUMN_SPACING = 14.0
_MAX_NAME_WIDTH_FRACTION = 0.3
_MAX_LARGE_POINT_COUNT = 200
_LARGE_RADIUS = 3.0
_SMALL_RADIUS = 1.9
_HOLE_RADIUS_FRACTION = 0.55  # of the hollow point of a missing value
_RING_RADII = (5.5, 3.8)  # outer and inner, of the selected row's mark
_LOW_SHADE_FADE = 0.66  # towards the card's colour
_HIGH_SHADE_DEPTH = 0.3  # towards the text's colour
_KEY_RADIUS = 3.5
_KEY_SPACING = 4.0
_KEY_ENTRY_SPACING = 14.0
_MEAN_HEADING = "Mean |SHAP|"


class _SelectedRow(NamedTuple):
    """The marked row, which need not be in the sample."""

    row: int
    shap_values: Floats


class _Band(NamedTuple):
    """The band of the chart that shows one attribute. A category's labels are above its swarm."""

    attribute: int
    top: float
    swarm_top: float
    bottom: float

    @property
    def centre_y(self) -> float:
        """The centre of the swarm."""
        return (self.swarm_top + self.bottom) / 2


def build_shap_summary_chart(
    model: FittedModel, progress: Progress, *, class_code: int | None = None, selected_row: int | None = None
) -> Chart:
    """Return the beeswarm of the training rows of `model`. The key of each point's hit region is its row's index.

    For classes, a `class_code` of None means the positive class, or else the most frequent one. The table's row at
    index `selected_row` is marked, unless that is None. Raises `Error` if no attribute contributes.
    """
    summary = compute_shap_summary(model, class_code, progress)
    if not summary.ranked_attributes:
        raise Error("No attribute changes this prediction, so every SHAP value is zero.")
    selection = None
    if selected_row is not None:
        sample_indices = np.flatnonzero(summary.rows == selected_row)
        if len(sample_indices):
            shap_values = summary.shap_values[:, sample_indices[0]]
        else:
            values = get_table_row(model, selected_row)
            shap_values = explain_row(model, values, summary.class_code, progress).shap_values
        selection = _SelectedRow(selected_row, shap_values)
    formatter = OutputFormatter(model.target, summary.class_code, summary.scale, float(summary.mean_magnitudes.max()))
    beeswarm = _Beeswarm(model, summary, formatter, selection)
    return Chart(beeswarm.format_title(), beeswarm.draw, beeswarm.format_caption(), build_frame=beeswarm.build_frame)


@dataclass(frozen=True, eq=False)
class _Beeswarm:
    """Draws and describes a summary."""

    model: FittedModel
    summary: ShapSummary
    formatter: OutputFormatter
    selection: _SelectedRow | None

    def format_title(self) -> str:
        """Return the sentence that names the attribute with the largest mean magnitude."""
        name = elide_middle(self._get_name(self.summary.ranked_attributes[0]))
        if self.summary.class_code is None:
            return f"The {self.formatter.output_name} depends most on {name}"
        return f"The prediction of {self.formatter.outcome_name} depends most on {name}"

    def format_caption(self) -> str:
        """Return which rows are shown, and how to read them."""
        summary = self.summary
        rows_text = format_count(summary.training_row_count, get_table_row_noun(self.model))
        if summary.is_sampled:
            rows_text = f"a random sample of {len(summary.rows):,} of the {rows_text}"
        caption = f"SHAP values of {rows_text}. A point right of zero raises its row's {self.formatter.output_name}."
        if any(self.model.attributes[attribute].is_categorical for attribute in summary.ranked_attributes):
            caption += " A category is named at its mean."
        if not has_node_weights(self.model):
            caption += f" {NO_WEIGHTS_CAVEAT}"
        return f"{caption} Where points crowd, only some are drawn."

    def build_frame(self, _progress: Progress) -> pd.DataFrame:
        """Return each row's number, the base value, and its SHAP value for each attribute that contributes."""
        summary = self.summary
        order = np.argsort(summary.rows)
        names = [f"shap_{self.model.attributes[attribute].name}" for attribute in summary.ranked_attributes]
        frame = pd.DataFrame(summary.shap_values[summary.ranked_attributes][:, order].T, columns=names)
        frame.insert(0, "base_value", summary.base_value)
        frame.insert(0, "row", summary.rows[order] + 1)
        return frame

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Return the chart of as many attributes as fit in `available_size`."""
        width, height = available_size
        bands = self._lay_out_bands(height - AXIS_HEIGHT)
        attributes = [band.attribute for band in bands]
        names = [fonts.elide_text(self._get_name(index), _MAX_NAME_WIDTH_FRACTION * width) for index in attributes]
        means = [self.formatter.format_magnitude(float(self.summary.mean_magnitudes[index])) for index in attributes]
        name_width = max(map(fonts.measure_width, names))
        mean_width = max(map(fonts.measure_width, means))
        axis = self._create_axis(attributes)
        scale = HorizontalScale(axis, name_width + _COLUMN_SPACING, width - mean_width - _COLUMN_SPACING)
        radius = _LARGE_RADIUS if len(self.summary.rows) <= _MAX_LARGE_POINT_COUNT else _SMALL_RADIUS

        shapes: list[Shape] = []
        points_by_shade: dict[int, list[Point]] = defaultdict(list)
        hit_regions: list[HitRegion] = []
        selected_points: list[Point] = []
        for band, name, mean in zip(bands, names, means, strict=True):
            text_top = band.centre_y - LINE_HEIGHT / 2
            shapes.append(Text(name, name_width, text_top, theme.foreground, align=RIGHT))
            shapes.append(Text(mean, width, text_top, theme.muted_foreground, align=RIGHT))
            shapes += self._build_band_guides(band, scale, theme)
            selected_y = band.centre_y
            for index, shade, (x, y) in self._list_points(band, scale, radius):
                points_by_shade[shade].append((x, y))
                row = int(self.summary.rows[index])
                rect = Rect(x, y, 0, 0).with_margin(_LARGE_RADIUS)
                hit_regions.append(HitRegion(rect, self._format_tooltip(band.attribute, index), key=row))
                if self.selection and row == self.selection.row:
                    selected_y = y
            if self.selection:
                selected_x = float(scale.to_scene_x(self.selection.shap_values[band.attribute]))
                selected_points.append((selected_x, selected_y))

        # One shape for each shade, so that a deck has a few shapes and not thousands.
        for shade in sorted(points_by_shade):
            shapes += _build_markers(points_by_shade[shade], shade, radius, theme)
        shapes += _build_rings(selected_points, theme)
        shapes += self._build_header(set(points_by_shade), width, theme)
        axis_top = bands[-1].bottom + _KEY_SPACING
        shapes += scale.build_shapes(axis_top, width, theme)
        return Scene.from_shapes(shapes, width, axis_top + AXIS_HEIGHT, hit_regions)

    def _get_name(self, attribute: int) -> str:
        return format_attribute_name(self.model.attributes[attribute])

    def _lay_out_bands(self, height: float) -> list[_Band]:
        """Return the bands of the first attributes that fit in `height` with the header. There is at least one."""
        free_height = height - _HEADER_HEIGHT - _KEY_SPACING
        label_heights: dict[int, float] = {}
        for attribute in self.summary.ranked_attributes[:_MAX_BAND_COUNT]:
            label_height = _CATEGORY_LABEL_HEIGHT if self.model.attributes[attribute].is_categorical else 0.0
            if label_heights and free_height < label_height + _MIN_SWARM_HEIGHT:
                break
            label_heights[attribute] = label_height
            free_height -= label_height + _MIN_SWARM_HEIGHT
        # Rounded down, as a slide rejects a chart that is too tall by a rounding error.
        extra_height = max(0, math.ceil(free_height / len(label_heights)) - 1)
        swarm_height = min(_MAX_SWARM_HEIGHT, _MIN_SWARM_HEIGHT + extra_height)
        bands = []
        top = _HEADER_HEIGHT
        for attribute, label_height in label_heights.items():
            bands.append(_Band(attribute, top, top + label_height, top + label_height + swarm_height))
            top = bands[-1].bottom
        return bands

    def _create_axis(self, attributes: list[int]) -> Axis:
        """Return the axis that spans zero and the SHAP values of `attributes`. Its title counts any others."""
        shap_values = self.summary.shap_values[attributes].ravel()
        if self.selection:
            shap_values = np.append(shap_values, self.selection.shap_values[attributes])
        title = self.formatter.contribution_axis_title
        if len(attributes) < len(self.summary.ranked_attributes):
            title += f", top {len(attributes)} of {len(self.summary.ranked_attributes):,} attributes"
        low = float(shap_values.min(initial=0))
        high = float(shap_values.max(initial=0))
        return Axis(title, low, high, self.formatter.format_contribution_tick)

    def _list_points(self, band: _Band, scale: HorizontalScale, radius: float) -> list[tuple[int, int, Point]]:
        """Return the index in the summary, the shade and the position of each point that `band` draws."""
        scene_xs = scale.to_scene_x(self.summary.shap_values[band.attribute])
        indices, offsets = lay_out_swarm(scene_xs, radius, band.bottom - band.swarm_top)
        shades = compute_shades(self.model.attributes[band.attribute], self.summary.values[band.attribute])
        points = zip(scene_xs[indices].tolist(), (band.centre_y + offsets).tolist(), strict=True)
        return list(zip(indices.tolist(), shades[indices].tolist(), points, strict=True))

    def _build_band_guides(self, band: _Band, scale: HorizontalScale, theme: Theme) -> list[Shape]:
        """Return the centre line of `band`, its part of the zero line, and the labels of any categories."""
        summary = self.summary
        column = self.model.attributes[band.attribute]
        shapes: list[Shape] = [Line([(scale.left, band.centre_y), (scale.right, band.centre_y)], colour=theme.grid)]
        zero_x = float(scale.to_scene_x(0.0))
        zero_top = band.top
        if column.is_categorical:
            means = list_category_means(
                column, summary.values[band.attribute], summary.shap_values[band.attribute], summary.weights
            )
            anchor_xs = {text: float(scale.to_scene_x(mean)) for text, mean in means.items()}
            overhang = _COLUMN_SPACING / 2
            for label in position_category_labels(anchor_xs, scale.left - overhang, scale.right + overhang):
                shapes.append(Text(label.text, label.left, band.swarm_top - LINE_HEIGHT + 1, theme.muted_foreground))
                tick = [(label.anchor_x, band.swarm_top), (label.anchor_x, band.centre_y)]
                shapes.append(Line(tick, colour=theme.muted_foreground))
                if label.left - 1 <= zero_x <= label.left + label.width + 1:
                    zero_top = band.swarm_top
        return [Line([(zero_x, zero_top), (zero_x, band.bottom)], colour=theme.edge), *shapes]

    def _format_tooltip(self, attribute: int, index: int) -> str:
        summary = self.summary
        value = format_attribute_value(self.model.attributes[attribute], float(summary.values[attribute, index]))
        contribution = self.formatter.format_contribution(float(summary.shap_values[attribute, index]))
        return f"Row {summary.rows[index] + 1:,}, {self._get_name(attribute)} = {value}: {contribution}"

    def _build_header(self, shades: set[int], width: float, theme: Theme) -> list[Shape]:
        """Return the heading of the means, and the entries of the key to `shades` that fit beside it."""
        colour = theme.muted_foreground
        centre_y = LINE_HEIGHT / 2
        heading = Text(_MEAN_HEADING, width, 0, colour, align=RIGHT)
        shapes: list[Shape] = [heading]
        x = 0.0
        if max(shades) >= 0:
            shapes.append(Text("Low", x, 0, colour))
            x += fonts.measure_width("Low") + _KEY_SPACING
            for shade in range(SHADE_COUNT):
                shapes += _build_markers([(x + _KEY_RADIUS, centre_y)], shade, _KEY_RADIUS, theme)
                x += 2 * _KEY_RADIUS
            shapes.append(Text("High value", x + _KEY_SPACING, 0, colour))
            x += _KEY_SPACING + fonts.measure_width("High value") + _KEY_ENTRY_SPACING

        def add_entry(text: str, marker_shapes: list[Shape]) -> float:
            label = Text(text, x + 2 * _RING_RADII[0] + _KEY_SPACING, 0, colour)
            if label.rect.right + _KEY_SPACING > heading.rect.x:
                return x
            shapes.extend([*marker_shapes, label])
            return label.rect.right + _KEY_ENTRY_SPACING

        if MISSING_SHADE in shades:
            x = add_entry(
                "Missing", _build_markers([(x + _RING_RADII[0], centre_y)], MISSING_SHADE, _KEY_RADIUS, theme)
            )
        if self.selection:
            add_entry(f"Row {self.selection.row + 1:,}", _build_rings([(x + _RING_RADII[0], centre_y)], theme))
        return shapes


def _build_markers(points: list[Point], shade: int, radius: float, theme: Theme) -> list[Shape]:
    """Return `points` in `shade`. The shades are of the accent, as blue and orange belong to the classes."""
    if shade == MISSING_SHADE:
        hole_radius = _HOLE_RADIUS_FRACTION * radius
        return [Markers(points, theme.muted_foreground, radius), Markers(points, theme.card_fill, hole_radius)]
    if shade == CATEGORY_SHADE:
        return [Markers(points, theme.border, radius)]
    low_colour = blend_colours(theme.accent, theme.card_fill, _LOW_SHADE_FADE)
    high_colour = blend_colours(theme.accent, theme.foreground, _HIGH_SHADE_DEPTH)
    return [Markers(points, blend_colours(low_colour, high_colour, shade / (SHADE_COUNT - 1)), radius)]


def _build_rings(points: list[Point], theme: Theme) -> list[Shape]:
    """Return the marks of the selected row: a dot inside a ring."""
    outer_radius, inner_radius = _RING_RADII
    return (
        [
            Markers(points, theme.foreground, outer_radius),
            Markers(points, theme.card_fill, inner_radius),
            Markers(points, theme.foreground, _SMALL_RADIUS),
        ]
        if points
        else []
    )
