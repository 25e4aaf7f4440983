"""BigQuery."""

import re

from sqlglot import exp

from dtviewer.export.sql.dialects.base import SqlDialect


class BigQuery(SqlDialect):
    """BigQuery converts between few types implicitly, and allows little punctuation in a column name."""

    sqlglot_name = "bigquery"
    title = "BigQuery's SQL"
    max_alias_bytes = 300
    forbidden_alias_characters = re.compile(r"\W")
    max_column_count = 10_000
    max_query_length = 1_024_000
    utc_date_template = "CAST({0} AS TIMESTAMP)"

    def render_like(self, operand: str, prefix: str, fragment: str, suffix: str) -> str:
        """Escape with backslashes, as there is no ESCAPE clause."""
        escaped = re.sub(r"[\\%_]", r"\\\g<0>", fragment)
        return f"{operand} LIKE {self.render_string(prefix + escaped + suffix)}"

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Also remove the column's collation."""
        return self.render_collate(self.render_cast(reference, "TEXT"), exp.Literal.string(""))

    def normalize_date(self, reference: str) -> str:
        """Cast the column, which reads a DATE or DATETIME as UTC."""
        return self.render_cast(reference, "TIMESTAMPTZ")
