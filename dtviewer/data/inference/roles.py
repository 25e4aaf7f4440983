"""Inferring the role of each column: target, weight, group or ignored."""

import math

import numpy as np
import pandas as pd

from dtviewer.data.inference.category_order import infer_category_order
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.inference.identifiers import (
    find_group_column,
    find_identifier_columns,
    tokenize_name,
)
from dtviewer.data.inference.numbers import are_integers
from dtviewer.data.inference.target_ranking import list_alternative_targets, rank_targets
from dtviewer.data.source_table import ColumnType, Roles

_COUNT_NAMES = {"freq", "frequency", "count", "counts", "n", "num", "number", "cases"}
_COUNT_NAMES |= {"anzahl", "effectif", "frecuencia", "频数", "人数"}

MAX_CLASS_CODES = 10
MAX_ALTERNATIVE_TARGETS = 4
_MAX_CLASS_CODE_RANGE = 12
_MIN_PRESENT_FRACTION = 0.25
_MAX_LEVELS = 30  # of a column in a frequency table
_SAMPLE_ROW_COUNT = 1000


def infer_roles(frame: pd.DataFrame, declared_roles: Roles, table_name: str = "") -> Roles:
    """Return the roles that are not in `declared_roles`. None is inferred if the file declares its target.

    There are `alternative_targets` only if no column is clearly the target.
    """
    if declared_roles.target:
        return Roles()
    weight = None if declared_roles.weight else _find_weight_column(frame, declared_roles)
    ranking = rank_targets(frame, {declared_roles.weight or weight, *declared_roles.ignored_columns}, table_name)
    target = ranking[0].name
    assigned = (target, weight, declared_roles.weight, *declared_roles.ignored_columns)
    unassigned = [name for name in frame.columns if name not in assigned]
    group = find_group_column(frame, unassigned)
    identifiers = find_identifier_columns(frame, *assigned, group)
    if group and len(identifiers) + 1 == len(unassigned):  # no predictor would remain
        group = None
        identifiers = find_identifier_columns(frame, *assigned)
    alternative_targets = [name for name in list_alternative_targets(ranking) if name not in (group, *identifiers)]
    if weight and alternative_targets:
        alternative_targets.insert(0, weight)
    return Roles(
        target=target,
        ignored_columns=tuple(identifiers),
        weight=weight,
        group=group,
        alternative_targets=tuple(alternative_targets[:MAX_ALTERNATIVE_TARGETS]),
    )


def infer_target(frame: pd.DataFrame, declared_roles: Roles | None = None, table_name: str = "") -> str:
    """Return the declared target, or else the likeliest one."""
    declared_roles = declared_roles or Roles()
    if declared_roles.target:
        return declared_roles.target
    weight = declared_roles.weight or _find_weight_column(frame, declared_roles)
    return rank_targets(frame, {weight, *declared_roles.ignored_columns}, table_name)[0].name


def has_class_codes(series: pd.Series) -> bool:
    """Return whether `series` is numeric and holds a few integer codes."""
    if series.dtype.kind not in "iuf" or series.iloc[:_SAMPLE_ROW_COUNT].nunique() > MAX_CLASS_CODES:
        return False
    present = series.dropna()
    codes = np.asarray(present.unique(), dtype=np.float64)
    has_few_codes = 0 < len(codes) <= min(MAX_CLASS_CODES, max(2, len(present) // 2), len(present) - 1)
    return has_few_codes and are_integers(codes) and bool(np.ptp(codes) <= _MAX_CLASS_CODE_RANGE)


def _has_enough_values(series: pd.Series) -> bool:
    return bool(series.count() >= _MIN_PRESENT_FRACTION * len(series))


def _find_weight_column(frame: pd.DataFrame, declared_roles: Roles) -> str | None:
    """Return the count column of a frequency table, whose other columns list each combination of levels once."""
    for name in filter(_is_named_as_count, frame.columns):
        counts = frame[name].dropna()
        factors = frame.drop(columns=[name, *declared_roles.ignored_columns])
        if counts.dtype.kind not in "if" or not _has_enough_values(frame[name]):
            continue
        if not are_integers(counts.to_numpy()) or counts.min() < 0 or counts.max() < 2:
            continue
        factors = factors.drop(columns=find_identifier_columns(factors))
        if len(counts) != len(factors):
            factors = factors.loc[counts.index]
        if len(factors.columns) < 2:
            continue
        first_rows = factors.iloc[:_SAMPLE_ROW_COUNT]
        if not _has_unique_combinations(first_rows) or not _has_unique_combinations(factors):
            continue
        # At least half of all combinations must occur, unless the column has the name that R gives it.
        if name != "Freq" and 2 * len(factors) < math.prod(factors.nunique(dropna=False).tolist()):
            continue
        if _is_class_outcome(factors[rank_targets(factors, ())[0].name]):
            return str(name)
    return None


def _is_class_outcome(series: pd.Series) -> bool:
    """Return whether `series` holds a few classes. Calendar periods do not: counts by month are measurements."""
    if get_column_type(series) is not ColumnType.CATEGORY:
        return has_class_codes(series)
    order = infer_category_order(series.cat.categories.astype(str).tolist())
    is_calendar = order is not None and not order.is_ordered and len(order.values) > 3
    return not is_calendar and series.nunique() <= MAX_CLASS_CODES


def _has_unique_combinations(frame: pd.DataFrame) -> bool:
    """Return whether `frame` has few columns, few levels in each, and no duplicate rows."""
    has_few_levels = (series.nunique(dropna=False) <= _MAX_LEVELS for _, series in frame.items())
    return len(frame.columns) <= _MAX_LEVELS and all(has_few_levels) and not frame.duplicated().any()


def _is_named_as_count(name: str) -> bool:
    """Return whether `name` denotes a count. A numbered name such as “n3” does not."""
    words = [] if name[-1:].isdigit() else tokenize_name(name)
    is_number_of = words[:2] in (["number", "of"], ["no", "of"])
    return is_number_of or (0 < len(words) <= 2 and words[-1] in _COUNT_NAMES and words[1:] != ["number"])
