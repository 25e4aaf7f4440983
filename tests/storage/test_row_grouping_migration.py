"""A project that was saved before subjects and oversampled rows were grouped keeps its trees."""

import json
from pathlib import Path

import pytest

import dtviewer
from dtviewer.storage.project import open_project
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.repeated_rows import create_mice_frame

DIRECTORY = Path(__file__).parents[1] / "fixtures" / "version-4"


@pytest.mark.parametrize("name", ["subjects", "oversampled"])
def test_earlier_project_keeps_tree_and_score(name):
    expected = json.loads((DIRECTORY / "expected.json").read_text())[name]
    model = dtviewer.load(DIRECTORY / f"{name}.dtree")
    assert model.segments().rows.tolist() == expected["rows"]
    assert model.score == pytest.approx(expected["score"])
    assert any("the score may be optimistic" in note for note in model.notes)


def test_pinned_tree_is_migrated():
    assert open_project(DIRECTORY / "subjects.dtree", NULL_PROGRESS).pinned.config["copies"] == "exact"


def test_new_project_keeps_grouping(tmp_path):
    path = tmp_path / "mice.dtree"
    dtviewer.fit(create_mice_frame(), "y").save(path)
    assert open_project(path, NULL_PROGRESS).config["copies"] == "together"
