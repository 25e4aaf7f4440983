"""Edits that exchange a document's current model with its pinned one."""

from dataclasses import replace

from dtviewer.document.document import Document


def is_current_model_pinned(document: Document) -> bool:
    """Return whether `document` has a pinned tree with the same inputs as its current model."""
    return document.pinned == document.pin_tree(document).pinned


def restore_pinned_model(document: Document) -> Document:
    """Return `document` with the configuration and cell edits of its pinned tree, which stays pinned.

    Display names belong to the table, so they are kept.
    """
    pinned = document.pinned
    assert pinned, "document.pinned is None"
    config = replace(pinned.config, display_names=document.config.display_names)
    restored = replace(document, config=config, edits=pinned.edits)
    restored = restored.with_display_options(member_index=pinned.member_index)
    if config.target == document.config.target:
        return restored
    restored = replace(restored, auto_retyped_columns=frozenset())
    return restored.with_display_options(visible_branch_counts={}, focus=(), title=None, caption=None)


def swap_pinned_model(document: Document) -> Document:
    """Return `document` with its pinned model current, and its current model pinned."""
    return restore_pinned_model(document).pin_tree(document)
