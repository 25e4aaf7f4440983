"""Tables whose trees split one attribute several times in a row."""

import numpy as np
import pandas as pd

TENURE_RANGES = ["≤\xa01", "2 to 15", "16 to 55", "≥\xa056"]


def create_tenure_frame():
    """Return a table whose numeric target has one value for each of `TENURE_RANGES`."""
    tenure = np.tile(np.arange(72), 5)
    spend = np.array([90.0, 60.0, 30.0, 5.0])[np.searchsorted([1.5, 15.5, 55.5], tenure)]
    return pd.DataFrame({"tenure": tenure, "spend": spend})
