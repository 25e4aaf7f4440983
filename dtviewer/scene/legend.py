"""Legends: colour swatches with their names, and colour scales."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dtviewer.formatting import elide_middle
from dtviewer.model.evaluation.node_counts import is_imported_score_tree
from dtviewer.model.inspection.boosting_round import get_displayed_round, get_round_sample_fraction
from dtviewer.scene import fonts
from dtviewer.scene.shapes import Box, HitRegion, Line, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.dendrogram_bars import has_confidence_intervals
from dtviewer.scene.tree.node_content import NodeContentProvider
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.text.node_text import format_mean, sort_tree_classes
from dtviewer.text.round_text import format_score_name

_SWATCH_SIZE = 11.0
_SWATCH_TOP = 3
_SWATCH_RADIUS = 2
_SWATCH_SPACING = 5
_ENTRY_SPACING = 16.0
_MAX_NAME_WIDTH = 400.0
_SCALE_WIDTH = 96.0
_SCALE_STEP_COUNT = 24
_SCALE_SPACING = 6.0  # between the bar of a scale and its labels
_MIN_TICK_FRACTION = 0.2  # of the bar, on each side of the overall value, so that both hues are visible
_TICK_OUTSET = 2.0
_TICK_WIDTH = 1.4


class ScaleEntry(NamedTuple):
    """A legend entry for a colour scale over `value_range`, with a tick at `overall_value`."""

    value_range: tuple[float, float]
    overall_value: float
    get_colour: Callable[[float], str]
    format_value: Callable[[float], str]
    is_overall_known: bool = True  # if not, the tick only divides the two hues, and has no label

    @property
    def endpoint_labels(self) -> tuple[str, str]:
        """The labels of the two ends of the bar."""
        low, high = self.value_range
        return self.format_value(low), self.format_value(high)

    @property
    def overall_label(self) -> str:
        """The label that explains the tick."""
        return f"overall {self.format_value(self.overall_value)}"

    def sample_colours(self) -> tuple[float, list[str]]:
        """Return the position of the overall value as a fraction of the bar, and the colour of each step."""
        low, high = self.value_range
        fraction = (self.overall_value - low) / (high - low)
        clipped_fraction = min(1 - _MIN_TICK_FRACTION, max(_MIN_TICK_FRACTION, fraction))
        tick_fraction = round(clipped_fraction * _SCALE_STEP_COUNT) / _SCALE_STEP_COUNT
        step_centres = (np.arange(_SCALE_STEP_COUNT) + 0.5) / _SCALE_STEP_COUNT
        values = np.interp(step_centres, (0.0, tick_fraction, 1.0), (low, self.overall_value, high))
        return tick_fraction, list(map(self.get_colour, values.tolist()))


LegendEntry = tuple[str, str] | ScaleEntry  # a pair is a name and a colour


class _EntryDrawer(NamedTuple):
    """A part of a legend that stays on one row."""

    width: float
    spacing: float  # before the next part
    draw: Callable[[float, float], list[Shape]]  # takes the top left corner
    class_name: str = ""  # of a swatch, which is also a hit region


def build_legend(entries: Sequence[LegendEntry], max_width: float, theme: Theme, max_rows: int = 2) -> Scene:
    """Lay out `entries` in at most `max_rows` rows.

    An entry with an empty colour is a heading. Entries that do not fit are replaced by their count.
    """
    shapes: list[Shape] = []
    regions: list[HitRegion] = []
    x = y = legend_width = 0.0
    last_row_top = (max_rows - 1) * LINE_HEIGHT - 1
    for index, entry in enumerate(entries):
        drawer = _create_drawer(entry, max_width, theme)
        is_last_row = y >= last_row_top
        overflow_text = f"+{len(entries) - index:,} more"
        overflow_width = fonts.measure_width(overflow_text) + _ENTRY_SPACING if index < len(entries) - 1 else 0.0
        reserved_width = overflow_width if is_last_row else 0.0
        if x and x + drawer.width + reserved_width > max_width:
            if is_last_row:
                shapes.append(Text(overflow_text, x=x, y=y, colour=theme.muted_foreground))
                legend_width = max(legend_width, x + fonts.measure_width(overflow_text))
                break
            x = 0.0
            y += LINE_HEIGHT
        if not x and y >= last_row_top:  # the count of any entries that do not fit must still fit beside it
            drawer = _create_drawer(entry, max_width - overflow_width, theme)
        shapes += drawer.draw(x, y)
        if drawer.class_name:
            rect = Rect(x, y, drawer.width, LINE_HEIGHT)
            regions.append(HitRegion(rect, tooltip=drawer.class_name, key=drawer.class_name))
        legend_width = max(legend_width, x + drawer.width + drawer.spacing - _ENTRY_SPACING / 2)
        x += drawer.width + drawer.spacing
    return Scene.from_shapes(shapes, min(max_width, legend_width), y + LINE_HEIGHT, regions)


def _create_drawer(entry: LegendEntry, max_width: float, theme: Theme) -> _EntryDrawer:
    if isinstance(entry, ScaleEntry):
        return _create_scale_drawer(entry, max_width, theme)
    name, colour = entry
    return _create_swatch_drawer(name, colour, max_width, theme)


def _create_swatch_drawer(name: str, colour: str, max_width: float, theme: Theme) -> _EntryDrawer:
    """Return the drawer of a swatch and its `name`, or of a heading if `colour` is empty."""
    indent = _SWATCH_SIZE + _SWATCH_SPACING if colour else 0.0
    max_text_width = max_width - indent - 1
    text = fonts.elide_text(name, min(_MAX_NAME_WIDTH, max_text_width) if colour else max_text_width)

    def draw(x: float, y: float) -> list[Shape]:
        if not colour:
            return [Text(text, x=x, y=y, colour=theme.muted_foreground)]
        swatch = Box(Rect(x, y + _SWATCH_TOP, _SWATCH_SIZE, _SWATCH_SIZE), fill=colour, radius=_SWATCH_RADIUS)
        return [swatch, Text(text, x=x + indent, y=y, colour=theme.foreground)]

    spacing = _ENTRY_SPACING / 2 if text.endswith(":") and not colour else _ENTRY_SPACING
    return _EntryDrawer(indent + fonts.measure_width(text), spacing, draw, class_name=name if colour else "")


def _create_scale_drawer(scale: ScaleEntry, max_width: float, theme: Theme) -> _EntryDrawer:
    """Return the drawer of the bar of `scale` between its end values, followed by the overall value if that fits."""
    max_label_width = (max_width - _SCALE_WIDTH) / 2 - _SCALE_SPACING
    low_label, high_label = (fonts.elide_text(label, max_label_width) for label in scale.endpoint_labels)
    bar_left = fonts.measure_width(low_label) + _SCALE_SPACING
    high_left = bar_left + _SCALE_WIDTH + _SCALE_SPACING
    scale_width = high_left + fonts.measure_width(high_label)
    key_left = scale_width + _ENTRY_SPACING
    full_width = key_left + _SCALE_SPACING + fonts.measure_width(scale.overall_label)
    has_key = scale.is_overall_known and full_width <= max_width

    def build_tick(x: float, y: float) -> Line:
        top = y + _SWATCH_TOP - _TICK_OUTSET
        bottom = y + _SWATCH_TOP + _SWATCH_SIZE + _TICK_OUTSET
        return Line([(x, top), (x, bottom)], colour=theme.foreground, width=_TICK_WIDTH)

    def draw(x: float, y: float) -> list[Shape]:
        tick_fraction, colours = scale.sample_colours()
        step_width = _SCALE_WIDTH / len(colours)
        shapes: list[Shape] = [Text(low_label, x=x, y=y, colour=theme.foreground)]
        for index, colour in enumerate(colours):
            # Each step extends under the next, so that no seam shows between them.
            width = step_width * min(2, len(colours) - index)
            step_rect = Rect(x + bar_left + index * step_width, y + _SWATCH_TOP, width, _SWATCH_SIZE)
            shapes.append(Box(step_rect, fill=colour))
        shapes.append(build_tick(x + bar_left + tick_fraction * _SCALE_WIDTH, y))
        shapes.append(Text(high_label, x=x + high_left, y=y, colour=theme.foreground))
        if has_key:
            shapes.append(build_tick(x + key_left, y))
            shapes.append(Text(scale.overall_label, x=x + key_left + _SCALE_SPACING, y=y, colour=theme.foreground))
        return shapes

    return _EntryDrawer(full_width if has_key else scale_width, _ENTRY_SPACING, draw)


def build_tree_legend(
    content_provider: NodeContentProvider,
    max_width: float,
    max_rows: int = 3,
    notes: Sequence[str] = (),
    *,
    has_bars: bool = False,
) -> Scene:
    """Return the legend of a tree's colours, followed by `notes`.

    `has_bars` adds an entry for the confidence interval lines of a dendrogram.
    """
    entries = list_tree_legend_entries(content_provider)
    prediction_style = content_provider.prediction_style
    if inset_builder := content_provider.inset_builder:
        if prediction_style and not prediction_style.has_colour_scale:
            entries = [(f"{prediction_style.heading}:", "")]
        entries += inset_builder.list_legend_entries()
    elif has_bars and prediction_style and has_confidence_intervals(content_provider.model, prediction_style):
        entries.append(("line: 95% CI", ""))
    entries += [(note, "") for note in (*list_round_notes(content_provider), *notes)]
    return build_legend(entries, max_width, content_provider.theme, max_rows)


def list_round_notes(content_provider: NodeContentProvider) -> list[str]:
    """Return the notes that explain the figures of a boosted model's tree, or of one with row weights."""
    boosting_round = get_displayed_round(content_provider.model)
    # Class weights look like counts in the counts style, which prints no unit.
    has_bare_weights = not (content_provider.prediction_style or content_provider.tree.is_regression)
    weight_notes = (
        ["figures are row weights"] if has_bare_weights and content_provider.weight_plural == "weight" else []
    )
    if boosting_round is None:
        return weight_notes
    if boosting_round.fits_residuals:
        notes = [f"leaves add to {format_score_name(content_provider.model, boosting_round)}"]
        return [*notes, "rows are a sample"] if get_round_sample_fraction(content_provider.model) else notes
    return weight_notes


def list_tree_legend_entries(content_provider: NodeContentProvider) -> list[LegendEntry]:
    """Return the entries that explain the colours of a tree's nodes."""
    prediction_style = content_provider.prediction_style
    tree = content_provider.tree
    if not prediction_style:
        return _list_mean_entries(content_provider) if tree.is_regression else _list_class_entries(content_provider)
    if prediction_style.has_colour_scale:
        value_range = content_provider.mean_range if tree.is_regression else (0.0, 1.0)
        return _list_scale_entries(prediction_style, value_range, is_overall_known=content_provider.has_weights)
    if prediction_style.shows_class_distribution:
        return _list_class_entries(content_provider)
    return [(f"Each leaf's most frequent {prediction_style.heading}, and its share", "")]


def _list_scale_entries(
    prediction_style: PredictionStyle, value_range: tuple[float, float], *, is_overall_known: bool
) -> list[LegendEntry]:
    """Return the name of the outcome, and its scale over `value_range` unless that is a single value."""
    low, high = value_range
    if low == high:
        return [(prediction_style.heading, "")]
    scale = ScaleEntry(
        value_range,
        prediction_style.overall_value,
        prediction_style.get_value_colour,
        prediction_style.format_value,
        is_overall_known=is_overall_known,
    )
    return [(f"{prediction_style.heading}:", ""), scale]


def _list_mean_entries(content_provider: NodeContentProvider) -> list[LegendEntry]:
    """Return the entries for the colour scale of a regression whose nodes show counts."""
    tree = content_provider.tree
    mean_range = content_provider.mean_range
    overall_mean = float(tree.predictions[0])
    entries: list[LegendEntry] = []
    if mean_range[0] < mean_range[1]:
        is_score = is_imported_score_tree(content_provider.model)
        entries.append(("Added score:" if is_score else f"Mean {elide_middle(tree.target.display_name)}:", ""))
        entries.append(
            ScaleEntry(
                mean_range,
                overall_mean,
                content_provider.get_mean_colour,
                partial(format_mean, tree),
                is_overall_known=content_provider.has_weights,
            )
        )
    return [*entries, ("± is the standard deviation", "")] if content_provider.has_impurities else entries


def _list_class_entries(content_provider: NodeContentProvider) -> list[LegendEntry]:
    """Return the entries for the classes that occur in the training rows."""
    tree = content_provider.tree
    present_codes = np.flatnonzero(tree.get_class_weights(0)).tolist()
    class_codes = sort_tree_classes(tree, present_codes)
    entries = [(tree.target.display_labels[code], content_provider.class_colours[code]) for code in class_codes]
    return [(f"{tree.target.display_name}:", ""), *entries]
