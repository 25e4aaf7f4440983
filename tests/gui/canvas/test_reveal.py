"""Working the calculation in front of a class, one key press at a time, in the window and in a presentation."""

import pytest
from PySide6.QtCore import Qt

from dtviewer.gui.views.panel import TREE_UNFINISHED_MESSAGE
from dtviewer.gui.views.registry import VIEWS
from dtviewer.scene.tree.node_content import NodeRef
from dtviewer.text.lecture_notation import Notation
from tests.helpers.gui_actions import press_keys
from tests.helpers.scene_checks import list_scene_texts

Key = Qt.Key
pytestmark = pytest.mark.slow


def start_reveal(app, sample="weather", step_count=0):
    app.open_sample(sample)
    app.trigger_command("hide answer")
    press_keys(app, *[Key.Key_PageDown] * step_count)


def get_caption(app):
    return app.tree_pane.step_bar.caption.text()


def list_gains(app):
    return [scores[1] for scores in app.get_split_scores().values()]


def get_chart_text(panel):
    return " ".join(list_scene_texts(panel.chart.scene))


def record_screen(app):
    """Return the texts of the window that a step can change."""
    derivation = app.get_panel("derivation")
    derivation_text = get_chart_text(derivation) if derivation.isVisible() else ""
    stats_text = app.gain_panel.stats_label.text()
    return get_caption(app), app.get_split_scores(), stats_text, derivation_text, app.get_card_titles()


def test_each_key_press_reveals_one_step(app):
    start_reveal(app)
    derivation = app.get_panel("derivation")
    assert get_caption(app) == "Step 1 of 3: which attribute?"
    assert app.gain_panel.stats_label.text() == "14 rows · entropy ?"
    assert not derivation.isVisible()
    press_keys(app, Key.Key_PageDown)
    assert app.gain_panel.stats_label.text() == "14 rows · entropy 0.9403"
    assert get_chart_text(derivation).endswith("0.9403")
    assert list_gains(app) == ["?"] * 4

    gains = ["0.2467", "0.0292", "0.1518", "0.0481"]
    for count, name in enumerate(["Outlook", "Temperature", "Humidity", "Windy"], 1):
        press_keys(app, Key.Key_PageDown)
        assert get_caption(app) == f"Step 1 of 3: the information gain of {name}"
        assert list_gains(app) == gains[:count] + ["?"] * (4 - count)
        assert get_chart_text(derivation).endswith(gains[count - 1])
        cell_texts = [app.get_cell_text(row, count - 1) for row in range(14)]
        assert cell_texts == sorted(cell_texts)
        tooltip = app.canvas.get_tooltip_at(app.canvas.tree_scene.get_body_rect(NodeRef(0)).centre)
        assert "Outlook" not in " ".join([app.gain_panel.explanation_label.text(), tooltip, *app.get_card_titles()])
    press_keys(app, Key.Key_PageDown)
    assert get_caption(app) == "Step 1 of 3: split on Outlook"
    assert app.gain_panel.explanation_label.text().startswith("Outlook")
    press_keys(app, Key.Key_PageDown)
    assert get_caption(app) == "Step 2 of 3: which attribute?"


@pytest.mark.parametrize(
    ("sample", "settings"),
    [
        ("gems", {"criterion": "gain_ratio"}),
        ("loans", {"algorithm": "cart"}),
        ("hitters", {}),
        ("penguins", {"algorithm": "chaid"}),
        ("penguins", {"algorithm": "ctree"}),
        ("weather", {"ensemble": "forest"}),
        ("weather", {"ensemble": "boosting"}),
        ("weather", {"ensemble": "adaboost"}),
    ],
)
def test_stepping_back_hides_exactly_one_step(app, sample, settings):
    app.open_sample(sample)
    app.session.update_settings("Settings", **settings)
    app.wait_until_idle()
    app.trigger_command("hide answer")
    screens = [record_screen(app)]
    while app.tree_controller.current_step < 2 and app.tree_controller.is_tree_unfinished:
        press_keys(app, Key.Key_PageDown)
        screens.append(record_screen(app))
        assert screens[-1][0] != screens[-2][0]
        assert screens[-1][3] or screens[-1][0].endswith("which attribute?")
    assert len(screens) > 3
    for expected_screen in reversed(screens[:-1]):
        press_keys(app, Key.Key_PageUp)
        assert record_screen(app) == expected_screen


def test_earlier_calculation_does_not_flash_while_the_next_is_built(app):
    start_reveal(app)
    app.trigger_command("step forward", wait=False)
    assert app.get_panel("derivation").isVisible()
    assert "Outlook" not in get_chart_text(app.get_panel("derivation"))


def test_key_presses_that_outrun_the_scoring_are_kept(app):
    start_reveal(app)
    for _ in range(10):
        app.trigger_command("step forward", wait=False)
    app.wait_until_idle()
    assert get_caption(app) == "Step 2 of 3: the information gain of Humidity"
    app.open_page("rules")
    for _ in range(5):
        app.trigger_command("step back")
    app.open_page("tree")
    assert get_caption(app) == "Step 1 of 3: the information gain of Windy"


def test_nothing_around_the_scores_gives_away_the_winner(app):
    start_reveal(app, "gems", 2)
    model = app.gain_panel.model
    assert not model.has_best_score(0, "gain")
    assert model.max_scores["gain_ratio"] == model.get_candidate(0).get_score("gain_ratio")
    assert app.tree_pane.footer.leaf_count_label.text() == "?"
    assert not app.gain_panel.edit_button.isEnabled()
    for menu in (app.manual_split_controller.split_menu, app.tree_pane.find_menu):
        menu.aboutToShow.emit()
        assert not any(character.isdigit() for action in menu.actions() for character in action.text())
    assert not app.open_view("criteria").isVisible()
    assert app.open_view("impurity").chart.chart.caption.startswith("At the root, if split on species")
    app.click_attribute("rebel")
    assert app.selection.worked_column_name == "species"


def test_candidate_splits_do_not_mark_the_hidden_split(app):
    app.open_sample("hitters")
    assert "candidate split" not in get_chart_text(app.open_view("distribution"))
    app.trigger_command("hide answer")
    press_keys(app, Key.Key_PageDown, Key.Key_PageDown)
    assert "candidate split" in get_chart_text(app.get_panel("distribution"))


def test_manual_split_is_revealed_and_undo_hides_the_learners_split(app):
    start_reveal(app, step_count=3)
    app.click_widget(app.gain_panel.split_button)
    assert get_caption(app).endswith("split on Temperature")
    app.trigger_command("undo")
    assert get_caption(app) == "Step 1 of 3: which attribute?"
    assert list_gains(app) == ["?"] * 4


def test_changed_setting_hides_a_split_that_differs(app):
    start_reveal(app, "gems", 6)
    assert get_caption(app).endswith("split on species")
    app.session.update_settings("Criterion", criterion="gain_ratio")
    app.wait_until_idle()
    assert get_caption(app).endswith("which attribute?")
    assert app.get_card_titles() == ["?"]


def test_practice_ends_the_reveal(app):
    start_reveal(app, step_count=3)
    app.trigger_command("practise")
    assert app.tree_controller.current_step is None
    assert list_gains(app) == ["?"] * 4


@pytest.mark.parametrize("size", [(1024, 700), (1366, 768), (1920, 1080)])
def test_presentation_shows_the_rows_beside_the_calculation(app, size):
    app.open_sample("weather")
    press_keys(app, Key.Key_F11)
    app.window.setGeometry(0, 0, *size)
    view = app.presentation.view
    press_keys(app, Key.Key_H, Key.Key_Left)
    assert view.heading.text() == "Step 1 of 3: which attribute?"
    assert not any(character.isdigit() for character in get_chart_text(view.side_panel))
    press_keys(app, Key.Key_Space, Key.Key_Right, Key.Key_4)
    assert view.caption.text().endswith("Gain so far: Outlook 0.2467")
    assert list_scene_texts(view.rows_panel.chart.scene)[4::3] == ["Overcast"] * 4 + ["Rainy"] * 5 + ["Sunny"] * 5
    assert get_chart_text(view.side_panel).endswith("0.2467")
    for chart in (view.rows_panel.chart, view.side_panel.chart):
        assert chart.isVisible()
        assert chart.camera.zoom >= 0.7 * size[1] / 540
        assert chart.scene.height * chart.camera.zoom <= chart.height()
    press_keys(app, Key.Key_End)
    assert not view.rows_panel.isVisible()
    assert not view.side_panel.isVisible()


def test_calculation_follows_the_notation(app):
    start_reveal(app, step_count=2)
    app.selection.set_notation(Notation(gain="ig", counts="signed"))
    app.wait_until_idle()
    assert app.gain_panel.model.get_heading("gain") == "IG"
    assert "IG(S, Outlook)" in get_chart_text(app.get_panel("derivation"))
    press_keys(app, Key.Key_F11)
    assert "[2+, 3−]" in get_chart_text(app.presentation.view.side_panel)
    assert "IG so far" in app.presentation.view.caption.text()


def test_presented_rules_follow_the_steps(app):
    app.open_sample("weather")
    app.view_manager.dock_view(VIEWS["segments"])
    press_keys(app, Key.Key_F11, Key.Key_Right)
    side_panel = app.presentation.view.side_panel
    assert "Outlook" not in get_chart_text(side_panel)
    press_keys(app, Key.Key_Right)
    assert "Outlook" in get_chart_text(side_panel)
    assert "Windy" not in get_chart_text(side_panel)
    press_keys(app, Key.Key_Right, Key.Key_Escape)
    rules = app.get_panel("segments")
    assert rules.rules_model.rowCount() == 4
    assert "The tree so far" in rules.caption.text()
    nodes = set()
    for row in range(4):
        app.click_cell(rules.table, row, 1)
        nodes.add(app.selection.node)
    assert {app.find_node("Sunny"), app.find_node("Rainy", "True")} <= nodes


def test_presented_evaluation_waits_for_the_last_step(app):
    app.open_sample("weather")
    app.view_manager.dock_view(VIEWS["accuracy"])
    press_keys(app, Key.Key_F11, Key.Key_Right, Key.Key_Right)
    side_panel = app.presentation.view.side_panel
    assert side_panel.chart.placeholder_text == TREE_UNFINISHED_MESSAGE
    press_keys(app, Key.Key_Right, Key.Key_Right)
    assert get_chart_text(side_panel)


def test_decision_boundary_names_no_hidden_split(app):
    start_reveal(app)
    app.view_manager.dock_view(VIEWS["decision boundary"])
    app.wait_until_idle()
    chart = app.get_panel("decision boundary").chart.chart
    assert chart.title == "Decision boundary on Outlook and Temperature"
    assert "Humidity" not in chart.caption
    assert "Windy" not in chart.caption
