"""Teaching material built from a fitted model: the registry of exports, the course, and homework."""
