"""Detecting columns that identify rows, or groups of rows."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from dtviewer.data.inference.association import find_associated_columns
from dtviewer.data.inference.convert import get_column_type, to_float_array
from dtviewer.data.inference.numbers import are_integers
from dtviewer.data.source_table import ColumnType

_ID_WORDS = frozenset({"id", "uuid", "guid", "identifier", "rowid", "userid", "caseid", "rownames"})
_PERSON_WORDS = frozenset({"student", "patient", "customer", "person", "subject", "subj", "participant", "respondent"})
_ID_WORDS |= {f"{person}id" for person in _PERSON_WORDS}
# These identify groups only if their values are numbered: "subject" may be a school subject, and "family" a taxon.
_GROUP_WORDS = frozenset({"subject", "family", "household"})
_PLAIN_ID_WORDS = _ID_WORDS | _PERSON_WORDS | {"no", "nr", "number", "code"}
_COUNTER_WORDS = _PERSON_WORDS | {"#", "no", "nr", "num", "number", "index", "idx", "row", "column", "unnamed", "day"}
_COUNTER_WORDS |= {"case", "example", "instance", "sample", "record", "obs", "observation"}
# These often increase by one per row, but are predictors.
_MEASUREMENT_WORDS = frozenset({"x", "t", "time", "age", "year", "years", "hour", "hours", "week", "month", "rank"})
_NUMBERING_WORDS = _PERSON_WORDS | {"no", "nr", "number", "#", "phone", "telephone", "tel", "mobile", "account", "acct"}
_NUMBERING_WORDS |= {"ssn", "serial", "ref", "reference", "employee", "member", "matric", "matrikelnummer", "isbn"}
_QUANTITY_WORDS = frozenset({"of", "pop", "population", "price", "cost", "amount", "value", "total", "count", "size"})
_QUANTITY_WORDS |= {"gdp", "gnp", "revenue", "sales", "income", "salary", "budget", "balance", "assets", "debt", "cap"}
_QUANTITY_WORDS |= {"volume", "gross", "profit", "spend", "area", "bytes", "views", "loan", "usd", "eur", "distance"}
_QUANTITY_WORDS |= {"mktcap", "marketcap", "turnover", "earnings", "ebitda", "equity", "valuation", "expenditure"}
_QUANTITY_WORDS |= {"umsatz", "betrag", "gewinn", "montant", "ingresos", "ventas", "fatturato", "receita", "omzet"}
_TIME_WORDS = frozenset({"t", "ts", "time", "timestamp", "date", "datetime", "epoch", "unix", "utc", "at", "when"})
_TIME_WORDS |= {"created", "updated", "modified", "start", "end", "seconds", "ms", "since", "login", "seen", "deadline"}
_WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|#")

_MIN_ID_ROWS = 3  # for a column that is named like an id
_MIN_LABEL_ROWS = 6  # in a shorter table, an ordinary category may well never repeat
_MIN_COUNTER_ROWS = 5
_MIN_LONG_COUNTER_ROWS = 30  # from this length, a row counter may skip values or have any name
_MIN_DISTINCT_FRACTION = 0.95  # a few people share a name
_MAX_CATEGORY_LEVELS = 30
_MIN_GROUPS = 4
_MIN_QUALIFIED_ID_GROUPS = 20  # a "type_id" with a dozen values is a category
_SAMPLE_ROW_COUNT = 1000
_MAX_NAME_LENGTH = 200
_MIN_YEAR = 1500
_MAX_YEAR = 2100
_MIN_LONG_ID_DIGITS = 9
_MIN_NAMED_ID_DIGITS = 6  # for a column with one of `_NUMBERING_WORDS` in its name
_MIN_LONG_ID_ROWS = 8
_MIN_GROWTH_RATE = 1e-3
_MAX_SERIAL_RELATIVE_RANGE = 0.02  # serial numbers share their leading digits
_MAX_ROUND_FRACTION = 0.5  # of multiples of 100; estimates and prices have more
_MIN_TIMESTAMP_SECONDS = 1.01e9  # 2002; identifiers often start at 1,000,000,000
_MAX_TIMESTAMP_SECONDS = 1.95e9  # 2031; student numbers often start with a year
_TICKS_PER_SECOND = {10: 1, 13: 1000}  # by the digit count of a timestamp
_COMPACT_DATE = re.compile(
    r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-3])(?:[0-5]\d){0,2})?"
)


def tokenize_name(name: object) -> list[str]:
    """Return the lowercase words of the column name `name`, split at punctuation, digits and camel case."""
    return [word.lower() for word in _WORD_PATTERN.findall(str(name)[:_MAX_NAME_LENGTH])]


def find_identifier_columns(frame: pd.DataFrame, *role_columns: str | None) -> list[str]:
    """Return the row identifiers outside `role_columns`, or none if no other predictor would remain.

    Long numbers that may be amounts are identifiers only if they are associated with no other column.
    """
    columns = [(index, series) for index, (name, series) in enumerate(frame.items()) if name not in role_columns]
    identifiers = [
        str(series.name) for index, series in columns if is_row_identifier(series, is_first_column=index == 0)
    ]
    if possible_amounts := [name for name in identifiers if _may_be_amounts(frame[name])]:
        certain_identifiers = [name for name in identifiers if name not in possible_amounts]
        amounts = find_associated_columns(frame.drop(columns=certain_identifiers), possible_amounts)
        identifiers = [name for name in identifiers if name not in amounts]
    return identifiers if len(identifiers) < len(columns) else []


def is_row_identifier(series: pd.Series, *, is_first_column: bool) -> bool:
    """Return whether the values of `series` name or number the rows."""
    words = tokenize_name(series.name)
    column_type = get_column_type(series)
    has_id_name = not _ID_WORDS.isdisjoint(words)
    min_row_count = _MIN_ID_ROWS if has_id_name else _MIN_COUNTER_ROWS
    if column_type == ColumnType.DATE or series.dtype.kind == "m" or len(series) < min_row_count:
        return False
    if column_type == ColumnType.CATEGORY:
        cells = series.array
        if isinstance(cells, pd.Categorical) and cells.ordered:
            return False
        if _has_few_values(cells):
            return False
        may_be_label = has_id_name or len(series) >= _MIN_LABEL_ROWS
        if may_be_label and _is_distinct(series.iloc[:_SAMPLE_ROW_COUNT]) and _is_distinct(series):
            return True
        return is_mostly_distinct(series)
    # Measurements are often all distinct too, so a numeric column needs an id name or must count the rows.
    if has_id_name:
        return are_integers(_get_finite_values(series)) and _is_distinct(series)
    if _are_long_serial_numbers(series, words) and not _may_be_timestamps(series, words):
        return True
    if series.name != "X" and not _MEASUREMENT_WORDS.isdisjoint(words):  # R calls its row numbers X
        return False
    if is_first_column:
        return _is_leading_row_counter(series)
    return _is_strict_row_counter(series, has_counter_name=_COUNTER_WORDS.issuperset(words))


def may_be_long_identifier(series: pd.Series) -> bool:
    """Return whether `series` has long numbers that could equally be identifiers or Unix timestamps."""
    words = tokenize_name(series.name)
    return _are_long_serial_numbers(series, words) and _may_be_timestamps(series, words)


def _are_long_serial_numbers(series: pd.Series, name_words: list[str]) -> bool:
    """Return whether `series` has nearly unique long integers of one width, like student or phone numbers."""
    if series.dtype.kind not in "iuf":
        return False
    if not _QUANTITY_WORDS.isdisjoint(name_words) or not _TIME_WORDS.isdisjoint(name_words):
        return False
    has_numbering_name = not _NUMBERING_WORDS.isdisjoint(name_words)
    min_digit_count = _MIN_NAMED_ID_DIGITS if has_numbering_name else _MIN_LONG_ID_DIGITS
    sample = _sample_finite_values(series)
    min_row_count = _MIN_COUNTER_ROWS if has_numbering_name else _MIN_LONG_ID_ROWS
    if len(sample) < min_row_count or sample.min() < 10 ** (min_digit_count - 1) or not are_integers(sample):
        return False
    texts = [str(number) for number in sample.astype(np.int64).tolist()]
    digit_count = len(texts[0])
    if any(len(text) != digit_count for text in texts) or np.mean(sample % 100 == 0) > _MAX_ROUND_FRACTION:
        return False
    if not has_numbering_name:
        increments = np.diff(sample)
        # A large country's population, year by year, also has nine digits.
        is_growth_series = digit_count == _MIN_LONG_ID_DIGITS and np.median(increments / sample[1:]) > _MIN_GROWTH_RATE
        is_sorted = bool((increments > 0).all())
        if (is_sorted and is_growth_series) or all(map(_COMPACT_DATE.fullmatch, texts)):
            return False
    return _is_distinct(series)


def _may_be_amounts(series: pd.Series) -> bool:
    """Return whether `series` has long numbers that are not named, sorted or densely packed as serial numbers are."""
    words = tokenize_name(series.name)
    if not (_NUMBERING_WORDS | _ID_WORDS).isdisjoint(words) or not _are_long_serial_numbers(series, words):
        return False
    sample = _sample_finite_values(series)
    if (np.diff(sample) >= 0).all():  # descending order is that of a ranking by amount
        return False
    # The median ignores the wide gaps between blocks of serial numbers, such as one block for each year.
    occupied_range = np.median(np.diff(np.sort(sample))) * len(sample)
    return bool(occupied_range > _MAX_SERIAL_RELATIVE_RANGE * np.median(sample))


def _may_be_timestamps(series: pd.Series, name_words: list[str]) -> bool:
    """Return whether the long integers of `series` are recent Unix timestamps, as far as their range and name show."""
    if not (_NUMBERING_WORDS | _ID_WORDS).isdisjoint(name_words):
        return False
    sample = _sample_finite_values(series)
    ticks_per_second = _TICKS_PER_SECOND.get(len(str(int(sample[0]))))
    if ticks_per_second is None:
        return False
    return bool(_MIN_TIMESTAMP_SECONDS <= sample.max() / ticks_per_second <= _MAX_TIMESTAMP_SECONDS)


def _sample_finite_values(series: pd.Series) -> NDArray[np.float64]:
    """Return the finite values among about `_SAMPLE_ROW_COUNT` evenly spaced rows of `series`."""
    stride = len(series) // _SAMPLE_ROW_COUNT + 1
    if isinstance(series.dtype, np.dtype):  # indexing in pandas is slow, and this runs on every numeric column
        numbers = np.asarray(series.values[::stride], np.float64)
        return numbers[np.isfinite(numbers)]
    return _get_finite_values(series.iloc[::stride])


def find_group_column(frame: pd.DataFrame, candidates: Collection[str]) -> str | None:
    """Return the one of `candidates` that is named like an id and has repeated values, or None.

    Of several, one with an unqualified id name is preferred, and then the one with the most distinct values.
    """
    matches = []
    for name in candidates:
        words = set(tokenize_name(name))
        is_plain_id = bool(words & (_ID_WORDS | _PERSON_WORDS)) and words <= _PLAIN_ID_WORDS
        is_group_word = len(words) == 1 and words <= _GROUP_WORDS
        if not (is_plain_id or is_group_word or words & _ID_WORDS):
            continue
        present = frame[name].dropna()
        is_integral = present.dtype.kind in "iuf" and are_integers(present.to_numpy())
        if not is_integral and get_column_type(present) is not ColumnType.CATEGORY:
            continue
        if is_group_word and not re.search(r"\d", "".join(map(str, present.iloc[:_SAMPLE_ROW_COUNT]))):
            continue
        group_count = present.nunique()
        min_group_count = _MIN_GROUPS if is_plain_id else _MIN_QUALIFIED_ID_GROUPS
        if min_group_count <= group_count < _MIN_DISTINCT_FRACTION * len(present):
            matches.append((is_plain_id, group_count, name))
    return max(matches)[2] if matches else None


def is_mostly_distinct(series: pd.Series) -> bool:
    """Return whether `series` has mostly distinct values, like ticket numbers, on which a tree would overfit."""

    def has_many_values(subset: pd.Series) -> bool:
        cells = subset.array
        present = cells.codes[cells.codes >= 0] if isinstance(cells, pd.Categorical) else subset.dropna().astype(str)
        return len(pd.unique(present)) > max(_MAX_CATEGORY_LEVELS, len(present) / 2)

    if isinstance(series.array, pd.Categorical) and len(series.array.categories) <= _MAX_CATEGORY_LEVELS:
        return False
    return (
        len(series) > _MAX_CATEGORY_LEVELS
        and has_many_values(series.iloc[:_SAMPLE_ROW_COUNT])
        and has_many_values(series)
    )


def _has_few_values(cells: ExtensionArray) -> bool:
    """Return whether `cells` has too few values to identify rows. This fast check decides most columns."""
    if isinstance(cells, pd.Categorical):
        value_count = len(cells.categories)
    else:
        sample = np.asarray(cells[:_SAMPLE_ROW_COUNT]).tolist()
        if isinstance(cells.dtype, pd.StringDtype):
            value_count = len(set(sample))
        else:
            value_count = len({str(value) for value in sample})
    return value_count <= _MAX_CATEGORY_LEVELS and 2 * value_count < _MIN_DISTINCT_FRACTION * len(cells)


def _is_distinct(series: pd.Series) -> bool:
    """Return whether more than half of `series` is present, and nearly all of that is distinct."""
    present = series.dropna()
    if present.dtype == object:
        present = present.astype(str)  # cells may be lists, which cannot be hashed
    return 2 * len(present) > len(series) and present.nunique() >= _MIN_DISTINCT_FRACTION * len(present)


def _is_strict_row_counter(series: pd.Series, *, has_counter_name: bool) -> bool:
    """Return whether `series` increases by one per row from 0 or 1."""
    numbers = to_float_array(series)
    if not has_counter_name and len(numbers) < _MIN_LONG_COUNTER_ROWS:
        return False
    return numbers[0] in (0, 1) and numbers[1] == numbers[0] + 1 and bool((np.diff(numbers) == 1).all())


def _is_leading_row_counter(series: pd.Series) -> bool:
    """Return whether a first column numbers the rows. It may be unsorted, skip values, and start at any non-year."""
    numbers = _get_finite_values(series)  # one invalid cell does not make it a measurement
    if len(numbers) < max(_MIN_COUNTER_ROWS, _MIN_DISTINCT_FRACTION * len(series) - 1):
        return False
    minimum = numbers.min()
    span = np.ptp(numbers) + 1
    max_span = 2 * len(series) if len(numbers) >= _MIN_LONG_COUNTER_ROWS else len(series)
    if span > max_span or not are_integers(numbers):
        return False
    are_years = _MIN_YEAR <= minimum <= _MAX_YEAR - span
    return not are_years and len(pd.unique(numbers)) == len(numbers)


def _get_finite_values(series: pd.Series) -> NDArray[np.float64]:
    numbers = to_float_array(series)
    return numbers[np.isfinite(numbers)]
