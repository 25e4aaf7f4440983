"""The keys and types of `project.json`, as `docs/projects.md` gives them.

These classes are the file format. They share nothing with the domain classes, so that renaming a field elsewhere
cannot change what is stored. Changing one here needs a new format version and a migration.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

Count = Annotated[int, Meta(ge=0, le=2**62)]
Branch = Annotated[int, Meta(ge=-1, lt=2**31)]
Colour = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]
ColumnTypeName = Literal["number", "date", "category", "as_typed", "merged", "duration", "minutes"]
SettingValue = str | int | float | dict[str, float] | None


class Record(Struct, forbid_unknown_fields=True, kw_only=True):
    """A JSON object with fixed keys. An unknown key is refused, as ignoring it would lose part of the project."""


class ImportNoteRecord(Record, kw_only=True):
    """Something that was guessed in reading the table."""

    text: str
    column: str | None
    remedy: str = ""
    kinds: dict[str, ColumnTypeName] = {}
    is_about_target: bool = False


class FormatRecord(Record, kw_only=True):
    """The reading options that still matter when a column is retyped."""

    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    missing: str | None
    first_year: Annotated[int, Meta(ge=1000, le=9900)] | None = None


class CodebookRecord(Record, kw_only=True):
    """The value labels, by code, and the missing codes that a statistics file declared for a column."""

    labels: dict[str, str] = {}
    missing_codes: list[str] = []
    missing_ranges: list[tuple[float, float]] = []


class GeneratorRecord(Record, kw_only=True):
    """What the playground generated a table from."""

    dataset: Literal["moons", "circles", "xor", "curve"]
    rows: Annotated[int, Meta(ge=0, le=500)]
    noise: Annotated[float, Meta(ge=0, le=0.5)]
    seed: Annotated[int, Meta(ge=0, lt=2**32)]


class TableRecord(Record, kw_only=True):
    """The source table. Columns are referred to by id."""

    name: str
    rows: Count
    columns: list[dict[str, Any]]
    as_typed: list[dict[str, Any]]
    notes: list[ImportNoteRecord]
    options: FormatRecord
    formats: dict[str, FormatRecord] = {}
    units: dict[str, str] = {}
    titles: dict[str, str] = {}
    codebooks: dict[str, CodebookRecord] = {}
    delimiter: str = ""
    generator: GeneratorRecord | UnsetType = UNSET  # written only for a generated table


class ConditionRecord(Record, kw_only=True):
    """One edge of a path, or a filter."""

    column: str
    operator: Literal["<=", ">", "between", "in", "missing", "present", "<", ">=", "=", "!=", "not in"]
    value: float | datetime | None = None
    values: list[str] = []
    takes_missing: bool = False
    above: float | datetime | UnsetType = UNSET  # written only for "between"

    def __post_init__(self) -> None:
        if self.operator != "between" and self.above is not UNSET:
            raise ValueError(f"above={self.above!r} needs operator='between', not {self.operator!r}")
        if self.operator == "between" and type(self.above) is not type(self.value):
            raise ValueError(f"operator='between' needs bounds of one type, not {self.above!r} and {self.value!r}")


class StepRecord(Record, kw_only=True, tag_field="step"):
    """A preprocessing step on the column with the id `column`."""

    column: str


class AddRecord(StepRecord, kw_only=True, tag="add"):
    """An added column."""


class InputRecord(Record, kw_only=True):
    """What an expression assumes about one of its input columns."""

    kind: ColumnTypeName
    labels: list[str] = []
    has_numeric_labels: bool = False


class ComputeRecord(StepRecord, kw_only=True, tag="compute"):
    """A computed column. `expression` and `inputs` refer to columns by id."""

    expression: str
    inputs: dict[str, InputRecord]


class RemoveRecord(StepRecord, kw_only=True, tag="remove"):
    """A removed column."""


class RenameRecord(StepRecord, kw_only=True, tag="rename"):
    """A renamed column."""

    name: str


class TypeRecord(StepRecord, kw_only=True, tag="type"):
    """A retyped column."""

    kind: ColumnTypeName


class MissingRecord(StepRecord, kw_only=True, tag="missing"):
    """The numbers that stand for a missing value in a column."""

    numbers: list[float]


class RecodeRecord(StepRecord, kw_only=True, tag="recode"):
    """Pairs of an old label and its new one, which is None for a missing value."""

    labels: list[tuple[str, str | None]]


class OrderRecord(StepRecord, kw_only=True, tag="order"):
    """The order of a column's values."""

    values: list[str]
    is_ordered: bool = True


class TransformRecord(StepRecord, kw_only=True, tag="transform"):
    """Bins or a logarithm."""

    kind: Literal["bins", "log"]
    cuts: list[float] = []


class FilterRecord(Record, kw_only=True, tag_field="step", tag="filter"):
    """A row filter, whose condition refers to its column by id."""

    condition: ConditionRecord


AnyStepRecord = (
    AddRecord
    | ComputeRecord
    | RemoveRecord
    | RenameRecord
    | TypeRecord
    | MissingRecord
    | RecodeRecord
    | OrderRecord
    | TransformRecord
    | FilterRecord
)


class PipelineRecord(Record, kw_only=True):
    """The preprocessing steps, in order."""

    steps: list[AnyStepRecord]
    headers: dict[str, str] = {}


class CellRecord(Record, kw_only=True):
    """The text typed into one cell."""

    row: Count
    column: str
    text: str


class EditsRecord(Record, kw_only=True):
    """Cell edits and added rows."""

    cells: list[CellRecord]
    added_rows: Annotated[int, Meta(ge=0, lt=1_000_000)]
    # Whether typed categories are read as a file's are. A project without the key keeps them as they were typed.
    merges_spellings: bool | UnsetType = UNSET


class ManualEditRecord(Record, kw_only=True):
    """A manual split, leaf or growth at one node."""

    path: list[ConditionRecord]
    action: Literal["split", "leaf", "grow"]
    attribute: str | None = None
    threshold: float | None = None
    group: list[str] | None = None
    # Written only for several, in place of `threshold` or `group`.
    thresholds: Annotated[list[float], Meta(min_length=2)] | UnsetType = UNSET
    groups: Annotated[list[list[str]], Meta(min_length=2)] | UnsetType = UNSET
    missing_branch: Annotated[int, Meta(ge=0)] | Literal["separate"] | UnsetType = UNSET

    def __post_init__(self) -> None:
        has_several = self.thresholds is not UNSET or self.groups is not UNSET
        if has_several and (self.threshold is not None or self.group is not None):
            raise ValueError("`thresholds` and `groups` cannot be combined with `threshold` or `group`")


class DisplayNamesRecord(Record, kw_only=True):
    """What pictures call a column and its values."""

    column: str = ""
    values: dict[str, str] = {}
    unit: str = ""


class ModelConfigRecord(Record, kw_only=True):
    """The model's configuration. Columns are referred to by their names after the pipeline."""

    target: str
    ignore: list[str] = []
    left_out: list[int] = []
    settings: dict[str, SettingValue] = {}
    hand: list[ManualEditRecord] = []
    by_hand: bool = False
    outside_leaves: Annotated[int, Meta(ge=0, lt=2**31)] | UnsetType = UNSET
    as_version_1: bool = False
    display: dict[str, DisplayNamesRecord] = {}


class TreeRecord(Record, kw_only=True):
    """All that determines one tree or ensemble, given the table."""

    edits: EditsRecord
    pipeline: PipelineRecord
    recipe: ModelConfigRecord
    defaults: dict[str, SettingValue]
    member: Count
    imported: Count | UnsetType = UNSET  # an index into the manifest's `models`, in place of growing the tree


class FoldRecord(Record, kw_only=True):
    """How many branches of a node are shown."""

    path: list[ConditionRecord]
    branches: Count


class CustomTextRecord(Record, kw_only=True):
    """A title or caption that the user typed."""

    text: str
    in_place_of: str


class DisplayOptionsRecord(Record, kw_only=True):
    """The display options."""

    direction: Literal["down", "right"] | None
    details: list[Literal["counts", "shares", "impurity", "score", "number", "empty"]]
    colours: dict[str, Colour]
    levels: Count | None
    folds: list[FoldRecord]
    focus: list[ConditionRecord]
    ghosts: bool
    style: Literal["answers", "counts", "distributions"] | None
    ranges: bool | UnsetType = UNSET
    title: CustomTextRecord | None
    caption: CustomTextRecord | None


class SummaryRecord(Record, kw_only=True):
    """An extra column of the rules."""

    statistic: Literal["mean", "total"]
    column: str


class AmountRecord(Record, kw_only=True):
    """A constant, or a multiple of a column."""

    factor: Annotated[float, Meta(ge=-1e15, le=1e15)]
    column: str | None


class PayoffRecord(Record, kw_only=True):
    """The value and the cost of a row."""

    scenario: Literal["campaign", "credit"]
    value: AmountRecord
    cost: AmountRecord


class MeasuresRecord(Record, kw_only=True):
    """What the model is measured by. Columns are referred to by their names after the pipeline."""

    summaries: list[SummaryRecord]
    payoff: PayoffRecord | None


class DocumentRecord(Record, kw_only=True):
    """Everything but the table."""

    tree: TreeRecord
    look: DisplayOptionsRecord
    pinned: TreeRecord | None
    measures: MeasuresRecord | UnsetType = UNSET  # written only if there are any


class ImportedInputRecord(Record, kw_only=True):
    """An input of an imported model, which refers to its column by id."""

    column: str
    categories: list[Any] | None
    has_category_names: bool
    has_category_count: bool
    missing_numbers: list[float]
    title: str
    category_titles: list[str] = []


class ImportedSplitRecord(Record, kw_only=True):
    """A split of an imported model that is not a single threshold."""

    thresholds: list[float]
    branches: list[Branch]  # by category
    unseen: Branch


class ImportedSurrogateRecord(Record, kw_only=True):
    """A surrogate split of an imported tree."""

    input: Count  # an index into the model's `inputs`
    thresholds: list[float]
    branches: list[int]


class NodeSurrogatesRecord(Record, kw_only=True):
    """The surrogate splits of one node of an imported tree."""

    node: Count
    splits: list[ImportedSurrogateRecord]
    default: Branch
    missing_codes: list[Count]


class ImportedTreeRecord(Record, kw_only=True):
    """One tree of an imported model."""

    node_count: Count
    vote_weight: float
    surrogates: list[NodeSurrogatesRecord] = []


class ImportedModelRecord(Record, kw_only=True):
    """Another program's model. The arrays of its nodes are members of the archive, under `directory`."""

    directory: str
    program: str
    estimator: str
    file_name: str
    inputs: list[ImportedInputRecord]
    has_input_names: bool
    target: str
    classes: list[Any]
    has_class_names: bool
    target_title: str = ""
    class_titles: list[str] = []
    combination: Literal["single_tree", "mean", "majority_vote", "sum", "exponential_of_sum", "weighted_vote"]
    trees: list[ImportedTreeRecord]
    has_variances: bool
    has_predictions: bool = False
    splits: list[ImportedSplitRecord]
    initial_scores: list[float]
    weight_unit: Literal["rows", "weighted_rows", "cover", "unknown"]
    is_float32: bool
    settings: dict[str, SettingValue]
    undone_steps: list[str]


class ManifestRecord(Record, kw_only=True):
    """The whole of `project.json`."""

    format: str
    version: int
    table: TableRecord
    choices: DocumentRecord
    models: list[ImportedModelRecord] | UnsetType = UNSET  # written only if there are any
