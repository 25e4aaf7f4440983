"""Random tables written in random CSV dialects are read back unchanged."""

import csv
import io
import random
from datetime import datetime, timedelta

import pytest

from tests.helpers.source_tables import list_values

WORDS = [
    "red",
    "dark blue",
    "a,b",
    "x;y",
    "p|q",
    'say "hi"',
    "two\nlines",
    "it's",
    "été",
    "晴れ",
    "<18",
    "None",
    "=1+1",
]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%d %H:%M:%S"]


def create_random_column(rng, row_count, decimal):
    """Return `row_count` random values and their formatter. The first value makes the format unambiguous."""
    column_type = rng.choice(["whole", "fraction", "date", "word", "code"])
    if column_type == "whole":
        return [rng.randint(2, 10**6) * rng.choice([-1, 1]) for _ in range(row_count)], str
    if column_type == "fraction":
        grouping = rng.choice(["", ","])
        separator_map = str.maketrans(".,", ",." if decimal == "," else ".,")
        numbers = [0.5] + [round(rng.uniform(-9999, 9999), rng.randint(1, 4)) for _ in range(row_count - 1)]
        return numbers, lambda number: format(number, grouping).translate(separator_map)
    if column_type == "date":
        date_format = rng.choice(DATE_FORMATS)
        days = [0] + [rng.randint(-9000, 9000) for _ in range(row_count - 1)]
        return [datetime(2001, 1, 25) + timedelta(day) for day in days], lambda date: date.strftime(date_format)
    if column_type == "code":
        return ["00042"] + [f"{rng.randrange(10**5):05}" for _ in range(row_count - 1)], str
    return rng.choices(rng.sample(WORDS, 4), k=row_count), str


@pytest.mark.slow
@pytest.mark.usefixtures("small_and_large_file")
@pytest.mark.parametrize("seed", range(60))
def test_random_table_is_read_back_unchanged(read_content, seed):
    rng = random.Random(seed)
    row_count = rng.choice([3, 12, 60, 350])
    decimal = rng.choice(".,")
    marker = rng.choice(["", "?", "NA", "null"])
    expected = {}
    formatted_columns = []
    for index in range(rng.randint(1, 6)):
        cells, format_cell = create_random_column(rng, row_count, decimal)
        cells[1:] = [None if rng.random() < 0.1 else cell for cell in cells[1:]]
        expected[rng.choice(["size ", "größe_", "a, b "]) + str(index)] = cells
        formatted_columns.append([marker if cell is None else format_cell(cell) for cell in cells])
    expected["y"] = rng.choices(["yes", "no"], k=row_count)

    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows(
        [*rng.choice([[], [], [["Results"], []]]), expected, *zip(*formatted_columns, expected["y"], strict=True)]
    )
    frame = read_content(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))).frame
    assert {name: list_values(series) for name, series in frame.items()} == expected
