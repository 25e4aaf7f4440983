"""Categories that come in an order: ranges, scales, weekdays and months."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

_MAX_VALUES = 40
_MIN_SCALE_VALUES = 3  # two words, such as high and normal, could belong to any scale
_MIN_CYCLE_VALUES = 2
_MAX_RANGE_LENGTH = 40  # in characters, exclusive
_SUFFIX_MULTIPLIERS = {None: 1, "k": 1e3, "m": 1e6}
_ABBREVIATION_LENGTHS = (3, 4, 5, 9)  # the last keeps the whole name

# Commas separate ranks, and words separated by bars have the same rank.
_SCALES = (
    "none, very low|vlow|lowest, low|lo|lower, lower middle|medium low, medium|med|mid|middle|moderate|average|normal"
    "|intermediate, upper middle|medium high, high|hi|higher|upper, very high|vhigh|highest",
    "tiny|very small|extra small|xs, small|s, medium|med|mid|m, large|big|l, very large|extra large|xl|huge, xxl",
    "very short, short, medium|average, long|tall, very long|very tall",
    "none|no|absent, minimal|slight, mild|minor|light|some|weak, moderate|medium, severe|major|marked|heavy|strong"
    ", very severe|critical|extreme",
    "terrible|awful, very poor|very bad, poor|bad, below average, fair|average|ok|okay|neutral, above average, good"
    ", very good|great, excellent, outstanding",
    "too little|too low, about right|just right, too much|too high",
    "unacc, acc, good, vgood",
    "never, almost never, rarely|seldom, occasionally, sometimes, often|frequently|regularly, very often|usually"
    "|most of the time, almost always, always",
    "never, yearly|annually, quarterly, monthly, weekly, daily",
    "not at all, a little|slightly, somewhat|moderately, quite a bit|very|very much|a lot, extremely",
    "child|children, teen|teenager|youth|young, adult|middle aged|middle age|middle, senior|old|elderly",
    "beginner|novice|basic, intermediate, advanced, expert",
    "first|1st, second|2nd, third|3rd, fourth|4th, fifth|5th, sixth|6th",
    "freshman, sophomore, junior, senior",
    "bronze, silver, gold, platinum",
    "bajo|baja|baixo|baixa|basso|faible|niedrig|laag|低, medio|media|médio|moyen|mittel|gemiddeld|中"
    ", alto|alta|élevé|hoch|hoog|高",
    *(
        f"strongly {no}|completely {no}|totally {no}|extremely {no}|very {no}, {no}|mostly {no}"
        f", somewhat {no}|slightly {no}|tend to {no}"
        f", neutral|undecided|neither|neither {yes} nor {no}|neither {no} nor {yes}|neither {yes} or {no}"
        f", somewhat {yes}|slightly {yes}|tend to {yes}, {yes}|mostly {yes}"
        f", strongly {yes}|completely {yes}|totally {yes}|extremely {yes}|very {yes}"
        for no, yes in (
            ("disagree", "agree"),
            ("dissatisfied", "satisfied"),
            ("unsatisfied", "satisfied"),
            ("unlikely", "likely"),
            ("unimportant", "important"),
            ("unhappy", "happy"),
            ("negative", "positive"),
            ("difficult", "easy"),
            ("oppose", "support"),
            ("worse", "better"),
        )
    ),
)
# These are cyclic, so their first and last values may belong in one group.
_CYCLES = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
    "spring summer autumn|fall winter",
    "morning afternoon evening night",
)
_OFF_SCALE = re.compile(
    r"other|unknown|don.?t know|do not know|not sure|no opinion|not applicable|prefer not.*|refused"
)
_NUMBER = r"[$€£]?(-?\d[\d,]*(?:\.\d+)?) ?([km](?![a-z]))?"
_UNIT = r"(?: ?(?:%|[^\W\d]{1,10}(?:/[^\W\d]{1,10})?))?"
_BETWEEN = re.compile(rf"[(\[]?{_NUMBER}{_UNIT}? ?(?:-|–|—|\.\.\.?|…|to|, |,(?=.*[)\]])|_) ?{_NUMBER}[)\]]?{_UNIT}")
_BELOW = re.compile(
    rf"(?:<=?|≤|under|below|less than|up to|lt|le) ?{_NUMBER}{_UNIT}"
    rf"|{_NUMBER}{_UNIT} (?:or|and) (?:less|under|fewer|below|younger)"
)
_ABOVE = re.compile(
    rf"(?:>=?|≥|over|above|more than|gt|ge) ?{_NUMBER}{_UNIT}"
    rf"|{_NUMBER}{_UNIT}? ?(?:\+|plus|more|(?:or|and) (?:more|over|above|older|up)){_UNIT}"
)
_SINGLE_NUMBER = re.compile(_NUMBER + _UNIT)


class CategoryOrder(NamedTuple):
    """The values of a categorical column in their inferred order."""

    values: list[str]
    is_ordered: bool  # for splitting, and not only for display


def infer_category_order(values: Sequence[str]) -> CategoryOrder | None:
    """Return the order of `values`, or None if they are not ranges or on a known scale or cycle.

    Off-scale values such as “other” come last, and make the order one for display only.
    """
    if not 2 <= len(values) <= _MAX_VALUES:
        return None
    keys = {value: _normalize_value(value) for value in values}
    on_scale = {value: key for value, key in keys.items() if not _OFF_SCALE.fullmatch(key)}
    off_scale = sorted(keys.keys() - on_scale.keys())
    rankers: list[tuple[Callable[[list[str]], Sequence[object] | None], bool]] = [(_parse_disjoint_ranges, True)]
    rankers += [(partial(_get_ranks, word_ranks, _MIN_SCALE_VALUES), True) for word_ranks in _SCALE_RANKS]
    rankers += [(partial(_get_ranks, word_ranks, _MIN_CYCLE_VALUES), False) for word_ranks in _CYCLE_RANKS]
    for rank_keys, is_linear in rankers:
        if ranks := rank_keys(list(on_scale.values())):
            ordered_values = [value for _, value in sorted(zip(ranks, on_scale, strict=True))]
            is_ordered = is_linear and not off_scale and len(ordered_values) > 2
            return CategoryOrder(ordered_values + off_scale, is_ordered)
    return None


def _normalize_value(value: str) -> str:
    """Return `value` case-folded, with single spaces between its words."""
    words = value.casefold().split()
    return " ".join(words)


def _replace_separators(key: str) -> str:
    """Return `key` with spaces in place of underscores and hyphens."""
    return key.replace("_", " ").replace("-", " ")


def _get_ranks(word_ranks: dict[str, int], min_count: int, keys: list[str]) -> list[int] | None:
    """Return the rank of each of `keys`, or None unless there are `min_count` or more, all of distinct known rank."""
    if len(keys) < min_count or _replace_separators(keys[0]) not in word_ranks:
        return None
    ranks = [word_ranks.get(_replace_separators(key), -1) for key in keys]
    return ranks if -1 not in ranks and len(set(ranks)) == len(ranks) else None


def _parse_disjoint_ranges(keys: list[str]) -> list[tuple[float, float]] | None:
    """Return the bounds of each of `keys`, or None unless they are disjoint ranges, unlike scores (2-1) or codes."""
    ranges = []
    for key in keys:
        bounds = _parse_range(key)
        if bounds is None:
            return None
        ranges.append(bounds)
    if len(ranges) < 2 or not all(low <= high for low, high in ranges):
        return None
    adjacent_pairs = pairwise(sorted(ranges))
    are_disjoint = all(lower[1] <= upper[0] and lower != upper for lower, upper in adjacent_pairs)
    return ranges if are_disjoint and any(low < high for low, high in ranges) else None


def _parse_range(key: str) -> tuple[float, float] | None:
    """Return the lower and upper bound that `key` spells, or None if it is neither a range nor a number."""
    if len(key) >= _MAX_RANGE_LENGTH:
        return None
    for pattern in (_BETWEEN, _BELOW, _ABOVE, _SINGLE_NUMBER):
        if match := pattern.fullmatch(key):
            groups = match.groups()
            numbers = [(digits, suffix) for digits, suffix in zip(groups[::2], groups[1::2], strict=True) if digits]
            last_suffix = numbers[-1][1]  # in 10-20k, it applies to both bounds
            bounds = [
                float(digits.replace(",", "")) * _SUFFIX_MULTIPLIERS[suffix or last_suffix]
                for digits, suffix in numbers
            ]
            low = -math.inf if pattern is _BELOW else bounds[0]
            high = math.inf if pattern is _ABOVE else bounds[-1]
            return low, high
    return (0, 0) if key == "none" else None


def _parse_scale(scale: str) -> dict[str, int]:
    """Return the rank of each word of `scale`, an entry of `_SCALES`."""
    word_ranks = {}
    for rank, synonyms in enumerate(scale.split(", ")):
        for word in synonyms.split("|"):
            word_ranks[word] = rank
    return word_ranks


def _parse_cycle(cycle: str) -> dict[str, int]:
    """Return the rank of each word of `cycle`, an entry of `_CYCLES`, and of its abbreviations."""
    word_ranks = {}
    for rank, synonyms in enumerate(cycle.split()):
        for word in synonyms.split("|"):
            for length in _ABBREVIATION_LENGTHS:
                word_ranks[word[:length]] = rank
    return word_ranks


_SCALE_RANKS = [_parse_scale(scale) for scale in _SCALES]
_CYCLE_RANKS = [_parse_cycle(cycle) for cycle in _CYCLES]
