"""Everything that a project holds. Each change makes a new document, which is all that undo needs."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import pandas as pd

from dtviewer.data.condition import Filter, NodePath
from dtviewer.data.edits import TableEdits
from dtviewer.data.encoding.column import DisplayNames, encode_training_column
from dtviewer.data.inference.identifiers import find_identifier_columns
from dtviewer.data.inference.roles import has_class_codes, infer_roles
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.initial_steps import infer_pipeline
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.preparation import TableState
from dtviewer.data.preprocessing.steps import RecodeValues, SetOrder, SetType, TransformColumn
from dtviewer.data.source_table import ColumnType, Role, Roles, SourceTable
from dtviewer.document.references import ReferenceMap, drop_absent_columns
from dtviewer.model.config import ModelConfig
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.measures import Measures
from dtviewer.model.positive_class import normalize_class_settings
from dtviewer.model.settings import CLASS_SETTINGS, ROLE_SETTINGS, SETTINGS

Direction = Literal["down", "right"]
_NUMBER_PATTERN = re.compile(r"−?\b\d+(?:[.,]\d+)*%?")
NodeStyle = Literal["answers", "counts", "distributions"]
NODE_DETAIL_LABELS = {
    "counts": "Counts",
    "shares": "Percentages",
    "impurity": "Impurity",
    "score": "Split score",
    "number": "Node numbers",
    "empty": "Values with no rows",
}


@dataclass(frozen=True)
class CustomText:
    """A title or caption that the user typed over the default one."""

    text: str
    original_default: str  # the default text when it was typed

    def resolve_text(self, default_text: str, earlier_defaults: tuple[str, ...] = ()) -> str:
        """Return the custom text, or `default_text` if it has digits and was typed for another tree.

        `earlier_defaults` describe the current tree as earlier releases did.
        """
        is_same_tree = any(map(self._describes_same_tree, (default_text, *earlier_defaults)))
        is_stale = not is_same_tree and any(map(str.isdigit, self.text))
        return default_text if is_stale else self.text

    def _describes_same_tree(self, default_text: str) -> bool:
        """Return whether `default_text` has all the numbers of `original_default`, or its words if it has none."""
        original_numbers = Counter(_NUMBER_PATTERN.findall(self.original_default))
        if not original_numbers:
            return re.search(rf"(?<!\w){re.escape(self.original_default)}(?![\w ])", default_text) is not None
        return original_numbers <= Counter(_NUMBER_PATTERN.findall(default_text))


@dataclass(frozen=True)
class DisplayOptions:
    """How the tree is drawn. Nothing here changes the model."""

    direction: Direction | None = None  # None: top-down, unless only left-to-right fits a slide
    details: tuple[str, ...] = ("counts",)
    colours: Mapping[str, str] = field(default_factory=dict)  # by class
    visible_level_count: int | None = None  # None: as many as are readable
    # The number of a node's branches that are visible; 0 collapses the node.
    visible_branch_counts: Mapping[NodePath, int] = field(default_factory=dict)
    focus: NodePath = ()
    shows_pruned_nodes: bool = False
    member_index: int = 0
    style: NodeStyle | None = None  # None: "counts" for a lesson, and "answers" for a larger table
    title: CustomText | None = None  # of its slide; None: the generated summary of the tree
    caption: CustomText | None = None  # None: its score
    merges_ranges: bool = True  # successive splits on one ordered attribute are drawn as one node

    def uses_prediction_style(self, *, uses_lesson_presentation: bool) -> bool:
        """Return whether nodes show predictions and not counts: by `style`, or else unless it is a lesson."""
        return self.style != "counts" if self.style else not uses_lesson_presentation

    def can_merge_ranges(self, *, uses_lesson_presentation: bool) -> bool:
        """Return whether `merges_ranges` applies. A lesson's tree and a tree in the counts style stay binary."""
        return not uses_lesson_presentation and self.style != "counts"


@dataclass(frozen=True)
class PinnedTree:
    """The inputs of a tree that is kept for comparison, on the document's source table."""

    edits: TableEdits
    config: ModelConfig
    member_index: int = 0


class UnitChange(NamedTuple):
    """A column whose unit differs between the old file and the new one."""

    column: str
    old_unit: str
    new_unit: str  # empty if the new file gives none


@dataclass(frozen=True)
class TableDiff:
    """What did not carry over when the table was read again, or replaced."""

    previous_target: str | None = None
    renamed_columns: Mapping[str, str] = field(default_factory=dict)
    removed_columns: tuple[str, ...] = ()
    added_columns: tuple[str, ...] = ()
    uncomputable_columns: tuple[str, ...] = ()  # removed, as an input is absent or has another type
    retyped_columns: tuple[str, ...] = ()  # columns that could not keep their type
    unordered_values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # that a chosen order lacks
    unit_changes: tuple[UnitChange, ...] = ()
    dropped_cell_edit_count: int = 0  # this and the next two named rows that are no longer there
    dropped_added_row_count: int = 0
    dropped_exclusion_count: int = 0


@dataclass(frozen=True)
class Document:
    """A source table with its edits, model configuration and display options."""

    table: SourceTable
    config: ModelConfig
    edits: TableEdits = field(default_factory=TableEdits)
    display_options: DisplayOptions = field(default_factory=DisplayOptions)
    pinned: PinnedTree | None = None
    measures: Measures = field(default_factory=Measures)
    # These are for the notes, and are not saved.
    inferred_roles: Roles = field(default_factory=Roles)
    auto_retyped_columns: frozenset[str] = frozenset()  # the columns that the choice of target has retyped
    table_diff: TableDiff = TableDiff()

    @classmethod
    def from_table(cls, table: SourceTable) -> Self:
        """Return a new document for `table`, with its declared roles and the others inferred."""
        declared = table.declared_roles
        inferred = infer_roles(table.frame, declared, table.name)
        inferred = replace(inferred, weight=declared.weight or inferred.weight)
        display_names = {
            name: DisplayNames(table.display_names.get(name, ""), unit=table.units.get(name, ""))
            for name in (*table.display_names, *table.units)
        }
        config = ModelConfig(
            target=declared.target or inferred.target or "",
            ignored_columns=declared.ignored_columns + inferred.ignored_columns,
            display_names=display_names,
            pipeline=infer_pipeline(table),
        )
        return cls(table, config.with_changes(weight=inferred.weight, group=inferred.group), inferred_roles=inferred)

    @property
    def pipeline(self) -> Pipeline:
        """The preprocessing steps between the source table and the model."""
        return self.config.pipeline

    @property
    def table_state(self) -> TableState:
        """The inputs of `prepare_frame`."""
        return TableState(self.table, self.edits, self.pipeline.table_stage)

    @property
    def saved_state(self) -> tuple[object, ...]:
        """All that a project holds. Any difference from the state that was opened or saved is unsaved work."""
        return self.table, self.config, self.edits, self.display_options, self.pinned, self.measures

    @property
    def imported_models(self) -> list[ImportedModel]:
        """The distinct imported models of the document and of its pinned tree."""
        configs = [self.config, self.pinned.config] if self.pinned else [self.config]
        return list(dict.fromkeys(config.imported_model for config in configs if config.imported_model))

    def prepare_frame(self) -> pd.DataFrame:
        """Return the table with every table step and cell edit applied."""
        return self.table_state.prepare_frame()

    @property
    def columns(self) -> list[str]:
        """The column names after preprocessing, in order."""
        return list(self.table_state.columns.values())

    @property
    def row_count(self) -> int:
        """The number of rows, including added ones."""
        return len(self.table.frame) + self.edits.added_row_count

    @property
    def is_regression(self) -> bool:
        """Whether the target is numeric and not binned."""
        target = self.config.target
        return self.get_column_type(target) is ColumnType.NUMBER and not self.config.is_binned(target)

    @property
    def target_candidates(self) -> list[str]:
        """The guessed target and its alternatives, likeliest first. It is empty if the target is clear or chosen."""
        if self.inferred_roles.target != self.config.target:
            return []
        eligible_roles = (Role.USED, Role.WEIGHT)
        alternatives = [
            name for name in self.inferred_roles.alternative_targets if self.get_role(name) in eligible_roles
        ]
        return [self.config.target, *alternatives] if alternatives else []

    @cached_property
    def leaking_columns(self) -> list[str]:
        """The columns that are excluded whatever their role, because an expression relates them to the target."""
        role_columns = self.config.role_columns
        return [name for name in self.pipeline.list_leaking_columns(self.config.target) if name not in role_columns]

    def is_computed(self, column: str) -> bool:
        """Return whether an expression computes the column called `column`."""
        return self.pipeline.get_id(column) in self.pipeline.expressions

    def get_column_type(self, column: str) -> ColumnType:
        """Return the type of the column called `column` after preprocessing."""
        return self.table_state.get_column_type(self.pipeline.get_id(column))

    def get_format(self, name: str) -> ReadOptions:
        """Return the decimal mark and date order that the column `name` was read with."""
        return self.table.get_column_format(self.pipeline.get_id(name))

    def get_role(self, column: str) -> Role:
        """Return the role of the column called `column`."""
        roles = {self.config.target: Role.TARGET} | {self.config[name]: Role(name) for name in ROLE_SETTINGS}
        if column in roles:
            return roles[column]
        is_excluded = column in self.config.ignored_columns or column in self.leaking_columns
        return Role.IGNORED if is_excluded else Role.USED

    def get_pinned_document(self) -> "Document | None":
        """Return the pinned tree as a document of its own on the same source table, if there is one."""
        if self.pinned is None:
            return None
        display_options = DisplayOptions(member_index=self.pinned.member_index)
        return Document(
            table=self.table, config=self.pinned.config, edits=self.pinned.edits, display_options=display_options
        )

    def pin_tree(self, other: "Document") -> Self:
        """Return the document with the tree of `other`, which has the same source table, pinned."""
        return replace(self, pinned=PinnedTree(other.edits, other.config, other.display_options.member_index))

    def set_pipeline(self, pipeline: Pipeline) -> Self:
        """Return the document with `pipeline`. Every reference follows its column's new name and scale."""
        document = replace(self, config=replace(self.config, pipeline=pipeline))
        return document.map_references(ReferenceMap.from_pipelines(self.pipeline, pipeline))

    def set_filters(self, filters: Iterable[Filter]) -> Self:
        """Return the document with exactly `filters`, which refer to columns by name."""
        return replace(self, config=self.config.set_filters(filters))

    def map_references(self, references: ReferenceMap) -> Self:
        """Return the document with `references` applied to all but its pinned tree."""
        config = references.map_config(self.config)
        display_options = replace(
            self.display_options,
            colours=references.map_label_keys(config.target, self.display_options.colours),
            visible_branch_counts={
                references.map_path(path): count for path, count in self.display_options.visible_branch_counts.items()
            },
            focus=references.map_path(self.display_options.focus),
        )
        return replace(
            self,
            config=config,
            display_options=display_options,
            measures=self.measures.rename_columns(references.map_name),
            inferred_roles=self.inferred_roles.rename_columns(references.map_name),
            auto_retyped_columns=frozenset(map(references.map_name, self.auto_retyped_columns)),
        )

    def drop_absent_columns(self, *, fallback_target: str | None = None) -> Self:
        """Return the document without the roles and cell edits of columns that it no longer has.

        `fallback_target` replaces the target if that is one of them.
        """
        columns = self.table_state.columns
        names = set(columns.values())
        config = self.config
        if config.target not in names and fallback_target is not None:
            config = replace(config, target=fallback_target)

        def get_remaining_name(name: str) -> str | None:
            return name if name in names else None

        document = replace(
            self,
            config=drop_absent_columns(config, names),
            edits=self.edits.select_columns(columns),
            inferred_roles=self.inferred_roles.rename_columns(get_remaining_name),
            auto_retyped_columns=self.auto_retyped_columns & names,
            table_diff=TableDiff(),
        )
        return document.drop_incompatible_settings()

    def with_settings(self, **settings: object) -> Self:
        """Return the document with `settings` applied to its config, less any that are incompatible."""
        return replace(self, config=self.config.with_changes(**settings)).drop_incompatible_settings()

    def with_class_settings(self, positive_class: object, costs: object) -> Self:
        """Return the document with `positive_class` and `costs` as a user names them. None keeps either."""
        if positive_class is None and costs is None:
            return self
        target = self.config.target
        column = encode_training_column(self.prepare_frame()[target], transform=self.config.transforms.get(target))[0]
        class_settings = normalize_class_settings(column, positive_class, costs)
        return replace(self, config=self.config.with_changes(**class_settings))

    def keep_positive_class(self, model: FittedModel) -> Self:
        """Return the document with the positive class of `model` made explicit, if a threshold or a payoff is for it.

        An inferred positive class can change with the rows, and they would then apply to the other class.
        """
        config = self.config
        refers_to_class = config["decision_threshold"] is not None or self.measures.payoff is not None
        if not refers_to_class or config["positive"] is not None or model.positive_class is None:
            return self
        if model.target.name != config.target:
            return self
        return replace(self, config=config.with_changes(positive=model.target.labels[model.positive_class]))

    def with_display_options(self, **changes: object) -> Self:
        """Return the document with `changes` applied to its display options."""
        return replace(self, display_options=replace(self.display_options, **changes))  # type: ignore[arg-type]

    def with_column_types(self, column_types: Mapping[str, ColumnType]) -> Self:
        """Return the document with `column_types` by column name. Those columns lose any chosen order.

        A column that is no longer a category also loses its recoding.
        """
        type_steps = [SetType(self.pipeline.get_id(name), column_type) for name, column_type in column_types.items()]
        pipeline = self.pipeline.drop_steps({step.column_id for step in type_steps}, SetOrder).set_steps(type_steps)
        non_category_ids = {
            step.column_id for step in type_steps if step.column_type.base_type is not ColumnType.CATEGORY
        }
        pipeline = pipeline.drop_steps(non_category_ids, RecodeValues)
        return replace(
            self.set_pipeline(pipeline), auto_retyped_columns=self.auto_retyped_columns.difference(column_types)
        ).drop_incompatible_settings()

    def with_cells(self, cells: Mapping[tuple[int, str], str]) -> Self:
        """Return the document with `cells`, the typed text by row and column name."""
        cells_by_id = {(row, self.pipeline.get_id(name)): text for (row, name), text in cells.items()}
        return replace(self, edits=self.edits.with_cells(cells_by_id)).drop_incompatible_settings()

    def with_role(self, names: Collection[str], role: Role) -> Self:
        """Return the document with `role` for the columns `names`. The target keeps its role.

        Only one column can be the target, the weight, the group or the time, so the first of `names` is used.
        """
        if role is Role.TARGET:
            return self.with_target(next(iter(names)))
        selected = dict.fromkeys(name for name in names if name != self.config.target)
        ignored_columns = tuple(name for name in self.config.ignored_columns if name not in selected)
        if role is Role.IGNORED:
            ignored_columns = (*ignored_columns, *selected)
        changes: dict[str, object] = {name: None for name in ROLE_SETTINGS if self.config[name] in selected}
        if role in ROLE_SETTINGS and selected:
            changes[role.value] = next(iter(selected))
        return self.with_settings(ignored_columns=ignored_columns, **changes)

    def with_target(self, target: str) -> Self:
        """Return the document with `target`. A few integer codes become classes, unless the user set their type."""
        previous_target = self.config.target
        frame = self.table_state.select_source_columns()
        if self.is_computed(target):
            column_id = self.pipeline.get_id(target)
            untyped_state = self.table_state._replace(pipeline=self.pipeline.drop_steps([column_id], SetType))
            frame[target] = untyped_state.prepare_column(column_id)
        document = self._infer_target_type(target, frame)
        document = replace(document, inferred_roles=replace(self.inferred_roles, target=None))
        if target == previous_target:
            return document.drop_incompatible_settings()
        cleared_settings = dict.fromkeys(("alpha", "size", "decision_threshold", *CLASS_SETTINGS))
        document = document.with_role([target], Role.USED).with_settings(target=target, **cleared_settings)
        document = replace(document, measures=replace(self.measures, payoff=None))
        is_identifier = previous_target in frame and previous_target in find_identifier_columns(frame, target)
        previous_target_role = Role.IGNORED if is_identifier else Role.USED
        document = document.with_role([previous_target], previous_target_role)
        return document.with_display_options(visible_branch_counts={}, focus=(), title=None, caption=None)

    def _infer_target_type(self, target: str, frame: pd.DataFrame) -> Self:
        """Return the document with the types inferred for `target` replacing those inferred for earlier targets."""
        inferred_types = {}
        # The reader has made classes of the target that it inferred.
        for note in self.table.import_notes:
            name = note.column and self.pipeline.get_name(note.column)
            if not note.is_about_target or not name or name == target:
                continue
            if name in frame and frame[name].nunique() > 2:
                inferred_types[name] = ColumnType.NUMBER
        if target not in self.config.transforms and has_class_codes(frame[target]):
            inferred_types[target] = ColumnType.CATEGORY
        pipeline = self.pipeline.drop_steps({self.pipeline.get_id(name) for name in self.auto_retyped_columns}, SetType)
        retyped_names = set()
        for name, column_type in inferred_types.items():
            column_id = pipeline.get_id(name)
            state = pipeline.get_state(column_id)
            if state.column_type is None and state.recoding is None:
                pipeline = pipeline.set_step(SetType(column_id, column_type))
                retyped_names.add(name)
        return replace(self.set_pipeline(pipeline), auto_retyped_columns=frozenset(retyped_names))

    def drop_incompatible_settings(self) -> Self:
        """Return the document without the transforms and settings that its column types and roles rule out."""
        incompatible_ids = [
            self.pipeline.get_id(name)
            for name in self.config.transforms
            if self.get_column_type(name) is not ColumnType.NUMBER or self.get_role(name) in ROLE_SETTINGS
        ]
        document = self
        if incompatible_ids:
            document = self.set_pipeline(self.pipeline.drop_steps(incompatible_ids, TransformColumn))
        is_regression = document.is_regression
        settings = document.config.settings
        incompatible_names = [
            name
            for name, value in settings.items()
            if SETTINGS[name].get_incompatibility_reason(value, is_regression=is_regression)
        ]
        return replace(document, config=document.config.with_changes(**dict.fromkeys(incompatible_names)))
