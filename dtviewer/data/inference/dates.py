"""Parsing dates in their common formats."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.inference.century import DEFAULT_FIRST_YEAR, expand_year

Dates = NDArray[np.datetime64]

DATE_ORDER_LABELS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MIN_PERIODIC_DATES = 3
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, len(name))}
_ZONE = r"Z|UTC|GMT|[-+]\d\d(?::?\d\d)?"
_ISO_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?")
_TIME_OF_DAY = re.compile(rf"(?:T|,? +)(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)? ?({_ZONE})?$", re.IGNORECASE)
_UTC_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?[-+]\d\d(?::?\d\d)?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})\.?"
# Groups are named for the year, month and day, or a, b and c where the order of those is open.
_DATE_FORMATS = (
    r"(?P<y>\d{4})[-/.年년] ?(?P<m>\d\d?)[-/.月월] ?(?P<d>\d\d?)[日일.]?",
    # With points and a short year, only two-digit parts: 1.2.10 is a version.
    r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<a>\d\d?)([-/.]) ?(?P<b>\d\d?)\2 ?(?P<c>\d{4}|\d\d)",
    rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
    rf"{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    rf"(?P<y>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}",
    rf"{_MONTH}[- ](?P<y>\d{{4}})",
)
_DATE_PATTERNS = tuple(map(re.compile, _DATE_FORMATS))
# A time has a colon before any run of four digits, so such a run before the first colon is a year.
_FOUR_DIGIT_YEAR = re.compile(r"[^:]*?\d{4}")


def to_iso_date(text: str, date_order: str, first_year: int) -> str:
    """Return `text` in ISO 8601 format, or "" if it matches no date format. The day may not exist.

    `date_order` resolves an all-numeric date, and `first_year` starts the window for a two-digit year.
    """
    if _ISO_TIMESTAMP.fullmatch(text):
        return text
    text = text.replace("\u202f", " ")
    time_match = _TIME_OF_DAY.search(text)
    date_text = text[: time_match.start()] if time_match else text
    date_text = _WEEKDAY.sub("", date_text.lower())
    matches = (pattern.fullmatch(date_text) for pattern in _DATE_PATTERNS)
    date_match = next(filter(None, matches), None)
    if date_match is None:
        return ""
    if "a" in date_match.re.groupindex:
        parts = dict(zip(date_order, date_match.group("a", "b", "c"), strict=True))
    else:
        parts = date_match.groupdict()
    year = int(parts["y"]) if len(parts["y"]) > 2 else expand_year(int(parts["y"]), first_year)
    month = _MONTHS.get(parts["m"]) or int(parts["m"])
    day = int(parts.get("d", 1))
    iso_time = _format_iso_time(time_match) if time_match else ""
    return f"{year:04}-{month:02}-{day:02}{iso_time}"


def _format_iso_time(time_match: re.Match[str]) -> str:
    """Return a match of `_TIME_OF_DAY` as the time part of an ISO 8601 timestamp."""
    hour_text, minutes_and_seconds, meridiem, zone = time_match.groups()
    hour = int(hour_text)
    if meridiem:
        hour %= 12
        if meridiem.lower() == "pm":
            hour += 12
    offset = zone if zone and not zone.isalpha() else ""
    return f"T{hour:02}{minutes_and_seconds}{offset}"


def is_date(text: str) -> bool:
    """Return whether `text` matches a date format."""
    return bool(to_iso_date(text, "dmy", DEFAULT_FIRST_YEAR))


def has_two_digit_year(text: str) -> bool:
    """Return whether `text` is a date that does not state its century."""
    return _FOUR_DIGIT_YEAR.match(text) is None and is_date(text)


def has_utc_offset(text: str) -> bool:
    """Return whether `text` ends in a time with a numeric UTC offset."""
    return _UTC_OFFSET.search(text) is not None


def _parse_iso_dates(iso_texts: list[str]) -> Dates:
    """Return `iso_texts` as UTC timestamps in microseconds, with NaT for invalid ones."""
    parsed = pd.to_datetime(np.array(iso_texts, dtype=object), format="ISO8601", errors="coerce", utc=True, cache=False)
    return parsed.tz_localize(None).to_numpy("datetime64[us]")


def _are_periodic(dates: Dates) -> bool:
    """Return whether `dates` fall on one day of several months. Within a single year, it must be the first day."""
    days = np.unique(dates[~np.isnat(dates)].astype("datetime64[D]"))
    if len(days) < _MIN_PERIODIC_DATES:
        return False
    index = pd.DatetimeIndex(days)
    if index.day.nunique() > 1 or index.month.nunique() == 1:
        return False
    return bool(index.day[0] == 1 or index.year.nunique() > 1)


@dataclass(frozen=True, eq=False)
class DateCandidates:
    """A column's distinct values parsed with the date orders that fit it best. NaT marks an invalid date."""

    values_by_date_order: dict[str, Dates]
    needs_date_order: bool

    @staticmethod
    def from_texts(values: list[str], order: str | None, first_year: int) -> "DateCandidates":
        """Parse the distinct `values` of a column with the date `order`, or with every order if it is None."""

        def convert_to_iso(date_order: str) -> list[str]:
            return list(map(partial(to_iso_date, date_order=date_order, first_year=first_year), values))

        initial_order = order or "dmy"
        iso_texts = convert_to_iso(initial_order)
        dates_by_order = {initial_order: _parse_iso_dates(iso_texts)}
        if order or iso_texts == values or not any(iso_texts):
            return DateCandidates(dates_by_order, needs_date_order=False)
        month_first_texts = convert_to_iso("mdy")
        if month_first_texts == iso_texts:
            return DateCandidates(dates_by_order, needs_date_order=False)
        dates_by_order["mdy"] = _parse_iso_dates(month_first_texts)
        dates_by_order["ymd"] = _parse_iso_dates(convert_to_iso("ymd"))
        failure_counts = {order: np.count_nonzero(np.isnat(dates)) for order, dates in dates_by_order.items()}
        min_failure_count = min(failure_counts.values())
        best_orders = [order for order, count in failure_counts.items() if count == min_failure_count]
        # A leading two-digit year is rare, so that order is chosen only when no other fits as well.
        best_orders = [order for order in best_orders if order != "ymd"] or best_orders
        return DateCandidates({order: dates_by_order[order] for order in best_orders}, needs_date_order=True)

    @property
    def detected_date_order(self) -> str | None:
        """The one order that fits best, or None if several do or the order does not matter."""
        if self.needs_date_order and len(self.values_by_date_order) == 1:
            return next(iter(self.values_by_date_order))
        return None

    @property
    def periodic_date_order(self) -> str | None:
        """The order that makes the dates monthly or quarterly, or None if no single order does."""
        orders = [order for order, dates in self.values_by_date_order.items() if _are_periodic(dates)]
        return orders[0] if len(orders) == 1 else None

    @property
    def ambiguous_mask(self) -> NDArray[np.bool_]:
        """The values, such as 01/02/2024, that the orders disagree about."""
        date_arrays = list(self.values_by_date_order.values())
        return np.asarray(date_arrays[0].view(np.int64) != date_arrays[-1].view(np.int64))
