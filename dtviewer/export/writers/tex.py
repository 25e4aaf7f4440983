"""One page as TikZ, in a standalone document. It uses no macros, so the picture can be pasted anywhere."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.painter import LINK_CURVE_PATHS
from dtviewer.export.path_batches import RECT_BATCH_STROKE_WIDTH
from dtviewer.formatting import escape_latex
from dtviewer.scene import fonts
from dtviewer.scene.shapes import (
    CENTRE,
    LEFT,
    Box,
    Line,
    Link,
    Markers,
    PlacedScene,
    Point,
    RectBatch,
    Scene,
    Shape,
    Text,
    combine_scenes,
)

_PREAMBLE = r"""% Compile this and include the PDF, or paste the tikzpicture into your document.
\documentclass[tikz]{standalone}
\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{\RequirePackage{fix-cm}}
\fi
\begin{document}
"""
_FONT_SCALE = 0.88  # LaTeX's sans-serif letters are wider than those that the cards were measured with
_BEAMER_HEIGHTS = {"16:9": 256.0, "4:3": 273.0}
_DOCUMENT_FONT_POINTS = 10.0
_DECIMALS = 2
# Once escaped, a line with any other letter would stop pdflatex, so it is drawn as outlines.
_TYPESETTABLE = re.compile(r"(?:(?![ĦħĸĿŀŉŦŧ])[ -~¡-ž‘’“”„–—…€•→])*")
_ANCHORS = {LEFT: "base west", CENTRE: "base"}


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the first page of `request` to `stream`, scaled for a Beamer slide or a document's font size."""
    page = request.scenes[0]
    shape = request.setup.shape
    scale = 1.0
    if shape in _BEAMER_HEIGHTS:
        scale = _BEAMER_HEIGHTS[shape] / page.height
    elif shape == "tight":
        scale = _DOCUMENT_FONT_POINTS / _FONT_SCALE / request.setup.min_font
    scene = combine_scenes([PlacedScene(page, scale=scale)], page.width * scale, page.height * scale, page.background)
    picture = _TikzPicture(scene).render()
    document = f"{_PREAMBLE}{picture}\\end{{document}}\n"
    stream.write(document.encode())


class _TikzPicture:
    """Converts a scene to TikZ commands, collecting the colours that they use."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._colours: dict[str, str] = {}
        # The transform of the current drawing.
        self._x = 0.0
        self._y = 0.0
        self._scale = 1.0

    def render(self) -> str:
        """Return the tikzpicture environment."""
        commands = list(self._iter_commands())
        colours = [rf"\definecolor{{{name}}}{{HTML}}{{{code}}}" for code, name in self._colours.items()]
        body = "".join(f"  {line}\n" for line in (*colours, *commands))
        options = "x=1pt, y=-1pt, line join=round, every node/.style={inner sep=0pt, outer sep=0pt}"
        return f"\\begin{{tikzpicture}}[{options}]\n{body}\\end{{tikzpicture}}\n"

    def _iter_commands(self) -> Iterator[str]:
        """Yield the commands for the background, the links and then the items."""
        scene = self._scene
        fill = f", fill={self._register_colour(scene.background)}" if scene.background else ""
        yield rf"\path[use as bounding box{fill}] (0,0) rectangle {self._format_point((scene.width, scene.height))};"
        yield from map(self._format_link, scene.links)
        for drawing, x, y, scale in scene.items:
            self._x = x
            self._y = y
            self._scale = scale
            for shape in drawing.shapes:
                yield from self._iter_shape_commands(shape)

    def _format_link(self, link: Link) -> str:
        """Return the command that draws `link`."""
        points = (link.start, link.first_bend, link.second_bend, link.end)
        start, first_bend, second_bend, end = map(self._format_point, points)
        operator = "--"
        if link.path_style == "curve":
            span = np.subtract(link.second_bend, link.first_bend)
            unit_vertices = np.asarray(LINK_CURVE_PATHS[link.is_horizontal].vertices)
            control_points = link.first_bend + span * unit_vertices[1:-1]
            operator = f".. controls {' and '.join(map(self._format_point, control_points))} .."
        stroke = self._format_stroke(link.colour, link.width, dashed=link.dashed)
        return rf"\path[{stroke}] {start} -- {first_bend} {operator} {second_bend} -- {end};"

    def _iter_shape_commands(self, shape: Shape) -> Iterator[str]:
        """Yield the commands that draw `shape`."""
        if isinstance(shape, Text):
            yield from self._iter_text_commands(shape)
        elif isinstance(shape, Line):
            stroke = self._format_stroke(shape.colour, shape.width, dashed=shape.dashed)
            yield rf"\path[{stroke}] " + "\n    -- ".join(map(self._format_point, shape.points)) + ";"
        elif isinstance(shape, Markers):
            fill = self._register_colour(shape.colour)
            radius = self._format_length(shape.radius)
            for point in shape.points:
                yield rf"\fill[{fill}] {self._format_point(point)} circle[radius={radius}];"
        elif isinstance(shape, RectBatch):
            fill = self._register_colour(shape.colour)
            style = f"fill={fill}, {self._format_stroke(shape.colour, RECT_BATCH_STROKE_WIDTH, dashed=False)}"
            for corner, _, opposite, _ in shape.points.reshape(-1, 4, 2):
                yield rf"\path[{style}] {self._format_point(corner)} rectangle {self._format_point(opposite)};"
        else:
            yield from self._iter_box_commands(shape)

    def _iter_box_commands(self, box: Box) -> Iterator[str]:
        """Yield the rectangle of `box`, if it is visible, then its text."""
        rect = box.rect
        style = []
        if box.fill:
            style.append(f"fill={self._register_colour(box.fill)}")
        if box.stroke:
            style.append(self._format_stroke(box.stroke, box.stroke_width, dashed=box.dashed))
        if style:
            radius = min(box.radius, rect.width / 2, rect.height / 2)
            if radius > 0:
                style.append(f"rounded corners={self._format_length(radius)}")
            top_left = self._format_point((rect.x, rect.y))
            bottom_right = self._format_point((rect.right, rect.bottom))
            yield rf"\path[{', '.join(style)}] {top_left} rectangle {bottom_right};"
        for line in box.lines:
            yield from self._iter_text_commands(line)

    def _iter_text_commands(self, text: Text) -> Iterator[str]:
        """Yield a node for `text`, or its glyph outlines if pdflatex cannot typeset it."""
        content = fonts.sanitize_text(text.text)
        if not content.strip():
            return
        escaped = escape_latex(content)
        colour = self._register_colour(text.colour)
        baseline = text.y + fonts.BASELINE_RATIO * text.size
        if _TYPESETTABLE.fullmatch(escaped):
            size = self._format_length(text.size * _FONT_SCALE)
            font = rf"\fontsize{{{size}}}{{{size}}}\sffamily"
            if text.bold:
                font += r"\bfseries"
            style = f"anchor={_ANCHORS.get(text.align, 'base east')}, text={colour}, font={font}"
            yield rf"\node[{style}] at {self._format_point((text.x, baseline))} {{{escaped}}};"
            return
        yield f"% As outlines, for want of a font: {escaped}"
        transform = Affine2D().scale(text.size, -text.size).translate(text.rect.x, baseline)
        yield rf"\fill[{colour}]"
        yield from self._iter_outline_segments(fonts.get_text_path(content, bold=text.bold).transformed(transform))
        yield ";"

    def _iter_outline_segments(self, path: Path) -> Iterator[str]:
        """Yield the segments of `path`, with quadratic curves converted to cubic ones."""
        segments: Iterable[Any] = path.iter_bezier(simplify=False)
        for curve, code in segments:
            points = curve.control_points
            if code == Path.CURVE3:
                start, control, end = points
                points = np.array([start, (start + 2 * control) / 3, (end + 2 * control) / 3, end])
            coordinates = list(map(self._format_point, points))
            if code == Path.CLOSEPOLY:
                yield "  -- cycle"
            elif code == Path.MOVETO:
                yield f"   {coordinates[-1]}"
            elif code == Path.LINETO:
                yield f"  -- {coordinates[-1]}"
            else:
                _, first_control, second_control, end_point = coordinates
                yield f"  .. controls {first_control} and {second_control} .. {end_point}"

    def _format_stroke(self, colour: str, width: float, *, dashed: bool) -> str:
        """Return the TikZ options for a line of `colour` and `width`."""
        style = f"draw={self._register_colour(colour)}, line width={self._format_length(width)}"
        return f"{style}, densely dashed" if dashed else style

    def _register_colour(self, colour: str) -> str:
        """Return the TikZ name of `colour`, assigning one on first use."""
        hex_code = to_hex(colour).removeprefix("#").upper()
        return self._colours.setdefault(hex_code, f"dtv{len(self._colours)}")

    def _format_point(self, point: Point) -> str:
        """Return the TikZ coordinate of `point`, which is relative to the current drawing."""
        x = round(self._x + point[0] * self._scale, _DECIMALS)
        y = round(self._y + point[1] * self._scale, _DECIMALS)
        return f"({x:g},{y:g})"

    def _format_length(self, points: float) -> str:
        """Return the length `points` at the scale of the current drawing."""
        return f"{round(points * self._scale, _DECIMALS):g}pt"
