"""Exact gradient boosting beside LightGBM's binned boosting."""

from functools import partial

import numpy as np

import dtviewer
from dtviewer.progress import get_cpu_count
from tests.benchmarks.harness import Comparison, UnavailableError, register_case
from tests.benchmarks.tables import create_mixed_frame, create_numeric_frame, format_shape

_ROUND_COUNT = 100
_DEPTH = 4
_SAMPLES = (0.5, 1)  # the default, and every row as LightGBM has it


@register_case("boosting")
def measure_boosting(bench):
    """Compare the same rounds from a DataFrame, on as many threads, with sorting and binning included."""
    try:
        import lightgbm
    except ImportError as error:
        raise UnavailableError("LightGBM is not installed") from error

    row_count = bench.scale_row_count(100_000)
    for task, create_frame, max_ratio in (
        ("regression", partial(create_numeric_frame, row_count, class_count=0), 2),
        ("two classes", partial(create_numeric_frame, row_count, class_count=2), 2),
        ("three classes", partial(create_numeric_frame, row_count, class_count=3), 2),
        ("two classes, categories and missing values", partial(create_mixed_frame, row_count), 2),
        ("two classes, categories and missing values", partial(create_mixed_frame, 5_000), None),
    ):
        frame = create_frame()
        attributes = frame.drop(columns="y")
        is_regression = task == "regression"
        peer_class = lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier
        peer = peer_class(
            n_estimators=_ROUND_COUNT, max_depth=_DEPTH, num_leaves=2**_DEPTH, n_jobs=get_cpu_count(), verbose=-1
        )
        fit = partial(dtviewer.fit, frame, "y", ensemble="boosting", trees=_ROUND_COUNT, max_depth=_DEPTH)
        fit_peer = partial(peer.fit, attributes, frame["y"])
        (baseline, _), *measurements = bench.measure_alternately(
            [fit_peer, *(partial(fit, sample=sample) for sample in _SAMPLES)]
        )
        for sample, (seconds, model) in zip(_SAMPLES, measurements, strict=True):
            assert np.isclose(model.training_score, peer.score(attributes, frame["y"]), atol=0.03)
            label = f"{_ROUND_COUNT} rounds of depth {_DEPTH}, sample={sample}, {task}, {format_shape(frame)}"
            yield Comparison(label, seconds, "LightGBM", baseline, max_ratio=max_ratio)
