"""Reading binary files through the child process."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.options import BINARY_FORMATS, ReadOptions
from dtviewer.data.readers.binary import process
from dtviewer.data.readers.reading import read_cells, read_file, read_preview
from dtviewer.errors import AmbiguousFormatError, Error, NoRowsError
from dtviewer.progress import CancelledError, Progress
from tests.helpers.binary_files import write_frame, write_survey

pytestmark = pytest.mark.slow

_WRITABLE_SUFFIXES = [".sav", ".zsav", ".por", ".dta", ".xpt", ".parquet"]


@pytest.fixture
def frame():
    generator = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "SIZE": generator.integers(0, 400, 60) / 4,
            "AGE": generator.integers(20, 70, 60).astype(float),
            "FLAG": generator.choice([0, 1, np.nan], 60),
            "LEVEL": generator.choice(["low", "medium", "high", ""], 60),
            "CLASS": generator.choice([1.0, 2.0, 3.0], 60),
        }
    )


@pytest.mark.parametrize("suffix", _WRITABLE_SUFFIXES)
def test_file_equals_equivalent_csv(tmp_path, frame, suffix):
    path = write_frame(frame, tmp_path / f"table{suffix}").rename(tmp_path / f"données 表{suffix.upper()}")
    frame.to_csv(tmp_path / "expected.csv", index=False, float_format="%g")
    pd.testing.assert_frame_equal(read_file(path).frame, read_file(tmp_path / "expected.csv").frame)


@pytest.mark.parametrize("suffix", _WRITABLE_SUFFIXES)
def test_truncated_file_is_refused(tmp_path, frame, suffix):
    path = write_frame(frame, tmp_path / f"table{suffix}")
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 3 // 4 + 1])
    with pytest.raises(Error, match="it is damaged"):
        read_file(path)


@pytest.mark.parametrize("suffix", BINARY_FORMATS)
def test_empty_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"table{suffix}"
    path.touch()
    with pytest.raises(Error, match="The file is empty"):
        read_file(path)


def test_other_content_is_refused(tmp_path):
    path = tmp_path / "table.sas7bdat"
    path.write_text("a,b\n1,2\n" * 100)
    with pytest.raises(Error, match="is not a SAS file"):
        read_file(path)


@pytest.mark.parametrize("child_code", ["import os; os._exit(139)", "import time; time.sleep(60)"])
def test_child_that_crashes_or_hangs_gives_an_error(tmp_path, frame, monkeypatch, child_code):
    monkeypatch.setattr(process, "_CHILD_CODE", child_code)
    monkeypatch.setattr(process, "_BASE_TIMEOUT_SECONDS", 0.5)
    with pytest.raises(Error, match="it is damaged"):
        read_file(write_frame(frame, tmp_path / "table.sav"))


def test_reading_can_be_cancelled(tmp_path, frame, monkeypatch):
    monkeypatch.setattr(process, "_CHILD_CODE", "import time; time.sleep(600)")
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(CancelledError):
        read_file(write_frame(frame, tmp_path / "table.sav"), progress=progress)


def test_file_without_rows_gives_its_column_names(tmp_path, frame):
    with pytest.raises(NoRowsError) as error:
        read_file(write_frame(frame.iloc[:0], tmp_path / "table.parquet"))
    assert error.value.column_names == frame.columns.tolist()


def test_undecodable_text_asks_for_the_encoding(tmp_path):
    path = write_frame(pd.DataFrame({"x": ["cafX", "tea"], "y": [1.5, 2]}), tmp_path / "table.xpt")
    path.write_bytes(path.read_bytes().replace(b"cafX", "café".encode("cp1252")))
    with pytest.raises(AmbiguousFormatError) as error:
        read_file(path)
    assert error.value.option == "encoding"
    assert read_file(path, ReadOptions(encoding="cp1252")).frame["x"][0] == "café"


def test_preview_has_the_first_rows_and_cells_keep_missing_codes(tmp_path):
    path = tmp_path / "survey.sav"
    codes = write_survey(path)
    assert len(read_preview(path, ReadOptions(), row_count=7).frame) == 7
    assert read_cells(path, column_types={})["age"].tolist() == codes["age"].astype(str).tolist()
