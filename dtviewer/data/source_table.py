"""A table as it was read, with notes on what was inferred."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, TypeVar

import pandas as pd

from dtviewer.data.codebook import Codebook
from dtviewer.data.options import ReadOptions
from dtviewer.data.synthetic import SampleSpec

Value = TypeVar("Value")


class ColumnType(StrEnum):
    """How the values of a column are interpreted."""

    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    VERBATIM_CATEGORY = "as_typed"  # a category with every spelling kept apart
    MERGED_CATEGORY = "merged"  # a category whose spellings are merged even where letter case looks significant
    DURATION = "duration"  # a number of seconds; 1:30 is hours and minutes
    MINUTE_DURATION = "minutes"  # a duration in which 1:30 is minutes and seconds

    @property
    def is_duration(self) -> bool:
        """Whether the values are durations, which a model treats as numbers."""
        return self in (ColumnType.DURATION, ColumnType.MINUTE_DURATION)

    @property
    def base_type(self) -> "ColumnType":
        """The type that a model treats the column as: a number, a date or a category."""
        if self.is_duration:
            return ColumnType.NUMBER
        return ColumnType.CATEGORY if self in (ColumnType.VERBATIM_CATEGORY, ColumnType.MERGED_CATEGORY) else self


class Role(StrEnum):
    """How a model uses a column."""

    TARGET = "target"
    USED = "used"
    IGNORED = "excluded"
    WEIGHT = "weight"
    GROUP = "group"
    TIME = "time"


@dataclass(frozen=True)
class Roles:
    """The column roles that a file declares, or that were inferred."""

    target: str | None = None
    ignored_columns: tuple[str, ...] = ()
    weight: str | None = None
    group: str | None = None
    alternative_targets: tuple[str, ...] = ()

    def rename_columns(self, rename: Callable[[str], str | None]) -> "Roles":
        """Return the roles with `rename` applied to each column name. A name that it maps to None is dropped."""

        def rename_all(names: tuple[str, ...]) -> tuple[str, ...]:
            new_names = map(rename, names)
            return tuple(filter(None, new_names))

        return Roles(
            target=self.target and rename(self.target),
            ignored_columns=rename_all(self.ignored_columns),
            weight=self.weight and rename(self.weight),
            group=self.group and rename(self.group),
            alternative_targets=rename_all(self.alternative_targets),
        )


@dataclass(frozen=True)
class ImportNoteAction:
    """An action that overrides an inference: reread with `options`, retype columns, or open the import dialog."""

    label: str
    options: ReadOptions | None = None
    column_types: Mapping[str, ColumnType] = field(default_factory=dict)


@dataclass(frozen=True)
class ImportNote:
    """Something that was inferred, skipped or merged. `column` is set when it concerns one column's type."""

    text: str
    action: ImportNoteAction | None = None
    column: str | None = None
    is_about_target: bool = False  # it is of no interest once the column is not the target
    is_problem: bool = False
    is_warning: bool = False  # rows were skipped or altered, or may mislead, so the user must see it


class RawLines(NamedTuple):
    """A file's rows as they were written, where each is one line of ordinary CSV with every column."""

    data: memoryview
    texts: list[str]  # every cell that is not a plain number


@dataclass(frozen=True, eq=False)
class SourceTable:
    """The source of a document. Its columns are labelled by their ids, and preprocessing never changes it."""

    name: str
    frame: pd.DataFrame
    # The cells, as categories, of each column whose spelling in the file `frame` does not keep.
    verbatim_columns: Mapping[str, pd.Series] = field(default_factory=dict)
    import_notes: tuple[ImportNote, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    source: Path | str | None = None  # a file, or pasted text
    sheet_names: tuple[str, ...] = ()
    delimiter: str = ""  # if it was delimited text
    raw_lines: RawLines | None = None  # of a second file
    column_formats: Mapping[str, ReadOptions] = field(default_factory=dict)  # decimal mark or date order, by column
    declared_roles: Roles = Roles()
    display_names: Mapping[str, str] = field(default_factory=dict)  # display names that the file gives
    units: Mapping[str, str] = field(default_factory=dict)  # that its numbers were written with
    codebooks: Mapping[str, Codebook] = field(default_factory=dict)  # the labels and missing codes that were applied
    sample_spec: SampleSpec | None = None  # what the playground generated it from

    @property
    def path(self) -> Path | None:
        """The file that the table was read from, or None if it has none."""
        return self.source if isinstance(self.source, Path) else None

    def get_column_format(self, column: str) -> ReadOptions:
        """Return the options that `column` was read with."""
        return self.column_formats.get(column, self.options)

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark of the table's numbers, or None if they show none or several."""
        if self.options.decimal:
            return self.options.decimal
        marks = {options.decimal for options in self.column_formats.values() if options.decimal}
        return marks.pop() if len(marks) == 1 else None

    def relabel_columns(self, new_labels: Mapping[str, str]) -> "SourceTable":
        """Return the table with each column label that is a key of `new_labels` replaced by its value."""

        def relabel(label: str) -> str:
            return new_labels.get(label, label)

        def relabel_keys(mapping: Mapping[str, Value]) -> dict[str, Value]:
            return {relabel(label): value for label, value in mapping.items()}

        notes = []
        for note in self.import_notes:
            action = note.action and replace(note.action, column_types=relabel_keys(note.action.column_types))
            notes.append(replace(note, action=action, column=note.column and relabel(note.column)))
        return replace(
            self,
            frame=self.frame.rename(columns=relabel),
            verbatim_columns=relabel_keys(self.verbatim_columns),
            import_notes=tuple(notes),
            column_formats=relabel_keys(self.column_formats),
            declared_roles=self.declared_roles.rename_columns(relabel),
            display_names=relabel_keys(self.display_names),
            units=relabel_keys(self.units),
            codebooks=relabel_keys(self.codebooks),
        )
