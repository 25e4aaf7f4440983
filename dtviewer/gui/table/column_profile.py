"""The distribution and the missing value count of a column, computed in the background for the columns in view."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from PySide6.QtCore import QObject, Signal

from dtviewer.data.encoding.column import Floats
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.source_table import ColumnType
from dtviewer.gui.common.jobs import JobId, JobKind, JobRunner
from dtviewer.progress import Progress

_MAX_BAR_COUNT = 16
_MAX_HISTOGRAM_MAGNITUDE = 1e300  # larger values could overflow the range
_JOB_ID = JobId(JobKind.PROFILE_COLUMNS)


class ColumnProfile(NamedTuple):
    """The summary of a column that its header shows."""

    missing_count: int
    bar_heights: Floats  # a histogram, or the counts of the most frequent categories, as fractions of the largest


def compute_column_profile(series: pd.Series) -> ColumnProfile:
    """Return the missing value count and the distribution of `series`."""
    non_missing = series.dropna()
    column_type = get_column_type(series)
    if column_type is ColumnType.CATEGORY:
        codes, _ = pd.factorize(non_missing)
        counts = np.sort(np.bincount(codes))[::-1][:_MAX_BAR_COUNT]
    else:
        if column_type is ColumnType.DATE:
            non_missing = non_missing.astype("int64")
        values = np.asarray(non_missing, float)
        values = values[np.abs(values) < _MAX_HISTOGRAM_MAGNITUDE]
        value_range = np.ptp(values) if len(values) else 0
        if value_range:
            # The epsilon keeps the maximum in the last bin.
            bin_indices = ((values - values.min()) / value_range * (_MAX_BAR_COUNT - 1e-6)).astype(int)
            counts = np.bincount(bin_indices)
        else:
            counts = np.ones(1, int)
    return ColumnProfile(len(series) - len(non_missing), counts / max(1, counts.max(initial=0)))


class ColumnProfiler(QObject):
    """Computes the profiles of columns on request, once for each frame."""

    profiles_changed = Signal()

    def __init__(self, jobs: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self.profiles: dict[str, ColumnProfile] = {}  # by name; one of an earlier frame stays until it is replaced
        self._frame: pd.DataFrame | None = None
        self._profiled_names: set[str] = set()  # of `_frame`
        self._pending_names: set[str] = set()

    def request_profiles(self, frame: pd.DataFrame, names: Iterable[str]) -> None:
        """Start computing the profiles of the columns `names` of `frame`, unless they are computed or pending."""
        if frame is not self._frame:
            self.cancel_request()
            self._frame = frame
            self._profiled_names = set()
        missing_names = set(names) - self._profiled_names
        if missing_names <= self._pending_names:
            return
        self._pending_names = missing_names

        def compute_profiles(progress: Progress) -> dict[str, ColumnProfile]:
            profiles = {}
            for name in missing_names:
                progress.check_cancelled()
                profiles[name] = compute_column_profile(frame[name])
            return profiles

        self._jobs.start_job(_JOB_ID.kind, "", compute_profiles, self._store_profiles)

    def cancel_request(self) -> None:
        """Stop computing any pending profiles."""
        self._jobs.cancel_job(_JOB_ID)
        self._pending_names = set()

    def clear_profiles(self) -> None:
        """Discard every profile, and the reference to their frame."""
        self.cancel_request()
        self.profiles = {}
        self._frame = None

    def _store_profiles(self, profiles: dict[str, ColumnProfile]) -> None:
        self.profiles.update(profiles)
        self._profiled_names.update(profiles)
        self._pending_names = set()
        self.profiles_changed.emit()
