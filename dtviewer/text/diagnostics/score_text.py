"""Text for a model and its validation score."""

from dtviewer.data.encoding.column import Column
from dtviewer.formatting import format_count, format_leaf_count, format_percent, format_rounded_number, quote_text
from dtviewer.model.decision_rule import DecisionThreshold
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.evaluation import (
    BaselineComparison,
    Caveat,
    Evaluation,
    Metric,
    TrainingExposure,
    ValidationMethod,
)
from dtviewer.model.evaluation.model_evaluation import compute_training_score
from dtviewer.model.evaluation.split_stability import SplitStability
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import get_displayed_round
from dtviewer.model.lesson_policies import uses_lesson_presentation
from dtviewer.progress import Progress
from dtviewer.text.import_text import format_source_name
from dtviewer.text.labels.condition_text import format_filter
from dtviewer.text.labels.plain_language import format_rounded_value, format_with_unit
from dtviewer.text.round_text import format_round_tree

# For each method: a short label, and the template of a full description.
_METHOD_TEXTS = {
    ValidationMethod.CROSS_VALIDATION: (
        "{folds}-fold cross-validation",
        "{folds}-fold cross-validation: each row was scored by a model trained without it.",
    ),
    ValidationMethod.HOLD_OUT: (
        "{fraction} hold-out",
        "A hold-out of {fraction} of the rows was scored by a model trained on the others.",
    ),
    ValidationMethod.TIME_SPLIT: (
        "hold-out of the latest {fraction}",
        "The latest {fraction} of the rows were scored by a model trained only on earlier rows.",
    ),
    ValidationMethod.OUT_OF_BAG: (
        "out-of-bag",
        "Out-of-bag: each row was scored by the trees whose bootstrap samples omit it.",
    ),
    ValidationMethod.TEST_FILE: (
        "test file",
        "Scored on the {rows:,} rows of {file} that have a target and pass any filter.",
    ),
}
# The same for an imported model's table, by whether its rows trained the model.
_IMPORTED_TABLE_TEXTS = {
    TrainingExposure.POSSIBLE: (
        "on {row_count_text} that may have trained the model",
        "Scored on {row_count_text} of the table. They may have trained the model, so the score may be optimistic.",
    ),
    TrainingExposure.CERTAIN: (
        "on the {row_count_text} that trained the model",
        "Scored on {row_count_text} of the table. They reproduce the counts of the tree's nodes, so they trained it, "
        "and the score is optimistic.",
    ),
}
_EXPOSED_TEST_FILE_TEXTS = (
    "on {rows:,} test-file rows that may have trained the model",
    "Scored on the {rows:,} rows of {file} that have a target and pass any filter. "
    "If any of them trained the imported model, the score is optimistic.",
)
_TIME_FOLDS_TEXTS = (
    "{folds}-fold time-series cross-validation",
    "The latest {fraction} of the rows were scored in {folds} periods, each by a model trained only on earlier rows.",
)
_METRIC_TEMPLATES = {
    Metric.ACCURACY: "{}",
    Metric.AUC: "AUC {}",
    Metric.COST: "mean cost {}",
    Metric.R_SQUARED: "R² {}",
}
CAVEAT_TEXTS = {
    Caveat.SIZE_CROSS_VALIDATED: "size selected on the validation rows",
    Caveat.SIZE_EXPLICIT: "optimistic if the size was tuned on this score",
    Caveat.MANUAL_EDITS: "manual splits were chosen using all rows",
}
_MAX_FOUR_DECIMAL_SCORE = 0.99995  # a higher score would read 1.0000
_TOP_FRACTION = 0.2  # of the rows, ranked by probability, at which the cumulative gain is quoted


def describe_validation_method(evaluation: Evaluation) -> str:
    """Return a description of how `evaluation` was computed."""
    _, text = format_method_texts(evaluation)
    if evaluation.method is ValidationMethod.TEST_FILE and evaluation.is_held_out:
        return f"{text} {describe_overlap(evaluation) or 'None of them is a training row.'}"
    return text


def format_method_texts(evaluation: Evaluation) -> tuple[str, str]:
    """Return the short label and the full description of the validation method, with its fold count or fraction."""
    label, description = _get_method_templates(evaluation)
    fields = {
        "row_count_text": format_count(len(evaluation.dataset.labelled_rows), "row"),
        "folds": evaluation.fold_count,
        "fraction": format_percent(evaluation.validation_fraction),
        "rows": evaluation.test_row_count,
        "file": evaluation.test_file_name,
    }
    return label.format_map(fields), description.format_map(fields)


def _get_method_templates(evaluation: Evaluation) -> tuple[str, str]:
    if evaluation.method is ValidationMethod.IMPORTED_TABLE:
        return _IMPORTED_TABLE_TEXTS[evaluation.exposure]
    if not evaluation.is_held_out:
        return _EXPOSED_TEST_FILE_TEXTS
    has_time_folds = evaluation.method is ValidationMethod.TIME_SPLIT and evaluation.fold_count > 1
    return _TIME_FOLDS_TEXTS if has_time_folds else _METHOD_TEXTS[evaluation.method]


def describe_overlap(evaluation: Evaluation) -> str:
    """Return a sentence on the test rows that are also training rows, or "" if there are none."""
    overlap = evaluation.overlap
    if overlap is None:
        return ""
    verb = "is" if overlap.row_count == 1 else "are"
    test_rows = f"{format_count(evaluation.test_row_count, 'row')} in {evaluation.test_file_name}"
    conclusion = "which chance may explain" if overlap.is_within_chance else "so the score is optimistic"
    return f"{overlap.row_count:,} of the {test_rows} {verb} also in the table, {conclusion}."


def list_overlap_remarks(evaluation: Evaluation) -> list[str]:
    """Return a short remark if more test rows are also training rows than chance explains, or else an empty list."""
    overlap = evaluation.overlap
    if overlap is None or overlap.is_within_chance:
        return []
    return [f"{overlap.row_count:,} of the test rows are also in the table"]


def format_default_score(score: float, *, is_regression: bool) -> str:
    """Return `score` as R² if `is_regression`, and otherwise as an accuracy."""
    metric = Metric.R_SQUARED if is_regression else Metric.ACCURACY
    return format_metric(metric, score)


def format_metric(metric: Metric, value: float) -> str:
    """Return `value` with the label of `metric`, as in "AUC 0.83"."""
    return _METRIC_TEMPLATES[metric].format(format_metric_value(metric, value))


def format_metric_value(metric: Metric, value: float) -> str:
    """Return `value` at the precision that suits `metric`, without a label."""
    if metric is Metric.ACCURACY:
        return format_percent(value)
    if metric is Metric.COST:
        if 0.1 <= value < 10:
            return f"{value:.2f}"
        significant_digits = 3 if value > 1 else 2
        return format_rounded_number(value, significant_digits)
    decimals = 4 if 0.995 <= value < _MAX_FOUR_DECIMAL_SCORE else 2
    rounded_value = round(value, decimals) + 0.0  # the addition turns -0.0 into 0.0
    return f"{rounded_value:.{decimals}f}".replace("-", "−")


def format_score(evaluation: Evaluation, metric: Metric | None = None) -> str:
    """Return the estimate of `metric`. None means the primary metric."""
    metric = metric or evaluation.primary_metric
    return format_metric(metric, evaluation.estimate_metric(metric).value)


def format_score_with_method(evaluation: Evaluation, metric: Metric | None = None) -> str:
    """Return the estimate of `metric`, followed by the validation method."""
    metric = metric or evaluation.primary_metric
    score_text = format_score(evaluation, metric)
    if metric is Metric.ACCURACY:
        score_text = f"Accuracy {score_text}"
    method_label, _ = format_method_texts(evaluation)
    return f"{score_text}, {method_label}"


def format_interval(low: str, high: str) -> str:
    """Return the formatted bounds `low` and `high` as a range."""
    if low.endswith("%"):
        return f"{low[:-1]}–{high}"
    return f"{low} to {high}" if low.startswith("−") or "\xa0" in low else f"{low}–{high}"


def format_score_summary(evaluation: Evaluation, metric: Metric | None = None) -> str:
    """Return the score with its method, confidence interval and baseline. None means the primary metric."""
    metric = metric or evaluation.primary_metric
    _, low, high, _ = evaluation.estimate_metric(metric)
    text = format_score_with_method(evaluation, metric)
    if high > low:
        text += f"; 95% CI {format_interval(format_metric_value(metric, low), format_metric_value(metric, high))}"
    return f"{text} ({_format_score_context(evaluation, metric)})"


def _format_score_context(evaluation: Evaluation, metric: Metric) -> str:
    """Return the figure that accompanies the score: the RMSE and MAE for R², and otherwise the baseline."""
    target = evaluation.target
    baseline = format_metric_value(metric, evaluation.compute_baseline_score(metric))
    if metric is Metric.R_SQUARED:
        rmse = format_with_unit(target, format_rounded_value(target, evaluation.rmse))
        mae = format_with_unit(target, format_rounded_value(target, evaluation.mae))
        return f"RMSE {rmse}, MAE {mae}"
    if metric is not Metric.AUC:
        baseline_label = quote_text(target.format_display_value(evaluation.get_baseline_prediction(metric)))
        return f"baseline {baseline}, always {baseline_label}"
    assert evaluation.roc_curve and evaluation.positive_class is not None
    if evaluation.roc_curve.base_rate > 0.5 or evaluation.baseline_comparison is not BaselineComparison.BETTER:
        return f"baseline {baseline}"
    recall = format_percent(evaluation.roc_curve.compute_cumulative_gain(_TOP_FRACTION))
    positive_label = format_positive_label(evaluation)
    return f"baseline {baseline}; the top {_TOP_FRACTION:.0%} of rows captures {recall} of {positive_label}"


def format_positive_label(evaluation: Evaluation) -> str:
    """Return the quoted name of the positive class, which `evaluation` must have."""
    assert evaluation.positive_class is not None, "evaluation.positive_class is None"
    return quote_text(evaluation.target.format_display_value(evaluation.positive_class))


def format_probability(probability: float) -> str:
    """Return `probability` as a percentage, with up to three significant digits."""
    return f"{format_rounded_number(100 * probability)}%"


def list_threshold_remarks(model: FittedModel) -> list[str]:
    """Return a short remark that gives the decision threshold of `model`, or an empty list if it has none."""
    threshold = model.decision_threshold
    return [f"decision threshold {format_probability(threshold.probability)}"] if threshold else []


def describe_decision_rule(target: Column, threshold: DecisionThreshold) -> str:
    """Return a sentence on when the positive class of `target` is predicted."""
    label = quote_text(target.format_display_value(threshold.positive_class))
    return f"{label} is predicted from a probability of {format_probability(threshold.probability)}."


def describe_decision_threshold(evaluation: Evaluation, threshold_index: int) -> str:
    """Return the selected fraction, recall, precision and lift at `threshold_index` of the ROC curve."""
    curve = evaluation.require_roc_curve()
    positive_label = format_positive_label(evaluation)
    threshold_text = format_probability(evaluation.get_point_threshold(threshold_index))
    precision = curve.compute_precision(threshold_index)
    lift = precision / curve.base_rate
    method_remark = ", as means over the folds" if evaluation.has_fold_mean_curve else ""
    return (
        f"A decision threshold of {threshold_text} predicts {positive_label} "
        f"for {format_percent(curve.selected_fraction[threshold_index])} of the rows, "
        f"with recall {format_percent(curve.recall[threshold_index])}, "
        f"precision {format_percent(precision)} and lift {lift:.1f}{method_remark}."
    )


def is_no_better_than_baseline(evaluation: Evaluation) -> bool:
    """Return whether to warn that the model does not beat the baseline.

    A lesson-sized table gets no warning: its purpose is the calculation, and the summary already gives the baseline.
    """
    return (
        not uses_lesson_presentation(evaluation.dataset.sample_count, is_truth_table=evaluation.dataset.is_truth_table)
        and evaluation.baseline_comparison is BaselineComparison.NOT_BETTER
    )


def describe_split_stability(stability: SplitStability | None, node: int) -> str:
    """Return how many of the validation trees have the split at `node`, or "" if that is unknown."""
    if stability is None or node not in stability.agreement_counts:
        return ""
    count = stability.agreement_counts[node]
    if stability.fold_count == 1:
        verb = "has" if count else "lacks"
        return f"The tree grown without the held-out rows {verb} this split."
    verb = "has" if count == 1 else "have"
    warning = ", so it is unstable" if stability.is_unstable(node) else ""
    return f"{count} of the {stability.fold_count} folds' trees {verb} this split{warning}."


def format_model_name(model: FittedModel) -> str:
    """Return the algorithm's name, with any explicit criterion, ensemble or manual editing, or else its source."""
    if model.model_import:
        source_name = format_source_name(model.model_import.source)
        if boosted_ensemble := get_boosted_ensemble(model):
            return f"{source_name}, {format_count(boosted_ensemble.round_count, 'round')}"
        return f"{source_name}, {format_count(len(model.ensemble.members), 'tree')}" if model.ensemble else source_name
    training = model.training_context
    name = training.resolved_config.learner.title if training else ""
    if training and training.config["criterion"] and not model.tree.is_regression:
        name += f" by {model.tree_model.criterion.inline_label}"
    if boosted_ensemble := get_boosted_ensemble(model):
        tree_noun = f"{name} trees" if name else "trees"
        round_count_text = format_count(boosted_ensemble.round_count, "round")
        return f"{boosted_ensemble.ensemble_type.title}, {round_count_text} of {tree_noun}"
    if model.ensemble:
        member_noun = f"{name} tree" if name else "tree"
        return f"{model.ensemble.ensemble_type.title} of {format_count(len(model.ensemble.members), member_noun)}"
    if training and training.resolved_config.is_manually_edited:
        return f"{name} with manual splits"
    return name or "Decision tree"


def describe_ensemble_member(model: FittedModel) -> str:
    """Return the statement that accompanies the tree or the rules of an ensemble, without a final full stop."""
    return f"This is {format_member_position(model)}, not the ensemble's prediction"


def format_member_position(model: FittedModel) -> str:
    """Return the displayed member of an ensemble, as in "tree 3 of 100" or "the tree of round 3 of 100"."""
    boosted_ensemble = get_boosted_ensemble(model)
    count = boosted_ensemble.round_count if boosted_ensemble else len(model.require_ensemble().members)
    return f"{format_member_name(model)} of {count:,}"


def format_member_name(model: FittedModel) -> str:
    """Return the displayed member of an ensemble, as in "tree 3" or "the tree of round 3"."""
    if boosting_round := get_displayed_round(model):
        return format_round_tree(model, boosting_round)
    return f"tree {model.member_index + 1:,}"


def describe_filters(model: FittedModel) -> str:
    """Return a phrase that lists the filters of `model`, which must have some."""
    display_names = model.training_context.config.display_names if model.training_context else {}
    return f"only where {' and '.join(format_filter(condition, display_names) for condition in model.filters)}"


def leads_with_training_score(model: FittedModel, evaluation: Evaluation) -> bool:
    """Return whether `model` is a lesson's, and `evaluation` is not of a test file that the user has asked about."""
    return model.uses_lesson_presentation and evaluation.method is not ValidationMethod.TEST_FILE


def format_training_score(model: FittedModel) -> str:
    """Return the score of `model` on its training rows, as in "Training accuracy 100%"."""
    score = format_default_score(compute_training_score(model, Progress()), is_regression=model.is_regression)
    return f"Training {score}" if model.is_regression else f"Training accuracy {score}"


def format_model_summary(model: FittedModel, evaluation: Evaluation | None = None) -> str:
    """Return a one-line summary of the displayed model. With `evaluation`, a lesson's training score leads."""
    name = format_model_name(model)
    if model.is_preview:
        return f"{name} · the top levels, while the rest is grown"
    details = []
    if model.is_regression and model.target.transform:
        details.append(f"predicts {model.target.exact_name}")
    if model.filters:
        details.append(describe_filters(model))
    details += list_threshold_remarks(model)
    if evaluation:
        details += _list_score_details(model, evaluation)
    size = format_leaf_count(model.tree.leaf_count)
    if model.ensemble:
        return " · ".join([name, *details, f"showing {format_member_position(model)}, with {size}"])
    return " · ".join([name, size, *details])


def _list_score_details(model: FittedModel, evaluation: Evaluation) -> list[str]:
    """Return the score summary, followed by its caveats."""
    summary = format_score_summary(evaluation)
    details = []
    if leads_with_training_score(model, evaluation):
        details.append(format_training_score(model))
        summary = f"Validation {summary.replace('Accuracy', 'accuracy', 1)}"
    group_column = None if model.model_import else model.training.resolved_config.group
    if group_column and evaluation.method is not ValidationMethod.TEST_FILE:
        summary += f", each {group_column} in one fold"
    details.append(summary)
    if is_no_better_than_baseline(evaluation):
        details.append("no better than the baseline")
    details += list_overlap_remarks(evaluation)
    if evaluation.caveats:
        details.append("; ".join(CAVEAT_TEXTS[caveat] for caveat in evaluation.caveats))
    return details
