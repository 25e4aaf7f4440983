"""Editable equations, in Office Math Markup Language (OMML). Other programs show the drawn shapes instead.

The markup inside `a14:m` is a subset of what pandoc writes. Its runs have no font properties, so the size and the
colour come from the shape's list style.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any
from xml.sax.saxutils import escape

from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from dtviewer.export.deck.shape_styles import round_font_size, to_emu, to_office_text
from dtviewer.scene import fonts
from dtviewer.scene.math_markup import MathFraction, MathNode, MathOverbar, MathParentheses, MathScript
from dtviewer.scene.shapes import NativeEquation, PlacedDrawing

_COMPATIBILITY_NAMESPACE = "http://schemas.openxmlformats.org/markup-compatibility/2006"
_DRAWING_2010_NAMESPACE = "http://schemas.microsoft.com/office/drawing/2010/main"
_MATH_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/math"
# LibreOffice takes a choice that requires exactly "a14", and then shows nothing unless its Math component is installed.
# Listing DrawingML as well, which every program reads, makes it take the fallback.
_REQUIRED_PREFIXES = "a14 a"
_RUN_PROPERTIES = {
    "italic": "",
    "upright": '<m:rPr><m:sty m:val="p"/></m:rPr>',
    "bold": '<m:rPr><m:sty m:val="b"/></m:rPr>',
    "text": "<m:rPr><m:nor/></m:rPr>",
}
_FRACTION_PROPERTIES = '<m:fPr><m:type m:val="bar"/></m:fPr>'
_OVERBAR_PROPERTIES = '<m:accPr><m:chr m:val="‾"/></m:accPr>'
_PARENTHESES_PROPERTIES = '<m:dPr><m:begChr m:val="("/><m:sepChr m:val=""/><m:endChr m:val=")"/><m:grow/></m:dPr>'
_RGB_DIGITS = slice(1, 7)


def add_native_equation(fallback_shape: Any, item: PlacedDrawing, equation: NativeEquation) -> None:
    """Replace `fallback_shape`, the drawn form of `item`, with a choice between `equation` and that shape.

    Both have the same id, so that an animation applies to whichever is shown.
    """
    x, y, width, height = map(to_emu, equation.rect.with_transform(item.x, item.y, item.scale))
    font_size = round_font_size(fonts.DEFAULT_SIZE * item.scale).centipoints
    alternate_content = parse_xml(
        f'<mc:AlternateContent xmlns:mc="{_COMPATIBILITY_NAMESPACE}" {nsdecls("a", "p")}>'
        f'<mc:Choice xmlns:a14="{_DRAWING_2010_NAMESPACE}" Requires="{_REQUIRED_PREFIXES}"><p:sp>'
        '<p:nvSpPr><p:cNvSpPr txBox="1"/><p:nvPr/></p:nvSpPr>'
        f'<p:spPr><a:xfrm><a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'
        '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom><a:noFill/></p:spPr>'
        '<p:txBody><a:bodyPr wrap="square" lIns="0" tIns="0" rIns="0" bIns="0" anchor="ctr"><a:normAutofit/></a:bodyPr>'
        f'<a:lstStyle><a:lvl1pPr><a:defRPr sz="{font_size}">'
        f'<a:solidFill><a:srgbClr val="{equation.colour[_RGB_DIGITS].upper()}"/></a:solidFill>'
        '<a:latin typeface="Calibri"/></a:defRPr></a:lvl1pPr></a:lstStyle>'
        '<a:p><a:pPr lvl="0" indent="0" marL="0"><a:buNone/></a:pPr>'
        f'<a14:m><m:oMathPara xmlns:m="{_MATH_NAMESPACE}"><m:oMathParaPr><m:jc m:val="left"/></m:oMathParaPr>'
        f"{_format_element('oMath', equation.nodes)}</m:oMathPara></a14:m></a:p></p:txBody>"
        "</p:sp></mc:Choice><mc:Fallback/></mc:AlternateContent>"
    )
    choice, fallback = alternate_content
    drawn_element = fallback_shape._element
    non_visual_properties = choice[0][0]
    non_visual_properties.insert(0, deepcopy(drawn_element.xpath("./*/p:cNvPr")[0]))
    drawn_element.addprevious(alternate_content)
    fallback.append(drawn_element)


def _format_element(tag: str, nodes: Sequence[MathNode]) -> str:
    return f"<m:{tag}>{''.join(map(_format_node, nodes))}</m:{tag}>"


def _format_node(node: MathNode) -> str:
    """Return the OMML of `node`."""
    if isinstance(node, MathFraction):
        arguments = _format_element("num", node.numerator) + _format_element("den", node.denominator)
        return f"<m:f>{_FRACTION_PROPERTIES}{arguments}</m:f>"
    if isinstance(node, MathScript):
        return _format_script(node)
    if isinstance(node, MathParentheses):
        return f"<m:d>{_PARENTHESES_PROPERTIES}{_format_element('e', node.content)}</m:d>"
    if isinstance(node, MathOverbar):
        return f"<m:acc>{_OVERBAR_PROPERTIES}{_format_element('e', [node.base])}</m:acc>"
    return f"<m:r>{_RUN_PROPERTIES[node.style]}<m:t>{escape(to_office_text(node.text))}</m:t></m:r>"


def _format_script(script: MathScript) -> str:
    """Return `script` as an `sSub`, `sSup` or `sSubSup` element."""
    tag = "s"
    arguments = _format_element("e", [script.base])
    if script.subscript:
        tag += "Sub"
        arguments += _format_element("sub", script.subscript)
    if script.superscript:
        tag += "Sup"
        arguments += _format_element("sup", script.superscript)
    return f"<m:{tag}>{arguments}</m:{tag}>"
