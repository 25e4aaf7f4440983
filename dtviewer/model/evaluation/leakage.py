"""Finds columns that are likely to leak the target: those derived from it, or recorded after it was known."""

import math
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtviewer.data.encoding.cluster_statistics import number_groups
from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.inference.identifiers import tokenize_name
from dtviewer.model.kernels.loss import compute_loss
from dtviewer.model.lesson_policies import uses_lesson_presentation
from dtviewer.progress import Progress

_MAX_SAMPLE_ROWS = 20_000
_MIN_ROWS_PER_LEAKING_CATEGORY = 5
_MAX_LEAK_ERROR_FRACTION = 0.01  # of the baseline's errors
_MIN_CONTINUOUS_VALUES = 10
_MIN_BIN_ROWS = 10
_CENTRAL_QUANTILES = (0.05, 0.95)  # an outlier beyond these must not set the scale of the gaps
_MAX_BIN_GAP_FRACTION = 0.5  # of the target's standard deviation
_MAX_BIN_GAP_RATIO = 8  # to the mean gap between the target's distinct values
_MIN_EVIDENCE_ROWS = 15
_MIN_MARKED_CLASS_FRACTION = 0.1
_MAX_MARKED_RATE_RATIO = 0.01  # of the other classes' rate of marked rows to that of the marked class
_MAX_CHANCE_PROBABILITY = 1e-9
_MAX_PROXY_ERROR_FRACTION = 0.1  # of the errors of always guessing the commoner side
_MAX_FORMULA_ATTRIBUTES = 100
_MIN_FORMULA_ROWS_PER_TERM = 3
_MIN_PRESENT_FRACTION = 0.9
_MAX_FORMULA_ERROR = 0.01  # in standard deviations of the target
_MAX_PART_FRACTION = 0.4
_TOTAL_WORDS = frozenset({"total", "sum", "gross"})
_MAX_TOTAL_SLOPE_ERROR = 0.25
_MIN_TOTAL_CORRELATION = 0.5


class LeakType(Enum):
    """The evidence that a column leaks the target."""

    PREDICTS_TARGET = auto()  # alone, almost perfectly
    DERIVED_FROM_TARGET = auto()  # the target in bins, or on another scale
    PRESENT_FOR_ONE_CLASS = auto()
    NON_ZERO_FOR_ONE_CLASS = auto()
    PROXY = auto()  # a threshold on it tells whether a column of the last two types is present or non-zero
    INCLUDES_TARGET = auto()  # a total or a product
    PART_OF_TARGET = auto()  # the target is a total or a product of such columns


class Leak(NamedTuple):
    """A column that is likely to leak the target."""

    name: str
    leak_type: LeakType
    class_code: int | None = None  # the one class for which it is present or non-zero


_leaks_cache: WeakKeyDictionary[Dataset, list[Leak]] = WeakKeyDictionary()


def find_leaks(dataset: Dataset, progress: Progress) -> list[Leak]:
    """Return one `Leak` for each column that is likely to leak the target, with the most specific evidence first."""
    if dataset not in _leaks_cache:
        leaks_by_name: dict[str, Leak] = {}
        for leak in _iterate_leaks(dataset, progress):
            leaks_by_name.setdefault(leak.name, leak)
        _leaks_cache[dataset] = list(leaks_by_name.values())
    return _leaks_cache[dataset]


def _iterate_leaks(dataset: Dataset, progress: Progress) -> Iterator[Leak]:
    rows = dataset.labelled_rows
    if uses_lesson_presentation(len(rows), is_truth_table=dataset.is_truth_table) or not np.ptp(dataset.y[rows]):
        return
    if len(rows) > _MAX_SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MAX_SAMPLE_ROWS, replace=False)
    if dataset.is_regression:
        yield from _iterate_derived_columns(dataset, rows, progress)
        yield from _iterate_formula_terms(dataset, rows)
        yield from _iterate_named_totals(dataset, rows)
    else:
        yield from _iterate_class_markers(dataset, rows, progress)
    yield from _iterate_perfect_predictors(dataset, progress)


def _iterate_perfect_predictors(dataset: Dataset, progress: Progress) -> Iterator[Leak]:
    """Yield the columns that alone remove nearly all of the baseline's error."""
    rows = dataset.labelled_rows
    y_true = dataset.y[rows]
    baseline_risk = _compute_grouped_risk(dataset, np.zeros(len(rows), np.int64), y_true)
    # A subject's id predicts a target that is constant within the subject, but grouping already allows for that.
    subject_attributes = dataset.subjects.attributes if dataset.subjects and dataset.subjects.is_confirmed else ()
    for attribute, column in enumerate(dataset.attributes):
        progress.check_cancelled()
        distinct_count = dataset.distinct_counts[attribute]
        if attribute in subject_attributes:
            continue
        if column.is_categorical:
            is_plausible = distinct_count <= len(rows) / _MIN_ROWS_PER_LEAKING_CATEGORY
        else:
            sorted_y = dataset.y[dataset.sorted_rows[attribute]]
            is_plausible = _is_target_nearly_sorted(dataset, sorted_y[~np.isnan(sorted_y)], baseline_risk)
        # A few categories with very different means, such as price plans, are an ordinary cause of a number.
        is_coarse_cause = dataset.is_regression and distinct_count < _MIN_CONTINUOUS_VALUES
        if not is_plausible or (is_coarse_cause and len(np.unique(y_true)) > distinct_count + 1):
            continue
        risk = _compute_grouped_risk(dataset, dataset.ranks[attribute, rows].astype(np.int64), y_true)
        if risk <= _MAX_LEAK_ERROR_FRACTION * baseline_risk:
            yield Leak(column.name, LeakType.PREDICTS_TARGET)


def _is_target_nearly_sorted(dataset: Dataset, sorted_y: Floats, baseline_risk: float) -> bool:
    """Return whether `sorted_y`, the target in an attribute's order, is nearly monotonic or seldom changes class."""
    differences = np.diff(sorted_y)
    if dataset.is_regression:
        return bool(min(np.mean(differences < 0), np.mean(differences > 0)) <= _MAX_LEAK_ERROR_FRACTION)
    return bool(np.count_nonzero(differences) <= len(dataset.target.labels) + _MAX_LEAK_ERROR_FRACTION * baseline_risk)


def _compute_grouped_risk(dataset: Dataset, group_ids: Ints, y_true: Floats) -> float:
    """Return the error count, or the sum of squares, when each group predicts its own mode or mean."""
    if dataset.is_regression:
        predictions = np.bincount(group_ids, y_true) / np.bincount(group_ids).clip(1)
    else:
        class_count = len(dataset.target.labels)
        predictions = np.zeros(group_ids.max() + 1)
        cells, counts = np.unique(group_ids * class_count + y_true.astype(np.int64), return_counts=True)
        cells = cells[np.argsort(counts, kind="stable")]  # so that each group's majority class is written last
        predictions[cells // class_count] = cells % class_count
    return float(compute_loss(y_true, predictions[group_ids], dataset.is_regression).sum())


def _iterate_derived_columns(dataset: Dataset, rows: Ints, progress: Progress) -> Iterator[Leak]:
    """Yield the columns that are a monotonic function of the numeric target, such as its bins or its logarithm."""
    rows = rows[np.argsort(dataset.y[rows])]
    for attribute, column in enumerate(dataset.attributes):
        progress.check_cancelled()
        present_rows = rows[~np.isnan(dataset.values[attribute, rows])]
        if len(present_rows) < _MIN_PRESENT_FRACTION * len(rows):
            continue
        codes = number_groups(dataset.ranks[attribute, present_rows])
        if _is_step_function(codes, dataset.y[present_rows], is_ordered=not column.is_categorical):
            yield Leak(column.name, LeakType.DERIVED_FROM_TARGET)


def _is_step_function(codes: Ints, sorted_y: Floats, *, is_ordered: bool) -> bool:
    """Return whether each of `codes` takes one interval of `sorted_y`, and those intervals adjoin."""
    code_counts = np.bincount(codes)
    steps = np.diff(codes)
    step_gaps = np.diff(sorted_y)[steps != 0]
    if len(code_counts) - 1 != len(step_gaps) or len(codes) - code_counts.max() < _MIN_BIN_ROWS:
        return False
    if not step_gaps.all():  # equal targets have different codes
        return False
    if is_ordered:
        is_systematic = bool((steps >= 0).all() or (steps <= 0).all())
    else:
        is_systematic = len(code_counts) <= len(codes) / _MIN_ROWS_PER_LEAKING_CATEGORY
    # A cause with a large effect also separates the target's values, but leaves wide gaps between them.
    central_y = sorted_y.clip(*np.quantile(sorted_y, _CENTRAL_QUANTILES))
    mean_gap = np.ptp(central_y) / max(1, int(np.count_nonzero(np.diff(central_y))))
    max_gap = min(_MAX_BIN_GAP_RATIO * mean_gap, _MAX_BIN_GAP_FRACTION * central_y.std())
    return bool(is_systematic and np.median(step_gaps) <= max_gap)


def _iterate_formula_terms(dataset: Dataset, rows: Ints) -> Iterator[Leak]:
    """Yield the columns that give the numeric target exactly, by sums and differences or by products and ratios."""
    numeric_attributes = [index for index, column in enumerate(dataset.attributes) if not column.is_categorical]
    attributes = np.array(numeric_attributes[:_MAX_FORMULA_ATTRIBUTES], np.int64)
    table = np.vstack([dataset.values[np.ix_(attributes, rows)], dataset.y[rows]])
    logarithms = np.log(np.where(table > 0, table, np.nan))
    for scaled_table in (table, logarithms):
        signs = _find_formula_signs(scaled_table[:-1], scaled_table[-1])
        # In target = total - other parts, only the total holds the target.
        has_total = (signs < 0).any() and np.count_nonzero(signs > 0) == 1
        leak_type = LeakType.INCLUDES_TARGET if has_total else LeakType.PART_OF_TARGET
        term_count = np.count_nonzero(signs)
        # A formula of most of the attributes is what the table is about, and no accident of its columns.
        is_incidental = term_count <= _MAX_PART_FRACTION * len(dataset.attributes)
        if term_count > 1 and (has_total or is_incidental):
            for attribute in attributes[signs > 0 if has_total else signs != 0].tolist():
                yield Leak(dataset.attributes[attribute].name, leak_type)


def _find_formula_signs(terms: Floats, y: Floats) -> Floats:
    """Return the coefficient, -1, 0 or 1, with which each of `terms` sums to `y` plus a constant; all 0 if none do."""
    signs = np.zeros(len(terms))
    is_usable = np.isfinite(terms).mean(axis=1) >= _MIN_PRESENT_FRACTION
    is_complete = np.isfinite(terms[is_usable]).all(axis=0) & np.isfinite(y)
    if not is_usable.any() or is_complete.sum() < max(_MIN_EVIDENCE_ROWS, _MIN_FORMULA_ROWS_PER_TERM * is_usable.sum()):
        return signs
    y = y[is_complete]
    design = terms[np.ix_(is_usable, is_complete)].T
    with np.errstate(over="ignore", invalid="ignore"):
        design = design - design.mean(axis=0)
        scales = design.std(axis=0)
    if not np.isfinite(scales).all():
        return signs
    scales[scales == 0] = 1
    coefficients = np.linalg.lstsq(design / scales, y - y.mean())[0] / scales
    usable_signs = np.where(np.abs(np.rint(coefficients)) == 1, np.sign(coefficients), 0)
    if (y - design @ usable_signs).std() < _MAX_FORMULA_ERROR * y.std():
        signs[is_usable] = usable_signs
    return signs


def _iterate_named_totals(dataset: Dataset, rows: Ints) -> Iterator[Leak]:
    """Yield each column that is named as a total, is never below the numeric target, and rises one for one with it."""
    for attribute, column in enumerate(dataset.attributes):
        if column.is_categorical or _TOTAL_WORDS.isdisjoint(tokenize_name(column.name)):
            continue
        present_rows = rows[np.isfinite(dataset.values[attribute, rows])]
        totals = dataset.values[attribute, present_rows]
        y = dataset.y[present_rows]
        if len(y) < _MIN_EVIDENCE_ROWS or (totals < y).any() or not np.ptp(totals) or not np.ptp(y):
            continue
        correlation = np.corrcoef(totals, y)[0, 1]
        slope = correlation * totals.std() / y.std()
        if correlation >= _MIN_TOTAL_CORRELATION and abs(slope - 1) <= _MAX_TOTAL_SLOPE_ERROR:
            yield Leak(column.name, LeakType.INCLUDES_TARGET)


def _iterate_class_markers(dataset: Dataset, rows: Ints, progress: Progress) -> Iterator[Leak]:
    """Yield the columns that are present or non-zero for only one class, and then their proxies."""
    class_codes = dataset.y[rows].astype(np.int64)
    marks = []
    for attribute, column in enumerate(dataset.attributes):
        progress.check_cancelled()
        values = dataset.values[attribute, rows]
        masks = {LeakType.PRESENT_FOR_ONE_CLASS: ~np.isnan(values)}
        # A 0/1 column is a category, and one value of a real predictor may well imply a class.
        if not column.is_categorical and column.integer_range != (0, 1):
            masks[LeakType.NON_ZERO_FOR_ONE_CLASS] = np.nan_to_num(values) != 0
        for leak_type, mask in masks.items():
            class_code = _find_marked_class(mask, class_codes)
            if class_code is not None:
                marks.append(mask)
                yield Leak(column.name, leak_type, class_code)
    if not marks:
        return
    main_mark = max(marks, key=np.count_nonzero)
    for attribute, column in enumerate(dataset.attributes):
        progress.check_cancelled()
        if not column.is_categorical and _is_separable(number_groups(dataset.ranks[attribute, rows]), main_mark):
            yield Leak(column.name, LeakType.PROXY)


def _find_marked_class(mask: Mask, class_codes: Ints) -> int | None:
    """Return the class that nearly all rows in `mask` have, or None if there is none or chance may explain it."""
    class_counts = np.bincount(class_codes)
    marked_counts = np.bincount(class_codes[mask], minlength=len(class_counts))
    class_code = int(marked_counts.argmax())
    marked_count = marked_counts[class_code]
    other_count = len(class_codes) - class_counts[class_code]
    if marked_count < _MIN_EVIDENCE_ROWS or not other_count:
        return None
    marked_rate = marked_count / class_counts[class_code]
    other_rate = (mask.sum() - marked_count) / other_count
    if marked_rate < _MIN_MARKED_CLASS_FRACTION or other_rate > _MAX_MARKED_RATE_RATIO * marked_rate:
        return None
    # Two upper bounds on the log probability that a random mask would miss the other classes.
    marked_rows_bound = marked_count * math.log(class_counts[class_code] / len(mask))
    other_rows_bound = other_count * math.log1p(-mask.mean())
    log_probability = min(marked_rows_bound, other_rows_bound)
    return class_code if log_probability <= math.log(_MAX_CHANCE_PROBABILITY) else None


def _is_separable(codes: Ints, mask: Mask) -> bool:
    """Return whether one threshold on `codes` nearly reproduces `mask`."""
    marked_below = np.cumsum(np.bincount(codes, mask))
    unmarked_below = np.cumsum(np.bincount(codes, ~mask))
    error_counts = marked_below + unmarked_below[-1] - unmarked_below
    min_error_count = min(error_counts.min(), len(mask) - error_counts.max())
    return bool(min_error_count <= _MAX_PROXY_ERROR_FRACTION * min(marked_below[-1], unmarked_below[-1]))
