"""The dialog that asks for a column to summarise in the rules."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from dtviewer.gui.common.widgets import (
    create_combo_box,
    create_narrow_combo_box,
    set_combo_box_items,
    with_accessible_name,
)
from dtviewer.gui.dialogs.dialog_parts import create_form_layout
from dtviewer.gui.dialogs.form import FormDialog
from dtviewer.model.measures import ColumnSummary, Statistic

_DESCRIPTION = "It is measured on each rule's training rows, whether or not the model uses the column."


class SummaryForm(FormDialog):
    """Asks for a statistic and for one of `column_names`, of which there must be at least one."""

    def __init__(self, parent: QWidget, column_names: Sequence[str]) -> None:
        statistic_titles = {statistic.value: statistic.capitalize() for statistic in Statistic}
        self.statistic_box = with_accessible_name(create_combo_box(statistic_titles, Statistic.MEAN.value), "Statistic")
        self.column_box = with_accessible_name(create_narrow_combo_box(), "Column")
        set_combo_box_items(self.column_box, [(name, name) for name in column_names])
        form_layout = create_form_layout()
        form_layout.addRow("&Column", self.column_box)
        form_layout.addRow("&Statistic", self.statistic_box)
        super().__init__(parent, "Add a mean or a total", form_layout, description=_DESCRIPTION, accept_text="Add")

    def read_summary(self) -> ColumnSummary:
        """Return the chosen summary."""
        return ColumnSummary(Statistic(self.statistic_box.currentData()), self.column_box.currentData())
