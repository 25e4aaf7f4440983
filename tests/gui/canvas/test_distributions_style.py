"""The node style with distributions, in the window."""

from dtviewer.scene.tree.node_content import NodeRef
from dtviewer.storage.project import open_project, save_project
from tests.helpers.models import NULL_PROGRESS


def get_root_inset(app):
    return app.canvas.tree_scene.nodes[NodeRef(0)].content.inset


def test_style_command_can_be_undone(app):
    app.open_sample("penguins")
    app.trigger_command("style distributions")
    assert get_root_inset(app) is not None
    app.trigger_command("undo")
    assert get_root_inset(app) is None


def test_style_is_saved(app, tmp_path):
    app.open_sample("penguins")
    app.trigger_command("style distributions")
    path = tmp_path / "penguins.dtree"
    save_project(app.session.document, path, NULL_PROGRESS)
    assert open_project(path, NULL_PROGRESS).display_options.style == "distributions"
