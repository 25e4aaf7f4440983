"""The window's theme: its colours, spacing, type, icons and style sheet."""
