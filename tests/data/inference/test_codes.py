"""Numbers that are codes or identifiers, and not quantities."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from tests.helpers.documents import create_inline_document
from tests.helpers.note_actions import apply_note_action, find_note

ROW_COUNT = 40
POSTCODES = [10115, 80331, 50667, 20095] * 10


def create_document(name, values):
    rows = [f"{row % 7},{value},{'ab'[row % 2]}" for row, value in enumerate(values)]
    return create_inline_document(" / ".join([f"size,{name},y", *rows]))


def draw_integers(low, high):
    return np.random.default_rng(0).integers(low, high, ROW_COUNT)


@pytest.mark.usefixtures("small_and_large_file")
@pytest.mark.parametrize("name", ["zip", "Postcode", "PLZ", "ZipCode", "area_code", "county_fips", "product code"])
def test_codes_are_categories_until_the_note_is_followed(name):
    document = create_document(name, POSTCODES)
    assert document.prepare_frame()[name].tolist() == list(map(str, POSTCODES))
    assert apply_note_action(document, "look like codes").prepare_frame()[name].tolist() == POSTCODES


@pytest.mark.parametrize("name", ["lines_of_code", "income by zip", "zip_population", "code_size"])
def test_quantities_named_after_codes_stay_numbers(name):
    assert create_document(name, POSTCODES).prepare_frame()[name].tolist() == POSTCODES


def test_fit_notes_codes():
    model = dtviewer.fit(pd.DataFrame({"zip": POSTCODES, "y": list("ab") * 20}), "y")
    assert any("look like codes" in note for note in model.notes)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("student", 1_200_000_000, 1_300_000_000),
        ("matrikel", 2_019_000_000, 2_024_000_000),
        ("x", 4_150_000_000, 9_190_000_000),
        ("col", 1_000_000_000, 1_000_010_000),
        ("account", 10_000_000, 99_999_999),
    ],
)
def test_long_numbers_of_one_width_are_left_out(name, low, high):
    assert create_document(name, draw_integers(low, high)).config.ignored_columns == (name,)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("population", draw_integers(100_000_000, 999_999_999)),
        ("people", draw_integers(1_000_000, 1_400_000_000)),
        ("house", draw_integers(1_000_000, 9_999_999)),
        ("deal", draw_integers(1_000_000, 9_999_999) * 1000),
        ("USA", 200_000_001 + np.arange(ROW_COUNT) * 2_345_677),
        ("created_at", draw_integers(1_500_000_000, 1_700_000_000)),
        ("event", draw_integers(1_500_000_000_000, 1_700_000_000_000)),
    ],
)
def test_quantities_and_timestamps_are_used(name, values):
    assert create_document(name, values).config.ignored_columns == ()


def test_timestamp_with_a_neutral_name_is_asked_about():
    document = create_document("event", draw_integers(1_500_000_000, 1_700_000_000))
    assert find_note(document, "may be identifiers").is_high_priority
    assert apply_note_action(document, "may be identifiers").config.ignored_columns == ("event",)


@pytest.mark.parametrize("name", ["CAP", "cap_residenza", "CP", "CEP", "CEP_cliente", "code postal", "postnummer"])
def test_postcodes_of_other_countries_are_categories(name):
    assert create_document(name, POSTCODES).prepare_frame()[name].tolist() == list(map(str, POSTCODES))


@pytest.mark.parametrize(
    ("name", "values"),
    [("market cap", POSTCODES), ("cap", [20_000, 35_000, 50_000, 72_500] * 10), ("CP", [310, 1254, 2890, 77] * 10)],
)
def test_quantities_named_like_postcodes_stay_numbers(name, values):
    assert create_document(name, values).prepare_frame()[name].tolist() == values
