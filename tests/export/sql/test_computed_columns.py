"""Computed and recoded columns have the same values in each engine as in `predict`."""

import numpy as np
import pandas as pd
import pytest
import sqlglot

import dtviewer
from dtviewer.api import Model
from dtviewer.data.source_table import ColumnType
from dtviewer.document.edits.column_edits import add_column, rename_column, retype_columns
from dtviewer.document.edits.missing_codes import apply_missing_codes
from dtviewer.errors import Error
from dtviewer.export.sql.dialects import create_dialect
from dtviewer.export.sql.source import OperandRenderer
from tests.helpers.expressions import CASES, create_input_document, create_input_frame, list_values
from tests.helpers.queries import assert_matches_model, export_query

DIALECTS = ["sqlite", "postgres", "mysql", "duckdb", "tsql", "bigquery", "snowflake", "spark"]
DATE_CASES = [text for text in CASES if "end)" in text or "start)" in text or "end >" in text]


def render_select(text, dialect_name):
    """Return a query for the values of the expression `text` on the table data."""
    document = add_column(create_input_document(), "result", text)
    dialect = create_dialect(dialect_name)
    from_clause = dialect.build_from_clause("data", document.columns[:-1], document.columns)
    operands = OperandRenderer(document.table, document.pipeline, from_clause.references, dialect)
    return f"SELECT {operands.render_column('result').text} AS result FROM {from_clause.text}"


def assert_cases_match(database, texts, dialect_name):
    """Assert that each of `texts` has its expected values on `database`."""
    for text in texts:
        expected = [str(value) if isinstance(value, bool) else value for value in CASES[text]]
        values = list_values(database.run_query(render_select(text, dialect_name))["result"])
        values = [value.rstrip() if isinstance(value, str) else value for value in values]  # CHAR is padded
        assert values == expected, text


@pytest.mark.slow
def test_expressions_match_in_own_dialect_and_in_standard_sql(database):
    database.create_table(create_input_frame(), types={"start": "DATE", "code": "case_insensitive_text"})
    assert_cases_match(database, CASES, database.dialect)
    database.create_table(create_input_frame(), types={"level": "INTEGER"})
    database.use_standard_quoting()
    assert_cases_match(database, [text for text in CASES if text not in DATE_CASES], None)


@pytest.mark.slow
def test_date_functions_ignore_session_time_zone(database):
    end_type = "timestamp" if database.engine == "mariadb" else "timestamptz"  # there, the export has a caution
    database.create_table(create_input_frame(), types={"end": end_type})
    database.use_new_york_time()
    assert_cases_match(database, DATE_CASES, database.dialect)


@pytest.mark.parametrize("dialect_name", DIALECTS)
def test_every_expression_parses_in_every_dialect(dialect_name):
    for text in CASES:
        assert isinstance(
            sqlglot.parse_one(render_select(text, dialect_name), dialect=dialect_name), sqlglot.exp.Select
        )


def test_date_function_needs_dialect():
    with pytest.raises(Error, match="Choose an SQL dialect"):
        render_select("year(end)", None)


def test_exponentially_long_sql_is_refused():
    with pytest.raises(Error, match="too long for a database"):
        render_select("round(" * 18 + "a" + ")" * 18, "sqlite")


def create_loans(seed):
    """Return a table whose target depends on a ratio and on groups of a status."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Amount": rng.integers(-1, 30, 300),
            "value": rng.integers(0, 30, 300),
            "status": rng.choice(["Late", "Lost", "Paid", "Open", "Other", None], 300),
        }
    )
    frame["y"] = np.where((frame["Amount"] > frame["value"]) ^ frame["status"].isin(["Late", "Lost"]), "p", "q")
    frame.loc[rng.random(300) < 0.2, "y"] = "r"
    return frame


@pytest.mark.slow
@pytest.mark.parametrize("standard", [False, True])
def test_query_needs_only_inputs_with_old_labels(database, standard):
    model = dtviewer.fit(
        create_loans(1),
        "y",
        compute={
            "ratio": "Amount / value",
            "is large": "ratio > 1.2",
            "band": '"bad" if status == "bad" else "mid" if ratio > 0.5 else "low"',
        },
        recode={"status": {"bad": ["Late", "Lost"], "Late": ["Other"], None: ["Open"]}},
        ignore=["Amount", "value"],
        pruning="none",
    )
    rows = create_loans(2).drop(columns="y")
    rows.loc[::9, "status"] = " LOST"
    rows.loc[::11, "status"] = "new"
    database.create_table(rows)
    if standard:
        database.use_standard_quoting()
    query = export_query(model, dialect=None if standard else database.dialect)
    assert query.cautions == []
    assert_matches_model(model, rows, database.run_query(query.text))


@pytest.mark.slow
def test_renamed_input_with_sentinel_feeds_computed_category(database):
    frame = create_loans(1)
    document = apply_missing_codes(create_input_document(frame), "Amount", ["-1"])
    document = add_column(rename_column(document, "Amount", "loan"), "third", "loan % 5 / 3")
    document = retype_columns(document, {"third": ColumnType.CATEGORY})
    model = Model.from_document(document.with_settings(ignored_columns=("loan", "value"), pruning="none"))
    rows = frame.drop(columns="y")
    database.create_table(rows)
    assert_matches_model(model, rows, database.run_query(export_query(model, dialect=database.dialect).text))
