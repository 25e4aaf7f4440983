"""The errors that users see. Each message is one sentence or two that name the cause."""


class Error(Exception):
    """Input that dtviewer cannot use."""


class AmbiguousFormatError(Error):
    """A file that can be read in more than one way; `option` names the reading option that settles it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (str(self), self.option)


class NoRowsError(Error):
    """A table that is only a header. The window starts a new table from it."""

    def __init__(self, column_names: list[str]) -> None:
        super().__init__("The table has column names but no rows.")
        self.column_names = column_names

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return type(self), (self.column_names,)


class NoTrainingDataError(Error):
    """An operation needs the rows or the settings that a model was trained with, and the model has none."""

    def __init__(self) -> None:
        super().__init__("That needs a table with the model's inputs and its target, and this model has none.")


class ImportedModelError(Error):
    """An operation would grow, prune or validate a model again, and another program fitted this one."""

    def __init__(self) -> None:
        super().__init__("That needs a model that was grown here, and this one is imported. Regrow it first.")


class NotAdditiveError(Error):
    """A model's output is not a sum over its trees' leaves, so it has no exact SHAP values."""


class FileChangedError(Error):
    """A file was about to be replaced, but someone else has written to it."""


class ExportWarning(UserWarning):
    """A file was written, but with a limitation."""


def to_user_error(exception: BaseException) -> Error:
    """Return `exception`, which may be anything that a job raises, as an error with a user-facing message."""
    if isinstance(exception, Error):
        return exception
    if isinstance(exception, MemoryError):
        return Error("There is not enough memory for this. Use fewer rows, columns or trees.")
    return Error(f"Something went wrong in dtviewer ({type(exception).__name__}: {str(exception)[:200]}).")
