"""Selecting the reader of a model file or of a fitted estimator. Each reader is imported on first use."""

from dataclasses import replace
from pathlib import Path

from dtviewer.errors import Error
from dtviewer.model.importers.binary_model import BinaryModel
from dtviewer.model.importers.file_formats import ModelFormat, detect_model_format
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.importers.limits import MAX_FILE_BYTES
from dtviewer.progress import Progress

# By format that is never read. `{name}` is the file's name, and `{path!r}` its path as a Python literal.
_UNREADABLE_FORMAT_MESSAGES = {
    ModelFormat.PICKLE: (
        "{name} is a pickle, which dtviewer never loads, because loading one can run any code. "
        "If you trust the file, open its model with this line of Python:\n"
        "import dtviewer, joblib; dtviewer.import_model(joblib.load({path!r})).show()"
    ),
    ModelFormat.R_DATA: (
        "{name} is in R's own format, which dtviewer cannot read. In R, save a tree or a forest with "
        'pmml::save_pmml(pmml::pmml(model), "model.pmml"), or a table with write.csv, and open that file.'
    ),
    ModelFormat.ONNX: (
        "{name} is an ONNX model, which dtviewer cannot read. Save the model that it was converted from with "
        "skops.io.dump (scikit-learn) or save_model (LightGBM and XGBoost), and open that file."
    ),
    ModelFormat.CATBOOST: (
        "{name} is a CatBoost model, which dtviewer cannot read. Save it with "
        'model.save_model("model.pmml", format="pmml"), and open that file.'
    ),
    ModelFormat.XGBOOST_BINARY: (
        "{name} is in XGBoost's old binary format, which dtviewer cannot read. Convert it in XGBoost 1.0 to 3.0 "
        'with xgboost.Booster(model_file={path!r}).save_model("model.json"), and open that file.'
    ),
    ModelFormat.XGBOOST_DUMP: (
        "{name} was written by XGBoost's dump_model, which omits the objective and the base score. "
        'Save the model with save_model("model.json"), and open that file.'
    ),
    ModelFormat.LIGHTGBM_DUMP: (
        "{name} was written by LightGBM's dump_model, whose format dtviewer cannot read. "
        'Save the booster with save_model("model.txt"), and open that file.'
    ),
}


def is_model_file(path: Path) -> bool:
    """Return whether the file at `path` is to be read as a model, and not as a table."""
    try:
        return path.is_file() and detect_model_format(path) is not None  # a pipe can be read only once
    except (OSError, ValueError):
        return False


def read_model_file(path: Path, progress: Progress) -> ImportedModel:
    """Return the validated model in the file at `path`. Raise `Error` if it cannot be imported."""
    progress.report(f"Reading {path.name}")
    try:
        model_format = _detect_readable_format(path)
        data = _read_bytes(path)
    except OSError as error:
        raise Error(f"{path.name} cannot be read: {error.strerror}.") from error
    progress.check_cancelled()
    try:
        model = _parse_model(data, model_format)
    except Error as error:
        raise Error(f"{path.name} cannot be imported. {error}") from error
    return replace(model, file_name=path.name)


def read_model_object(estimator: object) -> ImportedModel:
    """Return the validated model of the fitted `estimator`. Raise `Error` if it cannot be imported."""
    from dtviewer.model.importers.restating import restate_model

    return restate_model(_read_estimator(estimator))


def _detect_readable_format(path: Path) -> ModelFormat:
    """Return the format of the file at `path`. Raise `Error` if it is not one that can be imported."""
    model_format = detect_model_format(path)
    if model_format is None:
        raise Error(f"{path.name} is not a model file of LightGBM or XGBoost, a skops file or a PMML file.")
    if model_format in _UNREADABLE_FORMAT_MESSAGES:
        raise Error(_UNREADABLE_FORMAT_MESSAGES[model_format].format(name=path.name, path=str(path)))
    return model_format


def _read_bytes(path: Path) -> bytes:
    byte_count = path.stat().st_size
    if byte_count > MAX_FILE_BYTES:
        raise Error(f"{path.name} has {byte_count:,} bytes, and the limit for a model is {MAX_FILE_BYTES:,}.")
    with path.open("rb") as file:
        return file.read(byte_count)


def _parse_model(data: bytes, model_format: ModelFormat) -> ImportedModel:
    from dtviewer.model.importers.restating import restate_model

    if model_format is ModelFormat.PMML:
        from dtviewer.model.importers.pmml.reader import read_pmml
        from dtviewer.model.importers.validation import validate_model

        return validate_model(read_pmml(data))
    if model_format is ModelFormat.SKOPS:
        from dtviewer.model.importers.scikit_learn.skops_file import read_skops_file

        return restate_model(read_skops_file(data))
    if model_format is ModelFormat.LIGHTGBM_TEXT:
        from dtviewer.model.importers.lightgbm.reader import read_lightgbm_file

        return restate_model(read_lightgbm_file(data))
    from dtviewer.model.importers.xgboost.reader import read_xgboost_file

    return restate_model(read_xgboost_file(data, is_ubjson=model_format is ModelFormat.XGBOOST_UBJSON))


def _read_estimator(estimator: object) -> BinaryModel:
    packages = {base.__module__.partition(".")[0] for base in type(estimator).__mro__}
    if "lightgbm" in packages:
        from dtviewer.model.importers.lightgbm.reader import read_lightgbm_estimator

        return read_lightgbm_estimator(estimator)
    if "xgboost" in packages:
        from dtviewer.model.importers.xgboost.reader import read_xgboost_estimator

        return read_xgboost_estimator(estimator)
    from dtviewer.model.importers.scikit_learn.estimators import read_estimator

    return read_estimator(estimator)
