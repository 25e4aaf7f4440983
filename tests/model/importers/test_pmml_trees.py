"""A PMML tree predicts here as it does in an independent evaluator."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.importers.pmml.reader import read_pmml
from tests.helpers.pmml_documents import (
    TRUE,
    build_comparison,
    build_compound,
    build_data_field,
    build_document,
    build_element,
    build_node,
    build_schema,
    build_set_test,
    build_tree_model,
    import_document,
)
from tests.helpers.pmml_generators import (
    CLASS_FIELD,
    CLASSES,
    INPUT_FIELDS,
    INPUT_NAMES,
    NUMBER_FIELD,
    PROBABILITY_OUTPUT,
    TreeGenerator,
    assert_same_predictions,
    generate_rows,
)

MANNERS = ["rpart", "crt", "chaid", "knime", "compact", "arbitrary"]
STRATEGIES = [
    ("none", "returnLastPrediction"),
    ("lastPrediction", "returnNullPrediction"),
    ("nullPrediction", "returnLastPrediction"),
    ("defaultChild", "returnLastPrediction"),
]
TREATMENTS = [
    {},
    {"colour": {"invalidValueTreatment": "asMissing"}, "length": {"missingValueReplacement": 0.1}},
    {
        "colour": {"invalidValueTreatment": "asValue", "invalidValueReplacement": "red"},
        "region": {"invalidValueTreatment": "asMissing", "missingValueReplacement": 2},
        "mass": {"outliers": "asExtremeValues", "lowValue": 0.7, "highValue": 5},
    },
]
X_FIELD = build_data_field("x")
AT_MOST_ONE = build_comparison("x", "lessOrEqual", 1)
ABOVE_ONE = build_comparison("x", "greaterThan", 1)


def build_regression(root, fields=(X_FIELD,), inputs=("x",), *extra_elements, **attributes):
    tree = build_tree_model(build_schema(inputs), *extra_elements, root, **attributes)
    return build_document([*fields, NUMBER_FIELD], tree)


def build_classification(root, **attributes):
    tree = build_tree_model(build_schema(["x"]), root, function="classification", **attributes)
    return build_document([X_FIELD, CLASS_FIELD], tree)


def build_stump(predicate):
    return build_node(TRUE, 0, build_node(predicate, 1), build_node(TRUE, 2))


@pytest.mark.slow
@pytest.mark.parametrize("strategy_index", range(len(STRATEGIES)))
@pytest.mark.parametrize("manner", MANNERS)
def test_generated_tree_matches_evaluator(manner, strategy_index, tmp_path):
    seed = MANNERS.index(manner) * len(STRATEGIES) + strategy_index
    is_classifier = (MANNERS.index(manner) + strategy_index) % 2 == 0
    missing_strategy, no_true_child_strategy = STRATEGIES[strategy_index]
    tree = build_tree_model(
        build_schema({name: {} for name in INPUT_NAMES} | TREATMENTS[seed % len(TREATMENTS)]),
        PROBABILITY_OUTPUT if is_classifier else "",
        TreeGenerator(seed, is_classifier=is_classifier).generate_root(manner, 2 if manner == "arbitrary" else 3),
        function="classification" if is_classifier else "regression",
        missingValueStrategy=missing_strategy,
        noTrueChildStrategy=no_true_child_strategy,
    )
    document = build_document([*INPUT_FIELDS, CLASS_FIELD if is_classifier else NUMBER_FIELD], tree)
    rows = generate_rows(seed)
    model = import_document(document, tmp_path, rows if seed % 5 < 2 else None)
    assert_same_predictions(model, document, rows)


def build_arithmetic(symbol, *operands):
    return build_element("Apply", *operands, function=symbol)


def build_constant(number, data_type="double"):
    return build_element("Constant", str(number), dataType=data_type)


LENGTH = build_element("FieldRef", field="length")
LINEAR_NORMS = [build_element("LinearNorm", orig=orig, norm=norm) for orig, norm in [(-1, 3), (0.1, 0.7), (4, 0)]]
VALUE_MAP = build_element(
    "MapValues",
    build_element("FieldColumnPair", field="colour", column="input"),
    "<InlineTable><row><input>red</input><output>0.1</output></row>",
    "<row><input>green</input><output>5</output></row></InlineTable>",
    outputColumn="output",
    defaultValue=1,
)
EXPRESSIONS = {
    "cast": ("float", LENGTH),
    "widening_cast": ("double", build_element("FieldRef", field="mass", mapMissingTo=0.7)),
    "scaling": ("float", build_arithmetic("/", build_arithmetic("-", LENGTH, build_constant(0.1)), build_constant(3))),
    "negative_factor": ("double", build_arithmetic("*", build_constant(-1), LENGTH)),
    "subtraction": ("double", build_arithmetic("-", build_constant(0.1), LENGTH)),
    "interpolation": ("double", build_element("NormContinuous", *LINEAR_NORMS, field="length", mapMissingTo=1)),
    "indicator": ("double", build_element("NormDiscrete", field="colour", value="dark blue", mapMissingTo=0)),
    "value_map": ("float", VALUE_MAP),
    "partial_value_map": ("double", VALUE_MAP.replace("defaultValue", "mapMissingTo")),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPRESSIONS)
def test_derived_field_matches_evaluator(name, tmp_path):
    data_type, expression = EXPRESSIONS[name]
    derived_field = build_element("DerivedField", expression, name="derived", optype="continuous", dataType=data_type)
    tests = [("lessThan", -0.1), ("lessOrEqual", 0.1), ("greaterThan", 1.5), ("greaterOrEqual", 0.7)]
    children = [build_node(build_comparison("derived", *test), score) for score, test in enumerate(tests, 1)]
    root = build_node(TRUE, 0, *children, build_node(build_comparison("derived", "isMissing"), 9))
    transformations = build_element("LocalTransformations", derived_field)
    document = build_regression(
        root, INPUT_FIELDS, INPUT_NAMES, transformations, noTrueChildStrategy="returnLastPrediction"
    )
    assert_same_predictions(import_document(document, tmp_path), document, generate_rows(0))


@pytest.mark.parametrize("version", ["3.0", "3.2", "4.1", "4.4"])
def test_reads_each_version(version):
    tree = build_tree_model(build_schema(["x"]), build_stump(AT_MOST_ONE))
    model = read_pmml(build_document([X_FIELD, NUMBER_FIELD], tree, program="KNIME", version=version))
    assert model.program == "KNIME"
    assert model.trees[0].thresholds[0] == 1


def test_row_without_prediction_gets_that_of_its_last_node(tmp_path):
    children = [build_node(AT_MOST_ONE, 1), build_node(build_comparison("x", "greaterThan", 3), 2)]
    document = build_regression(build_node(TRUE, 7, *children), missingValueStrategy="nullPrediction")
    predictions = import_document(document, tmp_path).predict(pd.DataFrame({"x": [1, 2, 4, None]}))
    assert predictions.tolist() == [1, 7, 2, 7]


def test_gap_between_integers_makes_no_branch():
    children = [build_node(AT_MOST_ONE, 1), build_node(build_comparison("x", "greaterOrEqual", 2), 2)]
    document = build_regression(build_node(TRUE, 7, *children), [build_data_field("x", "integer")])
    assert read_pmml(document).trees[0].child_counts.tolist() == [2, 0, 0]


def test_score_overrides_counts_and_survives_saving(tmp_path):
    children = [
        build_node(AT_MOST_ONE, "high", counts={"low": 6, "high": 2}),
        build_node(ABOVE_ONE, "mid", counts={"low": 2, "mid": 2}),
    ]
    document = build_classification(build_node(TRUE, "low", *children, counts={"low": 8, "mid": 2, "high": 2}))
    import_document(document, tmp_path).save(tmp_path / "model.dtree")
    model = dtviewer.load(tmp_path / "model.dtree")
    rows = pd.DataFrame({"x": [0, 2]})
    assert model.predict(rows).tolist() == ["high", "mid"]
    assert model.predict_proba(rows).to_numpy().tolist() == [[0.75, 0, 0.25], [0.5, 0.5, 0]]
    assert [child["weight"] for child in model.to_dict()["children"]] == [8, 4]


def test_stated_probabilities_override_counts(tmp_path):
    distributions = [
        build_element("ScoreDistribution", value=value, recordCount=5, probability=probability)
        for value, probability in zip(CLASSES, [0.25, 0.25, 0.5], strict=True)
    ]
    model = import_document(build_classification(build_node(TRUE, None, *distributions)), tmp_path)
    rows = pd.DataFrame({"x": [0]})
    assert model.predict(rows).tolist() == ["high"]
    assert model.predict_proba(rows).to_numpy().tolist() == [[0.25, 0.25, 0.5]]


def test_weighted_confidence_divides_row_by_record_counts(tmp_path):
    children = [
        build_node(AT_MOST_ONE, "low", counts={"low": 6, "high": 4}),
        build_node(ABOVE_ONE, "mid", counts={"mid": 16, "high": 14}),
    ]
    document = build_classification(build_node(TRUE, "low", *children), missingValueStrategy="weightedConfidence")
    model = import_document(document, tmp_path)
    rows = pd.DataFrame({"x": [np.nan]})
    assert model.predict(rows).tolist() == ["high"]
    np.testing.assert_allclose(model.predict_proba(rows), [[0.15, 0.4, 0.45]])


def test_weighted_confidence_uses_stated_confidences(tmp_path):
    def build_leaf(predicate, *confidences):
        distributions = [
            build_element("ScoreDistribution", value=value, recordCount=5, confidence=confidence)
            for value, confidence in zip(CLASSES, confidences, strict=True)
        ]
        return build_node(predicate, "low", *distributions)

    root = build_node(TRUE, "low", build_leaf(AT_MOST_ONE, 0.5, 0.4, 0.1), build_leaf(ABOVE_ONE, 0.1, 0.4, 0.5))
    model = import_document(build_classification(root, missingValueStrategy="weightedConfidence"), tmp_path)
    assert model.predict(pd.DataFrame({"x": [np.nan, 2]})).tolist() == ["mid", "low"]


def test_compacted_tree_regains_its_last_leaves(tmp_path):
    inner_node = build_node(
        ABOVE_ONE, 2, build_node(build_comparison("z", "lessThan", 0), 3, recordCount=4), recordCount=6
    )
    root = build_node(TRUE, 1, inner_node, recordCount=30)
    fields = [X_FIELD, build_data_field("z")]
    document = build_regression(root, fields, ["x", "z"], noTrueChildStrategy="returnLastPrediction")
    root_fields = import_document(document, tmp_path).to_dict()
    assert root_fields["weight"] == 40
    assert root_fields["prediction"] == pytest.approx((30 * 1 + 6 * 2 + 4 * 3) / 40)
    assert [child["weight"] for child in root_fields["children"]] == [30, 10]


def test_repeated_subtree_drops_record_counts():
    outside = build_compound("or", AT_MOST_ONE, build_comparison("x", "greaterThan", 5))
    root = build_node(TRUE, 0, build_node(outside, 1, recordCount=3), build_node(TRUE, 2, recordCount=4), recordCount=7)
    assert read_pmml(build_regression(root)).weight_unit is WeightUnit.UNKNOWN


def test_target_rescales_scores(tmp_path):
    targets = build_element("Targets", build_element("Target", field="y", rescaleFactor=-2, rescaleConstant=10))
    model = import_document(build_regression(build_stump(AT_MOST_ONE), [X_FIELD], ["x"], targets), tmp_path)
    assert model.predict(pd.DataFrame({"x": [0, 2]})).tolist() == [8, 6]


@pytest.mark.parametrize(
    ("data_type", "marker", "predicate", "values"),
    [
        ("double", -99, AT_MOST_ONE, [-99, 0, None]),
        ("integer", 9, build_set_test("x", [2], "isNotIn"), [9, 1, None]),
        ("string", "refused", build_comparison("x", "notEqual", "b"), ["refused", "a", None]),
    ],
)
def test_declared_missing_value_is_missing(data_type, marker, predicate, values, tmp_path):
    field = build_data_field("x", data_type, (), build_element("Value", value=marker, property="missing"))
    model = import_document(build_regression(build_stump(predicate), [field]), tmp_path)
    assert model.predict(pd.DataFrame({"x": values})).tolist() == [2, 1, 2]


@pytest.mark.parametrize(
    ("field", "predicate", "values"),
    [
        (build_data_field("x", "boolean", optype="categorical"), build_comparison("x", "equal", "TRUE"), [True, False]),
        (build_data_field("x", "string"), build_comparison("x", "equal", "undeclared"), ["undeclared", "other"]),
        (build_data_field("x", "string"), build_comparison("x", "isNotMissing"), ["any", None]),
        (build_data_field("x", "integer", [3, 1, 2], optype="ordinal"), AT_MOST_ONE, [3, 2]),
        (build_data_field("x", "double", [1, 2], optype="ordinal"), AT_MOST_ONE, [0.5, 2]),
    ],
)
def test_reads_category_types(field, predicate, values, tmp_path):
    model = import_document(build_regression(build_stump(predicate), [field]), tmp_path)
    assert model.predict(pd.DataFrame({"x": values})).tolist() == [1, 2]


def test_display_names_are_shown_and_saved(tmp_path):
    def build_labelled_field(name, display_name, *labels):
        values = [build_element("Value", value=code, displayValue=label) for code, label in enumerate(labels)]
        return build_data_field(name, "integer", (), *values, optype="categorical", displayName=display_name)

    fields = [build_labelled_field("x", "Tenure", "Owner", "Tenant"), build_labelled_field("y", "Risk", "Bad", "Good")]
    children = [build_node(build_comparison("x", "equal", code), code, counts={code: 5}) for code in (0, 1)]
    tree = build_tree_model(build_schema(["x"]), build_node(TRUE, 0, *children), function="classification")
    import_document(build_document(fields, tree), tmp_path).save(tmp_path / "model.dtree")
    model = dtviewer.load(tmp_path / "model.dtree")
    model.export(tmp_path / "tree.svg")
    picture = (tmp_path / "tree.svg").read_text()
    assert all(name in picture for name in ("Tenure", "Tenant", "Good"))
    assert model.predict(pd.DataFrame({"x": [1]})).tolist() == [1]


def test_node_without_class_counts_has_those_of_its_children(tmp_path):
    children = [
        build_node(AT_MOST_ONE, "low", counts={"low": 50, "high": 10}),
        build_node(build_comparison("x", "greaterThan", 1), "high", counts={"low": 10, "high": 30}),
    ]
    root = build_node(TRUE, "high", *children, recordCount=100)
    tree = build_tree_model(build_schema(["x"]), root, function="classification", missingValueStrategy="lastPrediction")
    model = import_document(build_document([build_data_field("x"), CLASS_FIELD], tree), tmp_path)
    stopped_row = pd.DataFrame({"x": [np.nan]})
    np.testing.assert_allclose(model.predict_proba(stopped_row)[["low", "high"]], [[0.6, 0.4]])
    assert model.predict(stopped_row).tolist() == ["high"]
