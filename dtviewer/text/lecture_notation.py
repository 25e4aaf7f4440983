"""The lecturer's notation for gains and class counts. Cheap to import, because `PageSetup` carries it."""

from collections.abc import Sequence
from dataclasses import dataclass

from dtviewer.errors import Error

GAIN_SYMBOLS = {"gain": "Gain", "ig": "IG"}  # by the value of `Notation.gain`
COUNT_NOTATIONS = ("named", "signed")
CLASS_SIGNS = ("+", "−")  # of the positive class, and of the other


@dataclass(frozen=True)
class Notation:
    """Selects Gain(S, A) or IG(S, A), and [6 Yes, 4 No] or [6+, 4−]."""

    gain: str = "gain"  # a key of `GAIN_SYMBOLS`
    counts: str = "named"  # one of `COUNT_NOTATIONS`

    def __post_init__(self) -> None:
        if self.gain not in tuple(GAIN_SYMBOLS):
            raise Error(f"gain_notation must be one of {', '.join(GAIN_SYMBOLS)}, not {self.gain!r}.")
        if self.counts not in COUNT_NOTATIONS:
            raise Error(f"count_notation must be one of {', '.join(COUNT_NOTATIONS)}, not {self.counts!r}.")

    @property
    def gain_symbol(self) -> str:
        """The symbol of the information gain: "Gain" or "IG"."""
        return GAIN_SYMBOLS[self.gain]

    def format_gain(self, attribute_name: str) -> str:
        """Return the information gain of an attribute, as in "IG(S, Outlook)"."""
        return f"{self.gain_symbol}(S, {attribute_name})"

    def get_signed_classes(self, labels: Sequence[str], positive_class: int | None) -> list[int]:
        """Return the codes of the classes that are written + and −, or an empty list if counts are named.

        `labels` are all the classes of the target. Counts are always named unless there are two.
        """
        if self.counts != "signed" or len(labels) != len(CLASS_SIGNS) or positive_class is None:
            return []
        return [positive_class, 1 - positive_class]


DEFAULT_NOTATION = Notation()
