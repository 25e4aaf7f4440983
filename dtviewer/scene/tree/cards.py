"""The drawing of one node, with the label of the edge that leads to it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, Box, Drawing, PlacedDrawing, Rect, Scene, Shape, Text, flatten_scene
from dtviewer.scene.theme import Theme, blend_colours, get_contrasting_colour
from dtviewer.scene.tree.summary_strip import LabelLines, NodeSummary, build_strip, measure_line_width, wrap_summary

LINE_HEIGHT = fonts.DEFAULT_SIZE * fonts.LINE_HEIGHT_RATIO
MAX_TEXT_WIDTH = 132.0
MAX_LABEL_LINES = 5
LEAF_RADIUS = 11.0
SPLIT_RADIUS = 3.0
_PREDICTION_FONT_SIZE = 17.0
_MAX_TITLE_WIDTH = 155.0  # the widest card fits half of a 4:3 slide at the largest text
_MAX_TITLE_LINES = 4
_MAX_TITLE_LINES_BELOW_STRIP = 3
_MIN_TEXT_WIDTH = 44.0
_MAX_MEASURED_WORD_LENGTH = 60
_PADDING_X = 7.0
_PADDING_Y = 3
_STACK_OFFSET = 3.0  # of the second box behind a collapsed node's card
_STROKE_WIDTH = 1.0
_TINTED_STROKE_WIDTH = 1.5
_LEAF_TINT_FRACTION = 0.16
_PRUNED_FADE_FRACTION = 0.45
_LABEL_PADDING_X = 5
_LABEL_PADDING_Y = 1
_LABEL_RADIUS = 4
_BAR_HEIGHT = 5.0
_BAR_SPACING = 4  # the height that a bar adds to a card, besides its own
_BAR_BOTTOM_MARGIN = 5
_BAR_BORDER_WIDTH = 1
_STRIP_MARGIN = 2.0  # between the strip and the card's border
_STRIP_PADDING_X = 4.0
_PRUNED_STRIP_FADE_FRACTION = 0.7
_INSET_MARGIN = 3.0  # above and below an inset
_LEAF_BAR_INSET = _PADDING_X + 3  # clears the rounded corners

NodeType = Literal["split", "leaf", "collapsed"]
BarSegments = tuple[tuple[float, float, str], ...]  # from, to and colour, along a track of length 1


class NodeContent(NamedTuple):
    """Everything that a card shows."""

    node_type: NodeType
    title: str
    lines: tuple[str, ...]
    bar_segments: BarSegments
    tint_colour: str
    edge_label: str = ""
    notes: tuple[str, ...] = ()
    is_pruned: bool = False
    fill_colour: str = ""  # if set, a leaf shows its prediction in a large font
    is_split_pending: bool = False  # the card keeps its size, but its split is hidden
    is_empty: bool = False  # no training row reaches the node
    edge_note: str = ""
    split_lines: tuple[str, ...] = ()  # those of `lines` that describe the split, and so are hidden with it
    summary: NodeSummary | None = None  # the strip above the title
    inset: Drawing | None = None  # below the text, and hidden with a pending split; it is hashed by identity
    max_word_width: float = 0.0  # up to which the title is widened, so that a long word is not broken


class Card(NamedTuple):
    """The drawing of a node, and the rectangle of its body (without the edge label) within it."""

    drawing: Drawing
    body_rect: Rect


class _TextLine(NamedTuple):
    """A line of a card or an edge label, before it is positioned."""

    text: str
    colour: str
    bold: bool = False
    size: float = fonts.DEFAULT_SIZE


def wrap_edge_label(label: str, max_lines: int = MAX_LABEL_LINES) -> tuple[str, ...]:
    """Wrap `label`, slightly wider than MAX_TEXT_WIDTH if that avoids breaking a word."""
    max_width = _widen_for_words(label, MAX_TEXT_WIDTH, _MAX_TITLE_WIDTH)
    return fonts.wrap_text(label, max_width, max_lines=max_lines, is_list=True)


def _widen_for_words(
    text: str, width: float, max_width: float, size: float = fonts.DEFAULT_SIZE, *, bold: bool = False
) -> float:
    """Return `width`, or the width of the longest word of `text` if that is larger but within `max_width`."""
    word_widths = (fonts.measure_width(word[:_MAX_MEASURED_WORD_LENGTH], size, bold=bold) for word in text.split(" "))
    max_word_width = max(word_widths) + fonts.WRAP_TOLERANCE
    return max_word_width if width < max_word_width <= max_width else width


@lru_cache(maxsize=30_000)
def build_card(content: NodeContent, theme: Theme, *, is_horizontal: bool) -> Card:
    """Draw `content`, with its edge label above it or, if `is_horizontal`, to its left."""
    title_lines, detail_lines = _list_body_lines(content, theme)
    strip_lines = wrap_summary(content.summary, _MAX_TITLE_WIDTH)
    body_width, body_height = _measure_body(content, [*title_lines, *detail_lines], strip_lines)
    if content.is_split_pending:  # replaced after measuring, so that the card keeps its size
        title_lines = _hide_title(title_lines, theme)
        detail_lines = [line._replace(text="") if line.text in content.split_lines else line for line in detail_lines]
    label_lines = _list_label_lines(content, theme)
    label_width, label_height = _measure_label(label_lines)

    stack_offset = _STACK_OFFSET if content.node_type == "collapsed" else 0.0
    if is_horizontal:
        width = label_width + body_width + stack_offset
        height = max(label_height, body_height + 2 * stack_offset)
        body_rect = Rect(label_width, (height - body_height) / 2, body_width, body_height)
        label_rect = Rect(0.0, (height - label_height) / 2, label_width, label_height)
    else:
        width = max(label_width, body_width + 2 * stack_offset)
        height = label_height + body_height + stack_offset
        body_rect = Rect((width - body_width) / 2, label_height, body_width, body_height)
        label_rect = Rect((width - label_width) / 2, 0.0, label_width, label_height)

    strip_height = _measure_strip_height(strip_lines)
    body = _build_body(content, theme, body_rect, [*title_lines, *detail_lines], _PADDING_Y + strip_height)
    shapes: list[Shape] = []
    if stack_offset:
        stack_rect = body_rect.with_transform(stack_offset, stack_offset)
        shapes.append(Box(stack_rect, fill=theme.label_fill, stroke=body.stroke, radius=SPLIT_RADIUS))
    if label_lines:
        label_texts = _position_lines(content, theme, label_lines, label_rect, _LABEL_PADDING_Y)
        shapes.append(Box(label_rect, fill=theme.label_fill, radius=_LABEL_RADIUS, lines=label_texts, role="label"))
    shapes.append(body)
    if content.summary:
        strip_rect = Rect(
            body_rect.x + _STRIP_MARGIN, body_rect.y + _STRIP_MARGIN, body_width - 2 * _STRIP_MARGIN, strip_height
        )
        shapes.append(build_strip(strip_lines, strip_rect, get_strip_fill(content, content.summary, theme)))
    if content.inset and not content.is_split_pending:
        shapes += _position_inset(content.inset, body)
    if content.bar_segments:
        shapes += _build_bar(content, theme, body_rect)
    return Card(Drawing(shapes, width, height), body_rect)


def get_strip_fill(content: NodeContent, summary: NodeSummary, theme: Theme) -> str:
    """Return the fill of the strip `summary`, which is faded if `content` is of a pruned node."""
    if content.is_pruned:
        return blend_colours(summary.fill_colour, theme.card_fill, _PRUNED_STRIP_FADE_FRACTION)
    return summary.fill_colour


def _position_inset(inset: Drawing, body: Box) -> Sequence[Shape]:
    """Return the shapes of `inset`, centred below the text of `body`."""
    x = body.rect.centre[0] - inset.width / 2
    y = body.lines[-1].rect.bottom + _INSET_MARGIN
    scene = Scene(inset.width, inset.height, [PlacedDrawing(inset, x=x, y=y)])
    return flatten_scene(scene).items[0].drawing.shapes


def _list_body_lines(content: NodeContent, theme: Theme) -> tuple[list[_TextLine], list[_TextLine]]:
    """Return the lines of the title, and the lines below it."""
    if content.fill_colour and not content.is_pruned:
        title_colour = detail_colour = note_colour = get_contrasting_colour(content.fill_colour)
    else:
        title_colour = theme.foreground
        detail_colour = theme.muted_foreground
        note_colour = theme.accent
    title_size = _PREDICTION_FONT_SIZE if content.fill_colour and content.node_type == "leaf" else fonts.DEFAULT_SIZE
    max_title_width = max([_MAX_TITLE_WIDTH, *map(fonts.measure_width, content.lines)])
    max_title_width = _widen_for_words(content.title, max_title_width, content.max_word_width, title_size, bold=True)
    max_title_lines = _MAX_TITLE_LINES_BELOW_STRIP if content.summary else _MAX_TITLE_LINES
    title_lines = [
        _TextLine(text, title_colour, bold=True, size=title_size)
        for text in fonts.wrap_text(content.title, max_title_width, title_size, bold=True, max_lines=max_title_lines)
    ]
    detail_lines = [_TextLine(text, detail_colour) for text in content.lines]
    for note in content.notes:
        note_texts = fonts.wrap_text(note, MAX_TEXT_WIDTH, bold=True)
        detail_lines += [_TextLine(text, note_colour, bold=True) for text in note_texts]
    return title_lines, detail_lines


def _hide_title(title_lines: list[_TextLine], theme: Theme) -> list[_TextLine]:
    """Return a question mark, padded with blank lines to the height of `title_lines`."""
    question_mark = title_lines[0]._replace(text="?", colour=theme.accent)
    blank_lines = [line._replace(text="", colour=theme.foreground) for line in title_lines[1:]]
    return [question_mark, *blank_lines]


def _list_label_lines(content: NodeContent, theme: Theme) -> list[_TextLine]:
    """Return the lines of the edge label, below any edge note."""
    if not content.edge_label:
        return []
    lines = [_TextLine(text, theme.foreground) for text in wrap_edge_label(content.edge_label)]
    if content.edge_note:
        lines.insert(0, _TextLine(content.edge_note, theme.accent, bold=True))
    return lines


def _measure_text_width(lines: list[_TextLine]) -> float:
    return max(fonts.measure_width(line.text, line.size, bold=line.bold) for line in lines)


def _measure_strip_height(strip_lines: LabelLines) -> float:
    return len(strip_lines) * LINE_HEIGHT + _STRIP_MARGIN if strip_lines else 0.0


def _measure_body(content: NodeContent, lines: list[_TextLine], strip_lines: LabelLines) -> tuple[float, float]:
    """Return the width and height of the body of the card for `content`."""
    width = max(_MIN_TEXT_WIDTH, _measure_text_width(lines)) + 2 * _PADDING_X
    height = sum(line.size for line in lines) * fonts.LINE_HEIGHT_RATIO + 2 * _PADDING_Y
    if strip_lines:
        strip_width = max(map(measure_line_width, strip_lines)) + 2 * _STRIP_PADDING_X
        width = max(width, strip_width + 2 * _STRIP_MARGIN)
        height += _measure_strip_height(strip_lines)
    if content.inset:
        width = max(width, content.inset.width + 2 * _PADDING_X)
        height += content.inset.height + 2 * _INSET_MARGIN
    if content.bar_segments:
        height += _BAR_HEIGHT + _BAR_SPACING
    return width, height


def _measure_label(lines: list[_TextLine]) -> tuple[float, float]:
    """Return the width and height of an edge label, which are 0 if `lines` is empty."""
    if not lines:
        return 0.0, 0.0
    return _measure_text_width(lines) + 2 * _LABEL_PADDING_X, len(lines) * LINE_HEIGHT + 2 * _LABEL_PADDING_Y


def _fade_if_pruned(content: NodeContent, theme: Theme, colour: str) -> str:
    return blend_colours(colour, theme.card_fill, _PRUNED_FADE_FRACTION) if content.is_pruned else colour


def _position_lines(
    content: NodeContent, theme: Theme, lines: list[_TextLine], rect: Rect, top_padding: float
) -> tuple[Text, ...]:
    """Return `lines` stacked from the top of `rect`, and centred horizontally."""
    texts = []
    x = rect.centre[0]
    y = rect.y + top_padding
    for line in lines:
        colour = _fade_if_pruned(content, theme, line.colour)
        texts.append(Text(line.text, x=x, y=y, colour=colour, size=line.size, bold=line.bold, align=CENTRE))
        y += line.size * fonts.LINE_HEIGHT_RATIO
    return tuple(texts)


def _get_body_fill(content: NodeContent, theme: Theme) -> str:
    if content.is_pruned:
        return theme.card_fill
    if content.fill_colour:
        return content.fill_colour
    if content.node_type == "leaf":
        return blend_colours(theme.card_fill, content.tint_colour, _LEAF_TINT_FRACTION)
    return theme.card_fill


def _build_body(content: NodeContent, theme: Theme, rect: Rect, lines: list[_TextLine], top_padding: float) -> Box:
    """Return the box of the card at `rect`, with `lines` as its text, starting `top_padding` below its top."""
    is_leaf = content.node_type == "leaf"
    stroke_colour = content.tint_colour if is_leaf else theme.border
    stroke_width = _TINTED_STROKE_WIDTH if is_leaf and not content.fill_colour else _STROKE_WIDTH
    radius = LEAF_RADIUS if is_leaf else SPLIT_RADIUS
    return Box(
        rect,
        fill=_get_body_fill(content, theme),
        stroke=_fade_if_pruned(content, theme, stroke_colour),
        stroke_width=stroke_width,
        radius=radius,
        dashed=content.is_pruned or content.is_split_pending or content.is_empty,
        lines=_position_lines(content, theme, lines, rect, top_padding),
        role="card",
    )


def _build_bar(content: NodeContent, theme: Theme, body_rect: Rect) -> list[Shape]:
    """Return the segments of the bar at the bottom of `body_rect`."""
    inset = _LEAF_BAR_INSET if content.node_type == "leaf" else _PADDING_X
    top = body_rect.bottom - _BAR_HEIGHT - _BAR_BOTTOM_MARGIN
    track = Rect(body_rect.x + inset, top, body_rect.width - 2 * inset, _BAR_HEIGHT)
    shapes: list[Shape] = []
    if content.fill_colour:  # a border keeps a segment visible on a card of its own colour
        shapes.append(Box(track.with_margin(_BAR_BORDER_WIDTH), fill=theme.card_fill))
    for start, end, colour in content.bar_segments:
        segment_rect = Rect(track.x + start * track.width, track.y, (end - start) * track.width, _BAR_HEIGHT)
        shapes.append(Box(segment_rect, fill=_fade_if_pruned(content, theme, colour)))
    return shapes
