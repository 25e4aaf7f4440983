"""The lecturer's notation in derivations and lectures."""

import pytest

from dtviewer.errors import Error
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.text.lecture_notation import Notation
from tests.helpers.models import NULL_PROGRESS, fit_frame, load_sample_frame
from tests.helpers.scene_builders import fit_inline_csv

SIGNED_IG = Notation(gain="ig", counts="signed")


def derive_root_gain(model, notation):
    scores = compute_node_scores(model, 0, NULL_PROGRESS)
    return derive_split_score(scores, model.tree.get_split(0), "gain", 4, NULL_PROGRESS, notation=notation)


def test_notation_applies_to_text_and_latex():
    derivation = derive_root_gain(fit_frame(load_sample_frame("weather")), SIGNED_IG)
    for phrase in ("H(S) = H([9+, 5−])", "H([4+, 0−])", "IG(S, Outlook) = 0.9403"):
        assert phrase in derivation.to_text()
    assert r"\text{IG(S, Outlook)}" in derivation.to_latex()
    assert "−" not in derivation.to_latex()


def test_plus_is_the_positive_class():
    derivation = derive_root_gain(fit_frame(load_sample_frame("weather"), positive="No"), SIGNED_IG)
    assert "H(S) = H([5+, 9−])" in derivation.to_text()


def test_three_classes_are_always_named():
    model = fit_inline_csv("A,Class / p,red / p,red / q,green / r,blue")
    assert "H(S) = H([2 red, 1 " in derive_root_gain(model, SIGNED_IG).to_text()


@pytest.mark.parametrize("option", ["gain_notation", "count_notation"])
def test_unknown_notation_is_refused(option):
    with pytest.raises(Error, match=f"{option} must be one of"):
        PageSetup(**{option: "other"})
