"""Skipping the lines and columns around a table."""

import pandas as pd
import pytest

from dtviewer.data.readers.reading import read_file
from tests.helpers.source_tables import join_notes

pytestmark = pytest.mark.usefixtures("small_and_large_file")
TABLE = "size,colour,kind / 1.5,red,a / 2.5,blue,b / 3.5,red,a"
TEXT_TABLE = "sky,wind,play / sun,low,yes / rain,low,no / sun,high,no / rain,high,yes"


@pytest.mark.parametrize("text", [TABLE, TEXT_TABLE])
@pytest.mark.parametrize(
    "preamble",
    [
        "My survey",
        "My survey,, / ,,",
        "# made by hand / # on Monday, in the rain",
        "# one, two, three",
        "Exported:,2024-01-05 / By:,Ann",
        "Report,Plants / Rows,3 / ",
        "Measured,Measured,Measured",
        "Measured,,Result",
        "sep=,",
    ],
)
def test_preamble_is_skipped_and_reported(read_content, text, preamble):
    table = read_content(f"{preamble} / {text}")
    pd.testing.assert_frame_equal(table.frame, read_content(text).frame)
    assert "above the table" in join_notes(table)


@pytest.mark.parametrize(
    "footer", ["Total,7.5,", "Total,,3", "TOTAL:,,", " / Source: the garden", "Source: the garden,,", "# end", "```"]
)
def test_footer_is_skipped_and_reported(read_content, footer):
    table = read_content(f"{TABLE} / {footer}")
    pd.testing.assert_frame_equal(table.frame, read_content(TABLE).frame)
    assert "below the table" in join_notes(table)


def test_note_action_keeps_totals_row(read_content):
    table = read_content("who,n,m / a,20,50 / b,30,70 / Total,50,120")
    assert len(table.frame) == 2
    assert read_file(table.source, table.import_notes[0].action.options).frame["who"].tolist() == ["a", "b", "Total"]


@pytest.mark.parametrize("last_row", ["Total,loss,b", "partial,,", "four words are here,,"])
def test_last_data_row_is_not_a_footer(read_content, last_row):
    assert len(read_content(f"damage,state,kind / none,fine,a / some,poor,b / {last_row}").frame) == 3


def test_empty_rows_and_columns_are_skipped_and_reported(read_content):
    table = read_content(
        ",size,,colour,kind,remarks / ,1.5,,red,a, /  / ,2.5,,blue,b, / ,,,,, /   / ,3.5,,red,a, / ,,,,,"
    )
    pd.testing.assert_frame_equal(table.frame, read_content(TABLE).frame)
    assert join_notes(table) == "Skipped 3 empty rows and 3 empty columns (“remarks”)."


def test_trailing_delimiter_does_not_shift_columns(read_content):
    table = read_content("size,colour,kind / 1.5,red,a, / 2.5,blue,b / 3.5,red,a,,")
    pd.testing.assert_frame_equal(table.frame, read_content(TABLE).frame)


def test_repeated_header_is_skipped(read_content):
    table = read_content(f"{TEXT_TABLE} / {TEXT_TABLE}")
    assert table.frame["play"].tolist() == ["yes", "no", "no", "yes"] * 2
    assert "header" in join_notes(table)
