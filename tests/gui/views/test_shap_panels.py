"""The views of SHAP values."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dtviewer.model.explanation.shap_values import TreeExplainer
from tests.helpers.scene_checks import list_scene_texts


def test_clicked_point_selects_its_row_on_every_page(app):
    app.open_sample("penguins")
    summary_panel = app.open_view("shap")
    region = max(summary_panel.chart.scene.hit_regions, key=lambda region: region.rect.x)
    position = summary_panel.chart.map_from_scene(region.rect.centre).toPoint()
    row = summary_panel.chart.get_region_key_at(summary_panel.chart.map_to_scene(position))
    QTest.mouseClick(summary_panel.chart, Qt.MouseButton.LeftButton, pos=position)
    app.wait_until_idle()
    assert app.selection.traced_row == row
    assert f"Row {row + 1}" in list_scene_texts(summary_panel.chart.scene)
    assert f"for row {row + 1} is" in app.open_view("waterfall").chart.chart.title
    for page in ("data", "tree"):
        app.open_page(page)
        assert app.table_pane.selected_rows == [row]
        assert app.selection.traced_row == row


def test_row_box_replaces_the_row_selected_in_the_table(app):
    app.open_sample("weather")
    app.click_cell(app.table_pane.view, 2)
    panel = app.open_view("waterfall")
    assert panel.row_box.value() == 3
    assert not panel.class_box.isVisible()
    panel.row_box.setValue(6)
    app.wait_until_idle()
    assert panel.chart.chart.title == "The probability of play for row 6 is 0%"
    app.open_page("data")
    assert app.table_pane.selected_rows == [5]


def test_waterfall_follows_edited_values(app):
    app.open_sample("weather")
    panel = app.open_view("waterfall")
    app.selection.trace_sample(app.fitted_model.training.dataset.values[:, 2])
    app.wait_until_idle()
    assert panel.chart.chart.title == "The probability of play for these values is 100%"
    assert panel.row_box.text() == "Edited"


def test_class_selector_changes_the_explained_class(app):
    app.open_sample("penguins")
    for view_id in ("shap", "waterfall"):
        panel = app.open_view(view_id)
        assert panel.class_box.isVisible()
        assert "Adelie" in panel.chart.chart.title
        QTest.keyClick(panel.class_box, Qt.Key.Key_End)
        app.wait_until_idle()
        assert "Gentoo" in panel.chart.chart.title


def test_summary_is_computed_once_and_only_while_visible(app, monkeypatch):
    row_counts = []
    compute_shap_values = TreeExplainer.compute_shap_values

    def record_row_count(explainer, values, rows, progress):
        row_counts.append(len(rows))
        return compute_shap_values(explainer, values, rows, progress)

    monkeypatch.setattr(TreeExplainer, "compute_shap_values", record_row_count)
    app.open_sample("weather")
    assert row_counts == []
    app.open_view("shap")
    app.selection.trace_row(4)
    app.wait_until_idle()
    assert row_counts.count(14) == 1
