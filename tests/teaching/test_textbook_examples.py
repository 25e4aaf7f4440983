"""The teaching samples give the known scores, derivations and trees."""

import pytest

import dtviewer
from dtviewer.model.criteria import ENTROPY
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from tests.helpers.models import NULL_PROGRESS, fit_frame, get_split_attribute, load_sample_frame, predict_labels

FOUR_DECIMAL_TOLERANCE = 5.01e-5
EXPECTED_SCORES = {
    "weather": {
        "Outlook": [0.2467, 1.5774, 0.1564, 0.1163],
        "Temperature": [0.0292, 1.5567, 0.0188, 0.0187],
        "Humidity": [0.1518, 1.0000, 0.1518, 0.0918],
        "Windy": [0.0481, 0.9852, 0.0488, 0.0306],
    },
    "gems": {
        "species": [0.5207, 2.4591, 0.2117, 0.2639],
        "rebel": [0.4764, 0.9799, 0.4862, 0.2480],
        "age": [0.0616, 1.5000, 0.0410, 0.0417],
        "ability": [0.0124, 1.5546, 0.0080, 0.0083],
    },
}


@pytest.mark.parametrize("sample_name", EXPECTED_SCORES)
def test_score_table(sample_name):
    frame = load_sample_frame(sample_name)
    scores = dtviewer.scores(frame, frame.columns[-1])
    assert list(scores.columns) == ["gain", "split_info", "gain_ratio", "gini_gain"]
    assert list(scores.index) == list(EXPECTED_SCORES[sample_name])
    for attribute, expected in EXPECTED_SCORES[sample_name].items():
        assert scores.loc[attribute].tolist() == pytest.approx(expected, abs=FOUR_DECIMAL_TOLERANCE)


@pytest.mark.parametrize(
    ("sample_name", "expected"),
    [("weather", 0.9403), ("two-attributes", 0.9710), ("two-of-three", 0.9544), ("gems", 0.9799)],
)
def test_root_entropy(sample_name, expected):
    tree = fit_frame(load_sample_frame(sample_name)).tree
    assert tree.compute_impurity(0, ENTROPY.code) == pytest.approx(expected, abs=FOUR_DECIMAL_TOLERANCE)


@pytest.fixture
def weather_derivations():
    """The derivation of each attribute's gain at the root."""
    scores = compute_node_scores(fit_frame(load_sample_frame("weather")), 0, NULL_PROGRESS)
    return [
        derive_split_score(scores, candidate.splits["gain"], "gain", 4, NULL_PROGRESS)
        for candidate in scores.candidates
    ]


def test_weather_conditional_entropies(weather_derivations):
    entropies = [derivation.equations[-2].value for derivation in weather_derivations]
    assert entropies == pytest.approx([0.6935, 0.9111, 0.7885, 0.8922], abs=FOUR_DECIMAL_TOLERANCE)


def test_weather_branch_entropies(weather_derivations):
    entropies = {equation.name: equation.value for equation in weather_derivations[0].equations if equation.is_branch}
    expected = {"H(Outlook = Sunny)": 0.9710, "H(Outlook = Overcast)": 0, "H(Outlook = Rainy)": 0.9710}
    assert entropies == pytest.approx(expected, abs=FOUR_DECIMAL_TOLERANCE)


def test_weather_root_entropy_equation(weather_derivations):
    expected = "H(S) = H([9 Yes, 5 No]) = − 9/14 log₂ 9/14 − 5/14 log₂ 5/14 = 0.4098 + 0.5305 = 0.9403"
    assert expected in weather_derivations[0].to_text()


def test_two_attributes_gains():
    gains = dtviewer.scores(load_sample_frame("two-attributes"), "Class")["gain"]
    assert gains.tolist() == pytest.approx([0.0464, 0.6100], abs=FOUR_DECIMAL_TOLERANCE)


def test_root_split_determines_average_path_length():
    frame = load_sample_frame("two-attributes")
    default_model = dtviewer.fit(frame, "Class")
    assert default_model.to_dict()["attribute"] == "B"
    assert default_model.average_questions == 1.5
    forced_model = dtviewer.fit(frame, "Class", force={(): "A"})
    assert forced_model.to_dict()["attribute"] == "A"
    assert forced_model.average_questions == 2.0


def test_tied_root_splits_on_first_attribute():
    model = fit_frame(load_sample_frame("two-of-three"))
    scores = compute_node_scores(model, 0, NULL_PROGRESS)
    gains = [candidate.get_score("gain") for candidate in scores.candidates]
    assert gains == pytest.approx([0.0488] * 3, abs=FOUR_DECIMAL_TOLERANCE)
    assert get_split_attribute(model.tree) == "X"
    assert scores.best_attributes["gain"] == (0, 1, 2)
    assert model.tree.nodes["is_tied"][0]


def test_node_with_zero_gains_is_still_split():
    frame = load_sample_frame("two-of-three")
    model = fit_frame(frame)
    tree = model.tree
    second_child = tree.get_children(0)[1]
    scores = compute_node_scores(model, second_child, NULL_PROGRESS)
    assert [candidate.get_score("gain") for candidate in scores.candidates] == [0, 0, 0]
    subtree_nodes = (second_child, *tree.get_children(second_child))
    assert [get_split_attribute(tree, node) for node in subtree_nodes] == ["Y", "Z", "Z"]
    assert tree.leaf_count == 7
    assert predict_labels(model, frame) == frame["Exactly two"].tolist()


def test_gain_and_gain_ratio_choose_different_roots_for_gems():
    frame = load_sample_frame("gems")
    assert get_split_attribute(fit_frame(frame).tree) == "species"
    assert get_split_attribute(fit_frame(frame, criterion="gain_ratio").tree) == "rebel"
