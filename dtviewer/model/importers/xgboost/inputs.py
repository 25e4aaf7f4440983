"""The columns of an XGBoost model, and the features that its trees test."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.binary_model import BinaryTree
from dtviewer.model.importers.boosted_models import check_category_tests, collect_listed_codes, count_splits, mask_codes
from dtviewer.model.importers.features import CategoricalFeature, Feature, NumericFeature
from dtviewer.model.importers.imported_model import ImportedColumn
from dtviewer.model.importers.limits import MAX_CATEGORIES, DamagedModelError, check_limit, check_model_size
from dtviewer.model.importers.xgboost.json_fields import JsonObject

_CATEGORICAL_FEATURE_TYPE = "c"
_UNLISTED_CODE = -1
_MAX_TOTAL_CATEGORIES = 10_000_000
# By the `type` of integer categories, for the unsigned ones that are stored in a signed array.
_UNSIGNED_TYPES = {12: np.uint16, 14: np.uint32, 16: np.uint64}


def read_inputs(
    learner: JsonObject, tree_model: JsonObject, trees: Sequence[BinaryTree], missing_number: float
) -> list[tuple[ImportedColumn, Feature]]:
    """Return the column and the feature of each input. Besides NaN, `missing_number` is a missing value."""
    feature_count = learner.get_object("learner_model_param").get_count("num_feature")
    check_model_size(input_count=feature_count)
    names = learner.get_strings("feature_names") or [f"x{index}" for index in range(feature_count)]
    feature_types = learner.get_strings("feature_types") or [""] * feature_count
    encodings = tree_model.get_object("cats").get_value("enc", list) if "cats" in tree_model else []
    if len(names) != feature_count or len(feature_types) != feature_count or len(encodings) not in (0, feature_count):
        raise DamagedModelError("the names, types and categories of its inputs differ in number")
    split_counts = count_splits(trees, feature_count)
    listed_codes = collect_listed_codes(trees)
    rounded_missing_number = float(np.float32(missing_number))
    missing_numbers = tuple(sorted({missing_number, rounded_missing_number})) if math.isfinite(missing_number) else ()

    inputs: list[tuple[ImportedColumn, Feature]] = []
    total_category_count = 0
    for index, name in enumerate(names):
        column = _read_encoded_column(name, JsonObject(encodings[index])) if encodings else None
        is_untested_categorical = feature_types[index] == _CATEGORICAL_FEATURE_TYPE and not split_counts[index]
        if column is None and (index in listed_codes or is_untested_categorical):
            # The model does not record the codes above the last that a split lists. They behave as unseen ones.
            column = _create_code_column(name, max(listed_codes.get(index, ()), default=0) + 1)
            # From version 3.1, a model without names was given the codes themselves.
            if "cats" not in tree_model and learner.get_strings("feature_names"):
                column = replace(column, has_category_count=False)
        if column is None:
            inputs.append((ImportedColumn(name=name, missing_numbers=missing_numbers), NumericFeature(index)))
            continue
        category_count = len(column.categories or ())
        total_category_count += category_count
        check_limit(total_category_count, _MAX_TOTAL_CATEGORIES, "or more categories")
        feature = mask_codes(CategoricalFeature.from_codes(index, category_count), rounded_missing_number)
        inputs.append((column, CategoricalFeature(index, np.append(feature.values[:-1], _UNLISTED_CODE))))
    check_category_tests([feature for _, feature in inputs], split_counts)
    return inputs


def _create_code_column(name: str, category_count: int) -> ImportedColumn:
    check_limit(category_count, MAX_CATEGORIES, f"categories of {quote_text(name)}")
    return ImportedColumn(name=name, categories=tuple(range(category_count)), has_category_names=False)


def _read_encoded_column(name: str, encoding: JsonObject) -> ImportedColumn | None:
    """Return the column with the categories that XGBoost 3.1 and later store, or None if `encoding` has none."""
    values = encoding.get_integers("values")
    if "offsets" not in encoding:
        check_limit(len(values), MAX_CATEGORIES, f"categories of {quote_text(name)}")
        integers: list[Any] = values.astype(_UNSIGNED_TYPES.get(encoding.get_value("type", int), np.int64)).tolist()
        return ImportedColumn(name=name, categories=tuple(integers)) if integers else None

    offsets = encoding.get_integers("offsets")
    if len(offsets) < 2:
        return None
    check_limit(len(offsets) - 1, MAX_CATEGORIES, f"categories of {quote_text(name)}")
    if offsets[0] or offsets[-1] != len(values) or (np.diff(offsets) < 0).any() or offsets.min() < 0:
        raise DamagedModelError(f"the categories of {quote_text(name)} are invalid")
    data = values.astype(np.uint8).tobytes()
    text = data.decode(errors="ignore")
    labels = [text[start:stop] for start, stop in pairwise(offsets.tolist())]
    if data.isascii():
        return ImportedColumn(name=name, categories=tuple(labels))
    # XGBoost counts the offsets in characters but keeps only that many bytes, so the last names are lost. A table can
    # supply them, provided that they were in pandas's default order.
    complete_labels = labels[: np.searchsorted(offsets, len(text), side="right") - 1]
    if complete_labels != sorted(complete_labels):
        raise Error(
            f"XGBoost did not store all the category names of {quote_text(name)}, as some are not ASCII. "
            "Fit the model with ASCII names, or with the categories in sorted order."
        )
    return _create_code_column(name, len(labels))
