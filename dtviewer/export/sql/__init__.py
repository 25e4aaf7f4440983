"""Translates a tree into one SQL query that returns what `predict` does. `query.build_query` is the entry point."""
