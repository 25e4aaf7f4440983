"""Reloading the source file and replacing it with another."""

import pandas as pd
import pytest
from PySide6.QtWidgets import QMessageBox

from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.gui_actions import SIZES_CSV
from tests.helpers.gui_driver import write_csv


def test_reload_keeps_settings(app, tmp_path):
    path = write_csv(tmp_path, "x,y / 1,a / 2,a / 8,b / 9,b")
    app.drop_file(path)
    app.set_setting("criterion", "Gini")
    write_csv(tmp_path, "x,y / 1,a / 2,a / 4,a / 8,b / 9,b", path.name)
    app.trigger_command("reload")
    assert app.fitted_model.training.resolved_config.criterion == "gini"
    assert format_edge_label(app.fitted_model.tree, 1) == "≤ 6"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "expected_target", "expected_texts"),
    [
        ("sold,x,z", "sold", ["no longer has the target “y”, so “sold” is the target now"]),
        ("sold,w,z", "sold", ["“sold” is the target now", "“x” as “w”"]),
        ("x,z,w", "w", ["no longer has the target “y”, so “w” is the target now", "now also has “w”"]),
    ],
)
def test_reload_reports_changed_columns(app, tmp_path, header, expected_target, expected_texts):
    rows = "a,1,p / a,2,q / b,8,p / b,9,q"
    app.drop_file(write_csv(tmp_path, f"y,x,z / {rows}"))
    app.set_setting("target", "y")
    write_csv(tmp_path, f"{header} / {rows}")
    app.trigger_command("reload")
    assert app.fitted_model.training.config.target == expected_target
    assert all(any(text in notice for notice in app.notice_texts) for text in expected_texts)


@pytest.mark.slow
def test_node_filter_applies_to_replacement_data(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    app.set_setting("algorithm", "ID3")
    app.click_node("Sunny")
    app.trigger_command("keep node")
    assert app.fitted_model.tree.get_weight(0) == 5
    assert app.get_card_titles()[0] == "Humidity?"
    frame = app.session.frame
    pd.concat([frame, frame]).drop(columns="Temperature").assign(Wind=1).to_csv(tmp_path / "next.csv", index=False)
    dialog_stub.open_path = tmp_path / "next.csv"
    app.trigger_command("replace")
    assert app.fitted_model.tree.get_weight(0) == 10
    assert app.fitted_model.training.resolved_config.algorithm == "id3"
    assert "The file no longer has “Temperature”." in app.notice_texts
    frame.drop(columns="Outlook").to_csv(tmp_path / "next.csv", index=False)
    app.trigger_command("replace")
    assert "no longer applies" in app.notice_texts[0]
    app.trigger_command("undo")
    app.trigger_command("undo")
    assert app.fitted_model.tree.get_weight(0) == 5
    assert app.file_actions.source.name == "weather.csv"


def test_declined_or_invalid_replacement_keeps_document(sizes_app, dialog_stub, tmp_path):
    sizes_app.edit_cell(0, 1, "99")
    document = sizes_app.session.document
    dialog_stub.response = QMessageBox.StandardButton.No
    for text in (SIZES_CSV + " / S,1,p,a", "<html> / </html>"):
        dialog_stub.open_path = write_csv(tmp_path, text, "next.csv")
        sizes_app.trigger_command("replace")
        assert sizes_app.session.document is document
    assert len(dialog_stub.prompts) == 1
    assert "HTML" in sizes_app.notice_texts[0]
