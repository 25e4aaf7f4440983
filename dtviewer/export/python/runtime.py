"""The definitions that an exported module may need. `bundling` copies those that it does, with what they refer to.

They may use only the standard library, and other such definitions of dtviewer. A missing number is NaN, and a missing
label or condition is None. Dates and durations are numbers of seconds.
"""

import json
import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal  # noqa: F401 (the classes of an exported module may be decimals)
from functools import cache
from typing import Any

from dtviewer.data.encoding.column import format_label
from dtviewer.data.expressions.array_backend import normalize_text
from dtviewer.data.inference.century import DEFAULT_FIRST_YEAR
from dtviewer.data.inference.dates import to_iso_date
from dtviewer.data.inference.durations import parse_duration
from dtviewer.data.inference.missing import DEFAULT_MISSING_MARKERS
from dtviewer.data.inference.numbers import UNIT_SYMBOLS, parse_number
from dtviewer.data.matching import HeaderMatcher, LabelMatcher, NameMatcher, StrictLabelMatcher
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH, WEIGHT_TOLERANCE
from dtviewer.model.tree.surrogates import NEXT_SURROGATE

EPOCH = datetime(1970, 1, 1)


def select_cells(row: Mapping[Any, Any], columns: tuple[str, ...]) -> dict[str, Any]:
    """Return the value in `row` of each of `columns`, or None. A key may differ in letter case and spacing."""
    cells = {column: row[column] for column in columns if column in row}
    if len(cells) < len(columns):
        matcher = get_matcher(HeaderMatcher, columns)
        for key, value in row.items():
            column = matcher.find_name(str(key).removeprefix("\ufeff"))
            if column is not None:
                cells.setdefault(column, value)
    return dict.fromkeys(columns) | cells


@cache
def get_matcher(matcher_class: type[NameMatcher], names: tuple[str, ...]) -> NameMatcher:
    """Return the one matcher of `names`."""
    return matcher_class(names)


def normalize_cell(value: Any, missing_texts: frozenset[str]) -> Any:
    """Return `value` as a built-in type, or None if it is NaN, NaT, pandas' NA or one of `missing_texts`."""
    if isinstance(value, str):
        return None if value.strip() in missing_texts else str(value)
    try:
        if value is None or value != value:
            return None
    except TypeError:  # pandas' NA has no truth value
        return None
    if hasattr(value, "dtype"):  # a numpy scalar
        return value.astype(f"{value.dtype.kind}8[us]").item() if value.dtype.kind in "Mm" else value.item()
    return value


def read_label(value: Any, missing_texts: frozenset[str] = DEFAULT_MISSING_MARKERS) -> str | None:
    """Return the category `value` as text."""
    value = normalize_cell(value, missing_texts)
    return None if value is None else format_label(value)


def read_number(
    value: Any, missing_texts: frozenset[str] = DEFAULT_MISSING_MARKERS, *, decimal_mark: str = "", unit: str = ""
) -> float:
    """Return `value` as a float. Text may have `unit`, and `decimal_mark` decides what text such as 1,250 means."""
    value = normalize_cell(value, missing_texts)
    if not isinstance(value, str):
        return math.nan if value is None else float(value)
    text = value.strip()
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    point_value, comma_value, text_unit = parse_number(text)
    readings = [number for number in (point_value, comma_value) if not math.isnan(number)]
    if not readings or (text_unit not in ("", unit) and text_unit not in UNIT_SYMBOLS):
        raise ValueError(f"{value!r} is not a number.")
    if readings[0] != readings[-1] and "," in text and not decimal_mark:
        raise ValueError(f"{value!r} could be {point_value} or {comma_value}, depending on the decimal mark.")
    return readings[-1] if decimal_mark == "," else readings[0]


def read_date(
    value: Any,
    missing_texts: frozenset[str] = DEFAULT_MISSING_MARKERS,
    *,
    date_order: str = "",
    first_year: int = DEFAULT_FIRST_YEAR,
) -> float:
    """Return the seconds from 1970 to the date `value`, which is in UTC unless it has a time zone.

    For text, `date_order` is "dmy", "mdy" or "ymd", and a two-digit year is in the century from `first_year`.
    """
    value = normalize_cell(value, missing_texts)
    if value is None:
        return math.nan
    if isinstance(value, str):
        value = parse_date(value.strip(), date_order, first_year)
    if not isinstance(value, date):
        raise ValueError(f"{value!r} is not a date.")
    instant = value if isinstance(value, datetime) else datetime.combine(value, time())
    if instant.tzinfo:
        instant = instant.astimezone(UTC).replace(tzinfo=None)
    return count_seconds(instant - EPOCH)


def parse_date(text: str, date_order: str, first_year: int) -> datetime:
    """Return the date in `text`. Without a `date_order`, it must be clear which number is the day."""
    dates = set()
    for order in [date_order] if date_order else ["dmy", "mdy"]:
        try:
            dates.add(datetime.fromisoformat(to_iso_date(text, order, first_year)))
        except ValueError:
            continue
    if len(dates) > 1:
        raise ValueError(f"{text!r} could have the day or the month first.")
    if not dates:
        raise ValueError(f"{text!r} is not a date.")
    return dates.pop()


def read_duration(
    value: Any, missing_texts: frozenset[str] = DEFAULT_MISSING_MARKERS, *, starts_with_minutes: bool = False
) -> float:
    """Return the seconds of the duration or time of day `value`. With `starts_with_minutes`, "1:30" is 90."""
    value = normalize_cell(value, missing_texts)
    if isinstance(value, timedelta):
        return count_seconds(value)
    if isinstance(value, time):
        value = value.replace(tzinfo=None).isoformat()
    if isinstance(value, str):
        seconds = parse_duration(value.strip(), starts_with_minutes=starts_with_minutes)
        if not math.isnan(seconds):
            return round(seconds * 1e6) / 1e6
    return read_number(value, missing_texts)


def count_seconds(duration: timedelta) -> float:
    """Return `duration` in seconds, to the microsecond."""
    return duration // timedelta(microseconds=1) / 1e6


def mask_number(number: float, missing_ranges: Sequence[tuple[float, float]]) -> float:
    """Return `number`, or NaN if it is within one of the inclusive `missing_ranges`."""
    return math.nan if any(low <= number <= high for low, high in missing_ranges) else number


def match_label(text: str | None, labels: tuple[str, ...]) -> str | None:
    """Return the one of `labels` that `text` is a spelling of, or `text` itself if it is an unseen value."""
    index = None if text is None else get_matcher(LabelMatcher, labels).find_index(text)
    return text if index is None else labels[index]


def match_exact_label(text: str | None, labels: tuple[str, ...]) -> str | None:
    """Return the one of `labels` that `text` is, or `text` itself. Another spelling is an unseen value."""
    index = None if text is None else get_matcher(StrictLabelMatcher, labels).find_index(text)
    return text if index is None else labels[index]


def recode_label(text: str | None, new_labels: Mapping[str, str | None]) -> str | None:
    """Return the new label of `text`, or `text` itself if `new_labels` has none."""
    label = match_label(text, tuple(new_labels))
    return None if label is None else new_labels.get(label, label)


def decode_label(text: str | None, labels_by_code: Mapping[str, str | None]) -> str | None:
    """Return the label of the code `text`, or `text` itself if it is no code."""
    code = None if text is None else get_matcher(NameMatcher, tuple(labels_by_code)).find_name(text)
    return text if code is None else labels_by_code[code]


def select_bin(number: float, thresholds: Sequence[float], labels: Sequence[str]) -> str | None:
    """Return the label of the bin of `number`. A number equal to a threshold is in the lower bin."""
    return None if math.isnan(number) else labels[bisect_left(thresholds, number)]


def is_missing(value: Any) -> bool:
    """Return whether `value` is None or NaN."""
    return value is None or value != value


def keep_finite(number: float) -> float:
    """Return `number`, or NaN if it is infinite."""
    return number if math.isfinite(number) else math.nan


def divide_numbers(dividend: float, divisor: float) -> float:
    """Return the quotient, or NaN if `divisor` is zero."""
    return dividend / divisor if divisor else math.nan


def round_down(number: float) -> float:
    """Return the floor of `number` as a float."""
    return float(math.floor(number)) if math.isfinite(number) else number


def compute_power(base: float, exponent: float) -> float:
    """Return the power, or NaN if it overflows or an operand is missing."""
    if math.isnan(base) or math.isnan(exponent):
        return math.nan
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return math.nan


def compare_values(left: Any, symbol: str, right: Any) -> bool | None:
    """Return the condition `left symbol right`."""
    if is_missing(left) or is_missing(right):
        return None
    if left == right:
        return symbol in ("<=", "==", ">=")
    return symbol in (("<", "<=", "!=") if left < right else (">", ">=", "!="))


def combine_conditions(keyword: str, *conditions: bool | None) -> bool | None:
    """Return `conditions` joined by "and" or "or". It is missing only if the missing ones could change it."""
    deciding_value = keyword == "or"
    if deciding_value in conditions:
        return deciding_value
    return None if None in conditions else not deciding_value


def select_value(condition: Any, if_true: Any, if_false: Any, if_missing: Any = None) -> Any:
    """Return one of the values, according to `condition`."""
    if condition is None:
        return if_missing
    return if_true if condition else if_false


def convert_to_number(value: Any) -> float:
    """Return a condition as 1 or 0, or the finite number that a label spells, or else NaN."""
    try:
        return math.nan if value is None or "_" in str(value) else keep_finite(float(value))
    except ValueError:
        return math.nan


def get_date_part(seconds: float, part: str) -> float:
    """Return the year, month or day of the date that is `seconds` after 1970."""
    if math.isnan(seconds):
        return math.nan
    return float(getattr(EPOCH + timedelta(seconds=math.floor(seconds)), part))


def is_among_labels(text: str | None, selected_labels: Sequence[str], labels: tuple[str, ...]) -> bool | None:
    """Return the condition that, of all `labels`, `text` is a spelling of one of `selected_labels`."""
    return None if text is None else match_label(text, labels) in selected_labels


def get_text_key(text: str | None) -> str | None:
    """Return `text` in lower case, with single spaces."""
    return None if text is None else normalize_text(text)


def search_text(text: str | None, fragment: str, position: str) -> bool | None:
    """Return the condition that `text` has `fragment` at `position`, which is "start", "end" or "anywhere"."""
    key = get_text_key(text)
    if key is None:
        return None
    if position == "anywhere":
        return fragment in key
    return key.startswith(fragment) if position == "start" else key.endswith(fragment)


def encode_label(text: str | None, labels: tuple[str, ...]) -> float:
    """Return the index of `text` in `labels`, -1 if it is not among them, or NaN if it is missing."""
    return math.nan if text is None else get_matcher(LabelMatcher, labels).exact_indices.get(text, -1)


def load_trees(text: str) -> list[list[list[str]]]:
    """Return the groups of trees in `text`. A line is a node, a blank line ends a tree, and "---" ends a group."""
    return [[block.split() for block in group.split("\n\n") if block.strip()] for group in text.split("---")]


@cache
def parse_node(line: str) -> Any:
    """Return the node in the JSON `line`. Parsing only the nodes that rows reach lets a large model load quickly."""
    return json.loads(line)


def find_outputs(tree: Sequence[str], values: Sequence[float]) -> Iterator[tuple[Any, float]]:
    """Yield the output of each node of `tree` where the row with `values` stops, and the row's fraction there.

    A leaf is [output]. A split is [output, first child, tests, missing branch], followed by the fraction of a row that
    each child gets if C4.5 divides it. A branch is an offset from the first child, or one of the constants.
    """
    stack = [(0, 1.0)]
    while stack:
        index, fraction = stack.pop()
        output, *split = parse_node(tree[index])
        if not split:
            yield output, fraction
            continue
        first_child, tests, missing_branch, *child_fractions = split
        branch = select_branch(tests, values, missing_branch)
        if branch == NO_BRANCH:
            yield output, fraction
        elif branch == ALL_BRANCHES:
            for child, child_fraction in enumerate(child_fractions, first_child):
                stack.append((child, fraction * child_fraction))
        else:
            stack.append((first_child + branch, fraction))


def select_branch(tests: Sequence[Any], values: Sequence[float], missing_branch: int) -> int:
    """Return the branch that the first deciding test gives `values`, or else `missing_branch`.

    A test is [index in `values`, "<=", thresholds, branches] or [index, "in", groups of codes, branches]. Its last
    branch is for the values above every threshold, or in no group.
    """
    for index, operator, operands, branches in tests:
        value = values[index]
        if math.isnan(value):
            continue
        if operator == "<=":
            branch: int = branches[bisect_left(operands, value)]
        else:
            branch = branches[next((position for position, codes in enumerate(operands) if value in codes), -1)]
        if branch != NEXT_SURROGATE:
            return branch
    return missing_branch


def sum_trees(trees: Sequence[Any], values: Sequence[float], initial_score: float = 0.0) -> float:
    """Return `initial_score` plus the outputs of `trees`, which are numbers."""
    return initial_score + sum(output * fraction for tree in trees for output, fraction in find_outputs(tree, values))


def classify_row(
    tree: Sequence[Any], values: Sequence[float], costs: Sequence[float], threshold: tuple[int, float] | None = None
) -> tuple[int, list[float]]:
    """Return the class index and the probabilities that `tree` gives `values`. See `select_class` for the rest.

    The output of a node is [class index, pairs of a class index and its probability].
    """
    outputs = list(find_outputs(tree, values))
    probabilities = [0.0] * len(costs)
    for (_, class_probabilities), fraction in outputs:
        for class_index, probability in class_probabilities:
            probabilities[class_index] += fraction * probability
    if len(outputs) > 1:
        return select_class(probabilities, costs, threshold), probabilities
    (node_class, _), _ = outputs[0]
    return node_class, probabilities


def average_probabilities(trees: Sequence[Any], values: Sequence[float], costs: Sequence[float]) -> list[float]:
    """Return the mean of the class probabilities of `trees`."""
    tree_probabilities = [classify_row(tree, values, costs)[1] for tree in trees]
    return [sum(probabilities) / len(trees) for probabilities in zip(*tree_probabilities, strict=True)]


def count_votes(trees: Sequence[Any], values: Sequence[float], costs: Sequence[float]) -> list[float]:
    """Return the fraction of `trees` that predict each class."""
    votes = [classify_row(tree, values, costs)[0] for tree in trees]
    return [votes.count(class_index) / len(trees) for class_index in range(len(costs))]


def compute_softmax(scores: Sequence[float]) -> list[float]:
    """Return the probabilities whose logarithms differ as `scores` do."""
    max_score = max(scores)
    weights = [math.exp(score - max_score) for score in scores]
    total_weight = sum(weights)
    return [weight / total_weight for weight in weights]


def select_class(
    probabilities: Sequence[float], costs: Sequence[float], threshold: tuple[int, float] | None = None
) -> int:
    """Return the index of the class with the greatest probability times cost. The first wins a tie.

    `threshold` is a class index and a probability. That class is selected only, and always, from that probability.
    """
    weights = {index: probability * costs[index] for index, probability in enumerate(probabilities)}
    if threshold:
        positive_index, min_probability = threshold
        if probabilities[positive_index] >= min_probability:
            return positive_index
        del weights[positive_index]
    min_weight = max(weights.values()) - WEIGHT_TOLERANCE
    return next(index for index, weight in weights.items() if weight >= min_weight)
