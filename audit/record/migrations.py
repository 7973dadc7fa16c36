"""Bringing a record of an earlier format up to date.

Figures and verdicts stay as they were concluded. Format 1 held some facts only in its sentences,
and since those sentences can no longer change, they are read here. Formats 1 and 2 held a
comparison's notes as text, which is kept word for word. Before records had operating points, the
thresholds of a ranking and of remedies ran from 0 to 1.
"""

from __future__ import annotations

import re
from typing import Any

from audit.record.identity import audit_id_in_format_1
from audit.record.notes import NoteCode
from audit.record.scales import OwnScale

Json = dict[str, Any]


def in_current_format(stored: Json) -> Json:
    """Migrate a record's JSON, which may be changed in place."""
    if stored["format"] == 1:
        _from_format_1(stored)
    if stored["format"] == 2:
        _from_format_2(stored)
    if all("points" not in detector for detector in stored["detectors"]):
        _put_on_own_scales(stored)
    return stored


def _from_format_1(stored: Json) -> None:
    stored.update(format=2, audit_id=audit_id_in_format_1(stored), statistics_version=1)
    provenance = stored["provenance"]
    provenance["notices_without_examples"] = [
        re.sub(r"(?s), such as .*", ".", notice) for notice in provenance["notices"]
    ]
    for file in provenance["inputs"]:
        if file["role"].startswith("detector "):
            file["detector"] = file["role"].removeprefix("detector ")
    for detector in stored["detectors"]:
        for row in detector["comparisons"]:
            if found := re.search(r"at the same mix it is (\d\.\d\d)", row["note"]):
                row["ratio_at_same_mix"] = float(found[1])


def _from_format_2(stored: Json) -> None:
    stored["format"] = 3
    rows = [row for detector in stored["detectors"] for row in detector["comparisons"]]
    if comparison := stored.get("follow_ups", {}).get("comparison"):
        rows += [finding["row"] for finding in comparison["findings"]]
    for row in rows:
        text = row.pop("note")
        row["notes"] = [{"code": NoteCode.STORED_TEXT, "values": {"text": text}}] if text else []
        for name in ("explained_by", "adjusted_for"):
            row[name] = row[name].split("; ") if row.get(name) else []


def _put_on_own_scales(stored: Json) -> None:
    read = (stored["provenance"].get("reading") or {}).get("detectors", ())
    scales = {each["name"]: OwnScale(each["scale"]) for each in read}
    for standing in (stored.get("ranking") or {}).get("standings", ()):
        if (scale := scales.get(standing["detector"])) and standing["threshold"] is not None:
            standing["threshold"] = scale.state(standing["threshold"])
    for detector, tried in stored.get("follow_ups", {}).get("mitigations", {}).items():
        if not (scale := scales.get(detector)):
            continue
        for remedy in tried["remedies"]:
            for group, threshold in remedy["thresholds"].items():
                remedy["thresholds"][group] = scale.state(threshold)
            for group, line in remedy["mappings"].items():
                remedy["mappings"][group] = sorted(scale.to_own_finite(line).tolist())
