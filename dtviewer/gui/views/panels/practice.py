"""Practice mode: the student builds the tree, and each calculated value and each split is checked."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import QSignalBlocker

from dtviewer.errors import Error
from dtviewer.formatting import elide_middle, format_count, format_leaf_count, format_rounded_number
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    create_column_layout,
    create_narrow_combo_box,
    create_row_layout,
    create_scroll_area,
    ensure_left_to_right,
    with_accessible_name,
)
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.exercise_form import ExerciseForm
from dtviewer.gui.views.panel import Panel, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.config import ModelConfig
from dtviewer.model.inspection.split_scores import NodeSplitScores
from dtviewer.progress import Progress
from dtviewer.teaching.practice.answers import build_answer
from dtviewer.teaching.practice.arithmetic import parse_number
from dtviewer.teaching.practice.exercises import (
    PRACTICE_OVERRIDDEN_SETTINGS,
    SPLIT_FIELD,
    Exercise,
    InputField,
    create_exercises,
    create_practice_config,
    find_next_splittable_leaf,
    is_practice_config,
)
from dtviewer.teaching.practice.mistakes import (
    diagnose_attribute_choice,
    diagnose_split_choice,
    find_first_mistake,
    get_hint,
)
from dtviewer.teaching.practice.wrong_answers import MistakeType

_MAX_TITLE_CHARS = 24
_MIN_ANSWER_DECIMALS = 2
_RESULT_DIGITS = 4  # significant digits of the value of typed arithmetic
_INSTRUCTIONS = "Calculate each attribute's score, and split on the best. You may skip any field."


class PracticePanel(Panel):
    """Lists an exercise for each attribute at the selected leaf, with checking and hints."""

    has_figure = False
    can_show_while_answer_hidden = True

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title, context.selection.scores_changed, context.selection.practice_changed)
        self._manual_split_controller = context.manual_split_controller
        self._canvas = context.tree_controller.canvas
        self._exercises: list[Exercise] = []
        self._split_scores: NodeSplitScores | None = None  # of the node that the exercises belong to
        self._saved_config: ModelConfig | None = None  # restored when practice stops
        self._saved_entries: dict[object, dict[InputField, str]] = defaultdict(dict)  # by node path and attribute
        self._hint_target: object = None  # the last hint's (exercise, field); a second request reveals the answer
        self._feedback = ""
        self._should_advance = False
        self._mistakes: set[Hashable] = set()  # so that submitting the same entry again does not count twice
        self.attribute_box = with_accessible_name(create_narrow_combo_box(), "Attribute")
        self.exercise_form = ExerciseForm()
        self.message = PlainTextLabel()
        self.check_button = create_button("Check", self._check_entries, variant=ButtonVariant.OUTLINE)
        self.hint_button = create_button("Hint", self._show_hint, variant=ButtonVariant.OUTLINE)
        self.split_button = create_button(
            "Split", self._submit_split, "Split the node on this attribute", variant=ButtonVariant.PRIMARY
        )
        stop_button = create_button("Stop", self.toggle_practice, "End the practice, and restore the previous tree")
        self._scroll_area = create_scroll_area(self.exercise_form)
        attribute_layout = create_row_layout(
            ElidedLabel("Attribute", muted=True, fits_text=True),
            self.attribute_box,
            stretch_item=self.attribute_box,
            spacing=SPACE_S,
        )
        footer = create_row_layout(stop_button, None, self.hint_button, self.check_button, self.split_button)
        self.setLayout(
            create_column_layout(
                attribute_layout, self._scroll_area, self.message, footer, stretch_item=self._scroll_area
            )
        )
        self.setFocusProxy(self.attribute_box)
        self.selection.add_scores_observer(self)
        self.attribute_box.currentIndexChanged.connect(self._show_exercise)
        self.exercise_form.edited.connect(self._save_entries)
        self.exercise_form.split_edited.connect(self._update_branch_labels)
        self.exercise_form.submitted.connect(self._check_entries)
        self.session.opened.connect(lambda: self.selection.set_practice_mode(is_practising=False))
        self.session.changed.connect(self._stop_if_config_changed)
        self.session.model_changed.connect(self._select_next_leaf)

    def toggle_practice(self) -> None:
        """Start practice from an unsplit root, or stop it and restore the previous settings."""
        session = self.session
        if self.selection.is_practising and self._saved_config:
            settings = _get_overridden_settings(self._saved_config)
            self._canvas.setFocus()
            self.selection.set_practice_mode(is_practising=False)
            session.apply_change(session.document.with_settings(**settings), "Stop the practice")
            return
        try:
            config = create_practice_config(session.require_final_model()[1])
        except Error as error:
            self.services.banner.show_error(str(error))
            return
        self._saved_config = session.document.config
        self._feedback = ""
        self._mistakes.clear()
        self._saved_entries.clear()
        session.apply_change(
            replace(session.document, config=config).with_display_options(focus=(), visible_branch_counts={}),
            "Practise",
        )
        self.selection.set_practice_mode(is_practising=True)
        self.selection.select_node(0)
        self.setFocus()

    def refresh(self) -> None:
        """Start a job that creates the selected node's exercises, if it is an impure leaf."""
        split_scores = self.selection.current_split_scores if self.selection.is_practising else None
        if not split_scores:
            return

        def prepare_exercises(progress: Progress) -> tuple[list[Exercise], int | None]:
            fitted_model = split_scores.model
            exercises: list[Exercise] = []
            if split_scores.chosen_index is None and fitted_model.tree.get_risk(split_scores.node):
                exercises = create_exercises(fitted_model, split_scores.scores, split_scores.node, progress)
            return exercises, find_next_splittable_leaf(fitted_model, progress)

        self.session.jobs.start_job(
            JobKind.CREATE_EXERCISES, "", prepare_exercises, lambda output: self._show_exercises(split_scores, *output)
        )

    @property
    def _current_exercise(self) -> Exercise | None:
        index = self.attribute_box.currentIndex()
        return self._exercises[index] if 0 <= index < len(self._exercises) else None

    def _show_exercises(self, split_scores: NodeSplitScores, exercises: list[Exercise], next_leaf: int | None) -> None:
        """List `exercises` and state the task. `next_leaf` is None when the tree is finished."""
        self._split_scores = split_scores
        self._exercises = exercises
        with QSignalBlocker(self.attribute_box):
            self.attribute_box.clear()
            self.attribute_box.addItems([""] * len(exercises))
            self.attribute_box.setCurrentIndex(0)
        self._show_exercise()
        for button in (self.check_button, self.hint_button, self.split_button):
            button.setEnabled(bool(exercises))
        if next_leaf is None:
            mistakes_text = format_count(len(self._mistakes), "mistake") if self._mistakes else "no mistakes"
            leaves_text = format_leaf_count(split_scores.model.tree.leaf_count)
            task = f"The tree is finished: {leaves_text}, with {mistakes_text} on the way."
        elif exercises:
            task = f"At {self.selection.node_path_text}. {_INSTRUCTIONS}"
        else:
            task = "There is nothing to do here. Select a leaf that is not pure."
        self.message.setText(f"{self._feedback} {task}".strip())
        self._feedback = ""

    def _show_exercise(self) -> None:
        exercise = self._current_exercise
        entries = self._collect_entries(exercise) if exercise else {}
        self.exercise_form.set_exercise(exercise and exercise.with_entered_split(entries), entries)
        for widget, next_widget in pairwise([self.attribute_box, *self.exercise_form.fields.values()]):
            self.setTabOrder(widget, next_widget)
        self._update_attribute_box()
        self._set_hint_target(None)

    def _update_branch_labels(self) -> None:
        if exercise := self._current_exercise:
            self.exercise_form.update_labels(exercise.with_entered_split(self.exercise_form.entries))

    def _collect_entries(self, exercise: Exercise) -> dict[InputField, str]:
        """Return the saved entries of `exercise`, with the parent node's fields, which all attributes share."""
        entries = dict(self._get_saved_entries(exercise))
        for input_field, text in self._get_saved_entries(None).items():
            if input_field in exercise.list_node_fields(0):
                entries[input_field] = text
        return entries

    def _get_saved_entries(self, exercise: Exercise | None) -> dict[InputField, str]:
        """Return the mutable entries of `exercise` at the current node, or the shared entries for None."""
        assert self._split_scores
        node_path = self._split_scores.model.tree.get_path(self._split_scores.node)
        attribute_title = exercise.attribute_title if exercise else None
        return self._saved_entries[node_path, attribute_title]

    def _save_entries(self) -> None:
        for exercise in (self._current_exercise, None):
            self._get_saved_entries(exercise).update(self.exercise_form.entries)
        self._update_attribute_box()

    def _update_attribute_box(self) -> None:
        """Show each attribute's title with the score that was entered for it."""
        for index, exercise in enumerate(self._exercises):
            score = self._get_saved_entries(exercise).get(exercise.input_fields[-1], "")
            score = _format_arithmetic_result(score) or score
            title = elide_middle(exercise.attribute_title, _MAX_TITLE_CHARS)
            text = f"{title}: {score}" if score else title
            self.attribute_box.setItemText(index, ensure_left_to_right(text))

    def _check_entries(self) -> bool:
        """Check the current exercise, show the outcome, and return whether every entry is correct."""
        exercise = self._current_exercise
        if exercise is None:
            return False
        entries = self.exercise_form.entries
        mistake = find_first_mistake(exercise, entries)
        incorrect_field = mistake.input_field if mistake else None
        self._highlight_field(incorrect_field)
        typed_texts = [text.strip() for field, text in entries.items() if text.strip() and field != SPLIT_FIELD]
        last_result = _describe_arithmetic(typed_texts[-1]) if typed_texts else ""
        has_score = bool(entries[exercise.input_fields[-1]].strip())
        split_mistake = diagnose_split_choice(exercise, entries)
        if mistake:
            self._report_mistake(mistake.input_field, mistake.mistake_type)
        elif has_score and split_mistake is MistakeType.NOT_BEST_SPLIT:
            noun = "threshold" if exercise.split.thresholds else "grouping"
            self.message.setText(f"{last_result}That is right for this {noun}, but another {noun} scores higher.")
        elif has_score:
            title = elide_middle(exercise.attribute_title)
            self.message.setText(f"{last_result}{title} is right. Go on to another attribute, or split.")
        elif any(text.strip() for text in entries.values()):
            self.message.setText(f"{last_result}Right so far.")
        else:
            self.message.setText(_INSTRUCTIONS)
        return mistake is None

    def _report_mistake(self, input_field: InputField, mistake_type: MistakeType) -> None:
        """Name the mistake in `input_field`, and count it unless the field is empty."""
        entry = self.exercise_form.entries[input_field].strip()
        if entry:
            self._mistakes.add((self.selection.node_path_text, input_field, entry))
        field_name = self.exercise_form.fields[input_field].accessibleName()
        result = "" if input_field == SPLIT_FIELD else _describe_arithmetic(entry)
        self.message.setText(f"{field_name}: {result}{mistake_type.value}")

    def _show_hint(self) -> None:
        """Show a hint for the next field, or for the choice of attribute if no field is left.

        A second request for the same hint reveals the answer.
        """
        exercise = self._current_exercise
        split_scores = self._split_scores
        if exercise is None or split_scores is None:
            return
        scores = split_scores.scores
        criterion = scores.resolved_config.criterion
        entries = self.exercise_form.entries
        input_field = _find_field_to_hint(exercise, entries)
        is_repeated = self._hint_target == (exercise, input_field)
        hint_target = None if is_repeated else (exercise, input_field)
        self._set_hint_target(hint_target)
        self._highlight_field(input_field)
        if input_field is None and is_repeated:
            best_candidate = scores.candidates[scores.best_attributes[criterion][0]]
            self.message.setText(f"{best_candidate.column.display_name} has the highest score.")
        elif input_field is None:
            self.message.setText("Calculate every attribute's score, and split on the highest.")
        elif is_repeated:
            self._reveal_answer(exercise.with_entered_split(entries), input_field)
        else:
            self.message.setText(get_hint(exercise.with_entered_split(entries), input_field))

    def _reveal_answer(self, exercise: Exercise, input_field: InputField) -> None:
        """Fill `input_field` with its expected value, and show the working."""
        answer = build_answer(exercise, input_field, max(_MIN_ANSWER_DECIMALS, self.selection.decimals))
        self.exercise_form.set_entry(input_field, answer.entry)
        self._save_entries()
        self._update_branch_labels()
        self._highlight_field(None)
        self.message.setText(answer.working)

    def _set_hint_target(self, target: object) -> None:
        self._hint_target = target
        button_text = "Hint" if target is None else "Answer"
        self.hint_button.setText(button_text)

    def _highlight_field(self, input_field: InputField | None) -> None:
        self.exercise_form.highlight_field(input_field)
        if input_field:
            self._scroll_area.ensureWidgetVisible(self.exercise_form.fields[input_field])

    def _submit_split(self) -> None:
        """Split on the current attribute if every entry is correct and it has the best score."""
        exercise = self._current_exercise
        split_scores = self._split_scores
        if exercise is None or split_scores is None or split_scores is not self.selection.current_split_scores:
            return
        for index, other_exercise in enumerate(self._exercises):
            if find_first_mistake(other_exercise, self._collect_entries(other_exercise)):
                self.attribute_box.setCurrentIndex(index)
                self._check_entries()
                return
        if mistake_type := diagnose_attribute_choice(split_scores.scores, exercise.attribute):
            self._mistakes.add((self.selection.node_path_text, exercise.attribute))
            self.message.setText(mistake_type.value)
            return
        entries = self.exercise_form.entries
        if mistake_type := diagnose_split_choice(exercise, entries):
            self._highlight_field(SPLIT_FIELD)
            self._report_mistake(SPLIT_FIELD, mistake_type)
            return
        is_tied = len(split_scores.scores.best_attributes[split_scores.scores.resolved_config.criterion]) > 1
        title = elide_middle(exercise.attribute_title)
        self._feedback = f"Right: {title}, which ties for the best." if is_tied else f"Right: {title}."
        self._should_advance = True
        split = exercise.with_entered_split(entries).split
        if split == exercise.best_split:
            self._manual_split_controller.apply_edit("split", split.column.name)
        else:  # it ties with the learner's choice
            groups = tuple(tuple(split.column.labels[code] for code in group) for group in split.groups[:1])
            self._manual_split_controller.apply_edit("split", split.column.name, split.thresholds, groups)

    def _select_next_leaf(self) -> None:
        fitted_model = self.session.fitted_model
        if self._should_advance and fitted_model:
            self._should_advance = False
            self.selection.select_node(find_next_splittable_leaf(fitted_model, Progress()) or 0)

    def _stop_if_config_changed(self) -> None:
        """Leave practice mode after Undo, or a setting that exercises do not support, has changed the config."""
        if self.selection.is_practising and not is_practice_config(self.session.document.config):
            self.selection.set_practice_mode(is_practising=False)


def _find_field_to_hint(exercise: Exercise, entries: dict[InputField, str]) -> InputField | None:
    """Return the first incorrect field, or else the next to be filled, or None if there is none.

    A threshold or a grouping comes before the other fields, and again after them unless it is the best.
    """
    if mistake := find_first_mistake(exercise, entries):
        return mistake.input_field
    split_mistake = diagnose_split_choice(exercise, entries)
    if split_mistake is MistakeType.NO_SPLIT_ENTERED:
        return SPLIT_FIELD
    filled_indices = [index for index, field in enumerate(exercise.input_fields) if entries[field].strip()]
    next_index = max(filled_indices, default=-1) + 1
    if next_index < len(exercise.input_fields):
        return exercise.input_fields[next_index]
    return SPLIT_FIELD if split_mistake else None


def _format_arithmetic_result(text: str) -> str:
    """Return the value of `text` if it is arithmetic, and otherwise ""."""
    number = parse_number(text)
    return format_rounded_number(number.value, _RESULT_DIGITS) if number and number.is_arithmetic else ""


def _describe_arithmetic(text: str) -> str:
    """Return a sentence, with a trailing space, that gives the value of `text` if it is arithmetic, or else ""."""
    result = _format_arithmetic_result(text)
    return f"{elide_middle(text)} gives {result}. " if result else ""


def _get_overridden_settings(config: ModelConfig) -> dict[str, object]:
    """Return the values in `config` that practice mode overrides."""
    settings: dict[str, object] = {name: config.settings.get(name) for name in PRACTICE_OVERRIDDEN_SETTINGS}
    settings["manual_edits"] = config.manual_edits
    settings["is_manual_mode"] = config.is_manual_mode
    return settings


PRACTICE_VIEW = View(
    id="practice",
    title="Practice",
    description="Build the tree yourself",
    page=Page.TREE,
    create_panel=PracticePanel,
    requirement=Requirement.GROWN_MODEL,
)
