"""Where dtviewer finds its own files and keeps the user's."""

import os
from pathlib import Path

import platformdirs

_PACKAGE_DIRECTORY = Path(__file__).parent
# A wheel carries the resources inside the package; a checkout has them beside it.
RESOURCES_DIRECTORY = _PACKAGE_DIRECTORY / "resources"
if not RESOURCES_DIRECTORY.is_dir():
    RESOURCES_DIRECTORY = _PACKAGE_DIRECTORY.parent / "resources"
DOCS_DIRECTORY = RESOURCES_DIRECTORY.parent / "docs"


def get_cache_directory() -> Path:
    """Return the directory for compiled code, which can be regenerated."""
    return Path(os.environ.get("DTVIEWER_CACHE") or platformdirs.user_cache_dir("dtviewer", appauthor=False))


def get_state_directory() -> Path:
    """Return the directory for preferences, the log and unsaved work."""
    return Path(os.environ.get("DTVIEWER_STATE") or platformdirs.user_state_dir("dtviewer", appauthor=False))
