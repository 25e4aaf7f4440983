"""`ModelConfig` holds the user's choices; `ResolvedConfig` fills in every default for one table."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Final, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from dtviewer.data.condition import Filter, NodePath
from dtviewer.data.encoding.column import DisplayNames, Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.encoding.dataset_spec import DatasetSpec, Samples
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.inference.truth_tables import is_truth_table
from dtviewer.data.preprocessing.filtering import compute_filter_mask
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.errors import Error
from dtviewer.model.criteria import ADJUSTED_SCORE, CRITERIA, LOGWORTH, Criterion
from dtviewer.model.ensembles.registry import EnsembleType, get_ensemble_type
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.kernels.arrays import GrowthParams
from dtviewer.model.learners import LEARNERS, Learner
from dtviewer.model.positive_class import resolve_positive_class
from dtviewer.model.settings import (
    DEFAULT_TREE_COUNT,
    MAX_RARE_CLASS_FRACTION,
    MAX_SLIDE_LEAVES,
    ROLE_SETTINGS,
    SETTINGS,
    SIZE_BASED_PRUNING_METHODS,
    DatasetStats,
    SettingFields,
    SettingValue,
    is_setting_applicable,
    resolve_settings,
)
from dtviewer.model.significance import compute_observation_weight

NO_DEPTH_LIMIT = 2**30
_MIN_LEAF_LOWER_BOUND_SAMPLES = 5
# Up to this many categories, every binary grouping is searched.
_TREE_MAX_EXHAUSTIVE_CATEGORIES = 12
_ENSEMBLE_MAX_EXHAUSTIVE_CATEGORIES = 8
_VALIDATION_SETTINGS = {"cv_folds", "test_size"}  # a new value for one replaces an earlier value for the other
TRUNCATION_TOLERANCE = 1e-9  # keeps a product that rounding error left just below an integer from losing 1
_SIZE_SETTINGS = {"size", "alpha"}
_SIZE_NEUTRAL_CHANGES = {"positive", "decision_threshold", "ensemble", "display_names"}  # a single tree stays the same

SEPARATE_BRANCH: Final = "separate"
# Where a manual split sends missing values: a branch's index, a branch of their own, or None for the learner's rule.
MissingBranch = int | Literal["separate"] | None


class _MinLeafRule(NamedTuple):
    """A default `min_leaf`: a `fraction` of the samples, up to `max_sample_count`."""

    fraction: float
    max_sample_count: int

    def compute_min_leaf(self, dataset: Dataset) -> int:
        """Return the limit for `dataset`, in units of row weight."""
        sample_count = int(self.fraction * dataset.deduplicated_sample_count)
        sample_count = min(max(sample_count, _MIN_LEAF_LOWER_BOUND_SAMPLES), self.max_sample_count)
        return max(1, int(sample_count * dataset.mean_sample_weight + TRUNCATION_TOLERANCE))


_MIN_LEAF_RULES = {"slide": _MinLeafRule(0.01, 50), "best": _MinLeafRule(0.001, 50)}  # by pruning method
_SMALLEST_MIN_LEAF_RULE = _MinLeafRule(0, _MIN_LEAF_LOWER_BOUND_SAMPLES)
_BOOSTING_MIN_LEAF_RULE = _MinLeafRule(0.02, 10)


@dataclass(frozen=True)
class ManualEdit:
    """The user's override of the node at `path`: a given split, a leaf, or the best automatic split ("grow")."""

    path: NodePath
    action: Literal["split", "leaf", "grow"]
    attribute: str | None = None
    # With none of these, the learner chooses how to split `attribute`. SEPARATE_BRANCH alone splits by missingness.
    thresholds: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()  # the categories of each branch; all others take one more
    missing_branch: MissingBranch = None


@dataclass(frozen=True)
class ModelConfig:
    """Everything that the user has chosen about a model."""

    target: str
    ignored_columns: tuple[str, ...] = ()
    excluded_rows: frozenset[int] = frozenset()
    settings: Mapping[str, SettingValue] = field(default_factory=dict)  # explicit settings only
    manual_edits: tuple[ManualEdit, ...] = ()
    is_manual_mode: bool = False  # nodes stay leaves until they are split manually
    # The number of leaves outside the node of the last manual edit, when it was made. Pruning keeps that many there.
    outside_leaf_count: int | None = None
    pipeline: Pipeline = field(default_factory=Pipeline)  # every other field refers to its output columns, by name
    display_names: Mapping[str, DisplayNames] = field(default_factory=dict)
    # It takes the place of growing a model. The settings are then those that would grow one like it.
    imported_model: ImportedModel | None = None
    # A migrated project sets these two, to give the trees that it was saved with. They end when its rows change.
    keeps_unused_categories: bool = False  # a category that only unused rows have still counts
    uses_unweighted_counts: bool = False  # C4.5's corrections count a row once, however often it was drawn

    @property
    def filters(self) -> tuple[Filter, ...]:
        """The pipeline's row filters."""
        return self.pipeline.filters

    @property
    def transforms(self) -> Mapping[str, Transform]:
        """The pipeline's bins and logarithms, by column name."""
        return self.pipeline.transforms

    @property
    def role_columns(self) -> list[str]:
        """The names of the target, and of the weight, group and time columns that are set."""
        return [self.target, *(self[name] for name in ROLE_SETTINGS if self[name] is not None)]

    @property
    def ensemble_type(self) -> EnsembleType | None:
        """The `EnsembleType` that the `ensemble` setting names, or None for a single tree."""
        return get_ensemble_type(self["ensemble"])

    def is_binned(self, column: str) -> bool:
        """Return whether the pipeline bins `column`."""
        return column in self.transforms and self.transforms[column].is_binning

    def __getitem__(self, name: str) -> Any:
        """Return the setting `name`, or None if it is unset and its default depends on the table."""
        return self.settings.get(name, SETTINGS[name].fixed_default)

    def with_changes(self, **changes: Any) -> Self:
        """Return a copy with the given fields and settings replaced. None resets a setting to its default."""
        changed_settings = {name: changes.pop(name) for name in SETTINGS if name in changes}
        settings = {name: value for name, value in self.settings.items() if name not in changed_settings}
        for name, value in changed_settings.items():
            if value is None:
                continue
            validated_value = SETTINGS[name].validate_value(name, value)
            if validated_value != SETTINGS[name].fixed_default:
                settings[name] = validated_value
        if any(changed_settings.get(name) is not None for name in _VALIDATION_SETTINGS):
            for name in _VALIDATION_SETTINGS - changed_settings.keys():
                settings.pop(name, None)
        config = replace(self, settings=settings, **changes)
        if self.outside_leaf_count is not None and self._is_size_affected(config, {*changes, *changed_settings}):
            config = replace(config, outside_leaf_count=changes.get("outside_leaf_count"))
        has_other_rows = "excluded_rows" in changes or changed_settings.get("weight")
        return config._without_migrated_rules() if has_other_rows else config

    def _is_size_affected(self, config: "ModelConfig", names: set[str]) -> bool:
        """Return whether `config`, in which the fields and settings `names` were assigned, needs a new tree size."""
        if names & _SIZE_SETTINGS:
            return True
        return any(
            config[name] != self[name] if name in SETTINGS else getattr(config, name) != getattr(self, name)
            for name in names - _SIZE_NEUTRAL_CHANGES
        )

    def _without_migrated_rules(self) -> Self:
        return replace(self, keeps_unused_categories=False, uses_unweighted_counts=False)

    def set_filters(self, filters: Iterable[Filter]) -> Self:
        """Return the config with exactly `filters`."""
        return replace(self, pipeline=self.pipeline.set_filters(filters))._without_migrated_rules()

    def with_node_expanded(self, path: NodePath, dataset: Dataset) -> Self:
        """Return a config that grows only the manual edits and the split at `path`, whatever the limits and pruning."""
        # Defaults that follow from the pruning method decide the splits, so they are kept.
        resolved_config = resolve_config(self.with_changes(ensemble=None), dataset)
        config = self.with_changes(selection=resolved_config.selection, min_leaf=resolved_config.min_leaf)
        # Reduced-error pruning grows the tree on fewer rows, so it changes the splits too.
        pruning = "reduced_error" if self["pruning"] == "reduced_error" else "none"
        config = config.with_changes(max_depth=0, pruning=pruning, ensemble=None)
        is_split = any(edit.path == path and edit.action != "leaf" for edit in config.manual_edits)
        return config if is_split else config.with_manual_edit(path, ManualEdit(path, "grow"))

    def with_manual_edit(self, path: NodePath, edit: ManualEdit | None) -> Self:
        """Return a copy with the manual edit at `path` replaced by `edit`, or removed if `edit` is None."""
        manual_edits = [other for other in self.manual_edits if other.path != path]
        if edit:
            manual_edits.append(edit)
        return replace(self, manual_edits=tuple(manual_edits), outside_leaf_count=None)


@dataclass(frozen=True, kw_only=True)
class ResolvedConfig(SettingFields):
    """A `ModelConfig` with every default filled in for one dataset."""

    dataset_stats: DatasetStats
    manual_edits: tuple[ManualEdit, ...]
    is_manual_mode: bool
    min_row_weight: float  # the smallest row weight, capped at 1
    sample_weight: float  # the mean weight of an independent sample; 1 unless selection is adjusted
    uses_unweighted_counts: bool
    positive_class: int | None  # a class code
    tunes_min_split: bool
    tunes_trees: bool

    @property
    def prunes_to_size(self) -> bool:
        """Whether the pruning method selects a leaf count."""
        return self.pruning in SIZE_BASED_PRUNING_METHODS

    @property
    def has_complexity_parameter(self) -> bool:
        """Whether the pruning method is controlled by `size` or `alpha`."""
        return self.prunes_to_size or self.pruning == "cost_complexity"

    @property
    def prunes_bottom_up(self) -> bool:
        """Whether pruning works upward from the leaves, one node at a time, instead of by weakest link."""
        return self.pruning in ("pessimistic", "reduced_error")

    @property
    def complexity_parameter(self) -> float | None:
        """`size` or `alpha`, whichever the pruning method uses; None if it is unset or neither is used."""
        if not self.has_complexity_parameter:
            return None
        return self.size if self.prunes_to_size else self.alpha

    @property
    def max_pruned_leaves(self) -> int:
        """The largest leaf count that validation may select."""
        return MAX_SLIDE_LEAVES if self.pruning == "slide" else NO_DEPTH_LIMIT

    @property
    def learner(self) -> Learner:
        """The `Learner` that `algorithm` names."""
        return LEARNERS[self.algorithm]

    @property
    def ensemble_type(self) -> EnsembleType | None:
        """The `EnsembleType` that `ensemble` names, or None for a single tree."""
        return get_ensemble_type(self.ensemble)

    @property
    def split_criterion(self) -> Criterion:
        """The `Criterion` that `criterion` names."""
        return CRITERIA[self.criterion]

    @property
    def is_selection_adjusted(self) -> bool:
        """Whether attributes are compared by their gain net of a penalty for their candidate splits."""
        return self.selection == "adjusted" and self.learner.can_adjust_selection

    @property
    def selection_score(self) -> str:
        """The name of the score that selects each node's attribute."""
        if self.learner.uses_significance_test:
            return LOGWORTH
        return ADJUSTED_SCORE if self.is_selection_adjusted else self.criterion

    @property
    def depth_limit(self) -> int:
        """`max_depth`, or `NO_DEPTH_LIMIT` if it is None."""
        return NO_DEPTH_LIMIT if self.max_depth is None else self.max_depth

    @property
    def is_manually_edited(self) -> bool:
        """Whether there are manual edits, or manual mode is on."""
        return bool(self.manual_edits) or self.is_manual_mode

    @property
    def splitter_key(self) -> Hashable:
        """What the choice of a split depends on, besides the rows and `growth_params`."""
        return self.learner.splitter, *(getattr(self, name) for name in self.learner.splitter_settings)

    def is_applicable(self, name: str) -> bool:
        """Return whether the setting `name` has any effect on the model."""
        values = {setting_name: getattr(self, setting_name) for setting_name in SETTINGS}
        return is_setting_applicable(name, values, self.dataset_stats)

    @cached_property
    def growth_params(self) -> GrowthParams:
        """The parameters that the growth kernels take."""
        learner = self.learner
        is_gain_implied = self.min_split >= learner.min_split_requiring_gain and self.min_gain is None
        is_single_tree = self.ensemble_type is None
        max_categories = _TREE_MAX_EXHAUSTIVE_CATEGORIES if is_single_tree else _ENSEMBLE_MAX_EXHAUSTIVE_CATEGORIES
        # A limit of one row admits any row, however small its weight.
        min_split = 2 * self.min_row_weight if self.min_split == 2 else float(self.min_split)
        min_leaf = self.min_row_weight if self.min_leaf == 1 else float(self.min_leaf)
        return GrowthParams(
            impurity_code=self.split_criterion.impurity.code,
            uses_gain_ratio=self.split_criterion.is_ratio,
            is_binary=learner.is_binary,
            missing_policy=learner.missing_policy,
            uses_c45_corrections=learner.uses_c45_corrections,
            max_depth=min(self.depth_limit, (self.max_leaves or NO_DEPTH_LIMIT + 1) - 1),
            min_split=min_split,
            min_leaf=min_leaf,
            min_gain=self.min_gain or 0.0,
            requires_positive_gain=learner.uses_c45_corrections or is_gain_implied,
            max_features=self.features,
            max_exhaustive_categories=max_categories,
            uses_unweighted_counts=self.uses_unweighted_counts,
            is_selection_adjusted=self.is_selection_adjusted,
            sample_weight=self.sample_weight,
        )


def build_dataset_spec(config: ModelConfig) -> DatasetSpec:
    """Return the encoder's parameters: the part of `config` that determines how the table is encoded."""
    return DatasetSpec(
        target=config.target,
        ignored_columns=(*config.ignored_columns, *config.pipeline.list_leaking_columns(config.target)),
        excluded_rows=config.excluded_rows,
        weight=config["weight"],
        group=config["group"],
        time=config["time"],
        transforms=config.transforms,
        display_names=config.display_names,
        computed_inputs=config.pipeline.map_computed_inputs(),
        keeps_unused_categories=config.keeps_unused_categories,
        groups_duplicates=bool(config["copies"] != "separate"),
        groups_subjects=bool(config["copies"] == "together"),
    )


def resolve_defaults(config: ModelConfig, frame: pd.DataFrame) -> dict[str, SettingValue]:
    """Return the default value on `frame` of each setting that `config` leaves unset."""
    values = resolve_settings(config.settings, _compute_dataset_stats(config, frame))
    return {name: value for name, value in values.items() if name not in config.settings}


def preserve_saved_defaults(
    config: ModelConfig, saved_defaults: Mapping[str, SettingValue], frame: pd.DataFrame
) -> ModelConfig:
    """Return `config` with each of `saved_defaults` made explicit if the current default differs from it."""
    settings = dict(config.settings)
    dataset_stats = _compute_dataset_stats(config, frame)
    for name in saved_defaults.keys() - settings.keys():
        other_defaults = {other: value for other, value in saved_defaults.items() if other != name}
        values = resolve_settings(config.settings, dataset_stats, **other_defaults)
        if is_setting_applicable(name, values, dataset_stats) and values[name] != saved_defaults[name]:
            settings[name] = saved_defaults[name]
    return replace(config, settings=settings)


def _compute_dataset_stats(config: ModelConfig, frame: pd.DataFrame) -> DatasetStats:
    """Return the statistics that defaults depend on, without encoding `frame`."""
    spec = build_dataset_spec(config)
    weights, _ = spec.compute_weights(frame, compute_filter_mask(frame, config.pipeline))
    samples = Samples.from_row_weights(weights, detect_survey_weights=spec.groups_duplicates)
    is_regression = get_column_type(frame[config.target]) is ColumnType.NUMBER and not config.is_binned(config.target)
    has_rare_class = False
    if not is_regression:
        class_codes, _ = pd.factorize(frame[config.target].take(samples.rows))
        has_rare_class = _has_rare_class(np.bincount(class_codes, samples.weights).astype(np.float64))
    names = spec.list_attributes(frame)
    columns = (frame[name].take(samples.rows) for name in names)
    has_plain_inputs = not is_regression and config.transforms.keys().isdisjoint(names)
    return DatasetStats(
        is_regression=is_regression,
        sample_count=len(samples.rows),
        attribute_count=len(names),
        has_rare_class=has_rare_class,
        is_truth_table=has_plain_inputs and is_truth_table(columns, len(names), len(samples.rows)),
    )


def _has_rare_class(class_weights: Floats) -> bool:
    """Return whether exactly two of `class_weights` are positive, and one is a very small part of their sum."""
    present_weights = class_weights[class_weights > 0]
    return len(present_weights) == 2 and bool(present_weights.min() < MAX_RARE_CLASS_FRACTION * present_weights.sum())


def resolve_config(config: ModelConfig, dataset: Dataset) -> ResolvedConfig:
    """Fill in every default of `config` for `dataset`. Raise `Error` if a setting does not suit the target."""
    is_regression = dataset.is_regression
    attribute_count = len(dataset.attributes)
    has_rare_class = not is_regression and _has_rare_class(dataset.baseline_prediction)
    dataset_stats = DatasetStats(
        is_regression, dataset.sample_count, attribute_count, has_rare_class, dataset.is_truth_table
    )
    values = resolve_settings(config.settings, dataset_stats)
    for name, value in config.settings.items():
        if reason := SETTINGS[name].get_incompatibility_reason(value, is_regression=is_regression):
            value_noun = "numbers" if is_regression else "classes"
            raise Error(f"“{dataset.target.name}” holds {value_noun}, {reason}.")

    is_single_tree = config.ensemble_type is None
    samples_attributes = is_setting_applicable("features", values, dataset_stats)
    values["features"] = min(attribute_count, values["features"]) if samples_attributes else attribute_count
    is_boosted = config.ensemble_type is not None and config.ensemble_type.is_boosted
    if values["min_leaf"] is None:
        min_leaf_rule = (
            _BOOSTING_MIN_LEAF_RULE if is_boosted else _MIN_LEAF_RULES.get(values["pruning"], _SMALLEST_MIN_LEAF_RULE)
        )
        values["min_leaf"] = min_leaf_rule.compute_min_leaf(dataset)
    if LEARNERS[values["algorithm"]].uses_significance_test:  # its default limits count observations
        for name in {"min_leaf", "min_split"} - config.settings.keys():
            values[name] = round(values[name] * compute_observation_weight(dataset))
    tunes_min_split = values["min_split"] is None and values["pruning"] == "none" and not is_boosted
    values["min_split"] = values["min_split"] or 2 * values["min_leaf"]
    tunes_trees = values["trees"] is None and dataset.can_validate
    values["trees"] = values["trees"] or DEFAULT_TREE_COUNT
    manual_edits = config.manual_edits if is_single_tree else ()
    return ResolvedConfig(
        **values,
        dataset_stats=dataset_stats,
        manual_edits=manual_edits,
        is_manual_mode=config.is_manual_mode and is_single_tree,
        min_row_weight=dataset.min_weight,
        sample_weight=dataset.mean_sample_weight if values["selection"] == "adjusted" else 1.0,
        uses_unweighted_counts=config.uses_unweighted_counts,
        positive_class=resolve_positive_class(dataset, values["positive"]),
        tunes_min_split=tunes_min_split,
        tunes_trees=tunes_trees,
    )
