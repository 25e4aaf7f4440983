"""Distinguishing large amounts from serial numbers by their association with other columns."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.inference.identifiers import find_identifier_columns

ROW_COUNT = 200
NUMBERS = np.random.default_rng(0).integers(10**9, 10**10, ROW_COUNT)
NOISE = np.random.default_rng(1).normal(size=ROW_COUNT)


def list_identifiers(name, numbers, target):
    frame = pd.DataFrame({"noise": NOISE, name: numbers, "y": target})
    return find_identifier_columns(frame, "y")


@pytest.mark.parametrize(
    "target",
    [np.where(NUMBERS + 1e9 * NOISE > 5e9, "a", "b"), np.log(NUMBERS) + NOISE / 2, abs(NUMBERS - 5.5e9) < 2e9],
)
def test_associated_amounts_are_used(target):
    assert list_identifiers("obrat", NUMBERS, target) == []


def test_unassociated_numbers_are_identifiers():
    assert list_identifiers("obrat", NUMBERS, NOISE > 0) == ["obrat"]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("student", NUMBERS),
        ("col", np.sort(NUMBERS)),
        ("col", (19 + np.arange(ROW_COUNT) % 5) * 10**8 + NUMBERS % 10**5),
    ],
)
def test_named_sorted_or_dense_numbers_are_identifiers_despite_association(name, numbers):
    assert list_identifiers(name, numbers, numbers > np.median(numbers)) == [name]
