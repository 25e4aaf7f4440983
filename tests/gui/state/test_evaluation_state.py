"""Evaluation on a test file, and split stability."""

import pytest

from tests.helpers.gui_driver import write_csv
from tests.helpers.models import create_random_frame
from tests.helpers.scene_checks import list_scene_texts


def test_evaluation_on_test_file_replaces_cross_validation(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    panel = app.open_view("validation")
    dialog_stub.open_path = write_csv(
        tmp_path, "Windy,Humidity,Outlook,Play / True,High,Overcast,Yes / True,High,Sunny,Yes"
    )
    app.click_widget(panel.test_file_button)
    assert "Test accuracy 50%" in app.summary_text
    dialog_stub.open_path = write_csv(tmp_path, "Outlook,Play / Sunny,Yes", "short.csv")
    app.click_widget(panel.test_file_button)
    assert "Humidity" in app.notice_texts[0]
    assert "fold cross-validation" in app.summary_text


@pytest.mark.slow
def test_overlap_with_test_file_is_reported_after_reload(app, dialog_stub, tmp_path):
    frame = create_random_frame(0, 300).round(3)
    dialog_stub.open_path = tmp_path / "test.csv"
    frame[:200].to_csv(tmp_path / "train.csv", index=False)
    frame[190:].to_csv(dialog_stub.open_path, index=False)
    app.drop_file(tmp_path / "train.csv")
    app.click_widget(app.open_view("validation").test_file_button)
    assert any(notice.startswith("10 of the 110 rows in test.csv are also") for notice in app.notice_texts)
    frame.to_csv(tmp_path / "train.csv", index=False)
    app.trigger_command("reload")
    assert any(notice.startswith("110 of the 110 rows") for notice in app.notice_texts)


@pytest.mark.slow
def test_splits_show_fold_agreement(buyers_app):
    buyers_app.trigger_command("fold counts")
    assert "10/10" in list_scene_texts(buyers_app.canvas.overlay)
    assert buyers_app.canvas.get_extra_tooltip_lines(0)[0] == "10 of the 10 folds' trees have this split."
    buyers_app.set_setting("size", 12)
    assert buyers_app.evaluation_state.unstable_splits
