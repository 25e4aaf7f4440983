"""Model validation, metrics and their confidence intervals, and checks for leakage and drift."""
