"""Assembles the exported module from its interface, its model, its inputs and the definitions that those need."""

import numpy as np

from dtviewer.data.encoding.column import Column
from dtviewer.data.matching import HeaderMatcher
from dtviewer.data.source_table import SourceTable
from dtviewer.export.python.bundling import bundle_definitions
from dtviewer.export.python.evaluation import EvaluationFunction
from dtviewer.export.python.inputs import InputFunction
from dtviewer.export.python.literals import INDENT, render_class, render_string, render_tuple
from dtviewer.export.scoring.remarks import (
    ExportedText,
    describe_ambiguous_codes,
    describe_origin,
    list_prediction_remarks,
)
from dtviewer.export.scoring.source_columns import list_required_headers, list_source_names
from dtviewer.formatting import format_names
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress

_DOCSTRING = '''"""A model that dtviewer exported. It needs Python 3.11 or later, and only the standard library.

A row is a dict with the keys in COLUMNS. A missing value is None, NaN, an absent key, or text such as "" or "NA".
Numbers and dates may be text, as csv.DictReader gives them. Invalid text raises ValueError.
"""'''
_NUMBER_INTERFACE = '''def predict(row):
    """Return the predicted number for `row`."""
    return evaluate_model(read_inputs(row))'''
_DURATION_INTERFACE = '''def predict(row):
    """Return the predicted duration for `row`."""
    return timedelta(microseconds=round(evaluate_model(read_inputs(row)) * 1e6))'''
_CLASS_INTERFACE = '''def predict(row):
    """Return the predicted class for `row`."""
    predicted_class, _ = evaluate_model(read_inputs(row))
    return predicted_class


def predict_proba(row):
    """Return a dict with the probability of each of CLASSES for `row`."""
    _, probabilities = evaluate_model(read_inputs(row))
    return dict.fromkeys(CLASSES, 0.0) | probabilities'''
_RUNTIME_COMMENT = "# The definitions below are general, and do not depend on the model."


def build_module(model: FittedModel, table: SourceTable | None, progress: Progress) -> ExportedText:
    """Return the module that predicts as `model` does, for rows like those of its source `table`."""
    inputs = InputFunction(model, table)
    class_literals, cautions = _render_classes(model.target)
    cautions.extend(describe_ambiguous_codes(list(dict.fromkeys(inputs.ambiguous_headers))))
    evaluation = EvaluationFunction(model, inputs, class_literals, progress)

    # These are literals, because a comment or a docstring could not hold every name safely.
    remarks = [describe_origin(model, "Python"), *list_prediction_remarks(model, "module"), *cautions]
    remark_lines = "".join(f"{INDENT}{render_string(remark)},\n" for remark in remarks)
    constants = [
        f"NOTES = (\n{remark_lines})",
        f"TARGET = {render_string(model.target.name)}",
        f"COLUMNS = {render_tuple(map(render_string, _list_columns(model, table)))}",
    ]
    if not model.is_regression:
        constants.append(f"CLASSES = {render_tuple(class_literals)}")
    code = "\n\n\n".join(["\n".join(constants), _select_interface(model.target), evaluation.code, inputs.render()])
    has_table = evaluation.table is not None
    bundle = bundle_definitions(f"{code}\nload_trees" if has_table else code)
    sections = [f"{_DOCSTRING}\n\n{bundle.imports}\n\n{code}", f"{_RUNTIME_COMMENT}\n\n\n{bundle.definitions}"]
    if has_table:
        sections.append(f"# The model's nodes. See find_outputs.\nTREES = load_trees('''\n{evaluation.table}\n''')")
    return ExportedText("\n\n\n".join(sections) + "\n", cautions)


def _select_interface(target: Column) -> str:
    """Return the public functions for `target`."""
    if target.is_categorical:
        return _CLASS_INTERFACE
    return _DURATION_INTERFACE if target.is_duration and not target.transform else _NUMBER_INTERFACE


def _render_classes(target: Column) -> tuple[list[str], list[str]]:
    """Return the expression for each class of `target`, and a caution if any of them has to be its label."""
    if not target.is_categorical:
        return [], []
    values = target.decode_values(np.arange(len(target.labels), dtype=float))
    if values.dtype.kind in "Mm":
        values = np.array(target.original_values, object)
    literals = []
    text_labels = []
    for value, label in zip(values, target.output_labels, strict=True):
        literal = render_class(value)
        if literal is None:
            text_labels.append(label)
        literals.append(literal or render_string(label))
    if not text_labels:
        return literals, []
    return literals, [f"The module returns {format_names(text_labels)} as text, as it cannot import the classes' type."]


def _list_columns(model: FittedModel, table: SourceTable | None) -> list[str]:
    """Return the headers that the module reads, and those of other columns that could be taken for one of them."""
    headers = list_required_headers(model)
    source_names = list_source_names(table, model.preprocessor.pipeline) if table else []
    matcher = HeaderMatcher(headers)
    similar_names = [name for name in source_names if matcher.find_index(name) is not None]
    return list(dict.fromkeys([*headers, *similar_names]))
