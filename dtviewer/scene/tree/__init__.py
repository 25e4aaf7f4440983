"""The scene of a tree: its cards, their layout, and which nodes are expanded."""
