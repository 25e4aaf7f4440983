"""The slides of the lecture on bagging and random forests."""
