"""Queries on scenes, and the layout invariants of every page."""

import numpy as np

from dtviewer.export.vector import iter_scene_texts
from dtviewer.scene.shapes import Box, Rect

TOLERANCE = 0.6


def list_scene_texts(scene):
    """Return the string of each text shape in `scene`."""
    return [text.text for text in iter_scene_texts(scene)]


def join_page_texts(pages):
    """Return all the text of the scenes in `pages`, joined by spaces."""
    return " ".join(text for page in pages for text in list_scene_texts(page))


def find_boxes(scene, *roles):
    """Return `(box, rect)` for each box that has one of `roles`, with `rect` in scene coordinates."""
    return [
        (shape, shape.rect.with_transform(x, y, scale))
        for drawing, x, y, scale in scene.items
        for shape in drawing.shapes
        if isinstance(shape, Box) and shape.role in roles
    ]


def list_box_lines(scene, role):
    """Return the lines of text of each box that has `role`."""
    return [[line.text for line in box.lines] for box, _ in find_boxes(scene, role)]


def is_inside(inner, outer):
    """Return whether the rectangle `outer` contains `inner`, within `TOLERANCE`."""
    bounds = outer.with_margin(TOLERANCE)
    return bounds.contains(inner.x, inner.y) and bounds.contains(inner.right, inner.bottom)


def find_overlaps(rects):
    """Return the index pairs of the `rects` that still intersect when each is inset by `TOLERANCE`."""
    inset_edges = [
        (rect.x + TOLERANCE, rect.y + TOLERANCE, rect.right - TOLERANCE, rect.bottom - TOLERANCE) for rect in rects
    ]
    left, top, right, bottom = np.array(inset_edges).reshape(-1, 4).T
    overlaps_in_x = (left[:, None] < right) & (left < right[:, None])
    overlaps_in_y = (top[:, None] < bottom) & (top < bottom[:, None])
    return np.argwhere(np.triu(overlaps_in_x & overlaps_in_y, 1)).tolist()


def sample_link_points(link):
    """Return points on the two end segments and the middle segment of `link`, shape (75, 2)."""
    t = np.linspace(0.02, 0.98, 25)[:, None]
    start, first_bend, second_bend, end = map(np.array, link[:4])
    middle_fractions = t
    if link.path_style == "curve":
        # The two components of the cubic Bézier curve, relative to the direction in which the tree grows.
        across = 3 * t**2 - 2 * t**3
        along = 1.65 * t * (1 - t) ** 2 + 1.35 * t**2 * (1 - t) + t**3
        middle_fractions = np.hstack([along, across] if link.is_horizontal else [across, along])
    return np.vstack(
        [
            start + (first_bend - start) * t,
            first_bend + (second_bend - first_bend) * middle_fractions,
            second_bend + (end - second_bend) * t,
        ]
    )


def assert_valid_layout(scene, min_font_size=14):
    """Assert that nothing in `scene` overlaps or is clipped, and that no text is smaller than `min_font_size`."""
    page_rect = Rect(0, 0, scene.width, scene.height)
    texts = list(iter_scene_texts(scene))
    boxes = find_boxes(scene, "card", "label")
    for text in texts:
        assert text.size >= min_font_size - 1e-6, text
        assert is_inside(text.rect, page_rect), text
    text_overlaps = find_overlaps([text.rect for text in texts])
    assert text_overlaps == [], [texts[index] for index in text_overlaps[0]]
    assert find_overlaps([rect for _, rect in boxes]) == []
    for box, rect in boxes:
        assert is_inside(rect, page_rect), box
        assert all(is_inside(line.rect, box.rect) for line in box.lines), box
    if scene.links:
        link_points = np.vstack([sample_link_points(link) for link in scene.links])
        for box, rect in boxes:
            interior = rect.with_margin(-TOLERANCE)
            is_within_bounds = (link_points > interior[:2]) & (link_points < (interior.right, interior.bottom))
            assert not is_within_bounds.all(axis=1).any(), box
