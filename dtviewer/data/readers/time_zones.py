"""The UTC offsets of time zones as Java writes them: by number, by abbreviation or by English name."""

import re
from datetime import time

_NAMES_BY_OFFSET_HOURS = {
    -10: ("HST", "Hawaii Standard Time"),
    -9: ("AKST", "Alaska Standard Time"),
    -8: ("PST", "Pacific Standard Time", "AKDT", "Alaska Daylight Time"),
    -7: ("MST", "Mountain Standard Time", "PDT", "Pacific Daylight Time"),
    -6: ("CST", "Central Standard Time", "MDT", "Mountain Daylight Time"),
    -5: ("EST", "Eastern Standard Time", "CDT", "Central Daylight Time"),
    -4: ("EDT", "Eastern Daylight Time"),
    0: ("Z", "UTC", "Coordinated Universal Time", "GMT", "Greenwich Mean Time", "WET"),
    1: ("CET", "Central European Time", "Central European Standard Time", "BST", "British Summer Time", "WEST"),
    2: ("CEST", "Central European Summer Time", "EET", "Eastern European Time", "Eastern European Standard Time"),
    3: ("EEST", "Eastern European Summer Time", "MSK", "Moscow Standard Time"),
    9: ("JST", "Japan Standard Time", "KST", "Korean Standard Time"),
    10: ("AEST", "Australian Eastern Standard Time"),
    11: ("AEDT", "Australian Eastern Daylight Time"),
    12: ("NZST", "New Zealand Standard Time"),
    13: ("NZDT", "New Zealand Daylight Time"),
}
_OFFSET_HOURS = {name.lower(): hours for hours, names in _NAMES_BY_OFFSET_HOURS.items() for name in names}
_MINUTES_PER_HOUR = 60
_NUMERIC_OFFSET = r"(?:gmt|utc)?[-+](?:\d\d?:\d\d|\d{4}|\d\d?)"

# To be matched ignoring case. The lookahead stops WEST from matching the start of a longer, unknown name.
ZONE_EXPRESSION = rf"{_NUMERIC_OFFSET}|(?:{'|'.join(_OFFSET_HOURS)})(?![a-z])"


def parse_offset_minutes(text: str) -> int:
    """Return the minutes east of UTC of `text`, a match of `ZONE_EXPRESSION`. Raise ValueError if out of range."""
    if text.lower() in _OFFSET_HOURS:
        return _MINUTES_PER_HOUR * _OFFSET_HOURS[text.lower()]
    digits = re.sub(r"\D", "", text)
    if len(digits) <= 2:
        digits += "00"
    offset = time(hour=int(digits[:-2]), minute=int(digits[-2:]))
    minutes = _MINUTES_PER_HOUR * offset.hour + offset.minute
    return -minutes if "-" in text else minutes
