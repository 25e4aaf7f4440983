"""Reading skops files, including damaged ones, without scikit-learn or skops."""

import io
import json
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import BaggingClassifier, GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from dtviewer.errors import Error
from dtviewer.model.importers.restating import restate_model
from dtviewer.model.importers.scikit_learn import skops_archive
from dtviewer.model.importers.scikit_learn.estimators import read_estimator
from dtviewer.model.importers.scikit_learn.skops_file import read_skops_file
from tests.helpers.imported_models import (
    CATEGORICAL_COLUMNS,
    NUMERIC_COLUMNS,
    fit_estimator,
    fit_pipeline,
    fit_tree,
    make_mixed_table,
    write_skops_file,
)

SCHEMA_NAME = "schema.json"
MUTATION_COUNT = 50
REPLACEMENT_VALUES = [None, True, -1, 0, 10**12, 10**400, 0.5, float("nan"), "", "drop", [], [[1]], {}, {"a": 1}]
PREDICTION_SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "skops", "lightgbm", "xgboost"]))
import dtviewer, pandas
print(*dtviewer.import_model(sys.argv[1]).predict(pandas.read_csv(sys.argv[2])))
"""


class CustomTree(DecisionTreeClassifier):
    pass


def read_members(estimator):
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(estimator))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_archive(members, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def list_nodes(value):
    """Return every node in the part `value` of a schema."""
    if isinstance(value, list):
        return [node for item in value for node in list_nodes(item)]
    if not isinstance(value, dict):
        return []
    nodes = list_nodes([item for key, item in value.items() if key != "key_types"])
    return [value, *nodes] if "__loader__" in value else nodes


def mutate_members(members, generator):
    """Return `members` with one node of the schema replaced, or with some bytes of one array changed."""
    schema = json.loads(members[SCHEMA_NAME])
    nodes = list_nodes(schema)
    mutation = generator.choice(["value", "node", "array"])
    if mutation == "array":
        name = generator.choice([node["file"] for node in nodes if "file" in node])
        data = bytearray(members[name])
        for _ in range(3):
            data[generator.randrange(len(data))] = generator.randrange(256)
        return {**members, name: bytes(data)}
    replacement = {"__loader__": "JsonNode", "content": json.dumps(generator.choice(REPLACEMENT_VALUES))}
    if mutation == "node":
        replacement = json.loads(json.dumps(generator.choice(nodes)))
    generator.choice(nodes).update(replacement)
    return {**members, SCHEMA_NAME: json.dumps(schema)}


def import_data(data):
    return restate_model(read_skops_file(data))


@pytest.mark.slow
def test_file_is_read_without_the_libraries(tmp_path):
    pipeline = fit_pipeline()
    rows = make_mixed_table(40, seed=1, has_missing_values=True)[NUMERIC_COLUMNS + CATEGORICAL_COLUMNS]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    path = write_skops_file(pipeline, tmp_path / "model.skops")
    command = [sys.executable, "-c", PREDICTION_SCRIPT, path, tmp_path / "rows.csv"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.split() == pipeline.predict(rows).tolist()


def test_deflated_file_is_read():
    assert len(import_data(skops.io.dumps(fit_tree(), compression=zipfile.ZIP_DEFLATED)).trees) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator",
    [
        BaggingClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=2, random_state=0),
        GradientBoostingClassifier(n_estimators=2, random_state=0),
        HistGradientBoostingClassifier(max_iter=2, categorical_features=[5, 6]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_mutated_file_is_imported_or_raises_error(estimator):
    members = read_members(fit_pipeline(estimator))
    generator = random.Random(0)
    error_count = 0
    for _ in range(MUTATION_COUNT):
        try:
            import_data(write_archive(mutate_members(members, generator)))
        except Error:
            error_count += 1
    assert 0 < error_count < MUTATION_COUNT


def test_truncated_file_is_refused():
    data = skops.io.dumps(fit_tree())
    for length in range(0, len(data), 997):
        with pytest.raises(Error, match="zip archive cannot be read"):
            import_data(data[:length])


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"descr": "<f8", "shape": (10**12,)}, "size does not match its header"),
        ({"descr": "<f8", "shape": (10**12, 0)}, "size does not match its header"),
        ({"descr": "<U0", "shape": (10**8,)}, "size does not match its header"),
        ({"descr": "|O", "shape": (1,)}, "pickled objects"),
    ],
)
def test_false_array_header_is_refused(header, message):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"fortran_order": False, **header})
    members = {
        name: file.getvalue() if name.endswith(".npy") else data for name, data in read_members(fit_tree()).items()
    }
    with pytest.raises(Error, match=message):
        import_data(write_archive(members))


def test_object_array_whose_rows_are_not_lists_is_refused():
    members = read_members(np.array([["ab"]], object))
    schema = json.loads(members[SCHEMA_NAME])
    schema["content"] = schema["content"][0]["content"]
    with pytest.raises(Error, match="size does not match its header"):
        import_data(write_archive({SCHEMA_NAME: json.dumps(schema)}))


def test_archive_that_expands_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(skops_archive, "MAX_FILE_BYTES", 1_000_000)
    data = write_archive({SCHEMA_NAME: b" " * 2_000_000}, zipfile.ZIP_DEFLATED)
    with pytest.raises(Error, match="2,000,000 bytes when it is decompressed"):
        import_data(data)


@pytest.mark.parametrize("depth", [200, 100_000])
def test_deep_nesting_is_refused(depth):
    schema = '{"__loader__": "ListNode", "content": [' * depth + "]}" * depth
    with pytest.raises(Error, match="nested too deeply"):
        import_data(write_archive({SCHEMA_NAME: schema}))


def test_reference_to_an_enclosing_object_is_not_followed():
    members = read_members(fit_tree())
    schema = json.loads(members[SCHEMA_NAME])
    schema["content"]["content"]["tree_"] = {**schema, "__loader__": "CachedNode", "content": None}
    with pytest.raises(Error):
        import_data(write_archive({**members, SCHEMA_NAME: json.dumps(schema)}))


def test_live_pipeline_that_contains_itself_is_refused():
    pipeline = fit_pipeline()
    pipeline.steps[-1] = ("model", pipeline)
    with pytest.raises(Error, match="contain themselves"):
        read_estimator(pipeline)


def test_function_that_a_file_names_is_not_imported():
    members = read_members(fit_estimator(make_pipeline(FunctionTransformer(np.log1p), DecisionTreeClassifier())))
    schema = json.loads(members[SCHEMA_NAME])
    function_node = next(node for node in list_nodes(schema) if node["__class__"] == "log1p")
    function_node["__module__"] = "tabnanny"
    with pytest.raises(Error, match=r"\(FunctionTransformer\)"):
        import_data(write_archive({**members, SCHEMA_NAME: json.dumps(schema)}))
    assert "tabnanny" not in sys.modules


def test_subclass_in_a_file_is_refused_by_name():
    with pytest.raises(Error, match="CustomTree is not scikit-learn's"):
        import_data(skops.io.dumps(fit_estimator(CustomTree())))
