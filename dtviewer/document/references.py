"""Rewriting a config's references to columns, categories and thresholds, so that they follow a preprocessing change."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from dtviewer.data.condition import Condition, NodePath
from dtviewer.data.expressions.nodes import map_compared_labels
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import ComputeColumn, FilterRows, SetOrder, Step
from dtviewer.data.transforms import Transform, compute_logarithm, invert_logarithm
from dtviewer.model.config import ManualEdit, ModelConfig
from dtviewer.model.settings import ROLE_SETTINGS

Value = TypeVar("Value")
LabelMap = Mapping[str, tuple[str, ...]]  # the new labels of each old label; the first is the main one


@dataclass(frozen=True)
class ReferenceMap:
    """How old references translate to new ones. Whatever it does not list stays as it is."""

    names: Mapping[str, str] = field(default_factory=dict)  # the new name of each old column name
    labels: Mapping[str, LabelMap] = field(default_factory=dict)  # by new column name
    thresholds: Mapping[str, Callable[[float], float]] = field(default_factory=dict)  # by new column name

    @classmethod
    def from_pipelines(cls, old: Pipeline, new: Pipeline) -> "ReferenceMap":
        """Return the map that follows each column id from its name and scale in `old` to those in `new`."""
        states = (*old.states.values(), *new.states.values())
        # An assigned name may also be the id of a column that the table no longer has.
        column_ids = {*old.states, *new.states, *(state.name for state in states)}
        names = {}
        thresholds = {}
        for column_id in column_ids:
            new_name = new.get_name(column_id)
            names[old.get_name(column_id)] = new_name
            was_logarithm = _is_logarithm(old.get_state(column_id).transform)
            is_logarithm = _is_logarithm(new.get_state(column_id).transform)
            if was_logarithm != is_logarithm:
                thresholds[new_name] = compute_logarithm if is_logarithm else invert_logarithm
        return cls(names=names, thresholds=thresholds)

    def map_name(self, name: str) -> str:
        """Return the new name of the column that was called `name`."""
        return self.names.get(name, name)

    def map_labels(self, name: str, labels: Iterable[str]) -> tuple[str, ...]:
        """Return the new labels for the old `labels` of the column now called `name`."""
        label_map = self.labels.get(name, {})
        new_labels: list[str] = []
        for label in labels:
            new_labels.extend(label_map.get(label, (label,)))
        return tuple(dict.fromkeys(new_labels))

    def map_label_keys(self, name: str, mapping: Mapping[str, Value]) -> dict[str, Value]:
        """Return `mapping` keyed by the main new label of each old label of the column now called `name`."""
        return {self.map_labels(name, [label])[0]: value for label, value in mapping.items()}

    def map_threshold(self, name: str, threshold: float) -> float:
        """Return `threshold` on the scale that the column now called `name` has in the model."""
        return self.thresholds[name](threshold) if name in self.thresholds else threshold

    def map_path(self, path: NodePath) -> NodePath:
        """Return the path that names the same node as `path` did."""
        return tuple(map(self._map_condition, path))

    def map_config(self, config: ModelConfig) -> ModelConfig:
        """Return `config` with every reference translated. Its pipeline must already have the new column names."""
        target = self.map_name(config.target)
        settings = dict(config.settings)
        for role in ROLE_SETTINGS:
            if config[role]:
                settings[role] = self.map_name(config[role])
        if config["positive"] is not None:
            settings["positive"] = self.map_labels(target, [config["positive"]])[0]
        if config["costs"]:
            costs = config["costs"].items()
            settings["costs"] = {new: cost for label, cost in costs for new in self.map_labels(target, [label])}
        new_display_names = {}
        for old_name, display_names in config.display_names.items():
            name = self.map_name(old_name)
            new_display_names[name] = replace(display_names, values=self.map_label_keys(name, display_names.values))
        steps = tuple(self._map_step(step, config.pipeline) for step in config.pipeline.steps)
        return replace(
            config,
            target=target,
            ignored_columns=tuple(map(self.map_name, config.ignored_columns)),
            settings=settings,
            manual_edits=tuple(map(self._map_manual_edit, config.manual_edits)),
            pipeline=replace(config.pipeline, steps=steps),
            display_names=new_display_names,
        )

    def _map_condition(self, condition: Condition) -> Condition:
        """Return one condition of a path, translated."""
        name = self.map_name(condition.column)
        condition = condition.map_thresholds(partial(self.map_threshold, name))
        return replace(condition, column=name, values=frozenset(self.map_labels(name, condition.values)))

    def _map_manual_edit(self, edit: ManualEdit) -> ManualEdit:
        """Return the manual `edit`, translated."""
        edit = replace(edit, path=self.map_path(edit.path))
        if edit.attribute is None:
            return edit
        name = self.map_name(edit.attribute)
        thresholds = tuple(self.map_threshold(name, threshold) for threshold in edit.thresholds)
        edit = replace(edit, attribute=name, thresholds=thresholds)
        return _set_groups(edit, [self.map_labels(name, group) for group in edit.groups]) if edit.groups else edit

    def _map_step(self, step: Step, pipeline: Pipeline) -> Step:
        """Return `step` with its labels translated. A filter's threshold is on the source scale, so it stays."""
        name = pipeline.get_name(step.column_id)
        if isinstance(step, SetOrder):
            return replace(step, order=replace(step.order, values=self.map_labels(name, step.order.values)))
        if isinstance(step, FilterRows):
            values = frozenset(self.map_labels(name, step.condition.values))
            return FilterRows(replace(step.condition, values=values))
        if isinstance(step, ComputeColumn) and self.labels:
            expression = map_compared_labels(
                step.expression, lambda column_id, labels: self.map_labels(pipeline.get_name(column_id), labels)
            )
            return replace(step, expression=expression)
        return step


def iterate_label_references(config: ModelConfig) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield a column's name and some of its labels, for each part of `config` that refers to labels."""
    if config["positive"] is not None:
        yield config.target, [config["positive"]]
    yield config.target, config["costs"] or ()
    for name, display_names in config.display_names.items():
        yield name, display_names.values
    for state in config.pipeline.states.values():
        if state.order:
            yield state.name, state.order.values
    for edit in config.manual_edits:
        if edit.attribute:
            for group in edit.groups:
                yield edit.attribute, group
    for condition in (*config.filters, *(condition for edit in config.manual_edits for condition in edit.path)):
        yield condition.column, condition.values


def drop_absent_columns(config: ModelConfig, names: Container[str]) -> ModelConfig:
    """Return `config` without the roles and display names of columns that are not in `names`.

    Filters and manual splits stay: they are reported, and apply again if the column returns.
    """
    settings = dict(config.settings)
    for role in ROLE_SETTINGS:
        if config[role] and (config[role] not in names or config[role] == config.target):
            del settings[role]
    return replace(
        config,
        ignored_columns=tuple(name for name in config.ignored_columns if name in names and name != config.target),
        settings=settings,
        display_names={name: display_names for name, display_names in config.display_names.items() if name in names},
    )


def _set_groups(edit: ManualEdit, groups: Iterable[tuple[str, ...]]) -> ManualEdit:
    """Return `edit` with `groups`, one for each of its own. A label stays in its first, and an emptied group goes."""
    kept_groups: list[tuple[str, ...]] = []
    branches_by_label: dict[str, int] = {}
    new_branches = []  # by old branch
    for group in groups:
        labels = tuple(label for label in group if label not in branches_by_label)
        if group and not labels:
            new_branches.append(branches_by_label[group[0]])
        else:
            new_branches.append(len(kept_groups))
            branches_by_label.update(dict.fromkeys(labels, len(kept_groups)))
            kept_groups.append(labels)
    new_branches.append(len(kept_groups))  # that of the labels in no group
    missing_branch = edit.missing_branch
    if isinstance(missing_branch, int) and missing_branch < len(new_branches):
        missing_branch = new_branches[missing_branch]
    return replace(edit, groups=tuple(kept_groups), missing_branch=missing_branch)


def _is_logarithm(transform: Transform | None) -> bool:
    return transform is not None and not transform.is_binning
