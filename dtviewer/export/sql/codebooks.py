"""Turning a database's codes into the labels and missing values that a statistics file gave them in training."""

from dtviewer.data.codebook import MAX_BOUND, Codebook
from dtviewer.export.scoring.source_columns import list_missing_texts
from dtviewer.export.sql import spellings
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.syntax import join_alternatives, join_membership


def render_valid_number(reference: str, codebook: Codebook, dialect: SqlDialect) -> str:
    """Return the numeric column `reference`, with NULL for the missing codes and ranges of `codebook`."""
    number = dialect.cast_to_number(reference)
    predicates = []
    for code in codebook.missing_numbers:
        if not any(low <= code <= high for low, high in codebook.missing_ranges):
            predicates.append(f"{number} = {dialect.render_number(code)}")
    for low, high in codebook.missing_ranges:
        bounds = []
        if low > -MAX_BOUND:
            bounds.append(f"{number} >= {dialect.render_number(low)}")
        if high < MAX_BOUND:
            bounds.append(f"{number} <= {dialect.render_number(high)}")
        predicates.append(" AND ".join(bounds) or f"{number} IS NOT NULL")
    if not predicates:
        return reference
    return f"CASE WHEN {' OR '.join(predicates)} THEN NULL ELSE {number} END"


def render_label(reference: str, codebook: Codebook, dialect: SqlDialect) -> str:
    """Return the label of the column `reference`, which may hold codes or labels, or NULL for a missing code."""
    max_length = max(map(len, codebook.labels.values()), default=0)
    text = dialect.cast_to_text(reference, 2 * max_length)
    clauses = []
    if codebook.missing_codes:
        clauses.append(f"WHEN {_render_code_test(text, list_missing_texts(codebook), dialect)} THEN NULL")
    for code, label in codebook.labels.items():
        if code not in codebook.missing_codes:
            clauses.append(f"WHEN {_render_code_test(text, [code], dialect)} THEN {dialect.render_string(label)}")
    return f"CASE {' '.join(clauses)} ELSE {text} END" if clauses else reference


def _render_code_test(text: str, codes: list[str], dialect: SqlDialect) -> str:
    """Return the predicate that the operand `text` is one of `codes`. A number may have trailing decimal zeros."""
    predicates = [join_membership(dialect.make_comparison_exact(text), list(map(dialect.render_string, codes)))]
    decimals = [spellings.strip_decimal_zeros(code) for code in codes if spellings.is_number(code)]
    if decimals:
        predicates.append(
            join_membership(dialect.strip_trailing_zeros(text), list(map(dialect.render_string, decimals)))
        )
    return join_alternatives(predicates)
