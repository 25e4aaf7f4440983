"""Growing, pruning and bagging."""
