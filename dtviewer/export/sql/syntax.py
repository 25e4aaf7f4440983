"""Identifiers, literals and casts, rendered by SQLGlot one at a time.

The rest of the package joins the rendered fragments, because one syntax tree for a large query would be slow to render.
"""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
from sqlglot import Dialect, exp

from dtviewer.errors import Error
from dtviewer.formatting import format_exact_number, quote_text

INDENT = "  "
_MAX_DECIMAL_LITERAL_LENGTH = 8


class Syntax:
    """Renders fragments of SQL in the SQLGlot dialect `sqlglot_name`."""

    sqlglot_name = ""
    # Matches the positions at which a string literal is split, as the engine would interpret the text around them.
    literal_break: re.Pattern[str] | None = None

    def __init__(self) -> None:
        self._generator = Dialect.get_or_raise(self.sqlglot_name).generator()

    def render(self, expression: exp.Expr) -> str:
        """Return the SQL of `expression`."""
        return self._generator.generate(expression, copy=False)

    def render_identifier(self, name: str) -> str:
        """Return `name` as a quoted identifier."""
        _reject_null_character(name)
        return self.render(exp.Identifier(this=name, quoted=True))

    def render_string(self, text: str) -> str:
        """Return an expression whose value is exactly `text`."""
        _reject_null_character(text)
        parts = self.literal_break.split(text) if self.literal_break else [text]
        literals = [self.build_string_literal(part) for part in parts]
        if len(literals) == 1:
            return self.render(literals[0])
        return self.render(exp.Concat(expressions=literals))

    def build_string_literal(self, text: str) -> exp.Expr:
        """Return the literal for `text`."""
        return exp.Literal.string(text)

    def render_boolean(self, *, value: bool) -> str:
        """Return `value` as an expression that a query can select."""
        return self.render(exp.Boolean(this=value))

    def render_number(self, number: float) -> str:
        """Return `number` for a comparison, without an exponent if that is safe.

        Engines read a literal without an exponent as DECIMAL, and may round it to the column's precision.
        """
        text = format_exact_number(number)
        if len(text) > _MAX_DECIMAL_LITERAL_LENGTH or math.isinf(number) or round_to_single(number) != number:
            return self.render_double(number)
        return self.render(exp.Literal(this=text, is_string=False))

    def render_double(self, number: float) -> str:
        """Return `number` with an exponent, which makes it a floating-point literal."""
        if math.isinf(number):
            return self.render_infinity(is_negative=number < 0)
        text = repr(number).upper()
        if "E" not in text:
            text += "E0"
        return self.render(exp.Literal(this=text, is_string=False))

    def render_infinity(self, *, is_negative: bool) -> str:
        """Return an infinite double."""
        text = "-Infinity" if is_negative else "Infinity"
        return self.render_cast(self.render_string(text), "DOUBLE")

    def render_cast(self, operand: str, type_name: str) -> str:
        """Return the SQL fragment `operand` cast to the type that SQLGlot calls `type_name`."""
        return self.render(exp.Cast(this=wrap_fragment(operand), to=exp.DataType.build(type_name)))

    def render_collate(self, operand: str, collation: exp.Expr) -> str:
        """Return the SQL fragment `operand` with `collation`."""
        return self.render(exp.Collate(this=wrap_fragment(operand), expression=collation))


def round_to_single(number: float) -> float:
    """Return `number` as a single-precision column stores it."""
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def wrap_fragment(sql: str) -> exp.Expr:
    """Return a node that SQLGlot renders as `sql`, unchanged."""
    return exp.Var(this=sql)


def join_membership(operand: str, literals: Sequence[str]) -> str:
    """Return the predicate that `operand` equals one of `literals`."""
    return f"{operand} IN ({', '.join(literals)})"


def join_tests(predicates_by_code: Mapping[int, Sequence[str]]) -> str:
    """Return a CASE for the first code of which a predicate holds, or else NULL."""
    clauses = [f"WHEN {join_alternatives(tests)} THEN {code}" for code, tests in predicates_by_code.items()]
    return f"CASE {' '.join(clauses)} END"


def join_alternatives(predicates: Sequence[str]) -> str:
    """Return the disjunction of `predicates`, in parentheses if there are several."""
    if len(predicates) == 1:
        return predicates[0]
    return f"({' OR '.join(predicates)})"


def _reject_null_character(text: str) -> None:
    """Raise `Error` if `text` contains U+0000, which ends a statement in most clients."""
    if "\0" in text:
        printable_text = text.replace("\0", " ")
        raise Error(f"SQL cannot hold the null character in {quote_text(printable_text)}.")
