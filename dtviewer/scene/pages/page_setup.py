"""Options for an exported page. Cheap to import, because the command line builds its flags from them."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from dtviewer.errors import Error
from dtviewer.text.lecture_notation import COUNT_NOTATIONS, DEFAULT_NOTATION, GAIN_SYMBOLS, Notation

if TYPE_CHECKING:
    from dtviewer.document.document import NodeStyle

# In points. A tight page shrinks to its content, and this is its maximum size.
PAGE_SIZES = {"16:9": (960.0, 540.0), "4:3": (720.0, 540.0), "a4": (842.0, 595.0), "tight": (4000.0, 2400.0)}
THEME_NAMES = ("light", "dark", "greyscale", "transparent")
# The `DisplayOptions.style` that each value of `style` selects.
NODE_STYLES: dict[str, "NodeStyle"] = {"predictions": "answers", "counts": "counts", "distributions": "distributions"}
DPI_RANGE = (36, 600)
FONT_SIZE_RANGE = (6, 24)
# The engines that each value of `dialect` is for.
SQL_DIALECTS = {
    "sqlite": "SQLite",
    "postgres": "PostgreSQL",
    "mysql": "MySQL or MariaDB",
    "duckdb": "DuckDB",
    "tsql": "SQL Server",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
    "spark": "Spark",
}


@dataclass(frozen=True)
class PageSetup:
    """The export options. Each field is also a command-line flag."""

    shape: str = field(default="16:9", metadata={"help": "the shape of the page", "choices": tuple(PAGE_SIZES)})
    theme: str = field(default="light", metadata={"help": "the colours", "choices": THEME_NAMES})
    dpi: int = field(default=144, metadata={"help": "a PNG's resolution; 144 gives 1920 × 1080", "type": int})
    min_font: int = field(default=14, metadata={"help": "the smallest text, in points", "type": int})
    title: str | None = field(default=None, metadata={"help": "the heading; an empty one omits it"})
    legend: bool = field(default=True, metadata={"help": "name the classes' colours"})
    ranges: bool = field(default=True, metadata={"help": "draw successive splits on one number as one node"})
    caption: str | None = field(default=None, metadata={"help": "the line below the heading"})
    every_attribute: bool = field(
        default=False, metadata={"help": "a lecture shows the calculation for every attribute"}
    )
    table: str = field(
        default="data", metadata={"help": "the table that an SQL query reads, or schema.table", "metavar": "NAME"}
    )
    dialect: str | None = field(
        default=None,
        metadata={"help": "the engine that an SQL query is for; standard SQL if omitted", "choices": (*SQL_DIALECTS,)},
    )
    style: str | None = field(
        default=None,
        metadata={"help": "what a tree's nodes show; as in the window if omitted", "choices": (*NODE_STYLES,)},
    )
    build_up: bool = field(default=True, metadata={"help": "a lecture's slides build up step by step"})
    gain_notation: str = field(
        default=DEFAULT_NOTATION.gain, metadata={"help": "Gain(S, A) or IG(S, A)", "choices": (*GAIN_SYMBOLS,)}
    )
    count_notation: str = field(
        default=DEFAULT_NOTATION.counts, metadata={"help": "[6 Yes, 4 No] or [6+, 4-]", "choices": COUNT_NOTATIONS}
    )

    @property
    def emphasizes_caption(self) -> bool:
        """Whether the caption is set larger than the content."""
        return False

    @property
    def notation(self) -> Notation:
        """The notation of gains and class counts."""
        return Notation(gain=self.gain_notation, counts=self.count_notation)

    def with_notation(self, notation: Notation) -> Self:
        """Return a copy that uses `notation`."""
        return replace(self, gain_notation=notation.gain, count_notation=notation.counts)

    @property
    def layout_width(self) -> float:
        """The page width in scene units, in which text is laid out at 14 points."""
        return PAGE_SIZES[self.shape][0] * 14 / self.min_font

    def __post_init__(self) -> None:
        _ = self.notation  # validates its two fields
        if not isinstance(self.table, str) or not self.table:
            raise Error(f"table must be the name of a table, not {self.table!r}.")
        if self.dialect not in (None, *SQL_DIALECTS):
            raise Error(f"dialect must be one of {', '.join(SQL_DIALECTS)}, not {self.dialect!r}.")
        if self.style not in (None, *NODE_STYLES):
            raise Error(f"style must be one of {', '.join(NODE_STYLES)}, not {self.style!r}.")
        for name, choices in (("shape", tuple(PAGE_SIZES)), ("theme", THEME_NAMES)):
            if getattr(self, name) not in choices:
                raise Error(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        for name, (low, high) in (("dpi", DPI_RANGE), ("min_font", FONT_SIZE_RANGE)):
            if getattr(self, name) not in range(low, high + 1):
                raise Error(f"{name} must be an integer from {low} to {high}, not {getattr(self, name)!r}.")


@dataclass(frozen=True)
class DefinitionPageSetup(PageSetup):
    """The options of a page whose caption is a definition, which is set larger than the content."""

    @property
    def emphasizes_caption(self) -> bool:
        """Always True."""
        return True
