"""Column names as words, for pictures: `total_day_minutes` reads "total day minutes"."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

_LONG_WORD = re.compile(r"[^\W\d_]{3}")  # a name without one is a code, such as `x_1` or `Q2.a`
_SEPARATING_DOTS = re.compile(r"(?<!\d)\.+|\.+(?!\d)")  # any but a decimal point
_INITIALS = re.compile(r"(?<![^\W_])[^\W\d_]\.[^\W\d_]\.")  # as in `U.S.`
_SHORT_WORDS = "At|By|In|Is|No|Of|On|Or|To"
_CAMEL_CASE_WORD = re.compile(
    rf"[A-Z]?[a-z]{{3,}}|[A-Z][a-z]{{2}}|(?:{_SHORT_WORDS}|^is|^no)(?=[A-Z])|[A-Z]{{2,}}(?![a-z])|\d+$"
)
_BRAND_NAMES = frozenset(["JavaScript", "PayPal", "PowerPoint", "TikTok", "WhatsApp", "YouTube"])


@lru_cache(maxsize=50_000)
def format_readable_name(name: str) -> str:
    """Return `name` with spaces between its words. Acronyms, codes and decimal points are unchanged."""
    if not _LONG_WORD.search(name):
        return name
    if " " in name:  # already written for a reader, so its dots and capitals are intended
        return " ".join(name.replace("_", " ").split()) if "_" in name else name
    spaced_name = name if _INITIALS.search(name) else _SEPARATING_DOTS.sub(" ", name)
    return " ".join(map(_split_camel_case, spaced_name.replace("_", " ").split()))


def _split_camel_case(token: str) -> str:
    """Return the words of `token`, or `token` itself if any part is too short to be a word, as in `pH` or `HbA1c`."""
    words: list[str] = _CAMEL_CASE_WORD.findall(token)
    word_count = sum(not word.isdigit() for word in words)
    if word_count < 2 or "".join(words) != token or token in _BRAND_NAMES:
        return token
    later_words = (word if word.isupper() else word.lower() for word in words[1:])
    return " ".join([words[0], *later_words])


def find_ambiguous_names(custom_names: Mapping[str, str]) -> set[str]:
    """Return the column names whose readable form another column has too.

    `custom_names` has the user's display name, or "", for every column.
    """
    folded_names = {
        name: (custom_name or format_readable_name(name)).casefold() for name, custom_name in custom_names.items()
    }
    counts = Counter(folded_names.values())
    return {name for name, folded_name in folded_names.items() if counts[folded_name] > 1}
