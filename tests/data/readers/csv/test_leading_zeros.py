"""Codes that first appear in a late row of a column that the fast path parses as numbers."""

import pytest

from dtviewer.data.readers.csv import body, parsing

ROW_COUNT = 20_000


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(body, "CHUNK_BYTES", 200_000)


def create_csv_text(index, late_cell, scale=1):
    """Return CSV text with `late_cell` in column `index`. The middle columns have unrelated leading zeros."""
    rows = [[f"{row * 37 * scale:g}", f"0{row % 9}:05", '"a, 01"', f"{row}.05"] for row in range(ROW_COUNT)]
    rows[12_345][index] = late_cell
    return "\n".join(["first,time,text,last", *map(",".join, rows)])


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1, 0.5])
@pytest.mark.parametrize("late_cell", ["00501", '"00501"', " 00501", "00", "12345678901234567"])
@pytest.mark.parametrize(("index", "name", "other_name"), [(0, "first", "last"), (3, "last", "first")])
def test_code_in_late_row_keeps_source_text(read_content, index, name, other_name, late_cell, scale):
    frame = read_content(create_csv_text(index, late_cell, scale)).frame
    assert frame[name][12_345] == late_cell.strip(' "')
    assert frame[other_name].dtype.kind in "if"


@pytest.mark.slow
@pytest.mark.parametrize("late_cell", ["0", "0.05", "-0.5", "1e-05", "100", "3e20"])
def test_zero_that_is_not_padding_stays_numeric(read_content, late_cell):
    assert read_content(create_csv_text(0, late_cell, 0.5)).frame["first"][12_345] == float(late_cell)


def test_leading_zeros_in_text_columns_cause_no_second_parse(read_content, monkeypatch):
    spans = []
    parse = parsing.ChunkParser._parse_span
    monkeypatch.setattr(
        parsing.ChunkParser, "_parse_span", lambda *arguments: spans.append(arguments[2]) or parse(*arguments)
    )
    read_content(create_csv_text(0, "5"))
    assert len(spans) == len(set(spans)) > 1
