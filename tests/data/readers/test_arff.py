"""Reading ARFF files."""

import pandas as pd
import pytest

from dtviewer.data.readers.reading import read_cells
from dtviewer.errors import Error
from tests.helpers.source_tables import list_values

ARFF = """% The weather
@RELATION weather

@attribute 'sky cover' {sunny, 'light rain', NA}
@attribute\tgrade\t{1, 2, 3}
@attribute windy integer
@attribute play {yes, no}
@data
sunny,1,0,yes
'light rain',?,1,no
% a remark
NA,3,?,no
"""


def test_declared_types_are_kept(read_content):
    table = read_content(ARFF, "weather.arff")
    assert {name: list_values(series) for name, series in table.frame.items()} == {
        "sky cover": ["sunny", "light rain", "NA"],
        "grade": ["1", None, "3"],
        "windy": [0, 1, None],
        "play": ["yes", "no", "no"],
    }
    assert read_cells(table.source).shape == (3, 4)


def test_sparse_rows_are_expanded(read_content):
    text = "@relation r / @attribute x real / @attribute y {a,b} / @data / {0 2.5} / {1 b}"
    assert read_content(text, "sparse.arff").frame.to_dict("list") == {"x": [2.5, 0], "y": ["a", "b"]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("windy integer", 'windy date "yyyy-MM-dd"', "Line 9 .* not in its declared format"),
        ("sunny,1,0,yes", "sunny,1,yes", "Line 9 .* one value for each"),
        ("sunny,1,0,yes", "foggy,1,0,yes", "Line 9 .* does not declare"),
    ],
)
def test_invalid_row_reports_line_number(read_content, old, new, message):
    with pytest.raises(Error, match=message):
        read_content(ARFF.replace(old, new), "weather.arff")


def test_weka_syntax_variants_are_accepted(open_content):
    header = "@relation r / @attribute\tx\treal [0,5] / @attribute d date 'dd.MM.yyyy' / @attribute y{a,b} / @data"
    rows = "1,02.01.2024,a % a remark / 2\t03.01.2024\tb, / 3,?,b,{90} / {0 4, 1 05.01.2024} / % the end"
    document = open_content(f"{header} / {rows}", "t.arff")
    frame = document.prepare_frame()
    assert frame["x"].tolist() == [1, 2, 3, 4]
    assert frame["y"].tolist() == ["a", "b", "b", "a"]
    assert frame["d"][0] == pd.Timestamp("2024-01-02")
    assert frame[document.config["weight"]].tolist() == [1, 1, 90, 1]
