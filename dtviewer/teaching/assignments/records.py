"""One exercise of a homework: what the student is given, what is asked, and the answers with their working.

All text is plain, and may come from the user's table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.text.lecture_notation import Notation

ITEM_SEPARATOR = ";   "  # between the items of a cell, where its lines break first


class ExerciseContext(NamedTuple):
    """What one student's exercises are made from."""

    model: FittedModel
    notation: Notation
    decimals: int
    progress: Progress


class WrongNumber(NamedTuple):
    """The number that a known mistake gives."""

    value: float
    feedback: str


class NumberQuestion(NamedTuple):
    """A question whose answer is any number within `tolerance` of `value`."""

    label: str
    value: float
    tolerance: float
    wrong_numbers: Sequence[WrongNumber] = ()  # `tolerance` applies to these too, and no two ranges overlap
    is_exact: bool = False  # `value` is a short number that a student has no reason to round


class ChoiceQuestion(NamedTuple):
    """A question whose answer is the option at `answer_index`."""

    label: str
    options: Sequence[str]
    answer_index: int
    feedback: Sequence[str]  # by option; empty for the answer


Question = NumberQuestion | ChoiceQuestion


class QuestionGroup(NamedTuple):
    """Questions that share `introduction`, which may be empty."""

    introduction: str
    questions: Sequence[Question]


class TextTable(NamedTuple):
    """A table of text."""

    cells: Sequence[Sequence[str]]  # row by row, the headings first
    bold_rows: Sequence[int] = ()


class DiagramNode(NamedTuple):
    """A node of a tree that the student is given."""

    name: str  # empty for a leaf
    text: str
    children: Sequence["DiagramNode"] = ()


class WorkingStep(NamedTuple):
    """One part of the working on a key."""

    heading: str
    table: TextTable
    paragraphs: Sequence[str] = ()  # below the table
    shorter_forms: Sequence["WorkingStep"] = ()  # for a key that would be too long; the shortest comes last


class SummaryCell(NamedTuple):
    """One answer in the table of answers."""

    csv_heading: str
    csv_text: str
    heading: str  # on the printed table and the key
    text: str
    is_optional: bool = False  # the printed table omits it for lack of width


@dataclass(frozen=True, kw_only=True)
class HomeworkExercise:
    """An exercise. Only `title`, `statement`, `given`, `form` and `answer_labels` may be shown on a sheet."""

    title: str
    statement: Sequence[str]  # paragraphs
    given: TextTable | DiagramNode
    form: TextTable | None = None  # its empty cells are for the student's working
    answer_labels: Sequence[str] = ()  # each has a blank on the sheet
    question_groups: Sequence[QuestionGroup]
    working: Sequence[WorkingStep]
    summary: Sequence[SummaryCell]


@dataclass(frozen=True)
class Assignment:
    """One student's homework: growing the tree of `model`, and then `further_exercises`."""

    model: FittedModel
    growth_exercise: HomeworkExercise
    further_exercises: Sequence[HomeworkExercise]
    variant_number: int | None  # None for the lecturer's own table

    @property
    def exercises(self) -> list[HomeworkExercise]:
        """All the exercises, in order."""
        return [self.growth_exercise, *self.further_exercises]

    def format_heading(self, exercise: HomeworkExercise) -> str:
        """Return the title of `exercise`, with its number unless it is the only one."""
        if not self.further_exercises:
            return exercise.title
        number = [other.title for other in self.exercises].index(exercise.title) + 1
        return f"Exercise {number}. {exercise.title}"
