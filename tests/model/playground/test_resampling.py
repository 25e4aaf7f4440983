"""Bias and variance, against closed forms and against the test error."""

import numpy as np
import pytest

from dtviewer.data.synthetic import CIRCLES, NOISY_CURVE, create_default_spec
from dtviewer.document.edits.playground import add_point, create_playground_document
from dtviewer.model.playground.resampling import grow_resampled_trees
from dtviewer.progress import Progress
from tests.helpers.playground import fit_document, fit_sample

CURVE_SPEC = create_default_spec(NOISY_CURVE)
SINE_VARIANCE = 0.5


def grow_trees(sample_spec, max_depth, resample_count=25, **settings):
    model = fit_sample(sample_spec, max_depth, **settings)
    return grow_resampled_trees(model, sample_spec, Progress(), resample_count)


def test_single_leaf_has_closed_form_bias_and_variance():
    decomposition = grow_trees(CURVE_SPEC, 0, resample_count=400).decompose_error(Progress())
    noise = CURVE_SPEC.noise**2
    assert decomposition.noise == pytest.approx(noise)
    assert decomposition.squared_bias == pytest.approx(SINE_VARIANCE, rel=0.03)
    assert decomposition.variance == pytest.approx((SINE_VARIANCE + noise) / CURVE_SPEC.row_count, rel=0.2)


def test_full_tree_has_variance_of_noise():
    decomposition = grow_trees(CURVE_SPEC, None).decompose_error(Progress())
    assert decomposition.squared_bias < 0.003
    assert decomposition.variance == pytest.approx(CURVE_SPEC.noise**2, rel=0.12)


@pytest.mark.parametrize("max_depth", [1, 3, 8])
def test_decomposition_sums_to_expected_test_error(max_depth):
    resampled_trees = grow_trees(CURVE_SPEC, max_depth)
    values, y = CURVE_SPEC.generate_points(100_000, stream=99)
    test_error = np.mean((resampled_trees.predict_per_tree(values, Progress()) - y) ** 2)
    assert sum(resampled_trees.decompose_error(Progress())) == pytest.approx(test_error, rel=0.02)


def test_depth_trades_bias_for_variance_with_classes():
    sample_spec = create_default_spec(CIRCLES)
    stumps = grow_trees(sample_spec, 1)
    medium_trees = grow_trees(sample_spec, 4)
    deep_trees = grow_trees(sample_spec, 12)
    assert stumps.compute_majority_error(Progress()) > 3 * deep_trees.compute_majority_error(Progress())
    assert deep_trees.compute_variance(Progress()) > medium_trees.compute_variance(Progress())
    assert deep_trees.decompose_error(Progress()) is None


def test_edited_table_is_bootstrapped_and_has_no_bias():
    document = add_point(create_playground_document(CURVE_SPEC), 5, 1.5, "")
    resampled_trees = grow_resampled_trees(fit_document(document), CURVE_SPEC, Progress())
    assert resampled_trees.sample.generator is None
    assert resampled_trees.decompose_error(Progress()) is None
    assert {tree.get_weight(0) for tree in resampled_trees.trees} == {CURVE_SPEC.row_count + 1}
    assert resampled_trees.compute_variance(Progress()) > 0


@pytest.mark.parametrize(
    "settings",
    [
        *({"algorithm": algorithm} for algorithm in ("id3", "c45", "chaid", "ctree")),
        *({"ensemble": ensemble, "trees": 3} for ensemble in ("forest", "boosting", "adaboost")),
        *({"pruning": pruning} for pruning in ("slide", "cost_complexity", "pessimistic")),
    ],
    ids=str,
)
def test_each_fresh_sample_has_size_of_table_for_any_model(settings):
    sample_spec = create_default_spec(CIRCLES)
    trees = grow_trees(sample_spec, 3, resample_count=3, **settings).trees
    assert [tree.get_weight(0) for tree in trees] == [sample_spec.row_count] * 3
    assert max(tree.depth for tree in trees) <= 3
