"""A labelled file's codes: in a second table, in SQL and in a project."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest

import dtviewer
from dtviewer.cli import main
from dtviewer.data.edits import TableEdits
from dtviewer.data.options import ReadOptions
from dtviewer.progress import Progress
from dtviewer.storage.opening import open_document
from dtviewer.storage.project import save_project
from tests.helpers.binary_files import SURVEY_LABELS, write_survey

pytestmark = pytest.mark.slow


def predict_file(training_path, rows_path):
    output_path = rows_path.with_name("predicted.csv")
    output_path.unlink(missing_ok=True)
    assert main(["predict", str(training_path), str(rows_path), "-o", str(output_path)]) == 0
    return pd.read_csv(output_path).iloc[:, -1].tolist()


@pytest.fixture
def survey(tmp_path):
    """Return the codes of survey.sav, and save it as survey.dtree."""
    codes = write_survey(tmp_path / "survey.sav")
    document = open_document(tmp_path / "survey.sav", ReadOptions(), Progress()).with_target("vote")
    save_project(document, tmp_path / "survey.dtree", Progress())
    return codes


def test_project_keeps_the_codebooks(tmp_path, survey):
    tables = [
        open_document(tmp_path / name, ReadOptions(), Progress()).table for name in ("survey.sav", "survey.dtree")
    ]
    assert tables[1].codebooks == tables[0].codebooks != {}
    pd.testing.assert_frame_equal(tables[1].frame, tables[0].frame)


@pytest.mark.parametrize("has_labels", [False, True])
def test_codes_and_labels_give_the_same_predictions(tmp_path, survey, has_labels):
    project_path = tmp_path / "survey.dtree"
    expected = predict_file(project_path, tmp_path / "survey.sav")
    assert set(expected) == {"Yes", "No"}
    rows = survey.assign(region=survey["region"].map(SURVEY_LABELS["region"]) if has_labels else survey["region"] * 1.0)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert predict_file(project_path, tmp_path / "rows.csv") == expected

    assert (
        main(["export", str(project_path), "-o", str(tmp_path / "tree.sql"), "--dialect", "sqlite", "--table", "t"])
        == 0
    )
    with closing(sqlite3.connect(":memory:")) as connection:
        rows.to_sql("t", connection, index=False)
        output = pd.read_sql((tmp_path / "tree.sql").read_text(encoding="utf-8"), connection)
    assert output["prediction"].tolist() == expected


def test_project_omits_an_overwritten_label(tmp_path, survey):
    document = open_document(tmp_path / "survey.sav", ReadOptions(), Progress())
    cells = {(int(row), "region"): "North" for row in survey.index[survey["region"] == 3]}
    save_project(replace(document, edits=TableEdits(cells)), tmp_path / "edited.dtree", Progress())
    table = open_document(tmp_path / "edited.dtree", ReadOptions(), Progress()).table
    assert list(table.codebooks["region"].labels.values()) == ["North", "East", "Refused"]


def test_model_of_codes_reads_a_labelled_file_as_codes(tmp_path, survey):
    valid_codes = survey.mask(survey.isin([9, 998]))
    model = dtviewer.fit(
        valid_codes.astype({"region": "Int64"}).astype({"region": "category", "vote": "category"}), "vote"
    )
    model.predict_file(tmp_path / "survey.sav", tmp_path / "predicted.csv")
    assert pd.read_csv(tmp_path / "predicted.csv").iloc[:, -1].tolist() == model.predict(valid_codes).tolist()


def test_model_of_read_table_knows_the_codes(tmp_path, survey):
    frame = dtviewer.read_table(tmp_path / "survey.sav")
    model = dtviewer.fit(frame, "vote")
    survey.to_csv(tmp_path / "rows.csv", index=False)
    model.predict_file(tmp_path / "rows.csv", tmp_path / "predicted.csv")
    assert pd.read_csv(tmp_path / "predicted.csv").iloc[:, -1].tolist() == model.predict(frame).tolist()
    assert model.test(tmp_path / "rows.csv").score == model.training_score
