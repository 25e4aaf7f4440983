"""PMML forests and boosted trees predict here as they do in an independent evaluator."""

import pytest

from tests.helpers.pmml_documents import (
    build_data_field,
    build_document,
    build_element,
    build_schema,
    build_segmentation,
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

pytestmark = pytest.mark.slow


def build_targets(field):
    return build_element("Targets", build_element("Target", field=field, rescaleFactor=0.3, rescaleConstant=-0.2))


def generate_trees(seed, tree_count, function="regression"):
    generator = TreeGenerator(seed, is_classifier=function == "classification")
    return [
        build_tree_model(
            build_schema(INPUT_NAMES, "y" if function == "classification" else None),
            generator.generate_root(["compact", "knime", "crt"][index % 3], 2),
            function=function,
            noTrueChildStrategy="returnLastPrediction",
        )
        for index in range(tree_count)
    ]


def build_mining_model(*children, function="regression", target="y"):
    return build_element("MiningModel", build_schema(INPUT_NAMES, target), *children, functionName=function)


def build_score_model(name, seed, tree_count):
    """Return a sum of trees whose output `name` is twice its prediction."""
    raw_field = build_element("OutputField", name=f"raw {name}", dataType="double", optype="continuous")
    product = build_element(
        "Apply", build_element("FieldRef", field=f"raw {name}"), "<Constant>2</Constant>", function="*"
    )
    field = build_element(
        "OutputField", product, name=name, dataType="double", optype="continuous", feature="transformedValue"
    )
    segmentation = build_segmentation("sum", generate_trees(seed, tree_count))
    return build_mining_model(build_element("Output", raw_field, field), build_targets(None), segmentation, target=None)


def build_table(name, category=None):
    predictor = build_element("NumericPredictor", name=name, coefficient=0.5) if name else ""
    return build_element("RegressionTable", predictor, intercept=0.1 if name else 0, targetCategory=category)


def check_model(model_element, target_field, directory):
    document = build_document([*INPUT_FIELDS, target_field], model_element)
    assert_same_predictions(import_document(document, directory), document, generate_rows(1))


@pytest.mark.parametrize("method", ["average", "weightedAverage", "sum", "weightedSum"])
def test_regression_ensemble_matches_evaluator(method, tmp_path):
    segmentation = build_segmentation(method, generate_trees(0, 3), [1, 2, 4] if "weighted" in method else None)
    check_model(build_mining_model(build_targets("y"), segmentation), NUMBER_FIELD, tmp_path)


@pytest.mark.parametrize("method", ["average", "majorityVote", "weightedMajorityVote"])
def test_classification_forest_matches_evaluator(method, tmp_path):
    is_weighted = method == "weightedMajorityVote"
    segmentation = build_segmentation(
        method, generate_trees(1, 4, "classification"), [4, 5, 7, 10] if is_weighted else None
    )
    # The probabilities of a weighted vote are AdaBoost's here, and the fractions of the weights in PMML.
    output = "" if is_weighted else PROBABILITY_OUTPUT
    check_model(build_mining_model(output, segmentation, function="classification"), CLASS_FIELD, tmp_path)


@pytest.mark.parametrize(
    ("normalization", "categories"),
    [("logit", ["low", "mid"]), ("logit", ["mid", "low"]), ("softmax", ["mid", "low"]), ("softmax", CLASSES[::-1])],
)
def test_boosted_classifier_matches_evaluator(normalization, categories, tmp_path):
    classes = CLASSES[: len(categories)]
    names = [f"score {index}" for index in range(1 if normalization == "logit" else len(categories))]
    score_models = [build_score_model(name, index, 2 + index) for index, name in enumerate(names)]
    tables = map(build_table, [*names, None], categories)
    probabilities = [
        build_element("OutputField", name=name, feature="probability", value=name, dataType="double")
        for name in classes
    ]
    regression = build_element(
        "RegressionModel",
        build_schema(names),
        build_element("Output", *probabilities),
        *tables,
        functionName="classification",
        normalizationMethod=normalization,
    )
    chain = build_segmentation("modelChain", [*score_models, regression])
    check_model(
        build_mining_model(chain, function="classification"), build_data_field("y", "string", classes), tmp_path
    )


@pytest.mark.parametrize("normalization", ["none", "exp"])
def test_boosted_regressor_matches_evaluator(normalization, tmp_path):
    regression = build_element(
        "RegressionModel",
        build_schema(["score"]),
        build_table("score"),
        functionName="regression",
        normalizationMethod=normalization,
    )
    chain = build_segmentation("modelChain", [build_score_model("score", 0, 3), regression])
    check_model(build_mining_model(chain), NUMBER_FIELD, tmp_path)
