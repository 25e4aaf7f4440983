"""Parsing durations. A time of day is the duration since midnight."""

import re
from collections.abc import Sequence
from math import nan

import numpy as np
from numpy.typing import NDArray

Durations = NDArray[np.timedelta64]

_CLOCK = r"(?P<first>\d{1,6}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d{1,9})?"
# The days are as pandas and Python write them: "-1 days +23:55:00" and "1 day, 2:00:00".
_DURATION = re.compile(rf"(?:(?P<days>[-−]?\d{{1,5}}) days?,? )?(?P<sign>[-−+])?{_CLOCK}", re.ASCII)
_TWELVE_HOUR_TIME = re.compile(
    r"(?P<hours>0?[1-9]|1[0-2])(?::(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?)?\s?(?P<half>[ap])\.?m\.?",
    re.IGNORECASE,
)
_DAYS = re.compile(r"(?P<days>[-−]?\d{1,5}(?:\.\d+)?) days?")
_TWO_FIELDS = re.compile(r"[-−+]?(\d{1,6}):([0-5]\d)")
_NUMBER_PAIR = re.compile(r"(\d{1,9}):(\d{1,9})")
_MINUS_SIGNS = ("-", "−")
_MINUTE_WORDS = frozenset({"pace", "lap", "split", "song", "track", "sec", "secs", "seconds", "ss", "mmss"})
_HOUR_WORDS = frozenset({"hour", "hours", "hrs", "hh", "hhmm"})
_PAIR_WORDS = frozenset({"ratio", "odds", "score", "verse", "titre", "titer", "dilution", "aspect", "scale"})
_MAX_INVALID_PAIR_FRACTION = 0.1
_PERCENT_TOTAL = 100
_SECONDS_PER_MINUTE = 60
_SECONDS_PER_HOUR = 3_600
_SECONDS_PER_DAY = 86_400
_HOURS_PER_HALF_DAY = 12
_MICROSECONDS_PER_SECOND = 1e6
_MAX_SECONDS = 9e9  # about 285 years, the limit of pandas' nanoseconds


def parse_duration(text: str, *, starts_with_minutes: bool = False) -> float:
    """Return the seconds that `text` stands for, or NaN if it is neither a duration nor a time of day.

    Two fields, as in 1:30, are hours and minutes unless `starts_with_minutes` is true or they have a fraction.
    """
    if match := _DURATION.fullmatch(text):
        return _compute_seconds(match, starts_with_minutes=starts_with_minutes)
    if match := _TWELVE_HOUR_TIME.fullmatch(text):
        hours = int(match["hours"]) % _HOURS_PER_HALF_DAY
        if match["half"].lower() == "p":
            hours += _HOURS_PER_HALF_DAY
        minutes = int(match["minutes"] or 0)
        return hours * _SECONDS_PER_HOUR + minutes * _SECONDS_PER_MINUTE + float(match["seconds"] or 0)
    if match := _DAYS.fullmatch(text):
        return float(match["days"].replace("−", "-")) * _SECONDS_PER_DAY
    return nan


def _compute_seconds(match: re.Match[str], *, starts_with_minutes: bool) -> float:
    """Return the seconds of a match of `_DURATION`."""
    days, sign, first, second, third, fraction = match.groups()
    seconds: float = int(first) * _SECONDS_PER_MINUTE + int(second)
    if third:
        seconds = seconds * _SECONDS_PER_MINUTE + int(third)
    elif days or not (starts_with_minutes or fraction):
        seconds *= _SECONDS_PER_MINUTE
    if fraction:
        seconds += float(fraction.replace(",", "."))
    if sign in _MINUS_SIGNS:
        seconds = -seconds
    if days:
        seconds += int(days.replace("−", "-")) * _SECONDS_PER_DAY
    return seconds


def parse_durations(texts: Sequence[str], *, starts_with_minutes: bool = False) -> Durations:
    """Return `texts` as durations, with NaT for invalid ones. Beside other durations, a plain 0 is one too."""
    seconds = np.array([parse_duration(text, starts_with_minutes=starts_with_minutes) for text in texts], float)
    if "0" in texts and not np.isnan(seconds).all():
        seconds[texts.index("0")] = 0
    return convert_seconds_to_durations(seconds)


def convert_seconds_to_durations(seconds: NDArray[np.float64]) -> Durations:
    """Return `seconds` as durations in microseconds, with NaT for NaN and for values beyond `_MAX_SECONDS`."""
    valid_seconds = np.where(np.abs(seconds) <= _MAX_SECONDS, seconds, nan)
    return np.rint(valid_seconds * _MICROSECONDS_PER_SECOND).astype("timedelta64[us]")


def is_duration(text: str) -> bool:
    """Return whether `text` is a duration or a time of day. A count of days is left to be a number with a unit."""
    return bool(_DURATION.fullmatch(text) or _TWELVE_HOUR_TIME.fullmatch(text))


def has_two_fields(text: str) -> bool:
    """Return whether `text` is like 1:30, which may be hours and minutes or minutes and seconds."""
    return _TWO_FIELDS.fullmatch(text) is not None


def are_number_pairs(name_words: Sequence[str], texts: Sequence[str]) -> bool:
    """Return whether `texts` only resemble durations: ratios such as 60:40, titres such as 1:160, or scores.

    `name_words` are the words of the column's name.
    """
    matches = list(filter(None, map(_NUMBER_PAIR.fullmatch, texts)))
    if not matches:
        return False
    if not _PAIR_WORDS.isdisjoint(name_words):
        return True
    invalid_count = sum(not has_two_fields(match[0]) for match in matches)
    are_percentages = all(int(match[1]) + int(match[2]) == _PERCENT_TOTAL for match in matches)
    return are_percentages or invalid_count > _MAX_INVALID_PAIR_FRACTION * len(matches)


def are_minutes_and_seconds(name_words: Sequence[str], texts: Sequence[str]) -> bool:
    """Return whether the two-field durations among `texts` are likelier minutes and seconds than hours and minutes.

    `name_words` are the words of the column's name.
    """
    two_field_matches = list(filter(None, map(_TWO_FIELDS.fullmatch, texts)))
    if not two_field_matches or not _HOUR_WORDS.isdisjoint(name_words):
        return False
    matches = list(filter(None, map(_DURATION.fullmatch, texts)))
    if any(match["fraction"] and not match["third"] for match in matches):
        return True
    # Race times gain a field at one hour, so 59:30 is followed by 1:02:10.
    if hours := [int(match["first"]) for match in matches if match["third"]]:
        leading_fields = [int(match[1]) for match in two_field_matches]
        return max(leading_fields) > max(hours) and max(hours) < _HOURS_PER_HALF_DAY
    return not _MINUTE_WORDS.isdisjoint(name_words)
