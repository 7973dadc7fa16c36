"""A question that a file's values raise about its reading, with the settings that answer it."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from evenface.errors import InputError

MOST_ASKED = 3
"""More than this many questions at once are not read."""

Setting = tuple[str, str]
"""A field of `Conventions` and its value, as after a flag. A switch has an empty value."""


@dataclass(frozen=True)
class Choice:
    """One way to read the file."""

    condition: str
    """When it is the right one, as in "If the score is of being real"."""
    settings: Sequence[Setting]

    def as_flags(self) -> str:
        flags = []
        for key, value in self.settings:
            flags.append("--column" if key == "columns" else f"--{key.replace('_', '-')}")
            flags += [shlex.quote(value)] if value else []
        return f"{self.condition}, pass {' '.join(flags)}."

    def as_toml(self) -> str:
        keys = []
        for key in dict(self.settings):
            values = [value for name, value in self.settings if name == key]
            keys.append(f"{key} = {_write_toml_value(key, values)}")
        return f"{self.condition}, add {' and '.join(keys)} at the top of audit.toml."


def _write_toml_value(key: str, values: list[str]) -> str:
    def quote(content: object) -> str:
        return json.dumps(content, ensure_ascii=False)

    if key == "columns":
        pairs = (value.split("=", 1) for value in values)
        return "{ " + ", ".join(f"{ours} = {quote(theirs)}" for ours, theirs in pairs) + " }"
    if key in ("frames", "fake_label"):
        return quote(values[0])
    return quote(values) if any(values) else "true"


def choose(condition: str, **settings: str) -> Choice:
    return Choice(condition, list(settings.items()))


@dataclass(frozen=True)
class Doubt:
    """Evidence that another reading may be the right one, and could change a verdict."""

    evidence: str
    choices: Sequence[Choice] = ()

    def describe(self, *, in_workspace: bool = False) -> str:
        fixes = (each.as_toml() if in_workspace else each.as_flags() for each in self.choices)
        return " ".join([self.evidence, *fixes])


class UnclearInput(InputError):
    """The tables can be read in more than one way, and their values do not settle which."""

    doubts: Sequence[Doubt]

    @classmethod
    def of(cls, doubts: Sequence[Doubt], *, in_workspace: bool = False) -> UnclearInput:
        asked = list(dict.fromkeys(each.describe(in_workspace=in_workspace) for each in doubts))
        error = cls("\n\n".join(asked[:MOST_ASKED]))
        error.doubts = doubts
        return error
