"""Deciding whether a column with value labels is categorical, and giving it its categories."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells, DeclaredCategories, RawColumn, format_cell
from dtviewer.data.inference.categories import fold_text, normalize_unicode
from dtviewer.data.inference.category_order import infer_category_order
from dtviewer.data.readers.binary.stored_table import Measure, StoredColumn

# A numeric column is categorical if more than this fraction of its distinct values have a label.
_MIN_LABELLED_FRACTION = 0.5
_MIN_LABELLED_SCALE_FRACTION = 0.75
# SPSS marks many measurements as nominal, so the level alone does not make a column categorical.
_MAX_UNLABELLED_CODES = 12
_MAX_ORDER_CANDIDATES = 100


def find_used_labels(values: RawColumn, labels: Mapping[str, str]) -> dict[str, str]:
    """Return those `labels` whose code occurs in `values`, other than any that only repeats its code."""
    labels = {code: label for code, label in labels.items() if code != label}
    if isinstance(values, Cells):
        used_codes = set(values.values)
        return {code: label for code, label in labels.items() if code in used_codes}
    numbers = pd.to_numeric(np.array(list(labels), object), errors="coerce")
    is_used = np.isin(numbers, values)
    return {code: labels[code] for code, used in zip(labels, is_used, strict=True) if used}


def has_categorical_labels(values: RawColumn, used_label_count: int, measure: Measure) -> bool:
    """Return whether `values` are categories, and not measurements with a few labelled codes."""
    if not used_label_count:
        return False
    if isinstance(values, Cells):
        return True
    distinct_count = pd.Series(values).nunique()
    if measure in (Measure.NOMINAL, Measure.ORDINAL) and distinct_count - used_label_count <= _MAX_UNLABELLED_CODES:
        return True
    min_fraction = _MIN_LABELLED_SCALE_FRACTION if measure is Measure.SCALE else _MIN_LABELLED_FRACTION
    return used_label_count > min_fraction * distinct_count


def make_labels_distinct(labels: Mapping[str, str], used_codes: list[str]) -> dict[str, str]:
    """Return `labels`, with the code added to any that another code has too, or that is an unlabelled code."""
    unlabelled_codes = [code for code in used_codes if code not in labels]
    counts = Counter(map(fold_text, [*labels.values(), *unlabelled_codes]))
    distinct_labels = {}
    for code, label in labels.items():
        is_repeated = counts[fold_text(label)] > 1
        distinct_labels[code] = normalize_unicode(f"{label} ({code})" if is_repeated else label)
    return distinct_labels


def convert_to_code_cells(values: RawColumn) -> Cells:
    """Return `values` as text cells whose distinct values are in ascending order of code."""
    if isinstance(values, Cells):
        sorted_values = sorted(values.values)
        return Cells(pd.Index(sorted_values).get_indexer(pd.Index(values.values))[values.codes], sorted_values)
    codes, distinct = pd.factorize(pd.Series(values), sort=True, use_na_sentinel=False)
    return Cells.from_codes(codes, list(map(format_cell, distinct)))


def declare_categories(cells: Cells, column: StoredColumn) -> DeclaredCategories:
    """Return the order of `cells`, the labels of `column` in the order of their codes."""
    used_values = dict.fromkeys(filter(None, cells.values))
    if column.measure is Measure.ORDINAL:
        levels = [level.strip() for level in column.levels if level and level.strip() in used_values]
        return DeclaredCategories(list(dict.fromkeys([*levels, *used_values])), is_ordered=True)
    # Labels such as low, medium and high are ordinal here as they are in any other file.
    order = infer_category_order(list(used_values)) if len(used_values) < _MAX_ORDER_CANDIDATES else None
    is_nominal = column.measure is Measure.NOMINAL
    if order is not None and (order.is_ordered or is_nominal):
        return DeclaredCategories(list(order.values), is_ordered=order.is_ordered)
    if is_nominal:  # the codes have no order, so the tree is that of the same table in delimited text
        return DeclaredCategories(sorted(used_values), is_ordered=False)
    return DeclaredCategories(list(used_values), is_ordered=False)
