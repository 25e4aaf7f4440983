"""Converting the `force` argument of `fit`, and the `--force` flags, to manual edits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral

from dtviewer.data.encoding.column import Column
from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.config import SEPARATE_BRANCH, ManualEdit, MissingBranch
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.training.manual_splits import SplitFailure, group_ordered_labels
from dtviewer.model.training.outside_branches import count_outside_leaves
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.notes import describe_split_failure
from dtviewer.text.labels.path_resolution import resolve_label_path
from dtviewer.text.labels.threshold_input import find_category_code, parse_threshold

# By path: an attribute, (attribute, thresholds or groups), or (attribute, thresholds or groups, missing branch).
ForcedSplits = Mapping[tuple[str, ...], str | Sequence[object]]


def apply_forced_splits(
    document: Document, force: ForcedSplits, fit_pipeline: FitPipeline | None = None
) -> tuple[Document, list[ManualEdit]]:
    """Return `document` with the splits of `force` as manual edits, and those edits."""
    if not isinstance(force, Mapping) or not all(isinstance(labels, tuple) for labels in force):
        raise Error("force maps paths to attributes, and a path is a tuple of branch labels: () is the root.")
    config = document.config
    edits = []
    if force and config.ensemble_type:
        raise Error("Splits can be forced in one tree, not in an ensemble.")
    progress = Progress()
    for labels in sorted(force, key=len):
        fit_pipeline = fit_pipeline or FitPipeline(document.prepare_frame())
        steps = list(map(str, labels))
        location = " → ".join(steps) or "the root"
        edit = _parse_split(force[labels], fit_pipeline.encode_dataset(config, progress).attributes, location)
        path = resolve_label_path(steps, fit_pipeline, config, progress)
        if path is None:
            raise build_force_error(edit, location, SplitFailure.NODE_NOT_FOUND)
        outside_leaf_count = count_outside_leaves(fit_pipeline.fit(config, progress).tree, path) if path else None
        edits.append(replace(edit, path=path))
        config = replace(config.with_manual_edit(path, edits[-1]), outside_leaf_count=outside_leaf_count)
    return replace(document, config=config), edits


def build_force_error(edit: ManualEdit, location: str, failure: SplitFailure) -> Error:
    """Return the error for a forced split, `edit`, that cannot be made at `location`."""
    return Error(f"“{edit.attribute}” cannot be forced at {location}: {describe_split_failure(edit, failure)}.")


def _parse_split(value: object, attributes: Sequence[Column], location: str) -> ManualEdit:
    """Return the edit, without its path, for one `value` of `force`. `location` names its node in an error."""
    if not isinstance(value, tuple | list):
        return ManualEdit((), "split", str(value))
    if len(value) not in (2, 3):
        raise Error(
            "A forced split is an attribute, (attribute, thresholds or groups) or "
            f"(attribute, thresholds or groups, missing branch), not {value!r}."
        )
    edit = ManualEdit((), "split", str(value[0]))
    column = next((column for column in attributes if column.name == edit.attribute), None)
    if column is None:
        raise build_force_error(edit, location, SplitFailure.COLUMN_NOT_FOUND)
    items = _list_items(value[1])
    missing_value = value[2] if len(value) == 3 else None
    name = quote_text(column.name)

    if not items:
        if missing_value != SEPARATE_BRANCH:
            raise Error(f"The forced split on {name} has no thresholds or groups. Give some, or the attribute alone.")
        return replace(edit, missing_branch=SEPARATE_BRANCH)
    if all(map(_is_collection, items)):
        if not column.is_categorical:
            raise Error(f"{name} is not a category, so it is split at thresholds and not into groups.")
        groups = _parse_groups(column, items)
        has_other_labels = sum(map(len, groups)) < len(column.labels)
        branch_count = len(groups) + 1 if has_other_labels else len(groups)
        return replace(edit, groups=groups, missing_branch=_parse_missing_branch(missing_value, branch_count))
    if column.is_categorical and not column.is_ordered:
        raise Error(f"{name} is a category with no order, so it is split into groups, each a list of its values.")
    thresholds = tuple(sorted(parse_threshold(column, item) for item in items))
    if len(set(thresholds)) < len(thresholds):
        raise Error(f"The forced split on {name} has the same threshold twice.")
    edit = replace(edit, missing_branch=_parse_missing_branch(missing_value, len(thresholds) + 1))
    if column.is_ordered:
        return replace(edit, groups=group_ordered_labels(column, thresholds))
    return replace(edit, thresholds=thresholds)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _list_items(value: object) -> list[object]:
    """Return the items of the collection `value`, or a single value as one item."""
    return list(value) if isinstance(value, Iterable) and _is_collection(value) else [value]


def _parse_groups(column: Column, groups: Sequence[object]) -> tuple[tuple[str, ...], ...]:
    """Return the labels of each of `groups`. Raise `Error` if a group is empty or two share a category."""
    code_groups = [sorted({find_category_code(column, value) for value in _list_items(group)}) for group in groups]
    name = quote_text(column.name)
    if not all(code_groups):
        raise Error(f"The forced split on {name} has an empty group.")
    code, group_count = Counter(code for codes in code_groups for code in codes).most_common(1)[0]
    if group_count > 1:
        raise Error(f"The forced split on {name} has {quote_text(column.labels[code])} in more than one group.")
    return tuple(tuple(column.labels[code] for code in codes) for codes in code_groups)


def _parse_missing_branch(value: object, branch_count: int) -> MissingBranch:
    """Return `value` as the missing branch of a split with `branch_count` branches, or raise `Error`."""
    if value is None:
        return None
    if isinstance(value, str) and value == SEPARATE_BRANCH:
        return SEPARATE_BRANCH
    if isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) < branch_count:
        return int(value)
    raise Error(
        f"The branch for missing values must be an index from 0 to {branch_count - 1} or “{SEPARATE_BRANCH}”, "
        f"not {quote_text(value)}."
    )
