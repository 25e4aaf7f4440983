"""The command line. `parser` and `conflicts` import no large library, so that help appears at once."""

from dtviewer.cli.commands import main

__all__ = ["main"]
