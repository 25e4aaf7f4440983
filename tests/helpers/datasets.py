"""Generated tables that tests of several packages share."""

import numpy as np
import pandas as pd


def create_towns_frame(prefix="St Somewhere"):
    """Return a regression frame with 30 categories whose names start with `prefix`."""
    random = np.random.default_rng(0)
    town = random.integers(30, size=3000)
    age = random.integers(18, 80, size=3000)
    frame = pd.DataFrame({"town": [f"{prefix} {number}" for number in town], "age": age})
    return frame.assign(rent=20 * (town % 5) + age + random.normal(size=3000))


def create_shops_frame(seed, rates=(0.1, 0.5, 0.9)):
    """Return a binary classification frame in which `rates` sets the purchase probability of each of three towns."""
    random = np.random.default_rng(seed)
    town = random.integers(3, size=3000)
    grams = random.integers(1000, 5000, 3000)
    bought = random.random(3000) < np.take(rates, town) * np.where(grams > 2000, 1, 0.1)
    return pd.DataFrame({"town": np.take(list("abc"), town), "grams": grams, "bought": np.where(bought, "yes", "no")})


def create_coin_flips_frame(rows, columns=5, seed=0):
    """Return uniform random attributes and an independent binary target y."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.random((rows, columns))).rename(columns=str).assign(y=random.choice(["a", "b"], rows))


def create_smokers_frame(seed):
    """Return a frame with a rare positive class, one informative attribute and one noise attribute."""
    ill = np.repeat(["yes", "no", "yes", "no"], [60, 140, 16, 784])
    shoe = np.random.default_rng(seed).integers(36, 47, 1000)
    return pd.DataFrame({"smoker": np.repeat(["yes", "no"], [200, 800]), "shoe": shoe, "ill": ill})


def create_rare_buyers_frame(rows=5000):
    """Return a frame whose positive class is the minority in every segment, but depends on x0 and x1."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.integers(10, size=(rows, 12))).add_prefix("x")
    probability = 0.025 + 0.09 * (frame.x0 > 6) + 0.25 * ((frame.x0 > 6) & (frame.x1 > 7))
    return frame.assign(buys=np.where(random.random(rows) < probability, "Yes", "No"))


def create_branches_frame():
    """Return a table in which only `member` matters, but `branch`, with 40 random values, has the highest raw gain."""
    random = np.random.default_rng(0)
    is_member = random.random(600) < 0.5
    return pd.DataFrame(
        {
            "branch": [f"B{index}" for index in random.integers(40, size=600)],
            "age": random.integers(18, 80, 600),
            "visits": random.integers(5, size=600),
            "member": np.where(is_member, "yes", "no"),
            "y": np.where(random.random(600) < np.where(is_member, 0.59, 0.41), "buys", "leaves"),
        }
    )
