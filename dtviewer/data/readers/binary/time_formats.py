"""The display formats that mark a number as a date or a duration in SPSS, SAS and Stata.

pyreadstat converts only some of them, one value at a time, and wraps durations around at 24 hours.
"""

import re
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.inference.durations import convert_seconds_to_durations
from dtviewer.data.readers.binary.stored_table import TimeConverter

_SPSS_EPOCH = np.datetime64("1582-10-14", "s")
_SAS_EPOCH = np.datetime64("1960-01-01", "s")  # Stata's too
_SECONDS_PER_DAY = 86_400
_SECONDS_PER_MILLISECOND = 0.001
_MAX_SECONDS = 1e12  # beyond the year 9999, and within the range of datetime64[us]
_MAX_PERIODS = 600_000  # the same in weeks or months
_SECOND_DECIMALS = 5  # a double that counts seconds since 1582 has no more
_STATA_WEEKS_PER_YEAR = 52
_STATA_MONTHS_PER_PERIOD = {"m": 1, "q": 3, "h": 6}

_SPSS_DATE = re.compile(r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR")
_SPSS_DURATION = re.compile(r"[DM]?TIME")
_SAS_DATETIME = re.compile(r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM\w*|(B|E|IS)8601D[NTXZ]")
_SAS_DATE = re.compile(
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|WEEKDAT[EX]|WEEKDAY|WEEK[UVW]|WORDDAT[EX]|YEAR|YYMON"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)|MINGUO|NENGO|(B|E|IS)8601DA"
)
_SAS_DURATION = re.compile(r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIME|NLTIMAP|(B|E|IS)8601(TM|TZ|LZ)")
_STATA_TIME = re.compile(r"%-?(?:t(?P<unit>[cCdwmqh])|d)(?P<pattern>.*)")
_STATA_DATE_FIELD = re.compile(r"CC|YY|JJJ|Mon|NN|DD|Day", re.IGNORECASE)


def get_format_name(display_format: str) -> str:
    """Return an SPSS or SAS `display_format` in upper case, without its width and decimals."""
    return display_format.upper().rstrip("0123456789.")


def find_spss_converter(display_format: str) -> TimeConverter | None:
    """Return the converter for numbers in the SPSS `display_format`, or None if they are not times."""
    name = get_format_name(display_format)
    if _SPSS_DATE.fullmatch(name):
        return partial(_convert_to_dates, epoch=_SPSS_EPOCH, unit_seconds=1)
    return convert_seconds_to_durations if _SPSS_DURATION.fullmatch(name) else None


def find_sas_converter(display_format: str) -> TimeConverter | None:
    """Return the converter for numbers in the SAS `display_format`, or None if they are not times."""
    name = get_format_name(display_format)
    if _SAS_DATETIME.fullmatch(name):
        return partial(_convert_to_dates, epoch=_SAS_EPOCH, unit_seconds=1)
    if _SAS_DATE.fullmatch(name):
        return partial(_convert_to_dates, epoch=_SAS_EPOCH, unit_seconds=_SECONDS_PER_DAY)
    return convert_seconds_to_durations if _SAS_DURATION.fullmatch(name) else None


def find_stata_converter(display_format: str) -> TimeConverter | None:
    """Return the converter for numbers in the Stata `display_format`, or None. A year (%ty) stays a number."""
    match = _STATA_TIME.fullmatch(display_format)
    if match is None:
        return None
    unit = match["unit"] or "d"
    if unit == "d":
        return partial(_convert_to_dates, epoch=_SAS_EPOCH, unit_seconds=_SECONDS_PER_DAY)
    if unit == "w":
        return _convert_stata_weeks
    if unit in _STATA_MONTHS_PER_PERIOD:
        return partial(_convert_stata_months, months_per_period=_STATA_MONTHS_PER_PERIOD[unit])
    if match["pattern"] and not _STATA_DATE_FIELD.search(match["pattern"]):
        return _convert_stata_clock_times
    return partial(_convert_to_dates, epoch=_SAS_EPOCH, unit_seconds=_SECONDS_PER_MILLISECOND)


def _convert_to_dates(numbers: NDArray[np.float64], epoch: np.datetime64, unit_seconds: float) -> NDArray[Any]:
    """Return `numbers`, which count units of `unit_seconds` since `epoch`, as datetime64[us]."""
    seconds = np.clip(numbers * unit_seconds, -_MAX_SECONDS, _MAX_SECONDS)
    whole_seconds = np.floor(seconds)
    fractions = convert_seconds_to_durations(np.round(seconds - whole_seconds, _SECOND_DECIMALS))
    return np.asarray(epoch + whole_seconds.astype("timedelta64[s]") + fractions)


def _convert_stata_clock_times(milliseconds: NDArray[np.float64]) -> NDArray[Any]:
    """Return a column that is displayed without its date: as durations, unless it holds dates too."""
    seconds = milliseconds * _SECONDS_PER_MILLISECOND
    if (np.abs(seconds) > _SECONDS_PER_DAY).any():
        return _convert_to_dates(seconds, _SAS_EPOCH, 1)
    return convert_seconds_to_durations(seconds)


def _convert_stata_months(periods: NDArray[np.float64], months_per_period: int) -> NDArray[Any]:
    """Return the first day of each of `periods`, which count from 1960."""
    months = np.clip(np.floor(periods) * months_per_period, -_MAX_PERIODS, _MAX_PERIODS)
    dates = _SAS_EPOCH.astype("datetime64[M]") + months.astype("timedelta64[M]")
    return np.asarray(dates, "datetime64[us]")


def _convert_stata_weeks(weeks: NDArray[np.float64]) -> NDArray[Any]:
    """Return the first day of each of `weeks`, which count from 1960 and restart on each 1 January."""
    years, week_indices = np.divmod(np.clip(weeks, -_MAX_PERIODS, _MAX_PERIODS), _STATA_WEEKS_PER_YEAR)
    return np.asarray(_convert_stata_months(years, months_per_period=12) + week_indices.astype("timedelta64[W]"))
