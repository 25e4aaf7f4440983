"""Evaluating the arithmetic that a student types, written as on paper.

The grammar of computed columns does not fit: there a comma separates arguments, and a product needs its sign.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

MAX_INPUT_LENGTH = 200
_MAX_BRACKET_COUNT = 40  # bounds the depth of the recursion
_MIN_ROUNDED_INTEGER = 100  # a smaller integer is a count or an exponent, which is exact
_SUPERSCRIPT_PATTERN = re.compile("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SPELLINGS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂−–×x·⋅∗÷⁄[]{}", "-0123456789012--*****//()()", "_")
_GROUPED_NUMBER_PATTERN = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:(?:,\d{3})+(?=\.\d)|(?:\s\d{3})+(?!\d))")
_TOKEN_PATTERN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?|log10|log2|log|ln|sqrt|\S", re.ASCII)
_NUMBER_PATTERN = re.compile(r"(?=\.?\d)\d*\.?(?P<decimals>\d*)(?:e(?P<exponent>.+))?", re.ASCII)
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "log": math.log2,  # as in the course's formulas
    "log2": math.log2,
    "log10": math.log10,
    "ln": math.log,
    "sqrt": math.sqrt,
}

_Token = str | float


class ParsedNumber(NamedTuple):
    """The value of an entry, and its precision."""

    value: float
    resolution: float  # of a plain number's last digit; for arithmetic, the effect of rounding in its operands
    is_arithmetic: bool


def parse_number(text: str, max_resolution: float = math.inf) -> ParsedNumber | None:
    """Return the value of `text`, a number or arithmetic, or None if it is malformed or has no finite value.

    A decimal has a point or a comma. Each is padded with zeros until its resolution is at most `max_resolution`.
    """
    spellings = _split_tokens(text)
    if len(text) > MAX_INPUT_LENGTH or spellings.count("(") > _MAX_BRACKET_COUNT:
        return None
    tokens: list[_Token] = list(spellings)
    resolutions = {}  # by token index
    for index, spelling in enumerate(spellings):
        if match := _NUMBER_PATTERN.fullmatch(spelling):
            tokens[index] = float(spelling)
            last_digit_exponent = int(match["exponent"] or 0) - len(match["decimals"])
            resolutions[index] = float(f"1e{last_digit_exponent}")
    value = _evaluate_tokens(tokens)
    if value is None:
        return None
    if len(resolutions) == 1 and set(spellings[:-1]) <= {"+", "-"} and len(tokens) - 1 in resolutions:
        return ParsedNumber(value, min(resolutions[len(tokens) - 1], max_resolution), is_arithmetic=False)

    total_error = 0.0
    for index, resolution in resolutions.items():
        operand = float(spellings[index])
        if spellings[index].isdigit() and operand < _MIN_ROUNDED_INTEGER:
            continue
        shifted_operand = operand + min(resolution, max_resolution / 2)
        shifted_value = _evaluate_tokens([*tokens[:index], shifted_operand, *tokens[index + 1 :]])
        if shifted_value is not None:
            total_error += abs(shifted_value - value)
    return ParsedNumber(value, min(total_error, 2 * max_resolution), is_arithmetic=True)


def _split_tokens(text: str) -> list[str]:
    """Return the tokens of `text`, with one spelling for each operator and a point in each decimal."""
    text = text[:MAX_INPUT_LENGTH].strip().removeprefix("=").lower()
    text = _SUPERSCRIPT_PATTERN.sub(r"^(\g<0>)", text).translate(_SPELLINGS)
    text = _GROUPED_NUMBER_PATTERN.sub(lambda match: re.sub(r"\D", "", match[0]), text)
    text = " ".join(text.split()).replace(",", ".").replace("**", "^").replace("√", "sqrt")
    return _TOKEN_PATTERN.findall(text)


def _evaluate_tokens(tokens: Sequence[_Token]) -> float | None:
    """Return the value of `tokens`, or None if they are malformed or it is not finite."""
    try:
        value = _Evaluator(tokens).evaluate_all()
    except (ValueError, ArithmeticError):
        return None
    return value if math.isfinite(value) else None


class _Evaluator:
    """A recursive descent over floats, so a huge power overflows at once. Malformed input raises ValueError."""

    def __init__(self, tokens: Sequence[_Token]) -> None:
        self._tokens = [*tokens, ""]
        self._index = 0

    def evaluate_all(self) -> float:
        """Return the value of all the tokens."""
        value = self._read_sum()
        self._require_symbol("")
        return value

    def _accept_symbol(self, symbol: str) -> bool:
        """Consume the next token if it is `symbol`, and return whether it was."""
        if self._tokens[self._index] != symbol:
            return False
        self._index += 1
        return True

    def _require_symbol(self, symbol: str) -> None:
        if not self._accept_symbol(symbol):
            raise ValueError(f"expected symbol {symbol!r} at token index {self._index}")

    def _read_sum(self) -> float:
        value = self._read_product()
        while self._tokens[self._index] in ("+", "-"):
            value += self._read_product()  # which reads the sign
        return value

    def _read_product(self) -> float:
        value = self._read_signed_power()
        while True:
            next_token = self._tokens[self._index]
            if self._accept_symbol("/"):
                value /= self._read_signed_power()
            elif self._accept_symbol("*") or self._is_implicit_factor(next_token):
                factor = self._read_signed_power()
                value = value * factor if value else 0.0  # 0 log 0 is 0
            else:
                return value

    def _is_implicit_factor(self, token: _Token) -> bool:
        """Return whether `token` starts a factor that needs no sign, as in 2(1/3), 1/2 log 2 and (5/14)0.971."""
        if isinstance(token, float):
            return self._tokens[self._index - 1] == ")"
        return token == "(" or token in _FUNCTIONS

    def _read_signed_power(self) -> float:
        if self._accept_symbol("-"):
            return -self._read_signed_power()
        if self._accept_symbol("+"):
            return self._read_signed_power()
        value = self._read_operand()
        if self._accept_symbol("%"):
            value /= 100
        if self._accept_symbol("^"):
            return math.pow(value, self._read_signed_power())
        return value

    def _read_operand(self) -> float:
        token = self._tokens[self._index]
        if isinstance(token, float):
            self._index += 1
            return token
        if token in _FUNCTIONS:
            self._index += 1
            argument = self._read_argument()
            is_logarithm_of_zero = argument == 0 and token != "sqrt"
            return -math.inf if is_logarithm_of_zero else _FUNCTIONS[token](argument)
        self._require_symbol("(")
        value = self._read_sum()
        self._require_symbol(")")
        return value

    def _read_argument(self) -> float:
        """Read a function's argument. A fraction of two numbers needs no brackets, as in log₂ 9/14."""
        match self._tokens[self._index : self._index + 3]:
            case [float(numerator), "/", float(denominator)]:
                self._index += 3
                return numerator / denominator
        return self._read_operand()
