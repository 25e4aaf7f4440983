"""Inferring date columns and their field order."""

import pandas as pd
import pytest

from dtviewer.errors import AmbiguousFormatError
from tests.helpers.source_tables import join_notes

pytestmark = pytest.mark.usefixtures("small_and_large_file")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-05", "2024-12-25"],
        ["2024/3/5", "2024/12/25"],
        ["05/03/2024", "25/12/2024"],
        ["3/5/24", "12/25/24"],
        ["5.3.2024", "25.12.2024"],
        ["5 Mar 2024", "25-Dec-24"],
        ["March 5th, 2024", "Wed, Dec 25, 2024"],
        ["2024年3月5日", "2024年12月25日"],
        ["3/5/2024 12:00 AM", "12/25/2024 0:00:00"],
        ["2024-03-05T01:00:00+01:00", "2024-12-25T00:00:00Z"],
    ],
)
def test_common_date_formats_are_parsed(read_column, cells):
    assert read_column(*cells).frame["x"].tolist() == [pd.Timestamp(2024, 3, 5), pd.Timestamp(2024, 12, 25)]


def test_ambiguous_date_order_requires_option(read_column):
    with pytest.raises(AmbiguousFormatError, match="01/02/2024") as raised:
        read_column("01/02/2024", "03/04/2024")
    assert raised.value.option == "date_order"
    assert read_column("01/02/2024", "03/04/2024", date_order="mdy").frame["x"][0] == pd.Timestamp(2024, 1, 2)


def test_date_order_is_inferred_from_another_column(read_content):
    assert read_content("x,z,y / 01/02/2024,13/02/2024,a").frame["x"][0] == pd.Timestamp(2024, 2, 1)


def test_mixed_date_orders_are_reported(read_column):
    assert "“01/13/2024” (row 2)" in join_notes(read_column("13/01/2024", "01/13/2024"))
