"""Every setting, declared once. The panel, the command line, `fit` and the project file all read this table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

from dtviewer.errors import Error
from dtviewer.formatting import format_display_number, format_rounded_number
from dtviewer.model.criteria import CRITERIA, list_criteria
from dtviewer.model.ensembles.registry import ADABOOST, ENSEMBLE_TYPES, SINGLE_TREE, EnsembleChoices, get_ensemble_type
from dtviewer.model.learners import LEARNERS, Learner
from dtviewer.model.lesson_policies import uses_lesson_defaults, uses_lesson_presentation

Costs = dict[str, float]
SettingValue = str | int | float | Costs | None
MAX_SLIDE_LEAVES = 12
MAX_SLIDE_DEPTH = 5
DEFAULT_TREE_COUNT = 100
SIZE_BASED_PRUNING_METHODS = ("slide", "best")  # these select a size by validation squared error
MAX_RARE_CLASS_FRACTION = 0.025  # a leaf of 50 rows then expects only about one row of that class
_BOOSTING_SAMPLE_FRACTION = 0.5
_MIN_COST = 1e-6
_MAX_COST = 1e6
_DEFAULT_MAX_VALUE = 1e9


class DatasetStats(NamedTuple):
    """The properties of a dataset that defaults may depend on."""

    is_regression: bool
    sample_count: int
    attribute_count: int
    has_rare_class: bool = False  # there are two classes, and one is below `MAX_RARE_CLASS_FRACTION`
    is_truth_table: bool = False


class SettingSection(Enum):
    """A group of related settings, in the window's order."""

    MAIN = auto()  # in the toolbar
    ENSEMBLE = auto()
    SPLITS = auto()
    PRE_PRUNING = auto()
    POST_PRUNING = auto()
    CLASSES = auto()
    VALIDATION = auto()
    ROLES = auto()  # each names a column, and is set on that column


@dataclass(frozen=True)
class SettingSpec:
    """The type, range, default and presentation of one setting."""

    title: str
    help: str
    type: type = str  # text with no choices is the name of a column or a class; a dict has a cost by class
    min_value: float = 0
    max_value: float = _DEFAULT_MAX_VALUE
    choices: Mapping[str, str] = field(default_factory=dict)
    default: SettingValue | Callable[["_SettingResolver"], SettingValue] = None
    is_applicable: Callable[["_SettingResolver"], bool] = lambda _: True  # given the other settings
    section: SettingSection = SettingSection.MAIN
    is_limit: bool = False  # with no value, there is no limit
    is_fraction: bool = False
    is_resolved_at_fit: bool = False  # a default of None is filled in when the tree is grown
    references_classes: bool = False
    needs_classes: bool = False  # it names no class, but a numeric target rules it out
    dependent_settings: tuple[str, ...] = ()  # in the window, a new value sends these back to their defaults
    invalid_for_classification: Mapping[str, str] = field(default_factory=dict)  # choices, each with the reason
    invalid_for_regression: Mapping[str, str] = field(default_factory=dict)

    @property
    def fixed_default(self) -> SettingValue:
        """The default, or None if it depends on the dataset or on other settings."""
        return None if callable(self.default) else self.default

    @property
    def is_nullable(self) -> bool:
        """Whether the setting may be left without a value."""
        is_optional = self.type is not int and not self.choices and self.fixed_default is None
        return self.is_limit or self.is_resolved_at_fit or is_optional

    def get_incompatibility_reason(self, value: SettingValue, *, is_regression: bool) -> str:
        """Return why `value` is invalid for this type of target, or "" if it is valid."""
        if self.references_classes or self.needs_classes:
            return "which have no classes" if is_regression and value is not None else ""
        reasons = self.invalid_for_regression if is_regression else self.invalid_for_classification
        return reasons.get(str(value), "")

    def validate_value(self, name: str, value: object) -> SettingValue:
        """Return `value` converted to the setting's type. Raise `Error`, citing `name`, if it is invalid."""
        if self.type is dict:
            return _validate_costs(value)
        if self.type is str:
            if not isinstance(value, str) or (self.choices and value not in self.choices):
                expected = f"one of {', '.join(self.choices)}" if self.choices else "a name"
                raise Error(f"{name} must be {expected}, not {value!r}.")
            return value
        number_type = Integral if self.type is int else Real
        is_number = isinstance(value, number_type) and not isinstance(value, bool)
        number = cast(float, value) if is_number else math.nan
        if not self.min_value <= number <= self.max_value:
            noun = "an integer" if self.type is int else "a number"
            omits_maximum = self.max_value >= _DEFAULT_MAX_VALUE and not number > self.max_value
            if omits_maximum:
                range_text = f"of at least {format_display_number(self.min_value)}"
            else:
                range_text = f"from {format_display_number(self.min_value)} to {format_rounded_number(self.max_value)}"
            raise Error(f"{name} must be {noun} {range_text}, not {_format_value(value)}.")
        return int(number) if self.type is int else float(number)


def _format_value(value: object) -> str:
    """Return `value` as an error message quotes it: as its `repr`, but without an exponent."""
    return format_display_number(value) if isinstance(value, float) and "e" in str(value) else repr(value)


def _validate_costs(costs: object) -> Costs | None:
    """Return the costs other than 1, by class label, or None if there are none. Raise `Error` if any is invalid."""
    if not isinstance(costs, Mapping) or not all(isinstance(label, str) for label in costs):
        raise Error(f"costs must give a number for each class, as in {{'yes': 5}}, not {costs!r}.")
    for label, cost in costs.items():
        if not isinstance(cost, Real) or not _MIN_COST <= float(cost) <= _MAX_COST:
            range_text = f"from {_MIN_COST:f} to {_MAX_COST:,.0f}"
            raise Error(f"The cost of “{label}” must be a number {range_text}, not {_format_value(cost)}.")
    return {label: float(cost) for label, cost in costs.items() if cost != 1} or None


class _SettingResolver:
    """The argument of a `SettingSpec`'s callbacks. Each setting is an attribute: its explicit value or default."""

    def __init__(
        self,
        explicit_settings: Mapping[str, SettingValue],
        dataset_stats: DatasetStats,
        **assumed_defaults: SettingValue,
    ) -> None:
        vars(self).update(assumed_defaults | dict(explicit_settings))
        self.dataset_stats = dataset_stats
        self.explicit_names = {name for name, value in explicit_settings.items() if value is not None}
        self.uses_lesson_defaults = uses_lesson_defaults(
            dataset_stats.sample_count, is_truth_table=dataset_stats.is_truth_table
        )
        self.ensemble_type = get_ensemble_type(vars(self).get("ensemble", SINGLE_TREE))
        self.is_boosted = self.ensemble_type is not None and self.ensemble_type.is_boosted
        self.fits_residuals = self.ensemble_type is not None and self.ensemble_type.fits_residuals
        self.is_regularised_boosting = self.fits_residuals and not self.uses_lesson_defaults
        if self.is_boosted:
            self.pruning = "none"

    def __getattr__(self, name: str) -> Any:
        if self.ensemble_type and name in self.ensemble_type.defaults:
            return self.ensemble_type.defaults[name]
        default = SETTINGS[name].default
        return default(self) if callable(default) else default

    @property
    def learner(self) -> Learner:
        """The `Learner` that `algorithm` names."""
        return LEARNERS[self.algorithm]

    def has_ensemble_setting(self, name: str) -> bool:
        """Return whether an ensemble is selected that reads the setting `name`."""
        return self.ensemble_type is not None and name in self.ensemble_type.settings


def resolve_settings(
    explicit_settings: Mapping[str, SettingValue], dataset_stats: DatasetStats, **assumed_defaults: SettingValue
) -> dict[str, Any]:
    """Return the value of every setting, by name. One that only fitting can determine is None.

    `assumed_defaults` replace the computed defaults, and do not count as explicit settings.
    """
    resolver = _SettingResolver(explicit_settings, dataset_stats, **assumed_defaults)
    return {name: getattr(resolver, name) for name in SETTINGS}


def is_setting_applicable(name: str, values: Mapping[str, SettingValue], dataset_stats: DatasetStats) -> bool:
    """Return whether the setting `name` has any effect, given the resolved `values` of all settings."""
    return SETTINGS[name].is_applicable(_SettingResolver(values, dataset_stats))


def _get_default_algorithm(resolver: _SettingResolver) -> str:
    return "id3" if resolver.uses_lesson_defaults and not resolver.dataset_stats.is_regression else "cart"


def _get_default_criterion(resolver: _SettingResolver) -> str:
    if resolver.dataset_stats.is_regression:
        return "variance"
    criterion = resolver.learner.default_criterion
    # Gini overrates a small leaf that holds a few rows of a rare class by chance. Entropy, a likelihood, does not.
    is_adjusted_tree = resolver.selection == "adjusted" and resolver.ensemble_type is None
    if criterion == "gini" and is_adjusted_tree and resolver.dataset_stats.has_rare_class:
        return "gain"
    return criterion


def _get_default_selection(resolver: _SettingResolver) -> str:
    is_cart_ensemble = resolver.ensemble_type is not None and resolver.algorithm == "cart"
    is_sized = resolver.pruning in SIZE_BASED_PRUNING_METHODS
    is_adjusted = (is_sized or is_cart_ensemble) and not resolver.uses_lesson_defaults
    return "adjusted" if is_adjusted and resolver.learner.can_adjust_selection else "raw"


def _get_default_max_depth(resolver: _SettingResolver) -> int | None:
    return resolver.learner.default_max_depth or (MAX_SLIDE_DEPTH if resolver.pruning == "slide" else None)


def _get_default_pruning(resolver: _SettingResolver) -> str:
    learner = resolver.learner
    if "alpha" in resolver.explicit_names:
        return "cost_complexity"
    if "size" in resolver.explicit_names:
        return "slide" if resolver.size <= MAX_SLIDE_LEAVES else "best"
    pruning = learner.default_regression_pruning if resolver.dataset_stats.is_regression else learner.default_pruning
    is_requested = pruning == "pessimistic" and "confidence" in resolver.explicit_names
    return "none" if resolver.uses_lesson_defaults and not is_requested else pruning


def _get_default_features(resolver: _SettingResolver) -> int:
    attribute_count = resolver.dataset_stats.attribute_count
    if resolver.dataset_stats.is_regression:
        return max(attribute_count // 3, math.ceil(math.sqrt(attribute_count)))
    return max(1, math.isqrt(attribute_count))


def _get_default_trees(resolver: _SettingResolver) -> int | None:
    return None if resolver.is_boosted else DEFAULT_TREE_COUNT


def _get_default_learning_rate(resolver: _SettingResolver) -> float:
    return 1.0 if resolver.ensemble_type is ADABOOST else 0.1


def _get_default_sample(resolver: _SettingResolver) -> float:
    return _BOOSTING_SAMPLE_FRACTION if resolver.is_regularised_boosting else 1.0


def _get_default_leaf_penalty(resolver: _SettingResolver) -> float:
    return 1.0 if resolver.selection == "adjusted" else 0.0


def _get_default_vote(resolver: _SettingResolver) -> str:
    return "majority" if resolver.uses_lesson_defaults else "shares"


def _get_default_min_leaf(resolver: _SettingResolver) -> int | None:
    learner = resolver.learner
    is_sized = resolver.pruning in SIZE_BASED_PRUNING_METHODS and learner.is_binary
    is_scaled = is_sized or resolver.is_regularised_boosting
    return None if is_scaled and not learner.uses_significance_test else learner.default_min_leaf


def _get_default_min_split(resolver: _SettingResolver) -> int | None:
    if resolver.learner.default_min_split:
        return resolver.learner.default_min_split
    can_be_tuned = resolver.ensemble_type is not None and resolver.ensemble_type.tunes_min_split
    is_tuned = can_be_tuned and resolver.pruning == "none" and not resolver.uses_lesson_defaults
    return None if is_tuned or resolver.min_leaf is None else 2 * resolver.min_leaf


def _declare(*arguments: Any, **options: Any) -> Any:
    """Return a dataclass field whose metadata holds a `SettingSpec` built from the arguments."""
    return field(metadata={"setting": SettingSpec(*arguments, **options)})


@dataclass(frozen=True, kw_only=True)
class SettingFields:
    """The settings' part of `ResolvedConfig`, in the window's order. It is apart so as to import no pandas."""

    positive: str | None = _declare(
        "Positive class",
        "The class for rates, lift and the AUC. Of two, it is the one that means yes, or else the minority class.",
        section=SettingSection.CLASSES,
        is_applicable=lambda resolver: (
            not resolver.dataset_stats.is_regression
            and (not uses_lesson_presentation(resolver.dataset_stats.sample_count) or resolver.positive is not None)
        ),
        references_classes=True,
        dependent_settings=("decision_threshold",),
    )
    algorithm: str = _declare(
        "Algorithm",
        "ID3 and C4.5 give each category its own branch; CART always splits in two. CHAID and ctree split only where "
        "a test is significant: CHAID into groups of similar values, and ctree in two.",
        section=SettingSection.MAIN,
        choices={name: learner.title for name, learner in LEARNERS.items()},
        default=_get_default_algorithm,
        dependent_settings=("criterion", "pruning", "alpha", "size"),
    )
    criterion: str = _declare(
        "Criterion",
        "The score that selects each split.",
        section=SettingSection.SPLITS,
        choices={name: criterion.title for name, criterion in CRITERIA.items()},
        default=_get_default_criterion,
        is_applicable=lambda resolver: not (resolver.learner.uses_significance_test or resolver.fits_residuals),
        invalid_for_classification=dict.fromkeys(list_criteria(is_regression=True), "which have no variance"),
        invalid_for_regression=dict.fromkeys(list_criteria(is_regression=False), "so the criterion must be variance"),
    )
    selection: str = _declare(
        "Selection",
        "Adjusted selection subtracts the gain that an attribute's many candidate splits would give by chance. "
        "Raw selection compares the gains as they are, as textbooks do.",
        section=SettingSection.SPLITS,
        choices={"adjusted": "Adjusted gain", "raw": "Raw gain"},
        default=_get_default_selection,
        is_applicable=lambda resolver: resolver.learner.can_adjust_selection,
    )
    significance: float = _declare(
        "Significance level",
        "The adjusted p-value that a split needs. A lower value gives a smaller tree.",
        section=SettingSection.SPLITS,
        type=float,
        min_value=1e-12,
        max_value=1,
        default=0.05,
        is_applicable=lambda resolver: "significance" in resolver.learner.splitter_settings,
    )
    max_bins: int = _declare(
        "Bins",
        "The number of equal-frequency bins into which CHAID divides a number, before it merges similar ones.",
        section=SettingSection.SPLITS,
        type=int,
        min_value=2,
        max_value=64,
        default=10,
        is_applicable=lambda resolver: "max_bins" in resolver.learner.splitter_settings,
    )
    max_depth: int | None = _declare(
        "Maximum depth",
        "Pre-pruning: the maximum number of splits on any path. The root has depth 0.",
        section=SettingSection.PRE_PRUNING,
        type=int,
        default=_get_default_max_depth,
        is_limit=True,
    )
    max_leaves: int | None = _declare(
        "Maximum leaves",
        "Pre-pruning: the maximum number of leaves. The best splits are made first.",
        section=SettingSection.PRE_PRUNING,
        type=int,
        min_value=1,
        is_limit=True,
    )
    pruning: str = _declare(
        "Pruning",
        "Post-pruning: grow the full tree, then remove its weakest subtrees. The first two methods select the size "
        f"with the lowest validation error; one slide holds up to {MAX_SLIDE_LEAVES} leaves.",
        section=SettingSection.MAIN,
        choices={
            "slide": "Fit one slide",
            "best": "Most accurate",
            "none": "None",
            "pessimistic": "Pessimistic",
            "cost_complexity": "Cost-complexity",
            "reduced_error": "Reduced error",
        },
        default=_get_default_pruning,
        is_applicable=lambda resolver: not resolver.is_boosted,
        dependent_settings=("size",),
        invalid_for_regression={"pessimistic": "and pessimistic pruning counts misclassified rows"},
    )
    size: int | None = _declare(
        "Size",
        "The maximum number of leaves after pruning. Left unset, validation chooses it.",
        section=SettingSection.POST_PRUNING,
        type=int,
        min_value=1,
        is_applicable=lambda resolver: resolver.pruning in SIZE_BASED_PRUNING_METHODS,
        is_resolved_at_fit=True,
    )
    alpha: float | None = _declare(
        "Alpha",
        "For cost-complexity pruning: the penalty per leaf, as a fraction of the root's error. "
        "Left unset, validation chooses it.",
        section=SettingSection.POST_PRUNING,
        type=float,
        is_applicable=lambda resolver: resolver.pruning == "cost_complexity",
    )
    confidence: float = _declare(
        "Confidence factor",
        "For pessimistic pruning. A lower value prunes more.",
        section=SettingSection.POST_PRUNING,
        type=float,
        min_value=1e-6,
        max_value=0.5,
        default=0.25,
        is_applicable=lambda resolver: resolver.pruning == "pessimistic",
    )
    holdout: float = _declare(
        "Pruning set fraction",
        "For reduced-error pruning: the fraction of the training rows that is held out for pruning.",
        section=SettingSection.POST_PRUNING,
        type=float,
        min_value=0.05,
        max_value=0.9,
        default=0.33,
        is_applicable=lambda resolver: resolver.pruning == "reduced_error",
        is_fraction=True,
    )
    ensemble: str = _declare(
        "Model",
        " ".join(ensemble_type.description for ensemble_type in ENSEMBLE_TYPES),
        section=SettingSection.MAIN,
        choices=EnsembleChoices(),
        default=SINGLE_TREE,
        dependent_settings=("pruning", "alpha", "size"),
        invalid_for_regression={ADABOOST.id: "and AdaBoost predicts classes. Use gradient boosting"},
    )
    trees: int = _declare(
        "Trees",
        "The number of trees in a forest, or of rounds in boosting. Left unset for boosting, validation chooses it.",
        section=SettingSection.ENSEMBLE,
        type=int,
        min_value=1,
        max_value=10_000,
        default=_get_default_trees,
        is_applicable=lambda resolver: resolver.has_ensemble_setting("trees"),
        is_resolved_at_fit=True,
    )
    learning_rate: float = _declare(
        "Learning rate",
        "The factor that shrinks each round of boosting. A lower rate needs more rounds, and is often more accurate.",
        section=SettingSection.ENSEMBLE,
        type=float,
        min_value=0.001,
        max_value=2,
        default=_get_default_learning_rate,
        is_applicable=lambda resolver: resolver.has_ensemble_setting("learning_rate"),
    )
    leaf_penalty: float = _declare(
        "Leaf penalty",
        "For gradient boosting of classes: the L2 penalty λ in a leaf's step, Σ(y − p) / (Σp(1 − p) + λ). "
        "It limits the steps of small leaves. With raw selection its default is 0, as in textbooks.",
        section=SettingSection.ENSEMBLE,
        type=float,
        default=_get_default_leaf_penalty,
        is_applicable=lambda resolver: (
            resolver.has_ensemble_setting("leaf_penalty") and not resolver.dataset_stats.is_regression
        ),
    )
    features: int = _declare(
        "Attributes per split",
        "The number of attributes that a random forest samples at each node.",
        section=SettingSection.ENSEMBLE,
        type=int,
        min_value=1,
        default=_get_default_features,
        is_applicable=lambda resolver: resolver.has_ensemble_setting("features"),
    )
    sample: float = _declare(
        "Sample size",
        "The fraction of the training rows that grows each tree. A forest draws them with replacement, and gradient "
        "boosting without.",
        section=SettingSection.ENSEMBLE,
        type=float,
        min_value=0.001,
        max_value=1,
        default=_get_default_sample,
        is_applicable=lambda resolver: resolver.has_ensemble_setting("sample"),
        is_fraction=True,
    )
    costs: Mapping[str, float] | None = _declare(
        "Costs",
        "The cost of misclassifying a row of each class. Splits, pruning and predictions minimise the total cost.",
        section=SettingSection.CLASSES,
        type=dict,
        is_applicable=lambda resolver: not resolver.dataset_stats.is_regression,
        references_classes=True,
    )
    decision_threshold: float | None = _declare(
        "Decision threshold",
        "The probability from which the positive class is predicted. It never regrows the tree. "
        "Left unset, it follows from the costs, or else the most probable class is predicted.",
        section=SettingSection.CLASSES,
        type=float,
        max_value=1,
        is_applicable=lambda resolver: not resolver.dataset_stats.is_regression,
        is_fraction=True,
        needs_classes=True,
    )
    vote: str = _declare(
        "Voting",
        "Hard voting counts the trees' predicted classes. Soft voting averages their class probabilities.",
        section=SettingSection.ENSEMBLE,
        choices={"majority": "Hard voting", "shares": "Soft voting"},
        default=_get_default_vote,
        is_applicable=lambda resolver: (
            resolver.has_ensemble_setting("vote") and not resolver.dataset_stats.is_regression
        ),
    )
    min_split: int = _declare(
        "Minimum rows to split",
        "Pre-pruning: a node with fewer rows stays a leaf. A forest chooses it by its out-of-bag error.",
        section=SettingSection.PRE_PRUNING,
        type=int,
        min_value=2,
        default=_get_default_min_split,
        is_resolved_at_fit=True,
    )
    min_leaf: int = _declare(
        "Minimum rows per leaf",
        "Pre-pruning: no split may leave a branch with fewer rows.",
        section=SettingSection.PRE_PRUNING,
        type=int,
        min_value=1,
        default=_get_default_min_leaf,
        is_resolved_at_fit=True,
    )
    min_gain: float | None = _declare(
        "Minimum gain",
        "Pre-pruning: stop where the best split scores less.",
        section=SettingSection.PRE_PRUNING,
        type=float,
        min_value=0,
        max_value=1e300,
        is_applicable=lambda resolver: not resolver.learner.uses_significance_test,
        is_limit=True,
    )
    cv_folds: int | None = _declare(
        "Folds",
        "The number of cross-validation folds. Left unset, it is 10, and a large table is scored on a hold-out.",
        section=SettingSection.VALIDATION,
        type=int,
        min_value=2,
        max_value=100,
        is_applicable=lambda resolver: resolver.test_size is None,
        is_resolved_at_fit=True,
    )
    test_size: float | None = _declare(
        "Hold-out fraction",
        "The fraction of the rows that is held out to score the model, in place of cross-validation.",
        section=SettingSection.VALIDATION,
        type=float,
        min_value=0.05,
        max_value=0.9,
        is_fraction=True,
    )
    copies: str = _declare(
        "Duplicates",
        "Whether duplicate rows and repeated subjects are kept together in one validation fold.",
        section=SettingSection.VALIDATION,
        choices={"together": "Together", "exact": "Only exact duplicates together", "separate": "Separate"},
        default="together",
    )
    seed: int = _declare(
        "Seed",
        "The random seed, which makes a result reproducible.",
        section=SettingSection.VALIDATION,
        type=int,
        min_value=0,
        max_value=2**32 - 1,
        default=0,
    )
    weight: str | None = _declare(
        "Weight",
        "The column of sample weights: the number of cases that each row represents.",
        section=SettingSection.ROLES,
    )
    group: str | None = _declare(
        "Group",
        "A column, such as a subject id, whose groups are never divided between training and validation.",
        section=SettingSection.ROLES,
    )
    time: str | None = _declare(
        "Time",
        "A column that orders the rows: each is predicted by a model trained on earlier rows.",
        section=SettingSection.ROLES,
    )


SETTINGS: dict[str, SettingSpec] = {entry.name: entry.metadata["setting"] for entry in fields(SettingFields)}


def list_settings(section: SettingSection) -> tuple[str, ...]:
    """Return the names of the settings in `section`."""
    return tuple(name for name, setting in SETTINGS.items() if setting.section is section)


ROLE_SETTINGS = list_settings(SettingSection.ROLES)
CLASS_SETTINGS = tuple(name for name, setting in SETTINGS.items() if setting.references_classes)
