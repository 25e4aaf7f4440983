"""Inferring the order of categories."""

import pytest

from dtviewer.data.encoding.column import encode_training_column


@pytest.mark.parametrize(
    ("labels", "is_ordered"),
    [
        (["<=30", "31-40", ">40"], True),
        (["1-5", "6-10", "11-20"], True),
        (["0-39g/day", "40-79", "80-119", "120+"], True),
        (["low", "medium", "high"], True),
        (["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"], True),
        (["Monday", "Tuesday", "Wednesday", "Friday"], False),
        (["Jan", "Feb", "Mar", "Apr"], False),
    ],
)
def test_categories_are_sorted_in_natural_order(open_content, labels, is_ordered):
    rows = " / ".join(f"{value},{'ab'[index % 2]}" for index, value in enumerate(sorted(labels) * 3))
    column, _ = encode_training_column(open_content(f"x,y / {rows}").prepare_frame()["x"])
    assert list(column.labels) == labels
    assert column.is_ordered == is_ordered


def test_cart_groups_only_adjacent_ordinal_categories(run_tree_command):
    rows = " / ".join(["low,a", "medium,b", "high,a"] * 4)
    root, _ = run_tree_command(f"x,y / {rows}", "--algorithm", "cart", "--pruning", "none")
    assert sorted(child["weight"] for child in root["children"]) == [4, 8]
    assert any("children" in child for child in root["children"])


def test_arff_declaration_sets_display_order_only(open_content):
    text = "@relation r / @attribute x {small,big,all} / @attribute y {b,a} / @data / big,a / all,b / small,a"
    column, _ = encode_training_column(open_content(text, "t.arff").prepare_frame()["x"])
    assert column.labels == ("small", "big", "all")
    assert column.is_ordered is False
