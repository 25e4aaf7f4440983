"""The bar on a node's card: its class distribution, or its mean and standard deviation."""

from collections.abc import Callable, Sequence

from dtviewer.model.tree.tree import Tree
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.cards import BarSegments
from dtviewer.text import node_text

_MIN_SEGMENT_FRACTION = 0.025
_MAX_BAR_SEGMENTS = 15
_MIN_CLASS_WEIGHT = 1e-9
_TRACK_FRACTION = 0.3  # of the border colour, blended into a bar's background
_MIN_BAR_HALF_WIDTH = 0.04


def build_class_bar(tree: Tree, node: int, class_colours: Sequence[str], theme: Theme) -> tuple[BarSegments, str]:
    """Return the class distribution bar of `node`, and the colour of its predicted class.

    The classes beyond the `_MAX_BAR_SEGMENTS` heaviest share one last segment.
    """
    weight = tree.get_weight(node)
    counts = tree.get_class_weights(node).tolist()
    present_codes = [code for code, count in enumerate(counts) if count > _MIN_CLASS_WEIGHT]
    present_codes.sort(key=counts.__getitem__)
    visible_codes = node_text.sort_tree_classes(tree, present_codes[-_MAX_BAR_SEGMENTS:])
    fractions = [counts[code] / weight for code in visible_codes]
    colours = [class_colours[code] for code in visible_codes]
    if len(present_codes) > _MAX_BAR_SEGMENTS:
        fractions.append(1 - sum(fractions))
        colours.append(theme.edge)

    lengths = [max(fraction, _MIN_SEGMENT_FRACTION) for fraction in fractions]
    total_length = sum(lengths)
    start = 0.0
    segments = []
    for length, colour in zip(lengths, colours, strict=True):
        end = start + length / total_length
        segments.append((start, end, colour))
        start = end
    predicted_code = int(tree.predictions[node])
    return tuple(segments), class_colours[predicted_code]


def build_scale_bar(
    tree: Tree,
    node: int,
    mean_range: tuple[float, float],
    get_mean_colour: Callable[[float], str],
    theme: Theme,
    *,
    has_spread: bool = True,
) -> tuple[BarSegments, str]:
    """Return a bar spanning the mean ± one standard deviation of `node`, and the colour of its mean.

    `mean_range` gives the values at the two ends of the track. Without `has_spread`, the bar marks only the mean.
    """
    low, high = mean_range
    span = high - low or 1.0
    mean = float(tree.predictions[node])
    level = min(1.0, max(0.0, (mean - low) / span))
    deviation = node_text.compute_standard_deviation(tree, node) if has_spread else 0.0
    half_width = max(_MIN_BAR_HALF_WIDTH, deviation / span)
    colour = get_mean_colour(mean)
    track_colour = blend_colours(theme.card_fill, theme.border, _TRACK_FRACTION)
    start = max(0.0, level - half_width)
    end = min(1.0, level + half_width)
    segments = ((0.0, 1.0, track_colour), (start, end, colour))
    return segments, colour
