"""The view of the target by the selected attribute."""

from tests.helpers.scene_checks import list_scene_texts


def test_real_table_opens_on_the_distribution(app):
    app.open_sample("penguins")
    panel = app.get_panel("distribution")
    assert panel.isVisible()
    assert panel.heading.text() == "Species by flipper length mm"
    assert "split" in list_scene_texts(panel.chart.scene)


def test_chart_follows_the_selected_node_and_attribute(app):
    app.open_sample("weather")
    assert not app.get_panel("distribution").isVisible()
    panel = app.open_view("distribution")
    assert "overall 64%" in list_scene_texts(panel.chart.scene)
    app.selection.select_node(3)
    app.wait_until_idle()
    app.selection.select_attribute(3)
    app.wait_until_idle()
    assert panel.heading.text() == "Play rate by Windy"
    assert "node 40%" in list_scene_texts(panel.chart.scene)
