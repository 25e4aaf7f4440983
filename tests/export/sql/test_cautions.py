"""The cautions that an SQL export reports."""

import pandas as pd
import pytest

from tests.helpers.queries import export_query, export_values, fit_one_class_per_value

DATES = pd.date_range("2024-01-01", periods=2)


@pytest.mark.parametrize(
    ("dialect", "values", "expected_phrase"),
    [
        ("mysql", DATES, "time zone set to UTC"),
        ("spark", DATES, "time zone set to UTC"),
        (None, DATES, "MySQL's TIMESTAMP"),
        ("postgres", [1.00000001, 1.00000002], "single precision"),
        ("postgres", pd.Categorical([1.00000001, 1.00000002]), "single precision"),
        ("postgres", ["007", "008"], "stored as text"),
        ("postgres", ["1.1", "1.10"], "stored as text"),
        ("mysql", pd.to_timedelta([1, 2], "min"), "number of seconds"),
        (None, ["Peña", "Pena"], "collation"),
        ("tsql", ["a", "a "], "trailing spaces"),
        ("sqlite", ["Москва", "Oslo"], "ASCII letters only"),
        ("snowflake", [1, 2], "upper case"),
    ],
)
def test_caution_names_the_column_and_is_in_the_header(dialect, values, expected_phrase):
    query = export_values(values, dialect)
    (caution,) = query.cautions
    assert expected_phrase in caution
    assert "“Size”" in caution
    assert f"-- {caution}\n" in query.text


@pytest.mark.parametrize(
    ("dialect", "values"),
    [
        (None, ["Sunny", "Été"]),
        (None, [0.1, 0.2, 0.3]),
        ("postgres", DATES),
        ("postgres", ["Москва", "a", "A"]),
        ("mysql", ["Peña", "Pena"]),
        ("duckdb", ["1", "2.5"]),
    ],
)
def test_no_caution_where_the_query_guards(dialect, values):
    assert export_values(values, dialect).cautions == []


def test_renamed_probability_column_is_reported():
    query = export_query(fit_one_class_per_value([1, 2], classes=["A", "a"]), dialect="duckdb")
    assert "“probability_a_2” for “a”" in query.cautions[0]
    assert "-- The column “probability_a_2” is for the class “a”." in query.text


@pytest.mark.parametrize(("label", "expected_flag"), [("😀", "--dialect mysql"), ("x" * 60, "--dialect postgres")])
def test_standard_sql_reports_aliases_that_an_engine_cannot_hold(label, expected_flag):
    (caution,) = export_query(fit_one_class_per_value([1, 2], classes=[label, "b"])).cautions
    assert expected_flag in caution


def test_too_many_columns_are_reported(monkeypatch):
    monkeypatch.setattr("dtviewer.export.sql.dialects.postgres.Postgres.max_column_count", 6)
    (caution,) = export_values([1, 2], "postgres").cautions
    assert "returns 7 columns" in caution


def test_large_tree_advises_against_jit_only_for_postgres(monkeypatch):
    monkeypatch.setattr("dtviewer.export.sql.cautions._MAX_LEAVES_FOR_JIT", 2)
    (caution,) = export_values([1, 2, 3], "postgres").cautions
    assert "SET jit = off" in caution
    assert export_values([1, 2, 3], "duckdb").cautions == []
