"""The cases that a query cannot guard against, and their wording."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

from dtviewer.export.scoring.remarks import NEEDS_CODES_TEMPLATE
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.dialects.mysql import MYSQL_FORBIDDEN_ALIAS_CHARACTERS
from dtviewer.export.sql.dialects.postgres import POSTGRES_MAX_IDENTIFIER_BYTES, Postgres
from dtviewer.export.sql.dialects.standard import Standard
from dtviewer.formatting import format_list, format_names, quote_text

SHARED_ROWS_CAUTION = (
    "C4.5 distributes a row among branches when a split's value is missing, and one query cannot. "
    "The query gives such a row NULL; use predict for it."
)
_MAX_LEAVES_FOR_JIT = 1000


class Hazard(Enum):
    """A way in which a column's type or collation can change the result."""

    NEEDS_DOUBLE = auto()
    NEEDS_TEXT = auto()
    NEEDS_CODES = auto()
    DURATION = auto()
    TIME_ZONE = auto()
    COLLATION = auto()
    TRAILING_SPACES = auto()
    ASCII_LOWERCASE = auto()


_TEMPLATES = {
    Hazard.NEEDS_DOUBLE: (
        "{columns} must not be stored in single precision (REAL or FLOAT), which merges values that the tree separates."
    ),
    Hazard.NEEDS_TEXT: "{columns} must be stored as text, because another type would change the categories' spelling.",
    Hazard.NEEDS_CODES: NEEDS_CODES_TEMPLATE,
    Hazard.DURATION: (
        "{columns} must be stored as a number of seconds (since midnight, for a time of day), "
        "not as text, TIME or INTERVAL."
    ),
    Hazard.TIME_ZONE: "{columns} must {time_zone_requirement}.",
    Hazard.COLLATION: (
        "Some categories of {columns} differ only in letter case or accents. "
        "A column collation that ignores these can merge them."
    ),
    Hazard.TRAILING_SPACES: (
        "Some categories of {columns} differ only in trailing spaces, which some engines ignore in a comparison."
    ),
    Hazard.ASCII_LOWERCASE: (
        "SQLite changes the case of ASCII letters only, so there the categories of {columns} match only in lower, "
        "upper or title case, or as the training data spells them."
    ),
}


def describe_hazards(hazards_by_column: Mapping[str, set[Hazard]], dialect: SqlDialect) -> list[str]:
    """Return one caution for each hazard that occurs, naming its columns."""
    cautions = []
    for hazard, template in _TEMPLATES.items():
        names = [name for name, hazards in hazards_by_column.items() if hazard in hazards]
        if names:
            cautions.append(
                template.format(columns=format_names(names), time_zone_requirement=dialect.time_zone_requirement)
            )
    return cautions


def describe_renamed_classes(aliases_by_label: Mapping[str, str]) -> list[str]:
    """Return a caution if any class's column could not be named `probability_<class>`."""
    if not aliases_by_label:
        return []
    pairs = [f"{quote_text(alias)} for {quote_text(label)}" for label, alias in aliases_by_label.items()]
    return [f"Some probability columns are renamed, as their names were taken or invalid: {format_list(pairs)}."]


def describe_tree_size(leaf_count: int, dialect: SqlDialect) -> list[str]:
    """Return a caution if PostgreSQL may run the query, and its JIT compiler could stall on `leaf_count` leaves."""
    if leaf_count <= _MAX_LEAVES_FOR_JIT or not isinstance(dialect, Postgres | Standard):
        return []
    return ["In PostgreSQL, first run SET jit = off. Compiling a query this large can take minutes and gigabytes."]


def describe_query_length(character_count: int, dialect: SqlDialect) -> list[str]:
    """Return a caution if a statement of `character_count` characters is more than the engine accepts."""
    if dialect.max_query_length is None or character_count <= dialect.max_query_length:
        return []
    return [
        f"The query has {character_count:,} characters, and the engine's usual limit is "
        f"{dialect.max_query_length:,}. Use fewer or smaller trees."
    ]


def describe_stage_width(column_count: int, dialect: SqlDialect) -> list[str]:
    """Return a caution if a stage of an ensemble's query, with `column_count` columns, is too wide for the engine."""
    if dialect.max_column_count is None or column_count <= dialect.max_column_count:
        return []
    return [
        f"The query needs {column_count:,} columns for its inputs and classes, and the engine's usual limit is "
        f"{dialect.max_column_count:,}. Ignore the least important attributes."
    ]


def describe_column_limits(aliases: Sequence[str], source_column_count: int, dialect: SqlDialect) -> list[str]:
    """Return a caution for each limit on the result's columns that `aliases` may exceed."""
    cautions = []
    column_count = source_column_count + len(aliases)
    if dialect.max_column_count is not None and column_count > dialect.max_column_count:
        cautions.append(
            f"The query returns {column_count:,} columns, and the engine's usual limit is "
            f"{dialect.max_column_count:,}. Delete the probability columns that you do not need."
        )
    if not isinstance(dialect, Standard):
        return cautions
    if any(MYSQL_FORBIDDEN_ALIAS_CHARACTERS.search(alias) for alias in aliases):
        cautions.append("MySQL rejects emoji and final spaces in column names. For it, use --dialect mysql.")
    byte_counts = (len(alias.encode()) for alias in aliases)
    if any(byte_count > POSTGRES_MAX_IDENTIFIER_BYTES for byte_count in byte_counts):
        cautions.append(
            f"PostgreSQL truncates column names to {POSTGRES_MAX_IDENTIFIER_BYTES} bytes, which can make them collide. "
            "For it, use --dialect postgres."
        )
    return cautions
