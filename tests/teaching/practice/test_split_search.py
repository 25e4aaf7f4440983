"""Finding a threshold or a grouping, and the answers with their working."""

import pandas as pd
import pytest

from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.practice.answers import build_answer
from dtviewer.teaching.practice.exercises import SPLIT_FIELD, FieldType, InputField, create_exercises
from dtviewer.teaching.practice.mistakes import diagnose_split_choice, find_first_mistake, get_hint
from dtviewer.teaching.practice.wrong_answers import MistakeType
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame


def create_root_exercises(frame, **settings):
    model = fit_frame(frame, **settings)
    exercises = create_exercises(model, compute_node_scores(model, 0, NULL_PROGRESS), 0, NULL_PROGRESS)
    return {exercise.attribute_title: exercise for exercise in exercises}


@pytest.fixture(scope="module")
def loans():
    return create_root_exercises(load_sample_frame("loans"), algorithm="cart")


def test_labels_and_hints_hide_threshold_and_grouping(loans):
    for title, secret in (("Income", "97"), ("Marital status", "Married")):
        exercise = loans[title]
        for input_field in (SPLIT_FIELD, *exercise.input_fields):
            assert secret not in exercise.format_field_name(input_field) + get_hint(exercise, input_field)
    assert loans["Home owner"].split_search is None


@pytest.mark.parametrize("text", ["97.5", "97,5", "95", "≤ 99", "(95+100)/2"])
def test_any_threshold_with_best_partition_is_accepted(loans, text):
    assert find_first_mistake(loans["Income"], {SPLIT_FIELD: text}) is None
    assert diagnose_split_choice(loans["Income"], {SPLIT_FIELD: text}) is None


@pytest.mark.parametrize("text", ["59", "220", "many"])
def test_threshold_that_divides_no_rows_is_rejected(loans, text):
    assert find_first_mistake(loans["Income"], {SPLIT_FIELD: text}) == (SPLIT_FIELD, MistakeType.INVALID_THRESHOLD)


def test_values_are_checked_against_entered_threshold(loans):
    entries = {SPLIT_FIELD: "80", InputField(FieldType.AVERAGE): "0.343"}
    assert find_first_mistake(loans["Income"], entries) is None
    assert diagnose_split_choice(loans["Income"], entries) is MistakeType.NOT_BEST_SPLIT


@pytest.mark.parametrize(
    ("values", "tied_texts"),
    [
        ([1000, 2000, 3000, 4000], ["1,500", "3500"]),
        (pd.date_range("2020-01-01", periods=4, freq="MS"), ["2020-01-15", "2020-03-15"]),
        (pd.to_timedelta([1, 2, 3, 4], unit="h"), ["1:30:00", "3:30:00"]),
    ],
)
def test_tied_thresholds_are_accepted(values, tied_texts):
    (exercise,) = create_root_exercises(pd.DataFrame({"x": values, "y": list("abba")})).values()
    for text in tied_texts:
        assert find_first_mistake(exercise, {SPLIT_FIELD: text}) is None
        assert diagnose_split_choice(exercise, {SPLIT_FIELD: text}) is None


def test_answers_show_working(loans):
    exercise = loans["Income"]
    assert build_answer(exercise, SPLIT_FIELD, 3).working.startswith("The best threshold is 97.5, between 95 and 100.")
    assert build_answer(exercise, InputField(FieldType.COUNT, 1, 1), 3).working.endswith("3, from rows 5, 8, 10.")
    assert build_answer(exercise, InputField(FieldType.GAIN), 3) == ("0.120", "Gini gain = 0.420 − 0.300 = 0.120")


@pytest.mark.parametrize(
    ("algorithm", "criterion"), [("id3", "gain_ratio"), ("cart", "gini"), ("cart", "error"), ("cart", "variance")]
)
def test_answers_pass_check_for_each_split_with_missing_values(algorithm, criterion):
    class_count = 0 if criterion == "variance" else 3
    frame = create_random_frame(seed=1, row_count=14, class_count=class_count, missing_fraction=0.15)
    for exercise in create_root_exercises(frame, algorithm=algorithm, criterion=criterion).values():
        search = exercise.split_search
        split_texts = [""]
        if search:
            split_texts = [build_answer(exercise, SPLIT_FIELD, 4).entry, search.format_entry(search.splits[0])]
            assert diagnose_split_choice(exercise, {SPLIT_FIELD: split_texts[0]}) is None
        for split_text in split_texts:
            entries = {SPLIT_FIELD: split_text}
            tried_exercise = exercise.with_entered_split(entries)
            for input_field in exercise.input_fields:
                entries[input_field] = build_answer(tried_exercise, input_field, 4).entry
            assert tried_exercise.input_fields == exercise.input_fields
            assert find_first_mistake(exercise, entries) is None
