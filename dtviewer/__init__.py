"""Explore decision trees. The public names load on first use, so that the window can open before pandas does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtviewer.errors import Error

if TYPE_CHECKING:
    from dtviewer.api import Model, fit, import_model, load, read_table, scores

__all__ = ["Error", "Model", "fit", "import_model", "load", "read_table", "scores"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Import the public `name` from `dtviewer.api`, or the package `estimators`, on first use."""
    if name == "estimators":
        return import_module("dtviewer.estimators")
    if name in __all__:
        return getattr(import_module("dtviewer.api"), name)
    raise AttributeError(f"module 'dtviewer' has no attribute {name!r}")
