"""Tables and comparisons for the tests of LightGBM's and XGBoost's models."""

import lightgbm
import numpy as np
import pandas as pd
import xgboost

LEVELS = ["low", "medium", "high"]
CITIES = [f"city {index}" for index in range(40)]  # more than one word of a bitset


def create_frame(seed=0, row_count=400):
    """Return numbers with zeros and missing values, booleans, and unordered, integer and ordered categoricals."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "net income": generator.normal(size=row_count),
            "balance": generator.integers(-3, 6, row_count) / 10,
            "city": pd.Categorical(generator.choice(CITIES, row_count), CITIES),
            "is_member": generator.random(row_count) < 0.5,
            "level": pd.Categorical(generator.choice(LEVELS, row_count), LEVELS, ordered=True),
            "store": pd.Categorical(generator.choice([30, 10, 20, 50], row_count)),
        }
    )
    for name in ("net income", "city", "level"):
        frame.loc[generator.random(row_count) < 0.1, name] = np.nan
    return frame


def create_target(frame, kind, seed=0):
    """Return a target that depends on every column. `kind` is "number", "positive", or a number of classes."""
    scores = (
        frame["net income"].fillna(2)
        + 3 * frame["balance"]
        + 2 * (frame["balance"] == 0)
        + frame["city"].cat.codes % 3
        + frame["is_member"]
        + frame["level"].cat.codes
        + frame["store"].cat.codes % 2
        + np.random.default_rng(seed).normal(size=len(frame))
    ).to_numpy(float)
    if kind == "number":
        return scores
    if kind == "positive":
        return np.exp(scores / 4)
    return np.digitize(scores, np.quantile(scores, np.linspace(0.2, 1, kind + 1)[1:-1]))


def convert_to_codes(frame):
    """Return `frame` as an array, with the code of each category."""
    codes = {name: series.cat.codes.replace(-1, np.nan) for name, series in frame.select_dtypes("category").items()}
    return frame.assign(**codes).to_numpy(float)


def fit_lightgbm(rows, target, estimator_type=None, fit_options=None, **parameters):
    """Return a small fitted estimator. An `estimator_type` of None follows from the type of `target`."""
    default_type = lightgbm.LGBMRegressor if target.dtype.kind == "f" else lightgbm.LGBMClassifier
    defaults = {"n_estimators": 6, "num_leaves": 12, "min_child_samples": 3, "min_data_per_group": 3, "cat_smooth": 1}
    estimator = (estimator_type or default_type)(**defaults | parameters, n_jobs=1, verbose=-1, random_state=0)
    return estimator.fit(rows, target, **fit_options or {})


def fit_xgboost(rows, target, estimator_type=None, fit_options=None, **parameters):
    """Return a small fitted estimator. An `estimator_type` of None follows from the type of `target`."""
    default_type = xgboost.XGBRegressor if target.dtype.kind == "f" else xgboost.XGBClassifier
    defaults = {"n_estimators": 6, "max_depth": 4, "enable_categorical": isinstance(rows, pd.DataFrame)}
    estimator = (estimator_type or default_type)(**defaults | parameters, n_jobs=1, random_state=0)
    return estimator.fit(rows, target, **fit_options or {})


def create_boundary_rows(frame, thresholds_by_name, seed=0):
    """Return `frame`, then rows at each threshold and at its float64 and float32 neighbours, then missing values."""
    generator = np.random.default_rng(seed)
    parts = [frame]
    for name, thresholds in thresholds_by_name.items():
        thresholds = np.unique(thresholds[np.isfinite(thresholds)])
        numbers = [thresholds]
        for direction in (-np.inf, np.inf):
            neighbours = np.nextafter(thresholds.astype(np.float32), np.float32(direction)).astype(float)
            numbers += [neighbours, (thresholds + neighbours) / 2]
        numbers = np.concatenate(numbers)
        numbers = np.concatenate([numbers, np.nextafter(numbers, -np.inf), np.nextafter(numbers, np.inf), [0, np.nan]])
        numbers = np.tile(numbers, 4)
        parts.append(frame.iloc[generator.integers(len(frame), size=len(numbers))].assign(**{name: numbers}))
    parts += [
        frame.head(40).assign(**{name: frame[name].head(40).shift(40)}) for name in frame.select_dtypes("category")
    ]
    return pd.concat(parts, ignore_index=True)


def assert_same_predictions(model, estimator, rows, tolerance):
    """Assert that `model` gives the numbers, or the probabilities and the classes, of `estimator`."""
    frame = pd.DataFrame(rows)
    if not hasattr(estimator, "classes_"):
        np.testing.assert_allclose(model.predict(frame), estimator.predict(rows), rtol=tolerance, atol=tolerance)
        return
    np.testing.assert_allclose(model.predict_proba(frame), estimator.predict_proba(rows), rtol=0, atol=tolerance)
    assert model.predict(frame).tolist() == estimator.predict(rows).tolist()
