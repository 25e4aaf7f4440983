"""Spark SQL."""

import re

from dtviewer.export.sql.dialects.base import SqlDialect


class Spark(SqlDialect):
    """Spark 3 has no COLLATE, so the query cannot override the collations that Spark 4 added."""

    sqlglot_name = "spark"
    title = "Spark SQL"
    time_zone_requirement = "be TIMESTAMP, or else be read with the session's time zone set to UTC"
    # Spark substitutes ${name} before it parses a statement.
    literal_break = re.compile(r"(?<=\$)(?=\{)")
    can_override_collation = False
    # Parquet and Delta tables reject these in a column name.
    forbidden_alias_characters = re.compile(r"[\s,;{}()=]")
    # EXTRACT would take a TIMESTAMP's parts in the session's time zone.
    utc_date_template = "DATE_FROM_UNIX_DATE(CAST(FLOOR(UNIX_SECONDS(CAST({0} AS TIMESTAMP)) / 86400) AS INT))"
