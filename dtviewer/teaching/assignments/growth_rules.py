"""The paragraphs that tell a student how to grow the tree."""

from dtviewer.formatting import format_count, format_leaf_count, format_rounded_number
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import ENTROPY
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.settings import SETTINGS
from dtviewer.text.lecture_notation import Notation


def list_growth_rules(model: FittedModel, decimals: int) -> list[str]:
    """Return the learner's rules, and then the steps."""
    learner = model.training.resolved_config.learner
    criterion = model.criterion
    split_rule = "Split in two each time." if learner.is_binary else "Give each value of a category its own branch."
    has_numbers = not all(column.is_categorical for column in model.attributes)
    if has_numbers and not learner.uses_c45_corrections:
        split_rule += " Put a threshold midway between two adjacent values."
    elif has_numbers and criterion.impurity is ENTROPY:
        split_rule += " From a threshold's gain, subtract log₂ of the number of thresholds over the number of rows."
    precision = format_count(decimals, "decimal")
    log_note = " Logarithms are base 2." if criterion.impurity is ENTROPY else ""
    return [
        f"Use {learner.title} and {criterion.inline_label}. {split_rule}",
        f"1. Calculate the root's {criterion.impurity.name} and every attribute's score, to {precision}.{log_note}",
        "2. Split on the best attribute. A tie goes to the leftmost column.",
        f"3. Do the same for each branch, until {_describe_stopping_rules(model.training.resolved_config)}.",
        "4. Draw the tree.",
    ]


def describe_class_signs(model: FittedModel, notation: Notation) -> str:
    """Return the sentence that says which class is + and which is −, or "" if `notation` names the classes."""
    target = model.tree.target
    signed_classes = notation.get_signed_classes(target.labels, model.training.resolved_config.positive_class)
    if not signed_classes:
        return ""
    positive_label, negative_label = (target.display_labels[code] for code in signed_classes)
    return f"In the counts, + is {positive_label} and − is {negative_label}."


def _describe_stopping_rules(resolved_config: ResolvedConfig) -> str:
    """Return the stopping conditions, followed by any sentences on size limits and pruning."""
    conditions = ["the node is pure or no attribute can split it"]
    if resolved_config.max_depth is not None:
        conditions.append(f"it is at depth {resolved_config.max_depth:,}")
    if resolved_config.min_split > 2 * resolved_config.min_leaf:
        conditions.append(f"it has fewer than {resolved_config.min_split:,} rows")
    if resolved_config.min_gain:
        conditions.append(f"no split scores {format_rounded_number(resolved_config.min_gain)}")
    sentences = [", or ".join(conditions)]
    if resolved_config.min_leaf > 1:
        sentences.append(f"A branch needs {resolved_config.min_leaf:,} rows")
    if resolved_config.max_leaves:
        sentences.append(f"Make the best splits first, up to {format_leaf_count(resolved_config.max_leaves)}")
    if resolved_config.pruning != "none":
        sentences.append(f"Then prune it: {SETTINGS['pruning'].choices[resolved_config.pruning].lower()}")
    return ". ".join(sentences)
