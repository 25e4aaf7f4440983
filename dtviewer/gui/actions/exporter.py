"""Exports figures to a file, to the clipboard, or by drag and drop."""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, Qt, QUrl, Signal
from PySide6.QtGui import QDrag, QImage, QMouseEvent, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from dtviewer.errors import Error
from dtviewer.export.exporting import ExportRequest, export_to_file, get_frame_builder
from dtviewer.export.formats import FORMATS, TABLE_FORMATS
from dtviewer.export.raster import render_to_raster
from dtviewer.gui.actions.clipboard import ClipboardTable, format_table_for_clipboard
from dtviewer.gui.actions.document_guard import DocumentGuard
from dtviewer.gui.actions.file_actions import FileActions
from dtviewer.gui.common.banner import Notice
from dtviewer.gui.common.export_options import ExportOptions
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.common.scene_view import convert_to_qimage
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.dialogs.dialogs import prompt_save_path
from dtviewer.gui.dialogs.export_dialog import ExportChoice, ExportDialog, FigureProvider
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Exportable
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.storage.atomic_write import get_file_signature
from dtviewer.storage.result_export import flatten_index

_PPTX_TYPE_NAME = FORMATS[".pptx"].title
_METRES_PER_INCH = 0.0254
_DRAG_PIXMAP_WIDTH_PIXELS = 200
ResultT = TypeVar("ResultT")


class _ExportRecord(NamedTuple):
    """What is needed to repeat an export with the current figure."""

    figure_provider: FigureProvider
    setup: PageSetup
    path: Path


class Exporter(QObject):
    """Runs a window's exports in the background, and remembers the last one."""

    slide_text_changed = Signal(dict)  # the title and caption of the tree's slide

    def __init__(self, services: WindowServices, document_guard: DocumentGuard, file_actions: FileActions) -> None:
        super().__init__(services.window)
        self._services = services
        self.document_guard = document_guard
        self._file_actions = file_actions
        self._last_export: _ExportRecord | None = None
        self._drag_sources: dict[QObject, Callable[[], tuple[Exportable, PageSetup] | None]] = {}
        self._press_position = QPoint()
        self._job_counter = count()

    def run_when_ready(
        self, create_task: Callable[[], Callable[[Progress], ResultT]], on_done: Callable[[ResultT], object]
    ) -> None:
        """Wait for the tree and its scores, run the task from `create_task`, and pass its result to `on_done`."""

        def start_task() -> None:
            try:
                self._services.jobs.start_job(
                    JobKind.PREPARE_EXPORT, "Preparing the export", create_task(), on_done, key=next(self._job_counter)
                )
            except Error as error:
                self._services.banner.show_error(str(error))

        self.document_guard.guard_export(start_task)

    def open_export_dialog(self, choices: Sequence[ExportChoice], selected_id: str) -> None:
        """Open the export dialog with `selected_id` selected among `choices`, or the first if none has that id."""
        options = self._services.preferences.export_options._replace(choice_id=selected_id)
        dialog = ExportDialog(self._services.window, self._services.jobs, choices, options, self._file_actions.table)

        def emit_slide_text() -> None:
            if dialog.slide_text_overrides:
                self.slide_text_changed.emit(dialog.slide_text_overrides)

        self.make_draggable(dialog.preview, lambda: (dialog.exportable, dialog.options.setup) if dialog.pages else None)
        dialog.copy_requested.connect(partial(self._copy_from_dialog, dialog))
        dialog.export_requested.connect(partial(self._save_from_dialog, dialog))
        dialog.finished.connect(emit_slide_text)
        dialog.open()

    def export_figure(self, figure_provider: FigureProvider, choice_id: str, title: str) -> None:
        """Build a figure, and open the export dialog for it alone. `title` ends the default name of its file."""

        def open_dialog(exportable: Exportable) -> None:
            choice = ExportChoice(
                id=choice_id,
                title=title,
                exportable=exportable,
                figure_provider=figure_provider,
                file_stem=f"{self.document_guard.file_stem}-{to_file_stem(title)}",
            )
            self.open_export_dialog([choice], choice_id)

        self.run_when_ready(figure_provider, open_dialog)

    def save_deck(self, figure_provider: FigureProvider, name: str) -> None:
        """Save the figure as a .pptx file with the default page setup, asking only for the path."""

        def prompt_and_write(exportable: Exportable) -> None:
            default_name = f"{self.document_guard.file_stem}-{name}.pptx"
            path = prompt_save_path(
                self._services.window, self._services.preferences, "Export", default_name, _PPTX_TYPE_NAME
            )
            if path:
                self._last_export = _ExportRecord(figure_provider, PageSetup(), path)
                self._write_file(exportable, PageSetup(), path)

        self.run_when_ready(figure_provider, prompt_and_write)

    def save_figure_table(self, figure_provider: FigureProvider, title: str, suffix: str) -> None:
        """Save the figure's numbers in the format of `suffix`. `title` ends the default name of the file."""

        def prompt_and_write(exportable: Exportable) -> None:
            default_name = f"{self.document_guard.file_stem}-{to_file_stem(title)}{suffix}"
            path = prompt_save_path(
                self._services.window, self._services.preferences, "Save the table", default_name, TABLE_FORMATS[suffix]
            )
            if path:
                self._write_file(exportable, PageSetup(), path)

        self.run_when_ready(figure_provider, prompt_and_write)

    def copy_figure_table(self, figure_provider: FigureProvider, decimals: int, description: str) -> None:
        """Copy the figure's numbers, rounded to `decimals`. `description` completes the message "Copied …"."""

        def build_table(exportable: Exportable, progress: Progress) -> ClipboardTable:
            build_frame = get_frame_builder(exportable)
            assert build_frame, f"{exportable.title!r} has no table"
            return format_table_for_clipboard(flatten_index(build_frame(progress)), decimals, progress)

        def start_copying(exportable: Exportable) -> None:
            self.copy_table(partial(build_table, exportable), description)

        self.run_when_ready(figure_provider, start_copying)

    def repeat_last_export(self) -> bool:
        """Repeat the last export under the next unused file name. Return False if there has been no export."""
        last_export = self._last_export
        if last_export is None:
            return False

        def write_to_unused_path(exportable: Exportable) -> None:
            setup = last_export.setup.with_notation(self._services.preferences.notation)
            self._write_file(exportable, setup, self._find_unused_path(last_export.path))

        self.run_when_ready(last_export.figure_provider, write_to_unused_path)
        return True

    def copy_figure(self, figure_provider: FigureProvider) -> None:
        """Copy the figure to the clipboard as a tightly cropped image, with the last export's other options."""

        def copy_cropped_image(exportable: Exportable) -> None:
            self.copy_image(exportable, replace(self._services.preferences.export_options.setup, shape="tight"))

        self.run_when_ready(figure_provider, copy_cropped_image)

    def copy_image(self, exportable: Exportable, setup: PageSetup) -> None:
        """Render `exportable` as a single page in the background, and copy it to the clipboard."""

        def render_image(progress: Progress) -> QImage:
            page = exportable.build_pages(setup, multi_page=False, progress=progress)[0]
            image = convert_to_qimage(render_to_raster(page, setup.dpi))
            dots_per_metre = round(setup.dpi / _METRES_PER_INCH)
            image.setDotsPerMeterX(dots_per_metre)
            image.setDotsPerMeterY(dots_per_metre)
            return image

        def set_clipboard(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._services.status_bar.show_message("Copied the picture")

        self._services.jobs.start_job(JobKind.COPY_TO_CLIPBOARD, "Copying", render_image, set_clipboard)

    def copy_text(self, text: str, description: str) -> None:
        """Copy `text` to the clipboard. `description` completes the message "Copied …"."""
        QApplication.clipboard().setText(text)
        self._services.status_bar.show_message(f"Copied {description}")

    def copy_table(self, build_table: Callable[[Progress], ClipboardTable], description: str) -> None:
        """Run `build_table` in the background, and copy its result. `description` completes the message "Copied …"."""

        def set_clipboard(table: ClipboardTable) -> None:
            mime_data = QMimeData()
            mime_data.setText(table.text)
            mime_data.setHtml(table.html)
            QApplication.clipboard().setMimeData(mime_data)
            self._services.status_bar.show_message(f"Copied {description}")

        self._services.jobs.start_job(JobKind.COPY_TO_CLIPBOARD, "Copying", build_table, set_clipboard)

    def make_draggable(self, widget: QWidget, get_content: Callable[[], tuple[Exportable, PageSetup] | None]) -> None:
        """Let the user drag an image out of `widget`. `get_content` returns None if there is nothing to drag."""
        self._drag_sources[widget] = get_content
        widget.installEventFilter(self)
        widget.destroyed.connect(partial(self._drag_sources.pop, widget, None))

    def create_drag_data(self, exportable: Exportable, setup: PageSetup) -> QMimeData:
        """Return `exportable` both as an image and as a temporary PNG file, as some programs accept only a file."""
        png_bytes = ExportRequest(exportable=exportable, setup=setup, suffix=".png", progress=Progress()).to_bytes()
        mime_data = QMimeData()
        path = Path(tempfile.mkdtemp(dir=self._drag_directory.name), f"{self.document_guard.file_stem}.png")
        path.write_bytes(png_bytes)
        mime_data.setImageData(QImage.fromData(png_bytes))
        mime_data.setUrls([QUrl.fromLocalFile(path)])
        return mime_data

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Start a drag when the pointer moves far enough on a draggable widget with the left button down."""
        if not isinstance(event, QMouseEvent) or not event.buttons() & Qt.MouseButton.LeftButton:
            return False
        position = event.position().toPoint()
        if event.type() != QEvent.Type.MouseMove:
            self._press_position = position
            return False
        if (position - self._press_position).manhattanLength() <= QApplication.startDragDistance():
            return False
        content = self._drag_sources[watched]()
        if not content:
            return False
        exportable, setup = content
        drag = QDrag(watched)
        mime_data = self.create_drag_data(exportable, setup)
        pixmap = QPixmap.fromImage(mime_data.imageData())
        drag.setPixmap(pixmap.scaledToWidth(_DRAG_PIXMAP_WIDTH_PIXELS, Qt.TransformationMode.SmoothTransformation))
        drag.setMimeData(mime_data)
        drag.exec(Qt.DropAction.CopyAction)
        watched.setProperty("down", False)  # a button receives no release event after a drag
        return True

    @cached_property
    def _drag_directory(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="dtviewer-")

    def _find_unused_path(self, path: Path) -> Path:
        """Return `path` with the first of "-2", "-3", … for which no file exists or is being written."""
        running_jobs = self._services.jobs.running_jobs
        candidates = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        return next(
            candidate
            for candidate in candidates
            if not get_file_signature(candidate) and JobId(JobKind.WRITE_EXPORT, candidate) not in running_jobs
        )

    def _store_options(self, options: ExportOptions) -> None:
        """Save `options` in the preferences, without a typed title or caption, which applies to only one figure."""
        title = "" if options.setup.title == "" else None  # "" turns the title off, which is kept
        setup = replace(options.setup, title=title, caption=None)
        self._services.preferences.export_options = options._replace(setup=setup)

    def _copy_from_dialog(self, dialog: ExportDialog) -> None:
        """Copy the content of `dialog` as text or as an image, according to its format."""
        options = dialog.options
        self._store_options(options)
        file_format = FORMATS[options.suffix]
        if file_format.is_text:
            self.copy_text(dialog.preview_text, f"the text, as {file_format.title}")
        else:
            self.copy_image(dialog.exportable, options.setup)

    def _save_from_dialog(self, dialog: ExportDialog) -> None:
        """Ask for a path and, unless that is cancelled, export the content of `dialog` and close it."""
        choice = dialog.choice
        options = dialog.options
        default_name = choice.file_stem + options.suffix
        if options.suffix == ".py":
            default_name = f"{to_module_name(choice.file_stem)}.py"
        path = prompt_save_path(
            dialog, self._services.preferences, "Export", default_name, FORMATS[options.suffix].title
        )
        if path:
            self._store_options(options)
            self._write_file(choice.exportable, options.setup, path)
            stored_setup = self._services.preferences.export_options.setup
            self._last_export = _ExportRecord(choice.figure_provider, stored_setup, path)
            dialog.accept()

    def _write_file(self, exportable: Exportable, setup: PageSetup, path: Path) -> None:
        """Start the job that exports to `path`, and show its warnings in the banner."""

        def on_success(warnings: list[str]) -> None:
            self._services.banner.set_notices("export", [Notice(warning) for warning in warnings])
            self._services.status_bar.show_message(f"Exported {path}")

        task = partial(export_to_file, exportable, setup, path, table=self._file_actions.table)
        self._services.jobs.start_job(JobKind.WRITE_EXPORT, "Exporting", task, on_success, key=path)


def to_module_name(file_stem: str) -> str:
    """Return a name like `file_stem` that Python can import, and that hides no module of the standard library."""
    return "_".join(["predict", *re.findall(r"\w+", file_stem.lower())])


def to_file_stem(title: str) -> str:
    """Return the words of `title` in lower case, joined by hyphens."""
    return "-".join(re.findall(r"\w+", title.lower()))
