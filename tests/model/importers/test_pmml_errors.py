"""A PMML document that is damaged, too large or not exactly a tree gives an `Error` that says so."""

import re

import numpy as np
import pandas as pd
import pytest

from dtviewer.errors import Error
from dtviewer.model.importers.limits import MAX_DEPTH, MAX_TREES
from dtviewer.model.importers.pmml import elements
from dtviewer.model.importers.pmml.reader import read_pmml
from tests.helpers.pmml_documents import (
    TRUE,
    build_comparison,
    build_compound,
    build_data_field,
    build_document,
    build_element,
    build_node,
    build_schema,
    build_segmentation,
    build_tree_model,
    import_document,
)
from tests.helpers.pmml_generators import CLASS_FIELD, INPUT_FIELDS, INPUT_NAMES, NUMBER_FIELD, TreeGenerator

FIELDS = [build_data_field("x"), NUMBER_FIELD]
AT_MOST_ONE = build_comparison("x", "lessOrEqual", 1)


def build_stump(predicate=AT_MOST_ONE, *extra_elements, inputs=("x",), **attributes):
    root = build_node(TRUE, 0, build_node(predicate, 1), build_node(TRUE, 2))
    return build_tree_model(build_schema(inputs), *extra_elements, root, **attributes)


def build_derived_stump(expression):
    transformations = build_element("LocalTransformations", build_element("DerivedField", expression, name="d"))
    return build_stump(build_comparison("d", "lessThan", 1), transformations)


def build_ensemble(method, model, **attributes):
    segmentation = build_segmentation(method, [model, model], **attributes)
    return build_element("MiningModel", build_schema(["x"]), segmentation, functionName="regression")


def build_deep_document(depth):
    """Return a tree whose node at each depth has a leaf and then the next node."""
    levels = [
        f'<Node score="0">{TRUE}{build_node(build_comparison("x", "lessThan", level), level)}' for level in range(depth)
    ]
    root = "".join(levels) + build_node(TRUE, -1) + "</Node>" * depth
    return build_document(FIELDS, build_tree_model(build_schema(["x"]), root))


REFUSED_MODELS = {
    "aggregateNodes": build_stump(missingValueStrategy="aggregateNodes"),
    "record count": build_stump(missingValueStrategy="weightedConfidence"),
    "defaultChild": build_stump(missingValueStrategy="defaultChild"),
    "asMissingValues": build_stump(inputs={"x": {"outliers": "asMissingValues", "lowValue": 0}}),
    "castInteger": build_stump(AT_MOST_ONE, '<Targets><Target castInteger="round"/></Targets>'),
    "“z”": build_stump(build_comparison("z", "equal", 1)),
    "“one” is not a number": build_stump(build_comparison("x", "lessThan", "one")),
    "“sin”": build_derived_stump('<Apply function="sin"><FieldRef field="x"/></Apply>'),
    "circular": build_derived_stump('<FieldRef field="d"/>'),
    "nested": build_stump('<CompoundPredicate booleanOperator="or">' * 2000 + TRUE + "</CompoundPredicate>" * 2000),
    "median": build_ensemble("median", build_stump()),
    "skipSegment": build_ensemble(
        "average", build_stump(missingValueStrategy="nullPrediction"), missingPredictionTreatment="skipSegment"
    ),
    "only some rows": build_ensemble("sum", build_stump()).replace(f"<Segment>{TRUE}", f"<Segment>{AT_MOST_ONE}"),
    "NeuralNetwork": build_element("NeuralNetwork", build_schema(["x"]), functionName="regression"),
    "no model": "",
}


@pytest.mark.parametrize("cause", REFUSED_MODELS)
def test_refusal_names_its_cause(cause, tmp_path):
    with pytest.raises(Error, match=cause):
        import_document(build_document(FIELDS, REFUSED_MODELS[cause]), tmp_path)


def test_unused_derived_field_is_not_refused(tmp_path):
    derived_field = build_element("DerivedField", '<Apply function="sin"><FieldRef field="x"/></Apply>', name="d")
    stump = build_stump(AT_MOST_ONE, build_element("LocalTransformations", derived_field))
    model = import_document(build_document(FIELDS, stump), tmp_path)
    assert model.predict(pd.DataFrame({"x": [0, 2]})).tolist() == [1, 2]


@pytest.mark.parametrize("is_external", [False, True])
def test_entities_are_refused(is_external, tmp_path):
    entity_path = tmp_path / "entity.txt"
    entity_path.write_text("text")
    definition = f'SYSTEM "{entity_path.as_uri()}"' if is_external else '"text"'
    document_type = f'<?xml version="1.0"?><!DOCTYPE PMML [<!ENTITY name {definition}>]>'.encode()
    document = build_document(FIELDS, "<Extension>&name;</Extension>", build_stump())
    with pytest.raises(Error, match="DOCTYPE"):
        read_pmml(document_type + document)


def test_deep_tree_needs_no_recursion(tmp_path):
    model = import_document(build_deep_document(1500), tmp_path)
    assert model.predict(pd.DataFrame({"x": [-5, 1200.5, 9999]})).tolist() == [0, 1201, -1]


def test_too_deep_tree_is_refused():
    with pytest.raises(Error, match="levels"):
        read_pmml(build_deep_document(2 * MAX_DEPTH))


def test_too_many_trees_are_refused():
    segmentation = build_element("Segmentation", "<Segment/>" * (MAX_TREES + 1), multipleModelMethod="sum")
    model = build_element("MiningModel", build_schema(["x"]), segmentation, functionName="regression")
    with pytest.raises(Error, match="trees, and the limit"):
        read_pmml(build_document(FIELDS, model))


def test_too_many_elements_are_refused(monkeypatch):
    monkeypatch.setattr(elements, "_MAX_ELEMENTS", 100)
    with pytest.raises(Error, match="XML elements"):
        read_pmml(build_deep_document(100))


def test_exponential_predicate_is_refused():
    names = [f"x{index}" for index in range(40)]
    parity = build_compound("xor", *(build_comparison(name, "lessThan", 0) for name in names))
    document = build_document([*map(build_data_field, names), NUMBER_FIELD], build_stump(parity, inputs=names))
    with pytest.raises(Error, match="several columns"):
        read_pmml(document)


@pytest.mark.parametrize("manner", ["rpart", "chaid", "compact"])
def test_damage_raises_no_other_exception(manner):
    root = TreeGenerator(0, is_classifier=True).generate_root(manner, 2)
    tree = build_tree_model(build_schema(INPUT_NAMES), root, function="classification")
    text = build_document([*INPUT_FIELDS, CLASS_FIELD], tree).decode()
    spans = [match.span() for match in re.finditer(r'(?<==")[^"]*|<(\w+)[^<]*</\1>| \w+="[^"]*"', text)]
    spans += [match.span() for match in re.finditer(r'(?<==")[^"]*', text)]
    random = np.random.default_rng(0)
    error_count = 0
    for span_index in random.integers(len(spans), size=100):
        start, stop = spans[span_index]
        replacement = random.choice(["", "", "-1", "nan", "inf", "1e308", "date", "<"])
        try:
            read_pmml(f"{text[:start]}{replacement}{text[stop:]}".encode())
        except Error:
            error_count += 1
    assert error_count > 20
