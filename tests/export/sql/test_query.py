"""The queries of large and random trees equal `predict` in SQLite, and their size is bounded."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.cli import main
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.value_edits import apply_transform
from tests.helpers.models import SAMPLES_DIRECTORY, create_random_frame
from tests.helpers.queries import assert_matches_model, export_query

SPECIAL_TEXTS = [
    "it's",
    'say "no"',
    "'); DROP TABLE t; --",
    "a\\",
    "two\nlines",
    "%_",
    "Été",
    "東京",
    "",
    "NULL",
    "1",
    "a",
    "A",
]
SPECIAL_COLUMN_NAMES = {
    "size": 'si"ze',
    "count": "select",
    "colour": "co'lour\n-- x",
    "flag": "source",
    "noise": "größe",
}


def run_in_sqlite(query, frame, table="data"):
    """Return the rows of `query`, with `frame` stored as pandas stores it."""
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql(table, database, index=False)
        output = pd.read_sql(query, database)
    assert list(output.columns[: frame.shape[1]]) == list(frame.columns)
    return output


def create_training_frame(seed):
    """Return a table with every column type, and special characters in its names and values."""
    rng = np.random.default_rng(seed)
    row_count = 150
    class_count = (3, 2, 0)[seed % 3]
    missing_fraction = 0 if seed % 4 == 0 else 0.15
    frame = create_random_frame(seed, row_count, class_count=class_count, missing_fraction=missing_fraction)
    frame["word"] = rng.choice(SPECIAL_TEXTS, row_count)
    frame["grade"] = pd.Categorical(rng.choice(list("wxyz"), row_count), list("zyxvw"), ordered=True)
    frame["code"] = pd.Categorical(rng.choice([1, 2, 30, 0.1], row_count))
    frame["yes"] = rng.random(row_count) < 0.5
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(40, size=row_count) * 9, "h")
    frame.loc[rng.random(row_count) < 0.1, "noise"] = -np.inf
    if class_count == 3:
        frame["y"] = frame.y.cat.rename_categories(SPECIAL_TEXTS[:3])
    return frame.rename(columns=SPECIAL_COLUMN_NAMES)


def create_test_rows(frame, seed):
    """Return rows resampled from `frame`, with unseen, boundary and missing values added."""
    rng = np.random.default_rng(seed)
    row_count = 600
    rows = pd.DataFrame(
        {name: column.sample(row_count, replace=True, random_state=rng).array for name, column in frame.items()}
    )
    rows = rows.drop(columns="y").astype({"grade": object, "code": float, "word": object})
    other_words = ["new", " IT'S ", "ÉTÉ", " a", "1.0"]
    rows["word"] = rows.word.where(rng.random(row_count) < 0.7, rng.choice(other_words, row_count))
    rows["grade"] = rows.grade.where(rng.random(row_count) < 0.8, rng.choice(["v", "W", "unknown"], row_count))
    rows["code"] = rows.code.where(rng.random(row_count) < 0.9, 7)
    rows["select"] += rng.choice([0, 0.5, 0.5000000000000001, np.inf], row_count)
    rows["day"] += pd.to_timedelta(rng.choice([0, 270, 271], row_count), "min")
    missing_mask = pd.DataFrame(rng.random(rows.shape) < 0.08, columns=rows.columns).assign(yes=False)
    return rows.mask(missing_mask)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(45))
def test_query_of_random_tree_matches_model(seed):
    frame = create_training_frame(seed)
    is_regression = seed % 3 == 2
    algorithm = "cart" if is_regression else ("cart", "id3", "c45")[seed // 3 % 3]
    cost_settings = {"costs": {"b": 4}} if seed % 6 == 1 else {}
    model = dtviewer.fit(frame, "y", algorithm=algorithm, pruning="none", ignore=[], **cost_settings)
    rows = create_test_rows(frame, seed)
    table = 'my "table"; --'
    for dialect in (None, "sqlite"):
        output = run_in_sqlite(export_query(model, table=table, dialect=dialect).text, rows, table)
        has_node = output.node.notna()
        if algorithm != "c45":
            assert has_node.all()
        assert has_node[rows.notna().all(axis=1)].all()
        assert_matches_model(model, rows[has_node], output[has_node])


def test_c45_export_warns_that_missing_split_value_gives_null(tmp_path):
    frame = dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv")
    with pytest.warns(UserWarning, match="gives such a row NULL"):
        dtviewer.fit(frame, "Play", algorithm="c45").export(tmp_path / "tree.sql")
    rows = frame.drop(columns="Play").iloc[:2].assign(Outlook=[None, "Overcast"], Humidity=None)
    assert run_in_sqlite((tmp_path / "tree.sql").read_text(), rows).prediction.isna().tolist() == [True, False]


def test_command_prints_c45_caution(tmp_path, capsys):
    source = SAMPLES_DIRECTORY / "weather.csv"
    assert main(["export", str(source), "--algorithm", "c45", "-o", str(tmp_path / "b.sql")]) == 0
    assert "dtviewer: note: C4.5 distributes a row" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_query_of_random_ensemble_matches_model(seed):
    frame = create_training_frame(seed)
    is_regression = seed % 3 == 2
    ensemble = ("bagging", "boosting", "forest", "boosting" if is_regression else "adaboost")[seed // 3]
    algorithm = "id3" if seed == 0 else "cart"
    model = dtviewer.fit(frame, "y", ensemble=ensemble, algorithm=algorithm, trees=6, ignore=[])
    rows = create_test_rows(frame, seed)
    table = 'my "table"; --'
    for dialect in (None, "sqlite"):
        output = run_in_sqlite(export_query(model, table=table, dialect=dialect).text, rows, table)
        assert_matches_model(model, rows, output, has_node=False, tolerance=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("is_ascending", [True, False])
@pytest.mark.parametrize("min_gain", [0, 0.4], ids=["deep tree", "single leaf"])
def test_query_matches_model_at_extreme_depth(min_gain, is_ascending):
    frame = pd.DataFrame({"x": np.arange(1500.0) * (1 if is_ascending else -1), "y": ["a", "b"] * 750})
    model = dtviewer.fit(frame, "y", pruning="none", ignore=[], min_gain=min_gain)
    assert_matches_model(model, frame, run_in_sqlite(export_query(model).text, frame))


@pytest.mark.slow
@pytest.mark.parametrize("transform", [Transform("log"), Transform("bins", (0.1, 0.5, 1.0, 2.5, 50.0))])
def test_query_reads_untransformed_values(transform):
    frame = create_random_frame(1, 200).assign(size=lambda rows: np.exp(rows["size"]).round(2) + 0.01)
    untransformed_model = dtviewer.fit(frame, "y", pruning="none", algorithm="cart")
    model = dtviewer.Model.from_document(apply_transform(untransformed_model._document, "size", transform))
    thresholds = [np.exp(node["threshold"]) for _, node in model.to_networkx().nodes(data=True) if "threshold" in node]
    sizes = [
        *thresholds,
        *np.nextafter(thresholds, 0),
        *np.nextafter(thresholds, 99),
        *transform.thresholds,
        0,
        -1,
        99,
        None,
    ]
    rows = frame.drop(columns="y").sample(len(sizes) * 20, replace=True, random_state=0).assign(size=sizes * 20)
    assert_matches_model(model, rows, run_in_sqlite(export_query(model).text, rows))


@pytest.fixture
def csv_query_output(tmp_path):
    """The output of a query on the raw rows of the CSV file that it was exported from."""
    lines = ["New York,1,yes"] * 9 + ["new  york.,1,yes", "Oslo,0,no", "Oslo,1,maybe"] * 3 + ["Rome,0,no"] * 12
    source = tmp_path / "t.csv"
    source.write_text("city,Node,y\n" + "\n".join(lines))
    assert main(["export", str(source), "--target", "y", "-o", str(tmp_path / "t.sql")]) == 0
    return run_in_sqlite((tmp_path / "t.sql").read_text(), pd.read_csv(source))


def test_query_predicts_raw_rows_of_source_file(csv_query_output):
    assert csv_query_output.prediction.tolist() == csv_query_output.y.tolist()


def test_output_column_names_avoid_source_column_names(csv_query_output):
    class_columns = ["probability_maybe", "probability_no", "probability_yes"]
    assert list(csv_query_output.columns[3:6]) == ["prediction", "node (new)", "probability"]
    assert sorted(csv_query_output.columns[6:]) == class_columns


def test_oversized_query_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr("dtviewer.export.sql.routing.MAX_PREDICATE_CHARACTERS", 500)
    with pytest.raises(dtviewer.Error, match="too long for a database"):
        dtviewer.fit(create_random_frame(0), "y", pruning="none").export(tmp_path / "tree.sql")


@pytest.mark.slow
def test_deep_chain_of_categorical_splits_has_linear_size():
    row_count = 120
    frame = pd.DataFrame(np.where(np.eye(row_count), "on", "off")).add_prefix("x")
    frame["y"] = 1.2 ** np.arange(row_count)
    model = dtviewer.fit(frame, "y", algorithm="id3", pruning="none", ignore=[], min_gain=0)
    query = export_query(model).text
    split_count = model.to_networkx().number_of_nodes() // 2
    assert split_count > row_count // 2
    # Two categories for each split in each of two CASEs, and a few repeats among the last splits.
    assert query.count(" IN (") <= 5 * split_count
    rows = pd.concat([frame, frame.replace("on", "unseen"), frame.replace("on", None)], ignore_index=True)
    assert_matches_model(model, rows, run_in_sqlite(query, rows))


@pytest.mark.slow
def test_predicates_are_not_repeated_for_each_class():
    frame = pd.DataFrame({"x": np.arange(200.0), "y": [f"class {index // 2}" for index in range(200)]})
    query = export_query(dtviewer.fit(frame, "y", algorithm="cart", pruning="none", ignore=[])).text
    leaf_count = 100
    assert query.count('source."x" + 0') <= 2 * leaf_count
    assert query.count("WHEN") <= 4 * leaf_count
