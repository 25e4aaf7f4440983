"""Empty databases on SQLite, DuckDB, PostgreSQL and MariaDB.

The last two need the servers that `.ci/with-databases COMMAND` starts. Without them, their tests are skipped.
"""

import os
import sqlite3
import uuid
from contextlib import closing, contextmanager

import duckdb
import pandas as pd
import psycopg
import pymysql
import pytest

ENGINES = ("sqlite", "duckdb", "postgres", "mariadb")
_HOST = "127.0.0.1"
_USER = "dtviewer"

# The portable type names that `create_table` accepts, with their spellings in the order of ENGINES.
_TYPE_NAMES = {
    "double": ("REAL", "DOUBLE", "DOUBLE PRECISION", "DOUBLE"),
    "single": ("REAL", "REAL", "REAL", "FLOAT"),
    "bit": ("INTEGER", "BIT", "BIT(1)", "BIT(1)"),
    "timestamp": ("TEXT", "TIMESTAMP", "TIMESTAMP", "DATETIME(6)"),
    "timestamptz": ("TEXT", "TIMESTAMPTZ", "TIMESTAMPTZ", "TIMESTAMP(6) NULL"),
    "case_insensitive_text": (
        "TEXT COLLATE NOCASE",
        "TEXT COLLATE NOCASE.NOACCENT",
        "TEXT COLLATE case_insensitive",
        "TEXT COLLATE utf8mb4_unicode_ci",
    ),
}
_TYPES_BY_DTYPE_KIND = {"b": "BOOLEAN", "i": "BIGINT", "u": "BIGINT", "f": "double", "M": "timestamp"}


class Database:
    """A connection to `engine`. `dialect` is the export option that suits it. The session starts in UTC."""

    def __init__(self, engine, cursor):
        self.engine = engine
        self.dialect = "mysql" if engine == "mariadb" else engine
        self._cursor = cursor

    def execute(self, statement):
        """Run a statement that returns no rows."""
        self._cursor.execute(statement)

    def run_query(self, query):
        """Return the rows of `query` as a DataFrame."""
        self._cursor.execute(query)
        names = [description[0] for description in self._cursor.description]
        return pd.DataFrame.from_records(list(self._cursor.fetchall()), columns=names, coerce_float=True)

    def create_table(self, frame, name="data", types=None, *, schema=None, quote_names=True):
        """Create or replace the table `name` with the rows of `frame`.

        `types` maps a column to "enum", a key of `_TYPE_NAMES` or a type in the engine's own SQL.
        The other columns' types follow their dtypes.
        """
        quote = self._quote_identifier if quote_names else str
        table = quote(name) if schema is None else f"{quote(schema)}.{quote(name)}"
        definitions = []
        columns = []
        for column_name, series in frame.items():
            type_name = (types or {}).get(column_name) or _infer_type(series)
            definitions.append(f"{quote(column_name)} {self._resolve_type(type_name, series)}")
            columns.append([self._render_value(value, type_name) for value in series.tolist()])
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self.execute(f"CREATE TABLE {table} ({', '.join(definitions)})")
        rows = ", ".join(f"({', '.join(row)})" for row in zip(*columns, strict=True))
        self.execute(f"INSERT INTO {table} VALUES {rows}")

    def create_schema(self):
        """Return the name of an empty schema, which is dropped with the database."""
        if self.engine == "mariadb":
            return self.run_query("SELECT DATABASE()").iloc[0, 0]
        if self.engine == "sqlite":
            self.execute("ATTACH ':memory:' AS sales")
            return "sales"
        schema = self.run_query("SELECT current_schema()").iloc[0, 0]
        # The schema leaves the search path, so that only a qualified name finds its tables.
        self.execute("CREATE SCHEMA other" if self.engine == "duckdb" else "SET search_path = pg_catalog")
        return "other" if self.engine == "duckdb" else schema

    def use_new_york_time(self):
        """Set the session's time zone to one that is not UTC. SQLite has no such setting."""
        if self.engine == "mariadb":
            self.execute("SET time_zone = '-05:00'")
        elif self.engine != "sqlite":
            self.execute("SET TimeZone = 'America/New_York'")

    def use_standard_quoting(self):
        """Set the modes that MariaDB needs for a query that was exported with no dialect."""
        if self.engine == "mariadb":
            self.execute("SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES,NO_BACKSLASH_ESCAPES')")

    def _quote_identifier(self, name):
        """Return `name` as a quoted identifier."""
        quote = "`" if self.engine == "mariadb" else '"'
        return quote + name.replace(quote, 2 * quote) + quote

    def _quote_string(self, text):
        """Return `text` as a literal. MariaDB gets hexadecimal, which is the same in every mode."""
        if self.engine == "mariadb":
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return "'" + text.replace("'", "''") + "'"

    def _resolve_type(self, type_name, series):
        """Return the engine's SQL for `type_name`, first creating the type if it needs that."""
        if type_name in _TYPE_NAMES:
            return _TYPE_NAMES[type_name][ENGINES.index(self.engine)]
        if type_name != "enum":
            return type_name
        if self.engine == "sqlite":
            return "TEXT"
        members = ", ".join("'" + str(value).replace("'", "''") + "'" for value in series.dropna().unique())
        if self.engine != "postgres":
            return f"ENUM({members})"
        enum_name = f"enum_{uuid.uuid4().hex}"
        self.execute(f"CREATE TYPE {enum_name} AS ENUM ({members})")
        return enum_name

    def _render_value(self, value, type_name):
        """Return `value` as a literal that a column of `type_name` accepts."""
        if pd.isna(value):
            return "NULL"
        if isinstance(value, pd.Timestamp):
            return self._render_timestamp(value, type_name)
        if isinstance(value, bool):
            value = int(value)
        if isinstance(value, str) or type_name == "enum" or self.engine in ("postgres", "duckdb"):
            return self._quote_string(str(value))
        return repr(value).replace("inf", "9e999")

    def _render_timestamp(self, value, type_name):
        """Return a literal for `value`, in UTC."""
        if value.tzinfo:
            value = value.tz_convert(None)
        if type_name == "DATE":
            return f"'{value.date()}'"
        has_offset = type_name == "timestamptz" and self.engine != "mariadb"
        return f"'{value}+00:00'" if has_offset else f"'{value}'"


def _infer_type(series):
    """Return the type name for the values of `series`."""
    values = series.dropna().astype(object).infer_objects()
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        return "timestamptz"
    return _TYPES_BY_DTYPE_KIND.get(values.dtype.kind, "TEXT")


def _get_server_options(engine):
    """Return the connection options for the server of `engine`, or skip the test if there is none."""
    port = os.environ.get(f"DTVIEWER_TEST_{engine.upper()}_PORT")
    if port is None:
        pytest.skip(f"no {engine} server; run the tests through .ci/with-databases")
    password = os.environ["DTVIEWER_TEST_DATABASE_PASSWORD"]
    return {"host": _HOST, "port": int(port), "user": _USER, "password": password, "autocommit": True}


@contextmanager
def open_database(engine):
    """Yield an empty `Database` on `engine`, and drop it afterwards."""
    namespace = f"test_{uuid.uuid4().hex}"
    cleanup_statement = None
    if engine == "sqlite":
        connection = sqlite3.connect(":memory:", isolation_level=None)
        setup_statements = []
    elif engine == "duckdb":
        connection = duckdb.connect(config={"threads": 1})
        setup_statements = ["SET TimeZone = 'UTC'"]
    elif engine == "postgres":
        connection = psycopg.connect(dbname="postgres", client_encoding="UTF8", **_get_server_options(engine))
        setup_statements = [
            f"CREATE SCHEMA {namespace}",
            f"SET search_path = {namespace}",
            "SET TimeZone = 'UTC'",
            "SET jit = off",  # as the export advises for a large tree
            "CREATE COLLATION case_insensitive (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
        ]
        cleanup_statement = f"DROP SCHEMA {namespace} CASCADE"
    else:
        connection = pymysql.connect(charset="utf8mb4", **_get_server_options(engine))
        setup_statements = [
            f"CREATE DATABASE {namespace} CHARACTER SET utf8mb4",
            f"USE {namespace}",
            "SET time_zone = '+00:00'",
        ]
        cleanup_statement = f"DROP DATABASE {namespace}"
    with closing(connection):
        opened_database = Database(engine, connection.cursor())
        for statement in setup_statements:
            opened_database.execute(statement)
        try:
            yield opened_database
        finally:
            if cleanup_statement:
                opened_database.execute(cleanup_statement)


@pytest.fixture(params=ENGINES)
def database(request):
    """An empty `Database` on each engine in turn."""
    with open_database(request.param) as opened_database:
        yield opened_database
