"""Regenerate the manual's screenshots from the real window: python -m tests.screenshots"""

import os
import tempfile

import pandas as pd
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import dtviewer
from dtviewer.directories import DOCS_DIRECTORY
from dtviewer.export.contents import GROWTH_LECTURE, WHOLE_TREE
from dtviewer.export.exporting import export_to_file
from dtviewer.export.raster import render_to_raster
from dtviewer.gui.common.scene_view import convert_to_qimage
from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.teaching.practice.exercises import FieldType, InputField
from tests.benchmarks.imported_models import save_plot_tree
from tests.helpers.gui_driver import SAMPLES_DIRECTORY, Driver
from tests.helpers.unsaved_changes import discard_unsaved_changes

IMAGES_DIRECTORY = DOCS_DIRECTORY / "images"
WINDOW_SIZE = (1366, 768)


def _save_screenshot(widget, name):
    widget.grab().save(str(IMAGES_DIRECTORY / f"{name}.png"))


def _save_tree_slide(app, name):
    export_to_file(app.build_exportable(WHOLE_TREE), PageSetup(dpi=72), IMAGES_DIRECTORY / f"{name}.png", Progress())


def _save_imported_tree():
    """Save one pipeline's tree as `plot_tree` draws it, and as dtviewer does."""
    frame = pd.read_csv(SAMPLES_DIRECTORY / "penguins.csv").dropna()
    x = frame.drop(columns="body_mass_g")
    encoder = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")), remainder=OneHotEncoder()
    )
    tree = DecisionTreeRegressor(max_leaf_nodes=60, random_state=0)
    pipeline = make_pipeline(encoder, tree).fit(x, frame["body_mass_g"])
    save_plot_tree(tree, IMAGES_DIRECTORY / "plot-tree.png", encoder.get_feature_names_out(), dpi=72)
    dtviewer.import_model(pipeline, target="body_mass_g").export(IMAGES_DIRECTORY / "imported-tree.png", dpi=72)


def _save_images(app):
    app.window.preferences.is_animation_enabled = False
    app.window.run_with_workspace(lambda _: None)
    app.wait_until_idle()
    _save_screenshot(app.window, "welcome")
    app.open_sample("weather")
    _save_screenshot(app.window, "weather")
    _save_tree_slide(app, "weather-tree")
    app.trigger_command("practise")
    QTest.keyClicks(app.get_panel("practice").exercise_form.fields[InputField(FieldType.IMPURITY)], "0.652\r")
    _save_screenshot(app.window, "practice")
    app.trigger_command("practise")
    app.trigger_command("steps")
    for _ in range(2):
        app.trigger_command("step forward")
    _save_screenshot(app.window, "weather-step")
    app.trigger_command("hide answer")
    app.trigger_command("present")
    app.window.setGeometry(0, 0, *WINDOW_SIZE)
    for _ in range(3):
        app.trigger_command("step forward")
    app.wait_until_idle()
    _save_screenshot(app.window, "present")
    app.trigger_command("present")
    app.trigger_command("hide answer")
    app.window.resize(*WINDOW_SIZE)
    pages = app.build_exportable(GROWTH_LECTURE).build_pages(PageSetup(), multi_page=True, progress=Progress())
    slide = render_to_raster(pages[2], 72)
    convert_to_qimage(slide).save(str(IMAGES_DIRECTORY / "weather-slide.png"))
    app.trigger_command("steps")
    app.trigger_command("pin")
    app.set_setting("algorithm", "CART")
    _save_screenshot(app.window, "compare")

    app.open_sample("penguins")
    _save_tree_slide(app, "penguins-tree")
    app.click_node("> 206")
    _save_screenshot(app.window, "penguins")
    app.trigger_command("export")
    dialog = app.window.findChild(ExportDialog)
    dialog.resize(1120, 640)
    app.wait_until_idle()
    _save_screenshot(dialog, "export")
    dialog.reject()
    app.selection.select_node(0)
    app.set_setting("positive", "Chinstrap")
    for page in ("rules", "evaluate"):
        app.open_page(page)
        _save_screenshot(app.window, page)
    app.trigger_command("undo")
    document = app.session.document.with_cells({(0, "body_mass_g"): "3800"})
    app.session.apply_change(document.with_settings(excluded_rows=frozenset({3})), "Edit")
    app.open_page("data")
    _save_screenshot(app.window, "data")
    app.trigger_command("undo")
    app.set_setting("ensemble", "Random forest")
    app.open_view("importance")
    app.selection.trace_row(0)
    app.wait_until_idle()
    _save_screenshot(app.window, "forest")
    app.trigger_command("playground")
    app.wait_until_idle()
    _save_screenshot(app.window, "playground")


def main():
    """Write every image to `IMAGES_DIRECTORY`, using temporary preferences."""
    with tempfile.TemporaryDirectory() as state_directory, discard_unsaved_changes():
        os.environ["DTVIEWER_STATE"] = state_directory
        IMAGES_DIRECTORY.mkdir(exist_ok=True)
        _application = QApplication([])  # must outlive the window
        driver = Driver(WINDOW_SIZE)
        _save_imported_tree()
        _save_images(driver)
        driver.close()


if __name__ == "__main__":
    main()
