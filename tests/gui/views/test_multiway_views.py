"""The views of a split with several thresholds or groups."""

import pytest

from tests.helpers.scene_checks import list_scene_texts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("attribute", "thresholds", "groups", "summary"),
    [
        ("flipper_length_mm", (190.0, 206.0), (), "at 190, 206"),
        ("island", (), (("Dream",), ("Biscoe",)), "Dream | Biscoe | Torgersen"),
    ],
)
def test_panels_show_multiway_split(app, attribute, thresholds, groups, summary):
    app.open_sample("penguins")
    app.manual_split_controller.apply_edit("split", attribute, thresholds, groups)
    app.wait_until_idle()
    model = app.gain_panel.model
    assert f"{summary}" in map(model.describe_candidate, range(model.rowCount()))
    derivation_panel = app.open_view("derivation")
    assert f"{app.fitted_model.tree.get_gain(0):.4f}" in list_scene_texts(derivation_panel.chart.scene)
    for view_id in ("candidate splits", "decision boundary"):
        assert list_scene_texts(app.open_view(view_id).chart.scene)
