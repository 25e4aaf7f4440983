"""Decks for teaching: lectures on growing, pruning and forests."""
