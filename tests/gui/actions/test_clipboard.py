"""Copying rows and scores as tables."""

from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication

from tests.helpers.gui_driver import write_csv


def test_copied_rows_escape_formulas(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "x,y / -1.5,=1+1 / 2,b"))
    app.window.activateWindow()
    app.click_cell(app.table_pane.view, 0)
    app.table_pane.view.setFocus()
    app.trigger_command("copy focused")
    assert QApplication.clipboard().text().splitlines() == ["x\ty", "-1.5\t'=1+1"]


def test_copied_scores_use_displayed_precision_and_locale(app, tmp_path, request):
    app.drop_file(write_csv(tmp_path, "=a<b>,y\np,yes\np,yes\nq,no\nq,no\n"))
    app.trigger_command("decimals 2")
    app.trigger_view_action("criteria", "table")
    assert QApplication.clipboard().text().splitlines()[1] == "'=a<b>\t0.00\t1.00\t1.00\t1.00\t0.50"
    assert "a&lt;b&gt;</td>" in QApplication.clipboard().mimeData().html()
    request.addfinalizer(partial(QLocale.setDefault, QLocale()))
    QLocale.setDefault(QLocale("de_DE"))
    app.trigger_view_action("criteria", "table")
    assert QApplication.clipboard().text().splitlines()[1].endswith("\t1,00\t0,50")
