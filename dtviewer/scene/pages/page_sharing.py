"""Two contents on one page, side by side or one above the other."""

from collections.abc import Callable

from dtviewer.scene import fonts
from dtviewer.scene.shapes import Line, PlacedScene, Scene, Text, combine_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size

SHARED_SPACING = 28.0
MIN_CHART_HEIGHT = 170.0
MIN_SHARED_PAGE_WIDTH = 660.0
_HEADING_FONT_SIZE = 18.0
_HEADING_RULE_SPACING = 3.0
_CHART_ZOOM = 1.15
_MIN_ZOOMED_CHART_SIZE = (380.0, 200.0)
ChartDrawer = Callable[[Size, Theme], Scene]


def draw_side_by_side(
    left: PlacedScene, left_width: float, draw_chart: ChartDrawer, available_size: Size, theme: Theme
) -> Scene:
    """Return a scene of `available_size` with `left` centred in `left_width`, and a chart in the remaining width."""
    width, height = available_size
    chart_left = left_width + SHARED_SPACING
    chart = draw_zoomed(draw_chart, (width - chart_left, height), theme)
    parts = [
        left._replace(x=(left_width - left.scene.width * left.scale) / 2, y=(height - _get_height(left)) / 2),
        chart._replace(x=chart_left, y=(height - _get_height(chart)) / 2),
    ]
    return combine_scenes(parts, width, height)


def draw_one_above_other(upper: PlacedScene, draw_chart: ChartDrawer, available_size: Size, theme: Theme) -> Scene:
    """Return `upper`, centred in the width of `available_size`, above a chart in the remaining height."""
    width, height = available_size
    chart_top = _get_height(upper) + SHARED_SPACING
    chart = draw_zoomed(draw_chart, (width, height - chart_top), theme)
    parts = [upper._replace(x=(width - upper.scene.width * upper.scale) / 2), chart._replace(y=chart_top)]
    return combine_scenes(parts, width, chart_top + _get_height(chart))


def draw_zoomed(draw_chart: ChartDrawer, available_size: Size, theme: Theme) -> PlacedScene:
    """Return the chart at `available_size`, with larger text if there is space for it."""
    width, height = available_size
    min_width, min_height = _MIN_ZOOMED_CHART_SIZE
    zoom = _CHART_ZOOM if width >= min_width and height >= min_height else 1.0
    return PlacedScene(draw_chart((width / zoom, height / zoom), theme), scale=zoom)


def draw_heading(text: str, width: float, theme: Theme) -> Scene:
    """Return `text` above a rule across `width`."""
    lines = fonts.wrap_text(text, width, _HEADING_FONT_SIZE, bold=True)
    line_height = _HEADING_FONT_SIZE * fonts.LINE_HEIGHT_RATIO
    texts = [
        Text(line, x=0, y=index * line_height, colour=theme.foreground, size=_HEADING_FONT_SIZE, bold=True)
        for index, line in enumerate(lines)
    ]
    height = len(lines) * line_height + _HEADING_RULE_SPACING
    return Scene.from_shapes([*texts, Line([(0, height), (width, height)], colour=theme.border)], width, height)


def _get_height(placed_scene: PlacedScene) -> float:
    return placed_scene.scene.height * placed_scene.scale
