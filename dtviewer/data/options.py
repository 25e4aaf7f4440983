"""Options that override what the reader infers. Cheap to import, as the command line builds its flags from them."""

from dataclasses import dataclass, field

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PARQUET_SUFFIX = ".parquet"
CATALOG_SUFFIX = ".sas7bcat"  # the value labels of SAS tables
# By suffix: what a message calls such a file.
BINARY_FORMATS = {
    ".sav": "an SPSS file",
    ".zsav": "an SPSS file",
    ".por": "an SPSS portable file",
    ".dta": "a Stata file",
    ".sas7bdat": "a SAS file",
    ".xpt": "a SAS transport file",
    PARQUET_SUFFIX: "a Parquet file",
}
READER_PROCESS_FLAG = "--reader-process"  # makes the bundled program the child that reads such a file


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. A field that is None is inferred by the reader."""

    delimiter: str | None = field(default=None, metadata={"help": "the character between cells, or 'tab'"})
    encoding: str | None = field(default=None, metadata={"help": "the text encoding, such as utf-8 or cp1252"})
    header_row: int | None = field(
        default=None, metadata={"help": "the line that holds the column names, or 0 for none", "type": int}
    )
    decimal: str | None = field(default=None, metadata={"help": "the decimal mark", "choices": (".", ",")})
    date_order: str | None = field(
        default=None, metadata={"help": "the order of day, month and year", "choices": ("dmy", "mdy", "ymd")}
    )
    first_year: int | None = field(
        default=None,
        kw_only=True,
        metadata={"help": "the first of the 100 years that two-digit years stand for, such as 1920", "type": int},
    )
    sheet: str | None = field(default=None, metadata={"help": "the name of a workbook's sheet"})
    missing: str | None = field(
        default=None,
        metadata={"help": "the words for a missing value, with commas between them, or 'blank' for empty cells only"},
    )
    footer: str | None = field(
        default=None,
        metadata={"help": "what to do with rows of totals, and notes below the table", "choices": ("skip", "keep")},
    )
