"""Text on a model's findings and reliability: scores, segments, notes and titles."""
