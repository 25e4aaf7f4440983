"""Colour themes, and the colours of classes and scales. Any other series takes the accent or a grey of its theme."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from dtviewer.data.encoding.class_order import compute_class_ranks

if TYPE_CHECKING:  # the window needs its colours before pandas has loaded
    from dtviewer.data.encoding.column import Column

# Blue and orange mean below and above the overall figure, and with two classes the other and the positive class.
BELOW_COLOUR = "#2b7bba"
ABOVE_COLOUR = "#e8892b"
# After Okabe and Ito's colours, then Paul Tol's, both chosen to stay apart for colour-blind readers.
PALETTE = (
    *(BELOW_COLOUR, ABOVE_COLOUR, "#009e73", "#cc79a7", "#56b4e9", "#b8431a", "#d9cb2a"),
    *("#5b49b5", "#999933", "#a8326e", "#44aa99", "#117733", "#aa4499", "#8c6d4f", "#8a8a8a"),
)
_SCALE_STOPS = ("#1f68a6", "#6aa5d4", "#b0ada9", "#f0a560", "#d06a10")  # evenly spaced, from low to high
_MAX_SHADED_NUMERIC_CLASSES = 7  # more numeric labels are usually codes, such as digits, which need distinct hues


@dataclass(frozen=True, eq=False)
class Theme:
    """The hex colours of a scene. An empty `background` is transparent."""

    background: str
    card_fill: str
    border: str
    foreground: str
    muted_foreground: str
    edge: str
    label_fill: str
    grid: str
    accent: str
    is_greyscale: bool = False


_MAX_DARK_LUMINANCE = 0.2
_LUMINANCE_WEIGHTS = (0.2126, 0.7152, 0.0722)  # red, green and blue
_GAMMA = 2.2
_CYCLE_WHITE_FRACTIONS = (0.0, 0.45, 0.2)  # each repeat of the palette is lightened differently

_LIGHT_THEME = Theme(
    background="#ffffff",
    card_fill="#ffffff",
    border="#9aa5b1",
    foreground="#1b2430",
    muted_foreground="#525e6b",
    edge="#b4bec9",
    label_fill="#eef1f5",
    grid="#e4e8ed",
    accent="#6d3fd1",
)
THEMES = {
    "light": _LIGHT_THEME,
    "dark": Theme(
        background="#1b1f26",
        card_fill="#272d37",
        border="#6b7787",
        foreground="#f0f3f7",
        muted_foreground="#b6c0cc",
        edge="#566171",
        label_fill="#353d4a",
        grid="#333a46",
        accent="#b99cff",
    ),
    "greyscale": Theme(
        background="#ffffff",
        card_fill="#ffffff",
        border="#8c8c8c",
        foreground="#111111",
        muted_foreground="#4d4d4d",
        edge="#b3b3b3",
        label_fill="#efefef",
        grid="#e3e3e3",
        accent="#000000",
        is_greyscale=True,
    ),
    "transparent": replace(_LIGHT_THEME, background=""),
}


def get_class_colours(
    target: "Column", positive_class: int | None, custom_colours: Mapping[str, str], theme: Theme
) -> list[str]:
    """Return the colour of each class of `target`, by class code.

    Ordered classes take shades of the scale. Otherwise `positive_class`, unless it is None, takes `ABOVE_COLOUR`.
    `custom_colours`, by label, replace the defaults in every theme but greyscale.
    """
    labels = target.labels
    ranks = compute_class_ranks(target)
    if ranks and len(labels) > 2 and (target.is_ordered or len(labels) <= _MAX_SHADED_NUMERIC_CLASSES):
        scale_colours = [get_scale_colour(rank / (len(labels) - 1), theme) for rank in ranks]
        if theme.is_greyscale:
            return scale_colours
        return [custom_colours.get(label, colour) for label, colour in zip(labels, scale_colours, strict=True)]
    if theme.is_greyscale:
        sorted_codes = sorted(range(len(labels)), key=lambda code: code != positive_class)
        max_rank = max(1, len(labels) - 1)
        greys = {code: get_scale_colour(1 - rank / max_rank, theme) for rank, code in enumerate(sorted_codes)}
        return [greys[code] for code in range(len(labels))]

    colours = {label: custom_colours[label] for label in labels if label in custom_colours}
    reserved_colours = []
    if positive_class is not None:
        # Editing the table pins the default colours, which must still follow a change of the positive class.
        if len(labels) == 2 and set(colours.values()) == {BELOW_COLOUR, ABOVE_COLOUR}:
            colours = {}
        if ABOVE_COLOUR not in colours.values():
            colours.setdefault(labels[positive_class], ABOVE_COLOUR)
        if len(labels) > 2:  # the scale's blue stands for all the other classes together
            reserved_colours.append(BELOW_COLOUR)
    reserved_colours += colours.values()
    unused_colours = [colour for colour in PALETTE if colour not in reserved_colours] or PALETTE
    for rank, label in enumerate([label for label in labels if label not in colours]):
        cycle, index = divmod(rank, len(unused_colours))
        white_fraction = _CYCLE_WHITE_FRACTIONS[cycle % len(_CYCLE_WHITE_FRACTIONS)]
        colours[label] = blend_colours(unused_colours[index], "#ffffff", white_fraction)
    return [colours[label] for label in labels]


def get_scale_colour(fraction: float, theme: Theme) -> str:
    """Return the solid colour at `fraction` of the diverging scale: 0 is blue, 0.5 is grey and 1 is orange."""
    if theme.is_greyscale:
        return blend_colours("#d4d4d4", "#262626", fraction)
    position = fraction * (len(_SCALE_STOPS) - 1)
    index = min(int(position), len(_SCALE_STOPS) - 2)
    return blend_colours(_SCALE_STOPS[index], _SCALE_STOPS[index + 1], position - index)


def get_mean_colour(mean: float, overall_mean: float, mean_range: tuple[float, float], theme: Theme) -> str:
    """Return the solid colour of `mean`, on a scale that spans `mean_range` and is grey at `overall_mean`."""
    low, high = mean_range
    span = high - overall_mean if mean > overall_mean else overall_mean - low
    level = (mean - overall_mean) / span if span > 0 else 0.0
    clipped_level = min(1.0, max(-1.0, level))
    return get_scale_colour(round((clipped_level + 1) / 2, 2), theme)


@lru_cache(maxsize=4096)
def blend_colours(colour: str, other_colour: str, fraction: float) -> str:
    """Interpolate linearly from `colour` (`fraction` 0) to `other_colour` (`fraction` 1)."""
    channel_pairs = zip(bytes.fromhex(colour[1:7]), bytes.fromhex(other_colour[1:7]), strict=True)
    channels = [round(start + (end - start) * fraction) for start, end in channel_pairs]
    return "#" + bytes(channels).hex()


def get_contrasting_colour(fill: str) -> str:
    """Return near-black or white, whichever is more legible on `fill`."""
    linear_channels = ((channel / 255) ** _GAMMA for channel in bytes.fromhex(fill[1:7]))
    luminance = sum(channel * weight for channel, weight in zip(linear_channels, _LUMINANCE_WEIGHTS, strict=True))
    return "#10161e" if luminance > _MAX_DARK_LUMINANCE else "#ffffff"
