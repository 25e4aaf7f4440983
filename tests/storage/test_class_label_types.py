"""Class labels keep their Python type in a saved project."""

import datetime as dt
import enum
import uuid
from decimal import Decimal
from fractions import Fraction

import pandas as pd
import pytest

import dtviewer


def create_frame(labels):
    return pd.DataFrame({"x": [1, 2, 8, 9], "y": labels})


@pytest.mark.parametrize(
    "labels",
    [
        pd.cut([1, 2, 8, 9], 2),
        pd.cut(pd.to_datetime(["2020", "2021", "2028", "2029"]), 2),
        pd.Categorical(pd.to_datetime(["2020", "2020", "2029", "2029"]).tz_localize("Europe/Paris")),
        pd.Categorical(pd.to_timedelta([1, 1, 9, 9], "h")),
        pd.PeriodIndex(["2020Q1", "2020Q1", "2029Q3", "2029Q3"], freq="Q"),
        *(
            pd.Series([low, low, high, high], dtype=object)
            for low, high in (
                (dt.date(2020, 1, 5), dt.date(2021, 2, 6)),
                (dt.time(1, 30), dt.time(9)),
                (dt.datetime(2020, 1, 5, 8), dt.timedelta(2, 5)),
                (Decimal("1.10"), Decimal("2.5")),
                (Fraction(1, 3), b"\xff"),
                ((1, "a"), (2, dt.date(2020, 1, 5))),
                (uuid.UUID(int=1), "other"),
            )
        ),
    ],
)
def test_labels_of_common_types_round_trip(labels, tmp_path):
    frame = create_frame(labels)
    model = dtviewer.fit(frame, "y")
    model.save(tmp_path / "model.dtree")
    assert list(model.predict(frame)) == frame["y"].tolist()
    assert list(dtviewer.load(tmp_path / "model.dtree").predict(frame)) == frame["y"].tolist()


def test_unsupported_label_type_is_saved_as_text_with_warning(tmp_path):
    low, high = enum.Enum("Size", "low high")
    frame = create_frame([low, low, high, high])
    model = dtviewer.fit(frame, "y")
    with pytest.warns(UserWarning, match="cannot hold a Size"):
        model.save(tmp_path / "model.dtree")
    assert next(iter(dtviewer.load(tmp_path / "model.dtree").predict(frame))) == "Size.low"
