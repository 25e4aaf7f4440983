"""The welcome screen."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollArea

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.gui.common.preferences import Preferences
from dtviewer.storage.project import PROJECT_SUFFIX
from tests.helpers.gui_driver import LEFT_BUTTON, NO_MODIFIERS, wait_until, write_csv
from tests.sample_thumbnails import build_thumbnails


def show_recent_files(app, paths):
    """Store `paths` as another window would, show the welcome screen again, and return its rows by path."""
    for path in paths:
        Preferences().add_recent_file(path)
    app.window.hide()
    app.window.show()
    wait_until(lambda: not app.window.jobs.running_jobs)
    return app.window.welcome_page.recent_file_list.rows


def test_thumbnails_show_current_default_trees():
    stored_thumbnails = {
        path: path.read_text(encoding="utf-8") for path in (RESOURCES_DIRECTORY / "thumbnails").iterdir()
    }
    assert stored_thumbnails == build_thumbnails(), "run python -m tests.sample_thumbnails"


def test_sample_card_opens_by_keyboard(app):
    QTest.keyClick(app.window.welcome_page.sample_gallery.cards[0], Qt.Key.Key_Return)
    app.wait_until_idle()
    assert app.get_card_titles()[0] == "Outlook?"


def test_recent_files_are_current_and_described(app, tmp_path):
    table_path = write_csv(tmp_path, "x,y / 1,a / 2,b")
    project_path = tmp_path / f"study{PROJECT_SUFFIX}"
    project_path.touch()
    missing_path = tmp_path / "moved.csv"
    rows = show_recent_files(app, [table_path, project_path, missing_path])
    assert list(rows) == [missing_path, project_path, table_path]
    assert rows[project_path].accessibleDescription().startswith("Project · ")
    assert rows[missing_path].accessibleDescription().startswith("Not found · ")
    assert not rows[missing_path].isEnabled()
    assert not app.notice_texts
    missing_path.touch()
    rows = show_recent_files(app, [])
    assert rows[missing_path].isEnabled()
    app.click_widget(rows[table_path])
    assert app.session.document.table.path == table_path


def test_full_page_fits_small_window(open_window):
    app = open_window((1024, 700))
    show_recent_files(app, [Path(f"{'long name ' * 20}{index}.csv") for index in range(8)])
    QApplication.processEvents()
    scroll_area = app.window.welcome_page.findChild(QScrollArea)
    assert scroll_area.widget().size() == scroll_area.viewport().size()
    assert app.window.size().toTuple() == (1024, 700)


def test_drop_area_is_highlighted_only_during_drag(app, tmp_path):
    drop_area = app.window.welcome_page.drop_area
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(tmp_path / "table.csv")])
    enter_event = QDragEnterEvent(QPointF(600, 300), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIERS)
    QApplication.sendEvent(app.window.windowHandle(), enter_event)
    assert drop_area.is_highlighted
    QApplication.sendEvent(app.window.windowHandle(), QDragLeaveEvent())
    assert not drop_area.is_highlighted
    app.drop_file(tmp_path / "table.csv")
    assert not drop_area.is_highlighted
    assert app.window.welcome_page.isAncestorOf(app.window.banner)
    assert "table.csv" in app.notice_texts[0]
