"""What scoring keeps of each sample's predicted probabilities."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.decision_rule import DecisionThreshold, select_classes, select_negative_classes
from dtviewer.model.estimator import Predictor
from dtviewer.model.kernels.loss import compute_brier_loss, compute_loss
from dtviewer.progress import Progress

_BATCH_CELL_COUNT = 1_000_000
_MAX_BATCH_ROW_COUNT = 8_192


class Predictions(NamedTuple):
    """Arrays with one element per sample. All the probabilities of many classes would not fit in memory."""

    y_pred: Floats
    positive_probabilities: Floats  # of the positive class, or else of class 0
    negative_classes: Floats  # the prediction below a decision threshold; `y_pred` if there is no positive class
    squared_errors: Floats

    @classmethod
    def from_batches(
        cls,
        estimate_batch: Callable[[slice], Floats],
        y_true: Floats,
        dataset: Dataset,
        positive_class: int | None,
        costs: Floats,
    ) -> Self:
        """Build predictions in batches, with no decision threshold.

        `estimate_batch` returns the probabilities or means of a slice of samples, and `costs` are the predictor's.
        """
        batch_size = min(_MAX_BATCH_ROW_COUNT, _BATCH_CELL_COUNT // len(dataset.baseline_prediction))

        def predict_batch(start: int) -> "Predictions":
            batch = slice(start, start + batch_size)
            estimates = estimate_batch(batch)
            batch_y = y_true[batch]
            if dataset.is_regression:
                means = estimates[:, 0]
                return cls(means, means, means, compute_loss(batch_y, means, True))
            # A class that the training table lacks has probability 0.
            true_probabilities = np.where(batch_y >= 0, estimates[np.arange(len(batch_y)), batch_y.astype(np.int64)], 0)
            squared_errors = compute_brier_loss(true_probabilities, np.einsum("ij,ij->i", estimates, estimates))
            y_pred = select_classes(estimates, costs)
            negative_classes = y_pred
            if positive_class is not None:
                negative_classes = select_negative_classes(estimates, costs, positive_class)
            return cls(y_pred, estimates[:, positive_class or 0].copy(), negative_classes, squared_errors)

        return cls.concatenate(map(predict_batch, range(0, len(y_true), batch_size)))

    @classmethod
    def concatenate(cls, batches: Iterable["Predictions"]) -> Self:
        """Join `batches`, field by field."""
        return cls._make(map(np.concatenate, zip(*batches, strict=True)))

    def select_samples(self, indices: Ints) -> "Predictions":
        """Return the predictions of the samples at `indices`."""
        return Predictions._make(field[indices] for field in self)

    def with_decision_threshold(self, threshold: DecisionThreshold) -> Self:
        """Return the predictions with the classes that `threshold` selects."""
        return self._replace(y_pred=threshold.select_classes(self.positive_probabilities, self.negative_classes))


def predict_dataset_rows(
    predictor: Predictor, dataset: Dataset, rows: Ints, positive_class: int | None, progress: Progress
) -> Predictions:
    """Return the predictions of `predictor` for `rows` of `dataset`, with no decision threshold."""
    return Predictions.from_batches(
        lambda batch: predictor.predict_estimates(dataset.values, rows[batch], progress),
        dataset.y[rows],
        dataset,
        positive_class,
        predictor.costs,
    )
