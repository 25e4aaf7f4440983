"""Every view and every export content, for each kind of boosted model."""

import pytest

import dtviewer
from dtviewer.errors import Error
from dtviewer.export.contents import EXPORT_CONTENTS
from dtviewer.gui.views.panel import ChartPanel
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Box
from dtviewer.scene.theme import ABOVE_COLOUR, BELOW_COLOUR, THEMES, blend_colours
from tests.helpers.models import load_sample_frame
from tests.helpers.scene_checks import list_scene_texts

_ALWAYS_REFUSED = {"worksheet", "key", "profit"}  # exercises need a single tree, and the profit a payoff
_RANKINGS = {"roc", "ks", "calibration", "gains", "deciles"}
_TABLE_STEP = 3  # between the rows that are used
_LESSON_STEP = 12
# The ensemble, the target, the row step, and the contents that refuse such a model.
_BOOSTED_KINDS = {
    "numbers": (
        "boosting",
        "body_mass_g",
        _TABLE_STEP,
        {"impurity", "confusion", *_RANKINGS - {"deciles"}, *_ALWAYS_REFUSED},
    ),
    "two classes": ("boosting", "sex", _TABLE_STEP, {"impurity", *_ALWAYS_REFUSED}),
    "many classes": ("boosting", "species", _LESSON_STEP, {"impurity", *_RANKINGS, *_ALWAYS_REFUSED}),
    "AdaBoost": ("adaboost", "sex", _TABLE_STEP, _ALWAYS_REFUSED),
    "AdaBoost of many classes": ("adaboost", "species", _LESSON_STEP, {*_RANKINGS, *_ALWAYS_REFUSED}),
}


def open_boosted_model(app, directory, ensemble, target, row_step):
    frame = load_sample_frame("penguins").iloc[::row_step]
    dtviewer.fit(frame, target, ensemble=ensemble, trees=4, max_depth=2, cv_folds=2).save(directory / "boosted.dtree")
    app.drop_file(directory / "boosted.dtree")
    app.trigger_command("next round")


@pytest.mark.slow
@pytest.mark.parametrize("kind", _BOOSTED_KINDS)
def test_every_view_opens_and_every_content_exports(app, tmp_path, kind):
    ensemble, target, row_step, refusing_ids = _BOOSTED_KINDS[kind]
    open_boosted_model(app, tmp_path, ensemble, target, row_step)
    app.click_cell(app.table_pane.view, 1)
    assert {"boosting", "decision boundary", "ensemble trees"} <= set(app.list_view_ids())
    assert {"pruning", "pruning step", "oob error"}.isdisjoint(app.list_view_ids())
    for view_id in app.list_view_ids():
        panel = app.open_view(view_id)
        if isinstance(panel, ChartPanel):
            assert panel.chart.scene.items, (view_id, panel.chart.placeholder_text)
        if view_id == "segments":
            app.click_widget(panel.show_member_button)
            assert panel.rules_model.rowCount() == app.fitted_model.tree.leaf_count
    assert not app.window.commands.actions["rebag"].isEnabled()

    refused_ids = set()
    context = app.tree_exports.create_export_context()
    for content in EXPORT_CONTENTS:
        if not content.is_available(context):
            continue
        try:
            assert content.build(context, Progress()).build_pages(PageSetup(), multi_page=True, progress=Progress())
        except Error:
            refused_ids.add(content.id)
    assert refused_ids == refusing_ids


@pytest.mark.slow
@pytest.mark.parametrize("row_step", [_TABLE_STEP, _LESSON_STEP], ids=["table", "lesson"])
def test_tree_of_residuals_has_no_class_colour_and_says_what_leaves_add(app, tmp_path, row_step):
    open_boosted_model(app, tmp_path, "boosting", "sex", row_step)
    class_tints = {
        blend_colours(THEMES["light"].card_fill, colour, percent / 100)
        for colour in (ABOVE_COLOUR, BELOW_COLOUR)
        for percent in range(5, 101)
    }
    legend = app.tree_pane.legend.scene
    shapes = [shape for scene in (app.canvas.scene, legend) for item in scene.items for shape in item.drawing.shapes]
    assert class_tints.isdisjoint(shape.fill for shape in shapes if isinstance(shape, Box))
    class_name = app.fitted_model.target.labels[1]
    assert f"leaves add to the log odds of “{class_name}”" in list_scene_texts(legend)
    assert sum(title.startswith("adds ") for title in app.get_card_titles()) == app.fitted_model.tree.leaf_count
