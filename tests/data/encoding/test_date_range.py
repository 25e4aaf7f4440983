"""Dates outside the supported range."""

import numpy as np
import pandas as pd
import pytest

import dtviewer


@pytest.mark.parametrize("year", ["20000", "-0300", "300000"])
def test_date_outside_years_1_to_9999_is_rejected(year):
    frame = pd.DataFrame({"when": np.array(["2020-01-01", f"{year}-01-01"], "datetime64[s]"), "y": ["a", "b"]})
    with pytest.raises(dtviewer.Error, match="“when” has a date outside the years 1 to 9999, in row 2"):
        dtviewer.fit(frame, "y").to_dict()
