"""What earlier releases put in a tree's default title. A project saves that title to identify its tree."""

import numpy as np

from dtviewer.formatting import elide_middle, format_percent
from dtviewer.model.fitted_model import FittedModel
from dtviewer.text.node_text import compute_class_fraction, format_plain_mean


def list_earlier_titles(model: FittedModel, title: str) -> tuple[str, ...]:
    """Return texts with the numbers, or else the words, that earlier releases had in place of `title`."""
    tree = model.tree
    target = model.target
    title_with_exact_name = title.replace(target.display_name, target.exact_name)
    if len(tree) == 1 or model.ensemble or model.uses_lesson_presentation:
        return (title_with_exact_name,)
    leaves = np.flatnonzero(tree.is_leaf)
    target_name = elide_middle(target.exact_name)
    # Names and labels are included, as they may contain numbers.
    names = [target_name, *(tree.attributes[attribute].exact_name for attribute in tree.used_attributes)]
    if tree.is_regression:
        means = tree.predictions[leaves]
        parts = [format_plain_mean(tree, means.min()), format_plain_mean(tree, means.max()), *names]
    elif model.positive_class is not None:
        rates = [compute_class_fraction(tree, leaf, model.positive_class) for leaf in leaves.tolist()]
        label = target.display_labels[model.positive_class]
        parts = [format_percent(min(rates)), format_percent(max(rates)), label, *names]
    else:
        ranking = np.argsort(-tree.impurity_decreases, kind="stable")[:2].tolist()
        predictors = ", then ".join(elide_middle(tree.attributes[attribute].exact_name) for attribute in ranking)
        parts = [f"The strongest predictor of {target_name} is {predictors}"]
    return title_with_exact_name, " ".join(parts)
