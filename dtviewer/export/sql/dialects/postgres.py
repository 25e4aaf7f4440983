"""PostgreSQL."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from sqlglot import exp

from dtviewer.export.sql.dialects.base import (
    SOURCE_ALIAS,
    UTC_OFFSET,
    DateOperands,
    FromClause,
    SqlDialect,
    format_instant,
)
from dtviewer.export.sql.spellings import lower_ascii

POSTGRES_MAX_IDENTIFIER_BYTES = 63
_UNQUOTED_IDENTIFIER = re.compile(r"[^\W\d][\w$]*")

# A name resolves in the innermost scope that has it: the table, and otherwise the preceding subquery. The planner
# removes all three subqueries, so a failing cast is evaluated only if the table has neither spelling.
_NAME_RESOLUTION = """
-- Finds each column under its exact name, or else in lower case, as CREATE TABLE stores an unquoted name.
CROSS JOIN LATERAL (
  SELECT exact.*
  FROM (SELECT {failures}) absent,
    LATERAL (SELECT {folded_names} FROM (SELECT {source}.*) candidates) folded,
    LATERAL (SELECT {exact_names} FROM (SELECT {source}.*) candidates) exact
) resolved"""


class Postgres(SqlDialect):
    """Text is compared in the C collation, so that the database's locale has no effect."""

    sqlglot_name = "postgres"
    title = "PostgreSQL's SQL"
    whitespace_pattern = r"[\s\u00a0\u2000-\u200a\u202f\u205f\u3000]+"
    lowers_all_unicode = False
    has_case_sensitive_aliases = True
    max_alias_bytes = POSTGRES_MAX_IDENTIFIER_BYTES
    max_column_count = 1664
    optimization_fence = "OFFSET 0"
    reads_exponent_as_decimal = True
    # The epoch is the one field that has the same meaning with and without a time zone.
    epoch_seconds_template = "FLOOR(EXTRACT(EPOCH FROM {0}))"
    utc_date_template = "TO_TIMESTAMP(FLOOR(EXTRACT(EPOCH FROM {0}))) AT TIME ZONE 'UTC'"

    def build_from_clause(self, table_name: str, used_names: Sequence[str], all_names: Sequence[str]) -> FromClause:
        """Return a clause that finds a mixed-case column whether or not its name was quoted in CREATE TABLE."""
        clause = super().build_from_clause(table_name, used_names, all_names)
        folded_counts = Counter(lower_ascii(name) for name in all_names)
        names = [name for name in used_names if _changes_if_unquoted(name) and folded_counts[lower_ascii(name)] <= 1]
        if not names:
            return clause
        failures = []
        folded_names = []
        exact_names = []
        references = dict(clause.references)
        for name in names:
            exact_name = self.render_identifier(name)
            folded_name = self.render_identifier(lower_ascii(name))
            message = self.render_cast(self.render_string(f"column {name} does not exist"), "TEXT")
            failures.append(f"{self.render_cast(message, 'INT')} AS {folded_name}")
            folded_names.append(f"{folded_name} AS {exact_name}")
            exact_names.append(exact_name)
            references[name] = f"resolved.{exact_name}"
        resolution = _NAME_RESOLUTION.format(
            source=SOURCE_ALIAS,
            failures=",\n      ".join(failures),
            folded_names=", ".join(folded_names),
            exact_names=", ".join(exact_names),
        )
        return FromClause(clause.text + resolution, references)

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Also override the column's collation, which may ignore case or accents."""
        return self.render_collate(self.render_cast(reference, "TEXT"), exp.to_identifier("C", quoted=True))

    def convert_to_lowercase(self, operand: str, uppercase_letters: str) -> str:
        """Translate `uppercase_letters`, because LOWER converts only ASCII in the C collation."""
        if uppercase_letters:
            lowercase_letters = "".join(letter.lower() for letter in uppercase_letters)
            arguments = [operand, self.render_string(uppercase_letters), self.render_string(lowercase_letters)]
            operand = f"TRANSLATE({', '.join(arguments)})"
        return f"LOWER({operand})"

    def render_date_operands(self, reference: str, instant: datetime) -> DateOperands:
        """Leave the literal untyped. It takes the column's type, so its offset applies only to timestamptz."""
        return DateOperands(reference, self.render_string(format_instant(instant) + UTC_OFFSET))


def _changes_if_unquoted(name: str) -> bool:
    """Return whether `name` is valid without quotes, and is then stored differently."""
    return bool(_UNQUOTED_IDENTIFIER.fullmatch(name)) and lower_ascii(name) != name
