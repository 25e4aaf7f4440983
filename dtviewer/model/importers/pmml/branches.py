"""Laying out the regions of a column as the branches of one split."""

from itertools import groupby
from math import floor, isinf
from typing import NamedTuple

from dtviewer.model.importers.imported_model import ImportedSplit
from dtviewer.model.importers.pmml.domains import MISSING_CELL, Domain, iterate_cells
from dtviewer.model.importers.pmml.partitions import Action, Partition, Region
from dtviewer.model.kernels.codes import NO_BRANCH


class BranchPolicy(NamedTuple):
    """What decides whether the rows that stop at a node get a leaf."""

    has_score: bool  # the node has one, so it can be a leaf
    is_compacted: bool  # its score is that of a last leaf, which the document omits
    is_integer_column: bool


def list_branches(partition: Partition, regions: list[Region], policy: BranchPolicy) -> list[Region]:
    """Return a region for each branch of the split. The cells of `regions` that are in none stop at the node.

    A region whose intervals are not adjacent has several branches. With fewer than two, there is no split.
    """
    if partition.domain.upper_bounds:
        branches = _list_interval_branches(partition.domain, regions, policy)
    else:
        branches = _list_category_branches(partition, regions, policy)
    if len(branches) < 2 and policy.has_score:
        branch_mask = branches[0].mask if branches else 0
        stopped_mask = sum(region.mask for region in regions if region.stops) & ~branch_mask
        if stopped_mask:
            branches.append(Region(stopped_mask, Action.RETURN_SCORE))
    if not partition.domain.upper_bounds:
        category_mask = _get_category_mask(partition)
        branches.sort(key=lambda branch: not branch.mask & category_mask)  # one that no category takes comes last
    return branches


def _get_category_mask(partition: Partition) -> int:
    """Return the cells of a categorical column without those of the missing value and of unseen values."""
    return (1 << (partition.cell_count - 1)) - 1 - MISSING_CELL


def _list_category_branches(partition: Partition, regions: list[Region], policy: BranchPolicy) -> list[Region]:
    branches = []
    for region in regions:
        is_omitted_leaf = policy.is_compacted and region.action is Action.RETURN_SCORE
        if not region.stops or (is_omitted_leaf and region.mask & _get_category_mask(partition)):
            branches.append(region)
    return branches


def _list_interval_branches(domain: Domain, regions: list[Region], policy: BranchPolicy) -> list[Region]:
    """Return the branches in ascending order, and then any that only the missing value takes."""
    regions_by_cell = {cell: region for region in regions for cell in iterate_cells(region.mask)}
    missing_region = regions_by_cell.pop(0, None)
    # An interval cannot stop at a split. It gets a leaf, unless it needs no prediction and can join a neighbour.
    cells = [
        cell
        for cell, region in sorted(regions_by_cell.items())
        if not region.stops or (policy.has_score and _has_values(domain, cell, policy))
    ]
    branches = []
    for region, adjacent_cells in groupby(cells, regions_by_cell.__getitem__):
        mask = sum(1 << cell for cell in adjacent_cells)
        if region is missing_region:
            mask |= MISSING_CELL
            missing_region = None
        branches.append(region._replace(mask=mask))
    if missing_region and not missing_region.stops:
        branches.append(missing_region._replace(mask=MISSING_CELL))
    return branches


def _has_values(domain: Domain, cell: int, policy: BranchPolicy) -> bool:
    """Return whether the column's type has a value in the interval `cell`, unlike integers between ≤ 3 and ≥ 4."""
    _, lower_bound, (upper_bound,) = domain.restrict(1 << cell)
    return not policy.is_integer_column or isinf(lower_bound) or floor(lower_bound) < floor(upper_bound)


def build_split(partition: Partition, branches: list[Region]) -> ImportedSplit:
    """Return the split that sends each value, other than a missing one, to its branch among `branches`."""
    upper_bounds = partition.domain.upper_bounds
    if upper_bounds:
        masks = [branch.mask for branch in branches if branch.mask != MISSING_CELL]
        return ImportedSplit(thresholds=tuple(upper_bounds[mask.bit_length() - 2] for mask in masks[:-1]))
    cell_branches = [NO_BRANCH] * partition.cell_count
    for branch_index, branch in enumerate(branches):
        for cell in iterate_cells(branch.mask):
            cell_branches[cell] = branch_index
    return ImportedSplit(category_branches=tuple(cell_branches[1:-1]), unseen_branch=cell_branches[-1])
