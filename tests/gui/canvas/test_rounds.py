"""Going through the rounds of a boosted model, on Li Hang's two examples."""

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import dtviewer
from dtviewer.export.contents import BOOSTING_CURVE, DECISION_BOUNDARY
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.views.registry import VIEWS
from dtviewer.progress import Progress
from dtviewer.scene.theme import THEMES
from tests.helpers.gui_driver import LEFT_BUTTON
from tests.helpers.models import load_sample_frame
from tests.helpers.scene_checks import list_scene_texts

pytestmark = pytest.mark.slow


def open_fitted_model(app, directory, frame, target, **settings):
    dtviewer.fit(frame, target, **settings).save(directory / "boosted.dtree")
    app.drop_file(directory / "boosted.dtree")
    return app


@pytest.fixture
def adaboost_app(app, tmp_path):
    frame = pd.DataFrame({"x": range(10), "y": ["yes" if sign == "+" else "no" for sign in "+++---+++-"]})
    return open_fitted_model(app, tmp_path, frame, "y", ensemble="adaboost", trees=3)


@pytest.fixture
def residuals_app(app, tmp_path):
    frame = pd.DataFrame({"x": range(1, 11), "y": [5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05]})
    return open_fitted_model(app, tmp_path, frame, "y", ensemble="boosting", trees=6, max_depth=1, learning_rate=1)


def get_heading_text(app):
    heading = app.tree_pane.round_heading
    return f"{heading.title_label.text()}: {heading.subtitle_label.text()}"


def press_slider_key(app, key):
    QTest.keyClick(app.tree_pane.footer.round_controls.slider, key)
    app.wait_until_idle()


def test_adaboost_round_shows_its_error_alpha_and_row_weights(adaboost_app):
    app = adaboost_app
    assert get_heading_text(app) == "Round 1 of 3: Weighted error 0.3000 · α 0.4236"
    press_slider_key(app, Qt.Key.Key_Right)
    assert get_heading_text(app) == "Round 2 of 3: Weighted error 0.2143 · α 0.6496"
    assert app.table_pane.model.round_figures.format_row(3) == ["0.714", "0.0714", "wrong"]
    assert app.table_pane.model.round_figures.format_row(6) == ["1.667", "0.1667", ""]
    assert app.gain_panel.stats_label.text().startswith("Weight 10")


def test_gradient_boosting_round_shows_its_residuals_and_squared_error(residuals_app):
    app = residuals_app
    assert get_heading_text(app) == "Round 1 of 6: Squared error so far 1.930"
    press_slider_key(app, Qt.Key.Key_Right)
    assert app.table_pane.model.round_figures.format_row(0) == ["6.24", "−0.68", "5.72"]
    assert app.get_card_titles() == ["x?", "adds −0.513", "adds +0.22"]
    derivation_texts = list_scene_texts(app.get_panel("derivation").chart.scene)
    assert any("(−0.6767 + 0.5133)²" in text for text in derivation_texts)
    press_slider_key(app, Qt.Key.Key_End)
    assert get_heading_text(app) == "Round 6 of 6: Squared error so far 0.172"


def test_round_grown_on_sample_says_so_and_marks_other_rows(residuals_app):
    app = residuals_app
    app.session.update_settings("Sample size", sample=0.6)
    app.wait_until_idle()
    assert get_heading_text(app) == "Round 1 of 6: Fitted to the residuals of y, on a sample of 60%"
    assert [app.table_pane.model.get_row_status(row) for row in range(10)].count("not drawn") == 4


def test_going_to_round_keeps_evaluation_and_starts_no_validation(residuals_app):
    app = residuals_app
    evaluation = app.evaluation_state.evaluation
    summary_text = app.summary_text
    started_kinds = set()
    app.session.jobs.changed.connect(lambda: started_kinds.update(job.kind for job in app.session.jobs.running_jobs))
    model_signals = []
    app.session.model_settled.connect(lambda: model_signals.append("settled"))
    press_slider_key(app, Qt.Key.Key_End)
    assert JobKind.FIT_MODEL in started_kinds
    assert JobKind.EVALUATE_MODEL not in started_kinds
    assert not model_signals
    assert app.evaluation_state.evaluation is evaluation
    assert app.summary_text == summary_text


def test_round_requested_during_fit_still_gets_evaluation(residuals_app):
    app = residuals_app
    app.set_setting("trees", 5, wait=False)
    press_slider_key(app, Qt.Key.Key_Right)
    assert get_heading_text(app).startswith("Round 2 of 5")
    assert app.evaluation_state.evaluation


def test_boundary_shows_whole_model_until_user_goes_to_round(adaboost_app):
    app = adaboost_app
    panel = app.open_view("decision boundary")
    assert panel.chart.chart.title == "Decision boundary on x, after 3 rounds"
    app.trigger_command("next round")
    assert panel.chart.chart.title == "Decision boundary on x, after round 2 of 3"
    assert panel.rounds_box.currentText() == "So far: round 2 of 3"
    assert app.build_exportable(DECISION_BOUNDARY).title == "Decision boundary on x, after 3 rounds"


def test_click_on_docked_curve_goes_to_round_and_undo_returns(residuals_app):
    app = residuals_app
    app.view_manager.dock_view(VIEWS["boosting"])
    app.wait_until_idle()
    chart = app.get_panel("boosting").chart
    region = next(region for region in chart.scene.hit_regions if region.key == 4)
    QTest.mouseClick(chart, LEFT_BUTTON, pos=chart.map_from_scene(region.rect.centre).toPoint())
    app.wait_until_idle()
    assert app.tree_pane.footer.round_controls.slider.value() == 4
    assert "| round 4" in list_scene_texts(chart.scene)
    exported_chart = app.build_exportable(BOOSTING_CURVE)
    assert "| round 4" not in list_scene_texts(exported_chart.draw((640, 400), THEMES["light"]))
    assert 10 * exported_chart.build_frame(Progress())["training_rmse"][6] ** 2 == pytest.approx(0.172, abs=5e-4)
    app.trigger_command("undo")
    assert app.tree_pane.footer.round_controls.slider.value() == 1


def test_presentation_keys_choose_round_and_class(app, tmp_path):
    frame = load_sample_frame("penguins").iloc[::12]
    open_fitted_model(app, tmp_path, frame, "species", ensemble="boosting", trees=3, max_depth=1, cv_folds=2)
    app.trigger_command("present")
    for key in (Qt.Key.Key_Plus, Qt.Key.Key_C):
        QTest.keyClick(app.canvas, key)
        app.wait_until_idle()
    assert app.fitted_model.member_index == 4
    assert app.presentation.view.heading.text() == "Gradient boosting: round 2 of 3"
    assert app.fitted_model.target.labels[1] in app.presentation.view.caption.text()


def test_settings_and_score_name_rounds(residuals_app):
    app = residuals_app
    assert app.get_setting_field("trees").accessibleName() == "Rounds"
    assert not app.get_setting_field("pruning").isEnabled()
    app.set_setting("trees", 0)
    round_count = app.fitted_model.ensemble.round_count
    assert f"Rounds {round_count} chosen by validation" in app.summary_text
    assert app.get_setting_field("trees").text() == f"auto ({round_count})"
