"""The latency between cancelling a job and its end."""

import threading
import time
from contextlib import suppress

import pandas as pd

from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import Document
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import CancelledError, Progress
from dtviewer.storage.opening import open_document
from dtviewer.storage.prediction_export import predict_file
from dtviewer.storage.project import save_project
from tests.benchmarks.harness import Comparison, register_case
from tests.benchmarks.tables import create_mixed_frame, create_numeric_frame, ensure_csv, format_shape

_MAX_LATENCY_SECONDS = 0.25
_TRIAL_COUNT = 5


def _measure_max_latency(job):
    """Run `job` to completion, then cancel it at delays spread over that duration, and return the maximum latency."""
    start = time.perf_counter()
    job(Progress())
    duration = time.perf_counter() - start
    return max(_measure_latency(job, duration * (trial + 0.3) / _TRIAL_COUNT) for trial in range(_TRIAL_COUNT))


def _measure_latency(job, delay):
    progress = Progress()
    timer = threading.Timer(delay, progress.cancel)
    start = time.perf_counter()
    timer.start()
    with suppress(CancelledError):
        job(progress)
    timer.cancel()
    return max(0.0, time.perf_counter() - start - delay)


def _create_fit_job(frame, **settings):
    return lambda progress: FitPipeline(frame).fit(ModelConfig("y").with_changes(**settings), progress)


@register_case("cancelling")
def measure_cancellation(bench):
    """Compare the cancellation latency of each type of job with `_MAX_LATENCY_SECONDS`."""
    large_frame = create_mixed_frame(bench.scale_row_count(1_000_000), missing_fraction=0).iloc[:, 1:]
    medium_frame = create_mixed_frame(bench.scale_row_count(100_000))
    options = ReadOptions()
    large_path = ensure_csv(large_frame, bench.directory / "mixed.csv")
    medium_path = ensure_csv(medium_frame, bench.directory / "rows.csv")
    result = _create_fit_job(medium_frame, max_depth=4)(Progress())
    document = Document.from_table(SourceTable("large", large_frame))
    numeric_frame = create_numeric_frame(len(large_frame))

    def predict_medium_file(progress):
        training_table = SourceTable("Training", pd.DataFrame())
        predict_file(result, training_table, medium_path, options, bench.directory / "p.csv", progress=progress)

    jobs = [
        ("Reading", large_frame, lambda progress: open_document(large_path, options, progress)),
        ("Default settings", large_frame, _create_fit_job(large_frame)),
        ("Depth 8", numeric_frame, _create_fit_job(numeric_frame, max_depth=8, pruning="none")),
        ("C4.5", medium_frame, _create_fit_job(medium_frame, algorithm="c45")),
        ("A forest", medium_frame, _create_fit_job(medium_frame, ensemble="forest", trees=20)),
        ("Saving", large_frame, lambda progress: save_project(document, bench.directory / "large.dtree", progress)),
        ("Predicting", medium_frame, predict_medium_file),
    ]
    for name, frame, job in jobs:
        label = f"{name}, {format_shape(frame)}"
        yield Comparison(label, _measure_max_latency(job), "allowed", _MAX_LATENCY_SECONDS, max_ratio=1)
