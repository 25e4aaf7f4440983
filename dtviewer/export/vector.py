"""A scene as a matplotlib figure, to be saved as SVG or PDF."""

from collections.abc import Iterator

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from dtviewer.export.painter import POINTS_PER_INCH, Camera, paint_scene
from dtviewer.export.pdf_text import draw_pdf_text
from dtviewer.export.svg_text import SvgGlyphWriter
from dtviewer.formatting import isolate_rtl_text
from dtviewer.scene import fonts
from dtviewer.scene.matplotlib_settings import isolate_settings
from dtviewer.scene.shapes import Box, Scene, Text

_TRANSPARENT_ALPHA = "00"


def iter_scene_texts(scene: Scene) -> Iterator[Text]:
    """Yield every non-blank line of text, in the coordinates of `scene`."""
    for drawing, x, y, scale in scene.items:
        for shape in drawing.shapes:
            candidates = shape.lines if isinstance(shape, Box) else [shape]
            for text in candidates:
                if isinstance(text, Text) and text.text.strip():
                    yield text._replace(x=x + text.x * scale, y=y + text.y * scale, size=text.size * scale)


class _SceneArtist(Artist):
    """One artist that draws a whole scene."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene = scene

    def draw(self, renderer: RendererBase) -> None:
        """Draw the shapes and the text; in SVG, add a transparent copy of the text that can be selected."""
        paint_scene(renderer, self._scene, Camera(), draw_text=False)
        self._draw_texts(renderer)
        if renderer.flipy():  # only SVG counts y downwards
            with isolate_settings({"svg.fonttype": "none"}):
                self._draw_texts(renderer, alpha_suffix=_TRANSPARENT_ALPHA)

    def _draw_texts(self, renderer: RendererBase, alpha_suffix: str = "") -> None:
        """Draw every line of text. `alpha_suffix` is two hexadecimal digits to append to each colour, or empty."""
        context = renderer.new_gc()
        is_svg = renderer.flipy()
        glyph_writer = SvgGlyphWriter(renderer) if is_svg and not alpha_suffix else None
        context.set_linewidth(0)
        for scene_text in iter_scene_texts(self._scene):
            text = scene_text._replace(text=fonts.replace_no_break_spaces(scene_text.text))
            context.set_foreground(text.colour + alpha_suffix)
            baseline = text.y + fonts.BASELINE_RATIO * text.size
            y = baseline if is_svg else self._scene.height - baseline
            if glyph_writer and fonts.is_simple_text(text.text):
                glyph_writer.draw_text(text, (text.rect.x, y))
            elif is_svg:
                font = fonts.get_font_properties(text.text, text.size, bold=text.bold)
                renderer.draw_text(context, text.rect.x, y, isolate_rtl_text(text.text), font, 0, ismath=False)
            elif fonts.is_simple_text(text.text):
                draw_pdf_text(renderer, context, text, (text.rect.x, y))
            else:  # a line in several fonts is spaced wrongly as PDF text
                transform = Affine2D().scale(text.size).translate(text.rect.x, y)
                path = fonts.get_text_path(text.text, bold=text.bold)
                renderer.draw_path(context, path, transform, to_rgb(text.colour))
        context.restore()


def create_figure(scene: Scene) -> Figure:
    """Return a figure of the size of `scene` that draws it."""
    size_inches = (scene.width / POINTS_PER_INCH, scene.height / POINTS_PER_INCH)
    figure = Figure(size_inches, dpi=POINTS_PER_INCH, facecolor=scene.background or "none")
    figure.add_artist(_SceneArtist(scene))
    return figure
