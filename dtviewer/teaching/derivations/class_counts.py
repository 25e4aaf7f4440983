"""The class counts of a node in the lecturer's notation: [6 Yes, 4 No] or [6+, 4−]."""

from collections.abc import Callable

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import elide_middle, format_weight
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.text.lecture_notation import CLASS_SIGNS, Notation
from dtviewer.text.node_text import format_class_suffix, sort_classes

MIN_CLASS_WEIGHT = 1e-9  # a class with no more than this is absent
_MAX_LABEL_LENGTH = 20


def get_signed_classes(scores: NodeScores, notation: Notation) -> list[int]:
    """Return the codes of the classes that `notation` writes as + and −, or an empty list if it names them."""
    return notation.get_signed_classes(scores.dataset.target.labels, scores.resolved_config.positive_class)


def list_classes(scores: NodeScores, notation: Notation) -> list[int]:
    """Return the class codes in the order that `notation` writes them: + first, or else as node cards list them."""
    dataset = scores.dataset
    class_totals = dataset.baseline_prediction * dataset.weights.sum()
    class_codes = range(len(dataset.target.labels))
    return get_signed_classes(scores, notation) or sort_classes(dataset.target, class_totals, class_codes)


def list_class_counts(
    class_weights: Floats, scores: NodeScores, notation: Notation, format_count: Callable[[float], str] = format_weight
) -> list[str]:
    """Return "6 Yes" or "6+" for each of `class_weights`, shape (class_count,).

    An absent class is omitted if the target has more than two.
    """
    if signed_classes := get_signed_classes(scores, notation):
        signs = zip(signed_classes, CLASS_SIGNS, strict=True)
        return [f"{format_count(class_weights[code])}{sign}" for code, sign in signs]
    labels = scores.dataset.target.display_labels
    counts = []
    for code in list_classes(scores, notation):
        if len(labels) == len(CLASS_SIGNS) or class_weights[code] > MIN_CLASS_WEIGHT:
            label = format_class_suffix(elide_middle(labels[code], _MAX_LABEL_LENGTH))
            counts.append(f"{format_count(class_weights[code])} {label}")
    return counts


def format_class_counts(class_weights: Floats, scores: NodeScores, notation: Notation) -> str:
    """Return `class_weights`, shape (class_count,), as "[6 Yes, 4 No]" or "[6+, 4−]"."""
    return f"[{', '.join(list_class_counts(class_weights, scores, notation))}]"


def list_class_headings(scores: NodeScores, notation: Notation) -> list[str]:
    """Return the heading of each class's column in a table of counts, by class code: "Yes" or "Yes (+)"."""
    headings = list(scores.dataset.target.display_labels)
    for code, sign in zip(get_signed_classes(scores, notation), CLASS_SIGNS, strict=False):
        headings[code] += f" ({sign})"
    return headings
