"""The distributions of a target card and a column header."""

import pandas as pd

from dtviewer.gui.table.column_profile import compute_column_profile
from dtviewer.gui.table.target_card import compute_distribution


def test_range_of_durations_is_written_as_durations():
    series = pd.Series(pd.to_timedelta([139, 600, 7200], "s"), name="wait")
    assert compute_distribution(series).caption == "0:02:19 to 2:00:00"


def test_uniform_integers_have_flat_histogram():
    assert set(compute_column_profile(pd.Series(range(24))).bar_heights) == {1.0}
