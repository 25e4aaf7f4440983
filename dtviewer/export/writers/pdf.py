"""Pages with their fonts embedded."""

import logging
from collections.abc import Sequence
from typing import BinaryIO

from matplotlib.backends.backend_pdf import PdfPages

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.vector import create_figure
from dtviewer.progress import Progress
from dtviewer.scene.matplotlib_settings import isolate_settings
from dtviewer.scene.shapes import Scene

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it logs warnings about the timestamps in fonts


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the pages of `request` to `stream`."""
    write_pages(request.scenes, stream, request.progress)


@isolate_settings()
def write_pages(scenes: Sequence[Scene], stream: BinaryIO, progress: Progress) -> None:
    """Write a PDF document with one page per scene to `stream`."""
    with PdfPages(stream, metadata={"Creator": "dtviewer"}) as pdf:
        for index, scene in enumerate(scenes):
            progress.report("Exporting", index / len(scenes))
            pdf.savefig(create_figure(scene))
