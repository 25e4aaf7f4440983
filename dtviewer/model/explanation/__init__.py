"""Explaining the predictions of any fitted model."""
