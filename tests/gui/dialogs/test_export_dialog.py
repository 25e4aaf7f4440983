"""The export dialog: slide text, SQL and LaTeX."""

import pytest
from PySide6.QtWidgets import QApplication

from dtviewer.export.writers import tex
from dtviewer.gui.actions.exporter import to_module_name
from dtviewer.gui.dialogs.export_dialog import ExportDialog
from tests.helpers.gui_actions import open_export_dialog
from tests.helpers.scene_checks import list_scene_texts


@pytest.mark.slow
def test_edited_title_and_caption_are_saved_in_project(app, open_window, dialog_stub, tmp_path):
    app.open_sample("penguins")
    dialog = open_export_dialog(app)
    assert dialog.title_edit.text().startswith("Species is Gentoo in 95% of cases where flipper length mm")
    assert dialog.caption_edit.text().startswith("Accuracy 9")
    dialog.title_edit.setText("Flippers tell")
    dialog.caption_edit.setText("Mostly right")
    app.wait_until_idle()
    assert list_scene_texts(dialog.pages[0])[:2] == ["Flippers tell", "Mostly right"]
    dialog.reject()
    dialog_stub.save_path = tmp_path / "p.dtree"
    app.trigger_command("save")
    other_app = open_window()
    other_app.drop_file(dialog_stub.save_path)
    dialog = open_export_dialog(other_app)
    assert list_scene_texts(dialog.pages[0])[:2] == ["Flippers tell", "Mostly right"]
    other_app.click_widget(dialog.reset_text_button)
    assert list_scene_texts(dialog.pages[0])[0].startswith("Species is Gentoo")
    dialog.reject()
    assert other_app.session.display_options.title is None


def test_sql_is_previewed_copied_and_saved_with_warning(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    app.set_setting("algorithm", "C4.5")
    dialog = open_export_dialog(app, ".sql")
    dialog.table_name_edit.setText("days")
    app.wait_until_idle()
    app.click_widget(dialog.copy_button)
    # toPlainText would turn the query's no-break spaces into plain ones.
    previewed_text = dialog.text_view.document().toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")
    assert 'FROM "days"' in previewed_text == QApplication.clipboard().text()
    dialog_stub.save_path = tmp_path / "tree.sql"
    app.click_widget(dialog.export_button)
    assert dialog_stub.save_path.read_text(encoding="utf-8") == QApplication.clipboard().text()
    assert any("NULL" in notice for notice in app.notice_texts)


def test_warning_of_paged_format_is_shown_with_its_page(app, monkeypatch):
    monkeypatch.setattr(tex, "write", lambda request, _: request.warnings.append("A glyph is missing."))
    app.open_sample("weather")
    dialog = open_export_dialog(app, ".tex")
    assert dialog.pages
    assert dialog.warning_row.isVisible()
    assert dialog.warning_row.label.text() == "A glyph is missing."
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".png"))
    app.wait_until_idle()
    assert not dialog.warning_row.isVisible()


def test_dialect_choice_changes_preview(app):
    app.open_sample("weather")
    dialog = open_export_dialog(app, ".sql")
    dialog.dialect.setCurrentIndex(dialog.dialect.findData("mysql"))
    app.wait_until_idle()
    assert "FROM `data`" in dialog.text_view.toPlainText()


def test_dialect_choice_is_remembered(app):
    app.open_sample("weather")
    dialog = open_export_dialog(app, ".sql")
    dialog.dialect.setCurrentIndex(dialog.dialect.findData("postgres"))
    app.wait_until_idle()
    app.click_widget(dialog.copy_button)
    dialog.reject()
    app.trigger_command("export")
    reopened_dialog = app.window.findChildren(ExportDialog)[-1]
    assert reopened_dialog is not dialog
    assert reopened_dialog.dialect.currentText() == "PostgreSQL"


@pytest.mark.parametrize(("suffix", "expected_text"), [(".py", "def predict(row):"), (".pmml", "<TreeModel")])
def test_scoring_format_is_copied_and_has_no_picture_options(app, suffix, expected_text):
    app.open_sample("weather")
    dialog = open_export_dialog(app, suffix)
    assert not any(widget.isVisible() for widget in (dialog.dialect, dialog.theme_box, dialog.title_edit))
    app.click_widget(dialog.copy_button)
    assert expected_text in QApplication.clipboard().text()


def test_default_name_of_module_can_be_imported():
    assert to_module_name("2025 sales-tree") == "predict_2025_sales_tree"


def test_dialect_choice_is_shown_only_for_sql(app):
    app.open_sample("weather")
    dialog = open_export_dialog(app, ".sql")
    assert dialog.dialect.isVisible()
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".dot"))
    assert not dialog.dialect.isVisible()


@pytest.mark.slow
def test_ensemble_opens_on_its_slide_and_shows_its_finding(app):
    app.open_sample("penguins")
    app.set_setting("ensemble", "Random forest")
    dialog = open_export_dialog(app)
    assert dialog.content_box.currentText() == "Whole model"
    assert dialog.title_edit.text().startswith("To predict species, the forest relies most on")
    assert list_scene_texts(dialog.pages[0])[0] == dialog.title_edit.text()
    assert dialog.options.setup.title is None


@pytest.mark.slow
def test_refused_query_disables_export(app, monkeypatch):
    monkeypatch.setattr("dtviewer.export.sql.ensemble_statement.MAX_ENSEMBLE_LEAVES", 50)
    app.open_sample("weather")
    app.set_setting("ensemble", "Random forest")
    dialog = open_export_dialog(app, ".sql")
    assert "Set trees=" in dialog.error_row.label.text()
    assert not dialog.export_button.isEnabled()


@pytest.mark.slow
def test_forest_exports_sql_and_its_member_exports_latex(app):
    app.open_sample("weather")
    app.set_setting("ensemble", "Random forest")
    dialog = open_export_dialog(app, ".sql")
    assert dialog.preview_text.startswith("-- Random forest of")
    assert dialog.format_box.findData(".tex") == -1
    dialog.content_box.setCurrentText("Displayed tree only")
    assert dialog.format_box.findData(".sql") == -1
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".tex"))
    app.wait_until_idle()
    app.click_widget(dialog.copy_button)
    assert r"\begin{tikzpicture}" in QApplication.clipboard().text()
