"""Converting a TreeModel's nodes, whose children each have a predicate, to nodes that each split one column."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isclose, nan
from typing import NamedTuple

from dtviewer.formatting import quote_text
from dtviewer.model.importers.imported_model import NO_COLUMN, ImportedNodeSurrogates, ImportedSplit
from dtviewer.model.importers.limits import MAX_DEPTH, check_limit
from dtviewer.model.importers.pmml.branches import BranchPolicy, build_split, list_branches
from dtviewer.model.importers.pmml.data_dictionary import DataColumn
from dtviewer.model.importers.pmml.domains import MISSING_CELL, Domain, iterate_cells
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError
from dtviewer.model.importers.pmml.nodes import SourceNode
from dtviewer.model.importers.pmml.partitions import Action, Partition, Partitioner, Region, Strategies
from dtviewer.model.importers.pmml.predicates import ALWAYS_TRUE, evaluate_predicate
from dtviewer.model.importers.pmml.surrogate_chains import find_surrogate_region, read_surrogate_chain
from dtviewer.model.importers.pmml.values import DataType
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH

# A predicate on several columns repeats subtrees, which can make a tree exponentially larger.
_MAX_GROWTH_FACTOR = 4
_MAX_ADDED_NODES = 2_000
_COUNT_TOLERANCE = 1e-6


class _Position(NamedTuple):
    """A point in the evaluation of the source tree."""

    node: SourceNode
    child_index: int | None  # of the next child to test; None if the row stops at `node`
    domains: Mapping[int, Domain]  # by column, the values that can get here
    depth: int = 0  # in the converted tree
    has_all_records: bool = True  # every training record of `node` gets here


@dataclass(eq=False, kw_only=True, slots=True)
class ConvertedNode:
    """A node of the converted tree. Its fields are as in `ImportedTree`."""

    source: SourceNode | None  # that has its values; None means the weighted mean of its children's
    weight: float
    child_count: int = 0
    column_index: int = NO_COLUMN
    split: ImportedSplit | None = None
    missing_branch: int = NO_BRANCH


@dataclass(eq=False)
class ConvertedTree:
    """A converted tree. Its nodes are in breadth-first order."""

    nodes: list[ConvertedNode] = field(default_factory=list)
    surrogates: list[ImportedNodeSurrogates] = field(default_factory=list)
    repeats_nodes: bool = False  # so the document's record counts do not apply
    can_return_null: bool = False


class TreeConverter:
    """Converts one tree, breadth first."""

    def __init__(
        self,
        source_nodes: list[SourceNode],
        strategies: Strategies,
        columns: list[DataColumn],
        *,
        allows_surrogates: bool,
        is_from_jpmml: bool,
    ) -> None:
        """Without `allows_surrogates`, a surrogate becomes a split in a branch for missing values."""
        self._root = source_nodes[0]
        self._partitioner = Partitioner(source_nodes, strategies)
        self._columns = columns
        self._allows_surrogates = allows_surrogates and not strategies.divides_rows
        self._max_node_count = _MAX_GROWTH_FACTOR * len(source_nodes) + _MAX_ADDED_NODES
        self._is_compacted = strategies.returns_last_prediction and (
            is_from_jpmml or any(map(_shows_compaction, source_nodes))
        )
        self._positions: list[_Position] = []
        self._entered_nodes: set[SourceNode] = set()
        self._nodes_with_leaf: set[SourceNode] = set()
        self._tree = ConvertedTree()

    def convert(self) -> ConvertedTree:
        """Return the converted tree. Raise `Error` if it cannot be exact."""
        self._positions.append(_Position(self._root, 0, {}))
        for position in self._positions:  # it grows during the loop
            check_limit(position.depth, MAX_DEPTH, "or more levels")
            if len(self._positions) > self._max_node_count:
                raise UnsupportedPmmlError("too many conditions on several columns, or an ensemble with surrogates")
            self._tree.nodes.append(self._convert_position(position))
        return self._tree

    def _convert_position(self, position: _Position) -> ConvertedNode:
        """Return the first split or leaf from `position` on. A test that all rows pass alike makes no node."""
        while position.node.children and position.child_index is not None:
            partition = self._partitioner.partition_column(position.node, position.child_index, position.domains)
            if any(region.action is Action.RETURN_NULL for region in partition.regions):
                self._tree.can_return_null = True
            if split_node := self._convert_with_surrogates(position, partition):
                return split_node
            regions = [region for region in partition.regions if region.action is not Action.DIVIDE]
            branches = self._list_branches(position, partition, regions)
            if len(regions) < len(partition.regions):
                return self._convert_with_division(position, partition, branches)
            if len(branches) > 1:
                return self._add_split(position, partition, branches)
            if not (branches or position.node.values):
                raise UnsupportedPmmlError("a node that has no score and no child that a row can reach")
            region = branches[0] if branches else partition.regions[0]
            next_position = self._follow_region(position, partition, region)
            position = next_position._replace(depth=position.depth)
        return self._build_leaf(position)

    def _list_branches(self, position: _Position, partition: Partition, regions: list[Region]) -> list[Region]:
        if len(regions) == 1 and regions[0].mask == partition.domain.mask:
            return [] if regions[0].stops else regions
        policy = BranchPolicy(
            has_score=bool(position.node.values),
            is_compacted=self._omits_last_leaf(position.node),
            is_integer_column=self._columns[partition.column_index].data_type is DataType.INTEGER,
        )
        return list_branches(partition, regions, policy)

    def _omits_last_leaf(self, node: SourceNode) -> bool:
        """Return whether the score and the counts of `node` are those of the rows that match none of its children.

        JPMML's converters shorten a tree in that way.
        """
        if not self._is_compacted or node.children[-1].predicate == ALWAYS_TRUE:
            return False
        is_total = isclose(node.record_count, node.child_record_count, rel_tol=_COUNT_TOLERANCE)
        return not (is_total and _has_complementary_children(node))

    def _follow_region(self, position: _Position, partition: Partition, region: Region) -> _Position:
        domains = {**position.domains, partition.column_index: partition.domain.restrict(region.mask)}
        depth = position.depth + 1
        if region.action is not Action.ENTER_CHILD:
            child_index = None if region.stops else region.child_index
            return _Position(position.node, child_index, domains, depth, has_all_records=False)
        child = position.node.children[region.child_index]
        if child in self._entered_nodes:
            self._tree.repeats_nodes = True
        self._entered_nodes.add(child)
        return _Position(child, 0, domains, depth)

    def _build_leaf(self, position: _Position) -> ConvertedNode:
        node = position.node
        weight = node.record_count
        if node in self._nodes_with_leaf:
            weight = 0.0
        elif node.children and not self._omits_last_leaf(node):
            weight = max(weight - node.child_record_count, 0.0)
        self._nodes_with_leaf.add(node)
        return ConvertedNode(source=node, weight=weight)

    def _add_split(
        self, position: _Position, partition: Partition, branches: list[Region], shared_mask: int = 0
    ) -> ConvertedNode:
        """Return the split into `branches`, and queue its children. The cells in `shared_mask` can reach them all."""
        for branch in branches:
            reachable_region = branch._replace(mask=branch.mask | shared_mask)
            self._positions.append(self._follow_region(position, partition, reachable_region))
        node = position.node
        branch_mask = sum(branch.mask for branch in branches)
        score_mask = sum(region.mask for region in partition.regions if region.action is Action.RETURN_SCORE)
        is_total = not self._omits_last_leaf(node)
        needs_score = is_total or bool(score_mask & ~branch_mask) or bool(shared_mask)
        missing_branches = (index for index, branch in enumerate(branches) if branch.mask & MISSING_CELL)
        return ConvertedNode(
            source=node if node.values and needs_score else None,
            weight=node.record_count if is_total and position.has_all_records else nan,
            child_count=len(branches),
            column_index=partition.column_index,
            split=build_split(partition, branches),
            missing_branch=next(missing_branches, NO_BRANCH),
        )

    def _convert_with_surrogates(self, position: _Position, partition: Partition) -> ConvertedNode | None:
        """Return the split at `position` if it has surrogates, and None otherwise."""
        if not self._allows_surrogates or len(partition.regions) < 3:
            return None
        missing_region = find_surrogate_region(partition)
        if missing_region is None:
            return None
        regions = [region for region in partition.regions if region is not missing_region]
        branches = self._list_branches(position, partition, regions)
        branches_by_child = {branch.child_index: index for index, branch in enumerate(branches) if not branch.stops}
        domains = self._follow_region(position, partition, missing_region).domains
        chain = read_surrogate_chain(
            position.node, missing_region.child_index, domains, self._partitioner, branches_by_child
        )
        if chain is None or len(branches) < 2:
            return None
        missing_codes = tuple(cell - 1 for cell in iterate_cells(missing_region.mask & ~MISSING_CELL))
        node_index = len(self._tree.nodes)
        self._tree.surrogates.append(
            ImportedNodeSurrogates(node_index, chain.splits, chain.default_branch, missing_codes)
        )
        return self._add_split(position, partition, branches, missing_region.mask)

    def _convert_with_division(
        self, position: _Position, partition: Partition, branches: list[Region]
    ) -> ConvertedNode:
        """Return the split at `position`, which divides a row with a missing value among all its children."""
        children = position.node.children
        divided_mask = sum(region.mask for region in partition.regions if region.action is Action.DIVIDE)
        entered_indices = sorted(branch.child_index for branch in branches if branch.action is Action.ENTER_CHILD)
        has_branch_per_child = len(branches) == len(children) > 1 and entered_indices == list(range(len(children)))
        results = (
            evaluate_predicate(child.predicate, partition.column_index, partition.domain, position.domains)
            for child in children
        )
        can_enter_every_child = all((result.true | result.unknown) & MISSING_CELL for result in results)
        if divided_mask != MISSING_CELL or not has_branch_per_child or not can_enter_every_child:
            name = self._columns[partition.column_index].name
            raise UnsupportedPmmlError(f"weightedConfidence at a split on {quote_text(name)} that is not a plain one")
        split_node = self._add_split(position, partition, branches, MISSING_CELL)
        split_node.missing_branch = ALL_BRANCHES
        split_node.weight = nan  # the fractions must sum to 1
        return split_node


def _shows_compaction(node: SourceNode) -> bool:
    """Return whether `node` has a single child, or fewer records than its children."""
    return len(node.children) == 1 or node.record_count < node.child_record_count * (1 - _COUNT_TOLERANCE)


def _has_complementary_children(node: SourceNode) -> bool:
    """Return whether `node` has several children, and the first and the last test the same column first."""
    first_tests = node.children[0].tests
    last_tests = node.children[-1].tests
    if len(node.children) < 2 or not (first_tests and last_tests):
        return False
    return first_tests[0].column_index == last_tests[0].column_index
