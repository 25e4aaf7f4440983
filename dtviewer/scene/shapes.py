"""The primitives that every scene consists of. Units are points, and y grows downwards."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.scene import fonts
from dtviewer.scene.chart_data import NativeChart
from dtviewer.scene.math_markup import MathNode

LEFT = 0.0
CENTRE = 0.5
RIGHT = 1.0
TEXT_BOX_WIDTH_FACTOR = 1.36  # text boxes are widened by this, space permitting, for a wider fallback font
Point = tuple[float, float]


class Rect(NamedTuple):
    """An axis-aligned rectangle, with its top left corner at (`x`, `y`)."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        """The x coordinate of the right edge."""
        return self.x + self.width

    @property
    def bottom(self) -> float:
        """The y coordinate of the bottom edge."""
        return self.y + self.height

    @property
    def centre(self) -> Point:
        """The centre point."""
        return self.x + self.width / 2, self.y + self.height / 2

    def with_margin(self, margin: float) -> "Rect":
        """Return a copy expanded by `margin` on every side."""
        return Rect(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def with_transform(self, x: float, y: float, scale: float = 1.0) -> "Rect":
        """Return a copy scaled by `scale` and then translated by (`x`, `y`)."""
        return Rect(x + self.x * scale, y + self.y * scale, self.width * scale, self.height * scale)

    def contains(self, x: float, y: float) -> bool:
        """Return whether the point (`x`, `y`) is inside the rectangle or on its border."""
        return self.x <= x <= self.right and self.y <= y <= self.bottom

    def intersects(self, other: "Rect") -> bool:
        """Return whether the interior overlaps that of `other`."""
        return self.x < other.right and other.x < self.right and self.y < other.bottom and other.y < self.bottom


class Text(NamedTuple):
    """One line. `y` is its top, and `align` says which point of it lies at `x`."""

    text: str
    x: float
    y: float
    colour: str
    size: float = fonts.DEFAULT_SIZE
    bold: bool = False
    align: float = LEFT

    @property
    def rect(self) -> Rect:
        """The bounding box."""
        width = fonts.measure_width(self.text, self.size, bold=self.bold)
        return Rect(self.x - self.align * width, self.y, width, self.size * fonts.LINE_HEIGHT_RATIO)


class Box(NamedTuple):
    """A rectangle. An empty colour paints nothing. In a deck, `lines` become the shape's own text."""

    rect: Rect
    fill: str = ""
    stroke: str = ""
    stroke_width: float = 1.0
    radius: float = 0.0
    dashed: bool = False
    lines: tuple[Text, ...] = ()
    role: Literal["", "card", "label", "title", "number"] = ""


class Line(NamedTuple):
    """A polyline through `points`."""

    points: Floats | Sequence[Point]
    colour: str
    width: float = 1.0
    dashed: bool = False


class Markers(NamedTuple):
    """Filled circles centred on `points`."""

    points: Floats | Sequence[Point]
    colour: str
    radius: float


class RectBatch(NamedTuple):
    """Many rectangles as one shape, with no seams. Each has four corners in `points`."""

    points: Floats
    colour: str


Shape = Text | Box | Line | Markers | RectBatch


class NativeEquation(NamedTuple):
    """One line of an editable equation, at the default font size. It is left-aligned in `rect`."""

    nodes: Sequence[MathNode]
    rect: Rect
    colour: str


@dataclass(frozen=True, eq=False)
class Drawing:
    """Shapes that move together, with their origin at the top left. In a deck they are one object."""

    shapes: Sequence[Shape]
    width: float
    height: float
    description: str = ""  # alt text; if empty, the drawing's own text is used
    column_count: int = 0  # if not 0, its shapes are the cells of a table, row by row
    chart: NativeChart | None = None  # if not None, its shapes show this chart, which a deck has in their place
    equation: NativeEquation | None = None  # if not None, its shapes show this equation, which a deck has as well
    reveal_step: int = 0  # on a page that builds up, the step at which it appears; 0 is the start


class PlacedDrawing(NamedTuple):
    """A drawing with its position and scale in a scene."""

    drawing: Drawing
    x: float = 0.0
    y: float = 0.0
    scale: float = 1.0

    @property
    def rect(self) -> Rect:
        """The bounding box, in scene coordinates."""
        return Rect(self.x, self.y, self.drawing.width * self.scale, self.drawing.height * self.scale)


class Link(NamedTuple):
    """An edge. It runs straight but for the part between its two bends, which lies clear of every card."""

    start: Point
    first_bend: Point
    second_bend: Point
    end: Point
    is_horizontal: bool
    width: float
    colour: str
    dashed: bool
    source_index: int  # indices into the scene's items
    target_index: int
    path_style: Literal["curve", "straight", "elbow"] = "curve"

    def with_straight_path(self) -> "Link":
        """Return a copy that is one straight segment from `start` to `end`."""
        return self._replace(first_bend=self.start, second_bend=self.end, path_style="straight")


class HitRegion(NamedTuple):
    """An area of a chart that responds to the pointer. `key` identifies it to the click handler."""

    rect: Rect
    tooltip: str
    key: Hashable = None


class SliderTrack(NamedTuple):
    """The horizontal range of a chart's draggable marker, and its current position."""

    left: float
    right: float
    marker_x: float


@dataclass(frozen=True, eq=False)
class Scene:
    """A complete image. `links` are painted first, then `items` in order."""

    width: float
    height: float
    items: Sequence[PlacedDrawing] = ()
    links: Sequence[Link] = ()
    hit_regions: Sequence[HitRegion] = field(default=())
    background: str = ""
    speaker_notes: Sequence[str] = ()
    slider_track: SliderTrack | None = None

    @classmethod
    def from_shapes(
        cls, shapes: Sequence[Shape], width: float, height: float, hit_regions: Sequence[HitRegion] = ()
    ) -> Self:
        """Return a scene with `shapes` as its only drawing."""
        return cls(width, height, [PlacedDrawing(Drawing(shapes, width, height))], hit_regions=hit_regions)

    @cached_property
    def item_bounds(self) -> Floats:
        """The left, top, right and bottom of each item, shape (item_count, 4)."""
        bounds = np.array(
            [(x, y, x + drawing.width * scale, y + drawing.height * scale) for drawing, x, y, scale in self.items]
        )
        return bounds.reshape(-1, 4)

    def find_item_index(self, x: float, y: float, item_count: int) -> int | None:
        """Return the index of the topmost of the first `item_count` items at (`x`, `y`), or None."""
        left, top, right, bottom = self.item_bounds[:item_count].T
        matches = np.flatnonzero((left <= x) & (x <= right) & (top <= y) & (y <= bottom))
        return int(matches[-1]) if len(matches) else None


class PlacedScene(NamedTuple):
    """A scene with its position and scale in a parent scene."""

    scene: Scene
    x: float = 0.0
    y: float = 0.0
    scale: float = 1.0


def combine_scenes(placed_scenes: Iterable[PlacedScene], width: float, height: float, background: str = "") -> Scene:
    """Return one scene with the transformed items, links and hit regions of `placed_scenes`."""
    items: list[PlacedDrawing] = []
    links: list[Link] = []
    regions: list[HitRegion] = []
    for scene, x, y, scale in placed_scenes:
        for link in scene.links:
            start, first_bend, second_bend, end = ((x + px * scale, y + py * scale) for px, py in link[:4])
            links.append(
                Link(
                    start=start,
                    first_bend=first_bend,
                    second_bend=second_bend,
                    end=end,
                    is_horizontal=link.is_horizontal,
                    width=link.width * scale,
                    colour=link.colour,
                    dashed=link.dashed,
                    source_index=link.source_index + len(items),
                    target_index=link.target_index + len(items),
                    path_style=link.path_style,
                )
            )
        items += [
            PlacedDrawing(item.drawing, x=x + item.x * scale, y=y + item.y * scale, scale=item.scale * scale)
            for item in scene.items
        ]
        regions += [region._replace(rect=region.rect.with_transform(x, y, scale)) for region in scene.hit_regions]
    return Scene(width, height, items, links=links, hit_regions=regions, background=background)


def stack_scenes(scenes: Sequence[Scene], spacing: float) -> Scene:
    """Return `scenes` stacked vertically and left-aligned, `spacing` apart."""
    tops = np.cumsum([0.0, *(scene.height + spacing for scene in scenes)]).tolist()
    placed_scenes = [PlacedScene(scene, x=0.0, y=top) for scene, top in zip(scenes, tops, strict=False)]
    width = max((scene.width for scene in scenes), default=0.0)
    return combine_scenes(placed_scenes, width, max(0.0, tops[-1] - spacing))


def paginate_scenes(scenes: Sequence[Scene], page_height: float, spacing: float) -> list[Scene]:
    """Stack `scenes` into pages, with as many on each as fit in `page_height`."""
    pages: list[list[Scene]] = [[]]
    for scene in scenes:
        used_height = sum(stacked_scene.height + spacing for stacked_scene in pages[-1])
        if pages[-1] and used_height + scene.height > page_height:
            pages.append([])
        pages[-1].append(scene)
    return [stack_scenes(page, spacing) for page in pages if page]


def build_paragraph(
    text: str,
    max_width: float,
    colour: str,
    size: float = fonts.DEFAULT_SIZE,
    *,
    bold: bool = False,
    max_lines: int = 4,
) -> Scene:
    """Return `text` wrapped to `max_width`. A bold paragraph has the title role."""
    lines = fonts.wrap_text(text, max_width, size, bold=bold, max_lines=max_lines) if text else ()
    texts = tuple(
        Text(line, x=0.0, y=row * size * fonts.LINE_HEIGHT_RATIO, colour=colour, size=size, bold=bold)
        for row, line in enumerate(lines)
    )
    width = max((text.rect.width for text in texts), default=0.0)
    height = len(texts) * size * fonts.LINE_HEIGHT_RATIO
    if not texts:
        return Scene.from_shapes([], width, height)
    box_width = max(width, min(max_width, TEXT_BOX_WIDTH_FACTOR * width))
    box = Box(Rect(0.0, 0.0, box_width, height), lines=texts)
    if bold:
        box = box._replace(role="title")
    return Scene.from_shapes([box], width, height)


def flatten_scene(scene: Scene, description: str = "") -> Scene:
    """Merge the items of `scene` into one drawing. They must be unscaled and have no links.

    A native chart stays an item of its own, under that drawing, and takes `description`. A native equation stays
    one too, and keeps its own description.
    """
    charts = [
        item._replace(drawing=replace(item.drawing, description=description))
        for item in scene.items
        if item.drawing.chart
    ]
    equations = [item for item in scene.items if item.drawing.equation]
    other_items = [item for item in scene.items if not (item.drawing.chart or item.drawing.equation)]
    shapes = [_translate_shape(shape, x, y) for drawing, x, y, _ in other_items for shape in drawing.shapes]
    drawing = Drawing(shapes, scene.width, scene.height, description="" if charts else description)
    return replace(scene, items=[*charts, PlacedDrawing(drawing), *equations])


def _translate_shape(shape: Shape, x: float, y: float) -> Shape:
    if isinstance(shape, Text):
        return shape._replace(x=shape.x + x, y=shape.y + y)
    if isinstance(shape, Box):
        lines = tuple(line._replace(x=line.x + x, y=line.y + y) for line in shape.lines)
        return shape._replace(rect=shape.rect.with_transform(x, y), lines=lines)
    return shape._replace(points=np.add(shape.points, (x, y)))
