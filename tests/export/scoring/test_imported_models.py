"""Every export of an imported model, with no table, with an unlabelled one and with a labelled one."""

from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier

import dtviewer
from dtviewer.api import Model
from dtviewer.document.edits.model_import import create_model_document
from dtviewer.model.importers.imported_model import (
    NO_COLUMN,
    SINGLE_THRESHOLD,
    ImportedColumn,
    ImportedModel,
    ImportedNodeSurrogates,
    ImportedSplit,
    ImportedSurrogate,
    ImportedTree,
)
from dtviewer.model.kernels.codes import NO_BRANCH
from dtviewer.model.tree.surrogates import NEXT_SURROGATE
from tests.helpers.databases import database
from tests.helpers.imported_models import (
    MULTICLASS_TARGET,
    NUMERIC_TARGET,
    fit_estimator,
    fit_pipeline,
    make_mixed_table,
)
from tests.helpers.queries import assert_matches_model, export_query, export_text
from tests.helpers.scoring import TOLERANCE, assert_document_matches, assert_module_matches, create_boundary_rows

__all__ = ["database"]
pytestmark = pytest.mark.slow

INPUT_NAMES = ["age", "income", "visits", "region", "plan"]
TABLE = make_mixed_table(has_missing_values=True)


def fit_lightgbm(estimator, target):
    """Return the LightGBM `estimator`, fitted with two categorical columns."""
    table = TABLE.astype({"region": "category", "plan": "category"})
    estimator.set_params(n_estimators=4, num_leaves=8, min_data_per_group=5, cat_smooth=1, verbose=-1, n_jobs=1)
    return fit_estimator(estimator, target, table=table, columns=INPUT_NAMES)


def import_case(name):
    """Return the imported model of the case `name`. The cases cover the three states of its table."""
    if name == "tree":
        return dtviewer.import_model(fit_pipeline())
    if name == "forest":
        forest = RandomForestClassifier(3, max_depth=4, random_state=0)
        return dtviewer.import_model(fit_pipeline(forest, MULTICLASS_TARGET), TABLE[INPUT_NAMES])
    if name == "adaboost":
        return dtviewer.import_model(fit_pipeline(AdaBoostClassifier(n_estimators=5)), TABLE, "churn")
    if name == "poisson":
        return dtviewer.import_model(fit_lightgbm(LGBMRegressor(objective="poisson"), NUMERIC_TARGET))
    return dtviewer.import_model(fit_lightgbm(LGBMClassifier(), MULTICLASS_TARGET), TABLE, MULTICLASS_TARGET)


def create_surrogate_model():
    """Return a tree with surrogates, with categories that stop at a split, and with a branch for unseen ones."""
    surrogates = (
        ImportedNodeSurrogates(
            node=0,
            splits=(
                ImportedSurrogate(1, (), (1, 0, NEXT_SURROGATE, NO_BRANCH, 0)),
                ImportedSurrogate(2, (20.1, 40.0), (1, NEXT_SURROGATE, 0)),
            ),
            default_branch=1,
        ),
        ImportedNodeSurrogates(2, (ImportedSurrogate(2, (30.0,), (0, 1)),), NO_BRANCH, missing_codes=(0, 4)),
    )
    fractions = np.linspace(0.1, 0.9, 7)
    tree = ImportedTree(
        child_counts=np.array([2, 2, 2, 0, 0, 0, 0]),
        column_indices=np.array([0, 1, 1, *[NO_COLUMN] * 4]),
        split_indices=np.array([SINGLE_THRESHOLD, 0, 1, *[SINGLE_THRESHOLD] * 4]),
        thresholds=np.array([45.1, *[np.nan] * 6]),
        missing_branches=np.array([NO_BRANCH, 0, *[NO_BRANCH] * 5]),
        weights=np.array([40.0, 20, 20, 10, 10, 10, 10]),
        values=np.column_stack([fractions, 1 - fractions]),
        surrogates=surrogates,
    )
    imported_model = ImportedModel(
        program="rpart",
        file_name="tree.pmml",
        columns=(
            ImportedColumn(name="age"),
            ImportedColumn(name="region", categories=("north", "south", "east", "west")),
            ImportedColumn(name="income"),
        ),
        classes=("no", "yes"),
        trees=(tree,),
        splits=(
            ImportedSplit(category_branches=(0, NO_BRANCH, 1, 0), unseen_branch=1),
            ImportedSplit(category_branches=(NO_BRANCH, 0, 1, 1)),
        ),
    )
    return imported_model


@pytest.fixture(scope="module", params=["tree", "forest", "adaboost", "poisson", "softmax", "surrogates", "stops"])
def case(request):
    """An imported model, and rows at its thresholds."""
    if request.param in ("surrogates", "stops"):
        imported_model = create_surrogate_model()
        if request.param == "stops":
            imported_model = replace(imported_model, trees=(replace(imported_model.trees[0], surrogates=()),))
        model = Model.from_document(create_model_document(imported_model))
    else:
        model = import_case(request.param)
    return model, create_boundary_rows(model, TABLE[INPUT_NAMES])


def test_module_matches_model(case):
    assert_module_matches(*case)


def test_document_matches_model(case):
    assert_document_matches(*case)


def test_query_matches_model(case, database):
    model, rows = case
    database.create_table(rows.assign(row_number=np.arange(len(rows))))
    output = database.run_query(export_query(model, dialect=database.dialect).text)
    output = output.sort_values("row_number", ignore_index=True)
    assert_matches_model(model, rows, output, has_node=model._fitted_model.ensemble is None, tolerance=TOLERANCE)


@pytest.mark.parametrize("name", ["tree", "forest", "softmax"])
def test_dot_and_tikz_hold_displayed_tree(name):
    model = import_case(name)
    assert "node_0 -> " in export_text(model, ".dot").text
    assert "\\begin{tikzpicture}" in export_text(model, ".tex").text


@pytest.mark.parametrize("suffix", [".sql", ".py", ".pmml"])
def test_header_names_source(suffix):
    text = export_text(Model.from_document(create_model_document(create_surrogate_model())), suffix).text
    assert "rpart model, imported from “tree.pmml” by dtviewer" in text
