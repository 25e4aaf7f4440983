"""The dialect option, and the dialects that have no engine to run in."""

import subprocess
import sys

import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

import dtviewer
from dtviewer.cli import main
from dtviewer.scene.pages.page_setup import SQL_DIALECTS
from tests.helpers.models import SAMPLES_DIRECTORY, create_random_frame
from tests.helpers.queries import export_query, export_values, fit_one_class_per_value

DATES = pd.date_range("2024-01-01", periods=2)


@pytest.mark.parametrize("dialect", SQL_DIALECTS)
@pytest.mark.parametrize(
    "values",
    [["it's", "a\\", "İ\n😀", "a", "A"], [0.1, 0.2, 0.3], [0, 1], [True, False], DATES],
    ids=["text", "numbers", "flag", "booleans", "dates"],
)
def test_query_parses_as_one_select(dialect, values):
    (statement,) = sqlglot.parse(export_values(values, dialect, table="sales.loans").text, dialect)
    assert isinstance(statement, exp.Select)
    assert statement.find(exp.Table).db.lower() == "sales"
    assert statement.named_selects[-1].lower() == f"probability_c{len(values) - 1}"


@pytest.mark.parametrize("dialect", ["tsql", "bigquery", "snowflake", "spark"])
def test_class_labels_survive_parsing(dialect):
    classes = ["it's", "a\\", 'two\nlines "quoted"', "`é`😀"]
    model = fit_one_class_per_value([1, 2, 3, 4], classes=classes)
    statement = sqlglot.parse_one(export_query(model, dialect=dialect).text, dialect)
    assert set(classes) <= {literal.name for literal in statement.find_all(exp.Literal, exp.National)}


@pytest.mark.parametrize(
    ("dialect", "values", "expected_fragment"),
    [
        ("bigquery", [1, 2], "source.`Size` <= 1.5"),
        (
            "bigquery",
            DATES,
            "CAST(source.`Size` AS TIMESTAMP) <= CAST('2024-01-01 00:00:00.000000+00:00' AS TIMESTAMP)",
        ),
        ("snowflake", [1, 2], 'source."SIZE" <= 1.5'),
        ("snowflake", [1, 2], 'AS "PREDICTION"'),
        ("snowflake", [1, 2], 'FROM "DATA"'),
        ("tsql", ["東京", "b"], "IN (N'東京')"),
        ("tsql", ["a", "A"], "CAST(source.[Size] AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2 IN (N'a')"),
        ("tsql", [True, False], "IN (N'true', N't', N'yes', N'y', N'1')"),
        ("tsql", DATES, "CAST(N'2024-01-01 00:00:00.000000+00:00' AS DATETIMEOFFSET)"),
        ("tsql", ["a\\\nb", "c"], "N'a\\' + N'\nb'"),
        ("spark", ["${x}", "c"], "CONCAT('$', '{x}')"),
    ],
)
def test_dialect_spelling(dialect, values, expected_fragment):
    assert expected_fragment in export_values(values, dialect).text


def test_tsql_predicts_booleans_as_bits():
    model = fit_one_class_per_value([1, 2], classes=[True, False])
    assert "THEN CAST(1 AS BIT)" in export_query(model, dialect="tsql").text


@pytest.mark.slow
def test_tsql_case_nesting_is_within_the_limit_of_ten():
    model = dtviewer.fit(create_random_frame(0, 600, class_count=0), "y", pruning="none")
    statement = sqlglot.parse_one(export_query(model, dialect="tsql").text, "tsql")
    for case in statement.find_all(exp.Case):
        depth = 0
        while case is not None:
            depth += 1
            case = case.find_ancestor(exp.Case)
        assert depth <= 10


def test_snowflake_keeps_the_case_of_columns_in_a_quoted_table():
    query = export_values([1, 2], "snowflake", table='sales."Loans"')
    assert 'FROM "SALES"."Loans"' in query.text
    assert 'source."Size"' in query.text


def test_bigquery_aliases_have_no_punctuation():
    model = fit_one_class_per_value([1, 2], classes=["<=50K.", ">50K"])
    statement = sqlglot.parse_one(export_query(model, dialect="bigquery").text, "bigquery")
    assert set(statement.named_selects[-2:]) == {"probability___50K_", "probability__50K"}


@pytest.mark.parametrize("dialect", [None, "mysql"])
def test_no_cast_to_varchar_which_mysql_rejects_but_mariadb_accepts(dialect):
    frame = dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv")
    assert "VARCHAR" not in export_query(dtviewer.fit(frame, "Play"), dialect=dialect).text


def test_standard_header_names_the_flag():
    header = export_values([1, 2], None).text.partition("SELECT")[0]
    assert "--dialect" in header


def test_command_takes_the_dialect_flag(tmp_path):
    path = tmp_path / "tree.sql"
    assert main(["export", str(SAMPLES_DIRECTORY / "weather.csv"), "--dialect", "tsql", "-o", str(path)]) == 0
    assert "FROM [data]" in path.read_text(encoding="utf-8")


def test_unknown_dialect_is_rejected():
    with pytest.raises(dtviewer.Error, match=r"dialect must be one of sqlite, .*, not 'oracle'"):
        export_values([1, 2], "oracle")


def test_null_character_is_rejected():
    with pytest.raises(dtviewer.Error, match="null character"):
        export_query(fit_one_class_per_value([1, 2]), table="a\0b")


@pytest.mark.slow
def test_other_formats_do_not_import_sqlglot(tmp_path):
    arguments = ["export", str(SAMPLES_DIRECTORY / "weather.csv"), "-o", str(tmp_path / "tree.dot")]
    script = f"import sys; from dtviewer.cli import main; print(main({arguments!r}), 'sqlglot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "False"]
