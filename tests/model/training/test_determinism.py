"""A fitted tree depends on neither the row order nor the thread count."""

import threading

import numpy as np
import pytest

from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.training import grower, parallel, search_helpers
from dtviewer.model.training.tree_builder import TreeBuilder
from tests.helpers.learner_marks import each_learner
from tests.helpers.models import (
    NULL_PROGRESS,
    create_random_frame,
    fit_frame,
    list_pruning_methods,
    summarize_tree,
    summarize_trees,
)

pytestmark = pytest.mark.usefixtures("compiled_kernels")


@pytest.mark.slow
@each_learner
def test_row_order_does_not_change_trees(algorithm, criterion, class_count):
    frame = create_random_frame(11, 150, class_count)
    shuffled_frame = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    pruning_settings = [{"pruning": method} for method in list_pruning_methods(class_count)]
    for settings in (*pruning_settings, {"ensemble": "forest", "trees": 3}):
        settings |= {"algorithm": algorithm, "criterion": criterion}
        assert summarize_trees(fit_frame(frame, **settings)) == summarize_trees(fit_frame(shuffled_frame, **settings))


@pytest.mark.slow
@each_learner
def test_thread_count_does_not_change_tree(algorithm, criterion, class_count, monkeypatch):
    settings = {"algorithm": algorithm, "criterion": criterion}
    model = fit_frame(create_random_frame(2, 1500, class_count), max_depth=0, alpha=0, **settings)
    resolved_config = fit_frame(
        create_random_frame(2, 20, class_count), pruning="none", **settings
    ).training.resolved_config
    monkeypatch.setattr(parallel, "_MIN_PARALLEL_STEPS", 0)
    monkeypatch.setattr(grower, "_MIN_PARALLEL_CELLS", 100)
    monkeypatch.setattr(grower, "_MIN_SUBTREE_STEPS", 100)
    monkeypatch.setattr(grower, "_CELLS_PER_CALL", 1000)
    serial_tree, parallel_tree = (
        TreeBuilder(model.training.dataset, resolved_config, model.training.weights, NULL_PROGRESS, 0, thread_count)
        .build_tree()
        .tree
        for thread_count in (1, 4)
    )
    assert summarize_tree(serial_tree) == summarize_tree(parallel_tree)
    assert (serial_tree.nodes["parent"] == parallel_tree.nodes["parent"]).all()


@pytest.mark.slow
@pytest.mark.parametrize("class_count", [0, 2])
@pytest.mark.parametrize("settings", [{}, {"sample": 1, "selection": "adjusted"}, {"features": 3}])
def test_search_helpers_change_no_boosted_tree_and_then_stop(class_count, settings, monkeypatch):
    frame = create_random_frame(3, 20_000, class_count)
    started_threads = []
    start_thread = threading.Thread.start
    monkeypatch.setattr(
        threading.Thread, "start", lambda thread: (started_threads.append(thread), start_thread(thread))
    )
    monkeypatch.setattr(grower, "_CELLS_PER_CALL", 10_000)  # several calls for each tree
    node_arrays = []
    for cpu_count in (1, 4):
        monkeypatch.setattr(search_helpers, "get_cpu_count", lambda cpu_count=cpu_count: cpu_count)
        model = fit_frame(frame, ensemble="boosting", trees=8, max_depth=3, **settings)
        node_arrays.append(np.concatenate([member.tree.nodes for member in get_boosted_ensemble(model).members]))
    for field in ("attribute", "threshold", "gain", "prediction", "is_tied"):
        np.testing.assert_array_equal(node_arrays[0][field], node_arrays[1][field])
    helper_threads = [thread for thread in started_threads if "_assist" in thread.name]
    assert len(helper_threads) == 3
    for thread in helper_threads:
        thread.join(timeout=30)
        assert not thread.is_alive()
