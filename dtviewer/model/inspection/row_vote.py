"""What each tree of a bagged ensemble predicts for one row."""

import math
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Mask
from dtviewer.model.ensembles.forest import Forest
from dtviewer.model.inspection.decision_boundary import get_row_sample
from dtviewer.progress import Progress

_MAX_CANDIDATE_ROWS = 200
_DISAGREEMENT_QUANTILE = 0.98


class RowVote(NamedTuple):
    """The predictions for one training row. Each is a class code or a number."""

    row: int
    member_predictions: Floats  # shape (tree_count,)
    is_oob: Mask  # shape (tree_count,): whether the tree's bootstrap sample omits the row
    prediction: float  # of the whole ensemble
    probability: float | None  # of `prediction`; None unless the ensemble uses soft voting on classes


def find_contested_vote(forest: Forest, progress: Progress) -> RowVote:
    """Return the vote on a row on which the trees disagree more than on nearly all others."""
    dataset = forest.dataset
    rows = get_row_sample(dataset).rows
    rows = rows[:: math.ceil(len(rows) / _MAX_CANDIDATE_ROWS)]
    member_predictions = np.array(forest.predict_per_member(dataset.values, rows, progress))
    predictions = forest.predict(dataset.values, rows, progress)
    if dataset.is_regression:
        disagreement = member_predictions.std(axis=0)
    else:
        disagreement = (member_predictions != predictions).mean(axis=0)
    rank = round(_DISAGREEMENT_QUANTILE * (len(rows) - 1))
    index = int(np.argsort(disagreement, kind="stable")[rank])
    row = int(rows[index])
    prediction = float(predictions[index])
    probability = None
    if forest.uses_soft_voting and not dataset.is_regression:
        probability = float(forest.predict_estimates(dataset.values, np.array([row]), progress)[0, int(prediction)])
    row_samples = np.flatnonzero(dataset.samples.rows == row)
    is_oob = np.array([np.unpackbits(member.oob_bitmask)[row_samples].all() for member in forest.members])
    return RowVote(row, member_predictions[:, index], is_oob, prediction, probability)
