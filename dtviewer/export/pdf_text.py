"""Draws text in a PDF document, and shapes each distinct line only once.

Shaping is most of the cost of a page of tables, and a long document repeats most of its cells.
"""

from io import BytesIO
from typing import Any
from weakref import WeakKeyDictionary

from matplotlib.backend_bases import GraphicsContextBase

from dtviewer.formatting import isolate_rtl_text
from dtviewer.scene import fonts
from dtviewer.scene.shapes import Point, Text

# By PDF file, and then by text, size and boldness: the operators that draw the line at the origin, in no set colour.
_operator_caches: WeakKeyDictionary[object, dict[tuple[str, float, bool], bytes]] = WeakKeyDictionary()


def draw_pdf_text(renderer: Any, context: GraphicsContextBase, text: Text, origin: Point) -> None:
    """Draw `text` with its baseline starting at `origin`. `renderer` is a `RendererPdf`, which has no type stub."""
    renderer.check_gc(context, context.get_rgb())  # sets the colour now, so that it is not recorded
    operator_cache = _operator_caches.setdefault(renderer.file, {})
    key = (text.text, text.size, text.bold)
    if key not in operator_cache:
        operator_cache[key] = _record_operators(renderer, context, text)
    renderer.file.write(b"q 1 0 0 1 %.4f %.4f cm\n%bQ\n" % (*origin, operator_cache[key]))


def _record_operators(renderer: Any, context: GraphicsContextBase, text: Text) -> bytes:
    """Return what `renderer` would write to the page for `text` at the origin."""
    font = fonts.get_font_properties(text.text, text.size, bold=text.bold)
    page_stream = renderer.file.currentstream
    recording = BytesIO()
    renderer.file.currentstream = recording
    try:
        renderer.draw_text(context, 0.0, 0.0, isolate_rtl_text(text.text), font, 0, ismath=False)
    finally:
        renderer.file.currentstream = page_stream
    return recording.getvalue()
