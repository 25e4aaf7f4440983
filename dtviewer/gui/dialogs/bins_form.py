"""The dialog that asks for the thresholds at which to bin a numeric column."""

import re
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QSpinBox, QTreeWidget, QTreeWidgetItem, QWidget

from dtviewer.data.cells import format_cell
from dtviewer.data.encoding.column import Floats
from dtviewer.data.transforms import MAX_BINS, Transform, compute_quantile_thresholds
from dtviewer.document.document import Document
from dtviewer.document.edits.filters import parse_column_value
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.errors import Error
from dtviewer.formatting import elide_middle, format_duration
from dtviewer.gui.common.widgets import with_accessible_name
from dtviewer.gui.dialogs.dialog_parts import create_form_layout
from dtviewer.gui.dialogs.form import DocumentChange, FormDialog

_DEFAULT_BIN_COUNT = 3
_DESCRIPTION = (
    "Choose a number of bins, or type thresholds separated by spaces. A value equal to a threshold is in the lower bin."
)
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
# Whitespace or a semicolon. A comma separates only before whitespace or at the end, as it may be a decimal mark.
_THRESHOLD_SEPARATOR_PATTERN = r",?(?:\s+|$)|;"


class BinsForm(FormDialog):
    """Asks for a number of quantile bins or for explicit thresholds, and previews the count of `values` per bin."""

    def __init__(self, parent: QWidget, document: Document, column_name: str, values: Floats) -> None:
        self._document = document
        self._column_name = column_name
        self._non_missing_values = values[~np.isnan(values)]
        self.bin_count_spin_box = QSpinBox(minimum=2, maximum=MAX_BINS)
        self.thresholds_edit = QLineEdit()
        self.preview_list = with_accessible_name(QTreeWidget(), "Bins")
        self.preview_list.setRootIsDecorated(False)
        self.preview_list.setHeaderLabels(["Bin", "Rows"])
        self.preview_list.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.preview_list.headerItem().setTextAlignment(1, _ALIGN_RIGHT)
        self.preview_list.header().setStretchLastSection(False)
        self.preview_list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        form_layout = create_form_layout()
        form_layout.addRow("&Quantile bins", self.bin_count_spin_box)
        form_layout.addRow("&Thresholds", self.thresholds_edit)
        super().__init__(
            parent,
            f"Bin {elide_middle(column_name, 60)}",
            form_layout,
            self.preview_list,
            stretch_item=self.preview_list,
            description=_DESCRIPTION,
        )

        transform = document.config.transforms.get(column_name)
        thresholds = transform.thresholds if transform else ()
        bin_count = len(thresholds) + 1 if thresholds else _DEFAULT_BIN_COUNT
        self.bin_count_spin_box.setValue(bin_count)
        self.bin_count_spin_box.valueChanged.connect(self._show_quantile_thresholds)
        self.thresholds_edit.textChanged.connect(self._update_preview)
        if thresholds:
            self._show_thresholds(thresholds)
        else:
            self._show_quantile_thresholds()

    def build_change(self) -> DocumentChange:
        """Return the change that bins the column. Raises `Error` if the thresholds are invalid."""
        return partial(apply_transform, name=self._column_name, transform=self._parse_transform())

    def _parse_transform(self) -> Transform:
        """Return the binning for the typed thresholds, sorted and deduplicated."""
        texts = re.split(_THRESHOLD_SEPARATOR_PATTERN, self.thresholds_edit.text())
        thresholds = {parse_column_value(self._document, self._column_name, text) for text in texts if text}
        return Transform("bins", tuple(sorted(thresholds)))

    def _show_quantile_thresholds(self) -> None:
        try:
            self._show_thresholds(
                compute_quantile_thresholds(self._non_missing_values, self.bin_count_spin_box.value())
            )
        except Error as error:
            self.show_error(error)

    def _show_thresholds(self, thresholds: tuple[float, ...]) -> None:
        """Put `thresholds` in the editor, with the column's decimal mark."""
        decimal_mark = self._document.get_format(self._column_name).decimal or "."
        texts = [self._format_threshold(threshold).replace(".", decimal_mark) for threshold in thresholds]
        self.thresholds_edit.setText("  ".join(texts))

    def _format_threshold(self, threshold: float) -> str:
        """Return `threshold` as the user would type it. A duration whose text has a space stays in seconds."""
        column_id = self._document.pipeline.get_id(self._column_name)
        duration_text = format_duration(threshold)
        if self._document.table_state.get_input_type(column_id).is_duration and " " not in duration_text:
            return duration_text
        return format_cell(threshold)

    def _update_preview(self) -> None:
        """List each bin with its row count, or show why the thresholds are invalid."""
        self.preview_list.clear()
        self.clear_error()
        try:
            transform = self._parse_transform()
        except Error as error:
            self.show_error(error)
            return
        bin_indices = transform.apply(self._non_missing_values).astype(int)
        row_counts = np.bincount(bin_indices, minlength=len(transform.labels))
        for label, row_count in zip(transform.format_labels(self._format_threshold), row_counts.tolist(), strict=True):
            item = QTreeWidgetItem(self.preview_list, [label, f"{row_count:,}"])
            item.setTextAlignment(1, _ALIGN_RIGHT)
