"""Histogram screening and branch and bound must not change the fitted tree."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.kernels import jit
from tests.helpers.models import fit_frame


def create_frame(seed, row_count=4000):
    random = np.random.default_rng(seed)
    base = random.normal(size=row_count)
    frame = pd.DataFrame(
        {
            "continuous": base,
            "duplicate": base,
            "correlated": base + random.normal(size=row_count) / 50,
            "integer": random.integers(300, size=row_count),
            "ternary": random.integers(3, size=row_count),
            "sparse": (random.random(row_count) < 0.003) * random.random(row_count),
            "category": random.choice(list("abcd"), row_count),
            "noise": random.random(row_count),
        }
    )
    signal = np.sin(3 * base) + frame["ternary"] / 3 + 9 * frame["sparse"] + random.standard_t(2 + seed % 9, row_count)
    missing_probability = (0, 0.2, 0.01)[seed % 3] * (1 + (signal.to_numpy()[:, None] > 0))
    frame = frame.mask(random.random(frame.shape) < missing_probability)
    class_count = (0, 2, 3, 7)[seed % 4]
    weights = (np.ones(row_count), random.integers(1, 4, row_count), random.exponential(size=row_count))[seed // 4 % 3]
    y = pd.qcut(signal, class_count, list("abcdefg"[:class_count])) if class_count else signal
    return frame.assign(w=weights, y=y)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("selection", ["raw", "adjusted"])
def test_bounded_search_matches_exhaustive_search(seed, selection, monkeypatch):
    min_leaf = (1, 40)[seed % 5 > 2]
    settings = {"pruning": "none", "weight": "w", "max_depth": 3, "min_leaf": min_leaf, "selection": selection}
    node_arrays = []
    for mode in ("compile", "interpret"):  # integer overflow differs between the modes
        monkeypatch.setattr(jit, "forced_mode", mode)
        node_arrays.append(fit_frame(create_frame(seed), **settings).tree.nodes)
    for module in ("training.grower", "kernels.entry_filter"):
        monkeypatch.setattr(f"dtviewer.model.{module}.can_use_histogram", lambda *_: False)
    expected = fit_frame(create_frame(seed), **settings).tree.nodes
    is_split = expected["child_count"] > 0
    for nodes in node_arrays:
        for field in ("attribute", "threshold", "missing_branch", "is_tied"):
            np.testing.assert_array_equal(nodes[field][is_split], expected[field][is_split])
        np.testing.assert_allclose(nodes["gain"], expected["gain"], atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("outlier_size", [0, 1e13])
def test_inherited_histograms_give_the_exhaustive_tree(seed, outlier_size, monkeypatch):
    """With a weak signal and unit weights, each child's histograms come from its parent's."""
    random = np.random.default_rng(seed)
    frame = create_frame(seed, 20_000).drop(columns=["w", "y"])
    y = frame["noise"].fillna(0.5).to_numpy() / 3 + random.normal(size=len(frame))
    y[:2] = y[:2] + np.array([outlier_size, -outlier_size])
    frame = frame.assign(y=pd.qcut(y, 2, ["a", "b"]) if seed == 3 else y)
    settings = {"pruning": "none", "max_depth": 5, "min_leaf": 1000, "selection": "raw"}
    monkeypatch.setattr(jit, "forced_mode", "compile")
    nodes = fit_frame(frame, **settings).tree.nodes
    monkeypatch.setattr("dtviewer.model.training.grower.can_use_histogram", lambda *_: False)
    expected = fit_frame(frame, **settings).tree.nodes
    is_split = expected["child_count"] > 0
    for field in ("attribute", "threshold", "missing_branch"):
        np.testing.assert_array_equal(nodes[field][is_split], expected[field][is_split])
    np.testing.assert_allclose(nodes["gain"], expected["gain"], rtol=1e-8)
