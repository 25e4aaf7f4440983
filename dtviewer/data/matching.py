"""Matching another table's category labels and column headers to known ones."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from dtviewer.data.inference.booleans import parse_boolean
from dtviewer.data.inference.categories import fold_text

_SEPARATORS_TO_SPACES = str.maketrans("_.", "  ")


class NameMatcher:
    """Finds a name among `names`: exactly, or else ignoring letter case and spacing if only one name then matches."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    @cached_property
    def exact_indices(self) -> dict[str, int]:
        """The index of each name, by its exact spelling."""
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def _folded_indices(self) -> dict[str, int | None]:
        """The index of each folded name, or None where several names fold to the same key."""
        indices: dict[str, int | None] = {}
        for index, name in enumerate(self.names):
            key = fold_text(name)
            indices[key] = None if key in indices else index
        return indices

    def find_index(self, name: str) -> int | None:
        """Return the index in `names` that `name` matches, or None if there is no unique match."""
        if name in self.exact_indices:
            return self.exact_indices[name]
        return self.find_folded_index(name)

    def find_folded_index(self, name: str) -> int | None:
        """Return the index of the only name that differs from `name` at most in letter case and spacing, or None."""
        return self._folded_indices.get(fold_text(name))

    def find_name(self, name: str) -> str | None:
        """Return the known spelling of `name`, or None if there is no unique match."""
        index = self.find_index(name)
        return None if index is None else self.names[index]


class HeaderMatcher(NameMatcher):
    """Matches column names. LightGBM writes their spaces as underscores, and R as full stops, so those match too."""

    @cached_property
    def _word_matcher(self) -> NameMatcher:
        return NameMatcher([name.translate(_SEPARATORS_TO_SPACES) for name in self.names])

    def find_index(self, name: str) -> int | None:
        """Return the index in `names` that `name` matches, or None if there is no unique match."""
        index = super().find_index(name)
        if index is not None:
            return index
        return self._word_matcher.find_folded_index(name.translate(_SEPARATORS_TO_SPACES))


class LabelMatcher(NameMatcher):
    """Matches category labels. Two labels that mean true and false also match every other boolean spelling."""

    @cached_property
    def boolean_indices(self) -> dict[bool, int]:
        """The index of each truth value. It is empty unless the labels are exactly one true and one false."""
        if len(self.names) != 2:
            return {}
        truth_values = [parse_boolean(fold_text(label)) for label in self.names]
        if set(truth_values) != {True, False}:
            return {}
        return {bool(value): index for index, value in enumerate(truth_values)}

    def find_index(self, name: str) -> int | None:
        """Return the index of the label that `name` matches, or None if it is an unseen value."""
        index = super().find_index(name)
        if index is not None or not self.boolean_indices:
            return index
        truth_value = parse_boolean(fold_text(name))
        return None if truth_value is None else self.boolean_indices[truth_value]


class StrictLabelMatcher(LabelMatcher):
    """Matches labels as another program's model does, for which any other spelling is an unseen value.

    Our readers remove the spaces around a cell, so a label also matches without its own.
    """

    @cached_property
    def _stripped_indices(self) -> dict[str, int]:
        return {name.strip(): index for index, name in enumerate(self.names)} | self.exact_indices

    def find_index(self, name: str) -> int | None:
        """Return the index of the label that `name` matches, or None if it is an unseen value."""
        return self._stripped_indices.get(name)


def list_anchor_labels(labels: Sequence[str]) -> tuple[str, ...]:
    """Return those of a column's `labels` that a matcher of any others must also have, to match as one of all would.

    They are the labels that differ from another only in letter case or spacing, and those that spell a boolean.
    """
    keys = list(map(fold_text, labels))
    key_counts = Counter(keys)
    anchors = [
        label for label, key in zip(labels, keys, strict=True) if key_counts[key] > 1 or parse_boolean(key) is not None
    ]
    if len(labels) > len(anchors) and LabelMatcher(anchors).boolean_indices:  # a third label makes it no boolean
        anchors.append(next(label for label in labels if label not in anchors))
    return tuple(anchors)
