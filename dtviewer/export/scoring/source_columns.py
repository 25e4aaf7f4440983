"""The columns of the source file that an exported model reads, and what import did to their values."""

from collections.abc import Iterable
from enum import Enum, auto

from dtviewer.data.codebook import Codebook
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.model.fitted_model import FittedModel


class CodebookUse(Enum):
    """What a column's codebook does to new values."""

    NONE = auto()
    MISSING_NUMBERS = auto()  # the column holds its codes, some of which are missing values
    LABELS = auto()  # its codes become labels, or missing values


def list_source_names(table: SourceTable, pipeline: Pipeline) -> list[str]:
    """Return the header of every column of the source file, including those that `pipeline` adds empty or removes."""
    column_ids = dict.fromkeys([*table.frame.columns, *pipeline.states])
    return [pipeline.get_header(column_id) for column_id in column_ids if column_id not in pipeline.expressions]


def list_required_headers(model: FittedModel) -> list[str]:
    """Return the headers of the source columns that determine the predictions of `model`."""
    pipeline = model.preprocessor.pipeline
    names = [model.attributes[index].name for index in model.used_attributes]
    input_names = [input_name for name in names for input_name in pipeline.list_source_inputs(name)]
    return [pipeline.get_header(pipeline.get_id(name)) for name in dict.fromkeys(input_names)]


def list_computed_inputs(pipeline: Pipeline, column_id: ColumnId) -> list[ColumnId]:
    """Return the computed columns that `column_id` depends on, inputs first.

    In this order, a long chain of computed columns is rendered without deep recursion.
    """
    input_ids = set(pipeline.list_inputs([column_id]))
    return [computed_id for computed_id in pipeline.expressions if computed_id in input_ids]


def list_file_spellings(table: SourceTable | None, column_id: ColumnId | None) -> Iterable[str]:
    """Return the distinct cells of a column as the file spelled them, if import changed any."""
    if table is None or column_id is None or column_id not in table.verbatim_columns:
        return ()
    return table.verbatim_columns[column_id].cat.categories


def find_codebook(table: SourceTable | None, pipeline: Pipeline, column_id: ColumnId) -> tuple[Codebook, CodebookUse]:
    """Return the codebook of the source column `column_id`, which is empty if it has none, and its use."""
    if table is None or column_id not in table.codebooks:
        return Codebook(), CodebookUse.NONE
    codebook = table.codebooks[column_id]
    source_type = get_column_type(table.frame[column_id])
    if ColumnType.NUMBER in (source_type, pipeline.get_state(column_id).column_type):
        return codebook, CodebookUse.MISSING_NUMBERS
    return codebook, CodebookUse.NONE if source_type is ColumnType.DATE else CodebookUse.LABELS


def list_missing_texts(codebook: Codebook) -> list[str]:
    """Return the missing codes of `codebook`, and those of their labels that are no codes themselves."""
    labels = [codebook.labels[code] for code in codebook.missing_codes if code in codebook.labels]
    return [*codebook.missing_codes, *(label for label in labels if label not in codebook.labels)]


def map_codes_to_labels(codebook: Codebook) -> dict[str, str | None]:
    """Return the label of each code of `codebook`, and None for each text that is a missing value."""
    return {**codebook.labels, **dict.fromkeys(list_missing_texts(codebook))}


def has_ambiguous_labels(codebook: Codebook) -> bool:
    """Return whether a label of `codebook` is also another label's code."""
    return any(label != code and label in codebook.labels for code, label in codebook.labels.items())
