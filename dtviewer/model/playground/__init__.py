"""Overfitting, bias and variance on a plane: trees on many resamples, and errors by depth."""
