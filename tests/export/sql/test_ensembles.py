"""An ensemble's query equals `predict` and `predict_proba` in each engine, up to its size limit."""

import re

import numpy as np
import pandas as pd
import pytest
import sqlglot

import dtviewer
from dtviewer.export.sql import ensemble_statement
from dtviewer.model.ensembles.boosting import BoostedMember
from dtviewer.scene.pages.page_setup import SQL_DIALECTS
from tests.helpers.models import create_random_frame
from tests.helpers.queries import assert_matches_model, export_query

pytestmark = pytest.mark.slow

DOUBLE_TOLERANCE = 1e-11
ROW_NUMBER = "row_number"


def run_query(database, query):
    """Return the output of `query` in the order of the table, which a join need not keep."""
    return database.run_query(query.text).sort_values(ROW_NUMBER, ignore_index=True)


def assert_queries_match(database, model, rows, *, types=None, uses_standard=True):
    """Assert that the engine's dialect, and then standard SQL, return the model's predictions for `rows`."""
    table = rows.assign(**{ROW_NUMBER: np.arange(len(rows))})
    database.create_table(table, types=types)
    for dialect in (database.dialect, None) if uses_standard else (database.dialect,):
        if dialect is None:
            database.use_standard_quoting()
        output = run_query(database, export_query(model, dialect=dialect))
        assert list(output.columns[: table.shape[1] + 1]) == [*table.columns, "prediction"]
        assert_matches_model(model, rows, output, has_node=False, tolerance=DOUBLE_TOLERANCE)


def create_new_rows():
    """Return rows with missing values, unseen and respelled categories, and duplicates."""
    rows = create_random_frame(2, 150).drop(columns="y")
    rows.loc[::7, "colour"] = "purple"
    rows.loc[1::9, "colour"] = " RED "
    return pd.concat([rows, rows[:20]], ignore_index=True)


def fit_bagging_on_values(values):
    """Return bagged trees that give each of `values`, in the column x, a mean of its own."""
    frame = pd.DataFrame({"x": values, "y": np.arange(len(values)) ** 2 + 0.5})
    frame = pd.concat([frame] * 30, ignore_index=True)
    return dtviewer.fit(frame, "y", ensemble="bagging", trees=3, min_split=2, ignore=[])


@pytest.mark.parametrize(
    ("class_count", "settings"),
    [
        (0, {"ensemble": "forest"}),
        (2, {"ensemble": "forest", "vote": "majority"}),
        (2, {"ensemble": "bagging", "vote": "shares", "costs": {"b": 3}}),
        (4, {"ensemble": "forest", "vote": "majority", "costs": {"b": 3}}),
        (4, {"ensemble": "bagging", "vote": "shares", "algorithm": "id3", "costs": {"c": 2}}),
        (2, {"ensemble": "forest", "vote": "majority", "positive": "a", "decision_threshold": 0.25}),
        (0, {"ensemble": "boosting"}),
        (2, {"ensemble": "boosting", "costs": {"a": 2}}),
        (2, {"ensemble": "boosting", "positive": "b", "decision_threshold": 0.3}),
        (3, {"ensemble": "boosting", "positive": "b", "decision_threshold": 0.4}),
        (5, {"ensemble": "boosting", "positive": "b", "decision_threshold": 0.3, "costs": {"d": 2}}),
        (2, {"ensemble": "adaboost"}),
        (4, {"ensemble": "adaboost"}),
    ],
    ids=str,
)
def test_query_matches_ensemble(database, class_count, settings):
    model = dtviewer.fit(create_random_frame(1, 200, class_count), "y", trees=8, ignore=[], **settings)
    assert_queries_match(database, model, create_new_rows())


def test_tied_vote_goes_to_first_class(database):
    model = dtviewer.fit(create_random_frame(1, 200, 3), "y", ensemble="forest", vote="majority", trees=2, ignore=[])
    rows = create_new_rows()
    assert (model.predict_proba(rows).max(axis=1) == 0.5).any()
    assert_queries_match(database, model, rows)


def test_more_classes_than_one_case_compares(database):
    frame = pd.DataFrame({"x": np.arange(400.0), "y": [f"c{index // 10:02}" for index in range(400)]})
    model = dtviewer.fit(frame, "y", ensemble="boosting", trees=2, ignore=[])
    assert_queries_match(database, model, frame[["x"]][::7])


@pytest.mark.parametrize("class_count", [2, 3])
def test_extreme_scores_do_not_overflow(database, monkeypatch, class_count):
    get_node_scores = BoostedMember.get_node_scores
    frame = pd.DataFrame({"x": np.arange(60.0), "y": np.repeat(list("abc"[:class_count]), 60 // class_count)})
    model = dtviewer.fit(frame, "y", ensemble="boosting", trees=3, sample=1, ignore=[])
    monkeypatch.setattr(BoostedMember, "get_node_scores", lambda member, output: 1e5 * get_node_scores(member, output))
    database.create_table(frame.assign(**{ROW_NUMBER: frame.x}))
    output = run_query(database, export_query(model, dialect=database.dialect))
    assert output["prediction"].tolist() == frame.y.tolist()
    assert (output["probability"] == 1).all()


@pytest.mark.parametrize(
    ("values", "other_values", "type_name"),
    [
        (["it's", "'); SELECT 1; --", "a\\", "*/ /*! %s", "${x}", "Été", "Aa", "aa"], ["ÉTÉ", "AA", "new"], None),
        (["red", "green", "blue"], [], "enum"),
        ([0, 1], [], "bit"),
        ([0, 1], [], "BOOLEAN"),
        (pd.Categorical([0, 1]), [], "bit"),
        (pd.Categorical([1, 2, 3]), [4], "NUMERIC(3,2)"),
        (pd.Categorical([0.1, 0.25, 1.5]), [2.0], "single"),
        ([-1.0, 0.1, 0.2, 0.3], [0.0, -0.0], "single"),
        ([-1.0, 0.1, 0.2, 0.3], [0.0, -0.0, 1e300], "double"),
        (pd.date_range("2024-01-01", periods=4), [], "DATE"),
        (pd.date_range("2024-01-01", periods=4, freq="300ms"), [], "timestamp"),
        (pd.date_range("2024-01-01", periods=4, freq="h"), [], "timestamptz"),
    ],
)
def test_input_of_each_column_type(database, values, other_values, type_name):
    rows = pd.DataFrame({"x": [*values, *other_values, None, None]})
    if type_name in ("bit", "BOOLEAN"):
        rows = rows.astype("Int64")
    assert_queries_match(database, fit_bagging_on_values(values), rows, types={"x": type_name})


def test_dialect_overrides_collation_of_input(database):
    labels = ["Peña", "Pena", "aa", "AA"]
    rows = pd.DataFrame({"x": [*labels, "PEÑA", "Aa", None]})
    types = {"x": "case_insensitive_text"}
    assert_queries_match(database, fit_bagging_on_values(labels), rows, types=types, uses_standard=False)


def test_each_input_is_normalized_once_however_many_splits_test_it(database):
    frame = create_random_frame(1, 300, 0).rename(columns={"size": "Size"})
    compute = {"ratio": "Size / (count + 1.25)", "negated": "-count"}
    model = dtviewer.fit(frame, "y", ensemble="boosting", trees=40, compute=compute, ignore=["count"])
    query = export_query(model, dialect=database.dialect).text
    assert query.count("1.25E0 ") + query.count("1.25E0)") <= 8
    assert query.count("LOWER(") == 4  # two text columns, in the first stage and in the join
    assert_queries_match(database, model, create_new_rows().rename(columns={"size": "Size"}))


def test_c45_row_with_missing_split_value_is_null_in_every_added_column(database):
    frame = pd.DataFrame({"x": list("abc") * 30, "y": list("uvw") * 30})
    model = dtviewer.fit(frame, "y", ensemble="bagging", algorithm="c45", trees=3, ignore=[])
    database.create_table(pd.DataFrame({"x": [None, "b"], ROW_NUMBER: [0, 1]}))
    query = export_query(model, dialect=database.dialect)
    output = run_query(database, query).drop(columns=["x", ROW_NUMBER])
    assert "gives such a row NULL" in query.cautions[0]
    assert output.iloc[0].isna().all()
    assert output.iloc[1].tolist() == ["v", 1, 0, 1, 0]


def test_ensemble_without_splits(database):
    frame = create_random_frame(1, 100, 2)
    model = dtviewer.fit(frame, "y", ensemble="bagging", vote="majority", trees=3, min_split=1000)
    assert_queries_match(database, model, create_new_rows())


def test_many_trees_and_inputs_stay_within_expression_depth(database):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 200)).round(1)).add_prefix("v")
    settings = {"ensemble": "forest", "trees": 1500, "max_depth": 1, "features": 1, "min_split": 2}
    model = dtviewer.fit(frame.assign(y=frame.sum(axis=1)), "y", ignore=[], **settings)
    assert_queries_match(database, model, frame, uses_standard=False)


@pytest.fixture(scope="module")
def largest_forest():
    """A forest of deep trees that has almost `MAX_ENSEMBLE_LEAVES` leaves, and rows to score."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(50, size=(1550, 6))).add_prefix("v")
    training_frame = frame.assign(y=frame.sum(axis=1) + rng.normal(size=len(frame)))
    model = dtviewer.fit(training_frame, "y", ensemble="forest", trees=100, min_split=2, ignore=[])
    return model, frame[:50]


def test_query_near_size_limit(database, largest_forest):
    model, rows = largest_forest
    database.create_table(rows.assign(**{ROW_NUMBER: rows.index}))
    query = export_query(model, dialect=database.dialect)
    leaf_count = len(re.findall(r"(?:THEN|ELSE) \d", query.text))
    assert 0.95 * ensemble_statement.MAX_ENSEMBLE_LEAVES < leaf_count <= ensemble_statement.MAX_ENSEMBLE_LEAVES
    assert_matches_model(model, rows, run_query(database, query), has_node=False, tolerance=DOUBLE_TOLERANCE)


def test_refusal_names_the_most_trees_that_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(ensemble_statement, "MAX_ENSEMBLE_LEAVES", 300)
    frame = create_random_frame(1, 200, 3)
    with pytest.raises(dtviewer.Error, match="holds up to 300 leaves, and trees=50 needs more") as raised:
        dtviewer.fit(frame, "y", ensemble="boosting", trees=50).export(tmp_path / "model.sql")
    assert not list(tmp_path.iterdir())
    tree_count = int(re.search(r"Set trees=(\d+)", str(raised.value))[1])
    assert "WITH" in export_query(dtviewer.fit(frame, "y", ensemble="boosting", trees=tree_count)).text
    with pytest.raises(dtviewer.Error, match=f"Set trees={tree_count} "):
        export_query(dtviewer.fit(frame, "y", ensemble="boosting", trees=tree_count + 1))


@pytest.mark.parametrize("dialect", SQL_DIALECTS)
@pytest.mark.parametrize("ensemble", ["forest", "boosting"])
def test_query_parses_as_one_select(dialect, ensemble):
    frame = create_random_frame(1, 100, 3).assign(day=pd.date_range("2024-01-01", periods=100))
    model = dtviewer.fit(frame, "y", ensemble=ensemble, trees=3, ignore=[])
    (statement,) = sqlglot.parse(export_query(model, dialect=dialect).text, dialect)
    expected_names = ["prediction", "probability", "probability_a", "probability_b", "probability_c"]
    assert [name.lower() for name in statement.named_selects[1:]] == expected_names
