"""Text for the terminal."""

from __future__ import annotations

import re


def printable(text: str) -> str:
    """Names come from users' files, and control characters in them would drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def say(text: str = "") -> None:
    print(printable(text))
