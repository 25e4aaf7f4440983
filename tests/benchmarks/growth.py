"""Scaling of the fit time when one dimension grows tenfold. A quadratic step would take 100 times as long."""

from functools import partial

import numpy as np
import pandas as pd

import dtviewer
from tests.benchmarks.harness import Comparison, register_case
from tests.benchmarks.tables import create_mixed_frame, create_numeric_frame

_MAX_RATIO = 30  # between n log n and quadratic, allowing for a table that exceeds the CPU cache


def _create_chain_frame(depth, row_count):
    """Return a frame in which each split separates only one run of rows, so that its tree has `depth` levels."""
    steps = np.arange(row_count) * (depth + 1) // row_count
    return pd.DataFrame({"x": steps, "y": np.array(["a", "b"])[steps % 2]})


def _create_sparse_frame(row_count):
    """Return a frame with a class for every 10 rows, and a predictive column with a category for every 5."""
    random = np.random.default_rng(0)
    class_count = row_count // 10
    categories = random.integers(row_count // 5, size=row_count)
    is_predictable = random.random(row_count) < 0.7
    classes = np.where(is_predictable, categories % class_count, random.integers(class_count, size=row_count))
    return pd.DataFrame({"category": categories.astype(str), "x": random.random(row_count), "y": classes.astype(str)})


@register_case("growth")
def measure_scaling(bench):
    """Compare the fit time at two sizes of each dimension."""
    row_count = bench.scale_row_count(20_000)
    dimensions = {
        "rows": (row_count, create_mixed_frame),
        "columns": (100, lambda size: create_numeric_frame(row_count // 4, size)),
        "categories": (100, lambda size: create_mixed_frame(row_count, size, class_count=3, missing_fraction=0)),
        "classes": (20, lambda size: create_mixed_frame(row_count, class_count=size)),
        "rows, and classes and categories in step": (row_count // 20, _create_sparse_frame),
        "levels of depth": (100, lambda size: _create_chain_frame(size, row_count)),
    }
    for name, (size, create_frame) in dimensions.items():
        # C4.5's threshold penalty would stop the chain at its root.
        c45_settings = {"algorithm": "c45"} | ({"criterion": "gini"} if name == "levels of depth" else {})
        for title, settings in (("CART", {"alpha": 0}), ("C4.5", c45_settings)):
            small_seconds, large_seconds = (
                bench.measure_seconds(partial(dtviewer.fit, frame, "y", **settings))
                for frame in (create_frame(size), create_frame(10 * size))
            )
            label = f"{title}, {10 * size:,} {name}"
            yield Comparison(label, large_seconds, f"{size:,}", small_seconds, max_ratio=_MAX_RATIO)
