"""Benchmarks of reading a table, and of the commands from start to exit."""

import subprocess
import sys
from functools import partial

import pandas as pd

import dtviewer
from tests.benchmarks.harness import Comparison, register_case
from tests.benchmarks.tables import create_mixed_frame, create_numeric_frame, ensure_csv
from tests.helpers.models import SAMPLES_DIRECTORY

_SKLEARN_SCRIPT = """
import sys, pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
frame = pd.read_csv(sys.argv[2])
x = pd.get_dummies(frame.iloc[:, :-1])
tree = DecisionTreeClassifier(max_depth=8).fit(x, frame.iloc[:, -1])
if sys.argv[1] == "tree":
    print(export_text(tree))
else:
    rows = pd.read_csv(sys.argv[2])
    rows.assign(predicted=tree.predict(pd.get_dummies(rows.iloc[:, :-1]))).to_csv(sys.argv[3], index=False)
"""


def _prepare_read(library, path):
    return partial(dtviewer.read_table if library == "dtviewer" else pd.read_csv, path)


@register_case("reading")
def measure_reading(bench):
    """Compare the time and memory of `read_table` with those of `pandas.read_csv`."""
    libraries = ("dtviewer", "pandas")
    row_count = bench.scale_row_count(1_000_000)
    path = ensure_csv(create_mixed_frame(row_count, missing_fraction=0).iloc[:, 1:], bench.directory / "mixed.csv")
    seconds, baseline = (bench.measure_seconds(_prepare_read(library, path)) for library in libraries)
    yield Comparison(f"read_table, {row_count:,} × 20 mixed", seconds, "pandas.read_csv", baseline, max_ratio=1.4)
    wide_path = ensure_csv(create_numeric_frame(200, 9_000).round(4), bench.directory / "wide.csv")
    seconds, baseline = (bench.measure_seconds(_prepare_read(library, wide_path)) for library in libraries)
    yield Comparison("read_table, 200 × 9,000", seconds, "pandas.read_csv", baseline, max_ratio=3)
    megabytes, baseline = (bench.measure_megabytes(_prepare_read, library, path) for library in libraries)
    yield Comparison("Its peak memory", megabytes, "pandas.read_csv", baseline, max_ratio=2, unit="MB")


@register_case("commands")
def measure_commands(bench):
    """Compare the `tree`, `predict` and `scores` commands with equivalent scripts."""

    def measure_python(*arguments):
        command = [sys.executable, *arguments]
        return bench.measure_seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    row_count = bench.scale_row_count(100_000)
    output_path = bench.directory / "out.csv"
    large_path = ensure_csv(create_numeric_frame(row_count).round(5), bench.directory / "numbers.csv")
    for name, path in (("14 rows", SAMPLES_DIRECTORY / "weather.csv"), (f"{row_count:,} rows", large_path)):
        for command, options in (("tree", []), ("predict", [path, "-o", output_path])):
            seconds = measure_python("-m", "dtviewer", command, path, *options, "--max-depth", "8", "--pruning", "none")
            min_speedup = 3 if command == "predict" and path == large_path else None
            baseline = measure_python("-c", _SKLEARN_SCRIPT, command, path, output_path)
            label = f"dtviewer {command}, {name}, depth 8"
            yield Comparison(label, seconds, "a scikit-learn script", baseline, min_speedup)
        baseline = measure_python("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
        seconds = measure_python("-m", "dtviewer", "scores", path)
        yield Comparison(f"dtviewer scores, {name}", seconds, "only reading it", baseline)
