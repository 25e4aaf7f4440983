"""Converts a drawing's shapes to matplotlib paths, with a table that holds each path's transform and style."""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path

from dtviewer.data.encoding.column import Floats
from dtviewer.scene import fonts
from dtviewer.scene.shapes import Box, Drawing, Line, Markers, RectBatch, Shape, Text

# The columns of a path table, which has a row for each path.
SCALE_COLUMNS = slice(0, 2)  # x, y
OFFSET_COLUMNS = slice(2, 4)  # x, y
TRANSFORM_COLUMNS = slice(0, 4)  # the scale and the offset
FILL_COLUMNS = slice(4, 8)  # RGBA
STROKE_COLUMNS = slice(8, 12)  # RGBA
STROKE_WIDTH_COLUMN = 12
DASHED_COLUMN = 13
COLUMN_COUNT = 14

RECT_BATCH_STROKE_WIDTH = 0.4

# Levels of detail. Text that is too small to read becomes bars; at a lower zoom, only the cards' outlines remain.
_OUTLINE, _DECORATION, _TEXT, _TEXT_PLACEHOLDER = range(4)
_MIN_TEXT_ZOOM = 0.36
_MIN_DECORATION_ZOOM = 0.16

# The bar that replaces a line of text. Its top and height are fractions of the font size.
_PLACEHOLDER_TOP = 0.45
_PLACEHOLDER_HEIGHT = 0.4
_PLACEHOLDER_OPACITY = 0.4
# The distance from a corner to the control points that make a cubic curve a quarter circle, over the radius.
_CORNER_CONTROL_FRACTION = 0.448

_UNIT_SQUARE = Path.unit_rectangle()
_UNIT_CIRCLE = Path.unit_circle()
_IDENTITY_TRANSFORM = (1, 1, 0, 0)
_TRANSPARENT = (0.0, 0.0, 0.0, 0.0)

_PathEntry = tuple[Path, tuple[float, ...]]  # a path and its row of the table


class PathBatch(NamedTuple):
    """Paths and their transforms and styles. `table` has shape (len(paths), COLUMN_COUNT)."""

    paths: list[Path]
    table: Floats


_batch_cache: WeakKeyDictionary[Drawing, dict[tuple[int, ...], PathBatch]] = WeakKeyDictionary()


def get_path_batch(drawing: Drawing, zoom: float, *, draw_text: bool) -> PathBatch:
    """Return the cached paths of `drawing`, with the details that are large enough to see at `zoom`."""
    details = _select_details(zoom, draw_text=draw_text)
    batches = _batch_cache.setdefault(drawing, {})
    if details not in batches:
        entries = [entry for shape in drawing.shapes for entry in _convert_shape(shape, details)]
        table = np.array([row for _, row in entries], float).reshape(-1, COLUMN_COUNT)
        batches[details] = PathBatch([path for path, _ in entries], table)
    return batches[details]


def build_style(
    *, fill: str = "", stroke: str = "", stroke_width: float = 0.0, dashed: bool = False
) -> tuple[float, ...]:
    """Return the part of a table row that follows the transform. An empty colour is transparent."""
    return *_parse_colour(fill), *_parse_colour(stroke), stroke_width, dashed


def _select_details(zoom: float, *, draw_text: bool) -> tuple[int, ...]:
    """Return the levels of detail to paint at `zoom`."""
    if zoom >= _MIN_TEXT_ZOOM:
        return (_OUTLINE, _DECORATION, _TEXT) if draw_text else (_OUTLINE, _DECORATION)
    return (_OUTLINE, _DECORATION, _TEXT_PLACEHOLDER) if zoom >= _MIN_DECORATION_ZOOM else (_OUTLINE,)


def _convert_shape(shape: Shape, details: tuple[int, ...]) -> list[_PathEntry]:
    """Return the paths of `shape` at the levels `details`."""
    if isinstance(shape, Text):
        return _convert_text(shape, details)
    if isinstance(shape, Line):
        style = build_style(stroke=shape.colour, stroke_width=shape.width, dashed=shape.dashed)
        return [(Path(shape.points), (*_IDENTITY_TRANSFORM, *style))]
    if isinstance(shape, RectBatch):
        corners = shape.points.reshape(-1, 4, 2)
        style = build_style(fill=shape.colour, stroke=shape.colour, stroke_width=RECT_BATCH_STROKE_WIDTH)
        return [(Path.make_compound_path_from_polys(corners), (*_IDENTITY_TRANSFORM, *style))]
    if isinstance(shape, Markers):
        style = build_style(fill=shape.colour)
        return [(_UNIT_CIRCLE, (shape.radius, shape.radius, x, y, *style)) for x, y in shape.points]
    return _convert_box(shape, details)


def _convert_text(text: Text, details: tuple[int, ...]) -> list[_PathEntry]:
    """Return the glyph outlines of `text`, a placeholder bar or nothing, according to `details`."""
    if not text.text.strip():
        return []
    if _TEXT in details:
        x, y, _, _ = text.rect
        baseline = y + fonts.BASELINE_RATIO * text.size
        path = fonts.get_text_path(text.text, bold=text.bold)
        return [(path, (text.size, -text.size, x, baseline, *build_style(fill=text.colour)))]
    if _TEXT_PLACEHOLDER in details:
        x, y, width, _ = text.rect
        transform = (width, _PLACEHOLDER_HEIGHT * text.size, x, y + _PLACEHOLDER_TOP * text.size)
        red, green, blue, _ = _parse_colour(text.colour)
        fill = (red, green, blue, _PLACEHOLDER_OPACITY)
        no_stroke = (*_TRANSPARENT, 0.0, False)
        return [(_UNIT_SQUARE, (*transform, *fill, *no_stroke))]
    return []


def _convert_box(box: Box, details: tuple[int, ...]) -> list[_PathEntry]:
    """Return the rectangle of `box` and its text, at the levels `details`."""
    is_outline = box.role == "card" or (box.stroke and not box.fill)
    if not is_outline and _DECORATION not in details:
        return []
    x, y, width, height = box.rect
    stroke_width = box.stroke_width if box.stroke else 0.0
    style = build_style(fill=box.fill, stroke=box.stroke, stroke_width=stroke_width, dashed=box.dashed)
    entries: list[_PathEntry] = []
    if box.radius and _DECORATION in details:
        entries.append((_build_rounded_rectangle(width, height, box.radius), (1, 1, x, y, *style)))
    elif box.fill or box.stroke:
        entries.append((_UNIT_SQUARE, (width, height, x, y, *style)))
    for line in box.lines:
        entries += _convert_text(line, details)
    return entries


@lru_cache(maxsize=4096)
def _parse_colour(colour: str) -> tuple[float, ...]:
    """Return `colour` as RGBA. An empty string is transparent."""
    return to_rgba(colour) if colour else _TRANSPARENT


@lru_cache(maxsize=4096)
def _build_rounded_rectangle(width: float, height: float, radius: float) -> Path:
    """Return a rectangle with rounded corners, drawn clockwise from its top left at the origin."""
    radius = min(radius, width / 2, height / 2)
    inset = _CORNER_CONTROL_FRACTION * radius
    # Each has the end of a side, then the two control points and the end of the corner that follows it.
    top = [(width - radius, 0), (width - inset, 0), (width, inset), (width, radius)]
    right = [(width, height - radius), (width, height - inset), (width - inset, height), (width - radius, height)]
    bottom = [(radius, height), (inset, height), (0, height - inset), (0, height - radius)]
    left = [(0, radius), (0, inset), (inset, 0), (radius, 0)]
    start = (radius, 0)
    side_codes = [Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4]
    return Path([start, *top, *right, *bottom, *left, start], [Path.MOVETO, *side_codes * 4, Path.CLOSEPOLY])
