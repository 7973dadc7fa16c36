"""A record without file names or person ids, for documents that leave the house."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from audit.explanations.strata import USUAL_STRATA
from audit.record.schema import Record


class _StandIns:
    """The same name always gets the same number."""

    def __init__(self) -> None:
        self._known: dict[str, dict[str, str]] = defaultdict(dict)

    def of(self, name: str, kind: str) -> str:
        return self._known[kind].setdefault(name, f"{kind} {len(self._known[kind]) + 1}")

    def hide(self, items: Iterable[dict[str, Any]], key: str, kind: str) -> None:
        for item in items:
            item[key] = item[key] and self.of(item[key], kind)


def anonymous(record: Record) -> Record:
    content, names = record.model_dump(), _StandIns()
    provenance, kinds = content["provenance"], content["overview"]["kinds"]
    names.hide(provenance["inputs"], "name", "file")
    # Notices name files and people only as examples, which always come last.
    provenance["notices"] = [re.sub(r"(?s), such as .*", ".", n) for n in provenance["notices"]]
    for tried in content["follow_ups"]["mitigations"].values():
        names.hide(tried["remedies"], "checkpoint", "file")
    # A column that the auditor chose as strata may hold anything, such as an actor's name.
    chosen = [column for column in kinds if column not in USUAL_STRATA]
    for column in chosen:
        kinds[column] = {names.of(value, "value"): n for value, n in kinds[column].items()}
    for explanations in (detector["explanations"] for detector in content["detectors"]):
        for gap in (gap for gap in explanations["strata"] if gap["column"] in chosen):
            names.hide(gap["strata"], "name", "value")
        for drivers in explanations["drivers"]:
            names.hide(drivers["people"], "person", "person")
            names.hide(drivers["videos"], "video", "video")
    return Record.model_validate(content)
