"""The largest input that dtviewer accepts."""

from dtviewer import memory
from dtviewer.errors import Error

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise Error if the table exceeds `MAX_COLUMNS` or `MAX_CELLS`."""
    if column_count > MAX_COLUMNS:
        raise Error(f"The table has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if row_count * column_count > MAX_CELLS:
        raise Error(
            f"The table has {row_count:,} rows or more of {column_count:,} columns, "
            f"and the limit is {MAX_CELLS:,} cells."
        )


def check_byte_count(byte_count: int, description: str = "The file") -> None:
    """Raise Error if `byte_count` exceeds `MAX_BYTES`, or twice that count does not fit in memory."""
    if byte_count > MAX_BYTES:
        raise Error(f"{description} holds {byte_count:,} bytes, and the limit is {MAX_BYTES / 1e9:g} GB.")
    memory.require_available(2 * byte_count, description, lambda _: "Close other programs, or use a smaller table.")


def check_table_memory(row_count: int, column_count: int, bytes_per_cell: int) -> None:
    """Raise Error if a table of this size does not fit in the available memory."""
    memory.require_available(
        row_count * column_count * bytes_per_cell,
        "Reading this table",
        memory.create_advice_formatter(row_count, "rows"),
    )
