"""Writing a file so that an error or a killed process leaves the previous content intact."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from platform import system
from typing import BinaryIO

from dtviewer.errors import Error, FileChangedError

FileSignature = tuple[int, int, int]  # differs after any write to a file


def get_file_signature(path: Path) -> FileSignature | None:
    """Return the modification time, size and inode of `path`, or None if it cannot be accessed."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def resolve_path(path: Path) -> Path:
    """Return the real path. Unlike `Path.resolve`, this leaves a symlink loop for the next operation to report."""
    return Path(os.path.realpath(path))


@contextmanager
def write_atomically(path: Path, expected_signature: FileSignature | None = None) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` once it is complete and on the disk.

    With `expected_signature`, a file with any other signature is left unchanged.
    """
    if "\0" in str(path):
        raise Error("A file's name cannot hold a null character.")
    target = resolve_path(path)
    temporary_path = target.parent / f".dtviewer-{secrets.token_hex(4)}.part"
    try:
        exists = _check_replaceable(target, expected_signature)
        with temporary_path.open("xb") as stream:
            if exists:
                shutil.copymode(target, temporary_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _check_replaceable(target, expected_signature)
        temporary_path.replace(target)
    except OSError as error:
        raise Error(f"Could not write {path.name}. {_describe_write_error(error, target)}.") from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _describe_write_error(error: OSError, target: Path) -> str:
    """Return the reason to show for `error`, which was raised while writing `target`."""
    if isinstance(error, FileNotFoundError) and not get_file_signature(target.parent):
        return "Its directory does not exist"
    if system() == "Windows" and isinstance(error, PermissionError) and error.errno and get_file_signature(target):
        return "It may be open in another program. Close it there, or choose another name"
    return error.strerror or str(error)


def _check_replaceable(target: Path, expected_signature: FileSignature | None) -> bool:
    """Return whether `target` exists. Raise an error if it must not be replaced."""
    try:
        target.stat()
    except FileNotFoundError:
        return False
    if not target.is_file():
        reason = "It is a directory" if target.is_dir() else "It is not a regular file"
        raise OSError(0, reason)
    if not os.access(target, os.W_OK):
        raise PermissionError(0, "The file is read-only")
    if expected_signature not in (None, get_file_signature(target)):
        raise FileChangedError(f"{target.name} has changed on disk since it was opened or saved here.")
    return True


def check_not_source_file(path: Path, *sources: Path | None) -> None:
    """Raise `Error` if `path` is the same file as one of `sources`."""
    for source in sources:
        if source and get_file_signature(source) and get_file_signature(path) and path.samefile(source):
            raise Error(f"{path.name} is one of the files being read, and is never written to. Choose another name.")
