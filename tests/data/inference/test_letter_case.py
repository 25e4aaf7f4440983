"""Categories that differ only in letter case."""

import pandas as pd
import pytest

from dtviewer.data.inference.convert import convert_series, convert_table_column
from dtviewer.data.source_table import ColumnType, ImportNoteAction

GENOTYPES = "genotype,colour" + " / AA,purple / Aa,purple / aa,white" * 3


def get_categories(series):
    """Return the categories of `series` as a set."""
    return set(series.cat.categories)


@pytest.mark.parametrize(
    "codes",
    [
        ("AA", "Aa", "aa"),
        ("TT", "Tt"),
        ("YY", "Yy", "yy"),
        ("AA", "aa"),
        ("A/A", "A/a", "a/a"),
        ("AaBb", "AABB", "aabb", "Aabb"),
        ("AaBbCc", "AABBCC"),
        ("Aa", "BB", "bb"),
        ("XAXa", "XAXA", "XAY", "XaY"),
        ("X^A X^a", "X^A X^A", "X^a Y"),
        ("AB", "Ab", "aB", "ab"),
        ("AB", "ab"),
        ("mW", "MW", "kW"),
        ("mPa", "MPa"),
        ("5 mW", "5 MW"),
        ("a", "A"),
        ("T", "t"),
    ],
)
def test_case_sensitive_codes_stay_separate(read_column, codes):
    assert get_categories(read_column(*codes * 3).frame["x"]) == set(codes)


@pytest.mark.parametrize(
    ("spellings", "category_count"),
    [
        (("Yes", "yes", "YES"), 1),
        (("Yes", "yES", "No", "nO"), 2),
        (("Y", "y"), 1),
        (("M", "m", "F", "f"), 2),
        (("T", "t", "F", "f"), 2),
        (("A", "a", "B", "b", "C"), 3),
        (("Male", "male"), 1),
        (("NY", "ny"), 1),
        (("NY", "ny", "Ny", "CA"), 2),
        (("Red", "rED", "REd", "Blue"), 2),
        (("PhD", "PHD", "BSc", "Bsc"), 2),
        (("McDonald", "Mcdonald"), 1),
        (("AA", "aa", "UA", "DL"), 3),
    ],
)
def test_accidental_case_variants_merge(read_column, spellings, category_count):
    assert len(get_categories(read_column(*spellings * 3).frame["x"])) == category_count


def test_words_merge_in_a_column_of_codes(read_column):
    table = read_column("AA", "Aa", "aa", "Unknown", "Unknown", "unknown")
    assert get_categories(table.frame["x"]) == {"AA", "Aa", "aa", "Unknown"}


def test_spacing_and_width_variants_of_a_code_merge(read_column):
    table = read_column("Aa Bb", "Aa Bb", "Aa  Bb", "Ａａ Ｂｂ", "aa bb")
    assert table.frame["x"].tolist() == ["Aa Bb"] * 4 + ["aa bb"]


def test_missing_values_do_not_count_as_a_second_code(read_column):
    assert get_categories(read_column("a", "A", "?", "").frame["x"]) == {"a", "A"}


def test_note_offers_to_merge_the_codes(read_content):
    [note] = read_content(GENOTYPES).import_notes
    assert "“AA”, “Aa” and “aa”" in note.text
    assert note.action == ImportNoteAction("Merge them", column_types={"genotype": ColumnType.MERGED_CATEGORY})


@pytest.mark.parametrize(
    ("column_type", "expected"), [(ColumnType.MERGED_CATEGORY, {"AA"}), (ColumnType.CATEGORY, {"AA", "Aa", "aa"})]
)
def test_retype_merges_codes_only_as_merged(read_content, column_type, expected):
    assert get_categories(convert_table_column(read_content(GENOTYPES), "genotype", column_type)) == expected


def test_convert_to_merged_uses_the_commonest_spelling():
    assert convert_series(pd.Series(["AA", "aa", "aa"]), ColumnType.MERGED_CATEGORY).tolist() == ["aa"] * 3


def test_second_file_is_read_as_merged(read_content):
    assert get_categories(
        read_content(GENOTYPES, column_types={"genotype": ColumnType.MERGED_CATEGORY}).frame["genotype"]
    ) == {"AA"}


def test_second_arff_file_is_read_as_merged(read_content):
    table = read_content(
        "@relation r / @attribute x real / @data / 1 / 2", "new.arff", column_types={"x": ColumnType.MERGED_CATEGORY}
    )
    assert table.frame["x"].tolist() == ["1", "2"]
