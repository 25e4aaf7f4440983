"""A table whose rows are points of a plane, with the generator that made them if there is one."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Self

import numpy as np

from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.source_table import ColumnType
from dtviewer.data.synthetic import ATTRIBUTE_RANGE, CLASS_LABELS, SampleSpec
from dtviewer.errors import Error
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.decision_boundary import (
    AxisRange,
    DecisionRegion,
    Plane,
    RowSample,
    compute_decision_regions,
)
from dtviewer.model.tree.tree import Tree

MAX_PLANE_ROWS = 2_000
MAX_PLANE_CLASSES = 6
UNSUPPORTED_TABLE_MESSAGE = (
    f"The playground needs up to {MAX_PLANE_CLASSES} classes on two numeric attributes, or a numeric target on one, "
    f"in at most {MAX_PLANE_ROWS:,} rows."
)


def is_plane_dataset(dataset: Dataset) -> bool:
    """Return whether `dataset` is small, and has classes on two numeric attributes or a numeric target on one."""
    expected_attribute_count = 1 if dataset.is_regression else 2
    return (
        len(dataset.attributes) == expected_attribute_count
        and all(column.column_type is ColumnType.NUMBER for column in dataset.attributes)
        and len(dataset.target.labels) <= MAX_PLANE_CLASSES
        and dataset.sample_count <= MAX_PLANE_ROWS
    )


def is_plane_model(model: FittedModel) -> bool:
    """Return whether `model` was grown here, on a dataset that passes `is_plane_dataset`."""
    if model.model_import:
        return False
    return model.training_context is not None and is_plane_dataset(model.training_context.dataset)


@dataclass(frozen=True, eq=False)
class PlaneSample(RowSample):
    """The rows of a plane dataset, on axes that stay fixed while a generated table changes."""

    x_range: AxisRange
    y_range: AxisRange
    generator: SampleSpec | None  # None unless the training rows are exactly its sample

    @classmethod
    def from_dataset(cls, dataset: Dataset, sample_spec: SampleSpec | None) -> Self:
        """Return the plane of `dataset`, whose source table was generated from `sample_spec` unless that is None.

        Raises `Error` unless `is_plane_dataset`.
        """
        if not is_plane_dataset(dataset):
            raise Error(UNSUPPORTED_TABLE_MESSAGE)
        rows = dataset.labelled_rows
        row_sample = RowSample(dataset, rows)
        x_attribute, y_attribute = _get_plane(dataset)
        if sample_spec is None:
            x_range = row_sample.compute_axis_range(x_attribute)
            return cls(dataset, rows, x_range, row_sample.compute_axis_range(y_attribute), None)
        x_range = _extend_range(ATTRIBUTE_RANGE, row_sample, x_attribute)
        y_range = _extend_range(sample_spec.problem.y_range, row_sample, y_attribute)
        return cls(dataset, rows, x_range, y_range, sample_spec if _is_generated(dataset, sample_spec) else None)

    @property
    def plane(self) -> Plane:
        """The attribute on each axis."""
        return _get_plane(self.dataset)

    def compute_regions(self, tree: Tree, applied_splits: Container[int] | None = None) -> list[DecisionRegion]:
        """Return the regions into which `tree` divides the plane, with only `applied_splits` unless that is None."""
        return compute_decision_regions(tree, self, self.plane, {}, applied_splits)

    def compute_axis_range(self, attribute: int | None) -> AxisRange:
        """Return the range of the axis that shows `attribute`, or the target if that is None."""
        return self.x_range if attribute == self.plane.x_axis else self.y_range


def _get_plane(dataset: Dataset) -> Plane:
    return Plane(0, None if dataset.is_regression else 1)


def _extend_range(axis_range: AxisRange, row_sample: RowSample, attribute: int | None) -> AxisRange:
    """Return `axis_range`, extended to the values of `attribute` that lie outside it."""
    values = row_sample.get_values(attribute)
    values = values[np.isfinite(values)]
    return float(values.min(initial=axis_range[0])), float(values.max(initial=axis_range[1]))


def _is_generated(dataset: Dataset, sample_spec: SampleSpec) -> bool:
    """Return whether `dataset` trains on exactly the sample of `sample_spec`, with no edit, filter or weight."""
    values, y = sample_spec.generate_points(sample_spec.row_count)
    return (
        len(dataset.target.labels) == (0 if sample_spec.problem.is_regression else len(CLASS_LABELS))
        and np.array_equal(dataset.values, values)
        and np.array_equal(dataset.y, y)
        and bool((dataset.weights == 1).all())
    )
