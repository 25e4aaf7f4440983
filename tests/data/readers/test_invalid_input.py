"""Error messages for files and options that cannot be read."""

import pytest

from dtviewer.data.readers.reading import read_file
from dtviewer.errors import Error

LONG_TABLE = "x,z,y / " + " / ".join(f"{row},{row}.5,{'ab'[row % 2]}" for row in range(1000))


@pytest.mark.usefixtures("small_and_large_file")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (",,, / ,,,", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "an image"),
        (bytes(range(256)) * 8, "binary"),
        (b"PK\x03\x04 and no more", "workbook"),
        ('[{"x": 1, "y": 2}]', "JSON"),
        ("x,y", "no rows"),
        ("name / Ann Lee / Bo Chen", "one column"),
        ("x,y / 1,a / 2,b,c / 3,a", "Line 3 has 3 cells, but the header has 2"),
        ("x,y / 1,2,a / 3,4,b / 5,6,a", "Line 2 has 3 cells"),
        ("x,z,y / 1,2,a / 3,4,b / 5 / 7,8,a", "Line 4 has 1 cell,"),
        (LONG_TABLE.replace("700,700.5,", "700,"), "Line 702 has 2 cells"),
        (LONG_TABLE.replace("700,700.5,", "700,700,5,"), "Line 702 has 4 cells"),
        ('x,y / 1,a / 2,"b / 3,a', "quote that opens on line 3"),
        ('x,y / 1,a / 2,"b', "quote that opens on line 3"),
        (LONG_TABLE.replace("700.5,", '700.5,"'), "quote that opens on line 702"),
        (LONG_TABLE.replace("700.5,a", '700.5,"a').replace("705.5,b", '705.5,"b"'), "quote that opens on line 702"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_invalid_file_is_rejected_and_not_modified(write_file, content, message):
    path = write_file(content)
    original_bytes = path.read_bytes()
    with pytest.raises(Error, match=message):
        read_file(path)
    assert path.read_bytes() == original_bytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "klingon"),
        ({"encoding": "ascii"}, "Line 3"),
        ({"delimiter": "::"}, "delimiter"),
        ({"header_row": 9}, "line 9"),
        ({"date_order": "myd"}, "myd"),
    ],
)
def test_invalid_option_is_reported(read_content, options, message):
    with pytest.raises(Error, match=message):
        read_content("x,y / 1,a / 2,é", **options)


def test_directory_is_rejected(tmp_path):
    with pytest.raises(Error, match="is a directory"):
        read_file(tmp_path)


def test_missing_file_is_reported(tmp_path):
    with pytest.raises(Error, match="no file"):
        read_file(tmp_path / "absent.csv")


def test_permission_error_is_reported(write_file, monkeypatch):
    path = write_file("x,y / 1,a")

    def raise_permission_error(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(type(path), "open", raise_permission_error)
    with pytest.raises(Error, match="permission denied"):
        read_file(path)


@pytest.mark.parametrize(
    ("text", "format_name"),
    [
        (r"{\rtf1\ansi / x,y\par / 1,a\par}", "RTF"),
        ("<!DOCTYPE html> / <table><tr><td>1,2</td></tr> / </table>", "HTML"),
        ('[{"x": 1, "y": "a"}, / {"x": 2, "y": "b"}]', "JSON"),
    ],
)
def test_unsupported_format_is_named(run_tree_command, text, format_name):
    root, stderr = run_tree_command(text)
    assert root is None
    assert format_name in stderr
