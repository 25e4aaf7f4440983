"""Converting a tree to plain data and JSON. Nothing here recurses, as a tree can be thousands of levels deep."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from dtviewer.data.encoding.column import Floats
from dtviewer.data.source_table import ColumnType
from dtviewer.model.tree.tree import Tree


def serialize_nodes(
    tree: Tree, format_branch: Callable[[Tree, int], str], added_scores: Floats | None = None
) -> list[dict[str, Any]]:
    """Return a dictionary for each node, without its children. `format_branch` labels the branch into a node.

    `added_scores` has what each node of a tree of residuals adds to the score, and is None for any other tree.
    """
    class_values = tree.target.original_values
    nodes: list[dict[str, Any]] = []
    weights = tree.nodes["weight"].tolist()
    for node, (prediction, weight) in enumerate(zip(tree.predictions.tolist(), weights, strict=True)):
        node_fields: dict[str, Any] = {"branch": format_branch(tree, node)} if node else {}
        node_fields["prediction"] = prediction if class_values is None else class_values[int(prediction)]
        node_fields["weight"] = weight
        if added_scores is not None:
            node_fields["score"] = added_scores.item(node)
        if not tree.is_leaf[node]:
            split = tree.get_split(node)
            node_fields["attribute"] = split.column.name
            thresholds: list[str] | list[float]
            if split.column.column_type is ColumnType.DATE:
                thresholds = [split.column.format_value(value) for value in split.thresholds]
            else:
                thresholds = list(split.thresholds)
            if len(thresholds) == 1:
                node_fields["threshold"] = thresholds[0]
            elif thresholds:
                node_fields["thresholds"] = thresholds
            if test_result := tree.get_test_result(node):
                statistic, log_p_value = test_result
                node_fields["statistic"] = min(statistic, sys.float_info.max)  # JSON has no infinity
                node_fields["p_value"] = math.exp(log_p_value)
        nodes.append(node_fields)
    return nodes


def serialize_tree(
    tree: Tree, format_branch: Callable[[Tree, int], str], added_scores: Floats | None = None
) -> dict[str, Any]:
    """Return the root's dictionary, with each split's child nodes nested under "children"."""
    nodes = serialize_nodes(tree, format_branch, added_scores)
    for node, node_fields in enumerate(nodes):
        if children := tree.get_children(node):
            node_fields["children"] = nodes[children.start : children.stop]
    return nodes[0]


def iter_json_chunks(root: dict[str, Any]) -> Iterator[str]:
    """Yield the text of `json.dumps(root)` in chunks."""
    pending: list[dict[str, Any] | str] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
            continue
        text = json.dumps({name: value for name, value in item.items() if name != "children"}, default=str)
        if "children" not in item:
            yield text
            continue
        yield f'{text[:-1]}, "children": ['
        pending.append("]}")
        separated_children = [part for child in reversed(item["children"]) for part in (child, ", ")]
        pending.extend(separated_children[:-1])
