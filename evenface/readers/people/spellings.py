"""Telling when two values of an attribute are spellings of one group."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import combinations

from evenface.readers.formats import cells

MOST_COMPARED = 200
"""Values are compared in pairs, and those past so many are pooled in an audit anyway."""

_SYNONYMS = (
    {"f", "w", "fem", "female", "females", "woman", "women"}
    | {"mujer", "femenino", "feminino", "mulher", "femme", "feminin", "frau", "weiblich", "donna"},
    {"m", "male", "males", "man", "men"}
    | {"hombre", "masculino", "homem", "homme", "masculin", "mann", "mannlich", "uomo"},
    {"nb", "nonbinary", "enby"},
    {"white", "caucasian"},
    {"black", "africanamerican", "blackorafricanamerican"},
    {"y", "yes", "true"},
    {"n", "no", "false"},
)


def reduce_to_key(value: str) -> tuple[str, ...]:
    """Reduce a value to what names its group, so that equal keys are one group for certain.

    That leaves out its case, its encoding, hyphens within words and the order of several answers.
    """
    text = cells.normalise_code(cells.repair_encoding(value))
    text = re.sub(
        r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", "", re.sub("[\N{EN DASH}\N{EM DASH}]", "-", text)
    )
    text = re.sub(r"(?<=\d) ?- ?(?=\d)", "-", text)
    answers = re.split(r"(?<=[^\W\d])\s*[,;|+]\s*(?=[^\W\d])", text)
    return tuple(sorted(answers))


def find_likely_twins(values: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Find the pairs that may be one group. The first of each is the earlier in `values`."""
    for first, second in combinations(values[:MOST_COMPARED], 2):
        if _may_be_one(first, second) or _may_be_one(second, first):
            yield first, second


def _may_be_one(short: str, long: str) -> bool:
    a, b = _keep_letters(short), _keep_letters(long)
    if not a or re.search(r"[\d<>+]", short + long):
        return False
    if re.search("[?\ufffd]", short) and not long.isascii():  # An export that lost its accents.
        pattern = ".{1,2}".join(map(re.escape, re.split("[?\ufffd]+", short)))
        return bool(re.fullmatch(pattern, long, re.IGNORECASE))
    is_initial = len(a) == 1 and len(b) > 3 and b.startswith(a) and not _is_numbered(long)
    is_reordered = len(a) > 4 and sorted(a) == sorted(b) and not _is_numbered(long)
    is_plural = len(a) > 3 and b == a + "s"
    is_unaccented = a == b and len(a) > 2
    are_synonyms = any({a, b} <= words for words in _SYNONYMS)
    return is_initial or is_reordered or is_plural or is_unaccented or are_synonyms


def _keep_letters(value: str) -> str:
    """Drop the punctuation, and the accents of alphabets that are often written without them."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", value.casefold()))
    return "".join(each for each in text if unicodedata.category(each)[0] in "LM")


def _is_numbered(value: str) -> bool:
    """Tell a name with a Roman numeral, such as `Type IV`, which is not `Type VI`."""
    return bool(re.search(r"\b[IVX]+\b", value))
