"""The exercise on growing the tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtviewer.formatting import format_display_number, format_weight
from dtviewer.model.criteria import ADJUSTED_SCORE, CONDITIONAL_IMPURITY, ENTROPY, SPLIT_INFO
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_scores import (
    NodeScores,
    NodeSplitScores,
    compute_node_scores,
    compute_node_split_scores,
    compute_score_breakdown,
)
from dtviewer.model.kernels.codes import MULTIWAY
from dtviewer.model.training.splitter import SplitCandidate
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.scene import fonts
from dtviewer.teaching.assignments.growth_rules import describe_class_signs, list_growth_rules
from dtviewer.teaching.assignments.questions import create_field_question
from dtviewer.teaching.assignments.records import (
    ITEM_SEPARATOR,
    ChoiceQuestion,
    ExerciseContext,
    HomeworkExercise,
    Question,
    QuestionGroup,
    SummaryCell,
    TextTable,
    WorkingStep,
)
from dtviewer.teaching.derivations.class_counts import format_class_counts
from dtviewer.teaching.derivations.node_tables import get_score_headings
from dtviewer.teaching.derivations.notation import format_equation
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.teaching.homework_options import GROWTH_EXERCISE_TITLE
from dtviewer.teaching.practice.exercises import Exercise, FieldType, InputField, create_exercises
from dtviewer.teaching.practice.mistakes import diagnose_attribute_choice
from dtviewer.text.labels.condition_text import format_branch_condition, format_branch_label, format_split_summary
from dtviewer.text.node_text import format_node_mean, format_prediction
from dtviewer.text.rules import iterate_preorder
from dtviewer.text.split_reason import format_candidate_score, format_split_score

_ROOT = 0
_MAX_SUM_TERMS = 8


def create_growth_exercise(context: ExerciseContext) -> HomeworkExercise:
    """Return the exercise whose answer is the tree of `context.model`."""
    model = context.model
    tree = model.tree
    split_nodes = [node for node in iterate_preorder(tree) if not tree.is_leaf[node]]
    steps = [_GrowthStep(context, node, number) for number, node in enumerate(split_nodes, 1)]
    root_scores = steps[0].scores if steps else compute_node_scores(model, _ROOT, context.progress)
    return HomeworkExercise(
        title=GROWTH_EXERCISE_TITLE,
        statement=list_growth_rules(model, context.decimals),
        given=_build_row_table(model),
        form=_build_score_form(context),
        question_groups=[step.create_question_group() for step in steps],
        working=[step.create_working() for step in steps],
        summary=_summarise_tree(context, root_scores, split_nodes),
    )


def format_path_conditions(tree: Tree, node: int) -> str:
    """Return the conditions that lead from the root to `node`, or "" for the root."""
    return " and ".join(
        format_branch_condition(*tree.get_incoming_edge(step)) for step in tree.get_path_nodes(node)[1:]
    )


@dataclass(frozen=True)
class _GrowthStep:
    """The questions and the working at one split. `number` counts the splits in preorder, from 1."""

    context: ExerciseContext
    node: int
    number: int

    @cached_property
    def _split_scores(self) -> NodeSplitScores:
        return compute_node_split_scores(self.context.model, self.node, self.context.progress)

    @property
    def scores(self) -> NodeScores:
        """The scores at the node."""
        return self._split_scores.scores

    @property
    def _split(self) -> Split:
        return self.context.model.tree.get_split(self.node)

    @cached_property
    def _exercises(self) -> dict[int, Exercise]:
        """The exercise of each attribute that can split the node."""
        exercises = create_exercises(self.context.model, self.scores, self.node, self.context.progress)
        return {exercise.attribute: exercise for exercise in exercises}

    def create_working(self) -> WorkingStep:
        """Return every attribute's branches and scores, and the equations of the split that was taken."""
        context = self.context
        criterion = self.scores.resolved_config.criterion
        score_names, score_headings = _list_score_columns(self.scores, context)
        cells = [["Attribute", f"Branches, with their {context.model.criterion.impurity.name}", *score_headings]]
        bold_rows = []
        for index, candidate in enumerate(self.scores.candidates):
            if criterion not in candidate.splits:
                continue
            if index == self._split_scores.chosen_index:
                bold_rows.append(len(cells))
            scores = [format_candidate_score(candidate, name, criterion, context.decimals) for name in score_names]
            cells.append([candidate.column.display_name, self._format_branches(index, candidate), *scores])
        derivation = derive_split_score(
            self.scores,
            self._split,
            criterion,
            context.decimals,
            context.progress,
            max_terms=_MAX_SUM_TERMS,
            derives_penalty=False,
            notation=context.notation,
        )
        equations = [equation for equation in derivation.equations if not equation.is_branch]
        notes = ["Rows are weighted by cost."] if len(self.scores.dataset.costs) else []
        heading = self._format_heading()
        impurity_result = format_equation(equations[0]._replace(steps=equations[0].steps[-1:]))
        score_table = TextTable([[row[0], *row[2:]] for row in cells], bold_rows)
        shortest_form = WorkingStep(heading, score_table, [impurity_result, *notes])
        if self.node == _ROOT and (sign_note := describe_class_signs(context.model, context.notation)):
            notes.append(sign_note)
        table = TextTable(cells, bold_rows)
        shorter_forms = [WorkingStep(heading, table, [impurity_result, *notes]), shortest_form]
        return WorkingStep(heading, table, [*map(format_equation, equations), *notes], shorter_forms)

    def create_question_group(self) -> QuestionGroup:
        """Return the questions at the node. They name no attribute of the tree, which would give away an answer."""
        attribute = self._split.attribute
        if attribute not in self._exercises:  # only a manual split can be on an attribute that has no candidate
            return QuestionGroup("", [])
        criterion = self.context.model.criterion
        questions = self._list_node_questions(self._exercises[attribute])
        if self.node == _ROOT:
            for other_attribute, exercise in self._exercises.items():
                label = f"{criterion.heading} of {exercise.attribute_title}"
                if criterion.impurity is ENTROPY and not criterion.is_ratio:
                    label = self.context.notation.format_gain(exercise.attribute_title)
                questions.append(self._create_score_question(label, other_attribute, self._final_field_type))
        if len(self.context.model.attributes) > 1:
            questions.append(self._create_attribute_question())
        field_headings = self._get_field_headings()
        if self.node != _ROOT:
            field_headings = {self._final_field_type: field_headings[self._final_field_type]}
        else:
            del field_headings[self._final_field_type]
        for field_type, heading in field_headings.items():
            questions.append(self._create_score_question(f"{heading} of the best split", attribute, field_type))
        return QuestionGroup(self._locate_node(), questions)

    @property
    def _final_field_type(self) -> FieldType:
        return FieldType.RATIO if self.context.model.criterion.is_ratio else FieldType.GAIN

    def _get_field_headings(self) -> dict[FieldType, str]:
        """Return the heading of each column of the sheet's score table."""
        criterion = self.context.model.criterion
        headings = get_score_headings(criterion, notation=self.context.notation)
        if criterion.is_ratio:
            return dict(zip((FieldType.GAIN, FieldType.SPLIT_INFO, FieldType.RATIO), headings, strict=True))
        return dict(zip((FieldType.AVERAGE, FieldType.GAIN), headings, strict=True))

    def _list_node_questions(self, exercise: Exercise) -> list[Question]:
        """Return the questions on the node's own rows: a count, and its impurity."""
        tree = self.context.model.tree
        impurity = exercise.criterion.impurity
        questions: list[Question] = []
        if exercise.classes:
            class_code = 0  # the same class in every variant, unlike the most frequent one
            label = f"Rows where {tree.target.display_name} is {tree.target.display_labels[class_code]}"
            count = float(tree.get_class_weights(self.node)[class_code])
            questions.append(create_field_question(label, exercise, InputField(FieldType.COUNT, 0, class_code), count))
        label = f"{impurity.name.capitalize()} of the node"
        value = tree.compute_impurity(self.node, impurity.code)
        questions.append(create_field_question(label, exercise, InputField(FieldType.IMPURITY), value))
        return questions

    def _create_score_question(self, label: str, attribute: int, field_type: FieldType) -> Question:
        resolved_config = self.scores.resolved_config
        score_names = {
            FieldType.AVERAGE: CONDITIONAL_IMPURITY,
            FieldType.GAIN: resolved_config.split_criterion.impurity.gain_criterion,
            FieldType.SPLIT_INFO: SPLIT_INFO,
            FieldType.RATIO: resolved_config.criterion,
        }
        value = self.scores.candidates[attribute].get_score(score_names[field_type])
        return create_field_question(label, self._exercises[attribute], InputField(field_type), value)

    def _create_attribute_question(self) -> ChoiceQuestion:
        attributes = self.context.model.attributes
        feedback = [self._diagnose_choice(attribute) for attribute in range(len(attributes))]
        options = [column.display_name for column in attributes]
        return ChoiceQuestion("Attribute of the best split", options, self._split.attribute, feedback)

    def _diagnose_choice(self, attribute: int) -> str:
        """Return the feedback on choosing `attribute`, or "" if it is the answer."""
        if attribute == self._split.attribute:
            return ""
        if attribute not in self._exercises:
            return "That attribute cannot split this node's rows."
        if self.scores.candidates[attribute].is_below_average:
            return "C4.5 considers only the attributes whose gain is at least the average."
        mistake_type = diagnose_attribute_choice(self.scores, attribute)
        return mistake_type.value if mistake_type else "That attribute ties, and a tie goes to the leftmost column."

    def _locate_node(self) -> str:
        """Return a sentence that identifies the node by its depth and one of its rows."""
        if self.node == _ROOT:
            return f"Step {self.number} is at the root."
        weights = self.context.model.training.weights
        rows = np.flatnonzero(weights)
        row_number = int(np.argmax(self.scores.weights[rows] / weights[rows])) + 1
        depth = self.context.model.tree.get_depth(self.node)
        levels = "1 level" if depth == 1 else f"{depth} levels"
        return f"Step {self.number} is at the node that row {row_number} reaches, {levels} below the root."

    def _format_heading(self) -> str:
        """Return the node's position, its rows as the sheet numbers them, and its split."""
        model = self.context.model
        split_name = _format_split_name(self._split)
        if self.node == _ROOT:
            return f"Step {self.number}. At the root, split on {split_name}"
        row_numbers = np.flatnonzero(self.scores.weights[model.training.weights > 0]) + 1
        row_list = ", ".join(map(str, row_numbers.tolist()))
        location = format_path_conditions(model.tree, self.node)
        return f"Step {self.number}. Where {location} (rows {row_list}), split on {split_name}"

    def _format_branches(self, index: int, candidate: SplitCandidate) -> str:
        """Return each branch of the candidate at `index`, with its counts or its mean, and its impurity."""
        context = self.context
        criterion = self.scores.resolved_config.criterion
        if index in self._exercises:
            stump = self._exercises[index].stump
        else:
            stump = compute_score_breakdown(self.scores, candidate.splits[criterion], criterion, context.progress).stump
        branches = []
        for child in stump.get_children(_ROOT):
            label = format_branch_label(*stump.get_incoming_edge(child))
            if stump.is_regression:
                counts = f"[n = {format_weight(stump.get_weight(child))}, mean {format_node_mean(stump, child)}]"
            else:
                counts = format_class_counts(stump.get_class_weights(child), self.scores, context.notation)
            impurity = stump.compute_impurity(child, context.model.criterion.impurity.code)
            impurity_text = format_split_score(impurity, criterion, context.decimals) if impurity else "0"
            branches.append(f"{label} {counts} {impurity_text}")
        return ITEM_SEPARATOR.join(branches)


def _list_score_columns(scores: NodeScores, context: ExerciseContext) -> tuple[list[str], list[str]]:
    """Return the names and the headings of the scores on the key."""
    resolved_config = scores.resolved_config
    criterion = resolved_config.split_criterion
    headings = get_score_headings(criterion, notation=context.notation)
    if criterion.is_ratio:
        names = [criterion.impurity.gain_criterion, SPLIT_INFO, resolved_config.criterion]
    else:
        names = [CONDITIONAL_IMPURITY, resolved_config.criterion]
    if resolved_config.selection_score == ADJUSTED_SCORE:
        return [*names, ADJUSTED_SCORE], [*headings, criterion.adjusted_heading]
    return names, headings


def _build_row_table(model: FittedModel) -> TextTable:
    """Return the training rows, numbered from 1."""
    dataset = model.training.dataset
    weights = model.training.weights
    rows = np.flatnonzero(weights).tolist()
    columns = [["#", *(str(number) for number in range(1, len(rows) + 1))]]
    for column, values in zip((*dataset.attributes, dataset.target), (*dataset.values, dataset.y), strict=True):
        cells = ["?" if np.isnan(values[row]) else column.format_display_value(values[row]) for row in rows]
        columns.append([column.display_name, *cells])
    if (weights[rows] != 1).any():
        columns.append([model.training.resolved_config.weight or "", *map(format_display_number, weights[rows])])
    return TextTable(list(zip(*columns, strict=True)))


def _build_score_form(context: ExerciseContext) -> TextTable:
    """Return the empty table for the scores at one node."""
    model = context.model
    headings = ["Attribute"]
    has_numbers = not all(column.is_categorical for column in model.attributes)
    if model.training.resolved_config.learner.is_binary or has_numbers:
        headings.append("Split")
    headings += get_score_headings(model.criterion, notation=context.notation)
    empty_cells = [""] * (len(headings) - 1)
    return TextTable([headings, *([column.display_name, *empty_cells] for column in model.attributes)])


def _summarise_tree(context: ExerciseContext, root_scores: NodeScores, split_nodes: list[int]) -> list[SummaryCell]:
    """Return the root's attribute, each attribute's score there, and the tree."""
    tree = context.model.tree
    criterion = root_scores.resolved_config.criterion
    if split_nodes:
        root_split = tree.get_split(_ROOT)
        cells = [SummaryCell("root", root_split.column.display_name, "Root", _format_split_name(root_split))]
    else:
        cells = [SummaryCell("root", "", "Root", f"A leaf: {format_prediction(tree, _ROOT)}")]
    for candidate in root_scores.candidates[: len(context.model.attributes)]:
        name = candidate.column.display_name
        cells.append(
            SummaryCell(
                csv_heading=f"{context.model.criterion.score_column}({name})",
                csv_text=f"{candidate.get_score(criterion):z.{context.decimals}f}",
                heading=name,
                text=format_candidate_score(candidate, criterion, criterion, context.decimals),
                is_optional=True,
            )
        )
    later_splits = []
    for node in split_nodes[1:]:
        labels = [format_branch_label(*tree.get_incoming_edge(step)) for step in tree.get_path_nodes(node)[1:]]
        later_splits.append(f"{' / '.join(labels)}: {_format_split_name(tree.get_split(node))}")
    tree_text = fonts.sanitize_text(_format_subtree(tree, _ROOT))
    cells.append(SummaryCell("tree", tree_text, "Later splits", ITEM_SEPARATOR.join(later_splits) or "None"))
    return cells


def _format_split_name(split: Split) -> str:
    """Return the attribute of `split`, with its threshold or its groups."""
    name = split.column.display_name
    if split.split_type == MULTIWAY or (split.groups and len(split.column.labels) <= 2):
        return name
    summary = format_split_summary(split)
    return f"{name} {summary}" if split.thresholds else f"{name} ({summary})"


def _format_subtree(tree: Tree, node: int) -> str:
    """Return the subtree at `node` on one line, as in "a = x: yes; a = y: (b ≤ 2: no; b > 2: yes)"."""
    if tree.is_leaf[node]:
        return format_prediction(tree, node)
    branches = []
    for child in tree.get_children(node):
        subtree_text = _format_subtree(tree, child)
        if not tree.is_leaf[child]:
            subtree_text = f"({subtree_text})"
        branches.append(f"{format_branch_condition(*tree.get_incoming_edge(child))}: {subtree_text}")
    return "; ".join(branches)
