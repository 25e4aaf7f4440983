"""SPSS, Stata and SAS files, through pyreadstat."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells, format_cell
from dtviewer.data.codebook import MAX_BOUND, Codebook
from dtviewer.data.options import CATALOG_SUFFIX
from dtviewer.data.readers.binary import time_formats
from dtviewer.data.readers.binary.stored_table import (
    Measure,
    StoredColumn,
    StoredTable,
    TimeConverter,
    check_stored_size,
    widen_singles,
)
from dtviewer.data.source_table import ImportNote
from dtviewer.errors import AmbiguousFormatError
from dtviewer.formatting import format_names, quote_text

_MEASURES = {"nominal": Measure.NOMINAL, "ordinal": Measure.ORDINAL, "scale": Measure.SCALE}
_ICONV_NAMES = {"mac_roman": "macintosh", "latin-1": "latin1"}  # where they differ from Python's
_ENCODING_ERROR = re.compile(r"encoding|character set", re.IGNORECASE)
_XPORT_RECORD_BYTES = 80
_SAV_WEIGHT_INDEX_BYTES = slice(76, 80)
_DEFAULT_CATALOG_STEM = "formats"
_SAS_BUILT_IN_FORMAT = re.compile(
    r"\$?(|BEST[DX]?|BINARY|CHAR|COMMAX?|D|DOLLARX?|E|EUROX?|F|FRACT|HEX|NEGPAREN|NL\w+|NUMX|OCTAL|PERCENTN?|PVALUE"
    r"|QUOTE|ROMAN|SSN|UPCASE|VARYING|WORDS|YEN|Z)"
)


def read_readstat_file(path: Path, encoding: str | None, max_rows: int | None) -> StoredTable:
    """Return the first `max_rows` rows of the file at `path`, or all if None. `encoding` overrides the file's own."""
    import pyreadstat

    iconv_encoding = encoding and _ICONV_NAMES.get(encoding, encoding)
    try:
        return _read_table(path, iconv_encoding, max_rows)
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if not isinstance(error, UnicodeError) and not _ENCODING_ERROR.search(str(error)):
            raise
        encoding_name = f"the {encoding} encoding" if encoding else "the expected encoding"
        message = f"{quote_text(path.name)} is damaged, or its text is not in {encoding_name}."
        raise AmbiguousFormatError(message, "encoding") from None


def _read_table(path: Path, encoding: str | None, max_rows: int | None) -> StoredTable:
    """Return the table in `path`, whose suffix selects the format."""
    import pyreadstat

    suffix = path.suffix.lower()
    notes = []
    if suffix == ".dta":
        frame, metadata = _read_frame(pyreadstat.read_dta, path, max_rows, encoding=encoding, user_missing=True)
        return StoredTable(_build_columns(frame, metadata, time_formats.find_stata_converter), [])
    if suffix == ".por":
        frame, metadata = _read_frame(pyreadstat.read_por, path, max_rows)
        return StoredTable(_build_columns(frame, metadata, time_formats.find_spss_converter), [])
    if suffix in (".sav", ".zsav"):
        frame, metadata = _read_frame(pyreadstat.read_sav, path, max_rows, encoding=encoding, user_missing=True)
        if _has_spss_weight(path):
            text = "The file is weighted in SPSS. To weight the rows here too, give that column the Weight role."
            notes.append(ImportNote(text, is_warning=True))
        return StoredTable(_build_columns(frame, metadata, time_formats.find_spss_converter), notes)
    if suffix == ".xpt":
        # The format has no row count, so the library reads a truncated file without an error.
        if path.stat().st_size % _XPORT_RECORD_BYTES:
            raise ValueError(f"the file size is not a multiple of {_XPORT_RECORD_BYTES} bytes")
        frame, metadata = _read_frame(pyreadstat.read_xport, path, max_rows, encoding=encoding)
    else:
        frame, metadata = _read_frame(pyreadstat.read_sas7bdat, path, max_rows, encoding=encoding, user_missing=True)
    columns = _build_columns(frame, metadata, time_formats.find_sas_converter)
    return _apply_catalog(columns, metadata.original_variable_types, path, encoding)


def _read_frame(
    read: Callable[..., Any], path: Path, max_rows: int | None, **arguments: object
) -> tuple[pd.DataFrame, Any]:
    """Return the frame and the metadata that the pyreadstat function `read` gives, if they are within the limits."""
    # A file object works for any path, whatever the system's encoding of file names.
    with path.open("rb") as file:
        _, metadata = read(file, metadataonly=True, disable_datetime_conversion=True, **arguments)
        check_stored_size(metadata.number_rows or 0, len(metadata.column_names))
        file.seek(0)
        frame, metadata = read(file, row_limit=max_rows or 0, disable_datetime_conversion=True, **arguments)
    check_stored_size(*frame.shape)  # some formats have no row count in their metadata
    return frame, metadata


def _has_spss_weight(path: Path) -> bool:
    """Return whether the header of the .sav file at `path` names a weight variable, which pyreadstat omits."""
    with path.open("rb") as file:
        header = file.read(_SAV_WEIGHT_INDEX_BYTES.stop)
    return any(header[_SAV_WEIGHT_INDEX_BYTES])


def _build_columns(
    frame: pd.DataFrame, metadata: Any, find_converter: Callable[[str], TimeConverter | None]
) -> list[StoredColumn]:
    """Return the columns of `frame` with their `metadata`. `find_converter` takes a display format."""
    columns = []
    for name in metadata.column_names:
        series = frame[name]
        storage_type = metadata.readstat_variable_types[name]
        tags = sorted(metadata.missing_user_values.get(name, ()))
        convert_times = None
        values: Any
        if storage_type == "string":
            values = Cells.from_series(series).strip_whitespace()
        else:
            untagged_series = series.mask(series.isin(tags)) if tags else series
            values = untagged_series.to_numpy(np.float64, na_value=np.nan)
            convert_times = find_converter(metadata.original_variable_types[name] or "")
            if storage_type == "float" and convert_times is None:
                values = widen_singles(values)
        column = StoredColumn(
            name=name or "",
            values=values,
            title=metadata.column_names_to_labels.get(name) or "",
            measure=_MEASURES.get(metadata.variable_measure.get(name), Measure.UNKNOWN),
            labels=_format_labels(metadata.variable_value_labels.get(name, {})),
            missing=_build_missing_codebook(metadata.missing_ranges.get(name, [])),
            missing_tags=tuple(f".{tag}" for tag in tags),
            convert_times=convert_times,
        )
        columns.append(column)
    return columns


def _format_labels(labels: Mapping[Any, str]) -> dict[str, str]:
    """Return `labels` by the text of each code, without blank codes and blank labels."""
    texts = {format_cell(code).strip(): label.strip() for code, label in labels.items()}
    return {code: label for code, label in texts.items() if code and label}


def _build_missing_codebook(ranges: list[dict[str, Any]]) -> Codebook:
    """Return the codebook for pyreadstat's `ranges`, in which a single code has equal bounds."""
    codes = []
    finite_ranges = []
    for bounds in ranges:
        if bounds["lo"] == bounds["hi"]:
            codes.append(format_cell(bounds["lo"]).strip())
        elif not isinstance(bounds["lo"], str):
            # LOWEST and HIGHEST are infinite, or NaN where they equal the system's missing value.
            low = float(np.fmax(bounds["lo"], -MAX_BOUND))
            high = float(np.fmin(bounds["hi"], MAX_BOUND))
            finite_ranges.append((low, high))
    return Codebook(missing_codes=tuple(filter(None, codes)), missing_ranges=tuple(finite_ranges))


def _apply_catalog(
    columns: list[StoredColumn], display_formats: Mapping[str, str | None], path: Path, encoding: str | None
) -> StoredTable:
    """Return the SAS `columns` with the value labels in the catalog beside `path`, and a note on any that it lacks."""
    import pyreadstat

    custom_formats = {}
    for column in columns:
        format_name = time_formats.get_format_name(display_formats.get(column.name) or "")
        if column.convert_times is None and not _SAS_BUILT_IN_FORMAT.fullmatch(format_name):
            custom_formats[column.name] = format_name
    if not custom_formats:
        return StoredTable(columns, [])
    notes = []
    labels_by_format = {}
    if catalog_path := _find_catalog(path):
        try:
            with catalog_path.open("rb") as file:
                _, catalog = pyreadstat.read_sas7bcat(file, encoding=encoding)
            labels_by_format = {
                time_formats.get_format_name(name): labels for name, labels in catalog.value_labels.items()
            }
        except (OSError, UnicodeError, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
            notes.append(ImportNote(f"The catalog {quote_text(catalog_path.name)} cannot be read.", is_warning=True))
    if unlabelled_names := [name for name, key in custom_formats.items() if key not in labels_by_format]:
        text = (
            f"Codes are shown in {format_names(unlabelled_names)}, because their SAS formats were not found "
            f"in a {CATALOG_SUFFIX} file with the table's name or the name {quote_text(_DEFAULT_CATALOG_STEM)}."
        )
        notes.append(ImportNote(text))
    labelled_columns = []
    for column in columns:
        labels = labels_by_format.get(custom_formats.get(column.name, ""), {})
        labelled_columns.append(replace(column, labels=_format_labels(labels)))
    return StoredTable(labelled_columns, notes)


def _find_catalog(path: Path) -> Path | None:
    """Return the catalog beside `path` that has its stem or SAS's default one, in any letter case, or None."""
    catalogs = [sibling for sibling in path.parent.glob("*") if sibling.suffix.lower() == CATALOG_SUFFIX]
    paths_by_stem = {catalog.stem.lower(): catalog for catalog in catalogs if catalog.is_file()}
    return paths_by_stem.get(path.stem.lower()) or paths_by_stem.get(_DEFAULT_CATALOG_STEM)
