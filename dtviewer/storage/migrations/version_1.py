"""From format version 1 to version 2."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from dtviewer.data.condition import Condition, NodePath, Operator
from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.preparation import TableState
from dtviewer.data.preprocessing.steps import SetType
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.errors import Error
from dtviewer.model.config import ManualEdit, ModelConfig, preserve_saved_defaults
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.settings import SETTINGS
from dtviewer.progress import Progress
from dtviewer.storage.decoding import decode_config, decode_edits, decode_manual_edit
from dtviewer.storage.encoding import encode_config, encode_path
from dtviewer.storage.migrations import version_2, version_3
from dtviewer.storage.schema import EditsRecord, ManualEditRecord, ModelConfigRecord
from dtviewer.text.labels.path_resolution import resolve_label_path

Json = dict[str, Any]
_LabelledPath = list[tuple[str | None, str]]  # each branch's column name, if it was saved, and its label

_UNCHANGED_CONFIG_KEYS = ("target", "ignore", "left_out", "by_hand")
_THRESHOLD_OPERATORS = {"≤": Operator.LESS_EQUAL, "<=": Operator.LESS_EQUAL, ">": Operator.GREATER}
_MAX_ID3_ROWS = 50  # up to this, ID3 was the default for a single classification tree
_REGRESSION_FEATURE_DIVISOR = 3
# The defaults that depended on neither the table nor another setting.
_CONSTANT_DEFAULTS: Json = {
    "max_depth": None,
    "max_leaves": None,
    "min_gain": None,
    "confidence": 0.25,
    "holdout": 0.33,
    "ensemble": "none",
    "trees": 100,
    "sample": 1.0,
    "seed": 0,
}


def sort_categories(table: SourceTable) -> SourceTable:
    """Return `table` with each column's categories in alphabetical order, as version 1 showed them."""
    frame = table.frame.copy(deep=False)
    for name, series in table.frame.items():
        if isinstance(series.array, pd.Categorical) and len(series.array.categories):
            categories = series.array.categories
            order = np.argsort(list(map(format_label, categories)))
            frame[name] = series.cat.reorder_categories(categories[order])
    return replace(table, frame=frame)


def migrate_choices(manifest: Json, table: SourceTable, progress: Progress) -> Json:
    """Return the version 2 choices of `manifest`.

    Version 1 identified a branch by its label, and omitted the settings that were at their defaults.
    """
    display_options = dict(manifest["look"])
    member_index = display_options.pop("member")
    migrator = _TreeMigrator(manifest, table, progress)
    display_options["folds"] = [
        fold | {"path": encode_path(migrator.resolve_path(fold["path"]))} for fold in display_options["folds"]
    ]
    display_options["focus"] = encode_path(migrator.resolve_path(display_options["focus"]))
    tree = migrator.encode_tree(member_index)
    pinned = manifest["pinned"]
    if pinned is not None:
        pinned = _TreeMigrator(pinned, table, progress).encode_tree(pinned["member"])
    choices: Json = msgspec.to_builtins({"tree": tree, "look": display_options, "pinned": pinned})
    return choices


def _prepare_frame(table: SourceTable, edits: Json) -> pd.DataFrame:
    """Return `table` with the types, cell edits and added rows of `edits` applied."""
    steps = []
    for name, type_name in edits["kinds"].items():
        column_type = version_3.migrate_column_type(table, name, type_name)
        steps.append(SetType(name, column_type))
    pipeline = Pipeline(tuple(steps))
    record = msgspec.convert({key: edits[key] for key in ("cells", "added_rows")}, EditsRecord)
    return TableState(table, decode_edits(record), pipeline).prepare_frame()


class _TreeMigrator:
    """Converts one version 1 tree, whose JSON `tree` has the keys "edits" and "recipe"."""

    def __init__(self, tree: Json, table: SourceTable, progress: Progress) -> None:
        self._edits = tree["edits"]
        self._progress = progress
        self._frame = table.frame
        with suppress(Error):
            self._frame = _prepare_frame(table, self._edits)
        self._fit_pipeline = FitPipeline(self._frame)

        saved_config = tree["recipe"]
        record = msgspec.convert({key: saved_config[key] for key in _UNCHANGED_CONFIG_KEYS}, ModelConfigRecord)
        config = decode_config(record, Pipeline())
        config = config.with_changes(**{name: saved_config.get(name) for name in SETTINGS})
        has_target = self._frame[config.target].notna()
        excluded_rows = list(config.excluded_rows)
        self._training_row_count = int(has_target.drop(excluded_rows).sum())
        is_c45_ensemble = config["algorithm"] == "c45" and config["ensemble"] != "none"
        has_unused_rows = self._training_row_count < len(self._frame)
        # Projects store both rules as one flag, so they are set together.
        needs_old_rules = is_c45_ensemble or has_unused_rows
        self._config = replace(config, keeps_unused_categories=needs_old_rules, uses_unweighted_counts=needs_old_rules)
        self._add_manual_edits(saved_config["hand"])

    def encode_tree(self, member_index: object) -> Json:
        """Return the version 2 JSON of the tree, which shows the ensemble member `member_index`."""
        return {
            "edits": self._edits,
            "recipe": encode_config(self._config),
            "defaults": self._resolve_defaults(),
            "member": member_index,
        }

    def resolve_path(self, saved_path: object) -> NodePath:
        """Return the conditions of `saved_path`, a `_LabelledPath` in JSON."""
        steps = msgspec.convert(saved_path, _LabelledPath)
        if any(name is None for name, _ in steps):
            # A label with no column name is looked up in the fitted tree.
            partial_path: list[Condition | str] = []
            for name, label in steps:
                branch = label if name is None else self._parse_label(name, label)
                partial_path.append(branch)
            with suppress(Error):
                config = self._build_effective_config()
                if path := resolve_label_path(partial_path, self._fit_pipeline, config, self._progress):
                    return path
        return tuple(self._parse_label(name, label) for name, label in steps)

    def _add_manual_edits(self, saved_edits: list[Json]) -> None:
        """Add `saved_edits` to the configuration, in their saved order."""
        # An edit's path is resolved in the tree that the edits above it produce, so the shallowest go first.
        indices_by_depth = sorted(range(len(saved_edits)), key=lambda index: len(saved_edits[index]["path"]))
        edits_by_index: dict[int, ManualEdit] = {}
        for index in indices_by_depth:
            saved_edit = saved_edits[index]
            edit = decode_manual_edit(msgspec.convert(saved_edit | {"path": []}, ManualEditRecord))
            edits_by_index[index] = replace(edit, path=self.resolve_path(saved_edit["path"]))
            self._config = replace(self._config, manual_edits=tuple(edits_by_index.values()))
        manual_edits = tuple(edits_by_index[index] for index in sorted(edits_by_index))
        self._config = replace(self._config, manual_edits=manual_edits)

    def _build_effective_config(self) -> ModelConfig:
        """Return the configuration that reproduces the tree of version 1."""
        defaults = self._resolve_defaults() | version_2.VERSION_2_DEFAULTS
        return preserve_saved_defaults(self._config, defaults, self._frame)

    def _parse_label(self, column_name: str | None, label: str) -> Condition:
        """Return the condition that `label` describes. If `column_name` is None, use the first column that fits."""
        if column_name is None:
            candidate_names = [name for name in self._frame.columns if name != self._config.target]
        else:
            candidate_names = [column_name]
        conditions = (
            condition
            for name in candidate_names
            for condition in _iter_candidate_conditions(name, label, self._frame.get(name))
        )
        fallback = Condition(column_name or "", Operator.IN, values=frozenset(label.split(", ")))
        return next(conditions, fallback)

    def _resolve_defaults(self) -> Json:
        """Return the default that version 1 gave each setting, for this table and configuration."""
        config = self._config
        is_single_tree = config["ensemble"] == "none"
        is_regression = get_column_type(self._frame[config.target]) is ColumnType.NUMBER
        prefers_id3 = is_single_tree and not is_regression and self._training_row_count <= _MAX_ID3_ROWS
        default_algorithm = "id3" if prefers_id3 else "cart"
        algorithm = config["algorithm"] or default_algorithm
        c45_pruning = "cost_complexity" if is_regression else "pessimistic"
        defaults_by_algorithm = {
            "id3": ("gain", "none", 1),
            "c45": ("gain_ratio", c45_pruning, 2),
            "cart": ("gini", "cost_complexity", 1),
        }
        criterion, pruning, min_leaf = defaults_by_algorithm[algorithm]
        if is_regression:
            criterion = "variance"
        if not is_single_tree:
            pruning = "none"
        alpha = None if is_single_tree else 0.0
        non_attribute_names = {config.target, *config.ignored_columns}
        attribute_count = max(1, len(self._frame.columns) - len(non_attribute_names))
        feature_count = attribute_count // _REGRESSION_FEATURE_DIVISOR if is_regression else math.isqrt(attribute_count)
        return _CONSTANT_DEFAULTS | {
            "algorithm": algorithm,
            "criterion": criterion,
            "features": max(1, feature_count),
            "pruning": pruning,
            "alpha": alpha,
            "min_leaf": min_leaf,
            "min_split": 2 * (config["min_leaf"] or min_leaf),
        }


def _iter_candidate_conditions(name: str, label: str, series: pd.Series | None) -> Iterator[Condition]:
    """Yield the conditions on the column `name` that `label` could describe, the most likely first.

    `series` holds the column's values, or is None if the table has no such column.
    """
    category_labels: set[str] = set()
    if series is not None and get_column_type(series) is ColumnType.CATEGORY:
        _, categories = factorize_series(series)
        category_labels = set(map(format_label, categories))
    missing_label = "(missing)" if "missing" in category_labels else "missing"
    for text in (label, label.removesuffix(f" or {missing_label}")):
        for group in ([text], text.split("; "), text.split(", ")):
            if category_labels.issuperset(group):
                yield Condition(name, Operator.IN, values=frozenset(group))
    if label == missing_label:
        yield Condition(name, Operator.MISSING)
    elif label == "has a value":
        yield Condition(name, Operator.PRESENT)
    symbol, _, threshold = label.removesuffix(" or missing").partition(" ")
    if symbol in _THRESHOLD_OPERATORS:
        for parse_threshold in (float, datetime.fromisoformat):
            with suppress(ValueError):
                yield Condition(name, _THRESHOLD_OPERATORS[symbol], parse_threshold(threshold))
