"""Delimited text: its dialect, where the table lies in it, and its rows."""
