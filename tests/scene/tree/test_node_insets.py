"""The charts inside the nodes of the distributions style."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.document.document import DisplayOptions
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.shapes import Box, Line, Text
from dtviewer.scene.theme import ABOVE_COLOUR, BELOW_COLOUR, THEMES
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.text.diagnostics.slide_text import SlideText
from tests.helpers.models import create_random_frame, fit_frame
from tests.helpers.scene_checks import assert_valid_layout

THEME = THEMES["light"]


def list_inset_shapes(frame, shape_type, node=0, **settings):
    provider = NodeContentProvider(fit_frame(frame, **settings), DisplayOptions(style="distributions"), THEME)
    inset = provider.get_content(NodeRef(node), is_expanded=True).inset
    return [shape for shape in inset.shapes if isinstance(shape, shape_type)]


def list_threshold_positions(frame):
    return [line.points[0][0] for line in list_inset_shapes(frame, Line) if line.colour == THEME.foreground]


def test_histogram_changes_class_at_threshold():
    frame = pd.DataFrame({"age": np.arange(200), "churn": ["no"] * 133 + ["yes"] * 67})
    (threshold_x,) = list_threshold_positions(frame)
    bars = list_inset_shapes(frame, Box)
    assert {bar.fill for bar in bars if bar.rect.right <= threshold_x} == {BELOW_COLOUR}
    assert {bar.fill for bar in bars if bar.rect.right > threshold_x} == {ABOVE_COLOUR}


def test_merged_ranges_mark_every_threshold():
    frame = pd.DataFrame({"age": np.arange(300), "churn": ["no"] * 100 + ["yes"] * 80 + ["no"] * 120})
    assert len(list_threshold_positions(frame)) == 2


def test_merged_ordered_categories_mark_every_boundary():
    sizes = pd.Categorical(np.repeat(["S", "M", "L"], 100), ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "churn": np.repeat(["no", "yes", "no"], 100)})
    assert len(list_threshold_positions(frame)) == 2
    assert [text.text for text in list_inset_shapes(frame, Text)] == ["S", "M", "L"]


def test_outlier_does_not_stretch_axis():
    frame = pd.DataFrame({"income": [*range(199), 10**9], "churn": ["no"] * 120 + ["yes"] * 80})
    assert [text.text for text in list_inset_shapes(frame, Text)] == ["0", "200+"]


def test_frequent_missing_values_have_bar():
    frame = pd.DataFrame({"age": [*range(160), *[np.nan] * 40], "churn": ["no"] * 100 + ["yes"] * 100})
    assert [text.text for text in list_inset_shapes(frame, Text)] == ["0", "159", "missing"]
    assert list_inset_shapes(frame, Box)[-1].fill == ABOVE_COLOUR


def test_category_bars_are_proportional_to_rows():
    frame = pd.DataFrame({"plan": ["free"] * 150 + ["paid"] * 50, "churn": ["no"] * 150 + ["yes"] * 50})
    free_bar, paid_bar = list_inset_shapes(frame, Box)
    assert [text.text for text in list_inset_shapes(frame, Text)] == ["free", "paid"]
    assert free_bar.rect.height == pytest.approx(3 * paid_bar.rect.height)


def test_regression_split_has_mean_of_each_branch():
    frame = pd.DataFrame({"age": np.arange(200), "price": [10.5] * 100 + [30.5] * 100})
    mean_lines = {line.colour: line.points for line in list_inset_shapes(frame, Line)}
    assert mean_lines[BELOW_COLOUR][1][0] == mean_lines[ABOVE_COLOUR][0][0]
    assert mean_lines[BELOW_COLOUR][0][1] > mean_lines[ABOVE_COLOUR][0][1]


@pytest.mark.parametrize("direction", ["down", "right"])
@pytest.mark.parametrize(("algorithm", "class_count"), [("cart", 0), ("cart", 2), ("c45", 3), ("chaid", 2)])
def test_slides_keep_guarantee(algorithm, class_count, direction):
    model = fit_frame(create_random_frame(1, 400, class_count), algorithm=algorithm, max_depth=3)
    slides = TreeSlides(model, DisplayOptions(direction=direction), SlideText("Title", "Caption"))
    pages = slides.build_pages(PageSetup(style="distributions"), multi_page=True, progress=Progress())
    assert pages
    for page in pages:
        assert_valid_layout(page)


@pytest.mark.slow
def test_export_option_selects_style(tmp_path):
    model = dtviewer.fit(create_random_frame(1, 400, 2), "y", max_depth=2)
    model.export(tmp_path / "plain.svg")
    model.export(tmp_path / "distributions.svg", style="distributions")
    assert (tmp_path / "distributions.svg").stat().st_size > (tmp_path / "plain.svg").stat().st_size
    with pytest.raises(dtviewer.Error, match="style must be one of predictions, counts, distributions"):
        model.export(tmp_path / "unknown.svg", style="histograms")
