"""What the user has set differently in several models, and a short name for each model that follows from it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dtviewer.data.edits import TableEdits
from dtviewer.data.expressions.formatter import format_expression
from dtviewer.data.preprocessing.pipeline import ColumnState
from dtviewer.document.edits.model_import import IMPORTED_MODEL_SETTINGS
from dtviewer.formatting import (
    elide_middle,
    format_count,
    format_exact_number,
    format_leaf_count,
    format_percent,
    format_rounded_number,
    join_truncated,
)
from dtviewer.model.config import ManualEdit
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.settings import SETTINGS
from dtviewer.text.import_text import format_source_name
from dtviewer.text.labels.condition_text import format_filter
from dtviewer.text.step_text import format_recoding

NOT_APPLICABLE = "–"
_NONE_TEXT = "None"
_MAX_LISTED_COUNT = 2
_MAX_NAME_LENGTH = 40
_LEADING_SETTINGS = ("ensemble", "algorithm")  # these are listed first, so they name the models
_SELF_EXPLANATORY_SETTINGS = (*_LEADING_SETTINGS, "criterion", "selection", "vote")  # a value is a name on its own
_TREE_SIZE_SETTINGS = ("size", "alpha", "confidence")  # the Leaves slider sets one of these
_MANUAL_ACTION_TEXTS = {"leaf": "leaf", "grow": "best split"}


class Difference(NamedTuple):
    """One choice in which the models differ. `values` and `model_names` have an item for each model."""

    title: str
    values: Sequence[str]
    model_names: Sequence[str]  # what each model is called if this difference names it


def list_differences(models: Sequence[FittedModel], edits: Sequence[TableEdits]) -> list[Difference]:
    """Return the user's choices that differ among `models`, the most telling first. `edits` has each one's cell edits.

    A default that only follows from another setting is omitted.
    """
    if any(model.training_context is None for model in models):
        return list(filter(None, [_compare_targets(models), _compare_sources(models), _compare_members(models)]))
    setting_names = list(dict.fromkeys((*_LEADING_SETTINGS, *SETTINGS)))
    if any(model.model_import for model in models):  # its other settings do not describe its trees
        setting_names = [name for name in setting_names if name in IMPORTED_MODEL_SETTINGS]
    candidates = [
        _compare_targets(models),
        _compare_sources(models),
        *(_compare_setting(models, name) for name in setting_names),
        _compare_manual_edits(models),
        _compare_ignored_columns(models),
        _compare_filters(models),
        *_compare_column_states(models),
        _compare_excluded_rows(models),
        _compare_cell_edits(edits),
        _compare_added_rows(edits),
        _compare_members(models),
        _compare_tuned_min_splits(models),
    ]
    return [difference for difference in candidates if difference]


def choose_model_names(models: Sequence[FittedModel], differences: Sequence[Difference]) -> list[str]:
    """Return a short name for each of `models`, from the first of `differences` that tell them apart.

    If none does, each is named after its ensemble or algorithm.
    """
    name_parts: list[tuple[str, ...]] = [() for _ in models]
    for difference in differences:
        extended_parts = [(*parts, name) for parts, name in zip(name_parts, difference.model_names, strict=True)]
        if len(set(extended_parts)) > len(set(name_parts)):
            name_parts = extended_parts
    return [
        elide_middle(", ".join(parts), _MAX_NAME_LENGTH) or _format_model_type(model)
        for parts, model in zip(name_parts, models, strict=True)
    ]


def _format_model_type(model: FittedModel) -> str:
    if model.model_import:
        return f"{model.model_import.source.program} {model.noun}"
    return _format_setting(model, "ensemble" if model.ensemble else "algorithm")


def _are_all_equal(values: Sequence[object]) -> bool:
    return all(value == values[0] for value in values)


def _compare_targets(models: Sequence[FittedModel]) -> Difference | None:
    if _are_all_equal([model.target.name for model in models]):
        return None
    names = [model.target.display_name for model in models]
    return Difference("Target", names, names)


def _compare_sources(models: Sequence[FittedModel]) -> Difference | None:
    """Return the difference in the program that fitted each model, or None if they were all grown here."""
    if _are_all_equal([model.model_import and model.model_import.source for model in models]):
        return None
    names = list(map(_format_model_type, models))
    values = [
        format_source_name(model.model_import.source) if model.model_import else f"{name}, grown here"
        for model, name in zip(models, names, strict=True)
    ]
    return Difference("Source", values, names)


def _compare_setting(models: Sequence[FittedModel], name: str) -> Difference | None:
    """Return the difference in the setting `name`, or None unless both its chosen and its resolved values differ."""
    resolved_configs = [model.training.resolved_config for model in models]
    effective_values = [(getattr(config, name),) if config.is_applicable(name) else () for config in resolved_configs]
    if _are_all_equal([model.training.config[name] for model in models]) or _are_all_equal(effective_values):
        return None
    values = [_format_setting(model, name) for model in models]
    title = SETTINGS[name].title
    if name in _SELF_EXPLANATORY_SETTINGS:
        return Difference(title, values, values)
    if name in ("pruning", *_TREE_SIZE_SETTINGS) and _differ_in_chosen_size(models):
        return Difference(title, values, [format_leaf_count(model.tree.leaf_count) for model in models])
    if name == "pruning":
        return Difference(title, values, _create_names_from_pruning_methods(models, values))
    return Difference(title, values, [f"{title}: {value}" for value in values])


def _compare_tuned_min_splits(models: Sequence[FittedModel]) -> Difference | None:
    """Return the difference in `min_split` among forests that have each tuned their own."""
    resolved_configs = [model.training.resolved_config for model in models]
    are_all_tuned = all(config.tunes_min_split for config in resolved_configs)
    if not are_all_tuned or _are_all_equal([config.min_split for config in resolved_configs]):
        return None
    title = SETTINGS["min_split"].title
    values = [f"{_format_setting(model, 'min_split')} (tuned)" for model in models]
    return Difference(title, values, [f"{title}: {value}" for value in values])


def _format_setting(model: FittedModel, name: str) -> str:
    """Return the resolved value of the setting `name`, or a dash if it does not apply."""
    setting = SETTINGS[name]
    resolved_config = model.training.resolved_config
    value = getattr(resolved_config, name)
    if not resolved_config.is_applicable(name):
        return NOT_APPLICABLE
    if isinstance(value, dict):
        return _join_values([f"{label}: {format_rounded_number(cost)}" for label, cost in value.items()])
    if value is None:
        if setting.is_limit:
            return "No limit"
        return "Automatic" if setting.is_resolved_at_fit or setting.references_classes else _NONE_TEXT
    if isinstance(value, str):
        return setting.choices.get(value, value)
    if setting.is_fraction:
        return format_percent(value)
    return format_rounded_number(value) if isinstance(value, float) else f"{value:,}"


def _differ_in_chosen_size(models: Sequence[FittedModel]) -> bool:
    """Return whether `models` are single trees that the user has pruned to different leaf counts."""
    if any(model.ensemble for model in models) or _are_all_equal([model.tree.leaf_count for model in models]):
        return False
    return not _are_all_equal([[model.training.config[name] for name in _TREE_SIZE_SETTINGS] for model in models])


def _create_names_from_pruning_methods(models: Sequence[FittedModel], method_titles: Sequence[str]) -> list[str]:
    """Return "Unpruned" or "Pruned" for each model, or its item of `method_titles` if there are several methods."""
    methods = [model.training.resolved_config.pruning for model in models]
    has_one_method = len(set(methods) - {"none"}) == 1
    pruned_names = ["Pruned"] * len(models) if has_one_method else method_titles
    return ["Unpruned" if method == "none" else name for method, name in zip(methods, pruned_names, strict=True)]


def _compare_manual_edits(models: Sequence[FittedModel]) -> Difference | None:
    applied_edits = [_list_applied_edits(model) for model in models]
    manual_modes = [model.training.resolved_config.is_manual_mode for model in models]
    if _are_all_equal(applied_edits) and _are_all_equal(manual_modes):
        return None
    values = []
    names = []
    for edits, is_manual_mode in zip(applied_edits, manual_modes, strict=True):
        edits_text = _join_values([edit.attribute or _MANUAL_ACTION_TEXTS[edit.action] for edit in edits])
        if is_manual_mode:
            values.append(f"{edits_text}; no automatic splits")
            names.append("Manual tree")
        else:
            values.append(edits_text)
            names.append(_create_names_from_manual_edits(edits))
    return Difference("Manual splits", values, names)


def _list_applied_edits(model: FittedModel) -> list[ManualEdit]:
    training = model.training
    return [edit for edit in training.resolved_config.manual_edits if edit not in training.stale_edits]


def _create_names_from_manual_edits(edits: Sequence[ManualEdit]) -> str:
    if not edits:
        return "Automatic splits"
    if len(edits) == 1 and edits[0].attribute:
        return f"Manual split on {edits[0].attribute}"
    return format_count(len(edits), "manual edit")


def _compare_ignored_columns(models: Sequence[FittedModel]) -> Difference | None:
    """Return the columns that only some models ignore, other than one that is another model's target or has a role."""
    configs = [model.training.config for model in models]
    omitted_columns = set.intersection(*(set(config.ignored_columns) for config in configs))
    omitted_columns.update(name for config in configs for name in config.role_columns)
    column_lists = [[name for name in config.ignored_columns if name not in omitted_columns] for config in configs]
    differing_columns = list(dict.fromkeys(name for columns in column_lists for name in columns))
    if not differing_columns:
        return None
    names = [
        f"Without {_create_names_from_columns(columns)}"
        if columns
        else f"With {_create_names_from_columns(differing_columns)}"
        for columns in column_lists
    ]
    return Difference("Ignored columns", list(map(_join_values, column_lists)), names)


def _create_names_from_columns(column_names: Sequence[str]) -> str:
    return column_names[0] if len(column_names) == 1 else format_count(len(column_names), "column")


def _compare_filters(models: Sequence[FittedModel]) -> Difference | None:
    if _are_all_equal([frozenset(model.filters) for model in models]):
        return None
    values = [
        " and ".join(format_filter(condition, model.training.config.display_names) for condition in model.filters)
        for model in models
    ]
    names = [value or "All rows" for value in values]
    return Difference("Filter", names, names)


def _format_column_type(state: ColumnState) -> str:
    return state.column_type.name.lower().replace("_", " ") if state.column_type else "as read"


def _format_missing_numbers(state: ColumnState) -> str:
    numbers = list(map(format_exact_number, state.active_missing_numbers))
    return f"{_join_values(numbers)} as missing" if numbers else "as read"


def _format_expression(state: ColumnState) -> str:
    return format_expression(state.expression, str) if state.expression else "not computed"


def _format_recoding(state: ColumnState) -> str:
    return format_recoding(state.recoding) if state.recoding else "as read"


def _format_order(state: ColumnState) -> str:
    if state.order is None:
        return "as read"
    separator = " < " if state.order.is_ordered else ", "
    return separator.join(state.order.values)


def _format_transform(state: ColumnState) -> str:
    if state.transform is None:
        return "as read"
    if not state.transform.is_binning:
        return "logarithm"
    return f"bins at {_join_values(list(map(format_exact_number, state.transform.thresholds)))}"


# The template of the title and the formatter, by the attribute of `ColumnState`.
_COLUMN_STATE_FIELDS: dict[str, tuple[str, Callable[[ColumnState], str]]] = {
    "column_type": ("Type of {}", _format_column_type),
    "active_missing_numbers": ("Missing values of {}", _format_missing_numbers),
    "expression": ("Expression of {}", _format_expression),
    "recoding": ("Groups of {}", _format_recoding),
    "order": ("Order of {}", _format_order),
    "transform": ("Transform of {}", _format_transform),
}


def _compare_column_states(models: Sequence[FittedModel]) -> Iterator[Difference]:
    """Yield the differences in each column's preprocessing. A new target is retyped automatically, so it has none."""
    pipelines = [model.training.config.pipeline for model in models]
    target_names = {model.target.name for model in models}
    for column_id in dict.fromkeys(column_id for pipeline in pipelines for column_id in pipeline.states):
        states = [pipeline.get_state(column_id) for pipeline in pipelines]
        column_name = states[-1].name
        if len(target_names) > 1 and column_name in target_names:
            continue
        for field_name, (title_template, format_state) in _COLUMN_STATE_FIELDS.items():
            if not _are_all_equal([getattr(state, field_name) for state in states]):
                values = list(map(format_state, states))
                names = [f"{column_name}: {value}" for value in values]
                yield Difference(title_template.format(column_name), values, names)


def _compare_excluded_rows(models: Sequence[FittedModel]) -> Difference | None:
    row_sets = [model.training.config.excluded_rows for model in models]
    if _are_all_equal(row_sets):
        return None
    return _create_count_difference("Excluded rows", list(map(len, row_sets)), "excluded row", "All rows")


def _compare_cell_edits(edits: Sequence[TableEdits]) -> Difference | None:
    cell_edits = [table_edits.cells for table_edits in edits]
    if _are_all_equal(cell_edits):
        return None
    return _create_count_difference("Edited cells", list(map(len, cell_edits)), "edited cell", "Original data")


def _compare_added_rows(edits: Sequence[TableEdits]) -> Difference | None:
    row_counts = [table_edits.added_row_count for table_edits in edits]
    if _are_all_equal(row_counts):
        return None
    return _create_count_difference("Added rows", row_counts, "added row", "Original rows")


def _create_count_difference(title: str, counts: Sequence[int], noun: str, zero_name: str) -> Difference:
    """Return a difference in `counts` of `noun`. A model with none is called `zero_name`."""
    names = [format_count(count, noun) if count else zero_name for count in counts]
    return Difference(title, [f"{count:,}" for count in counts], names)


def _compare_members(models: Sequence[FittedModel]) -> Difference | None:
    member_numbers = [model.member_index + 1 for model in models]
    if not all(model.ensemble for model in models) or _are_all_equal(member_numbers):
        return None
    values = [f"{number:,}" for number in member_numbers]
    return Difference("Tree shown", values, [f"Tree {value}" for value in values])


def _join_values(values: Sequence[str]) -> str:
    return join_truncated(values, _MAX_LISTED_COUNT) or _NONE_TEXT
