"""Exporting to the format that a file's suffix selects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from dtviewer.data.source_table import SourceTable
from dtviewer.errors import Error
from dtviewer.export.formats import FORMATS, MULTI_PAGE_SUFFIXES, SINGLE_TREE_SUFFIXES, TABLE_FORMATS
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.matplotlib_settings import isolate_settings
from dtviewer.scene.pages.ensemble_slide import EnsembleSlide
from dtviewer.scene.pages.page_layout import Chart, Exportable, add_page_number
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.reveal import expand_reveal_steps
from dtviewer.scene.shapes import Scene
from dtviewer.scene.tables.segment_table import SegmentTable
from dtviewer.scene.tree.connectors import choose_connector_styles
from dtviewer.storage.atomic_write import check_not_source_file, write_atomically
from dtviewer.storage.result_export import save_result_frame

_MAX_LEAVES = 50_000


@dataclass(frozen=True)
class ExportRequest:
    """The input of a writer, which appends to `warnings` whatever its format cannot represent."""

    exportable: Exportable
    setup: PageSetup
    suffix: str
    progress: Progress
    table: SourceTable | None = None  # the training table
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def scenes(self) -> list[Scene]:
        """The pages to write."""
        return build_export_pages(self.exportable, self.setup, self.suffix, self.progress)

    @property
    def tree_slides(self) -> TreeSlides:
        """The exportable as a whole tree. Raises `Error` if it has too many leaves."""
        assert isinstance(self.exportable, TreeSlides)
        count = self.exportable.model.tree.leaf_count
        if count > _MAX_LEAVES:
            raise Error(f"This format holds up to {_MAX_LEAVES:,} leaves, and the tree has {count:,}. Prune it first.")
        return self.exportable

    @property
    def whole_model(self) -> FittedModel:
        """The exportable as a whole model. Raises `Error` if that is a single tree with too many leaves."""
        return self.exportable.model if isinstance(self.exportable, EnsembleSlide) else self.tree_slides.model

    @isolate_settings()
    def write_to_stream(self, stream: BinaryIO) -> None:
        """Write the export to `stream`, with the writer for `suffix`."""
        # Each writer's library takes a while to load, and most runs need only one.
        import_module(f"dtviewer.export.writers{self.suffix}").write(self, stream)

    def to_bytes(self) -> bytes:
        """Return the content of the exported file."""
        stream = BytesIO()
        self.write_to_stream(stream)
        return stream.getvalue()


def get_supported_suffixes(exportable: Exportable) -> Sequence[str]:
    """Return the suffixes of the formats that can hold `exportable`."""
    if exportable.needs_multiple_pages:
        return MULTI_PAGE_SUFFIXES
    if isinstance(exportable, EnsembleSlide):
        return [suffix for suffix in FORMATS if suffix not in SINGLE_TREE_SUFFIXES]
    content_types = ["page", "pages"]
    if isinstance(exportable, TreeSlides) and exportable.root == 0 and exportable.expandable_nodes is None:
        content_types += ["tree"] if exportable.model.ensemble else ["tree", "model"]
    return [suffix for suffix, export_format in FORMATS.items() if export_format.content_type in content_types]


def get_frame_builder(exportable: Exportable) -> Callable[[Progress], pd.DataFrame] | None:
    """Return the function that builds the numbers of `exportable` as a table, or None if it has no such form."""
    return exportable.build_frame if isinstance(exportable, Chart | SegmentTable) else None


def export_to_file(
    exportable: Exportable, setup: PageSetup, path: Path, progress: Progress, table: SourceTable | None = None
) -> list[str]:
    """Write `exportable` to `path` atomically, and return the writer's warnings."""
    source_path = table.path if table else None
    check_not_source_file(path, source_path)
    request = ExportRequest(
        exportable=exportable, setup=setup, suffix=path.suffix.lower(), progress=progress, table=table
    )
    suffixes = list(get_supported_suffixes(exportable))
    if build_frame := get_frame_builder(exportable):
        if request.suffix in TABLE_FORMATS:
            save_result_frame(build_frame(progress), path, table, progress)
            return []
        suffixes += TABLE_FORMATS
    if request.suffix not in suffixes:
        prefix = "This needs a file with pages, so the" if exportable.needs_multiple_pages else "The"
        suffix_list = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise Error(f"Cannot write {path.name}. {prefix} name must end in {suffix_list}.")
    with write_atomically(path) as stream:
        request.write_to_stream(stream)
    return request.warnings


def build_export_pages(exportable: Exportable, setup: PageSetup, suffix: str, progress: Progress) -> list[Scene]:
    """Return the pages exactly as they will be written in the format of `suffix`."""
    if FORMATS[suffix].is_text and isinstance(exportable, TreeSlides):  # such a figure is part of another document
        exportable = replace(exportable, allows_supporting_chart=False)
    scenes = exportable.build_pages(setup, multi_page=suffix in MULTI_PAGE_SUFFIXES, progress=progress)
    if suffix == ".pptx" or len(scenes) > 1:
        scenes = [add_page_number(scene, number, setup) for number, scene in enumerate(scenes, 1)]
    if suffix == ".pdf":  # it has no animation, so each step is a page, with the number of its slide
        return [page for scene in scenes for page in expand_reveal_steps(scene)]
    return choose_connector_styles(scenes) if suffix == ".pptx" else scenes
