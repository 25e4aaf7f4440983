"""Ranking the columns of a table as targets, by the sum of the evidence for and against each."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.inference import target_vocabulary as vocabulary
from dtviewer.data.inference.column_profile import ColumnProfile, ValueKind, profile_column
from dtviewer.data.inference.target_vocabulary import split_name


class Evidence(Enum):
    """A fact that makes a column more or less likely to be the target."""

    # The name.
    ROLE_NAME = auto()  # “target”
    CLASS_NAME = auto()  # “class”, “y”
    ROLE_WORD = auto()  # “income class”
    EVENT_NAME = auto()  # “churn”, with few values
    EVENT_WORD = auto()  # “default”, “loan approved”, with few values
    CATEGORY_WORD = auto()  # “species”, “loan status”
    AMOUNT_NAME = auto()  # “price”
    AMOUNT_WORD = auto()  # “sale price”
    MEASURE_WORD = auto()  # “cost”, “birth weight”
    GENERIC_WORD = auto()  # “type”, “income”
    QUESTION_NAME = auto()  # “released”, “is ripe”, “edible?”, with two values
    TABLE_NAME = auto()  # the file is named after the column
    DEMOGRAPHIC_WORD = auto()
    DESIGN_WORD = auto()
    HISTORY_WORD = auto()
    LOCATION_WORD = auto()
    CALENDAR_OR_COORDINATE = auto()
    # The name, among the others.
    NUMBERED_FAMILY = auto()  # “x1” beside “x2”
    WORD_FAMILY = auto()  # “cost car” beside “cost bus” and “cost rail”
    OUTSIDE_FAMILY = auto()  # most of the other columns are a numbered family
    Y_COORDINATE = auto()  # “y” follows “x”, and is not last
    DERIVED_NAME = auto()  # “lwage” or “agesq” beside “wage” or “age”
    # The position, without counting identifiers, dates, constants, calendar columns and coordinates.
    FIRST = auto()
    FIRST_BEFORE_DEMOGRAPHICS = auto()  # studies list the outcome, and then who the subject is
    NEAR_END = auto()  # second, or second from last
    LAST = auto()
    LAST_WITH_CLASS_NAME = auto()  # there, “class” and “y” have no other meaning
    LAST_AND_ONLY_BINARY = auto()
    LAST_IN_SMALL_TABLE = auto()  # textbooks and typed tables end in their target
    LAST_WITH_PREDICTOR_NAME = auto()
    LAST_OF_NUMBERED_COLUMNS = auto()  # the names say nothing, as in a file without a header
    LAST_OF_INDICATORS = auto()  # it is one of several yes-or-no columns, in a table that starts with another kind
    # The values.
    BINARY = auto()
    ONLY_CLASS_COLUMN = auto()  # it is first or last, and the others are measurements
    ONLY_MEASUREMENT = auto()  # it is first or last, and the others have few values
    FIRST_BINARY_BEFORE_MEASUREMENTS = auto()  # it holds 0 and 1, and no other column has two values
    FIRST_WITH_LABELS = auto()  # text in the first column usually names or groups the rows
    SKEWED = auto()  # amounts and counts of events have a long upper tail
    BALANCED = auto()  # an experiment assigns each level equally often
    MANY_CLASSES = auto()
    MOSTLY_MISSING = auto()
    LIKE_IDENTIFIER = auto()  # serial numbers, or a different word in each row
    UNPREDICTABLE = auto()  # an identifier, a date or free text
    CONSTANT = auto()


# Each weight is about the natural logarithm of the factor by which the evidence multiplies a column's odds.
EVIDENCE_WEIGHTS = {
    Evidence.ROLE_NAME: 8.0,
    Evidence.CLASS_NAME: 4.25,
    Evidence.ROLE_WORD: 3.0,
    Evidence.EVENT_NAME: 6.5,
    Evidence.EVENT_WORD: 2.5,
    Evidence.CATEGORY_WORD: 1.5,
    Evidence.AMOUNT_NAME: 3.25,
    Evidence.AMOUNT_WORD: 2.5,
    Evidence.MEASURE_WORD: 2.0,
    Evidence.GENERIC_WORD: 0.5,
    Evidence.QUESTION_NAME: 1.0,
    Evidence.TABLE_NAME: 3.0,
    Evidence.DEMOGRAPHIC_WORD: -2.5,
    Evidence.DESIGN_WORD: -3.0,
    Evidence.HISTORY_WORD: -2.5,
    Evidence.LOCATION_WORD: -1.5,
    Evidence.CALENDAR_OR_COORDINATE: -2.5,
    Evidence.NUMBERED_FAMILY: -0.5,
    Evidence.WORD_FAMILY: -2.0,
    Evidence.OUTSIDE_FAMILY: 2.0,
    Evidence.Y_COORDINATE: -6.0,
    Evidence.DERIVED_NAME: -2.5,
    Evidence.FIRST: 3.0,
    Evidence.FIRST_BEFORE_DEMOGRAPHICS: 0.5,
    Evidence.NEAR_END: 1.0,
    Evidence.LAST: 3.5,
    Evidence.LAST_WITH_CLASS_NAME: 3.0,
    Evidence.LAST_AND_ONLY_BINARY: 1.0,
    Evidence.LAST_IN_SMALL_TABLE: 3.0,
    Evidence.LAST_WITH_PREDICTOR_NAME: -0.75,
    Evidence.LAST_OF_NUMBERED_COLUMNS: 2.0,
    Evidence.LAST_OF_INDICATORS: -1.0,
    Evidence.BINARY: 0.5,
    Evidence.ONLY_CLASS_COLUMN: 2.0,
    Evidence.ONLY_MEASUREMENT: 1.5,
    Evidence.FIRST_BINARY_BEFORE_MEASUREMENTS: 1.0,
    Evidence.FIRST_WITH_LABELS: -0.5,
    Evidence.SKEWED: 0.5,
    Evidence.BALANCED: -0.5,
    Evidence.MANY_CLASSES: -1.0,
    Evidence.MOSTLY_MISSING: -6.0,
    Evidence.LIKE_IDENTIFIER: -4.0,
    Evidence.UNPREDICTABLE: -15.0,
    Evidence.CONSTANT: -50.0,
}

_MIN_CLEAR_PROBABILITY = 0.9
_MIN_ALTERNATIVE_SCORE = -3.0
_MAX_SMALL_TABLE_ROWS = 30
_MAX_END_COLUMNS = 25  # of a wide table, this many are profiled at each end, and as many again for their names
_MIN_WORD_FAMILY_SIZE = 3
_MIN_NUMBERED_FRACTION = 0.75
_MIN_CONTRAST_COLUMNS = 2
_MIN_OTHER_INDICATORS = 2
_MIN_SKEWNESS = 1.0
_MIN_PARTICIPLE_LENGTH = 5
_MOSTLY_MISSING_FRACTION = 0.75
_CLASS_KINDS = {ValueKind.BINARY, ValueKind.CLASSES, ValueKind.CODES}
_UNPREDICTABLE_KINDS = {ValueKind.IDENTIFIER, ValueKind.FREE_TEXT, ValueKind.DATE}
_OUTCOME_WORDS = vocabulary.ROLE_WORDS.union(
    vocabulary.CLASS_WORDS, vocabulary.EVENT_WORDS, vocabulary.CATEGORY_WORDS, vocabulary.AMOUNT_WORDS
)
_DIGITS_PATTERN = re.compile(r"\d+")
_DERIVED_NAME_PATTERN = re.compile(r"(?:log|ln|l|sqrt)[_. ]?(?P<prefixed>.{3,})|(?P<suffixed>.{3,}?)[_. ]?(?:sq|log)")


class TargetCandidate(NamedTuple):
    """A column, with the evidence on whether it is the target."""

    name: str
    evidence: frozenset[Evidence]

    @property
    def score(self) -> float:
        """The sum of the weights of `evidence`."""
        return sum(EVIDENCE_WEIGHTS[item] for item in self.evidence)


def rank_targets(frame: pd.DataFrame, excluded: Collection[str | None], table_name: str = "") -> list[TargetCandidate]:
    """Return the columns of `frame` outside `excluded`, likeliest target first. Of equals, the later is first.

    Of a wide table, only the columns at its ends and those with an outcome's name are returned. `excluded` is
    disregarded if it holds every column.
    """
    all_names: list[str] = frame.columns.tolist()
    names = [name for name in all_names if name not in excluded] or all_names
    name_index = _NameIndex(names, table_name)
    profiles = [profile_column(frame[name], is_first_column=name == all_names[0]) for name in _select_names(names)]
    variables = [profile for profile in profiles if _is_variable(profile)]
    candidates = []
    for profile in reversed(profiles):
        evidence = {
            *_iterate_outcome_name_evidence(profile),
            *_iterate_predictor_name_evidence(profile),
            *name_index.iterate_evidence(profile),
            *_iterate_position_evidence(profile, variables, len(frame)),
            *_iterate_value_evidence(profile),
        }
        candidates.append(TargetCandidate(profile.name, frozenset(evidence)))
    return sorted(candidates, key=lambda candidate: -candidate.score)


def list_alternative_targets(ranking: Sequence[TargetCandidate]) -> list[str]:
    """Return the plausible columns of `ranking` after its first, or none if the first clearly wins."""
    scores = np.array([candidate.score for candidate in ranking])
    best_probability = 1 / np.exp(scores - scores[0]).sum()
    if best_probability >= _MIN_CLEAR_PROBABILITY:
        return []
    return [candidate.name for candidate in ranking[1:] if candidate.score >= _MIN_ALTERNATIVE_SCORE]


def _select_names(names: list[str]) -> list[str]:
    """Return those of `names` that are worth profiling, in order."""
    inner_names = names[_MAX_END_COLUMNS:-_MAX_END_COLUMNS]
    if len(inner_names) <= _MAX_END_COLUMNS:
        return names
    words_by_name = {name: split_name(name) for name in inner_names}
    outcome_names = [name for name, words in words_by_name.items() if not _OUTCOME_WORDS.isdisjoint(words)]
    selected_names = set(sorted(outcome_names, key=len)[:_MAX_END_COLUMNS])  # “y” before “y 17”
    selected_inner_names = [name for name in outcome_names if name in selected_names]
    return [*names[:_MAX_END_COLUMNS], *selected_inner_names, *names[-_MAX_END_COLUMNS:]]


def _is_variable(profile: ColumnProfile) -> bool:
    """Return whether the column describes its rows. Tables often begin or end with columns that only index them."""
    if profile.kind in _UNPREDICTABLE_KINDS or profile.kind is ValueKind.CONSTANT:
        return False
    if profile.missing_fraction > _MOSTLY_MISSING_FRACTION and profile.kind is not ValueKind.UNKNOWN:
        return False
    return not _is_like_identifier(profile) and not _is_calendar_or_coordinate(profile)


def _is_like_identifier(profile: ColumnProfile) -> bool:
    """Return whether the values name or number the rows. A table of symptoms may have one row for each disease."""
    return profile.kind in (ValueKind.LABELS, ValueKind.SERIAL) and _OUTCOME_WORDS.isdisjoint(profile.words)


def _is_calendar_or_coordinate(profile: ColumnProfile) -> bool:
    """Return whether the name is that of a period or a map coordinate. “Days” and “hours” are durations."""
    if len(profile.words) != 1:
        return False
    is_plural = profile.name.lower().endswith(f"{profile.words[0]}s")
    is_period = profile.words[0] in vocabulary.CALENDAR_WORDS and not is_plural
    return is_period or profile.words[0] in vocabulary.COORDINATE_WORDS


def _iterate_outcome_name_evidence(profile: ColumnProfile) -> Iterator[Evidence]:
    """Yield the strongest evidence that the name is an outcome's."""
    words = set(profile.words)
    is_one_word = len(words) == 1 and not _DIGITS_PATTERN.search(profile.name)
    may_be_classes = profile.kind is not ValueKind.MEASUREMENT
    may_be_amount = profile.kind not in (ValueKind.BINARY, ValueKind.CLASSES)
    role_words = vocabulary.ROLE_WORDS | vocabulary.CLASS_WORDS
    if words & vocabulary.ROLE_WORDS and words <= role_words | {"variable"} and not profile.name[-1].isdigit():
        yield Evidence.ROLE_NAME
    elif is_one_word and words & vocabulary.CLASS_WORDS:
        yield Evidence.CLASS_NAME
    elif may_be_classes and words & vocabulary.EVENT_WORDS:
        is_decisive = words - vocabulary.QUESTION_WORDS <= vocabulary.DECISIVE_EVENT_WORDS
        yield Evidence.EVENT_NAME if is_decisive else Evidence.EVENT_WORD
    elif words & (role_words - {"y"}):
        yield Evidence.ROLE_WORD
    elif may_be_amount and words & vocabulary.AMOUNT_WORDS:
        yield Evidence.AMOUNT_NAME if is_one_word else Evidence.AMOUNT_WORD
    elif may_be_classes and words & vocabulary.CATEGORY_WORDS:
        yield Evidence.CATEGORY_WORD
    elif may_be_amount and words & (vocabulary.MEASURE_WORDS | vocabulary.EVENT_WORDS | vocabulary.CATEGORY_WORDS):
        yield Evidence.MEASURE_WORD
    elif profile.kind is ValueKind.BINARY and _is_question(profile):
        yield Evidence.QUESTION_NAME
    elif words & vocabulary.GENERIC_WORDS:
        yield Evidence.GENERIC_WORD


def _is_question(profile: ColumnProfile) -> bool:
    """Return whether the name is a question or a past participle."""
    if not profile.words:
        return False
    last_word = profile.words[-1]
    is_participle = last_word.endswith("ed") and len(last_word) >= _MIN_PARTICIPLE_LENGTH
    return is_participle or profile.words[0] in vocabulary.QUESTION_WORDS or profile.name.endswith("?")


def _iterate_predictor_name_evidence(profile: ColumnProfile) -> Iterator[Evidence]:
    """Yield the evidence that the name is a predictor's."""
    words = set(profile.words)
    if _is_calendar_or_coordinate(profile):
        yield Evidence.CALENDAR_OR_COORDINATE
    elif words & vocabulary.DEMOGRAPHIC_WORDS:
        yield Evidence.DEMOGRAPHIC_WORD
    elif words & vocabulary.DESIGN_WORDS:
        yield Evidence.DESIGN_WORD
    elif words & vocabulary.HISTORY_WORDS:
        yield Evidence.HISTORY_WORD
    elif words & vocabulary.LOCATION_WORDS:
        yield Evidence.LOCATION_WORD


class _NameIndex:
    """The names of a table and of its columns, for finding those that are related."""

    def __init__(self, names: list[str], table_name: str) -> None:
        lowercase_names = [name.lower() for name in names]
        self._lowercase_names = set(lowercase_names)
        self._has_coordinate_pair = ("x", "y") in pairwise(lowercase_names[:-1])
        self._table_words = set(split_name(table_name))
        self._pattern_counts = Counter(_DIGITS_PATTERN.sub("0", name) for name in names)
        self._numbered_count = sum(count for count in self._pattern_counts.values() if count > 1)
        self._name_count = len(names)
        compound_names = [words for words in map(split_name, names) if len(words) > 1]
        self._first_word_counts = Counter(words[0] for words in compound_names)
        self._last_word_counts = Counter(words[-1] for words in compound_names)

    def iterate_evidence(self, profile: ColumnProfile) -> Iterator[Evidence]:
        """Yield the evidence from the names that are related to that of `profile`."""
        words = profile.words
        if words and self._table_words.issuperset(words):
            yield Evidence.TABLE_NAME
        if self._pattern_counts[_DIGITS_PATTERN.sub("0", profile.name)] > 1:
            if self._numbered_count < self._name_count:
                yield Evidence.NUMBERED_FAMILY
        elif self._numbered_count >= _MIN_NUMBERED_FRACTION * (self._name_count - 1) > 0:
            yield Evidence.OUTSIDE_FAMILY
        elif len(words) > 1:
            family_size = max(self._first_word_counts[words[0]], self._last_word_counts[words[-1]])
            if family_size >= _MIN_WORD_FAMILY_SIZE:
                yield Evidence.WORD_FAMILY
        if profile.name.lower() == "y" and self._has_coordinate_pair:
            yield Evidence.Y_COORDINATE
        match = _DERIVED_NAME_PATTERN.fullmatch(profile.name.lower())
        if match and (match["prefixed"] or match["suffixed"]) in self._lowercase_names:
            yield Evidence.DERIVED_NAME


def _iterate_position_evidence(
    profile: ColumnProfile, variables: list[ColumnProfile], row_count: int
) -> Iterator[Evidence]:
    """Yield the evidence from the position of `profile` among `variables`."""
    if profile not in variables:
        return
    if profile is variables[-1]:
        yield from _iterate_last_column_evidence(variables, row_count)
        yield from _iterate_contrast_evidence(profile, variables[:-1])
    elif profile is variables[0]:
        yield Evidence.FIRST
        if profile.kind in (ValueKind.CLASSES, ValueKind.MANY_CLASSES):
            yield Evidence.FIRST_WITH_LABELS
        if any(vocabulary.DEMOGRAPHIC_WORDS.intersection(other.words) for other in variables[1:3]):
            yield Evidence.FIRST_BEFORE_DEMOGRAPHICS
        if _starts_with_indicator(variables):
            yield Evidence.FIRST_BINARY_BEFORE_MEASUREMENTS
        yield from _iterate_contrast_evidence(profile, variables[1:])
    elif profile is variables[1] or profile is variables[-2]:
        yield Evidence.NEAR_END


def _iterate_last_column_evidence(variables: list[ColumnProfile], row_count: int) -> Iterator[Evidence]:
    """Yield the evidence from the position of the last of `variables`."""
    *others, last = variables
    yield Evidence.LAST
    if Evidence.CLASS_NAME in _iterate_outcome_name_evidence(last):
        yield Evidence.LAST_WITH_CLASS_NAME
    if all(_DIGITS_PATTERN.search(profile.name) for profile in variables) and not _starts_with_indicator(variables):
        yield Evidence.LAST_OF_NUMBERED_COLUMNS
    binary_others = [other for other in others if other.kind is ValueKind.BINARY]
    if last.kind is ValueKind.BINARY and not binary_others:
        yield Evidence.LAST_AND_ONLY_BINARY
    if row_count > _MAX_SMALL_TABLE_ROWS:
        if last.is_boolean and len(binary_others) >= _MIN_OTHER_INDICATORS and others[0].kind is not ValueKind.BINARY:
            yield Evidence.LAST_OF_INDICATORS
        if any(_iterate_predictor_name_evidence(last)):
            yield Evidence.LAST_WITH_PREDICTOR_NAME
        return
    # A small table that ends in a number beside a yes-or-no outcome is an extract, not a textbook's table.
    has_event = any(vocabulary.EVENT_WORDS.intersection(other.words) for other in binary_others)
    is_number = last.kind in (ValueKind.MEASUREMENT, ValueKind.CODES)
    if not is_number or not (has_event or _starts_with_indicator(variables)):
        yield Evidence.LAST_IN_SMALL_TABLE


def _starts_with_indicator(variables: list[ColumnProfile]) -> bool:
    """Return whether the first of `variables` holds 0 and 1, no other has two values, and the last is measured."""
    first, *others = variables
    if not first.is_zero_or_one or variables[-1].kind is not ValueKind.MEASUREMENT:
        return False
    return all(other.kind is not ValueKind.BINARY for other in others)


def _iterate_contrast_evidence(profile: ColumnProfile, others: list[ColumnProfile]) -> Iterator[Evidence]:
    """Yield the evidence that `profile` holds another kind of values than all of `others`."""
    if len(others) < _MIN_CONTRAST_COLUMNS:
        return
    other_kinds = {other.kind for other in others}
    if profile.kind in (*_CLASS_KINDS, ValueKind.MANY_CLASSES) and other_kinds == {ValueKind.MEASUREMENT}:
        yield Evidence.ONLY_CLASS_COLUMN
    if profile.kind is ValueKind.MEASUREMENT and other_kinds <= _CLASS_KINDS:
        yield Evidence.ONLY_MEASUREMENT


def _iterate_value_evidence(profile: ColumnProfile) -> Iterator[Evidence]:
    """Yield the evidence from the column's own values."""
    if profile.kind is ValueKind.UNKNOWN:
        return
    if profile.kind is ValueKind.CONSTANT:
        yield Evidence.CONSTANT
    elif profile.kind in _UNPREDICTABLE_KINDS:
        yield Evidence.UNPREDICTABLE
    elif _is_like_identifier(profile):
        yield Evidence.LIKE_IDENTIFIER
    elif profile.kind is ValueKind.BINARY:
        yield Evidence.BINARY
    elif profile.kind is ValueKind.MANY_CLASSES:
        yield Evidence.MANY_CLASSES
    if profile.skewness > _MIN_SKEWNESS:
        yield Evidence.SKEWED
    if profile.is_balanced:
        yield Evidence.BALANCED
    if profile.missing_fraction > _MOSTLY_MISSING_FRACTION:
        yield Evidence.MOSTLY_MISSING
