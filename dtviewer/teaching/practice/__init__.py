"""Exercises that a student works through, and the checking of their answers."""
