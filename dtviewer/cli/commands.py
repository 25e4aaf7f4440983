"""The commands. Only the parser loads at first, so that help and the window come up at once."""

import argparse
import atexit
import errno
import gc
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dtviewer.cli.conflicts import UsageError, format_flag
from dtviewer.cli.force_flags import get_forced_splits
from dtviewer.cli.measure_flags import apply_measure_flags
from dtviewer.cli.parser import COMMANDS, get_passed_options, parse_arguments
from dtviewer.data.options import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, ReadOptions
from dtviewer.errors import AmbiguousFormatError, Error, ExportWarning, to_user_error
from dtviewer.formatting import format_rounded_number
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup

if TYPE_CHECKING:
    import pandas as pd

    from dtviewer.document.document import Document

_EXIT_SUCCESS = 0
_EXIT_FAILURE = 1
_EXIT_USAGE = 2
_EXIT_INTERRUPTED = 130
_STDERR_DESCRIPTOR = 2
_MIN_FIXED_POINT_SCORE = 0.001


def main(arguments: list[str] | None = None) -> int:
    """Run the command in `arguments`, which defaults to the process's own, and return the exit code."""
    words = sys.argv[1:] if arguments is None else arguments
    command = words[0] if words and words[0] in COMMANDS else None
    argument_words = words[1:] if command else words
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # a Windows program without a console
            setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115 - open until exit
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return _run_command(command, parse_arguments(command, argument_words))
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BaseException as failure:
        if isinstance(failure, SystemExit) or (os.environ.get("DTVIEWER_DEBUG") and not isinstance(failure, Error)):
            raise
        hint = f" Pass {format_flag(failure.option)}." if isinstance(failure, AmbiguousFormatError) else ""
        message_lines = str(to_user_error(failure)).splitlines()
        print(f"dtviewer: {' '.join(message_lines)}{hint}", file=sys.stderr)
        return _EXIT_USAGE if isinstance(failure, UsageError) else _EXIT_FAILURE


def _print_result(text: str) -> None:
    """Print `text`, and exit quietly if the reader, such as `head`, has closed the pipe."""
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a broken pipe as EINVAL
            raise Error(f"Could not print the result. {error.strerror}.") from error
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_EXIT_SUCCESS)


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Discard standard error, because the workbook library prints its own failures and an error must be one line."""
    with ExitStack() as stack:
        with suppress(OSError):  # a program without a console has no such descriptor
            saved_descriptor = os.dup(_STDERR_DESCRIPTOR)
            stack.callback(os.close, saved_descriptor)
            stack.callback(os.dup2, saved_descriptor, _STDERR_DESCRIPTOR)
            null_file = stack.enter_context(Path(os.devnull).open("wb"))
            os.dup2(null_file.fileno(), _STDERR_DESCRIPTOR)
        yield


def _apply_window_flags(arguments: argparse.Namespace, options: ReadOptions, document: "Document") -> "Document":
    """Return the document that the window opens with."""
    from dtviewer.api.forced_splits import apply_forced_splits
    from dtviewer.cli.flags import apply_flags
    from dtviewer.storage.opening import attach_table

    if arguments.data:
        document = attach_table(document, arguments.data, options, Progress(), arguments.target)
    return apply_forced_splits(apply_flags(document, arguments), get_forced_splits(arguments))[0]


def _run_command(command: str | None, arguments: argparse.Namespace) -> int:
    """Run `command`, or the window if it is None, and return the exit code."""
    if command == "prepare":
        from dtviewer.model.warmup import warm_kernel_cache

        warm_kernel_cache()
        return _EXIT_SUCCESS
    options = ReadOptions(**get_passed_options(arguments, ReadOptions.__dataclass_fields__))
    if command is None:
        from dtviewer.gui.shell.launcher import launch_gui

        return launch_gui(arguments.file, options, partial(_apply_window_flags, arguments, options))

    atexit.register(gc.freeze)  # collecting the libraries' objects at exit takes a tenth of a short run
    input_paths = [getattr(arguments, name, None) for name in ("file", "data", "rows")]
    lowercase_paths = [str(path).lower() for path in input_paths]
    is_workbook = any(path.endswith(WORKBOOK_SUFFIXES) for path in lowercase_paths)
    stderr_context = _suppress_stderr() if is_workbook else nullcontext()
    with stderr_context:
        notes = _run_on_file(command, arguments, options)
    for note in notes:
        print(f"dtviewer: note: {' '.join(note.splitlines())}", file=sys.stderr)
    return _EXIT_SUCCESS


def _run_on_file(command: str, arguments: argparse.Namespace, options: ReadOptions) -> list[str]:
    """Open FILE, run `command` on it and return the notes. They are printed last, so that an error is one line."""
    from dtviewer.cli.flags import apply_flags, describe_restored_columns, describe_unused_flags
    from dtviewer.storage.atomic_write import check_not_source_file
    from dtviewer.storage.opening import open_document

    if command in ("export", "predict"):
        check_not_source_file(arguments.output, arguments.file)
    if command in ("export", "predict") and arguments.data:
        check_not_source_file(arguments.output, arguments.data)
    if command == "export" and arguments.rows:
        check_not_source_file(arguments.output, arguments.rows)
    if command == "predict" and arguments.output.suffix.lower() not in TEXT_SUFFIXES:
        raise Error(f"Predictions are saved in a file that ends in .csv, .tsv or .txt, not {arguments.output.name}.")
    original = open_document(
        arguments.file,
        options,
        Progress(),
        ignored_names=arguments.ignore or (),
        data_path=arguments.data,
        target=arguments.target,
    )
    document = apply_flags(original, arguments)
    notes = describe_restored_columns(original, document, arguments) + describe_unused_flags(document, arguments)
    return notes + _run_on_document(command, document, arguments, options)


def _run_on_document(
    command: str, document: "Document", arguments: argparse.Namespace, options: ReadOptions
) -> list[str]:
    """Run `command` on `document`, and return what the window's banner would say."""
    from dtviewer.api.functions import compute_score_table
    from dtviewer.api.model import Model
    from dtviewer.model.tree.serialize import iter_json_chunks

    if command == "scores":
        score_table = compute_score_table(document).rename_axis(None)
        _print_result(_format_score_table(score_table))
        return _list_table_notes(document)
    model = Model.from_document(document, get_forced_splits(arguments))
    if command == "tree":
        if arguments.json:
            json_chunks = iter_json_chunks(model.to_dict())
            _print_result("".join(json_chunks))
        else:
            _print_result(model.to_text())
        return model.notes
    if command == "compare":
        _print_result(model.compare_models().attrs["summary"])
        return model.notes
    if command == "predict":
        return model.notes + model.predict_file(arguments.rows, arguments.output, arguments.details, **vars(options))
    if command == "test":
        tested = model.test(arguments.rows, **vars(options))
        _print_result(tested.to_text())
        return _list_table_notes(document) + tested.notes
    page_options = get_passed_options(arguments, PageSetup.__dataclass_fields__)
    if command == "homework":
        model.homework(
            arguments.output,
            arguments.variants,
            arguments.format,
            exercises=arguments.exercises,
            overwrite=arguments.overwrite,
            **page_options,
        )
        return model.notes
    model = apply_measure_flags(model, arguments)
    results = model.test(arguments.rows, **vars(options)) if arguments.rows else model
    with warnings.catch_warnings(record=True, action="always", category=ExportWarning) as caught:
        results.export(
            arguments.output,
            arguments.steps,
            arguments.content,
            column=arguments.column,
            class_name=arguments.class_name,
            row=arguments.row,
            **page_options,
        )
    notes = results.notes if results is model else _list_table_notes(document) + results.notes
    return notes + [str(warning.message) for warning in caught if warning.category is ExportWarning]


def _format_score_table(score_table: "pd.DataFrame") -> str:
    """Return `score_table` as text, to four decimals, or to significant digits for a target with a tiny variance."""
    formatters: dict[str, Callable[[float], str]] = {"df": "{:g}".format, "p_value": "{:.3g}".format}
    if "variance_reduction" in score_table and 0 < score_table["variance_reduction"].max() < _MIN_FIXED_POINT_SCORE:
        formatters["variance_reduction"] = partial(format_rounded_number, significant_digits=4)
    return score_table.to_string(float_format="{:.4f}".format, formatters=formatters)


def _list_table_notes(document: "Document") -> list[str]:
    """Return the notes that need no model."""
    from dtviewer.text.diagnostics.notes import collect_notes

    return [note.text for note in collect_notes(document, document.prepare_frame(), None, None, Progress())]
