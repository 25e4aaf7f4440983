"""Scenes as pixels."""

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from dtviewer.export.painter import POINTS_PER_INCH, Camera, paint_scene
from dtviewer.scene.shapes import Scene

_MAX_PIXELS = 80_000_000
_TRANSPARENT_WHITE = "#ffffff00"


class Raster:
    """A reusable RGBA buffer. Each thread needs its own."""

    def __init__(self, width: int, height: int) -> None:
        self.size = max(1, width), max(1, height)
        self._renderer = RendererAgg(*self.size, POINTS_PER_INCH)  # type: ignore[no-untyped-call]
        self.pixels: NDArray[np.uint8] = np.asarray(self._renderer.buffer_rgba())  # type: ignore[no-untyped-call]

    def clear(self, colour: str) -> None:
        """Fill the buffer with `colour`, or make it transparent if that is empty."""
        rgba = to_rgba(colour or _TRANSPARENT_WHITE)
        channels = np.array([round(255 * channel) for channel in rgba], np.uint8)
        packed_pixel = channels.view(np.uint32)[0]
        self.pixels.view(np.uint32).fill(packed_pixel)

    def paint_scene(self, scene: Scene, camera: Camera, pixel_ratio: float | None = None) -> None:
        """Paint `scene` over the buffer. See `painter.paint_scene`."""
        paint_scene(self._renderer, scene, camera, pixel_ratio)


def render_to_raster(scene: Scene, dpi: float) -> Raster:
    """Return `scene` rendered at `dpi`, or at less if it would exceed `_MAX_PIXELS`."""
    max_zoom = (_MAX_PIXELS / (scene.width * scene.height)) ** 0.5
    zoom = min(dpi / POINTS_PER_INCH, max_zoom)
    raster = Raster(round(scene.width * zoom), round(scene.height * zoom))
    raster.clear(scene.background)
    raster.paint_scene(scene, Camera(zoom))
    return raster
