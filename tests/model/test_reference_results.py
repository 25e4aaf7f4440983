"""Stored results of Weka, rpart and scikit-learn. DTVIEWER_REFERENCE overrides their directory."""

import os
from pathlib import Path

import pytest

import dtviewer
from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.models import NULL_PROGRESS, REFERENCE_DIRECTORY, create_config, load_reference

DIRECTORY = Path(os.environ.get("DTVIEWER_REFERENCE", REFERENCE_DIRECTORY))
REFERENCES = {path.stem: load_reference(path.stem, DIRECTORY) for path in sorted(DIRECTORY.glob("expected/*.json"))}
LEARNER_SETTINGS = {
    "id3": {"algorithm": "id3"},
    "c45_unpruned": {"algorithm": "c45", "pruning": "none"},
    "c45": {"algorithm": "c45"},
    "cart": {"algorithm": "cart", "min_split": 20, "min_leaf": 7, "alpha": 0.0},
    "cart_depth3": {"algorithm": "cart", "pruning": "none", "max_depth": 3},
}
J48_NEAR_TIES = {("glass", "c45"), ("glass", "c45_unpruned")}
RPART_NONSTANDARD_PRUNING = {"credit-g", "diabetes"}
COMPLETE_DATASETS = [name for name, (_, expected) in REFERENCES.items() if not expected["missing_cells"]]
TREE_CASES = [
    (name, learner)
    for name, (_, expected) in REFERENCES.items()
    for learner in LEARNER_SETTINGS
    if learner in expected and (learner != "cart" or name in COMPLETE_DATASETS) and (name, learner) not in J48_NEAR_TIES
]


def get_weight(node):
    return node.get("weight", node.get("n"))


def is_same_tree(node, expected):
    """Compare two subtrees, ignoring the order of children and the empty branches of `expected`."""
    if get_weight(node) != pytest.approx(get_weight(expected), abs=1e-6):
        return False
    if node.get("attribute") != expected.get("attribute"):
        return False
    if "children" not in expected:
        return node["prediction"] == pytest.approx(expected.get("class", expected.get("prediction")))
    expected_children = [child for child in expected["children"] if get_weight(child) > 1e-6]
    return len(expected_children) == len(node["children"]) and all(
        any(is_same_tree(child, expected_child) for child in node["children"]) for expected_child in expected_children
    )


@pytest.mark.parametrize(("name", "learner"), TREE_CASES)
def test_tree_and_predictions_match_reference(name, learner):
    frame, expected = REFERENCES[name]
    model = dtviewer.fit(frame, expected["target"], ignore=[], **LEARNER_SETTINGS[learner])
    assert is_same_tree(model.to_dict(), expected[learner]["tree"])
    assert model.predict(frame).tolist() == pytest.approx(expected[learner]["predictions"])


@pytest.mark.parametrize("name", [name for name in COMPLETE_DATASETS if name not in RPART_NONSTANDARD_PRUNING])
def test_pruning_path_matches_rpart_cp_table(name):
    frame, expected = REFERENCES[name]
    pipeline = FitPipeline(frame)
    result = pipeline.fit(create_config(frame, **LEARNER_SETTINGS["cart"]), NULL_PROGRESS)
    curve = pipeline.compute_validation_curve(result, NULL_PROGRESS)
    cp_table = expected["cart"]["cp_table"]
    assert (curve.leaf_counts[::-1] - 1).tolist() == [row["nsplit"] for row in cp_table]
    relative_errors = curve.training_errors[::-1] / curve.training_errors[-1]
    assert relative_errors.tolist() == pytest.approx([row["rel_error"] for row in cp_table])
    for row in cp_table:
        for alpha, should_match in ((row["cp"], True), (row["cp"] - 1e-7, False)):
            if alpha >= 0:
                config = create_config(frame, **LEARNER_SETTINGS["cart"] | {"alpha": alpha})
                assert (pipeline.fit(config, NULL_PROGRESS).tree.leaf_count - 1 == row["nsplit"]) is should_match


@pytest.mark.parametrize("name", [name for name, (_, expected) in REFERENCES.items() if "root_scores" in expected])
def test_root_scores_match_weka(name):
    frame, expected = REFERENCES[name]
    scores = dtviewer.scores(frame, expected["target"], ignore=[])
    for attribute, expected_scores in expected["root_scores"].items():
        assert scores.loc[attribute, "gain"] == pytest.approx(expected_scores["info_gain"])
        assert scores.loc[attribute, "gain_ratio"] == pytest.approx(expected_scores["gain_ratio"])


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, (_, expected) in REFERENCES.items() if expected["rows"] >= 150])
def test_oob_score_matches_ranger(name):
    frame, expected = REFERENCES[name]
    model = dtviewer.fit(frame, expected["target"], ignore=[], ensemble="forest", trees=200)
    assert model.oob_score == pytest.approx(expected["forest_oob"], abs=0.05)
