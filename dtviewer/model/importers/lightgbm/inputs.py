"""The columns of a LightGBM model, and the features that its trees test."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Mask
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.importers.boosted_models import check_category_tests, collect_listed_codes, count_splits, mask_codes
from dtviewer.model.importers.features import CategoricalFeature, Feature, NumericFeature
from dtviewer.model.importers.imported_model import ImportedColumn
from dtviewer.model.importers.lightgbm.text_format import ModelText, parse_number
from dtviewer.model.importers.lightgbm.trees import ZERO_THRESHOLD, ParsedTree
from dtviewer.model.importers.limits import MAX_CATEGORIES, MAX_INPUTS, DamagedModelError, check_limit, check_model_size

_UNLISTED_CODE = -1
_ZERO_NUMBERS = (0.0, -ZERO_THRESHOLD, ZERO_THRESHOLD)
# The costs of taking a feature for a pandas categorical. A categorical feature is preferred whatever the other costs.
_NUMERIC_FEATURE_COST = MAX_INPUTS + 1
_UNUSED_CODES_COST = 1  # its codes stop before the last category


def read_feature_names(text: ModelText) -> list[str] | None:
    """Return the names of the features, or None if LightGBM only numbered them."""
    names = text.header.get_words("feature_names", _count_features(text))
    return None if names == [f"Column_{index}" for index in range(len(names))] else names


def read_inputs(text: ModelText, parsed_trees: Sequence[ParsedTree]) -> list[tuple[ImportedColumn, Feature]]:
    """Return the column and the feature of each input."""
    feature_count = _count_features(text)
    names = read_feature_names(text) or [f"x{index}" for index in range(feature_count)]
    summaries = text.header.get_words("feature_infos", feature_count)
    trees = [parsed_tree.tree for parsed_tree in parsed_trees]
    split_counts = count_splits(trees, feature_count)
    codes_by_feature = _collect_codes(text, summaries)
    for index, listed_codes in collect_listed_codes(trees).items():
        codes_by_feature.setdefault(index, set()).update(listed_codes)
    candidates = _CategoryListMatcher(summaries, codes_by_feature).find_candidates(text.category_lists)
    categories_by_feature = _assign_category_lists(text.category_lists, candidates, names, split_counts > 0)
    zero_missing_features = _find_zero_missing_features(parsed_trees, names)

    inputs: list[tuple[ImportedColumn, Feature]] = []
    for index, name in enumerate(names):
        is_zero_missing = index in zero_missing_features
        if index in categories_by_feature:
            categories = tuple(categories_by_feature[index])
            feature = CategoricalFeature.from_codes(index, len(categories))
            column = ImportedColumn(name=name, categories=categories)
            inputs.append((column, mask_codes(feature, 0) if is_zero_missing else feature))
        elif codes_by_feature.get(index):
            inputs.append(_build_integer_input(name, index, sorted(codes_by_feature[index])))
        else:
            column = ImportedColumn(name=name, missing_numbers=_ZERO_NUMBERS if is_zero_missing else ())
            inputs.append((column, NumericFeature(index)))
    check_category_tests([feature for _, feature in inputs], split_counts)
    return inputs


def _count_features(text: ModelText) -> int:
    feature_count = text.header.get_count("max_feature_idx", 0) + 1
    check_model_size(input_count=feature_count)
    return feature_count


def _build_integer_input(name: str, index: int, codes: list[int]) -> tuple[ImportedColumn, Feature]:
    """Return the input of a categorical feature that was given as integers. From 0 up, they may stand for labels."""
    are_consecutive = codes == list(range(len(codes)))
    column = ImportedColumn(name=name, categories=tuple(codes), has_category_names=not are_consecutive)
    return column, CategoricalFeature(index, np.array([*codes, np.nan, _UNLISTED_CODE]))


def _find_zero_missing_features(parsed_trees: Sequence[ParsedTree], names: list[str]) -> set[int]:
    """Return the indices of the features whose 0 is missing. Raise `Error` if only some splits treat it so."""
    zero_features = np.unique(np.concatenate([tree.zero_missing_features for tree in parsed_trees]))
    nan_features = np.concatenate([tree.nan_missing_features for tree in parsed_trees])
    conflicting_features = zero_features[np.isin(zero_features, nan_features)]
    if len(conflicting_features):
        quoted_name = quote_text(names[conflicting_features[0]])
        raise Error(f"Only some of the trees treat 0 in {quoted_name} as missing (zero_as_missing).")
    return set(zero_features.tolist())


def _collect_codes(text: ModelText, summaries: list[str]) -> dict[int, set[int]]:
    """Return the codes that training binned, by the index of each categorical feature.

    A feature's summary is "none" if it is constant, "[minimum:maximum]" if it is numeric, and else "code:code:…".
    """
    declared_indices = re.findall(r"\b\d{1,5}\b", text.parameters.get("categorical_feature", ""))
    codes_by_feature: dict[int, set[int]] = {
        index: set() for index in map(int, declared_indices) if summaries[index : index + 1] == ["none"]
    }
    for index, summary in enumerate(summaries):
        if summary == "none" or summary.startswith("["):
            continue
        check_limit(summary.count(":"), MAX_CATEGORIES, "categories of one input")
        if not re.fullmatch(r"-?[0-9]{1,10}(:-?[0-9]{1,10})*", summary):
            raise DamagedModelError("the field feature_infos has a value that is not a list of codes")
        codes_by_feature[index] = {code for code in map(int, summary.split(":")) if code >= 0}
    return codes_by_feature


class _CategoryListMatcher:
    """Finds the features that were pandas categoricals, as the text has their categories in order but not their names.

    An unordered categorical is normally a categorical feature, and an ordered one is a numeric feature of its codes.
    """

    def __init__(self, summaries: list[str], codes_by_feature: dict[int, set[int]]) -> None:
        self._is_categorical = np.isin(np.arange(len(summaries)), list(codes_by_feature))
        self._max_codes = np.array(list(map(_parse_max_code, summaries)))
        for index, codes in codes_by_feature.items():
            self._max_codes[index] = max(codes, default=-1)

    def find_candidates(self, category_lists: list[list[Any]]) -> Mask:
        """Return whether a best match gives list i to feature i + offset, shape (list_count, offset_count)."""
        offset_count = len(self._max_codes) - len(category_lists) + 1
        error = DamagedModelError("pandas_categorical does not match its inputs")
        if offset_count < 1:
            raise error
        costs = np.empty((len(category_lists), offset_count))
        for index, categories in enumerate(category_lists):
            costs[index] = self._compute_costs(len(categories))[index : index + offset_count]
        total_costs = _accumulate_costs(costs) + costs + _accumulate_costs(costs[::-1, ::-1])[::-1, ::-1]
        min_costs = total_costs.min(axis=1, keepdims=True)
        if np.isinf(min_costs).any():
            raise error
        return np.asarray(total_costs == min_costs)

    def _compute_costs(self, category_count: int) -> Floats:
        """Return the cost of giving each feature a list of `category_count` categories; infinite if it cannot be."""
        costs = np.where(self._is_categorical, 0.0, _NUMERIC_FEATURE_COST)
        costs[self._max_codes < category_count - 1] += _UNUSED_CODES_COST
        costs[self._max_codes >= category_count] = np.inf
        return costs


def _parse_max_code(summary: str) -> float:
    """Return the maximum of a numeric feature that may hold codes, -1 for a constant one, and else infinity."""
    if summary == "none":
        return -1.0
    minimum_text, _, maximum_text = summary.strip("[]").partition(":")
    minimum = parse_number(minimum_text)
    maximum = parse_number(maximum_text)
    return maximum if minimum >= 0 and minimum.is_integer() and maximum.is_integer() else np.inf


def _accumulate_costs(costs: Floats) -> Floats:
    """Return, for each cell of `costs`, the least total of the rows above it, whose offsets must never decrease."""
    totals = np.zeros_like(costs)
    for index in range(1, len(costs)):
        totals[index] = np.minimum.accumulate(totals[index - 1] + costs[index - 1])
    return totals


def _assign_category_lists(
    category_lists: list[list[Any]], candidates: Mask, names: list[str], is_tested: Mask
) -> dict[int, list[Any]]:
    """Return the lists by feature index. Raise `Error` if a prediction depends on a choice among `candidates`."""
    categories_by_feature = {}
    for list_index, categories in enumerate(category_lists):
        indices = list_index + np.flatnonzero(candidates[list_index])
        if len(indices) > 1 and is_tested[indices].any():
            raise Error(
                f"The model does not record which of {format_names([names[index] for index in indices])} has the "
                f"categories {format_names(list(map(str, categories)))}. Fit it with unordered categorical columns, "
                "or with their codes as numbers."
            )
        # Any untested candidate may be the column of text, which a numeric input would reject.
        categories_by_feature.update(dict.fromkeys(indices.tolist(), categories))
    return categories_by_feature
