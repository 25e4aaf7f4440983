"""Numbers in positional notation, for cells and captions."""

import re
from decimal import Decimal

_EXPONENT_FORM = re.compile(r"\d+(?:\.\d+)?e([+-]\d+)")
_MAX_EXPANDED_EXPONENT = 30  # no file writes more zeros than this in full


def expand_exponent(number_text: str) -> str:
    """Return `number_text` with any exponent written out, so that "1e-05" becomes "0.00001"."""
    match = _EXPONENT_FORM.search(number_text)
    if match is None or abs(int(match[1])) > _MAX_EXPANDED_EXPONENT:
        return number_text
    return number_text.replace(match[0], f"{Decimal(match[0]):f}")
