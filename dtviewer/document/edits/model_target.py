"""Finding the column that an imported model predicts, and matching its values to the model's classes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats, factorize_series, format_label
from dtviewer.data.inference.convert import get_column_type, to_float_array
from dtviewer.data.matching import HeaderMatcher
from dtviewer.data.preprocessing.pipeline import make_unique_name
from dtviewer.data.preprocessing.steps import SetType, TransformColumn
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.document import Document
from dtviewer.document.edits.model_inputs import create_empty_inputs, list_sorted_values, set_column_type
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.importers.table_encoding import find_category_codes
from dtviewer.progress import Progress

_Rows = TypeVar("_Rows", pd.DataFrame, pd.Series)

_MAX_SAMPLE_ROW_COUNT = 2_000
_MIN_AGREEMENT = 2.5  # in standard errors; an unrelated column seldom reaches it
_MIN_CORRELATION = 0.3  # enough on a table too small to reach that
_MIN_SPREAD_RATIO = 0.01  # of the predictions to their target
_MIN_REORDERING_GAIN = 5.0  # in standard errors of agreement; the best of all class orders seldom gains it by chance
_MAX_POSITIONAL_CANDIDATES = 40  # each needs its own predictions


def select_target(document: Document, model: ImportedModel) -> str | None:
    """Return the name of the column that `model` predicts, or None if the table seems not to have it.

    Most models do not name their target. It is then the column that agrees best with their predictions.
    """
    input_ids = {column.name for column in model.columns}
    names = [name for column_id, name in document.table_state.columns.items() if column_id not in input_ids]
    if model.target_name and (name := HeaderMatcher(names).find_name(model.target_name)):
        return name
    if not names or not document.row_count:
        return None
    frame, estimates = _predict_sample(document, model)
    return find_target_column(frame[names], estimates, model)


def select_positional_target(document: Document, model: ImportedModel) -> str | None:
    """Return the target of a `model` without input names, or None if no column agrees with its predictions.

    The other columns are the inputs, so each candidate is compared with the predictions from all the others.
    """
    names = list(document.columns)
    if len(names) > len(model.columns) + 1:
        names = [name for name in names if document.get_role(name) is not Role.IGNORED]
    if model.has_column_names or not document.row_count or len(names) != len(model.columns) + 1:
        return None
    candidates = names
    if len(names) > _MAX_POSITIONAL_CANDIDATES:
        candidates = [name for name in names if name in (names[0], names[-1], document.config.target)]
    frame = document.prepare_frame()[names]
    sample = select_sample(frame)
    empty_frame = create_empty_inputs(model)
    input_names = empty_frame.columns
    empty_name = make_unique_name("target", input_names)
    empty_frame[empty_name] = pd.Series([], dtype="category" if model.classes else float)
    fitted_model = FitPipeline(empty_frame).fit(ModelConfig(empty_name, imported_model=model), Progress())

    agreements: dict[str, float] = {}
    for name in candidates:
        with suppress(Error):  # the other columns do not have the types of the inputs
            inputs = sample.drop(columns=name).set_axis(input_names, axis="columns")
            estimates = fitted_model.predict_estimates(inputs, Progress())
            agreements |= _measure_agreements(frame[[name]], estimates, model)
    return _select_best_column(agreements, model, len(sample))


def find_target_column(frame: pd.DataFrame, estimates: Floats, model: ImportedModel) -> str | None:
    """Return the column of `frame` that agrees best with the `estimates` for its `select_sample`, if any agrees."""
    return _select_best_column(_measure_agreements(frame, estimates, model), model, len(estimates))


def select_sample(rows: _Rows) -> _Rows:
    """Return the evenly spaced `rows` on which columns are compared with predictions."""
    return rows.iloc[:: len(rows) // _MAX_SAMPLE_ROW_COUNT + 1]


def _predict_sample(document: Document, model: ImportedModel) -> tuple[pd.DataFrame, Floats]:
    """Return the table of `document`, and the estimates of `model` for its `select_sample`."""
    unlabelled_document, empty_name = add_empty_target(document, model)
    frame = unlabelled_document.prepare_frame()
    sample = select_sample(frame)
    config = ModelConfig(empty_name, pipeline=unlabelled_document.pipeline.table_stage, imported_model=model)
    return frame, FitPipeline(sample.iloc[:0]).fit(config, Progress()).predict_estimates(sample, Progress())


def _measure_agreements(frame: pd.DataFrame, estimates: Floats, model: ImportedModel) -> dict[str, float]:
    """Return the agreement with `estimates` of each column of `frame` whose values could be the target's."""
    agreements = {}
    for name in frame.columns:
        sample = select_sample(frame[name])
        if model.classes:
            with suppress(Error):
                named_model = name_classes(model, frame[name], lambda: estimates)
                agreements[name] = _measure_agreement(_encode_indicators(sample, named_model.classes), estimates)
        elif get_column_type(sample) is ColumnType.NUMBER:
            agreements[name] = _measure_agreement(to_float_array(sample)[:, np.newaxis], estimates)
    return agreements


def _select_best_column(agreements: dict[str, float], model: ImportedModel, row_count: int) -> str | None:
    if not agreements:
        return None
    name = max(agreements, key=agreements.__getitem__)
    # A model that predicts badly still has a target, if only one column has the names of its classes.
    is_only_match = len(agreements) == 1 and bool(model.classes) and not _has_class_codes(model)
    min_agreement = min(_MIN_AGREEMENT, _MIN_CORRELATION * np.sqrt(row_count))
    return name if is_only_match or agreements[name] > min_agreement else None


def encode_classes(series: pd.Series, classes: Sequence[object]) -> Floats:
    """Return the index among `classes` of each value of `series`, or NaN if it is missing or has no match."""
    value_indices, values = factorize_series(series)
    codes = np.array([*find_category_codes(list(map(format_label, values)), classes), None], np.float64)
    return codes[value_indices]


def _encode_indicators(series: pd.Series, classes: Sequence[object]) -> Floats:
    """Return the one-hot encoding of `series`, of shape (row_count, class_count). A row without a class is NaN."""
    row_codes = encode_classes(series, classes)[:, np.newaxis]
    return np.where(np.isnan(row_codes), np.nan, row_codes == np.arange(len(classes)))


def _measure_agreement(y_true: Floats, estimates: Floats) -> float:
    """Return the correlation of two arrays of shape (row_count, output_count), in standard errors under chance.

    It is 0 if `estimates` are on another scale, as they are for a model of the target's logarithm.
    """
    is_present = np.isfinite(y_true).all(axis=1)
    if not is_present.any():
        return 0.0
    true_deviations = y_true[is_present] - y_true[is_present].mean(axis=0)
    deviations = estimates[is_present] - estimates[is_present].mean(axis=0)
    scale = np.linalg.norm(true_deviations) * np.linalg.norm(deviations)
    mean_error = np.mean(y_true[is_present] - estimates[is_present])
    true_spread = true_deviations.std()
    if not scale or abs(mean_error) > true_spread or deviations.std() < _MIN_SPREAD_RATIO * true_spread:
        return 0.0
    return float(np.vdot(true_deviations, deviations) / scale * np.sqrt(len(deviations)))


def add_empty_target(document: Document, model: ImportedModel) -> tuple[Document, str]:
    """Return `document` with a column of missing values that stands for the target of `model`, and its name."""
    pipeline = document.pipeline
    name = make_unique_name(model.target_name or ("class" if model.classes else "value"), document.columns)
    column_id = make_unique_name(name, {*document.table.frame.columns, *pipeline.states})
    column_type = ColumnType.CATEGORY if model.classes else ColumnType.NUMBER
    pipeline = pipeline.add_column(column_id, name).set_step(SetType(column_id, column_type))
    return document.set_pipeline(pipeline), name


def match_target(document: Document, model: ImportedModel, target: str) -> tuple[Document, ImportedModel]:
    """Return `document` with the type of `target` that `model` predicts, and `model` with any names for its codes.

    Raises `Error` if the column's values cannot be the model's classes.
    """
    column_id = document.pipeline.get_id(target)
    if any(column.name == column_id for column in model.columns):
        raise Error(f"{quote_text(target)} is an input of the imported model, so it cannot be its target.")
    document = document.set_pipeline(document.pipeline.drop_steps([column_id], TransformColumn))
    if not model.classes:
        document = set_column_type(document, column_id, ColumnType.NUMBER)
        document.table_state.prepare_column(column_id)  # raises `Error` unless they are numbers
        return document, model
    series = document.table_state.prepare_column(column_id)
    named_model = name_classes(model, series, lambda: _predict_sample(document, model)[1])
    return set_column_type(document, column_id, ColumnType.CATEGORY), named_model


def name_classes(model: ImportedModel, series: pd.Series, predict_sample: Callable[[], Floats]) -> ImportedModel:
    """Return `model`, with the values of `series` as its classes if it has only codes for them.

    `predict_sample` returns the model's probabilities for the `select_sample` of `series`.
    """
    values = list_sorted_values(series)
    labels = [format_label(value) for value in values]
    codes = find_category_codes(labels, model.classes)
    has_codes = _has_class_codes(model) and len(values) == len(model.classes)
    is_text = any(isinstance(value, str) and not value[-1:].isdigit() for value in values)
    if None not in codes and not (has_codes and is_text):
        return model
    if not has_codes:
        raise Error(
            f"{quote_text(series.name)} has {format_names(labels)}, "
            f"but the model's classes are {format_names(list(map(format_label, model.classes)))}."
        )
    if None not in codes:  # such as "Yes" for 1
        values = [values[codes.index(code)] for code in range(len(values))]
    classes = _reorder_classes(values, select_sample(series), predict_sample())
    return replace(model, classes=tuple(classes), has_class_names=False)


def _reorder_classes(classes: list[object], series: pd.Series, probabilities: Floats) -> list[object]:
    """Return `classes` in the order of the columns of `probabilities`, if `series` clearly shows another than theirs.

    Codes that were assigned manually, such as 1 for "bad" and 0 for "good", need not be in sorted order.
    """
    indicators = _encode_indicators(series, classes)
    covariances = (probabilities - probabilities.mean(axis=0)).T @ np.nan_to_num(indicators)
    order = _pair_greedily(covariances)
    gain = _measure_agreement(indicators[:, order], probabilities) - _measure_agreement(indicators, probabilities)
    return [classes[index] for index in order] if gain > _MIN_REORDERING_GAIN else classes


def _pair_greedily(scores: Floats) -> list[int]:
    """Return a distinct column for each row of the square `scores`, taking the highest remaining score each time."""
    remaining_scores = scores.copy()
    columns = [0] * len(scores)
    for _ in range(len(scores)):
        row, column = divmod(int(remaining_scores.argmax()), len(scores))
        columns[row] = column
        remaining_scores[row] = -np.inf
        remaining_scores[:, column] = -np.inf
    return columns


def _has_class_codes(model: ImportedModel) -> bool:
    """Return whether the classes are 0, 1, …, or were before they took a table's labels."""
    are_integers = all(type(value) is int for value in model.classes)
    return not model.has_class_names or (are_integers and list(model.classes) == list(range(len(model.classes))))
