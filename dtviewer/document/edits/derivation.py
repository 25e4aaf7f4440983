"""The computed columns and recodings that a command or `fit` asks for, in an order that lets each use the other."""

from collections.abc import Mapping, Sequence

from dtviewer.data.expressions.nodes import ExpressionError
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import add_column
from dtviewer.document.edits.computed_columns import replace_expression
from dtviewer.document.edits.recoding import apply_groups_from_text
from dtviewer.errors import Error
from dtviewer.formatting import quote_text

Group = tuple[str, str | None, Sequence[str]]  # a column's name, a new label or None for missing, and the old labels


def derive_columns(document: Document, expressions: Mapping[str, str], groups: Sequence[Group]) -> Document:
    """Return `document` with a computed column for each of `expressions` by name, and with `groups` recoded.

    An expression sees the recoded values of the source columns, and of the computed columns before it. It replaces
    the expression of an existing computed column with the same name.
    """
    for name in dict.fromkeys(name for name, _, _ in groups if name not in expressions):
        document = _recode_column(document, name, groups)
    for name, text in expressions.items():
        define_column = replace_expression if document.is_computed(name) else add_column
        try:
            document = define_column(document, name, text)
        except ExpressionError as error:
            raise Error(f"The expression for {quote_text(name)} is wrong. {error}") from error
        document = _recode_column(document, name, groups)
    return document


def _recode_column(document: Document, name: str, groups: Sequence[Group]) -> Document:
    """Return `document` with those of `groups` that belong to the column `name`."""
    # An empty label is a missing value, as in a table.
    column_groups = [((label or "").strip() or None, members) for column, label, members in groups if column == name]
    return apply_groups_from_text(document, name, column_groups) if column_groups else document
