"""The slides of the lecture on pruning."""
