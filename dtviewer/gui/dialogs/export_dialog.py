"""The export dialog: the options, beside a preview of the exact pages that will be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import CustomText
from dtviewer.errors import Error
from dtviewer.export.exporting import ExportRequest, get_supported_suffixes
from dtviewer.export.formats import FORMATS, SCORING_SUFFIXES
from dtviewer.gui.common.buttons import create_icon_button
from dtviewer.gui.common.export_options import ExportOptions
from dtviewer.gui.common.jobs import JobKind, JobRunner
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    create_checkbox,
    create_column_layout,
    create_combo_box,
    create_row_layout,
    set_initial_size,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.dialogs.dialog_parts import DIALOG_MARGIN, MessageRow, create_form_layout, create_heading
from dtviewer.gui.dialogs.page_preview import PagePreview
from dtviewer.gui.style.spacing import SPACE_L, SPACE_M, SPACE_S, SPACE_XL
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Exportable, ExportableFactory, Preparable
from dtviewer.scene.pages.page_setup import DPI_RANGE, FONT_SIZE_RANGE, SQL_DIALECTS, THEME_NAMES, PageSetup
from dtviewer.scene.pages.report import Report
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.reveal import list_reveal_steps
from dtviewer.scene.shapes import Scene
from dtviewer.teaching.lectures.growth_lecture import GrowthLecture

_SHAPE_LABELS = {"16:9": "16:9 slide", "4:3": "4:3 slide", "a4": "A4 page", "tight": "Crop to content"}
_DIALECT_LABELS = {"": "Standard SQL", **SQL_DIALECTS}
_MAX_PREVIEW_CHARACTERS = 20_000
_MAX_FIELD_WIDTH_LINES = 13
_POINTS_PER_INCH = 72
FigureProvider = Callable[[], ExportableFactory]  # captures the figure's state at the time of the call


@dataclass(frozen=True, kw_only=True)
class ExportChoice:
    """One item of the dialog's list of contents."""

    id: str  # see `ExportOptions.choice_id`
    title: str
    exportable: Exportable
    figure_provider: FigureProvider  # rebuilds `exportable` when the export is repeated
    file_stem: str  # the default
    description: str = ""  # for screen readers


class _Preview(NamedTuple):
    """The result of a preview's job. `exportable` is the chosen content, with any slow work that it needed done."""

    exportable: Exportable
    pages: list[Scene]
    text: str
    warnings: list[str]


class ExportDialog(QDialog):
    """Chooses one of `choices` and its options. The owner handles `export_requested` and `copy_requested`."""

    export_requested = Signal()
    copy_requested = Signal()

    def __init__(
        self,
        parent: QWidget,
        jobs: JobRunner,
        choices: Sequence[ExportChoice],
        options: ExportOptions,
        table: SourceTable | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        set_initial_size(self, 1120, 640)
        self._jobs = jobs
        self._choices = list(choices)
        self._table = table
        self._notation = options.setup.notation
        self.pages: list[Scene] = []
        self._page_index = 0
        self.preview_text = ""
        # The title and caption typed for the tree's slide, to be saved in the project. None means the default text.
        self.slide_text_overrides: dict[str, CustomText | None] = {}
        self._create_option_widgets(options)
        self._create_options_layout()
        preview_layout = self._create_preview_layout()
        options_layout = create_column_layout(create_heading("Export"), self._options_layout, None, spacing=SPACE_M)
        output_layout = create_column_layout(
            preview_layout, self._create_button_box(), stretch_item=preview_layout, spacing=SPACE_L
        )
        self.setLayout(
            create_row_layout(
                options_layout, output_layout, stretch_item=output_layout, margin=DIALOG_MARGIN, spacing=SPACE_XL
            )
        )
        self.export_button.setDefault(True)  # has an effect only once the button is in the dialog

        self._button_box.accepted.connect(self.export_requested)
        self._button_box.rejected.connect(self.reject)
        self.copy_button.clicked.connect(self.copy_requested)
        self.finished.connect(lambda: jobs.cancel_jobs(JobKind.PREVIEW_EXPORT))
        self.content_box.currentIndexChanged.connect(self._load_slide_text)
        self.content_box.currentIndexChanged.connect(self._populate_formats)
        self._load_slide_text()
        for line_edit in (self.title_edit, self.caption_edit):
            line_edit.textChanged.connect(self._store_slide_text)
        for combo_box in (self.content_box, self.format_box, self.shape_box, self.theme_box, self.dialect):
            combo_box.currentIndexChanged.connect(self._refresh_preview)
        for signal in (
            self.dpi_box.valueChanged,
            self.min_font_box.valueChanged,
            self.title_edit.textChanged,
            self.caption_edit.textChanged,
            self.table_name_edit.textChanged,
            self.title_checkbox.toggled,
            self.legend_checkbox.toggled,
            self.every_attribute_checkbox.toggled,
            self.build_up_checkbox.toggled,
        ):
            signal.connect(self._refresh_preview)
        self._refresh_preview()

    @property
    def choice(self) -> ExportChoice:
        """The selected item of the list of contents."""
        return self._choices[self.content_box.currentIndex()]

    @property
    def exportable(self) -> Exportable:
        """The chosen content."""
        return self.choice.exportable

    @property
    def options(self) -> ExportOptions:
        """The chosen options. A title or caption that equals the exportable's own is None."""
        title: str | None = self._get_title() if self.title_checkbox.isChecked() else ""
        if title == self.exportable.title:
            title = None
        caption: str | None = self.caption_edit.text().strip()
        if caption == self.exportable.caption:
            caption = None
        setup = PageSetup(
            shape=self.shape_box.currentData(),
            theme=self.theme_box.currentData(),
            dpi=self.dpi_box.value(),
            min_font=self.min_font_box.value(),
            title=title,
            legend=self.legend_checkbox.isChecked(),
            caption=caption,
            every_attribute=self.every_attribute_checkbox.isChecked(),
            table=self.table_name_edit.text() or PageSetup.table,
            dialect=self.dialect.currentData() or None,
            build_up=self.build_up_checkbox.isChecked(),
        )
        return ExportOptions(self.choice.id, self.format_box.currentData(), setup.with_notation(self._notation))

    @property
    def _tree_slides(self) -> TreeSlides | None:
        """The tree's slides whose title heads the chosen content, or None if there are none."""
        exportable = self.exportable
        if isinstance(exportable, Report):
            exportable = exportable.tree_slides
        return exportable if isinstance(exportable, TreeSlides) else None

    @property
    def _default_title(self) -> str:
        return self._tree_slides.slide_text.title if self._tree_slides else self.exportable.title

    @property
    def _default_caption(self) -> str:
        return self._tree_slides.slide_text.caption if self._tree_slides else self.exportable.caption

    def _create_option_widgets(self, options: ExportOptions) -> None:
        """Create the input widgets, with the values of `options`."""
        setup = options.setup
        self.content_box = create_combo_box({choice.id: choice.title for choice in self._choices}, options.choice_id)
        for index, choice in enumerate(self._choices):
            self.content_box.setItemData(index, choice.description, Qt.ItemDataRole.AccessibleDescriptionRole)
        self.content_box.setMaxVisibleItems(30)
        self.content_box.view().setMinimumWidth(self.content_box.sizeHint().width())
        self.content_box.setMaximumWidth(_MAX_FIELD_WIDTH_LINES * self.fontMetrics().height())
        self.format_box = create_combo_box({options.suffix: ""}, options.suffix)
        self.table_name_edit = QLineEdit(setup.table)
        self._populate_formats()
        self.table_name_edit.setToolTip("A table, or schema.table")
        self.dialect = create_combo_box(_DIALECT_LABELS, setup.dialect or "")
        self.shape_box = create_combo_box(_SHAPE_LABELS, setup.shape)
        self.theme_box = create_combo_box({name: name.capitalize() for name in THEME_NAMES}, setup.theme)
        self.dpi_box = _create_spin_box(DPI_RANGE, setup.dpi, suffix=" dpi", step=36)
        self.min_font_box = _create_spin_box(FONT_SIZE_RANGE, setup.min_font, suffix=" pt", step=1)
        self.title_checkbox = QCheckBox("Title")
        self.title_edit = QLineEdit()
        self.legend_checkbox = QCheckBox("Legend")
        self.title_edit.setAccessibleName("Title")
        self.caption_edit = with_accessible_name(QLineEdit(), "Subtitle")
        self.reset_text_button = create_icon_button(
            "rotate-ccw", "Reset the title and subtitle", self._reset_slide_text
        )
        self.title_checkbox.setChecked(setup.title != "")
        self.legend_checkbox.setChecked(setup.legend)
        self.every_attribute_checkbox = create_checkbox("Calculate every attribute", is_checked=setup.every_attribute)
        self.build_up_checkbox = create_checkbox("Build up step by step", is_checked=setup.build_up)
        self.build_up_checkbox.setToolTip("Clear this for a handout, which has each slide once and complete")

    def _create_options_layout(self) -> None:
        """Create the form on the left of the dialog."""
        self._options_layout = create_form_layout()
        self._options_layout.addRow("Content", self.content_box)
        self._options_layout.addRow("Format", self.format_box)
        self._options_layout.addRow("Page size", self.shape_box)
        self._options_layout.addRow("Theme", self.theme_box)
        self._options_layout.addRow("Resolution", self.dpi_box)
        self._options_layout.addRow("Min. font size", self.min_font_box)
        self._options_layout.addRow("Table name", self.table_name_edit)
        self._options_layout.addRow("Dialect", self.dialect)
        self._options_layout.addRow("", self.legend_checkbox)
        self._options_layout.addRow("", self.every_attribute_checkbox)
        self._options_layout.addRow("", self.build_up_checkbox)
        self._options_layout.setRowVisible(self.build_up_checkbox, False)
        self._options_layout.setRowVisible(self.content_box, len(self._choices) > 1)

    def _create_preview_layout(self) -> QBoxLayout:
        """Create and return the right side of the dialog: the title and subtitle, the preview, and its messages."""
        self.preview = PagePreview()
        self.status_label = ElidedLabel(muted=True, fits_text=True)
        self.warning_row = MessageRow(is_error=False)
        self.error_row = MessageRow(is_error=True)
        self.text_view = with_accessible_name(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Text")
        self.text_view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text_view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._previous_page_button = create_icon_button("chevron-left", "Previous page", lambda: self._move_page(-1))
        self._next_page_button = create_icon_button("chevron-right", "Next page", lambda: self._move_page(1))
        slide_text_layout = QGridLayout()
        slide_text_layout.setSpacing(SPACE_S)
        slide_text_layout.setContentsMargins(0, 0, 0, 0)
        slide_text_layout.addWidget(self.title_checkbox, 0, 0)
        slide_text_layout.addWidget(self.title_edit, 0, 1)
        slide_text_layout.addWidget(self.reset_text_button, 0, 2)
        slide_text_layout.addWidget(QLabel("Subtitle"), 1, 0)
        slide_text_layout.addWidget(self.caption_edit, 1, 1)
        self._slide_text_widget = wrap_layout(slide_text_layout)
        status_layout = create_row_layout(
            None, self._previous_page_button, self.status_label, self._next_page_button, None
        )
        view_layout = create_column_layout(self.preview, self.text_view, status_layout)
        return create_column_layout(
            self._slide_text_widget,
            view_layout,
            self.warning_row,
            self.error_row,
            stretch_item=view_layout,
            spacing=SPACE_M,
        )

    def _create_button_box(self) -> QDialogButtonBox:
        """Create and return the dialog's buttons."""
        self._button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)  # not Cancel: typed text is kept
        self.copy_button = self._button_box.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click must not make it the default button
        self.export_button = self._button_box.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        return self._button_box

    def _get_title(self) -> str:
        """Return the typed title, or the default if it is blank."""
        return self.title_edit.text().strip() or self._default_title

    def _load_slide_text(self) -> None:
        """Fill the title and caption editors for the chosen content, with any text typed earlier in this dialog."""
        overrides = self.slide_text_overrides if self._tree_slides else {}
        for name, line_edit, text, default_text in (
            ("title", self.title_edit, self.exportable.title, self._default_title),
            ("caption", self.caption_edit, self.exportable.caption, self._default_caption),
        ):
            custom_text = overrides.get(name, CustomText(text, default_text))
            editor_text = custom_text.text if custom_text else default_text
            with QSignalBlocker(line_edit):
                line_edit.setText(editor_text)
                line_edit.setCursorPosition(0)

    def _store_slide_text(self) -> None:
        """Record the typed title and caption in `slide_text_overrides`, if the content has the tree's slides."""
        if self._tree_slides:
            self.slide_text_overrides = {
                "title": _create_override(self._get_title(), self._default_title),
                "caption": _create_override(self.caption_edit.text().strip(), self._default_caption),
            }

    def _reset_slide_text(self) -> None:
        self.title_edit.setText(self._default_title)
        self.caption_edit.setText(self._default_caption)

    def _populate_formats(self) -> None:
        """List the formats that the chosen content supports, keeping the selected one if possible."""
        selected_suffix = self.format_box.currentData()
        supported_suffixes = get_supported_suffixes(self.exportable)
        if selected_suffix not in supported_suffixes:
            selected_suffix = ".pptx" if self.exportable.needs_multiple_pages else ".png"
        with QSignalBlocker(self.format_box):
            self.format_box.clear()
            for suffix in supported_suffixes:
                self.format_box.addItem(FORMATS[suffix].title, suffix)
            self.format_box.setCurrentIndex(self.format_box.findData(selected_suffix))

    def _refresh_preview(self) -> None:
        """Update the controls for the chosen options, and start the job that builds the preview."""
        exportable = self.exportable
        _, suffix, setup = self.options
        file_format = FORMATS[suffix]
        has_pages = file_format.has_pages
        self._update_controls(suffix, has_pages=has_pages)

        def build_preview(progress: Progress) -> _Preview:
            silent_progress = progress.create_silent_child()
            prepared_exportable = exportable
            if has_pages and isinstance(exportable, Preparable):
                prepared_exportable = exportable.prepare(silent_progress)
            request = ExportRequest(
                exportable=prepared_exportable, setup=setup, suffix=suffix, progress=silent_progress, table=self._table
            )
            pages = request.scenes if has_pages else []
            text = request.to_bytes().decode() if file_format.is_text else ""
            return _Preview(prepared_exportable, pages, text, request.warnings)

        def show_preview(preview: _Preview) -> None:
            self._replace_exportable(preview.exportable)
            self._show_preview(preview.pages, preview.text, preview.warnings)

        self._jobs.start_job(JobKind.PREVIEW_EXPORT, "", build_preview, show_preview, on_error=self._show_error)

    def _replace_exportable(self, exportable: Exportable) -> None:
        """Keep the prepared form of the chosen content, and show its final title unless another has been typed."""
        old_title = self.exportable.title
        self._choices[self.content_box.currentIndex()] = replace(self.choice, exportable=exportable)
        if exportable.title != old_title and self.title_edit.text() == old_title:
            with QSignalBlocker(self.title_edit):
                self.title_edit.setText(exportable.title)
                self.title_edit.setCursorPosition(0)

    def _update_controls(self, suffix: str, *, has_pages: bool) -> None:
        """Show and enable only the controls that apply to the chosen content and to the format `suffix`."""
        exportable = self.exportable
        is_sql = suffix == ".sql"
        is_picture = suffix not in SCORING_SUFFIXES
        for field, is_visible in (
            (self.every_attribute_checkbox, isinstance(exportable, GrowthLecture)),
            (self.dpi_box, suffix == ".png"),
            (self.table_name_edit, is_sql),
            (self.dialect, is_sql),
            (self.theme_box, is_picture),
            (self.shape_box, has_pages),
            (self.min_font_box, has_pages),
            (self.legend_checkbox, has_pages and not isinstance(exportable, Preparable)),
        ):
            self._options_layout.setRowVisible(field, is_visible)
        self._slide_text_widget.setVisible(is_picture)
        for line_edit in (self.title_edit, self.caption_edit):
            line_edit.setEnabled(self.title_checkbox.isChecked())
        self.preview.setVisible(has_pages)
        self.text_view.setVisible(not has_pages)
        has_custom_text = (
            self.title_edit.text() != self._default_title or self.caption_edit.text() != self._default_caption
        )
        self.reset_text_button.setEnabled(has_custom_text)
        self.copy_button.setEnabled(not exportable.needs_multiple_pages and not FORMATS[suffix].is_text)
        self.export_button.setEnabled(True)
        self.status_label.setText("Preparing the preview…")

    def _update_build_up_checkbox(self, pages: Sequence[Scene]) -> None:
        """Show the checkbox if any of `pages` builds up, or if it is cleared, so that it can be ticked again."""
        is_cleared = self.exportable.needs_multiple_pages and not self.build_up_checkbox.isChecked()
        is_visible = is_cleared or any(map(list_reveal_steps, pages))
        self._options_layout.setRowVisible(self.build_up_checkbox, is_visible)

    def _show_error(self, error: Error) -> None:
        """Show why the preview failed, and disable Export."""
        self._show_preview([], "", [])
        self.error_row.set_text(str(error))
        self.export_button.setEnabled(False)

    def _show_preview(self, pages: list[Scene], text: str, warnings: list[str]) -> None:
        """Show `pages`, or the start of `text` if there are none, above the format's `warnings`."""
        self.pages = pages
        self._update_build_up_checkbox(pages)
        if not pages:
            self.preview.clear_page()
        self.preview_text = text
        if pages:
            self.text_view.setPlainText("")
        elif len(text) > _MAX_PREVIEW_CHARACTERS:
            self.text_view.setPlainText(text[:_MAX_PREVIEW_CHARACTERS] + "…")
        else:
            self.text_view.setPlainText(text)
        self.copy_button.setEnabled(bool(text or pages) and not self.exportable.needs_multiple_pages)
        self.status_label.setText("")
        self.warning_row.set_text("\n".join(warnings))
        self.error_row.set_text("")
        for button in (self._previous_page_button, self._next_page_button):
            button.setVisible(len(pages) > 1)
        self._move_page(0)

    def _move_page(self, offset: int) -> None:
        """Show the page `offset` pages from the current one, stopping at either end."""
        if not self.pages:
            return
        self._page_index = max(0, min(len(self.pages) - 1, self._page_index + offset))
        page = self.pages[self._page_index]
        self.preview.show_page(page)
        if len(self.pages) > 1:
            status = f"Page {self._page_index + 1} of {len(self.pages)}"
        elif self.format_box.currentData() == ".png":
            pixels_per_point = self.dpi_box.value() / _POINTS_PER_INCH
            status = f"{round(page.width * pixels_per_point):,} × {round(page.height * pixels_per_point):,} pixels"
        else:
            status = ""
        self.status_label.setText(status)


def _create_override(text: str, default_text: str) -> CustomText | None:
    return None if text == default_text else CustomText(text, default_text)


def _create_spin_box(bounds: tuple[int, int], value: int, *, suffix: str, step: int) -> QSpinBox:
    minimum, maximum = bounds
    return QSpinBox(minimum=minimum, maximum=maximum, value=value, suffix=suffix, singleStep=step)
