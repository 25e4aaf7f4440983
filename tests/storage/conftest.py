"""Fixtures for the tests of project files."""

import pytest

from dtviewer.storage.project import save_project
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.project_documents import create_full_document


@pytest.fixture
def project_path(tmp_path):
    """Return the path of a project saved from `create_full_document()`."""
    path = tmp_path / "flats.dtree"
    save_project(create_full_document(), path, NULL_PROGRESS)
    return path
