"""The dialog in which a node's split is edited."""
