"""Testing whether a numeric column is associated with any other column of its table."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.source_table import ColumnType

_SAMPLE_ROW_COUNT = 2000
_SIGNIFICANCE_LEVEL = 0.005  # for all the tests of one column together
_MIN_ROWS_PER_CATEGORY = 3


def find_associated_columns(frame: pd.DataFrame, names: list[str]) -> list[str]:
    """Return those of the numeric columns `names` that are significantly associated with another column of `frame`.

    Spearman's test is used against numbers and dates, and the Kruskal-Wallis test against categories. Each is also
    applied to the distance from the median rank, which detects a U-shaped association.
    """
    from scipy.special import chdtrc

    sample = frame.iloc[:: len(frame) // _SAMPLE_ROW_COUNT + 1]
    ranks_by_name = {}
    codes_by_name = {}
    for name, series in sample.items():
        if get_column_type(series) is not ColumnType.CATEGORY:
            ranks_by_name[name] = _compute_normalized_ranks(series)
            continue
        codes, categories = pd.factorize(series.astype(str), use_na_sentinel=False)
        if 1 < len(categories) <= len(sample) / _MIN_ROWS_PER_CATEGORY:
            codes_by_name[name] = codes

    associated_names = []
    for name in names:
        ranks = ranks_by_name[name]
        explained_fractions = []
        degrees_of_freedom = []
        for scores in (ranks, _normalize_scores(np.abs(ranks))):
            for other_name, other_ranks in ranks_by_name.items():
                if other_name != name:
                    explained_fractions.append(np.dot(scores, other_ranks) ** 2)
                    degrees_of_freedom.append(1)
            for codes in codes_by_name.values():
                row_counts = np.bincount(codes)
                explained_fractions.append(np.sum(np.bincount(codes, scores) ** 2 / row_counts))
                degrees_of_freedom.append(len(row_counts) - 1)
        p_values = chdtrc(degrees_of_freedom, (len(sample) - 1) * np.array(explained_fractions))
        if (p_values * len(p_values) < _SIGNIFICANCE_LEVEL).any():  # the Bonferroni correction
            associated_names.append(name)
    return associated_names


def _compute_normalized_ranks(series: pd.Series) -> NDArray[np.float64]:
    """Return the ranks of `series` with mean 0 and norm 1. A missing value has the mean rank."""
    ranks = pd.Series(np.asarray(series)).rank() if isinstance(series.dtype, pd.SparseDtype) else series.rank()
    mean_rank = (ranks.count() + 1) / 2
    return _normalize_scores(np.asarray(ranks.fillna(mean_rank), np.float64))


def _normalize_scores(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return `scores` with mean 0 and norm 1, or zeros if they are constant."""
    deviations = scores - scores.mean()
    return np.asarray(deviations / (np.linalg.norm(deviations) or 1.0))
