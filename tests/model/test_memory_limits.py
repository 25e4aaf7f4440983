"""A fit that exceeds the available memory is rejected, and one within it succeeds."""

import re

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.cli import main
from tests.helpers.resource_limits import is_handled_error, requires_resource_limits, run_limited_command


@pytest.fixture(scope="module")
def noise_path(tmp_path_factory):
    assert main(["prepare"]) == 0
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("noise") / "noise.csv"
    frame = pd.DataFrame(random.random((100_000, 5)).round(6), columns=list("abcde"))
    frame["many"] = [f"c{code}" for code in random.integers(1000, size=len(frame))]
    frame["y"] = random.choice(["p", "q"], len(frame))
    frame.to_csv(path, index=False)
    return path


@pytest.mark.slow
@requires_resource_limits
def test_oversized_forest_is_rejected_with_feasible_tree_count(noise_path):
    process = run_limited_command(
        "tree", noise_path, "--ignore", "many", "--ensemble", "forest", "--trees", 10_000, cpu_seconds=15
    )
    assert process.returncode == 1, process.stderr
    assert is_handled_error(process.stderr), process.stderr
    assert int(re.search(r"About ([\d,]+) trees would fit", process.stderr)[1].replace(",", "")) >= 1_000


@pytest.mark.slow
@requires_resource_limits
def test_thousand_classes_fit_in_memory(noise_path):
    process = run_limited_command("tree", noise_path, "--target", "many", "--ignore", "y", cpu_seconds=60)
    assert process.returncode == 0, process.stderr


def test_oversized_table_is_rejected_before_sorting(monkeypatch):
    monkeypatch.setattr("dtviewer.memory.get_available_bytes", lambda: 50e6)
    frame = pd.DataFrame(np.zeros((400_000, 11)))
    with pytest.raises(dtviewer.Error, match=r"need about 108 MB of memory, and 50 MB is free. About 140,000 rows"):
        dtviewer.fit(frame, 10)
