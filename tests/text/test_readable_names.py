"""Column names as words in pictures, and unchanged everywhere else."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.encoding.column import Column, DisplayNames
from dtviewer.data.source_table import ColumnType
from tests.helpers.models import fit_frame


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("total_day_minutes", "total day minutes"),
        ("Petal.Length", "Petal Length"),
        ("MonthlyCharges", "Monthly charges"),
        ("NumOfProducts", "Num of products"),
        ("StreamingTV", "Streaming TV"),
        ("BMI_group", "BMI group"),
        ("mean_PM2.5", "mean PM2.5"),
        *((name, name) for name in ("pH", "HbA1c", "mRNA", "CRuns", "x_1", "Q2.a", "McDonald", "No. of rooms", "_")),
    ],
)
def test_display_name_is_readable(name, expected):
    assert Column(name, ColumnType.NUMBER).display_name == expected


def test_custom_display_name_is_unchanged():
    assert Column("a", ColumnType.NUMBER, display_names=DisplayNames("my_Name")).display_name == "my_Name"


def test_columns_never_share_a_readable_name():
    values = np.arange(60)
    frame = pd.DataFrame(dict.fromkeys(["day_calls", "day.calls", "DayCalls", "night_calls", "y"], values))
    names = [column.display_name for column in fit_frame(frame).attributes]
    assert names == ["day_calls", "day.calls", "DayCalls", "night calls"]


def test_only_pictures_have_readable_names(tmp_path):
    minutes = np.arange(2_000, 4_000, 10)
    frame = pd.DataFrame({"day_minutes": minutes, "has_left": np.where(minutes > 3_000, "yes", "no")})
    model = dtviewer.fit(frame, "has_left", ignore=[])
    model.export(tmp_path / "tree.svg")
    assert "day minutes" in (tmp_path / "tree.svg").read_text(encoding="utf-8")
    assert model.to_text().startswith("day_minutes ≤ 3000")
    assert model.segments().rule.str.startswith("day_minutes").all()
