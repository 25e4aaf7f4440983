"""Splitting an expression's text into tokens, each with the Python spelling that `ast` parses in its place.

Every name, number and text is spelled as one placeholder, so Python's own rules for them do not apply: a column may be
called `class`, and a backslash is an ordinary character.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from dtviewer.data.expressions.nodes import ExpressionError
from dtviewer.formatting import quote_text

MAX_CHARACTERS = 20_000
MAX_TOKENS = 1_000
TOO_LONG_MESSAGE = "The expression is too long. Divide it among several computed columns."
NAME_QUOTE = "`"
NAME_PATTERN = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
CONSTANTS = {"true": True, "false": False, "missing": None, "none": None, "null": None}
KEYWORDS = ("and", "or", "not", "if", "else", "in", "is")

_PLACEHOLDER = "x"
# Other languages' spellings are accepted, with the precedence of the operator that they stand for.
_SYMBOL_SPELLINGS = {
    **{symbol: symbol for symbol in ("**", "//", "<=", ">=", "==", "!=", *"+-*/%<>()[],")},
    "<>": "!=",
    "=": "==",
    "≠": "!=",
    "≤": "<=",
    "≥": ">=",
    "^": "**",
    "×": "*",
    "÷": "/",
    "−": "-",
    "&&": "and",
    "&": "and",
    "||": "or",
    "|": "or",
    "!": "not",
    "~": "not",
}
_SYMBOL_PATTERN = "|".join(map(re.escape, sorted(_SYMBOL_SPELLINGS, key=len, reverse=True)))
_TOKEN_PATTERN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<word>{NAME_PATTERN.pattern})"
    r"|(?P<quoted_name>`(?:[^`]|``)*+`)"
    r"""|(?P<text>"(?:[^"]|"")*+"|'(?:[^']|'')*+'|“[^”]*”)"""
    rf"|(?P<symbol>{_SYMBOL_PATTERN})"
    r"|(?P<invalid>\S)"
)


class TokenKind(Enum):
    """What a token stands for."""

    NUMBER = auto()
    TEXT = auto()
    NAME = auto()
    CONSTANT = auto()
    SYMBOL = auto()  # an operator, a keyword, a bracket or a comma


class Token(NamedTuple):
    """The characters from `start` up to `end`. `value` has no quotes, and a symbol's is its Python spelling."""

    kind: TokenKind
    value: str
    start: int
    end: int

    @property
    def python_spelling(self) -> str:
        """What `ast` parses in place of the token."""
        return self.value if self.kind is TokenKind.SYMBOL else _PLACEHOLDER

    @property
    def ends_operand(self) -> bool:
        """Whether an operator may follow the token."""
        return self.kind is not TokenKind.SYMBOL or self.value in (")", "]")


def split_tokens(text: str) -> list[Token]:
    """Return the tokens of `text`. Raise ExpressionError if it is too long, or has a character that starts none."""
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(TOO_LONG_MESSAGE, MAX_CHARACTERS, len(text))
    tokens: list[Token] = []
    for match in _TOKEN_PATTERN.finditer(text):
        if len(tokens) == MAX_TOKENS:
            raise ExpressionError(TOO_LONG_MESSAGE, match.start(), len(text))
        token = _create_token(match)
        follows_operand = bool(tokens) and tokens[-1].ends_operand
        if token.kind is TokenKind.SYMBOL and token.value == "if" and not follows_operand:
            token = token._replace(kind=TokenKind.NAME)  # the function if(condition, value, other)
        tokens.append(token)
    return tokens


def quote_name(name: str) -> str:
    """Return the column name `name` as an expression spells it: in backticks, unless it is a plain word."""
    is_reserved = name.lower() in KEYWORDS or name.lower() in CONSTANTS
    if NAME_PATTERN.fullmatch(name) and not is_reserved:
        return name
    return add_quotes(name, NAME_QUOTE)


def add_quotes(text: str, quote: str) -> str:
    """Return `text` between two of `quote`, which is doubled inside it."""
    return quote + text.replace(quote, 2 * quote) + quote


def _create_token(match: re.Match[str]) -> Token:
    """Return the token for a `match` of `_TOKEN_PATTERN`."""
    spelling = match[0]
    start, end = match.span()
    match match.lastgroup:
        case "number":
            return Token(TokenKind.NUMBER, spelling, start, end)
        case "word" if spelling.lower() in KEYWORDS:
            return Token(TokenKind.SYMBOL, spelling.lower(), start, end)
        case "word" if spelling.lower() in CONSTANTS:
            return Token(TokenKind.CONSTANT, spelling.lower(), start, end)
        case "word":
            return Token(TokenKind.NAME, spelling, start, end)
        case "quoted_name":
            return Token(TokenKind.NAME, _remove_quotes(spelling), start, end)
        case "text":
            return Token(TokenKind.TEXT, _remove_quotes(spelling), start, end)
        case "symbol":
            return Token(TokenKind.SYMBOL, _SYMBOL_SPELLINGS[spelling], start, end)
    if spelling in "`\"'“":
        raise ExpressionError("This quote is not closed.", start, len(match.string))
    character = quote_text(spelling) if spelling.isprintable() else f"U+{ord(spelling):04X}"
    raise ExpressionError(f"{character} is not an operator. A name that contains it goes in `backticks`.", start, end)


def _remove_quotes(spelling: str) -> str:
    quote = spelling[-1]
    return spelling[1:-1].replace(2 * quote, quote)
