"""Reading a file's bytes, and converting them to UTF-8."""

import codecs
import re
import stat
from pathlib import Path

from dtviewer.data.limits import check_byte_count
from dtviewer.data.source_table import ImportNote, ImportNoteAction
from dtviewer.errors import AmbiguousFormatError, Error
from dtviewer.formatting import quote_text

_ASCII_SAMPLE_BYTES = 1 << 16
_CONTEXT_BYTES_BEFORE = 20
_CONTEXT_BYTES_AFTER = 40
_NON_ASCII_BYTE = re.compile(rb"[\x80-\xff]")


def read_file_bytes(path: Path, max_bytes: int | None = None) -> bytes:
    """Return the first `max_bytes` bytes of the file at `path`, or all of them if None."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            file_type = "a directory" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
            raise Error(f"{quote_text(path.name or path)} is {file_type}, not a file.")
        check_byte_count(status.st_size)
        with path.open("rb") as file:
            return file.read(max_bytes)
    except (FileNotFoundError, ValueError):
        raise Error(f"There is no file “{path}”.") from None
    except OSError as error:
        raise Error(f"{quote_text(path.name)} cannot be read: {(error.strerror or str(error)).lower()}.") from error


def convert_to_utf8(
    data: bytes, requested_encoding: str | None, *, is_complete: bool = True
) -> tuple[bytes, list[ImportNote]]:
    """Return `data` as UTF-8, and a note if a non-Unicode encoding was inferred.

    The encoding is detected if `requested_encoding` is None. A byte order mark and the NULs that pad fixed-width
    exports are removed. Unless `is_complete`, `data` may end in the middle of a character.
    """
    is_ascii = data.isascii()
    sample_byte_count = _ASCII_SAMPLE_BYTES if is_ascii else len(data)
    encoding = requested_encoding or _detect_encoding(data, sample_byte_count)
    is_legacy_guess = not requested_encoding and not encoding.startswith("utf")
    try:
        "".encode(encoding)  # raises LookupError unless it is a text encoding
        if not (is_ascii and is_legacy_guess):
            decoder = codecs.getincrementaldecoder(encoding)()
            data = decoder.decode(data, is_complete).encode()
    except LookupError:
        raise Error(f"{quote_text(encoding)} is not a known text encoding.") from None
    except UnicodeError as error:
        line_number = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        message = f"Line {line_number:,} is not text in the {encoding} encoding."
        raise AmbiguousFormatError(message, "encoding") from None
    notes = _build_encoding_notes(data, encoding) if is_legacy_guess and not is_ascii else []
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b""), notes


def _build_encoding_notes(data: bytes, encoding: str) -> list[ImportNote]:
    """Return a note on the guessed `encoding` that quotes the first non-ASCII word of `data`, if there is one."""
    match = _NON_ASCII_BYTE.search(data)
    if match is None:
        return []
    context_start = max(0, match.start() - _CONTEXT_BYTES_BEFORE)
    context = data[context_start : match.start() + _CONTEXT_BYTES_AFTER].decode(errors="ignore")
    word = next(word for word in re.split(r'[\s,;|"]', context, flags=re.ASCII) if not word.isascii())
    text = f"The file is not Unicode, so its encoding was inferred: {encoding}. Check that {quote_text(word)} is right."
    return [ImportNote(text, ImportNoteAction("Change the encoding"))]


def _detect_encoding(data: bytes, sample_bytes: int) -> str:
    """Return the encoding of the first `sample_bytes` of `data`. Raise `Error` if it is not text."""
    import chardet

    detection = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=sample_bytes or 1,
        prefer_superset=True,
        compat_names=False,
    )
    if detection["encoding"] is None:
        content_type = "an image" if str(detection["mime_type"]).startswith("image/") else "binary data"
        raise Error(f"The file holds {content_type}, not a table.")
    return detection["encoding"]
