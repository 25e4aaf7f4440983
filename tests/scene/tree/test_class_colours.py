"""The colour that each class has in a tree, and the legend that explains it."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.encoding.column import Column
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import DisplayOptions
from dtviewer.scene.legend import build_tree_legend
from dtviewer.scene.theme import ABOVE_COLOUR, BELOW_COLOUR, THEMES, get_class_colours, get_scale_colour
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from tests.helpers.models import fit_frame
from tests.helpers.scene_checks import list_scene_texts


def get_default_colours(labels, positive_class=None):
    return get_class_colours(Column("y", ColumnType.CATEGORY, labels), positive_class, {}, THEMES["light"])


def create_provider(low_value, high_value, target="y", **options):
    """Return the content of a stump whose node 1 has 300 rows of `low_value`, and node 2 has 100 of `high_value`."""
    frame = pd.DataFrame({"size": np.arange(400.0), target: [low_value] * 300 + [high_value] * 100})
    return NodeContentProvider(fit_frame(frame, max_depth=1), DisplayOptions(**options), THEMES["light"])


def get_leaf_content(provider, node):
    return provider.get_content(NodeRef(node), is_expanded=True)


def is_orange(colour):
    red, _, blue = bytes.fromhex(colour[1:])
    return red > blue


def test_many_classes_have_distinct_colours():
    labels = tuple(f"class {letter}" for letter in "abcdefghijklmno")
    assert len(set(get_default_colours(labels))) == 15


@pytest.mark.parametrize("positive_class", [0, 1])
def test_positive_class_has_above_colour(positive_class):
    colours = get_default_colours(("bad", "good"), positive_class)
    assert colours[positive_class] == ABOVE_COLOUR
    assert colours[1 - positive_class] == BELOW_COLOUR


@pytest.mark.parametrize("values", [("no", "yes"), ("good", "bad"), (1.5, 20.5)])
def test_orange_means_above_overall(values):
    provider = create_provider(*values)
    assert not is_orange(get_leaf_content(provider, 1).fill_colour)
    assert is_orange(get_leaf_content(provider, 2).fill_colour)


def test_custom_colours_are_kept():
    provider = create_provider("no", "yes", colours={"yes": "#2b7bba", "no": "#e69f00"})
    assert provider.class_colours == ["#e69f00", "#2b7bba"]
    assert not is_orange(get_leaf_content(provider, 2).fill_colour)


def test_pinned_default_colours_follow_positive_class():
    target = Column("y", ColumnType.CATEGORY, ("no", "yes"))
    pinned_colours = {"no": BELOW_COLOUR, "yes": ABOVE_COLOUR}
    assert get_class_colours(target, 0, pinned_colours, THEMES["light"]) == [ABOVE_COLOUR, BELOW_COLOUR]


def test_numeric_classes_take_ordered_shades():
    expected = [get_scale_colour(fraction, THEMES["light"]) for fraction in (0.0, 1.0, 0.5)]
    assert get_default_colours(("1", "10", "2")) == expected


def test_legend_lists_numeric_classes_in_order():
    grades = pd.Categorical(["1"] * 20 + ["2"] * 60 + ["3"] * 40 + ["4"] * 80)
    model = fit_frame(pd.DataFrame({"size": np.arange(200.0), "grade": grades}))
    provider = NodeContentProvider(model, DisplayOptions(), THEMES["light"])
    assert list_scene_texts(build_tree_legend(provider, 900)) == ["grade:", "1", "2", "3", "4"]
    titles = {get_leaf_content(provider, leaf).title for leaf in np.flatnonzero(model.tree.is_leaf).tolist()}
    assert titles == {f"class\xa0{grade}" for grade in "1234"}


def test_neutral_leaves_have_own_name_and_colour():
    provider = create_provider("A", "B")
    assert [get_leaf_content(provider, node).title for node in (1, 2)] == ["A", "B"]
    assert [is_orange(get_leaf_content(provider, node).fill_colour) for node in (1, 2)] == [False, True]
    assert list_scene_texts(build_tree_legend(provider, 900)) == ["y:", "A", "B"]


def test_legend_names_outcome_and_overall_rate():
    provider = create_provider("No", "Yes", target="Churn")
    assert list_scene_texts(build_tree_legend(provider, 900)) == ["Churn rate:", "0%", "100%", "overall 25%"]
    assert get_leaf_content(provider, 2).title == "100% churn"


def test_long_outcome_is_whole_below_rate():
    content = get_leaf_content(create_provider("Existing Customer", "Attrited Customer"), 2)
    assert content.title == "100%"
    assert content.lines == ("Attrited Customer", "100 rows")
