"""A comparison of a tree with ensembles as text, and as a table of numbers."""

import math
from typing import NamedTuple

import pandas as pd

from dtviewer.formatting import format_count, format_leaf_count, format_rounded_number
from dtviewer.model.ensembles.registry import SINGLE_TREE, EnsembleChoices
from dtviewer.model.evaluation.ensemble_comparison import EnsembleComparison, ScoredModel
from dtviewer.model.evaluation.evaluation import Caveat, Metric
from dtviewer.model.evaluation.score_difference import ComparedMetric, ErrorMetric
from dtviewer.text.diagnostics.score_summary import METRIC_LABELS
from dtviewer.text.diagnostics.score_text import CAVEAT_TEXTS, format_method_texts
from dtviewer.text.model_scores import format_inline_metric

_MINUS_SIGN = "−"
_PERCENT = 100
_SCORE_DECIMALS = 3  # of an AUC or an R²
_MAX_EXTRA_DECIMALS = 2
_LEAF_COUNT_DIGITS = 2  # significant, for an ensemble
_MAX_PLAIN_DECIMALS = 8
_MAX_PLAIN_MAGNITUDE = 1e12
_INLINE_NAMES = {"forest": "a random forest", "adaboost": "AdaBoost"}  # the others are their titles in lower case
_GAP_TEMPLATES: dict[ComparedMetric, str] = {
    Metric.ACCURACY: "{} points of accuracy",
    Metric.AUC: "{} of AUC",
    Metric.R_SQUARED: "{} of R²",
    Metric.COST: "{} in mean cost",
    ErrorMetric.RMSE: "{} in RMSE",
    ErrorMetric.MAE: "{} in MAE",
}
_SIGNIFICANT_TEMPLATE = "The tree of {leaves} gives up {gap} to {ensemble} (95% CI {low} to {high})"
_INCONCLUSIVE_TEMPLATE = "The tree of {leaves} may give up {gap} to {ensemble}, but that could be chance"
_METHOD_TEMPLATE = "All models of {target} are scored on the same rows, and tuned without them: {method}."
_NO_GAP_TEMPLATE = "No ensemble is measurably better than the tree of {leaves} in {metric}"


class MetricFormat(NamedTuple):
    """How the scores and differences of one metric are written, so that all models have the same precision."""

    scale: float  # 100 for an accuracy, whose differences are percentage points
    decimals: int  # negative to round to tens or more
    score_suffix: str = ""

    def format_number(self, value: float, *, has_sign: bool = False) -> str:
        """Return `value`, with a plus sign if `has_sign` and it is positive."""
        rounded_value = round(value * self.scale, self.decimals)
        magnitude = abs(rounded_value)
        if self.decimals > _MAX_PLAIN_DECIMALS or magnitude >= _MAX_PLAIN_MAGNITUDE:
            text = format_rounded_number(magnitude)
        else:
            text = f"{magnitude:,.{max(0, self.decimals)}f}"
        if rounded_value < 0:
            return _MINUS_SIGN + text
        return f"+{text}" if has_sign and rounded_value else text

    def format_score(self, value: float) -> str:
        """Return the score `value`, with any percent sign."""
        return self.format_number(value) + self.score_suffix


def choose_metric_format(comparison: EnsembleComparison, metric: ComparedMetric) -> MetricFormat:
    """Return the format of `metric`, with more decimals if a difference's margin of error would round to zero."""
    if metric is Metric.ACCURACY:
        metric_format = MetricFormat(_PERCENT, 1, "%")
    elif metric in (Metric.AUC, Metric.R_SQUARED):
        metric_format = MetricFormat(1, _SCORE_DECIMALS)
    else:
        tree_score = comparison.tree.scores[metric].value or 1.0
        metric_format = MetricFormat(1, _SCORE_DECIMALS - 1 - math.floor(math.log10(tree_score)))
    margins = [model.differences[metric].margin * metric_format.scale for model in comparison.ensembles]
    min_margin = min(filter(None, margins), default=None)
    if min_margin is None:
        return metric_format
    required_decimals = min(-math.floor(math.log10(min_margin)), metric_format.decimals + _MAX_EXTRA_DECIMALS)
    return metric_format._replace(decimals=max(metric_format.decimals, required_decimals))


def get_metric_label(metric: ComparedMetric) -> str:
    """Return the name of `metric`, as in "Accuracy" or "RMSE"."""
    return METRIC_LABELS[metric] if isinstance(metric, Metric) else metric.name


def get_model_title(model_type: str) -> str:
    """Return the title of `model_type`, which is a value of the `ensemble` setting."""
    return EnsembleChoices()[model_type]


def format_model_size(model: ScoredModel) -> str:
    """Return the size of `model`, as in "9 leaves" or "100 trees, about 4,200 leaves"."""
    tree_count, leaf_count = model.size
    if model.model_type == SINGLE_TREE:
        return format_leaf_count(leaf_count)
    rounded_count = round(leaf_count, _LEAF_COUNT_DIGITS - len(str(leaf_count)))
    return f"{format_count(tree_count, 'tree')}, about {format_leaf_count(rounded_count)}"


def format_conclusion(comparison: EnsembleComparison, metric: ComparedMetric) -> str:
    """Return what the tree gives up on `metric` to the best ensemble of a complete `comparison`, with no full stop."""
    best_model = comparison.find_best_ensemble(metric)
    gap = best_model.differences[metric].to_improvement(metric)
    metric_format = choose_metric_format(comparison, metric)
    if comparison.has_significant_gap(metric):
        template = _SIGNIFICANT_TEMPLATE
    elif gap.low > 0:
        template = _INCONCLUSIVE_TEMPLATE
    else:
        template = _NO_GAP_TEMPLATE
    return template.format(
        metric=format_inline_metric(metric) if isinstance(metric, Metric) else metric.name,
        leaves=format_leaf_count(comparison.tree.size.leaf_count),
        gap=_GAP_TEMPLATES[metric].format(metric_format.format_number(gap.value)),
        ensemble=_INLINE_NAMES.get(best_model.model_type, get_model_title(best_model.model_type).lower()),
        low=metric_format.format_number(gap.low),
        high=metric_format.format_number(gap.high),
    )


def describe_comparison(comparison: EnsembleComparison, metric: ComparedMetric) -> str:
    """Return the sentences that qualify the conclusion on `metric`: its limits, the validation method and caveats."""
    evaluation = comparison.tree.evaluation
    method_label, _ = format_method_texts(evaluation)
    group_column = comparison.configs[SINGLE_TREE]["group"] or next(iter(evaluation.dataset.subject_id_names), None)
    if group_column:
        method_label += f", grouped by {group_column}"
    sentences = []
    if comparison.is_complete:
        significant_metrics = list(filter(comparison.has_significant_gap, comparison.metrics))
        if significant_metrics and metric not in significant_metrics:
            sentences.append(f"{format_conclusion(comparison, significant_metrics[0])}.")
        sentences.append(_describe_uncertainty(comparison, metric))
    sentences.append(_METHOD_TEMPLATE.format(target=evaluation.target.display_name, method=method_label))
    if Caveat.MANUAL_EDITS in evaluation.caveats:
        sentences.append(f"The tree's {CAVEAT_TEXTS[Caveat.MANUAL_EDITS]}.")
    return " ".join(filter(None, sentences))


def _describe_uncertainty(comparison: EnsembleComparison, metric: ComparedMetric) -> str:
    """Return the effect of selecting the best ensemble, or else the largest gap that the intervals allow."""
    best_gap = comparison.find_best_ensemble(metric).differences[metric].to_improvement(metric)
    if best_gap.low > 0:
        return f"Picking the best of {len(comparison.ensembles)} ensembles can overstate the gap."
    max_gap = max(model.differences[metric].to_improvement(metric).high for model in comparison.ensembles)
    if max_gap <= 0:
        return ""
    gap_text = _GAP_TEMPLATES[metric].format(choose_metric_format(comparison, metric).format_number(max_gap))
    return f"Within the intervals, the tree could still give up {gap_text}."


def build_comparison_frame(comparison: EnsembleComparison) -> pd.DataFrame:
    """Return a row for each model of a complete `comparison`, and a column for each metric.

    Three more columns give each metric's difference from the tree, and are NaN for the tree. `attrs["conclusion"]` is
    one sentence, and `attrs["summary"]` is the whole comparison as text.
    """
    records = []
    for model in comparison.models:
        record: dict[str, float] = {"trees": model.size.tree_count, "leaves": model.size.leaf_count}
        for metric in comparison.metrics:
            name = metric.name.lower()
            difference = model.differences.get(metric)
            record[name] = model.scores[metric].value
            record[f"{name}_difference"] = difference.value if difference else math.nan
            record[f"{name}_difference_low"] = difference.low if difference else math.nan
            record[f"{name}_difference_high"] = difference.high if difference else math.nan
        records.append(record)
    names = ["tree" if model is comparison.tree else model.model_type for model in comparison.models]
    frame = pd.DataFrame(records, pd.Index(names, name="model"))
    frame.attrs["conclusion"] = format_conclusion(comparison, comparison.metrics[0]) + "."
    frame.attrs["summary"] = _format_summary(comparison)
    return frame


def format_difference(model: ScoredModel, metric: ComparedMetric, metric_format: MetricFormat) -> str:
    """Return the difference of the ensemble `model` from the tree, as in "+2.1 (1.2 to 3.0)"."""
    difference = model.differences[metric]
    value_text = metric_format.format_number(difference.value, has_sign=True)
    low_text = metric_format.format_number(difference.low)
    high_text = metric_format.format_number(difference.high)
    return f"{value_text} ({low_text} to {high_text})"


def _format_summary(comparison: EnsembleComparison) -> str:
    """Return the text that `dtviewer compare` prints for a complete `comparison`."""
    columns = {
        "Model": [get_model_title(model.model_type) for model in comparison.models],
        "Size": [format_model_size(model) for model in comparison.models],
    }
    for metric in comparison.metrics:
        metric_format = choose_metric_format(comparison, metric)
        label = get_metric_label(metric)
        columns[label] = [metric_format.format_score(model.scores[metric].value) for model in comparison.models]
        differences = [format_difference(model, metric, metric_format) for model in comparison.ensembles]
        columns[f"{label} difference (95% CI)"] = ["", *differences]
    padded_columns = []
    for heading, cells in columns.items():
        width = max(map(len, [heading, *cells]))
        padded_columns.append([text.ljust(width) for text in (heading, *cells)])
    table_lines = ["  ".join(row).rstrip() for row in zip(*padded_columns, strict=True)]
    primary_metric = comparison.metrics[0]
    conclusion = format_conclusion(comparison, primary_metric)
    return "\n".join([f"{conclusion}.", describe_comparison(comparison, primary_metric), "", *table_lines])
