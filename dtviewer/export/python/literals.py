"""Python literals. Users' text enters an exported module only through `render_string`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np

from dtviewer.formatting import format_exact_number

INDENT = "    "
MAX_LINE_LENGTH = 120


def render_string(text: str | None) -> str:
    """Return the literal of `text` or None, with every character escaped that is not printable."""
    if text is None:
        return "None"
    literal = repr(str(text))
    return literal if '"' in text or "'" in text else f'"{literal[1:-1]}"'


def render_float(number: float) -> str:
    """Return an expression for exactly `number`, as a float."""
    if math.isnan(number):
        return "math.nan"
    if math.isinf(number):
        return "math.inf" if number > 0 else "-math.inf"
    return repr(float(number))


def render_threshold(number: float) -> str:
    """Return an expression that equals `number`, without the ".0" of a small integer."""
    return format_exact_number(number) if math.isfinite(number) else render_float(number)


def render_class(value: object) -> str | None:
    """Return an expression that equals the class `value`, or None if the standard library has no such value."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return render_string(str.__str__(value))
    if isinstance(value, float):
        return render_float(value)
    if isinstance(value, bool | bytes):
        return repr(value)
    if isinstance(value, int):
        return repr(int(value))
    if isinstance(value, Decimal):
        return f"Decimal({render_string(str(value))})"
    if isinstance(value, date):
        type_name = "datetime" if isinstance(value, datetime) else "date"
        return f"{type_name}.fromisoformat({render_string(value.isoformat())})"
    if isinstance(value, timedelta):
        return f"timedelta(days={value.days}, seconds={value.seconds}, microseconds={value.microseconds})"
    if isinstance(value, tuple):
        items = [item for item in map(render_class, value) if item is not None]
        return render_tuple(items) if len(items) == len(value) else None
    return None


def render_tuple(items: Iterable[str], indent: str = "") -> str:
    """Return the tuple of the expressions `items`, which starts on a line with `indent`."""
    item_list = list(items)
    return f"({item_list[0]},)" if len(item_list) == 1 else render_collection("()", item_list, indent)


def render_mapping(new_labels: Mapping[str, str | None], indent: str = "") -> str:
    """Return the literal of `new_labels`, which starts on a line with `indent`."""
    items = [f"{render_string(label)}: {render_string(new_label)}" for label, new_label in new_labels.items()]
    return render_collection("{}", items, indent)


def render_collection(brackets: str, items: Sequence[str], indent: str = "") -> str:
    """Return `items` between the two `brackets`, on lines of their own if they are long."""
    opening, closing = brackets
    text = ", ".join(items)
    if len(text) <= MAX_LINE_LENGTH // 2:
        return f"{opening}{text}{closing}"
    lines = []
    line = ""
    for item in items:
        if line and len(indent + INDENT + line + item) + 2 > MAX_LINE_LENGTH:
            lines.append(line)
            line = ""
        line += f" {item}," if line else f"{item},"
    body = "".join(f"{indent}{INDENT}{line}\n" for line in [*lines, line])
    return f"{opening}\n{body}{indent}{closing}"
