"""Which files are models, and what happens to those that cannot be imported."""

import ast
import gzip
import json
import pickle
import re
import subprocess
import sys

import joblib
import numpy as np
import pytest

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.importers import sources
from dtviewer.model.importers.sources import is_model_file, read_model_file
from dtviewer.progress import Progress
from tests.helpers.boosted_models import create_frame, create_target, fit_lightgbm, fit_xgboost

FRAME = create_frame()


@pytest.fixture(scope="module")
def estimators():
    target = create_target(FRAME, "number")
    return {
        "lightgbm": fit_lightgbm(FRAME, target, n_estimators=2),
        "xgboost": fit_xgboost(FRAME, target, n_estimators=2),
    }


@pytest.fixture(scope="module")
def model_files(estimators):
    booster = estimators["xgboost"].get_booster()
    return {
        "lightgbm": estimators["lightgbm"].booster_.model_to_string().encode(),
        "json": bytes(booster.save_raw("json")),
        "ubjson": bytes(booster.save_raw("ubj")),
    }


@pytest.mark.parametrize("name", ["model.txt", "model.model", "model.bst", "model.pkl", "model"])
def test_contents_decide_the_format(name, model_files, write_file):
    for data in model_files.values():
        path = write_file(data, name)
        assert is_model_file(path)
        assert read_model_file(path, Progress()).file_name == name


@pytest.mark.parametrize("name", ["table.txt", "table.model", "table.json", "table.xml"])
@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"tree\noak\nelm\n",
        b"tree,version\n1,v4\n",
        b"city\nRome\np0\n",
        b"x^2,y\n1,2\n",
        b"BZh9,y\n1,2\n",
        b"X\n1\n2\n",
        b'{"learner": "Ann"}',
        b"format\n<PMML>\n",
        "€,price\n1,2\n".encode("cp1252"),
        "tree\n1\n".encode("utf-16"),
        gzip.compress(b"a,b\n1,2\n", mtime=0),
    ],
    ids=range(12),
)
def test_tables_are_not_models(data, name, write_file):
    assert not is_model_file(write_file(data, name))


def test_unreadable_paths_are_not_models(tmp_path):
    for path in (tmp_path, tmp_path / "absent.pmml", tmp_path / ("x" * 5000), tmp_path / "a\0b"):
        assert not is_model_file(path)
    with pytest.raises(Error, match=r"absent\.json cannot be read"):
        dtviewer.import_model(tmp_path / "absent.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pmml_is_recognised_in_an_xml_file(encoding, write_file):
    text = '<?xml version="1.0"?>\n<!-- a tree -->\n<PMML version="4.4"></PMML>'
    assert is_model_file(write_file(text.encode(encoding), "model.xml"))


class MarkerWriter:
    """Creates the file at `path` when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("method", [*range(pickle.HIGHEST_PROTOCOL + 1), "zlib", "gzip", "bz2", "lzma", "xz"])
def test_pickle_is_never_loaded(method, tmp_path):
    marker_path = tmp_path / "marker"
    path = tmp_path / "model.dat"
    for value in (MarkerWriter(marker_path), {"model": MarkerWriter(marker_path)}, [MarkerWriter(marker_path)]):
        if isinstance(method, int):
            path.write_bytes(pickle.dumps(value, method))
        else:
            joblib.dump(value, path, compress=(method, 3))
        assert is_model_file(path)
        with pytest.raises(Error, match=r"model\.dat is a pickle"):
            dtviewer.import_model(path)
    assert not marker_path.exists()
    joblib.load(path)
    assert marker_path.exists()


def test_pickle_message_quotes_the_path_as_one_literal(write_file):
    path = write_file(pickle.dumps([]), "it's {0}'); print(1) #.pkl")
    with pytest.raises(Error) as error_info:
        dtviewer.import_model(path)
    statements = ast.parse(str(error_info.value).splitlines()[-1])
    assert [node.value for node in ast.walk(statements) if isinstance(node, ast.Constant)] == [str(path)]


def test_unreadable_formats_name_the_step_that_converts_them(estimators, write_file, tmp_path):
    booster = estimators["xgboost"].get_booster()
    booster.dump_model(tmp_path / "dump.txt")
    booster.dump_model(tmp_path / "dump.json", dump_format="json")
    lightgbm_dump = json.dumps(estimators["lightgbm"].booster_.dump_model()).encode()
    expected_steps = {
        tmp_path / "dump.txt": "dump_model.*save_model",
        tmp_path / "dump.json": "dump_model.*save_model",
        write_file(lightgbm_dump, "lightgbm.json"): "dump_model.*save_model",
        write_file(booster.save_config().encode(), "config.json"): "save_config.*save_model",
        write_file(b"binf" + bytes(136) + b"\x06" + bytes(7) + b"gbtree", "old.model"): "old binary.*save_model",
        write_file(gzip.compress(b"X\n\x00\x00\x00\x03"), "tree.bin"): "R's own.*pmml",
        write_file(b"unknown", "tree.RData"): "R's own.*pmml",
        write_file(b"\x08\x07\x12\x08skl2onnx", "onnx.bin"): "ONNX.*skops",
        write_file(b"CBM1\x10\x20\x00\x00", "catboost.bin"): "CatBoost.*pmml",
    }
    for path, expected in expected_steps.items():
        assert is_model_file(path)
        with pytest.raises(Error, match=f"^{re.escape(path.name)} .*{expected}"):
            dtviewer.import_model(path)


def test_oversized_file_is_refused(model_files, write_file, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 1000)
    with pytest.raises(Error, match="the limit for a model is 1,000"):
        dtviewer.import_model(write_file(model_files["json"], "model.json"))


@pytest.mark.parametrize("file_format", ["lightgbm", "json", "ubjson"])
def test_truncated_file_is_refused(file_format, model_files, write_file):
    data = model_files[file_format]
    for length in np.linspace(0, len(data) - 2, 60, dtype=int):
        with pytest.raises(Error, match=r"^model\.model "):
            dtviewer.import_model(write_file(data[:length], "model.model"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file_format", ["lightgbm", "json", "ubjson"])
def test_mutated_file_is_read_or_raises_error(file_format, model_files, write_file):
    data = model_files[file_format]
    generator = np.random.default_rng(0)
    number_spans = [match.span() for match in re.finditer(rb"-?\d[\d.eE-]*", data)]
    replacements = [b"-1", b"0", b"3", b"0.5", b"99999999999", b"1e999", b"1e308", b"NaN", b"", b"[]", b"null", b'"a"']
    refusal_count = 0
    for _ in range(200):
        if file_format == "ubjson":
            start = generator.integers(len(data))
            mutated = data[:start] + generator.bytes(1) + data[start + 1 :]
        else:
            start, stop = generator.choice(number_spans)
            mutated = data[:start] + generator.choice(replacements) + data[stop:]
        try:
            read_model_file(write_file(mutated, "model.model"), Progress())
        except Error:
            refusal_count += 1
    assert refusal_count > 40


def test_files_are_read_without_the_libraries(estimators, model_files, write_file):
    paths = [write_file(data, f"{name}.model") for name, data in model_files.items()]
    table_path = write_file(FRAME.head(1).to_csv(index=False).encode())
    script = """
import sys
sys.modules.update(dict.fromkeys(["lightgbm", "xgboost", "sklearn", "skops", "joblib"]))
from dtviewer.model.importers.file_formats import MODEL_SUFFIXES
assert "numpy" not in sys.modules
import dtviewer, pandas
for path in sys.argv[2:]:
    print(dtviewer.import_model(path).predict(pandas.read_csv(sys.argv[1]))[0])
"""
    result = subprocess.run([sys.executable, "-c", script, table_path, *paths], capture_output=True, text=True)
    expected = [estimators[name].predict(FRAME)[0] for name in ("lightgbm", "xgboost", "xgboost")]
    assert list(map(float, result.stdout.split())) == pytest.approx(expected), result.stderr


@pytest.mark.parametrize("file_format", ["lightgbm", "ubjson"])
def test_imported_model_is_saved_and_regrown(file_format, model_files, write_file, tmp_path):
    model = dtviewer.import_model(
        write_file(model_files[file_format], "model.model"), FRAME, create_target(FRAME, "number")
    )
    model.save(tmp_path / "project.dtree")
    assert dtviewer.load(tmp_path / "project.dtree").predict(FRAME).tolist() == model.predict(FRAME).tolist()
    assert np.corrcoef(model.regrow().predict(FRAME), model.predict(FRAME))[0, 1] > 0.7
