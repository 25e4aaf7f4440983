"""A table encoded for the learners: numbers ranked once, categories as codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer import memory
from dtviewer.data.encoding.column import Column, Floats, Ints, Mask, convert_to_floats, encode_training_column
from dtviewer.data.encoding.dataset_spec import DatasetSpec, Samples, are_survey_weights
from dtviewer.data.encoding.duplicates import (
    Duplicates,
    RowHashes,
    RowPatterns,
    compute_min_duplicate_count,
    find_duplicated_patterns,
    group_duplicates,
    hash_rows,
)
from dtviewer.data.encoding.oversampling import are_common_cases, find_oversampled_patterns
from dtviewer.data.encoding.ranking import MISSING_RANK_BIN, bin_ranks, find_bin_offsets, rank_values
from dtviewer.data.encoding.readable_names import find_ambiguous_names
from dtviewer.data.encoding.subjects import Subjects, find_subjects
from dtviewer.data.encoding.time_split import compute_time_splits
from dtviewer.data.inference.numbers import are_integers
from dtviewer.data.inference.truth_tables import is_truth_table
from dtviewer.data.limits import MAX_CLASSES, check_table_size
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from dtviewer.formatting import format_display_number, format_names
from dtviewer.progress import Progress, map_parallel

# The memory for the arrays of a Dataset, and for a grower's scratch buffers.
_BYTES_PER_CELL = 17
_BYTES_PER_ROW = 100
_MIN_PARALLEL_ROWS = 10_000
_MIN_WEIGHT_FLOOR = 1e-5
_MAX_TARGET_MAGNITUDE = 1e70
_TARGET_INDEPENDENT_PROPERTIES = (
    "binned_ranks",
    "bin_offsets",
    "has_missing_values",
    "labelled_rows",
    "samples",
    "group_ids",
    "deduplicated_sample_count",
)

HOLD_OUT_FRACTION = 0.2


@dataclass(frozen=True, eq=False)
class Dataset:
    """An encoded table. Arrays are indexed [attribute, row], and hold every row, with or without a target."""

    attributes: tuple[Column, ...]
    target: Column
    values: Floats  # numbers, seconds since 1970, or codes; NaN is missing
    ranks: NDArray[np.int32]  # the index among the distinct values; missing comes last
    sorted_rows: NDArray[np.int32]  # rows by ascending value; unset for categories
    distinct_counts: Ints  # per attribute: the count of distinct values, and so the rank of missing
    y: Floats  # the target, encoded like `values`; NaN in a row that does not train
    weights: Floats  # each row's sample weight; 0 if it does not train
    # By column, such as the target: the number of rows that do not train because their value in it is missing.
    missing_row_counts: dict[str, int]
    groups: Floats | None = None  # by row; a row with NaN is a group of its own
    times: Floats | None = None
    time_split_groups: Floats | None = None  # replaces `groups`, as a time split divides a group's rows
    groups_duplicates: bool = False
    groups_subjects: bool = False  # oversampled rows too
    subject_id_names: tuple[str, ...] = ()  # the detected id columns that give `groups`, and are not attributes
    derived_names: frozenset[str] = frozenset()  # the attributes that are computed from other attributes
    costs: Floats = field(default_factory=lambda: np.empty(0))  # by class; empty if each is 1

    @property
    def is_regression(self) -> bool:
        """Whether the target is numeric."""
        return not self.target.is_categorical

    @cached_property
    def labelled_rows(self) -> Ints:
        """The rows that have a target."""
        return np.flatnonzero(~np.isnan(self.y))

    @cached_property
    def has_missing_values(self) -> bool:
        """Whether any attribute has a missing value."""
        return bool((self.ranks.max(axis=1) == self.distinct_counts).any())

    @cached_property
    def binned_ranks(self) -> NDArray[np.uint8]:
        """The ranks scaled to histogram bins, shape (row_count, attribute_count)."""
        return bin_ranks(self.ranks, self.distinct_counts)

    @cached_property
    def bin_offsets(self) -> Ints:
        """Where each bin starts in `sorted_rows`, shape (attribute_count, bin_count); 0 for categories."""
        offsets = np.zeros((len(self.attributes), MISSING_RANK_BIN + 1), np.int64)
        for index, column in enumerate(self.attributes):
            if not column.is_categorical:
                offsets[index] = find_bin_offsets(
                    self.ranks[index], self.sorted_rows[index], self.distinct_counts[index]
                )
        return offsets

    @cached_property
    def samples(self) -> Samples:
        """The samples that the training rows hold."""
        return Samples.from_row_weights(self.weights, detect_survey_weights=self.groups_duplicates)

    @property
    def has_survey_weights(self) -> bool:
        """Whether the weights are integer survey weights, which could be mistaken for counts."""
        weights = self.weights[self.labelled_rows]
        return are_integers(weights) and are_survey_weights(weights)

    @property
    def sample_count(self) -> int:
        """The number of training samples."""
        return len(self.samples.rows)

    @cached_property
    def is_truth_table(self) -> bool:
        """Whether the target has classes, and the samples are every combination of two-valued attributes, once each."""
        if self.is_regression or any(column.transform for column in self.attributes):
            return False
        columns = (values[self.samples.rows] for values in self.values)
        return is_truth_table(columns, len(self.attributes), self.sample_count)

    def with_costs(self, costs: Mapping[str, float]) -> "Dataset":
        """Return the dataset with the misclassification `costs` by class label. An unlisted class costs 1."""
        class_costs = np.array([costs.get(label, 1.0) for label in self.target.labels])
        if (class_costs == 1).all():
            class_costs = np.empty(0)
        return self if np.array_equal(class_costs, self.costs) else replace(self, costs=class_costs)

    def with_target(self, target: Column, y: Floats) -> "Dataset":
        """Return the dataset with another target and no costs. Its samples and their groups stay the same."""
        dataset = replace(self, target=target, y=y, costs=np.empty(0))
        vars(dataset).update({name: getattr(self, name) for name in _TARGET_INDEPENDENT_PROPERTIES})
        return dataset

    @cached_property
    def relative_costs(self) -> Floats:
        """The costs divided by their minimum, as only ratios affect a tree. Empty if all are equal."""
        return np.asarray(self.costs / self.costs.min()) if len(self.costs) and np.ptp(self.costs) else np.empty(0)

    @cached_property
    def row_costs(self) -> Floats | float:
        """The relative cost of each row's class, or 1.0 if all costs are equal."""
        costs = self.relative_costs
        return costs[np.nan_to_num(self.y).astype(np.int64)] if len(costs) else 1.0

    @cached_property
    def adjusted_sample_weights(self) -> Floats:
        """Each sample's weight times its cost."""
        return np.asarray(self.samples.weights * np.broadcast_to(self.row_costs, len(self.y))[self.samples.rows])

    @cached_property
    def original_indices(self) -> list[int]:
        """The indices of the attributes outside `derived_names`.

        Tests for repeated rows use only these. A derived attribute repeats with its inputs, which is no evidence.
        """
        return [index for index, column in enumerate(self.attributes) if column.name not in self.derived_names]

    @property
    def _original_selector(self) -> slice | list[int]:
        """`original_indices`, as a slice if they are the first attributes, so that indexing copies nothing."""
        indices = self.original_indices
        return slice(len(indices)) if indices == list(range(len(indices))) else indices

    @cached_property
    def attribute_hashes(self) -> RowHashes:
        """The hash of each row's attribute values."""
        return hash_rows(list(self.values))

    @cached_property
    def _row_hashes(self) -> RowHashes:
        """The hash of each row's attribute values and target."""
        return hash_rows([self.y], self.attribute_hashes)

    @property
    def _has_explicit_folds(self) -> bool:
        """Whether a group or time column determines the folds."""
        return self.groups is not None or self.times is not None

    @cached_property
    def _patterns(self) -> RowPatterns | None:
        """The distinct rows, or None if too few can repeat or the folds are explicit."""
        if self._has_explicit_folds:
            return None
        min_distinct_rows = self.distinct_counts.max() - len(self.y) + len(self.labelled_rows)
        if self.sample_count - min_distinct_rows < compute_min_duplicate_count(self.sample_count):
            return None
        return RowPatterns.from_samples(self.samples.rows, self._row_hashes)

    @cached_property
    def _duplicated_pattern_mask(self) -> Mask:
        """Whether each of `_patterns`, which must not be None, is duplicated. Oversampling is not considered."""
        assert self._patterns is not None, "_patterns is None"
        indices = self.original_indices
        numeric_columns = (self.values[index] for index in indices if not self.attributes[index].is_categorical)
        ranks = self.ranks[self._original_selector]
        return find_duplicated_patterns(self._patterns, self.y, self.attribute_hashes, ranks, numeric_columns)

    @cached_property
    def exact_duplicates(self) -> Duplicates | None:
        """The duplicated rows without the tests for oversampling and common cases, or None if there are too few."""
        if self._patterns is None:
            return None
        return group_duplicates(self._patterns, self._duplicated_pattern_mask, self.attribute_hashes)

    @cached_property
    def duplicates(self) -> Duplicates | None:
        """The duplicated and the oversampled rows, or None if there are too few or the folds are explicit."""
        patterns = self._patterns
        if patterns is None or not patterns.are_repeats_material(patterns.counts > 1):
            return None
        class_codes = None if self.is_regression else self.y[patterns.rows].astype(np.int64)
        ranks = self.ranks[self._original_selector][:, patterns.rows]
        pattern_mask = self._duplicated_pattern_mask
        if pattern_mask.any() and are_common_cases(ranks[:, pattern_mask], ranks[:, ~pattern_mask]):
            pattern_mask = np.zeros_like(pattern_mask)
        oversampled_mask = find_oversampled_patterns(patterns.counts, class_codes, ranks)
        if patterns.are_repeats_material(oversampled_mask):
            pattern_mask = pattern_mask | oversampled_mask
        return group_duplicates(patterns, pattern_mask, self.attribute_hashes)

    @cached_property
    def subjects(self) -> Subjects | None:
        """The repeated subjects, or None if there are none or the folds are explicit."""
        if self._has_explicit_folds:
            return None
        if self.duplicates and self._patterns:  # they would pass for subjects
            rows = self._patterns.rows
        else:
            rows = pd.unique(self.samples.rows[self._content_order])
        indices = self.original_indices
        subjects = find_subjects(
            rows,
            self.y,
            [self.attributes[index] for index in indices],
            self.values[self._original_selector],
            self.ranks[self._original_selector],
            is_regression=self.is_regression,
        )
        if subjects is None:
            return None
        return subjects._replace(
            attributes=tuple(indices[index] for index in subjects.attributes),
            unique_attributes=tuple(indices[index] for index in subjects.unique_attributes),
            id_attributes=tuple(indices[index] for index in subjects.id_attributes),
        )

    @property
    def grouped_duplicates(self) -> Duplicates | None:
        """The duplicates that folds and bootstrap samples keep together, if any."""
        if not self.groups_duplicates:
            return None
        return self.duplicates if self.groups_subjects else self.exact_duplicates

    @property
    def grouped_subjects(self) -> Subjects | None:
        """The subjects that folds and bootstrap samples keep together, if any."""
        return self.subjects if self.groups_subjects and self.has_confirmed_subjects else None

    @property
    def has_confirmed_subjects(self) -> bool:
        """Whether the rows repeat subjects, beyond reasonable doubt."""
        return bool(self.subject_id_names) or (self.subjects is not None and self.subjects.is_confirmed)

    def with_subject_ids_as_groups(self) -> "Dataset":
        """Return the dataset in which the id of `grouped_subjects` is the group column, and so not an attribute.

        A dataset needs an attribute, so if there is no other, the id remains with every value missing.
        """
        if self.grouped_subjects is None or not self.grouped_subjects.id_attributes:
            return self
        id_indices = self.grouped_subjects.id_attributes
        other_indices = [index for index in range(len(self.attributes)) if index not in id_indices]
        indices = other_indices or list(id_indices)
        dataset = replace(
            self,
            attributes=tuple(self.attributes[index] for index in indices),
            values=self.values[indices],
            ranks=self.ranks[indices],
            sorted_rows=self.sorted_rows[indices],
            distinct_counts=self.distinct_counts[indices],
            groups=self.values[id_indices[0]].copy(),
            subject_id_names=tuple(self.attributes[index].name for index in id_indices),
        )
        if not other_indices:
            dataset.values[:] = np.nan
            dataset.ranks[:] = dataset.distinct_counts[:, np.newaxis]
        return dataset

    @property
    def has_ungrouped_duplicates(self) -> bool:
        """Whether some of `duplicates` are scored as separate cases."""
        grouped_count = self.grouped_duplicates.sample_count if self.grouped_duplicates else 0
        return self.duplicates is not None and self.duplicates.sample_count > grouped_count

    @cached_property
    def deduplicated_sample_count(self) -> int:
        """The number of samples, with grouped duplicates counted once."""
        if self.grouped_duplicates:
            return self.sample_count - self.grouped_duplicates.sample_count
        return self.sample_count

    @cached_property
    def mean_sample_weight(self) -> float:
        """The mean weight of a sample together with its duplicates."""
        return float(self.weights.sum()) / self.deduplicated_sample_count

    @cached_property
    def group_ids(self) -> Floats | None:
        """The id of each row's group, subject or set of duplicates, or None if rows are independent."""
        duplicates = self.grouped_duplicates
        if self.grouped_subjects is None:
            return duplicates.group_ids if duplicates else self.groups
        subject_ids = self.grouped_subjects.group_ids
        return np.where(np.isnan(subject_ids), duplicates.group_ids, subject_ids) if duplicates else subject_ids

    @cached_property
    def group_representatives(self) -> Ints:
        """The index of the sample that represents each sample's group, shape (sample_count,)."""
        group_ids = self.group_ids if self.time_split_groups is None else self.time_split_groups
        if group_ids is None:
            return np.arange(self.sample_count)
        order = self._content_order
        _, first_indices, group_indices = np.unique(
            group_ids[self.samples.rows[order]], return_index=True, return_inverse=True, equal_nan=False
        )
        representatives = np.empty(self.sample_count, np.int64)
        representatives[order] = order[first_indices[group_indices]]
        return representatives

    @cached_property
    def canonical_samples(self) -> Ints:
        """One sample per group, ordered by content so that random draws do not depend on the row order."""
        order = self._content_order
        return order if self.group_ids is None else order[self.group_representatives[order] == order]

    def expand_group_counts(self, counts: Ints) -> Ints:
        """Return the draw count of every sample, given the `counts` of the canonical samples."""
        return counts if self.group_ids is None else counts[self.group_representatives]

    def expand_groups(self, canonical_samples: Ints) -> Ints:
        """Return every sample that `canonical_samples` represent, in ascending order."""
        return np.flatnonzero(self.expand_group_counts(np.bincount(canonical_samples, minlength=self.sample_count)))

    def split_by_time(self, fractions: Sequence[float]) -> list[tuple[Ints, Ints]]:
        """Return the training and validation samples of the time splits at the quantiles `fractions`."""
        assert self.times is not None, "split_by_time needs a time column, but times is None"
        rows = self.samples.rows
        groups = None if self.time_split_groups is None else self.time_split_groups[rows]
        return compute_time_splits(self.times[rows], groups, fractions)

    @cached_property
    def time_hold_out_splits(self) -> list[tuple[Ints, Ints]]:
        """The time splits that hold out the latest `HOLD_OUT_FRACTION` of the samples."""
        return self.split_by_time([1 - HOLD_OUT_FRACTION])

    @cached_property
    def can_validate(self) -> bool:
        """Whether some samples can be held out while others train."""
        if self.times is not None:
            return bool(self.time_hold_out_splits)
        if self.group_ids is None:
            return self.sample_count > 1
        return len(self.canonical_samples) > 1

    @cached_property
    def _content_order(self) -> Ints:
        """The sample indices, sorted by a hash of their attributes, target, weight and group."""
        rows, weights = self.samples
        columns = []
        if not (weights == 1).all():
            columns.append(self.weights)
        if self.groups is not None:
            columns.append(self.groups)
        return np.argsort(hash_rows(columns, self._row_hashes)[rows])

    @cached_property
    def min_weight(self) -> float:
        """The smallest training row weight, clipped to between `_MIN_WEIGHT_FLOOR` and 1."""
        return float(np.clip(self.weights[self.labelled_rows].min(), _MIN_WEIGHT_FLOOR, 1))

    @cached_property
    def baseline_prediction(self) -> Floats:
        """The prediction of a tree with no splits: the fraction of each class, or the mean with shape (1,)."""
        y_true = self.y[self.labelled_rows]
        weights = self.weights[self.labelled_rows]
        if self.is_regression:
            return np.array([np.average(y_true, weights=weights)])
        return np.asarray(np.bincount(y_true.astype(np.int64), weights, len(self.target.labels)) / weights.sum())

    def compute_row_weights(self, sample_counts: Ints) -> Floats:
        """Return the weight of each row when each sample is drawn `sample_counts` times."""
        row_weights = np.bincount(self.samples.rows, sample_counts * self.samples.weights, len(self.y))
        return row_weights.astype(np.float64, copy=False)

    def select_samples(self, samples: Ints) -> "Dataset":
        """Return the dataset in which only `samples`, and the rest of their groups, train. It shares the arrays."""
        rows = self.samples.rows
        total_counts = np.bincount(rows, minlength=len(self.y))
        selected_counts = np.bincount(rows[self.expand_groups(samples)], minlength=len(self.y))
        partial_weights = self.weights * selected_counts / total_counts.clip(1)
        weights = np.where(selected_counts == total_counts, self.weights, partial_weights)
        return replace(self, weights=weights, y=np.where(weights > 0, self.y, np.nan))

    def find_attribute_index(self, name: str) -> int | None:
        """Return the index of the attribute called `name`, or None if there is none."""
        return next((index for index, column in enumerate(self.attributes) if column.name == name), None)


def encode_dataset(
    frame: pd.DataFrame, dataset_spec: DatasetSpec, filter_mask: Mask | None, progress: Progress
) -> Dataset:
    """Encode `frame` for training. Rows that do not train, such as those outside `filter_mask`, have no effect."""
    require_columns(frame, [*dataset_spec.role_columns, *dataset_spec.ignored_columns])
    if not len(frame):
        raise Error("The table has no rows.")
    check_table_size(*frame.shape)
    names = dataset_spec.list_attributes(frame)
    if not names:
        raise Error(f"There is no column to predict “{dataset_spec.target}” from.")
    weights, missing_row_counts = dataset_spec.compute_weights(frame, filter_mask)
    training_mask = None if dataset_spec.keeps_unused_categories or weights.all() else weights > 0
    custom_names = {name: display_names.column for name, display_names in dataset_spec.display_names.items()}
    ambiguous_names = find_ambiguous_names({name: custom_names.get(name, "") for name in frame.columns})

    def encode_column(series: pd.Series) -> tuple[Column, Floats]:
        name = str(series.name)
        transform = dataset_spec.transforms.get(name)
        if transform and not transform.is_binning:
            numbers = convert_to_floats(series, ColumnType.NUMBER, name)
            require_positive_values(name, np.where(weights > 0, numbers, np.nan))
        # The first class in sorted order wins a tie, so a target's order for display is not followed.
        column, encoded_values = encode_training_column(
            series,
            training_mask,
            transform,
            dataset_spec.display_names.get(name),
            preserve_category_order=name != dataset_spec.target,
        )
        return (column.with_exact_name if name in ambiguous_names else column), encoded_values

    target_column, y = encode_column(frame[dataset_spec.target])
    y = np.where(weights > 0, y, np.nan)
    _check_target(target_column, y)
    groups = encode_training_column(frame[dataset_spec.group], training_mask)[1] if dataset_spec.group else None
    times = _encode_times(frame[dataset_spec.time]) if dataset_spec.time else None
    shape = (len(names), len(frame))
    required_bytes = len(frame) * (_BYTES_PER_CELL * len(names) + _BYTES_PER_ROW)
    memory.require_available(required_bytes, "A tree on this table", memory.create_advice_formatter(len(frame), "rows"))
    values = np.empty(shape)
    ranks = np.empty(shape, np.int32)
    sorted_rows = np.empty(shape, np.int32)
    distinct_counts = np.empty(len(names), np.int64)
    columns = [frame[name] for name in names]

    def encode_attribute(index: int) -> Column:
        column, values[index] = encode_column(columns[index])
        if column.is_categorical:
            distinct_counts[index] = len(column.labels)
            ranks[index] = np.where(values[index] >= 0, values[index], distinct_counts[index])
        else:
            distinct_counts[index] = rank_values(values[index], sorted_rows[index], ranks[index])
        return column

    attributes = map_parallel(
        encode_attribute, range(len(names)), progress, "Sorting the columns", _choose_thread_count(frame)
    )
    time_split_groups = None
    if times is not None:
        time_split_groups = groups
        groups = None
    derived_names = [name for name, inputs in dataset_spec.computed_inputs.items() if not set(inputs).isdisjoint(names)]
    return Dataset(
        attributes=tuple(attributes),
        target=target_column,
        values=values,
        ranks=ranks,
        sorted_rows=sorted_rows,
        distinct_counts=distinct_counts,
        y=y,
        weights=weights,
        missing_row_counts=missing_row_counts,
        groups=groups,
        times=times,
        time_split_groups=time_split_groups,
        groups_duplicates=dataset_spec.groups_duplicates,
        groups_subjects=dataset_spec.groups_subjects,
        derived_names=frozenset(derived_names),
    )


def encode_new_rows(
    frame: pd.DataFrame, attributes: Sequence[Column], required_indices: Sequence[int], progress: Progress
) -> Floats:
    """Return `frame` encoded by column name, shape (attribute_count, row_count).

    Only the attributes at `required_indices` are read. The others are left uninitialised.
    """
    require_columns(frame, [attributes[index].name for index in required_indices])
    values = np.empty((len(attributes), len(frame)))
    columns = {index: frame[attributes[index].name] for index in required_indices}

    def encode_attribute(index: int) -> None:
        values[index] = attributes[index].encode_series(columns[index])

    map_parallel(encode_attribute, required_indices, progress, thread_count=_choose_thread_count(frame))
    return values


def require_columns(frame: pd.DataFrame, names: Sequence[str]) -> None:
    """Raise Error unless `frame` has all the columns `names`."""
    absent_names = [name for name in names if name not in frame.columns]
    if absent_names:
        raise Error(f"The table has no column named {format_names(absent_names)}.")


def _choose_thread_count(frame: pd.DataFrame) -> int | None:
    """Return 1 for short columns, whose work is mostly in pandas and holds the GIL, or None for every core."""
    return None if len(frame) >= _MIN_PARALLEL_ROWS else 1


def require_positive_values(column_name: str, numbers: Floats) -> None:
    """Raise Error if any of `numbers` is zero or negative, and so has no logarithm."""
    invalid_mask = numbers <= 0
    if invalid_mask.any():
        row = int(invalid_mask.argmax())
        raise Error(
            f"“{column_name}” has {format_display_number(numbers[row])} in row {row + 1:,}, which has no logarithm."
        )


def _encode_times(series: pd.Series) -> Floats:
    """Return the encoded time column. Raise Error if its values have no order."""
    column, times = encode_training_column(series)
    if column.is_categorical and not column.is_ordered:
        raise Error(f"“{column.name}” cannot be the time, as its values have no order. Make it a date, or order them.")
    return times


def _check_target(column: Column, y: Floats) -> None:
    """Raise Error unless a tree can predict `column`, whose encoded values are `y`."""
    if column.column_type is ColumnType.DATE:
        raise Error(f"“{column.name}” holds dates, which a tree cannot predict. Choose another target.")
    if len(column.labels) > MAX_CLASSES:
        raise Error(
            f"“{column.name}” has {len(column.labels):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Choose another target."
        )
    if np.nanmax(np.abs(y)) > _MAX_TARGET_MAGNITUDE:
        raise Error(f"“{column.name}” holds an infinite or extremely large number, so its mean cannot be computed.")
