"""Step-by-step calculations of split scores and pruning decisions, and their typesetting."""
