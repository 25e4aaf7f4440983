"""Writing predictions beside the rows of an input file."""

import csv

import pandas as pd
import pytest

import dtviewer
from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import SourceTable
from dtviewer.errors import Error
from dtviewer.storage.prediction_export import predict_file
from tests.helpers.models import NULL_PROGRESS, fit_frame, read_inline_frame

SIZE_MODEL = fit_frame(read_inline_frame("size,colour,y / 1.5,red,small / 2.5,red,small / 8.5,red,large"))


@pytest.fixture
def predict(tmp_path):
    def predict(text, model=SIZE_MODEL, collected_notes=None):
        source = tmp_path / "new.csv"
        destination = tmp_path / "out.csv"
        source.write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8", newline="")
        row_count, notes = predict_file(
            model, SourceTable("Training", pd.DataFrame()), source, ReadOptions(), destination, progress=NULL_PROGRESS
        )
        if collected_notes is not None:
            collected_notes.extend(notes)
        with destination.open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.reader(stream))
        assert row_count == len(rows) - 1
        return rows

    return predict


def test_input_cells_keep_source_text(predict):
    assert predict('id,size,note / 007,9.50," a, ""b"" " / 008,1,NA / 009,?,"two\nlines"') == [
        ["id", "size", "note", "predicted y"],
        ["007", "9.50", ' a, "b" ', "large"],
        ["008", "1", "NA", "small"],
        ["009", "?", "two\nlines", "small"],
    ]


def test_row_of_missing_values_is_predicted(predict):
    rows = predict("size,colour / , / 9,red /  / , / 1,red / , / ")
    assert [row[:2] for row in rows[1:]] == [["", ""], ["9", "red"], ["", ""], ["1", "red"], ["", ""]]
    assert [row[-1] for row in rows[1:]] == ["small", "large", "small", "small", "small"]


def test_last_row_resembling_totals_is_kept(predict):
    assert predict("rating,size / Good,1 / Poor,2 / Average,9")[-1] == ["Average", "9", "large"]


def test_skipped_lines_and_invalid_cells_are_reported(predict):
    notes = []
    rows = predict("size,colour,z / 1,red,a / nine,red,b / 3,red,c / Source: a survey", collected_notes=notes)
    assert len(rows) == 4
    assert all(fragment in " ".join(notes) for fragment in ("“nine”", "Skipped the last line, “Source: a survey”"))


def test_formulas_are_escaped_and_numbers_are_not(predict):
    model = fit_frame(pd.DataFrame({"size": [1, 9], "y": ["=1+1", "@sum"]}))
    rows = predict("size,=name / -1,=A1 / 9,-2+3 / 1,-2.5 / 1,+44 20", model)
    assert rows == [
        ["size", "'=name", "predicted y"],
        ["-1", "'=A1", "'=1+1"],
        ["9", "'-2+3", "'@sum"],
        ["1", "-2.5", "'=1+1"],
        ["1", "+44 20", "'=1+1"],
    ]


def test_columns_are_matched_by_name_and_read_with_training_types(predict):
    model = fit_frame(read_inline_frame("code,y / 01,10.5 / 02,-20.25 / 01,10.5"), pruning="none")
    assert predict("predicted y,code / a,02 / b,01", model) == [
        ["predicted y", "code", "predicted y (new)"],
        ["a", "02", "-20.25"],
        ["b", "01", "10.5"],
    ]


def test_missing_column_is_reported_and_no_file_is_written(predict, tmp_path):
    with pytest.raises(Error, match="no column named “size”"):
        predict("colour,weight / red,3")
    assert not (tmp_path / "out.csv").exists()


def test_source_file_is_never_overwritten(tmp_path):
    source = tmp_path / "new.csv"
    source.write_text("size\n1\n")
    with pytest.raises(Error, match="never written to"):
        predict_file(
            SIZE_MODEL, SourceTable("Training", pd.DataFrame()), source, ReadOptions(), source, progress=NULL_PROGRESS
        )
    assert source.read_text() == "size\n1\n"


@pytest.mark.slow
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last_cell", ["x", "=1+1"])
def test_large_file_keeps_every_cell(predict, line_ending, last_cell):
    rows = [[f"{size / 7:.3f}" if size != 29_000 else "NA", "-1e3", 'a, "b"'] for size in range(30_000)]
    lines = ["size,other,note", *(f'{size},{other},"a, ""b"""' for size, other, _ in rows), f"1,2,{last_cell}"]
    output_rows = predict(line_ending.join(lines))
    assert [row[:3] for row in output_rows[1:]] == [*rows, ["1", "2", last_cell.replace("=", "'=")]]
    assert [row[3] for row in output_rows[1:3]] == ["small", "small"]
    assert output_rows[-2][3] == "large"


def test_line_break_in_quoted_number_keeps_predictions_aligned(predict):
    sizes = [f"{size / 7:.4f}" for size in range(40_000)]
    sizes[20_000] = '"1.5\n"'
    output_rows = predict("\n".join(["size,colour", *(f"{size},red" for size in sizes)]))
    assert [row[-1] for row in output_rows[20_000:20_003]] == ["large", "small", "large"]
    assert len(output_rows) == 40_001


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("x;z\n0,5;0,25\n", "0,5;0,25;0,25;1"),
        ("x;z\n0.5;0.25\n", "0.5;0.25;0.25;1"),
        ("x;z\n1;2\n", "1;2;0,25;1"),
        ("x\tz\n0,5\ta,b\n", "0,5\ta,b\t0,25\t1"),
        ("x|z\n0.5|a\n", "0.5|a|0.25|1"),
        ('x,z\n"0,5",a\n', '"0,5",a,"0,25",1'),
        ("x,z\n1,2\n", "1,2,0.25,1"),
    ],
)
def test_output_keeps_delimiter_and_decimal_mark(text, expected_line, tmp_path):
    model = dtviewer.fit(pd.DataFrame({"x": [0.5, 1, 8, 9], "y": [0.25, 0.25, 7.5, 7.5]}), "y")
    (tmp_path / "new.csv").write_text(text)
    model.predict_file(tmp_path / "new.csv", tmp_path / "out.csv", details=True)
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()[1] == expected_line
