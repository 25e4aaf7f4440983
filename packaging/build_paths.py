"""The input and output paths of a build."""

import sys

from start import CHECKOUT

PACKAGING = CHECKOUT / "packaging"
BUILD = CHECKOUT / "build"
DIST = CHECKOUT / "dist"
APP = BUILD / "app" / ("dtviewer.app" if sys.platform == "darwin" else "dtviewer")
PROGRAM = APP / {"darwin": "Contents/MacOS/dtviewer", "win32": "dtviewer.exe"}.get(sys.platform, "dtviewer")
