"""Comparing an imported model's predictions with scikit-learn's, also on rows at its thresholds."""

import warnings

import numpy as np
import pandas as pd
import skops.io

import dtviewer
from dtviewer.model.importers.restating import restate_model
from dtviewer.model.importers.scikit_learn.skops_file import read_skops_file
from dtviewer.model.importers.sources import read_model_object

MAX_THRESHOLDS_PER_COLUMN = 40


def list_neighbours(numbers):
    """Return `numbers`, and the float64 and float32 values on each side of each."""
    singles = numbers.astype(np.float32)
    neighbours = [
        np.nextafter(array, array.dtype.type(limit)) for array in (numbers, singles) for limit in (-np.inf, np.inf)
    ]
    return np.concatenate([numbers, singles, *neighbours])


def make_threshold_rows(estimator, rows, extra_thresholds=None):
    """Return copies of `rows` with one number at or beside a restated threshold, or one of `extra_thresholds`.

    `extra_thresholds` are arrays by column name. A copied row is near its threshold, so it may reach that split.
    """
    model = read_model_object(estimator)
    column_indices = np.concatenate([tree.column_indices for tree in model.trees])
    all_thresholds = np.concatenate([tree.thresholds for tree in model.trees])
    generator = np.random.default_rng(0)
    parts = []
    for index, column in enumerate(model.columns):
        thresholds = np.append(all_thresholds[column_indices == index], (extra_thresholds or {}).get(column.name, []))
        thresholds = generator.permutation(np.unique(thresholds[np.abs(thresholds) < 1e30]))[:MAX_THRESHOLDS_PER_COLUMN]
        if not len(thresholds):
            continue
        numbers = list_neighbours(thresholds)
        distances = np.abs(rows[column.name].to_numpy(float) - numbers[:, np.newaxis])
        nearest_rows = np.argsort(distances, axis=1)[:, :3]
        parts.append(rows.iloc[nearest_rows.ravel()].assign(**{column.name: np.repeat(numbers, 3)}))
    return pd.concat([rows, *parts], ignore_index=True)


def assert_same_predictions(estimator, model, rows, *, tolerance=1e-10):
    """Assert that the imported `model` predicts `rows` as `estimator` does."""
    with warnings.catch_warnings(action="ignore"):  # of unknown categories
        expected = estimator.predict(rows)
        expected_probabilities = estimator.predict_proba(rows) if hasattr(estimator, "classes_") else None
    if expected_probabilities is None:
        np.testing.assert_allclose(model.predict(rows), expected, rtol=tolerance, atol=tolerance)
        return
    np.testing.assert_allclose(model.predict_proba(rows), expected_probabilities, rtol=0, atol=tolerance)
    assert model.predict(rows).tolist() == expected.tolist()


def assert_file_has_same_model(estimator):
    """Assert that a skops file of `estimator` gives the model that the live object does."""
    expected = read_model_object(estimator)
    actual = restate_model(read_skops_file(skops.io.dumps(estimator)))
    np.testing.assert_equal([vars(tree) for tree in actual.trees], [vars(tree) for tree in expected.trees])
    np.testing.assert_equal({**vars(actual), "trees": None}, {**vars(expected), "trees": None})


def assert_exact_import(estimator, rows, *, extra_thresholds=None, checks_file=True, tolerance=1e-10):
    """Assert that `estimator` is imported exactly, for `rows` and at its thresholds, and return the imported model."""
    model = dtviewer.import_model(estimator)
    all_rows = make_threshold_rows(estimator, rows, extra_thresholds)
    assert_same_predictions(estimator, model, all_rows, tolerance=tolerance)
    if checks_file:
        assert_file_has_same_model(estimator)
    return model
