"""Scenes as PowerPoint slides, in native shapes that can be edited."""
