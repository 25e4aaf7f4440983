"""What the readers of LightGBM and XGBoost share: links, classes, settings and categorical splits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.errors import Error
from dtviewer.model.ensembles.boosting import Link
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryModel, BinaryTree, CodeSplit
from dtviewer.model.importers.features import CategoricalFeature, Feature
from dtviewer.model.importers.imported_model import Combination
from dtviewer.model.importers.limits import MAX_CATEGORIES, DamagedModelError, check_limit, check_model_size
from dtviewer.model.settings import SETTINGS

_MAX_LISTED_CODES = 10_000_000  # in all distinct splits
_MAX_CATEGORY_TESTS = 200_000_000  # splits times the categories of their inputs


class CodeSplitCache:
    """Creates each distinct categorical split once, and bounds the memory that they take."""

    def __init__(self, *, codes_go_left: bool) -> None:
        self._codes_go_left = codes_go_left
        self._splits: dict[bytes, CodeSplit] = {}
        self._code_count = 0

    def get_split(self, codes: Ints) -> CodeSplit:
        """Return the split that lists `codes`."""
        key = codes.tobytes()
        if key not in self._splits:
            self._code_count += len(codes)
            check_limit(len(codes), MAX_CATEGORIES, "categories in one split")
            check_limit(self._code_count, _MAX_LISTED_CODES, "or more categories in its splits")
            self._splits[key] = CodeSplit(frozenset(codes.tolist()), self._codes_go_left)
        return self._splits[key]


def count_splits(trees: Sequence[BinaryTree], feature_count: int) -> Ints:
    """Return the number of splits of `trees` on each feature."""
    feature_indices = np.concatenate([tree.feature_indices[tree.left_children != NO_CHILD] for tree in trees])
    if ((feature_indices < 0) | (feature_indices >= feature_count)).any():
        raise DamagedModelError("a split has no input")
    return np.bincount(feature_indices, minlength=feature_count)


def collect_listed_codes(trees: Sequence[BinaryTree]) -> dict[int, set[int]]:
    """Return the codes that the categorical splits of `trees` list, by feature index."""
    distinct_splits: set[tuple[int, CodeSplit]] = set()
    for tree in trees:
        feature_indices = tree.feature_indices[list(tree.code_splits)].tolist()
        distinct_splits.update(zip(feature_indices, tree.code_splits.values(), strict=True))
    listed_codes: dict[int, set[int]] = {}
    for feature_index, split in distinct_splits:
        listed_codes.setdefault(feature_index, set()).update(split.codes)
    return listed_codes


def check_category_tests(features: Sequence[Feature], split_counts: Ints) -> None:
    """Raise `Error` if restating the splits on the categorical `features` would take too long."""
    value_counts = [len(feature.values) if isinstance(feature, CategoricalFeature) else 0 for feature in features]
    check_limit(int(split_counts @ value_counts), _MAX_CATEGORY_TESTS, "categories in its splits")


def mask_codes(feature: CategoricalFeature, missing_code: float) -> CategoricalFeature:
    """Return `feature` with NaN in place of `missing_code`."""
    return feature.apply(lambda codes: np.where(codes == missing_code, np.nan, codes))


def transform_values(tree: BinaryTree, *, scale: float = 1.0, offset: float = 0.0) -> BinaryTree:
    """Return `tree` with each node's value multiplied by `scale`, and then increased by `offset`."""
    return replace(tree, values=tree.values * scale + offset)


def apply_link(model: BinaryModel, link: Link, initial_scores: Floats) -> BinaryModel:
    """Return `model` as a sum that `link` turns into a prediction. Any classes are the codes 0, 1, and so on.

    Tree i of `model` adds to the score at i % len(initial_scores).
    """
    score_count = len(initial_scores)
    check_model_size(class_count=score_count)
    if (link is Link.SOFTMAX) != (score_count > 1):
        raise DamagedModelError("its objective does not match its number of classes")
    class_count = {Link.LOGISTIC: 2, Link.SOFTMAX: score_count}.get(link, 0)
    trees = model.trees
    if score_count == 2:  # the softmax of two scores is the logistic function of their difference
        trees = tuple(tree if index % 2 else transform_values(tree, scale=-1) for index, tree in enumerate(trees))
        initial_scores = np.diff(initial_scores)
    description = replace(
        model.description,
        classes=tuple(range(class_count)),
        has_class_names=not class_count,
        combination=Combination.EXPONENTIAL_OF_SUM if link is Link.LOG else Combination.SUM,
        initial_scores=tuple(initial_scores.tolist()),
    )
    return replace(model, description=description, trees=trees)


def name_classes(model: BinaryModel, classes: Sequence[Any], objective: str) -> BinaryModel:
    """Return `model` with a classifier's `classes`. Raise `Error` if its `objective` does not predict them."""
    if len(classes) != len(model.description.classes):
        raise Error(f"The objective {objective} does not give a probability for each class of the classifier.")
    if all(type(value) is int and value == code for code, value in enumerate(classes)):
        return model
    return replace(model, description=replace(model.description, classes=tuple(classes), has_class_names=True))


def clip_settings(numbers: Mapping[str, float]) -> dict[str, Any]:
    """Return the nearest valid value of each numeric setting in `numbers`, without those that are not finite."""
    settings: dict[str, Any] = {}
    for name, number in numbers.items():
        spec = SETTINGS[name]
        if math.isfinite(number):
            settings[name] = spec.type(min(max(number, spec.min_value), spec.max_value))
    return settings
