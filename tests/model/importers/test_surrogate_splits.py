"""Everything that routes rows through an imported tree follows its surrogate splits, or refuses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.importers.pmml.reader import read_pmml
from dtviewer.model.importers.validation import validate_model
from dtviewer.model.inspection.decision_boundary import Plane, compute_decision_regions, get_row_sample
from dtviewer.progress import Progress
from tests.helpers.pmml_documents import (
    TRUE,
    build_comparison,
    build_compound,
    build_data_field,
    build_document,
    build_node,
    build_schema,
    build_set_test,
    build_tree_model,
    import_document,
)


def build_split(primary, surrogate, lower_children, upper_children, first_id):
    """Return two nodes, whose ids are their scores. They test a number, then another, and then the colour."""
    nodes = []
    sides = [("lessThan", "red", lower_children), ("greaterOrEqual", "blue", upper_children)]
    for node_id, (operator, colour, children) in enumerate(sides, first_id):
        tests = [build_comparison(primary, operator, 0), build_comparison(surrogate, operator, 5)]
        predicate = build_compound("surrogate", *tests, build_set_test("colour", [colour]))
        nodes.append(build_node(predicate, node_id, *children, id=node_id, defaultChild=3, recordCount=10))
    return nodes


ROOT = build_node(TRUE, 0, *build_split("a", "c", [], build_split("b", "c", [], [], 3), 1), defaultChild=2)
DOCUMENT = build_document(
    [*map(build_data_field, "abcy"), build_data_field("colour", "string", ["red", "blue"])],
    build_tree_model(build_schema(["a", "b", "c", "colour"]), ROOT, missingValueStrategy="defaultChild"),
)
ROWS = pd.DataFrame(
    [
        (-1, None, 9, "blue", 1),
        (1, 1, 0, "red", 4),
        (None, 1, 4, "blue", 1),
        (None, None, 5, "red", 4),
        (1, None, None, "red", 3),
        (None, 1, None, "blue", 4),
        (None, None, None, None, 3),
        (None, 1, None, "green", 0),
    ],
    columns=["a", "b", "c", "colour", "y"],
)


@pytest.fixture
def model(tmp_path):
    return import_document(DOCUMENT, tmp_path, ROWS)


def test_rows_follow_surrogates_after_saving(model, tmp_path):
    model.save(tmp_path / "model.dtree")
    assert model.predict(ROWS).tolist() == ROWS["y"].tolist()
    assert dtviewer.load(tmp_path / "model.dtree").predict(ROWS).tolist() == ROWS["y"].tolist()


def test_prediction_needs_columns_of_surrogates(model):
    with pytest.raises(Error, match="colour"):
        model.predict(ROWS.drop(columns="colour"))


def test_node_rows_include_those_that_surrogates_route(model):
    assert model._fitted_model.find_node_rows(4, Progress()).tolist() == [1, 3, 5]


def test_subtree_keeps_its_surrogates(model):
    fitted_model = model._fitted_model
    subtree = fitted_model.tree.extract_subtree(2)
    assert subtree.predict(fitted_model.table_values, np.array([3, 4]), Progress()).tolist() == [4, 3]


@pytest.mark.parametrize(("column", "values"), [("a", [-1, 0, 1]), ("c", [0, 4, 5, 9]), ("colour", ["red", "blue"])])
def test_partial_dependence_follows_surrogates(model, column, values):
    expected_means = [model.predict(ROWS.assign(**{column: value})).mean() for value in values]
    np.testing.assert_allclose(model.compute_partial_dependence(column, values), expected_means)


def test_shap_values_refuse_only_rows_that_need_surrogates(model):
    shap_values = model.compute_shap_values(ROWS.iloc[:2])
    assert np.diff(shap_values.sum(axis=1)) == pytest.approx(4 - 1)
    with pytest.raises(Error, match="surrogate"):
        model.compute_shap_values(ROWS.iloc[:3])


def test_decision_regions_follow_surrogates(model):
    fitted_model = model._fitted_model
    row_sample = get_row_sample(fitted_model.training.dataset)
    regions = compute_decision_regions(fitted_model.tree, row_sample, Plane(2, None), {0: np.nan, 1: 1.0, 3: 0.0})
    assert [region.node for region in regions] == [1, 4]
    assert regions[0].x_range[1] == pytest.approx(5)


@pytest.mark.parametrize("changes", [{"node": 1}, {"node": 99}, {"default_branch": 2}, {"missing_codes": (0,)}])
def test_validation_rejects_inconsistent_surrogates(changes):
    source = read_pmml(DOCUMENT)
    tree = replace(source.trees[0], surrogates=(source.trees[0].surrogates[0]._replace(**changes),))
    with pytest.raises(Error, match="damaged"):
        validate_model(replace(source, trees=(tree,)))
