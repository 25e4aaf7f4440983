"""The training and validation errors that a pruning lecture quotes. They all come from one curve, so they agree."""

import math
from dataclasses import dataclass

import numpy as np

from dtviewer.model.evaluation.validation_curve import ValidationCurve
from dtviewer.teaching.pruning.number_format import format_compared_number
from dtviewer.text.diagnostics.score_text import format_probability

_MIN_OVERFITTING_RATIO = 1.05  # of the largest tree's validation error to the lowest


@dataclass(frozen=True)
class ErrorCurve:
    """A validation curve along the weakest-link sequence, with the name and the format of its error."""

    curve: ValidationCurve
    method_label: str  # as in "10-fold cross-validation"

    @property
    def is_regression(self) -> bool:
        """Whether the errors are mean squared errors, which are shown as their roots."""
        return self.curve.resolved_config.dataset_stats.is_regression

    @property
    def uses_brier_score(self) -> bool:
        """Whether the errors are the squared errors of class probabilities."""
        return not self.is_regression and self.curve.resolved_config.prunes_to_size

    @property
    def error_name(self) -> str:
        """The name of the error, as it reads inside a sentence."""
        if self.is_regression:
            return "RMSE"
        name = "Brier score" if self.uses_brier_score else "error rate"
        return f"cost-weighted {name}" if self.curve.resolved_config.costs else name

    @property
    def lowest_index(self) -> int:
        """The index of the smallest tree with the lowest validation error."""
        errors = self.curve.validation_errors
        return int(np.flatnonzero(np.isclose(errors, errors.min(), rtol=1e-9, atol=0.0))[-1])

    @property
    def shows_overfitting(self) -> bool:
        """Whether the validation error falls to a minimum, and then clearly rises again."""
        errors = self.curve.validation_errors
        has_rise = errors[0] > _MIN_OVERFITTING_RATIO * errors.min()
        return bool(has_rise and self.lowest_index < len(errors) - 1)

    def find_index(self, leaf_count: int) -> int | None:
        """Return the index of the tree with `leaf_count` leaves, or None if it is not on the curve."""
        indices = np.flatnonzero(self.curve.leaf_counts == leaf_count)
        return int(indices[0]) if len(indices) else None

    def format_error(self, error: float) -> str:
        """Return `error`, which is in the unit of `curve`, as the chart's axis has it."""
        if self.is_regression:
            return format_compared_number(math.sqrt(max(0.0, error)))
        return format_compared_number(error) if self.uses_brier_score else format_probability(error)

    def format_training_error(self, index: int) -> str:
        """Return the training error of the tree at `index`."""
        error = self.curve.training_errors[index]
        is_rounding_error = error < 1e-12 * self.curve.training_errors.max()
        return self.format_error(0.0 if is_rounding_error else error)

    def format_validation_error(self, index: int) -> str:
        """Return the validation error of the tree at `index`."""
        return self.format_error(self.curve.validation_errors[index])
