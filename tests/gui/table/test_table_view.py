"""Sorting, row status and the pinned target column."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from tests.helpers.gui_driver import LEFT_BUTTON, write_csv


@pytest.mark.slow
def test_header_click_cycles_sort_order(app):
    app.open_sample("penguins")
    section = app.table_pane.model.column_names.index("body_mass_g")
    for expected_text in ("2700", "6300", "3750"):
        app.table_pane.header.sectionClicked.emit(section)
        app.wait_until_idle()
        assert app.table_pane.model.index(0, section).data() == expected_text


def test_weather_table_fits_beside_tree(app):
    app.open_sample("weather")
    pane = app.table_pane
    assert app.tree_page.is_table_beside_tree
    assert pane.preferred_size.width() <= 305
    assert pane.header.length() == pane.view.viewport().width()
    assert pane.view.verticalScrollBar().maximum() == 0
    assert pane.card_header.title_label.text() == "weather.csv"
    assert pane.card_header.subtitle_label.text() == "14 rows · 5 columns"


def test_five_rows_show_below_tree(open_window, wide_table_path):
    app = open_window((1366, 768))
    app.drop_file(wide_table_path)
    view = app.table_pane.view
    overhead_height = app.table_pane.parentWidget().parentWidget().height() - view.viewport().height()
    assert view.horizontalScrollBar().isVisible()
    assert overhead_height + 5 * view.rowHeight(0) <= 170


def test_user_column_width_survives_edit(app):
    app.open_sample("penguins")
    app.table_pane.header.resizeSection(1, 222)
    app.edit_cell(0, 1, "40")
    assert app.table_pane.header.sectionSize(1) == 222


def test_numbers_have_no_exponent(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "x,y / 0.00001,a / -0.0000000000025,b / 25000000000000000.5,a / 1e300,b"))
    cell_texts = [app.get_cell_text(row, 0) for row in range(4)]
    assert cell_texts == ["0.00001", "-0.0000000000025", "25000000000000000", "1e+300"]


def test_hidden_table_is_updated_only_when_shown(app):
    app.open_sample("penguins")
    app.table_pane.sort_by_column(5)
    app.open_page("rules")
    shown_frame = app.table_pane.model.frame
    app.column_actions.remove_columns(["island"])
    app.wait_until_idle()
    assert app.table_pane.model.frame is shown_frame
    app.open_page("tree")
    assert "island" not in app.table_pane.model.column_names
    assert app.get_cell_text(0, 4) == app.table_pane.model.get_cell_text(app.session.frame.iloc[:, 4].idxmin(), 4)
    assert not app.table_pane.header.profiler.profiles


def test_holdout_rows_are_marked(app):
    app.open_sample("penguins")
    app.set_setting("pruning", "Reduced error")
    assert [row for row in range(344) if app.table_pane.model.get_row_status(row) == "validation"] == sorted(
        app.fitted_model.training.holdout_samples
    )
    assert len(app.fitted_model.training.holdout_samples) == 113


@pytest.mark.slow
def test_target_column_stays_visible(app, wide_table_path):
    app.drop_file(wide_table_path)
    target_column = app.table_pane.target_column
    view = app.table_pane.view
    assert target_column.isVisible()
    assert target_column.geometry().right() == view.viewport().geometry().right()
    QTest.mouseClick(target_column, LEFT_BUTTON, pos=QPoint(10, app.table_pane.header.height() + view.rowHeight(0) + 3))
    assert app.table_pane.selected_rows == [1]
    assert view.horizontalScrollBar().value() == 0
    for column in range(app.table_pane.model.columnCount() - 1):
        view.setCurrentIndex(app.table_pane.model.index(0, column))
        assert (
            not target_column.isVisible() or view.visualRect(view.currentIndex()).right() < view.overlay_x_range.start
        )
    view.horizontalScrollBar().setValue(view.horizontalScrollBar().maximum())
    assert not target_column.isVisible()
    app.set_setting("target", "measurement 0")
    assert target_column.isVisible()
    assert target_column.x() == view.viewport().x()
