"""The type and the role of a column as the table's header and the column list show them."""

from dtviewer.data.inference.convert import get_input_type
from dtviewer.data.source_table import Role
from dtviewer.document.document import Document
from dtviewer.document.edits.computed_columns import format_column_expression
from dtviewer.gui.state.session import Session
from dtviewer.text.step_text import describe_leakage

ROLE_LABELS = {
    Role.TARGET: "target",
    Role.USED: "attribute",
    Role.IGNORED: "excluded",
    Role.WEIGHT: "weight",
    Role.GROUP: "group",
    Role.TIME: "time",
}


def get_effective_role(session: Session, column_name: str) -> Role:
    """Return the role of `column_name` in the document, or GROUP if the fit has detected it as a subject id."""
    role = session.document.get_role(column_name)
    fitted_model = session.fitted_model
    training = fitted_model.training_context if fitted_model else None
    if role is Role.USED and training and column_name in training.dataset.subject_id_names:
        return Role.GROUP
    return role


def get_type_label(session: Session, column_name: str) -> str:
    """Return the kind of the column's transform, or "ordered", or otherwise its type. It is "" for an absent column."""
    if transform := session.document.config.transforms.get(column_name):
        return transform.kind
    if column_name not in session.frame:
        return ""
    series = session.frame[column_name]
    is_ordered = getattr(series.dtype, "ordered", False)
    return "ordered" if is_ordered else get_input_type(series).value


def describe_derivation(document: Document, column_name: str) -> list[str]:
    """Return lines for a tooltip: the column's expression if it is computed, and why it is excluded if it leaks."""
    lines = []
    if document.is_computed(column_name):
        lines.append(f"Computed as {format_column_expression(document, column_name)}")
    if column_name in document.leaking_columns:
        lines.extend(describe_leakage(document, [column_name]))
    return lines
