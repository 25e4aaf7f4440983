"""A tree's main finding as a sentence. Every template is grammatical whatever the columns are called."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from dtviewer.data.condition import Condition
from dtviewer.data.encoding.column import Column
from dtviewer.formatting import (
    capitalize_first_letter,
    elide_middle,
    format_percent,
    quote_text,
)
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.main_contrast import (
    Contrast,
    get_node_value,
    has_many_rows,
    iterate_contrasts,
    list_attribute_groups,
)
from dtviewer.model.evaluation.split_artifacts import is_used_for_missingness
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree
from dtviewer.text.labels.condition_prose import format_predicate, format_prose_label, format_subject
from dtviewer.text.labels.outcome_name import format_outcome_name, get_flag_name
from dtviewer.text.labels.rate_name import get_event_class, get_reported_class, is_own_class_reported, is_rate_noun
from dtviewer.text.node_text import format_plain_mean

_ROOT = 0
_MAX_TITLE_LENGTH = 105  # in characters; about one line of a slide
# Outcomes that can follow a percentage as a statement: a verb in the past tense with any object, or an adjective.
_PREDICATE_PATTERN = re.compile(
    r"([a-z]{2,}[^e\W]ed|died|had|left|won|lost|bought|paid)( .+)?|"
    r"dead|alive|ill|sick|obese|overweight|pregnant|absent|late|eligible|active|delinquent|fraudulent"
)
_PARTITION_TOLERANCE = 1e-6  # relative to the root's weight
_SELF_DESCRIBING_RATES = frozenset(["churn", "attrition", "turnover", "mortality", "survival", "retention"])
_NOUN_PATTERN = re.compile(r"(?!has |had |was ).*(tion|sion|ment|ance|ence|ity|ism|sis|itis|disease|diabetes|cancer)")


def describe_best_contrast(model: FittedModel, evaluation: Evaluation | None, unstable_nodes: Collection[int]) -> str:
    """Return a sentence that compares two large groups, by figures that the nodes show, or "" if there is none."""
    for contrast in iterate_contrasts(model, evaluation, get_event_class(model), unstable_nodes):
        for title in _iterate_wordings(model, contrast):
            if len(title) <= _MAX_TITLE_LENGTH:
                return title
    return _describe_leaf_range(model)


def _iterate_wordings(model: FittedModel, contrast: Contrast) -> Iterator[str]:
    """Yield sentences for `contrast`, from the most informative to the shortest."""
    tree = model.tree
    node, reference_node = contrast
    clause = _format_clause(tree, node)
    if reference_node == _ROOT:
        if clause:
            yield _format_comparison(model, contrast, clause, "overall")
        return
    split = tree.get_split(_ROOT)
    name = elide_middle(split.column.display_name)
    # Quoting the threshold would credit it with a difference that the missing values in its branch make.
    if not split.separates_missing and is_used_for_missingness(model, split.attribute):
        name = f"whether {format_subject(name)} missing"
        clause = ""
    else:
        yield from _iterate_group_comparisons(model, contrast)
    if is_own_class_reported(model):
        if clause:
            yield f"{_format_statement(model, node)} {clause}"
        yield f"{_format_target_subject(model)} associated with {name}"
    elif all(has_many_rows(model, group) for group in list_attribute_groups(tree, _ROOT)):
        # Otherwise a small group in the picture may lie outside the range.
        yield f"{_format_range(model, reference_node, node)}, depending on {name}"


def _iterate_group_comparisons(model: FittedModel, contrast: Contrast) -> Iterator[str]:
    """Yield sentences that give the figures of two groups of the root's attribute, the most informative first."""
    tree = model.tree
    node, reference_node = contrast
    clause = _format_clause(tree, node)
    reference_clause = _format_clause(tree, reference_node)
    covered_fraction = (tree.get_weight(node) + tree.get_weight(reference_node)) / tree.get_weight(_ROOT)
    is_partition = covered_fraction > 1 - _PARTITION_TOLERANCE
    # The other side of a threshold is evident, but the other categories are not.
    if clause and reference_clause and (not is_partition or tree.get_split(_ROOT).column.is_categorical):
        yield _format_comparison(model, contrast, clause, _format_clause(tree, reference_node, use_pronoun=True))
    if is_partition and clause:
        yield _format_comparison(model, contrast, clause, "otherwise")
    if is_partition and reference_clause:
        yield _format_comparison(model, Contrast(reference_node, node), reference_clause, "otherwise")


def _format_clause(tree: Tree, node: int, *, use_pronoun: bool = False) -> str:
    """Return the conditions that lead to `node`, as in "where age is above 30", or "" if they are too many to list.

    With `use_pronoun`, the sentence has named the column already.
    """
    conditions_by_column: dict[Column, list[Condition]] = {}
    for path_node in tree.get_path_nodes(node)[1:]:
        split, branch = tree.get_incoming_edge(path_node)
        conditions_by_column.setdefault(split.column, []).append(split.conditions[branch])
    clauses = []
    for column, conditions in conditions_by_column.items():
        predicate = format_predicate(conditions, column)
        if not predicate:
            return ""
        name = elide_middle(column.display_name)
        subject = f"{name} is" if column.is_categorical else format_subject(name)
        if use_pronoun:
            subject = "they are" if subject.endswith(" are") else "it is"
        clauses.append(f"{subject} {predicate}")
    return f"where {' and '.join(clauses)}"


def _format_comparison(model: FittedModel, contrast: Contrast, clause: str, reference_clause: str) -> str:
    """Return the sentence that gives the figure of each node of `contrast`, followed by its clause."""
    node, reference_node = contrast
    statement = f"{_format_statement(model, node)} {clause}"
    reference_figure = _format_figure(model, reference_node)
    if is_own_class_reported(model) and model.tree.predictions[node] != model.tree.predictions[reference_node]:
        conjunction = "but" if reference_node == _ROOT else "and"
        reference_label = _format_reported_label(model, reference_node)
        return f"{statement}, {conjunction} {reference_label} in {reference_figure} {reference_clause}"
    return f"{statement}, against {reference_figure} {reference_clause}"


def _format_statement(model: FittedModel, node: int) -> str:
    """Return the main clause that gives the figure of `node`, as in "Churn is 43%" or "73% survived"."""
    figure = _format_figure(model, node)
    event_class = get_event_class(model)
    if event_class is not None and get_flag_name(model.target):
        outcome_name = format_outcome_name(model.target, event_class)
        if _PREDICATE_PATTERN.fullmatch(outcome_name):
            return f"{figure} {outcome_name}"
    if quantity := _format_quantity(model):
        subject = format_subject(quantity) if model.is_regression else f"{quantity} is"
        return f"{subject} {figure}"
    return f"{_format_target_subject(model)} {_format_reported_label(model, node)} in {figure} of cases"


def _format_reported_label(model: FittedModel, node: int) -> str:
    return format_prose_label(model.target.display_labels[get_reported_class(model, model.tree, node)])


def _describe_leaf_range(model: FittedModel) -> str:
    """Return a sentence on the range of the large leaves, which names no split, or "" if they have no range."""
    tree = model.tree
    leaves = [leaf for leaf in np.flatnonzero(tree.is_leaf).tolist() if has_many_rows(model, leaf)]
    if is_own_class_reported(model) or len(leaves) < 2:
        return ""
    event_class = get_event_class(model)
    leaves.sort(key=lambda leaf: get_node_value(tree, leaf, event_class))
    if _format_figure(model, leaves[0]) == _format_figure(model, leaves[-1]):
        return ""
    groups = "groups" if len(leaves) == tree.leaf_count else "larger groups"
    return f"{_format_range(model, leaves[0], leaves[-1])} across the {groups}"


def _format_range(model: FittedModel, low_node: int, high_node: int) -> str:
    """Return a clause on the range of the mean, or of the event's rate, from `low_node` to `high_node`."""
    low = _format_figure(model, low_node)
    high = _format_figure(model, high_node)
    if quantity := _format_quantity(model):
        return f"{quantity} ranges from {low} to {high}"
    return f"{_format_target_subject(model)} {_format_reported_label(model, high_node)} in {low} to {high} of cases"


def _format_quantity(model: FittedModel) -> str:
    """Return the noun phrase for a mean or for a named event's rate, or "" if the sentence must name a class."""
    target = model.target
    if model.is_regression:
        return f"Mean {elide_middle(target.display_name)}"
    event_class = get_event_class(model)
    if event_class is None:
        return ""
    outcome_name = elide_middle(format_outcome_name(target, event_class))
    if outcome_name in _SELF_DESCRIBING_RATES:
        return capitalize_first_letter(outcome_name)
    if is_rate_noun(outcome_name):
        return f"The {outcome_name} rate"
    if not get_flag_name(target) and outcome_name.casefold() != target.display_name.casefold():
        return ""
    return f"The rate of {outcome_name if _NOUN_PATTERN.fullmatch(outcome_name) else quote_text(outcome_name)}"


def _format_target_subject(model: FittedModel) -> str:
    """Return the target's name and its verb, to open a sentence. A code such as `pH` or `y` keeps its case."""
    name = elide_middle(model.target.display_name)
    first_word = name.partition(" ")[0]
    is_word = len(first_word) > 1 and first_word.islower()
    return f"{capitalize_first_letter(name) if is_word else name} is"


def _format_figure(model: FittedModel, node: int) -> str:
    """Return the mean or the percentage that `node` shows."""
    value = get_node_value(model.tree, node, get_event_class(model))
    return format_plain_mean(model.tree, value) if model.is_regression else format_percent(value)
