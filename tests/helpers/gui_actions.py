"""Input tables and multi-step user actions shared by the GUI tests. `app` is a `gui_driver.Driver`."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.progress import Progress
from dtviewer.storage.project import open_project
from tests.helpers.gui_driver import LEFT_BUTTON, write_csv

SIZES_CSV = "size,cost,kind,y / " + " / ".join(
    f"{'SML'[row % 3]},{row * 7 % 30 + 1},{'pq'[row % 2]},{'ab'[row % 3 == 1]}" for row in range(30)
)


def write_parity_csv(directory):
    """Write the truth table of 6-bit parity to `directory` and return its path."""
    rows = " / ".join(",".join([*f"{row:06b}", str(row.bit_count() % 2)]) for row in range(64))
    return write_csv(directory, f"a,b,c,d,e,f,y / {rows}")


def read_saved_cells(path):
    """Return the cell edits of the project at `path`."""
    return dict(open_project(path, Progress()).edits.cells)


def apply_manual_windy_split(app):
    """Open the weather sample and split its root on Windy."""
    app.open_sample("weather")
    app.click_attribute("Windy")
    app.click_widget(app.gain_panel.split_button)


def press_keys(app, *keys):
    """Send each of `keys` to the focused widget."""
    for key in keys:
        app.activate_window()
        QTest.keyClick(QApplication.focusWidget(), key)
        app.wait_until_idle()


def click_region(view, key):
    """Click the hit region of the scene view `view` that has `key`."""
    region = next(region for region in view.scene.hit_regions if region.key == key)
    QTest.mouseClick(view, LEFT_BUTTON, pos=view.map_from_scene(region.rect.centre).toPoint())


def click_region_at_index(app, panel, index):
    """Click the keyed hit region at `index` in the chart of `panel`, and return its key."""
    region = [region for region in panel.chart.scene.hit_regions if region.key is not None][index]
    QTest.mouseClick(panel.chart, LEFT_BUTTON, pos=panel.chart.map_from_scene(region.rect.centre).toPoint())
    app.wait_until_idle()
    return region.key


def find_visible_dialog(app, dialog_type=QDialog):
    """Return the first visible dialog of `dialog_type`."""
    return next(dialog for dialog in app.window.findChildren(dialog_type) if dialog.isVisible())


def open_export_dialog(app, suffix=None):
    """Open and return the export dialog, selecting the format `suffix` if given."""
    app.trigger_command("export")
    dialog = find_visible_dialog(app, ExportDialog)
    if suffix:
        dialog.format_box.setCurrentIndex(dialog.format_box.findData(suffix))
        app.wait_until_idle()
    return dialog


def submit_form(app, form):
    """Accept the dialog `form` and wait for the result."""
    form.button_box.accepted.emit()
    app.wait_until_idle()


def trigger_column_action(app, column_name, label):
    """Trigger the column menu's action with `label`. Return the dialog that it opens, or None."""
    menu = app.table_pane.create_column_menu(app.table_pane.model.column_names.index(column_name))
    action = next(action for action in menu.actions() if action.text().replace("&", "") == label)
    assert action.isEnabled()
    action.trigger()
    app.wait_until_idle()
    return find_visible_dialog(app) if label.endswith("…") else None


def get_column_caption(app, column_name):
    """Return the type and role caption in the header of `column_name`."""
    return app.table_pane.header.format_caption(app.table_pane.model.column_names.index(column_name))


def assert_change_is_undoable_and_saved(app, dialog_stub, directory):
    """Assert that the last change can be undone and redone, and survives saving to `directory` and reopening."""
    expected_document = app.session.document
    app.trigger_command("undo")
    assert app.session.document != expected_document
    app.trigger_command("redo")
    expected_summary = app.summary_text
    expected_titles = app.get_card_titles()
    dialog_stub.save_path = directory / "p.dtree"
    app.trigger_command("save")
    app.drop_file(dialog_stub.save_path)
    assert app.session.document.config == expected_document.config
    assert app.session.document.edits == expected_document.edits
    assert app.summary_text == expected_summary
    assert app.get_card_titles() == expected_titles
