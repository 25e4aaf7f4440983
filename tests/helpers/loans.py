"""A synthetic table of loans, for tests of decision thresholds and profit."""

import numpy as np
import pandas as pd


def create_loans_frame(seed=0, row_count=600):
    """Return loans whose `default` depends on `score` and `grade`, and not on `amount`."""
    random = np.random.default_rng(seed)
    score = random.normal(size=row_count).round(2)
    grade = random.choice(["a", "b", "c"], row_count)
    probabilities = 1 / (1 + np.exp(1.8 + 1.5 * score - 1.2 * (grade == "c")))
    default = np.where(random.random(row_count) < probabilities, "yes", "no")
    amount = random.integers(10, 200, row_count) * 100.0
    return pd.DataFrame({"score": score, "grade": grade, "amount": amount, "default": default})
