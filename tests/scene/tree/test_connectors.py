"""A deck's connectors pass under no card."""

import pytest

from dtviewer.scene.shapes import Box, Link, Rect, Scene
from dtviewer.scene.tree.connectors import choose_connector_styles
from tests.helpers.scene_checks import assert_valid_layout


def create_scene(neighbour_height):
    """Return a scene with a link from a card 40 high, which passes a neighbour of `neighbour_height`."""
    neighbour = Box(Rect(70, 0, 80, neighbour_height), role="card")
    link = Link(
        start=(30, 40),
        first_bend=(30, neighbour_height),
        second_bend=(300, neighbour_height + 20),
        end=(300, neighbour_height + 20),
        is_horizontal=False,
        width=1.0,
        colour="#000000",
        dashed=False,
        source_index=0,
        target_index=0,
    )
    return Scene(400, 200, Scene.from_shapes([neighbour], 400, 200).items, links=[link])


@pytest.mark.parametrize(("neighbour_height", "expected_style"), [(40, "straight"), (48, "elbow"), (90, "elbow")])
def test_connector_avoids_taller_neighbour(neighbour_height, expected_style):
    (scene,) = choose_connector_styles([create_scene(neighbour_height)])
    assert scene.links[0].path_style == expected_style
    assert_valid_layout(scene)
