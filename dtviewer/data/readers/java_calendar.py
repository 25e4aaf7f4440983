"""Combining the fields of a Java date pattern into a datetime.

Fields are keyed by their pattern letters. Weeks are those of Java's US locale: they start on Sunday, and week 1
contains the first day of its year or month.
"""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

Fields = Mapping[str, int]

_DEFAULT_YEAR = 1970
_SUNDAY = 7  # in the numbering of the letter u and of date.isoweekday
_SATURDAY = 6
_DAYS_PER_WEEK = 7
_MICROSECONDS_PER_MILLISECOND = 1000
_HOURS_PER_HALF_DAY = 12
_HOUR_RANGES = {"H": range(24), "k": range(1, 25), "K": range(12), "h": range(1, 13)}


def build_datetime(fields: Fields) -> datetime:
    """Return the UTC datetime of `fields`. Raise ValueError if one is out of range or contradicts another."""
    day = _resolve_date(fields)
    _check_date(day, fields)
    # S counts milliseconds, so ".5" is 5 ms and not half a second.
    microsecond = _MICROSECONDS_PER_MILLISECOND * fields.get("S", 0)
    clock = time(_resolve_hour(fields), fields.get("m", 0), fields.get("s", 0), microsecond)
    return datetime.combine(day, clock) - timedelta(minutes=fields.get("z", 0))


def _resolve_date(fields: Fields) -> date:
    """Return the date that the most specific of `fields` select."""
    year = fields.get("y", fields.get("Y", _DEFAULT_YEAR))
    month_start = date(year, fields.get("M", 1), 1)
    year_start = date(year, 1, 1)
    weekday = fields.get("u", _SUNDAY)
    if "d" in fields:
        return month_start.replace(day=fields["d"])
    if "D" in fields:
        return year_start + timedelta(days=fields["D"] - 1)
    if "w" in fields:
        day = _compute_day_in_week(year_start, fields["w"], weekday)
        if _compute_day_in_week(day, 1, _SATURDAY).year != year:  # a week belongs to the year of its Saturday
            raise ValueError(f"year {year} has no week {fields['w']}")
        return day
    if "W" in fields:
        return _compute_day_in_week(month_start, fields["W"], weekday)
    if "F" in fields or "u" in fields:
        first_occurrence = month_start + timedelta(days=(weekday - month_start.isoweekday()) % _DAYS_PER_WEEK)
        return first_occurrence + timedelta(weeks=fields.get("F", 1) - 1)
    return month_start


def _compute_day_in_week(start: date, week: int, weekday: int) -> date:
    """Return `weekday` of week number `week`, where week 1 contains `start`."""
    first_sunday = start - timedelta(days=start.isoweekday() % _DAYS_PER_WEEK)
    return first_sunday + timedelta(weeks=week - 1, days=weekday % _DAYS_PER_WEEK)


def _check_date(day: date, fields: Fields) -> None:
    """Raise ValueError if `day` contradicts one of `fields`, as a wrong weekday does."""
    actual_values = {"y": day.year, "M": day.month, "u": day.isoweekday()}
    if "D" in fields:
        actual_values["D"] = day.timetuple().tm_yday
    for letter, actual in actual_values.items():
        if fields.get(letter, actual) != actual:
            raise ValueError(f"field {letter}={fields[letter]} contradicts the date {day}")


def _resolve_hour(fields: Fields) -> int:
    """Return the hour from 0 to 23. A 12-hour field without an AM/PM marker is in the morning."""
    for letter, valid_hours in _HOUR_RANGES.items():
        if letter in fields and fields[letter] not in valid_hours:
            raise ValueError(f"field {letter}={fields[letter]} is not in {valid_hours}")
    if "H" in fields or "k" in fields:
        hour = fields.get("H", fields.get("k", 0)) % (2 * _HOURS_PER_HALF_DAY)
        if "a" in fields and fields["a"] != hour // _HOURS_PER_HALF_DAY:
            raise ValueError(f"the AM/PM marker contradicts hour={hour}")
        return hour
    hour = fields.get("h", fields.get("K", 0)) % _HOURS_PER_HALF_DAY
    return hour + _HOURS_PER_HALF_DAY if fields.get("a") else hour
