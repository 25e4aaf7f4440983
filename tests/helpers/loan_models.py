"""A table of loans, and files with the models that other programs fit to it."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

INPUT_NAMES = ["income", "age", "job"]
MODEL_FILE_NAMES = ("tree.skops", "forest.skops", "lightgbm.txt", "xgboost.json")
_ROW_COUNT = 240


@cache
def create_loan_frame():
    """Return the inputs, the classes `repaid` and `insured`, and the number `amount`. The caller must not modify it."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": random.integers(10, 90, _ROW_COUNT).astype(float),
            "age": random.integers(18, 70, _ROW_COUNT),
            "job": random.choice(["fixed", "freelance", "student"], _ROW_COUNT),
        }
    )
    score = frame["income"] + 25 * (frame["job"] == "fixed") + frame["age"] / 2 + random.normal(0, 8, _ROW_COUNT)
    frame["insured"] = random.choice(["no", "yes"], _ROW_COUNT)
    frame["amount"] = (100 * score).round()
    frame["repaid"] = np.where(score > 80, "yes", "no")
    return frame


def write_loan_table(directory: Path, column_names=None, name="loans.csv") -> Path:
    """Write the columns `column_names` of the table, by default all of them, and return the path."""
    create_loan_frame().to_csv(directory / name, columns=column_names, index=False)
    return directory / name


def write_loan_model(directory: Path, name: str) -> Path:
    """Write the model `name`, one of `MODEL_FILE_NAMES`, and return the path. XGBoost's predicts `amount`."""
    frame = create_loan_frame()
    path = directory / name
    inputs = frame[INPUT_NAMES].astype({"job": "category"})
    if name == "lightgbm.txt":
        from lightgbm import LGBMClassifier

        classifier = LGBMClassifier(n_estimators=4, num_leaves=5, learning_rate=0.5, n_jobs=1, verbose=-1)
        classifier.fit(inputs, frame["repaid"]).booster_.save_model(path)
    elif name == "xgboost.json":
        from xgboost import XGBRegressor

        regressor = XGBRegressor(n_estimators=4, max_depth=2, n_jobs=1, enable_categorical=True)
        regressor.fit(inputs, frame["amount"]).save_model(path)
    else:
        import skops.io

        skops.io.dump(_create_pipeline(is_forest=name == "forest.skops").fit(frame[INPUT_NAMES], frame["repaid"]), path)
    return path


def _create_pipeline(*, is_forest):
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    transformer = make_column_transformer((StandardScaler(), ["income", "age"]), (OneHotEncoder(), ["job"]))
    if is_forest:
        return make_pipeline(transformer, RandomForestClassifier(n_estimators=4, max_depth=3, random_state=0))
    return make_pipeline(transformer, DecisionTreeClassifier(max_depth=3, random_state=0))
