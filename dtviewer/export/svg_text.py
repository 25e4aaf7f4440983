"""Draws text in an SVG image as glyph outlines, each of which is defined once.

matplotlib does the same, but loads each glyph from the font at every use, which is most of the cost of a large tree.
"""

from functools import cache
from typing import Any

from matplotlib.path import Path

from dtviewer.scene import fonts
from dtviewer.scene.shapes import Point, Text

_UNITS_PER_EM = 2048  # the font's own, so that coordinates are whole numbers
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


class SvgGlyphWriter:
    """Writes simple text, which needs no shaping, to `renderer`. That is a `RendererSVG`, which has no type stub."""

    def __init__(self, renderer: Any) -> None:
        self._writer = renderer.writer
        self._defined_ids: set[str] = set()

    def draw_text(self, text: Text, origin: Point) -> None:
        """Draw `text` with its baseline starting at `origin`."""
        x, y = origin
        scale = text.size / _UNITS_PER_EM
        self._writer.start("g", fill=text.colour, transform=f"translate({x:.3f} {y:.3f}) scale({scale:g} {-scale:g})")
        offset = 0.0
        for character in text.text:
            if not character.isspace():
                glyph_id = self._define_glyph(character, bold=text.bold)
                self._writer.element("use", attrib={"x": f"{offset:.0f}", "xlink:href": f"#{glyph_id}"})
            offset += fonts.measure_width(character, _UNITS_PER_EM, bold=text.bold)
        self._writer.end("g")

    def _define_glyph(self, character: str, *, bold: bool) -> str:
        """Return the id of the outline of `character`, after writing it if this is its first use."""
        glyph_id = f"Carlito-{'Bold' if bold else 'Regular'}-U{ord(character):x}"
        if glyph_id not in self._defined_ids:
            self._defined_ids.add(glyph_id)
            self._writer.start("defs")
            self._writer.element("path", id=glyph_id, d=_format_outline(character, bold=bold))
            self._writer.end("defs")
        return glyph_id


@cache
def _format_outline(character: str, *, bold: bool) -> str:
    """Return the outline of `character` as SVG path data, with y upwards."""
    commands = []
    for coordinates, code in fonts.get_text_path(character, bold=bold).iter_segments(simplify=False):
        numbers = " ".join(f"{coordinate * _UNITS_PER_EM:.0f}" for coordinate in coordinates)
        commands.append("z" if code == Path.CLOSEPOLY else _COMMANDS[code] + numbers)
    return "".join(commands)
