"""The text of very small trees: rare classes, ambiguous labels and single leaves."""

import re

import pandas as pd
import pytest

from dtviewer.text.labels.condition_text import format_edge_label
from dtviewer.text.node_text import describe_stop_reason, format_class_counts
from dtviewer.text.rules import build_rule
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import fit_frame, read_inline_frame


def test_small_class_percentages_stay_distinct():
    frame = pd.DataFrame({"group": ["p"] * 1000 + ["q"] * 1000, "y": ["yes"] + ["no"] * 1995 + ["yes"] * 4})
    tree = fit_frame(frame, algorithm="id3").tree
    assert [format_class_counts(tree, node, as_percentages=True)[1] for node in (1, 2)] == ["0.1% yes", "0.4% yes"]


def test_commas_in_categories_leave_edge_labels_distinct():
    frame = pd.DataFrame({"x": ["a", "b", "a, b"], "y": ["p", "p", "q"]})
    tree = fit_frame(frame, algorithm="cart", pruning="none").tree
    assert [format_edge_label(tree, node) for node in (1, 2)] == ["a; b", "a, b"]


@each_algorithm
@pytest.mark.parametrize(
    ("text", "reason"),
    [("x,y / 1,a / 2,a", "Pure"), ("x,y / 1,a", "Pure"), ("x,y / 7,a / 7,b", "no split can separate them|No split")],
)
def test_single_leaf_has_stop_reason_and_rule(algorithm, text, reason):
    model = fit_frame(read_inline_frame(text), algorithm=algorithm, min_leaf=1)
    assert len(model.tree) == 1
    assert re.search(reason, describe_stop_reason(model.tree, 0, model.training.resolved_config))
    assert build_rule(model.tree, 0).format_sentence().startswith("Always y = a")
