"""The derivation and the candidate splits of the selected node."""

import pytest

from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.datasets import create_branches_frame
from tests.helpers.gui_actions import click_region_at_index
from tests.helpers.gui_driver import write_csv
from tests.helpers.scene_checks import list_scene_texts


def test_clicking_score_shows_derivation(app):
    app.open_sample("weather")
    app.click_cell(app.gain_panel.view, 2, app.gain_panel.model.score_names.index("gain_ratio") + 1)
    assert {"Split information", "Gain ratio", "0.1518"} <= set(
        list_scene_texts(app.get_panel("derivation").chart.scene)
    )


def test_adjusted_gain_explains_choice_until_selection_is_raw(app, tmp_path):
    app.drop_file(write_csv(tmp_path, create_branches_frame().to_csv(index=False)))
    scores = app.gain_panel.model.to_frame().set_index("Attribute")
    assert scores["Adjusted gain"].idxmax() == "member"
    assert scores["Gini gain"].idxmax() == "branch"
    assert "penalised for its 40 categories" in app.gain_panel.explanation_label.text()
    app.click_attribute("branch")
    assert {"Selection penalty", "Adjusted gain"} <= set(list_scene_texts(app.open_view("derivation").chart.scene))
    app.set_setting("selection", "Raw gain")
    assert app.fitted_model.tree.get_split(0).column.name == "branch"
    assert "Adjusted gain" not in app.gain_panel.model.to_frame()
    app.trigger_command("undo")
    assert app.fitted_model.tree.get_split(0).column.name == "member"


def test_numeric_split_shows_candidate_thresholds(app):
    app.open_sample("penguins")
    assert {"≤ 206", "Gini gain at each threshold"} <= set(
        list_scene_texts(app.open_view("candidate splits").chart.scene)
    )


@pytest.mark.slow
def test_clicking_candidate_threshold_applies_it(app):
    app.open_sample("loans")
    app.set_setting("algorithm", "CART")
    app.click_attribute("Income")
    panel = app.open_view("candidate splits")
    assert {"≤ 97.5", "0.3000"} <= set(list_scene_texts(panel.chart.scene))
    click_region_at_index(app, panel, 2)
    assert format_edge_label(app.fitted_model.tree, 1) == "≤ 80"
