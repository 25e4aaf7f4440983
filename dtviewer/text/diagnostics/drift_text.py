"""Text for the differences between a test table and the training table."""

from dataclasses import replace

from dtviewer.formatting import (
    format_count,
    format_leaf_count,
    format_list,
    format_names,
    quote_text,
)
from dtviewer.model.evaluation.drift import Drift, SkippedFilter, UnitMismatch, UnseenCategories
from dtviewer.model.evaluation.segments import SegmentComparison
from dtviewer.text.labels.plain_language import format_rounded_value


def describe_drift(drift: Drift) -> str:
    """Return a note on how one column differs from training."""
    column = drift.column
    name = quote_text(column.name)
    if isinstance(drift, UnseenCategories):
        subject = format_count(drift.row_count, "row has", "rows have")
        return (
            f"{subject} a {name} that was not in the training rows: {format_names(drift.values)}. "
            f"The training categories are {format_names(column.labels)}."
        )
    if isinstance(drift, SkippedFilter):
        return f"There is no column {name}, so its filter was not applied to these rows."
    if isinstance(drift, UnitMismatch):
        training_unit = column.display_names.unit
        return f"{name} is in {drift.unit} here, but was in {training_unit} in training. Nothing was converted."
    source_column = replace(column, transform=None)  # the medians are not logarithms
    return (
        f"{name} is typically {format_rounded_value(source_column, drift.median)} here, "
        f"but was {format_rounded_value(source_column, drift.training_median)} in training, "
        "and nearly all its values are outside the usual range. Check its unit."
    )


def describe_segment_shift(comparison: SegmentComparison, *, is_regression: bool) -> str:
    """Return a note that lists the leaves whose mean or rate differs from training, or "" if none does."""
    nodes = comparison.training.nodes[comparison.has_shifted].tolist()
    if not nodes:
        return ""
    noun = "nodes" if len(nodes) > 1 else "node"
    node_list = format_list([f"{node:,}" for node in nodes])
    statistic = "mean" if is_regression else "rate"
    total = format_leaf_count(len(comparison.has_shifted))
    return f"The {statistic} differs significantly from training in {len(nodes):,} of {total}: {noun} {node_list}."
