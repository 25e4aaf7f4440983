"""Input that exceeds a size limit is rejected within fixed memory and CPU limits."""

import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from dtviewer.data.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, check_table_size
from dtviewer.errors import Error
from tests.helpers.models import SAMPLES_DIRECTORY

LIMITED_READER_SCRIPT = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from dtviewer.data.readers.reading import read_file
from dtviewer.errors import Error
try:
    print(read_file(Path(sys.argv[1])).frame.shape)
except Error as error:
    print(error)
"""


def write_too_many_bytes(path):
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)


def write_too_many_columns(path):
    path.write_text(("x," * MAX_COLUMNS + "y\n") * 3)


def write_too_many_cells(path):
    header = ",".join(f"c{read_column}" for read_column in range(1000))
    path.write_text(f"{header}\n" + ("1" + "," * 999 + "a\n") * (MAX_CELLS // 1000 + 1))


def write_oversized_archive(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(MAX_BYTES // 10**7 + 1):
            sheet.write(b" " * 10**7)
    assert path.stat().st_size < MAX_BYTES // 100


def write_distant_cell(path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "x"
    workbook.active["ZZ1000000"] = 1
    workbook.save(path)


def write_repeated_cells(path):
    cell = '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="1000"/>'
    row = f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f"<table:table>{row}</table:table>")


def write_table_within_limits(path):
    path.write_text("x,z,y\n" + "".join(f"{row},{row / 8},{'ab'[row % 2]}\n" for row in range(300_000)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux resource limits")
@pytest.mark.parametrize(
    ("write_input", "name", "expected_output"),
    [
        (write_too_many_bytes, "table.csv", "the limit is 1 GB"),
        (write_too_many_columns, "table.csv", "10,001 columns, and the limit is 10,000"),
        (write_too_many_cells, "table.csv", "the limit is 100,000,000 cells"),
        (write_oversized_archive, "book.xlsx", "Unpacked, the workbook holds 1,010,000,000 bytes"),
        (write_distant_cell, "book.xlsx", "the limit is 100,000,000 cells"),
        (write_repeated_cells, "book.ods", "the limit is 100,000,000 cells"),
        (write_table_within_limits, "table.csv", "(300000, 3)"),
    ],
)
def test_size_check_completes_under_resource_limits(tmp_path, write_input, name, expected_output):
    path = tmp_path / name
    write_input(path)
    result = subprocess.run(
        [sys.executable, "-c", LIMITED_READER_SCRIPT, path],
        capture_output=True,
        text=True,
        timeout=60,
        cwd=SAMPLES_DIRECTORY.parents[1],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    path.unlink()
    assert expected_output in result.stdout, result.stderr


def test_cell_limit_is_inclusive():
    check_table_size(MAX_CELLS // MAX_COLUMNS, MAX_COLUMNS)
    with pytest.raises(Error):
        check_table_size(MAX_CELLS // MAX_COLUMNS + 1, MAX_COLUMNS)
