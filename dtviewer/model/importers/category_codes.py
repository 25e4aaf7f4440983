"""Checking new rows for an imported model that has only the codes of some categories."""

import pandas as pd

from dtviewer.data.encoding.column import factorize_series
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.imported_model import ImportedModel


def require_category_codes(frame: pd.DataFrame, model: ImportedModel, pipeline: Pipeline) -> None:
    """Raise `Error` if `frame` has labels where `model` has only codes, as every label would count as unseen."""
    for index in model.used_column_indices:
        column = model.columns[index]
        if column.has_category_names:
            continue
        name = pipeline.get_name(column.name)
        if name not in frame:
            continue
        _, values = factorize_series(frame[name])
        numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce")
        # The labels of a pandas categorical may be numbers too.
        are_codes = numbers.notna() if column.has_category_count else numbers.isin(column.categories or ())
        if not are_codes.all():
            raise Error(
                f"The model has only codes for the categories of {quote_text(name)}. "
                "Import it with its training table, which supplies their names."
            )
