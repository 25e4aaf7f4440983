"""The two ways in which a table that is small enough to work by hand is treated differently.

A complete truth table is a lesson even above `MAX_LESSON_ROWS`: it has no unseen rows to generalise to.
"""

MAX_LESSON_ROWS = 50


def uses_lesson_defaults(sample_count: int, *, is_truth_table: bool = False) -> bool:
    """Return whether unset settings follow the textbook: ID3, no pruning, fully grown members and hard voting."""
    return sample_count <= MAX_LESSON_ROWS or is_truth_table


def uses_lesson_presentation(sample_count: int, *, is_truth_table: bool = False) -> bool:
    """Return whether a model is shown with exact counts and conditions, and without statistical warnings."""
    return sample_count <= MAX_LESSON_ROWS or is_truth_table
