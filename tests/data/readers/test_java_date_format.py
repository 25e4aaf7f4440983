"""Date patterns in ARFF files, which follow Java's SimpleDateFormat."""

import pandas as pd
import pytest

from dtviewer.errors import Error
from tests.helpers.source_tables import join_notes, list_values


@pytest.fixture
def read_date(read_content):
    """Return a function that reads an ARFF file whose column `when` has `pattern`, `text` and a missing value."""

    def read_date(pattern, text, **options):
        header = f'@relation r\n@attribute when date "{pattern}"\n@attribute y {{a,b}}\n@data\n'
        return read_content(f'{header}"{text}",a\n?,b\n'.encode(), "dates.arff", **options)

    return read_date


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("H:m", "9:5", "1970-01-01 09:05"),
        ("yyyy-M-d H:m:s", "2024-03-05 17:05:09", "2024-03-05 17:05:09"),
        ("ss.S", "07.5", "1970-01-01 00:00:07.005"),
        ("ss.SSS", "07.25", "1970-01-01 00:00:07.025"),
        ("ss.S", "07.250", "1970-01-01 00:00:07.250"),
        ("yyyyMMddHHmmssSSS", "20240305170509123", "2024-03-05 17:05:09.123"),
        ("ddMMMyyyy", "5MAR2024", "2024-03-05"),
        ("MMM d, y", "March 5, 2024", "2024-03-05"),
        ("LLLL yyyy", "Mar 2024", "2024-03-01"),
        ("yyyy-MM-dd", "24-03-05", "0024-03-05"),
        ("yy-MM-dd", "2024-03-05", "2024-03-05"),
        ("E, d MMM yyyy G", "Tuesday, 5 Mar 2024 AD", "2024-03-05"),
        ("h:mm a", "12:30 am", "1970-01-01 00:30"),
        ("K:mm aa", "0:30 PM", "1970-01-01 12:30"),
        ("k:mm", "24:30", "1970-01-01 00:30"),
        ("yyyy-DDD", "2024-065", "2024-03-05"),
        ("YYYY-'W'ww-u", "2024-W10-2", "2024-03-05"),
        ("yyyy-MM W E", "2024-03 2 Tue", "2024-03-05"),
        ("yyyy-MM F E", "2024-03 2 Tue", "2024-03-12"),
        ("H:mm z", "9:00 PST", "1970-01-01 17:00"),
        ("H:mm zzzz", "9:00 Central European Summer Time", "1970-01-01 07:00"),
        ("H:mm Z", "9:00 GMT+5:30", "1970-01-01 03:30"),
        ("H:mmX", "9:00-08", "1970-01-01 17:00"),
        ("H:mmXX", "9:00+0530", "1970-01-01 03:30"),
        ("H:mmXXX", "9:00Z", "1970-01-01 09:00"),
        ("h 'o''clock'", "9 o'clock", "1970-01-01 09:00"),
        ("MMM ''yy", "Mar '24", "2024-03-01"),
        ("yyyy年M月d日", "2024年3月5日", "2024-03-05"),
        ("yyyy%MM", "2024%03", "2024-03-01"),
        ("yyyy-MM-dd", "2024-03-05 17:05", "2024-03-05"),
    ],
)
def test_pattern_is_read_as_in_java(read_date, pattern, text, expected):
    assert list_values(read_date(pattern, text).frame["when"]) == [pd.Timestamp(expected), None]


def test_week_year_beside_month_and_day_is_the_calendar_year(read_date):
    assert read_date("YYYY-MM-dd", "2024-03-05").frame["when"][0] == pd.Timestamp("2024-03-05")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("H:m", "24:00"),
        ("h:m", "0:30"),
        ("H:m a", "17:00 AM"),
        ("ss.S", "07.1234"),
        ("yyyy-MM-dd", "2023-02-29"),
        ("yyyy-DDD", "2023-366"),
        ("YYYY-ww", "2024-54"),
        ("E yyyy-MM-dd", "Mon 2024-03-05"),
        ("H:mm Z", "9:00 +2500"),
        ("H:mm z", "9:00 Westeros"),
        ("yyyy", "99999999999999999999"),
    ],
)
def test_invalid_date_names_its_line(read_date, pattern, text):
    with pytest.raises(Error, match=r"Line 5 .* not in its declared format"):
        read_date(pattern, text)


@pytest.mark.parametrize(("pattern", "message"), [("yyyy-qq", "unknown letter “q”"), ("yyyy'T", "not closed")])
def test_invalid_pattern_names_the_cause(read_date, pattern, message):
    with pytest.raises(Error, match=message):
        read_date(pattern, "2024")


@pytest.mark.parametrize(("options", "expected"), [({}, 1955), ({"first_year": 1969}, 2055)])
def test_two_digit_year_uses_the_window(read_date, options, expected):
    assert read_date("dd/MM/yy", "25/03/55", **options).frame["when"][0].year == expected


def test_two_digit_year_gets_a_note(read_date):
    assert "1940 to 2039 in “when”" in join_notes(read_date("dd/MM/yy", "25/03/55"))


def test_window_is_recorded_for_the_column(read_date):
    assert read_date("dd/MM/yy", "25/03/55").get_column_format("when").first_year == 1940
