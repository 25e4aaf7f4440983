"""Recognizing surrogate splits: a chain of columns, each of which decides unless its value is missing."""

from collections.abc import Mapping
from typing import NamedTuple

from dtviewer.model.importers.imported_model import NO_COLUMN, ImportedSurrogate
from dtviewer.model.importers.pmml.domains import MISSING_CELL, Domain, iterate_cells
from dtviewer.model.importers.pmml.nodes import SourceNode
from dtviewer.model.importers.pmml.partitions import Action, Partition, Partitioner, Region
from dtviewer.model.kernels.codes import NO_BRANCH
from dtviewer.model.tree.surrogates import NEXT_SURROGATE


class SurrogateChain(NamedTuple):
    """The surrogates of a split, and the branch of a row that none of them decides."""

    splits: tuple[ImportedSurrogate, ...]
    default_branch: int


def find_surrogate_region(partition: Partition) -> Region | None:
    """Return the region of missing values if other columns are tested for it, and for no other region."""
    undecided_regions = [region for region in partition.regions if region.action is Action.TEST_CHILD]
    if len(undecided_regions) != 1 or not _is_missing_region(undecided_regions[0], partition):
        return None
    return undecided_regions[0]


def _is_missing_region(region: Region, partition: Partition) -> bool:
    """Return whether `region` has the missing value, and besides it only categories."""
    if partition.domain.upper_bounds:
        return region.mask == MISSING_CELL
    return bool(region.mask & MISSING_CELL)


def read_surrogate_chain(
    node: SourceNode,
    start_index: int,
    domains: Mapping[int, Domain],
    partitioner: Partitioner,
    branches_by_child: Mapping[int, int],
) -> SurrogateChain | None:
    """Return how the children from `start_index` on route the rows in `domains`, or None if that is not a chain."""
    domains = dict(domains)
    splits = []
    while True:
        partition = partitioner.partition_column(node, start_index, domains)
        branches = [_select_branch(region, partition, branches_by_child) for region in partition.regions]
        cell_branches = {}
        for region, branch in zip(partition.regions, branches, strict=True):
            if branch is None:
                return None
            cell_branches.update(dict.fromkeys(iterate_cells(region.mask), branch))
        if len(partition.regions) > 1:
            splits.append(_build_surrogate(partition, cell_branches))
        if NEXT_SURROGATE not in branches:
            # The first cell is the missing value, if a row can have one here.
            return SurrogateChain(tuple(splits), cell_branches[min(cell_branches)])
        region = partition.regions[branches.index(NEXT_SURROGATE)]
        start_index = region.child_index
        if partition.column_index != NO_COLUMN:
            domains[partition.column_index] = partition.domain.restrict(region.mask)


def _select_branch(region: Region, partition: Partition, branches_by_child: Mapping[int, int]) -> int | None:
    """Return a surrogate's branch for `region`, or None if it has no such branch."""
    if region.action is Action.ENTER_CHILD:
        return branches_by_child.get(region.child_index)
    if region.stops:
        return NO_BRANCH
    is_passed_on = len(partition.regions) == 1 or _is_missing_region(region, partition)
    return NEXT_SURROGATE if region.action is Action.TEST_CHILD and is_passed_on else None


def _build_surrogate(partition: Partition, cell_branches: Mapping[int, int]) -> ImportedSurrogate:
    branches = tuple(cell_branches.get(cell, NEXT_SURROGATE) for cell in range(1, partition.cell_count))
    return ImportedSurrogate(partition.column_index, partition.domain.upper_bounds[:-1], branches)
