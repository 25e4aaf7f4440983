"""Counting the rows of a test table that are also training rows."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.encoding.duplicates import estimate_chance_matches, hash_rows
from dtviewer.errors import Error

# An overlap is attributed to chance up to this multiple of the expected count, plus a Poisson margin.
_CHANCE_OVERLAP_FACTOR = 1.2
_CHANCE_OVERLAP_STANDARD_DEVIATIONS = 3


class TrainingOverlap(NamedTuple):
    """The rows of a test file that are also in the training table."""

    row_count: int
    is_within_chance: bool


def compute_training_overlap(
    dataset: Dataset, frame: pd.DataFrame, y_true: Floats, rows: Ints
) -> TrainingOverlap | None:
    """Count the `rows` of `frame` that match a training row of `dataset`, or return None if none does.

    Rows are compared by the target and by every attribute that `frame` also has.
    """
    test_columns = {}
    for index, column in enumerate(dataset.attributes):
        if column.name in frame:
            with suppress(Error):  # a column that the model does not use may hold anything
                test_columns[index] = column.encode_series(frame[column.name])
    training_columns = [dataset.values[index] for index in test_columns]
    training_hashes = hash_rows([*training_columns, dataset.y])[dataset.labelled_rows]
    test_hashes = hash_rows([*test_columns.values(), y_true])[rows]
    overlap_count = int(np.isin(test_hashes, training_hashes).sum())
    if not overlap_count:
        return None

    column_ranks = (dataset.ranks[index] for index in dataset.original_indices if index in test_columns)
    expected_matches = estimate_chance_matches(dataset.samples.rows, dataset.y, column_ranks)
    chance_count = len(rows) * np.mean(1 - np.exp(-expected_matches[dataset.labelled_rows]))
    if dataset.duplicates is None:
        # Repeats within the table show how often separate samples match when columns are not independent.
        repeat_counts = np.unique_counts(training_hashes).counts
        chance_count = max(chance_count, len(rows) * repeat_counts[repeat_counts > 1].sum() / len(training_hashes))
    margin = _CHANCE_OVERLAP_STANDARD_DEVIATIONS * np.sqrt(chance_count)
    chance_limit = _CHANCE_OVERLAP_FACTOR * chance_count + margin
    return TrainingOverlap(overlap_count, bool(overlap_count <= chance_limit))
