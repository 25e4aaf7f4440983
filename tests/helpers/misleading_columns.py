"""Generated tables with target leakage or an outlier."""

import numpy as np
import pandas as pd


def create_cards_frame():
    """Return credit card applications, in which only accepted applicants have an expenditure."""
    random = np.random.default_rng(0)
    income = random.uniform(2, 9, 600)
    is_accepted = random.random(600) < 0.4 + income / 15
    expenditure = random.exponential(200, 600).round(2) * (is_accepted & (random.random(600) < 0.95))
    return pd.DataFrame(
        {
            "income": income,
            "expenditure": expenditure,
            "share": (expenditure + 0.1) / income,
            "y": np.where(is_accepted, "yes", "no"),
        }
    )


def create_claims_frame(outliers=(50_000,)):
    """Return 100 claims near 105 or 205 by plan. Those from row index 37 on are replaced by `outliers`."""
    random = np.random.default_rng(0)
    plan = random.choice(["basic", "plus"], 100)
    claim = np.where(plan == "basic", 100.0, 200.0) + random.integers(11, size=100)
    claim[37 : 37 + len(outliers)] = outliers
    return pd.DataFrame({"plan": plan, "age": random.integers(20, 70, 100), "claim": claim})
