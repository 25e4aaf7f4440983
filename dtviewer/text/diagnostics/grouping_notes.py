"""Notes on the rows that are scored together: duplicates, repeated subjects, and the cases of a weighted row."""

from collections.abc import Iterator

from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.encoding.subjects import Subjects
from dtviewer.data.source_table import Role
from dtviewer.formatting import format_count, format_names, join_truncated, quote_text
from dtviewer.model.fitted_model import FittedModel
from dtviewer.text.diagnostics.table_notes import Note, create_role_action, create_settings_actions

_MAX_NAME_COUNT = 5


def iterate_grouping_notes(model: FittedModel) -> Iterator[Note]:
    """Yield the notes on how subjects, survey weights and duplicates are scored, if there are any."""
    dataset = model.training.dataset
    if dataset.subject_id_names:
        yield _create_subject_id_note(dataset)
    elif dataset.subjects and dataset.subjects.is_confirmed:
        yield _create_subjects_note(dataset, dataset.subjects)
    elif possible_id_name := find_possible_subject_column(model):
        assert dataset.subjects
        text = (
            f"Rows with the same {quote_text(possible_id_name)} have a similar {quote_text(dataset.target.name)}. "
            f"If its {dataset.subjects.subject_count:,} values are subjects, the score does not hold for new ones."
        )
        yield Note(text, (create_role_action("Use it as the group", [possible_id_name], Role.GROUP),), is_warning=True)

    weight_name = model.training.resolved_config.weight
    if weight_name and dataset.has_survey_weights:
        yield _create_survey_weights_note(dataset, weight_name)
    elif duplicates_note := _create_duplicates_note(dataset):
        yield duplicates_note


def find_possible_subject_column(model: FittedModel) -> str | None:
    """Return the name of a column that `model` uses, and that may hold either subjects or a real predictor."""
    subjects = model.training.dataset.subjects
    if subjects is None or subjects.is_confirmed or not subjects.unique_attributes:
        return None
    is_used = not set(subjects.attributes).isdisjoint(model.used_attributes)
    return model.attributes[subjects.unique_attributes[0]].name if is_used else None


def list_grouping_caveats(model: FittedModel) -> list[str]:
    """Return phrases for a slide's footnote, on repeated rows that affect the score."""
    if model.model_import:
        return []
    dataset = model.training.dataset
    if dataset.subject_id_names or dataset.grouped_subjects:
        return [f"{len(dataset.canonical_samples):,} subjects, each validated as a group"]
    if dataset.has_confirmed_subjects:
        return ["repeated subjects may inflate the score"]
    if name := find_possible_subject_column(model):
        return [f"the score may not hold for a new {quote_text(name)}"]
    if dataset.duplicates and dataset.duplicates.row_count:
        if dataset.has_ungrouped_duplicates:
            return ["duplicates may inflate the score"]
        if dataset.grouped_duplicates:
            return [format_count(dataset.grouped_duplicates.row_count, "is a duplicate", "are duplicates")]
    return []


def _create_subject_id_note(dataset: Dataset) -> Note:
    names = format_names(dataset.subject_id_names)
    text = (
        f"The rows seem to be {len(dataset.canonical_samples):,} repeated subjects, identified by {names}. "
        f"Each subject's rows are validated as a group, and no split uses {names}."
    )
    return Note(text, create_settings_actions("Validate rows separately", copies="exact"), is_warning=True)


def _create_subjects_note(dataset: Dataset, subjects: Subjects) -> Note:
    names = join_truncated(
        [quote_text(dataset.attributes[index].name) for index in subjects.attributes], _MAX_NAME_COUNT
    )
    finding = f"The rows seem to be {subjects.subject_count:,} repeated subjects, identified by {names}."
    if not dataset.grouped_subjects:
        text = f"{finding} Their rows are validated separately, so the score may be optimistic."
        return Note(text, create_settings_actions("Keep them together", copies=None), is_warning=True)
    text = f"{finding} Each subject's rows are validated as a group."
    return Note(text, create_settings_actions("Validate rows separately", copies="exact"), is_warning=True)


def _create_survey_weights_note(dataset: Dataset, weight_name: str) -> Note:
    name = quote_text(weight_name)
    if dataset.groups_duplicates:
        text = f"{name} looks like survey weights, so each row counts as one observation in validation."
        return Note(text, create_settings_actions("They are counts", copies="separate"))
    text = f"{name} is read as counts. If it holds survey weights, the score is optimistic."
    return Note(text, create_settings_actions("They are survey weights", copies=None), is_high_priority=True)


def _create_duplicates_note(dataset: Dataset) -> Note | None:
    """Return the note on duplicated rows, or None if there are none."""
    is_grouped = not dataset.has_ungrouped_duplicates
    duplicates = dataset.grouped_duplicates if is_grouped else dataset.duplicates
    if duplicates is None or not duplicates.row_count:
        return None
    subject = format_count(duplicates.row_count, "row repeats", "rows repeat")
    finding = f"{subject} others exactly, more than chance explains."
    if is_grouped:
        text = f"{finding} These duplicates are validated as a group."
        return Note(text, create_settings_actions("Validate rows separately", copies="separate"))
    text = f"{finding} These duplicates are validated separately, so the score may be optimistic."
    return Note(text, create_settings_actions("Keep them together", copies=None), is_warning=True)
