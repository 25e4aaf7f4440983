"""The actions that open, reload and replace tables, models and projects, and save the table."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QUrl
from PySide6.QtWidgets import QApplication

from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.reading import TABLE_SUFFIXES, read_file, read_text
from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import create_document
from dtviewer.document.edits.model_rebinding import join_model, replace_model_table
from dtviewer.document.edits.table_replacement import replace_table
from dtviewer.errors import AmbiguousFormatError, Error, NoRowsError
from dtviewer.gui.actions.document_guard import DocumentGuard
from dtviewer.gui.common.banner import Notice
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.dialogs.dialogs import confirm_action, prompt_open_path, prompt_save_path
from dtviewer.gui.dialogs.import_dialog import prompt_read_options
from dtviewer.gui.dialogs.new_table_form import NewTableForm
from dtviewer.gui.state.session import Session
from dtviewer.model.importers.file_formats import MODEL_SUFFIXES, ModelFormat, detect_model_format
from dtviewer.model.importers.sources import is_model_file
from dtviewer.progress import Progress
from dtviewer.sample_datasets import list_sample_datasets
from dtviewer.storage.atomic_write import FileSignature, get_file_signature
from dtviewer.storage.opening import open_document
from dtviewer.storage.project import PROJECT_SUFFIX, is_project
from dtviewer.storage.table_export import save_document_table

_TABLE_PATTERNS = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
TABLE_NAME_FILTER = f"Tables ({_TABLE_PATTERNS})"
_OPEN_PATTERNS = " ".join(f"*{suffix}" for suffix in dict.fromkeys((PROJECT_SUFFIX, *TABLE_SUFFIXES, *MODEL_SUFFIXES)))
_OPEN_NAME_FILTER = f"Tables, models and projects ({_OPEN_PATTERNS})"
DataSource = Path | str  # a file, or pasted text
_NoticeAction = tuple[str, Callable[[], object]]
_AUTOMATIC_OPTIONS = ReadOptions()
_MAX_INSPECTED_FILES = 8  # of one drop


class _LoadedDocument(NamedTuple):
    signature: FileSignature | None  # of the file just before it was read; None for pasted text
    document: Document


class FileActions(QObject):
    """Reads documents in the background, and hands them to the session through the document guard."""

    def __init__(self, services: WindowServices, session: Session, document_guard: DocumentGuard) -> None:
        super().__init__(session)
        self._services = services
        self._session = session
        self._guard = document_guard
        for signal in (document_guard.action_allowed, document_guard.saved, session.opened):
            signal.connect(self.check_external_changes)

    @property
    def table(self) -> SourceTable | None:
        """The open document's table, or None if no document is open."""
        return self._session.document.table if self._session.history else None

    @property
    def source(self) -> DataSource | None:
        """The source of the table, or None if there is none. A project does not record its table's source."""
        return self.table.source if self.table else None

    @property
    def _replacement_label(self) -> str:
        """The name of the action that gives the document another table."""
        return "Replace the data" if self._session.satisfies(Requirement.ROWS) else "Open a table"

    def prompt_new_table(self) -> None:
        """Ask for column names, and open an empty table with them."""

        def open_new_document(document: Document) -> None:
            self._guard.guard_replace(lambda _: self._guard.replace_document(document, None))

        NewTableForm(self._services.window, open_new_document).open()

    def prompt_replace_data(self) -> None:
        """Ask for a file, and pass it to `replace_data`."""

        def choose_file() -> None:
            path = prompt_open_path(
                self._services.window, self._services.preferences, self._replacement_label, TABLE_NAME_FILTER
            )
            if path:
                self.replace_data(path)

        self._guard.guard_read(choose_file)

    def replace_data(self, path: Path, options: ReadOptions = _AUTOMATIC_OPTIONS) -> None:
        """Replace the rows with those of `path`, keeping every setting that still applies."""
        if is_project(path):
            self._services.banner.show_error(f"{path.name} is a project. Choose a table to take the data from.")
        elif is_model_file(path):
            self._services.banner.show_error(f"{path.name} is a model. Choose a table to take the data from.")
        else:
            self._guard.guard_read(partial(self._read_table, path, options, is_new_source=True))

    def save_table(self) -> None:
        """Ask for a path, and save the edited table there as CSV."""

        def choose_path() -> None:
            document = self._session.document
            services = self._services
            stem = self._guard.file_stem
            default_name = f"{stem}-edited.csv" if document.table.path else f"{stem}.csv"
            path = prompt_save_path(services.window, services.preferences, "Save the table", default_name, "CSV")
            if path:
                task = partial(save_document_table, document, path)
                message = f"Saved every row in {path.name}"
                services.jobs.start_job(
                    JobKind.WRITE_EXPORT, "Saving", task, lambda _: services.status_bar.show_message(message), key=path
                )

        self._guard.guard_read(choose_path)

    def prompt_open_file(self) -> None:
        """Ask for a table, a model or a project, and open it."""

        def choose_file() -> None:
            path = prompt_open_path(self._services.window, self._services.preferences, "Open", _OPEN_NAME_FILTER)
            if path:
                self.open_source(path)

        self._guard.guard_read(choose_file)

    def open_clipboard(self) -> None:
        """Open the file or the text on the clipboard."""
        mime_data = QApplication.clipboard().mimeData()
        if mime_data:
            self.open_urls_or_text(mime_data.urls(), mime_data.text())
        else:
            self.open_urls_or_text([], "")

    def open_urls_or_text(self, urls: list[QUrl], text: str) -> None:
        """Open a model and a table among `urls` together, or else the first, or `text` if there are none.

        The URLs must be local files.
        """
        paths = [Path(url.toLocalFile()) for url in urls[:_MAX_INSPECTED_FILES] if url.isLocalFile()]
        model_paths = list(filter(is_model_file, paths))
        table_paths = [path for path in paths if path not in model_paths and not is_project(path)]
        if model_paths and table_paths:
            self._read_model(model_paths[0], partial(self._open_model_with_table, model_paths[0], table_paths[0]))
        elif not urls:
            self.open_source(text)
        elif urls[0].isLocalFile():
            self.open_source(Path(urls[0].toLocalFile()))
        else:
            self._services.banner.show_error(
                "That is a link, and dtviewer never uses the network. Download the file first."
            )

    def open_source(
        self,
        source: DataSource,
        options: ReadOptions = _AUTOMATIC_OPTIONS,
        transform_document: Callable[[Document], Document] | None = None,
    ) -> None:
        """Open `source`. A model joins an open table that suits it, and a table joins a model that has no rows.

        Pasted cells join an imported model even if it has rows. With `transform_document`, nothing is joined.
        """
        document = self._session.document if self._session.history else None
        is_text = isinstance(source, str)
        if transform_document:
            self._open_alone(source, options, transform_document)
        elif document is None or (isinstance(source, Path) and is_project(source)):
            self._open_alone(source, options)
        elif isinstance(source, Path) and is_model_file(source):
            self._read_model(source, partial(self._join_model, source))
        elif document.config.imported_model and (is_text or not document.row_count):
            self._guard.guard_read(partial(self._read_table, source, options, is_new_source=True))
        else:
            self._open_alone(source, options)

    def _read_model(self, path: Path, on_success: Callable[[Document], None]) -> None:
        """Start the job that reads the model at `path` as a document with no rows, once the guard allows."""
        on_error = partial(self._show_model_error, path)
        task = partial(open_document, path, _AUTOMATIC_OPTIONS)
        self._guard.guard_read(
            lambda: self._services.jobs.start_job(JobKind.OPEN_DOCUMENT, "Opening", task, on_success, on_error=on_error)
        )

    def _open_model_with_table(self, model_path: Path, table_path: Path, model_document: Document) -> None:
        self._add_recent_file(model_path)
        self._open_alone(
            table_path, transform_document=lambda document: _join_documents(document, model_document, Progress())
        )

    def _join_model(self, path: Path, model_document: Document) -> None:
        """Give the table the model of `model_document` as an undoable change, or open that alone if it cannot."""
        old_document = self._session.document

        def apply_document(document: Document) -> None:
            if self._session.document != old_document:  # it was edited while the model was being matched
                self._join_model(path, model_document)
                return
            self._add_recent_file(path)
            self._services.banner.reset_state()
            self._session.apply_change(document, "Import a model")

        def show_model_alone(reason: str, _: Document | None) -> None:
            self._show_document(model_document, path, None)
            if old_document.row_count:
                notice = Notice(f"{path.name} was opened without the table. {reason}")
                self._services.banner.set_notices("problem", [notice])

        self._services.jobs.start_job(
            JobKind.OPEN_DOCUMENT,
            "Opening",
            partial(_join_documents, old_document, model_document),
            lambda document: self._guard.guard_read(partial(apply_document, document)),
            on_error=lambda error: self._guard.guard_replace(partial(show_model_alone, str(error))),
        )

    def _open_alone(
        self,
        source: DataSource,
        options: ReadOptions = _AUTOMATIC_OPTIONS,
        transform_document: Callable[[Document], Document] = lambda document: document,
        confirmed_document: Document | None = None,
    ) -> None:
        """Read `source` in the background, apply `transform_document`, and replace the open document.

        Pasted text with only a header gives an empty table. See `DocumentGuard.guard_replace` for `confirmed_document`.
        """

        def load_document(progress: Progress) -> _LoadedDocument:
            if isinstance(source, Path):
                signature = get_file_signature(source)
                return _LoadedDocument(signature, transform_document(open_document(source, options, progress)))
            try:
                document = Document.from_table(read_text(source, options))
                return _LoadedDocument(None, transform_document(document))
            except NoRowsError as error:
                return _LoadedDocument(None, create_document(error.column_names))

        def start_loading(replaceable_document: Document | None) -> None:
            def on_success(loaded: _LoadedDocument) -> None:
                # The user may have made more changes while the source was being read.
                self._guard.guard_replace(partial(finish_opening, loaded), replaceable_document)

            retry = partial(
                self._open_alone, source, transform_document=transform_document, confirmed_document=replaceable_document
            )
            on_error = partial(self._handle_read_error, source, options, retry)
            self._services.jobs.start_job(
                JobKind.OPEN_DOCUMENT, "Opening", load_document, on_success, on_error=on_error
            )

        def finish_opening(loaded: _LoadedDocument, replaceable_document: Document | None) -> None:
            if isinstance(source, Path) and is_project(source) and loaded.signature != get_file_signature(source):
                start_loading(replaceable_document)  # the project was written after it was read
            else:
                self._show_document(loaded.document, source, loaded.signature)

        self._guard.guard_replace(start_loading, confirmed_document)

    def restore_document(self, document: Document) -> None:
        """Open `document` as unsaved work, which no file of the user's contains."""
        self._guard.replace_document(document, None, is_saved=False)

    def reload_source(self, options: ReadOptions | None = None) -> None:
        """Read the source again, with `options` or, if None, the table's own.

        A table keeps its settings, and the reload can be undone. A project is reopened.
        """
        if self.source is not None:
            self._guard.guard_read(partial(self._read_table, self.source, options))
        else:
            self._reopen_project()

    def reimport_table(self, options: ReadOptions | None = None) -> None:
        """Read the table's source again with `options`, or ask the user for them if None."""
        source = self.source
        if source is None:
            return
        if options:
            self.reload_source(options)
        else:
            current_options = self._session.document.table.options
            prompt_read_options(self._services.window, self._services.jobs, source, current_options, self.reload_source)

    def check_external_changes(self) -> None:
        """Show a notice with a Reload button for the project or the source, if it has changed on disk."""
        reload_callbacks: list[tuple[DataSource | None, Callable[[], object]]] = [
            (self._guard.project_path, self._reopen_project),
            (self.source, self.reload_source),
        ]
        notices = [
            Notice(f"{path.name} has changed on disk.", [("Reload", reload_callback)])
            for path, reload_callback in reload_callbacks
            if isinstance(path, Path) and self._guard.has_changed_on_disk(path)
        ]
        if self._services.jobs.has_running_job(JobKind.SAVE_PROJECT):
            notices = []
        self._services.banner.set_notices("disk", notices)

    def _reopen_project(self) -> None:
        if self._guard.project_path:
            self.open_source(self._guard.project_path)

    def _read_table(self, source: DataSource, options: ReadOptions | None, *, is_new_source: bool = False) -> None:
        """Read `source` in the background, and replace the document's table as an undoable change.

        `options` defaults to the table's own. `is_new_source` distinguishes replacing the data from reloading it.
        """
        old_document = self._session.document
        history = self._session.history
        read_options = options or old_document.table.options

        def is_request_current() -> bool:
            return self._session.history is history and (is_new_source or self.source == source)

        def run_if_current(callback: Callable[[], object]) -> None:
            if is_request_current():
                callback()

        def retry_read(retry_options: ReadOptions) -> None:
            read_table = partial(self._read_table, source, retry_options, is_new_source=is_new_source)
            self._guard.guard_read(partial(run_if_current, read_table))

        def load_document(progress: Progress) -> _LoadedDocument:
            if isinstance(source, Path):
                signature = get_file_signature(source)
                table = read_file(source, read_options, progress)
            else:
                signature = None
                table = read_text(source, read_options)
            if old_document.config.imported_model:
                document = replace_model_table(old_document, table, progress, keep_column_types=is_new_source)
            else:
                document = replace_table(old_document, table, keep_column_types=is_new_source)
            return _LoadedDocument(signature, document)

        def finish_reading(loaded: _LoadedDocument) -> None:
            if self._session.document != old_document:  # it was edited while the source was being read
                retry_read(read_options)
            else:
                self._apply_table(loaded, source, is_new_source=is_new_source)

        def on_success(loaded: _LoadedDocument) -> None:
            self._guard.guard_read(partial(run_if_current, partial(finish_reading, loaded)))

        if is_request_current():
            actions: list[_NoticeAction] = []
            if is_new_source and old_document.config.imported_model:
                actions.append(("Open without the model", partial(self._open_alone, source, read_options)))
            on_error = partial(self._handle_read_error, source, read_options, retry_read, extra_actions=actions)
            self._services.jobs.start_job(
                JobKind.OPEN_DOCUMENT, "Reading", load_document, on_success, on_error=on_error
            )

    def _apply_table(self, loaded: _LoadedDocument, source: DataSource, *, is_new_source: bool) -> None:
        """Make `loaded.document` current, asking first if that would drop edits to cells or rows."""
        diff = loaded.document.table_diff
        if diff.dropped_cell_edit_count or diff.dropped_added_row_count or diff.dropped_exclusion_count:
            if is_new_source:
                question = "Replace the data and discard your edits?"
                action_label = "Replace"
            else:
                question = "Reload the table and discard your edits?"
                action_label = "Reload"
            detail = "The rows have changed, so the edits to cells and rows cannot be kept."
            if not confirm_action(self._services.window, question, detail, action_label):
                return
        if isinstance(source, Path):
            self._guard.record_file_signature(source, loaded.signature)
            if not self._session.satisfies(Requirement.ROWS):
                self._add_recent_file(source)
        self._services.banner.reset_state()
        if not is_new_source:
            self._guard.accept_reload(loaded.document)
        undo_label = self._replacement_label if is_new_source else "Reload"
        self._session.apply_change(loaded.document, undo_label)
        self.check_external_changes()

    def _show_document(self, document: Document, source: DataSource, signature: FileSignature | None) -> None:
        """Replace the open document. A `source` file joins the recent files."""
        project_path = None
        if isinstance(source, Path):
            project_path = source if is_project(source) else None
            self._guard.record_file_signature(source, signature)
            self._add_recent_file(source)
        table_path = document.table.path
        if table_path and table_path != source:  # the table that was read with a model
            self._guard.record_file_signature(table_path, get_file_signature(table_path))
        self._guard.replace_document(document, project_path)

    def _add_recent_file(self, path: Path) -> None:
        """Add `path` to the recent files, unless it is a sample dataset."""
        if all(path != sample.path for sample in list_sample_datasets()):
            self._services.preferences.add_recent_file(path)
            self._services.preferences.last_directory = path.absolute().parent

    def _show_model_error(self, path: Path, error: Error) -> None:
        """Show why the model at `path` was not opened. The last line of a pickle's message is code to be copied."""
        actions: list[_NoticeAction] = []
        if _is_pickle(path):
            actions.append(("Copy the code", partial(self._copy_code, str(error).splitlines()[-1])))
        self._services.banner.show_error(_format_read_error(path, error), *actions)

    def _copy_code(self, code: str) -> None:
        QApplication.clipboard().setText(code)
        self._services.status_bar.show_message("Copied the code")

    def _handle_read_error(
        self,
        source: DataSource,
        options: ReadOptions,
        retry: Callable[[ReadOptions], None],
        error: Error,
        *,
        extra_actions: Sequence[_NoticeAction] = (),
    ) -> None:
        """Open the import dialog if the format is ambiguous, or else show `error`. New options go to `retry`."""
        if isinstance(source, Path) and is_model_file(source):
            self._show_model_error(source, error)
            return
        prompt_options = partial(
            prompt_read_options, self._services.window, self._services.jobs, source, options, retry
        )
        if isinstance(error, AmbiguousFormatError):
            prompt_options()
            return
        actions = [("Import options…", prompt_options)] if _can_retry_with_options(source) else []
        self._services.banner.show_error(_format_read_error(source, error), *actions, *extra_actions)


def _format_read_error(source: DataSource, error: Error) -> str:
    """Return the message of `error`, after the name of `source` unless it has that."""
    source_name = source.name if isinstance(source, Path) else "the pasted cells"
    return str(error) if source_name in str(error) else f"Could not open {source_name}. {error}"


def _join_documents(document: Document, model_document: Document, progress: Progress) -> Document:
    """Return `document` with the model of `model_document`. Raise `Error` unless it has rows that suit the model."""
    model = model_document.config.imported_model
    assert model, "model_document.config.imported_model is None"
    if not document.row_count:
        raise NoRowsError(document.columns)
    return join_model(document, model, progress)


def _is_pickle(path: Path) -> bool:
    with suppress(OSError):
        return detect_model_format(path) is ModelFormat.PICKLE
    return False


def _can_retry_with_options(source: DataSource) -> bool:
    """Return whether other read options could help: `source` is non-empty text or a non-empty table file."""
    if isinstance(source, str):
        return bool(source)
    with suppress(OSError, ValueError):
        return source.suffix.lower() in TABLE_SUFFIXES and source.is_file() and source.stat().st_size > 0
    return False
