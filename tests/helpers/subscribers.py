"""A synthetic table of subscribers, whose churn depends on their contract and their tenure."""

import numpy as np
import pandas as pd


def create_subscribers_frame(row_count=1500, seed=0):
    """Return a table whose last column is the target, `churn`."""
    rng = np.random.default_rng(seed)
    contract = rng.choice(["monthly", "annual", "biennial"], row_count, p=[0.5, 0.3, 0.2])
    tenure = rng.integers(1, 60, row_count)
    probabilities = np.where(contract == "monthly", np.where(tenure < 20, 0.7, 0.3), 0.06)
    churn = np.where(rng.random(row_count) < probabilities, "Yes", "No")
    return pd.DataFrame(
        {"contract": contract, "tenure": tenure, "age": rng.integers(18, 80, row_count), "churn": churn}
    )
