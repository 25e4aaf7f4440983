"""Builds the export contents for teaching. `export/contents.py` registers them by name."""

from dtviewer.export.context import ExportContext
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Exportable
from dtviewer.teaching.assignments.answer_key import AnswerKey
from dtviewer.teaching.assignments.assignment_builder import create_assignment
from dtviewer.teaching.assignments.records import ExerciseContext
from dtviewer.teaching.assignments.worksheet import AssignmentFactory, Worksheet
from dtviewer.teaching.boosting.lecture import BoostingLecture
from dtviewer.teaching.lectures.forest_lecture import ForestLecture
from dtviewer.teaching.lectures.growth_lecture import GrowthLecture
from dtviewer.teaching.lectures.pruning_lecture import PruningLecture
from dtviewer.teaching.practice.exercises import check_supports_practice


def create_growth_lecture(context: ExportContext, progress: Progress) -> Exportable:
    """Return the lecture that grows the tree split by split."""
    context.model.require_grown_here()
    slide_text = context.build_slide_text(progress)
    return GrowthLecture(context.model, context.display_options, slide_text, decimals=context.decimals)


def create_pruning_lecture(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the lecture that prunes the tree."""
    context.model.require_grown_here()
    return PruningLecture(
        context.require_fit_pipeline(), context.model, context.display_options, decimals=context.decimals
    )


def create_forest_lecture(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the lecture on forests of the model's table."""
    context.model.require_grown_here()
    return ForestLecture(context.require_fit_pipeline(), context.model, context.display_options)


def create_boosting_lecture(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the lecture on boosting."""
    context.model.require_grown_here()
    context.require_fit_pipeline()
    return BoostingLecture(context)


def create_worksheet(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the worksheet. Raises `Error` if the tree does not support practice."""
    return Worksheet(_create_assignment_factory(context), context.display_options, context.model.target.display_name)


def create_answer_key(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the worksheet's key. Raises `Error` if the tree does not support practice."""
    return AnswerKey(_create_assignment_factory(context), context.display_options, context.model.target.display_name)


def _create_assignment_factory(context: ExportContext) -> AssignmentFactory:
    """Return the factory of the exercise on growing the model's tree."""
    check_supports_practice(context.model)
    return lambda notation, progress: create_assignment(
        ExerciseContext(context.model, notation, context.decimals, progress)
    )
