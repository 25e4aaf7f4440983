"""Text for a split that is being edited."""

from dtviewer.formatting import format_count
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH
from dtviewer.text.labels.condition_text import format_branch_label
from dtviewer.text.labels.plain_language import format_plain_branch_label

_MAX_LISTED_BRANCHES = 100
_MAX_VALUES_PER_LABEL = 4


def list_branch_labels(draft: SplitDraft, *, use_plain_language: bool) -> list[str]:
    """Return the number and the edge label of each of the first `_MAX_LISTED_BRANCHES` branches of `draft`."""
    if not draft.is_split:
        return ["Branch 1: all rows"]
    split = draft.to_split()
    format_label = format_plain_branch_label if use_plain_language else format_branch_label
    branches = range(min(split.branch_count, _MAX_LISTED_BRANCHES))
    return [f"Branch {branch + 1}: {format_label(split, branch, _MAX_VALUES_PER_LABEL)}" for branch in branches]


def describe_missing_outcome(draft: SplitDraft) -> str:
    """Return how many rows have a missing value, and where `draft` sends them."""
    branch = draft.outcome.missing_branch
    if branch == ALL_BRANCHES:
        destination = "is distributed among the branches"
    elif branch == NO_BRANCH:
        destination = "stops at this node and gets its prediction"
    else:
        destination = f"takes branch {branch + 1}"
    if not draft.profile.has_missing:
        return f"No training row here has a missing value. A new row with one {destination}."
    count_text = format_count(float(draft.profile.missing_totals[0]), "row")
    return f"The value is missing in {count_text} here. A row with no value {destination}."
