"""One page as pixels."""

from typing import BinaryIO

from matplotlib.image import imsave

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.raster import render_to_raster


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the first page of `request` to `stream`."""
    pixels = render_to_raster(request.scenes[0], request.setup.dpi).pixels
    imsave(stream, pixels, format="png", dpi=request.setup.dpi, metadata={"Software": "dtviewer"})
