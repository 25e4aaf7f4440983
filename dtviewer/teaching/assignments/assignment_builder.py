"""Creates one student's exercises."""

import zlib
from collections.abc import Collection

import numpy as np

from dtviewer.teaching.assignments.classification_exercise import create_classification_exercise
from dtviewer.teaching.assignments.growth_exercise import create_growth_exercise
from dtviewer.teaching.assignments.pruning_exercise import create_pruning_exercise
from dtviewer.teaching.assignments.records import Assignment, ExerciseContext
from dtviewer.teaching.assignments.threshold_exercise import create_threshold_exercise

_EXERCISE_FACTORIES = {  # by the keys of `OPTIONAL_EXERCISES`
    "classify": create_classification_exercise,
    "threshold": create_threshold_exercise,
    "prune": create_pruning_exercise,
}


def create_assignment(
    context: ExerciseContext, exercise_names: Collection[str] = (), *, seed: int = 0, variant_number: int | None = None
) -> Assignment:
    """Return the exercise on growing the tree of `context.model`, and those in `exercise_names`.

    Each has a random generator of its own, so selecting one changes no other.
    """
    # Otherwise two weeks' homeworks with the default seed would have the same exercises.
    table_checksum = zlib.crc32(context.model.training.dataset.ranks.tobytes())
    further_exercises = []
    for exercise_number, (name, create_exercise) in enumerate(_EXERCISE_FACTORIES.items(), 1):
        if name in exercise_names:
            rng = np.random.default_rng([seed, variant_number or 0, exercise_number, table_checksum])
            further_exercises.append(create_exercise(context, rng))
    return Assignment(context.model, create_growth_exercise(context), further_exercises, variant_number)
