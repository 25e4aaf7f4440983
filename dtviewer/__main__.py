"""The entry point for `python -m dtviewer`."""

import sys

from dtviewer.cli import main

sys.exit(main())
