"""The calculation of a CHAID or ctree test."""

import pandas as pd
import pytest

import dtviewer
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.derivations.significance_derivation import derive_test
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame


def derive_root_tests(frame, algorithm, **settings):
    """Return the derivation of each attribute's test at the root, by name."""
    scores = compute_node_scores(fit_frame(frame, algorithm=algorithm, **settings), 0, NULL_PROGRESS)
    candidates = [candidate for candidate in scores.candidates if candidate.test]
    return {candidate.column.name: derive_test(scores, candidate, 3, NULL_PROGRESS) for candidate in candidates}


def test_chaid_shows_table_test_and_merging():
    lines = derive_root_tests(load_sample_frame("weather"), "chaid", min_leaf=1)["Outlook"].to_text().splitlines()
    assert "Overcast\t4\t0\t4" in lines
    assert "Groupings of 3 into 2 = S(3, 2) = 3" in lines
    assert "Adjusted p = 3 × p = 0.233" in lines
    assert lines[-1] == "Rainy\tSunny\t0.4\t0.53"


def test_ctree_shows_statistic_from_pearson():
    text = derive_root_tests(load_sample_frame("weather"), "ctree", min_leaf=1)["Outlook"].to_text()
    assert "χ² = (14 − 1) × 0.2533 = 3.293" in text
    assert "Adjusted p = 1 − (1 − p)⁴ = 0.575" in text


@pytest.mark.parametrize("algorithm", ["chaid", "ctree"])
@pytest.mark.parametrize("class_count", [0, 2, 7])
def test_derivation_reaches_statistic_and_is_valid_latex(algorithm, class_count):
    frame = create_random_frame(0, 400, class_count).replace("red", r"50% & \red")
    model = fit_frame(frame, algorithm=algorithm, costs={"a": 3} if class_count else None)
    scores = compute_node_scores(model, 0, NULL_PROGRESS)
    for candidate in scores.candidates:
        derivation = derive_test(scores, candidate, 3, NULL_PROGRESS)
        values = {equation.name: equation.value for equation in derivation.equations}
        assert values.get("χ²", values.get("F")) == pytest.approx(candidate.test.statistic)
        latex = derivation.to_latex()
        assert latex.isascii(), latex
        assert r"\red" not in latex


def test_constant_groups_give_infinite_statistic():
    frame = pd.DataFrame({"x": ["a", "b"] * 60, "y": [0.1, 0.7] * 60})
    assert "F = ∞" in derive_root_tests(frame, "chaid")["x"].to_text()


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["chaid", "ctree"])
def test_lecture_is_exported_and_worksheet_is_refused(algorithm, tmp_path):
    model = dtviewer.fit(create_random_frame(1, 300, 2), "y", algorithm=algorithm, max_depth=1)
    model.export(tmp_path / "lecture.pdf", steps=True)
    assert (tmp_path / "lecture.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(dtviewer.Error, match="not on p-values"):
        model.export(tmp_path / "sheet.pdf", content="worksheet")
