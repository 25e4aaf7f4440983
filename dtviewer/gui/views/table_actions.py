"""The menu items that copy and save the numbers of a panel's figure."""

from functools import partial

from dtviewer.gui.views.panel import CopyAction, Panel


def list_table_actions(panel: Panel) -> list[CopyAction]:
    """Return the items for `panel`, whose figure must have a table of numbers."""

    def copy_table() -> None:
        panel.exporter.copy_figure_table(panel.create_figure_factory, panel.selection.decimals, "the table")

    return [CopyAction("Copy as a &table", copy_table), *list_save_actions(panel)]


def list_save_actions(panel: Panel) -> list[CopyAction]:
    """Return the items that save the numbers of the figure of `panel` in a file."""
    save_table = partial(panel.exporter.save_figure_table, panel.create_figure_factory, panel.title)
    return [
        CopyAction("Save as &CSV…", partial(save_table, ".csv")),
        CopyAction("Save as an Excel &workbook…", partial(save_table, ".xlsx")),
    ]
