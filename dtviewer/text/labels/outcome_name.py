"""The word that names a class as an outcome: "churn" for the class "Yes" of the target `Churn`."""

import re

from dtviewer.data.encoding.column import Column
from dtviewer.data.inference.booleans import parse_boolean
from dtviewer.formatting import quote_text
from dtviewer.model.positive_class import find_affirmative_class, is_affirmative_label

# A target whose name ends in one of these words does not say what its class "1" or "yes" means.
_GENERIC_NAME_PATTERN = re.compile(
    r"\b(y|class|classes|target|label|outcome|result|status|state|type|group|category|code|value|var|variable|"
    r"sex|gender|race|choice|decision|diagnosis|condition|yesno|flag|answer|output|dv|level)[ \d]*$",
    re.IGNORECASE,
)
_FLAG_AFFIX_PATTERN = re.compile(r"^is | (flag|flg|ind|indicator|yn|dummy|binary)$", re.IGNORECASE)
_NUMBER_PATTERN = re.compile(r"[-−+]?\d+(\.\d+)?")
_MIN_NAME_LENGTH = 2
# Classes that are the event of interest whatever the other class is called.
_EVENT_PATTERN = re.compile(
    r"bad|dead|died|death|deceased|killed|survived|fail(ed|ure)?|pass(ed)?|success(ful)?|default(ed|er)?|"
    r"churn(ed|er)?|attrited( customer)?|left|exited|cancell?ed|fraud(ulent)?|spam|malignant|sick|ill|diseased?|"
    r"infected|abnormal|anomaly|defect(ive)?|faulty|poisonous|toxic|late|delayed|denied|rejected|approved|accepted|"
    r"admitted|converted|won|win|lost|relapsed?|readmitted|bankrupt|delinquent|charged off|unemployed|impaired|case",
    re.IGNORECASE,
)


def format_outcome_name(target: Column, class_code: int) -> str:
    """Return the words that follow a percentage of class `class_code`, as in "43% churn" or "46% class 2"."""
    label = target.display_labels[class_code]
    if flag_name := get_flag_name(target):
        is_affirmative = class_code == find_affirmative_class(target.display_labels)
        return flag_name if is_affirmative else f"{flag_name} = {label}"
    if _NUMBER_PATTERN.fullmatch(label):
        return f"class\xa0{label}"
    return label if label[:1].isalpha() else quote_text(label)


def quote_outcome(target: Column, class_code: int) -> str:
    """Return the outcome's name in one pair of quotation marks."""
    return quote_text(format_outcome_name(target, class_code).strip("“”"))


def get_flag_name(target: Column) -> str:
    """Return the name of the event that a yes/no `target` records, or "" if its labels or its name do not give one."""
    labels = target.display_labels
    affirmative_class = find_affirmative_class(labels)
    if affirmative_class is None or not is_affirmative_label(labels[affirmative_class]):
        return ""
    # "positive" and "present" name an outcome themselves.
    is_truth_value = parse_boolean(labels[affirmative_class].casefold()) is not None
    other_label = labels[1 - affirmative_class]
    is_other_code = _NUMBER_PATTERN.fullmatch(other_label) and other_label not in ("0", "-1")
    if not is_truth_value or is_other_code:
        return ""
    name = target.display_name
    if not target.display_names.column:
        name = _FLAG_AFFIX_PATTERN.sub("", name)
    if len(name) < _MIN_NAME_LENGTH or not name[0].isalpha() or _GENERIC_NAME_PATTERN.search(name):
        return ""
    has_ordinary_capitals = name[1:].islower() or name.istitle()
    return name.lower() if has_ordinary_capitals and not target.display_names.column else name


def is_event_class(target: Column, class_code: int) -> bool:
    """Return whether the labels of `target` mark `class_code` as an event: "yes" or "bad", but not "A" or "male"."""
    labels = target.display_labels
    if class_code in (find_affirmative_class(target.labels), find_affirmative_class(labels)):
        return True
    if any(_EVENT_PATTERN.fullmatch(label) for label in labels):
        return True
    # The other class negates this one, as "nonspam" or "unemployed" does.
    label = labels[class_code].casefold()
    negations = {prefix + label for prefix in ("non", "un", "in", "not", "no")}
    return any(other_label.casefold() in negations for other_label in labels)
