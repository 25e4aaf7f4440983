"""Predicting with a fitted model, and converting it to other representations."""

import networkx as nx
import pandas as pd
import pytest

import dtviewer
from tests.helpers.models import SAMPLES_DIRECTORY, create_random_frame

WEATHER = dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv")
CLASSES = ["a", "a", "b", "b"]
DATES = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-02-01", None])


def test_to_dict_returns_nested_nodes():
    model = dtviewer.fit(WEATHER, "Play", max_depth=1)
    assert model.to_dict() == {
        "prediction": "Yes",
        "weight": 14,
        "attribute": "Outlook",
        "children": [
            {"branch": "Overcast", "prediction": "Yes", "weight": 4},
            {"branch": "Rainy", "prediction": "Yes", "weight": 5},
            {"branch": "Sunny", "prediction": "No", "weight": 5},
        ],
    }


def test_to_networkx_returns_labelled_tree():
    graph = dtviewer.fit(WEATHER, "Play", max_depth=1).to_networkx()
    assert nx.is_arborescence(graph)
    assert graph.nodes[0]["attribute"] == "Outlook"
    assert graph.edges[0, 3]["branch"] == "Sunny"


def test_single_tree_has_no_oob_score():
    assert dtviewer.fit(WEATHER, "Play", max_depth=1).oob_score is None


def test_repr_shows_algorithm_and_leaf_count():
    assert repr(dtviewer.fit(WEATHER, "Play", max_depth=1)) == "<dtviewer.Model: ID3 · 3 leaves>"


def test_model_is_independent_of_later_frame_mutation(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2, 8, 9], "y": CLASSES})
    model = dtviewer.fit(frame, "y")
    frame.loc[:, "x"] = 0.0
    model.save(tmp_path / "model.dtree")
    assert dtviewer.read_table(tmp_path / "model.dtree")["x"].tolist() == [1, 2, 8, 9]


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"algorithm": "c45"}, {"ensemble": "forest", "trees": 5}])
@pytest.mark.parametrize("class_count", [0, 3])
def test_predict_matches_columns_by_name_for_any_row_count(settings, class_count, tmp_path):
    frame = create_random_frame(0, 100, class_count)
    model = dtviewer.fit(frame, "y", **settings)
    predictions = model.predict(frame).tolist()
    assert model.predict(frame.iloc[::-1, -2::-1].assign(extra=1)).tolist() == predictions[::-1]
    assert model.predict(frame.iloc[:0]).tolist() == []
    assert len(model.predict(pd.DataFrame(None, [0], frame.columns))) == 1
    model.save(tmp_path / "model.dtree")
    assert dtviewer.load(tmp_path / "model.dtree").predict(frame).tolist() == predictions


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"z": [1]}), "no column named “x”"),
        (pd.DataFrame({"x": ["many"]}), "“x” must hold numbers"),
        (pd.DataFrame({"x": DATES}), "“x” must hold numbers"),
        (pd.DataFrame({"x": [[1], [2]]}), "“x” holds lists"),
        ({"x": [1]}, "DataFrame"),
    ],
)
def test_predict_rejects_invalid_frame(frame, message):
    with pytest.raises(dtviewer.Error, match=message):
        dtviewer.fit(pd.DataFrame({"x": [1, 2, 8, 9], "y": CLASSES}), "y").predict(frame)


def test_save_requires_dtree_suffix(tmp_path):
    with pytest.raises(dtviewer.Error, match=r"ends in \.dtree"):
        dtviewer.fit(WEATHER, "Play").save(tmp_path / "weather.csv")
