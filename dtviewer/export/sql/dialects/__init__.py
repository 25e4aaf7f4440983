"""One module for each engine's departures from `base.SqlDialect`."""

from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.dialects.bigquery import BigQuery
from dtviewer.export.sql.dialects.duckdb import DuckDb
from dtviewer.export.sql.dialects.mysql import MySql
from dtviewer.export.sql.dialects.postgres import Postgres
from dtviewer.export.sql.dialects.snowflake import Snowflake
from dtviewer.export.sql.dialects.spark import Spark
from dtviewer.export.sql.dialects.sqlite import Sqlite
from dtviewer.export.sql.dialects.standard import Standard
from dtviewer.export.sql.dialects.tsql import TransactSql

_DIALECT_CLASSES: dict[str, type[SqlDialect]] = {
    dialect_class.sqlglot_name: dialect_class
    for dialect_class in (Sqlite, Postgres, MySql, DuckDb, TransactSql, BigQuery, Snowflake, Spark)
}


def create_dialect(name: str | None) -> SqlDialect:
    """Return the dialect for the export option `dialect=name`. None selects standard SQL."""
    if name is None:
        return Standard()
    return _DIALECT_CLASSES[name]()
