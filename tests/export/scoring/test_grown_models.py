"""The Python and PMML exports of every learner and ensemble equal `predict` and `predict_proba`."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.errors import Error
from tests.helpers.models import create_random_frame
from tests.helpers.pmml_evaluator import evaluate_pmml
from tests.helpers.queries import export_text
from tests.helpers.scoring import (
    assert_document_matches,
    assert_module_matches,
    create_boundary_rows,
    export_document,
    export_module,
)

THRESHOLD = {"positive": "b", "decision_threshold": 0.25}
UNDIVIDED_CASES = [
    (0, {"algorithm": "cart"}),
    (3, {"algorithm": "cart", "costs": {"b": 3}}),
    (2, {"algorithm": "cart", **THRESHOLD}),
    (3, {"algorithm": "id3"}),
    (3, {"algorithm": "chaid"}),
    (0, {"algorithm": "ctree"}),
    (0, {"ensemble": "forest"}),
    (2, {"ensemble": "forest", "vote": "majority"}),
    (2, {"ensemble": "forest", "vote": "majority", **THRESHOLD}),
    (4, {"ensemble": "forest", "vote": "majority", "costs": {"b": 3}}),
    (4, {"ensemble": "bagging", "vote": "shares", "algorithm": "id3", "costs": {"c": 2}}),
    (0, {"ensemble": "boosting"}),
    (2, {"ensemble": "boosting", "costs": {"a": 2}}),
    (4, {"ensemble": "boosting", "costs": {"d": 2}, **THRESHOLD}),
    (2, {"ensemble": "adaboost"}),
    (4, {"ensemble": "adaboost"}),
]
DIVIDED_CASES = [
    (3, {"algorithm": "c45"}),
    (3, {"algorithm": "c45", "costs": {"c": 3}}),
    (2, {"algorithm": "c45", **THRESHOLD}),
    (3, {"algorithm": "c45", "ensemble": "bagging", "vote": "majority", "costs": {"a": 2}}),
    (2, {"algorithm": "c45", "ensemble": "bagging", "vote": "shares"}),
    (3, {"algorithm": "c45", "ensemble": "adaboost"}),
]


def fit_case(class_count, settings, seed=1):
    """Return a model with `settings`, and boundary rows for it. One of its categories is ordered."""
    frame = create_random_frame(seed, 300, class_count)
    frame["grade"] = pd.cut(frame["count"], [-1, 0, 2, 3, 5], labels=["low", "mid", "high", "top"])
    if "ensemble" in settings:
        settings = {"trees": 4, **settings}
    elif settings["algorithm"] not in ("chaid", "ctree"):
        settings = {"pruning": "none", **settings}
    model = dtviewer.fit(frame, "y", ignore=[], **settings)
    return model, create_boundary_rows(model, frame.drop(columns="y"), seed)


@pytest.mark.parametrize(("class_count", "settings"), UNDIVIDED_CASES + DIVIDED_CASES, ids=str)
def test_module_matches_model(class_count, settings):
    assert_module_matches(*fit_case(class_count, settings))


@pytest.mark.parametrize(("class_count", "settings"), UNDIVIDED_CASES[:6] + DIVIDED_CASES[:3], ids=str)
def test_tree_as_table_matches_model(class_count, settings, monkeypatch):
    monkeypatch.setattr("dtviewer.export.python.nested_tree._MAX_LEAVES", 1)
    assert_module_matches(*fit_case(class_count, settings))


@pytest.mark.slow
@pytest.mark.parametrize(("class_count", "settings"), UNDIVIDED_CASES, ids=str)
def test_document_matches_model(class_count, settings):
    assert_document_matches(*fit_case(class_count, settings))


@pytest.mark.slow
@pytest.mark.parametrize(("class_count", "settings"), DIVIDED_CASES, ids=str)
def test_document_of_c45_matches_complete_rows_and_has_caution(class_count, settings):
    model, rows = fit_case(class_count, settings)
    assert_document_matches(model, rows.dropna())
    assert export_text(model, ".pmml").cautions[0].startswith("C4.5 distributes a row")


@pytest.mark.slow
def test_document_of_c45_ensemble_gives_divided_row_no_prediction():
    model, rows = fit_case(*DIVIDED_CASES[4])
    output = evaluate_pmml(export_document(model), rows.head(1).map(lambda _: None))
    assert output.isna().all(axis=None)


@pytest.mark.parametrize("settings", [{}, {"ensemble": "forest", "trees": 2}, {"ensemble": "boosting", "trees": 2}])
def test_model_without_splits_is_exported(settings):
    frame = pd.DataFrame({"x": [1.0] * 20, "y": ["a", "b"] * 10})
    model = dtviewer.fit(frame, "y", **settings)
    assert_module_matches(model, frame)
    assert_document_matches(model, frame)


def test_deep_tree_compiles_and_document_has_caution():
    frame = pd.DataFrame({"x": np.arange(300.0), "y": ["a", "b"] * 150})
    model = dtviewer.fit(frame, "y", algorithm="cart", pruning="none", min_leaf=1, min_split=2, ignore=[])
    assert model._fitted_model.tree.depth > 200
    assert_module_matches(model, frame)
    assert "more nesting than some XML parsers accept" in export_text(model, ".pmml").cautions[0]


def test_split_with_many_branches_compiles():
    frame = pd.DataFrame({"x": [f"v{index}" for index in range(900)] * 2, "y": ["a", "b", "c"] * 600})
    assert_module_matches(dtviewer.fit(frame, "y", algorithm="id3", pruning="none", ignore=[]), frame.head(900))


def test_small_tree_is_nested_if_statements():
    frame = pd.DataFrame({"age": [20, 30, 40, 50] * 10, "y": ["no", "no", "yes", "yes"] * 10})
    model = dtviewer.fit(frame, "y", algorithm="cart")
    text = export_text(model, ".py").text
    assert '    if inputs["age"] <= 3' in text
    assert '    else:\n        return "yes", {"yes": 1.0}\n' in text
    assert "TREES" not in text
    assert export_module(model).predict_proba({"age": "50"}) == {"no": 0.0, "yes": 1.0}


@pytest.mark.parametrize(("suffix", "module_name"), [(".py", "python.evaluation"), (".pmml", "pmml.model_element")])
def test_ensemble_over_leaf_limit_is_refused(suffix, module_name, monkeypatch):
    monkeypatch.setattr(f"dtviewer.export.{module_name}.MAX_ENSEMBLE_LEAVES", 5)
    model, _ = fit_case(2, {"ensemble": "forest"})
    with pytest.raises(Error, match="holds up to 5 leaves"):
        export_text(model, suffix)
