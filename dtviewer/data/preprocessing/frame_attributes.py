"""Carrying the steps and the codebooks that new rows need from `read_table` to `fit`, in a frame's `attrs`."""

from dataclasses import asdict
from typing import Any

import msgspec
import pandas as pd

from dtviewer.data.codebook import Codebook
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import SetMissingNumbers, SetType, Step
from dtviewer.data.source_table import ColumnType, SourceTable

_MISSING_NUMBERS_KEY = "missing_numbers"
_MINUTE_DURATIONS_KEY = "minute_durations"
_CODEBOOKS_KEY = "codebooks"
_RECODED_COLUMNS_KEY = "recoded_columns"


def encode_step_attributes(pipeline: Pipeline) -> dict[str, Any]:
    """Return the `attrs` for a frame that `pipeline` has prepared. Its values are plain, as pandas may store them."""
    states = pipeline.states.values()
    attributes = {
        _MISSING_NUMBERS_KEY: {
            state.name: list(state.active_missing_numbers) for state in states if state.active_missing_numbers
        },
        _MINUTE_DURATIONS_KEY: [state.name for state in states if state.column_type is ColumnType.MINUTE_DURATION],
        _RECODED_COLUMNS_KEY: [state.name for state in states if state.recoding],
    }
    return {key: value for key, value in attributes.items() if value}


def encode_codebook_attributes(table: SourceTable, pipeline: Pipeline) -> dict[str, Any]:
    """Return the `attrs` that hold the codebooks of `table`, under the names that `pipeline` gives its columns."""
    codebooks = {
        pipeline.get_name(column_id): asdict(codebook)
        for column_id, codebook in table.codebooks.items()
        if not pipeline.get_state(column_id).recoding  # the frame no longer has the labels of those codes
    }
    return {_CODEBOOKS_KEY: codebooks} if codebooks else {}


def decode_codebook_attributes(frame: pd.DataFrame) -> dict[str, Codebook]:
    """Return the codebooks in `frame.attrs`, for those of its columns that still have a fitting dtype."""
    codebooks = {
        name: msgspec.convert(fields, Codebook) for name, fields in frame.attrs.get(_CODEBOOKS_KEY, {}).items()
    }
    return {
        name: codebook
        for name, codebook in codebooks.items()
        if name in frame and not (codebook.labels and frame[name].dtype.kind in "iuf")
    }


def list_recoded_columns(frame: pd.DataFrame) -> list[str]:
    """Return the names of the columns of `frame` that a pipeline has already recoded."""
    return list(frame.attrs.get(_RECODED_COLUMNS_KEY, ()))


def decode_step_attributes(frame: pd.DataFrame) -> Pipeline:
    """Return the steps in `frame.attrs`, for those of its columns that still have a fitting dtype."""
    steps: list[Step] = []
    for name in frame.attrs.get(_MINUTE_DURATIONS_KEY, ()):
        if name in frame and frame[name].dtype.kind == "m":
            steps.append(SetType(name, ColumnType.MINUTE_DURATION))
    for name, numbers in frame.attrs.get(_MISSING_NUMBERS_KEY, {}).items():
        if name in frame and frame[name].dtype.kind in "iuf":
            steps.append(SetMissingNumbers(name, tuple(numbers)))
    return Pipeline(tuple(steps))
