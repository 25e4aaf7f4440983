"""The validation error of each size of a tree, and the rules that select one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.config import ResolvedConfig

_MIN_SIGNIFICANT_F_STATISTIC = 12.0  # the best threshold on a column of noise seldom reaches this
_MIN_SIGNIFICANT_ADJUSTED_F_STATISTIC = 7.0  # about the same, less a number's selection penalty
_MAX_RISE_STANDARD_ERRORS = 1.5
_RELATIVE_TOLERANCE = 1e-9


def get_curve_pruning(resolved_config: ResolvedConfig) -> str:
    """Return the pruning method whose curve serves `resolved_config`, which may itself prune nothing.

    A significant split often leaves the predicted class as it was, and cost-complexity would remove all such at once.
    """
    if resolved_config.pruning != "none":
        return resolved_config.pruning
    return "best" if resolved_config.learner.uses_significance_test else "cost_complexity"


@dataclass(frozen=True, eq=False)
class ValidationCurve:
    """The errors of each tree that the config's pruning method can give, the largest tree first.

    Errors are means over rows. A pruning level is an alpha, a negated size, or a confidence. Reduced-error pruning has
    no levels, and is validated on its held-out rows.
    """

    resolved_config: ResolvedConfig
    pruning_levels: Floats
    leaf_counts: Ints
    training_errors: Floats
    validation_errors: Floats
    standard_errors: Floats
    baseline_error: float
    fold_errors: Floats  # shape (fold_count, point_count); sums over folds to `validation_errors`
    f_statistics: Floats  # those of the pruning path, scaled to independent samples
    pessimistic_errors: Floats | None = None  # at the config's confidence
    stable_index: int | None = None  # of a smaller tree that replaces a preferred one with mostly unstable splits

    @property
    def one_standard_error_limit(self) -> float:
        """The minimum validation error plus its standard error."""
        best = int(np.argmin(self.validation_errors))
        return float(self.validation_errors[best] + self.standard_errors[best])

    @property
    def one_standard_error_index(self) -> int:
        """The index of the smallest tree whose error is within `one_standard_error_limit`."""
        return int(
            np.flatnonzero(self.validation_errors <= self.one_standard_error_limit * (1 + _RELATIVE_TOLERANCE))[-1]
        )

    @cached_property
    def preferred_index(self) -> int:
        """The index of the tree that the pruning method's rule selects, which may be a single leaf."""
        if self.stable_index is not None:
            return self.stable_index
        if self.resolved_config.prunes_bottom_up:
            error_limit = self.validation_errors.min() * (1 + _RELATIVE_TOLERANCE)
            return int(np.flatnonzero(self.validation_errors <= error_limit)[-1])
        return self.find_best_index(1) if self.resolved_config.prunes_to_size else self.one_standard_error_index

    def find_best_index(self, min_leaves: int) -> int:
        """Return the index of the tree with the lowest error and at least `min_leaves` leaves.

        Its last splits are dropped if noise could have produced them and the folds show no significant benefit.
        """
        allowed_indices = self._list_allowed_indices(min_leaves)
        best_index = self._find_lowest_error(allowed_indices)
        selected_index = best_index
        is_adjusted = self.resolved_config.is_selection_adjusted
        min_f_statistic = _MIN_SIGNIFICANT_ADJUSTED_F_STATISTIC if is_adjusted else _MIN_SIGNIFICANT_F_STATISTIC
        for index in range(best_index, allowed_indices[0]):
            if self.f_statistics[index] >= min_f_statistic:
                break
            if not self._is_significantly_worse(index + 1, best_index):
                selected_index = index + 1
        return selected_index

    def list_smaller_equivalents(self, index: int) -> list[int]:
        """Return the trees that are smaller than at `index` and not significantly worse than the best, largest first.

        A single leaf is not among them.
        """
        allowed_indices = self._list_allowed_indices(2)
        best_index = self._find_lowest_error(allowed_indices)
        smaller_indices = range(index + 1, allowed_indices[0] + 1)
        return [other for other in smaller_indices if not self._is_significantly_worse(other, best_index)]

    def _list_allowed_indices(self, min_leaves: int) -> Ints:
        """Return the trees that have at least `min_leaves` and that the pruning method allows, the smallest first."""
        indices = np.flatnonzero(self.leaf_counts >= min(min_leaves, self.leaf_counts[0]))[::-1]
        max_leaves = max(self.resolved_config.max_pruned_leaves, self.leaf_counts[indices[0]])
        return indices[self.leaf_counts[indices] <= max_leaves]

    def _find_lowest_error(self, indices: Ints) -> int:
        return int(indices[np.argmin(self.validation_errors[indices])])

    def _is_significantly_worse(self, index: int, other_index: int) -> bool:
        """Return whether the folds' errors are higher at `index` than at `other_index`. One fold cannot tell."""
        increases = self.fold_errors[:, index] - self.fold_errors[:, other_index]
        fold_count = len(increases)
        if fold_count == 1:
            return False
        standard_error = increases.std(ddof=1) * fold_count**0.5
        return bool(increases.sum() > _MAX_RISE_STANDARD_ERRORS * standard_error)

    def matches_pruning(self, resolved_config: ResolvedConfig) -> bool:
        """Return whether the curve applies to `resolved_config`."""
        return get_curve_pruning(resolved_config) == get_curve_pruning(self.resolved_config)

    @property
    def is_selectable(self) -> bool:
        """Whether a setting can select any tree on the curve."""
        return len(self.leaf_counts) > 1 and self.resolved_config.pruning != "reduced_error"

    def find_nearest_index(self, leaf_count: int) -> int:
        """Return the index of the tree whose size is nearest to `leaf_count`."""
        return int(np.argmin(np.abs(self.leaf_counts - leaf_count)))

    def get_settings(self, index: int | None) -> dict[str, Any]:
        """Return the settings that give the tree at `index`, or that let validation select it if `index` is None."""
        if self.resolved_config.pruning == "pessimistic":
            if index is None:
                index = self.preferred_index
            return {"confidence": float(self.pruning_levels[index])}
        if self.resolved_config.prunes_to_size:
            size = None if index is None else int(self.leaf_counts[index])
            return {"pruning": self.resolved_config.pruning, "size": size}
        alpha = None if index is None else float(self.pruning_levels[index])
        return {"pruning": "cost_complexity", "alpha": alpha}
