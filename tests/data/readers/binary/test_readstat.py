"""The labels, missing codes and times of SPSS, Stata and SAS files."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from dtviewer.data.inference.convert import convert_table_column
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from tests.helpers.binary_files import join_notes, read_in_process, write_survey


def read_labelled(tmp_path, codes, labels, measure="unknown"):
    path = tmp_path / "table.sav"
    frame = pd.DataFrame({"x": codes, "y": np.arange(len(codes)) / 2})
    pyreadstat.write_sav(frame, path, variable_value_labels={"x": labels}, variable_measure={"x": measure})
    return read_in_process(path)


@pytest.mark.parametrize(("measure", "is_ordered"), [("ordinal", True), ("unknown", False), ("scale", False)])
def test_labels_are_categories_in_code_order(tmp_path, measure, is_ordered):
    table = read_labelled(tmp_path, [10, 2, 1], {1: "Pupa", 2: "Larva", 10: "Adult", 11: "Unused"}, measure)
    assert table.frame["x"].tolist() == ["Adult", "Larva", "Pupa"]
    assert table.frame["x"].cat.categories.tolist() == ["Pupa", "Larva", "Adult"]
    assert table.frame["x"].cat.ordered is is_ordered
    assert convert_table_column(table, "x", ColumnType.NUMBER).tolist() == [10, 2, 1]


def test_nominal_labels_are_sorted_as_in_delimited_text(tmp_path):
    table = read_labelled(tmp_path, [10, 2, 1], {1: "Pupa", 2: "Larva", 10: "Adult"}, "nominal")
    assert table.frame["x"].dtype == pd.CategoricalDtype(["Adult", "Larva", "Pupa"], ordered=False)
    assert table.frame["x"].cat.categories.tolist() == ["Adult", "Larva", "Pupa"]


def test_repeated_and_absent_labels_lose_no_code(tmp_path):
    table = read_labelled(tmp_path, [1, 2, 3, 4, 5], {1: "N/A", 2: "Other", 3: "other", 4: "5"}, "nominal")
    assert table.frame["x"].tolist() == ["N/A", "Other (2)", "other (3)", "5 (4)", "5"]
    assert "share a label" in join_notes(table)
    assert "no label" in join_notes(table)


@pytest.mark.parametrize("measure", ["scale", "nominal", "unknown"])
def test_measurement_with_a_labelled_code_stays_numeric(tmp_path, measure):
    ages = [*range(20, 50), 99]
    table = read_labelled(tmp_path, ages, {99: "Refused"}, measure)
    assert table.frame["x"].tolist() == ages
    assert "99 (“Refused”)" in join_notes(table)


def test_declared_codes_are_missing_unless_only_blanks_are(tmp_path):
    path = tmp_path / "survey.sav"
    codes = write_survey(path)
    table = read_in_process(path)
    assert table.frame["region"].isna().tolist() == (codes["region"] == 9).tolist()
    assert table.frame["age"].isna().tolist() == (codes["age"] == 998).tolist()
    assert "9 (“Refused”)" in join_notes(table)
    assert read_in_process(path, missing="blank").frame.notna().all(axis=None)
    listed_frame = read_in_process(path, missing="North,40").frame
    assert listed_frame["region"].isna().tolist() == codes["region"].isin([1, 9]).tolist()
    assert listed_frame["age"].isna().tolist() == codes["age"].isin([40, 998]).tolist()


def test_open_missing_range_keeps_the_other_numbers(tmp_path):
    path = tmp_path / "table.sav"
    frame = pd.DataFrame({"x": [-7.0, 2, 3], "y": [1.5, 2, 3]})
    pyreadstat.write_sav(frame, path, missing_ranges={"x": [{"lo": -np.inf, "hi": -1}]})
    assert read_in_process(path).frame["x"].isna().tolist() == [True, False, False]


def test_variable_labels_are_distinct_display_names(tmp_path):
    path = tmp_path / "table.dta"
    frame = pd.DataFrame({"a": [1.5], "b": [2.5], "c": [3.5], "d": [4.5]})
    pyreadstat.write_dta(frame, path, column_labels=["Age", "Score", "Score", "d"])
    assert read_in_process(path).display_names == {"a": "Age", "b": "Score (b)", "c": "Score (c)"}


def test_stata_missing_tags_are_missing(tmp_path):
    path = tmp_path / "table.dta"
    frame = pd.DataFrame({"x": [1.5, "a", 2.5, "z"], "y": [1.5, 2, 3, 4]})
    pyreadstat.write_dta(frame, path, missing_user_values={"x": ["a", "z"]})
    table = read_in_process(path)
    np.testing.assert_array_equal(table.frame["x"], [1.5, np.nan, 2.5, np.nan])
    assert ".a and .z" in join_notes(table)


def test_stata_single_precision_is_read_as_printed(tmp_path):
    path = tmp_path / "table.dta"
    pd.DataFrame({"x": np.float32([0.1, 5.7]), "y": [3, 4]}).to_stata(path, write_index=False)
    assert read_in_process(path).frame["x"].tolist() == [0.1, 5.7]


@pytest.mark.parametrize(
    ("suffix", "display_format", "number", "expected"),
    [
        (".sav", "ADATE10", 13_797_216_000, pd.Timestamp("2020-01-01")),
        (".sav", "DATETIME23.2", 13_797_216_001.1, pd.Timestamp("2020-01-01 00:00:01.1")),
        (".sav", "TIME8", 95_400, pd.Timedelta(hours=26.5)),
        (".dta", "%tdDD/NN/CCYY", -1, pd.Timestamp("1959-12-31")),
        (".dta", "%tc", 86_400_500, pd.Timestamp("1960-01-02 00:00:00.5")),
        (".dta", "%tcHH:MM", 60_000, pd.Timedelta(minutes=1)),
        (".dta", "%tq", 241, pd.Timestamp("2020-04-01")),
        (".dta", "%tw", 53, pd.Timestamp("1961-01-08")),
        (".xpt", "MONYY7.", 31, pd.Timestamp("1960-02-01")),
        (".xpt", "DATETIME20.", 60, pd.Timestamp("1960-01-01 00:01")),
    ],
)
def test_time_formats_give_dates_and_durations(tmp_path, suffix, display_format, number, expected):
    path = tmp_path / f"table{suffix}"
    write = {".sav": pyreadstat.write_sav, ".dta": pyreadstat.write_dta, ".xpt": pyreadstat.write_xport}[suffix]
    write(pd.DataFrame({"x": [number, np.nan], "y": [1.5, 2]}), path, variable_format={"x": display_format})
    series = read_in_process(path).frame["x"]
    assert series[0] == expected
    assert pd.isna(series[1])


def test_sas_catalog_beside_the_table_gives_labels(tmp_path, monkeypatch):
    path = tmp_path / "table.xpt"
    pyreadstat.write_xport(pd.DataFrame({"x": [2.0, 1], "y": [1.5, 2]}), path, variable_format={"x": "SEXFMT8."})
    assert "SAS formats were not found" in join_notes(read_in_process(path))
    (tmp_path / "FORMATS.SAS7BCAT").write_bytes(b"damaged")
    assert "cannot be read" in join_notes(read_in_process(path))
    # No library writes catalogs.
    catalog = SimpleNamespace(value_labels={"SEXFMT.": {1.0: "Male", 2.0: "Female"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalog))
    assert read_in_process(path).frame["x"].tolist() == ["Female", "Male"]


def test_spss_weight_is_noted(tmp_path):
    path = tmp_path / "survey.sav"
    write_survey(path)
    assert "weighted" not in join_notes(read_in_process(path))
    data = bytearray(path.read_bytes())
    data[76] = 2
    path.write_bytes(data)
    assert "weighted" in join_notes(read_in_process(path))


def test_row_count_in_the_header_is_checked_against_the_limit(tmp_path):
    path = tmp_path / "survey.sav"
    write_survey(path)
    data = bytearray(path.read_bytes())
    data[80:84] = (50_000_000).to_bytes(4, "little")
    path.write_bytes(data)
    with pytest.raises(Error, match="the limit is 100,000,000 cells"):
        read_in_process(path)
