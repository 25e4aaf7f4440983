"""The status toast."""

import pytest


@pytest.mark.parametrize("text", ["Saved", "Exported " + "/a long directory name" * 20])
def test_message_fits_in_window_unclipped(app, text):
    status_bar = app.window.status_bar
    status_bar.show_message(text)
    label = status_bar.message_label
    assert app.window.rect().contains(status_bar.geometry())
    assert status_bar.rect().contains(label.geometry())
    assert label.height() >= label.heightForWidth(label.width())
