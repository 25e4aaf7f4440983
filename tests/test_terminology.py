"""Text that a user reads has the standard terms: in the package's string literals, the manual and the samples."""

import ast
import re
from pathlib import Path

import pytest

ROOT_DIRECTORY = Path(__file__).parents[1]
# Each retired term, as a case-insensitive pattern of whole words, and its replacement.
REPLACEMENTS = {
    r"guess(ing|ed|es)?": "baseline, or inferred",
    r"typical error": "RMSE",
    r"shaky": "unstable",
    r"giveaways?": "target leakage",
    r"ghosts?": "pruned branches",
    r"by hand|hand[- ](edits?|made|choices?)|steer(ed|ing)?": "manual split, or manually",
    r"class of interest": "positive class",
    r"cut-offs?": "decision threshold",
    r"(?-i:Cuts)|cut or keep|(is|was|were|its|own|these) cuts?(?! off)": "threshold, candidate split, or prune",
    r"asks? about": "splits on",
    r"arithmetic": "calculation",
    r"(entropy|gini|variance|error|average) after": "conditional entropy, or weighted impurity",
    r"fall in \w+|saved per leaf": "reduction, or effective α",
    r"unseen rows|rows (that )?it ha[ds] not seen|grew it": "validation rows, or training rows",
    r"with (a )?gaps?": "with missing values",
    r"shared vote": "soft voting",
    r"top fifth": "top 20%",
    r"le(ave|ft)[- ]((it|them|the rows?) )?out": "exclude",
    r"(?-i:One tree)$": "Single tree",
    r"(?-i:Regions)": "Decision boundary",
    r"(?-i:Segments)": "Rules",
    r"folders?": "directory",
}
PATTERNS = {re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE): term for pattern, term in REPLACEMENTS.items()}
IDENTIFIER_PATTERN = re.compile(r"[a-z0-9_./-]+")  # a key, an id or a path
CODE_SPAN_PATTERN = re.compile(r"`[^`]*`")  # API names and file keys keep their spelling
EXEMPT_MODULE = ROOT_DIRECTORY / "dtviewer/storage/slide_wording.py"  # it matches what earlier releases wrote
DEVELOPER_PAGES = ("architecture.md", "contributing.md")  # they name classes, and quote the words to avoid


def iterate_literals(source):
    """Yield the line number and the text of each string literal in `source`, except docstrings and identifiers."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings
        if is_text and not IDENTIFIER_PATTERN.fullmatch(node.value):
            yield node.lineno, node.value


def find_retired_terms(path, numbered_texts):
    """Return a message for each retired term in `numbered_texts`, which are pairs of a line number and a text."""
    return [
        f"{path.relative_to(ROOT_DIRECTORY)}:{line_number}: replace {match[0]!r} with: {term}"
        for line_number, text in numbered_texts
        for pattern, term in PATTERNS.items()
        if (match := pattern.search(text))
    ]


def test_string_literals_have_no_retired_terms():
    messages = []
    for path in sorted((ROOT_DIRECTORY / "dtviewer").rglob("*.py")):
        if path != EXEMPT_MODULE:
            messages += find_retired_terms(path, iterate_literals(path.read_text(encoding="utf-8")))
    assert not messages, "\n".join(messages)


def test_documentation_has_no_retired_terms():
    pages = [path for path in sorted((ROOT_DIRECTORY / "docs").glob("*.md")) if path.name not in DEVELOPER_PAGES]
    messages = []
    for path in [ROOT_DIRECTORY / "README.md", ROOT_DIRECTORY / "resources/samples/samples.toml", *pages]:
        lines = [CODE_SPAN_PATTERN.sub("", line) for line in path.read_text(encoding="utf-8").splitlines()]
        messages += find_retired_terms(path, enumerate(lines, 1))
    assert not messages, "\n".join(messages)


@pytest.mark.parametrize(
    ("source", "expected_count"),
    [
        ('label = "Ghosts"', 1),
        ('text = f"{name} is shaky"', 1),
        ('key = "ghosts"', 0),
        ('"""A docstring on modular arithmetic."""', 0),
        ('text = "leave-one-out validation"', 0),
    ],
)
def test_find_retired_terms_reads_only_displayed_text(source, expected_count):
    assert len(find_retired_terms(ROOT_DIRECTORY / "example.py", iterate_literals(source))) == expected_count
