"""Scoring a model on a second table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats, format_label
from dtviewer.data.encoding.dataset import Dataset, require_columns
from dtviewer.data.encoding.dataset_spec import DatasetSpec, Samples
from dtviewer.errors import Error
from dtviewer.model.evaluation.drift import SkippedFilter, detect_drift
from dtviewer.model.evaluation.evaluation import Evaluation, TrainingExposure, ValidationMethod
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.evaluation.overlap import compute_training_overlap
from dtviewer.model.evaluation.predictions import Predictions
from dtviewer.model.evaluation.segments import (
    LabelledSamples,
    SegmentComparison,
    compute_segments,
    compute_training_segments,
)
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress


def evaluate_test_frame(
    model: FittedModel,
    frame: pd.DataFrame,
    file_name: str,
    progress: Progress,
    test_units: Mapping[str, str] | None = None,
) -> Evaluation:
    """Score `model` on the rows of `frame` that pass the filters and have a target value."""
    # An imported model needs no table of its own.
    training = model.training_context if model.model_import else model.training
    target = model.target
    weight_name = training.resolved_config.weight if training else None
    group_name = training.resolved_config.group if training else None
    positive_class = model.positive_class
    model.preprocessor.require_inputs(frame, [target.name])
    require_columns(frame, [target.name])
    y_true = target.encode_series(frame[target.name])
    is_scorable = ~np.isnan(y_true) & model.preprocessor.compute_filter_mask(frame)
    if not is_scorable.any():
        if model.filters:
            raise Error(f"No row of {file_name} passes the filter and has a value for “{target.name}”.")
        raise Error(f"No row of {file_name} has a value for “{target.name}”.")

    values, _ = model.encode_frame(frame, progress)
    weight_column = weight_name if weight_name in frame else None
    row_weights = DatasetSpec(target.name, weight=weight_column).compute_weights(frame)[0] * is_scorable
    dataset = training.dataset if training else _build_target_dataset(target, y_true, row_weights, file_name)
    rows, sample_weights = Samples.from_row_weights(row_weights, detect_survey_weights=dataset.groups_duplicates)
    group_ids = np.arange(len(rows))
    if group_name in frame:
        group_codes = pd.factorize(frame[group_name])[0]
        group_ids = np.unique(group_codes[rows], return_inverse=True)[1]
    predictions = Predictions.from_batches(
        lambda batch: model.predictor.predict_estimates(values, rows[batch], progress),
        y_true[rows],
        dataset,
        positive_class,
        model.predictor.costs,
    )

    scored_rows = np.flatnonzero(row_weights)
    samples = LabelledSamples(
        values=values, rows=rows, y_true=y_true[rows], weights=sample_weights, group_ids=group_ids
    )
    filter_columns = [fitted_filter.column for fitted_filter in model.preprocessor.filters]
    skipped_filters = [SkippedFilter(column) for column in filter_columns if column.name not in frame]
    has_unseen_class = target.is_categorical & (y_true[scored_rows] == UNSEEN_CODE)
    unseen_classes = frame[target.name].iloc[scored_rows[has_unseen_class]].unique()
    is_held_out = has_training_rows(model)  # otherwise nothing tells whether these rows trained it
    segment_comparison = None
    if model.tree_model is model:  # test rows have no residuals or weights of a round of boosting
        test_segments = compute_segments(model.tree, samples, positive_class, progress)
        if not is_held_out:
            test_segments = test_segments.without_intervals()
        segment_comparison = SegmentComparison.from_segments(compute_training_segments(model, progress), test_segments)
    evaluation = Evaluation(
        dataset=dataset,
        method=ValidationMethod.TEST_FILE,
        y_true=y_true[rows],
        sample_predictions=predictions,
        weights=sample_weights,
        group_ids=group_ids,
        positive_class=positive_class,
        exposure=TrainingExposure.NONE if is_held_out else TrainingExposure.POSSIBLE,
        test_file_name=file_name,
        test_row_count=len(scored_rows),
        test_frame=frame,
        test_rows=rows,
        unseen_classes=tuple(map(format_label, unseen_classes)),
        overlap=compute_training_overlap(dataset, frame, y_true, scored_rows) if is_held_out else None,
        drifts=(*detect_drift(model, frame, values, test_units or {}), *skipped_filters),
        segment_comparison=segment_comparison,
    )
    return evaluation.with_decision_threshold(model.decision_threshold)


def _build_target_dataset(target: Column, y_true: Floats, row_weights: Floats, file_name: str) -> Dataset:
    """Return the test rows' target as a dataset without attributes, which gives a model without a table a baseline."""
    weights = np.where(y_true == UNSEEN_CODE, 0.0, row_weights) if target.is_categorical else row_weights
    if not weights.any():
        raise Error(f"No row of {file_name} has one of the model's classes in “{target.name}”.")
    shape = (0, len(y_true))
    return Dataset(
        attributes=(),
        target=target,
        values=np.empty(shape),
        ranks=np.empty(shape, np.int32),
        sorted_rows=np.empty(shape, np.int32),
        distinct_counts=np.empty(0, np.int64),
        y=np.where(weights > 0, y_true, np.nan),
        weights=weights,
        missing_row_counts={},
    )
