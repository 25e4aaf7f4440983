"""The steps that a newly read table starts with. As steps, they can be undone, and they apply to new rows too."""

import pandas as pd

from dtviewer.data.edits import TableEdits
from dtviewer.data.inference.durations import are_minutes_and_seconds
from dtviewer.data.inference.identifiers import tokenize_name
from dtviewer.data.inference.sentinels import find_table_sentinels
from dtviewer.data.preprocessing.frame_attributes import encode_codebook_attributes, encode_step_attributes
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.preparation import TableState
from dtviewer.data.preprocessing.steps import SetMissingNumbers, SetType, Step
from dtviewer.data.source_table import ColumnType, SourceTable


def infer_pipeline(table: SourceTable) -> Pipeline:
    """Return the steps that read minutes and seconds as such, and that make sentinels missing."""
    steps: list[Step] = []
    for column_id, texts in table.verbatim_columns.items():
        if table.frame[column_id].dtype.kind != "m":
            continue
        if are_minutes_and_seconds(tokenize_name(column_id), texts.cat.categories.tolist()):
            steps.append(SetType(column_id, ColumnType.MINUTE_DURATION))
    if table.options.missing is None:  # otherwise the user has listed every marker
        for column_id, sentinels in find_table_sentinels(table).items():
            if numbers := tuple(sentinel.number for sentinel in sentinels if sentinel.is_certain):
                steps.append(SetMissingNumbers(column_id, numbers))
    return Pipeline(tuple(steps))


def prepare_initial_frame(table: SourceTable) -> pd.DataFrame:
    """Return `table` as a new document shows it, with its initial steps in `attrs`."""
    pipeline = infer_pipeline(table)
    frame = TableState(table, TableEdits(), pipeline).prepare_frame()
    frame.attrs.update(encode_step_attributes(pipeline) | encode_codebook_attributes(table, pipeline))
    return frame
