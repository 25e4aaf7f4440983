"""Matching an imported model to a table, and what the resulting `Model` does."""

import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import MissingIndicator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.prediction_style import PredictionStyle
from tests.helpers.models import NULL_PROGRESS

INPUTS = ["age", "job"]


@pytest.fixture(scope="module")
def applicants():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 70, 400)
    job = rng.choice(["fixed", "freelance", "?"], 400)
    risk = (job == "?") + (age < 30) + rng.normal(0, 0.3, 400)
    return pd.DataFrame(
        {
            "id": np.arange(400),
            "age": age,
            "job": job,
            "status": np.where(risk > 0.8, "bad", "good"),
            "loss": 1000 * risk,
            "has_pet": rng.choice(["bad", "good"], 400),
            "height": rng.normal(600, 500, 400),
        }
    )


def fit_pipeline(estimator, frame, y):
    encoder = OneHotEncoder(handle_unknown="ignore")
    transformer = make_column_transformer((StandardScaler(), ["age"]), (encoder, ["job"]))
    return make_pipeline(transformer, estimator).fit(frame[INPUTS], y)


@pytest.fixture(scope="module")
def classifier(applicants):
    return fit_pipeline(DecisionTreeClassifier(max_depth=3, random_state=0), applicants, applicants["status"])


def get_target_name(model):
    return model._fitted_model.target.name


def test_target_is_the_column_that_agrees_with_the_predictions(applicants, classifier):
    model = dtviewer.import_model(classifier, applicants)
    assert get_target_name(model) == "status"
    assert model.score == pytest.approx(classifier.score(applicants[INPUTS], applicants["status"]))
    regressor = fit_pipeline(DecisionTreeRegressor(max_depth=3), applicants, applicants["loss"])
    assert get_target_name(dtviewer.import_model(regressor, applicants)) == "loss"


def test_unrelated_column_is_not_taken_as_the_target(applicants):
    regressor = fit_pipeline(DecisionTreeRegressor(max_depth=3), applicants, applicants["loss"])
    assert dtviewer.import_model(regressor, applicants.drop(columns="loss")).score is None


def test_model_of_a_logarithm_is_not_scored_on_the_original_scale(applicants):
    regressor = fit_pipeline(DecisionTreeRegressor(max_depth=3), applicants, np.log(applicants["loss"] + 5000))
    assert dtviewer.import_model(regressor, applicants).score is None


def test_class_codes_take_the_sorted_labels_of_the_target(applicants, classifier):
    codes = (applicants["status"] == "good").astype(int)
    coded = fit_pipeline(DecisionTreeClassifier(max_depth=3, random_state=0), applicants, codes)
    assert dtviewer.import_model(coded).predict(applicants).tolist() == coded.predict(applicants[INPUTS]).tolist()
    named = dtviewer.import_model(coded, applicants, "status")
    assert named.predict(applicants).tolist() == classifier.predict(applicants[INPUTS]).tolist()


def test_target_may_be_given_as_values(applicants, classifier):
    shuffled = applicants.sample(frac=1, random_state=0)
    expected = classifier.score(applicants[INPUTS], applicants["status"])
    for y in (shuffled["status"], shuffled["status"].to_numpy(), shuffled[["status"]]):
        assert dtviewer.import_model(classifier, shuffled[INPUTS], y).score == pytest.approx(expected)


def test_file_gives_the_same_rows_as_the_frame(applicants, classifier, tmp_path):
    path = tmp_path / "applicants.csv"
    applicants.to_csv(path, index=False)
    expected = classifier.predict(applicants[INPUTS])
    model = dtviewer.import_model(classifier, path)
    assert model.score == pytest.approx(np.mean(expected == applicants["status"]))
    for model in (dtviewer.import_model(classifier), dtviewer.import_model(classifier, path)):
        model.predict_file(path, tmp_path / "predicted.csv")
        assert pd.read_csv(tmp_path / "predicted.csv").filter(like="predicted").iloc[:, 0].tolist() == list(expected)


def test_other_spelling_of_a_category_is_unseen(applicants):
    pipeline = fit_pipeline(DecisionTreeClassifier(), applicants, applicants["job"] == "fixed")
    rows = pd.DataFrame({"age": 40, "job": ["fixed", "FIXED", "fixed ", "Fixed"]})
    assert pipeline.predict(rows).tolist() == [True, False, False, False]
    for model in (dtviewer.import_model(pipeline), dtviewer.import_model(pipeline, rows)):
        assert model.predict(rows).tolist() == [True, False, False, False]


def test_padded_categories_match_the_cells_of_a_file(applicants, tmp_path):
    padded = applicants.assign(job=" " + applicants["job"])
    pipeline = fit_pipeline(DecisionTreeClassifier(max_depth=3), padded, padded["status"])
    padded.to_csv(tmp_path / "padded.csv", index=False)
    model = dtviewer.import_model(pipeline, tmp_path / "padded.csv")
    assert model.score == pytest.approx(pipeline.score(padded[INPUTS], padded["status"]))


def test_boolean_dummies_are_read_from_a_file(applicants, tmp_path):
    dummies = pd.get_dummies(applicants[INPUTS])
    estimator = DecisionTreeClassifier(max_depth=3).fit(dummies, applicants["status"])
    path = tmp_path / "dummies.csv"
    dummies.assign(status=applicants["status"]).to_csv(path, index=False)
    expected = estimator.score(dummies, applicants["status"])
    assert dtviewer.import_model(estimator, path).score == pytest.approx(expected)
    assert dtviewer.import_model(estimator, dummies, applicants["status"]).score == pytest.approx(expected)
    dtviewer.import_model(estimator).predict_file(path, tmp_path / "predicted.csv")
    predicted = pd.read_csv(tmp_path / "predicted.csv").filter(like="predicted").iloc[:, 0]
    assert predicted.tolist() == estimator.predict(dummies).tolist()


def test_unnamed_inputs_are_matched_by_position(applicants):
    frame = applicants[["age", "height"]]
    estimator = DecisionTreeClassifier(max_depth=2).fit(frame.to_numpy(), applicants["status"])
    expected = estimator.predict(frame.to_numpy()).tolist()
    assert dtviewer.import_model(estimator).predict(frame).tolist() == expected
    model = dtviewer.import_model(estimator, frame.assign(status=applicants["status"]))
    assert model.to_dict()["attribute"] == "age"
    assert model.predict(frame[["height", "age"]]).tolist() == expected
    with pytest.raises(Error, match="matched by position"):
        dtviewer.import_model(estimator, applicants, "status")


def test_table_that_does_not_suit_the_model_is_refused(applicants, classifier):
    with pytest.raises(Error, match="no column named “job”"):
        dtviewer.import_model(classifier, applicants.drop(columns="job"))
    with pytest.raises(Error, match="the model's classes are “bad” and “good”"):
        dtviewer.import_model(classifier, applicants.assign(status="unknown"), "status")
    with pytest.raises(Error, match="input of the imported model"):
        dtviewer.import_model(classifier, applicants, "job")


@pytest.mark.parametrize(
    "estimator",
    [DecisionTreeClassifier(max_depth=4), RandomForestClassifier(3), GradientBoostingClassifier(n_estimators=3)],
    ids=["tree", "forest", "boosting"],
)
@pytest.mark.parametrize("columns", [None, INPUTS, [*INPUTS, "status"]], ids=["alone", "unlabelled", "labelled"])
def test_project_keeps_the_imported_trees(applicants, estimator, columns, tmp_path):
    pipeline = fit_pipeline(estimator, applicants, applicants["status"])
    model = dtviewer.import_model(pipeline, columns and applicants[columns]).with_decision_threshold(0.3)
    model.save(tmp_path / "model.dtree")
    loaded = dtviewer.load(tmp_path / "model.dtree")
    rows = applicants.assign(job=applicants["job"].replace("fixed", "retired"))
    assert loaded.to_text() == model.to_text()
    assert loaded.decision_threshold == 0.3
    np.testing.assert_allclose(loaded.predict_proba(rows), pipeline.predict_proba(rows[INPUTS]))


def test_regrowing_keeps_the_imported_model_pinned(applicants, classifier, tmp_path):
    model = dtviewer.import_model(classifier, applicants)
    model.regrow().save(tmp_path / "regrown.dtree")
    regrown = dtviewer.load(tmp_path / "regrown.dtree")
    assert regrown._fitted_model.model_import is None
    assert [column.name for column in regrown._fitted_model.attributes] == INPUTS
    assert regrown._fitted_model.tree.depth == 3
    assert dtviewer.Model.from_document(regrown._document.get_pinned_document()).to_text() == model.to_text()
    with pytest.raises(Error, match="needs a table"):
        dtviewer.import_model(classifier).regrow()


def test_pipeline_that_contains_itself_is_refused():
    pipeline = make_pipeline(DecisionTreeClassifier())
    pipeline.steps.append(("inner", pipeline))
    with pytest.raises(Error, match="contains itself"):
        dtviewer.import_model(pipeline)


@pytest.mark.parametrize(
    ("values", "missing_value"), [(["a", "b"], np.nan), ([1.5, 2.5], np.nan), (["a", "b"], "n/k")], ids=str
)
def test_column_that_feeds_only_a_missing_indicator_may_have_any_type(values, missing_value, tmp_path):
    frame = pd.DataFrame({"referrer": [*values, missing_value] * 20, "status": ["good", "good", "bad"] * 20})
    indicator = make_column_transformer((MissingIndicator(missing_values=missing_value), ["referrer"]))
    pipeline = make_pipeline(indicator, DecisionTreeClassifier()).fit(frame[["referrer"]], frame["status"])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    expected = frame["status"].tolist()
    for table in (None, frame, tmp_path / "rows.csv"):
        dtviewer.import_model(pipeline, table).save(tmp_path / "model.dtree")
        model = dtviewer.load(tmp_path / "model.dtree")
        assert model.predict(frame).tolist() == expected
        assert model.test(tmp_path / "rows.csv").score == 1
        model.export(tmp_path / "model.py")
        predict_row = runpy.run_path(str(tmp_path / "model.py"))["predict"]
        assert [predict_row(row) for row in frame.to_dict("records")] == expected


@pytest.mark.parametrize("target_index", [0, 1, 2])
def test_target_of_unnamed_inputs_may_be_any_column(applicants, target_index):
    frame = applicants[["age", "height"]].assign(is_unknown=(applicants["job"] == "?") * 1.0)
    for estimator, target in [(DecisionTreeRegressor(max_depth=3), "loss"), (DecisionTreeClassifier(), "status")]:
        estimator.fit(frame.to_numpy(), applicants[target])
        table = frame.copy()
        table.insert(target_index, target, applicants[target])
        model = dtviewer.import_model(estimator, table)
        assert get_target_name(model) == target
        assert model.score == pytest.approx(estimator.score(frame.to_numpy(), applicants[target]))


def test_extra_column_does_not_shift_unnamed_inputs(applicants, tmp_path):
    X = applicants[["age", "height"]].to_numpy()
    estimator = DecisionTreeClassifier(max_depth=2).fit(X, applicants["status"])
    table = applicants[["id", "age", "height"]]
    with pytest.raises(Error, match="has 3 columns, and no target was found"):
        dtviewer.import_model(estimator, table)
    table.to_csv(tmp_path / "rows.csv", index=False)  # a file's identifier is excluded
    model = dtviewer.import_model(estimator, tmp_path / "rows.csv")
    assert model.predict(table).tolist() == estimator.predict(X).tolist()


def test_model_of_an_array_takes_arrays(applicants):
    X = applicants[["age", "height"]].to_numpy()
    y = applicants[["status"]].to_numpy()
    estimator = DecisionTreeClassifier(max_depth=3).fit(X, y)
    for model in (dtviewer.import_model(estimator), dtviewer.import_model(estimator, X, y)):
        assert model.predict(X).tolist() == estimator.predict(X).tolist()
        np.testing.assert_allclose(model.predict_proba(X), estimator.predict_proba(X))
        assert model.compute_shap_values(X[:3], "bad").shape == (3, 2)
    with pytest.raises(Error, match="array of 2 columns"):
        model.predict(X[:, :1])
    with pytest.raises(Error, match="one column of values"):
        dtviewer.import_model(estimator, X, pd.get_dummies(applicants["status"]))


@pytest.mark.parametrize("labels", [["good", "bad"], ["low", "medium", "high"]], ids=str)
@pytest.mark.parametrize("target", [None, "grade"])
def test_class_codes_in_another_order_follow_the_predictions(applicants, labels, target):
    codes = pd.qcut(applicants["loss"], len(labels), labels=False)
    pipeline = fit_pipeline(DecisionTreeClassifier(max_depth=3), applicants, codes)
    table = applicants[INPUTS].assign(grade=np.array(labels)[codes])
    model = dtviewer.import_model(pipeline, table, target)
    assert model.predict(table).tolist() == np.array(labels)[pipeline.predict(table[INPUTS])].tolist()


def test_model_without_a_target_finds_it_in_a_test_table(applicants, tmp_path):
    applicants.to_csv(tmp_path / "test.csv", index=False)
    for estimator, y in [
        (DecisionTreeClassifier(max_depth=3), applicants["status"]),
        (DecisionTreeClassifier(max_depth=3), (applicants["status"] == "bad").astype(int)),
        (DecisionTreeRegressor(max_depth=3), applicants["loss"]),
    ]:
        pipeline = fit_pipeline(estimator, applicants, y)
        expected = pipeline.score(applicants[INPUTS], y)
        for model in (dtviewer.import_model(pipeline), dtviewer.import_model(pipeline, applicants[INPUTS])):
            assert model.test(applicants.sample(frac=1, random_state=0)).score == pytest.approx(expected)
            assert model.test(tmp_path / "test.csv").score == pytest.approx(expected)
            with pytest.raises(Error, match="no other that agrees"):
                model.test(applicants[[*INPUTS, "height"]])


def test_rates_of_the_table_are_coloured_against_its_own_overall_rate(applicants):
    y = np.where(applicants["job"] == "?", "yes", "no")
    pipeline = fit_pipeline(DecisionTreeClassifier(max_depth=1, class_weight="balanced"), applicants, y)
    model = dtviewer.import_model(pipeline, applicants[INPUTS], y)._fitted_model
    colours = ["#0000ff", "#ff8800"]
    assert PredictionStyle(model, colours, THEMES["light"]).overall_value == pytest.approx(0.5)
    table_style = PredictionStyle(model, colours, THEMES["light"], is_for_table=True)
    assert table_style.overall_value == pytest.approx(np.mean(y == "yes"))


def test_gain_panel_lists_an_imported_split_once_if_it_is_the_best(applicants):
    pipeline = fit_pipeline(DecisionTreeClassifier(max_depth=1), applicants, applicants["age"] < 30)
    model = dtviewer.import_model(pipeline, applicants[INPUTS], applicants["age"] < 30)._fitted_model
    assert model.tree.get_split(0).thresholds != (29.5,)
    assert compute_node_split_scores(model, 0, NULL_PROGRESS).chosen_index == INPUTS.index("age")
