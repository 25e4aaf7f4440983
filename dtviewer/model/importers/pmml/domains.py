"""The values of one column that can reach a node, divided into cells that the node's tests do not tell apart.

A set of cells is a bit mask. Bit 0 is the missing value. The next bits are a numeric column's intervals in ascending
order, or a categorical column's categories and then its unseen values.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from dtviewer.model.importers.thresholds import MAX_NUMBER

MISSING_CELL = 1


class Domain(NamedTuple):
    """The reachable cells of a column."""

    mask: int
    lower_bound: float = -inf  # of the first interval, which excludes it
    upper_bounds: tuple[float, ...] = ()  # of each interval, which includes it; empty for a categorical column

    def divide_intervals(self, thresholds: Iterable[float]) -> "Domain":
        """Return the domain, which must have at most one interval, with that interval divided at `thresholds`."""
        if not self.upper_bounds or self.mask == MISSING_CELL:
            return self
        upper_bound = self.upper_bounds[0]
        inner_bounds = sorted({threshold for threshold in thresholds if self.lower_bound < threshold < upper_bound})
        interval_mask = (1 << (len(inner_bounds) + 2)) - 2
        return Domain(interval_mask | self.mask, self.lower_bound, (*inner_bounds, upper_bound))

    def select_intervals_up_to(self, threshold: float) -> int:
        """Return the mask of the intervals whose numbers are all at most `threshold`."""
        return (2 << bisect_right(self.upper_bounds, threshold)) - 2

    def restrict(self, mask: int) -> "Domain":
        """Return the domain of the cells in `mask`. Its intervals must be adjacent, and they become one."""
        interval_mask = mask & ~MISSING_CELL
        if not self.upper_bounds:
            return Domain(mask)
        if not interval_mask:
            return Domain(MISSING_CELL, upper_bounds=(MAX_NUMBER,))
        first_cell = next(iterate_cells(interval_mask))
        lower_bound = self.upper_bounds[first_cell - 2] if first_cell > 1 else self.lower_bound
        upper_bound = self.upper_bounds[interval_mask.bit_length() - 2]
        return Domain(0b10 | (mask & MISSING_CELL), lower_bound, (upper_bound,))


ALL_NUMBERS = Domain(0b11, upper_bounds=(MAX_NUMBER,))


def iterate_cells(mask: int) -> Iterator[int]:
    """Return the index of each bit that is set in `mask`, ascending."""
    return (cell for cell, digit in enumerate(reversed(f"{mask:b}")) if digit == "1")
