"""The sentences of a report: its titles, and the findings and the verdict of its summary."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import capitalize_first_letter, elide_middle, format_count, format_percent, quote_text
from dtviewer.model.evaluation.evaluation import BaselineComparison, Evaluation, Metric, ValidationMethod
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.findings import (
    EXTREME_ROW_FRACTION,
    SegmentFinding,
    compute_extreme_means,
    uses_node_counts,
)
from dtviewer.model.inspection.profit_curve import ProfitCurve
from dtviewer.model.inspection.reference_scores import ScoreSource, SecondaryMetric, compute_scores, get_score_source
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.column_notes import list_leaks
from dtviewer.text.diagnostics.score_summary import METRIC_LABELS
from dtviewer.text.diagnostics.score_text import (
    CAVEAT_TEXTS,
    describe_filters,
    format_interval,
    format_member_position,
    format_method_texts,
    format_metric_value,
    format_probability,
)
from dtviewer.text.diagnostics.segment_text import format_segment_rows
from dtviewer.text.diagnostics.slide_text import format_lesson_title
from dtviewer.text.import_text import format_source_name
from dtviewer.text.labels.outcome_name import format_outcome_name, quote_outcome
from dtviewer.text.labels.plain_language import format_prediction_error
from dtviewer.text.node_text import format_plain_mean
from dtviewer.text.profit_text import ACTION_WORDS, format_profit
from dtviewer.text.weight_text import get_count_noun

CAUSATION_CAVEAT = "The findings are associations, which need not be causes."
_VERDICT_TEMPLATES = {
    BaselineComparison.BETTER: "The {noun} beats the baseline",
    BaselineComparison.NOT_SIGNIFICANT: "The {noun} is not significantly better than the baseline",
    BaselineComparison.NOT_BETTER: "The {noun} does no better than the baseline",
    BaselineComparison.NOT_VALIDATED: "The score may be optimistic",
}
_MIN_SECOND_IMPORTANCE_RATIO = 0.25  # of the first; a weaker attribute is not named beside it
_MIN_EXTREME_ROW_COUNT = 15  # the rate of a smaller group is not a finding
_RANK_PHRASES = ("strongest", "second strongest", "third strongest")
_MIN_CLASS_FRACTION = 0.03  # of the rows; the recall of a rarer class is not a main finding


class Finding(NamedTuple):
    """One finding of a summary: a figure, the rows that it describes, and how well it is validated."""

    figure: str
    statement: str
    evidence: str


class BaselineScores(NamedTuple):
    """A model's validated score beside the baseline's."""

    verdict: str
    metric_name: str
    values: tuple[float, float]  # the model's, and then the baseline's
    labels: tuple[str, str]
    explanation: str


def format_rules_title(model: FittedModel) -> str:
    """Return the title of the table of rules, which names the target and the order of the rules."""
    subject = f"Rules of {format_member_position(model)}" if model.ensemble else "Rules"
    target_name = _format_target_name(model)
    if model.is_regression:
        return f"{subject} for {target_name}, from the highest mean to the lowest"
    if model.positive_class is None:
        return f"{subject} for {target_name}, the purest leaf first"
    return f"{subject} for {quote_outcome(model.target, model.positive_class)}, from the highest rate to the lowest"


def format_target_label(model: FittedModel) -> str:
    """Return the label that names the target at the foot of every slide."""
    return f"Target: {_format_target_name(model)}"


def format_tree_title(model: FittedModel) -> str:
    """Return the title of the tree's slide, whose usual title is on the summary."""
    if len(model.tree) == 1 or model.uses_lesson_presentation:
        return format_lesson_title(model)
    return f"The tree predicts {_format_target_name(model)} by dividing the rows into {model.tree.leaf_count:,} groups"


def format_method_title(model: FittedModel) -> str:
    """Return the title of the slide on the method and the scores."""
    if model.model_import:
        return f"The imported model of {_format_target_name(model)}"
    return f"Method and validation for {_format_target_name(model)}"


def describe_strongest_predictors(model: FittedModel, importances: Floats) -> str:
    """Return a title that names the one or two attributes with the highest of `importances`."""
    target_name = _format_target_name(model)
    order = np.argsort(-importances, kind="stable")[:2].tolist()
    if not order or importances[order[0]] <= 0:
        return f"No attribute improves the prediction of {target_name}"
    title = f"The strongest predictor of {target_name} is {elide_middle(model.attributes[order[0]].display_name)}"
    if len(order) > 1 and importances[order[1]] >= _MIN_SECOND_IMPORTANCE_RATIO * importances[order[0]]:
        title += f", then {elide_middle(model.attributes[order[1]].display_name)}"
    return title


def format_findings_heading(model: FittedModel, evaluation: Evaluation | None) -> str:
    """Return the heading of the findings. It does not call them findings unless validation supports the model."""
    if evaluation is None:
        return "Patterns in the training rows"
    if _uses_leak(model):
        return "Patterns that rely on likely target leakage"
    if not evaluation.is_held_out:
        is_from_training = has_training_rows(model) or (uses_node_counts(model) and not model.ensemble)
        return "Patterns in the training rows" if is_from_training else "Patterns in the scored rows"
    if evaluation.baseline_comparison is not BaselineComparison.BETTER:
        return "Patterns that may be due to chance"
    return "Main findings"


def describe_segment_findings(
    model: FittedModel, segment_findings: Sequence[SegmentFinding], unstable_nodes: Collection[int], progress: Progress
) -> list[Finding]:
    """Return the rule and the rate of each of `segment_findings`, with its test rate or else its interval."""
    count_noun = get_count_noun(model)
    training_noun = f"training {count_noun}" if has_training_rows(model) else f"table {count_noun}"
    if uses_node_counts(model):
        training_noun = "training row"
    findings = []
    for finding in segment_findings:
        subtree_model = replace(model, tree=finding.tree)
        (row,) = format_segment_rows(subtree_model, finding.training, 1, progress)
        evidence = [format_count(finding.training.row_counts[0], training_noun)]
        test_name = "test" if finding.has_test_file else "table"
        if finding.test is None:
            if row.interval:
                evidence.append(f"95% CI {row.interval}")
        elif test_row_count := finding.test.row_counts[0]:
            test_rate = _format_rate(model, float(finding.test.rates[0]))
            evidence.append(f"{test_rate} on {format_count(test_row_count, f'{test_name} {count_noun}')}")
        else:
            evidence.append(f"no {test_name} row matches")
        if finding.has_shifted:
            evidence.append("differs significantly")
        elif finding.test is None and any(
            node in unstable_nodes for node in model.tree.get_path_nodes(finding.node)[:-1]
        ):
            evidence.append("depends on an unstable split")
        class_code = model.positive_class
        if class_code is None and not model.is_regression:
            class_code = int(model.tree.predictions[finding.node])
        outcome = _format_outcome(model, class_code)
        statement = f"{outcome} where {row.rule}" if finding.node else f"{outcome} overall"
        findings.append(Finding(_format_rate(model, float(finding.training.rates[0])), statement, " · ".join(evidence)))
    return findings


def describe_validated_findings(model: FittedModel, evaluation: Evaluation) -> list[Finding]:
    """Return findings on the validated predictions: the extreme groups, or the classes found most and least often."""
    source = _describe_score_source(evaluation)
    if not model.is_regression and evaluation.roc_curve is None:
        return _describe_extreme_recalls(evaluation, source)
    if EXTREME_ROW_FRACTION * len(evaluation.y_true) < _MIN_EXTREME_ROW_COUNT:
        return []
    outcome = _format_outcome(model, evaluation.positive_class)
    outcomes = evaluation.y_true if model.is_regression else evaluation.is_positive
    evidence = f"{_format_rate(model, float(np.average(outcomes, weights=evaluation.weights)))} overall · {source}"
    findings = []
    for mean, direction in zip(compute_extreme_means(evaluation), ("highest", "lowest"), strict=True):
        statement = f"{outcome} in the {EXTREME_ROW_FRACTION:.0%} of rows that the {model.noun} ranks {direction}"
        findings.append(Finding(_format_rate(model, mean), statement, evidence))
    return findings


def describe_importance_findings(model: FittedModel, importances: Floats) -> list[Finding]:
    """Return findings on up to three attributes, by descending permutation importance, which must be positive."""
    order = np.argsort(-importances, kind="stable")[: min(len(_RANK_PHRASES), np.count_nonzero(importances > 0))]
    rows_text = "rows held out of training"
    if model.model_import:
        rows_text = "the training rows" if has_training_rows(model) else "rows that may have trained the model"
    findings = []
    for rank, attribute in enumerate(order.tolist()):
        statement = f"{elide_middle(model.attributes[attribute].display_name)} is the {_RANK_PHRASES[rank]} predictor"
        evidence = f"Permutation importance {format_percent(importances[attribute])}, on {rows_text}"
        findings.append(Finding(f"#{rank + 1}", statement, evidence))
    return findings


def describe_threshold_finding(model: FittedModel, evaluation: Evaluation) -> list[Finding]:
    """Return a finding on the decision threshold of `model`, or none if it has no threshold."""
    threshold = model.decision_threshold
    if threshold is None or math.isnan(evaluation.recall[threshold.positive_class]):
        return []
    outcome = quote_outcome(model.target, threshold.positive_class)
    statement = f"recall of {outcome} at the decision threshold of {format_probability(threshold.probability)}"
    evidence = _describe_score_source(evaluation)
    precision = evaluation.precision[threshold.positive_class]
    if not math.isnan(precision):
        evidence = f"Precision {format_percent(precision)} · {evidence}"
    return [Finding(format_percent(evaluation.recall[threshold.positive_class]), statement, evidence)]


def describe_profit_finding(curve: ProfitCurve) -> Finding:
    """Return a finding on the highest profit of `curve`."""
    action_word = ACTION_WORDS[curve.payoff.scenario]
    fraction = format_percent(curve.row_fractions[curve.best_index])
    statement = f"profit at best, when {fraction} of {format_count(curve.row_counts[-1], 'row')} are {action_word}"
    if curve.best_index == 0:
        statement = f"profit, however many rows are {action_word}"
    source = capitalize_first_letter(_describe_score_source(curve.evaluation))
    return Finding(format_profit(curve.profits[curve.best_index]), statement, f"{source} · chosen on the same rows")


def compare_with_baseline(model: FittedModel, evaluation: Evaluation) -> BaselineScores:
    """Return the primary score of `evaluation` beside the baseline's. For a numeric target that score is the RMSE."""
    metric = evaluation.primary_metric
    target = evaluation.target
    estimate = evaluation.estimate_metric(metric)
    score = f"{METRIC_LABELS[metric]} {format_metric_value(metric, estimate.value)}"
    if estimate.high > estimate.low:
        interval = format_interval(
            format_metric_value(metric, estimate.low), format_metric_value(metric, estimate.high)
        )
        score += f" (95% CI {interval})"
    if metric is Metric.R_SQUARED:
        baseline_scores = compute_scores({get_score_source(evaluation): evaluation})[ScoreSource.BASELINE]
        metric_name = "RMSE, lower is better"
        values = (evaluation.rmse, baseline_scores[SecondaryMetric.RMSE])
        labels = (format_prediction_error(target, values[0]), format_prediction_error(target, values[1]))
        baseline = "always predicts the mean"
    else:
        metric_name = METRIC_LABELS[metric] + (", lower is better" if metric is Metric.COST else "")
        values = (estimate.value, evaluation.compute_baseline_score(metric))
        labels = (format_metric_value(metric, values[0]), format_metric_value(metric, values[1]))
        baseline = "ranks the rows at random"
        if metric is not Metric.AUC:
            baseline = (
                f"always predicts {quote_text(target.format_display_value(evaluation.get_baseline_prediction(metric)))}"
            )
    verdict = _VERDICT_TEMPLATES[evaluation.baseline_comparison].format(noun=model.noun)
    if _uses_leak(model):
        verdict = "Leakage probably inflates the score"
    explanation = f"{score}, {_describe_score_source(evaluation)}. The baseline {baseline}."
    return BaselineScores(verdict, metric_name, values, labels, explanation)


def list_scope_caveats(model: FittedModel) -> list[str]:
    """Return a sentence on the filters of `model`, or none if it has no filter."""
    subject = "scores" if model.model_import else "findings"
    return [f"The {subject} hold {describe_filters(model)}."] if model.filters else []


def list_validation_caveats(model: FittedModel, evaluation: Evaluation | None) -> list[str]:
    """Return sentences on the limits of the validation of `model`."""
    if model.model_import and not (evaluation and evaluation.is_held_out):
        subject = f"This {format_source_name(model.model_import.source)} was imported"
        return [f"{subject}, and nothing here shows that its patterns hold for new rows."]
    if evaluation is None:
        return ["The table has too few rows to validate, so nothing shows that the patterns hold for new rows."]
    caveats = []
    if evaluation.method is not ValidationMethod.TEST_FILE:
        caveats.append("No separate test file was scored.")
    if evaluation.caveats:
        reasons = "; ".join(CAVEAT_TEXTS[caveat] for caveat in evaluation.caveats)
        caveats.append(f"The score may be slightly optimistic: {reasons}.")
    return caveats


def describe_omitted_caveats(count: int) -> str:
    """Return the sentence that refers to `count` caveats for which the summary has no space."""
    return f"{format_count(count, 'more caveat is', 'more caveats are')} at the end of this report."


def _describe_extreme_recalls(evaluation: Evaluation, source: str) -> list[Finding]:
    """Return findings on the frequent classes with the highest and the lowest recall."""
    class_weights = evaluation.confusion_matrix[:-1].sum(axis=1)
    codes = np.flatnonzero(class_weights >= _MIN_CLASS_FRACTION * evaluation.weights.sum())
    if len(codes) < 2:
        return []
    codes = codes[np.argsort(-evaluation.recall[codes], kind="stable")]
    findings = []
    for code, direction in ((codes[0], "highest"), (codes[-1], "lowest")):
        statement = (
            f"recall of {quote_text(evaluation.target.display_labels[code])}, the {direction} of the main classes"
        )
        evidence = f"{format_count(class_weights[code], 'row')} · {source}"
        findings.append(Finding(format_percent(evaluation.recall[code]), statement, evidence))
    return findings


def _describe_score_source(evaluation: Evaluation) -> str:
    """Return the validation method, or the name of the test file."""
    if evaluation.method is ValidationMethod.TEST_FILE and evaluation.is_held_out:
        return f"tested on {elide_middle(evaluation.test_file_name)}"
    return format_method_texts(evaluation)[0]


def _uses_leak(model: FittedModel) -> bool:
    """Return whether `model` splits on a column that is likely to leak the target. A lesson is not judged."""
    if model.uses_lesson_presentation:
        return False
    used_names = {model.attributes[index].name for index in model.used_attributes}
    return any(leak.name in used_names for leak in list_leaks(model, Progress()))


def _format_target_name(model: FittedModel) -> str:
    return elide_middle(model.target.display_name)


def _format_outcome(model: FittedModel, class_code: int | None) -> str:
    """Return the words that follow a rate of class `class_code`, or a mean if that is None."""
    if class_code is None:
        return f"mean {_format_target_name(model)}"
    return elide_middle(format_outcome_name(model.target, class_code))


def _format_rate(model: FittedModel, value: float) -> str:
    if not model.is_regression:
        return format_percent(value)
    # A boosted model's displayed tree has residuals as its target.
    return format_plain_mean(replace(model.tree, target=model.target), value)
