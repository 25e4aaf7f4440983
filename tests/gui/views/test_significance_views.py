"""CHAID and ctree in the window."""

import numpy as np
import pytest

from tests.helpers.models import create_random_frame
from tests.helpers.scene_checks import list_scene_texts

pytestmark = pytest.mark.slow


def test_chaid_shows_its_test_on_nodes_in_gain_panel_and_in_calculation(app):
    app.open_sample("penguins")
    app.set_setting("algorithm", "CHAID")
    assert any(text.startswith("χ² = ") and text.endswith("p < 0.001") for text in list_scene_texts(app.canvas.scene))
    app.click_attribute("island")
    assert app.get_split_scores()["island"][1:] == ["300", "4", "1.4×10⁻⁶³"]
    assert {"Biscoe", "124", "299.550"} <= set(list_scene_texts(app.open_view("derivation").chart.scene))
    app.click_attribute("body mass g")
    assert "Merged with" in list_scene_texts(app.open_view("derivation").chart.scene)


def test_manual_split_is_tested_without_adjustment(app):
    app.open_sample("penguins")
    app.set_setting("algorithm", "CHAID")
    app.manual_split_controller.apply_edit("split", "body_mass_g", (3500.0, 4500.0), ())
    app.wait_until_idle()
    assert "was chosen manually; CHAID would select" in app.gain_panel.explanation_label.text()
    assert "chosen manually" in " ".join(list_scene_texts(app.open_view("derivation").chart.scene))


@pytest.mark.parametrize("algorithm", ["CHAID", "ctree"])
def test_notes_lead_from_small_table_to_tree(app, algorithm):
    app.open_sample("weather")
    app.set_setting("algorithm", algorithm)
    assert app.fitted_model.tree.leaf_count == 1
    app.click_notice_action("Use 4 and 2")
    app.click_notice_action("Use the level 0.1" if algorithm == "CHAID" else "Use the level 0.5")
    assert app.fitted_model.tree.leaf_count > 1
    app.trigger_command("undo")
    assert app.fitted_model.tree.leaf_count == 1


def test_pending_split_hides_its_test(app):
    app.open_sample("penguins")
    app.set_setting("algorithm", "ctree")
    root_scene = app.canvas.tree_scene.build_partial_scene(())
    assert not [text for text in list_scene_texts(root_scene) if "χ²" in text]


def test_slider_offers_sizes_whose_splits_change_no_prediction(app, tmp_path):
    frame = create_random_frame(0, 1500, 0)
    frame["y"] = np.where((frame["y"] > 2) & (frame.index % 4 == 0), "bad", "good")
    frame.to_csv(tmp_path / "rare.csv", index=False)
    app.drop_file(tmp_path / "rare.csv")
    app.set_setting("algorithm", "CHAID")
    leaf_count = app.fitted_model.tree.leaf_count
    assert len(set(app.fitted_model.tree.predictions)) == 1
    app.pruning_state.request_size(1)
    app.wait_until_idle()
    assert 1 < app.fitted_model.tree.leaf_count < leaf_count
