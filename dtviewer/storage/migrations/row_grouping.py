"""Keeps the trees of projects that were saved before subjects and oversampled rows were scored together.

Folds select a tree's size, and bootstrap samples draw whole groups, so other groups would give another model.
"""

from dataclasses import replace

import numpy as np

from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import Progress
from dtviewer.storage.schema import DocumentRecord, TreeRecord

# This setting came with the new grouping, so every later project has it, as a default or as a choice.
_MARKER_SETTING = "selection"


def preserve_row_grouping(document: Document, record: DocumentRecord, progress: Progress) -> Document:
    """Return `document`, decoded from `record`, with copies="exact" on each earlier tree that needs it."""
    pinned_document = document.get_pinned_document()
    if pinned_document and record.pinned:
        pinned_config = _migrate_config(pinned_document, record.pinned, progress)
        document = document.pin_tree(replace(pinned_document, config=pinned_config))
    return replace(document, config=_migrate_config(document, record.tree, progress))


def _migrate_config(document: Document, record: TreeRecord, progress: Progress) -> ModelConfig:
    """Return the config of `document`, with the former rule if `record` used it and it gives other groups."""
    config = document.config
    is_recent = _MARKER_SETTING in record.defaults | record.recipe.settings or config.imported_model is not None
    if is_recent or config["copies"] != "together":
        return config
    try:
        dataset = FitPipeline(document.prepare_frame()).encode_dataset(config, progress)
    except Error:  # the project had no tree
        return config
    former_duplicates = dataset.exact_duplicates
    duplicates = dataset.duplicates
    if duplicates and former_duplicates:
        has_same_counts = duplicates.sample_count == former_duplicates.sample_count
        is_same = has_same_counts and np.array_equal(duplicates.group_ids, former_duplicates.group_ids, equal_nan=True)
    else:
        is_same = duplicates is former_duplicates
    return config if is_same and not dataset.has_confirmed_subjects else config.with_changes(copies="exact")
