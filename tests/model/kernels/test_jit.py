"""Compilation of the kernels, and their cache on disk."""

import os
import shutil
import subprocess
import sys
import zlib

import numpy as np
import pytest

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.model.inspection.split_scores import compute_node_scores, compute_threshold_curve
from dtviewer.model.kernels import jit
from dtviewer.model.warmup import warm_kernel_cache
from dtviewer.text.decision_path import trace_decision_path
from tests.helpers.learner_marks import each_learner
from tests.helpers.models import (
    LEARNER_PARAMS,
    NULL_PROGRESS,
    create_random_frame,
    fit_frame,
    list_pruning_methods,
    summarize_trees,
)

KERNEL_SCRIPT = """
import numpy as np
from dtviewer.model.kernels import growth_loop, jit
from dtviewer.progress import Progress
jit.forced_mode = "compile"
kernel = jit.select_implementation(growth_loop.fill_presorted_entries, 1, Progress())
entries = np.zeros(1, np.int64)
kernel(*np.zeros((2, 1), np.int32), np.array([7]), entries)
print(entries)
"""


def run_kernel_script(cache_directory, working_directory=RESOURCES_DIRECTORY.parent, **variables):
    environment = os.environ | {"DTVIEWER_CACHE": str(cache_directory)} | variables
    command = [sys.executable, "-c", KERNEL_SCRIPT]
    process = subprocess.run(command, capture_output=True, text=True, cwd=working_directory, env=environment)
    assert (process.stdout, process.stderr) == ("[7]\n", "")


@pytest.mark.slow
@each_learner
def test_interpreted_and_compiled_kernels_agree(algorithm, criterion, class_count, monkeypatch):
    frame = create_random_frame(7, 60, class_count)
    pruning = list_pruning_methods(class_count)[-1]
    for settings in ({"pruning": pruning}, {"alpha": 0.01}, {"ensemble": "forest", "trees": 2}):
        trees = {}
        predictions = {}
        for mode in ("interpret", "compile"):
            monkeypatch.setattr(jit, "forced_mode", mode)
            model = fit_frame(frame, algorithm=algorithm, criterion=criterion, **settings)
            trees[mode] = summarize_trees(model)
            predictions[mode] = model.predict(frame, NULL_PROGRESS).round(8).tolist()
        assert trees["interpret"] == trees["compile"]
        assert predictions["interpret"] == predictions["compile"]


@pytest.mark.slow
@pytest.mark.usefixtures("compiled_kernels")
def test_warmup_compiles_every_signature():
    warm_kernel_cache()
    assert jit.is_cache_warm()
    for algorithm, criterion, class_count in LEARNER_PARAMS:
        for settings in ({}, {"ensemble": "forest", "trees": 2}, {"pruning": "reduced_error", "min_gain": 0}):
            frame = create_random_frame(0, 60, class_count)
            model = fit_frame(frame, algorithm=algorithm, criterion=criterion, **settings)
            compute_threshold_curve(compute_node_scores(model, 0, NULL_PROGRESS), 0, NULL_PROGRESS)
            trace_decision_path(model, model.training.dataset.values[:, 0], NULL_PROGRESS)
            model.predictor.predict(model.training.dataset.values, np.arange(60)[::2], NULL_PROGRESS)
    signature_counts = {function.__name__: len(kernel.signatures) for function, kernel in jit._compiled_kernels.items()}
    expected = {function.__name__: 1 for function in jit._entry_points}
    expected["accumulate_class_fractions"] = 2  # a forest's votes are float32
    assert signature_counts == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "corrupt", [lambda data: data[: len(data) // 2], lambda data: data[:-900] + bytes(900)], ids=["truncated", "zeroed"]
)
def test_corrupt_cache_is_rebuilt(tmp_path, corrupt):
    run_kernel_script(tmp_path)
    (path,) = tmp_path.rglob("*.kernel")
    path.write_bytes(corrupt(path.read_bytes()))
    run_kernel_script(tmp_path)
    assert zlib.decompress(path.read_bytes())


@pytest.mark.slow
def test_portable_kernel_is_used_from_another_installation(tmp_path):
    run_kernel_script(tmp_path / "build", NUMBA_CPU_NAME="generic")
    package = shutil.copytree(RESOURCES_DIRECTORY.parent / "dtviewer", tmp_path / "site" / "dtviewer")
    kernel_directory = package / "model" / "kernels"
    shutil.copytree(tmp_path / "build" / "kernels", kernel_directory / "compiled")
    run_kernel_script(tmp_path / "cache", package.parent)
    assert not list(tmp_path.glob("cache/**/*.kernel"))

    with (kernel_directory / "codes.py").open("a") as source:
        source.write("# changed\n")
    run_kernel_script(tmp_path / "cache", package.parent)
    assert len(list(tmp_path.glob("cache/**/*.kernel"))) == 1


def test_many_trivial_jobs_load_the_compiled_kernel(monkeypatch):
    compiled = object()
    monkeypatch.setattr(jit, "forced_mode", None)
    monkeypatch.setattr(jit, "background_compilation", None)
    monkeypatch.setattr(jit, "_interpreted_steps", 0)
    monkeypatch.setattr(jit, "_compiled_kernels", {})
    monkeypatch.setattr(jit, "_compile_entry_point", lambda _: compiled)
    for is_cached, expected in ((False, len), (True, compiled)):
        monkeypatch.setattr(jit, "is_cached", lambda _, is_cached=is_cached: is_cached)
        selected = [jit.select_implementation(len, 1_000, NULL_PROGRESS) for _ in range(100)]
        assert selected[-1] is expected
