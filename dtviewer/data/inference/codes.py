"""Detecting numeric columns whose values are codes, such as postcodes, and not quantities."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.inference.convert import to_float_array
from dtviewer.data.inference.identifiers import tokenize_name
from dtviewer.data.inference.numbers import are_integers

# A name that ends in one of these denotes a code.
_CODE_WORDS = frozenset({"code", "codes", "areacode", "productcode", "barcode", "sku", "fips", "geoid", "naics"})
# These do so only for values of three digits or more, as "ZIP" is also a score and "postal" a count.
_POSTCODE_WORDS = frozenset({"zip", "zipcode", "zcta", "postcode", "postalcode", "postal", "pincode", "plz"})
_POSTCODE_WORDS |= {"postleitzahl", "postnummer", "postnr", "postinumero", "cep", "npa", "邮编", "郵便番号", "우편번호"}
_POSTCODE_WORDS |= {"codepostal", "codigopostal", "codpostal", "postakodu", "kodepos", "irányítószám", "postnumber"}
# These have other meanings, such as a limit or chest pain, so the values must have this many digits.
_DIGIT_COUNTS_BY_ABBREVIATION = {"cap": 5, "cp": 5, "psc": 5, "psč": 5, "pin": 6, "индекс": 6}
# These may accompany a postcode's name, as in "cap_residenza" or "billing CP".
_ADDRESS_WORDS = frozenset({"customer", "client", "cliente", "home", "billing", "shipping", "address", "store", "di"})
_ADDRESS_WORDS |= {"residenza", "domicilio", "comune", "sede", "commune", "ville", "destino", "origen", "почтовый"}
_LEADING_CODE_WORDS = frozenset({"code", "codigo", "código", "codice", "kod", "fips", "plz"})
# These make it a quantity, as in "lines of code", "income by zip" or "code size".
_QUANTITY_WORDS = frozenset({"of", "per", "by", "in", "n", "num", "count", "total", "mean", "avg", "median"})
_QUANTITY_WORDS |= {"size", "length", "lines", "churn", "coverage", "quality", "reviews", "changes", "age", "score"}
_MIN_POSTCODE = 100
_ROUND_AMOUNT = 500
_MAX_ROUND_FRACTION = 0.5  # of multiples of `_ROUND_AMOUNT`
_MIN_FULL_WIDTH_FRACTION = 0.7  # the other postcodes have lost their leading zeros


def is_code_column(series: pd.Series) -> bool:
    """Return whether the numeric `series` is named as a code, and holds integers."""
    if series.dtype.kind not in "iuf":
        return False
    words = tokenize_name(series.name)
    if not words or not _QUANTITY_WORDS.isdisjoint(words):
        return False
    is_named_code = words[-1] in _CODE_WORDS or words[0] in _LEADING_CODE_WORDS
    unqualified_name = "".join(word for word in words if word not in _ADDRESS_WORDS)
    is_named_postcode = words[-1] in _POSTCODE_WORDS or unqualified_name in _POSTCODE_WORDS
    digit_count = _DIGIT_COUNTS_BY_ABBREVIATION.get(unqualified_name)
    if not (is_named_code or is_named_postcode or digit_count):
        return False
    numbers = to_float_array(series)
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or not are_integers(numbers):
        return False
    if digit_count:
        return _have_postcode_shape(numbers, digit_count)
    return is_named_code or bool(numbers.max() >= _MIN_POSTCODE)


def _have_postcode_shape(numbers: NDArray[np.float64], digit_count: int) -> bool:
    """Return whether the integers `numbers` mostly have `digit_count` digits, never more, and are not round amounts."""
    if numbers.min() < 0 or numbers.max() >= 10**digit_count:
        return False
    full_width_fraction = np.mean(numbers >= 10 ** (digit_count - 1))
    round_fraction = np.mean(numbers % _ROUND_AMOUNT == 0)
    return bool(full_width_fraction >= _MIN_FULL_WIDTH_FRACTION and round_fraction <= _MAX_ROUND_FRACTION)
