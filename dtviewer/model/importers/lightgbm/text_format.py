"""Splitting LightGBM's text format into its header, trees, parameters and pandas categories."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.importers.limits import DamagedModelError, check_limit, check_model_size

_TREE_START = "\nTree="
_CATEGORIES_KEY = "pandas_categorical:"
_MAX_SECTION_LINES = 100
_MAX_PARAMETER_CHARACTERS = 1_000_000
_MAX_INTEGER = 2**32


class Section:
    """Lines of the form `key=value`: the header, or one tree."""

    def __init__(self, text: str) -> None:
        check_limit(text.count("\n"), _MAX_SECTION_LINES, "lines in one section")
        self._fields = {key: value for key, _, value in (line.partition("=") for line in text.split("\n"))}

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def get_text(self, key: str) -> str:
        """Return the value of `key`. Raise `Error` if there is none."""
        if key not in self._fields:
            raise DamagedModelError(f"the field {key} is missing")
        return self._fields[key]

    def get_words(self, key: str, count: int) -> list[str]:
        """Return the words of `key`. Raise `Error` unless there are `count`."""
        text = self.get_text(key).strip(" ")
        word_count = text.count(" ") + 1 if text else 0
        if word_count != count:
            raise DamagedModelError(f"the field {key} has {word_count:,} values in place of {count:,}")
        return text.split(" ") if text else []

    def get_floats(self, key: str, count: int) -> Floats:
        """Return the `count` numbers of `key`."""
        try:
            return np.array(self.get_words(key, count), np.float64)
        except ValueError:
            raise DamagedModelError(f"the field {key} has a value that is not a number") from None

    def get_integers(self, key: str, count: int) -> Ints:
        """Return the `count` integers of `key`."""
        numbers = self.get_floats(key, count)
        if not ((np.abs(numbers) < _MAX_INTEGER) & (numbers == np.trunc(numbers))).all():
            raise DamagedModelError(f"the field {key} has a value that is not a 32-bit integer")
        return numbers.astype(np.int64)

    def get_count(self, key: str, minimum: int) -> int:
        """Return the one integer of `key`. Raise `Error` if it is below `minimum`."""
        count = int(self.get_integers(key, 1)[0])
        if count < minimum:
            raise DamagedModelError(f"the field {key} is {count}")
        return count


@dataclass(frozen=True, kw_only=True)
class ModelText:
    """The parts of a model's text."""

    header: Section
    trees: list[Section]
    parameters: dict[str, str]  # of training; none changes a prediction
    category_lists: list[list[Any]]  # of the training frame's categorical columns, in order, without their names

    def get_parameter(self, name: str) -> float:
        """Return the numeric parameter `name`, or NaN if there is none."""
        return parse_number(self.parameters.get(name, ""))


def parse_number(text: str) -> float:
    """Return the number in `text`, or NaN if there is none."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def parse_model_text(text: str) -> ModelText:
    """Return the parts of `text`. Raise `Error` if it is truncated or has too many trees."""
    body, end_marker, footer = text.replace("\r\n", "\n").partition("\nend of trees")
    # A file that stops before one of these lines may have lost the names of its categories.
    last_line = footer.rstrip().rpartition("\n")[2]
    if not end_marker or not (last_line == "end of parameters" or last_line.startswith(_CATEGORIES_KEY)):
        raise DamagedModelError("its text is truncated")
    check_model_size(tree_count=body.count(_TREE_START))
    header_text, *tree_texts = body.split(_TREE_START)
    parameter_text = footer.partition("\nparameters:\n")[2][:_MAX_PARAMETER_CHARACTERS]
    parameters = re.findall(r"^\[(\w+): (.*)\]$", parameter_text, re.MULTILINE)
    return ModelText(
        header=Section(header_text),
        trees=[Section(tree_text) for tree_text in tree_texts],
        parameters=dict(parameters),
        category_lists=_parse_category_lists(last_line),
    )


def _parse_category_lists(last_line: str) -> list[list[Any]]:
    if not last_line.startswith(_CATEGORIES_KEY):  # only the Python package writes it
        return []
    error = DamagedModelError("pandas_categorical is not a list of lists of categories")
    try:
        category_lists = json.loads(last_line.removeprefix(_CATEGORIES_KEY))
    except (ValueError, RecursionError):
        raise error from None
    if category_lists is None:
        return []
    if not isinstance(category_lists, list):
        raise error
    check_model_size(input_count=len(category_lists))
    for categories in category_lists:
        if not isinstance(categories, list) or not set(map(type, categories)) <= {str, int, float, bool}:
            raise error
    return category_lists
