"""Merging the categories of a column into groups."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.matching import LabelMatcher


@dataclass(frozen=True)
class Recoding:
    """The new label of each old label, or None for a missing value. A label that matches none of them is kept.

    Labels are matched as in prediction, so `pairs` also has each of the column's anchor labels, if only unchanged.
    """

    pairs: tuple[tuple[str, str | None], ...] = ()

    @classmethod
    def from_changes(cls, changes: Mapping[str, str | None], anchor_labels: Iterable[str]) -> "Recoding":
        """Return the recoding with `changes`, the new label by old label, that keeps the other `anchor_labels`."""
        unchanged = {label: label for label in anchor_labels if label not in changes}
        return cls((*changes.items(), *unchanged.items()))

    @cached_property
    def matcher(self) -> LabelMatcher:
        """The matcher from other spellings to the old labels."""
        return LabelMatcher([old_label for old_label, _ in self.pairs])

    @cached_property
    def groups(self) -> dict[str | None, list[str]]:
        """The old labels of each new label, apart from those that only keep their own."""
        groups: dict[str | None, list[str]] = {}
        for old_label, new_label in self.pairs:
            groups.setdefault(new_label, []).append(old_label)
        return {new_label: old_labels for new_label, old_labels in groups.items() if old_labels != [new_label]}

    def map_label(self, label: str) -> str | None:
        """Return the new label for `label`, or None if it becomes missing."""
        index = self.matcher.find_index(label)
        return label if index is None else self.pairs[index][1]

    def find_old_label(self, new_label: str) -> str:
        """Return a label that is recoded as `new_label`: itself, unless it is a group's name and also in another."""
        if new_label in self.groups and self.map_label(new_label) != new_label:
            return self.groups[new_label][0]
        return new_label

    def recode_series(self, series: pd.Series, *, has_new_labels: bool = False) -> pd.Series:
        """Return `series` as categories with the new labels. It stays ordered if each group's members are adjacent.

        With `has_new_labels`, a group's name stands for the group, even if it is also an old label.
        """
        codes, values = factorize_series(series)
        old_labels = list(map(format_label, values))
        if has_new_labels:
            old_labels = list(map(self.find_old_label, old_labels))
        new_labels = list(map(self.map_label, old_labels))
        present_labels = [label for label in new_labels if label is not None]
        labels = list(dict.fromkeys(present_labels))
        is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
        was_ordered = is_categorical and bool(series.cat.ordered)
        is_ordered = was_ordered and len(list(groupby(present_labels))) == len(labels)
        has_display_order = is_categorical and old_labels != sorted(old_labels)
        categories = pd.Index(labels if is_ordered or has_display_order else sorted(labels), dtype="str")
        new_codes = np.append(categories.get_indexer(pd.Index(new_labels, dtype="str")), -1)
        recoded = pd.Categorical.from_codes(new_codes[codes], categories, ordered=is_ordered)
        return pd.Series(recoded, series.index, name=series.name)
