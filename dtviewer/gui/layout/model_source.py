"""The text that says where an imported model came from."""

from dtviewer.formatting import format_count
from dtviewer.model.importers.imported_model import ImportedModel


def format_model_source(model: ImportedModel) -> str:
    """Return the program, the estimator and the number of trees of `model`, on one line."""
    parts = [model.program, model.estimator, format_count(len(model.trees), "tree")]
    return " · ".join(filter(None, parts))


def describe_model_source(model: ImportedModel) -> str:
    """Return a sentence with the program, the estimator, the number of trees and the file of `model`."""
    tree_count_text = format_count(len(model.trees), "tree")
    origin = f", and imported from {model.file_name}" if model.file_name else ""
    return f"This {model.estimator or 'model'} of {tree_count_text} was fitted by {model.program}{origin}."
