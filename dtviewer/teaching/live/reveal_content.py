"""The calculation, the table of scores and the sentences that each reveal step shows."""

from dataclasses import replace

import numpy as np

from dtviewer.formatting import elide_middle, format_count
from dtviewer.model.criteria import ADJUSTED_SCORE, LOGWORTH
from dtviewer.model.inspection.split_scores import NodeScores, NodeSplitScores
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.tables.grid import ROW_HEIGHT, TableStyle, build_table_chart
from dtviewer.teaching.derivations.contingency_tables import build_overflow_row
from dtviewer.teaching.derivations.node_tables import get_score_headings
from dtviewer.teaching.derivations.notation import Derivation
from dtviewer.teaching.live.reveal_steps import (
    MAX_SINGLE_ATTRIBUTES,
    RevealStage,
    RevealStep,
    list_competing_attributes,
)
from dtviewer.text.lecture_notation import Notation
from dtviewer.text.significance_text import get_test_heading
from dtviewer.text.split_reason import format_candidate_score

HIDDEN_SCORE_TEXT = "?"
_MAX_TABLE_ROWS = MAX_SINGLE_ATTRIBUTES + 1
_MAX_SUMMARY_SCORES = 6
_MAX_SUMMARY_NAME_LENGTH = 20
_MAX_TALL_ROWS = 8
_TALL_ROW_HEIGHT = 1.25 * ROW_HEIGHT


def format_step_subject(split_scores: NodeSplitScores | None, step: RevealStep) -> str:
    """Return what `step` calculates, as in "the information gain of Outlook", or the question if there is nothing."""
    if split_scores is None or step.stage is RevealStage.QUESTION:
        return "which attribute?"
    scores = split_scores.scores
    resolved_config = scores.resolved_config
    if step.stage is RevealStage.IMPURITY:
        return f"the {resolved_config.split_criterion.impurity.name} of the node"
    if step.current_attribute is None:
        return f"the other {format_count(len(step.attributes) - MAX_SINGLE_ATTRIBUTES, 'attribute')}"
    score_label = resolved_config.split_criterion.inline_label
    if resolved_config.learner.uses_significance_test:
        score_label = "test"
    return f"the {score_label} of {elide_middle(scores.candidates[step.current_attribute].column.display_name)}"


def format_revealed_scores(scores: NodeScores, step: RevealStep, decimals: int, notation: Notation) -> str:
    """Return the last few scores revealed by `step` on one line, or "" unless it calculates a single attribute."""
    if step.current_attribute is None:
        return ""
    parts = ["…"] if len(step.attributes) > _MAX_SUMMARY_SCORES else []
    for attribute in step.attributes[-_MAX_SUMMARY_SCORES:]:
        name = elide_middle(scores.candidates[attribute].column.display_name, _MAX_SUMMARY_NAME_LENGTH)
        parts.append(f"{name} {_format_selection_score(scores, attribute, decimals)}")
    return f"{_get_selection_heading(scores, notation)} so far: {' · '.join(parts)}"


def build_partial_scores_table(scores: NodeScores, step: RevealStep, decimals: int, notation: Notation) -> Chart:
    """Return a table of the competing attributes in column order, with the scores that `step` has revealed.

    Once every score is revealed, a table that is too long lists the best ones.
    """
    attributes = list_competing_attributes(scores)
    listed_attributes = attributes
    if len(attributes) > _MAX_TABLE_ROWS:
        if step.stage is RevealStage.REMAINING_ATTRIBUTES:
            score_name = scores.resolved_config.selection_score
            attributes.sort(key=lambda attribute: -scores.candidates[attribute].get_score(score_name))
        listed_attributes = sorted(attributes[:MAX_SINGLE_ATTRIBUTES])
    cells = [["Attribute", _get_selection_heading(scores, notation)]]
    for attribute in listed_attributes:
        is_revealed = attribute in step.attributes
        score_text = _format_selection_score(scores, attribute, decimals) if is_revealed else HIDDEN_SCORE_TEXT
        cells.append([scores.candidates[attribute].column.display_name, score_text])
    title = "The scores"
    if len(listed_attributes) < len(attributes):
        cells.append(build_overflow_row(len(attributes) - len(listed_attributes), len(cells[0])))
        if step.stage is RevealStage.REMAINING_ATTRIBUTES:
            title = f"The best {len(listed_attributes)} scores"
    style = TableStyle(row_height=_TALL_ROW_HEIGHT if len(cells) <= _MAX_TALL_ROWS else ROW_HEIGHT)
    return build_table_chart(title, "", cells, lambda _: style)


def abridge_node_impurity(derivation: Derivation) -> Derivation:
    """Return the derivation of a split's score with only the result of its first equation, the node's impurity."""
    impurity_equation, *other_equations = derivation.equations
    result_equation = impurity_equation._replace(steps=impurity_equation.steps[-1:])
    return replace(derivation, equations=(result_equation, *other_equations))


def has_missing_values(scores: NodeScores, attribute: int) -> bool:
    """Return whether any row at the node lacks a value of `attribute`."""
    dataset = scores.dataset
    return dataset.has_missing_values and bool(np.isnan(dataset.values[attribute, scores.weights > 0]).any())


def _get_selection_heading(scores: NodeScores, notation: Notation) -> str:
    resolved_config = scores.resolved_config
    if resolved_config.selection_score == LOGWORTH:
        return " ".join(get_test_heading(LOGWORTH, resolved_config).split())
    if resolved_config.selection_score == ADJUSTED_SCORE:
        return resolved_config.split_criterion.adjusted_heading
    return get_score_headings(resolved_config.split_criterion, notation=notation)[-1]


def _format_selection_score(scores: NodeScores, attribute: int, decimals: int) -> str:
    resolved_config = scores.resolved_config
    candidate = scores.candidates[attribute]
    return format_candidate_score(candidate, resolved_config.selection_score, resolved_config.criterion, decimals)
