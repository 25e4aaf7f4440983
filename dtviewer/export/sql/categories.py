"""Predicates on a categorical column, which match values to labels as `LabelMatcher` does."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import UNSEEN_CODE, Column
from dtviewer.data.inference.booleans import BOOLEAN_SPELLINGS
from dtviewer.export.sql import spellings
from dtviewer.export.sql.cautions import Hazard
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.syntax import join_membership, join_tests, round_to_single

# From here on, engines print a single-precision integer with an exponent.
_MIN_EXPONENT_INTEGER = 1_000_000
_BITS_BY_WORD = {"true": 1, "false": 0}


class _Literals(NamedTuple):
    """The rendered literals that select one category, by the form of the column that they are compared with."""

    exact: Sequence[str] = ()
    keys: Sequence[str] = ()  # without letter case and outer whitespace
    decimals: Sequence[str] = ()  # without trailing zeros


class TextCategories:
    """Compares the column's text, so that it may be of any type: text, ENUM, BOOLEAN, BIT or numeric."""

    def __init__(self, column: Column, reference: str, file_spellings: Iterable[str], dialect: SqlDialect) -> None:
        self._column = column
        self._dialect = dialect
        self._literals: dict[int, _Literals] = {}
        self._file_spellings: dict[float, list[str]] = defaultdict(list)
        for spelling in file_spellings:
            self._file_spellings[column.find_code(spelling)].append(spelling)
        # The factor leaves room for padding around the longest label.
        self._text = dialect.cast_to_text(reference, 2 * max(map(len, column.labels), default=0))

    def render_predicates(self, codes: Sequence[int]) -> list[str]:
        """Return predicates of which one holds for the categories `codes`, and none for any other value."""
        exact: list[str] = []
        keys: list[str] = []
        decimals: list[str] = []
        for code in codes:
            literals = self._get_literals(code)
            exact.extend(literals.exact)
            keys.extend(literals.keys)
            decimals.extend(literals.decimals)
        predicates = []
        if exact:
            predicates.append(join_membership(self._exact_operand, exact))
        if keys:
            predicates.append(join_membership(self._key_operand, keys))
        if decimals:
            predicates.append(join_membership(self._decimal_operand, decimals))
        return predicates

    def render_lookups(self, codes: Sequence[int]) -> list[str]:
        """Return expressions of which one is the value's code if that is among `codes`. The others are NULL."""
        # The literal for a BIT is valid only in a list.
        boolean_tests = {code: self.render_predicates([code]) for code in codes if self._find_bit(code) is not None}
        lookups = [join_tests(boolean_tests)] if boolean_tests else []
        literals = {code: self._get_literals(code) for code in codes if code not in boolean_tests}
        exact = {code: forms.exact for code, forms in literals.items()}
        keys = {code: forms.keys for code, forms in literals.items()}
        decimals = {code: forms.decimals for code, forms in literals.items()}
        if any(exact.values()):
            lookups.append(self._dialect.render_code_lookup(self._exact_operand, exact))
        if any(keys.values()):
            lookups.append(self._dialect.render_code_lookup(self._key_operand, keys))
        if any(decimals.values()):
            lookups.append(self._dialect.render_code_lookup(self._decimal_operand, decimals))
        return lookups

    def find_hazards(self) -> set[Hazard]:
        """Return the ways in which the column's type or collation could still change a match."""
        labels = self._column.labels
        dialect = self._dialect
        hazards = set()
        has_times = any(isinstance(value, datetime | timedelta) for value in self._column.original_values or ())
        if has_times or (all(map(spellings.is_number, labels)) and not self._has_numeric_labels):
            hazards.add(Hazard.NEEDS_TEXT)
        if not dialect.can_override_collation and _has_duplicates(map(spellings.remove_case_and_accents, labels)):
            hazards.add(Hazard.COLLATION)
        if dialect.ignores_trailing_spaces and _has_duplicates(label.rstrip(" ") for label in labels):
            hazards.add(Hazard.TRAILING_SPACES)
        letter_counts = (len(spellings.list_non_ascii_letters(label)) for label in labels)
        if dialect.may_lower_only_ascii and max(letter_counts, default=0) > spellings.MAX_ENUMERATED_LETTERS:
            hazards.add(Hazard.ASCII_LOWERCASE)
        return hazards

    @cached_property
    def _exact_operand(self) -> str:
        """The column as text that equals only identical strings."""
        return self._dialect.make_comparison_exact(self._text)

    @cached_property
    def _key_operand(self) -> str:
        """The column without letter case and outer whitespace."""
        dialect = self._dialect
        all_labels = "".join(self._column.labels)
        operand = dialect.normalize_whitespace(self._text)
        # Where it is not needed, the replacement would only break a database with a single-byte encoding.
        if "i" in all_labels.casefold() and (dialect.lowers_all_unicode or not all_labels.isascii()):
            capital = dialect.render_string(spellings.DOTTED_CAPITAL_I)
            small = dialect.render_string(spellings.DOTTED_CAPITAL_I.lower())
            operand = f"REPLACE({operand}, {capital}, {small})"
        letters = set(spellings.list_non_ascii_letters(all_labels + all_labels.upper()))
        letters.discard(spellings.DOTTED_CAPITAL_I)
        sorted_capitals = sorted(letter for letter in letters if letter.lower() != letter)
        uppercase_letters = "".join(sorted_capitals)
        return dialect.convert_to_lowercase(operand, uppercase_letters)

    @cached_property
    def _decimal_operand(self) -> str:
        """The column without the zeros that a NUMERIC type pads it with."""
        return self._dialect.strip_trailing_zeros(self._text)

    @cached_property
    def _has_numeric_labels(self) -> bool:
        """Whether a numeric column could hold the labels and keep them distinct."""
        labels = self._column.labels
        if not all(map(spellings.survives_numeric_column, labels)):
            return False
        return not _has_duplicates(map(spellings.strip_decimal_zeros, labels))

    def _get_literals(self, code: int) -> _Literals:
        if code not in self._literals:
            self._literals[code] = self._render_literals(code)
        return self._literals[code]

    def _render_literals(self, code: int) -> _Literals:
        """Return the literals that select the category `code`."""
        column = self._column
        dialect = self._dialect
        label = column.labels[code]
        if column.find_code(f" {label} ") != code:
            # The model is imported, or another label differs only in case or spacing, so `predict` compares exactly.
            texts = [text for text in dict.fromkeys([label, label.strip()]) if column.find_code(text) == code]
            return _Literals(exact=list(map(dialect.render_string, texts)))
        known_spellings = list(dict.fromkeys([label, *self._file_spellings[code]]))
        exact = [spelling for spelling in known_spellings if not spellings.has_predictable_key(spelling)]
        keys = self._list_keys(code, known_spellings)
        bit = self._find_bit(code)
        decimals = []
        if bit is not None or self._has_numeric_labels:
            number_text = label if bit is None else str(bit)
            decimal = spellings.strip_decimal_zeros(number_text)
            decimals.append(dialect.render_string(decimal))
            keys.append(decimal.removesuffix("."))
        key_literals = [dialect.render_string(key) for key in dict.fromkeys(keys)]
        if bit is not None:
            key_literals = dialect.add_bit_literal(key_literals, bit)
        return _Literals([dialect.render_string(spelling) for spelling in exact], key_literals, decimals)

    def _list_keys(self, code: int, known_spellings: Sequence[str]) -> list[str]:
        """Return the normalized texts that `predict` matches to the category `code`."""
        column = self._column
        label = column.labels[code]
        candidates = [*spellings.list_variants(label), *known_spellings]
        if label.removeprefix("-").isdigit():
            candidates.append(f"{label}.0")
        for truth_value, index in column.matcher.boolean_indices.items():
            if index == code:
                candidates.extend(BOOLEAN_SPELLINGS[truth_value])
        keys = spellings.list_keys(candidates, may_lower_only_ascii=self._dialect.may_lower_only_ascii)
        return [key for key in keys if column.find_code(key) == code]

    def _find_bit(self, code: int) -> int | None:
        """Return the 0 or 1 that an engine without booleans stores for the category `code`, if it is a boolean."""
        column = self._column
        for truth_value, index in column.matcher.boolean_indices.items():
            if index == code:
                return int(truth_value)
        bit = _BITS_BY_WORD.get(column.labels[code].lower())
        if bit is not None and column.find_code(str(bit)) == UNSEEN_CODE:
            return bit
        return None


class NumberCategories:
    """Compares the column's numbers, for categories that engines print in different ways."""

    def __init__(self, column: Column, reference: str, dialect: SqlDialect) -> None:
        self._dialect = dialect
        self._operand = dialect.cast_to_number(reference)
        self._values = list(column.original_values or ())
        self._singles = [round_to_single(float(value)) for value in self._values]
        self._needs_double = _has_duplicates(self._singles)

    def render_predicates(self, codes: Sequence[int]) -> list[str]:
        """Return a predicate that holds for the categories `codes`, in double or single precision."""
        literals = [literal for code in codes for literal in self._render_literals(code)]
        return [join_membership(self._operand, literals)]

    def render_lookups(self, codes: Sequence[int]) -> list[str]:
        """Return an expression for the value's code if that is among `codes`, and otherwise NULL."""
        return [self._dialect.render_code_lookup(self._operand, {code: self._render_literals(code) for code in codes})]

    def _render_literals(self, code: int) -> list[str]:
        value = self._values[code]
        single = self._singles[code]
        if isinstance(value, int | np.integer):
            return [str(value)]
        literals = [self._dialect.render_number(float(value))]
        if single != value and math.isfinite(single) and not single.is_integer() and not self._needs_double:
            literals.append(self._dialect.render_double(single))
        return literals

    def find_hazards(self) -> set[Hazard]:
        """Return the ways in which the column's type could still change a match."""
        pairs = zip(self._values, self._singles, strict=True)
        becomes_other_integer = any(single != value and single.is_integer() for value, single in pairs)
        return {Hazard.NEEDS_DOUBLE} if self._needs_double or becomes_other_integer else set()


class ExactCategories:
    """Compares an `operand` that the query itself computes with `literals`, one for each category."""

    def __init__(self, operand: str, literals: Sequence[str], dialect: SqlDialect) -> None:
        self._dialect = dialect
        self._operand = operand
        self._literals = literals

    def render_predicates(self, codes: Sequence[int]) -> list[str]:
        """Return a predicate that holds for the categories `codes`."""
        return [join_membership(self._operand, [self._literals[code] for code in codes])]

    def render_lookups(self, codes: Sequence[int]) -> list[str]:
        """Return an expression for the value's code if that is among `codes`, and otherwise NULL."""
        return [self._dialect.render_code_lookup(self._operand, {code: [self._literals[code]] for code in codes})]

    def find_hazards(self) -> set[Hazard]:
        """Return no hazards, as the operand's type is known."""
        return set()


def is_number_value(value: object) -> bool:
    """Return whether `value` is an integer or a float, and not a boolean."""
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def needs_numeric_comparison(column: Column) -> bool:
    """Return whether the categories of `column` are numbers, not all of which every engine prints alike."""
    values = column.original_values or ()
    if not all(map(is_number_value, values)):
        return False
    for value in values:
        is_plain_integer = float(value).is_integer() and abs(value) < _MIN_EXPONENT_INTEGER
        if not is_plain_integer:
            return True
    return False


def _has_duplicates(values: Iterable[object]) -> bool:
    """Return whether any two of `values` are equal."""
    value_list = list(values)
    return len(set(value_list)) < len(value_list)
