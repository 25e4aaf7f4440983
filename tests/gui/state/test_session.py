"""Refitting: cancellation and failures."""

import sys

import pytest

from dtviewer.data.source_table import ColumnType
from dtviewer.model.tree.serialize import serialize_tree
from dtviewer.progress import CancelledError
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.gui_driver import wait_until, write_csv


class CustomBaseException(BaseException):
    pass


def test_unsupported_target_is_explained_and_can_be_changed(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "x,y,when / 1,a,2024-01-05 / 2,a,2024-02-20 / 3,b,2024-03-25"))
    assert app.notice_texts == ["The target was inferred to be “y”."]
    app.set_setting("target", "when")
    assert "holds dates" in app.canvas.placeholder_text
    assert app.table_pane.model.rowCount() == 3
    app.set_setting("target", "y")
    assert app.get_card_titles() == ["x?", "a", "b"]


@pytest.mark.slow
def test_cancelled_fit_can_be_undone_or_restarted(app, noise_path):
    app.drop_file(noise_path, wait=False)
    wait_until(lambda: app.window.workspace and app.session.history)
    app.set_setting("max_depth", 2, wait=False)
    app.set_setting("pruning", "None")
    shallow_model = app.fitted_model
    app.trigger_command("direction right")
    app.set_setting("max_depth", -1, wait=False)
    app.trigger_command("cancel")
    assert app.fitted_model is None
    assert app.canvas.tree_scene is None
    assert "Stopped" in app.canvas.placeholder_text
    assert app.session.document.config["max_depth"] is None
    assert app.session.display_options.direction == "right"
    app.click_notice_action("Undo Maximum depth")
    assert serialize_tree(app.fitted_model.tree, format_edge_label) == serialize_tree(
        shallow_model.tree, format_edge_label
    )
    app.set_setting("max_depth", -1, wait=False)
    app.trigger_command("cancel")
    app.click_notice_action("Grow the tree")
    assert app.fitted_model.tree.leaf_count > 10_000
    assert len(app.get_card_titles()) < 80


@pytest.mark.slow
def test_cancel_keeps_cell_edits(app, noise_path):
    app.drop_file(noise_path)
    for row in range(3):
        app.edit_cell(row, 0, "7", wait=False)
    app.column_actions.set_column_type("b", ColumnType.CATEGORY)
    app.trigger_command("cancel", wait=False)
    wait_until(lambda: app.session.document.pipeline.steps)
    app.trigger_command("cancel")
    assert [app.get_cell_text(row, 0) for row in range(3)] == ["7"] * 3
    assert app.table_pane.model.frame["a"][:3].tolist() == [7] * 3
    assert app.window.isWindowModified()


@pytest.mark.slow
@pytest.mark.parametrize(
    "exception_type", [CustomBaseException, SystemExit, CancelledError, MemoryError, RecursionError]
)
def test_any_fit_exception_ends_job_with_message(app, monkeypatch, exception_type):
    def raise_exception(*_):
        raise exception_type

    app.open_sample("weather")
    monkeypatch.setattr(sys, "excepthook", lambda *_: None)
    monkeypatch.setattr(type(app.session.fit_pipeline), "fit", raise_exception)
    app.set_setting("max_depth", 1, wait=False)
    wait_until(lambda: app.tree_controller.is_idle, timeout=5)
    assert app.fitted_model is None
    assert app.canvas.placeholder_text.endswith(".")
