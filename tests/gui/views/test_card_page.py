"""The arrangement of a page's cards."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QWidget

from dtviewer.gui.pages.card_page import compute_grid_cells
from dtviewer.gui.pages.evaluate_page import EvaluatePage
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_card import ViewCard
from tests.helpers.gui_driver import write_csv
from tests.helpers.scene_checks import list_scene_texts

MAX_TAB_STOP_COUNT = 60
HEADER_BUTTON_COUNT = 3
CONTROL_TYPES = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox)


@pytest.mark.parametrize("large_card_index", [None, 0, 2])
@pytest.mark.parametrize("max_cards_per_row", [1, 2, 3])
def test_cards_fill_the_grid_without_overlap(max_cards_per_row, large_card_index):
    for card_count in range(1, 10):
        cells = compute_grid_cells(card_count, max_cards_per_row, large_card_index)
        coverage = np.zeros((max(cell.row + cell.row_span for cell in cells), 6), int)
        for row, column, row_span, column_span in cells:
            coverage[row : row + row_span, column : column + column_span] += 1
        assert len(cells) == card_count
        assert (coverage == 1).all()


@pytest.mark.parametrize("page", [Page.RULES, Page.EVALUATE, Page.EXPLAIN])
def test_every_control_has_a_name(app, page):
    app.open_sample("weather")
    for view in app.view_manager.list_views(page):
        for widget in app.open_view(view.id).findChildren(QWidget):
            if isinstance(widget, CONTROL_TYPES) and widget.isVisible() and widget.focusPolicy().value:
                assert widget.accessibleName() or widget.text(), widget


@pytest.mark.parametrize("page", [Page.EVALUATE, Page.EXPLAIN])
def test_tab_visits_the_cards_in_order(app, page):
    app.open_sample("weather")
    app.open_page(page)
    cards = [card for card in app.window.findChildren(ViewCard) if card.isVisible()]
    cards[0].dock_button.setFocus()
    card_indices = []
    visited_widgets = []
    for _ in range(MAX_TAB_STOP_COUNT):
        focus_widget = app.window.focusWidget()
        indices = [index for index, card in enumerate(cards) if card.isAncestorOf(focus_widget)]
        if not indices:
            break
        card_indices += indices
        visited_widgets.append(focus_widget)
        QTest.keyClick(focus_widget, Qt.Key.Key_Tab)
    assert card_indices == sorted(card_indices)
    assert all(card.menu_button in visited_widgets for card in cards)
    assert all(card_indices.count(index) > HEADER_BUTTON_COUNT for index in range(len(cards)))


def test_page_says_why_there_is_no_model(app):
    app.open_sample("weather")
    app.open_page(Page.EVALUATE)
    app.session.update_settings("Ignore", ignored_columns=("Outlook", "Temperature", "Humidity", "Windy"))
    app.wait_until_idle()
    empty_state = app.window.findChild(EvaluatePage).empty_state
    assert empty_state.isVisible()
    assert empty_state.message_label.text() == app.session.error_message != ""


def test_table_that_is_too_small_to_validate_has_training_scores(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "x,y / a,yes"))
    assert list_scene_texts(app.open_view("validation").chart.scene)[:3] == ["Metric", "Training", "Accuracy"]
    assert "too few rows" in app.get_panel("accuracy").chart.placeholder_text


@pytest.mark.slow
def test_hidden_pages_start_no_job(app, monkeypatch):
    app.open_sample("penguins")
    for page in (Page.RULES, Page.EVALUATE, Page.EXPLAIN, Page.DATA):
        app.open_page(page)
    job_names = set()
    start_job = app.window.jobs.start_job

    def record_job(kind, *arguments, **options):
        job_names.add(kind.name)
        return start_job(kind, *arguments, **options)

    monkeypatch.setattr(app.window.jobs, "start_job", record_job)
    app.set_setting("pruning", "None")
    assert "FIT_MODEL" in job_names
    assert not job_names & {"BUILD_CHART", "LIST_SEGMENTS", "COMPUTE_VALIDATION_CURVE"}
