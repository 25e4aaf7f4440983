"""The natural order of a target's classes. The window imports this module before numpy has loaded."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dtviewer.data.encoding.column import Column

_NUMBER_PATTERN = re.compile(r"[-+]?\d+(\.\d+)?")


@lru_cache(maxsize=8)
def compute_class_ranks(target: "Column") -> tuple[int, ...] | None:
    """Return the rank of each class by code, or None if the classes have no order.

    They have one if `target` is ordered, or if there are more than two and every label is a number.
    """
    labels = target.labels
    codes = range(len(labels))
    if target.is_ordered:
        return tuple(codes)
    if len(labels) <= 2 or not all(map(_NUMBER_PATTERN.fullmatch, labels)):
        return None
    sorted_codes = sorted(codes, key=lambda code: float(labels[code]))
    return tuple(sorted(codes, key=sorted_codes.__getitem__))
