"""Telling the values of an attribute that stand for no label from those that name a group."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from audit.inputs.data import NO_VALUE
from audit.stats.arrays import Bools, Floats
from evenface.readers.formats import cells

APART = 3
"""A code lies this many times further from the other values than they do from one another."""
FAR = 5
"""A code for certain lies this many interquartile ranges from every other value."""

_WITHHELD = re.compile(
    r"(i )?(would |d )?(prefer(s|red)?|rather|choose|chose) not\b.*|(declined?|refused?)( to .*)?"
    r"|(i )?(do not|don t|dont|did not|didn t) (know|wish|want|say|answer|disclose|respond)\b.*"
    r"|(can t|cannot|unable to) (tell|say|determine)|unknown (or )?not \w+"
    r"|(not |un|non )(applicable|available|answered|asked|disclosed|provided|recorded|reported"
    r"|specified|stated|known|given|collected|set|sure|clear|certain|assigned|identified)"
    r"|no (answer|response|data|label|value|reply|information)|withheld|blank|empty|tbd|n a|n k"
    r"|keine angabe|k a|unbekannt|inconnue?|non renseignée?|(je )?(préfère ne|ne souhaite) pas\b.*"
    r"|desconocid[oa]|(prefiero no|prefiro não|preferisco non)\b.*|ns nc|não informado"
)
_REGIONS = frozenset({"EU", "EMEA", "APAC", "LATAM", "MENA", "ROW"})
_OF_EVERYONE = re.compile("gender|sex|race|ethnic|skin|tone|age|country|nationality|fitz|monk")
_MAY_BE_LACKING = re.compile("glass|eyewear|hair|beard|makeup|mask|cover|occlu|disab|religio")
_CERTAIN_CODES = (-9999, -999, -99, 666, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999)
_LIKELY_CODES = (*range(-9, 1), 9, 99)


class Marks(NamedTuple):
    certain: list[str]
    doubtful: list[str]
    """These could name a group too, and the values do not say which."""


def find_marks(attribute: str, values: Sequence[str], *, is_number: bool = False) -> Marks:
    """Find the marks among an attribute's distinct values."""
    found = Marks([], [])
    numbers = np.asarray(cells.parse_numbers(pd.Series(values, dtype="str")), dtype=np.float64)
    words = [value for value, number in zip(values, numbers, strict=True) if np.isnan(number)]
    names = [word for word in words if not _may_be_mark(word)]
    for word in words:
        if _may_be_mark(word):
            is_mark = True if is_number else _judge_word(attribute, word, names)
            if is_mark is not False:
                (found.certain if is_mark else found.doubtful).append(word)
    certain, doubtful = find_codes(numbers)
    if names:  # Among names, a number that nobody would name a group by.
        certain = [float(n) for n in numbers if n in _CERTAIN_CODES or n in (-9, -1, 99)]
        doubtful = []
    by_number = pd.Series(values, numbers, dtype="str")
    found.certain.extend(by_number[by_number.index.isin(certain)])
    found.doubtful.extend(by_number[by_number.index.isin(doubtful)])
    return found


def _may_be_mark(word: str) -> bool:
    said = word.casefold()
    if said in (*NO_VALUE, *cells.NO_LABEL_WORDS) or set(said) <= set("-\N{EN DASH}\N{EM DASH}?_."):
        return True
    words = " ".join(re.findall(r"\w+", said))
    return words in cells.NO_LABEL_WORDS or bool(_WITHHELD.fullmatch(words))


def _judge_word(attribute: str, word: str, names: Collection[str]) -> bool | None:
    """Say whether a word is a mark. None if only the user can say."""
    if word.upper() == "NA":
        # Among abbreviations it may be North America, Namibia or Native American.
        if _REGIONS.intersection(names):
            return False
        are_abbreviated = any(re.fullmatch("[A-Z]{2,4}", name) for name in names)
        return None if are_abbreviated and not all(map(_is_roman, names)) else True
    if word.lower() in ("none", "nil"):
        if _MAY_BE_LACKING.search(attribute):
            return False
        return True if _OF_EVERYONE.search(attribute) else None
    return None if word == "-" and "+" in names else True


def _is_roman(name: str) -> bool:
    return set(name) <= set("IVX")


def find_codes(numbers: Floats) -> tuple[list[float], list[float]]:
    """Find the numbers that are codes for certain, and those that may be."""
    values = np.unique(numbers[~np.isnan(numbers)])
    # Some sets write yes, no and undefined as 1, -1 and 0, and others as 1, 0 and -1.
    if values.tolist() == [-1, 0, 1]:
        return [], [0, -1]
    certain = _find_far_codes(values)
    values = values[~np.isin(values, certain)]
    is_code = np.isin(values, _CERTAIN_CODES + _LIKELY_CODES)
    is_code |= np.isin(values, (97, 98)) & (99 in values)
    doubtful: list[float] = []
    for outer in _list_outer_codes(values, is_code):
        rest = values[~np.isin(values, outer)]
        if len(rest) < 2:
            continue
        if outer.max() < 0 <= rest.min() and (len(outer) == 1 or outer.max() < -1):
            certain += outer.tolist()
        elif np.abs(rest[:, None] - outer).min() > APART * np.diff(rest).max():
            doubtful += outer.tolist()
    return certain, [code for code in dict.fromkeys(doubtful) if code not in certain]


def _find_far_codes(values: Floats) -> list[float]:
    """Find codes such as 999, by a spread that one mistyped value does not widen."""
    is_code = np.isin(values, _CERTAIN_CODES)
    if len(rest := values[~is_code]) < 2:
        return []
    spread = np.ptp(np.quantile(rest, [0.25, 0.75]))
    return [float(code) for code in values[is_code] if np.abs(rest - code).min() > FAR * spread]


def _list_outer_codes(values: Floats, is_code: Bools) -> Iterator[Floats]:
    """List the lowest one, two and three values, and the highest, while all look like codes."""
    for count in (1, 2, 3):
        for end in (slice(None, count), slice(-count, None)):
            if len(values) > count and is_code[end].all():
                yield values[end]
