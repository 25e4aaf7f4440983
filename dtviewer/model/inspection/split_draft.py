"""A manual split while it is being edited. Every branch of a draft has rows."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from dtviewer.data.condition import NodePath
from dtviewer.data.encoding.column import Floats
from dtviewer.model.config import SEPARATE_BRANCH, ManualEdit, MissingBranch
from dtviewer.model.inspection.split_profile import SplitOutcome, SplitProfile
from dtviewer.model.kernels import codes
from dtviewer.model.training.manual_splits import group_ordered_labels
from dtviewer.model.tree.split import Split


@dataclass(frozen=True)
class SplitDraft:
    """A split of the rows of `profile`, by any `groups` or else by `thresholds`. It may have a single branch."""

    profile: SplitProfile
    thresholds: tuple[float, ...] = ()  # ascending; for ordered categories, the last code of each lower branch
    groups: tuple[tuple[int, ...], ...] = ()  # every category at the node is in exactly one
    missing_branch: MissingBranch = None

    @classmethod
    def from_split(cls, profile: SplitProfile, split: Split | None) -> Self:
        """Return the draft that divides the rows of `profile` as `split` does. None gives a single branch."""
        column = profile.column
        groups = tuple(filter(None, split.groups)) if split else ()
        if column.is_ordered and all(max(lower) < min(upper) for lower, upper in pairwise(groups)):
            upper_codes = split.ordinal_thresholds[: len(groups) - 1] if split else ()
            upper_codes = upper_codes or tuple(max(group) for group in groups[:-1])
            draft = cls(profile, thresholds=tuple(float(int(code)) for code in upper_codes))
        elif column.is_categorical:
            draft = cls(profile, groups=groups or (tuple(profile.values.astype(np.int64).tolist()),))
        else:
            draft = cls(profile, thresholds=split.thresholds if split else ())
        if split is None or not profile.has_missing or split.missing_branch == codes.ALL_BRANCHES:
            return draft
        if split.separates_missing:
            is_automatic = draft.branch_count > 1 and draft.outcome.missing_branch == draft.branch_count
            return draft if is_automatic else replace(draft, missing_branch=SEPARATE_BRANCH)
        is_automatic = draft.outcome.missing_branch == split.missing_branch
        return draft if is_automatic else replace(draft, missing_branch=split.missing_branch)

    @property
    def branch_count(self) -> int:
        """The number of branches, without one for missing values alone."""
        return len(self.groups) or len(self.thresholds) + 1

    @cached_property
    def value_totals(self) -> Floats:
        """The totals of each branch's non-missing values, shape (branch_count, 1 + sum_count)."""
        if self.groups:
            return np.array([self.profile.category_totals[list(group)].sum(axis=0) for group in self.groups])
        return self.profile.compute_interval_totals(self.thresholds)

    @cached_property
    def outcome(self) -> SplitOutcome:
        """The totals of the branches and the gain."""
        return self.profile.compute_outcome(self.value_totals, self.missing_branch)

    @property
    def is_split(self) -> bool:
        """Whether the rows take at least two branches."""
        return len(self.outcome.branch_totals) > 1

    @property
    def meets_min_leaf(self) -> bool:
        """Whether each branch has the minimum leaf size. One for missing values alone is exempt."""
        takes_missing = self.outcome.missing_branch in range(self.branch_count)
        totals = self.outcome.branch_totals if takes_missing else self.value_totals
        return bool(totals[:, 0].min() >= self.profile.min_leaf - codes.WEIGHT_TOLERANCE)

    def to_split(self) -> Split:
        """Return the split, for its labels. The draft must be one."""
        profile = self.profile
        split = Split(
            profile.column,
            profile.attribute,
            codes.THRESHOLD,
            missing_branch=self.outcome.missing_branch,
            has_missing=profile.has_missing or isinstance(self.missing_branch, int),
        )
        if self.branch_count == 1:
            return replace(split, split_type=codes.PRESENCE)
        if not profile.column.is_categorical:
            return replace(split, thresholds=self.thresholds)
        ordered_groups = np.split(profile.values.astype(np.int64), profile.count_lower_values(self.thresholds))
        groups = self.groups or tuple(tuple(group.tolist()) for group in ordered_groups)
        return replace(split, split_type=codes.GROUPS, groups=groups)

    def to_manual_edit(self, path: NodePath) -> ManualEdit:
        """Return the edit that makes this split at `path`. The draft must be a split."""
        column = self.profile.column
        edit = ManualEdit(path, "split", column.name, missing_branch=self.missing_branch)
        if self.branch_count == 1:
            return replace(edit, missing_branch=SEPARATE_BRANCH)
        if self.groups:
            return replace(edit, groups=tuple(tuple(column.labels[code] for code in group) for group in self.groups))
        if column.is_ordered:
            return replace(edit, groups=group_ordered_labels(column, self.thresholds))
        return replace(edit, thresholds=self.thresholds)

    def add_threshold(self, threshold: float) -> Self | None:
        """Return the draft with `threshold` added, or None if that leaves a branch empty."""
        index = bisect_left(self.thresholds, threshold)
        thresholds = (*self.thresholds[:index], threshold, *self.thresholds[index:])
        if self.profile.has_empty_interval(thresholds):
            return None
        missing_branch = self.missing_branch
        if isinstance(missing_branch, int) and missing_branch > index:
            missing_branch += 1
        return replace(self, thresholds=thresholds, missing_branch=missing_branch)

    def remove_threshold(self, index: int) -> Self:
        """Return the draft with the two branches at the threshold `index` merged."""
        missing_branch = self.missing_branch
        if isinstance(missing_branch, int) and missing_branch > index:
            missing_branch -= 1
        thresholds = self.thresholds[:index] + self.thresholds[index + 1 :]
        return replace(self, thresholds=thresholds, missing_branch=missing_branch)

    def replace_threshold(self, index: int, threshold: float) -> Self | None:
        """Return the draft with `threshold` in place of that at `index`, or None if that leaves a branch empty."""
        thresholds = tuple(sorted((*self.thresholds[:index], threshold, *self.thresholds[index + 1 :])))
        return None if self.profile.has_empty_interval(thresholds) else replace(self, thresholds=thresholds)

    def move_threshold(self, index: int, threshold: float) -> Self:
        """Return the draft with the threshold at `index` as near to `threshold` as its two branches keep some rows."""
        profile = self.profile
        boundaries = [0, *profile.count_lower_values(self.thresholds).tolist(), len(profile.values)]
        lower_value_count = int(profile.count_lower_values((threshold,))[0])
        allowed_count = min(max(lower_value_count, boundaries[index] + 1), boundaries[index + 2] - 1)
        if allowed_count != lower_value_count:
            threshold = profile.choose_threshold(allowed_count)
        return replace(self, thresholds=(*self.thresholds[:index], threshold, *self.thresholds[index + 1 :]))

    def move_categories(self, moved_codes: Collection[int], branch: int) -> Self:
        """Return the draft with `moved_codes` in `branch` and no empty branch. `branch_count` is a new one."""
        moved_set = set(moved_codes)
        groups = [set(group) - moved_set for group in (*self.groups, ())]
        groups[branch] |= moved_set
        kept_branches = [index for index, group in enumerate(groups) if group]
        missing_branch = self.missing_branch
        if isinstance(missing_branch, int):
            missing_branch = kept_branches.index(missing_branch if groups[missing_branch] else branch)
        kept_groups = tuple(tuple(sorted(groups[index])) for index in kept_branches)
        return replace(self, groups=kept_groups, missing_branch=missing_branch)
