"""The public module-level functions. `docs/commands.md` describes them."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from dtviewer.api.arguments import (
    ComputedColumns,
    PathLike,
    Recodings,
    build_document,
    check_known_names,
    warn_if_binary_regression,
)
from dtviewer.api.forced_splits import ForcedSplits
from dtviewer.api.model import Model
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.frame_attributes import encode_codebook_attributes, encode_step_attributes
from dtviewer.data.preprocessing.initial_steps import prepare_initial_frame
from dtviewer.data.readers.reading import read_file
from dtviewer.document.document import Document
from dtviewer.model.config import resolve_config
from dtviewer.model.criteria import CRITERIA, list_score_names
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_scores import compute_scores_for_rows
from dtviewer.progress import Progress
from dtviewer.sample_datasets import find_sample_dataset
from dtviewer.storage.opening import open_document
from dtviewer.storage.project import is_project, open_project


def read_table(path: PathLike, **options: Any) -> pd.DataFrame:
    """Return the file at `path` as a typed frame, as the window reads it."""
    check_known_names(options, ReadOptions.__dataclass_fields__, "reading option")
    if is_project(Path(path)) or find_sample_dataset(Path(path)):
        document = open_document(Path(path), ReadOptions(**options), Progress())
        frame = document.prepare_frame()
        frame.attrs.update(encode_step_attributes(document.pipeline))
        frame.attrs.update(encode_codebook_attributes(document.table, document.pipeline))
        units = {name: names.unit for name, names in document.config.display_names.items() if names.unit}
    else:  # no roles need to be inferred
        table = read_file(Path(path), ReadOptions(**options))
        frame = prepare_initial_frame(table)
        units = dict(table.units)
    if units:
        frame.attrs["units"] = units
    return frame


def scores(
    frame: pd.DataFrame,
    target: str,
    *,
    ignore: Iterable[str] | None = None,
    compute: ComputedColumns | None = None,
    recode: Recodings | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return every attribute's scores at the root, with a branch per value unless `algorithm` says otherwise."""
    return compute_score_table(build_document(frame, target, ignore, settings, compute=compute, recode=recode))


def fit(
    frame: pd.DataFrame,
    target: str,
    *,
    ignore: Iterable[str] | None = None,
    force: ForcedSplits | None = None,
    compute: ComputedColumns | None = None,
    recode: Recodings | None = None,
    **settings: Any,
) -> Model:
    """Fit a tree or an ensemble that predicts the column `target` of `frame`."""
    document = build_document(frame, target, ignore, settings, compute=compute, recode=recode)
    warn_if_binary_regression(document)
    model = Model.from_document(document, force)
    threshold = settings.get("decision_threshold")
    # This refuses a threshold without a positive class, which a project only warns of.
    return model if threshold is None else model.with_decision_threshold(threshold)


def load(path: PathLike) -> Model:
    """Return the model in the project file at `path`."""
    return Model.from_document(open_project(Path(path), Progress()))


def compute_score_table(document: Document) -> pd.DataFrame:
    """Return the split scores at the root of `document`, with one row per attribute."""
    config = document.config.with_changes(
        algorithm=document.config["algorithm"] or "id3", ensemble=None, selection="raw"
    )
    progress = Progress()
    dataset = FitPipeline(document.prepare_frame()).encode_dataset(config, progress)
    resolved_config = resolve_config(config, dataset)
    candidates = compute_scores_for_rows(
        dataset, resolved_config, dataset.weights, dataset.weights, progress
    ).candidates
    scores_by_title = {}
    for name in list_score_names(resolved_config.criterion):
        title = CRITERIA[name].score_column if name in CRITERIA else name
        scores_by_title[title] = [candidate.get_score(name) for candidate in candidates]
    if resolved_config.learner.uses_significance_test:
        tests = [candidate.test for candidate in candidates]
        scores_by_title["statistic"] = [test.statistic if test else math.nan for test in tests]
        scores_by_title["df"] = [test.degrees if test else math.nan for test in tests]
        scores_by_title["p_value"] = [math.exp(test.log_adjusted_p) if test else math.nan for test in tests]
    attribute_names = [candidate.column.name for candidate in candidates]
    return pd.DataFrame(scores_by_title, pd.Index(attribute_names, name="attribute"))
