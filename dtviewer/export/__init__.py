"""Painting scenes on the screen and into files."""
