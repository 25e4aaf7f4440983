"""The steps of a preprocessing pipeline. Each refers to its column by id, so a rename cannot redirect it."""

from dataclasses import dataclass

from dtviewer.data.condition import Filter
from dtviewer.data.expressions.nodes import Expression
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform

# The header that a column had when it was first read, or a unique name for an added column. It never changes.
ColumnId = str


@dataclass(frozen=True)
class ValueOrder:
    """The order of a category's values. Values that it does not list come last."""

    values: tuple[str, ...]
    is_ordered: bool = True  # for splitting, and not only for display


@dataclass(frozen=True)
class AddColumn:
    """Append an empty column, which cell edits fill."""

    column_id: ColumnId


@dataclass(frozen=True)
class ComputeColumn:
    """Append a column that `expression` computes from other columns, as the table shows them."""

    column_id: ColumnId
    expression: Expression


@dataclass(frozen=True)
class RenameColumn:
    """Give a column a name other than its id."""

    column_id: ColumnId
    name: str


@dataclass(frozen=True)
class RemoveColumn:
    """Drop a column, from the source table and from every later file."""

    column_id: ColumnId


@dataclass(frozen=True)
class SetType:
    """Convert a column to another type than the one that it was read as."""

    column_id: ColumnId
    column_type: ColumnType


@dataclass(frozen=True)
class SetMissingNumbers:
    """Read sentinels, such as -999, as missing values. With no `numbers`, the user has chosen to keep every value."""

    column_id: ColumnId
    numbers: tuple[float, ...]


@dataclass(frozen=True)
class RecodeValues:
    """Merge a categorical column's values into groups, or make some of them missing."""

    column_id: ColumnId
    recoding: Recoding


@dataclass(frozen=True)
class SetOrder:
    """Order a categorical column's values."""

    column_id: ColumnId
    order: ValueOrder


@dataclass(frozen=True)
class TransformColumn:
    """Bin a numeric column, or take its logarithm."""

    column_id: ColumnId
    transform: Transform


@dataclass(frozen=True)
class FilterRows:
    """Keep the rows that meet `condition`, whose `column` is a column id."""

    condition: Filter

    @property
    def column_id(self) -> ColumnId:
        """The id of the column that is tested."""
        return self.condition.column


# Table steps change what the table shows. Model steps change only what a model learns from.
TableStep = (
    AddColumn | ComputeColumn | RenameColumn | RemoveColumn | SetType | SetMissingNumbers | RecodeValues | SetOrder
)
ModelStep = TransformColumn | FilterRows
Step = TableStep | ModelStep
