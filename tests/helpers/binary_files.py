"""Writing small SPSS, Stata, SAS and Parquet files."""

import numpy as np
import pandas as pd
import pyreadstat
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from dtviewer.data.inference.infer_types import infer_column_types
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.binary.process import ReadRequest, load_raw_table
from dtviewer.progress import Progress

SURVEY_LABELS = {"region": {1: "North", 2: "East", 3: "South", 9: "Refused"}, "vote": {0: "No", 1: "Yes"}}


def read_in_process(path, **options):
    """Return the table in the binary file at `path`, without the cost of starting a child process."""
    read_options = ReadOptions(**options)
    raw_table = load_raw_table(ReadRequest(path, read_options))
    return infer_column_types(path.name, raw_table, read_options, None, Progress())


def join_notes(table):
    """Return the import notes of `table` as one text."""
    return " ".join(note.text for note in table.import_notes)


def write_frame(frame, path):
    """Write `frame`, which has only floats and texts, in the format that the suffix of `path` names."""
    if path.suffix == ".parquet":
        arrays = {
            name: Array(series.tolist(), DataType.float64() if series.dtype.kind == "f" else DataType.string())
            for name, series in frame.items()
        }
        write_parquet(Table.from_pydict(arrays), path)
    elif path.suffix in (".sav", ".zsav"):
        pyreadstat.write_sav(frame, path, compress=path.suffix == ".zsav")
    else:
        writers = {".por": pyreadstat.write_por, ".dta": pyreadstat.write_dta, ".xpt": pyreadstat.write_xport}
        writers[path.suffix](frame, path)
    return path


def write_survey(path):
    """Write a labelled SPSS file in which region 9 and ages from 997 are missing, and return its codes."""
    generator = np.random.default_rng(0)
    region = generator.choice([1, 2, 3, 9], 300)
    age = generator.integers(18, 80, 300)
    vote = np.where(region == 2, age > 30, age > 60)
    age[::10] = 998
    vote[::10] = False
    codes = pd.DataFrame({"region": region, "age": age, "vote": vote.astype(int)})
    missing_ranges = {"region": [9], "age": [{"lo": 997, "hi": 999}]}
    pyreadstat.write_sav(codes, path, variable_value_labels=SURVEY_LABELS, missing_ranges=missing_ranges)
    return codes
