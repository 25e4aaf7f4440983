"""What the split editor starts from for one attribute at a node."""

from dataclasses import replace
from typing import NamedTuple

from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_histogram import Histogram
from dtviewer.model.inspection.split_profile import SplitProfile
from dtviewer.model.inspection.split_scores import NodeScores, NodeSplitScores
from dtviewer.model.training.stump import compute_breakdowns
from dtviewer.model.tree.split import Split
from dtviewer.progress import Progress


class InitialSplit(NamedTuple):
    """An attribute's first draft, and the learner's own split on that attribute."""

    draft: SplitDraft
    histogram: Histogram | None  # None for a draft of groups
    best_draft: SplitDraft | None  # None if the learner finds no split


def get_best_split(scores: NodeScores, attribute: int) -> Split | None:
    """Return the learner's split on `attribute`, or None if it has none."""
    return scores.candidates[attribute].splits.get(scores.resolved_config.criterion)


def compute_best_gain(scores: NodeScores, progress: Progress) -> float | None:
    """Return the impurity decrease, with no penalty, of the split that the learner selects; None if it selects none."""
    split = get_best_split(scores, scores.selected_attributes[0]) if scores.selected_attributes else None
    if split is None:
        return None
    params = scores.resolved_config.growth_params
    criterion = scores.resolved_config.split_criterion.impurity.gain_criterion
    breakdowns = compute_breakdowns(scores.dataset, params, scores.weights, split, progress, criteria=[criterion])
    return breakdowns[criterion].gain


def create_initial_split(split_scores: NodeSplitScores, attribute: int) -> InitialSplit | None:
    """Start from the node's split if it is on `attribute`, or else the learner's. Return None if it has no values."""
    profile = SplitProfile(split_scores.scores, attribute)
    if not len(profile.values):
        return None
    best_split = get_best_split(split_scores.scores, attribute)
    draft = SplitDraft.from_split(profile, best_split)
    best_draft = draft if best_split else None
    tree = split_scores.model.tree
    node = split_scores.node
    if tree.split_attributes[node] == attribute:
        draft = SplitDraft.from_split(profile, tree.get_split(node))
        training = split_scores.model.training
        for edit in training.resolved_config.manual_edits:
            is_applied = edit not in training.stale_edits and tree.find_node(edit.path) == node
            if is_applied and edit.missing_branch is not None:
                draft = replace(draft, missing_branch=edit.missing_branch)
    return InitialSplit(draft, None if draft.groups else Histogram(profile), best_draft)
