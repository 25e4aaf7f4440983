"""Per-leaf statistics."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dtviewer
from dtviewer.model.evaluation.segments import compute_training_segments
from dtviewer.text.node_text import compute_class_fraction
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_segments_match_rows_grouped_by_apply(class_count):
    frame = create_random_frame(2, 400, class_count)
    model = dtviewer.fit(frame, "y", positive="b" if class_count else None)
    segments = model.segments()
    values = frame.y == "b" if class_count else frame.y
    groups = values.groupby(model.apply(frame))
    expected_columns = ["node", "rule", "rows", "share", "answer", "rate", "low", "high", "lift", "cumulative_share"]
    assert segments.columns.tolist() == ([*expected_columns, "captured"] if class_count else expected_columns)
    assert segments.rows.tolist() == groups.size()[segments.node].tolist()
    assert segments.rate.tolist() == pytest.approx(sorted(groups.mean(), reverse=True))
    assert ((segments.low <= segments.rate) & (segments.rate <= segments.high)).all()
    if class_count:
        assert segments.lift.tolist() == pytest.approx((segments.rate / values.mean()).tolist())
    else:
        margins = stats.t.ppf(0.975, segments.rows.to_numpy() - 1) * groups.sem()[segments.node].to_numpy()
        assert (segments.high - segments.rate >= margins - 1e-9).all()
        assert (segments.rate - segments.low >= margins - 1e-9).all()


def test_lesson_has_textbook_t_intervals():
    frame = create_random_frame(2, 40, 0, missing_fraction=0)
    model = dtviewer.fit(frame, "y", max_depth=2, min_leaf=3)
    segments = model.segments()
    standard_errors = frame.y.groupby(model.apply(frame)).sem()[segments.node].to_numpy()
    margins = stats.t.ppf(0.975, segments.rows.to_numpy() - 1) * standard_errors
    assert (segments.high - segments.rate).tolist() == pytest.approx(margins.tolist())
    assert (segments.rate - segments.low).tolist() == pytest.approx(margins.tolist())


@pytest.mark.parametrize("other_row_count", [4, 80])
def test_two_row_leaf_uses_exact_t_quantile(other_row_count):
    y = np.append([100.0, 102.0], np.resize([0.0, 1.0], other_row_count))
    frame = pd.DataFrame({"is_large": y > 50, "y": y})
    leaf = dtviewer.fit(frame, "y", pruning="none").segments().iloc[0]
    assert leaf.rows == 2
    assert (leaf.low, leaf.high) == pytest.approx((101 - 12.706, 101 + 12.706), abs=1e-3)


@pytest.mark.parametrize("class_count", [0, 2])
@pytest.mark.parametrize("settings", [{"ensemble": "forest", "trees": 3}, {"pruning": "reduced_error"}])
def test_segments_have_the_sizes_and_rates_of_the_displayed_tree(class_count, settings):
    model = fit_frame(create_random_frame(0, 200, class_count), **settings)
    tree = model.tree
    segments = compute_training_segments(model, NULL_PROGRESS)
    if class_count:
        expected_rates = [compute_class_fraction(tree, node, model.positive_class) for node in segments.nodes]
    else:
        expected_rates = tree.predictions[segments.nodes]
    assert segments.rates == pytest.approx(expected_rates)
    assert segments.row_counts == pytest.approx([tree.get_weight(node) for node in segments.nodes])
