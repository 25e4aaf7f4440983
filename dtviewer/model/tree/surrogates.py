"""Surrogate splits, which route a row by other attributes when it lacks the one that a node tests."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask

NEXT_SURROGATE = -3  # as a branch: the surrogate treats the value as missing
NO_SURROGATE = -1  # as the index of the deciding surrogate: the row takes the default branch


class SurrogateSplit(NamedTuple):
    """A test of another attribute. A branch is a child's index, NO_BRANCH or NEXT_SURROGATE."""

    attribute: int
    thresholds: tuple[float, ...]  # ascending; a value equal to one is in the lower interval
    # By interval. For a categorical attribute, by code, and then for UNSEEN_CODE, which is the index -1.
    branches: tuple[int, ...]
    is_categorical: bool

    def select_branches(self, attribute_values: Floats) -> Ints:
        """Return the branch of each of the encoded `attribute_values`; NEXT_SURROGATE for a missing one."""
        if self.is_categorical:
            indices = np.nan_to_num(attribute_values).astype(np.int64)
        else:
            indices = np.searchsorted(self.thresholds, attribute_values)
        return np.where(np.isnan(attribute_values), NEXT_SURROGATE, np.array(self.branches)[indices])


class SurrogateChoices(NamedTuple):
    """How surrogates routed some rows, as arrays by row."""

    branches: Ints  # a child's index, or NO_BRANCH
    surrogate_indices: Ints  # of the surrogate that decided, or NO_SURROGATE


@dataclass(frozen=True, kw_only=True)
class NodeSurrogates:
    """The surrogates of one node. Its own split stops the rows that they apply to, as its missing branch is NO_BRANCH.

    Only an imported single tree has them.
    """

    attribute: int  # that the node's own split tests
    missing_codes: tuple[int, ...]  # its categories that count as missing, which may include UNSEEN_CODE
    splits: tuple[SurrogateSplit, ...]  # in the order in which they are tried
    default_branch: int  # of a row that none of them decides: a child's index, or NO_BRANCH

    def is_missing(self, attribute_values: Floats) -> Mask:
        """Return whether the surrogates apply to each of the encoded values of the node's own attribute."""
        return np.isnan(attribute_values) | np.isin(attribute_values, self.missing_codes)

    def select_branches(self, values: Floats, rows: Ints) -> SurrogateChoices:
        """Return how the surrogates route `rows`, which they all apply to. `values` is indexed by [attribute, row]."""
        choices = SurrogateChoices(np.full(len(rows), self.default_branch), np.full(len(rows), NO_SURROGATE))
        pending_indices = np.arange(len(rows))
        for surrogate_index, split in enumerate(self.splits):
            branches = split.select_branches(values[split.attribute, rows[pending_indices]])
            is_decided = branches != NEXT_SURROGATE
            choices.branches[pending_indices[is_decided]] = branches[is_decided]
            choices.surrogate_indices[pending_indices[is_decided]] = surrogate_index
            pending_indices = pending_indices[~is_decided]
        return choices
