"""A project that was saved without `ranges` keeps the binary form only if its look was chosen."""

import json
import zipfile

import pytest

import dtviewer
from dtviewer.storage.project import open_project
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.range_tables import create_tenure_frame


@pytest.mark.parametrize(
    ("look", "expected"),
    [
        ({}, True),
        ({"direction": "down"}, True),
        ({"style": "answers"}, False),
        ({"levels": 2}, False),
        ({"folds": [{"path": [], "branches": 0}]}, False),
        ({"style": "answers", "ranges": True}, True),
        ({"ranges": False}, False),
    ],
)
def test_range_merging_follows_stored_look(tmp_path, look, expected):
    saved_path = tmp_path / "saved.dtree"
    edited_path = tmp_path / "edited.dtree"
    dtviewer.fit(create_tenure_frame(), "spend").save(saved_path)
    with zipfile.ZipFile(saved_path) as source, zipfile.ZipFile(edited_path, "w") as destination:
        for name in source.namelist():
            content = source.read(name)
            if name == "project.json":
                project = json.loads(content)
                del project["choices"]["look"]["ranges"]
                project["choices"]["look"] |= look
                content = json.dumps(project)
            destination.writestr(name, content)
    assert open_project(edited_path, NULL_PROGRESS).display_options.merges_ranges is expected
