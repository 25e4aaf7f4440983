"""The names of a homework's files, and the all-or-nothing replacement of an earlier homework."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dtviewer.errors import Error
from dtviewer.export.formats import MULTI_PAGE_SUFFIXES
from dtviewer.formatting import format_list
from dtviewer.storage.atomic_write import check_not_source_file, get_file_signature
from dtviewer.teaching.homework_options import HOMEWORK_FORMATS

MAX_VARIANT_COUNT = 500
KEYS_DIRECTORY = Path("keys")
ANSWERS_PATH = KEYS_DIRECTORY / "answers.csv"
ANSWER_PAGES_PATH = KEYS_DIRECTORY / "answers.pdf"
ALL_SHEETS_PATH = Path("sheets.pdf")
# By format.
QUIZ_PATHS = {"moodle": Path("quiz.xml"), "qti": Path("quiz.zip")}
_MIN_DIGIT_COUNT = 2


class VariantPaths(NamedTuple):
    """One student's files, relative to the output directory."""

    table: Path
    sheet: Path
    key: Path


@dataclass(frozen=True)
class HomeworkFiles:
    """The files of one homework in `directory`. All other paths, except `source_path`, are relative to it."""

    directory: Path
    variant_count: int  # 0 gives one unnumbered set, for the table as it is
    file_format: str
    source_path: Path | None  # the table that was read, which is never replaced or removed

    def __post_init__(self) -> None:
        if self.file_format not in tuple(HOMEWORK_FORMATS):
            raise Error(f"Homework is written as pdf, pptx, moodle or qti, not as {self.file_format!r}.")
        if self.variant_count not in range(MAX_VARIANT_COUNT + 1):
            raise Error(f"variants must be an integer from 0 to {MAX_VARIANT_COUNT}, not {self.variant_count!r}.")
        if "\0" in str(self.directory):
            raise Error("A directory name cannot hold a null character.")

    @property
    def quiz_path(self) -> Path | None:
        """The path of the quiz, or None if the format has none."""
        return QUIZ_PATHS.get(self.file_format)

    @property
    def page_suffix(self) -> str:
        """The suffix of each sheet and key."""
        return ".pdf" if self.quiz_path else f".{self.file_format}"

    def list_variant_paths(self) -> list[VariantPaths]:
        """Return the paths for each student."""
        return [_get_variant_paths(tag, self.page_suffix) for tag in _list_tags(self.variant_count)]

    def list_paths(self) -> list[Path]:
        """Return every path that this homework writes."""
        paths = [path for variant_paths in self.list_variant_paths() for path in variant_paths]
        paths += [ALL_SHEETS_PATH, ANSWERS_PATH, ANSWER_PAGES_PATH]
        return [*paths, self.quiz_path] if self.quiz_path else paths

    def find_existing_paths(self) -> list[Path]:
        """Return the existing files that are named like a homework of any variant count or format."""
        candidates = {ALL_SHEETS_PATH, ANSWERS_PATH, ANSWER_PAGES_PATH, *QUIZ_PATHS.values()}
        for tag in _list_all_tags():
            candidates.add(_get_table_path(tag))
            candidates.update(_list_document_paths(tag))
        return sorted(path for path in candidates if self._is_replaceable_file(self.directory / path))

    def check_writable(self, *, overwrite: bool) -> None:
        """Raise `Error` if writing would replace the source table, or without `overwrite`, any homework file."""
        for path in self.list_paths():
            check_not_source_file(self.directory / path, self.source_path)
            if os.path.isdir(self.directory / path):  # noqa: PTH112 - `Path.is_dir` raises for an unreadable parent
                raise Error(f"Could not write {path}. It is a directory.")
        existing_paths = self.find_existing_paths()
        if existing_paths and not overwrite:
            raise Error(
                f"{self.directory} already has {format_paths(existing_paths)}. Choose another directory, or pass "
                "--overwrite (in Python, overwrite=True) to replace the homework in it."
            )
        for path in self._select_obsolete_paths(existing_paths):
            if get_file_signature(self.directory / path) and not os.access(self.directory / path, os.W_OK):
                raise Error(f"Could not replace {path}. The file is read-only.")

    @contextmanager
    def stage(self, *, overwrite: bool) -> Iterator[Path]:
        """Yield a temporary directory to write `list_paths()` in, and then move those files to `directory`.

        After any exception, `directory` is as it was.
        """
        staging_directory = self.directory / f".dtviewer-{secrets.token_hex(4)}.part"
        keys_directory = self.directory / KEYS_DIRECTORY
        new_directories = [path for path in (keys_directory, *keys_directory.parents) if not os.path.lexists(path)]
        try:
            _make_directory(self.directory)
            _make_directory(keys_directory)
            _make_directory(staging_directory / KEYS_DIRECTORY)
            yield staging_directory
            self.check_writable(overwrite=overwrite)  # a file may have appeared meanwhile
            self._commit(staging_directory)
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)
            _remove_empty_directories(new_directories)

    def _commit(self, staging_directory: Path) -> None:
        """Move the earlier homework to a backup directory, move the staged files in, and delete the backup."""
        backup_directory = staging_directory.with_suffix(".old")
        obsolete_paths = self._select_obsolete_paths(self.find_existing_paths())
        moves = [(self.directory / path, backup_directory / path) for path in obsolete_paths]
        moves += [(staging_directory / path, self.directory / path) for path in self.list_paths()]
        try:
            _make_directory(backup_directory / KEYS_DIRECTORY)
            _move_all_or_none(moves)
            shutil.rmtree(backup_directory, ignore_errors=True)
        finally:
            # If the rollback failed too, the backup holds the only copy of a file, and must stay.
            _remove_empty_directories([backup_directory / KEYS_DIRECTORY, backup_directory])

    def _select_obsolete_paths(self, existing_paths: Collection[Path]) -> list[Path]:
        """Return the paths to replace or remove. A table that has no sheet or key may be the user's own data."""
        unrelated_paths = set()
        existing = set(existing_paths)
        for tag in _list_all_tags():
            if existing.isdisjoint(_list_document_paths(tag)):
                unrelated_paths.add(_get_table_path(tag))
        unrelated_paths.difference_update(self.list_paths())
        return [path for path in existing_paths if path not in unrelated_paths]

    def _is_replaceable_file(self, path: Path) -> bool:
        """Return whether `path` exists, and is neither a directory nor the source table."""
        if not os.path.lexists(path):
            return False
        if not get_file_signature(path):  # a broken symbolic link
            return True
        if self.source_path and get_file_signature(self.source_path) and path.samefile(self.source_path):
            return False
        return not path.is_dir()


def format_paths(paths: Sequence[Path]) -> str:
    """Return the first few of `paths` and the count of the rest, for a message."""
    return format_list([str(path) for path in paths])


def _list_tags(variant_count: int) -> list[str]:
    """Return the ending of each student's file stems, such as "-01"."""
    digit_count = max(_MIN_DIGIT_COUNT, len(str(variant_count)))
    return [f"-{number:0{digit_count}}" for number in range(1, variant_count + 1)] or [""]


def _list_all_tags() -> set[str]:
    """Return the tags of every variant count."""
    largest_short_count = 10**_MIN_DIGIT_COUNT - 1
    return {*_list_tags(0), *_list_tags(largest_short_count), *_list_tags(MAX_VARIANT_COUNT)}


def _get_table_path(tag: str) -> Path:
    """Return the path of the table with `tag`."""
    return Path(f"table{tag}.csv")


def _get_variant_paths(tag: str, suffix: str) -> VariantPaths:
    """Return the paths with `tag`, where the sheet and the key end in `suffix`."""
    return VariantPaths(_get_table_path(tag), Path(f"sheet{tag}{suffix}"), KEYS_DIRECTORY / f"key{tag}{suffix}")


def _list_document_paths(tag: str) -> Iterator[Path]:
    """Yield every path that a sheet or key with `tag` can have."""
    for suffix in MULTI_PAGE_SUFFIXES:
        paths = _get_variant_paths(tag, suffix)
        yield paths.sheet
        yield paths.key
        yield Path(paths.key.name)  # version 0.2 wrote keys beside the sheets


def _make_directory(path: Path) -> None:
    """Create `path` and its parents, or raise `Error`."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"Could not create the directory {path}. {error.strerror}.") from error


def _remove_empty_directories(paths: Sequence[Path]) -> None:
    """Remove those of `paths` that are empty. Children must come before their parents."""
    for path in paths:
        with suppress(OSError):
            path.rmdir()


def _move_all_or_none(moves: Sequence[tuple[Path, Path]]) -> None:
    """Rename each source to its destination, which must not exist. After any exception, undo the renames."""
    started_moves = []
    try:
        for source, destination in moves:
            started_moves.append((source, destination))  # first, because an interrupt can follow the rename
            _move_file(source, destination)
    except BaseException:
        for source, destination in reversed(started_moves):
            with suppress(OSError):
                if not os.path.lexists(source):
                    destination.rename(source)
        raise


def _move_file(source: Path, destination: Path) -> None:
    """Rename `source` to `destination`, or raise `Error`."""
    try:
        source.rename(destination)
    except OSError as error:
        raise Error(
            f"Could not replace {source.name}, which may be open in another program. {error.strerror}."
        ) from error
