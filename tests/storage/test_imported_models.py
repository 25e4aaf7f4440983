"""Imported models in project files. `tests/fixtures/version-4-imported.dtree` was saved from `create_document()`."""

from dataclasses import fields
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.readers.reading import read_text
from dtviewer.document.document import Document
from dtviewer.document.edits.model_import import attach_model
from dtviewer.errors import Error
from dtviewer.model.importers.imported_model import (
    SINGLE_THRESHOLD,
    Combination,
    ImportedColumn,
    ImportedModel,
    ImportedSplit,
    ImportedTree,
    WeightUnit,
)
from dtviewer.storage.project import open_project, save_project
from tests.helpers.models import NULL_PROGRESS

FIXTURE_PATH = Path(__file__).parents[1] / "fixtures" / "version-4-imported.dtree"
ROWS = pd.DataFrame({"age": [30, 31, -1, 50, 50], "job": ["fixed", "fixed", "fixed", "temp", "retired"]})


def create_document():
    tree = ImportedTree(
        child_counts=np.array([2, 0, 2, 0, 0]),
        column_indices=np.array([0, -1, 1, -1, -1]),
        split_indices=np.array([SINGLE_THRESHOLD, -1, 0, -1, -1]),
        thresholds=np.array([30.5, *[np.nan] * 4]),
        missing_branches=np.array([0, 0, 1, 0, 0]),
        weights=np.array([10.0, 4, 6, 2, 4]),
        values=np.array([[np.nan], [1.0], [np.nan], [2.0], [3.0]]),
        variances=np.array([0.9, 0.1, 0.3, 0.1, 0.1]),
    )
    model = ImportedModel(
        program="XGBoost",
        estimator="XGBRegressor",
        file_name="claims.json",
        columns=(
            ImportedColumn(name="age", missing_numbers=(-1.0,)),
            ImportedColumn(name="job", categories=("fixed", "temp")),
        ),
        target_name="claims",
        combination=Combination.SUM,
        trees=(tree, tree),
        splits=(ImportedSplit(category_branches=(0, 1), unseen_branch=0),),
        initial_scores=(0.5,),
        weight_unit=WeightUnit.COVER,
        rounds_to_float32=True,
        settings={"ensemble": "boosting", "trees": 2},
        undone_steps=("StandardScaler",),
    )
    table = read_text("age,job,claims\n25,fixed,2.5\n40,temp,6.1\n45,fixed,4.2\n")
    document = attach_model(Document.from_table(table), model)
    return document.pin_tree(document)


def test_saved_project_keeps_opening():
    assert dtviewer.load(FIXTURE_PATH).predict(ROWS).tolist() == [2.5, 4.5, 2.5, 6.5, 4.5]


def test_round_trip_keeps_every_field_and_one_copy(tmp_path):
    document = create_document()
    save_project(document, tmp_path / "p.dtree", NULL_PROGRESS)
    (expected,) = document.imported_models
    (opened,) = open_project(tmp_path / "p.dtree", NULL_PROGRESS).imported_models
    for field in fields(ImportedModel):
        if field.name != "trees":
            assert getattr(opened, field.name) == getattr(expected, field.name)
    for field in fields(ImportedTree):
        np.testing.assert_equal(getattr(opened.trees[1], field.name), getattr(expected.trees[1], field.name))


def test_damaged_nodes_are_refused_or_predict(tmp_path):
    with ZipFile(FIXTURE_PATH) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    refusal_count = 0
    for name in ("children", "inputs", "splits", "missing"):
        array = np.frombuffer(members[f"models/0/{name}"], "<i4")
        for index in range(5):
            for value in (-3, 0, 1, 2, 2**30):
                damaged = array.copy()
                damaged[index] = value
                with ZipFile(tmp_path / "p.dtree", "w") as archive:
                    for member, content in (members | {f"models/0/{name}": damaged.tobytes()}).items():
                        archive.writestr(member, content)
                try:
                    assert np.isfinite(dtviewer.load(tmp_path / "p.dtree").predict(ROWS)).all()
                except Error as error:
                    assert "is damaged" in str(error)
                    refusal_count += 1
    assert refusal_count > 30


def test_absent_member_is_refused(tmp_path):
    with ZipFile(FIXTURE_PATH) as source, ZipFile(tmp_path / "p.dtree", "w") as archive:
        for name in set(source.namelist()) - {"models/0/values"}:
            archive.writestr(name, source.read(name))
    with pytest.raises(Error, match="is damaged"):
        dtviewer.load(tmp_path / "p.dtree")
