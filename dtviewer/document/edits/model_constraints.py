"""The edits that a document refuses while its model is imported, because the trees cannot follow them."""

from dataclasses import replace

from dtviewer.data.source_table import Role
from dtviewer.document.document import Document
from dtviewer.document.edits.model_import import IMPORTED_MODEL_SETTINGS
from dtviewer.errors import Error, ImportedModelError
from dtviewer.formatting import quote_text
from dtviewer.model.settings import ROLE_SETTINGS, SETTINGS

_GROWTH_SETTINGS = tuple(name for name in SETTINGS if name not in (*IMPORTED_MODEL_SETTINGS, *ROLE_SETTINGS))


def is_model_input(document: Document, column_name: str) -> bool:
    """Return whether `document` has an imported model that reads the column `column_name`."""
    model = document.config.imported_model
    column_id = document.pipeline.get_id(column_name)
    return model is not None and any(column.name == column_id for column in model.columns)


def is_model_column(document: Document, column_name: str) -> bool:
    """Return whether `document` has an imported model that reads or predicts the column `column_name`."""
    if document.config.imported_model is None:
        return False
    return column_name == document.config.target or is_model_input(document, column_name)


def constrain_edit(original: Document, edited: Document) -> Document:
    """Return `edited`, in which any new column is excluded if it still has the imported model of `original`.

    Raises `Error` if it would change what that model reads or predicts, or a setting that only grows a model.
    """
    model = original.config.imported_model
    if model is None or edited.config.imported_model is not model or edited.config is original.config:
        return edited
    config = edited.config
    if config.manual_edits or any(config[name] != original.config[name] for name in _GROWTH_SETTINGS):
        raise ImportedModelError
    original_columns = original.table_state.columns
    edited_columns = edited.table_state.columns
    input_ids = {column.name for column in model.columns}
    target_id = original.pipeline.get_id(original.config.target)
    for column_id, name in original_columns.items():
        if column_id not in input_ids and column_id != target_id:
            continue
        usage = "the target" if column_id == target_id else "an input"
        subject = f"{quote_text(name)} is {usage} of the imported model"
        if column_id not in edited_columns:
            raise Error(f"{subject}, so it cannot be removed. Regrow the model first.")
        if edited.get_role(edited_columns[column_id]) is not original.get_role(name):
            raise Error(f"{subject}, so its role cannot change. Regrow the model first.")
        original_state = original.pipeline.get_state(column_id)
        edited_state = edited.pipeline.get_state(column_id)
        if replace(edited_state, name=original_state.name, order=original_state.order) != original_state:
            raise Error(f"{subject}, so it cannot be converted, binned or recoded. Regrow the model first.")
    unread_names = [
        name
        for column_id, name in edited_columns.items()
        if column_id not in input_ids and edited.get_role(name) is Role.USED
    ]
    return edited.with_role(unread_names, Role.IGNORED) if unread_names else edited
