"""Writes the slides. Each node, equation, chart and table is one object, with a description."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE, PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.shapes.freeform import FreeformBuilder
from pptx.util import Length

from dtviewer.export.deck.animations import add_appear_effects
from dtviewer.export.deck.native_charts import add_native_chart
from dtviewer.export.deck.native_equations import add_native_equation
from dtviewer.export.deck.shape_styles import (
    PERCENTAGE_SCALE,
    apply_shape_style,
    remove_theme_style,
    set_alt_text,
    set_fill_colour,
    set_line_style,
    set_shape_bounds,
    to_emu,
    to_office_text,
    write_text_lines,
)
from dtviewer.export.deck.slide_master import create_presentation
from dtviewer.export.path_batches import RECT_BATCH_STROKE_WIDTH
from dtviewer.progress import Progress
from dtviewer.scene.shapes import LEFT, Box, Drawing, Link, Markers, PlacedDrawing, Rect, RectBatch, Scene, Shape, Text

_TOP, _LEFT_SIDE, _BOTTOM, _RIGHT_SIDE = range(4)  # a rectangle's connection sites
_CONNECTORS = {"curve": MSO_CONNECTOR.CURVE, "straight": MSO_CONNECTOR.STRAIGHT, "elbow": MSO_CONNECTOR.ELBOW}
_PLAIN_TABLE_STYLE_ID = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"
_SLIDE_NUMBER_FIELD_ID = "{C1FF6DA9-008F-8B48-92A6-B652298478BF}"
_TEXT_PADDING_POINTS = 1.5  # so that a program's rounding does not wrap or shrink text that just fits
_MIN_FREEFORM_HEIGHT_POINTS = 0.1
_CORNERS_PER_RECT = 4
_FULL_TURN = 360 * 60_000  # DrawingML's angles are in 60,000ths of a degree
_MAX_CORNER_FRACTION = 0.5  # a corner's radius, over the shorter side
_ROUNDED_INSET_FRACTION = 0.3  # the approximate built-in text inset of a rounded rectangle, over its radius


class _CachingFreeformBuilder(FreeformBuilder):
    """Finds the shape's origin once. python-pptx scans every vertex again for each one, which takes quadratic time."""

    @cached_property
    def shape_offset_x(self) -> Length:
        return super().shape_offset_x

    @cached_property
    def shape_offset_y(self) -> Length:
        return super().shape_offset_y


class _SlideObject(NamedTuple):
    """The shapes that stand for one item of a scene."""

    shape: Any  # the top-level shape; None if the item has nothing to draw
    boxes_by_role: dict[str, Any]


def write_presentation(scenes: Sequence[Scene], stream: BinaryIO, progress: Progress) -> None:
    """Write a presentation with one slide per scene to `stream`."""
    width = max(scene.width for scene in scenes)
    height = max(scene.height for scene in scenes)
    deck = create_presentation(width, height, _get_title(scenes[0]))
    for index, scene in enumerate(scenes):
        progress.report("Exporting", index / len(scenes))
        _add_slide(deck, scene)
    deck.save(stream)


def _add_slide(deck: Any, scene: Scene) -> None:
    """Append a slide with the items, links and speaker notes of `scene` to `deck`."""
    layout_name = "Title Only" if _get_title(scene) else "Blank"
    slide = deck.slides.add_slide(deck.slide_layouts.get_by_name(layout_name))
    if scene.background:
        set_fill_colour(slide.background.fill, scene.background)
    # The connectors are added first, so that they are behind the items.
    connectors = [slide.shapes.add_connector(_CONNECTORS[link.path_style], 0, 0, 1, 1) for link in scene.links]
    slide_objects = [_add_item(slide, item) for item in scene.items]
    shapes_by_step: dict[int, list[Any]] = defaultdict(list)
    for item, slide_object in zip(scene.items, slide_objects, strict=True):
        if item.drawing.reveal_step and slide_object.shape is not None:
            shapes_by_step[item.drawing.reveal_step].append(slide_object.shape)
    for connector, link in zip(connectors, scene.links, strict=True):
        source = slide_objects[link.source_index].boxes_by_role["card"]
        target_boxes = slide_objects[link.target_index].boxes_by_role
        target = target_boxes.get("label") or target_boxes["card"]
        _attach_connector(connector, link, source, target)
        source_text = _get_text(scene.items[link.source_index].drawing)
        target_text = _get_text(scene.items[link.target_index].drawing)
        set_alt_text(connector, "Branch", f"A branch from {source_text} to {target_text}")
        if step := max(scene.items[index].drawing.reveal_step for index in (link.source_index, link.target_index)):
            shapes_by_step[step].append(connector)
    add_appear_effects(slide, shapes_by_step)
    slide.notes_slide.notes_text_frame.text = "\n".join(map(to_office_text, scene.speaker_notes))


def _get_title(scene: Scene) -> str:
    """Return the title of `scene` on one line, or an empty string if it has none."""
    boxes = (shape for item in scene.items for shape in item.drawing.shapes if isinstance(shape, Box))
    return " ".join(line.text for box in boxes if box.role == "title" for line in box.lines)


def _get_text(drawing: Drawing) -> str:
    """Return all the text of `drawing` on one line."""
    lines: list[Text] = []
    for shape in drawing.shapes:
        if isinstance(shape, Box):
            lines += shape.lines
        elif isinstance(shape, Text):
            lines.append(shape)
    return " ".join(line.text.strip() for line in lines if line.text.strip())


def _add_item(slide: Any, item: PlacedDrawing) -> _SlideObject:
    """Add `item` to `slide` as one object."""
    drawing = item.drawing
    description = drawing.description or _get_text(drawing) or "A mark"
    if drawing.chart:
        chart = add_native_chart(slide, item, drawing.chart)
        set_alt_text(chart, "Chart", description)
        return _SlideObject(chart, {})
    if drawing.column_count:
        table = _add_table(slide, item)
        set_alt_text(table, "Table", description)
        return _SlideObject(table, {})
    slide_shapes = []
    boxes_by_role: dict[str, Any] = {}
    for shape in drawing.shapes:
        if slide_shape := _add_shape(slide, shape, item):
            slide_shapes.append(slide_shape)
            if isinstance(shape, Box):
                boxes_by_role[shape.role] = slide_shape
    cards = [shape for shape in drawing.shapes if isinstance(shape, Box) and shape.role == "card"]
    if not slide_shapes:
        return _SlideObject(None, {})
    if cards or len(slide_shapes) > 1:
        top_level_shape = slide.shapes.add_group_shape(slide_shapes)
        name = cards[0].lines[0].text if cards else ""
        set_alt_text(top_level_shape, name or description, description)
    else:
        top_level_shape = slide_shapes[0]
        set_alt_text(top_level_shape, top_level_shape.name, description)
    if drawing.equation:
        add_native_equation(top_level_shape, item, drawing.equation)
    return _SlideObject(top_level_shape, boxes_by_role)


def _add_shape(slide: Any, shape: Shape, item: PlacedDrawing) -> Any:
    """Add `shape` with the transform of `item`. Return the new shape, or None if there is nothing to draw."""
    _, x, y, scale = item
    if isinstance(shape, Text):
        if not shape.text.strip():
            return None
        shape = Box(shape.rect, lines=(shape,))
    if isinstance(shape, Box):
        return _add_box(slide, shape, shape.rect.with_transform(x, y, scale), scale)
    points = [(to_emu(x + point_x * scale), to_emu(y + point_y * scale)) for point_x, point_y in shape.points]
    if isinstance(shape, Markers):
        if not points:
            return None
        markers = _add_markers(slide, points, to_emu(shape.radius * scale))
        return apply_shape_style(markers, shape.colour)
    if isinstance(shape, RectBatch):
        freeform = _CachingFreeformBuilder.new(slide.shapes, *points[0], 1.0, 1.0)
        for start in range(0, len(points), _CORNERS_PER_RECT):
            freeform.move_to(*points[start]).add_line_segments(points[start + 1 : start + _CORNERS_PER_RECT])
        return apply_shape_style(freeform.convert_to_shape(), shape.colour, shape.colour, RECT_BATCH_STROKE_WIDTH)
    if len(points) == 2:  # some programs drop a freeform that has no height
        line = slide.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *points[0], *points[1])
        set_line_style(line.line, shape.colour, shape.width * scale, dashed=shape.dashed)
        remove_theme_style(line)
        return line
    line = slide.shapes.build_freeform(*points[0]).add_line_segments(points[1:], close=False).convert_to_shape()
    line.height = max(line.height, to_emu(_MIN_FREEFORM_HEIGHT_POINTS))
    return apply_shape_style(line, "", shape.colour, shape.width * scale, dashed=shape.dashed)


def _add_markers(slide: Any, points: Sequence[tuple[Length, Length]], radius: int) -> Any:
    """Add one shape with a circular path for each of `points`."""
    left = min(x for x, _ in points) - radius
    right = max(x for x, _ in points) + radius
    top = min(y for _, y in points) - radius
    bottom = max(y for _, y in points) + radius
    shape = slide.shapes.build_freeform(left, top).add_line_segments([(right, bottom)]).convert_to_shape()
    circles = (
        f'<a:path w="{right - left}" h="{bottom - top}">'
        f'<a:moveTo><a:pt x="{x - left + radius}" y="{y - top}"/></a:moveTo>'
        f'<a:arcTo wR="{radius}" hR="{radius}" stAng="0" swAng="{_FULL_TURN}"/><a:close/></a:path>'
        for x, y in points
    )
    old_paths = shape._element.xpath(".//a:pathLst")[0]
    new_paths = parse_xml(f"<a:pathLst {nsdecls('a')}>{''.join(circles)}</a:pathLst>")
    old_paths.getparent().replace(old_paths, new_paths)
    return shape


def _add_box(slide: Any, box: Box, rect: Rect, scale: float) -> Any:
    """Add `box` at `rect`, as a placeholder, a text box or a rectangle."""
    is_text_only = not (box.fill or box.stroke)
    if is_text_only and box.lines:
        rect = Rect(
            rect.x - _TEXT_PADDING_POINTS * box.lines[0].align,
            rect.y - _TEXT_PADDING_POINTS / 2,
            rect.width + _TEXT_PADDING_POINTS,
            rect.height + _TEXT_PADDING_POINTS,
        )
    if box.role == "title":
        shape = slide.shapes.title
        set_shape_bounds(shape, rect)
    elif box.role == "number":
        placeholder = next(filter(_is_slide_number, slide.slide_layout.placeholders))
        slide.shapes.clone_placeholder(placeholder)
        shape = slide.shapes[-1]
        set_shape_bounds(shape, rect)
    elif is_text_only:
        shape = slide.shapes.add_textbox(*map(to_emu, rect))
    else:
        shape_type = MSO_SHAPE.ROUNDED_RECTANGLE if box.radius else MSO_SHAPE.RECTANGLE
        shape = slide.shapes.add_shape(shape_type, *map(to_emu, rect))
        apply_shape_style(shape, box.fill, box.stroke, box.stroke_width * scale, dashed=box.dashed)
        if box.radius:
            shorter_side = min(box.rect.width, box.rect.height) or 1
            shape.adjustments[0] = min(_MAX_CORNER_FRACTION, box.radius / shorter_side)
    if box.lines:
        _write_text_frame(shape.text_frame, box, scale)
    if box.role == "number":
        run = shape._element.xpath(".//a:r")[0]
        run.tag = qn("a:fld")
        run.attrib.update({"id": _SLIDE_NUMBER_FIELD_ID, "type": "slidenum"})
    return shape


def _is_slide_number(placeholder: Any) -> bool:
    return bool(placeholder.placeholder_format.type == PP_PLACEHOLDER.SLIDE_NUMBER)


def _write_text_frame(frame: Any, box: Box, scale: float) -> None:
    """Write the lines of `box`. They wrap and shrink, to stay inside it where a wider font replaces Calibri."""
    frame.word_wrap = True
    frame.auto_size = MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE
    frame.vertical_anchor = MSO_ANCHOR.MIDDLE
    first_line = box.lines[0]
    inset = _ROUNDED_INSET_FRACTION * box.radius
    top_padding = first_line.y - box.rect.y
    bottom_padding = box.rect.bottom - box.lines[-1].rect.bottom
    left_margin = max(0.0, first_line.x - box.rect.x - inset - 1) if first_line.align == LEFT else 0.0
    frame.margin_left = to_emu(left_margin * scale)
    frame.margin_top = to_emu(max(0.0, top_padding - bottom_padding - inset) * scale)
    frame.margin_right = 0
    frame.margin_bottom = to_emu(max(0.0, bottom_padding - top_padding - inset) * scale)
    write_text_lines(frame, box.lines, scale)


def _add_table(slide: Any, item: PlacedDrawing) -> Any:
    """Add the boxes of `item` as a native table."""
    drawing, _, _, scale = item
    cells = [shape for shape in drawing.shapes if isinstance(shape, Box)]
    column_count = drawing.column_count
    frame = slide.shapes.add_table(len(cells) // column_count, column_count, *map(to_emu, item.rect))
    table = frame.table
    frame._element.xpath(".//a:tableStyleId")[0].text = _PLAIN_TABLE_STYLE_ID
    table.horz_banding = False
    for column, box in zip(table.columns, cells, strict=False):
        column.width = to_emu(box.rect.width * scale)
    for row, box in zip(table.rows, cells[::column_count], strict=True):
        row.height = to_emu(box.rect.height * scale)
    for cell, box in zip(table.iter_cells(), cells, strict=True):
        cell.margin_left = cell.margin_right = cell.margin_top = cell.margin_bottom = 0
        cell.vertical_anchor = MSO_ANCHOR.MIDDLE
        write_text_lines(cell.text_frame, box.lines, scale)
    return frame


def _attach_connector(connector: Any, link: Link, source: Any, target: Any) -> None:
    """Connect the shapes `source` and `target`, in the style of `link`."""
    if link.is_horizontal:
        connector.begin_connect(source, _RIGHT_SIDE)
        connector.end_connect(target, _LEFT_SIDE)
    else:
        connector.begin_connect(source, _BOTTOM)
        connector.end_connect(target, _TOP)
    set_line_style(connector.line, link.colour, link.width, dashed=link.dashed)
    remove_theme_style(connector)
    if link.path_style != "straight":
        _bend_connector(connector, link)


def _bend_connector(connector: Any, link: Link) -> None:
    """Orient a curved or elbow `connector`, and position its bend as in `link`."""
    start_x, start_y = link.start
    end_x, end_y = link.end
    axis = 0 if link.is_horizontal else 1
    transform = connector._element.spPr.get_or_add_xfrm()
    if not link.is_horizontal:
        # The preset curve leaves its start sideways, so a downward one is that curve given a quarter turn.
        width = abs(end_x - start_x)
        height = end_y - start_y
        connector.left = to_emu((start_x + end_x - height) / 2)
        connector.top = to_emu((start_y + end_y - width) / 2)
        connector.width = to_emu(height)
        connector.height = to_emu(width)
        is_rightward = bool(end_x > start_x)
        transform.rot = 270.0 if is_rightward else 90.0
        transform.flipH = is_rightward
        transform.flipV = False
    middle = (link.first_bend[axis] + link.second_bend[axis]) / 2
    bend_fraction = (middle - link.start[axis]) / (link.end[axis] - link.start[axis])
    guide = parse_xml(f'<a:gd {nsdecls("a")} name="adj1" fmla="val {round(bend_fraction * PERCENTAGE_SCALE)}"/>')
    geometry = connector._element.spPr.find(qn("a:prstGeom"))
    geometry.get_or_add_avLst().append(guide)
