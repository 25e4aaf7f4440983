"""The errors by depth are those of the ordinary models, and they show overfitting."""

from functools import cache

import numpy as np
import pytest

from dtviewer.data.synthetic import CIRCLES, MOONS, NOISY_CURVE, PROBLEMS, SampleSpec, create_default_spec
from dtviewer.document.edits.playground import DEFAULT_DEPTH, create_playground_document
from dtviewer.model.evaluation.folds import ValidationScheme, create_folds
from dtviewer.model.playground.depth_errors import (
    DEPTHS,
    build_comparison_config,
    compute_depth_errors,
    iterate_depth_errors,
)
from dtviewer.model.playground.plane_sample import PlaneSample
from dtviewer.model.playground.resampling import TEST_POINT_COUNT, TEST_STREAM
from dtviewer.model.training.trainer import TreeTrainer
from dtviewer.progress import Progress
from tests.helpers.playground import fit_document, fit_sample

ENSEMBLE_SETTINGS = {
    "none": {},
    "bagging": {"trees": 25, "vote": "majority"},
    "forest": {"trees": 25, "vote": "majority", "features": 1},
    "boosting": {"trees": 25, "learning_rate": 0.15, "sample": 0.5},
}


@cache
def compute_default_curves(problem):
    sample_spec = create_default_spec(problem)
    model = fit_sample(sample_spec)
    sample = PlaneSample.from_dataset(model.training.dataset, sample_spec)
    return compute_depth_errors(sample, build_comparison_config(model), Progress()).curves


@pytest.mark.parametrize("problem", list(PROBLEMS), ids=lambda problem: problem.id)
def test_default_sample_overfits_and_bagging_helps(problem):
    curves = compute_default_curves(problem)
    noise_floor = create_default_spec(problem).noise_floor
    index = DEPTHS.index(DEFAULT_DEPTH)
    tree_curves = curves["none"]
    assert (np.diff(tree_curves.training) <= 0).all()
    assert tree_curves.training[index] < noise_floor
    assert tree_curves.test[index] > tree_curves.test[:index].min() + 0.05
    assert curves["bagging"].test[index] < tree_curves.test[index] - 0.03
    assert min(model_curves.test.min() for model_curves in curves.values()) > 0.95 * noise_floor


def test_forest_differs_from_bagging_only_with_two_attributes():
    curves = compute_default_curves(MOONS)
    assert (curves["forest"].test != curves["bagging"].test).all()
    assert "forest" not in compute_default_curves(NOISY_CURVE)


@pytest.mark.parametrize("max_depth", [2, 7])
@pytest.mark.parametrize(
    ("problem", "ensemble"),
    [*((CIRCLES, ensemble) for ensemble in ENSEMBLE_SETTINGS), (NOISY_CURVE, "bagging"), (NOISY_CURVE, "boosting")],
    ids=lambda parameter: getattr(parameter, "id", parameter),
)
def test_errors_equal_those_of_ordinary_fit(problem, ensemble, max_depth):
    sample_spec = create_default_spec(problem)
    settings = {"selection": "raw", "min_leaf": 1, "min_split": 2, **ENSEMBLE_SETTINGS[ensemble]}
    model = fit_sample(sample_spec, max_depth, ensemble=ensemble, **settings)
    curves = compute_default_curves(problem)[ensemble]
    training_points = sample_spec.generate_points(sample_spec.row_count)
    test_points = sample_spec.generate_points(TEST_POINT_COUNT, TEST_STREAM)
    for (values, y), errors in ((training_points, curves.training), (test_points, curves.test)):
        y_pred = model.predictor.predict(values, np.arange(len(y)), Progress())
        assert errors[DEPTHS.index(max_depth)] == pytest.approx(np.mean((y - y_pred) ** 2))


def test_edited_table_is_cross_validated():
    sample_spec = SampleSpec(MOONS, 60, 0.2)
    model = fit_document(create_playground_document(sample_spec, 3).with_settings(excluded_rows=frozenset({0})))
    dataset = model.training.dataset
    resolved_config = model.training.resolved_config
    sample = PlaneSample.from_dataset(dataset, sample_spec)
    depth_errors = next(iterate_depth_errors(sample, build_comparison_config(model), Progress()))

    error_count = 0
    for training_samples, validation_samples in create_folds(dataset, ValidationScheme(0)).splits:
        tree = TreeTrainer(dataset, training_samples).get_pruned_tree(resolved_config, Progress())
        rows = dataset.samples.rows[validation_samples]
        error_count += np.count_nonzero(tree.predict(dataset.values, rows, Progress()) != dataset.y[rows])
    assert depth_errors.folds.fold_count == 10
    assert depth_errors.curves["none"].test[DEPTHS.index(3)] == pytest.approx(error_count / 59)


def test_validation_of_pure_noise_is_no_better_than_chance():
    model = fit_sample(SampleSpec(MOONS, 120, 0.5), cv_folds=3)
    sample = PlaneSample.from_dataset(model.training.dataset, None)
    for curves in compute_depth_errors(sample, build_comparison_config(model), Progress()).curves.values():
        assert curves.training[-1] < 0.1
        assert curves.test[-1] > 0.35
