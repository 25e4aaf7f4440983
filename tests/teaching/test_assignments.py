"""The exercises of a class, and the pages that show them."""

from dataclasses import replace
from itertools import islice

import pytest

from dtviewer.document.document import DisplayOptions
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.teaching.assignments.answer_key import AnswerKey
from dtviewer.teaching.assignments.answer_table import build_answer_pages
from dtviewer.teaching.assignments.assignment_builder import create_assignment
from dtviewer.teaching.assignments.records import ExerciseContext
from dtviewer.teaching.assignments.worksheet import Worksheet
from dtviewer.teaching.homework_options import OPTIONAL_EXERCISES
from dtviewer.teaching.quizzes.moodle import build_moodle_quiz
from dtviewer.teaching.quizzes.qti import build_qti_quiz
from dtviewer.teaching.variants import generate_variants
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation
from tests.helpers.models import NULL_PROGRESS, fit_frame, load_sample_frame
from tests.helpers.quiz_files import read_moodle_quiz, read_qti_quiz
from tests.helpers.scene_checks import assert_valid_layout, join_page_texts

pytestmark = pytest.mark.slow

A4 = PageSetup("a4")
VARIANT_COUNT = 3
LESSONS = {
    "weather": ("weather", slice(None), {}),
    "loans": ("loans", slice(None), {"algorithm": "cart"}),
    "loans_c45": ("loans", slice(None), {"algorithm": "c45"}),
    "gems": ("gems", slice(None), {"criterion": "gain_ratio"}),
    "restaurant": ("restaurant", slice(None), {"criterion": "error"}),
    "regression": ("hitters", slice(12), {"max_depth": 2}),
    "three_classes": ("penguins", slice(3, None, 20), {}),
}


def create_full_assignment(model, variant_number=None, notation=DEFAULT_NOTATION, exercise_names=OPTIONAL_EXERCISES):
    context = ExerciseContext(model, notation, 4, NULL_PROGRESS)
    return create_assignment(context, exercise_names, variant_number=variant_number)


def build_pages(page_class, assignment, setup=A4):
    exportable = page_class(lambda *_: assignment, DisplayOptions(), "target")
    return exportable.build_pages(setup, multi_page=True, progress=NULL_PROGRESS)


@pytest.fixture(scope="module", params=LESSONS)
def assignments(request):
    """The assignment on a lesson's own table, followed by those on its variants."""
    sample_name, rows, settings = LESSONS[request.param]
    frame = load_sample_frame(sample_name).iloc[rows].reset_index(drop=True)
    if sample_name == "penguins":
        frame["species"] = frame.pop("species")
    model = fit_frame(frame, **settings)
    variants = islice(generate_variants(frame, model, NULL_PROGRESS), VARIANT_COUNT)
    variant_assignments = [create_full_assignment(variant, number) for number, (_, variant) in enumerate(variants, 1)]
    return [create_full_assignment(model), *variant_assignments]


def test_exercises_differ_but_have_equally_many_questions(assignments):
    for exercises in zip(*(assignment.exercises for assignment in assignments[1:]), strict=True):
        assert len({repr(exercise.given) for exercise in exercises}) == VARIANT_COUNT
        assert len({sum(len(group.questions) for group in exercise.question_groups) for exercise in exercises}) == 1


def test_key_of_variant_has_at_most_three_pages_and_every_answer(assignments):
    for assignment in assignments[1:]:
        pages = build_pages(AnswerKey, assignment)
        assert len(pages) <= 3
        text = join_page_texts(pages)
        assert "…" not in text
        for exercise in assignment.further_exercises:
            assert [cell.heading for cell in exercise.summary if cell.text not in text] == []


@pytest.mark.parametrize("setup", [A4, PageSetup("4:3", min_font=24), PageSetup("16:9", min_font=10)])
def test_pages_have_valid_layout(assignments, setup):
    for assignment in assignments[:2]:
        for page in (*build_pages(Worksheet, assignment, setup), *build_pages(AnswerKey, assignment, setup)):
            assert_valid_layout(page, setup.min_font)


def test_answers_of_forty_variants_fit_one_page(assignments):
    class_assignments = [
        replace(assignments[1 + index % VARIANT_COUNT], variant_number=index + 1) for index in range(90)
    ]
    (page,) = build_answer_pages(class_assignments[:40], A4)
    assert_valid_layout(page, 8)
    assert "…" not in join_page_texts([page])
    assert len(build_answer_pages(class_assignments, A4)) in (2, 3)


def test_both_quizzes_accept_same_answers(assignments, tmp_path):
    (tmp_path / "quiz.xml").write_bytes(build_moodle_quiz(assignments, "Week 2"))
    (tmp_path / "quiz.zip").write_bytes(build_qti_quiz(assignments, "Week 2"))
    _, moodle_questions = read_moodle_quiz(tmp_path / "quiz.xml")
    _, qti_questions = read_qti_quiz(tmp_path / "quiz.zip")
    for moodle_question, qti_question in zip(moodle_questions, qti_questions, strict=True):
        for moodle_field, qti_field in zip(moodle_question.fields, qti_question.fields, strict=True):
            assert qti_field.accepts(moodle_field.answer)
            assert all(moodle_field.accepts(alternative.text) for alternative in qti_field.alternatives)


def test_selecting_one_exercise_does_not_change_it():
    model = fit_frame(load_sample_frame("weather"))
    (exercise,) = create_full_assignment(model, exercise_names=["prune"]).further_exercises
    assert exercise == create_full_assignment(model).further_exercises[-1]


def test_sheet_and_key_use_notation():
    assignment = create_full_assignment(fit_frame(load_sample_frame("weather")), notation=Notation("ig", "signed"))
    key_text = join_page_texts(build_pages(AnswerKey, assignment))
    assert "IG(S, Outlook)" in key_text
    assert "Sunny [2+, 3−] 0.9710" in key_text
    assert "+ is Yes and − is No" in join_page_texts(build_pages(Worksheet, assignment))
