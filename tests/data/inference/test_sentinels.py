"""Numbers that stand for a missing value."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.inference.sentinels import find_sentinels
from tests.helpers.documents import create_inline_document, save_and_reopen
from tests.helpers.note_actions import apply_note_action, find_note

AGES = list(range(18, 90, 3))


def create_age_document(sentinel):
    """Return a document in which the rows with `sentinel` have the class of the old."""
    rows = [f"{age},{'old' if age > 50 else 'young'}" for age in AGES] + [f"{sentinel},old"] * 3
    return create_inline_document(" / ".join(["age,y", *rows]))


@pytest.mark.parametrize("sentinel", [-999, -99, -9999, 999, 9999, 99999, -1])
def test_sentinel_among_ages_is_missing(sentinel):
    document = create_age_document(sentinel)
    assert document.prepare_frame()["age"].isna().sum() == 3
    assert find_note(document, f"{sentinel} in “age” (3 rows)").is_high_priority


@pytest.mark.parametrize(
    "values",
    [
        [*range(900, 1000)],
        [*range(100)],
        [-1, -1, 0, 0, 1, 1],
        [-1, -1, 0, 0, 0, 1, 2, 3, 4, 5, 6],
        [-999, -850, -400, 20, 700],
        [99, 149, 199, 249, 999, 999],
    ],
)
def test_end_of_a_scale_is_no_sentinel(values):
    assert find_sentinels(pd.Series(values)) == []


def test_doubtful_sentinel_is_asked_about():
    rows = [f"{days},{'ab'[days % 2]}" for days in [-1, -1, -1, 1, 2, 5, 8, 30, 200]]
    document = create_inline_document(" / ".join(["days,y", *rows]))
    assert document.prepare_frame()["days"].notna().all()
    assert find_note(document, "may be a code").is_warning
    assert apply_note_action(document, "may be a code").prepare_frame()["days"].isna().sum() == 3


def test_choice_survives_saving(tmp_path):
    reopened = save_and_reopen(create_age_document(-999), tmp_path)
    assert reopened.prepare_frame()["age"].min() == 18
    kept = save_and_reopen(apply_note_action(reopened, "-999"), tmp_path)
    assert kept.prepare_frame()["age"].min() == -999
    assert apply_note_action(kept, "Kept as a real value").prepare_frame()["age"].min() == 18


def test_missing_option_keeps_sentinels(write_file):
    path = write_file("age,y / 20,a / 30,b / 45,a / -999,b")
    assert dtviewer.read_table(path)["age"].min() == 20
    assert dtviewer.read_table(path, missing="blank")["age"].min() == -999


def test_new_rows_and_sql_treat_a_sentinel_as_missing(write_file, tmp_path):
    model = dtviewer.Model.from_document(create_age_document(-999))
    expected = ["old", "young", "old"]
    assert list(model.predict(pd.DataFrame({"age": [-999, 20, np.nan]}))) == expected
    model.predict_file(write_file("age / -999 / 20 / NA"), tmp_path / "predicted.csv")
    assert pd.read_csv(tmp_path / "predicted.csv")["predicted y"].tolist() == expected
    model.export(tmp_path / "tree.sql", table="people")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE people (age); INSERT INTO people VALUES (-999), (20), (NULL)")
        assert [row[1] for row in connection.execute((tmp_path / "tree.sql").read_text())] == expected


def test_fit_notes_a_sentinel_and_keeps_it():
    frame = pd.DataFrame({"age": [-999, -999, 20, 30, 40], "y": list("aabbb")})
    model = dtviewer.fit(frame, "y")
    assert any("-999 in “age”" in note for note in model.notes)
    assert "missing" not in model.to_text()


def test_model_of_a_read_table_treats_a_sentinel_as_missing(write_file):
    frame = dtviewer.read_table(write_file("age,y / 20,a / 25,a / 60,b / 70,b / -999,b / -999,b"))
    assert list(dtviewer.fit(frame, "y").predict(pd.DataFrame({"age": [-999, 21]}))) == ["b", "a"]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [-999, -998]),
        (AGES, [997, 998, 999]),
        (AGES, [997, 998]),
        (AGES, [9998, 9999]),
        (AGES, [7777, 9999]),
        (AGES, [-99, -98]),
        (AGES, [-9, -8, -7]),
        (AGES, [-2, -1]),
        (AGES, [-9, -8, 998, 999]),
        ([1, 2, 3, 4, 5] * 5, [98, 99]),
        ([*range(11)] * 2, [77, 88, 99]),
        ([*range(11)] * 2, [-9, -8, -7]),
        ([95, 96, 97, 98, 99] * 5, [999]),
    ],
)
def test_related_codes_are_all_missing(values, codes):
    assert find_sentinels(pd.Series(values + codes * 3)) == [(code, 3, True) for code in codes]


@pytest.mark.parametrize(("values", "codes"), [(AGES, [98, 99]), ([*range(11)] * 2, [-9, -8, -2, -1])])
def test_related_codes_near_the_other_values_are_uncertain(values, codes):
    assert find_sentinels(pd.Series(values + codes * 3)) == [(code, 3, False) for code in codes]


@pytest.mark.parametrize("values", [range(-9, 30), range(-3, 4), range(18, 100), range(-999, 0), [-2, -1, 1, 2]])
def test_consecutive_values_of_a_scale_are_no_codes(values):
    assert find_sentinels(pd.Series([*values] * 3)) == []
