"""Bar charts of attribute importance."""

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_count, format_percent, format_rounded_number
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.evaluation.node_counts import has_node_weights, has_training_rows, is_imported_score_tree
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection import importance
from dtviewer.model.inspection.importance import ImportanceMethod
from dtviewer.progress import Progress
from dtviewer.scene.chart_data import BarChartData, BarSeries
from dtviewer.scene.charts.category_bars import draw_bar_chart, draw_bar_chart_pages
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.theme import Theme
from dtviewer.text.import_text import NO_WEIGHTS_CAVEAT

_MAX_LISTED_ATTRIBUTES = 60
_IMPORTANCE_TITLE = "Attribute importance"


def build_importance_chart(
    model: FittedModel,
    progress: Progress,
    *,
    fit_pipeline: FitPipeline | None = None,
    method: ImportanceMethod = ImportanceMethod.PERMUTATION,
) -> Chart:
    """Return the chart of importance by `method`, or of impurity importance if no row can be held out.

    `fit_pipeline` is the pipeline that fitted `model`. Only a bagged ensemble has held-out rows without it.
    """
    if method is ImportanceMethod.IMPURITY or model.training_context is None:
        return build_impurity_importance_chart(model)
    importances = importance.compute_permutation_importance(fit_pipeline, model, progress)
    if importances is None:
        return build_impurity_importance_chart(model, is_fallback=True)
    return build_permutation_importance_chart(model, importances)


def build_permutation_importance_chart(model: FittedModel, importances: Floats, min_row_count: int = 0) -> Chart:
    """Return the chart of the permutation `importances` of `model`, shape (attribute_count,).

    Attributes with no importance fill it up to `min_row_count`.
    """
    error_name = "mean squared error" if model.is_regression else "Brier score"
    caption = (
        f"The increase in {error_name} on {_describe_permuted_rows(model)} when an attribute is permuted, "
        "as a percentage of the baseline's."
    )
    return _build_ranked_chart(
        model, _IMPORTANCE_TITLE, "Permutation importance", importances, caption, min_row_count=min_row_count
    )


def build_impurity_importance_chart(model: FittedModel, *, is_fallback: bool = False) -> Chart:
    """Return the chart of impurity importance. With `is_fallback`, it says why it is not permutation importance."""
    caption = "Each attribute's share of the impurity decrease on the training rows."
    if is_imported_score_tree(model):
        caption = "Each attribute's share of the variance of the scores that the model's trees add."
    elif model.model_import:
        caption = "Each attribute's share of the impurity decrease, from the model's own node statistics."
    if not has_node_weights(model):
        caption += f" {NO_WEIGHTS_CAVEAT}"
    if is_fallback and not model.model_import:
        caption += " Permutation importance needs validation rows, and there are none."
    importances = importance.compute_impurity_importance(model.ensemble or model.tree)
    return _build_ranked_chart(model, _IMPORTANCE_TITLE, "Impurity importance", importances, caption)


def build_root_frequency_chart(model: FittedModel) -> Chart:
    """Return the chart of how often each attribute is the root split in the ensemble of `model`."""
    fractions = importance.compute_root_split_fractions(model.require_ensemble(), len(model.attributes))
    caption = "The proportion of the trees whose root splits on each attribute."
    return _build_ranked_chart(model, "Root splits", "Proportion of the trees", fractions, caption)


def _describe_permuted_rows(model: FittedModel) -> str:
    """Return the rows that permutation importance is measured on, with the size of any sample."""
    dataset = model.training.dataset
    if model.model_import:
        max_row_count = importance.MAX_BOOSTED_ROWS if get_boosted_ensemble(model) else importance.MAX_ROWS_PER_MODEL
        rows_text = "the training rows" if has_training_rows(model) else "rows that may have trained the model"
        return f"a sample of {rows_text}" if dataset.sample_count > max_row_count else rows_text
    if get_boosted_ensemble(model):
        is_sampled = dataset.sample_count > importance.MAX_BOOSTED_ROWS
        return f"a sample of up to {importance.MAX_BOOSTED_ROWS:,} validation rows" if is_sampled else "validation rows"
    is_out_of_bag = get_bagged_ensemble(model) is not None and dataset.times is None
    rows_text = "out-of-bag rows" if is_out_of_bag else "validation rows"
    if dataset.sample_count <= importance.MAX_ROWS_PER_MODEL:
        return rows_text
    return f"up to {importance.MAX_ROWS_PER_MODEL:,} {rows_text} of each {'tree' if is_out_of_bag else 'fold'}"


def _build_ranked_chart(
    model: FittedModel, title: str, series_name: str, values: Floats, caption: str, *, min_row_count: int = 0
) -> Chart:
    """Return a bar chart of the attributes, in descending order of `values`."""
    used_count = int((values > 0).sum())
    order = (-values).argsort(kind="stable")[
        : min(_MAX_LISTED_ATTRIBUTES, max(min_row_count, used_count or len(values)))
    ]
    omitted_count = len(values) - len(order)
    if omitted_count:
        comparison = "less" if used_count > len(order) else "none"
        caption += f" {format_count(omitted_count, 'other attribute has', 'other attributes have')} {comparison}."
    names = [model.attributes[index].display_name for index in order]
    listed_values = values[order].tolist()
    labels = [_format_fraction(value) for value in listed_values]

    def create_data(theme: Theme) -> BarChartData:
        return BarChartData(names, [BarSeries(series_name, listed_values, labels, [theme.accent] * len(names))])

    return Chart(
        title,
        lambda available_size, theme: draw_bar_chart(
            create_data(theme), series_name, available_size, theme, is_compact=True
        ),
        caption=caption,
        draw_pages=lambda available_size, theme: draw_bar_chart_pages(
            create_data(theme), series_name, available_size, theme
        ),
    )


def _format_fraction(value: float) -> str:
    return format_percent(value) if 0.01 <= value <= 1 else f"{format_rounded_number(round(100 * value, 1))}%"
