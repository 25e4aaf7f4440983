"""Restating the splits of a pipeline's model on the user's columns."""

import re

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import (
    RFE,
    GenericUnivariateSelect,
    SelectFdr,
    SelectFpr,
    SelectFromModel,
    SelectFwe,
    SelectKBest,
    SelectPercentile,
    VarianceThreshold,
    f_regression,
)
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.importers.sources import read_model_object
from tests.helpers.imported_models import (
    CATEGORICAL_COLUMNS,
    MULTICLASS_TARGET,
    NUMERIC_COLUMNS,
    NUMERIC_TARGET,
    fit_pipeline,
    make_mixed_table,
    write_skops_file,
)
from tests.helpers.prediction_checks import assert_exact_import, assert_same_predictions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of unknown categories, empty columns and equal bins

INPUT_COLUMNS = NUMERIC_COLUMNS + CATEGORICAL_COLUMNS
TABLE = make_mixed_table(has_missing_values=True)
ROWS = TABLE[INPUT_COLUMNS]
COMPLETE_ROWS = make_mixed_table()[INPUT_COLUMNS]
# With values that training did not have: a new category, and missing values in complete columns.
NEW_ROWS = pd.concat([ROWS, ROWS.head(40).assign(region="moon"), ROWS.tail(40).assign(plan=np.nan, income=np.nan)])
FOREST = RandomForestRegressor(3, max_depth=7, max_features=0.5, random_state=0)
BOOSTER = HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=3)  # it compares in float64
XGBOOST = XGBRegressor(n_estimators=4, max_depth=4, n_jobs=1)
LIGHTGBM = LGBMClassifier(n_estimators=4, min_child_samples=5, min_data_per_group=5, n_jobs=1, verbose=-1)
XGBOOST_TOLERANCE = 1e-5  # it sums in float32


class RowSums(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return np.asarray(X).sum(axis=1, keepdims=True)


class NegatingScaler(StandardScaler):
    def transform(self, X):
        return -super().transform(X)


class Sampler(BaseEstimator):
    def fit_resample(self, X, y):
        return X, y


def fit_steps(*steps, rows=ROWS, target=NUMERIC_TARGET):
    return make_pipeline(*map(clone, steps)).fit(rows, TABLE[target])


def combine_columns(numeric_step="passthrough", categorical_step="drop", **options):
    return make_column_transformer((numeric_step, NUMERIC_COLUMNS), (categorical_step, CATEGORICAL_COLUMNS), **options)


def format_id(value):
    return re.sub(r"\s|at 0x[0-9a-fA-F]+", "", repr(value))[:70]  # an address would differ between workers


@pytest.mark.parametrize("estimator", [FOREST, BOOSTER], ids=["float32", "float64"])
@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        StandardScaler(with_mean=False),
        MinMaxScaler((-3, 7), clip=True),
        MaxAbsScaler(),
        RobustScaler(unit_variance=True),
        PowerTransformer(),
        make_pipeline(FunctionTransformer(np.log1p), RobustScaler(), PowerTransformer(standardize=False)),
        QuantileTransformer(n_quantiles=50),
        QuantileTransformer(n_quantiles=300, output_distribution="normal"),
        FunctionTransformer(np.sqrt),
        make_pipeline(SimpleImputer(), Binarizer(threshold=30)),
        make_pipeline(SimpleImputer(), KBinsDiscretizer(encode="ordinal", strategy="uniform")),
        make_pipeline(SimpleImputer(), KBinsDiscretizer(encode="ordinal", dtype=np.float32)),
        make_pipeline(SimpleImputer(strategy="most_frequent", add_indicator=True), MinMaxScaler()),
        make_pipeline(StandardScaler(), SimpleImputer(strategy="constant", fill_value=-9)),
        make_union(SimpleImputer(strategy="median"), MissingIndicator(error_on_new=False)),
    ],
    ids=format_id,
)
def test_numeric_step_is_undone_exactly(step, estimator):
    pipeline = fit_steps(step, estimator, rows=ROWS[NUMERIC_COLUMNS])
    assert_exact_import(pipeline, NEW_ROWS[NUMERIC_COLUMNS], checks_file=estimator is FOREST)


@pytest.mark.parametrize("step", [StandardScaler(), PowerTransformer("box-cox"), FunctionTransformer(np.log)])
def test_rows_at_the_inverse_of_a_library_threshold_agree(step):
    rows = ROWS[["income"]]
    pipeline = fit_steps(step, DecisionTreeRegressor(max_depth=4), rows=rows)
    tree = pipeline[-1].tree_
    invert = np.exp if isinstance(step, FunctionTransformer) else pipeline[0].inverse_transform
    thresholds = invert(tree.threshold[tree.feature == 0, np.newaxis]).ravel()
    assert_exact_import(pipeline, rows, extra_thresholds={"income": thresholds})


@pytest.mark.parametrize(
    "step",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="ignore", drop="first", sparse_output=False),
        OneHotEncoder(handle_unknown="ignore", drop="if_binary", min_frequency=35),
        OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3),
        OneHotEncoder(handle_unknown="warn", min_frequency=20, drop=["south", "basic"]),
        OneHotEncoder(handle_unknown="ignore", categories=[["west", "south"], ["premium"]]),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, encoded_missing_value=-2),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=9, max_categories=3),
        TargetEncoder(target_type="continuous"),
        make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")),
        make_pipeline(
            SimpleImputer(strategy="constant", fill_value="none", add_indicator=True),
            OneHotEncoder(handle_unknown="ignore"),
            StandardScaler(with_mean=False),
        ),
        make_pipeline(
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan),
            SimpleImputer(add_indicator=True),
            OneHotEncoder(handle_unknown="ignore"),
        ),
    ],
    ids=format_id,
)
def test_encoder_is_undone_exactly(step):
    assert_exact_import(fit_steps(combine_columns("passthrough", step, sparse_threshold=0), FOREST), NEW_ROWS)


@pytest.mark.parametrize("step", [OneHotEncoder(), OrdinalEncoder()])
def test_value_that_the_encoder_rejects_still_has_a_prediction(step):
    model = assert_exact_import(fit_steps(combine_columns("passthrough", step), FOREST), ROWS)
    assert np.isfinite(model.predict(NEW_ROWS)).all()


def test_multiclass_target_encoder_is_undone_exactly():
    steps = combine_columns("passthrough", TargetEncoder())
    assert_exact_import(fit_steps(steps, DecisionTreeClassifier(random_state=0), target=MULTICLASS_TARGET), NEW_ROWS)


@pytest.mark.parametrize("imputer", ["passthrough", SimpleImputer(missing_values=None, strategy="most_frequent")])
def test_numbers_booleans_and_none_are_categories(imputer):
    rows = pd.DataFrame(
        {
            "visits": ROWS["visits"],
            "decade": ROWS["age"].fillna(0) // 10 / 2,
            "is_premium": ROWS["plan"] == "premium",
            "region": ROWS["region"].astype(object).where(ROWS["region"].notna(), None),
        }
    )
    pipeline = make_pipeline(imputer, OneHotEncoder(handle_unknown="ignore"), clone(FOREST))
    pipeline.fit(rows, TABLE[NUMERIC_TARGET])
    new_rows = pd.concat([rows, rows.head(30).assign(visits=77, decade=0.25)])
    assert_exact_import(pipeline, new_rows)
    assert_same_predictions(pipeline, dtviewer.import_model(pipeline, rows, TABLE[NUMERIC_TARGET]), new_rows)


def test_sentinels_are_missing_values():
    rows = ROWS.fillna({"age": -999, "region": "?"})
    numeric_step = make_pipeline(SimpleImputer(missing_values=-999, add_indicator=True), StandardScaler())
    categorical_step = make_pipeline(SimpleImputer(missing_values="?", strategy="most_frequent"), OneHotEncoder())
    pipeline = fit_steps(combine_columns(numeric_step, categorical_step), FOREST, rows=rows)
    assert_exact_import(pipeline, rows)
    assert_same_predictions(pipeline, dtviewer.import_model(pipeline, rows, TABLE[NUMERIC_TARGET]), rows)
    assert read_model_object(pipeline).columns[0].missing_numbers == (-999,)


@pytest.mark.parametrize("keep_empty_features", [False, True])
def test_empty_column_does_not_shift_the_others(keep_empty_features):
    rows = ROWS.assign(empty=np.nan)[["age", "empty", "income", "visits"]]
    imputer = SimpleImputer(add_indicator=True, keep_empty_features=keep_empty_features)
    assert_exact_import(fit_steps(imputer, FOREST, rows=rows), rows)


@pytest.mark.parametrize(
    "selection",
    [["visits", "age"], [2, 0], slice(0, 2), slice("income", "visits"), [True, False, True, False, False]],
    ids=format_id,
)
def test_column_selections_weights_and_remainder(selection):
    transformers = [
        ("categories", OneHotEncoder(handle_unknown="ignore"), make_column_selector("region")),
        ("unused", StandardScaler(), []),
        ("dropped", "drop", ["plan"]),
        ("numbers", MinMaxScaler(), selection),
    ]
    step = ColumnTransformer(
        transformers, remainder="passthrough", transformer_weights={"numbers": 0.3, "categories": -2}
    )
    assert_exact_import(fit_steps(step, FOREST), NEW_ROWS)


def test_nested_containers_with_pandas_output():
    first_step = combine_columns(StandardScaler(), OrdinalEncoder(), verbose_feature_names_out=False)
    second_step = make_column_transformer((SimpleImputer(), ["region", "age"]), remainder=RobustScaler())
    union = FeatureUnion(
        [("same", "passthrough"), ("none", "drop"), ("scaled", MaxAbsScaler())], transformer_weights={"scaled": 3}
    )
    first_steps = make_pipeline("passthrough", first_step).set_output(transform="pandas")
    assert_exact_import(fit_steps(first_steps, second_step, make_pipeline(union, FOREST)), ROWS)


def test_sparse_matrix_is_scaled_by_the_reciprocal():
    step = combine_columns(SimpleImputer(), OneHotEncoder(), sparse_threshold=1)
    densifier = make_column_transformer(("passthrough", slice(0, None)), sparse_threshold=0)
    assert_exact_import(fit_steps(step, StandardScaler(with_mean=False), densifier, BOOSTER), ROWS)


def test_encoded_columns_can_be_native_categories():
    step = combine_columns("passthrough", OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1))
    assert_exact_import(fit_steps(step, clone(BOOSTER).set_params(categorical_features=[3, 4])), NEW_ROWS)


@pytest.mark.parametrize(
    "selector",
    [
        SelectKBest(f_regression, k=4),
        SelectPercentile(f_regression, percentile=40),
        SelectFpr(f_regression),
        SelectFdr(f_regression),
        SelectFwe(f_regression),
        GenericUnivariateSelect(f_regression, mode="k_best", param="all"),
        VarianceThreshold(0.15),
        RFE(Ridge(), n_features_to_select=5),
        SelectFromModel(ExtraTreesRegressor(3, random_state=0), threshold="0.9*median"),
        SelectFromModel(DecisionTreeRegressor(random_state=0)),
        SelectFromModel(Lasso(), max_features=4),
        SelectFromModel(Ridge()),
    ],
    ids=format_id,
)
def test_selector_keeps_the_same_columns(selector):
    assert_exact_import(fit_steps(combine_columns(SimpleImputer(), OneHotEncoder()), selector, FOREST), ROWS)


def test_selector_may_be_the_first_step():
    rows = COMPLETE_ROWS[NUMERIC_COLUMNS]
    assert_exact_import(fit_steps(SelectFromModel(Ridge(), threshold="median"), FOREST, rows=rows), rows)


def test_sampler_is_skipped_and_frozen_step_is_undone():
    pipeline = fit_steps(StandardScaler(), FOREST, rows=ROWS[NUMERIC_COLUMNS])
    steps = [("sampler", Sampler()), ("scaler", FrozenEstimator(pipeline[0])), ("model", pipeline[1])]
    assert_same_predictions(pipeline, dtviewer.import_model(Pipeline(steps)), ROWS[NUMERIC_COLUMNS])


def test_splits_name_the_users_columns_and_categories():
    pipeline = fit_pipeline()
    model = read_model_object(pipeline)
    assert [column.name for column in model.columns] == INPUT_COLUMNS
    assert model.columns[3].categories == ("east", "islands", "north", "south", "west")
    assert model.undone_steps == ("SimpleImputer", "StandardScaler", "OneHotEncoder")


def test_dropped_text_column_of_an_array_keeps_its_position():
    step = make_column_transformer(("passthrough", [0, 1]), (OneHotEncoder(), [4]))
    pipeline = fit_steps(step, FOREST, rows=ROWS.to_numpy())
    model = dtviewer.import_model(pipeline, ROWS, TABLE[NUMERIC_TARGET])
    np.testing.assert_allclose(model.predict(ROWS), pipeline.predict(ROWS.to_numpy()))


def test_dropped_text_column_is_not_an_input():
    pipeline = fit_steps(combine_columns(), FOREST)
    assert [column.name for column in read_model_object(pipeline).columns] == NUMERIC_COLUMNS
    assert_same_predictions(pipeline, dtviewer.import_model(pipeline, TABLE, NUMERIC_TARGET), ROWS)


@pytest.mark.parametrize(
    "step",
    [
        PCA(2),
        PolynomialFeatures(),
        RowSums(),
        NegatingScaler(),
        FunctionTransformer(lambda rows: -rows),
        FunctionTransformer(np.sin),
        KBinsDiscretizer(encode="onehot-dense"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_split_on_an_opaque_step_is_refused_with_a_line_that_works(step):
    rows = COMPLETE_ROWS[NUMERIC_COLUMNS]
    pipeline = Pipeline([("mixer", clone(step)), ("scaler", StandardScaler()), ("model", clone(FOREST))])
    pipeline.fit(rows, TABLE[NUMERIC_TARGET])
    with pytest.raises(Error, match=rf"step “mixer” \({type(step).__name__}\)") as error:
        dtviewer.import_model(pipeline)
    line = str(error.value).splitlines()[-1]
    model = eval(line, {"dtviewer": dtviewer, "model": pipeline, "X": rows, "y": TABLE[NUMERIC_TARGET]})
    assert model.score == pytest.approx(pipeline.score(rows, TABLE[NUMERIC_TARGET]))


def test_opaque_outputs_that_no_tree_tests_are_accepted():
    zeros = FunctionTransformer(np.zeros_like)
    numeric_step = make_union(StandardScaler(), zeros, zeros, MinMaxScaler())
    pipeline = fit_steps(combine_columns(numeric_step, make_pipeline(OrdinalEncoder(), zeros)), FOREST)
    assert_exact_import(pipeline, ROWS, checks_file=False)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            make_union(OneHotEncoder(sparse_output=False), StandardScaler()),
            "“visits” both as a number and as categories",
        ),
        (make_union(SimpleImputer(missing_values=3), StandardScaler()), "treats 3 in “visits” as missing"),
        (make_pipeline(StandardScaler(), OneHotEncoder()), "encodes transformed numbers as categories"),
        (FeatureUnion([("same", "passthrough")], transformer_weights={"same": -1}), r"“same” \(FeatureUnion\)"),
    ],
)
def test_feature_that_has_no_exact_restatement_is_refused(step, message):
    with pytest.raises(Error, match=message):
        dtviewer.import_model(fit_steps(step, FOREST, rows=ROWS[["visits"]]))


@pytest.mark.parametrize("sparse_threshold", [0, 1])
@pytest.mark.parametrize("numeric_step", ["passthrough", MinMaxScaler(), SimpleImputer(strategy="constant")])
def test_pipeline_may_end_in_xgboost(numeric_step, sparse_threshold):
    step = combine_columns(numeric_step, OneHotEncoder(handle_unknown="ignore"), sparse_threshold=sparse_threshold)
    assert_exact_import(fit_steps(step, XGBOOST), NEW_ROWS, checks_file=False, tolerance=XGBOOST_TOLERANCE)


def test_sparse_zero_that_differs_from_an_imputed_value_is_refused():
    step = combine_columns(SimpleImputer(), OneHotEncoder(), sparse_threshold=1)
    with pytest.raises(Error, match=r"treats 0 in “age” as missing.*sparse_threshold=0"):
        dtviewer.import_model(fit_steps(step, XGBOOST))


def test_pipeline_may_end_in_lightgbm():
    step = combine_columns(StandardScaler(), OneHotEncoder(handle_unknown="ignore"), sparse_threshold=1)
    assert_exact_import(fit_steps(step, LIGHTGBM, target=MULTICLASS_TARGET), NEW_ROWS)


def test_lightgbm_takes_ordinal_codes_as_categories():
    step = combine_columns("passthrough", OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1))
    pipeline = make_pipeline(step, clone(LIGHTGBM))
    pipeline.fit(ROWS, TABLE[MULTICLASS_TARGET], lgbmclassifier__categorical_feature=[3, 4])
    assert_exact_import(pipeline, NEW_ROWS)


@pytest.mark.parametrize(
    ("estimator", "target"),
    [(LIGHTGBM, MULTICLASS_TARGET), (clone(XGBOOST).set_params(enable_categorical=True), NUMERIC_TARGET)],
    ids=["lightgbm", "xgboost"],
)
def test_booster_takes_pandas_categoricals_from_passthrough(estimator, target):
    rows = ROWS.astype(dict.fromkeys(CATEGORICAL_COLUMNS, "category"))
    step = combine_columns(StandardScaler(), "passthrough").set_output(transform="pandas")
    pipeline = fit_steps(step, estimator, rows=rows, target=target)
    assert_exact_import(pipeline, rows, checks_file=estimator is LIGHTGBM, tolerance=XGBOOST_TOLERANCE)


def test_xgboost_in_a_skops_file_is_refused_by_name(tmp_path):
    path = write_skops_file(fit_steps(combine_columns(), XGBOOST), tmp_path / "model.skops")
    with pytest.raises(Error, match="XGBRegressor cannot be read from a skops file"):
        dtviewer.import_model(path)
