"""The export formats. A new one needs an entry here and a module in `writers`. This module imports quickly."""

from typing import Literal, NamedTuple


class ExportFormat(NamedTuple):
    """A file format, with its title in the interface."""

    title: str
    content_type: Literal["page", "pages", "tree", "model"]  # the last two: the structure of one tree, or of all
    is_text: bool = False  # it can be pasted into other programs

    @property
    def has_pages(self) -> bool:
        """Whether it holds a rendering."""
        return self.content_type in ("page", "pages")


FORMATS = {
    ".png": ExportFormat("PNG image", "page"),
    ".svg": ExportFormat("SVG image", "page"),
    ".pdf": ExportFormat("PDF document", "pages"),
    ".pptx": ExportFormat("PowerPoint presentation", "pages"),
    ".tex": ExportFormat("TikZ, for LaTeX", "page", is_text=True),
    ".dot": ExportFormat("DOT, for Graphviz", "tree", is_text=True),
    ".sql": ExportFormat("SQL query", "model", is_text=True),
    ".py": ExportFormat("Python module", "model", is_text=True),
    ".pmml": ExportFormat("PMML document", "model", is_text=True),
}
MULTI_PAGE_SUFFIXES = tuple(
    suffix for suffix, export_format in FORMATS.items() if export_format.content_type == "pages"
)
# These compute the predictions of the whole model, and have no title, theme or score.
SCORING_SUFFIXES = tuple(suffix for suffix, export_format in FORMATS.items() if export_format.content_type == "model")
SINGLE_TREE_SUFFIXES = (".tex", ".dot")  # for an ensemble, these hold the displayed member
TABLE_FORMATS = {".csv": "CSV", ".xlsx": "Excel workbook"}  # the titles of those that hold the numbers of a table
