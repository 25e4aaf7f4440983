"""Applies the parsed flags to a document."""

import argparse
from dataclasses import replace
from functools import partial

from dtviewer.cli.conflicts import (
    NameResolver,
    check_assignments,
    format_flag,
    list_column_assignments,
    list_cost_assignments,
)
from dtviewer.cli.parser import get_passed_options
from dtviewer.data.column_names import resolve_column_name
from dtviewer.data.condition import Filter, Operator
from dtviewer.data.inference.identifiers import find_identifier_columns
from dtviewer.data.inference.roles import infer_roles
from dtviewer.data.source_table import ColumnType, Role, Roles
from dtviewer.data.transforms import Transform
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import rename_column, retype_columns
from dtviewer.document.edits.derivation import derive_columns
from dtviewer.document.edits.filters import apply_filters, parse_column_value, parse_filter
from dtviewer.document.edits.model_constraints import constrain_edit
from dtviewer.document.edits.model_import import (
    IMPORTED_MODEL_SETTINGS,
    regrow_imported_model,
)
from dtviewer.document.edits.model_rebinding import change_model_target
from dtviewer.document.edits.value_edits import apply_order_from_text, apply_transform, get_value_order
from dtviewer.errors import Error
from dtviewer.export.contents import WHOLE_TREE
from dtviewer.formatting import format_names
from dtviewer.model.settings import CLASS_SETTINGS, ROLE_SETTINGS, SETTINGS, SettingSection, list_settings
from dtviewer.progress import Progress
from dtviewer.text.step_text import describe_leakage

_NON_FLAG_OPERATORS = (Operator.MISSING, Operator.PRESENT, Operator.BETWEEN)
_OPERATORS = {operator.value: operator for operator in Operator if operator not in _NON_FLAG_OPERATORS}
_OPERATORS |= {"==": Operator.EQUAL, "is": Operator.EQUAL, "≤": Operator.LESS_EQUAL, "≥": Operator.GREATER_EQUAL}
_OPERATORS |= dict.fromkeys(("<>", "≠", "is not"), Operator.NOT_EQUAL)
# `--keep-spellings` is last, because it refines `--category`.
_COLUMN_TYPE_BY_FLAG = {
    "number": ColumnType.NUMBER,
    "date": ColumnType.DATE,
    "category": ColumnType.CATEGORY,
    "keep_spellings": ColumnType.VERBATIM_CATEGORY,
}


def apply_flags(document: Document, arguments: argparse.Namespace) -> Document:
    """Return `document` with the types, roles, shaping and settings in `arguments`."""
    if arguments.regrow:
        document = regrow_imported_model(document)
    if not document.config.imported_model:
        return _apply_table_flags(document, arguments)
    _refuse_growth_flags(arguments)
    document = _apply_model_target(document, arguments.target)
    return constrain_edit(document, _apply_table_flags(document, arguments))


def _apply_model_target(document: Document, target: str | None) -> Document:
    """Return `document`, whose model is imported, with the column `target` as what it predicts."""
    if not target or target == document.config.target:
        return document
    if not document.row_count:  # there is only the name to give
        return rename_column(document, document.config.target, target)
    target = _resolve_column(document, target)
    return document if target == document.config.target else change_model_target(document, target, Progress())


def _apply_table_flags(document: Document, arguments: argparse.Namespace) -> Document:
    # Only the table shows whether two spellings name one column.
    expressions = {" ".join(name.split()): text for name, text in arguments.compute}
    resolve_name = partial(resolve_column_name, names=list(dict.fromkeys([*document.columns, *expressions])))
    check_assignments(list_column_assignments(arguments, resolve_name))
    column_types = _get_column_types(arguments, resolve_name)
    computed_types = {name: column_types.pop(name) for name in expressions if name in column_types}
    document = retype_columns(document, column_types)
    groups = [(resolve_name(name), new_label, old_labels) for name, new_label, *old_labels in arguments.recode]
    document = retype_columns(derive_columns(document, expressions, groups), computed_types)
    document = _apply_roles(document, arguments)
    document = _apply_shaping(document, arguments)
    return _apply_settings(document, arguments)


def _refuse_growth_flags(arguments: argparse.Namespace) -> None:
    """Raise `Error` if `arguments` have a flag that could change only a model that is grown here."""
    setting_names = [name for name in SETTINGS if name not in IMPORTED_MODEL_SETTINGS]
    names = [*get_passed_options(arguments, setting_names), *filter(partial(getattr, arguments), ("force", "use"))]
    if names:
        flag = "--cost" if names[0] == "costs" else format_flag(names[0])
        raise Error(f"{flag} cannot change an imported model. Pass --regrow too, to grow one like it here.")


def describe_restored_columns(original: Document, document: Document, arguments: argparse.Namespace) -> list[str]:
    """Return a note on the columns that the project `original` excluded, and that `--ignore COLUMN` put back in use."""
    if not arguments.ignore:
        return []
    requested = {_resolve_column(document, name) for name in arguments.use}
    restored = [
        name
        for name in original.config.ignored_columns
        if document.get_role(name) is Role.USED and name not in requested
    ]
    if not restored:
        return []
    return [
        f"--ignore replaces the project's list of excluded columns, so the model may now use {format_names(restored)}."
    ]


def describe_unused_flags(document: Document, arguments: argparse.Namespace) -> list[str]:
    """Return a note on each flag that the type of the document's model never reads, such as `--learning-rate`."""
    if getattr(arguments, "content", WHOLE_TREE.id) != WHOLE_TREE.id:  # a lecture may grow its own ensembles
        return []
    ensemble_type = document.config.ensemble_type
    used_names = ensemble_type.settings if ensemble_type else ()
    unused_names = [name for name in list_settings(SettingSection.ENSEMBLE) if name not in used_names]
    if ensemble_type and ensemble_type.is_boosted:
        unused_names += ["pruning", *list_settings(SettingSection.POST_PRUNING)]
    model_flag = f"with --ensemble {ensemble_type.id}" if ensemble_type else "without --ensemble"
    return [f"{format_flag(name)} has no effect {model_flag}." for name in get_passed_options(arguments, unused_names)]


def _resolve_column(document: Document, name: str) -> str:
    """Return the table's spelling of the column `name`."""
    return resolve_column_name(name, document.columns)


def _resolve_class(document: Document, label: str) -> str:
    """Return the target's spelling of the class `label`."""
    return str(document.with_class_settings(label, None).config["positive"])


def _get_column_types(arguments: argparse.Namespace, resolve_name: NameResolver) -> dict[str, ColumnType]:
    """Return the type that `--number`, `--date`, `--category` or `--keep-spellings` gives each column, by name."""
    column_types = {}
    for flag_name, column_type in _COLUMN_TYPE_BY_FLAG.items():
        for name in getattr(arguments, flag_name):
            column_types[resolve_name(name)] = column_type
    return column_types


def _apply_roles(document: Document, arguments: argparse.Namespace) -> Document:
    """Apply `--target`, `--ignore`, `--use`, `--weight`, `--group` and `--time`."""
    if arguments.target and not document.config.imported_model:
        document = document.with_target(_resolve_column(document, arguments.target))
    if arguments.ignore:
        document = _ignore_columns(document, [_resolve_column(document, name) for name in arguments.ignore])
    elif arguments.ignore is not None:
        document = _use_all_columns(document)
    if arguments.use:
        document = document.with_role([_resolve_column(document, name) for name in arguments.use], Role.USED)
    for role in ROLE_SETTINGS:
        name = getattr(arguments, role)
        if name:
            document = _assign_role(document, _resolve_column(document, name), Role(role))
        elif name is not None:
            document = document.with_settings(**{role: None})
    requested_names = [_resolve_column(document, name) for name in arguments.use]
    if leaking_names := [name for name in requested_names if name in document.leaking_columns]:
        raise Error(f"{next(describe_leakage(document, leaking_names))} --use cannot change that.")
    return document


def _use_all_columns(document: Document) -> Document:
    """Use the excluded columns, and an inferred weight or group, as attributes."""
    guessed_names = filter(None, [document.inferred_roles.weight, document.inferred_roles.group])
    return document.with_role([*document.config.ignored_columns, *guessed_names], Role.USED)


def _ignore_columns(document: Document, names: list[str]) -> Document:
    """Exclude `names` in place of a project's own choice. Identifiers, and what the file declares, stay out."""
    declared = map(document.pipeline.get_name, document.table.declared_roles.ignored_columns)
    automatic = {*document.inferred_roles.ignored_columns, *declared}
    restored = [name for name in document.config.ignored_columns if name not in automatic]
    if restored:  # a project does not record which of its left-out columns were guessed
        identifiers = find_identifier_columns(document.prepare_frame())
        document = document.with_role([name for name in restored if name not in identifiers], Role.USED)
    if document.config.target in names:
        document = _guess_other_target(document, names)
    still_guessed = tuple(name for name in document.inferred_roles.ignored_columns if name not in names)
    document = replace(document, inferred_roles=replace(document.inferred_roles, ignored_columns=still_guessed))
    return document.with_role([name for name in names if document.get_role(name) is not Role.GROUP], Role.IGNORED)


def _guess_other_target(document: Document, ignored_names: list[str]) -> Document:
    """Replace a guessed target that is among `ignored_names`. Raises `Error` if the target was not a guess."""
    target = document.config.target
    candidates = [
        name for name in document.columns if document.get_role(name) is Role.USED and name not in ignored_names
    ]
    if target != document.inferred_roles.target or not candidates:
        raise Error(f"“{target}” is the target, so it cannot be excluded. Pass --target to choose another.")
    return _guess_target(document, candidates)


def _guess_target(document: Document, candidates: list[str]) -> Document:
    """Make the likeliest of `candidates` the target, and keep the note that it is a guess."""
    roles = infer_roles(document.prepare_frame()[candidates], Roles(), document.table.name)
    assert roles.target is not None, "infer_roles returned no target, though none was declared"
    document = document.with_target(roles.target)
    inferred_roles = replace(
        document.inferred_roles, target=roles.target, alternative_targets=roles.alternative_targets
    )
    return replace(document, inferred_roles=inferred_roles)


def _assign_role(document: Document, name: str, role: Role) -> Document:
    """Make the column `name` the weight, the group or the time."""
    if name == document.inferred_roles.target:  # then the guess was wrong
        candidates = [other for other in document.columns if document.get_role(other) is Role.USED]
        if candidates:
            document = _guess_target(document, candidates)
    if name == document.config.target:
        raise Error(f"“{name}” cannot be both the target and the {role}.")
    guessed = document.inferred_roles
    if role is Role.WEIGHT:
        guessed = replace(guessed, weight=None)
    elif role is Role.GROUP:
        guessed = replace(guessed, group=None)
    return replace(document, inferred_roles=guessed).with_role([name], role)


def _apply_shaping(document: Document, arguments: argparse.Namespace) -> Document:
    """Apply `--order`, `--bins` and `--where`."""
    for name, *values in arguments.order:
        document = apply_order_from_text(document, _resolve_column(document, name), values)
    for name, *texts in arguments.bins:
        column = _resolve_column(document, name)
        thresholds = sorted({parse_column_value(document, column, text) for text in texts})
        document = apply_transform(document, column, Transform("bins", tuple(thresholds)))
    if arguments.where:
        filters = [_parse_filter(document, *words) for words in arguments.where]
        document = apply_filters(document, [*document.config.filters, *filters])
    return document


def _parse_filter(document: Document, name: str, symbol: str, text: str) -> Filter:
    """Return the filter for `--where name symbol text`."""
    column = _resolve_column(document, name)
    operator = _OPERATORS.get(symbol.lower())
    if operator is None:
        raise Error(f"“{symbol}” is not an operator. Use =, !=, <, <=, >, >=, in or “not in”.")
    is_equality = operator in (Operator.EQUAL, Operator.NOT_EQUAL)
    if is_equality and text in ("", "missing") and text not in get_value_order(document, column).values:
        presence_operator = Operator.MISSING if operator is Operator.EQUAL else Operator.PRESENT
        return Filter(column, presence_operator)
    if operator in (Operator.IN, Operator.NOT_IN):
        return parse_filter(document, column, operator, [part.strip() for part in text.split(",")])
    return parse_filter(document, column, operator, [text])


def _apply_settings(document: Document, arguments: argparse.Namespace) -> Document:
    """Apply the settings, apart from the roles."""
    names = [name for name in SETTINGS if name not in (*ROLE_SETTINGS, *CLASS_SETTINGS)]
    document = replace(document, config=document.config.with_changes(**get_passed_options(arguments, names)))
    costs = None
    if arguments.costs:
        costs = {label: _parse_cost(text) for label, text in arguments.costs}
        check_assignments(list_cost_assignments(arguments, partial(_resolve_class, document)))
    changed_document = document.with_class_settings(arguments.positive, costs)
    saved_class = document.config["positive"]
    has_other_class = saved_class is not None and saved_class != changed_document.config["positive"]
    if has_other_class and arguments.decision_threshold is None:  # a project's threshold is for its own class
        return changed_document.with_settings(decision_threshold=None)
    return changed_document


def _parse_cost(text: str) -> float:
    """Return the number in the second argument of `--cost`."""
    try:
        return float(text)
    except ValueError:
        raise Error(f"--cost takes a class and then a number, and “{text}” is not a number.") from None
