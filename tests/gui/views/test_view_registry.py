"""Adding a view with one registration."""

import pytest
from PySide6.QtWidgets import QApplication

from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page, View
from dtviewer.scene.charts.impurity_chart import build_impurity_chart
from tests.helpers.gui_actions import find_visible_dialog


class ToyPanel(ModelPanel):
    def create_figure_factory(self):
        _, fitted_model = self.session.require_final_model()
        return lambda _: build_impurity_chart(fitted_model, fitted_model.tree, 0, "Toy location")


@pytest.fixture
def toy_app(open_window):
    """A window on the weather sample, with a toy view open whose title duplicates that of another view."""
    VIEWS.register(View(id="toy", title="Importance", description="", page=Page.EXPLAIN, create_panel=ToyPanel))
    app = open_window()
    app.open_sample("weather")
    app.open_view("toy")
    yield app
    VIEWS.unregister("toy")


def test_page_shows_view(toy_app):
    assert toy_app.get_panel("toy").isVisible()
    assert "Toy location" in toy_app.get_panel("toy").chart.accessibleDescription()


def test_view_can_be_copied(toy_app):
    toy_app.trigger_view_action("toy", "as a picture")
    assert not QApplication.clipboard().image().isNull()


def test_view_can_be_exported(toy_app, dialog_stub, tmp_path):
    dialog_stub.save_path = tmp_path / "toy.svg"
    toy_app.trigger_view_action("toy", "Export")
    dialog = find_visible_dialog(toy_app)
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".svg"))
    toy_app.click_widget(dialog.export_button)
    assert "Toy location" in dialog_stub.save_path.read_text(encoding="utf-8")


@pytest.mark.slow
def test_view_can_be_presented(toy_app):
    toy_app.view_manager.dock_view(VIEWS["toy"])
    toy_app.trigger_command("present")
    assert "Toy location" in toy_app.presentation.view.side_panel.chart.accessibleDescription()
