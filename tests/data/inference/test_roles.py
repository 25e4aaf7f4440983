"""Inferring the target, group and weight columns."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.inference.roles import has_class_codes, infer_target
from dtviewer.data.readers.reading import read_file
from dtviewer.document.document import Document
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.models import NULL_PROGRESS


@pytest.mark.parametrize(
    ("names", "target"),
    [("a b c", "c"), ("Class b c", "Class"), ("class Survived fare", "Survived"), ("label a class", "class")],
)
def test_infer_target_prefers_target_name_over_last_column(names, target):
    assert infer_target(pd.DataFrame(columns=names.split())) == target


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 2, 3] * 3, True),
        ([-1.0, 1.0, None, 1.0], True),
        ([1.5, 2.5] * 5, False),
        ([1, 2, 3, 4, 5], False),
        ([100, 250, 900] * 5, False),
        (list(range(30)) * 5, False),
        (["a", "b"] * 5, False),
    ],
)
def test_has_class_codes_detects_few_repeated_integers(cells, expected):
    assert has_class_codes(pd.Series(cells)) is expected


@pytest.mark.parametrize("last_column", [[f"Remark {row}" for row in range(40)], pd.date_range("2024", periods=40)])
def test_infer_target_skips_free_text_and_dates(last_column):
    assert infer_target(pd.DataFrame({"x": range(40), "ripe": ["yes", "no"] * 20, "last": last_column})) == "ripe"


@pytest.mark.parametrize(
    ("name", "last_column", "target"),
    [
        ("prof", [*range(1, 21), *range(20, 0, -1)], "ripe"),
        ("t", range(1, 41), "ripe"),
        ("litter", [row // 3 for row in range(40)], "ripe"),
        ("grade", [row // 3 for row in range(40)], "grade"),
        ("stage", [row // 4 for row in range(40)], "stage"),
        ("rings", [row * 7 % 20 for row in range(40)], "rings"),
    ],
)
def test_infer_target_skips_serial_numbers(name, last_column, target):
    assert infer_target(pd.DataFrame({"x": range(40), "ripe": ["yes", "no"] * 20, name: last_column})) == target


@pytest.mark.slow
def test_repeated_id_is_inferred_as_group(tmp_path):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"id": range(1, 501), "age": rng.random(500).round(4), "y": rng.choice(["p", "q"], 500)})
    people.loc[people.index.repeat(4)].to_csv(tmp_path / "t.csv", index=False)
    document = Document.from_table(read_file(tmp_path / "t.csv")).with_settings(pruning="none")
    fit_pipeline = FitPipeline(document.prepare_frame())
    model = fit_pipeline.fit(document.config, NULL_PROGRESS)
    assert document.config["group"] == "id"
    assert [column.name for column in model.attributes] == ["age"]
    assert evaluate_model(fit_pipeline, model, NULL_PROGRESS).score < 0.6


@pytest.mark.parametrize("missing_weight_row", ["", " / trial,,no"])
def test_frequency_column_is_inferred_as_weight(run_tree_command, missing_weight_row):
    root, stderr = run_tree_command(
        f"plan,Freq,renewed / basic,90,no / basic,10,yes / gold,5,no / gold,95,yes{missing_weight_row}"
    )
    assert root["attribute"] == "plan"
    assert root["weight"] == 200
    assert "“Freq” is used as the weight" in stderr


def test_numbered_column_name_is_not_inferred_as_weight(open_content):
    assert open_content("plan,n2,y / a,90,no / a,10,yes / b,5,no / b,95,yes").config["weight"] is None


def test_high_cardinality_column_with_target_name_is_target(open_content):
    names = [f"{first}{second}itis" for first in "abcdefgh" for second in "klmn"]
    rows = " / ".join(f"{row % 2},{row // 2 % 2},{name}" for row, name in enumerate([*names, names[0]]))
    assert open_content(f"cough,fever,prognosis / {rows}").config.target == "prognosis"


@pytest.mark.parametrize(
    ("header", "target", "group"),
    [
        ("spam,length,cc", "spam", None),
        ("default,length,outcome", "outcome", None),
        ("default,length,income", "default", None),
        ("sex,length,Day", "length", None),
        ("sex,length,Subject", "length", "Subject"),
        ("sex,length,caseid", "length", "caseid"),
    ],
)
def test_target_may_be_first_column_and_group_last(open_content, header, target, group):
    rows = " / ".join(f"{'pq'[row % 2]},{row * 7 % 23},{300 + row // 5}" for row in range(40))
    config = open_content(f"{header} / {rows}").config
    assert config.target == target
    assert config["group"] == group


def test_unique_names_are_ignored_and_numbered_families_are_groups(open_content):
    names = [first + second for first in "abcdefgh" for second in "klmnop"]
    rows = " / ".join(f"{row // 2},{row % 3},{row * 7 % 23},{name}" for row, name in enumerate(names))
    config = open_content(f"family,doors,length,Make / {rows}").config
    assert config.target == "length"
    assert config["group"] == "family"
    assert config.ignored_columns == ("Make",)


def test_categorical_subject_column_is_not_a_group(open_content):
    rows = " / ".join(f"{name},{'pq'[row % 2]}" for row, name in enumerate(["Art", "Maths", "Music", "Latin"] * 3))
    assert open_content(f"subject,mark,y / {rows.replace(',', ',5,')}").config["group"] is None
