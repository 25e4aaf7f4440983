"""Entry points for reading: pasted text, previews, raw cells, known column types and progress."""

import subprocess
import sys

import pytest

from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv import body
from dtviewer.data.readers.reading import read_cells, read_file, read_preview, read_text
from dtviewer.data.source_table import ColumnType
from dtviewer.progress import CancelledError, Progress
from tests.helpers.models import SAMPLES_DIRECTORY
from tests.helpers.source_tables import list_values

LONG_TABLE = "x,z,y / " + " / ".join(f"{row},{row}.5,{'ab'[row % 2]}" for row in range(1000))


def test_read_text_parses_pasted_cells():
    table = read_text('price\tnote\ty\r\n1,5\t"two\nlines"\ta\r\n2,5\t5" nail\tb\r\n')
    assert table.frame.to_dict("list") == {"price": [1.5, 2.5], "note": ["two\nlines", '5" nail'], "y": ["a", "b"]}
    assert table.name == "Pasted cells"
    assert table.path is None


def test_read_preview_reads_only_first_rows(write_file):
    path = write_file("x;y / " + "1,5;a / 2,5;b / " * 100_000 + "ragged;;row")
    assert read_preview(path, ReadOptions(), row_count=3).frame["x"].tolist() == [1.5, 2.5, 1.5]


def test_read_preview_applies_options_to_pasted_text():
    assert read_preview("x;y\n1;a\n", ReadOptions(delimiter=",")).frame.shape == (1, 1)


@pytest.mark.usefixtures("small_and_large_file")
def test_read_cells_returns_source_text(write_file):
    path = write_file("Title / x,x,y / 1.50, YES ,NA /  / 2.25,yes,b / 3.75,no,b / Total,2,")
    cells = read_cells(path, ReadOptions())
    assert cells.to_numpy().tolist() == [["1.50", " YES ", "NA"], ["2.25", "yes", "b"], ["3.75", "no", "b"]]
    assert list(cells.columns) == list(read_file(path).frame.columns)


@pytest.mark.parametrize(
    ("text", "column_types", "expected"),
    [
        ("x / 1,5 / 2,5", {"x": ColumnType.NUMBER}, {"x": [1.5, 2.5]}),
        ("colour / light green", {"colour": ColumnType.CATEGORY}, {"colour": ["light green"]}),
        (
            "age,n / 6000,0 / 8000,1",
            {"age": ColumnType.CATEGORY, "n": ColumnType.NUMBER},
            {"age": ["6000", "8000"], "n": [0, 1]},
        ),
        ("To do,today / 1,2 / 3,4", {"1": ColumnType.NUMBER, "2": ColumnType.NUMBER}, {"1": [3], "2": [4]}),
        ("X,z / ,p", {"x": ColumnType.NUMBER}, {"x": [None], "z": ["p"]}),
        (
            "g,when / AA,1/2/2024 / aa,1/2/2024",
            {"g": ColumnType.VERBATIM_CATEGORY},
            {"g": ["AA", "aa"], "when": ["1/2/2024"] * 2},
        ),
    ],
)
def test_column_types_override_inference(read_content, text, column_types, expected):
    table = read_content(text, column_types=column_types)
    assert {name: list_values(series) for name, series in table.frame.items()} == expected
    cells = read_cells(table.source, column_types=column_types)
    assert list(cells.columns) == list(expected)
    assert len(cells) == len(table.frame)


def test_progress_increases_until_cancellation_stops_reading(write_file, monkeypatch):
    monkeypatch.setattr(body, "CHUNK_BYTES", 1000)
    fractions = []

    def record_progress(activity, fraction):
        fractions.append(fraction)
        if fraction > 0.3:
            progress.cancel()

    progress = Progress(record_progress)
    with pytest.raises(CancelledError):
        read_file(write_file(LONG_TABLE), progress=progress)
    assert len(fractions) > 2
    assert fractions == sorted(fractions)
    assert fractions[-1] < 0.5


@pytest.mark.slow
def test_format_libraries_are_imported_lazily():
    script = (
        "import sys, dtviewer.data.readers.reading;"
        "print({'arff', 'chardet', 'clevercsv', 'python_calamine'} & {*sys.modules})"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=SAMPLES_DIRECTORY.parents[1]
    )
    assert result.stdout.strip() == "set()"
