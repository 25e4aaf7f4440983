"""QTI 1.2 as Canvas imports it: a question group that picks one variant.

A variant must be one question for a student to keep one table. Canvas's only such question with typed answers is
"fill in multiple blanks", which compares text and has no feedback by answer. So each blank lists the numbers within
its tolerance, and the known mistakes are the feedback on an incorrect question.
"""

import hashlib
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from io import BytesIO
from xml.etree import ElementTree as ET
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from dtviewer.errors import Error
from dtviewer.formatting import format_count
from dtviewer.scene import fonts
from dtviewer.teaching.assignments.records import Assignment, ChoiceQuestion, NumberQuestion, Question
from dtviewer.teaching.quizzes.markup import (
    add_element,
    escape_text,
    format_decimal,
    format_number,
    render_assignment,
    render_paragraph,
    render_table,
    serialize_xml,
)

_QTI_NAMESPACE = "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"
_MANIFEST_NAMESPACE = "http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"
_CANVAS_NAMESPACE = "http://canvas.instructure.com/xsd/cccv1p0"
_METADATA_RESOURCE_TYPE = "associatedcontent/imscc_xmlv1p1/learning-application-resource"
_INCORRECT_FEEDBACK_ID = "general_incorrect_fb"
_MAX_QUESTION_LENGTH = 16 * 1024  # Canvas discards a longer text on import
_IDENTIFIER_LENGTH = 24
_FILE_PERMISSIONS = 0o644 << 16
_MAX_RANGE_SIZE = 70  # the numbers within a tolerance are listed at the finest resolution that gives no more
_USUAL_DECIMALS = 3
_NEIGHBOUR_COUNT = 8  # with one decimal more, the numbers that are listed on each side of the answer
_COMMON_DECIMALS = range(5)  # the answer is accepted with so many, even if they are trailing zeros
_ANSWER_IDS_PER_BLANK = 1_000
_TYPABLE_OPTION = re.compile(r"\w(?:[\w.+-]| (?! )){0,28}(?<! )")
_INSTRUCTIONS = "Type each number in digits and with a decimal point, as in 0.247 or 12.5."


def build_qti_quiz(assignments: Sequence[Assignment], title: str) -> bytes:
    """Return the zip file for `assignments`."""
    title = fonts.sanitize_text(title)
    points = str(len(_list_questions(assignments[0])))
    # Canvas replaces content that has the identifier of an earlier import, so another homework needs another one.
    content = repr([title, [_list_questions(assignment) for assignment in assignments]])
    identifier = f"dtviewer_{hashlib.sha256(content.encode()).hexdigest()[:_IDENTIFIER_LENGTH]}"
    assessment_path = f"{identifier}/{identifier}.xml"
    metadata_path = f"{identifier}/assessment_meta.xml"
    documents = {
        "imsmanifest.xml": _build_manifest(identifier, assessment_path, metadata_path),
        metadata_path: _build_quiz_metadata(identifier, title, points),
        assessment_path: _build_assessment(identifier, title, points, assignments),
    }
    stream = BytesIO()
    with ZipFile(stream, "w") as archive:
        for path, root in documents.items():
            member = ZipInfo(path)  # it has a fixed date, so the same quiz gives the same file
            member.external_attr = _FILE_PERMISSIONS
            archive.writestr(member, serialize_xml(root), ZIP_DEFLATED)
    return stream.getvalue()


def _list_questions(assignment: Assignment) -> list[Question]:
    groups = [group for exercise in assignment.exercises for group in exercise.question_groups]
    return [question for group in groups for question in group.questions]


def _build_manifest(identifier: str, assessment_path: str, metadata_path: str) -> ET.Element:
    manifest = ET.Element("manifest", identifier=f"{identifier}_manifest", xmlns=_MANIFEST_NAMESPACE)
    metadata = add_element(manifest, "metadata")
    add_element(metadata, "schema", "IMS Content")
    add_element(metadata, "schemaversion", "1.1.3")
    add_element(manifest, "organizations")
    resources = add_element(manifest, "resources")
    metadata_id = f"{identifier}_metadata"
    assessment = add_element(resources, "resource", identifier=identifier, type="imsqti_xmlv1p2")
    add_element(assessment, "file", href=assessment_path)
    add_element(assessment, "dependency", identifierref=metadata_id)
    resource = add_element(
        resources, "resource", identifier=metadata_id, type=_METADATA_RESOURCE_TYPE, href=metadata_path
    )
    add_element(resource, "file", href=metadata_path)
    return manifest


def _build_quiz_metadata(identifier: str, title: str, points: str) -> ET.Element:
    quiz = ET.Element("quiz", identifier=identifier, xmlns=_CANVAS_NAMESPACE)
    add_element(quiz, "title", title)
    add_element(quiz, "quiz_type", "assignment")
    add_element(quiz, "points_possible", points)
    add_element(quiz, "shuffle_answers", "false")
    add_element(quiz, "available", "false")  # the lecturer publishes it
    return quiz


def _build_assessment(identifier: str, title: str, points: str, assignments: Sequence[Assignment]) -> ET.Element:
    root = ET.Element("questestinterop", xmlns=_QTI_NAMESPACE)
    assessment = add_element(root, "assessment", ident=identifier, title=title)
    _add_metadata(assessment, {"cc_maxattempts": "1"})
    root_section = add_element(assessment, "section", ident="root_section")
    group = add_element(root_section, "section", ident=f"{identifier}_group", title="Variants")
    selection = add_element(add_element(group, "selection_ordering"), "selection")
    add_element(selection, "selection_number", "1")
    add_element(add_element(selection, "selection_extension"), "points_per_item", points)
    for number, assignment in enumerate(assignments, 1):
        item_title = f"Variant {number}" if assignment.variant_number else "Homework"
        _fill_item(add_element(group, "item", ident=f"{identifier}_{number}", title=item_title), assignment)
    return root


def _fill_item(item: ET.Element, assignment: Assignment) -> None:
    """Add the text, the accepted answers, the scoring and the feedback of `assignment` to `item`."""
    accepted_texts: dict[str, list[str]] = {}  # by the name of the blank

    def render_input(question: Question) -> str:
        blank_name = f"answer{len(accepted_texts) + 1}"
        if isinstance(question, NumberQuestion):
            accepted_texts[blank_name] = _list_accepted_numbers(question)
            hint = _describe_resolution(question)
        else:
            accepted_texts[blank_name] = [_list_option_codes(question)[question.answer_index]]
            hint = _describe_options(question)
        return f"[{blank_name}] <small>{escape_text(hint)}</small>" if hint else f"[{blank_name}]"

    html = f"<div>{render_paragraph(_INSTRUCTIONS)}{render_assignment(assignment, render_input)}</div>"
    if len(html) > _MAX_QUESTION_LENGTH:
        raise Error(
            f"Canvas takes questions of up to {_MAX_QUESTION_LENGTH:,} characters, and this one has {len(html):,}. "
            "Use fewer rows, columns or exercises."
        )
    metadata = {"question_type": "fill_in_multiple_blanks_question", "points_possible": str(len(accepted_texts))}
    _add_metadata(add_element(item, "itemmetadata"), metadata)
    presentation = add_element(item, "presentation")
    _add_material(presentation, html, "text/html")
    processing = add_element(item, "resprocessing")
    outcomes = add_element(processing, "outcomes")
    add_element(outcomes, "decvar", maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal")
    for blank_number, (blank_name, texts) in enumerate(accepted_texts.items(), 1):
        response_id = f"response_{blank_name}"
        response = add_element(presentation, "response_lid", ident=response_id)
        _add_material(response, blank_name, "text/plain")
        choices = add_element(response, "render_choice")
        first_answer_id = blank_number * _ANSWER_IDS_PER_BLANK
        for answer_id, text in enumerate(texts, first_answer_id):
            _add_material(add_element(choices, "response_label", ident=str(answer_id)), text, "text/plain")
        # As in Canvas's own export, the condition names the first answer, and every listed one is correct.
        condition = add_element(processing, "respcondition")
        add_element(add_element(condition, "conditionvar"), "varequal", str(first_answer_id), respident=response_id)
        add_element(condition, "setvar", f"{100 / len(accepted_texts):.2f}", varname="SCORE", action="Add")
    feedback = add_element(item, "itemfeedback", ident=_INCORRECT_FEEDBACK_ID)
    _add_material(add_element(feedback, "flow_mat"), _render_mistakes(assignment), "text/html")


def _add_metadata(parent: ET.Element, entries: dict[str, str]) -> None:
    metadata = add_element(parent, "qtimetadata")
    for label, entry in entries.items():
        field = add_element(metadata, "qtimetadatafield")
        add_element(field, "fieldlabel", label)
        add_element(field, "fieldentry", entry)


def _add_material(parent: ET.Element, text: str, text_type: str) -> None:
    add_element(add_element(parent, "material"), "mattext", text, texttype=text_type)


def _get_decimal_count(question: NumberQuestion) -> int:
    """Return the decimals at which the whole tolerance is listed. A negative count rounds to tens or more."""
    min_count = -math.floor(math.log10(question.tolerance))
    max_count = math.floor(math.log10(_MAX_RANGE_SIZE / (2 * question.tolerance)))
    return min(max_count, max(min_count, _USUAL_DECIMALS))


def _describe_resolution(question: NumberQuestion) -> str:
    """Return how to round the answer, or "" if it needs no rounding."""
    if question.is_exact:
        return ""
    decimal_count = _get_decimal_count(question)
    if decimal_count < 0:
        return f"to the nearest {10**-decimal_count}"
    if decimal_count == 0:
        return "to a whole number"
    return f"to {format_count(decimal_count, 'decimal')}"


def _list_accepted_numbers(question: NumberQuestion) -> list[str]:
    """Return the spellings of numbers within the tolerance, with the answer first."""
    answer = Decimal(format_number(question.value, question))
    tolerance = Decimal(repr(question.tolerance))
    texts = [format_decimal(answer)]
    if not question.is_exact:
        decimal_count = _get_decimal_count(question)
        for count in range(min(0, decimal_count), decimal_count + 1):
            texts += _list_range(answer, tolerance, count)
        neighbourhood = Decimal(_NEIGHBOUR_COUNT).scaleb(-decimal_count - 1)
        texts += _list_range(answer, min(tolerance, neighbourhood), decimal_count + 1)
    for count in _COMMON_DECIMALS:
        text = f"{question.value:z.{count}f}"
        if abs(Decimal(text) - answer) <= tolerance:
            texts.append(text)
    return list(dict.fromkeys(texts))


def _list_range(centre: Decimal, radius: Decimal, decimal_count: int) -> list[str]:
    """Return every number with `decimal_count` decimals that is within `radius` of `centre`."""
    step = Decimal(1).scaleb(-decimal_count)
    multiples = range(math.ceil((centre - radius) / step), math.floor((centre + radius) / step) + 1)
    return [f"{multiple * step:z.{max(0, decimal_count)}f}" for multiple in multiples]


def _list_option_codes(question: ChoiceQuestion) -> list[str]:
    """Return what to type for each option: its own text, or its number if any is hard to type or to tell apart."""
    are_distinct = len({option.casefold() for option in question.options}) == len(question.options)
    if are_distinct and all(map(_TYPABLE_OPTION.fullmatch, question.options)):
        return list(question.options)
    return [str(number) for number in range(1, len(question.options) + 1)]


def _describe_options(question: ChoiceQuestion) -> str:
    codes = _list_option_codes(question)
    if codes == list(question.options):
        return f"type one of: {', '.join(codes)}"
    return "type " + "; ".join(f"{code} for {option}" for code, option in zip(codes, question.options, strict=True))


def _render_mistakes(assignment: Assignment) -> str:
    """Return, for each group of questions, a table of the known wrong answers with their feedback."""
    parts = [render_paragraph("If one of your answers is listed here, this is its likely cause.")]
    for exercise in assignment.exercises:
        for group in exercise.question_groups:
            heading = f"{assignment.format_heading(exercise)}. {group.introduction}".strip()
            rows = [
                [escape_text(question.label), escape_text(", ".join(answers)), escape_text(feedback)]
                for question in group.questions
                for feedback, answers in _group_wrong_answers(question).items()
            ]
            parts.append(f"<p><strong>{escape_text(heading)}</strong></p>")
            parts.append(render_table(["Question", "Your answer", "Feedback"], rows))
    return "\n".join(parts)


def _group_wrong_answers(question: Question) -> dict[str, list[str]]:
    """Return the known wrong answers to `question`, by their feedback."""
    wrong_answers: dict[str, list[str]] = {}
    if isinstance(question, NumberQuestion):
        for value, feedback in question.wrong_numbers:
            wrong_answers.setdefault(feedback, []).append(format_number(value, question))
    else:
        for option, feedback in zip(question.options, question.feedback, strict=True):
            if feedback:
                wrong_answers.setdefault(feedback, []).append(option)
    return wrong_answers
