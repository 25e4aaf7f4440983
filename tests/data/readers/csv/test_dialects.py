"""Detecting delimiters, quotes and line endings."""

import pandas as pd
import pytest

from dtviewer.data.readers.reading import read_file
from tests.helpers.models import SAMPLES_DIRECTORY


def test_whitespace_delimiter_is_detected(read_content):
    assert read_content("x   z  y /  1.5  20 a / 12.5   3 b", "table.txt").frame["z"].tolist() == [20, 3]


def test_single_quotes_are_detected(read_content):
    assert read_content("x,y / 'no, thanks',a / 'yes please',b").frame["x"].tolist() == ["no, thanks", "yes please"]


@pytest.mark.parametrize("name", ["weather.csv", "penguins.csv"])
@pytest.mark.parametrize(
    "convert_dialect",
    [
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("sep=;\n" + text.replace(",", ";").replace(".", ",")).encode("utf-8-sig"),
        lambda text: text.replace(",", ", ").rstrip().encode(),
        lambda text: text.replace("\n", "\0,\n").encode(),
        lambda text: f"```csv\n{text}```\n".encode(),
    ],
    ids=["old mac", "unicode text", "european", "spaced", "padded", "fenced"],
)
def test_sample_reads_identically_in_other_dialects(read_content, name, convert_dialect):
    pd.testing.assert_frame_equal(
        read_content(convert_dialect((SAMPLES_DIRECTORY / name).read_text())).frame,
        read_file(SAMPLES_DIRECTORY / name).frame,
    )
