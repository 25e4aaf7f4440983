"""The expected values and hints of exercises, and the configuration that practice starts from."""

import pytest

from dtviewer.errors import Error
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.practice.exercises import (
    FieldType,
    InputField,
    create_exercises,
    create_practice_config,
    find_next_splittable_leaf,
)
from dtviewer.teaching.practice.mistakes import find_first_mistake, get_hint
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame

GAIN = InputField(FieldType.GAIN)


@pytest.fixture(params=["gain", "gain_ratio", "gini", "error", "variance"])
def criterion(request):
    return request.param


@pytest.fixture(params=[2, 3, 4])
def decimals(request):
    return request.param


@pytest.fixture
def result(criterion, decimals):
    class_count = 0 if criterion == "variance" else 3
    frame = create_random_frame(seed=decimals, row_count=20, class_count=class_count, missing_fraction=0)
    return fit_frame(frame, criterion=criterion, algorithm="id3")


@pytest.fixture
def scores(result):
    return compute_node_scores(result, 0, NULL_PROGRESS)


@pytest.fixture
def exercises(result, scores):
    return create_exercises(result, scores, 0, NULL_PROGRESS)


def test_last_expected_value_is_split_score(exercises, scores, criterion):
    for exercise in exercises:
        expected = scores.candidates[exercise.attribute].get_score(criterion)
        assert exercise.compute_expected_values()[exercise.input_fields[-1]] == pytest.approx(expected)


@pytest.mark.slow
def test_rounded_expected_values_are_accepted(exercises, decimals):
    for exercise in exercises:
        values = exercise.compute_expected_values(decimals)
        inputs = {input_field: f"{values[input_field]:.{decimals}f}" for input_field in exercise.input_fields}
        assert find_first_mistake(exercise, inputs) is None


def test_wrong_gain_is_rejected(exercises):
    for exercise in exercises:
        wrong_gain = exercise.compute_expected_values()[GAIN] + 0.3
        assert find_first_mistake(exercise, {GAIN: f"{wrong_gain:.4f}"})


def test_hints_omit_expected_values(exercises):
    for exercise in exercises:
        values = exercise.compute_expected_values()
        for input_field in exercise.input_fields:
            assert f"{values[input_field]:.2f}" not in get_hint(exercise, input_field)


def test_practice_starts_at_unsplit_root_with_same_criterion():
    frame = load_sample_frame("weather")
    config = create_practice_config(fit_frame(frame, algorithm="c45"))
    practice_result = FitPipeline(frame).fit(config, NULL_PROGRESS)
    assert len(practice_result.tree) == 1
    assert practice_result.resolved_config.criterion == "gain_ratio"
    assert find_next_splittable_leaf(practice_result, NULL_PROGRESS) == 0


def test_practice_rejects_large_table():
    with pytest.raises(Error, match="at most 50 rows"):
        create_practice_config(fit_frame(load_sample_frame("penguins")))
