"""Durations and times of day, from the file to the tree, the filters, the project and new rows."""

from datetime import time, timedelta

import pandas as pd
import pytest

import dtviewer
from dtviewer.data.condition import Operator
from dtviewer.data.inference.durations import parse_duration
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.filters import apply_filters, parse_filter
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.formatting import format_duration
from dtviewer.progress import Progress
from dtviewer.storage.table_export import save_document_table
from tests.helpers.documents import create_inline_document, save_and_reopen
from tests.helpers.note_actions import apply_note_action, find_note

WAITS = "wait,y / 0:05:00,no / 0:45:00,no / 1:30:00,yes / 10:00:00,yes"
PACES = "pace,y / 4:10,fast / 4:45,fast / 6:05,slow / 7:30,slow"


def list_seconds(series):
    return series.dt.total_seconds().tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0:05:00", "26:00:01", "0"], [300, 93601, 0]),
        (["13:30", "9:05"], [48600, 32700]),
        (["1:30 PM", "12:15 am", "9 a.m."], [48600, 900, 32400]),
        (["1:23.5", "0:00:01.25"], [83.5, 1.25]),
        (["-0:05:00", "+0:01:00"], [-300, 60]),
        (["0 days 00:05:00", "-1 days +23:55:00", "1 day, 2:00:00"], [300, -300, 93600]),
    ],
)
def test_formats_are_read(read_column, cells, expected):
    assert list_seconds(read_column(*cells).frame["x"]) == expected


@pytest.mark.parametrize(
    "cells", [["50:50", "60:40", "70:30"], ["1:10", "1:20", "1:40", "1:80", "1:160"], ["2:1", "0:3"]]
)
def test_ratios_and_scores_stay_categories(read_column, cells):
    assert read_column(*cells).frame["x"].dtype == "category"


@pytest.mark.parametrize("seconds", [0, 59.999999, 4050, -4050.5, 93601, 4e7 + 1, -4e7 - 1])
def test_formatted_duration_is_read_back(seconds):
    assert parse_duration(format_duration(seconds)) == pytest.approx(seconds, abs=1e-7)


def test_threshold_reads_as_a_duration():
    model = dtviewer.Model.from_document(create_inline_document(WAITS))
    assert "≤ 1:07:30" in model.to_text()


def test_first_row_of_durations_is_not_a_header(read_content):
    assert len(read_content(WAITS.removeprefix("wait,y / ")).frame) == 4


def test_race_times_under_an_hour_are_minutes_and_seconds(write_file):
    frame = dtviewer.read_table(write_file("finish,y / 48:10,a / 59:30,a / 1:02:10,b"))
    assert list_seconds(frame["finish"]) == [2890, 3570, 3730]


def test_note_switches_between_hours_and_minutes(tmp_path):
    document = create_inline_document(PACES)
    assert list_seconds(document.prepare_frame()["pace"])[0] == 250
    switched = apply_note_action(save_and_reopen(document, tmp_path), "read as minutes and seconds")
    assert list_seconds(save_and_reopen(switched, tmp_path).prepare_frame()["pace"])[0] == 15000


def test_new_rows_are_read_as_the_training_rows(write_file, tmp_path):
    model = dtviewer.Model.from_document(create_inline_document(PACES))
    assert list(model.predict(pd.DataFrame({"pace": ["4:20", "0:07:00"]}))) == ["fast", "slow"]
    model.predict_file(write_file("pace / 4:20 / 7:00"), tmp_path / "predicted.csv")
    assert (tmp_path / "predicted.csv").read_text().split()[-2:] == ["4:20,fast", "7:00,slow"]


def test_edits_and_filters_survive_saving(tmp_path):
    document = create_inline_document(WAITS).with_cells({(0, "wait"): "0:07:30"})
    document = apply_filters(document, [parse_filter(document, "wait", Operator.LESS, ["2:00"])])
    reopened = save_and_reopen(document, tmp_path)
    assert list_seconds(reopened.prepare_frame()["wait"]) == [450, 2700, 5400, 36000]
    assert find_note(reopened, "filter").text == "The filter keeps 3 of 4 rows: those where wait < 2:00:00."
    save_document_table(reopened, tmp_path / "saved.csv", Progress())
    assert (tmp_path / "saved.csv").read_text().split()[1:3] == ["0:07:30,no", "0:45:00,no"]


def test_bins_read_as_durations():
    document = apply_transform(create_inline_document(WAITS), "wait", Transform("bins", (3600,)))
    model = dtviewer.Model.from_document(document)
    assert "up to 1:00:00" in model.to_text()
    assert list(model.predict(pd.DataFrame({"wait": ["0:59:00", "1:01:00"]}))) == ["no", "yes"]


@pytest.mark.parametrize("create_value", [lambda hours: time(hours, 30), lambda hours: timedelta(hours=hours + 0.5)])
def test_fit_splits_times_and_timedeltas_at_a_duration(create_value):
    frame = pd.DataFrame({"at": list(map(create_value, [8, 9, 14, 15])), "y": list("aabb")})
    model = dtviewer.fit(frame, "y")
    assert "≤ 12:00:00" in model.to_text()
    assert list(model.predict(frame)) == list("aabb")


def test_model_of_a_read_table_reads_minutes_and_seconds(write_file, tmp_path):
    model = dtviewer.fit(dtviewer.read_table(write_file(PACES)), "y")
    model.predict_file(write_file("pace / 4:20", "new.csv"), tmp_path / "predicted.csv")
    assert (tmp_path / "predicted.csv").read_text().split()[-1] == "4:20,fast"
