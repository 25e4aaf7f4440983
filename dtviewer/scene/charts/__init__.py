"""Plots, bars and typeset arithmetic."""
