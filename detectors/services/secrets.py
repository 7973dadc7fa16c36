"""Keys from the environment, and keeping them out of all that is shown or stored."""

from __future__ import annotations

import json
import os
import re
from urllib.parse import quote, quote_plus

from detectors.errors import DetectorError

HIDDEN = "[hidden]"
SHORTEST = 6
"""A shorter value is no key, and hiding it would spoil the numbers in a reply."""

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Secrets:
    """It hides every value that it has filled in."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._forms: set[str] = set()
        self.variables: list[str] = []

    def filled(self, text: str) -> str:
        """Put the environment's value in place of each `${NAME}`."""
        return _VARIABLE.sub(lambda found: self._value(found[1]), text)

    def keep(self, value: str) -> None:
        if len(value) >= SHORTEST:
            escaped = json.dumps(value)[1:-1]
            self._forms |= {value, quote(value), quote_plus(value)}
            self._forms |= {escaped, escaped.replace("/", r"\/")}

    def hidden_in(self, text: str) -> str:
        for form in sorted(self._forms, key=len, reverse=True):
            text = text.replace(form, HIDDEN)
        return text

    def _value(self, variable: str) -> str:
        if not (value := os.environ.get(variable, "").strip()):
            raise DetectorError(
                f"{self._owner} needs the environment variable {variable}, which is not set. Set "
                "it, and run this again."
            )
        if variable not in self.variables:
            self.variables.append(variable)
        self.keep(value)
        return value
