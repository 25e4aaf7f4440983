"""Regenerate the welcome screen's thumbnails from the samples' default trees: python -m tests.sample_thumbnails"""

from html import escape

from dtviewer.data.options import ReadOptions
from dtviewer.document.document import DisplayOptions
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import Progress
from dtviewer.sample_datasets import list_sample_datasets
from dtviewer.scene import fonts
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.storage.opening import open_document

_WIDTH = 200
_HEIGHT = 100
_MAX_LEAF_SPACING = 44
_MAX_LEVEL_SPACING = 36
_MAX_LEAF_WIDTH = 26
_MAX_LEAF_HEIGHT = 13
_LEAF_FILL_FRACTION = 0.78  # of the spacing between leaves or levels
_SPLIT_RADIUS = 3
_ROOT_HEIGHT = 16
_ROOT_FONT_SIZE = 9
_ROOT_PADDING = 6
_FONT_WIDTH_RATIO = 1.2  # of Inter, which draws the root's label, to Carlito, which measures it
_MIN_EDGE_WIDTH = 1
_MAX_EDGE_WIDTH = 4


def build_thumbnails():
    """Return the SVG source of each sample's light and dark thumbnail, by path."""
    thumbnails = {}
    for sample in list_sample_datasets():
        document = open_document(sample.path, ReadOptions(), Progress())
        model = FitPipeline(document.prepare_frame()).fit(document.config, Progress())
        for is_dark in (False, True):
            theme = THEMES["dark" if is_dark else "light"]
            thumbnails[sample.get_thumbnail_path(is_dark=is_dark)] = _build_svg(model, theme)
    return thumbnails


def _build_svg(model, theme):
    """Return the tree of `model` with its root's label, edges as wide as their rows, and leaves in their colours."""
    tree = model.tree
    content_provider = NodeContentProvider(model, DisplayOptions(), theme)
    leaf_spacing = min(_MAX_LEAF_SPACING, _WIDTH / tree.leaf_count)
    level_spacing = min(_MAX_LEVEL_SPACING, (_HEIGHT - _ROOT_HEIGHT - 2) / tree.depth)
    leaf_width = min(_MAX_LEAF_WIDTH, _LEAF_FILL_FRACTION * leaf_spacing)
    leaf_height = min(_MAX_LEAF_HEIGHT, _LEAF_FILL_FRACTION * level_spacing)
    centres = _compute_centres(content_provider, leaf_spacing, level_spacing)
    edges = []
    nodes = []
    for node_ref, (x, y) in centres.items():
        children = content_provider.get_children(node_ref)
        content = content_provider.get_content(node_ref, is_expanded=bool(children))
        for child_ref in children:
            row_fraction = content_provider.get_weight(child_ref) / tree.get_weight(0)
            edges.append(_format_edge((x, y), centres[child_ref], row_fraction))
        if node_ref == NodeRef(0):
            nodes.append(_format_root(content.title, x, y, theme))
        elif children:
            nodes.append(
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{_SPLIT_RADIUS}" fill="{theme.card_fill}" '
                f'stroke="{theme.border}"/>'
            )
        else:
            fill = content.fill_colour or content.tint_colour
            nodes.append(_format_rect(x, y, leaf_width, leaf_height, f'fill="{fill}"'))
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}">',
        f'<g fill="none" stroke="{theme.edge}">',
        *edges,
        "</g>",
        *nodes,
        "</svg>\n",
    ]
    return "\n".join(lines)


def _compute_centres(content_provider, leaf_spacing, level_spacing):
    """Return the (x, y) of each node: leaves are evenly spaced, and a split is midway between its outer children."""
    tree = content_provider.tree
    left = (_WIDTH - (tree.leaf_count - 1) * leaf_spacing) / 2
    top = (_HEIGHT - tree.depth * level_spacing) / 2
    leaf_indices = iter(range(tree.leaf_count))
    centres = {}

    def position_subtree(node_ref, depth):
        children = content_provider.sort_siblings(content_provider.get_children(node_ref))
        child_xs = [position_subtree(child_ref, depth + 1) for child_ref in children]
        x = (child_xs[0] + child_xs[-1]) / 2 if children else left + next(leaf_indices) * leaf_spacing
        centres[node_ref] = (x, top + depth * level_spacing)
        return x

    position_subtree(NodeRef(0), 0)
    return centres


def _format_edge(start, end, row_fraction):
    start_x, start_y = start
    end_x, end_y = end
    middle_y = (start_y + end_y) / 2
    width = max(_MIN_EDGE_WIDTH, _MAX_EDGE_WIDTH * row_fraction)
    curve = f"C{start_x:.1f} {middle_y:.1f} {end_x:.1f} {middle_y:.1f} {end_x:.1f} {end_y:.1f}"
    return f'<path d="M{start_x:.1f} {start_y:.1f}{curve}" stroke-width="{width:.1f}"/>'


def _format_root(title, x, y, theme):
    text_width = _FONT_WIDTH_RATIO * fonts.measure_width(title, _ROOT_FONT_SIZE, bold=True)
    width = round(text_width) + 2 * _ROOT_PADDING
    rect = _format_rect(x, y, width, _ROOT_HEIGHT, f'fill="{theme.card_fill}" stroke="{theme.border}"')
    baseline = y + _ROOT_FONT_SIZE / 3
    return (
        f'{rect}\n<text x="{x:.1f}" y="{baseline:.1f}" text-anchor="middle" font-family="Inter" font-weight="600" '
        f'font-size="{_ROOT_FONT_SIZE}" fill="{theme.foreground}">{escape(title)}</text>'
    )


def _format_rect(centre_x, centre_y, width, height, paint_attributes):
    return (
        f'<rect x="{centre_x - width / 2:.1f}" y="{centre_y - height / 2:.1f}" width="{width:.1f}" '
        f'height="{height:.1f}" rx="4" {paint_attributes}/>'
    )


if __name__ == "__main__":
    for path, source in build_thumbnails().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(source, encoding="utf-8", newline="\n")
