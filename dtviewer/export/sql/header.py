"""The comment at the top of a query."""

from collections.abc import Mapping, Sequence

from dtviewer.data.source_table import ColumnType
from dtviewer.export.scoring.remarks import describe_origin, list_prediction_remarks
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.formatting import quote_text
from dtviewer.model.fitted_model import FittedModel


def render_header(
    model: FittedModel, dialect: SqlDialect, renamed_classes: Mapping[str, str], cautions: Sequence[str]
) -> str:
    """Return comment lines on what the query assumes. `renamed_classes` maps a class label to its column's alias."""
    columns = [model.attributes[index] for index in model.used_attributes]
    remarks = [f"{describe_origin(model, dialect.title)} A missing value must be NULL.", *dialect.remarks]
    if model.ensemble:
        remarks.append("The query scores each distinct combination of inputs once, and joins it back to the table.")
    if not model.is_regression:
        remarks.append("probability is that of the predicted class. To rank rows, use one class's probability_<class>.")
        remarks.append("The table must not already have columns with the names that the query adds.")
    for label, alias in renamed_classes.items():
        remarks.append(f"The column {quote_text(alias)} is for the class {quote_text(label)}.")
    if any(column.is_categorical and not column.transform for column in columns):
        remarks.append("Categories match as the training data spells them, whatever their case and outer spaces.")
    if any(column.column_type is ColumnType.DATE for column in columns):
        remarks.append("Dates without a time zone are in UTC; as text, they must begin like 2025-01-31 23:59.")
    pipeline = model.preprocessor.pipeline
    if any(pipeline.get_id(column.name) in pipeline.expressions for column in columns):
        remarks.append("Computed columns need exact inputs, so none of those may be stored in single precision.")
    remarks.extend(list_prediction_remarks(model, "query"))
    remarks.extend(cautions)
    return "".join(f"-- {_make_inert(remark)}\n" for remark in remarks)


def _make_inert(remark: str) -> str:
    """Return `remark` without control characters, which could end a comment, and without Spark's ${variables}."""
    characters = [character if character.isprintable() else " " for character in remark]
    return "".join(characters).replace("${", "$ {")
