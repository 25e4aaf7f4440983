"""Fixtures that read inline tables from temporary files."""

import pytest

from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv import body, parsing
from dtviewer.data.readers.reading import read_file
from dtviewer.document.document import Document


@pytest.fixture
def read_content(write_file):
    """Return a function that writes `content` to a file and reads it as a `SourceTable`."""

    def read_content(content, name="table.csv", column_types=None, **options):
        return read_file(write_file(content, name), ReadOptions(**options), column_types=column_types)

    return read_content


@pytest.fixture
def read_column(read_content):
    """Return a function that reads `cells` as column x of a two-column table."""

    def read_column(*cells, delimiter=",", **options):
        rows = [f'"{cell}"{delimiter}{"ab"[row % 2]}' for row, cell in enumerate(cells)]
        return read_content("\n".join([f"x{delimiter}y", *rows]), **options)

    return read_column


@pytest.fixture
def open_content(read_content):
    """Return a function that writes `content` to a file and opens it as a `Document`."""

    def open_content(content, name="table.csv"):
        return Document.from_table(read_content(content, name))

    return open_content


@pytest.fixture(params=["small", "large"])
def small_and_large_file(request, monkeypatch):
    """Run the test twice: with the default thresholds, and on the chunked fast path that large files take."""
    if request.param == "large":
        monkeypatch.setattr(parsing, "MIN_FAST_PATH_BYTES", 0)
        monkeypatch.setattr(body, "CHUNK_BYTES", 1500)
