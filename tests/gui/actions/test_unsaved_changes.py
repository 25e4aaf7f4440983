"""Any difference from the opened or saved document is an unsaved change."""

import pytest
from PySide6.QtWidgets import QMessageBox

from dtviewer.data.source_table import ColumnType, Role
from dtviewer.gui.common.jobs import JobKind
from tests.helpers.gui_actions import apply_manual_windy_split
from tests.helpers.gui_driver import SAMPLES_DIRECTORY, wait_until, write_csv

TABLE_CSV = "size,cost,kind,y / 2,10,p,a / 3,12,q,a / 4,17,p,b / 5,19,q,b"


CHANGES = {
    "remove": lambda app: app.column_actions.remove_columns(["cost"]),
    "retype": lambda app: app.column_actions.set_column_type("size", ColumnType.CATEGORY),
    "leave out": lambda app: app.column_actions.assign_role(["cost"], Role.IGNORED),
    "target": lambda app: app.column_actions.assign_role(["kind"], Role.TARGET),
    "setting": lambda app: app.session.update_settings("Costs", costs={"a": 3}),
    "display option": lambda app: app.session.update_display_options("Direction", direction="right"),
}


@pytest.fixture
def source_path(app, tmp_path):
    path = write_csv(tmp_path, TABLE_CSV)
    app.drop_file(path)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_closing_prompts_after_any_change(app, dialog_stub, source_path, change):
    dialog_stub.response = QMessageBox.StandardButton.Cancel
    CHANGES[change](app)
    app.wait_until_idle()
    assert app.window.isWindowModified()
    assert not app.window.close()
    assert dialog_stub.prompts == ["Save the changes to table?"]


def test_undo_clears_modified_flag(app, source_path):
    CHANGES["remove"](app)
    app.wait_until_idle()
    app.trigger_command("undo")
    assert not app.window.isWindowModified()


def test_reloading_unmodified_table_leaves_it_unmodified(app, source_path, tmp_path):
    write_csv(tmp_path, TABLE_CSV + " / 6,20,p,b")
    app.trigger_command("reload")
    assert app.fitted_model.tree.get_weight(0) == 5
    assert not app.window.isWindowModified()


def test_reloading_keeps_modified_flag(app, source_path):
    CHANGES["remove"](app)
    app.wait_until_idle()
    app.trigger_command("reload")
    assert app.window.isWindowModified()


def test_selection_alone_does_not_prompt(app, dialog_stub):
    app.open_sample("weather")
    app.click_node("Sunny")
    app.open_sample("gems")
    assert app.window.close()
    assert dialog_stub.prompts == []


@pytest.mark.slow
def test_manual_split_is_kept_until_save_succeeds(app, dialog_stub, tmp_path):
    dialog_stub.response = QMessageBox.StandardButton.Cancel
    apply_manual_windy_split(app)
    app.drop_file(SAMPLES_DIRECTORY / "gems.csv")
    assert not app.window.close()
    assert len(dialog_stub.prompts) == 2
    assert app.get_card_titles()[0] == "Windy?"

    dialog_stub.response = QMessageBox.StandardButton.Save
    dialog_stub.save_path = tmp_path / "absent" / "work.dtree"
    app.drop_file(SAMPLES_DIRECTORY / "gems.csv")
    assert "Could not write" in app.notice_texts[0]
    assert app.get_card_titles()[0] == "Windy?"

    dialog_stub.save_path = tmp_path / "work.dtree"
    app.window.close()
    wait_until(lambda: not app.window.isVisible())
    assert dialog_stub.save_path.exists()


@pytest.mark.slow
def test_edit_during_file_read_prompts(app, dialog_stub, noise_path):
    dialog_stub.response = QMessageBox.StandardButton.Cancel
    app.open_sample("weather")
    app.drop_file(noise_path, wait=False)
    wait_until(lambda: app.window.jobs.has_running_job(JobKind.OPEN_DOCUMENT))
    app.type_in_cell(0, 0, "Fog")
    app.wait_until_idle()
    assert len(dialog_stub.prompts) == 1
    assert app.get_cell_text(0, 0) == "Fog"
