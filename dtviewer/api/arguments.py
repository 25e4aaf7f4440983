"""Validating the arguments of the public API, and converting them to a document."""

import os
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer import formatting
from dtviewer.data.column_names import resolve_column_name
from dtviewer.data.encoding.column import DisplayNames, format_label
from dtviewer.data.inference.convert import infer_object_dtype
from dtviewer.data.inference.identifiers import find_identifier_columns
from dtviewer.data.inference.roles import MAX_CLASS_CODES
from dtviewer.data.preprocessing.frame_attributes import decode_codebook_attributes, decode_step_attributes
from dtviewer.data.source_table import Roles, SourceTable
from dtviewer.document.document import Document
from dtviewer.document.edits.derivation import derive_columns
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig
from dtviewer.model.settings import CLASS_SETTINGS, ROLE_SETTINGS, SETTINGS

PathLike = str | os.PathLike[str]
ComputedColumns = Mapping[str, str]  # the expression of each new column
Recodings = Mapping[Any, Mapping[Any, Any]]  # by column, the old values of each new label; None is missing
_SAMPLE_ROW_COUNT = 1000


def build_document(
    frame: pd.DataFrame,
    target: str,
    ignore: Iterable[str] | None,
    settings: dict[str, Any],
    *,
    compute: ComputedColumns | None = None,
    recode: Recodings | None = None,
) -> Document:
    """Return the document for the arguments of `fit` or `scores`. Warn of identifier columns that it ignores."""
    check_known_names(settings, SETTINGS, "setting")
    named_frame = stringify_column_names(frame)
    named_frame.index = pd.RangeIndex(len(named_frame))
    spellings: dict[Hashable, str] = dict(zip(frame.columns.tolist(), named_frame.columns.tolist(), strict=True))
    expressions = _parse_computed_columns(compute)
    column_names = [*named_frame.columns, *expressions]

    def resolve_name(name: object) -> str:
        spelling = str(name)
        if isinstance(name, Hashable):
            spelling = spellings.get(name, spelling)
        return resolve_column_name(spelling, column_names)

    roles = {name: resolve_name(settings[name]) for name in ROLE_SETTINGS if settings.get(name) is not None}
    target = resolve_name(target)
    for name, dtype in zip(spellings.values(), named_frame.dtypes.tolist(), strict=True):
        if dtype == np.dtype(object) and (name != target or _is_continuous(named_frame[name])):
            named_frame[name] = infer_object_dtype(named_frame[name])
    if ignore is not None and not isinstance(ignore, Iterable):
        raise Error(f"ignore takes a list of column names, not {ignore!r}.")
    ignored: tuple[str, ...] = ()
    if ignore is not None:
        ignored_names = [ignore] if isinstance(ignore, str) else ignore
        ignored = tuple(map(resolve_name, ignored_names))
    identifier_columns: tuple[str, ...] = ()
    if ignore is None or ignored:  # an empty `ignore` uses every column
        detected_columns = find_identifier_columns(named_frame, target, *roles.values())
        identifier_columns = tuple(name for name in detected_columns if name not in ignored)
    if identifier_columns:
        name_list = formatting.format_names(identifier_columns)
        text = f"Excluded as row identifiers: {name_list}. Pass ignore=[] to use all."
        warnings.warn(text, stacklevel=3)
    display_names = {name: DisplayNames(unit=unit) for name, unit in get_units(frame).items()}
    pipeline = decode_step_attributes(named_frame)
    table = SourceTable("Table", named_frame, codebooks=decode_codebook_attributes(named_frame))
    if expressions or recode is not None:
        groups = [(resolve_name(name), label, members) for name, label, members in _parse_recodings(recode)]
        # The target may not exist yet, so a source column stands in for it.
        source_document = Document(table, ModelConfig(next(iter(column_names)), pipeline=pipeline))
        pipeline = derive_columns(source_document, expressions, groups).pipeline
    config = ModelConfig(target, ignored + identifier_columns, display_names=display_names, pipeline=pipeline)
    config = config.with_changes(**settings | roles | dict.fromkeys(CLASS_SETTINGS))
    document = Document(table, config, inferred_roles=Roles(ignored_columns=identifier_columns))
    return document.with_class_settings(settings.get("positive"), settings.get("costs"))


def _parse_computed_columns(compute: ComputedColumns | None) -> dict[str, str]:
    """Return the argument `compute`, with the spacing that a column's name gets."""
    if compute is None:
        return {}
    if not isinstance(compute, Mapping) or not all(isinstance(text, str) for text in (*compute, *compute.values())):
        raise Error('compute maps names to expressions, as in {"ratio": "amount / value"}.')
    return {" ".join(name.split()): text for name, text in compute.items()}


def _parse_recodings(recode: Recodings | None) -> Iterator[tuple[object, str | None, list[str]]]:
    """Yield the column, the new label and the old labels of each group in the argument `recode`."""
    if recode is None:
        return
    if not isinstance(recode, Mapping) or not all(isinstance(groups, Mapping) for groups in recode.values()):
        raise Error('recode maps columns to their groups, as in {"status": {"bad": ["Late", "Default"]}}.')
    for name, groups in recode.items():
        for label, members in groups.items():
            values = members if isinstance(members, Iterable) and not isinstance(members, str) else [members]
            new_label = None if label is None else format_label(label)
            yield name, new_label, list(map(format_label, values))


def warn_if_binary_regression(document: Document) -> None:
    """Warn the caller of `fit` if the target is numeric and holds only 0 and 1, which usually stand for classes."""
    target = document.config.target
    series = document.table_state.prepare_column(document.pipeline.get_id(target))
    if series.dtype.kind not in "iuf" or not series.iloc[:_SAMPLE_ROW_COUNT].dropna().isin((0, 1)).all():
        return
    if set(series.dropna().unique().tolist()) == {0, 1}:
        remedy = f"pass frame.astype({{{target!r}: 'category'}})"
        if document.is_computed(target):
            remedy = "compute a condition, such as x > 0"
        warnings.warn(
            f"The target {formatting.quote_text(target)} is numeric, so this is a regression, though it holds only "
            f"0 and 1. For classes, {remedy}.",
            stacklevel=3,
        )


def get_units(frame: pd.DataFrame) -> dict[str, str]:
    """Return the units in `frame.attrs`, by column name."""
    units = frame.attrs.get("units")
    if not isinstance(units, Mapping):
        return {}
    return {str(name): str(units[name]) for name in units if name in frame.columns}


def _is_continuous(series: pd.Series) -> bool:
    """Return whether the object `series` holds durations, or floats with too many values to be class codes."""
    inferred_dtype = pd.api.types.infer_dtype(series)
    if inferred_dtype in ("timedelta", "timedelta64"):
        return True
    is_numeric = inferred_dtype in ("floating", "mixed-integer-float")
    return is_numeric and series.nunique() > MAX_CLASS_CODES


def stringify_column_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with its column names as strings. Raise `Error` if two are equal."""
    if not isinstance(frame, pd.DataFrame):
        raise Error(f"Expected a pandas DataFrame, not a {type(frame).__name__}.")
    are_strings = isinstance(frame.columns.dtype, pd.StringDtype) and not frame.columns.hasnans
    names = frame.columns
    if not are_strings:
        names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise Error(f"The table has two columns named “{names[names.duplicated()][0]}”.")
    return frame.set_axis(names, axis="columns")


def convert_array_to_frame(rows: object, names: list[str]) -> pd.DataFrame:
    """Return the array `rows` as a frame with the columns `names`."""
    array = np.asarray(rows)
    if array.ndim != 2 or array.shape[1] != len(names):
        raise Error(f"frame must be a DataFrame or an array of {len(names):,} columns, not of shape {array.shape}.")
    return pd.DataFrame(array, columns=names).infer_objects()


def name_columns_by_position(frame: pd.DataFrame | NDArray[Any], names: list[str]) -> pd.DataFrame:
    """Return `frame` with `names` for its columns, if it has as many and none of those. Otherwise it is unchanged.

    An array becomes a frame with those columns.
    """
    if isinstance(frame, np.ndarray):
        return convert_array_to_frame(frame, names)
    if not isinstance(frame, pd.DataFrame) or len(frame.columns) != len(names):
        return frame
    has_known_name = not set(names).isdisjoint(map(str, frame.columns))
    return frame if has_known_name else frame.set_axis(names, axis="columns")


def check_known_names(names: Iterable[str], known_names: Iterable[str], noun: str) -> None:
    """Raise `Error` if one of `names` is not in `known_names`. `noun` describes them in the message."""
    for name in set(names) - set(known_names):
        raise Error(f"There is no {noun} named {name}. The names are {', '.join(known_names)}.")
