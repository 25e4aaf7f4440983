"""Caching, previews, cancellation and concurrent use of FitPipeline."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dtviewer.model.config import ManualEdit
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve, evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import CancelledError, Progress
from tests.helpers.models import (
    NULL_PROGRESS,
    create_config,
    create_random_frame,
    fit_frame,
    get_split_attribute,
    list_trees,
    summarize_tree,
)

FRAME = create_random_frame(1, 300)


def test_pruning_and_tighter_limits_reuse_grown_tree(grow_calls):
    pipeline = FitPipeline(FRAME)
    variants = [
        {"pruning": "none"},
        {"pruning": "pessimistic"},
        {"pruning": "pessimistic", "confidence": 0.05},
        {"alpha": 0.02},
        {"pruning": "none", "max_depth": 3},
        {"pruning": "none", "max_leaves": 6},
    ]
    trees = [pipeline.fit(create_config(FRAME, **settings), NULL_PROGRESS).tree for settings in variants]
    assert len(grow_calls) == 1
    expected = [summarize_tree(fit_frame(FRAME, **settings).tree) for settings in variants]
    assert [summarize_tree(tree) for tree in trees] == expected


def test_preview_is_top_of_tree():
    pipeline = FitPipeline(FRAME)
    config = create_config(FRAME, pruning="none")
    preview = pipeline.fit_preview(config, NULL_PROGRESS)
    assert preview.is_preview
    assert summarize_tree(preview.tree) == summarize_tree(fit_frame(FRAME, pruning="none", max_depth=3).tree)
    assert get_split_attribute(pipeline.fit(config, NULL_PROGRESS).tree) == get_split_attribute(preview.tree)
    assert pipeline.fit_preview(config, NULL_PROGRESS) is None


@pytest.mark.parametrize("report_count", [1, 8, 12])
def test_pipeline_is_usable_after_cancellation(report_count):
    pipeline = FitPipeline(FRAME)
    config = create_config(FRAME)
    countdown = itertools.count(report_count, -1)
    progress = Progress(lambda *_: next(countdown) or progress.cancel())
    with pytest.raises(CancelledError):
        pipeline.fit(config, progress)
    assert summarize_tree(pipeline.fit(config, NULL_PROGRESS).tree) == summarize_tree(fit_frame(FRAME).tree)


@pytest.mark.slow
def test_concurrent_fits_match_isolated_fits():
    variants = [
        {},
        {"max_depth": 3},
        {"max_depth": 5, "alpha": 0.01},
        {"seed": 1},
        {"algorithm": "c45"},
        {"algorithm": "c45", "confidence": 0.01},
        {"pruning": "reduced_error"},
        {"pruning": "reduced_error", "holdout": 0.5},
        {"ignored_columns": ("size",)},
        {"excluded_rows": frozenset(range(30))},
        {"manual_edits": (ManualEdit((), "split", "flag"),)},
        {"ensemble": "forest", "trees": 4},
        {"ensemble": "forest", "trees": 6, "seed": 1},
        {"ensemble": "bagging", "trees": 4},
    ]

    def summarize_fit(pipeline, settings):
        model = pipeline.fit(create_config(FRAME, **settings), NULL_PROGRESS)
        curve = compute_validation_curve(pipeline, model, NULL_PROGRESS)
        return {
            "node_weights": [tree.nodes["weight"].tolist() for tree in list_trees(model)],
            "unpruned_node_weights": model.unpruned_tree.nodes["weight"][model.tree.nodes["original_node"]].tolist(),
            "row_weights": model.training.weights.tolist(),
            "y_pred": evaluate_model(pipeline, model, NULL_PROGRESS).y_pred.tolist(),
            "validation_errors": curve and curve.validation_errors.tolist(),
        }

    expected = [summarize_fit(FitPipeline(FRAME), settings) for settings in variants]
    indices = np.random.default_rng(0).integers(len(variants), size=60)
    shared_pipeline = FitPipeline(FRAME)
    with ThreadPoolExecutor(6) as pool:
        summaries = list(pool.map(lambda index: summarize_fit(shared_pipeline, variants[index]), indices))
    assert summaries == [expected[index] for index in indices]
