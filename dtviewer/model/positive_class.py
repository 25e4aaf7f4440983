"""Selecting the positive class, and normalising the class labels in settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats, format_label
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.inference.categories import fold_text
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text

_TIE_TOLERANCE = 1e-9  # class fractions this close are equal
_AFFIRMATIVE_WORDS = {
    "yes",
    "y",
    "true",
    "t",
    "1",
    "positive",
    "pos",
    "+",
    "present",
    "ja",
    "oui",
    "sí",
    "si",
    "sim",
    "tak",
    "да",
    "是",
}
_NEGATIVE_WORDS = {
    "no",
    "not",
    "non",
    "none",
    "false",
    "0",
    "negative",
    "neg",
    "absent",
    "nein",
    "não",
    "nie",
    "нет",
    "否",
}


def resolve_positive_class(dataset: Dataset, requested_label: str | None) -> int | None:
    """Return the code of the positive class of `dataset`; see `select_positive_class`."""
    return select_positive_class(dataset.target.labels, dataset.baseline_prediction, requested_label)


def select_positive_class(labels: Sequence[str], class_fractions: Floats, requested_label: str | None) -> int | None:
    """Return the code of the positive class: `requested_label` if `labels` have it, otherwise the default.

    Of two classes, the default is the one whose label means yes, or else the rarer. Otherwise it is None.
    """
    if requested_label in labels:
        return labels.index(requested_label)
    if len(labels) != 2:
        return None
    affirmative_class = find_affirmative_class(labels)
    if affirmative_class is not None:
        return affirmative_class
    return int(class_fractions[1] <= class_fractions[0] + _TIE_TOLERANCE)


def find_affirmative_class(labels: Sequence[str]) -> int | None:
    """Return the index of the one of two `labels` that means yes, or whose opposite means no. Otherwise None."""
    if len(labels) != 2 or tuple(labels) == ("1", "2"):  # arbitrary codes, so "1" does not mean yes
        return None
    is_affirmative = [is_affirmative_label(label) for label in labels]
    if is_affirmative[0] != is_affirmative[1]:
        return is_affirmative.index(True)
    is_negative = [_split_label(label)[0] in _NEGATIVE_WORDS for label in labels]
    if is_negative[0] != is_negative[1]:
        return is_negative.index(False)
    return None


def is_affirmative_label(label: str) -> bool:
    """Return whether `label` is a single word that means yes."""
    words = _split_label(label)
    return len(words) == 1 and words[0] in _AFFIRMATIVE_WORDS


def _split_label(label: str) -> list[str]:
    """Return the folded words of `label`. A blank label gives one empty word."""
    return fold_text(label).replace("_", " ").replace("-", " ").split() or [""]


def normalize_class_settings(target: Column, positive_class: object, costs: object) -> dict[str, Any]:
    """Return the "positive" and "costs" settings that are not None, with each label spelled as in `target`."""

    def normalize_label(value: object) -> str:
        if not target.is_categorical:
            raise Error(f"{quote_text(target.name)} holds numbers, so it has no class {quote_text(value)}.")
        code = target.find_code(format_label(value))
        if code == UNSEEN_CODE:
            raise Error(
                f"{quote_text(target.name)} has no class {quote_text(value)}. It has {format_names(target.labels)}."
            )
        return target.labels[int(code)]

    settings = {} if costs is None else {"costs": costs}
    if isinstance(costs, Mapping):
        settings["costs"] = {normalize_label(value): cost for value, cost in costs.items()}
    return settings if positive_class is None else settings | {"positive": normalize_label(positive_class)}
