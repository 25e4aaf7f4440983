"""The transition from one tree to the next."""

import numpy as np
import pytest
from PySide6.QtTest import QTest


def test_animation_interpolates_and_yields_to_input(app):
    app.open_sample("weather")
    animation = app.canvas.animation
    initial_states = app.canvas.node_states
    animation.setDuration(60_000)
    app.set_setting("max_depth", 1)
    final_states = app.canvas.node_states
    for time_ms, states in ((0, initial_states), (59_999, final_states)):
        animation.setCurrentTime(time_ms)
        centres = [card.rect.centre for card in animation.current_frame.items if card.scale > 0.01]
        assert np.allclose(np.sort(centres, 0), np.sort([state.card.rect.centre for state in states.values()], 0))
    animation.setCurrentTime(10_000)
    assert len(animation.current_frame.items) == len(initial_states)
    app.click_node("Rainy")
    assert app.selection.node == app.find_node("Rainy")
    assert animation.current_frame is None


@pytest.mark.slow
def test_motion_command_disables_animation(app):
    app.open_sample("weather")
    animation = app.canvas.animation
    animation.setDuration(60_000)
    app.set_setting("max_depth", 1)
    app.trigger_command("motion")
    QTest.qWait(300)
    app.trigger_command("undo")
    assert animation.current_frame is None
    assert len(app.get_card_titles()) == 8
