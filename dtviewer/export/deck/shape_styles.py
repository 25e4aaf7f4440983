"""Lengths, colours, outlines and text, in PowerPoint's terms."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_LINE
from pptx.enum.text import PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Length, Pt

from dtviewer.formatting import isolate_rtl_text
from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, LEFT, RIGHT, Rect, Text

PERCENTAGE_SCALE = 100_000  # DrawingML's value for 100%
_EMU_PER_POINT = 12_700
_ROUNDING_TOLERANCE = 1e-6
_MAX_NAME_LENGTH = 60
_MAX_DESCRIPTION_LENGTH = 2000
_RGB_LENGTH = len("#RRGGBB")
_MAX_ALPHA = 0xFF
_FIRST_STRONG_ISOLATE = "\u2068"
_POP_DIRECTIONAL_ISOLATE = "\u2069"
_LEFT_TO_RIGHT_MARK = "\u200e"
_ALIGNMENTS = {LEFT: PP_ALIGN.LEFT, CENTRE: PP_ALIGN.CENTER, RIGHT: PP_ALIGN.RIGHT}


def write_text_lines(text_frame: Any, lines: Sequence[Text], scale: float) -> None:
    """Write `lines` to `text_frame`. Consecutive ones with the same y are runs of one paragraph."""
    for index, (_, runs) in enumerate(groupby(lines, lambda line: line.y)):
        paragraph = text_frame.add_paragraph() if index else text_frame.paragraphs[0]
        for line in runs:
            paragraph.alignment = _ALIGNMENTS[line.align]
            run = paragraph.add_run()
            run.text = to_office_text(line.text) or " "
            set_font(run.font, line.size * scale, line.colour, bold=line.bold)


def set_font(font: Any, size: float, colour: str, *, bold: bool = False) -> None:
    """Set `font` to Calibri, with `size` in points rounded down to a half."""
    font.name = "Calibri"
    font.bold = bold
    font.size = round_font_size(size)
    font.color.rgb = _parse_colour(colour)


def round_font_size(size: float) -> Length:
    """Return `size`, which is in points, rounded down to a half."""
    half_points = int(size * 2 + _ROUNDING_TOLERANCE)
    return Pt(half_points / 2)


def to_office_text(text: str) -> str:
    """Return `text` with left-to-right marks instead of Unicode isolates, which Office would display."""
    text = isolate_rtl_text(fonts.sanitize_text(text))
    for isolate in (_FIRST_STRONG_ISOLATE, _POP_DIRECTIONAL_ISOLATE):
        text = text.replace(isolate, _LEFT_TO_RIGHT_MARK)
    return text


def set_shape_bounds(shape: Any, rect: Rect) -> None:
    """Move and resize `shape` to `rect`, which is in points."""
    shape.left, shape.top, shape.width, shape.height = map(to_emu, rect)


def set_alt_text(shape: Any, name: str, description: str) -> None:
    """Set the `name` for the selection pane, and the `description` for screen readers."""
    shape.name = fonts.sanitize_text(name)[:_MAX_NAME_LENGTH]
    properties = shape._element.xpath("./*/p:cNvPr")[0]
    properties.set("descr", fonts.sanitize_text(description)[:_MAX_DESCRIPTION_LENGTH])


def apply_shape_style(
    shape: Any, fill: str, stroke: str = "", stroke_width: float = 0.0, *, dashed: bool = False
) -> Any:
    """Set the fill and the outline of `shape`, and return it. An empty colour is transparent."""
    set_fill_colour(shape.fill, fill)
    set_line_style(shape.line, stroke, stroke_width, dashed=dashed)
    remove_theme_style(shape)
    return shape


def remove_theme_style(shape: Any) -> None:
    """Remove the default style of `shape`, which adds a shadow."""
    shape._element.remove(shape._element.find(qn("p:style")))


def set_line_style(line: Any, colour: str, width: float, *, dashed: bool) -> None:
    """Set the colour, the width in points and the dash style of `line`."""
    set_fill_colour(line.fill, colour)
    line.width = to_emu(width)
    if dashed:
        line.dash_style = MSO_LINE.DASH


def set_fill_colour(fill: Any, colour: str) -> None:
    """Set `fill` to `colour`, which is #RRGGBB or #RRGGBBAA, or empty for no fill."""
    if not colour:
        fill.background()
        return
    fill.solid()
    fill.fore_color.rgb = _parse_colour(colour)
    if alpha_digits := colour[_RGB_LENGTH:]:
        opacity = int(alpha_digits, 16) * PERCENTAGE_SCALE // _MAX_ALPHA
        alpha_element = parse_xml(f'<a:alpha {nsdecls("a")} val="{opacity}"/>')
        fill.fore_color._color._xClr.append(alpha_element)


def _parse_colour(colour: str) -> Any:
    """Return `colour` as an `RGBColor`, without its alpha."""
    return RGBColor.from_string(colour[1:_RGB_LENGTH])  # type: ignore[no-untyped-call]


def to_emu(points: float) -> Length:
    """Convert `points` to English Metric Units, PowerPoint's unit of length."""
    return Length(round(points * _EMU_PER_POINT))
