"""The view of partial dependence."""

from dtviewer.gui.views.view import Page
from tests.helpers.gui_actions import click_region
from tests.helpers.scene_checks import list_scene_texts


def choose_item(app, combo_box, value):
    combo_box.setCurrentIndex(combo_box.findData(value))
    combo_box.activated.emit(combo_box.currentIndex())
    app.wait_until_idle()


def test_view_starts_at_most_important_attribute_and_follows_selectors(app):
    app.open_sample("penguins")
    panel = app.open_view("dependence")
    most_important_name = list_scene_texts(app.get_panel("importance").chart.scene)[1]
    assert panel.column_box.currentText() == most_important_name
    assert most_important_name in panel.chart.chart.title
    choose_item(app, panel.class_box, "Gentoo")
    choose_item(app, panel.column_box, panel.column_box.itemData(1))
    assert "“Gentoo”" in panel.chart.chart.title
    assert panel.column_box.itemText(1) in panel.chart.chart.title


def test_click_on_curve_selects_its_row(app):
    app.open_sample("penguins")
    panel = app.open_view("dependence")
    row = panel.chart.scene.hit_regions[-1].key
    click_region(panel.chart, row)
    app.wait_until_idle()
    assert app.selection.traced_row == row
    assert f"is row {row + 1}." in panel.chart.chart.caption
    assert app.get_panel("predict").row_box.value() == row + 1


def test_ensemble_page_has_four_cards(app):
    app.open_sample("weather")
    app.set_setting("ensemble", "Bagging")
    cards = app.open_page(Page.EXPLAIN).list_panes()
    assert [card.body.view.id for card in cards] == ["importance", "dependence", "predict", "waterfall"]
