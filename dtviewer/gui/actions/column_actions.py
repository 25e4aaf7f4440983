"""The actions that edit columns and filters. A change is computed before it is applied, so an error changes nothing."""

from collections.abc import Callable, Hashable
from enum import Enum
from functools import partial

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from dtviewer.data.condition import NodePath
from dtviewer.data.encoding.column import Floats
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.data.transforms import Transform
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import add_column, remove_columns, rename_column, retype_columns
from dtviewer.document.edits.filters import apply_filters, convert_path_to_filters
from dtviewer.document.edits.model_constraints import constrain_edit
from dtviewer.document.edits.model_rebinding import change_model_target, has_empty_target
from dtviewer.document.edits.step_removal import remove_steps
from dtviewer.document.edits.value_edits import apply_transform, get_included_numbers
from dtviewer.document.step_list import StepGroup, list_step_groups
from dtviewer.errors import Error
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.dialogs.bins_form import BinsForm
from dtviewer.gui.dialogs.computed_column_form import ComputedColumnForm
from dtviewer.gui.dialogs.costs_form import CostsForm
from dtviewer.gui.dialogs.filter_form import FilterForm
from dtviewer.gui.dialogs.form import DocumentChange, FormDialog, NameForm
from dtviewer.gui.dialogs.missing_codes_form import MissingCodesForm
from dtviewer.gui.dialogs.values_form import ColumnValues, ValuesForm, read_column_values
from dtviewer.gui.state.session import Session
from dtviewer.progress import Progress

_ROLE_UNDO_LABELS = {Role.USED: "Include columns", Role.IGNORED: "Exclude columns"}


class _ColumnEdit(Enum):
    """The edits that run in a job. Each value is the label of the undo step."""

    CHANGE_TYPE = "Change a type"
    APPLY_LOGARITHM = "Logarithm"
    REMOVE_TRANSFORM = "Remove a transform"
    BIN = "Bin"
    EDIT_VALUES = "Edit the values"
    COMPUTE = "Compute a column"
    RENAME = "Rename"
    ADD = "Add a column"
    REMOVE = "Remove columns"
    FILTER = "Filter"
    SET_MISSING_CODES = "Missing-value codes"
    REMOVE_STEP = "Remove a step"
    SET_COSTS = "Costs"
    SET_TARGET = "Target"


class ColumnActions:
    """Applies preprocessing changes to the session's document, and opens the forms that ask for them."""

    def __init__(self, session: Session, window: QWidget) -> None:
        self._session = session
        self._window = window

    def assign_role(self, column_names: list[str], role: Role) -> None:
        """Assign `role` to `column_names`."""
        if role is Role.TARGET:
            self.set_target(column_names[0])
            return
        label = _ROLE_UNDO_LABELS.get(role, role.capitalize())
        self._session.apply_change(self._session.document.with_role(column_names, role), label)

    def set_target(self, column_name: str | None) -> None:
        """Make `column_name` the target. None, for an imported model only, means that the table does not have it."""
        document = self._session.document
        if document.config.imported_model is None:
            self._session.apply_change(document.with_target(column_name or document.config.target), "Target")
            return
        current_target = None if has_empty_target(document) else document.config.target

        def change_target(document: Document) -> Document:
            if document.config.imported_model is None:  # it was regrown meanwhile
                return document
            return change_model_target(document, column_name, Progress())

        if column_name != current_target:
            self._start_change(_ColumnEdit.SET_TARGET, change_target, [column_name] if column_name else [])

    def set_column_type(self, column_names: list[str], column_type: ColumnType) -> None:
        """Convert `column_names` to `column_type`."""

        def convert_columns(document: Document) -> Document:
            column_types = dict.fromkeys(column_names, column_type)
            if column_type.is_duration:  # choosing it again must not turn minutes and seconds into hours and minutes
                for name in column_names:
                    input_type = document.table_state.get_input_type(document.pipeline.get_id(name))
                    column_types[name] = input_type if input_type.is_duration else column_type
            return retype_columns(document, column_types)

        self._start_change(_ColumnEdit.CHANGE_TYPE, convert_columns, column_names)

    def set_transform(self, column_name: str, transform: Transform | None) -> None:
        """Apply the logarithm `transform` to `column_name`. None removes any logarithm or bins."""
        edit = _ColumnEdit.APPLY_LOGARITHM if transform else _ColumnEdit.REMOVE_TRANSFORM
        self._start_change(edit, partial(apply_transform, name=column_name, transform=transform), [column_name])

    def remove_columns(self, column_names: list[str]) -> None:
        """Remove `column_names` from the table."""
        self._start_change(_ColumnEdit.REMOVE, partial(remove_columns, names=column_names), column_names)

    def filter_to_node(self, path: NodePath) -> None:
        """Add the filters that keep only the rows that reach the node at `path`."""

        def add_path_filters(document: Document) -> Document:
            filters = [*document.config.filters, *convert_path_to_filters(path, document)]
            return apply_filters(document, filters).with_display_options(visible_branch_counts={}, focus=())

        self._start_change(_ColumnEdit.FILTER, add_path_filters, [])

    def remove_filters(self) -> None:
        """Use all rows again."""
        self._session.apply_change(self._session.document.set_filters([]), "Remove the filter")

    def remove_steps(self, group: StepGroup) -> None:
        """Remove the preprocessing steps of `group`, unless the document no longer has them."""

        def remove_listed_steps(document: Document) -> Document:
            listed_steps = {step for listed_group in list_step_groups(document) for step in listed_group}
            return remove_steps(document, group) if listed_steps.issuperset(group) else document

        self._start_change(_ColumnEdit.REMOVE_STEP, remove_listed_steps, [], job_key=group)

    def prompt_filter(self, column_name: str = "") -> None:
        """Open the filter form, with a new condition on `column_name` or, if that is empty, on the first column."""
        frame = self._session.frame
        filters = self._session.document.config.filters
        form = FilterForm(self._window, frame, filters, column_name or frame.columns[0])
        self._open_form(form, _ColumnEdit.FILTER, form.build_change, list(frame.columns))

    def prompt_bins(self, column_name: str) -> None:
        """Read the values of `column_name` in the background, then open the form that bins them."""
        document = self._session.document

        def show_form(values: Floats) -> None:
            form = BinsForm(self._window, document, column_name, values)
            self._open_form(form, _ColumnEdit.BIN, form.build_change, [column_name])

        self._session.jobs.start_job(
            JobKind.EDIT_COLUMNS, "", lambda _: get_included_numbers(document, column_name), show_form
        )

    def prompt_values(self, column_name: str) -> None:
        """Read the values of `column_name` in the background, then open the form that groups, orders and names them."""
        document = self._session.document

        def show_form(values: ColumnValues) -> None:
            form = ValuesForm(self._window, document, column_name, values)
            self._open_form(form, _ColumnEdit.EDIT_VALUES, form.build_change, [column_name])

        self._session.jobs.start_job(
            JobKind.EDIT_COLUMNS, "", lambda _: read_column_values(document, column_name), show_form
        )

    def prompt_missing_codes(self, column_name: str) -> None:
        """Open the form for the numbers that mean a missing value in `column_name`."""
        form = MissingCodesForm(self._window, self._session.document, column_name)
        self._open_form(form, _ColumnEdit.SET_MISSING_CODES, form.build_change, [column_name])

    def prompt_rename_column(self, column_name: str) -> None:
        """Open the form that renames `column_name`."""
        form = NameForm(self._window, "Rename the column", column_name)

        def build_change() -> DocumentChange:
            return partial(rename_column, name=column_name, new_name=form.name_edit.text())

        self._open_form(form, _ColumnEdit.RENAME, build_change, [column_name])

    def prompt_costs(self) -> None:
        """Open the form for misclassification costs, if there is a classification model that was grown here."""
        fitted_model = self._session.fitted_model
        if fitted_model and fitted_model.target.is_categorical and self._session.satisfies(Requirement.GROWN_MODEL):
            form = CostsForm(self._window, fitted_model.target, fitted_model.training.config["costs"] or {})
            self._open_form(form, _ColumnEdit.SET_COSTS, form.build_change, [fitted_model.training.config.target])

    def prompt_add_column(self) -> None:
        """Open the form that adds an empty column."""
        form = NameForm(self._window, "Add a column")
        self._open_form(form, _ColumnEdit.ADD, lambda: partial(add_column, name=form.name_edit.text()), [])

    def prompt_computed_column(self, column_name: str = "") -> None:
        """Open the form that edits the computed column `column_name` or, if that is empty, adds one."""
        form = ComputedColumnForm(self._window, self._session.jobs, self._session.document, column_name)
        self._open_form(form, _ColumnEdit.COMPUTE, form.build_change, [column_name] if column_name else [])

    def _open_form(
        self,
        form: FormDialog,
        edit: _ColumnEdit,
        build_change: Callable[[], DocumentChange],
        required_columns: list[str],
    ) -> None:
        """Open `form`, and start the change from `build_change` each time that it is submitted."""

        def submit_form() -> None:
            try:
                self._start_change(edit, build_change(), required_columns, form)
            except Error as error:
                form.show_error(error)

        form.submitted.connect(submit_form)
        if self._session.commit_editors():
            form.open()
        else:
            form.close()

    def _start_change(
        self,
        edit: _ColumnEdit,
        change: DocumentChange,
        required_columns: list[str],
        form: FormDialog | None = None,
        *,
        job_key: Hashable = None,
    ) -> None:
        """Compute `change` in the background, and apply it as the undo step of `edit`.

        Nothing happens if any of `required_columns` no longer exists. `form` is closed on success, or shows the error.
        A pending change is replaced by one with the same `edit`, first required column and `job_key`.
        """
        session = self._session
        if not session.commit_editors():
            return
        old_document = session.document

        def on_success(new_document: Document) -> None:
            if form and not (isValid(form) and form.isVisible()):  # the form was cancelled
                return
            if session.document is not old_document:
                self._start_change(edit, change, required_columns, form, job_key=job_key)
                return
            if _get_row_inputs(new_document) != _get_row_inputs(old_document):
                class_colours = session.pin_class_colours().display_options.colours
                new_document = new_document.with_display_options(colours=class_colours)
            session.apply_change(new_document, edit.value)
            if form:
                form.accept()

        def on_error(error: Error) -> None:
            if form and isValid(form):
                form.show_error(error)
            else:
                session.jobs.failed.emit(str(error))

        def compute_change(_: Progress) -> Document:
            return constrain_edit(old_document, change(old_document))

        if set(required_columns).issubset(old_document.columns):
            key = (edit, job_key, *required_columns[:1])
            # The activity is empty so that the Cancel button cannot discard an edit.
            session.jobs.start_job(JobKind.EDIT_COLUMNS, "", compute_change, on_success, key=key, on_error=on_error)


def _get_row_inputs(document: Document) -> tuple[object, ...]:
    """Return the parts of `document` that decide which rows, and so which classes, a model sees."""
    return document.config.filters, document.config.excluded_rows, document.edits.added_row_count
