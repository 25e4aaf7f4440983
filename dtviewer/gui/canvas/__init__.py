"""The tree canvas."""
