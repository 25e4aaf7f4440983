"""The derivation of a split's score, as text and as LaTeX."""

import pandas as pd
import pytest

from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame, read_inline_frame


def derive_root_score(frame, criterion, decimals=3, **settings):
    """Return the derivation of the first attribute's score at the root."""
    scores = compute_node_scores(fit_frame(frame, **settings), 0, NULL_PROGRESS)
    return derive_split_score(scores, scores.candidates[0].splits[criterion], criterion, decimals, NULL_PROGRESS)


def test_latex_escapes_user_text():
    frame = pd.DataFrame({"x": ["$5_a & 10% #1", r"\b{c}^~<"], "y": ["p", "q"]})
    latex = derive_root_score(frame, "gain_ratio").to_latex()
    assert r"\text{H(x = \$5\_a \& 10\% \#1)}" in latex
    assert r"\text{H(x = \textbackslash{}b\{c\}\textasciicircum{}\textasciitilde{}$<$)}" in latex
    assert latex.isascii()


@pytest.mark.parametrize(("criterion", "class_count"), [("gain_ratio", 3), ("gini", 3), ("variance", 0)])
def test_latex_is_ascii_with_balanced_braces(criterion, class_count):
    latex = derive_root_score(create_random_frame(0, 200, class_count), criterion, algorithm="c45").to_latex()
    assert latex.isascii()
    assert latex.count("{") == latex.count("}")


def test_derivation_includes_c45_corrections():
    derivation = derive_root_score(create_random_frame(0, 200), "gain_ratio", algorithm="c45")
    assert derivation.equations[0].name == "H(rows with a value)"
    assert derivation.equations[-4].name.startswith("Penalty for")


@pytest.mark.parametrize(("decimals", "expected"), [(2, "0.31"), (5, "0.31128")])
def test_score_is_rounded_to_decimals(decimals, expected):
    frame = read_inline_frame("x,y / p,a / p,b / p,b / q,a")
    assert derive_root_score(frame, "gain", decimals).to_text().rsplit(" ")[-1] == expected


def test_rounding_error_uses_approximation_sign():
    text = derive_root_score(load_sample_frame("two-attributes"), "gain", 4).to_text()
    assert "H(A = 0) = H(" in text
    assert text.endswith("Gain(S, A) = 0.9710 − 0.9245 ≈ 0.0464")
