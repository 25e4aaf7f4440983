"""Text for the conditions on edges and in rules."""
