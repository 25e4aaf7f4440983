"""XML elements and their text. Unlike ElementTree, this writes any depth, and rejects what XML cannot hold."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from dtviewer.errors import Error
from dtviewer.formatting import format_exact_number, quote_text
from dtviewer.progress import Progress

_INDENT = "  "
_MAX_INDENT_DEPTH = 40
_FORBIDDEN_CHARACTER = re.compile(r"[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


@dataclass(slots=True)
class Element:
    """An element, which has either `children` or `text`."""

    tag: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)
    text: str | None = None


def create_element(tag: str, children: Iterable[Element] = (), /, **attributes: str) -> Element:
    """Return the element `tag` with `children` and `attributes`."""
    return Element(tag, attributes, list(children))


def format_double(number: float) -> str:
    """Return exactly `number`, as XML Schema writes a double."""
    if math.isinf(number):
        return "INF" if number > 0 else "-INF"
    return format_exact_number(number)


def make_printable(text: str) -> str:
    """Return `text` with a space for each character that is not printable, for text that nothing is compared with."""
    return "".join(character if character.isprintable() else " " for character in text)


def serialize_document(root: Element, progress: Progress) -> str:
    """Return the document whose root is `root`. Raise `Error` if it has a character that XML cannot hold."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>']
    stack: list[tuple[Element | str, int]] = [(root, 0)]  # a string is an end tag
    while stack:
        element, depth = stack.pop()
        indent = _INDENT * min(depth, _MAX_INDENT_DEPTH)
        if isinstance(element, str):
            progress.check_cancelled()
            lines.append(indent + element)
            continue
        attributes = "".join(f' {name}="{_escape_attribute(value)}"' for name, value in element.attributes.items())
        if element.text is not None:
            lines.append(f"{indent}<{element.tag}{attributes}>{_escape_text(element.text)}</{element.tag}>")
        elif element.children:
            lines.append(f"{indent}<{element.tag}{attributes}>")
            stack.append((f"</{element.tag}>", depth))
            stack.extend((child, depth + 1) for child in reversed(element.children))
        else:
            lines.append(f"{indent}<{element.tag}{attributes}/>")
    return "\n".join(lines) + "\n"


def _escape_attribute(text: str) -> str:
    return _escape_text(text).replace('"', "&quot;")


def _escape_text(text: str) -> str:
    """Return `text` with references for markup, and for the characters that a parser or an editor would change."""
    for character, entity in _ENTITIES.items():
        text = text.replace(character, entity)
    return text if text.isprintable() else "".join(_escape_character(character, text) for character in text)


def _escape_character(character: str, text: str) -> str:
    if character.isprintable():
        return character
    if _FORBIDDEN_CHARACTER.match(character):
        raise Error(
            f"PMML cannot hold the character U+{ord(character):04X} in {quote_text(make_printable(text))}. "
            "Remove it from the table, or export a Python module."
        )
    return f"&#{ord(character)};"
