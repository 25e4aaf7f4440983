"""Scoring PMML documents with JPMML-Evaluator, which shares no code with dtviewer and rejects invalid markup.

It runs in a Java process that starts on first use and ends with the tests. Without Java, its tests are skipped.
"""

import os
import shutil
import subprocess
from datetime import date
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

_ERROR_COLUMN = "evaluation errors"


def evaluate_pmml(document, rows):
    """Return the target and the output fields of `document` for the DataFrame `rows`, as columns in that order.

    `document` is a path, or the bytes of a file. None, NaN, NA and NaT are missing values. Raise `AssertionError` if
    the evaluator rejects a row. Skip the calling test if Java is not installed.
    """
    if not _is_java_installed():
        pytest.skip("The PMML evaluator needs Java, which is not installed.")
    from jpmml_evaluator import make_evaluator

    content = document if isinstance(document, bytes) else Path(document).read_bytes()
    evaluator = make_evaluator(content, backend=_start_backend()).verify()
    arguments = pd.DataFrame({name: _convert_to_builtins(series) for name, series in rows.items()}, dtype=object)
    results = evaluator.evaluateAll(arguments, nan_as_missing=False, error_col=_ERROR_COLUMN, parallelism=1)
    if _ERROR_COLUMN in results:
        errors = results[_ERROR_COLUMN].dropna()
        raise AssertionError(f"The evaluator rejected {len(errors)} rows. Row {errors.index[0]}: {errors.iloc[0]}")
    return results.set_axis(rows.index)


@cache
def _is_java_installed():
    """Return whether `java` runs. On macOS, the command exists even without a runtime."""
    java_path = shutil.which("java")
    return java_path is not None and subprocess.run([java_path, "-version"], capture_output=True).returncode == 0


@cache
def _start_backend():
    """Return the connection to a new Java process, which exits when this process closes its standard input."""
    import jpmml_evaluator
    from jpmml_evaluator.py4j import Py4JBackend
    from py4j.java_gateway import JavaGateway

    jar_paths = sorted(Path(jpmml_evaluator.__file__).parent.glob("*/*.jar"))
    gateway = JavaGateway.launch_gateway(
        classpath=os.pathsep.join(map(str, jar_paths)),
        javaopts=["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g"],
        die_on_exit=True,
        java_path=shutil.which("java"),
    )
    return Py4JBackend(gateway)


def _convert_to_builtins(series):
    """Return the values of `series` as the Python objects that Java can receive. Dates become ISO text."""
    values = []
    for value in series.astype(object).tolist():
        if pd.isna(value):
            values.append(None)
        elif isinstance(value, date):
            values.append(value.isoformat())
        else:
            values.append(value.item() if hasattr(value, "item") else value)
    return values
