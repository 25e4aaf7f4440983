"""Random tables with given column names and kinds of values."""

import numpy as np
import pandas as pd

_LEVELS = {"bit": [0, 1], "yes": ["yes", "no"], "codes": [1, 2, 3], "labels": ["elm", "oak", "ash"], "constant": [7]}


def create_frame_from_spec(spec, row_count):
    """Return a frame with a column for each `name:kind` in `spec`. A name without a kind holds measurements."""
    rng = np.random.default_rng(0)
    columns = {}
    for column_spec in spec.split():
        name, _, kind = column_spec.partition(":")
        if kind == "counter":
            columns[name] = np.arange(1, row_count + 1)
        elif kind:
            levels = _LEVELS[kind]
            columns[name] = rng.permutation([*levels, *rng.choice(levels, row_count - len(levels))])
        else:
            columns[name] = rng.uniform(20, 80, row_count).round(2)
    return pd.DataFrame(columns)


def create_members_frame(seed=0):
    """Return 600 rows in which `member` gives a rate of 65% against 35%, and `branch` has 40 random values."""
    rng = np.random.default_rng(seed)
    is_member = rng.random(600) < 0.5
    is_renewed = rng.random(600) < np.where(is_member, 0.65, 0.35)
    return pd.DataFrame(
        {
            "branch": [f"b{index}" for index in rng.integers(40, size=600)],
            "member": np.where(is_member, "yes", "no"),
            "renewed": np.where(is_renewed, "yes", "no"),
        }
    )
