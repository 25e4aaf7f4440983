"""The query equals `predict` on typed columns in each engine, both in its own dialect and in standard SQL."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.export.sql import query
from tests.helpers.databases import open_database
from tests.helpers.models import SAMPLES_DIRECTORY, create_random_frame
from tests.helpers.queries import assert_matches_model, export_query, fit_one_class_per_value

pytestmark = pytest.mark.slow

SPECIAL_TEXTS = ["it's", 'say "no"', "'); SELECT 1; --", "a\\", "\\n", "b\\\nc", "two\nlines", "*/ /*! %s", "${x}", ""]


def run_model(database, model, *, standard=False, **options):
    """Return the output of the model's query in the dialect of `database`, or else in standard SQL."""
    if standard:
        database.use_standard_quoting()
    else:
        options["dialect"] = database.dialect
    return database.run_query(export_query(model, **options).text)


def assert_both_queries_match(database, model, rows, **options):
    """Assert that the engine's dialect and standard SQL both return the model's predictions for `rows`."""
    assert_matches_model(model, rows, run_model(database, model, **options))
    assert_matches_model(model, rows, run_model(database, model, standard=True, **options))


def store_values(database, values, type_name=None):
    """Create a table with `values` in the column x, and return its rows."""
    rows = pd.DataFrame({"x": values})
    database.create_table(rows, types={"x": type_name})
    return rows


def test_weather_sample(database):
    frame = dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv")
    database.create_table(frame)
    assert_both_queries_match(database, dtviewer.fit(frame, "Play"), frame)


@pytest.mark.parametrize(("algorithm", "class_count"), [("cart", 3), ("cart", 0), ("id3", 12), ("c45", 2)])
def test_unpruned_tree_with_missing_and_unseen_values(database, algorithm, class_count):
    model = dtviewer.fit(create_random_frame(1, 200, class_count), "y", algorithm=algorithm, pruning="none", ignore=[])
    rows = create_random_frame(2, 200, missing_fraction=0 if algorithm == "c45" else 0.15).drop(columns="y")
    rows.loc[::7, "colour"] = "purple"
    database.create_table(rows)
    assert_both_queries_match(database, model, rows)


def test_c45_row_with_missing_split_value_is_null_in_every_added_column(database):
    store_values(database, [None, "a"])
    output = run_model(database, fit_one_class_per_value(["a", "b"], algorithm="c45")).drop(columns="x")
    assert output.iloc[0].isna().all()
    assert output.iloc[1].tolist() == ["c0", 1, 1, 1, 0]


@pytest.mark.parametrize("type_name", ["BOOLEAN", "bit", "SMALLINT", "NUMERIC(3,2)", "double"])
@pytest.mark.parametrize(
    "labels",
    [[False, True], ["No", "Yes"], ["f", "t"], pd.Categorical([0, 1]), [0, 1]],
    ids=["booleans", "words", "letters", "categorical digits", "numbers"],
)
def test_two_valued_attribute_in_any_boolean_type(database, labels, type_name):
    rows = store_values(database, pd.array([1, 0, None], dtype="Int64"), type_name)
    assert_both_queries_match(database, fit_one_class_per_value(labels), rows)


def test_boolean_category_matches_every_text_spelling(database):
    spellings = ["TRUE", "t", " yes", "Y", "1", "1.0", "False", "F", "no ", "n", "0", "0.0", "10", "maybe", "", None]
    rows = store_values(database, spellings)
    assert_both_queries_match(database, fit_one_class_per_value(["No", "Yes"]), rows)


def test_boolean_spellings_are_unseen_among_three_categories(database):
    rows = store_values(database, ["yes", "true", "1", "n"])
    assert_both_queries_match(database, fit_one_class_per_value(["No", "Yes", "Maybe"]), rows)


def test_attribute_trained_on_zero_and_one_accepts_other_numbers(database):
    rows = store_values(database, [-1, 0.3, 0.5, 0.7, 2])
    assert_both_queries_match(database, fit_one_class_per_value([0, 1]), rows)


@pytest.mark.parametrize(
    ("labels", "other_values"),
    [
        (["İzmir", "Iğdır", "Bursa"], ["İZMIR", "izmir", "İZMİR", "IĞDıR", "BURSA"]),
        (["İzmir", "Izmir"], ["izmir", "İZMIR"]),
        (["ΟΔΟΣ", "Σοφός", "Москва"], ["οδος", "οδοσ", "Οδος", "ΣΟΦΌΣ", "МОСКВА"]),
        (["Peña", "Pena", "Straße", "Été"], ["PEÑA", "PENA", "peńa", "STRASSE", "éTÉ", "Pen\u0303a"]),
        (["😀", "😢", "東京"], ["🎉", "?", " 😀"]),
        (["AA", "Aa", "aa", "b"], ["aA", " AA", "B"]),
        (["New York", "Oslo\u00a0", "a  b"], ["New\u00a0York", "new york\u00a0", "Oslo", "\tOSLO ", "A B"]),
        (SPECIAL_TEXTS, ["IT'S", "a", " "]),
    ],
    ids=["Turkish", "dotted I", "Greek", "accents", "emoji", "case", "spaces", "punctuation"],
)
def test_text_categories(database, labels, other_values):
    rows = store_values(database, [*labels, *other_values, None])
    assert_both_queries_match(database, fit_one_class_per_value(labels), rows)


def test_dialect_ignores_other_outer_whitespace(database):
    rows = store_values(database, ["a\r\n", "\u202fb", "a\u3000", "b\u2007"])
    model = fit_one_class_per_value(["a", "b"])
    assert_matches_model(model, rows, run_model(database, model))


def test_dialect_keeps_dotted_capital_apart_from_ascii_label(database):
    rows = store_values(database, ["İzmir", "IZMIR"])
    model = fit_one_class_per_value(["Izmir", "Bursa"])
    assert_matches_model(model, rows, run_model(database, model))


def test_dialect_overrides_the_column_collation(database):
    labels = ["a", "A", "a ", "Peña", "Pena"]
    rows = store_values(database, [*labels, "PEÑA", "á"], "case_insensitive_text")
    model = fit_one_class_per_value(labels)
    assert_matches_model(model, rows, run_model(database, model))


@pytest.mark.parametrize("database", ["sqlite", "mariadb"], indirect=True)
def test_standard_sql_overrides_the_column_collation(database):
    labels = ["a", "A", "Peña", "Pena"]
    rows = store_values(database, labels, "case_insensitive_text")
    model = fit_one_class_per_value(labels)
    assert_matches_model(model, rows, run_model(database, model, standard=True))


@pytest.mark.parametrize("type_name", ["CHAR(10)", "enum"])
def test_category_in_padded_or_enum_column(database, type_name):
    rows = store_values(database, ["Low", "high", "other", None], type_name)
    assert_both_queries_match(database, fit_one_class_per_value(["low", "high"]), rows)


def test_enum_of_digits_is_matched_by_value_and_not_by_index(database):
    rows = store_values(database, [3, 1, 2], "enum")
    assert_both_queries_match(database, fit_one_class_per_value(pd.Categorical([1, 2, 3])), rows)


@pytest.mark.parametrize("type_name", ["single", "double", "NUMERIC(6,3)"])
@pytest.mark.parametrize(
    "labels",
    [pd.Categorical([0.1, 0.2, 0.3, 10]), ["0.1", "0.2", "0.3", "10"], pd.Categorical([0, 1, 10, 100])],
    ids=["floats", "text", "integers"],
)
def test_numeric_categories_in_any_numeric_type(database, labels, type_name):
    rows = store_values(database, [0, 0.1, 0.2, 0.3, 0.4, 1, 10, 100, None], type_name)
    assert_both_queries_match(database, fit_one_class_per_value(labels), rows)


@pytest.mark.parametrize("type_name", ["single", "double", "NUMERIC(6,3)"])
@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_values_on_thresholds_in_any_numeric_type(database, algorithm, type_name):
    model = fit_one_class_per_value(np.arange(-4, 12) / 10, algorithm=algorithm)
    rows = store_values(database, np.arange(-10, 25) / 20, type_name)
    assert_both_queries_match(database, model, rows)


def test_long_thresholds_separate_adjacent_doubles(database):
    values = np.random.default_rng(0).normal(size=12) * np.logspace(-12, 20, 12)
    rows = store_values(database, np.concatenate([values, np.nextafter(values, np.inf)]))
    assert_both_queries_match(database, fit_one_class_per_value(values, algorithm="c45"), rows)


def test_tree_trained_in_single_precision(database):
    values = np.float32(0.1) + np.spacing(np.float32(0.1)) * np.arange(6, dtype=np.float32)
    rows = store_values(database, values, "single")
    assert_both_queries_match(database, fit_one_class_per_value(values, algorithm="cart"), rows)


def test_values_on_bin_edges_in_single_precision(database):
    values = [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]
    document = apply_transform(fit_one_class_per_value(values)._document, "x", Transform("bins", (0.1, 0.2, 0.3)))
    rows = store_values(database, values, "single")
    assert_both_queries_match(database, dtviewer.Model(document), rows)


def test_sqlite_compares_numbers_in_a_text_column_as_numbers():
    with open_database("sqlite") as database:
        rows = store_values(database, [2, 9, 10, 100], "TEXT")
        assert_both_queries_match(database, fit_one_class_per_value([2, 9, 10, 100]), rows)


@pytest.mark.parametrize("type_name", ["timestamp", "timestamptz"])
def test_timestamps_in_a_session_outside_utc(database, type_name):
    instants = pd.date_range("2024-03-10", periods=8, freq="2h")
    rows = store_values(database, instants.append(instants + pd.Timedelta(microseconds=1000)), type_name)
    # For MariaDB's TIMESTAMP, the export's caution asks for a session in UTC.
    if (database.engine, type_name) != ("mariadb", "timestamptz"):
        database.use_new_york_time()
    assert_both_queries_match(database, fit_one_class_per_value(instants, algorithm="c45"), rows)


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_date_column_in_a_session_outside_utc(database, algorithm):
    days = pd.date_range("2024-01-01", periods=5)
    rows = store_values(database, days, "DATE")
    database.use_new_york_time()
    assert_both_queries_match(database, fit_one_class_per_value(days, algorithm=algorithm), rows)


@pytest.mark.parametrize(
    ("database", "type_name"),
    [("duckdb", "TIMESTAMP_S"), ("postgres", "TIMESTAMP(0)"), ("mariadb", "DATETIME")],
    indirect=["database"],
)
def test_threshold_between_whole_seconds(database, type_name):
    instants = pd.date_range("2024-01-01", periods=4, freq="s")
    rows = store_values(database, instants, type_name)
    model = fit_one_class_per_value(instants, algorithm="cart")
    assert_matches_model(model, rows, run_model(database, model))


def test_sqlite_dialect_reads_iso_text_with_offsets():
    texts = ["2024-01-01T00:30:00", "2024-01-01T02:00:00Z", "2023-12-31 23:00:00-05:00", "2024-01-01 03:00:00+02:00"]
    rows = pd.DataFrame({"x": pd.to_datetime(texts, utc=True, format="ISO8601")})
    model = fit_one_class_per_value(pd.date_range("2024-01-01", periods=6, freq="h"), algorithm="c45")
    with open_database("sqlite") as database:
        store_values(database, texts)
        assert_matches_model(model, rows, run_model(database, model))


@pytest.mark.parametrize("quote_names", [True, False])
def test_mixed_case_columns_created_with_or_without_quotes(database, quote_names):
    frame = dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv")
    database.create_table(frame, quote_names=quote_names)
    model = dtviewer.fit(frame, "Play")
    assert_matches_model(model, frame, run_model(database, model))


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_postgres_keeps_columns_that_differ_only_in_case(database):
    frame = create_random_frame(0).rename(columns={"size": "Age", "count": "age"})
    database.create_table(frame)
    assert_both_queries_match(database, dtviewer.fit(frame, "y", pruning="none"), frame)


def test_absent_column_is_an_error(database):
    store_values(database, ["a"])
    with pytest.raises(Exception, match="Colour"):
        run_model(database, fit_one_class_per_value(["a", "b"], name="Colour"))


def test_table_name_with_schema(database):
    rows = pd.DataFrame({"x": ["a", "b"]})
    schema = database.create_schema()
    database.create_table(rows, "New.Loans", schema=schema)
    assert_both_queries_match(database, fit_one_class_per_value(rows["x"]), rows, table=f'{schema}."New.Loans"')


@pytest.mark.parametrize("name", ['a"b`c]\\', "select", "source", "x\n-- y", "größe ?%s {0}"])
def test_special_characters_in_names(database, name):
    # The leading zeros cause a caution, which puts the name in the header comment too.
    rows = pd.DataFrame({name: ["01", "02"]})
    database.create_table(rows, name)
    assert_both_queries_match(database, fit_one_class_per_value(rows[name], name=name), rows, table=name)


@pytest.mark.parametrize(
    "classes", [SPECIAL_TEXTS, [True, False], [1, 20], [0.1, 2.0]], ids=["text", "bool", "int", "float"]
)
def test_predicted_classes_keep_their_values(database, classes):
    rows = store_values(database, [f"v{index}" for index in range(len(classes))])
    model = fit_one_class_per_value(rows["x"], classes=classes)
    assert_both_queries_match(database, model, rows)


def test_each_class_has_a_probability_column(database):
    store_values(database, ["a", "b"])
    output = run_model(database, fit_one_class_per_value(["a", "b"], classes=["Churn", "stay"]))
    assert list(output.columns) == ["x", "prediction", "node", "probability", "probability_Churn", "probability_stay"]
    assert output["probability_Churn"].tolist() == [1, 0]


def test_colliding_class_names_can_be_stored_as_a_table(database):
    classes = ["a", "A", "a_2", "b ", "😀", "😢", "é" * 40 + "1", "é" * 40 + "2", "taken"]
    rows = pd.DataFrame({"x": [f"v{index}" for index in range(len(classes))], "Probability_Taken": 0})
    model = dtviewer.fit(pd.concat([rows.assign(y=classes)] * 4), "y", algorithm="id3", pruning="none", ignore=[])
    database.create_table(rows)
    database.execute(f"CREATE TABLE scores AS\n{export_query(model, dialect=database.dialect).text}")
    assert_matches_model(model, rows, database.run_query("SELECT * FROM scores"))


@pytest.mark.parametrize("database", ["mariadb"], indirect=True)
def test_mysql_dialect_does_not_depend_on_backslash_mode(database):
    rows = store_values(database, SPECIAL_TEXTS)
    model = fit_one_class_per_value(SPECIAL_TEXTS, classes=SPECIAL_TEXTS)
    database.use_standard_quoting()
    assert_matches_model(model, rows, run_model(database, model))


def test_deepest_nesting_runs_inside_a_view(database):
    bits = (np.arange(256)[:, np.newaxis] >> np.arange(8)) & 1
    rows = pd.DataFrame(np.where(bits, "İi", "é"), columns=list("abcdefgh"))
    model = dtviewer.fit(rows.assign(y=np.arange(256.0)), "y", algorithm="id3", pruning="none", ignore=[])
    database.create_table(rows)
    database.execute(f"CREATE VIEW scores AS\n{export_query(model, dialect=database.dialect).text}")
    assert_matches_model(model, rows, database.run_query("SELECT * FROM scores"))


def test_source_column_named_node_does_not_affect_probabilities(database):
    rows = create_random_frame(0)
    model = dtviewer.fit(rows, "y", algorithm="cart", max_depth=3)
    database.create_table(rows.assign(node=0))
    output = run_model(database, model)
    np.testing.assert_allclose(output.iloc[:, -3:].astype(float), model.predict_proba(rows), rtol=1e-12)


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_long_query_looks_probabilities_up_by_node(database, monkeypatch, algorithm):
    monkeypatch.setattr(query, "_MAX_REPEATED_CHARACTERS", 0)
    rows = create_random_frame(0)
    database.create_table(rows)
    assert_both_queries_match(database, dtviewer.fit(rows, "y", algorithm=algorithm, pruning="none"), rows)
