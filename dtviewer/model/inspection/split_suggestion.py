"""The best split of one attribute into a given number of branches, by dynamic programming over ordered values."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.config import SEPARATE_BRANCH
from dtviewer.model.inspection.distribution import choose_round_edge
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_profile import SplitProfile
from dtviewer.model.kernels.codes import MISSING_BEST_BRANCH, WEIGHT_TOLERANCE
from dtviewer.progress import Progress

MAX_EXACT_VALUE_COUNT = 1000  # with more distinct values, only boundaries near this many quantiles are tried
_MAX_CLASS_ORDERINGS = 4
_NEGLIGIBLE_WEIGHT_FRACTION = 0.05


def suggest_split(
    draft: SplitDraft, branch_count: int, progress: Progress, *, extra_thresholds: tuple[float, ...] = ()
) -> SplitDraft | None:
    """Return the result of `find_best_split`, unless it spends a branch on missing values and a few other rows.

    The missing values then get that branch to themselves, provided that `draft` leaves their branch automatic.
    """
    best_draft = find_best_split(draft, branch_count, progress, extra_thresholds=extra_thresholds)
    if best_draft is None or draft.missing_branch is not None:
        return best_draft
    branch = best_draft.outcome.missing_branch
    value_weights = best_draft.value_totals[:, 0]
    max_weight = _NEGLIGIBLE_WEIGHT_FRACTION * min(draft.profile.missing_totals[0], value_weights.sum())
    if branch not in range(branch_count) or value_weights[branch] >= max_weight:
        return best_draft
    separated_draft = replace(draft, missing_branch=SEPARATE_BRANCH)
    return find_best_split(separated_draft, branch_count - 1, progress, extra_thresholds=extra_thresholds) or best_draft


def find_best_split(
    draft: SplitDraft, branch_count: int, progress: Progress, *, extra_thresholds: tuple[float, ...] = ()
) -> SplitDraft | None:
    """Return the draft with `branch_count` branches and the highest gain, or None if none meets the minimum leaf size.

    It keeps the missing branch of `draft` if it has that branch. `extra_thresholds` are candidates even where only
    quantiles are.
    """
    if isinstance(draft.missing_branch, int) and draft.missing_branch >= branch_count:
        draft = replace(draft, missing_branch=None)
    if draft.profile.column.is_categorical and not draft.profile.column.is_ordered:
        return _suggest_groups(draft, branch_count, progress)
    return _suggest_thresholds(draft, branch_count, extra_thresholds, progress)


def _suggest_thresholds(
    draft: SplitDraft, branch_count: int, extra_thresholds: tuple[float, ...], progress: Progress
) -> SplitDraft | None:
    profile = draft.profile
    if len(profile.values) <= MAX_EXACT_VALUE_COUNT:
        candidates = np.array([profile.choose_threshold(count) for count in range(1, len(profile.values))])
    else:
        candidates = np.array([*_iterate_quantile_thresholds(profile), *extra_thresholds])
        _, first_indices = np.unique(profile.count_lower_values(candidates), return_index=True)
        candidates = candidates[first_indices]
    boundaries = _find_best_boundaries(draft, profile.compute_interval_totals(candidates), branch_count, progress)
    if boundaries is None:
        return None
    return _satisfy_min_leaf(replace(draft, thresholds=tuple(candidates[boundaries - 1].tolist()), groups=()))


def _satisfy_min_leaf(draft: SplitDraft) -> SplitDraft:
    """Return `draft`, with a named missing branch if some other than the automatic one needs those rows."""
    if draft.meets_min_leaf:
        return draft
    variants = [replace(draft, missing_branch=branch) for branch in _list_missing_candidates(draft, draft.branch_count)]
    return max(variants, key=lambda variant: (variant.meets_min_leaf, variant.outcome.gain), default=draft)


def _iterate_quantile_thresholds(profile: SplitProfile) -> Iterator[float]:
    """Yield the roundest threshold between each two adjacent quantiles, and one on each side of a frequent value."""
    row_indices = np.linspace(0, len(profile.rows.values) - 1, MAX_EXACT_VALUE_COUNT).astype(np.int64)
    quantiles, repeat_counts = np.unique(profile.rows.values[row_indices], return_counts=True)
    for low, high in pairwise(quantiles[np.isfinite(quantiles)].tolist()):
        yield choose_round_edge(profile.column, low, math.nextafter(high, -math.inf))
    for value_count in profile.count_lower_values(quantiles[repeat_counts > 1]).tolist():
        for lower_value_count in (value_count - 1, value_count):
            if 0 < lower_value_count < len(profile.values):
                yield profile.choose_threshold(lower_value_count)


def _suggest_groups(draft: SplitDraft, branch_count: int, progress: Progress) -> SplitDraft | None:
    """Return the best grouping into runs of any ordering from `_iterate_category_keys`."""
    profile = draft.profile
    category_codes = profile.values.astype(np.int64)
    totals = profile.category_totals[category_codes]
    run_count = min(len(category_codes), MAX_EXACT_VALUE_COUNT)
    run_starts = np.arange(run_count) * len(category_codes) // run_count  # one category each, unless there are too many
    # Groups have no order, so any of them can be the one that is named for missing values.
    missing_index = draft.missing_branch if isinstance(draft.missing_branch, int) else None
    suggestions = []
    for keys in _iterate_category_keys(profile, totals):
        order = np.argsort(keys, kind="stable")
        run_totals = np.add.reduceat(totals[order], run_starts)
        boundaries = _find_best_boundaries(draft, run_totals, branch_count, progress)
        if boundaries is None:
            continue
        groups = [tuple(sorted(group.tolist())) for group in np.split(category_codes[order], run_starts[boundaries])]
        if missing_index is None:
            suggestions.append(_satisfy_min_leaf(replace(draft, groups=tuple(groups))))
            continue
        for index, group in enumerate(groups):
            other_groups = groups[:index] + groups[index + 1 :]
            suggestion = replace(draft, groups=(*other_groups[:missing_index], group, *other_groups[missing_index:]))
            if suggestion.meets_min_leaf:
                suggestions.append(suggestion)
    return max(suggestions, key=lambda suggestion: suggestion.outcome.gain, default=None)


def _iterate_category_keys(profile: SplitProfile, totals: Floats) -> Iterator[Floats]:
    """Yield sort keys for the categories that have `totals`.

    The mean, or the rate of one of two classes, is the only key needed. With more classes the keys are a heuristic: the
    first principal component of the class fractions, and the fraction of each of the most frequent classes.
    """
    weights = profile.compute_adjusted_weights(totals)
    if profile.is_regression:
        yield totals[:, 1] / weights
        return
    class_sums = totals[:, 1:] * profile.class_costs
    class_totals = class_sums.sum(axis=0)
    present_classes = np.flatnonzero(class_totals)
    fractions = class_sums[:, present_classes] / weights[:, np.newaxis]
    if len(present_classes) <= 2:
        yield fractions[:, -1]
        return
    deviations = fractions - np.average(fractions, axis=0, weights=weights)
    _, eigenvectors = np.linalg.eigh((deviations.T * weights) @ deviations)
    yield deviations @ eigenvectors[:, -1]
    for class_index in np.argsort(-class_totals[present_classes], kind="stable")[:_MAX_CLASS_ORDERINGS]:
        yield fractions[:, class_index]


def _list_missing_candidates(draft: SplitDraft, branch_count: int) -> range:
    """Return the branches that missing values may join; none if they have their own or do not count in the gain."""
    profile = draft.profile
    if not profile.has_missing:
        return range(0)
    if isinstance(draft.missing_branch, int):
        is_ordered = profile.column.is_ordered or not profile.column.is_categorical
        return range(draft.missing_branch, draft.missing_branch + 1) if is_ordered else range(branch_count)
    is_searched = draft.missing_branch is None and profile.missing_policy == MISSING_BEST_BRANCH
    return range(branch_count if is_searched else 0)


def _compute_run_purities(profile: SplitProfile, totals: Floats, added_totals: Floats, progress: Progress) -> Floats:
    """Return the purity of `totals[start:end]` together with `added_totals`, indexed by [start, end].

    It is -inf for a run that is empty or below the minimum leaf size.
    """
    cumulative_totals = np.vstack([np.zeros(totals.shape[1]), totals.cumsum(axis=0)])
    purities = np.full((len(cumulative_totals), len(cumulative_totals)), -np.inf)
    for start in range(len(totals)):
        progress.check_cancelled()
        run_totals = cumulative_totals[start + 1 :] - cumulative_totals[start] + added_totals
        is_allowed = run_totals[:, 0] >= profile.min_leaf - WEIGHT_TOLERANCE
        purities[start, start + 1 :] = np.where(is_allowed, profile.compute_purities(run_totals), -np.inf)
    return purities


def _find_best_boundaries(draft: SplitDraft, totals: Floats, branch_count: int, progress: Progress) -> Ints | None:
    """Return where each branch but the first starts in `totals`, for the highest total purity; None if impossible."""
    profile = draft.profile
    if branch_count > len(totals):
        return None
    missing_candidates = _list_missing_candidates(draft, branch_count)
    purities = _compute_run_purities(profile, totals, np.zeros(totals.shape[1]), progress)
    purities_with_missing = purities
    if missing_candidates:
        purities_with_missing = _compute_run_purities(profile, totals, profile.missing_totals, progress)

    # best_purities[branch, has_taken_missing, end] is the best total of the first `branch` branches on totals[:end].
    best_purities = np.full((branch_count + 1, 2, len(purities)), -np.inf)
    best_purities[0, 0, 0] = 0.0
    for branch in range(branch_count):
        progress.check_cancelled()
        previous = best_purities[branch, :, :, np.newaxis]
        best_purities[branch + 1] = (previous + purities).max(axis=1)
        if branch in missing_candidates:
            with_missing = (previous[0] + purities_with_missing).max(axis=0)
            best_purities[branch + 1, 1] = np.maximum(best_purities[branch + 1, 1], with_missing)

    has_taken_missing = 1 if missing_candidates else 0
    end = len(totals)
    if best_purities[branch_count, has_taken_missing, end] == -np.inf:
        return None
    boundaries = []
    for branch in reversed(range(1, branch_count)):
        start_purities = best_purities[branch, has_taken_missing] + purities[:, end]
        if start_purities.max() < best_purities[branch + 1, has_taken_missing, end]:  # this branch took them
            has_taken_missing = 0
            start_purities = best_purities[branch, 0] + purities_with_missing[:, end]
        end = int(start_purities.argmax())
        boundaries.append(end)
    return np.array(boundaries[::-1], np.int64)
