"""Whether letter case distinguishes the values of a column, as in the genotypes AA, Aa and aa."""

import re
from collections.abc import Collection, Sequence
from string import ascii_lowercase

_MAX_CODE_LETTERS = 4
# Short words, abbreviations and units whose letter case varies only by accident.
_KNOWN_WORD_LISTS = (
    "y n m f yes no true none null na nan ok ko on off oui non ja nein nee si sí sim não да нет",
    "male man men boy girl low mid med high good bad pass fail",
    "phd bsc msc beng meng mba ios ipad ipod imac ebay wifi",
    "ph ml dl kw kwh khz ghz mmhg",
)
_KNOWN_WORDS = frozenset(" ".join(_KNOWN_WORD_LISTS).split())
_SEPARATOR = r"[ /|;:_-]?"
# Each locus is one letter written twice: Tt, A/a, AaBb, A1a1.
_PAIRED_ALLELES = rf"(?:([a-z])\d?{_SEPARATOR}\1\d?{_SEPARATOR})+"
# Superscripts are typed with a caret: X^A X^a, X^a Y.
_SUPERSCRIPT_ALLELES = rf"(?:[a-z]\^[a-z]{_SEPARATOR})+[a-z]?"
_ALLELE_CODE = re.compile(f"{_PAIRED_ALLELES}|{_SUPERSCRIPT_ALLELES}", re.IGNORECASE)
# Caps Lock left on (rED), or Shift released late (REd).
_SHIFT_KEY_ERROR = re.compile(r"[a-z][A-Z]{2,}|[A-Z]{2}[a-z]+")


def is_letter_code(spelling: str) -> bool:
    """Return whether `spelling` is an allele code or a short code, and not a known word."""
    letters = _extract_letters(spelling)
    if not letters or letters.casefold() in _KNOWN_WORDS:
        return False
    return len(letters) <= _MAX_CODE_LETTERS or _is_allele_code(spelling)


def is_case_significant(variant_groups: Sequence[Collection[str]], values: Sequence[str]) -> bool:
    """Return whether letter case distinguishes codes in a column.

    Each of `variant_groups` holds two or more spellings of one code that differ only in letter case.
    `values` are the column's distinct values. Row counts are not used, so a rare genotype is not merged.
    """
    variants = [spelling for group in variant_groups for spelling in group]
    if any(map(_has_irregular_case, variants)):
        return True
    if any(map(_is_allele_code, variants)) and any(map(_is_heterozygous, values)):
        return True
    would_become_constant = len(variant_groups) == 1 and _count_caseless_values(values) == 1
    return would_become_constant and _is_symbol(variants[0])


def _extract_letters(spelling: str) -> str:
    """Return the letters of `spelling`, without its digits, spaces and punctuation."""
    return "".join(filter(str.isalpha, spelling))


def _count_caseless_values(values: Sequence[str]) -> int:
    """Return the number of distinct non-empty `values`, ignoring letter case."""
    return len({value.casefold() for value in values if value})


def _is_allele_code(spelling: str) -> bool:
    """Return whether `spelling` is a genotype, such as AaBb or X^a Y."""
    return _ALLELE_CODE.fullmatch(spelling) is not None


def _is_heterozygous(spelling: str) -> bool:
    """Return whether `spelling` is an allele code with both capital and small letters."""
    return _is_allele_code(spelling) and not spelling.islower() and not spelling.isupper()


def _has_irregular_case(spelling: str) -> bool:
    """Return whether a word in `spelling` has a letter case that typing habits do not explain, as mW does."""
    for word in re.findall(r"[^\W\d_]+", spelling):
        has_both_cases = word != word.lower() and word != word.upper()
        if has_both_cases and not word.istitle() and not _SHIFT_KEY_ERROR.fullmatch(word):
            return True
    return False


def _is_symbol(spelling: str) -> bool:
    """Return whether `spelling` is one letter, an allele code or consecutive letters (AB), unlike NY."""
    letters = _extract_letters(spelling).casefold()
    return len(letters) == 1 or letters in ascii_lowercase or _is_allele_code(spelling)
