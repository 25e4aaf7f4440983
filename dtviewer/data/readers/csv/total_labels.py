"""Finding the cells that may label a row of totals, such as “East Total” or “Zwischensumme”."""

import re
from typing import NamedTuple

import numpy as np

from dtviewer.data.cells import Cells, Mask

# These never name a category.
_EXPLICIT_WORDS = (
    r"sub[- ]?tota(?:ls?|le|al)|grand[- ]totals?|sous[- ]total|total g[eé]n[eé]ral|total geral"
    r"|totale (?:complessivo|generale)|ara toplam|genel toplam"
    r"|zwischensumme|gesamtsumme|gesamtergebnis|teilergebnis|eindtotaal|delsumma|общий итог|промежуточный итог"
)
_SUM_WORDS = (
    r"total[seit]?|totales|totaal|sum|summe|summa|suma|soma|somme|gesamt|insgesamt|ergebnis"
    r"|razem|ogółem|celkem|összesen|yhteensä|toplam|jumlah|σύνολο|итого?|всего|всього|разом"
)
_STATISTIC_WORDS = r"average|mean|count|mittelwert|moyenne|promedio"
# These scripts have no spaces between words.
_EXPLICIT_IDEOGRAPHS = "小計|小计|総計|總計|总计|소계|총계"
_SUM_IDEOGRAPHS = "合計|合计|集計|汇总|합계|요약"
_EXPLICIT_LABEL = re.compile(rf"\b(?:{_EXPLICIT_WORDS})\b|{_EXPLICIT_IDEOGRAPHS}")
_SUM_LABEL = re.compile(rf"\b(?:{_SUM_WORDS})\b|{_SUM_IDEOGRAPHS}")
_STATISTIC_LABEL = re.compile(rf"\b(?:{_STATISTIC_WORDS})\b")
_ANY_LABEL = re.compile("|".join(pattern.pattern for pattern in (_EXPLICIT_LABEL, _SUM_LABEL, _STATISTIC_LABEL)))
_PREPOSITION = re.compile(r"^(?:for|of|für|de|pour|по) ")
_PUNCTUATION = " :-–—,()*"
_MAX_LABEL_LENGTH = 60
_SAMPLE_VALUE_COUNT = 3000
_MIN_LABELLED_GROUPS = 2


class TotalLabels(NamedTuple):
    """Masks of rows, each with shape (row_count,), by how their label suggests a total."""

    possible: Mask  # it has a word for a sum, as “Total loss” does too
    bare: Mask  # it is nothing but such a word
    certain: Mask  # it is like “Subtotal”, or most groups have a label like “East Total”


def find_total_labels(cells: Cells) -> TotalLabels | None:
    """Return which rows of `cells` have a label that suggests a total, or None if none has."""
    stride = len(cells.values) // _SAMPLE_VALUE_COUNT + 1
    sample = cells.values[::stride]
    if stride > 1:  # among many names, a label that is missed by the sample is the commonest value, or is at an end
        extra_codes = (cells.value_counts.argmax(), cells.codes[0], cells.codes[-1])
        sample.extend(cells.values[code] for code in extra_codes)
    short_values = [value for value in sample if len(value) <= _MAX_LABEL_LENGTH]
    if not _ANY_LABEL.search("\n".join(short_values).lower()):
        return None
    keys = [value.lower().strip(_PUNCTUATION) for value in cells.values]
    label_codes = [code for code, key in enumerate(keys) if len(key) <= _MAX_LABEL_LENGTH and _ANY_LABEL.search(key)]
    group_keys = set(keys).difference((keys[code] for code in label_codes), [""])
    is_possible = np.zeros(len(keys), bool)
    is_bare = np.zeros(len(keys), bool)
    is_certain = np.zeros(len(keys), bool)
    groups_by_code = {}
    for code in label_codes:
        key = keys[code]
        group = _PREPOSITION.sub("", _ANY_LABEL.sub("", key).strip(_PUNCTUATION))
        is_explicit = _EXPLICIT_LABEL.search(key) is not None
        is_possible[code] = is_explicit or _SUM_LABEL.search(key) is not None
        is_bare[code] = is_possible[code] and not group
        is_certain[code] = is_explicit and (not group or group in group_keys)
        if group in group_keys:
            groups_by_code[code] = group
    # One product may be called “Colgate Total”, but most will not have such a twin.
    labelled_group_count = len(set(groups_by_code.values()))
    if labelled_group_count >= max(_MIN_LABELLED_GROUPS, len(group_keys) / 2):
        is_certain[list(groups_by_code)] = True
    is_possible |= is_certain
    if not is_possible.any():
        return None
    return TotalLabels(is_possible[cells.codes], is_bare[cells.codes], is_certain[cells.codes])
