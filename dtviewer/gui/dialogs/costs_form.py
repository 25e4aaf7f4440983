"""The dialog that asks for the misclassification cost of each class."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from dtviewer.data.encoding.column import Column
from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.formatting import elide_middle, format_exact_number, quote_text
from dtviewer.gui.common.widgets import PlainTextLabel, create_scroll_area, with_accessible_name, wrap_layout
from dtviewer.gui.dialogs.dialog_parts import create_form_layout
from dtviewer.gui.dialogs.form import DocumentChange, FormDialog

_MAX_LISTED_CLASSES = 100
_DESCRIPTION = "Enter the cost of misclassifying one row of each class. A row with a cost of 5 counts five times."


class CostsForm(FormDialog):
    """Edits `costs` for the classes of `target`. The default cost is 1, and an unlisted class keeps its cost."""

    def __init__(self, parent: QWidget, target: Column, costs: Mapping[str, float]) -> None:
        self.cost_edits: dict[str, QLineEdit] = {}
        self._initial_costs = {label: cost for label, cost in costs.items() if label in target.labels}
        form_layout = create_form_layout()
        for label, display_label in zip(target.labels[:_MAX_LISTED_CLASSES], target.display_labels, strict=False):
            cost_edit = QLineEdit(format_exact_number(costs.get(label, 1)))
            self.cost_edits[label] = with_accessible_name(cost_edit, display_label)
            name_label = PlainTextLabel(elide_middle(display_label))
            name_label.setWordWrap(False)
            form_layout.addRow(name_label, cost_edit)
        scroll_area = create_scroll_area(wrap_layout(form_layout))
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        super().__init__(
            parent, "Misclassification costs", scroll_area, stretch_item=scroll_area, description=_DESCRIPTION
        )

    def build_change(self) -> DocumentChange:
        """Return the change that sets the costs. Raises `Error` if one is not a number."""
        costs = dict(self._initial_costs)
        for label, cost_edit in self.cost_edits.items():
            cost_text = cost_edit.text().replace(",", ".").strip()
            try:
                costs[label] = float(cost_text) if cost_text else 1.0
            except ValueError:
                raise Error(f"The cost of {quote_text(label)} must be a number.") from None
        return partial(Document.with_settings, costs=costs)
