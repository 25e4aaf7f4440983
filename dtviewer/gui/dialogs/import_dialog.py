"""The import dialog: the read options, with a live preview."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QTableView, QWidget

from dtviewer.data.inference.century import parse_first_year
from dtviewer.data.options import BINARY_FORMATS, PARQUET_SUFFIX, ReadOptions
from dtviewer.data.preprocessing.initial_steps import prepare_initial_frame
from dtviewer.data.readers.reading import read_preview
from dtviewer.data.source_table import SourceTable
from dtviewer.errors import Error
from dtviewer.gui.common.card import Card
from dtviewer.gui.common.frame_model import DataFrameModel
from dtviewer.gui.common.jobs import JobKind, JobRunner
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    create_column_layout,
    create_row_layout,
    format_tooltip,
    set_initial_size,
)
from dtviewer.gui.dialogs.dialog_parts import MessageRow, create_dialog_layout, create_form_layout, create_heading
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XL
from dtviewer.gui.style.style_sheet import set_frameless

_AUTOMATIC_LABEL = "Automatic"
_MAX_VISIBLE_NOTES = 3
_MAX_FITTED_COLUMNS = 200
_MIN_COLUMN_WIDTH_LINES = 6
_MAX_COLUMN_WIDTH_LINES = 16
# For each field of ReadOptions: its label, and its preset values by their text.
_OPTION_PRESETS: dict[str, tuple[str, dict[str, str]]] = {
    "sheet": ("Sheet", {}),
    "delimiter": ("Delimiter", {"Comma": ",", "Semicolon": ";", "Tab": "tab", "Pipe": "|", "Space": " "}),
    "encoding": (
        "Encoding",
        {name: name for name in ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac_roman", "shift_jis", "gb18030")},
    ),
    "header_row": ("Header row", {"None": "0", **{str(row): str(row) for row in range(1, 11)}}),
    "decimal": ("Decimal separator", {"Point: 1,234.5": ".", "Comma: 1.234,5": ","}),
    "date_order": ("Date order", {"Day, month, year": "dmy", "Month, day, year": "mdy", "Year, month, day": "ymd"}),
    "first_year": ("Two-digit years from", {year: year for year in ("1900", "1930", "1940", "1969", "2000")}),
    "missing": ("Missing values", {"Empty cells only": "blank"}),
    "footer": ("Totals and notes", {"Skip": "skip", "Keep": "keep"}),
}


class ImportDialog(QDialog):
    """Edits the `options` for reading `source`, which is a file or pasted text, and previews its first rows."""

    def __init__(self, parent: QWidget, jobs: JobRunner, source: Path | str, options: ReadOptions) -> None:
        super().__init__(parent)
        title = f"Import {source.name}" if isinstance(source, Path) else "Import pasted cells"
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        set_initial_size(self, 980, 540)
        self._jobs = jobs
        self._source = source
        self._form_layout = create_form_layout()
        self.combo_boxes: dict[str, QComboBox] = {}
        for name, (label, presets) in _OPTION_PRESETS.items():
            combo_box = _create_option_combo_box(name, presets, getattr(options, name))
            self.combo_boxes[name] = combo_box
            combo_box.currentTextChanged.connect(self._start_preview)
            self._form_layout.addRow(label, combo_box)
        self._form_layout.setRowVisible(self.combo_boxes["sheet"], options.sheet is not None)
        self._unused_options = _list_unused_options(source)
        for name in self._unused_options:
            self._form_layout.setRowVisible(self.combo_boxes[name], False)

        self.message_label = PlainTextLabel(muted=True)
        self._error_row = MessageRow(is_error=True)
        self.error_label = self._error_row.label
        self.preview_model = DataFrameModel(self, show_column_types=True)
        table_view = QTableView(wordWrap=False)
        table_view.setTabKeyNavigation(False)
        self._column_header = table_view.horizontalHeader()
        self._column_header.setDefaultSectionSize(_MIN_COLUMN_WIDTH_LINES * self.fontMetrics().height())
        set_frameless(table_view)
        self._column_header.setHighlightSections(False)
        table_view.verticalHeader().setHighlightSections(False)
        table_view.setModel(self.preview_model)
        table_view.setAccessibleName("Preview")
        self.button_box = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel
        )
        self.button_box.accepted.connect(self.accept)
        self.button_box.rejected.connect(self.reject)
        self.finished.connect(lambda: jobs.cancel_jobs(JobKind.PREVIEW_IMPORT))
        preview_card = Card(table_view)
        preview_layout = create_column_layout(
            preview_card, self.message_label, self._error_row, stretch_item=preview_card, spacing=SPACE_S
        )
        body_layout = create_row_layout(
            self._form_layout, preview_layout, stretch_item=preview_layout, spacing=SPACE_XL
        )
        self.setLayout(
            create_dialog_layout(create_heading(title), body_layout, footer=self.button_box, stretch_item=body_layout)
        )
        self._start_preview()

    @property
    def options(self) -> ReadOptions:
        """The chosen options. Raises `Error` if the text typed for `first_year` is not a valid year."""
        values = {}
        for name, combo_box in self.combo_boxes.items():
            item_index = combo_box.findText(combo_box.currentText())
            if item_index >= 0:
                values[name] = combo_box.itemData(item_index)
            else:
                values[name] = combo_box.currentText() or None
        header_row_text = values.pop("header_row")
        header_row = int(header_row_text) if header_row_text and header_row_text.isdecimal() else None
        year_text = values.pop("first_year")
        first_year = parse_first_year(year_text) if year_text else None
        return ReadOptions(header_row=header_row, first_year=first_year, **values)

    def _start_preview(self) -> None:
        """Start reading the first rows, or show why the options are invalid and disable Open."""
        open_button = self.button_box.button(QDialogButtonBox.StandardButton.Open)
        try:
            options = self.options
        except Error as error:
            self._jobs.cancel_jobs(JobKind.PREVIEW_IMPORT)
            open_button.setEnabled(False)
            self._show_error(error)
            return
        open_button.setEnabled(True)
        source = self._source
        self._jobs.start_job(
            JobKind.PREVIEW_IMPORT,
            "",
            lambda _: read_preview(source, options),
            self._show_preview,
            on_error=self._show_error,
        )

    def _show_preview(self, table: SourceTable) -> None:
        """Show the rows and import notes of `table`, and the options that apply to its file type."""
        self.preview_model.set_frame(prepare_initial_frame(table))
        self._fit_columns()
        notes_text = " ".join(note.text for note in table.import_notes[:_MAX_VISIBLE_NOTES])
        self.message_label.setText(notes_text or "The first rows, as they will be read.")
        self._error_row.set_text("")
        sheet_combo_box = self.combo_boxes["sheet"]
        for sheet_name in table.sheet_names:
            if sheet_combo_box.findData(sheet_name) < 0:
                sheet_combo_box.addItem(sheet_name, sheet_name)
        is_workbook = bool(table.sheet_names)
        self._form_layout.setRowVisible(sheet_combo_box, is_workbook)
        for name in ("delimiter", "encoding"):
            is_used = not is_workbook and name not in self._unused_options
            self._form_layout.setRowVisible(self.combo_boxes[name], is_used)

    def _fit_columns(self) -> None:
        """Widen the leading columns whose names would be clipped."""
        header = self._column_header
        for column in range(min(header.count(), _MAX_FITTED_COLUMNS)):
            name_width = min(header.sectionSizeHint(column), _MAX_COLUMN_WIDTH_LINES * self.fontMetrics().height())
            header.resizeSection(column, max(header.defaultSectionSize(), name_width))

    def _show_error(self, error: Error) -> None:
        self.preview_model.set_frame(None)
        self.message_label.setText("")
        self._error_row.set_text(str(error))


def prompt_read_options(
    parent: QWidget,
    jobs: JobRunner,
    source: Path | str,
    options: ReadOptions,
    on_accept: Callable[[ReadOptions], object],
) -> None:
    """Open the import dialog without blocking, and pass the chosen options to `on_accept` if it is accepted."""
    dialog = ImportDialog(parent, jobs, source, options)
    dialog.accepted.connect(lambda: on_accept(dialog.options))
    dialog.open()


def _list_unused_options(source: Path | str) -> list[str]:
    """Return the fields of ReadOptions that have no effect on the format of `source`, judging by its suffix."""
    suffix = source.suffix.lower() if isinstance(source, Path) else ""
    if suffix not in BINARY_FORMATS:
        return []
    names = ["delimiter", "header_row", "footer"]
    return [*names, "encoding"] if suffix in (PARQUET_SUFFIX, ".por") else names


def _create_option_combo_box(name: str, presets: dict[str, str], current_value: object) -> QComboBox:
    """Return the combo box for the field `name` of ReadOptions. A `current_value` of None selects Automatic."""
    metadata = next(option.metadata for option in fields(ReadOptions) if option.name == name)
    combo_box = QComboBox()
    combo_box.setEditable("choices" not in metadata and name != "sheet")
    combo_box.setToolTip(format_tooltip(metadata["help"].capitalize()))
    for text, value in {_AUTOMATIC_LABEL: None, **presets}.items():
        combo_box.addItem(text, value)
    if current_value is not None:
        value_text = "tab" if current_value == "\t" else str(current_value)
        if combo_box.findData(value_text) < 0:
            combo_box.addItem(value_text, value_text)
        combo_box.setCurrentIndex(combo_box.findData(value_text))
    return combo_box
