"""Last lines that are short, stray or cut off."""

import pytest

from dtviewer.errors import Error

pytestmark = pytest.mark.usefixtures("small_and_large_file")


def build_table(row_count):
    return "x,z,y\n" + "".join(f"{row},{row}.5,{['setosa', 'virginica'][row % 2]}\n" for row in range(row_count))


@pytest.mark.parametrize("full_count", [4, 400])
@pytest.mark.parametrize("short_count", [1, 3, 60])
def test_last_rows_without_their_last_cell_are_read(read_content, full_count, short_count):
    content = build_table(full_count) + "".join(f"{row},7.25\n" for row in range(short_count))
    table = read_content(content.encode())
    assert table.frame["z"].tolist()[full_count:] == [7.25] * short_count
    assert table.frame["y"].isna().sum() == short_count
    [note] = table.import_notes
    assert note.is_warning
    assert f"line {full_count + 2}" in note.text


@pytest.mark.parametrize("row_count", [4, 400])
@pytest.mark.parametrize("last_line", ["END\n", "12", "1,2,3,4,5\n", '7,7.5,"seto', "\x1a"])
def test_stray_last_line_is_skipped_with_a_warning(read_content, row_count, last_line):
    table = read_content((build_table(row_count) + last_line).encode())
    assert table.frame["x"].tolist() == list(range(row_count))
    [note] = table.import_notes
    assert note.is_warning
    assert "Skipped the last line" in note.text


def test_stray_word_below_two_columns_is_skipped(read_content):
    assert read_content("x,y / 1,a / 2,b / 3,a / END").frame["x"].tolist() == [1, 2, 3]


def test_every_truncation_inside_the_last_row_is_reported(read_content):
    content = build_table(20).encode()
    last_line_start = content.rindex(b"\n", 0, -1) + 1
    complete_cells_end = content.rindex(b",") + 1  # an empty last cell is an ordinary missing value
    for end in range(last_line_start + 1, len(content) - 1):
        if end != complete_cells_end:
            assert any("truncated" in note.text for note in read_content(content[:end]).import_notes)


def test_short_row_above_a_full_row_is_refused(read_content):
    with pytest.raises(Error, match="Line 402 has 2 cells"):
        read_content((build_table(400) + "1,2\n3,4,setosa\n").encode())
