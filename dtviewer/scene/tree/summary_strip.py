"""The tinted strip on an internal node, with its rate or mean and its row count."""

from typing import NamedTuple

from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, Box, Rect, Text
from dtviewer.scene.theme import get_contrasting_colour

_LINE_HEIGHT = fonts.DEFAULT_SIZE * fonts.LINE_HEIGHT_RATIO
_RADIUS = 2.0
_MIN_HEADLINE_WRAP_WIDTH = 130.0
_MAX_HEADLINE_LINES = 2
_MIN_WRAP_WIDTH = 100.0  # a line this short is never wrapped

TextRun = tuple[str, bool]  # text, and whether it is bold
LabelLines = tuple[tuple[TextRun, ...], ...]


class NodeSummary(NamedTuple):
    """The content of a strip: a bold `headline`, then any `detail`."""

    headline: str
    separator: str  # follows the headline if the detail shares its line
    detail: str
    short_detail: str  # replaces `detail` where that does not fit
    fill_colour: str

    @property
    def text(self) -> str:
        """The whole summary on one line."""
        return f"{self.headline}{self.separator} {self.detail}" if self.detail else self.headline


def measure_line_width(line: tuple[TextRun, ...]) -> float:
    """Return the total width of the text runs in `line`."""
    return sum(fonts.measure_width(text, bold=bold) for text, bold in line)


def wrap_summary(summary: NodeSummary | None, max_width: float, *, allow_short_detail: bool = False) -> LabelLines:
    """Return `summary` on one line if that fits `max_width`, or else with its detail below. None has no lines."""
    if summary is None:
        return ()
    headline_width = max(max_width, _MIN_HEADLINE_WRAP_WIDTH)
    headlines = fonts.wrap_text(summary.headline, headline_width, bold=True, max_lines=_MAX_HEADLINE_LINES)
    headline_lines: LabelLines = tuple(((headline, True),) for headline in headlines)
    if not summary.detail:
        return headline_lines
    max_width = max(max_width, _MIN_WRAP_WIDTH)
    if len(headlines) == 1:
        # SVG drops an ordinary space at the end of a run.
        headline_run = f"{headlines[0]}{summary.separator}\xa0", True
        if measure_line_width((headline_run, (summary.detail, False))) <= max_width:
            return ((headline_run, (summary.detail, False)),)
        if measure_line_width((headline_run, (summary.short_detail, False))) <= max_width and allow_short_detail:
            return ((headline_run, (summary.short_detail, False)),)
    is_too_wide = fonts.measure_width(summary.detail) > max_width
    detail = summary.short_detail if is_too_wide and allow_short_detail else summary.detail
    return *headline_lines, ((detail, False),)


def build_strip(lines: LabelLines, rect: Rect, fill_colour: str) -> Box:
    """Return a box at `rect` with `lines` centred in it."""
    colour = get_contrasting_colour(fill_colour)
    centre_x, centre_y = rect.centre
    top = centre_y - len(lines) * _LINE_HEIGHT / 2
    texts = []
    for row, line in enumerate(lines):
        left = centre_x - measure_line_width(line) / 2
        for text, bold in line:
            width = fonts.measure_width(text, bold=bold)
            y = top + row * _LINE_HEIGHT
            texts.append(Text(text, x=left + width / 2, y=y, colour=colour, bold=bold, align=CENTRE))
            left += width
    return Box(rect, fill=fill_colour, radius=_RADIUS, lines=tuple(texts))
