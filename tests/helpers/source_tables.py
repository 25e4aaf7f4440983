"""Functions that put the contents of a `SourceTable` in a form that is easy to compare."""


def list_values(series):
    """Return `series` as a list, with None for each missing value."""
    return series.astype(object).where(series.notna(), None).tolist()


def join_notes(table):
    """Return the texts of `table.import_notes`, joined by spaces."""
    return " ".join(note.text for note in table.import_notes)
