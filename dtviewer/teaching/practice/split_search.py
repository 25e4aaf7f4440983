"""The thresholds or groupings of one attribute, among which a student must find the best."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.model.kernels.codes import GROUPS, THRESHOLD
from dtviewer.model.tree.split import Split
from dtviewer.progress import Progress
from dtviewer.teaching.practice.arithmetic import parse_number


@dataclass(frozen=True, eq=False)
class SplitSearch:
    """An attribute's binary splits of one node's rows. Thresholds are in ascending order."""

    splits: list[Split]
    gains: list[float]  # of each split
    values: Floats  # the attribute's distinct values at the node, ascending

    @property
    def column(self) -> Column:
        """The attribute."""
        return self.splits[0].column

    @property
    def has_thresholds(self) -> bool:
        """Whether the splits are thresholds, and not groupings."""
        return self.splits[0].split_type == THRESHOLD

    def format_entry(self, split: Split) -> str:
        """Return the text that `find_split` resolves to `split`: its threshold, or its two groups."""
        if self.has_thresholds:
            return self.column.format_value(split.thresholds[0])
        groups = sorted(filter(None, split.groups))
        return " | ".join(", ".join(self.column.display_labels[code] for code in group) for group in groups)

    def find_split(self, text: str) -> Split | None:
        """Return the split that divides the rows as the entry `text` does, or None if there is none."""
        if not self.has_thresholds:
            return next((split for split in self.splits if self.format_entry(split) == text), None)
        lower_count = self._count_lower_values(self._parse_threshold(text))
        return next(
            (split for split in self.splits if self._count_lower_values(split.thresholds[0]) == lower_count), None
        )

    def get_adjacent_values(self, split: Split) -> tuple[float, float]:
        """Return the node's values on either side of the threshold of `split`."""
        lower_count = self._count_lower_values(split.thresholds[0])
        return float(self.values[lower_count - 1]), float(self.values[lower_count])

    def _count_lower_values(self, threshold: float) -> int:
        """Return the number of `values` that take the first branch. NaN counts them all, as no split does."""
        return int(np.searchsorted(self.values, threshold, "right"))

    def _parse_threshold(self, text: str) -> float:
        """Return `text` in the column's encoding, or NaN if it is invalid."""
        text = text.strip().lstrip("≤<= ")
        column = self.column
        if column.column_type is ColumnType.DATE or (column.is_duration and not column.transform):
            try:
                return float(column.encode_series(pd.Series([text], dtype="str"))[0])
            except Error:
                return np.nan
        # A comma is a decimal mark, unless only a thousands separator puts the number among the values.
        for number in map(parse_number, (text, text.replace(",", ""))):
            if number and self.values[0] <= number.value < self.values[-1]:
                return number.value
        return np.nan


def create_split_search(scores: NodeScores, best_split: Split, progress: Progress) -> SplitSearch | None:
    """Return the alternatives to `best_split`, itself included, or None if its attribute splits in only one way."""
    if best_split.split_type not in (THRESHOLD, GROUPS) or best_split.value_branch_count != 2:
        return None
    scored_splits = enumerate_splits(scores, best_split.attribute, progress).scored_splits
    if len(scored_splits) < 2:
        return None
    splits = []
    for scored_split in scored_splits:
        split = scored_split.split
        if split.has_same_partition(best_split):
            split = best_split
        elif not split.has_missing:  # the learner's policy, and not the search, places the missing values
            split = replace(split, missing_branch=best_split.missing_branch, has_missing=best_split.has_missing)
        splits.append(split)
    values = scores.dataset.values[best_split.attribute, scores.weights > 0]
    gains = [scored_split.gain for scored_split in scored_splits]
    return SplitSearch(splits, gains, np.unique(values[~np.isnan(values)]))
