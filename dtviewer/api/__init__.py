"""The public Python names. `docs/commands.md` describes them."""

from dtviewer.api.functions import fit, load, read_table, scores
from dtviewer.api.model import Model
from dtviewer.api.model_import import import_model

__all__ = ["Model", "fit", "import_model", "load", "read_table", "scores"]
