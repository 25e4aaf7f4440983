"""The nodes that `NodeContentProvider` exposes."""

from dtviewer.document.document import DisplayOptions
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from tests.helpers.models import create_random_frame, fit_frame


def test_ensemble_member_shows_no_pruned_nodes():
    frame = create_random_frame(1, 300, 2)
    result = fit_frame(frame, ensemble="bagging", trees=2, pruning="cost_complexity", alpha=0.02)
    provider = NodeContentProvider(result, DisplayOptions(shows_pruned_nodes=True), THEMES["light"])
    leaves = [node for node in range(len(result.tree)) if result.tree.is_leaf[node]]
    assert not any(provider.get_children(NodeRef(leaf)) for leaf in leaves)
