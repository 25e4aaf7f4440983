"""The exports for teachers: lectures, the course's slides, and homework."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSpinBox

from dtviewer.errors import Error
from dtviewer.export.contents import ExportContent
from dtviewer.export.context import ExportContext
from dtviewer.formatting import format_count
from dtviewer.gui.actions.exporter import Exporter, to_file_stem
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.widgets import create_checkbox, create_combo_box
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.dialogs.dialog_parts import create_form_layout
from dtviewer.gui.dialogs.dialogs import confirm_action, prompt_directory
from dtviewer.gui.dialogs.export_dialog import ExportChoice
from dtviewer.gui.dialogs.form import FormDialog
from dtviewer.gui.state.selection import Selection
from dtviewer.gui.state.session import Session
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import ExportableFactory
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.teaching.course import TOPICS, Course, Topic
from dtviewer.teaching.homework_files import MAX_VARIANT_COUNT, HomeworkFiles, format_paths
from dtviewer.teaching.homework_options import GROWTH_EXERCISE_TITLE, HOMEWORK_FORMATS, OPTIONAL_EXERCISES
from dtviewer.teaching.practice.exercises import check_supports_practice

_DEFAULT_VARIANT_COUNT = 30
_VARIANTS_HELP_TEXT = (
    "Each student gets a variant of this table that takes the same work. You get one file to print, a key for each "
    "variant, and a table of all the answers. "
    "The seed, in Settings, determines the variants."
)


class HomeworkForm(FormDialog):
    """Asks for the number of homework variants, their format and their exercises."""

    def __init__(self, services: WindowServices) -> None:
        self.variant_count_box = QSpinBox(maximum=MAX_VARIANT_COUNT, value=_DEFAULT_VARIANT_COUNT)
        self.variant_count_box.setSpecialValueText("None (this table for everyone)")
        self.format_box = create_combo_box(HOMEWORK_FORMATS, "pdf")
        growth_box = create_checkbox(GROWTH_EXERCISE_TITLE, is_checked=True)
        growth_box.setEnabled(False)  # every homework has it
        self.exercise_boxes = {
            name: create_checkbox(title, is_checked=True) for name, title in OPTIONAL_EXERCISES.items()
        }
        form_layout = create_form_layout()
        form_layout.addRow("Variants", self.variant_count_box)
        form_layout.addRow("Format", self.format_box)
        form_layout.addRow("Exercises", growth_box)
        for exercise_box in self.exercise_boxes.values():
            form_layout.addRow("", exercise_box)
        super().__init__(
            services.window, "Homework", form_layout, description=_VARIANTS_HELP_TEXT, accept_text="Export…"
        )

    @property
    def exercise_names(self) -> list[str]:
        """The names of the checked exercises."""
        return [name for name, exercise_box in self.exercise_boxes.items() if exercise_box.isChecked()]


class TeachingExports:
    """Opens the dialogs that export teaching material."""

    def __init__(self, services: WindowServices, session: Session, selection: Selection, exporter: Exporter) -> None:
        self._services = services
        self._session = session
        self._selection = selection
        self._exporter = exporter

    def export_content(self, content: ExportContent) -> None:
        """Open the export dialog for `content` alone, built from the current tree."""
        self._exporter.export_figure(partial(self._create_figure_factory, content), content.id, title=content.id)

    def open_course_dialog(self) -> None:
        """Open the export dialog for the course and its topics, with the last exported one selected."""
        choices = [*map(_create_topic_choice, TOPICS), _create_topic_choice(Course())]
        self._exporter.open_export_dialog(choices, self._services.preferences.export_options.choice_id)

    def open_homework_dialog(self) -> None:
        """Open the homework form, or show why the current tree is unsuitable."""
        try:
            _, fitted_model = self._session.require_final_model()
            check_supports_practice(fitted_model)
        except Error as error:
            self._services.banner.show_error(str(error))
            return
        form = HomeworkForm(self._services)
        form.submitted.connect(partial(self._choose_directory, form))
        form.open()

    def _create_figure_factory(self, content: ExportContent) -> ExportableFactory:
        """Return the factory of `content` for the current model. Raises `Error` if there is none."""
        fit_pipeline, fitted_model = self._session.require_final_model()
        context = ExportContext(
            fit_pipeline=fit_pipeline,
            model=fitted_model,
            display_options=self._session.display_options,
            decimals=self._selection.decimals,
        )
        return partial(content.build, context)

    def _choose_directory(self, form: HomeworkForm) -> None:
        """Ask for the output directory, and for permission to replace any homework in it."""
        directory = prompt_directory(form, self._services.preferences, "Choose the output directory")
        if directory is None:
            return
        files = HomeworkFiles(
            directory=directory,
            variant_count=form.variant_count_box.value(),
            file_format=form.format_box.currentData(),
            source_path=self._session.document.table.path,
        )
        try:
            files.check_writable(overwrite=True)
        except Error as error:
            form.show_error(error)
            return
        existing_paths = files.find_existing_paths()
        if existing_paths and not _confirm_overwrite(form, directory, existing_paths):
            return
        write_files = partial(self._write_homework, files, form.exercise_names, overwrite=bool(existing_paths))
        form.accept()
        self._exporter.document_guard.guard_export(write_files)

    def _write_homework(self, files: HomeworkFiles, exercise_names: list[str], *, overwrite: bool) -> None:
        """Start the job that writes `files`."""
        fitted_model = self._session.final_model
        if fitted_model is None:
            self._services.banner.show_error(f"There is no tree to set homework on. {self._session.error_message}")
            return
        document = self._session.document
        setup = PageSetup("a4").with_notation(self._services.preferences.notation)
        decimals = self._selection.decimals

        def write_files(progress: Progress) -> list[Path]:
            from dtviewer.teaching.homework import write_homework  # the PDF libraries are slow to load

            return write_homework(
                document,
                fitted_model,
                files,
                setup,
                progress,
                exercise_names=exercise_names,
                overwrite=overwrite,
                decimals=decimals,
            )

        def on_success(paths: list[Path]) -> None:
            self._services.status_bar.show_message(f"Wrote {format_count(len(paths), 'file')} in {files.directory}")

        self._services.jobs.start_job(
            JobKind.WRITE_EXPORT, "Writing the homework", write_files, on_success, key=files.directory
        )


def _create_topic_choice(topic: Topic | Course) -> ExportChoice:
    def create_figure_factory() -> ExportableFactory:
        return lambda _: topic

    return ExportChoice(
        id=f"topic:{topic.id}",
        title=topic.title,
        exportable=topic,
        figure_provider=create_figure_factory,
        file_stem=to_file_stem(topic.title),
    )


def _confirm_overwrite(form: HomeworkForm, directory: Path, existing_paths: list[Path]) -> bool:
    """Return whether the user agrees to replace the homework in `directory`."""
    detail = (
        f"The directory already has {format_paths(existing_paths)}. "
        "All earlier worksheets, answer keys and quizzes, and their tables, will be deleted."
    )
    return confirm_action(form, f"Replace the homework in {directory.name}?", detail, "Replace")
