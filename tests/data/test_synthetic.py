"""The generators are seeded, and their noise is what they say."""

from dataclasses import replace

import numpy as np
import pytest

from dtviewer.data.synthetic import NOISY_CURVE, PROBLEMS, XOR, SampleSpec, create_default_spec

each_problem = pytest.mark.parametrize("problem", list(PROBLEMS), ids=lambda problem: problem.id)


@each_problem
def test_seed_determines_table(problem):
    sample_spec = create_default_spec(problem)
    frame = sample_spec.generate_frame()
    assert frame.equals(create_default_spec(problem).generate_frame())
    assert not frame.equals(replace(sample_spec, seed=sample_spec.seed + 1).generate_frame())
    assert not frame.equals(sample_spec.generate_frame(stream=1))


@each_problem
def test_size_and_noise_move_no_point(problem):
    sample_spec = create_default_spec(problem)
    frame = sample_spec.generate_frame()
    assert frame.head(50).equals(replace(sample_spec, row_count=50).generate_frame())
    attribute_names = list(problem.attribute_names)
    assert frame[attribute_names].equals(replace(sample_spec, noise=0.0).generate_frame()[attribute_names])


@each_problem
def test_noise_floor_is_error_of_true_function(problem):
    sample_spec = SampleSpec(problem, 0, noise=0.3)
    values, y = sample_spec.generate_points(100_000)
    true_targets = problem.compute_true_targets(values)
    assert np.mean((y - true_targets) ** 2) == pytest.approx(sample_spec.noise_floor, rel=0.02)
    assert true_targets.mean() == pytest.approx(0 if problem.is_regression else 0.5, abs=0.02)


def test_true_functions_have_known_values():
    assert XOR.compute_true_targets(np.array([[1.0, 1, 9, 9], [1, 9, 1, 9]])).tolist() == [0, 1, 1, 0]
    assert NOISY_CURVE.compute_true_targets(np.array([[0, 2.5, 7.5]])) == pytest.approx([0, 1, -1])
