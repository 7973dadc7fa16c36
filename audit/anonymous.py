"""A record without file names or person ids, for documents that leave the house."""

from __future__ import annotations

import re

from audit.record import Record


def anonymous(record: Record) -> Record:
    content = record.model_dump()
    stand_ins: dict[str, dict[str, str]] = {"person": {}, "video": {}, "file": {}}

    def hide(item: dict[str, str], key: str, kind: str) -> None:
        known = stand_ins[kind]
        item[key] = known.setdefault(item[key], f"{kind} {len(known) + 1}")

    provenance = content["provenance"]
    for file in provenance["inputs"]:
        hide(file, "name", "file")
    # Notices name files and people only as examples, which always come last.
    provenance["notices"] = [
        re.sub(r"(?s), such as .*", ".", text) for text in provenance["notices"]
    ]
    for tried in content["follow_ups"]["mitigations"].values():
        for remedy in filter(lambda remedy: remedy["checkpoint"], tried["remedies"]):
            hide(remedy, "checkpoint", "file")
    for detector in content["detectors"]:
        for drivers in detector["explanations"]["drivers"]:
            for person in drivers["people"]:
                hide(person, "person", "person")
            for video in drivers["videos"]:
                hide(video, "video", "video")
    return Record.model_validate(content)
