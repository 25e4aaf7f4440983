"""Numbers that a user reads are never in exponent form, whatever the scale of the data."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.cli.commands import main
from dtviewer.formatting import escape_latex, format_display_number, format_rounded_number
from dtviewer.model.inspection.pruning_steps import compute_pruning_step
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.progress import Progress
from dtviewer.teaching.derivations.pruning_derivation import derive_pruning_step
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.text.diagnostics.score_text import format_model_summary
from dtviewer.text.diagnostics.slide_text import build_slide_text
from dtviewer.text.node_text import format_impurity, format_node_details, format_split_gain
from dtviewer.text.rules import iterate_leaf_rules, iterate_text_lines
from dtviewer.text.split_reason import explain_split
from tests.helpers.models import fit_and_evaluate

EXPONENT_PATTERN = re.compile(r"\d[eE][-+−]?\d")
TARGET_SCALES = [1e-7, 1e-3, 1e5, 1e9, 1e12]


def create_scaled_frame(scale):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, 200)
    y = 1 + 3 * (x > 1.5) + rng.normal(0, 0.1, len(x))
    return pd.DataFrame({"x": x * scale**2, "noise": rng.normal(size=len(x)), "y": y * scale})


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (256_912_345.6, "256,912,346"),
        (2.5691e9, "2.569B"),
        (-2.5691e13, "−25.69T"),
        (9.99999e11, "1T"),
        (2.5691e24, "2.569×10²⁴"),
        (1e-5, "0.00001"),
        (1.23456e-7, "0.0000001235"),
        (-1.5e-14, "−1.5×10⁻¹⁴"),
        (5e-324, "4.941×10⁻³²⁴"),
    ],
)
def test_format_rounded_number_suits_the_magnitude(number, expected):
    assert format_rounded_number(number, 4, 9) == expected


def test_format_display_number_keeps_every_digit():
    assert format_display_number(1.25e-7) == "0.000000125"
    assert format_display_number(1.2345678e-12) == "1.2345678×10⁻¹²"
    assert escape_latex(format_display_number(3e20)) == r"3\ensuremath{\times10^{20}}"


@pytest.mark.parametrize("scale", TARGET_SCALES)
def test_model_text_has_no_exponents(scale):
    model, evaluation = fit_and_evaluate(create_scaled_frame(scale))
    tree = model.tree
    split_scores = compute_node_split_scores(model, 0, Progress())
    split_derivation = derive_split_score(split_scores.scores, tree.get_split(0), "variance", 3, Progress())
    pruning_derivation = derive_pruning_step(compute_pruning_step(model, 0, Progress()), 3)
    slide_text = build_slide_text(model, evaluation)
    gain_text = format_split_gain(tree, 0, model.criterion)
    texts = [
        explain_split(split_scores),
        split_derivation.to_text(),
        split_derivation.to_latex(),
        pruning_derivation.to_text(),
        format_model_summary(model, evaluation),
        format_impurity(tree, 0, model.criterion),
        gain_text,
        slide_text.title,
        slide_text.caption,
        *slide_text.speaker_notes,
        *format_node_details(tree, 1, model.training.resolved_config),
        *iterate_text_lines(tree),
        *(rule.to_text() for _, rule in iterate_leaf_rules(tree, use_plain_language=True)),
    ]
    assert [text for text in texts if EXPONENT_PATTERN.search(text)] == []
    assert re.search("[1-9]", gain_text)
    assert re.search("[1-9]", split_derivation.equations[-1].steps[-1][0][-1])


@pytest.mark.parametrize("scale", TARGET_SCALES)
def test_scores_command_prints_significant_digits_without_exponents(scale, tmp_path, capsys):
    path = tmp_path / "scaled.csv"
    create_scaled_frame(scale).to_csv(path, index=False)
    assert main(["scores", str(path), "--target", "y", "--ignore"]) == 0
    output = capsys.readouterr().out
    assert not EXPONENT_PATTERN.search(output)
    assert re.search("[1-9]", output)


def test_json_branch_labels_stay_parseable():
    root = json.loads(json.dumps(dtviewer.fit(create_scaled_frame(1e-7), "y", ignore=[]).to_dict()))
    assert float(root["children"][0]["branch"].removeprefix("≤ ")) == pytest.approx(1.5e-14, rel=0.05, abs=0)


def test_setting_error_has_no_exponents():
    with pytest.raises(dtviewer.Error, match=r"from 0\.000001 to 0\.5, not 0\.0000001\."):
        dtviewer.fit(create_scaled_frame(1), "y", confidence=1e-7)
