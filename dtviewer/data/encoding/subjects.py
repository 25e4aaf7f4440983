"""Recognising repeated subjects, such as the visits of each patient, from the values alone.

A key is a set of attributes, and the rows that agree in all of them are a group. The groups are subjects if their rows
share a part of the target that the attributes' effects do not explain, since a tree can only memorise that part.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.cluster_statistics import (
    compute_additive_residuals,
    compute_match_probability,
    compute_neighbour_variance,
    compute_quantiles,
    compute_smoothness_z_score,
    compute_within_covariance,
    compute_within_variance,
    number_groups,
    refine_groups,
    standardize_target,
)
from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.encoding.duplicates import convert_hashes_to_ids, hash_rows

MIN_SUBJECT_ROWS = 51  # a smaller table is a lesson
_MIN_SUBJECT_COUNT = 12
_MIN_FEW_SUBJECT_COUNT = 8  # if nearly every row is in one of them
_MIN_FEW_SUBJECT_ROW_FRACTION = 0.95
_MIN_NUMBERED_SUBJECT_COUNT = 15  # fewer numbers may be months or seasons
_MIN_PROFILE_ID_COUNT = 30  # among fewer subjects, even an age may be unique
_MIN_REPEATED_ROW_FRACTION = 0.3
# A sample of k·√n rows keeps k²/2 pairs of one subject's rows, even if each subject has only two.
_MIN_SAMPLE_ROW_COUNT = 2000
_SAMPLE_ROWS_PER_ROOT = 12
_MAX_INSPECTED_ATTRIBUTES = 200
_MAX_SEARCHED_ATTRIBUTES = 20  # those with the best scores alone
_SEED_COUNT = 2  # of the attributes with the best scores, and again of those with the most values
_MAX_SEARCH_STEPS = 8
_MIN_SCORE_GROWTH = 1.02
_MIN_SCORE_RETENTION = 0.97
_MIN_Z_SCORE = 5
_MIN_SMOOTHNESS_Z_SCORE = 2.5
_MIN_KEY_AGREEMENT = 0.5  # beyond chance, for an attribute to count as constant within the groups
_BIN_COUNT = 6
_FOLD_COUNT = 4
# Fractions of the target's variance.
_MIN_SUBJECT_VARIANCE = 0.25
_MIN_CONSTANT_SUBJECT_VARIANCE = 0.1
_MIN_STRONG_SUBJECT_VARIANCE = 0.5
_MAX_CONSTANT_VARIANCE = 0.001
_MIN_MATCH_RATIO = 2  # of the rows that agree in a key to those that would if its attributes were independent
_MIN_COARSE_MATCH_RATIO = 4  # of the rows that agree in one coarse attribute to those that agree in its key
_MIN_PROFILE_ATTRIBUTES = 3
_MAX_SUBJECT_SIZE = 25  # in rows, on average; larger groups are as likely to be places or products
_MAX_UNMARKED_SUBJECT_SIZE = 15  # the same, for groups of unequal sizes that are not a profile
_MAX_SIZE_DISPERSION = 0.3  # the variance of the group sizes over their mean, which is 1 for random draws
_MIN_SERIAL_DENSITY = 0.75  # the fraction of the integers in its range that a serial number takes
_DIGIT_PATTERN = re.compile(r"\d")


class Subjects(NamedTuple):
    """The repeated subjects in a dataset."""

    attributes: tuple[int, ...]  # the indices of those that are constant within a subject
    unique_attributes: tuple[int, ...]  # those of `attributes` that alone identify a subject
    id_attributes: tuple[int, ...]  # those of `unique_attributes` that are not measurements
    group_ids: Floats  # by row: the same number for the rows of one subject, or NaN
    subject_count: int
    is_confirmed: bool  # false if the key could as well be a predictor with many values, such as a postcode


class _Evidence(NamedTuple):
    """What a sample shows about the groups of one key."""

    key: list[int]  # indices of attributes
    main_attribute: int  # the one in `key` that tells the most rows apart
    smooth_attributes: list[int]  # those in `key` whose order is related to the target
    subject_variance: float  # the fraction of the target's variance that only a group's identity explains
    is_target_constant: bool
    is_profile: bool  # several attributes repeat together, far more often than chance gives


def find_subjects(
    rows: Ints,
    y: Floats,
    attributes: Sequence[Column],
    values: Floats,
    ranks: NDArray[np.int32],
    *,
    is_regression: bool,
) -> Subjects | None:
    """Return the subjects that `rows` repeat, or None if they seem independent.

    `values` and `ranks` are indexed [attribute, row]. `rows` are ordered by their content, so that the order of the
    table does not affect the sample.
    """
    if len(rows) < MIN_SUBJECT_ROWS:
        return None
    sample_rows = _sample_rows(rows)
    if not np.ptp(y[sample_rows]):
        return None
    columns = attributes[:_MAX_INSPECTED_ATTRIBUTES]
    codes = [number_groups(ranks[index, sample_rows]) for index in range(len(columns))]
    search = _KeySearch(columns, codes, standardize_target(y[sample_rows], is_regression=is_regression))
    unconfirmed_subjects = None
    for evidence in search.list_evidence():
        subjects = _judge_evidence(evidence, rows, attributes, values)
        if subjects and subjects.is_confirmed:
            return subjects
        unconfirmed_subjects = unconfirmed_subjects or subjects
    return unconfirmed_subjects


def _sample_rows(rows: Ints) -> Ints:
    """Return the same random sample of `rows` on every call."""
    sample_size = max(_MIN_SAMPLE_ROW_COUNT, int(_SAMPLE_ROWS_PER_ROOT * math.sqrt(len(rows))))
    if len(rows) <= sample_size:
        return rows
    return np.random.default_rng(0).choice(rows, sample_size, replace=False)


class _KeySearch:
    """A greedy search for the keys within whose groups the target's residuals agree most significantly."""

    def __init__(self, columns: Sequence[Column], codes: list[Ints], targets: Floats) -> None:
        self._columns = columns
        self._codes = codes
        self._targets = targets
        self._row_count = targets.shape[1]
        self._match_probabilities = [compute_match_probability(attribute_codes) for attribute_codes in codes]
        self._candidates = [index for index, chance in enumerate(self._match_probabilities) if 0 < chance < 1]

    @cached_property
    def _bins(self) -> list[Ints]:
        """The bin of each row, for each attribute of the additive model."""
        attribute_bins = map(self._bin_attribute, range(len(self._codes)))
        return [bins for bins in attribute_bins if bins is not None]

    def list_evidence(self) -> list[_Evidence]:
        """Return the evidence for each key that the search reaches, the most significant first."""
        if not self._candidates:
            return []
        residuals = compute_additive_residuals(self._targets, self._bins, np.ones(self._row_count, bool))
        residuals /= np.sqrt(residuals.var(axis=1).sum()) or 1.0
        scores = {index: compute_within_covariance(self._codes[index], residuals)[1] for index in self._candidates}
        by_score = sorted(self._candidates, key=lambda index: -scores[index])
        by_cardinality = sorted(self._candidates, key=lambda index: self._match_probabilities[index])
        key_scores = {}
        for seed in dict.fromkeys(by_score[:_SEED_COUNT] + by_cardinality[:_SEED_COUNT]):
            key, score = self._grow_key(seed, by_score[:_MAX_SEARCHED_ATTRIBUTES], residuals)
            if score >= _MIN_Z_SCORE:
                key_scores[tuple(self._complete_key(key, score, residuals))] = score
        keys = sorted(key_scores, key=lambda key: -key_scores[key])
        return [evidence for key in keys if (evidence := self._measure_key(list(key)))]

    def _bin_attribute(self, index: int) -> Ints | None:
        """Return the bins in which the attribute's effect is modelled, or None if its categories may be subjects."""
        codes = self._codes[index]
        column = self._columns[index]
        value_count = codes.max() + 1
        if value_count <= _BIN_COUNT:
            return codes
        if not column.is_categorical or column.is_ordered:
            return (compute_quantiles(codes) * _BIN_COUNT).astype(np.int64)
        return codes if value_count < _MIN_SUBJECT_COUNT else None

    def _grow_key(self, seed: int, candidates: list[int], residuals: Floats) -> tuple[list[int], float]:
        """Return the key that grows from the attribute `seed` by adding `candidates`, and the key's z-score."""
        key = [seed]
        groups = self._codes[seed]
        _, score = compute_within_covariance(groups, residuals)
        for _ in range(_MAX_SEARCH_STEPS):
            refinements = {index: refine_groups(groups, self._codes[index]) for index in candidates if index not in key}
            scores = {index: compute_within_covariance(refined, residuals)[1] for index, refined in refinements.items()}
            best_index = max(scores, key=scores.__getitem__, default=None)
            if best_index is None or scores[best_index] <= max(0.0, _MIN_SCORE_GROWTH * score):
                break
            key.append(best_index)
            groups = refinements[best_index]
            score = scores[best_index]
        return key, score

    def _group_rows(self, key: list[int]) -> Ints:
        groups = self._codes[key[0]]
        for index in key[1:]:
            groups = refine_groups(groups, self._codes[index])
        return groups

    def _complete_key(self, key: list[int], score: float, residuals: Floats) -> list[int]:
        """Return `key`, whose z-score is `score`, with every other attribute that is constant within a subject.

        Such an attribute may divide a few groups that hold two subjects. One that divides subjects lowers the score.
        """
        groups = self._group_rows(key)
        match_probability = compute_match_probability(groups)
        completed_key = set(key)
        for index in self._candidates:
            refined_groups = refine_groups(groups, self._codes[index])
            agreement = compute_match_probability(refined_groups) / match_probability
            chance = self._match_probabilities[index]
            if agreement - chance < _MIN_KEY_AGREEMENT * (1 - chance):
                continue
            if compute_within_covariance(refined_groups, residuals)[1] >= _MIN_SCORE_RETENTION * score:
                completed_key.add(index)
        return sorted(completed_key)

    def _measure_key(self, key: list[int]) -> _Evidence | None:
        """Return the evidence for `key`, or None if its groups are too few or explain too little."""
        groups = self._group_rows(key)
        if np.count_nonzero(np.bincount(groups) > 1) < _MIN_FEW_SUBJECT_COUNT:
            return None
        within_variance = compute_within_variance(groups, self._targets)
        match_probability = compute_match_probability(groups)
        # Each is an upper bound on the variance that only a group's identity explains.
        variances = [compute_within_covariance(groups, self._targets)[0], 1 - within_variance]
        for index in key:
            column = self._columns[index]
            codes = self._codes[index]
            # The effect of a real predictor is smooth: rows with the next value are as similar as those with the same.
            if not column.is_categorical or column.is_ordered:
                variances.append(compute_neighbour_variance(groups, codes, self._targets) - within_variance)
            if self._match_probabilities[index] >= _MIN_COARSE_MATCH_RATIO * match_probability:
                variances.append(compute_within_variance(codes, self._targets) - within_variance)
        if min(variances) < _MIN_CONSTANT_SUBJECT_VARIANCE:
            return None
        variances.append(compute_within_covariance(groups, self._compute_held_out_residuals(groups))[0])

        attribute_probabilities = [self._match_probabilities[index] for index in key]
        is_beyond_chance = match_probability >= _MIN_MATCH_RATIO * math.prod(attribute_probabilities)
        is_joint_key = min(attribute_probabilities) >= _MIN_MATCH_RATIO * match_probability
        if is_joint_key and not is_beyond_chance:  # the cells of an experiment, whose effects interact
            return None
        smoothness = {index: compute_smoothness_z_score(groups, self._codes[index], self._targets) for index in key}
        return _Evidence(
            key=key,
            main_attribute=min(key, key=self._match_probabilities.__getitem__),
            smooth_attributes=[index for index in key if smoothness[index] >= _MIN_SMOOTHNESS_Z_SCORE],
            subject_variance=min(variances),
            is_target_constant=within_variance <= _MAX_CONSTANT_VARIANCE,
            is_profile=is_beyond_chance and (is_joint_key or len(key) >= _MIN_PROFILE_ATTRIBUTES),
        )

    def _compute_held_out_residuals(self, groups: Ints) -> Floats:
        """Return each row's residual from an additive model that was fitted without its group."""
        folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % _FOLD_COUNT
        residuals = np.empty_like(self._targets)
        for fold in range(_FOLD_COUNT):
            is_held_out = folds == fold
            fold_residuals = compute_additive_residuals(self._targets, self._bins, ~is_held_out)
            residuals[:, is_held_out] = fold_residuals[:, is_held_out]
        return residuals


def _judge_evidence(evidence: _Evidence, rows: Ints, attributes: Sequence[Column], values: Floats) -> Subjects | None:
    """Return the groups of `evidence.key` among all `rows` as subjects, or None if they are unlike subjects."""
    min_variance = _MIN_CONSTANT_SUBJECT_VARIANCE if evidence.is_target_constant else _MIN_SUBJECT_VARIANCE
    if evidence.subject_variance < min_variance:
        return None
    key_values = values[evidence.key]
    group_ids = convert_hashes_to_ids(hash_rows(list(key_values)))
    group_ids[np.isnan(key_values).all(axis=0)] = np.nan
    sizes = np.unique_counts(group_ids[rows]).counts
    repeated_sizes = sizes[sizes > 1]
    has_few_subjects = len(repeated_sizes) < _MIN_SUBJECT_COUNT
    min_row_fraction = _MIN_FEW_SUBJECT_ROW_FRACTION if has_few_subjects else _MIN_REPEATED_ROW_FRACTION
    if repeated_sizes.sum() < min_row_fraction * len(rows):
        return None

    mean_size = repeated_sizes.mean()
    is_small = mean_size <= _MAX_SUBJECT_SIZE
    is_very_small = mean_size <= _MAX_UNMARKED_SUBJECT_SIZE
    is_balanced = sizes.var() <= _MAX_SIZE_DISPERSION * (sizes.mean() - 1)
    is_strong = evidence.subject_variance >= _MIN_STRONG_SUBJECT_VARIANCE
    unique_attributes = [
        index for index in evidence.key if len(np.unique(values[index, rows], equal_nan=False)) == len(sizes)
    ]
    main_attribute = evidence.main_attribute
    main_column = attributes[main_attribute]
    is_numbered = _is_serial_number(main_column, values[main_attribute, rows], len(sizes))
    if evidence.is_profile and (is_small or is_balanced or is_strong or evidence.is_target_constant):
        is_confirmed = True
    elif has_few_subjects:
        is_confirmed = False
    elif evidence.is_target_constant:
        is_numeric_key = main_attribute in unique_attributes and not main_column.is_categorical
        is_arbitrary_number = is_numeric_key and main_attribute not in evidence.smooth_attributes
        is_confirmed = is_very_small or is_balanced or is_numbered or is_arbitrary_number
    elif len(sizes) < _MIN_NUMBERED_SUBJECT_COUNT:
        is_confirmed = False
    elif is_balanced:
        is_confirmed = _may_hold_ids(main_column)
    else:
        is_confirmed = is_numbered and is_very_small
    is_possible = is_strong and (is_small or is_balanced or evidence.is_target_constant or _may_hold_ids(main_column))
    if not (is_confirmed or is_possible):
        return None

    def is_id_attribute(index: int) -> bool:
        """Return whether the unique attribute at `index` is a label, and not a measurement such as an income."""
        column = attributes[index]
        if column.is_categorical and not column.is_ordered:
            return True
        if index in evidence.smooth_attributes:
            return bool(is_very_small) and _is_serial_number(column, values[index, rows], len(sizes))
        if evidence.is_profile and len(sizes) < _MIN_PROFILE_ID_COUNT:
            return _is_serial_number(column, values[index, rows], len(sizes))
        return column.is_categorical or column.integer_range is not None

    return Subjects(
        attributes=tuple(evidence.key),
        unique_attributes=tuple(unique_attributes),
        id_attributes=tuple(filter(is_id_attribute, unique_attributes)),
        group_ids=group_ids,
        subject_count=len(sizes),
        is_confirmed=bool(is_confirmed),
    )


def _may_hold_ids(column: Column) -> bool:
    """Return whether `column` holds numbers or labels with digits. Other labels may name treatments or varieties."""
    return all(_DIGIT_PATTERN.search(label) for label in column.labels)


def _is_serial_number(column: Column, values: Floats, group_count: int) -> bool:
    """Return whether `values` number the `group_count` groups with nearly consecutive integers."""
    if column.integer_range is None:
        return False
    minimum, maximum = column.integer_range
    value_count = len(np.unique(values))
    return value_count >= _MIN_SERIAL_DENSITY * max(group_count, maximum - minimum + 1)
