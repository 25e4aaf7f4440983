"""Dividing a dataset's samples into those that train and those that validate."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dtviewer.data.encoding.column import Ints
from dtviewer.data.encoding.dataset import HOLD_OUT_FRACTION, Dataset
from dtviewer.data.encoding.time_split import compute_time_splits
from dtviewer.errors import Error
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.model.training.trainer import shuffle_stratified, split_holdout

FOLD_COUNT = 10
MAX_CROSS_VALIDATION_ROWS = 20_000
_TIME_FOLD_COUNT = 5


class ValidationScheme(NamedTuple):
    """The settings that determine a dataset's folds. With neither `cv_folds` nor `test_size`, its size decides."""

    seed: int
    cv_folds: int | None = None
    test_size: float | None = None

    @classmethod
    def from_config(cls, resolved_config: ResolvedConfig) -> Self:
        """Return the scheme of `resolved_config`. Raise `Error` if it has both `cv_folds` and `test_size`."""
        scheme = cls(resolved_config.seed, resolved_config.cv_folds, resolved_config.test_size)
        if scheme.cv_folds and scheme.test_size:
            raise Error(f"cv_folds={scheme.cv_folds} conflicts with test_size={scheme.test_size:g}. Pass only one.")
        return scheme

    @property
    def is_explicit(self) -> bool:
        """Whether `cv_folds` or `test_size` is set."""
        return self.cv_folds is not None or self.test_size is not None

    def resolve(self, dataset: Dataset) -> Self:
        """Return the scheme, with the default `test_size` if it is not explicit and `dataset` is large."""
        if self.is_explicit or dataset.sample_count <= MAX_CROSS_VALIDATION_ROWS:
            return self
        has_few_groups = dataset.times is None and len(dataset.canonical_samples) <= FOLD_COUNT**2
        return self if has_few_groups else self._replace(test_size=HOLD_OUT_FRACTION)


@dataclass(frozen=True, eq=False)
class Folds:
    """The train/validation splits of `dataset`. Models scored on the same `Folds` can be compared by sample."""

    dataset: Dataset
    scheme: ValidationScheme
    method: ValidationMethod
    splits: list[tuple[Ints, Ints]]  # by fold: its training samples, one for each group, and its validation samples
    fold_count: int  # of time splits, the number of periods; with groups, each period has several splits

    @cached_property
    def validation_samples(self) -> Ints:
        """The validation samples of all folds, in order."""
        return np.concatenate([validation_samples for _, validation_samples in self.splits])


def create_folds(dataset: Dataset, scheme: ValidationScheme, samples: Ints | None = None) -> Folds:
    """Return time splits if `dataset` has a time column, or else stratified folds or a stratified hold-out.

    `samples` restricts them to the training samples of an outer fold; None means all. `splits` is empty if no sample
    can be held out.
    """
    scheme = scheme.resolve(dataset)
    if dataset.times is not None:
        return _create_time_folds(dataset, scheme, np.arange(dataset.sample_count) if samples is None else samples)

    canonical_samples = dataset.canonical_samples
    if samples is not None:
        canonical_samples = canonical_samples[np.isin(canonical_samples, samples)]
    samples = shuffle_stratified(dataset, canonical_samples, scheme.seed)
    if scheme.test_size:
        method = ValidationMethod.HOLD_OUT
        splits = [split_holdout(samples, max(scheme.test_size, 1 / len(samples)))]
    else:
        method = ValidationMethod.CROSS_VALIDATION
        fold_count = min(scheme.cv_folds or FOLD_COUNT, len(samples))
        fold_slices = [np.s_[fold::fold_count] for fold in range(fold_count)]
        splits = [(np.delete(samples, fold_slice), samples[fold_slice]) for fold_slice in fold_slices]
    splits = [(training, dataset.expand_groups(validation)) for training, validation in splits if len(training)]
    return Folds(dataset, scheme, method, splits, len(splits))


def _create_time_folds(dataset: Dataset, scheme: ValidationScheme, samples: Ints) -> Folds:
    """Return splits that validate on the latest `test_size` of `samples`, or on equal periods of their later half."""
    assert dataset.times is not None, "time folds need a time column, but dataset.times is None"
    rows = dataset.samples.rows[samples]
    times = dataset.times[rows]
    groups = None if dataset.time_split_groups is None else dataset.time_split_groups[rows]
    if scheme.test_size:
        start_quantiles = [1 - scheme.test_size]
    else:
        period_count = scheme.cv_folds or _TIME_FOLD_COUNT
        start_quantiles = [(period_count + period) / (2 * period_count) for period in range(period_count)]
    index_splits = compute_time_splits(times, groups, start_quantiles)
    if not index_splits:  # every earlier sample is in a validated group; `can_validate` tests this later start
        start_quantiles = [1 - HOLD_OUT_FRACTION]
        index_splits = compute_time_splits(times, groups, start_quantiles)
    splits = [(samples[training], samples[validation]) for training, validation in index_splits]
    periods = splits if groups is None else compute_time_splits(times, None, start_quantiles)
    return Folds(dataset, scheme, ValidationMethod.TIME_SPLIT, splits, min(len(periods), len(splits)))
