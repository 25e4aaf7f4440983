"""The attributes that a model relies on most, with the partial dependence on each. Its slide and report show them."""

from dataclasses import dataclass

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.evaluation.table_rows import get_table_rows
from dtviewer.model.explanation.input_column import InputColumn
from dtviewer.model.explanation.partial_dependence import (
    PartialDependence,
    compute_partial_dependence,
    resolve_curve_class,
)
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.importance import (
    compute_permutation_importance,
    rank_attributes_by_impurity,
    rank_used_attributes,
)
from dtviewer.progress import Progress

_MIN_MAIN_EFFECT_FRACTION = 0.3  # of the mean range of the individual curves


@dataclass(frozen=True, eq=False)
class LeadingAttributes:
    """What drives a model's predictions.

    Attributes:
        ranking: The indices of the attributes that the model splits on, the most important first.
        importances: Permutation importance, shape (attribute_count,), or None if no row can be held out.
        dependences: Those of the first of `ranking`. A model without training rows has none.
    """

    ranking: list[int]
    importances: Floats | None
    dependences: list[PartialDependence]


def compute_leading_attributes(
    fit_pipeline: FitPipeline | None, model: FittedModel, dependence_count: int, progress: Progress
) -> LeadingAttributes:
    """Return the ranked attributes of `model`, with the partial dependence on up to `dependence_count` of them."""
    if fit_pipeline is None or not len(get_table_rows(model).indices):
        return LeadingAttributes(rank_attributes_by_impurity(model), None, [])
    ranking = rank_used_attributes(fit_pipeline, model, progress)
    class_code = resolve_curve_class(model)
    dependences = []
    for attribute in ranking[:dependence_count]:
        input_column = InputColumn.from_name(model, fit_pipeline.frame, model.attributes[attribute].name)
        dependences.append(compute_partial_dependence(input_column, class_code, progress))
    return LeadingAttributes(ranking, compute_permutation_importance(fit_pipeline, model, progress), dependences)


def has_main_effect(dependence: PartialDependence) -> bool:
    """Return whether the mean curve represents the rows' own. It does not if those move in opposite directions."""
    mean_individual_range = np.ptp(dependence.curves, axis=1).mean()
    return bool(np.ptp(dependence.means) > _MIN_MAIN_EFFECT_FRACTION * mean_individual_range)
