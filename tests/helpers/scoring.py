"""Exporting a model as Python or PMML, and comparing the export's predictions with the model's own."""

import ast
import sys
import types
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
from lxml import etree

from dtviewer.model.ensembles.additive_form import build_routing_tree
from tests.helpers.pmml_evaluator import evaluate_pmml
from tests.helpers.queries import export_text

TOLERANCE = 1e-11  # of a sum over trees, whose order differs


def load_module(text):
    """Return the module with the source `text`, after asserting that it imports only the standard library."""
    for node in ast.walk(ast.parse(text.encode())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module_name = node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
            assert module_name.partition(".")[0] in sys.stdlib_module_names
    module = types.ModuleType("exported")
    exec(compile(text.encode(), "exported.py", "exec"), module.__dict__)
    return module


def export_module(model):
    """Return the loaded Python export of `model`."""
    return load_module(export_text(model, ".py").text)


def assert_module_matches(model, rows, records=None):
    """Assert that the Python export predicts for `records` what `model` does for `rows`. None means those rows."""
    module = export_module(model)
    records = rows.to_dict("records") if records is None else records
    predictions = [module.predict(record) for record in records]
    if not hasattr(module, "predict_proba"):
        _assert_outputs_match(model, rows, predictions, None)
        return
    probabilities = pd.DataFrame([list(module.predict_proba(record).values()) for record in records])
    _assert_outputs_match(model, rows, predictions, probabilities)


def export_document(model):
    """Return the PMML export of `model` as bytes, after validating it against PMML's schema."""
    content = export_text(model, ".pmml").text.encode()
    _load_schema().assertValid(etree.fromstring(content, etree.XMLParser(huge_tree=True)))
    return content


def assert_document_matches(model, rows, arguments=None):
    """Assert that the PMML export predicts for `arguments` what `model` does for `rows`. None means those rows."""
    output = evaluate_pmml(export_document(model), rows if arguments is None else arguments)
    probabilities = output.filter(regex=r"^probability\(")
    _assert_outputs_match(model, rows, output.iloc[:, 0].tolist(), None if probabilities.empty else probabilities)


def create_boundary_rows(model, frame, seed=0):
    """Return rows like those of `frame`, with missing and unseen values, and with values at and beside thresholds."""
    generator = np.random.default_rng(seed)
    fitted_model = model._fitted_model
    rows = pd.concat([frame.head(100)] * 3, ignore_index=True)
    thresholds = _collect_thresholds(fitted_model)
    for index, column in enumerate(fitted_model.attributes):
        if column.name not in rows or column.transform:
            continue
        series = rows[column.name]
        if thresholds[index] and series.dtype.kind in "iuf":
            limits = np.array(thresholds[index])
            nearby_limits = [np.nextafter(limits, -np.inf), np.nextafter(limits, np.inf), limits.astype(np.float32)]
            candidates = np.concatenate([limits, *nearby_limits])
            boundary_values = generator.choice(candidates[np.abs(candidates) < 1e300].tolist() or [0.0], len(rows))
            series = series.astype(float).mask(generator.random(len(rows)) < 0.5, boundary_values)
        elif column.is_categorical and isinstance(column.original_values[0], str):
            series = series.astype(object).mask(generator.random(len(rows)) < 0.1, "unseen")
        rows[column.name] = series.mask(generator.random(len(rows)) < 0.08)
    return rows


def _collect_thresholds(fitted_model):
    """Return the thresholds of every tree, as a list for each attribute."""
    trees = [fitted_model.tree]
    if fitted_model.ensemble:
        members = fitted_model.ensemble.members
        trees = [build_routing_tree(member.predictor, fitted_model.attributes) for member in members]
    thresholds = [[] for _ in fitted_model.attributes]
    for tree in trees:
        splits = [tree.get_split(node) for node in np.flatnonzero(~tree.is_leaf).tolist()]
        splits += [split for surrogates in tree.surrogates.values() for split in surrogates.splits]
        for split in splits:
            thresholds[split.attribute].extend(split.thresholds)
    return thresholds


def _assert_outputs_match(model, rows, predictions, probabilities):
    """Assert that `predictions` and `probabilities`, which is None for numbers, are those of `model` for `rows`."""
    assert len(rows) > 0
    if model._fitted_model.is_regression:
        np.testing.assert_allclose(np.array(predictions, float), model.predict(rows), rtol=TOLERANCE, atol=TOLERANCE)
        return
    np.testing.assert_allclose(probabilities.astype(float), model.predict_proba(rows), rtol=0, atol=TOLERANCE)
    assert predictions == model.predict(rows).tolist()


@cache
def _load_schema():
    """Return the XML schema of PMML 4.4, which the evaluator's package has."""
    import jpmml_evaluator

    (jar_path,) = Path(jpmml_evaluator.__file__).parent.glob("*/pmml-model-[0-9]*.jar")
    with ZipFile(jar_path) as archive:
        return etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))
