"""Builders of the playground's models."""

from dtviewer.document.edits.playground import create_playground_document
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import Progress


def fit_document(document):
    """Return the fitted model of `document`."""
    return FitPipeline(document.prepare_frame()).fit(document.config, Progress())


def fit_sample(sample_spec, max_depth=8, **settings):
    """Return the playground's model on the sample of `sample_spec`, with `settings` changed."""
    return fit_document(create_playground_document(sample_spec, max_depth).with_settings(**settings))
