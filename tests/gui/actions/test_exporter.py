"""Exporting, copying and dragging the tree and its charts."""

import pytest
from pptx import Presentation
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dtviewer.export.contents import SUBTREE, VIEWPORT
from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup
from tests.helpers.scene_checks import list_scene_texts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "expected_titles"), [(SUBTREE, ["Windy?"]), (VIEWPORT, ["Outlook?", "Windy?", "Humidity?"])]
)
def test_subtree_or_visible_nodes_can_be_exported(app, content, expected_titles):
    app.open_sample("weather")
    app.double_click_node(app.find_node("Sunny"))
    app.click_node("Rainy")
    pages = app.build_exportable(content).build_pages(PageSetup(), multi_page=False, progress=Progress())
    texts = list_scene_texts(pages[0])
    assert [text for text in texts if text.endswith("?")] == expected_titles
    assert "High" not in texts


def test_export_again_writes_numbered_file(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    dialog_stub.save_path = tmp_path / "tree.svg"
    app.trigger_command("export")
    dialog = app.window.findChild(ExportDialog)
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".svg"))
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    app.wait_until_idle()
    first_svg = dialog_stub.save_path.read_text(encoding="utf-8")
    app.set_setting("max_depth", 1)
    app.trigger_command("export again")
    assert dialog_stub.save_path.read_text(encoding="utf-8") == first_svg
    assert "Humidity?" in first_svg
    assert "Humidity?" not in (tmp_path / "tree-2.svg").read_text(encoding="utf-8")


@pytest.mark.slow
def test_export_again_repeats_latest_export_for_current_model(app, dialog_stub, tmp_path):
    app.open_sample("penguins")
    app.open_view("pruning")
    dialog_stub.save_path = tmp_path / "curve.svg"
    app.trigger_view_action("pruning", "Export")
    dialog = app.window.findChild(ExportDialog)
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".svg"))
    app.click_widget(dialog.export_button)
    app.open_view("segments")
    app.set_setting("size", 3)
    app.trigger_command("export again")
    assert "This tree has 3 leaves." in (tmp_path / "curve-2.svg").read_text(encoding="utf-8")

    app.set_setting("ensemble", "Bagging")
    app.trigger_command("export again")
    assert "pruning curve" in app.notice_texts[0]

    dialog_stub.save_path = tmp_path / "report.pptx"
    app.trigger_command("report")
    app.trigger_command("export again")
    assert Presentation(tmp_path / "report-2.pptx").slides[-1].shapes.title.text == "Method and validation for species"


def test_failed_export_is_reported(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    dialog_stub.save_path = tmp_path / "absent" / "tree.png"
    app.trigger_command("export")
    app.click_widget(app.window.findChild(ExportDialog).export_button)
    assert app.notice_texts == ["Could not write tree.png. Its directory does not exist."]


@pytest.mark.slow
def test_copy_and_drag_provide_same_image(app):
    app.open_sample("weather")
    app.trigger_command("copy")
    clipboard_image = QApplication.clipboard().image()
    drag_data = app.exporter.create_drag_data(*app.tree_exports.get_drag_content())
    assert clipboard_image.size().toTuple() == (1920, 1080)
    assert QImage(drag_data.urls()[0].toLocalFile()).convertToFormat(clipboard_image.format()) == clipboard_image


@pytest.mark.slow
def test_ensemble_copies_and_drags_its_slide(app):
    app.open_sample("penguins")
    app.set_setting("ensemble", "Random forest")
    assert app.tree_exports.get_drag_content() is None  # a job prepares the slide first
    app.wait_until_idle()
    slide, setup = app.tree_exports.get_drag_content()
    assert slide.title.startswith("To predict species, the forest relies most on")
    app.trigger_command("copy")
    clipboard_image = QApplication.clipboard().image()
    drag_data = app.exporter.create_drag_data(slide, setup)
    assert QImage(drag_data.urls()[0].toLocalFile()).convertToFormat(clipboard_image.format()) == clipboard_image


@pytest.mark.slow
def test_lesson_copies_member_on_canvas(app):
    app.open_sample("weather")
    app.set_setting("ensemble", "Random forest")
    tree_slides, _ = app.tree_exports.get_drag_content()
    assert "This is tree 1 of" in tree_slides.slide_text.footnote


@pytest.mark.slow
def test_report_command_writes_slides(app, dialog_stub, tmp_path):
    app.open_sample("penguins")
    dialog_stub.save_path = tmp_path / "report.pptx"
    app.trigger_command("report")
    assert [slide.shapes.title.text for slide in Presentation(dialog_stub.save_path).slides][-3:] == [
        "Confusion matrix",
        "The strongest predictor of species is bill length mm, then flipper length mm",
        "Method and validation for species",
    ]


def test_default_export_is_full_hd_png(app, dialog_stub, tmp_path):
    app.open_sample("gems")
    dialog_stub.save_path = tmp_path / "tree"
    app.trigger_command("export")
    app.click_widget(app.window.findChild(ExportDialog).export_button)
    assert QImage(tmp_path / "tree.png").size().toTuple() == (1920, 1080)
