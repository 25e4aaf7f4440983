"""The built-in manual."""

import re

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QApplication

from dtviewer.directories import DOCS_DIRECTORY


def test_manual_links_resolve():
    for page in DOCS_DIRECTORY.glob("*.md"):
        for link in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (DOCS_DIRECTORY / link).exists(), (page.name, link)


def test_clicking_link_opens_page(app):
    app.trigger_command("manual", wait=False)
    app.window.manual_dialog.browser.anchorClicked.emit(QUrl("window.md"))
    assert app.window.manual_dialog.browser.toPlainText().startswith("The window")


@pytest.mark.parametrize("name", ["window.md", "commands.md"])
def test_images_and_tables_fit_resized_dialog(app, name):
    app.window.show_manual_page(name)
    dialog = app.window.manual_dialog
    dialog.resize(640, 500)
    QApplication.processEvents()
    assert dialog.browser.document().size().width() <= dialog.browser.viewport().width() < 640
