"""A pipeline fitted to a training table, which prepares new rows for the model."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Mask
from dtviewer.data.expressions.array_backend import evaluate_expression
from dtviewer.data.expressions.nodes import collect_references
from dtviewer.data.inference.convert import convert_series, get_column_type, infer_object_dtype
from dtviewer.data.inference.sentinels import mask_numbers
from dtviewer.data.preprocessing.filtering import FittedFilter, combine_masks, combine_training_masks, fit_filters
from dtviewer.data.preprocessing.frame_attributes import list_recoded_columns
from dtviewer.data.preprocessing.headers import list_header_maps, match_headers
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Maps new rows to the training table's column names, and gives them its sentinels, groups and computed columns.

    It filters them alike too. Types, bins and logarithms are applied by each `Column`, when it encodes the values.
    """

    pipeline: Pipeline
    column_names: Sequence[str]  # of the training table, in order
    filters: Sequence[FittedFilter]  # those that apply to the training table

    @classmethod
    def fit(cls, frame: pd.DataFrame, pipeline: Pipeline) -> "Preprocessor":
        """Fit `pipeline` to `frame`, which is the output of its table steps."""
        return cls(pipeline, frame.columns.tolist(), fit_filters(frame, pipeline))

    @cached_property
    def training_mask(self) -> Mask | None:
        """Which rows of the training table pass the filters, or None if no filter applies."""
        return combine_training_masks(self.filters)

    @cached_property
    def _columns(self) -> dict[ColumnId, str]:
        """The training table's column names by id."""
        return {self.pipeline.get_id(name): name for name in self.column_names}

    def list_known_headers(self) -> list[tuple[str, str | None]]:
        """Return each header that new rows may have, with its column's name, or None for a removed column.

        A header is listed once for each column that it can stand for.
        """
        header_maps = list_header_maps(self._columns, self.pipeline)
        pairs = [
            (header, self._columns.get(column_id))
            for header_map in header_maps
            for header, column_id in header_map.items()
        ]
        return list(dict.fromkeys(pairs))

    def match_columns(self, headers: Sequence[str]) -> dict[str, str]:
        """Return the training table's column name for each of `headers` that stands for one of its columns."""
        matches = match_headers(headers, self._columns, self.pipeline)
        return {header: self._columns[column_id] for header, column_id in matches.items() if column_id in self._columns}

    def select_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the columns of the new rows `frame` that the training table has, under its names.

        A computed column is added if `frame` has valid inputs for it. See `require_inputs` for those that are not.
        """
        names = self.match_columns(frame.columns.tolist())
        recoded_names = {names.get(header) for header in list_recoded_columns(frame)}
        if len(names) < len(frame.columns):
            frame = frame[[header for header in frame.columns if header in names]]
        new_names = [names[header] for header in frame.columns]
        if new_names != frame.columns.tolist():
            frame = frame.set_axis(new_names, axis="columns")
        for column_id in self.pipeline.states:
            name = self._columns.get(column_id)
            if name is not None and name in frame and self._needs_conversion(name):
                frame = frame.copy(deep=False)
                frame[name] = self._convert_column(frame[name], has_new_labels=name in recoded_names)
        return self._add_computed_columns(frame)

    def require_inputs(self, frame: pd.DataFrame, names: Iterable[str]) -> None:
        """Raise Error, with the cause, if `select_columns` could not add one of the computed columns among `names`."""
        for name in names:
            column_id = self.pipeline.get_id(name)
            if name in frame or column_id not in self.pipeline.expressions:
                continue
            if absent_names := [other for other in self.pipeline.list_source_inputs(name) if other not in frame]:
                raise Error(
                    f"The table has no column named {format_names(absent_names)}, "
                    f"which {quote_text(name)} is computed from."
                )
            required_ids = {column_id, *self.pipeline.list_inputs([column_id])}
            for computed_id in self.pipeline.expressions:
                if computed_id in required_ids and self.pipeline.get_name(computed_id) not in frame:
                    self._compute_column(frame, computed_id)

    def create_typed_row(self, texts: Mapping[str, str]) -> pd.DataFrame:
        """Return one prepared row from `texts` by column name, which are as the table shows them. "" is missing.

        Raise Error if the input of a computed column is invalid.
        """
        cells = {}
        for name, text in texts.items():
            cells[name] = self._convert_column(pd.Series([text or None], dtype="str", name=name), has_new_labels=True)
        row = self._add_computed_columns(pd.DataFrame(cells, pd.RangeIndex(1)))
        computed_names = map(self.pipeline.get_name, self.pipeline.expressions)
        self.require_inputs(
            row, [name for name in computed_names if set(self.pipeline.list_source_inputs(name)) <= set(texts)]
        )
        return row

    def recompute_dependents(self, frame: pd.DataFrame, name: str) -> pd.DataFrame:
        """Return the prepared `frame` with each column that is computed from the column `name` computed again."""
        frame = frame.copy(deep=False)
        for column_id in self.pipeline.list_dependents([self.pipeline.get_id(name)]):
            frame[self.pipeline.get_name(column_id)] = self._compute_column(frame, column_id)
        return frame

    def _add_computed_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return `frame` with each computed column whose inputs it has, in place of any values of its own."""
        for column_id, expression in self.pipeline.expressions.items():
            name = self.pipeline.get_name(column_id)
            if all(self.pipeline.get_name(input_id) in frame for input_id in collect_references(expression)):
                frame = frame.drop(columns=name, errors="ignore")
                with suppress(Error):  # the inputs of a column that the model does not use may hold anything
                    frame[name] = self._compute_column(frame, column_id)
        return frame

    def _compute_column(self, frame: pd.DataFrame, column_id: ColumnId) -> pd.Series:
        """Return the computed column `column_id`. Raise Error if one of its inputs in `frame` has invalid values."""
        expression = self.pipeline.expressions[column_id]
        inputs = {input_id: frame[self.pipeline.get_name(input_id)] for input_id in collect_references(expression)}
        series = evaluate_expression(expression, inputs, frame.index, is_strict=True)
        return self._convert_column(series.rename(self.pipeline.get_name(column_id)))

    def _convert_column(self, series: pd.Series, *, has_new_labels: bool = False) -> pd.Series:
        """Return new values for the column named `series.name`: recoded, or with sentinels missing and m:ss parsed.

        `has_new_labels` is as for `Recoding.recode_series`.
        """
        name = str(series.name)
        if not self._needs_conversion(name):
            return series
        state = self.pipeline.get_state(self.pipeline.get_id(name))
        if state.recoding:
            return state.recoding.recode_series(series, has_new_labels=has_new_labels)
        series = infer_object_dtype(series)
        if get_column_type(series) is ColumnType.CATEGORY:
            with suppress(Error):  # encoding reports invalid values, if the model uses the column
                series = convert_series(series, state.column_type or ColumnType.NUMBER)
        return mask_numbers(series, state.active_missing_numbers)

    def _needs_conversion(self, name: str) -> bool:
        """Return whether the column `name` has a step that its `Column` does not apply."""
        state = self.pipeline.get_state(self.pipeline.get_id(name))
        return bool(state.active_missing_numbers or state.recoding) or state.column_type is ColumnType.MINUTE_DURATION

    def compute_filter_mask(self, frame: pd.DataFrame) -> Mask:
        """Return which rows of `frame` pass the filters whose columns it has, shape (row_count,)."""
        masks = [fitted.compute_mask(frame) for fitted in self.filters if fitted.column.name in frame]
        mask = combine_masks(masks)
        return np.ones(len(frame), bool) if mask is None else mask
