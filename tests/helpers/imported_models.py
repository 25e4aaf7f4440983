"""Small seeded tables, scikit-learn models fitted on them, and their skops files."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

NUMERIC_COLUMNS = ["age", "income", "visits"]
CATEGORICAL_COLUMNS = ["region", "plan"]
# The target columns of `make_mixed_table`: two classes, three classes, and positive numbers.
BINARY_TARGET = "churn"
MULTICLASS_TARGET = "tier"
NUMERIC_TARGET = "spend"
MISSING_FRACTION = 0.1


def make_mixed_table(row_count=300, *, seed=0, has_missing_values=False):
    """Return a table of `NUMERIC_COLUMNS`, `CATEGORICAL_COLUMNS` and three targets that depend on all of them.

    With `has_missing_values`, some values of age and of region are missing.
    """
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": generator.integers(18, 80, row_count).astype(float),
            "income": generator.lognormal(3.5, 0.5, row_count).round(2),
            "visits": generator.poisson(3, row_count),
            "region": generator.choice(
                ["north", "south", "east", "west", "islands"], row_count, p=[0.35, 0.3, 0.2, 0.1, 0.05]
            ),
            "plan": generator.choice(["basic", "premium"], row_count),
        }
    )
    score = (table["age"] - 50) / 20 + np.log(table["income"] / 33) - (table["visits"] - 3) / 3
    score += table["region"].isin(["south", "west"]) * 1.5 - (table["plan"] == "premium")
    score += generator.normal(0, 0.5, row_count)
    if has_missing_values:
        for name in ("age", "region"):
            is_missing = generator.random(row_count) < MISSING_FRACTION
            table[name] = table[name].mask(is_missing)
            score += is_missing
    table[BINARY_TARGET] = np.where(score > 0.5, "yes", "no")
    table[MULTICLASS_TARGET] = np.array(["bronze", "silver", "gold"])[np.digitize(score, [-0.5, 1])]
    table[NUMERIC_TARGET] = (50 * np.exp(score / 3)).round(2)
    return table


def fit_estimator(estimator, target=BINARY_TARGET, *, table=None, columns=NUMERIC_COLUMNS):
    """Return `estimator` fitted on `columns` of `table`. None means `make_mixed_table()`."""
    table = make_mixed_table() if table is None else table
    return estimator.fit(table[columns], table[target])


def fit_tree(target=BINARY_TARGET, *, table=None):
    """Return a decision tree of depth 3 on `NUMERIC_COLUMNS`."""
    tree_class = DecisionTreeRegressor if target == NUMERIC_TARGET else DecisionTreeClassifier
    return fit_estimator(tree_class(max_depth=3, random_state=0), target, table=table)


def fit_forest(target=BINARY_TARGET, *, table=None):
    """Return a random forest of 5 trees on `NUMERIC_COLUMNS`."""
    forest_class = RandomForestRegressor if target == NUMERIC_TARGET else RandomForestClassifier
    return fit_estimator(forest_class(5, max_depth=4, random_state=0), target, table=table)


def fit_gradient_boosting(target=BINARY_TARGET, *, table=None):
    """Return 5 rounds of gradient boosting on `NUMERIC_COLUMNS`, which must have no missing values."""
    boosting_class = GradientBoostingRegressor if target == NUMERIC_TARGET else GradientBoostingClassifier
    return fit_estimator(boosting_class(n_estimators=5, random_state=0), target, table=table)


def fit_pipeline(estimator=None, target=BINARY_TARGET, *, table=None):
    """Return a pipeline on all five inputs that imputes, scales and one-hot encodes them for `estimator`.

    None means a classification tree of depth 4, and a table with missing values.
    """
    estimator = DecisionTreeClassifier(max_depth=4, random_state=0) if estimator is None else estimator
    table = make_mixed_table(has_missing_values=True) if table is None else table
    preprocessor = ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMERIC_COLUMNS),
            ("categories", OneHotEncoder(handle_unknown="ignore"), CATEGORICAL_COLUMNS),
        ]
    )
    pipeline = Pipeline([("preprocessor", preprocessor), ("model", estimator)])
    return fit_estimator(pipeline, target, table=table, columns=NUMERIC_COLUMNS + CATEGORICAL_COLUMNS)


def write_skops_file(estimator, path):
    """Save `estimator` as a skops file at `path`, and return `path`."""
    import skops.io  # importing it takes seconds, as it lists every estimator

    skops.io.dump(estimator, path)
    return path
