"""Routing rows through a tree: unseen categories, decision paths and batches."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.text.decision_path import trace_decision_path
from tests.helpers.learner_marks import each_algorithm, each_learner
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, predict_labels, read_inline_frame


@each_algorithm
def test_unseen_category_gets_prediction_and_note(algorithm):
    frame = read_inline_frame("colour,y / red,a / red,a / blue,b")
    model = fit_frame(frame, algorithm=algorithm, pruning="none", min_leaf=1)
    assert predict_labels(model, pd.DataFrame({"colour": ["green", None, " BLUE"]})) == ["a", "a", "b"]
    values = model.attributes[0].encode_series(pd.Series(["green"]))
    [note] = trace_decision_path(model, values, NULL_PROGRESS, {"colour": "green"}).notes
    assert "“green” was never seen" in note


def test_decision_path_explains_stop_at_internal_node():
    model = fit_frame(read_inline_frame("colour,y / red,a / red,a / blue,b"))
    path = trace_decision_path(model, np.array([-1.0]), NULL_PROGRESS, {"colour": "green"})
    assert path.rule == "The row stopped at the root, as no branch of colour takes it. There, y = a"
    assert path.notes == ("The colour “green” was never seen in training, so that node's own prediction was used.",)


@pytest.mark.slow
@each_learner
@pytest.mark.usefixtures("compiled_kernels")
def test_decision_path_agrees_with_prediction(algorithm, criterion, class_count):
    model = fit_frame(
        create_random_frame(13, 60, class_count), algorithm=algorithm, criterion=criterion, pruning="none"
    )
    test_frame = create_random_frame(14, 40, class_count)
    tree = model.tree
    values = np.array([column.encode_series(test_frame[column.name]) for column in model.attributes])
    for row, prediction in enumerate(model.predict(test_frame, NULL_PROGRESS)):
        path = trace_decision_path(model, values[:, row], NULL_PROGRESS)
        assert path.nodes >= set(tree.get_path_nodes(path.terminal_node))
        if len(path.nodes) == len(tree.get_path_nodes(path.terminal_node)):
            assert tree.predictions[path.terminal_node] == prediction
            assert tree.is_leaf[path.terminal_node] or path.notes
        else:
            assert algorithm == "c45"
            assert any("distributed" in note for note in path.notes)
        if class_count:
            assert path.prediction == tree.target.format_value(prediction)
            assert path.class_probabilities.sum() == pytest.approx(1)
            assert path.class_probabilities[int(prediction)] == pytest.approx(path.class_probabilities.max())


@pytest.mark.parametrize("settings", [{}, {"algorithm": "c45"}, {"ensemble": "forest", "trees": 3}])
@pytest.mark.usefixtures("compiled_kernels")
def test_batch_size_does_not_change_predictions(settings, monkeypatch):
    frame = create_random_frame(15, 2500)
    model = fit_frame(frame.iloc[:200], **settings)
    expected = model.predict(frame, NULL_PROGRESS).tolist()
    monkeypatch.setattr("dtviewer.model.tree.predictor._BATCH_ROW_COUNT", 800)
    monkeypatch.setattr("dtviewer.model.ensembles.voting._BATCH_ROW_COUNT", 700)
    assert model.predict(frame, NULL_PROGRESS).tolist() == expected


@pytest.mark.parametrize(
    "settings", [{}, {"algorithm": "id3"}, {"algorithm": "c45"}, {"ensemble": "forest", "trees": 9}]
)
def test_probabilities_sum_to_one_and_peak_at_prediction(settings):
    model = dtviewer.fit(create_random_frame(0, 300), "y", **settings)
    test_frame = create_random_frame(1, 100).set_axis(range(100, 0, -1))
    probabilities = model.predict_proba(test_frame)
    assert probabilities.index.tolist() == test_frame.index.tolist()
    assert probabilities.columns.tolist() == ["a", "b", "c"]
    assert probabilities.sum(axis=1).tolist() == pytest.approx([1] * 100)
    assert probabilities.round(5).idxmax(axis=1).tolist() == model.predict(test_frame).tolist()
    assert model.predict_proba(test_frame[:0]).shape == (0, 3)
