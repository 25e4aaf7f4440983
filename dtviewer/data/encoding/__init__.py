"""Encoding a prepared table as the arrays that the learners use."""
