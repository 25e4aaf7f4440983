"""Inferring the type and the role of each column."""
