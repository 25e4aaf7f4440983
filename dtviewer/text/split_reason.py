"""An explanation, derived from the scores, of why a node's split was chosen."""

import math

from dtviewer.formatting import elide_middle, format_list, format_rounded_number
from dtviewer.model.criteria import ADJUSTED_SCORE, CONDITIONAL_IMPURITY, CRITERIA, LOGWORTH, TEST_SCORES
from dtviewer.model.inspection.split_scores import NodeScores, NodeSplitScores
from dtviewer.model.kernels.codes import MULTIWAY
from dtviewer.model.kernels.selection_penalty import MAX_COUNTED_THRESHOLDS
from dtviewer.model.training.splitter import SelectionPenalty, SplitCandidate
from dtviewer.text.labels.condition_text import format_split_summary
from dtviewer.text.node_text import describe_stop_reason
from dtviewer.text.significance_text import format_test_score

_MAX_DECIMALS = 10
_ZERO_GAIN_TOLERANCE = 1e-10
_MIN_FIXED_POINT_SCORE = 0.01


def format_split_score(value: float, criterion: str, decimals: int = 4) -> str:
    """Return `value` to `decimals` decimal places, as a calculation has it.

    A regression's scores can have any magnitude, so small and large ones get `decimals` significant digits.
    """
    has_units = criterion in CRITERIA and CRITERIA[criterion].is_for_regression
    if has_units and not _MIN_FIXED_POINT_SCORE <= abs(value) < 1:
        return format_rounded_number(value, decimals, 9)
    return f"{value:.{decimals}f}".replace("-", "−")


def format_candidate_score(candidate: SplitCandidate, score_name: str, criterion: str, decimals: int = 4) -> str:
    """Return the score `score_name` of `candidate` in a tree grown by `criterion`, or a dash if it has none."""
    if score_name in TEST_SCORES:
        return format_test_score(candidate.test, score_name) if candidate.test else "–"
    if not candidate.splits:
        return "–"
    unit_criterion = criterion if score_name in (CONDITIONAL_IMPURITY, ADJUSTED_SCORE) else score_name
    return format_split_score(candidate.get_score(score_name), unit_criterion, decimals)


def describe_candidate_count(penalty: SelectionPenalty) -> str:
    """Return what the attribute is penalised for, as in "40 categories"."""
    if not penalty.has_thresholds:
        return f"{penalty.value_count:,} categories"
    threshold_count = penalty.value_count - 1
    if threshold_count >= MAX_COUNTED_THRESHOLDS:
        return f"{MAX_COUNTED_THRESHOLDS} or more thresholds"
    return f"{threshold_count} thresholds"


def explain_split(split_scores: NodeSplitScores, decimals: int = 4, *, compare_criteria: bool = True) -> str:
    """Return why the node has its split. `compare_criteria` adds whether another criterion would choose otherwise."""
    scores = split_scores.scores
    tree = split_scores.model.tree
    chosen_index = split_scores.chosen_index
    if chosen_index is None:
        return f"A leaf. {describe_stop_reason(tree, split_scores.node, scores.resolved_config)}"
    criterion = scores.resolved_config.criterion
    criterion_label = _get_selection_label(scores)
    best_indices = scores.selected_attributes
    chosen_name = _format_candidate(split_scores, chosen_index)

    if split_scores.model.model_import:
        return _explain_imported_split(split_scores, chosen_index, decimals)
    is_manual = tree.is_manual(split_scores.node)
    if is_manual or chosen_index not in best_indices:
        origin = "was chosen manually" if is_manual else "is here because pruning moved a subtree up"
        if not best_indices:
            return f"{chosen_name} {origin}."
        if chosen_index in best_indices:
            return f"{chosen_name} {origin}, and {criterion_label} selects it too."
        best_text = _format_scored_candidate(split_scores, best_indices[0], decimals)
        return f"{chosen_name} {origin}; {criterion_label} would select {best_text}."

    if scores.resolved_config.learner.uses_significance_test:
        return _compare_p_values(split_scores, chosen_index)
    chosen_candidate = scores.candidates[chosen_index]
    if len(best_indices) > 1:
        tied_names = format_list([_format_candidate(split_scores, index) for index in best_indices])
        score_text = format_split_score(
            chosen_candidate.get_score(scores.resolved_config.selection_score), criterion, decimals
        )
        tie_text = f"{tied_names} tie on {criterion_label} ({score_text})"
        text = f"{tie_text}, and {chosen_name} is selected as the leftmost of those columns."
    else:
        text = _compare_with_runner_up(split_scores, chosen_index, decimals)
    if chosen_candidate.get_score(criterion) < _ZERO_GAIN_TOLERANCE and not tree.is_regression:
        text += " No single split has a positive gain, but the node is not pure, so splitting continues."
    if scores.resolved_config.is_selection_adjusted:
        text += _describe_penalty_effect(split_scores, chosen_index, decimals)
    elif compare_criteria:
        text += _describe_criteria_disagreement(scores)
    return text


def _explain_imported_split(split_scores: NodeSplitScores, chosen_index: int, decimals: int) -> str:
    """Return how an imported split compares with the best on the table's rows. Its source's reasons are unknown."""
    criterion_label = _get_selection_label(split_scores.scores)
    best_indices = split_scores.scores.selected_attributes
    text = f"The imported tree splits on {_format_scored_candidate(split_scores, chosen_index, decimals)}."
    if not best_indices:
        return f"{text} No attribute separates the table's rows here."
    score_name = split_scores.scores.resolved_config.selection_score
    candidates = split_scores.scores.candidates
    best_score = candidates[best_indices[0]].get_score(score_name)
    if math.isclose(candidates[chosen_index].get_score(score_name), best_score):
        return f"{text} On the table's rows, no split has a higher {criterion_label}."
    best_text = _format_scored_candidate(split_scores, best_indices[0], decimals)
    return f"{text} On the table's rows, {best_text} has the highest {criterion_label}."


def _get_selection_label(scores: NodeScores) -> str:
    """Return the name of the score or the learner that selects the attribute, for the middle of a sentence."""
    criterion = scores.resolved_config.split_criterion
    if scores.resolved_config.learner.uses_significance_test:
        return scores.resolved_config.learner.title
    if scores.resolved_config.is_selection_adjusted:
        return criterion.adjusted_heading.lower()
    return criterion.inline_label


def _describe_penalty_effect(split_scores: NodeSplitScores, chosen_index: int, decimals: int) -> str:
    """Return a sentence, with a leading space, if raw selection would choose another attribute, or else ""."""
    scores = split_scores.scores
    criterion = scores.resolved_config.criterion
    raw_best_indices = scores.best_attributes[criterion]
    raw_best = scores.candidates[raw_best_indices[0]]
    if chosen_index in raw_best_indices or raw_best.selection_penalty is None:
        return ""
    name = _format_candidate(split_scores, raw_best_indices[0])
    label = scores.resolved_config.split_criterion.inline_label
    raw_score = format_split_score(raw_best.get_score(criterion), criterion, decimals)
    candidate_count = describe_candidate_count(raw_best.selection_penalty)
    return f" {name} has a higher raw {label} ({raw_score}), but is penalised for its {candidate_count}."


def _format_candidate(split_scores: NodeSplitScores, index: int) -> str:
    """Return the column name of candidate `index`, with its split if one column has two candidates."""
    candidate = split_scores.scores.candidates[index]
    name = elide_middle(candidate.column.display_name)
    if not split_scores.has_extra_candidate:
        return name
    return f"{name} {format_split_summary(candidate.splits[split_scores.scores.resolved_config.criterion])}"


def _format_scored_candidate(split_scores: NodeSplitScores, index: int, decimals: int) -> str:
    resolved_config = split_scores.scores.resolved_config
    score_name = resolved_config.selection_score
    candidate = split_scores.scores.candidates[index]
    score_text = format_candidate_score(candidate, score_name, resolved_config.criterion, decimals)
    prefix = "p = " if score_name == LOGWORTH else ""
    return f"{_format_candidate(split_scores, index)} ({prefix}{score_text})"


def _compare_p_values(split_scores: NodeSplitScores, chosen_index: int) -> str:
    """Return a sentence that compares the candidate that a test selected with the most significant of the others."""
    candidates = split_scores.scores.candidates
    chosen_text = _format_scored_candidate(split_scores, chosen_index, 0)
    other_indices = [
        index
        for index, candidate in enumerate(candidates)
        if index != chosen_index and candidate.test and candidate.is_allowed
    ]
    scope = "" if all(candidate.is_allowed for candidate in candidates) else " sampled here"
    if not other_indices:
        return f"{chosen_text} is the only attribute{scope} that can be tested."
    runner_up_index = max(other_indices, key=lambda index: candidates[index].get_score(LOGWORTH))
    runner_up = candidates[runner_up_index]
    runner_up_text = _format_scored_candidate(split_scores, runner_up_index, 0)
    chosen_logworth = candidates[chosen_index].get_score(LOGWORTH)
    if math.isclose(runner_up.get_score(LOGWORTH), chosen_logworth):
        return f"{chosen_text} ties with {runner_up_text}, and is selected by its position in the table."
    if runner_up.get_score(LOGWORTH) < chosen_logworth:
        return f"{chosen_text} is the most significant attribute{scope}, ahead of {runner_up_text}."
    if not runner_up.splits:
        return f"{chosen_text} is selected: {runner_up_text} is more significant, but would leave a branch too small."
    return f"{chosen_text} has a larger statistic than {runner_up_text}, which decides between p-values this small."


def _compare_with_runner_up(split_scores: NodeSplitScores, chosen_index: int, decimals: int) -> str:
    """Return a sentence that compares the sole best candidate with the best of the others."""
    scores = split_scores.scores
    resolved_config = scores.resolved_config
    score_name = resolved_config.selection_score
    candidates = scores.candidates
    is_sampled = resolved_config.features < len(candidates)
    other_indices = [
        index
        for index, candidate in enumerate(candidates)
        if index != chosen_index and candidate.splits and candidate.is_allowed
    ]
    if not other_indices:
        chosen_text = _format_scored_candidate(split_scores, chosen_index, decimals)
        scope = " sampled here" if is_sampled else ""
        return f"{chosen_text} is the only attribute{scope} that can split these rows."

    runner_up_index = max(other_indices, key=lambda index: candidates[index].get_score(score_name))
    chosen_score = candidates[chosen_index].get_score(score_name)
    runner_up_score = candidates[runner_up_index].get_score(score_name)
    difference = abs(chosen_score - runner_up_score)
    if difference and not split_scores.model.tree.is_regression:  # enough digits to show the difference
        required_decimals = -math.floor(math.log10(difference))
        decimals = max(decimals, min(_MAX_DECIMALS, required_decimals))
    chosen_text = _format_scored_candidate(split_scores, chosen_index, decimals)
    runner_up_text = _format_scored_candidate(split_scores, runner_up_index, decimals)
    criterion_label = _get_selection_label(scores)
    if runner_up_score > chosen_score and not resolved_config.learner.uses_c45_corrections:
        title = resolved_config.learner.title  # its splitter selects by a rule of its own
        return f"{title} selects {chosen_text}, although {runner_up_text} has a higher {criterion_label}."
    if resolved_config.split_criterion.is_ratio and runner_up_score > chosen_score:
        return (
            f"{chosen_text} is selected: {runner_up_text} has a higher {criterion_label}, but C4.5 excludes "
            f"gains below the average of {format_split_score(scores.average_gain or 0, 'gain', decimals)}."
        )
    scope = " among the attributes sampled here" if is_sampled else ""
    return f"{chosen_text} has the highest {criterion_label}{scope}, ahead of {runner_up_text}."


def _describe_criteria_disagreement(scores: NodeScores) -> str:
    """Return a sentence, with a leading space, if gain ratio or Gini prefers another attribute than gain, or ""."""
    best_attributes = scores.best_attributes
    if scores.dataset.is_regression or not all(best_attributes.values()):
        return ""
    best_by_gain = scores.candidates[best_attributes["gain"][0]]
    best_by_ratio = scores.candidates[best_attributes["gain_ratio"][0]]
    best_by_gini = scores.candidates[best_attributes["gini"][0]]
    name = elide_middle(best_by_gain.column.display_name)
    if set(best_attributes["gain"]).isdisjoint(best_attributes["gain_ratio"]):
        split = best_by_gain.splits["gain"]
        if split.split_type == MULTIWAY and len(split.groups) > max(2, len(best_by_ratio.splits["gain"].groups)):
            reason = f"{name} has {len(split.groups):,} values"
        else:
            values = f"{best_by_gain.get_score('split_info'):.2f} against {best_by_ratio.get_score('split_info'):.2f}"
            reason = f"{name} divides the rows more evenly, so its split information is larger ({values})"
        other_name = elide_middle(best_by_ratio.column.display_name)
        return f" Gain selects {name}; gain ratio selects {other_name}, because {reason}."
    if set(best_attributes["gain"]).isdisjoint(best_attributes["gini"]):
        if best_by_gini.penalty:
            reason = "C4.5's threshold penalty applies only to gain"
        else:
            reason = "entropy rewards very pure branches more"
        other_name = elide_middle(best_by_gini.column.display_name)
        return f" Gain selects {name}; Gini selects {other_name}, because {reason}."
    return ""
