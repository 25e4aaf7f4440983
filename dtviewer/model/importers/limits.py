"""The largest models that are imported. A reader checks a size before it allocates memory for it."""

from dtviewer.data.limits import MAX_CLASSES
from dtviewer.errors import Error

MAX_FILE_BYTES = 500_000_000  # also of an archive's contents
MAX_TREES = 50_000
MAX_NODES = 20_000_000
MAX_NODE_VALUES = 100_000_000  # nodes times classes
MAX_DEPTH = 5_000
MAX_INPUTS = 10_000
MAX_CATEGORIES = 100_000  # of one column


class DamagedModelError(Error):
    """A model that its own program could not have written. `cause` is a clause that says what is wrong."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The model is damaged: {cause}.")


def check_limit(count: int, limit: int, plural_noun: str) -> None:
    """Raise `Error` if the model's `count` of `plural_noun` is above `limit`."""
    if count > limit:
        raise Error(f"The model has {count:,} {plural_noun}, and the limit is {limit:,}.")


def check_model_size(*, tree_count: int = 0, node_count: int = 0, input_count: int = 0, class_count: int = 0) -> None:
    """Raise `Error` if one of the counts is above its limit."""
    check_limit(tree_count, MAX_TREES, "trees")
    check_limit(node_count, MAX_NODES, "nodes")
    check_limit(input_count, MAX_INPUTS, "inputs")
    check_limit(class_count, MAX_CLASSES, "classes")
    check_limit(node_count * class_count, MAX_NODE_VALUES, "class probabilities")
