"""Extreme cell values and addresses are read within limits on CPU time and memory."""

import openpyxl
import pytest
from odf import opendocument, table, text

from tests.helpers.resource_limits import is_handled_error, requires_resource_limits, run_limited_command

pytestmark = [pytest.mark.slow, requires_resource_limits]

ROWS = [["x", "y"], *([x, "ab"[x > 9]] for x in range(3, 23))]


def write_xlsx(path, extra_cells, number_format="General"):
    workbook = openpyxl.Workbook()
    for row in ROWS:
        workbook.active.append(row)
    for address, value in extra_cells.items():
        workbook.active[address] = value
        workbook.active[address].number_format = number_format
    workbook.save(path)
    return path


def write_xls_with_outlier(path):
    workbook = pytest.importorskip("xlwt").Workbook()
    sheet = workbook.add_sheet("one")
    for row, values in enumerate(ROWS):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    sheet.write(65_535, 25, "oops")
    workbook.save(path)
    return path


def write_ods_with_outlier(path):
    workbook = opendocument.OpenDocumentSpreadsheet()
    sheet = table.Table(name="one")
    for values in [*ROWS, None, [None, "oops"]]:  # None is a run of empty rows or cells
        row = table.TableRow(numberrowsrepeated=1 if values else 1_048_554)
        sheet.addElement(row)
        for value in values or [None]:
            cell = table.TableCell(valuetype="string") if value else table.TableCell(numbercolumnsrepeated=77)
            row.addElement(cell)
            if value:
                cell.addElement(text.P(text=str(value)))
    workbook.spreadsheet.addElement(sheet)
    workbook.save(path)
    return path


@pytest.mark.parametrize(("value", "number_format"), [(-1e12, "yyyy-mm-dd"), (-1e15, "[h]:mm:ss")])
def test_out_of_range_date_cell_error_names_row(tmp_path, value, number_format):
    process = run_limited_command(
        "tree", write_xlsx(tmp_path / "book.xlsx", {"A5": value}, number_format), cpu_seconds=10
    )
    assert process.returncode == 1
    assert is_handled_error(process.stderr)
    assert "Row 5" in process.stderr


@pytest.mark.parametrize(
    ("write_workbook", "name", "address"),
    [
        (lambda path: write_xlsx(path, {"BZ1048576": "oops"}), "book.xlsx", "BZ1048576"),
        (lambda path: write_xlsx(path, {"XFD1048576": 1, "B1048575": "c"}), "book.xlsx", "B1048575 and XFD1048576"),
        (lambda path: write_xlsx(path, {"XFD3": " "}), "book.xlsx", "XFD3"),
        (write_xls_with_outlier, "book.xls", "Z65536"),
        (write_ods_with_outlier, "book.ods", "BZ1048576"),
    ],
)
def test_outlier_cell_is_skipped_and_reported(tmp_path, write_workbook, name, address):
    process = run_limited_command("tree", write_workbook(tmp_path / name), cpu_seconds=5)
    assert process.stdout == "x ≤ 9.5: a (7 a)\nx > 9.5: b (13 b)\n"
    assert f"far from the table: {address}." in process.stderr


@pytest.mark.parametrize("pattern", ["a", "a.", "1", "a-"])
def test_very_long_cells_are_read_in_linear_time(tmp_path, pattern):
    cell = (pattern * 100_000)[:100_000]
    path = tmp_path / "long.csv"
    path.write_text("x,y\n" + "".join(f"{cell}{row}z,{cell}{row % 2}z\n" for row in range(3)))
    assert run_limited_command("scores", path, cpu_seconds=5).returncode == 0
