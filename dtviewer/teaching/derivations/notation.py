"""Equations as tokens, to be rendered as text, as LaTeX or with stacked fractions. Each is true as printed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from dtviewer.formatting import convert_exponents_to_latex, convert_powers_to_latex, escape_latex, format_rounded_number
from dtviewer.model.tree.tree import Tree

LOG2_SYMBOL = "log₂"
_NO_DECIMALS_THRESHOLD = 1e5  # from here, as for the variance of a price, decimals are meaningless
_MAX_INTEGER_DIGITS = 15
_SMALL_VARIANCE = 0.01  # below this, a fixed number of decimals would print a regression's values as 0
_RELATIVE_ZERO_TOLERANCE = 1e-9  # of the root's variance


class Fraction(NamedTuple):
    """A fraction token, optionally squared."""

    numerator: str
    denominator: str
    is_squared: bool = False


class TextToken(str):
    """A token of prose rather than symbols. It may contain text from the user's data."""


Token = str | Fraction
Term = tuple[Token, ...]  # a line may break between terms


class RoundedNumber(NamedTuple):
    """The displayed text of a number, and the value that the text denotes."""

    text: str
    value: float
    resolution: float = 0.0  # of its last digit, if it was rounded


class Expression(NamedTuple):
    """One side of an equals sign. `value` is what its printed terms evaluate to, or None if they cannot be."""

    terms: tuple[Term, ...]
    value: float | None = None


class Equation(NamedTuple):
    """A named quantity and the steps that calculate it."""

    name: str  # may contain text from the user's data
    steps: tuple[tuple[Term, ...], ...]  # each begins with = or ≈
    value: float = math.nan  # exact; NaN for a general formula
    is_branch: bool = False

    @property
    def is_formula(self) -> bool:
        """Whether this is a general formula, which has no value."""
        return math.isnan(self.value)


class DerivationTable(NamedTuple):
    """A table of the numbers that equations use. Its text may come from the user's data."""

    caption: str  # above it; may be empty
    cells: Sequence[Sequence[str]]  # row by row, the headings first

    def to_text(self) -> str:
        """Return the caption, and then the rows with their cells separated by tabs."""
        rows = ("\t".join(" ".join(cell.split()) for cell in row) for row in self.cells)
        return "\n".join(filter(None, [self.caption, *rows]))

    def to_latex(self) -> str:
        """Return the caption and a LaTeX `tabular` environment."""
        # The empty group keeps a leading bracket or asterisk from being read as part of the previous line break.
        headings, *rows = ("{}" + " & ".join(map(escape_latex, row)) + r" \\" for row in self.cells)
        alignments = "l" + "r" * (len(self.cells[0]) - 1)
        table = "\n".join([rf"\begin{{tabular}}{{{alignments}}}", headings, r"\hline", *rows, r"\end{tabular}"])
        return "\n\n".join(filter(None, [escape_latex(self.caption), table]))


@dataclass(frozen=True)
class Derivation:
    """A titled sequence of equations, with an optional conclusion."""

    title: str
    equations: tuple[Equation, ...]
    conclusion: str = ""
    tables: tuple[DerivationTable, ...] = ()  # before the equations
    appendix_tables: tuple[DerivationTable, ...] = ()  # after the conclusion

    def to_text(self) -> str:
        """Return the whole derivation as lines of plain text."""
        lines = [
            self.title,
            *map(DerivationTable.to_text, self.tables),
            *map(format_equation, self.equations),
            self.conclusion,
            *map(DerivationTable.to_text, self.appendix_tables),
        ]
        return "\n".join(filter(None, lines))

    def to_latex(self) -> str:
        """Return the equations as a LaTeX `align*` environment, between any tables."""
        rows = [
            f"{_format_latex_token(TextToken(equation.name))} &{_join_tokens(equation, _format_latex_token)}"
            for equation in self.equations
        ]
        equations = "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"
        tables = map(DerivationTable.to_latex, self.tables)
        return "\n\n".join([*tables, equations, *map(DerivationTable.to_latex, self.appendix_tables)])


@dataclass(frozen=True)
class EquationFormatter:
    """Builds equations, rounding only for display. Where rounded values do not give the next step, it writes ≈."""

    decimals: int
    max_terms: int = 12
    zero_tolerance: float | None = None  # if set, a value between this and 1 is rounded to significant digits

    @classmethod
    def from_tree(cls, tree: Tree, decimals: int, max_terms: int) -> Self:
        """Return a formatter that suits the scale of the target of `tree`."""
        variance = tree.get_risk(0) / tree.get_weight(0)
        has_small_target = tree.is_regression and 0 < variance < _SMALL_VARIANCE
        return cls(decimals, max_terms, _RELATIVE_ZERO_TOLERANCE * variance if has_small_target else None)

    def round_number(self, value: float) -> RoundedNumber:
        """Round `value` to `decimals` places, or to significant digits if it is large or the target is small."""
        is_small = self.zero_tolerance is not None and self.zero_tolerance < abs(value) < 1
        if is_small or abs(value) >= _NO_DECIMALS_THRESHOLD:
            text = format_rounded_number(value, self.decimals + 1, _MAX_INTEGER_DIGITS)
            magnitude = math.floor(math.log10(abs(value)))
            decimal_count = self.decimals - magnitude
            if magnitude < _MAX_INTEGER_DIGITS:
                decimal_count = max(0, decimal_count)
            return RoundedNumber(text, round(float(value), decimal_count), 10.0**-decimal_count)
        is_whole = abs(value - round(value)) < 1e-12 * max(1.0, abs(value))
        text = str(round(value)) if is_whole else f"{value:.{self.decimals}f}"
        return RoundedNumber(text.replace("-", "−"), float(text), 10.0**-self.decimals)

    def round_count(self, weight: float) -> RoundedNumber:
        """Round `weight`, a row count that may be fractional, to at least two decimals unless it is whole."""
        is_whole = abs(weight - round(weight)) < 1e-9
        if is_whole:
            text = str(round(weight))
        else:
            exponent = math.floor(math.log10(weight))
            decimals = max(2, 1 - exponent)
            text = f"{weight:.{decimals}f}"
        return RoundedNumber(text, float(text))

    def build_fraction(
        self, numerator: float, denominator: float, *, is_squared: bool = False
    ) -> tuple[Fraction, float]:
        """Return a fraction of two counts, and its value as printed."""
        rounded_numerator = self.round_count(numerator)
        rounded_denominator = self.round_count(denominator)
        value = rounded_numerator.value / rounded_denominator.value
        if is_squared:
            value = value**2
        return Fraction(rounded_numerator.text, rounded_denominator.text, is_squared), value

    def build_sum(
        self, parts: Sequence[tuple[Term, float]], sign: str = "+", leading_sign: str = "", initial_value: float = 0.0
    ) -> Expression:
        """Join `parts`, each a term and its signed value, with `sign`. A sum truncated at `max_terms` has no value."""
        terms = [term for term, _ in parts[: self.max_terms]]
        total = None
        if len(parts) > self.max_terms:
            terms.append(("…",))
        else:
            total = initial_value + sum(value for _, value in parts)
        signed_terms = []
        for index, term in enumerate(terms):
            prefix = sign if index else leading_sign
            signed_term = (prefix, *term) if prefix else term
            signed_terms.append(signed_term)
        return Expression(tuple(signed_terms), total)

    def build_value_sum(self, values: Sequence[float]) -> Expression:
        """Return the sum of `values`, each rounded for display."""
        return self.build_sum([((number.text,), number.value) for number in map(self.round_number, values)])

    def build_equation(
        self, name: str, steps: Sequence[Expression], value: float, *, is_branch: bool = False
    ) -> Equation:
        """Return the equation that leads through `steps` to the rounded `value`."""
        result = self.round_number(value)
        tolerance = 0.5000001 * result.resolution
        signed_steps = []
        previous_value = None
        for step in (*steps, Expression(((result.text,),), result.value)):
            sign = "="
            if previous_value is not None and step.value is not None and abs(step.value - previous_value) > tolerance:
                sign = "≈"
            first_term, *other_terms = step.terms
            signed_steps.append(((sign, *first_term), *other_terms))
            previous_value = step.value
        return Equation(name=name, steps=tuple(signed_steps), value=value, is_branch=is_branch)


def build_formula(name: str, *terms: Term) -> Equation:
    """Return the general formula that equates `name` with `terms`."""
    return Equation(name, ((("=", *terms[0]), *terms[1:]),))


def format_equation(equation: Equation) -> str:
    """Return `equation` as one line of plain text."""
    return f"{equation.name} {_join_tokens(equation, format_token)}"


def format_token(token: Token) -> str:
    """Return `token` as plain text, with a fraction written inline."""
    if isinstance(token, str):
        return token
    text = f"{_parenthesize_operand(token.numerator)}/{_parenthesize_operand(token.denominator)}"
    return f"({text})²" if token.is_squared else text


def _parenthesize_operand(text: str) -> str:
    is_compound = " " in text or "×" in text
    return f"({text})" if is_compound and not text.endswith(")²") else text


def _join_tokens(equation: Equation, render_token: Callable[[Token], str]) -> str:
    return " ".join(render_token(token) for step in equation.steps for term in step for token in term)


_LATEX_COMMANDS = {
    LOG2_SYMBOL: r"\log_2",
    "−": "-",
    "×": r"\times",
    "≈": r"\approx",
    "…": r"\dots",
    "Σ": r"\sum",
    "χ": r"\chi",
    "≥": r"\ge",
    "∞": r"\infty",
    "min": r"\min",
    "ᵢ": "_i",
    "ȳ": r"\bar{y}",
    "max": r"\max",
    "ln": r"\ln",
    "√": r"\surd",
    ",": "{,}",
}


def _format_latex_token(token: Token) -> str:
    """Return `token` as LaTeX for math mode."""
    if isinstance(token, Fraction):
        fraction = rf"\frac{{{_format_latex_token(token.numerator)}}}{{{_format_latex_token(token.denominator)}}}"
        return rf"\left({fraction}\right)^2" if token.is_squared else fraction
    if isinstance(token, TextToken):
        return rf"\text{{{escape_latex(token)}}}"
    token = convert_powers_to_latex(token)
    for sign, command in _LATEX_COMMANDS.items():
        token = token.replace(sign, command)
    return convert_exponents_to_latex(token).replace("^{2}", "^2")
