"""A phrase in which each recognised part is written over with a capital that says what it is."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

Span = tuple[int, int]


class Marked:
    """“accuracy above 90% for women” becomes “MMMMMMMM BBBBB FFF for GGGGG”.

    The marks are Measure, Event, Figure, Bound, Kind of video, Group, aTtribute, Overall,
    Difference, Where measured, Subject, Aside, and X for words that change nothing.
    """

    def __init__(self, text: str) -> None:
        self.text = self.left = text
        self.doubts: list[str] = []
        """Why a claim that is read from it may not be what it means."""
        self._values: dict[int, Any] = {}

    def cover(self, span: Span, mark: str, value: Any = None) -> None:
        start, end = span
        self.left = self.left[:start] + mark * (end - start) + self.left[end:]
        self._values[start] = value

    def find(self, pattern: str) -> list[Span]:
        """Find whole words. If the pattern has a group `it`, the rest only says where."""
        found = re.finditer(rf"(?:(?<![a-z0-9])|(?!\w))(?:{pattern})(?<!\w(?=[a-z]))", self.left)
        return [each.span("it" if each.groupdict().get("it") else 0) for each in found]

    def take(self, pattern: str, mark: str, value: Any = None) -> None:
        for span in self.find(pattern):
            self.cover(span, mark, value)

    def values(self, mark: str, span: Span | None = None) -> list[Any]:
        """List what the parts with this mark stand for, in order and once each."""
        places = (at for at in range(*span or (0, len(self.left))) if self.left[at] == mark)
        return list(dict.fromkeys(self._values[at] for at in places if self._values.get(at)))

    def doubt(self, span: Span, why: str = "may narrow it") -> None:
        self.doubts.append(f"“{self.text[slice(*span)].strip(' ,;:.-')}” {why}.")

    def split(self, pattern: str) -> list[Span]:
        cuts = sorted({0, len(self.left), *(at.start() for at in re.finditer(pattern, self.left))})
        return list(pairwise(cuts))
