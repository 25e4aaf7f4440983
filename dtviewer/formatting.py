"""Formatting names, lists and numbers for display."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal

_MAX_QUOTE_LENGTH = 40
_MAX_LIST_ITEMS = 3
_MAX_DURATION_HOURS = 1000  # a longer duration is written with days
_SECONDS_PER_DAY = 86_400
_MICROSECONDS_PER_SECOND = 1_000_000
_MIN_DECIMAL_MAGNITUDE = -9  # a smaller number has too many leading zeros to count
_MAGNITUDE_SUFFIXES = {3: "k", 6: "M", 9: "B", 12: "T"}  # by power of ten
_SUPERSCRIPT_CHARACTERS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_SUPERSCRIPTS = str.maketrans("-0123456789", _SUPERSCRIPT_CHARACTERS)
_PLAIN_DIGITS = str.maketrans(_SUPERSCRIPT_CHARACTERS, "-0123456789")
_POWER_OF_TEN = re.compile(f"×10([{_SUPERSCRIPT_CHARACTERS}]+)")
_EXPONENT = re.compile(f"[{_SUPERSCRIPT_CHARACTERS}]+")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}](?:[{_RIGHT_TO_LEFT} _\\-]*[{_RIGHT_TO_LEFT}])?")
_LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": "$<$", ">": "$>$", "≤": r"$\le$", "≥": r"$\ge$", "−": "$-$", "\xa0": "~"}
    | {"`": r"\textasciigrave{}", '"': r"\symbol{34}", "≠": r"$\ne$", "≈": r"$\approx$"}
    | {"α": r"$\alpha$", "₂": r"\textsubscript{2}", "ₜ": r"\textsubscript{t}"}
    | {"χ": r"$\chi$", "∞": r"$\infty$", "†": r"\dag{}"}
)


def isolate_rtl_text(text: str) -> str:
    """Wrap right-to-left runs of `text` in Unicode isolates, so that adjacent numbers and signs keep their order."""
    return _RIGHT_TO_LEFT_RUN.sub("\u2068\\g<0>\u2069", text)


def capitalize_first_letter(text: str) -> str:
    """Return `text` with its first letter in upper case, and the others unchanged."""
    return text[:1].upper() + text[1:]


def quote_text(text: object) -> str:
    """Return `text` in quotation marks, on one line and truncated to `_MAX_QUOTE_LENGTH`."""
    line = " ".join(str(text)[: 4 * _MAX_QUOTE_LENGTH].split())
    return f"“{line}”" if len(line) <= _MAX_QUOTE_LENGTH else f"“{line[: _MAX_QUOTE_LENGTH - 1]}…”"


def elide_middle(text: str, max_length: int = _MAX_QUOTE_LENGTH) -> str:
    """Shorten `text` to `max_length` by removing its middle, as long names often differ only at their ends."""
    start = max_length * 3 // 8 - 1
    return text if len(text) <= max_length else f"{text[:start].rstrip()}…{text[start + 1 - max_length :].lstrip()}"


def format_list(items: Sequence[str], total_count: int | None = None, conjunction: str = "and") -> str:
    """Return the first few `items`, and how many more of `total_count` there are. None means `len(items)`."""
    listed_items = list(items[:_MAX_LIST_ITEMS])
    if total_count is None:
        total_count = len(items)
    omitted_count = total_count - len(listed_items)
    if omitted_count:
        listed_items.append(f"{omitted_count:,} more")
    if len(listed_items) == 1:
        return listed_items[0]
    return f"{', '.join(listed_items[:-1])} {conjunction} {listed_items[-1]}"


def format_names(names: Sequence[str]) -> str:
    """Return the first few `names` in quotation marks, and how many more there are."""
    return format_list([quote_text(name) for name in names[:_MAX_LIST_ITEMS]], len(names))


def join_truncated(values: Sequence[str], max_count: int | None, separator: str = ", ") -> str:
    """Join `values`, replacing two or more beyond `max_count` by their count. None means no limit."""
    if max_count is None or len(values) <= max_count + 1:
        return separator.join(values)
    return f"{separator.join(values[:max_count])} +{len(values) - max_count:,} more"


def format_exact_number(number: float) -> str:
    """Return `number` with every digit, in a form that `float` parses. An extreme magnitude has an exponent."""
    text = repr(float(number) + 0.0)
    return f"{Decimal(text):f}".removesuffix(".0") if 1e-9 <= abs(number) < 1e16 or number == 0 else text


def format_display_number(number: float) -> str:
    """Return `number` with every digit, for a reader. An extreme magnitude has a power of ten, as in "2.5×10²⁴"."""
    mantissa_text, _, exponent_text = format_exact_number(number).partition("e")
    return mantissa_text + format_power_of_ten(int(exponent_text)) if exponent_text else mantissa_text


def format_date(timestamp: datetime, *, include_time: bool = False) -> str:
    """Return `timestamp` in ISO format. Midnight is omitted, unless `include_time` is true."""
    if not include_time and timestamp.time() == time():
        return timestamp.date().isoformat()
    timespec = "auto" if timestamp.second or timestamp.microsecond else "minutes"
    return timestamp.isoformat(" ", timespec)


def format_duration(seconds: float) -> str:
    """Return `seconds` as h:mm:ss, with any fraction to the microsecond. A very long duration starts with days."""
    if not math.isfinite(seconds):
        return str(seconds)
    total_microseconds = round(abs(seconds) * _MICROSECONDS_PER_SECOND)
    total_seconds, microseconds = divmod(total_microseconds, _MICROSECONDS_PER_SECOND)
    total_minutes, whole_seconds = divmod(total_seconds, 60)
    hours, minutes = divmod(total_minutes, 60)
    sign = "-" if seconds < 0 and total_microseconds else ""
    fraction = f".{microseconds:06}".rstrip("0") if microseconds else ""
    if hours < _MAX_DURATION_HOURS:
        return f"{sign}{hours}:{minutes:02}:{whole_seconds:02}{fraction}"
    days, hours = divmod(hours, 24)
    return f"{sign}{days} days {sign}{hours}:{minutes:02}:{whole_seconds:02}{fraction}"


def format_days(seconds: float) -> str:
    """Return `seconds` as a count of days if two decimals give it exactly, and otherwise as `format_duration` does."""
    days = round(seconds / _SECONDS_PER_DAY, 2)
    if days * _SECONDS_PER_DAY != seconds:
        return format_duration(seconds)
    return "1 day" if days == 1 else f"{format_exact_number(days)} days"


def format_rounded_number(number: float, significant_digits: int = 3, max_integer_digits: int = 15) -> str:
    """Round `number` to about `significant_digits`, keeping an integer part of up to `max_integer_digits`.

    A longer number takes a suffix, as in "2.57B". One that is too large for a suffix, or too small for a decimal
    fraction, takes a power of ten, as in "2.57×10²⁴".
    """
    if number == 0:
        return "0"
    if not math.isfinite(number):
        return str(number)
    magnitude = math.floor(math.log10(abs(number)))
    if _MIN_DECIMAL_MAGNITUDE <= magnitude < max_integer_digits:
        return _format_decimal(number, max(0, significant_digits - 1 - magnitude))
    mantissa_text, exponent_text = f"{number:.{significant_digits - 1}e}".split("e")
    exponent = int(exponent_text)
    digits_after_group = exponent % 3
    if suffix := _MAGNITUDE_SUFFIXES.get(exponent - digits_after_group):
        scaled_number = float(mantissa_text) * 10**digits_after_group
        return _format_decimal(scaled_number, max(0, significant_digits - 1 - digits_after_group)) + suffix
    return _format_decimal(float(mantissa_text), significant_digits - 1) + format_power_of_ten(exponent)


def _format_decimal(number: float, decimal_count: int) -> str:
    """Return `number` to `decimal_count` decimals, with grouped digits and without trailing zeros."""
    text = f"{number:,.{decimal_count}f}"
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return text.replace("-", "−")


def format_power_of_ten(exponent: int) -> str:
    """Return the factor that follows a mantissa, as in "×10⁻⁷"."""
    return "×10" + format_superscript(exponent)


def format_superscript(exponent: int) -> str:
    """Return `exponent` in superscript digits."""
    return str(exponent).translate(_SUPERSCRIPTS)


def format_weight(weight: float) -> str:
    """Return `weight` as a row count, which C4.5 can make fractional."""
    if abs(weight - round(weight)) < 1e-6 or weight >= 100:
        return f"{round(weight):,}"
    return f"{weight:.1f}" if weight >= 0.1 else format_rounded_number(weight, 1)


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage, with enough decimals that it does not round to 0% or 100%."""
    percent_from_bound = 100 * min(fraction, 1 - fraction)
    if percent_from_bound >= 0.95 or percent_from_bound < 1e-9:
        decimals = 0
    else:
        decimals = -math.floor(math.log10(percent_from_bound * 1.05))
    return f"{100 * fraction:.{decimals}f}%"


def format_count(count: float, noun: str, plural: str = "") -> str:
    """Return `count` followed by `noun`, or by `plural`, which defaults to `noun` with an s."""
    text = format_weight(count)
    if text == "1":
        return f"{text} {noun}"
    return f"{text} {plural or noun + 's'}"


def format_leaf_count(leaf_count: int) -> str:
    """Return `leaf_count` followed by “leaf” or “leaves”."""
    return format_count(leaf_count, "leaf", "leaves")


def escape_latex(text: str) -> str:
    """Return `text` escaped so that LaTeX prints it verbatim."""
    escaped = re.sub("[\x00-\x1f\x7f]", " ", text).translate(_LATEX_ESCAPES)
    escaped = convert_powers_to_latex(escaped).replace("²", r"\textsuperscript{2}")
    return re.sub(r"([-,'])(?=\1)", r"\1\\/", escaped)  # prevents dash and quotation mark ligatures


def convert_powers_to_latex(text: str) -> str:
    """Return `text` with each power of ten as LaTeX that is valid in both text mode and math mode."""
    return _POWER_OF_TEN.sub(lambda match: rf"\ensuremath{{\times10^{{{match[1].translate(_PLAIN_DIGITS)}}}}}", text)


def convert_exponents_to_latex(formula: str) -> str:
    """Return `formula` with each run of superscript digits as an exponent, for math mode."""
    return _EXPONENT.sub(lambda match: f"^{{{match[0].translate(_PLAIN_DIGITS)}}}", formula)
