"""The interfaces through which any model is fitted to samples and predicts for encoded rows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.decision_rule import (
    DecisionThreshold,
    select_classes,
)
from dtviewer.progress import Progress

_BATCH_ROW_COUNT = 50_000


class Predictor(Protocol):
    """A fitted tree or ensemble. `values` is indexed [attribute, row], and `rows` lists the rows to predict."""

    @property
    def costs(self) -> Floats:
        """The relative costs, by class, that turn its probabilities into a class; empty if all are equal."""

    def predict(self, values: Floats, rows: Ints, progress: Progress, thread_count: int | None = 1) -> Floats:
        """Return the class code or value predicted for each of `rows`. `thread_count=None` allows every core."""

    def predict_estimates(self, values: Floats, rows: Ints, progress: Progress) -> Floats:
        """Return class probabilities, shape (row_count, class_count), or means, shape (row_count, 1)."""


class Estimator(Protocol):
    """A way to fit a model to any subset of one dataset's samples."""

    def fit(self, training_samples: Ints, progress: Progress) -> Predictor:
        """Return a model fitted to `training_samples`, each of which stands for its whole group."""


@dataclass(frozen=True, eq=False)
class ThresholdedPredictor:
    """The `Predictor` that applies `threshold` to the class probabilities of `predictor`."""

    predictor: Predictor
    threshold: DecisionThreshold

    @property
    def costs(self) -> Floats:
        """The costs of `predictor`, which select among the classes other than the positive one."""
        return self.predictor.costs

    def predict(self, values: Floats, rows: Ints, progress: Progress, thread_count: int | None = 1) -> Floats:
        """Return the class code predicted for each of `rows`, in batches that bound the probabilities' memory."""
        predictions = np.empty(len(rows))
        for start in range(0, len(rows), _BATCH_ROW_COUNT):
            batch = slice(start, start + _BATCH_ROW_COUNT)
            probabilities = self.predict_estimates(values, rows[batch], progress)
            predictions[batch] = select_classes(probabilities, self.costs, self.threshold)
        return predictions

    def predict_estimates(self, values: Floats, rows: Ints, progress: Progress) -> Floats:
        """Return the class probabilities of `predictor`, shape (row_count, class_count)."""
        return self.predictor.predict_estimates(values, rows, progress)
