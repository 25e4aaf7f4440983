"""Checking a student's input, and diagnosing mistakes in it."""

import math
from itertools import pairwise

import pandas as pd
import pytest

from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.practice.exercises import FieldType, InputField, create_exercises
from dtviewer.teaching.practice.mistakes import diagnose_attribute_choice, find_first_mistake
from dtviewer.teaching.practice.wrong_answers import MistakeType, list_wrong_answers
from tests.helpers.models import NULL_PROGRESS, fit_frame, load_sample_frame

ENTROPY = InputField(FieldType.IMPURITY)
SUNNY_ENTROPY = InputField(FieldType.IMPURITY, 3)
AVERAGE = InputField(FieldType.AVERAGE)
GAIN = InputField(FieldType.GAIN)


def create_weather_exercise(attribute_title, node=0, **settings):
    model = fit_frame(load_sample_frame("weather"), **settings)
    exercises = create_exercises(model, compute_node_scores(model, node, NULL_PROGRESS), node, NULL_PROGRESS)
    return next(exercise for exercise in exercises if exercise.attribute_title == attribute_title)


def compute_root_scores(sample_name):
    return compute_node_scores(fit_frame(load_sample_frame(sample_name)), 0, NULL_PROGRESS)


@pytest.mark.parametrize(
    ("input_field", "input_text", "expected_type"),
    [
        (ENTROPY, "0.652", MistakeType.NATURAL_LOG),
        (GAIN, "0.171", MistakeType.NATURAL_LOG),
        (ENTROPY, "0.283", MistakeType.BASE_TEN_LOG),
        (ENTROPY, "-0.940", MistakeType.SIGN_ERROR),
        (ENTROPY, "0.1207", MistakeType.SIGN_ERROR),  # of one term
        (AVERAGE, "0.647", MistakeType.UNWEIGHTED_AVERAGE),
        (GAIN, "0.293", MistakeType.UNWEIGHTED_AVERAGE),
        (SUNNY_ENTROPY, "0.940", MistakeType.USED_PARENT_ROWS),
        (
            SUNNY_ENTROPY,
            f"{-2 / 14 * math.log2(2 / 14) - 3 / 14 * math.log2(3 / 14):.3f}",
            MistakeType.USED_PARENT_ROWS,
        ),
        (InputField(FieldType.COUNT, 0, 0), "9", MistakeType.SWAPPED_CLASSES),
        (ENTROPY, "0.459", MistakeType.USED_GINI),
        (GAIN, "0.116", MistakeType.USED_GINI),
        (ENTROPY, "0.410", MistakeType.OMITTED_CLASS),
        (ENTROPY, "-5/14*log2(5/14)", MistakeType.OMITTED_CLASS),
        (AVERAGE, "5/14*0.971", MistakeType.OMITTED_BRANCH),
        (InputField(FieldType.IMPURITY, 1), "1", MistakeType.PURE_NODE_AS_ONE),
        (AVERAGE, "0.979", MistakeType.PURE_NODE_AS_ONE),
        (GAIN, "0.694", MistakeType.AVERAGE_AS_GAIN),
        (GAIN, "10/14*0.971", MistakeType.AVERAGE_AS_GAIN),
        (GAIN, "a lot", MistakeType.NOT_A_NUMBER),
        (GAIN, "1/0", MistakeType.NOT_A_NUMBER),
        (GAIN, "0.5", MistakeType.UNKNOWN),
    ],
)
def test_common_mistake_is_diagnosed(input_field, input_text, expected_type):
    mistake = find_first_mistake(create_weather_exercise("Outlook"), {input_field: input_text})
    assert mistake == (input_field, expected_type)


@pytest.mark.parametrize(("input_field", "input_text"), [(ENTROPY, "0.940"), (GAIN, "0.152"), (AVERAGE, "0.788")])
def test_use_of_parent_rows_is_diagnosed_at_child(input_field, input_text):
    mistake = find_first_mistake(create_weather_exercise("Humidity", node=3), {input_field: input_text})
    assert mistake == (input_field, MistakeType.USED_PARENT_ROWS)


def test_wrong_attribute_choice_is_diagnosed():
    scores = compute_root_scores("weather")
    expected = [None, MistakeType.LOWEST_SCORE, MistakeType.NOT_HIGHEST_SCORE, MistakeType.NOT_HIGHEST_SCORE]
    assert [diagnose_attribute_choice(scores, attribute) for attribute in range(4)] == expected


def test_any_tied_attribute_is_accepted():
    scores = compute_root_scores("two-of-three")
    assert [diagnose_attribute_choice(scores, attribute) for attribute in range(3)] == [None] * 3


@pytest.mark.parametrize("input_text", ["0.2467", "0.247", "0,25", ".246", "0.2464"])
def test_intermediate_rounding_is_accepted(input_text):
    assert find_first_mistake(create_weather_exercise("Outlook"), {GAIN: input_text}) is None


def test_earliest_wrong_field_is_reported():
    inputs = {GAIN: "0.9", SUNNY_ENTROPY: "0.5", ENTROPY: "0.940"}
    assert find_first_mistake(create_weather_exercise("Outlook"), inputs).input_field == SUNNY_ENTROPY


@pytest.mark.parametrize(
    ("criterion", "input_field", "input_text", "expected_type"),
    [
        ("gini", ENTROPY, "0.940", MistakeType.USED_ENTROPY),
        ("gini", ENTROPY, "(9/14)² + (5/14)²", MistakeType.NOT_SUBTRACTED_FROM_ONE),
        ("gini", ENTROPY, "1 - (9/14)^2", MistakeType.OMITTED_CLASS),
        ("error", ENTROPY, "9/14", MistakeType.NOT_SUBTRACTED_FROM_ONE),
        ("gain_ratio", InputField(FieldType.SPLIT_INFO), "0.940", MistakeType.CLASS_ENTROPY_AS_SPLIT_INFO),
        ("gain_ratio", InputField(FieldType.SPLIT_INFO), "1.585", MistakeType.EQUAL_BRANCHES),
        ("gain_ratio", InputField(FieldType.RATIO), "1.577/0.247", MistakeType.INVERTED_RATIO),
        ("gain_ratio", InputField(FieldType.RATIO), "0.247", MistakeType.GAIN_AS_RATIO),
        ("gain_ratio", InputField(FieldType.RATIO), "0.262", MistakeType.WRONG_DENOMINATOR),
    ],
)
def test_mistake_of_other_criterion_is_diagnosed(criterion, input_field, input_text, expected_type):
    exercise = create_weather_exercise("Outlook", criterion=criterion, algorithm="id3")
    assert find_first_mistake(exercise, {input_field: input_text}) == (input_field, expected_type)


@pytest.mark.parametrize(
    ("input_text", "expected_type"),
    [
        ("22.67", MistakeType.SAMPLE_VARIANCE),
        ("4.12", MistakeType.STANDARD_DEVIATION),
        ("68", MistakeType.SUM_OF_SQUARES),
        ("6.5", MistakeType.MEAN_AS_VARIANCE),
    ],
)
def test_variance_mistake_is_diagnosed(input_text, expected_type):
    model = fit_frame(pd.DataFrame({"size": list("aabb"), "y": [1.5, 3.5, 9.5, 11.5]}))
    (exercise,) = create_exercises(model, compute_node_scores(model, 0, NULL_PROGRESS), 0, NULL_PROGRESS)
    assert find_first_mistake(exercise, {ENTROPY: input_text}) == (ENTROPY, expected_type)


@pytest.mark.parametrize(
    ("input_field", "input_text"),
    [
        (AVERAGE, "10/14*0.971"),
        (AVERAGE, "5/14 × 0,97 + 4/14 × 0 + 5/14 × 0,97"),
        (AVERAGE, "0.36*0.971*2"),
        (GAIN, "0.94 − (10/14)0.971"),
        (ENTROPY, "− 9/14 log₂ 9/14 − 5/14 log₂ 5/14"),
        (ENTROPY, "-0.64*log2(0.64)-0.36*log2(0.36)"),
    ],
)
def test_arithmetic_is_accepted(input_field, input_text):
    assert find_first_mistake(create_weather_exercise("Outlook"), {input_field: input_text}) is None


@pytest.mark.parametrize("criterion", ["gain_ratio", "gini", "error"])
def test_check_names_every_listed_wrong_answer(criterion):
    exercise = create_weather_exercise("Outlook", criterion=criterion, algorithm="id3")
    for input_field in exercise.input_fields[-5:]:
        for wrong_answer in list_wrong_answers(exercise, input_field):
            mistake = find_first_mistake(exercise, {input_field: f"{wrong_answer.value:.6f}"})
            assert mistake == (input_field, wrong_answer.mistake_type)


def test_wrong_answers_keep_min_distance():
    exercise = create_weather_exercise("Temperature")
    values = [wrong_answer.value for wrong_answer in list_wrong_answers(exercise, GAIN, min_distance=0.01)]
    values = sorted([*values, exercise.compute_expected_values()[GAIN]])
    assert len(values) > 5
    assert min(upper - lower for lower, upper in pairwise(values)) > 0.01
