"""The explanation of why a split was chosen."""

from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.text.split_reason import explain_split
from tests.helpers.models import NULL_PROGRESS, fit_frame, load_sample_frame


def explain_root_split(sample_name):
    model = fit_frame(load_sample_frame(sample_name))
    return explain_split(compute_node_split_scores(model, 0, NULL_PROGRESS))


def test_explanation_names_tie_break():
    assert "leftmost" in explain_root_split("two-of-three")


def test_explanation_reports_disagreeing_criteria():
    assert "Gain selects species; gain ratio selects rebel, because species has 6 values." in explain_root_split("gems")
