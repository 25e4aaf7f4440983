"""A grown tree: its arrays, its splits and their conditions."""
