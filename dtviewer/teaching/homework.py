"""Writing a homework: a table, a worksheet and a key for each student, and the files for the whole class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from pathlib import Path

from pypdf import PdfReader, PdfWriter

from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.export.exporting import build_export_pages, export_to_file
from dtviewer.export.writers.pdf import write_pages
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Exportable, add_footer_label
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Scene
from dtviewer.storage.atomic_write import write_atomically
from dtviewer.storage.csv_writing import save_table
from dtviewer.teaching.assignments.answer_key import AnswerKey
from dtviewer.teaching.assignments.answer_table import build_answer_frame, build_answer_pages
from dtviewer.teaching.assignments.assignment_builder import create_assignment
from dtviewer.teaching.assignments.records import Assignment, ExerciseContext
from dtviewer.teaching.assignments.worksheet import Worksheet, format_assignment_title
from dtviewer.teaching.homework_files import ALL_SHEETS_PATH, ANSWER_PAGES_PATH, ANSWERS_PATH, HomeworkFiles
from dtviewer.teaching.homework_options import resolve_exercise_names
from dtviewer.teaching.homework_tables import build_student_table
from dtviewer.teaching.practice.exercises import check_supports_practice
from dtviewer.teaching.quizzes.moodle import build_moodle_quiz
from dtviewer.teaching.quizzes.qti import build_qti_quiz
from dtviewer.teaching.variants import generate_variants

_ACTIVITY = "Writing the homework"
_QUIZ_BUILDERS = {"moodle": build_moodle_quiz, "qti": build_qti_quiz}


@dataclass(frozen=True)
class _LaidOutExportable:
    """An exportable whose pages are already laid out, so that several files can share them."""

    title: str
    caption: str
    scenes: list[Scene]
    needs_multiple_pages: bool = True

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the stored pages."""
        return self.scenes


def write_homework(
    document: Document,
    model: FittedModel,
    files: HomeworkFiles,
    setup: PageSetup,
    progress: Progress,
    *,
    exercise_names: Iterable[str] | None = None,
    overwrite: bool = False,
    decimals: int = 4,
) -> list[Path]:
    """Write all of `files` or none, and return their paths.

    `exercise_names` selects among `OPTIONAL_EXERCISES`; None selects all. `overwrite` allows replacing an earlier
    homework.
    """
    exercise_names = resolve_exercise_names(exercise_names)
    check_supports_practice(model)
    if exercise_names and len(model.tree.target.labels) == 1:
        raise Error("The exercises need at least two classes, and this table has one.")
    if files.quiz_path and not files.variant_count:
        _check_supports_quiz(model)
    files.check_writable(overwrite=overwrite)
    setup = replace(setup, title=setup.title or None)
    silent_progress = progress.create_silent_child()
    seed = model.training.resolved_config.seed
    assignments = []
    for index, variant in enumerate(_list_variants(document, model, files.variant_count, progress)):
        context = ExerciseContext(variant, setup.notation, decimals, silent_progress)
        variant_number = index + 1 if files.variant_count else None
        assignments.append(create_assignment(context, exercise_names, seed=seed, variant_number=variant_number))
    with files.stage(overwrite=overwrite) as directory:
        if files.quiz_path:  # first, because it may be refused
            title = setup.title or format_assignment_title(model.target.display_name)
            with write_atomically(directory / files.quiz_path) as stream:
                stream.write(_QUIZ_BUILDERS[files.file_format](assignments, title))
        _write_pages_and_tables(assignments, document, replace(files, directory=directory), setup, progress)
        save_table(build_answer_frame(assignments), directory / ANSWERS_PATH, silent_progress)
        progress.report(_ACTIVITY, 1.0)  # the last point at which a cancel takes effect
    return [files.directory / path for path in files.list_paths()]


def _check_supports_quiz(model: FittedModel) -> None:
    """Raise `Error` if the tree of `model` does not follow from the rules that a quiz states."""
    resolved_config = model.training.resolved_config
    obstacles = {
        "has manual splits": resolved_config.is_manually_edited,
        "uses costs": len(model.tree.costs) > 0,
        "uses adjusted selection": resolved_config.is_selection_adjusted,
        "is pruned": resolved_config.pruning != "none",
        "has no split": len(model.tree) == 1,
    }
    for description, applies in obstacles.items():
        if applies:
            raise Error(
                f"This tree {description}, so a quiz cannot mark it. Change that, or ask for variants, which are "
                "grown by the plain rules."
            )


def _list_variants(document: Document, model: FittedModel, variant_count: int, progress: Progress) -> list[FittedModel]:
    """Return the model of each variant, or only `model` if `variant_count` is 0."""
    variants: list[FittedModel] = []
    progress.report("Making the variants")
    generated_variants = generate_variants(document.prepare_frame(), model, progress.create_silent_child())
    for _, variant in islice(generated_variants, variant_count):
        variants.append(variant)
        progress.report("Making the variants", len(variants) / variant_count)
    return variants or [model]


def _write_pages_and_tables(
    assignments: Sequence[Assignment], document: Document, files: HomeworkFiles, setup: PageSetup, progress: Progress
) -> None:
    """Write each student's table, sheet and key, the file of all sheets, and the printed answers."""
    silent_progress = progress.create_silent_child()
    sheets = {}
    keys = {}
    for index, (assignment, paths) in enumerate(zip(assignments, files.list_variant_paths(), strict=True)):
        progress.report(_ACTIVITY, index / len(assignments))
        save_table(build_student_table(assignment.model), files.directory / paths.table, silent_progress)
        sheet, key = _lay_out_assignment(assignment, document, setup, silent_progress)
        sheets[files.directory / paths.sheet] = sheet
        keys[files.directory / paths.key] = key
    if files.page_suffix != ".pdf":
        for path, exportable in (sheets | keys).items():
            export_to_file(exportable, setup, path, silent_progress)
        keys = {}
    keys[files.directory / ANSWER_PAGES_PATH] = _LaidOutExportable("", "", build_answer_pages(assignments, setup))
    all_sheets = _write_pdf_files(sheets, setup, progress)
    with write_atomically(files.directory / ALL_SHEETS_PATH) as stream:
        stream.write(all_sheets)
    _write_pdf_files(keys, setup, progress)


def _lay_out_assignment(
    assignment: Assignment, document: Document, setup: PageSetup, progress: Progress
) -> tuple[Exportable, Exportable]:
    """Return the sheet and the key of `assignment`."""
    target_name = assignment.model.target.display_name
    sheet = Worksheet(lambda *_: assignment, document.display_options, target_name)
    key = AnswerKey(lambda *_: assignment, document.display_options, target_name)
    variant_number = assignment.variant_number
    return _lay_out_pages(sheet, variant_number, setup, progress), _lay_out_pages(key, variant_number, setup, progress)


def _write_pdf_files(exportables: Mapping[Path, Exportable], setup: PageSetup, progress: Progress) -> bytes:
    """Return one PDF document in which each of `exportables` starts on an odd page, and so on a new leaf.

    Each one whose path ends in .pdf is also written there. It is copied from that document, because embedding the
    fonts costs far more than drawing a few pages.
    """
    pages: list[Scene] = []
    page_ranges = {}
    for path, exportable in exportables.items():
        file_pages = build_export_pages(exportable, setup, ".pdf", progress)
        page_ranges[path] = range(len(pages), len(pages) + len(file_pages))
        pages += file_pages
        if len(file_pages) % 2:
            pages.append(Scene(pages[-1].width, pages[-1].height))
    document_stream = BytesIO()
    write_pages(pages, document_stream, progress)
    reader = PdfReader(document_stream)
    for path, page_range in page_ranges.items():
        progress.check_cancelled()
        if path.suffix == ".pdf":
            writer = PdfWriter()
            writer.metadata = {"/Creator": "dtviewer"}
            for page_index in page_range:
                writer.add_page(reader.pages[page_index])
            with write_atomically(path) as stream:
                writer.write(stream)
    return document_stream.getvalue()


def _lay_out_pages(
    exportable: Exportable, variant_number: int | None, setup: PageSetup, progress: Progress
) -> Exportable:
    """Lay out `exportable`, with `variant_number` on every page, because printed pages get separated."""
    if variant_number is None:
        scenes = exportable.build_pages(setup, multi_page=True, progress=progress)
    else:
        setup = replace(setup, title=f"{setup.title or exportable.title} (variant {variant_number})")
        scenes = [
            add_footer_label(page, f"Variant {variant_number}", setup)
            for page in exportable.build_pages(setup, multi_page=True, progress=progress)
        ]
    return _LaidOutExportable(exportable.title, exportable.caption, scenes)
