"""Finding probable typing errors among a column's labels."""

import pytest

from dtviewer.data.inference.misspellings import find_misspellings


@pytest.mark.parametrize(
    ("label", "intended_label"),
    [
        ("meduim", "medium"),
        ("Suny", "Sunny"),
        ("yse", "yes"),
        ("yess", "yes"),
        ("noo", "no"),
        ("Overcest", "Overcast"),
        ("very hihg", "very high"),
        ("mikd", "mild"),
    ],
)
def test_typing_error_is_found(label, intended_label):
    assert find_misspellings({intended_label: 3, label: 1, "other": 4}) == [(label, intended_label)]


@pytest.mark.parametrize(
    ("label", "common_label"),
    [
        ("Aa", "AA"),
        ("AaBb", "AABb"),
        ("atypical", "typical"),
        ("female", "male"),
        ("Iraq", "Iran"),
        ("group 2", "group 1"),
        ("typeB", "typeA"),
        ("stage iii", "stage ii"),
        ("not", "no"),
        ("BA", "AB"),
        ("ec", "ecc"),
    ],
)
def test_distinct_category_is_not_flagged(label, common_label):
    assert find_misspellings({common_label: 6, label: 1}) == []


def test_similar_labels_that_are_both_common_are_not_flagged():
    assert find_misspellings({"form": 5, "from": 3}) == []
