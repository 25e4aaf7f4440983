"""Orange's type and flag rows, and its missing value markers."""

import pytest

from dtviewer.data.inference.convert import convert_table_column
from dtviewer.data.source_table import ColumnType, Roles
from tests.helpers.source_tables import list_values

NAMES = "kind|size|code"
ROWS = ("a|1.5|1", "a|2.5|2", "b|8.5|3")


@pytest.fixture
def read_tab(read_content):
    """Return a function that reads `lines` as a .tab file, with each "|" replaced by a tab."""

    def read_tab(*lines, name="table.tab", **options):
        return read_content("\n".join([*lines, ""]).replace("|", "\t").encode(), name, **options)

    return read_tab


@pytest.mark.parametrize("name", ["table.tab", "table.tsv"])
@pytest.mark.parametrize(
    ("types", "flags"),
    [
        ("d|c|d", r"class|label=Sepal\ length|"),
        ("d|c|d", r"label=The\ kind class|label=Body\ weight unit=kg|"),
        ("d|c|d", "class|label=Sepal length|"),
        ("a b|n|1 2 3", "c||"),
        ("||", "class||"),
        ("", "class"),
        ("", r"class|label=Sepal\ length"),
        ("|c|", "class||"),
    ],
)
def test_header_rows_declare_the_target(read_tab, name, types, flags):
    table = read_tab(NAMES, types, flags, *ROWS, name=name)
    assert table.frame["size"].tolist() == [1.5, 2.5, 8.5]
    assert table.declared_roles == Roles(target="kind")


def test_one_letter_flags_under_blank_types_declare_roles(read_tab):
    assert read_tab(NAMES, "||", "c||m", *ROWS).declared_roles == Roles(target="kind", ignored_columns=("code",))


@pytest.mark.parametrize(("types", "flags"), [("d|c|d", "class||class meta"), ("d|c|s", "class||weight")])
def test_meta_takes_precedence_over_other_roles(read_tab, types, flags):
    assert read_tab(NAMES, types, flags, *ROWS).declared_roles == Roles(target="kind", ignored_columns=("code",))


def test_string_prefix_leaves_the_column_out(read_tab):
    assert read_tab("cD#kind|size|S#code", *ROWS).declared_roles == Roles(target="kind", ignored_columns=("code",))


def test_numeric_names_are_a_header(read_tab):
    table = read_tab("kind|400.5|410.5", "d|c|c", "class||", *ROWS)
    assert list(table.frame.columns) == ["kind", "400.5", "410.5"]


@pytest.mark.usefixtures("small_and_large_file")
@pytest.mark.parametrize("header", [("a b|c|d", "class||"), ("||", "class||"), ("||", "||"), ()])
def test_tilde_is_a_missing_value(read_tab, header):
    table = read_tab(NAMES, *header, *ROWS, "~|~|1", "b|3.5|~")
    assert table.frame.isna().sum().tolist() == [1, 1, 1]


def test_point_is_a_missing_value(read_tab):
    table = read_tab(NAMES, "d|c|d", "class||", *ROWS, ".|4.5|1")
    assert list_values(table.frame["kind"]) == ["a", "a", "b", None]


def test_declared_value_is_not_a_missing_value(read_tab):
    table = read_tab(NAMES, "a b N/A|c|d", "class||", *ROWS, "N/A|4.5|1")
    assert table.frame["kind"].tolist() == ["a", "a", "b", "N/A"]


def test_note_offers_to_keep_the_tilde(read_tab):
    [note] = [note for note in read_tab(NAMES, *ROWS, "~|4.5|1").import_notes if "~" in note.text]
    assert note.text == "In “kind”, “~” is read as missing."
    assert note.action.options.missing == "blank"


def test_missing_option_overrides_the_markers(read_tab):
    table = read_tab(NAMES, "d|c|d", "class||", *ROWS, "~|4.5|1", missing="blank")
    assert table.frame["kind"].tolist() == ["a", "a", "b", "~"]


def test_tilde_stays_missing_after_retype(read_tab):
    table = read_tab(NAMES, "d|c|d", "class||", *ROWS, "a|~|1")
    assert list_values(convert_table_column(table, "size", ColumnType.CATEGORY)) == ["1.5", "2.5", "8.5", None]


def test_tilde_is_a_value_in_other_formats(read_tab):
    assert read_tab(NAMES, *ROWS, "~|4.5|1", name="table.tsv").frame["kind"].tolist() == ["a", "a", "b", "~"]


@pytest.mark.parametrize("header", [("d|c|d", "||"), ("||", "class||"), ("||", "||")])
def test_blank_header_rows_are_not_rows_to_predict(read_tab, header):
    assert len(read_tab(NAMES, *header, *ROWS, column_types={"size": ColumnType.NUMBER}).frame) == len(ROWS)


def test_line_breaks_in_names_are_not_blank_header_rows(read_tab):
    table = read_tab('"the', 'kind"|size|"the', 'code"', *ROWS, column_types={"size": ColumnType.NUMBER})
    assert len(table.frame) == len(ROWS)


@pytest.mark.parametrize(
    "lines",
    [("sex|size", "", "m|", "f|2", "m|3"), ("first|second", "n|n", "", "y|y", "n|y")],
)
def test_data_that_resembles_a_header_row_is_kept(read_tab, lines):
    assert len(read_tab(*lines).frame) == 3


def test_header_rows_set_document_types_and_roles(open_content):
    document = open_content(
        "kind\tlen\tcode\twho / d\tc\td\ts / class\t\t\tmeta / a\t1\t1\tp / a\t2\t2\tq / b\t8\t1\tr", "t.tab"
    )
    assert document.row_count == 3
    assert document.config.target == "kind"
    assert document.config.ignored_columns == ("who",)
    assert document.get_column_type("len") == "number"
    assert document.get_column_type("code") == "category"


def test_header_rows_of_two_column_file_are_not_data(open_content):
    assert open_content("len\tkind / c\td / \tclass / 1\ta / 2\ta / 8\tb / 9\tb", "t.tab").row_count == 4
