"""Builders of documents from inline tables, in which " / " separates lines."""

from dtviewer.api import Model
from dtviewer.data.readers.reading import read_text
from dtviewer.document.document import Document
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import Progress
from dtviewer.storage.project import open_project, save_project


def join_lines(text):
    """Return `text` with each " / " replaced by a newline, and a final newline."""
    return text.replace(" / ", "\n") + "\n"


def read_inline_table(text):
    """Return the `SourceTable` parsed from `text`."""
    return read_text(join_lines(text))


def create_inline_document(text):
    """Return a `Document` with default settings for the table in `text`."""
    return Document.from_table(read_inline_table(text))


def fit_document(document):
    """Return the `FitResult` of `document`."""
    return FitPipeline(document.prepare_frame()).fit(document.config, Progress())


def list_notes(document):
    """Return the notes of the model fitted to `document`."""
    return Model(document).notes


def save_and_reopen(document, directory):
    """Save `document` as project.dtree in `directory`, and return the reopened document."""
    path = directory / "project.dtree"
    save_project(document, path, Progress())
    return open_project(path, Progress())
