"""Moodle XML: one category, with a cloze question for each variant."""

from collections.abc import Sequence
from decimal import Decimal
from xml.etree import ElementTree as ET

from dtviewer.teaching.assignments.records import Assignment, ChoiceQuestion, NumberQuestion, Question
from dtviewer.teaching.quizzes.markup import (
    add_element,
    escape_text,
    format_decimal,
    format_number,
    has_delimiter,
    render_assignment,
    serialize_xml,
)

_CATEGORY_PREFIX = "$course$/top/"
_MAX_CATEGORY_LENGTH = 200  # Moodle allows 255 characters
_CATEGORY_PUNCTUATION = " .,:;!?()+-_"


def build_moodle_quiz(assignments: Sequence[Assignment], title: str) -> bytes:
    """Return the file for `assignments`. `title` names their category."""
    quiz = ET.Element("quiz")
    category = add_element(add_element(quiz, "question", type="category"), "category")
    add_element(category, "text", _CATEGORY_PREFIX + _to_category_name(title))
    digit_count = len(str(len(assignments)))
    for assignment in assignments:
        name = f"Variant {assignment.variant_number:0{digit_count}}" if assignment.variant_number else "Homework"
        question = add_element(quiz, "question", type="cloze")
        add_element(add_element(question, "name"), "text", name)
        html = render_assignment(assignment, _render_input)
        add_element(add_element(question, "questiontext", format="html"), "text", html)
        add_element(add_element(question, "generalfeedback", format="html"), "text", "")
    return serialize_xml(quiz)


def _to_category_name(title: str) -> str:
    """Return `title` without the characters that are markup in a category's path."""
    characters = [
        character if character.isalnum() or character in _CATEGORY_PUNCTUATION else " " for character in title
    ]
    return " ".join("".join(characters).split())[:_MAX_CATEGORY_LENGTH] or "Homework"


def _render_input(question: Question) -> str:
    return _render_number_input(question) if isinstance(question, NumberQuestion) else _render_choice_input(question)


def _render_number_input(question: NumberQuestion) -> str:
    tolerance = format_decimal(Decimal(repr(question.tolerance)))
    alternatives = [f"={format_number(question.value, question)}:{tolerance}"]
    for value, feedback in question.wrong_numbers:
        alternatives.append(f"%0%{format_number(value, question)}:{tolerance}#{_escape_cloze_text(feedback)}")
    return f"{{1:NUMERICAL:{'~'.join(alternatives)}}}"


def _render_choice_input(question: ChoiceQuestion) -> str:
    alternatives = []
    for index, (option, feedback) in enumerate(zip(question.options, question.feedback, strict=True)):
        option_text = _escape_cloze_text(option).strip() or "(blank)"  # Moodle drops an empty option
        if index == question.answer_index:
            alternatives.append(f"={option_text}")
        else:
            alternatives.append(f"%0%{option_text}#{_escape_cloze_text(feedback)}")
    # A drop-down list cannot hold elements, but the labels of radio buttons can.
    input_type = "MULTICHOICE_V" if any(map(has_delimiter, question.options)) else "MULTICHOICE"
    return f"{{1:{input_type}:{'~'.join(alternatives)}}}"


def _escape_cloze_text(text: str) -> str:
    r"""Return `text` for an option or its feedback.

    Moodle decodes entities there, and then replaces `\#` by `#`. So `&\#60;` survives as an entity, where `&#60;`
    would become markup.
    """
    return escape_text(text).replace("&#", "&\\#")
