"""One page as SVG. Glyphs are outlines, to look the same everywhere, under transparent text that can be selected."""

from typing import BinaryIO

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.vector import create_figure


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the first page of `request` to `stream`."""
    figure = create_figure(request.scenes[0])
    figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": "dtviewer"})
