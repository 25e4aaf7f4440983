"""Measuring, wrapping and outlining text. Carlito has Calibri's widths, so a deck wraps as the screen does."""

import pathlib
import re
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.formatting import isolate_rtl_text
from dtviewer.scene.matplotlib_settings import isolate_settings

DEFAULT_SIZE = 14.0
LINE_HEIGHT_RATIO = 1.2  # the height of a line and the depth of its baseline, in font sizes
BASELINE_RATIO = 0.9
WRAP_TOLERANCE = 0.1  # added to a measured width, so that rounding does not break the text at that width

_REGULAR_FONT_FILE = RESOURCES_DIRECTORY / "fonts" / "Carlito-Regular.ttf"
_BOLD_FONT_FILE = RESOURCES_DIRECTORY / "fonts" / "Carlito-Bold.ttf"
_PREFERRED_FALLBACK_FAMILIES = (
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Hiragino Sans",
    "Segoe UI",
    "Arial",
    "DejaVu Sans",
)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NEEDS_SHAPING = re.compile("[^ -\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e\u2070-\u20cf\u2100-\u25ff]")
# Line break positions, in order of preference: between list items, between words, after _ / or -, anywhere.
# The pieces between which a line may break, coarsest first.
_BREAK_PATTERNS = (
    re.compile(r".*?(?:[,;] | or )|.+"),
    re.compile(r"(?:\d{1,2}\. )?[^ ]+ *| +"),  # "4. College" keeps its number
    re.compile(r"[^ ]* +|[^ ]+"),
    re.compile(r"[^_/\-]*[_/\-]+|[^_/\-]+"),
    re.compile(r"."),
)
_MAX_TEXT_LENGTH = 400
_MAX_CHARACTERS_PER_LINE = 100
_UNITS_PER_EM = text_to_path.FONT_SCALE
_POINTS_PER_INCH = 72
_FIXED_POINT_SCALE = 65536  # FreeType gives advances in 16.16 fixed point
_SIDE_BEARING_WIDTH = 0.1  # in font sizes; a shaped text's measured width excludes it
_REGULAR_WEIGHT = 400
_font_lock = threading.Lock()  # matplotlib's font lists are not thread-safe

fontManager.addfont(_REGULAR_FONT_FILE)
fontManager.addfont(_BOLD_FONT_FILE)
# A missing glyph is drawn as a box, which makes the warning redundant.
warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from", module=r"matplotlib|dtviewer")


def sanitize_text(text: str) -> str:
    """Replace each unprintable character of `text` with a space."""
    return _UNPRINTABLE.sub(" ", text)


def replace_no_break_spaces(text: str) -> str:
    """Return the line `text` as it is drawn. Carlito has no such glyph, and a fallback font is many times slower."""
    return text.replace("\xa0", " ")


def measure_width(text: str, size: float = DEFAULT_SIZE, *, bold: bool = False) -> float:
    """Return the width of `text` at font size `size`, in points."""
    return _measure_advance(text, bold=bold) * size


def elide_text(text: str, max_width: float, size: float = DEFAULT_SIZE, *, bold: bool = False) -> str:
    """Shorten `text` to one line of `max_width`.

    The middle is elided, as long names often differ only at their ends.
    """
    text = _truncate_and_sanitize(text)
    kept_length = len(text)
    shortened = text
    while kept_length:
        width = measure_width(shortened, size, bold=bold)
        if not width > max_width:
            break
        kept_length = max(0, min(kept_length - 1, int(kept_length * max_width / width)))
        suffix_length = kept_length // 3
        shortened = f"{text[: kept_length - suffix_length]}…{text[len(text) - suffix_length :]}"
    return shortened


@lru_cache(maxsize=50_000)
def wrap_text(
    text: str,
    max_width: float,
    size: float = DEFAULT_SIZE,
    *,
    bold: bool = False,
    max_lines: int = 4,
    is_list: bool = False,
) -> tuple[str, ...]:
    """Wrap `text` to `max_width`, eliding what exceeds `max_lines`.

    With `is_list`, breaks between list items are preferred.
    """
    text = _truncate_and_sanitize(text, max(_MAX_TEXT_LENGTH, _MAX_CHARACTERS_PER_LINE * max_lines))
    if measure_width(text, size, bold=bold) <= max_width:
        return (text,)
    lines = [""]
    pieces = [text]
    patterns = _BREAK_PATTERNS if is_list else _BREAK_PATTERNS[1:]
    for pattern in patterns:
        split_pieces = []
        for piece in pieces:
            if measure_width(piece.rstrip(), size, bold=bold) <= max_width:
                split_pieces.append(piece)
            else:
                split_pieces.extend(pattern.findall(piece))
        pieces = split_pieces
    for piece in pieces:
        if lines[-1] and measure_width((lines[-1] + piece).rstrip(), size, bold=bold) > max_width:
            lines.append("")
        lines[-1] += piece
    if len(lines) > max_lines:
        lines[max_lines - 1 :] = [elide_text("".join(lines[max_lines - 1 :]), max_width, size, bold=bold)]
    return tuple(line.strip() for line in lines)


def join_into_lines(parts: Sequence[str], separator: str, max_width: float, size: float = DEFAULT_SIZE) -> list[str]:
    """Join `parts` with `separator` into lines of `max_width`, breaking only between parts."""
    lines: list[str] = []
    for part in parts:
        if lines and measure_width(lines[-1] + separator + part, size) <= max_width:
            lines[-1] += separator + part
        else:
            lines.append(part)
    return lines


@lru_cache(maxsize=20_000)
@isolate_settings()
def get_text_path(text: str, *, bold: bool) -> Path:
    """Return the outline of `text` at font size 1, with y upwards from the baseline."""
    text = replace_no_break_spaces(text)
    if not is_simple_text(text):
        return _shape_text(text, bold=bold)[0]
    glyphs = [_shape_text(character, bold=bold) for character in text or " "]
    vertices = np.concatenate([path.vertices for path, _ in glyphs])
    starts = np.cumsum([0.0, *(advance for _, advance in glyphs[:-1])])
    vertices[:, 0] += np.repeat(starts, [len(path) for path, _ in glyphs])
    path_codes = np.concatenate([np.asarray(path.codes) for path, _ in glyphs])
    return Path(vertices, path_codes)


def is_simple_text(text: str) -> bool:
    """Return whether `text` needs neither shaping nor a fallback font."""
    return text.isascii() or (not _NEEDS_SHAPING.search(text) and not any(map(_find_fallback_family, text)))


@isolate_settings()
def get_font_properties(text: str, size: float, *, bold: bool) -> FontProperties:
    """Return Carlito's font properties, with the fallback families that `text` needs."""
    families = dict.fromkeys(["Carlito", *filter(None, map(_find_fallback_family, text))])
    weight = "bold" if bold else "normal"
    if len(families) == 1:  # the other names are for programs that read an SVG
        return FontProperties(
            family=["Carlito", "Calibri", "sans-serif"], fname=_get_font_file(bold=bold), size=size, weight=weight
        )
    return FontProperties(family=list(families), size=size, weight=weight)


def _get_font_file(*, bold: bool) -> pathlib.Path:
    return _BOLD_FONT_FILE if bold else _REGULAR_FONT_FILE


def _truncate_and_sanitize(text: str, max_length: int = _MAX_TEXT_LENGTH) -> str:
    if len(text) > max_length:
        half = max_length // 2
        text = f"{text[:half]}…{text[-half:]}"
    return sanitize_text(text)


@lru_cache(maxsize=100_000)
def _measure_advance(text: str, *, bold: bool) -> float:
    """Return the advance width of `text` at font size 1."""
    text = replace_no_break_spaces(sanitize_text(text))
    if is_simple_text(text):
        return sum([_measure_character_advance(character, bold=bold) for character in text])
    return _measure_shaped_advance(text, bold=bold)


@cache
@isolate_settings()
def _measure_character_advance(character: str, *, bold: bool) -> float:
    font = get_font(_get_font_file(bold=bold))
    font.set_size(_UNITS_PER_EM, _POINTS_PER_INCH)
    return font.load_char(ord(character)).linearHoriAdvance / _FIXED_POINT_SCALE / _UNITS_PER_EM


@isolate_settings()
def _measure_shaped_advance(text: str, *, bold: bool) -> float:
    with _font_lock:
        width, _, _ = text_to_path.get_text_width_height_descent(
            isolate_rtl_text(text), get_font_properties(text, 1, bold=bold), ismath=False
        )
    return width + _SIDE_BEARING_WIDTH


@lru_cache(maxsize=5_000)
@isolate_settings()
def _shape_text(text: str, *, bold: bool) -> tuple[Path, float]:
    """Return the outline and the advance width of `text` at font size 1."""
    with _font_lock:
        vertices, codes = text_to_path.get_text_path(get_font_properties(text, 1, bold=bold), isolate_rtl_text(text))
    path = Path(np.array(vertices).reshape(-1, 2) / _UNITS_PER_EM, np.array(codes, Path.code_type))
    return path, _measure_advance(text, bold=bold)


@cache
@isolate_settings()
def _find_fallback_family(character: str) -> str:
    """Return a family that has `character`, or "" if Carlito has it or no font does.

    matplotlib falls back only on the families that it is given.
    """
    for name, file in _list_installed_fonts():
        with suppress(OSError, RuntimeError):  # uninstalled since matplotlib listed it
            if get_font(file).get_char_index(ord(character)):
                return name
    return ""


@cache
def _list_installed_fonts() -> list[tuple[str, str]]:
    """Return (family, file) pairs in search order. Carlito is first, with an empty family name."""
    regular_fonts = {
        font.name: font.fname
        for font in fontManager.ttflist
        if font.style == "normal" and font.weight == _REGULAR_WEIGHT
    }
    names = *_PREFERRED_FALLBACK_FAMILIES, *sorted(regular_fonts, key=lambda name: ("Sans" not in name, name))
    return [
        ("", str(_REGULAR_FONT_FILE)),
        *((name, regular_fonts[name]) for name in names if name in regular_fonts and "Last Resort" not in name),
    ]
