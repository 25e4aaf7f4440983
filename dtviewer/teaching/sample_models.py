"""Models of the sample datasets, for slides that need a textbook's table."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from dtviewer.data.options import ReadOptions
from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.document.document import Document
from dtviewer.export.context import ExportContext
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import Progress
from dtviewer.storage.opening import open_document


def fit_sample(name: str, progress: Progress, settings: Mapping[str, Any] | None = None) -> ExportContext:
    """Fit the sample whose file has the stem `name`, with `settings` in place of its own."""
    document = _load_sample(name).with_settings(**settings or {})
    fit_pipeline = FitPipeline(document.prepare_frame())
    return ExportContext(fit_pipeline, fit_pipeline.fit(document.config, progress), document.display_options)


@cache
def _load_sample(name: str) -> Document:
    return open_document(RESOURCES_DIRECTORY / "samples" / f"{name}.csv", ReadOptions(), Progress())
