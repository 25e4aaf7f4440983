"""An empty deck whose master has the size of the slides, so that new slides match them."""

from datetime import UTC, datetime
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn

from dtviewer.export.deck.shape_styles import set_shape_bounds, to_emu
from dtviewer.scene import fonts
from dtviewer.scene.shapes import Rect

# PowerPoint's limits on the size of a slide.
_MIN_SIDE_POINTS = 72
_MAX_SIDE_POINTS = 4032
_LAYOUT_NAMES = ("Title Slide", "Title and Content", "Title Only", "Blank")
_MARGIN = 22.0
_TITLE_TOP = 14.0
_TITLE_HEIGHT = 46.0
_FOOTER_HEIGHT = 20.0
# On the title slide, as fractions of its height.
_COVER_TITLE_TOP = 0.3
_COVER_SUBTITLE_TOP = 0.52
_COVER_TEXT_HEIGHT = 0.2
_FONT_SIZES = {"p:titleStyle": 24, "p:bodyStyle": 18}
_FONT_UNITS_PER_POINT = 100
_MAX_TITLE_LENGTH = 250


def create_presentation(width: float, height: float, title: str) -> Any:
    """Return an empty presentation with slides of `width` by `height` points, within PowerPoint's limits."""
    deck: Any = Presentation()
    width = _clamp_side(width)
    height = _clamp_side(height)
    deck.slide_width = to_emu(width)
    deck.slide_height = to_emu(height)
    deck.element.sldSz.attrib.pop("type", None)
    unused_layouts = [layout for layout in deck.slide_layouts if layout.name not in _LAYOUT_NAMES]
    for layout in unused_layouts:
        deck.slide_layouts.remove(layout)
    _resize_master(deck, width, height)
    _clear_template_metadata(deck, title)
    _register_notes_master(deck)
    return deck


def _clamp_side(points: float) -> float:
    """Return the valid slide width or height that is nearest to `points`."""
    return min(_MAX_SIDE_POINTS, max(_MIN_SIDE_POINTS, points))


def _compute_placeholder_rects(width: float, height: float) -> dict[PP_PLACEHOLDER, Rect]:
    """Return the bounds of each type of placeholder on a slide of `width` by `height` points."""
    content_width = max(1.0, width - 2 * _MARGIN)
    footer_y = height - _FOOTER_HEIGHT
    body_height = max(1.0, footer_y - _MARGIN - _TITLE_HEIGHT)
    date_width = content_width / 4
    number_width = content_width / 8
    cover_text_height = _COVER_TEXT_HEIGHT * height
    return {
        PP_PLACEHOLDER.TITLE: Rect(_MARGIN, _TITLE_TOP, content_width, _TITLE_HEIGHT),
        PP_PLACEHOLDER.BODY: Rect(_MARGIN, _MARGIN + _TITLE_HEIGHT, content_width, body_height),
        PP_PLACEHOLDER.DATE: Rect(_MARGIN, footer_y, date_width, _FOOTER_HEIGHT),
        PP_PLACEHOLDER.FOOTER: Rect(_MARGIN + date_width, footer_y, content_width / 2, _FOOTER_HEIGHT),
        PP_PLACEHOLDER.SLIDE_NUMBER: Rect(width - number_width, footer_y, number_width, _FOOTER_HEIGHT),
        PP_PLACEHOLDER.CENTER_TITLE: Rect(_MARGIN, _COVER_TITLE_TOP * height, content_width, cover_text_height),
        PP_PLACEHOLDER.SUBTITLE: Rect(_MARGIN, _COVER_SUBTITLE_TOP * height, content_width, cover_text_height),
    }


def _resize_master(deck: Any, width: float, height: float) -> None:
    """Fit the placeholders and text sizes of the masters and layouts to the slide size."""
    rects = _compute_placeholder_rects(width, height)
    master = deck.slide_master
    for page in (master, *deck.slide_layouts):
        for shape in page.placeholders:
            # A layout's placeholder with no transform inherits the master's.
            if page is master or shape._element.spPr.xfrm is not None:
                set_shape_bounds(shape, rects[shape.placeholder_format.type])
    for style, font_size in _FONT_SIZES.items():
        for run_properties in master.element.xpath(f"./p:txStyles/{style}/*/a:defRPr[@sz]"):
            run_properties.set("sz", str(_FONT_UNITS_PER_POINT * font_size))
    title_properties = master.element.xpath("./p:txStyles/p:titleStyle/a:lvl1pPr")[0]
    title_properties.set("algn", "l")
    title_properties.find(qn("a:defRPr")).set("b", "1")
    for shape in deck.notes_master.placeholders:
        if shape.placeholder_format.type == PP_PLACEHOLDER.SLIDE_IMAGE:
            shape.height = min(shape.height, round(shape.width * height / width))


def _clear_template_metadata(deck: Any, title: str) -> None:
    """Remove python-pptx's dates, author, thumbnail, printer settings and word counts, and set `title`."""
    removed_types = (
        RELATIONSHIP_TYPE.THUMBNAIL,
        RELATIONSHIP_TYPE.PRINTER_SETTINGS,
        RELATIONSHIP_TYPE.EXTENDED_PROPERTIES,
    )
    for relationships in (deck.part.package._rels, deck.part.rels):
        removed_keys = [key for key, relationship in relationships.items() if relationship.reltype in removed_types]
        for key in removed_keys:
            relationships.pop(key)
    for page in (deck.slide_master, deck.notes_master, *deck.slide_layouts):
        for date in page.element.xpath(".//a:fld[starts-with(@type, 'datetime')]/a:t"):
            date.text = ""
    properties = deck.core_properties
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.title = fonts.sanitize_text(title)[:_MAX_TITLE_LENGTH]
    properties.created = properties.modified = datetime.now(UTC).replace(microsecond=0, tzinfo=None)


def _register_notes_master(deck: Any) -> None:
    """List the notes master in the presentation's XML. python-pptx creates it, but does not list it."""
    relationship_id = deck.part.relate_to(deck.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
    entry = f'<p:notesMasterId r:id="{relationship_id}"/>'
    id_list = parse_xml(f"<p:notesMasterIdLst {nsdecls('p', 'r')}>{entry}</p:notesMasterIdLst>")
    deck.element.find(qn("p:sldMasterIdLst")).addnext(id_list)
