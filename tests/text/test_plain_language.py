"""Branch labels, thresholds and quantities in plain language."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.encoding.column import Column, DisplayNames
from dtviewer.data.source_table import ColumnType
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.text.labels.condition_text import format_split_summary
from dtviewer.text.labels.plain_language import (
    format_plain_branch_label,
    format_plain_split_summary,
    format_rounded_quantity,
)
from dtviewer.text.rules import build_rule
from tests.helpers.models import NULL_PROGRESS, fit_frame


def format_branch_labels(left, right, unit=""):
    """Return the two labels of the split that separates the values `left` from the values `right`."""
    frame = pd.DataFrame({"x": pd.concat([pd.Series(left), pd.Series(right)], ignore_index=True)})
    frame["y"] = ["a"] * len(left) + ["b"] * len(right)
    config = ModelConfig("y", display_names={"x": DisplayNames(unit=unit)}).with_changes(algorithm="cart")
    split = FitPipeline(frame).fit(config, NULL_PROGRESS).tree.get_split(0)
    return [format_plain_branch_label(split, branch_index).replace("\xa0", " ") for branch_index in (0, 1)]


def create_ordinal(*values):
    return pd.Categorical(values, ["low", "medium", "high", "top"], ordered=True)


@pytest.mark.parametrize(
    ("left", "right", "options", "expected"),
    [
        ([20, 22], [23, 30], {}, ["≤ 22.5", "> 22.5"]),
        ([-9, -3], [-2, 5], {}, ["≤ −2.5", "> −2.5"]),
        ([0, 0], [1, 7], {}, ["0", "> 0.5"]),
        ([36, 36], [60, 60], {}, ["36", "60"]),
        ([20, 22, None], [23, 30], {}, ["≤ 22.5 or missing", "> 22.5"]),
        ([1990, 2004], [2005, 2020], {}, ["≤ 2004.5", "> 2004.5"]),
        ([900, 2004], [2005, 9000], {}, ["≤ 2,004.5", "> 2,004.5"]),
        ([1e9, 2.3e9], [2.5e9, 4e9], {"unit": "$"}, ["≤ $2,400,000,000", "> $2,400,000,000"]),
        ([0.5, 1.25], [1.75, 3], {"unit": "€"}, ["≤ €1.50", "> €1.50"]),
        ([0.5, 11.8], [11.81, 30], {"unit": "kg"}, ["≤ 11.805 kg", "> 11.805 kg"]),
        ([1.5, 2], [3, 4], {"unit": "%"}, ["≤ 2.5%", "> 2.5%"]),
        ([1000, 1490], [1500, 1501], {}, ["≤ 1,495", "≥ 1,496"]),
        (create_ordinal("low", "medium", "high"), create_ordinal("top"), {}, ["low to high", "top"]),
        (["p", "q"], ["r"], {}, ["p or q", "r"]),
        (list("abcdef"), ["y", "z"], {}, ["any other", "y or z"]),
        (["yes, often", "no"], ["r"], {}, ["no; yes, often", "r"]),
        (
            pd.to_datetime(["2024-02-01", "2024-02-29"]),
            pd.to_datetime(["2024-03-01"]),
            {},
            ["up to 29 Feb 2024", "from 1 Mar 2024"],
        ),
        (
            pd.to_datetime(["2024-02-01 08:00", "2024-02-29 17:30"]),
            pd.to_datetime(["2024-03-01 09:15"]),
            {},
            ["before 1 Mar 2024", "from 1 Mar 2024"],
        ),
        (
            pd.to_datetime(["2024-02-01 08:00", "2024-03-01 00:00"]),
            pd.to_datetime(["2024-03-01 09:15"]),
            {},
            ["up to the start of 1 Mar 2024", "after the start of 1 Mar 2024"],
        ),
    ],
)
def test_plain_branch_labels(left, right, options, expected):
    assert format_branch_labels(left, right, **options) == expected


@pytest.mark.parametrize(
    ("selection", "expected"), [("adjusted", ["≤ −1,205", "≥ −1,204"]), ("raw", ["≤ −1,204.5", "> −1,204.5"])]
)
def test_tree_panel_and_rules_show_the_threshold_of_the_model(selection, expected):
    balances = np.arange(-1_304, -1_104)
    frame = pd.DataFrame({"balance": balances, "y": np.where(balances <= -1_205, "a", "b")})
    tree = fit_frame(frame, selection=selection).tree
    split = tree.get_split(0)
    lower_label = expected[0]
    assert split.thresholds == (float(lower_label[2:].replace("−", "-").replace(",", "")),)
    assert [format_plain_branch_label(split, branch).replace("\xa0", " ") for branch in (0, 1)] == expected
    assert format_split_summary(split) == lower_label
    assert format_plain_split_summary(split).replace("\xa0", " ") == lower_label
    for use_plain_language in (False, True):
        rule = build_rule(tree, 1, use_plain_language=use_plain_language)
        assert rule.premise.replace("\xa0", " ") == f"balance {lower_label}"


@pytest.mark.parametrize(
    ("value", "expected"), [(2.413e9, "$2.41 billion"), (241_523, "$242,000"), (-60.24, "−$60.20"), (0, "$0")]
)
def test_rounded_quantity_keeps_unit(value, expected):
    column = Column("x", ColumnType.NUMBER, display_names=DisplayNames(unit="$"))
    assert format_rounded_quantity(column, value).replace("\xa0", " ") == expected


def test_inferred_units_are_shown_after_reloading_project(tmp_path):
    rows = [f'{weight} kg,"${3000 if weight > 40 else 1000:,}"' for weight in range(1, 81)]
    (tmp_path / "t.csv").write_text("\n".join(["weight,price", *rows]))
    dtviewer.fit(dtviewer.read_table(tmp_path / "t.csv"), "price", ignore=[]).save(tmp_path / "p.dtree")
    model = dtviewer.load(tmp_path / "p.dtree")
    model.export(tmp_path / "t.svg")
    svg = (tmp_path / "t.svg").read_text(encoding="utf-8")
    assert model.segments().rule.tolist() == ["weight ≥ 41 kg", "weight ≤ 40 kg"]
    assert "Mean price is $3,000 where weight is at least 41 kg, against $1,000 otherwise" in svg
