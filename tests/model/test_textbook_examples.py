"""The sample datasets reproduce the figures of their textbooks."""

from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.inspection.split_scores import compute_node_scores
from tests.helpers.models import NULL_PROGRESS, fit_frame, get_split_attribute, load_sample_frame


def test_loans_gini_at_every_threshold():
    result = fit_frame(load_sample_frame("loans"), algorithm="cart")
    scores = compute_node_scores(result, 0, NULL_PROGRESS)
    splits = enumerate_splits(scores, result.dataset.find_attribute_index("Income"), NULL_PROGRESS).scored_splits
    impurities = [round(split.conditional_impurity, 3) for split in splits]
    assert impurities == [0.4, 0.375, 0.343, 0.417, 0.4, 0.3, 0.343, 0.375, 0.4]
    assert splits[5].split.thresholds == (97.5,)


def test_restaurant_root_split():
    tree = fit_frame(load_sample_frame("restaurant")).tree
    assert get_split_attribute(tree) == "Patrons"
    assert round(tree.nodes["gain"][0], 3) == 0.541


def test_hitters_three_leaf_tree():
    tree = fit_frame(load_sample_frame("hitters"), pruning="none", max_leaves=3).tree
    splits = [(get_split_attribute(tree, node), tree.get_split(node).thresholds[0]) for node in (0, 2)]
    assert splits == [("Years", 4.5), ("Hits", 117.5)]
    assert tree.predictions[tree.is_leaf].round(2).tolist() == [5.11, 6.0, 6.74]
