"""What a view, a page, a command or a control needs, which an imported model may lack."""

from enum import IntEnum


class Requirement(IntEnum):
    """Each member includes the ones before it. A model that was grown here satisfies them all."""

    NONE = 0
    ROWS = 1  # a table with the model's inputs
    TARGET = 2  # that table also has the column that the model predicts
    GROWN_MODEL = 3  # the model was grown here, so it can be grown again, pruned and edited
