"""The validation error as a function of the pruning level."""

import pytest

from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.models import NULL_PROGRESS, create_config, create_random_frame


@pytest.mark.parametrize(("algorithm", "class_count"), [("cart", 3), ("cart", 0), ("id3", 3)])
def test_cost_complexity_curve_matches_fit_at_each_alpha(algorithm, class_count, grow_calls):
    frame = create_random_frame(3, 120, class_count)
    pipeline = FitPipeline(frame)
    settings = {"algorithm": algorithm, "pruning": "cost_complexity", "max_depth": 4}
    default_result = pipeline.fit(create_config(frame, **settings), NULL_PROGRESS)
    curve = pipeline.compute_validation_curve(default_result, NULL_PROGRESS)
    assert default_result.tree.leaf_count == curve.leaf_counts[curve.one_standard_error_index]
    assert (curve.validation_errors[curve.one_standard_error_index + 1 :] > curve.one_standard_error_limit).all()
    for index, alpha in enumerate(curve.pruning_levels):
        result = pipeline.fit(create_config(frame, alpha=alpha, **settings), NULL_PROGRESS)
        tree = result.tree
        evaluation = pipeline.evaluate(result, NULL_PROGRESS)
        assert tree.leaf_count == curve.leaf_counts[index]
        assert tree.nodes["risk"][tree.is_leaf].sum() / 120 == pytest.approx(curve.training_errors[index])
        error = 1 - evaluation.score if class_count else evaluation.rmse**2
        assert error == pytest.approx(curve.validation_errors[index])
    assert len(grow_calls) == 11


@pytest.mark.parametrize(("algorithm", "class_count"), [("cart", 3), ("cart", 0), ("id3", 2)])
def test_size_curve_matches_squared_error_at_each_size(algorithm, class_count, grow_calls):
    frame = create_random_frame(3, 200, class_count)
    pipeline = FitPipeline(frame)
    settings = {"algorithm": algorithm, "pruning": "slide"}
    default_result = pipeline.fit(create_config(frame, **settings), NULL_PROGRESS)
    curve = pipeline.compute_validation_curve(default_result, NULL_PROGRESS)
    for index, leaf_count in enumerate(curve.leaf_counts):
        result = pipeline.fit(create_config(frame, **settings | curve.get_settings(index)), NULL_PROGRESS)
        assert result.tree.leaf_count == leaf_count
        squared_errors = pipeline.evaluate(result, NULL_PROGRESS).sample_predictions.squared_errors
        assert squared_errors.mean() == pytest.approx(curve.validation_errors[index])
    assert algorithm == "id3" or curve.leaf_counts.tolist() == list(range(curve.leaf_counts[0], 0, -1))
    assert len(grow_calls) == 11


@pytest.mark.parametrize("pruning", ["pessimistic", "reduced_error", "cost_complexity", "slide"])
def test_curve_includes_fitted_tree(pruning):
    frame = create_random_frame(2, 300)
    pipeline = FitPipeline(frame)
    result = pipeline.fit(create_config(frame, algorithm="cart", pruning=pruning), NULL_PROGRESS)
    curve = pipeline.compute_validation_curve(result, NULL_PROGRESS)
    assert len(curve.leaf_counts) > 1
    assert result.tree.leaf_count in curve.leaf_counts
    if pruning == "pessimistic":
        expected_error = pipeline.evaluate(result, NULL_PROGRESS).error
        assert curve.validation_errors[curve.pruning_levels == 0.25] == pytest.approx(expected_error)
    elif pruning == "reduced_error":
        assert curve.leaf_counts[curve.preferred_index] == result.tree.leaf_count
