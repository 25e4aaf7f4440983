"""Code outside `dtviewer.model` reads a tree through its accessors."""

import ast
from pathlib import Path

import pytest

import dtviewer
from dtviewer.model.kernels.arrays import NODE

PACKAGE_DIRECTORY = Path(dtviewer.__file__).parent
RECORD_ATTRIBUTES = {"routes", "class_weight_entries", "routing_nodes", "arrays"}


def is_raw_access(expression):
    """Return whether `expression` reads a tree's arrays, or a field of its node records."""
    if isinstance(expression, ast.Attribute):
        owner = ast.unparse(expression.value)
        if expression.attr == "nodes":  # graphs, scenes and segments have `nodes` too
            return owner.endswith(("tree", "stump")) or ".get_tree(" in owner
        return expression.attr in RECORD_ATTRIBUTES and owner != "pd"
    if isinstance(expression, ast.Subscript) and isinstance(expression.slice, ast.Constant):
        return expression.slice.value in NODE.names and "nodes" in ast.unparse(expression.value)
    return False


def find_raw_accesses(source):
    """Return the numbers of the lines of `source` that read raw node records."""
    return sorted({expression.lineno for expression in ast.walk(ast.parse(source)) if is_raw_access(expression)})


@pytest.mark.slow
def test_only_the_model_reads_node_records():
    violations = [
        f"{path.relative_to(PACKAGE_DIRECTORY)}:{line_number}"
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if not path.is_relative_to(PACKAGE_DIRECTORY / "model")
        for line_number in find_raw_accesses(path.read_text(encoding="utf-8"))
    ]
    assert violations == []


@pytest.mark.parametrize(
    "source", ["result.tree.nodes[node]", 'member.nodes["risk"]', 'top_nodes[0]["weight"]', "tree.routes"]
)
def test_raw_access_is_detected(source):
    assert find_raw_accesses(source) == [1]
