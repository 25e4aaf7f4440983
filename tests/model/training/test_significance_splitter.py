"""What CHAID and ctree share, and how they work with the other features."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.model.kernels import codes, jit
from dtviewer.text.node_text import describe_stop_reason
from dtviewer.text.split_reason import explain_split
from tests.helpers.databases import ENGINES, open_database
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame
from tests.helpers.queries import assert_matches_model, export_query

pytestmark = pytest.mark.parametrize("algorithm", ["chaid", "ctree"])


def fit_model(frame, algorithm, **settings):
    return dtviewer.fit(frame, "y", ignore=[], algorithm=algorithm, **settings)


def list_nodes(node):
    """Return the branch and the attribute of every node under `node`, and its p-value."""
    nodes = [(node.get("branch"), node.get("attribute"), pytest.approx(node.get("p_value", 0), rel=1e-6))]
    for child in node.get("children", []):
        nodes += list_nodes(child)
    return nodes


def fit_nodes(frame, algorithm, **settings):
    nodes = list_nodes(fit_model(frame, algorithm, **settings).to_dict())
    assert len(nodes) > 3
    return nodes


def assert_same_nodes(nodes, expected_nodes):
    assert [(branch, name, p_value.expected) for branch, name, p_value in nodes] == expected_nodes


@pytest.mark.parametrize("class_count", [0, 3])
def test_frequency_weights_equal_repeated_rows(algorithm, class_count):
    frame = create_random_frame(0, 300, class_count)
    counts = np.random.default_rng(0).integers(1, 4, len(frame))
    repeated_frame = frame.loc[frame.index.repeat(counts)]
    assert_same_nodes(
        fit_nodes(frame.assign(count_weight=counts), algorithm, weight="count_weight"),
        fit_nodes(repeated_frame, algorithm),
    )


def test_survey_weights_add_no_significance(algorithm):
    frame = create_random_frame(1, 600, 2)
    assert_same_nodes(fit_nodes(frame.assign(survey=2500.5), algorithm, weight="survey"), fit_nodes(frame, algorithm))


def test_costs_do_not_change_splits(algorithm):
    frame = create_random_frame(2, 600, 2)
    assert_same_nodes(fit_nodes(frame, algorithm, costs={"a": 4}), fit_nodes(frame, algorithm))


def test_row_order_does_not_change_tree(algorithm):
    frame = create_random_frame(3, 600, 0)
    assert_same_nodes(fit_nodes(frame.sample(frac=1, random_state=0), algorithm), fit_nodes(frame, algorithm))


@pytest.mark.slow
@pytest.mark.parametrize("class_count", [0, 3])
def test_compiled_kernels_give_same_tree(algorithm, class_count, monkeypatch):
    frame = create_random_frame(4, 400, class_count).assign(empty=np.nan, constant=1.5)
    monkeypatch.setattr(jit, "forced_mode", "interpret")
    interpreted_nodes = fit_nodes(frame, algorithm, min_split=2, min_leaf=1)
    monkeypatch.setattr(jit, "forced_mode", "compile")
    assert_same_nodes(fit_nodes(frame, algorithm, min_split=2, min_leaf=1), interpreted_nodes)


def test_noise_is_not_split(algorithm):
    model = fit_frame(create_random_frame(5, 400, 2)[["noise", "flag", "y"]], algorithm=algorithm)
    assert model.tree.get_stop_reason(0) == codes.NOT_SIGNIFICANT
    reason = describe_stop_reason(model.tree, 0, model.training.resolved_config)
    assert reason.startswith("No attribute is significant: the smallest adjusted p-value is 0.")


def test_lower_significance_gives_smaller_tree(algorithm):
    frame = create_random_frame(6, 900, 2)
    leaf_counts = [fit_frame(frame, algorithm=algorithm, significance=level).tree.leaf_count for level in (1e-9, 0.05)]
    assert 1 < leaf_counts[0] < leaf_counts[1]


def test_gain_panel_agrees_with_every_split(algorithm):
    model = fit_frame(create_random_frame(7, 500, 2), algorithm=algorithm)
    for node in np.flatnonzero(~model.tree.is_leaf).tolist():
        split_scores = compute_node_split_scores(model, node, NULL_PROGRESS)
        assert split_scores.scores.selected_attributes == (split_scores.chosen_index,)
        candidate = split_scores.scores.candidates[split_scores.chosen_index]
        assert (candidate.test.statistic, candidate.test.log_adjusted_p) == pytest.approx(
            model.tree.get_test_result(node)
        )
        assert candidate.get_score("gini") == pytest.approx(model.tree.get_gain(node))
    root_explanation = explain_split(compute_node_split_scores(model, 0, NULL_PROGRESS))
    assert "is the most significant attribute, ahead of" in root_explanation


def test_score_table_has_test_of_each_attribute(algorithm):
    frame = create_random_frame(7, 500, 2)
    root = fit_model(frame, algorithm).to_dict()
    best_scores = dtviewer.scores(frame, "y", algorithm=algorithm).sort_values("p_value").iloc[0]
    assert best_scores.name == root["attribute"]
    assert best_scores[["statistic", "p_value"]].tolist() == pytest.approx([root["statistic"], root["p_value"]])


def test_forced_attribute_need_not_be_significant(algorithm):
    root = fit_model(create_random_frame(8, 400, 2), algorithm, force={(): "flag"}).to_dict()
    assert root["attribute"] == "flag"
    assert root["p_value"] > 0.05 > root["children"][0]["p_value"]


def test_forest_members_are_tested(algorithm):
    model = fit_frame(create_random_frame(9, 500, 0), algorithm=algorithm, ensemble="forest", trees=3)
    assert model.tree.get_test_result(0)[1] < np.log(0.05)


def test_small_table_is_offered_smaller_limits(algorithm):
    frame = load_sample_frame("weather").rename(columns={"Play": "y"})
    assert any(note.startswith("With 14 rows, this table is small for") for note in fit_model(frame, algorithm).notes)
    notes = fit_model(frame, algorithm, min_split=4, min_leaf=2).notes
    assert [note for note in notes if "makes no split. No attribute is significant" in note] == notes[:1] != []


def test_saved_project_gives_same_tree(algorithm, tmp_path):
    model = fit_model(create_random_frame(10, 400), algorithm, significance=0.2, max_bins=5)
    model.save(tmp_path / "tested.dtree")
    assert dtviewer.load(tmp_path / "tested.dtree").to_dict() == model.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_sql_matches_model(algorithm, engine):
    frame = create_random_frame(11, 600)
    model = fit_model(frame, algorithm, min_split=20, min_leaf=8, significance=0.5)
    rows = pd.concat([frame, create_random_frame(12, 300).replace("pink", "teal")], ignore_index=True).drop(columns="y")
    with open_database(engine) as database:
        database.create_table(rows)
        output = database.run_query(export_query(model, dialect=database.dialect).text)
    assert_matches_model(model, rows, output)


def test_threshold_of_ratio_is_short_and_gives_same_branches(algorithm):
    frame = create_random_frame(13, 600, 2, missing_fraction=0)[["size", "noise", "y"]]
    root = fit_model(frame, algorithm, compute={"ratio": "size / 7"}, force={(): "ratio"}).to_dict()
    expected_root = fit_model(frame, algorithm, force={(): "size"}).to_dict()
    assert max(len(repr(value)) for value in root.get("thresholds") or [root["threshold"]]) <= 7
    assert [child["weight"] for child in root["children"]] == [child["weight"] for child in expected_root["children"]]
