"""The dialog that asks for the value and the cost of a row."""

import re
from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit, QWidget

from dtviewer.errors import Error
from dtviewer.formatting import format_exact_number
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    PlainTextLabel,
    create_combo_box,
    create_narrow_combo_box,
    create_row_layout,
    set_combo_box_items,
    with_accessible_name,
)
from dtviewer.gui.dialogs.dialog_parts import create_form_layout
from dtviewer.gui.dialogs.form import FormDialog
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.model.measures import Amount, Payoff, ProfitScenario
from dtviewer.text.profit_text import parse_factor

_SCENARIO_TITLES: dict[str, str] = {
    ProfitScenario.CAMPAIGN.value: "Campaign: select the likely positives",
    ProfitScenario.CREDIT.value: "Credit: reject the likely positives",
}
_HINT_TEMPLATES = {
    ProfitScenario.CAMPAIGN: ("Earned for each selected row that is {label}.", "Paid for every selected row."),
    ProfitScenario.CREDIT: (
        "Earned for each accepted row that is not {label}.",
        "Lost for each accepted row that is {label}.",
    ),
}
_DESCRIPTION = "Each amount is a constant, or a multiple of a column, such as 60% of a loan."
_FACTOR_WIDTH_CHARS = 12
_AMBIGUOUS_COMMA = re.compile(r"[1-9]\d*,\d{3}(?!\d)")  # "1,500" may be one and a half, or fifteen hundred


class _AmountFields:
    """The factor and the column of one amount, above a hint on the rows that it applies to."""

    def __init__(self, name: str, amount: Amount | None, column_names: Sequence[str]) -> None:
        self._name = name
        self.factor_edit = with_accessible_name(QLineEdit(format_exact_number(amount.factor) if amount else ""), name)
        self.factor_edit.setMaximumWidth(_FACTOR_WIDTH_CHARS * self.factor_edit.fontMetrics().averageCharWidth())
        self.column_box = with_accessible_name(create_narrow_combo_box(), f"{name} column")
        column_items = [(column_name, column_name) for column_name in column_names]
        set_combo_box_items(self.column_box, [("1 (a constant)", None), *column_items])
        if amount and amount.column in column_names:
            self.column_box.setCurrentIndex(self.column_box.findData(amount.column))
        self.hint_label = ElidedLabel(muted=True, fits_text=True)
        self.layout = create_row_layout(
            self.factor_edit, PlainTextLabel("×"), self.column_box, stretch_item=self.column_box, spacing=SPACE_S
        )

    def read_amount(self) -> Amount:
        """Return the amount. An empty factor is 1 for a column, and otherwise 0. Raises `Error` for other text."""
        column = self.column_box.currentData()
        text = self.factor_edit.text().strip()
        if not text:
            return Amount(0.0) if column is None else Amount(1.0, column)
        if _AMBIGUOUS_COMMA.search(text):
            raise Error(f"{self._name} is ambiguous. Write it without a thousands separator, or with a decimal point.")
        try:
            return Amount(parse_factor(text.replace(",", ".")), column)
        except ValueError:
            raise Error(f"{self._name} must be a number or a percentage.") from None


class PayoffForm(FormDialog):
    """Edits `payoff`, which is None if there is none yet. `positive_label` is the quoted positive class."""

    def __init__(
        self, parent: QWidget, payoff: Payoff | None, column_names: Sequence[str], positive_label: str
    ) -> None:
        self._positive_label = positive_label
        scenario = payoff.scenario if payoff else ProfitScenario.CAMPAIGN
        self.scenario_box = with_accessible_name(create_combo_box(_SCENARIO_TITLES, scenario.value), "Scenario")
        self.value_fields = _AmountFields("Value", payoff.value if payoff else None, column_names)
        self.cost_fields = _AmountFields("Cost", payoff.cost if payoff else None, column_names)
        form_layout = create_form_layout()
        form_layout.addRow("Scenario", self.scenario_box)
        for label, fields in (("Value", self.value_fields), ("Cost", self.cost_fields)):
            form_layout.addRow(label, fields.layout)
            form_layout.addRow("", fields.hint_label)
        super().__init__(parent, "Value and cost", form_layout, description=_DESCRIPTION)
        self.scenario_box.currentIndexChanged.connect(self._update_hints)
        self._update_hints()

    def read_payoff(self) -> Payoff:
        """Return the payoff in the fields. Raises `Error` if an amount is not a number, or both are 0."""
        value = self.value_fields.read_amount()
        cost = self.cost_fields.read_amount()
        if not value.factor and not cost.factor:
            raise Error("Enter a value or a cost.")
        return Payoff(ProfitScenario(self.scenario_box.currentData()), value, cost)

    def _update_hints(self) -> None:
        templates = _HINT_TEMPLATES[ProfitScenario(self.scenario_box.currentData())]
        for fields, template in zip((self.value_fields, self.cost_fields), templates, strict=True):
            fields.hint_label.setText(template.format(label=self._positive_label))
        self.fit_height()
