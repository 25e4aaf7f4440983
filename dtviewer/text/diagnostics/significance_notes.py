"""Notes on why CHAID or ctree made a tree with few splits, or none."""

import math
from collections.abc import Iterator

from dtviewer.formatting import format_count
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels import codes
from dtviewer.model.significance import compute_observation_weight
from dtviewer.text.diagnostics.table_notes import Note, create_settings_actions
from dtviewer.text.significance_text import describe_insignificance

_MIN_TABLE_MULTIPLE = 3  # with fewer rows than this many times `min_split`, the limits allow about one level
_OFFERED_LEAF_FRACTION = 0.05  # of the rows
_OFFERED_LEVELS = (0.1, 0.25, 0.5)


def iterate_significance_notes(model: FittedModel) -> Iterator[Note]:
    """Yield a note if the table is too small for the learner's default limits, or else if no split is significant."""
    training = model.training
    resolved_config = training.resolved_config
    learner = resolved_config.learner
    if not learner.uses_significance_test or resolved_config.is_manual_mode:
        return
    weight = float(training.dataset.weights.sum())
    has_default_limits = "min_split" not in training.config.settings
    if has_default_limits and weight < _MIN_TABLE_MULTIPLE * resolved_config.min_split:
        yield _create_small_table_note(model, weight)
        return
    tree = model.tree
    if model.ensemble or len(tree) > 1 or tree.get_stop_reason(0) != codes.NOT_SIGNIFICANT:
        return
    log_p = tree.get_stop_score(0)
    text = f"{learner.title} makes no split. {describe_insignificance(log_p, resolved_config)}"
    level = next((level for level in _OFFERED_LEVELS if math.log(level) >= log_p), None)
    actions = create_settings_actions(f"Use the level {level}", significance=level) if level else ()
    yield Note(text, actions, is_high_priority=True)


def _create_small_table_note(model: FittedModel, weight: float) -> Note:
    """Return the note that offers smaller limits for a table whose rows have `weight` in all."""
    resolved_config = model.training.resolved_config
    observation_weight = compute_observation_weight(model.training.dataset)
    min_leaf = max(round(2 * observation_weight), int(_OFFERED_LEAF_FRACTION * weight))
    min_leaf = min(min_leaf, resolved_config.min_leaf)
    text = (
        f"With {format_count(weight, 'row')}, this table is small for {resolved_config.learner.title}'s limits of "
        f"{resolved_config.min_split:,} rows to split and {resolved_config.min_leaf:,} per leaf."
    )
    label = f"Use {2 * min_leaf:,} and {min_leaf:,}"
    return Note(text, create_settings_actions(label, min_split=2 * min_leaf, min_leaf=min_leaf), is_high_priority=True)
