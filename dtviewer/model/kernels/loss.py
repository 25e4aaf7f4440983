"""The loss functions shared by pruning, validation and permutation importance."""

from typing import Any

from dtviewer.model.kernels.jit import register_inline_kernel


@register_inline_kernel
def compute_loss(y_true: Any, prediction: Any, is_regression: bool) -> Any:
    """Return the squared error, or the 0-1 loss for classification. Outside the kernels it also accepts arrays."""
    error = y_true - prediction
    if is_regression:
        return error * error
    return 1.0 * (error != 0)  # converts to float, for scalars and arrays alike


@register_inline_kernel
def compute_brier_loss(true_class_probability: Any, sum_of_squares: Any) -> Any:
    """Return the squared distance from the class probabilities to the one-hot vector of the true class.

    `sum_of_squares` is the sum of the squared probabilities of all classes.
    """
    return 1 - 2 * true_class_probability + sum_of_squares
