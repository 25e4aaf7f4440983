"""A tree's legend as a Graphviz node."""

from html import escape

from dtviewer.scene.legend import ScaleEntry, list_round_notes, list_tree_legend_entries
from dtviewer.scene.tree.node_content import NodeContentProvider

_MAX_ENTRY_COUNT = 16
_SWATCH_POINTS = 12
_SCALE_STEP_POINTS = 4


def format_legend_node(content_provider: NodeContentProvider) -> str:
    """Return the statement that puts the legend below the tree, as a table of one row."""
    cells = []
    entries = list_tree_legend_entries(content_provider)[:_MAX_ENTRY_COUNT]
    entries += [(note, "") for note in list_round_notes(content_provider)]
    for entry in entries:
        if isinstance(entry, ScaleEntry):
            low_label, high_label = entry.endpoint_labels
            _, colours = entry.sample_colours()
            cells.append(_format_text_cell(low_label))
            cells += [_format_colour_cell(colour, _SCALE_STEP_POINTS) for colour in colours]
            overall_text = f" ({entry.overall_label})" if entry.is_overall_known else ""
            cells.append(_format_text_cell(high_label + overall_text))
            continue
        name, colour = entry
        if colour:
            cells.append(_format_colour_cell(colour, _SWATCH_POINTS))
        cells.append(_format_text_cell(name))
    table = f'<table border="0" cellspacing="0" cellpadding="0"><tr>{"".join(cells)}</tr></table>'
    colour = content_provider.theme.foreground
    return f'  {{rank=sink; legend [shape=plaintext, fontcolor="{colour}", label=<{table}>];}}'


def _format_text_cell(text: str) -> str:
    # Graphviz parses the label as XML, which has no control characters, and then reads a backslash as an escape.
    printable_text = "".join(character if character.isprintable() else " " for character in text)
    escaped_text = escape(printable_text).replace("\\", "\\\\")
    return f'<td cellpadding="4">{escaped_text}</td>'


def _format_colour_cell(colour: str, width: int) -> str:
    return f'<td bgcolor="{colour}" width="{width}" height="{_SWATCH_POINTS}" fixedsize="true"></td>'
