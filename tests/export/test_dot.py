"""Exporting a tree in Graphviz's DOT language."""

import pytest

import dtviewer
from tests.helpers.models import create_random_frame


def parse_edge(line):
    """Return the two node numbers in the edge statement `line`."""
    source, _, target = line.split()[:3]
    return int(source[len("node_") :]), int(target[len("node_") :])


@pytest.mark.slow
def test_dot_has_every_edge_of_large_tree(tmp_path):
    model = dtviewer.fit(create_random_frame(0, 600), "y", pruning="none")
    model.export(tmp_path / "tree.dot", ranges=False)
    lines = (tmp_path / "tree.dot").read_text(encoding="utf-8").splitlines()
    edges = {parse_edge(line) for line in lines if " -> " in line}
    assert edges == set(model.to_networkx().edges)
    assert len(edges) > 200
