"""The text of the distribution chart: its title, and the label of each bin."""

import math
from typing import NamedTuple

from dtviewer.data.encoding.column import Column
from dtviewer.data.source_table import ColumnType
from dtviewer.formatting import capitalize_first_letter, elide_middle, quote_text
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.distribution import BinType, DistributionBin
from dtviewer.model.kernels.codes import THRESHOLD
from dtviewer.model.tree.split import Split
from dtviewer.text.labels.condition_text import format_branch_label
from dtviewer.text.labels.plain_language import format_exact_quantity, format_plain_branch_label
from dtviewer.text.labels.rate_name import format_rate_name, get_event_class


class BinLabel(NamedTuple):
    """The texts that name one bin."""

    text: str
    short_text: str  # for a narrow chart: of an interval, only its upper bound


def format_distribution_title(model: FittedModel, column: Column) -> str:
    """Return the title of the chart of the target of `model` by `column`."""
    if model.is_regression or get_event_class(model) is not None:
        quantity = format_rate_name(model)
    else:
        quantity = capitalize_first_letter(elide_middle(model.target.display_name))
    return f"{quantity} by {elide_middle(column.display_name)}"


def format_bin_label(column: Column, value_bin: DistributionBin, *, use_plain_language: bool) -> BinLabel:
    """Return the label of `value_bin` of `column`. A bound reads as a threshold does in the tree."""
    minimum, maximum = value_bin.value_range
    if value_bin.bin_type is BinType.MISSING:
        text = "(missing)" if "missing" in column.labels else "missing"
    elif value_bin.bin_type is BinType.OTHER:
        text = f"other ({value_bin.category_count:,})"
    elif value_bin.bin_type is BinType.VALUE:
        text = format_column_value(column, minimum)
    elif column.is_categorical or value_bin.bounds == (-math.inf, math.inf):
        text = f"{format_column_value(column, minimum)} to {format_column_value(column, maximum)}"
    else:
        return _format_interval_label(column, value_bin.bounds, use_plain_language=use_plain_language)
    return BinLabel(text, short_text=text)


def format_column_value(column: Column, value: float) -> str:
    """Return the encoded `value` with its unit. A blank category is quoted."""
    text = column.format_display_value(value)
    if not column.is_categorical and column.input_type is ColumnType.NUMBER:
        return format_exact_quantity(column, value)
    return text if text.strip() else quote_text(text)


def _format_interval_label(column: Column, bounds: tuple[float, float], *, use_plain_language: bool) -> BinLabel:
    """Return the label of the interval `bounds`, of which at least one is finite."""
    lower, upper = bounds
    format_branch = format_plain_branch_label if use_plain_language else format_branch_label
    if upper == math.inf:
        text = format_branch(_create_split(column, lower), 1)
        return BinLabel(text, short_text=text)
    short_text = format_branch(_create_split(column, upper), 0)
    if lower == -math.inf:
        return BinLabel(short_text, short_text)
    split = _create_split(column, lower, upper)
    if use_plain_language and (column.column_type is ColumnType.DATE or column.integer_range):
        return BinLabel(format_plain_branch_label(split, 1), short_text)
    # The first and the last bin show which bound is included.
    return BinLabel(f"{format_column_value(column, lower)} to {format_column_value(column, upper)}", short_text)


def _create_split(column: Column, *thresholds: float) -> Split:
    """Return a split of `column` at `thresholds`, for its labels only."""
    return Split(column, attribute=0, split_type=THRESHOLD, thresholds=thresholds)
