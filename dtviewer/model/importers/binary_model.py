"""An estimator as scikit-learn, LightGBM and XGBoost store it: binary trees that test numbered features."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.model.importers.features import Feature, ValueFunction
from dtviewer.model.importers.imported_model import ImportedModel

NO_CHILD = -1


class CodeSplit(NamedTuple):
    """A test of whether a feature's value, truncated to an integer, is among `codes`."""

    codes: frozenset[int]
    codes_go_left: bool  # every other value but NaN takes the other branch


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryTree:
    """One tree, as arrays by node. The root is node 0, and nodes that it does not reach are ignored.

    A reader only ensures that the arrays are one-dimensional numbers. `restate_model` checks their lengths and indices.
    """

    left_children: Ints  # NO_CHILD at a leaf
    right_children: Ints
    feature_indices: Ints
    thresholds: Floats  # a value goes left if it is at most this
    missing_goes_left: Mask
    code_splits: Mapping[int, CodeSplit] = field(default_factory=dict)  # by node, in place of its threshold
    weights: Floats  # this and the rest are as in `ImportedTree`
    values: Floats
    variances: Floats | None = None
    vote_weight: float = 1.0


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryModel:
    """An estimator before its splits are restated on the user's columns."""

    # All that is known but the trees, so `trees` is empty. Its `columns` are the estimator's direct inputs.
    description: ImportedModel
    features: tuple[Feature, ...]  # what the trees test, as functions of those columns
    trees: tuple[BinaryTree, ...]
    # What the library does to a feature's value before it compares it, besides `rounds_to_float32`. It never decreases.
    prepare_values: ValueFunction | None = None
