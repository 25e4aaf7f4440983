"""Fitting a tree or a forest to a table, and evaluating it."""
