"""Accounting for every word of a phrase."""

from __future__ import annotations

import re

from model_cards.claims import vocabulary as words


class Unclear(Exception):
    """The phrase's meaning would have to be guessed. The message says why."""


class Remainder:
    """What is left of a phrase, as its parts are recognised."""

    def __init__(self, text: str) -> None:
        self.left = text

    def take(self, pattern: str) -> bool:
        self.left, count = re.subn(rf"(?<![a-z0-9])(?:{pattern})(?![a-z])", " ", self.left)
        return count > 0


def require_all_read(text: Remainder) -> None:
    left = [word for word in re.findall(r"[^\W_][\w+-]*", text.left) if word not in words.FILLER]
    if left:
        raise Unclear(f"Evenface cannot tell what “{' '.join(left[:6])}” does to its meaning.")
