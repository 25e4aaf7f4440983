"""The entries of the command palette, and their ranking for a query."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

# For a word of an entry's title or location, the other words that find the entry.
_SYNONYMS = {
    "about": "version credits licence license",
    "add": "insert create new",
    "animate": "animation motion",
    "appearance": "theme mode colour color scheme",
    "colours": "colors palette",
    "column": "attribute feature variable field",
    "columns": "attributes features variables fields",
    "compare": "comparison diff versus",
    "copy": "clipboard",
    "costs": "weights imbalance",
    "dark": "night",
    "decimals": "precision digits rounding",
    "deck": "slides powerpoint pptx presentation",
    "direction": "orientation horizontal vertical rotate",
    "exclude": "delete remove drop ignore",
    "export": (
        "save download print image picture png svg pdf powerpoint pptx slides latex tikz graphviz sql python pmml"
    ),
    "filter": "where subset query",
    "find": "search locate",
    "fit": "zoom reset",
    "fold": "collapse expand",
    "glossary": "terms definitions vocabulary",
    "homework": "assignment exercises",
    "import": "delimiter separator encoding header sheet",
    "key": "answers solutions",
    "larger": "bigger increase",
    "lecture": "slides lesson",
    "manual": "help documentation guide",
    "new": "create blank empty",
    "open": "load import file csv excel",
    "paste": "clipboard",
    "picture": "image screenshot",
    "practise": "practice quiz exercises",
    "present": "presentation fullscreen full screen slideshow projector",
    "quit": "exit close",
    "reload": "refresh",
    "remove": "delete clear",
    "reset": "restore default",
    "sample": "example demo dataset",
    "settings": "options preferences parameters hyperparameters",
    "smaller": "decrease",
    "stop": "cancel abort",
    "terms": "glossary definitions vocabulary",
    "text": "font",
    "undo": "revert",
    "zoom": "magnify scale",
}
_STOP_WORDS = frozenset({"a", "an", "the"})
# What a query word costs, by where it matches. The entry with the lowest total is listed first.
_TITLE_COST = 0
_LOCATION_COST = 2
_SYNONYM_COST = 4
_DESCRIPTION_COST = 6
_PREFIX_COST = 1  # added if the query word is only the start of a word


@dataclass(frozen=True, kw_only=True)
class PaletteEntry:
    """Something that the palette can run.

    Attributes:
        location: Where else the user finds it, such as its menu path.
        description: Further text to search, which is also the tooltip.
    """

    title: str
    location: str
    run: Callable[[], object]
    description: str = ""
    shortcut: str = ""
    is_enabled: bool = True
    is_checked: bool = False

    @cached_property
    def title_words(self) -> list[str]:
        """The words of `title`, in lower case."""
        return _split_words(self.title)

    @cached_property
    def words_by_cost(self) -> dict[int, list[str]]:
        """The words that a query word may match, by their cost."""
        location_words = _split_words(self.location)
        synonyms = " ".join(_SYNONYMS.get(word, "") for word in (*self.title_words, *location_words))
        return {
            _TITLE_COST: self.title_words,
            _LOCATION_COST: location_words,
            _SYNONYM_COST: synonyms.split(),
            _DESCRIPTION_COST: _split_words(f"{self.description} {self.shortcut}"),
        }


def search_entries(entries: Iterable[PaletteEntry], query: str) -> list[PaletteEntry]:
    """Return the `entries` that match every word of `query`, the best first. Among equals, enabled ones lead."""
    all_words = _split_words(query)
    query_words = [word for word in all_words if word not in _STOP_WORDS] or all_words
    matches = []
    for entry in entries:
        cost = _compute_cost(entry, query_words)
        if cost is not None:
            is_exact_title = entry.title_words == all_words
            matches.append(((not is_exact_title, cost, not entry.is_enabled), entry))
    matches.sort(key=lambda match: match[0])
    return [entry for _, entry in matches]


def _compute_cost(entry: PaletteEntry, query_words: Sequence[str]) -> int | None:
    """Return the total cost of `query_words` for `entry`, or None if one of them does not match."""
    total_cost = 0
    for query_word in query_words:
        costs = [
            cost if word == query_word else cost + _PREFIX_COST
            for cost, words in entry.words_by_cost.items()
            for word in words
            if word.startswith(query_word)
        ]
        if not costs:
            return None
        total_cost += min(costs)
    return total_cost


def _split_words(text: str) -> list[str]:
    """Return the runs of letters and digits in `text`, in lower case."""
    return re.findall(r"[^\W_]+", text.casefold())
