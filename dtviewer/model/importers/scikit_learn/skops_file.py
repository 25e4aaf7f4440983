"""Reading the model in a skops file."""

from dtviewer.model.importers.binary_model import BinaryModel
from dtviewer.model.importers.scikit_learn.estimators import read_estimator
from dtviewer.model.importers.scikit_learn.skops_archive import decode_archive


def read_skops_file(data: bytes) -> BinaryModel:
    """Return the model in the skops file whose contents are `data`. Raise `Error` if it cannot be imported."""
    return read_estimator(decode_archive(data))
