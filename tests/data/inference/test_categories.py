"""Inferring categorical columns and merging their spelling variants."""

import pytest

from dtviewer.data.inference.convert import convert_table_column
from tests.helpers.source_tables import join_notes

pytestmark = pytest.mark.usefixtures("small_and_large_file")


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "1"],
        ["TRUE", "FALSE", "TRUE"],
        ["01234", "99999", "00001"],
        ["12345678901234567890", "12345678901234567891"],
        ["$5-$10", "$10_$20", "<18"],
        ["2", "3", "4", "5more", "5more", "2", "3", "4"],
        ["1.2.10", "1.3.11"],
        ["10-14", "5-9", "0-4"],
        ["4K", "8K"],
        ["(1)", "(2)"],
        ["1st", "2nd", "3rd", *(f"{index}th" for index in range(4, 16))],
        ["None", "Mild", "Severe"],
        ["NA", "US", "DE"],
        ["Na", "K", "Mg"],
    ],
)
def test_categories_keep_source_text(read_column, cells):
    series = read_column(*cells).frame["x"]
    assert series.dtype == "category"
    assert series.tolist() == cells


def test_spelling_variants_merge_into_most_frequent(read_column):
    table = read_column("yes ", "Yes", "YES", "Yes", "café", "cafe\u0301")
    assert table.frame["x"].tolist() == ["Yes"] * 4 + ["café"] * 2
    assert "“YES” and “yes” as “Yes”" in join_notes(table)


def test_note_action_separates_merged_variants(read_column):
    colours = read_column("RED", "Red", "red", "Red")
    [(name, column_type)] = colours.import_notes[0].action.column_types.items()
    assert convert_table_column(colours, name, column_type).tolist() == ["RED", "Red", "red", "Red"]


def test_leading_zero_in_late_row_makes_column_categorical(read_column):
    assert read_column(*range(90000, 90600), "01234").frame["x"].iloc[-1] == "01234"


@pytest.mark.parametrize("codes", [(0, 1), (2, 4)])
def test_integer_coded_target_is_categorical_and_convertible(read_content, codes):
    table = read_content("x,cluster / 1,{0} / 2,{0} / 8,{1} / 9,{1}".format(*codes))
    assert table.frame["cluster"].cat.categories.tolist() == list(map(str, codes))
    [note] = table.import_notes
    assert convert_table_column(table, "cluster", note.action.column_types["cluster"]).tolist() == sorted(codes * 2)
