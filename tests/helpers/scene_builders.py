"""Builders of tree scenes and pages."""

from io import StringIO

import pandas as pd

from dtviewer.document.document import DisplayOptions
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.expansion import resolve_expanded_branches
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.tree_scene import TreeView
from tests.helpers.models import NULL_PROGRESS, create_config, fit_frame


def fit_inline_csv(text, **settings):
    """Fit the CSV `text`, in which " / " separates lines. pandas infers the column types."""
    return fit_frame(pd.read_csv(StringIO(text.replace(" / ", "\n"))), **settings)


def fit_and_evaluate(frame, **settings):
    """Return the fit result and its evaluation, with the last column of `frame` as the target."""
    pipeline = FitPipeline(frame)
    result = pipeline.fit(create_config(frame, **settings), NULL_PROGRESS)
    return result, pipeline.evaluate(result, NULL_PROGRESS)


def build_expanded_scene(result, **options):
    """Return the scene of the fully expanded tree of `result`. `options` are fields of `DisplayOptions`."""
    display_options = DisplayOptions(visible_level_count=10**6, **options)
    view = TreeView(NodeContentProvider(result, display_options, THEMES["light"]), NodeRef(0), is_horizontal=False)
    return view.build_tree_scene(resolve_expanded_branches(view, {})).scene


def build_all_pages(exportable, setup=None):
    """Return the pages of `exportable` for a multi-page format. If `setup` is None, use the default."""
    return exportable.build_pages(setup or PageSetup(), multi_page=True, progress=NULL_PROGRESS)
