"""An assignment as HTML. Text is escaped for HTML, and for the syntax that Moodle and Canvas find inside HTML."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from xml.etree import ElementTree as ET

from dtviewer.scene import fonts
from dtviewer.teaching.assignments.records import Assignment, DiagramNode, NumberQuestion, Question, TextTable

_RESERVED_CHARACTER = re.compile(r"[&<>{}~#=%\\\[\]$@]")
# These start maths, blanks, placeholders and file references. Those are found after entities are decoded, but not
# across elements.
_DELIMITER_CHARACTERS = frozenset("$\\[{@")
# The cells have no style of their own, because Canvas limits the length of a question.
_TABLE_ATTRIBUTES = 'border="1" cellpadding="4" style="border-collapse: collapse; margin-bottom: 1em"'
_SIGNIFICANT_TOLERANCE_DIGITS = 2


def escape_text(text: str) -> str:
    """Return `text` as HTML that shows it verbatim, with each control character as a space."""

    def escape_character(match: re.Match[str]) -> str:
        entity = f"&#{ord(match[0])};"
        return f"<span>{entity}</span>" if match[0] in _DELIMITER_CHARACTERS else entity

    return _RESERVED_CHARACTER.sub(escape_character, fonts.sanitize_text(text))


def has_delimiter(text: str) -> bool:
    """Return whether `escape_text` gives elements, and not only characters."""
    return not _DELIMITER_CHARACTERS.isdisjoint(text)


def format_number(value: float, question: NumberQuestion) -> str:
    """Return `value` in positional notation, with enough decimals for the tolerance of `question`."""
    decimals = _SIGNIFICANT_TOLERANCE_DIGITS - 1 - math.floor(math.log10(question.tolerance))
    return format_decimal(Decimal(f"{value:z.{max(0, decimals)}f}"))


def format_decimal(number: Decimal) -> str:
    """Return `number` with no exponent and no trailing zeros."""
    text = f"{number:zf}"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def render_assignment(assignment: Assignment, render_input: Callable[[Question], str]) -> str:
    """Return the HTML of every exercise. `render_input` is called for each question in order, and returns its field."""
    parts = []
    for exercise in assignment.exercises:
        parts.append(f"<h4>{escape_text(assignment.format_heading(exercise))}</h4>")
        parts += map(render_paragraph, exercise.statement)
        if isinstance(exercise.given, DiagramNode):
            parts.append(f"<ul>{_render_node(exercise.given)}</ul>")
        else:
            parts.append(_render_text_table(exercise.given))
        for group in exercise.question_groups:
            if group.introduction:
                parts.append(f"<p><strong>{escape_text(group.introduction)}</strong></p>")
            rows = [[escape_text(question.label), render_input(question)] for question in group.questions]
            parts.append(render_table((), rows))
    return "\n".join(parts)


def render_paragraph(text: str) -> str:
    """Return the plain `text` as a paragraph."""
    return f"<p>{escape_text(text)}</p>"


def render_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table whose cells are the HTML in `headings`, which may be empty, and in `rows`."""

    def render_row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

    header = f"<thead>{render_row(headings, 'th')}</thead>" if headings else ""
    body = "\n".join(render_row(row, "td") for row in rows)
    return f"<table {_TABLE_ATTRIBUTES}>{header}<tbody>{body}</tbody></table>"


def add_element(parent: ET.Element, tag: str, text: str | None = None, /, **attributes: str) -> ET.Element:
    """Append an element to `parent`, and return it."""
    element = ET.SubElement(parent, tag, attributes)
    element.text = text
    return element


def serialize_xml(root: ET.Element) -> bytes:
    """Return the document of `root`, indented and in UTF-8."""
    ET.indent(root)
    document: bytes = ET.tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _render_text_table(table: TextTable) -> str:
    headings, *rows = ([escape_text(cell) for cell in row] for row in table.cells)
    return render_table(headings, rows)


def _render_node(node: DiagramNode) -> str:
    """Return `node` as a list item, with its children as a nested list."""
    if not node.children:
        return f"<li>Leaf: {escape_text(node.text)}</li>"
    children = "".join(map(_render_node, node.children))
    return f"<li><strong>Node {node.name}</strong>: {escape_text(node.text)}<ul>{children}</ul></li>"
