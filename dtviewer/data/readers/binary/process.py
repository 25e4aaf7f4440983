"""Reading a binary file in a child process.

The libraries are native code that a damaged file can crash or keep in a loop, and they hold the interpreter lock.
In a process of their own they can be cancelled, and they neither block nor end the window.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dtviewer.data.cells import RawTable
from dtviewer.data.options import BINARY_FORMATS, PARQUET_SUFFIX, READER_PROCESS_FLAG, ReadOptions
from dtviewer.data.readers.binary.raw_table import build_raw_table
from dtviewer.data.readers.binary.readstat import read_readstat_file
from dtviewer.data.readers.decoding import read_file_bytes
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error, to_user_error
from dtviewer.formatting import quote_text
from dtviewer.progress import Progress, map_parallel

_BASE_TIMEOUT_SECONDS = 60
_MIN_BYTES_PER_SECOND = 100_000
_CHILD_CODE = f"from {__name__} import serve_request; serve_request()"


@dataclass(frozen=True)
class ReadRequest:
    """The file to read. `column_types` is None for a new table, and `max_rows` is None for all rows."""

    path: Path
    options: ReadOptions
    column_types: Mapping[str, ColumnType] | None = None
    max_rows: int | None = None


def read_binary_file(request: ReadRequest, progress: Progress) -> RawTable:
    """Return the table that `request` names. Raise Error if the file cannot be read, however the library fails."""
    if not read_file_bytes(request.path, max_bytes=1):
        raise Error("The file is empty.")
    timeout = _BASE_TIMEOUT_SECONDS + request.path.stat().st_size / _MIN_BYTES_PER_SECOND
    output = _run_child_process(pickle.dumps(request), timeout, progress)
    if output is None:
        raise _build_damage_error(request.path)
    result: RawTable | Error = pickle.loads(output)
    if isinstance(result, Error):
        raise result
    return result


def serve_request() -> None:
    """Read a pickled request from standard input, and write its table or its Error to standard output."""
    # The libraries print diagnostics, which must not mix with the result.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        request = pickle.load(sys.stdin.buffer)
        result: RawTable | Error
        try:
            result = load_raw_table(request)
        except (Error, MemoryError, ImportError) as error:
            result = to_user_error(error)
        pickle.dump(result, output, pickle.HIGHEST_PROTOCOL)


def load_raw_table(request: ReadRequest) -> RawTable:
    """Return the table that `request` names, read in the calling process. A damaged file may raise anything."""
    if request.path.suffix.lower() == PARQUET_SUFFIX:
        from dtviewer.data.readers.binary.parquet import read_parquet_file

        table = read_parquet_file(request.path, request.max_rows)
    else:
        table = read_readstat_file(request.path, request.options.encoding, request.max_rows)
    return build_raw_table(table, request.options, request.column_types)


def _run_child_process(request_bytes: bytes, timeout: float, progress: Progress) -> bytes | None:
    """Return the child's output for `request_bytes`, or None if it fails or runs for over `timeout` seconds."""
    arguments = [READER_PROCESS_FLAG] if getattr(sys, "frozen", False) else ["-P", "-c", _CHILD_CODE]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    process = subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get("DTVIEWER_DEBUG") else subprocess.DEVNULL,
        env=environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    try:
        [(output, _)] = map_parallel(lambda data: process.communicate(data, timeout), [request_bytes], progress)
    except subprocess.TimeoutExpired:
        return None
    finally:
        process.kill()
        process.wait()
    return output if process.returncode == 0 else None


def _build_damage_error(path: Path) -> Error:
    format_name = BINARY_FORMATS[path.suffix.lower()]
    return Error(f"{quote_text(path.name)} cannot be read, because it is damaged or is not {format_name}.")
