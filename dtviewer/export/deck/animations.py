"""Appear effects, in the `p:timing` markup that PowerPoint writes for them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn

_FIRST_EFFECT_NODE_ID = 3  # after those of the root and of the main sequence
_SLIDE_TARGET = "<p:tgtEl><p:sldTgt/></p:tgtEl>"


def add_appear_effects(slide: Any, shapes_by_step: Mapping[int, Sequence[Any]]) -> None:
    """Make the top-level shapes of each step of `shapes_by_step` appear together, with one click for each step."""
    if not shapes_by_step:
        return
    node_ids = count(_FIRST_EFFECT_NODE_ID)
    clicks = "".join(_format_click(shapes_by_step[step], node_ids) for step in sorted(shapes_by_step))
    builds = "".join(_format_build(shape) for shapes in shapes_by_step.values() for shape in shapes)
    build_list = f"<p:bldLst>{builds}</p:bldLst>" if builds else ""
    timing = parse_xml(
        f"<p:timing {nsdecls('p')}><p:tnLst><p:par>"
        '<p:cTn id="1" dur="indefinite" restart="never" nodeType="tmRoot"><p:childTnLst>'
        '<p:seq concurrent="1" nextAc="seek">'
        f'<p:cTn id="2" dur="indefinite" nodeType="mainSeq"><p:childTnLst>{clicks}</p:childTnLst></p:cTn>'
        f'<p:prevCondLst><p:cond evt="onPrev" delay="0">{_SLIDE_TARGET}</p:cond></p:prevCondLst>'
        f'<p:nextCondLst><p:cond evt="onNext" delay="0">{_SLIDE_TARGET}</p:cond></p:nextCondLst>'
        f"</p:seq></p:childTnLst></p:cTn></p:par></p:tnLst>{build_list}</p:timing>"
    )
    slide._element.append(timing)


def _has_paragraph_build(shape: Any) -> bool:
    """Return whether `shape` can hold text, which gives it an entry in `p:bldLst`."""
    element = shape._element
    is_equation = element.getparent().tag != qn("p:spTree")  # its drawn fallback, which shares a text box's id
    return bool(is_equation or element.tag == qn("p:sp"))


def _format_build(shape: Any) -> str:
    """Return the entry of `shape` in `p:bldLst`, which animates it as one object, or "" if it needs none."""
    if _has_paragraph_build(shape):
        return f'<p:bldP spid="{shape.shape_id}" grpId="0" animBg="1"/>'
    return ""


def _format_click(shapes: Sequence[Any], node_ids: Iterator[int]) -> str:
    """Return the time node that waits for a click, and then shows `shapes`."""
    click_id = next(node_ids)
    group_id = next(node_ids)
    effects = [_format_effect(shapes[0], "clickEffect", node_ids)]
    effects += [_format_effect(shape, "withEffect", node_ids) for shape in shapes[1:]]
    return (
        f'<p:par><p:cTn id="{click_id}" fill="hold">{_format_start("indefinite")}<p:childTnLst>'
        f'<p:par><p:cTn id="{group_id}" fill="hold">{_format_start("0")}<p:childTnLst>{"".join(effects)}'
        "</p:childTnLst></p:cTn></p:par></p:childTnLst></p:cTn></p:par>"
    )


def _format_effect(shape: Any, node_type: str, node_ids: Iterator[int]) -> str:
    """Return the Appear effect of `shape`."""
    effect_id = next(node_ids)
    behaviour_id = next(node_ids)
    build_group = ' grpId="0"' if _has_paragraph_build(shape) else ""
    return (
        f'<p:par><p:cTn id="{effect_id}" presetID="1" presetClass="entr" presetSubtype="0" fill="hold"{build_group} '
        f'nodeType="{node_type}">{_format_start("0")}<p:childTnLst><p:set><p:cBhvr>'
        f'<p:cTn id="{behaviour_id}" dur="1" fill="hold">{_format_start("0")}</p:cTn>'
        f'<p:tgtEl><p:spTgt spid="{shape.shape_id}"/></p:tgtEl>'
        "<p:attrNameLst><p:attrName>style.visibility</p:attrName></p:attrNameLst></p:cBhvr>"
        '<p:to><p:strVal val="visible"/></p:to></p:set></p:childTnLst></p:cTn></p:par>'
    )


def _format_start(delay: str) -> str:
    return f'<p:stCondLst><p:cond delay="{delay}"/></p:stCondLst>'
