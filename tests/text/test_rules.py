"""A tree as if-then rules and as indented text."""

import re

import numpy as np
import pandas as pd
import pytest

from dtviewer.text.rules import build_rule, iterate_leaf_rules, iterate_text_lines
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame, read_inline_frame


def build_leaf_rules(tree, **options):
    return [build_rule(tree, leaf, **options) for leaf in np.flatnonzero(tree.is_leaf)]


def evaluate_condition(condition, frame):
    """Parse the text `condition`, and return the mask of the rows of `frame` that satisfy it."""
    if match := re.fullmatch(r"\((.*) or is missing\)", condition):
        column_name = re.search("|".join(frame.columns), match[1])[0]
        return evaluate_condition(match[1], frame) | frame[column_name].isna()
    if match := re.fullmatch(r"(\w+) (is missing|has a value)", condition):
        return frame[match[1]].isna() == (match[2] == "is missing")
    if match := re.fullmatch(r"(\w+) (?:= |in \{)([^}]*)\}?", condition):
        return frame[match[1]].isin(match[2].split(", "))
    return frame.eval(condition.replace("≤", "<=").replace("−", "-"))


def test_conditions_on_one_attribute_are_merged():
    tree = fit_frame(read_inline_frame("x,y / 1,a / 2,a / 3,b / 4,b / 5,c / 6,c")).tree
    assert sorted(rule.to_text() for rule in build_leaf_rules(tree)) == [
        "If 2.5 < x ≤ 4.5 then y = b (2 rows, training accuracy 100%)",
        "If x > 4.5 then y = c (2 rows, training accuracy 100%)",
        "If x ≤ 2.5 then y = a (2 rows, training accuracy 100%)",
    ]


@pytest.mark.parametrize(
    ("values", "expected_premise"), [([1, 2, 3, 4, 5, 6], "x is 3 to 4"), ([1.0, 2, 3, 4, 5, 6.5], "2.5 < x ≤ 4.5")]
)
def test_plain_language_rule_merges_ranges(values, expected_premise):
    tree = fit_frame(pd.DataFrame({"x": values, "y": list("aabbcc")})).tree
    assert expected_premise in [rule.premise for rule in build_leaf_rules(tree, use_plain_language=True)]


@pytest.mark.parametrize(("algorithm", "missing_fraction"), [("id3", 0.2), ("cart", 0.2), ("c45", 0)])
def test_each_rule_selects_the_rows_of_its_leaf(algorithm, missing_fraction):
    frame = create_random_frame(8, 120, missing_fraction=missing_fraction)
    model = fit_frame(frame, algorithm=algorithm, pruning="none")
    tree = model.tree
    routing = tree.predictor.route_rows(model.training.dataset.values, np.arange(120), NULL_PROGRESS)
    assert sorted(dict(iterate_leaf_rules(tree))) == np.flatnonzero(tree.is_leaf).tolist()
    for leaf, rule in iterate_leaf_rules(tree):
        assert rule == build_rule(tree, leaf)
        assert len(rule.conditions) == len({step.column for step in tree.get_path(leaf)})
        row_mask = np.all([evaluate_condition(condition, frame) for condition in rule.conditions], axis=0)
        assert np.flatnonzero(row_mask).tolist() == sorted(routing.input_indices[routing.nodes == leaf])


def test_weather_tree_as_text():
    assert list(iterate_text_lines(fit_frame(load_sample_frame("weather")).tree)) == [
        "Outlook = Overcast: Yes (4 Yes)",
        "Outlook = Rainy",
        "|   Windy = False: Yes (3 Yes)",
        "|   Windy = True: No (2 No)",
        "Outlook = Sunny",
        "|   Humidity = High: No (3 No)",
        "|   Humidity = Normal: Yes (2 Yes)",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_rule_excludes_exactly_the_categories_that_take_other_paths(seed):
    generator = np.random.default_rng(seed)
    labels = [f"city{index}" for index in range(16)]
    codes = generator.integers(0, len(labels), 400)
    # The last two cities occur in one region only, so nodes of the other region never see them.
    regions = np.where(codes >= 14, 1, generator.integers(0, 2, len(codes)))
    is_high = np.isin(codes, generator.choice(14, 3, replace=False))
    frame = pd.DataFrame({"region": regions, "city": np.take(labels, codes), "y": regions * 20.0 + is_high * 10.5})
    tree = fit_frame(frame, pruning="none").tree
    city = next(column for column in tree.attributes if column.name == "city")
    checked_count = 0
    for leaf, rule in iterate_leaf_rules(tree, use_plain_language=True):
        if match := re.search(r"city is none of (.*)", rule.premise):
            _, branch = tree.get_incoming_edge(leaf)
            parent = tree.get_parent(leaf)
            expected = {label for code, label in enumerate(city.labels) if tree.select_branch(parent, code) != branch}
            assert set(match[1].split(", ")) == expected
            checked_count += 1
    assert checked_count == 2
