"""The stored keys and values. released_preferences.ini was written by the last release."""

import json
import shutil
from dataclasses import fields
from pathlib import Path

import pytest
from PySide6.QtCore import QSettings

from dtviewer.directories import get_state_directory
from dtviewer.gui.common.export_options import ExportOptions, parse_export_options, serialize_export_options
from dtviewer.gui.common.preferences import Appearance, Preferences
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.text.lecture_notation import Notation
from tests.helpers.gui_actions import find_visible_dialog, open_export_dialog

RELEASED_PATH = Path(__file__).with_name("released_preferences.ini")
RELEASED_EXPORT_OPTIONS = ExportOptions(
    choice_id="subtree",
    suffix=".svg",
    setup=PageSetup(
        shape="4:3",
        theme="greyscale",
        dpi=216,
        min_font=12,
        title="",
        legend=False,
        every_attribute=True,
        table="loans",
    ),
)


@pytest.fixture
def preferences_path(open_window):
    """The path of preferences.ini, in the empty state directory that `open_window` selects."""
    get_state_directory().mkdir(parents=True)
    return get_state_directory() / "preferences.ini"


def read_stored_values(path):
    settings = QSettings(str(path), QSettings.Format.IniFormat)
    return {key: settings.value(key) for key in settings.allKeys()}


def test_released_preferences_are_read(preferences_path):
    shutil.copy(RELEASED_PATH, preferences_path)
    preferences = Preferences()
    assert preferences.appearance is Appearance.DARK
    assert preferences.text_size == 115
    assert preferences.decimals == 2
    assert not preferences.is_animation_enabled
    assert not preferences.window_geometry.isEmpty()
    assert preferences.last_directory == Path("/data")
    assert preferences.recent_files == [Path("/data/week 1.dtree"), Path("/data/loans.csv")]
    assert preferences.export_options == RELEASED_EXPORT_OPTIONS


def test_preferences_are_written_as_released(preferences_path):
    preferences = Preferences()
    preferences.appearance = Appearance.DARK
    preferences.text_size = 115
    preferences.decimals = 2
    preferences.is_animation_enabled = False
    preferences.export_options = RELEASED_EXPORT_OPTIONS
    stored_values = read_stored_values(preferences_path)
    expected_values = read_stored_values(RELEASED_PATH)
    for key in ("appearance", "text size", "decimals", "motion"):
        assert stored_values[key] == expected_values[key]
    expected_record = json.loads(expected_values["export"])
    expected_record["setup"]["dialect"] = None  # added since the release
    expected_record["setup"]["style"] = None
    expected_record["setup"]["ranges"] = True
    expected_record["setup"]["build_up"] = True
    assert json.loads(stored_values["export"]) == expected_record


def test_export_dialog_selects_released_content(preferences_path, open_window):
    lines = RELEASED_PATH.read_text().splitlines()
    export_line = next(line for line in lines if line.startswith("export="))
    preferences_path.write_text(f"[General]\n{export_line}\n")
    app = open_window()
    app.open_sample("weather")
    app.click_node("Sunny")
    dialog = open_export_dialog(app)
    assert dialog.content_box.currentText() == "Selected subtree"
    assert dialog.options == RELEASED_EXPORT_OPTIONS


def test_course_dialog_selects_released_topic(preferences_path, open_window):
    settings = QSettings(str(preferences_path), QSettings.Format.IniFormat)
    settings.setValue("export", json.dumps({"what": "Gain ratio", "suffix": ".png", "setup": {}}))
    settings.sync()
    app = open_window()
    app.trigger_command("course")
    assert find_visible_dialog(app).content_box.currentText() == "Gain ratio"


def test_every_page_setup_field_is_stored():
    record = json.loads(serialize_export_options(ExportOptions()))
    assert len(record["setup"]) + len(fields(Notation)) == len(fields(PageSetup))  # the notation has keys of its own


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"what": [], "suffix": ".png", "setup": {}}',
        '{"what": "A report", "suffix": ".pdf", "setup": 3}',
        '{"what": "A report", "suffix": ".pdf", "setup": {"dpi": 0}}',
        '{"what": "A report", "suffix": ".pdf", "setup": {"unknown": 1}}',
    ],
)
def test_invalid_export_options_read_as_defaults(text):
    assert parse_export_options(text) == ExportOptions()


def test_export_dialog_uses_stored_notation(preferences_path, open_window):
    notation = Notation(gain="ig", counts="signed")
    Preferences().notation = notation
    app = open_window()
    app.open_sample("weather")
    assert open_export_dialog(app).options.setup.notation == notation
