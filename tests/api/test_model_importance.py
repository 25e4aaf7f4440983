"""Attribute importance in the Python API and in exports."""

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

import dtviewer
from tests.helpers.column_specs import create_members_frame

FOREST = {"ensemble": "forest", "trees": 30}
FULL_TREE = {"pruning": "none"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("settings", [FOREST, FULL_TREE], ids=["forest", "tree"])
def test_informative_attribute_outranks_noise_with_many_values(settings, seed):
    importances = dtviewer.fit(create_members_frame(seed), "renewed", **settings).compute_importance()
    assert importances.index.tolist() == ["member", "branch"]
    assert importances["member"] > max(0.05, 2 * importances["branch"])
    assert importances.name == "permutation importance"


def test_impurity_importance_is_available_on_request():
    model = dtviewer.fit(create_members_frame(), "renewed", **FULL_TREE)
    assert model.compute_importance("impurity").sum() == pytest.approx(1)
    with pytest.raises(dtviewer.Error, match="permutation, impurity"):
        model.compute_importance("gain")


def test_attribute_that_only_ranks_a_rare_class_is_important():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": rng.random(2000), "exposed": rng.random(2000) < 0.3})
    frame["ill"] = rng.random(2000) < np.where(frame["exposed"], 0.3, 0.02)
    model = dtviewer.fit(frame, "ill", pruning="none", max_depth=1)
    assert not model.predict(frame).any()
    assert model.compute_importance().to_dict() == {"exposed": pytest.approx(0.33, abs=0.1), "noise": 0}


@pytest.mark.parametrize("settings", [FULL_TREE, {**FOREST, "time": "day"}], ids=["tree", "forest by time"])
def test_regression_importance_is_fraction_of_variance(settings):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": rng.integers(50, size=300), "x": rng.random(300)})
    model = dtviewer.fit(frame.assign(y=1000 * frame["x"]), "y", **settings)
    assert model.compute_importance()["x"] == pytest.approx(2, abs=0.4)


def test_folds_of_one_row_are_permuted_with_other_rows():
    frame = pd.DataFrame({"colour": ["red", "blue"] * 5, "ripe": ["yes", "no"] * 5})
    assert dtviewer.fit(frame, "ripe").compute_importance()["colour"] == pytest.approx(2, abs=0.2)


def test_table_without_held_out_rows_raises_error():
    with pytest.raises(dtviewer.Error, match='method="impurity"'):
        dtviewer.fit(pd.DataFrame({"x": [1], "y": ["a"]}), "y").compute_importance()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("importance", "Permutation importance"),
        ("report", "Permutation importance"),
        ("impurity-importance", "Impurity importance"),
    ],
)
def test_exported_chart_names_its_method(tmp_path, content, expected):
    dtviewer.fit(create_members_frame(), "renewed").export(tmp_path / "chart.pptx", content=content)
    assert expected in list_slide_texts(tmp_path / "chart.pptx")


def list_slide_texts(path):
    """Return every run of text in the deck at `path`."""
    return [text for slide in Presentation(path).slides for text in slide.element.xpath(".//a:t/text()")]
