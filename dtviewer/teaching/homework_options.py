"""The formats and the exercises that a homework can have. This module imports quickly."""

from collections.abc import Iterable

from dtviewer.errors import Error

HOMEWORK_FORMATS = {  # the title of each
    "pdf": "PDF document",
    "pptx": "PowerPoint presentation",
    "moodle": "Moodle quiz, and PDF",
    "qti": "Canvas quiz (QTI), and PDF",
}
GROWTH_EXERCISE_TITLE = "Grow the tree"
OPTIONAL_EXERCISES = {  # the title of each, in the order of the sheet
    "classify": "Classify new examples",
    "threshold": "Choose a threshold",
    "prune": "Prune a tree",
}


def resolve_exercise_names(names: Iterable[str] | None) -> tuple[str, ...]:
    """Return `names` in the order of the sheet; None selects all. Raises `Error` for an unknown one."""
    if names is None:
        return tuple(OPTIONAL_EXERCISES)
    is_collection = isinstance(names, Iterable) and not isinstance(names, str)
    selected_names = list(names) if is_collection else [names]
    for name in selected_names:
        if name not in tuple(OPTIONAL_EXERCISES):
            raise Error(f"exercises must be among {', '.join(OPTIONAL_EXERCISES)}, not {name!r}.")
    return tuple(name for name in OPTIONAL_EXERCISES if name in selected_names)
