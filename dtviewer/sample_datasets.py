"""The tables that come with the app."""

import os
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from dtviewer.directories import RESOURCES_DIRECTORY


@dataclass(frozen=True)
class SampleDataset:
    """A bundled table and its metadata."""

    title: str
    description: str
    credit: str
    path: Path
    categories: list[str] = field(default_factory=list)  # columns of numbers that the lesson treats as categories
    settings: dict[str, Any] = field(default_factory=dict)  # where the textbook's method differs from the defaults
    node_details: list[str] | None = None  # `DisplayOptions.details`; None keeps the default

    def get_thumbnail_path(self, *, is_dark: bool) -> Path:
        """Return the SVG file that shows the dataset's default tree, in the dark or the light theme."""
        theme_name = "dark" if is_dark else "light"
        return RESOURCES_DIRECTORY / "thumbnails" / f"{self.path.stem}-{theme_name}.svg"


@cache
def list_sample_datasets() -> tuple[SampleDataset, ...]:
    """Return the datasets that `samples.toml` lists."""
    samples_directory = RESOURCES_DIRECTORY / "samples"
    entries = tomllib.loads((samples_directory / "samples.toml").read_text(encoding="utf-8"))["sample"]
    datasets = []
    for entry in entries:
        dataset = SampleDataset(**entry)
        datasets.append(replace(dataset, path=samples_directory / entry["path"]))
    return tuple(datasets)


def find_sample_dataset(path: Path) -> SampleDataset | None:
    """Return the sample dataset stored at `path`, or None if there is none."""
    for sample in list_sample_datasets():
        if os.path.realpath(sample.path) == os.path.realpath(path):
            return sample
    return None
