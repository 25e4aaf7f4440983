"""The registry of export contents, as Python, the command line and the window read it."""

import pytest

import dtviewer
from dtviewer.cli import main
from dtviewer.export.contents import EXPORT_CONTENTS, ExportContent
from dtviewer.model.measures import Amount, Measures, Payoff, ProfitScenario
from dtviewer.scene.charts.impurity_chart import build_impurity_chart
from tests.helpers.gui_actions import open_export_dialog
from tests.helpers.gui_driver import SAMPLES_DIRECTORY

WEATHER_PATH = SAMPLES_DIRECTORY / "weather.csv"


@pytest.fixture
def toy_content():
    """A registered content named "toy"."""
    content = ExportContent(
        id="toy",
        help="a toy chart",
        build=lambda context, _: build_impurity_chart(context.model, context.model.tree, 0, "Toy location"),
        dialog_title="A toy",
    )
    EXPORT_CONTENTS.register(content)
    yield content
    EXPORT_CONTENTS.unregister(content.id)


def test_python_exports_registered_content(toy_content, tmp_path):
    dtviewer.fit(dtviewer.read_table(WEATHER_PATH), "Play").export(tmp_path / "toy.svg", content="toy")
    assert "Toy location" in (tmp_path / "toy.svg").read_text(encoding="utf-8")


def test_command_line_exports_registered_content(toy_content, tmp_path):
    main(["export", str(WEATHER_PATH), "-o", str(tmp_path / "toy.svg"), "--content", "toy"])
    assert "Toy location" in (tmp_path / "toy.svg").read_text(encoding="utf-8")


def test_window_exports_registered_content(toy_content, app, dialog_stub, tmp_path):
    dialog_stub.save_path = tmp_path / "toy.svg"
    app.open_sample("weather")
    dialog = open_export_dialog(app, ".svg")
    dialog.content_box.setCurrentText("A toy")
    app.click_widget(dialog.export_button)
    assert "Toy location" in dialog_stub.save_path.read_text(encoding="utf-8")


def test_duplicate_id_is_refused(toy_content):
    with pytest.raises(ValueError, match="'toy' is already registered"):
        EXPORT_CONTENTS.register(toy_content)


def test_needs_pages_agrees_with_built_content(app):
    app.open_sample("weather")
    app.trigger_command("pin")
    app.open_page("tree")
    app.click_node("Sunny")
    app.session.update_measures("Payoff", Measures(payoff=Payoff(ProfitScenario.CAMPAIGN, Amount(5), Amount(1))))
    boosted_contents = [EXPORT_CONTENTS[content_id] for content_id in ("boosting-error", "model", "report")]
    for content in EXPORT_CONTENTS:
        if content.id != "boosting-error":
            assert app.build_exportable(content).needs_multiple_pages == content.needs_pages, content.id
    app.set_setting("ensemble", "Gradient boosting")
    for content in boosted_contents:
        assert app.build_exportable(content).needs_multiple_pages == content.needs_pages, content.id
