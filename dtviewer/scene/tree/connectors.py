"""The style of a slide's connectors. Unlike a link, a connector is one curve or line from card to card."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.scene.shapes import Box, Link, Scene

_MIN_CURVE_SPAN_POINTS = 29.0  # LibreOffice draws a shorter curved connector with a loop
_SAMPLE_COUNT = 60  # of points on each half of a connector
_BORDER_TOLERANCE = 1.0  # a connector may touch a card's border


def choose_connector_styles(scenes: Sequence[Scene]) -> list[Scene]:
    """Return `scenes` with links that a deck can draw.

    If any curve is too short, all become straight. A scene on which one would then pass under a card gets elbows.
    """
    has_short_curve = any(_is_short_curve(link) for scene in scenes for link in scene.links)
    styled_scenes = []
    for scene in scenes:
        links = list(scene.links)
        if has_short_curve:
            links = [link.with_straight_path() if link.path_style == "curve" else link for link in links]
        if _has_card_crossing(scene, links):
            links = [_convert_to_elbow(link) for link in scene.links]
        styled_scenes.append(replace(scene, links=links))
    return styled_scenes


def _is_short_curve(link: Link) -> bool:
    axis = 0 if link.is_horizontal else 1
    return link.path_style == "curve" and link.end[axis] - link.start[axis] < _MIN_CURVE_SPAN_POINTS


def _has_card_crossing(scene: Scene, links: Sequence[Link]) -> bool:
    """Return whether the connector for any of `links` passes under a card or an edge label of `scene`."""
    connectors = [_sample_connector(link) for link in links if link.path_style != "elbow"]
    if not connectors:
        return False
    points = np.vstack(connectors)
    for drawing, x, y, scale in scene.items:
        for shape in drawing.shapes:
            if not isinstance(shape, Box) or shape.role not in ("card", "label"):
                continue
            rect = shape.rect.with_transform(x, y, scale).with_margin(-_BORDER_TOLERANCE)
            is_within_bounds = (points > (rect.x, rect.y)) & (points < (rect.right, rect.bottom))
            if is_within_bounds.all(axis=1).any():
                return True
    return False


def _sample_connector(link: Link) -> Floats:
    """Return points on the connector that stands for `link`, shape (point_count, 2)."""
    start = np.array(link.start)
    end = np.array(link.end)
    if link.path_style == "straight":
        return np.linspace(start, end, 2 * _SAMPLE_COUNT)
    # Each half of DrawingML's curvedConnector3 is a cubic Bézier curve from one end to the middle of the bend.
    middle = np.add(link.first_bend, link.second_bend) / 2
    depth_axis = np.array([1.0, 0.0] if link.is_horizontal else [0.0, 1.0])
    fractions = np.linspace(0, 1, _SAMPLE_COUNT)[:, np.newaxis]
    complements = 1 - fractions
    halves = []
    for endpoint in (start, end):
        span = middle - endpoint
        first_control = endpoint + span * depth_axis / 2
        second_control = middle - span * (1 - depth_axis) / 2
        halves.append(
            complements**3 * endpoint
            + 3 * complements**2 * fractions * first_control
            + 3 * complements * fractions**2 * second_control
            + fractions**3 * middle
        )
    return np.vstack(halves)


def _convert_to_elbow(link: Link) -> Link:
    """Return `link` with its crosswise segment midway between its bends, which is clear of every card."""
    middle_x, middle_y = (np.add(link.first_bend, link.second_bend) / 2).tolist()
    if link.is_horizontal:
        first_bend = middle_x, link.start[1]
        second_bend = middle_x, link.end[1]
    else:
        first_bend = link.start[0], middle_y
        second_bend = link.end[0], middle_y
    return link._replace(first_bend=first_bend, second_bend=second_bend, path_style="elbow")
