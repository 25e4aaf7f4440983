"""Paints a scene with any of matplotlib's renderers, as one collection of paths.

Artists would cost a hundred times as much. Each drawing is turned into paths once, and only what is in view and large
enough to see is painted.
"""

from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.export.path_batches import (
    COLUMN_COUNT,
    DASHED_COLUMN,
    FILL_COLUMNS,
    OFFSET_COLUMNS,
    SCALE_COLUMNS,
    STROKE_COLUMNS,
    STROKE_WIDTH_COLUMN,
    TRANSFORM_COLUMNS,
    PathBatch,
    build_style,
    get_path_batch,
)
from dtviewer.scene.matplotlib_settings import isolate_settings
from dtviewer.scene.shapes import Link, PlacedDrawing, Scene

POINTS_PER_INCH = 72

_MIN_SPACING_PIXELS = 5.0
_MAX_UNTHINNED_ITEMS = 300
_GRID_KEY_WEIGHTS = np.array([1 << 45, 1 << 30, 1 << 15, 1])  # pack four grid coordinates into one integer
_MIN_LINE_WIDTH_POINTS = 0.6
_DASH_LENGTH_POINTS = 4
_DASH_SPACING_POINTS = 3
_MIN_DASH_PIXELS = 2.0

# A link has a straight segment at each end, and one of its `path_style` in the middle.
_SEGMENTS_PER_LINK = 3
_MIDDLE_SEGMENT = 1
_END_SEGMENTS = slice(None, None, 2)
_MIN_SEGMENT_LENGTH = 0.01
# The columns that a link table has after those of a path table.
_PATH_INDEX_COLUMN = COLUMN_COUNT  # into _LINK_PATHS
_BOUNDS_COLUMNS = slice(COLUMN_COUNT + 1, None)  # left, top, right, bottom

_CURVE_CODES = [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4]
# From (0, 0) to (1, 1), indexed by `Link.is_horizontal`.
LINK_CURVE_PATHS = (
    Path([(0, 0), (0, 0.55), (1, 0.45), (1, 1)], _CURVE_CODES),
    Path([(0, 0), (0.55, 0), (0.45, 1), (1, 1)], _CURVE_CODES),
)
_LINK_PATHS = (*LINK_CURVE_PATHS, Path([(0, 0), (1, 1)]))
_STRAIGHT_PATH_INDEX = len(LINK_CURVE_PATHS)


class Camera(NamedTuple):
    """A scene's point is painted at `(x, y) + zoom * point`, in pixels from the top left."""

    zoom: float = 1.0
    x: float = 0.0
    y: float = 0.0


_link_table_cache: WeakKeyDictionary[Scene, Floats] = WeakKeyDictionary()


@isolate_settings()
def paint_scene(
    renderer: RendererBase, scene: Scene, camera: Camera, pixel_ratio: float | None = None, *, draw_text: bool = True
) -> None:
    """Paint `scene`. `pixel_ratio` is pixels per screen point, to omit details too small to see; None paints all."""
    width, height = renderer.get_canvas_width_height()
    canvas_bounds = np.array([0.0, 0.0, width, height])
    viewport = (canvas_bounds - (camera.x, camera.y, camera.x, camera.y)) / camera.zoom
    if pixel_ratio:
        min_spacing = _MIN_SPACING_PIXELS * pixel_ratio / camera.zoom
        detail_zoom = camera.zoom / pixel_ratio
        min_line_width = _MIN_LINE_WIDTH_POINTS * pixel_ratio
    else:
        min_spacing = 0.0
        detail_zoom = 1.0
        min_line_width = 0.0
    batches = []
    if scene.links:
        batches.append(_get_visible_links(scene, viewport, min_spacing))
    visible_indices = _find_visible_indices(scene.item_bounds, viewport, min_spacing)
    items = [scene.items[index] for index in visible_indices.tolist()]
    if items:
        batches.append(_build_item_batch(items, detail_zoom, draw_text=draw_text))
    if any(batch.paths for batch in batches):
        _draw_batch(renderer, _concatenate_batches(batches), camera, height, min_line_width=min_line_width)


def _concatenate_batches(batches: list[PathBatch]) -> PathBatch:
    """Return the paths of all `batches`, with a new table."""
    paths: list[Path] = []
    for batch in batches:
        paths += batch.paths
    return PathBatch(paths, np.concatenate([batch.table for batch in batches]))


def _build_item_batch(items: list[PlacedDrawing], zoom: float, *, draw_text: bool) -> PathBatch:
    """Return the paths of `items` in scene coordinates, with the details that are visible at `zoom`."""
    batches = [get_path_batch(item.drawing, zoom * item.scale, draw_text=draw_text) for item in items]
    paths, table = _concatenate_batches(batches)
    path_counts = [len(batch.paths) for batch in batches]
    placements = np.repeat([(item.x, item.y, item.scale) for item in items], path_counts, axis=0)
    offsets = placements[:, :2]
    scales = placements[:, 2]
    table[:, TRANSFORM_COLUMNS] *= scales[:, None]
    table[:, OFFSET_COLUMNS] += offsets
    table[:, STROKE_WIDTH_COLUMN] *= scales
    return PathBatch(paths, table)


def _draw_batch(
    renderer: RendererBase, batch: PathBatch, camera: Camera, canvas_height: float, *, min_line_width: float
) -> None:
    """Draw `batch` in one call to `renderer`. No stroke is thinner than `min_line_width` pixels."""
    table = batch.table
    transforms = _build_transforms(table, camera, canvas_height)
    stroke_widths = table[:, STROKE_WIDTH_COLUMN]
    line_widths = np.where(stroke_widths > 0, np.maximum(stroke_widths * camera.zoom, min_line_width), 0.0)
    line_styles = _build_line_styles(table[:, DASHED_COLUMN], camera.zoom)
    context = renderer.new_gc()
    context.set_snap(False)
    context.set_joinstyle("round")
    identity = IdentityTransform()
    draw_path_collection: Callable[..., None] = renderer.draw_path_collection  # its type stub does not accept arrays
    draw_path_collection(
        context,
        identity,  # master_transform
        batch.paths,
        transforms,
        np.zeros((1, 2)),  # offsets
        identity,  # offset_trans
        table[:, FILL_COLUMNS],
        table[:, STROKE_COLUMNS],
        line_widths,
        line_styles,
        [True],  # antialiaseds
        [None],  # urls
        "screen",  # offset_position
        hatchcolors=np.empty((0, 4)),
    )
    context.restore()


def _build_transforms(table: Floats, camera: Camera, canvas_height: float) -> Floats:
    """Return each row's affine matrix, shape (len(table), 3, 3), to the renderer's pixels, whose y axis points up."""
    axis_scales = (camera.zoom, -camera.zoom)
    scales = table[:, SCALE_COLUMNS] * axis_scales
    transforms = np.zeros((len(table), 3, 3))
    transforms[:, 0, 0] = scales[:, 0]
    transforms[:, 1, 1] = scales[:, 1]
    transforms[:, :2, 2] = table[:, OFFSET_COLUMNS] * axis_scales + (camera.x, canvas_height - camera.y)
    transforms[:, 2, 2] = 1
    return transforms


def _build_line_styles(dashed_flags: Floats, zoom: float) -> list[tuple[float, list[float] | None]]:
    """Return matplotlib's dash offset and pattern for each path, or a single style if all are solid."""
    solid_style = (0.0, None)
    if not dashed_flags.any():
        return [solid_style]
    dash_pattern = [max(_MIN_DASH_PIXELS, length * zoom) for length in (_DASH_LENGTH_POINTS, _DASH_SPACING_POINTS)]
    dashed_style = (0.0, dash_pattern)
    return [dashed_style if is_dashed else solid_style for is_dashed in dashed_flags.tolist()]


def _find_visible_indices(bounds: Floats, viewport: Floats, min_spacing: float) -> Ints:
    """Return the indices of `bounds` that intersect `viewport`. Of many, keep one per grid cell of `min_spacing`.

    Each row of `bounds`, like `viewport`, starts with left, top, right and bottom.
    """
    overlaps_by_axis = (bounds[:, :2] <= viewport[2:]) & (bounds[:, 2:4] >= viewport[:2])
    visible_indices = np.flatnonzero(overlaps_by_axis.all(axis=1))
    if len(visible_indices) <= _MAX_UNTHINNED_ITEMS or not min_spacing:
        return visible_indices
    grid_bounds = (bounds[visible_indices, :4] / min_spacing).astype(np.int64)
    _, first_occurrences = np.unique(grid_bounds @ _GRID_KEY_WEIGHTS, return_index=True)
    return np.sort(visible_indices[first_occurrences])


def _get_visible_links(scene: Scene, viewport: Floats, min_spacing: float) -> PathBatch:
    """Return the link segments of `scene` that are in `viewport`."""
    if scene not in _link_table_cache:
        _link_table_cache[scene] = _build_link_table(scene)
    table = _link_table_cache[scene]
    table = table[_find_visible_indices(table[:, _BOUNDS_COLUMNS], viewport, min_spacing)]
    path_indices = table[:, _PATH_INDEX_COLUMN].astype(int).tolist()
    return PathBatch([_LINK_PATHS[index] for index in path_indices], table[:, :COLUMN_COUNT])


def _build_link_table(scene: Scene) -> Floats:
    """Return a path table row for each link segment, followed by the index of its unit path and its bounds."""
    links = scene.links
    coordinates = np.array([(*link.start, *link.first_bend, *link.second_bend, *link.end) for link in links])
    points = coordinates.reshape(len(links), _SEGMENTS_PER_LINK + 1, 2)
    styles = np.array([_build_link_style(link) for link in links])
    segment_styles = np.repeat(styles[:, None], _SEGMENTS_PER_LINK, axis=1)
    # Indexed by link, segment and column.
    segments = np.concatenate([np.diff(points, axis=1), points[:, :-1], segment_styles], axis=2)
    segments[:, _END_SEGMENTS, _PATH_INDEX_COLUMN] = _STRAIGHT_PATH_INDEX
    _extend_elbows(segments, [index for index, link in enumerate(links) if link.path_style == "elbow"])

    lengths = np.abs(segments[:, :, SCALE_COLUMNS]).sum(axis=2)
    table = segments[lengths > _MIN_SEGMENT_LENGTH]
    starts = table[:, OFFSET_COLUMNS]
    ends = starts + table[:, SCALE_COLUMNS]
    margins = table[:, STROKE_WIDTH_COLUMN, None]
    return np.hstack([table, np.minimum(starts, ends) - margins, np.maximum(starts, ends) + margins])


def _build_link_style(link: Link) -> tuple[float, ...]:
    """Return the style columns of `link`, then the index of the unit path of its middle segment."""
    path_index = int(link.is_horizontal) if link.path_style == "curve" else _STRAIGHT_PATH_INDEX
    return *build_style(stroke=link.colour, stroke_width=link.width, dashed=link.dashed), path_index


def _extend_elbows(segments: Floats, link_indices: list[int]) -> None:
    """Extend the vertical segment of the links `link_indices` by half its width at each end, to fill the corners."""
    y_scale_column = SCALE_COLUMNS.start + 1
    y_offset_column = OFFSET_COLUMNS.start + 1
    directions = np.sign(segments[link_indices, _MIDDLE_SEGMENT, y_scale_column])
    overhangs = directions * segments[link_indices, _MIDDLE_SEGMENT, STROKE_WIDTH_COLUMN] / 2
    segments[link_indices, _MIDDLE_SEGMENT, y_scale_column] += 2 * overhangs
    segments[link_indices, _MIDDLE_SEGMENT, y_offset_column] -= overhangs
