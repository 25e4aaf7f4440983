"""Exporting a model as SQL, and comparing the query's rows with the model's own predictions."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import dtviewer
from dtviewer.errors import ExportWarning
from dtviewer.export.scoring.remarks import ExportedText

_ROWS_PER_VALUE = 4


def export_query(model, **options):
    """Return the SQL export of `model` with the export `options`."""
    return export_text(model, ".sql", **options)


def export_text(model, suffix, **options):
    """Return the text and the cautions of the export of `model` in the format `suffix`."""
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(record=True) as recorded_warnings:
        warnings.simplefilter("always", ExportWarning)
        path = Path(directory, f"tree{suffix}")
        model.export(path, **options)
        cautions = [str(warning.message) for warning in recorded_warnings if warning.category is ExportWarning]
        return ExportedText(path.read_bytes().decode(), cautions)


def fit_one_class_per_value(values, *, name="x", classes=None, algorithm="id3"):
    """Return a tree that gives each of `values`, in the column `name`, its own leaf and class."""
    frame = pd.DataFrame({name: values})
    frame["y"] = pd.Categorical(classes or [f"c{index}" for index in range(len(frame))])
    repeated_frame = pd.concat([frame] * _ROWS_PER_VALUE, ignore_index=True)
    model = dtviewer.fit(repeated_frame, "y", algorithm=algorithm, pruning="none", ignore=[])
    assert len(set(model.apply(frame))) == len(frame)
    return model


def export_values(values, dialect, **options):
    """Return the query of a tree that separates `values` in the column Size."""
    return export_query(fit_one_class_per_value(values, name="Size"), dialect=dialect, **options)


def assert_matches_model(model, rows, output, *, has_node=True, tolerance=0):
    """Assert that the query's `output` has what `apply`, `predict` and `predict_proba` return for `rows`.

    `tolerance` is the absolute error allowed in a sum over trees, whose order differs.
    """
    assert len(rows) > 0
    if has_node:
        assert output["node"].tolist() == model.apply(rows).tolist()
    else:
        assert "node" not in output
    expected_predictions = model.predict(rows)
    if "probability" not in output:
        np.testing.assert_allclose(output["prediction"].astype(float), expected_predictions, rtol=1e-14, atol=tolerance)
        return
    assert output["prediction"].tolist() == expected_predictions.tolist()
    expected_probabilities = model.predict_proba(rows)
    # By position, as a class's column may have been renamed.
    probabilities = output.iloc[:, output.columns.get_loc("probability") + 1 :]
    np.testing.assert_allclose(probabilities.astype(float), expected_probabilities, rtol=1e-12, atol=tolerance)
    class_indices = expected_probabilities.columns.get_indexer(expected_predictions)
    expected_confidence = expected_probabilities.to_numpy()[np.arange(len(rows)), class_indices]
    np.testing.assert_allclose(output["probability"].astype(float), expected_confidence, rtol=1e-12, atol=tolerance)
