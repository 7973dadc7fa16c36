"""Reading a value or a range as people write them: `7`, `Type IV`, `18-30`, `46+` or `under 18`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_SCALE = r"(?:(?:fitzpatrick|monk|mst|fst|skin|photo|types?|tones?|scale|aged?)[\s_]*)*"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[+-]?\d+,(?!\d{3}\b)\d+"
_POINT = re.compile(rf"{_SCALE}(?:({_NUMBER})|([ivx]+))")
_BETWEEN = re.compile(r"\bto\b|-|\.\.")
_UNDER, _OVER = r"(?:under|below|less than|<)\s*(.+)", r"(?:over|above|more than|>)\s*(.+)"
_AT_MOST = r"(?:up to|at most|<=|≤)\s*(.+)|(.+) (?:and|or) (?:under|below|less|younger)"
_AT_LEAST = r"(?:from|at least|>=|≥)\s*(.+)|(.+?)\s*(?:\+|(?:and|or) (?:over|above|more|older|up))"
_DASHES = str.maketrans(dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-"))


class Span(NamedTuple):
    """Both ends belong to it. One that is left out is stored as the float next to it."""

    low: float
    high: float

    def meets(self, other: Span) -> bool:
        return self.low <= other.high and other.low <= self.high

    def reach(self, following: Span) -> Span:
        """Close the gap from one whole number to the next, so that 30.5 years is in 18-30."""
        if self.high.is_integer() and following.low == self.high + 1:
            return Span(self.low, math.nextafter(following.low, -math.inf))
        return self


def read_span(text: str, order: Sequence[str] = ()) -> Span | None:
    """Read a value or a range. With an `order`, its words stand for their places in it."""
    said, words = _normalise(text), list(map(_normalise, order))
    if (point := _read_point(said, words)) is not None:
        return Span(point, point)
    for first, second in _list_ends(said):
        low = _read_end(first, words, _OVER, towards=math.inf) if first else -math.inf
        high = _read_end(second, words, _UNDER, towards=-math.inf) if second else math.inf
        if low is not None and high is not None:
            return Span(low, high)
    return None


def _normalise(text: str) -> str:
    said = " ".join(text.translate(_DASHES).casefold().split())
    return re.sub(r"(?<=[\d+]) ?(years?( old)?|yrs?)\b", "", said)


def _list_ends(said: str) -> Iterator[tuple[str, str]]:
    """List the ways to cut a range into its two ends. An open end is empty."""
    for mark in _BETWEEN.finditer(said):
        ends = said[: mark.start()].strip(), said[mark.end() :].strip()
        if all(ends):
            yield ends
    if found := re.fullmatch(_AT_MOST, said):
        yield "", found[1] or found[2]
    if found := re.fullmatch(_AT_LEAST, said):
        yield found[1] or found[2], ""
    if re.fullmatch(_UNDER, said):
        yield "", said
    if re.fullmatch(_OVER, said):
        yield said, ""


def _read_end(said: str, words: list[str], excluding: str, towards: float) -> float | None:
    if found := re.fullmatch(excluding, said):
        point = _read_point(found[1], words)
        return None if point is None else math.nextafter(point, towards)
    return _read_point(said, words)


def _read_point(said: str, words: list[str]) -> float | None:
    if words:
        return float(words.index(said)) if said in words else None
    if (found := _POINT.fullmatch(said)) is None:
        return None
    if found[1]:
        return float(found[1].replace(",", "."))
    return _ROMAN.index(found[2]) + 1.0 if found[2] in _ROMAN else None
